import pytest

from core.spaces.dataset import Space, traced_catalog
from core.spaces.spec import SpaceSpec
from core.warehouse.base import Limits
from core.warehouse.sources import open_warehouse
from tests.support.contract import TABLES, Door
from tests.support.servers import VARIABLES, shop_on


@pytest.fixture(scope="session", params=VARIABLES)
def server(request):
    with shop_on(request.param) as server:
        yield server


@pytest.fixture
def connect(tmp_path):
    async def to(url, tables=TABLES, timezone="UTC", functions=(), **limits):
        spec = SpaceSpec(name="sales", data="${URL}", tables=tables, timezone=timezone, functions=functions)
        warehouse = open_warehouse(url, timezone, Limits(**limits), tmp_path)
        catalog = await warehouse.describe(spec.tables)
        accepted = {table.key: [column.name for column in table.columns] for table in catalog}
        space = Space(spec, 1, accepted)
        return Door(space, warehouse, await traced_catalog(space, warehouse, catalog), "")

    return to


_DOORS = {}


@pytest.fixture
async def door(server, connect):
    """Described once for each server, since that takes Trino a while."""
    if server not in _DOORS:
        _DOORS[server] = await connect(server.url, TABLES | {"ledger" if server.kind == "trino" else "Ledger": {}})
    return _DOORS[server]
