"""A locked table suspends no verified query, whoever gives up waiting first."""

from contextlib import suppress

import pytest
from sqlalchemy import NullPool, create_engine, make_url

from core.access import OPERATOR
from core.errors import OverLimit
from core.warehouse.base import Limits
from scripts.testbed.harness import COUNT
from tests.support.contract import only

IMPATIENT = {"postgres": {"options": "-clock_timeout=50"}, "mariadb": {"init_command": "SET lock_wait_timeout = 0"}}
LOCK = {"postgres": "LOCK TABLE orders", "mariadb": "LOCK TABLES orders WRITE"}


@only("postgres", "mariadb")
@pytest.mark.parametrize("gives_up", ["Askwell", "the server"])
async def test_a_lock_is_no_fault(server, engine, shop, setenv, gives_up):
    url = make_url(server.url).update_query_dict(IMPATIENT[server.kind] if gives_up == "the server" else {})
    setenv({"WAREHOUSE_URL": url.render_as_string(hide_password=False)})
    engine.parts.datasets.limits = Limits(query_seconds=2)
    example = {"question": "Orders?", "sql": COUNT}
    space = await shop.apply(engine, data="${WAREHOUSE_URL}", tables={"orders": {}}, examples=[example])
    dataset = await engine.parts.datasets.of(space)
    await engine.parts.contexts.of(dataset)
    with create_engine(server.own, poolclass=NullPool).connect() as other:
        other.exec_driver_sql(LOCK[server.kind])
        if gives_up == "the server":
            with pytest.raises(OverLimit, match="other work"):
                await dataset.run(dataset.check(COUNT))
        with suppress(OverLimit):  # If the tables are due to be described again, that waits too.
            await engine.curator.checkup.check(OPERATOR, "sales")
    assert not (await engine.spaces.get("sales")).suspended
