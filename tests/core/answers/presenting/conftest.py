from datetime import UTC, datetime

import pytest
import yaml

from bot.demo.company import build_company
from core.answers.outcome import Query
from core.answers.running import QueryRunner
from core.spaces.dataset import Dataset, Space
from core.spaces.spec import SpaceSpec
from core.warehouse.base import Limits
from core.warehouse.sources import open_warehouse
from tests.support import paths

NOW = datetime(2027, 1, 2, 12, tzinfo=UTC)


@pytest.fixture(scope="session")
def company(tmp_path_factory):
    """The demo company on a fixed day, with its space."""
    path = tmp_path_factory.mktemp("company") / "demo.duckdb"
    build_company(path, NOW.date())
    text = (paths.ROOT / "manifests" / "demo-space.yaml").read_text()
    return path, SpaceSpec(**yaml.load(text, yaml.CSafeLoader) | {"calendar": {"fiscal_year_starts": 2}})


@pytest.fixture
async def demo(company, tmp_path):
    path, spec = company
    warehouse = open_warehouse(str(path), spec.timezone, Limits(), tmp_path / "scratch")
    catalog = await warehouse.describe()
    accepted = {table.key: [column.name for column in table.columns] for table in catalog}
    dataset = Dataset(Space(spec, 1, accepted), warehouse, catalog, await warehouse.version())
    dataset.clock = NOW.timestamp
    yield dataset
    await warehouse.close()


@pytest.fixture
def run(demo):
    """Runs SQL or a request for measures on the demo company, as on its fixed day."""

    async def run_query(sql, **fields):
        fixed = sql.replace("current_date", f"DATE '{NOW.date()}'")
        return await QueryRunner(contexts=None).run(demo, Query(fixed, **fields))

    return run_query
