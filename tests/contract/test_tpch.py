"""Trino's tpch catalog: real queries through the guard, and a table of six billion rows."""

from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from core.sql.values import to_cell
from scripts.testbed.harness import sql_prompts
from tests.support.contract import only

QUERIES = Path(__file__).with_name("tpch.sql").read_text().split(";")
TABLES = {name: {} for name in ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")}

pytestmark = only("trino")


async def test_the_guard_changes_no_tpch_result(server, connect):
    url = server.base.set(database="tpch/tiny")
    door = await connect(url.render_as_string(hide_password=False), TABLES)
    assert len(QUERIES) == 22
    for sql in QUERIES:
        expected = server.execute(sql, url)
        assert expected[0][0] is not None, sql
        for ours, theirs in zip(await door.rows(sql), expected, strict=True):
            assert list(map(to_places_of, ours, theirs)) == list(map(to_cell, theirs)), sql


def to_places_of(cell, other):
    """The guard keeps more places in a quotient than Trino does."""
    return to_cell(Decimal(cell).quantize(other, ROUND_HALF_UP)) if isinstance(other, Decimal) else cell


async def test_profiling_a_huge_table_reads_only_its_start(server, cli, shop, model, setenv):
    """Reading it all would pass the time limit, and the prompt would then have no values."""
    setenv({"WAREHOUSE_URL": server.base.set(database="tpch/sf1000").render_as_string(hide_password=False)})
    benchmark = {"question": "Name any ship mode", "sql": "SELECT l_shipmode FROM lineitem LIMIT 1"}
    file = shop.file(data="${WAREHOUSE_URL}", tables={"lineitem": {}}, examples=None, benchmarks=[benchmark])
    await cli("space", "apply", file)
    model.respond = lambda _: benchmark["sql"]
    await cli("benchmark", "run", "sales")  # This waits for the profile, however long it takes.
    await cli("ask", "sales", "Name a line sent by truck", "--no-summary")
    assert "lineitem.l_shipmode = 'TRUCK'" in sql_prompts(model)[-1]
