"""The compiler of measures gives the same rows on every engine."""

from random import Random

import pytest

from tests.support.measure_cases import (
    CASES,
    SPACE,
    as_request,
    check_random_requests,
    comparable,
    make_file,
    offline,
    open_dataset,
    script_for,
)
from tests.support.random_measures import Company
from tests.support.servers import VARIABLES, shop_on

FILES = ("duckdb", "sqlite")
FREE_SQL = {
    "SELECT MEASURE(revenue), MEASURE(mean order) FROM purchases WHERE id < :most": [(150, 75)],
    "SELECT c.region, MEASURE(revenue) FROM clients c LEFT JOIN purchases p ON p.client_id = c.id AND p.id < :most "
    "GROUP BY 1 HAVING MEASURE(orders) < 5": [("North", 100), ("South", 50), (None, None), ("West", None)],
    "SELECT MEASURE(revenue) / n FROM purchases, (SELECT count(*) AS n FROM visits) v WHERE id < :most GROUP BY n": [
        (50,)
    ],
}


@pytest.fixture(scope="module", params=[*FILES, *VARIABLES])
def loaded(request, tmp_path_factory):
    """A random company, and the address of data that holds both it and the fixed one."""
    engine = request.param
    company = Company(Random(engine))
    script = f"{script_for(engine)};{company.script(engine)}"
    if engine in FILES:
        yield company, make_file(tmp_path_factory.mktemp(engine), engine, script)
        return
    with shop_on(engine) as server:
        server.execute(script)
        yield company, server.url


async def test_each_kind_of_request(loaded, tmp_path):
    _, data = loaded
    dataset = await open_dataset(data, tmp_path, **SPACE)
    expected = {as_request(case): rows for case, rows in CASES.items()} | FREE_SQL
    wrong = {}
    for text, rows in expected.items():
        try:
            found = await dataset.rows(text, most=3)
        except Exception as error:  # So that one run shows every case that fails.
            found = error
        if found != comparable(rows):
            wrong[text] = found
    await dataset.warehouse.close()
    assert not wrong, "\n".join(f"{text!r}: {found!r}" for text, found in wrong.items())


async def test_random_requests(loaded, tmp_path):
    company, data = loaded
    dataset = await open_dataset(data, tmp_path, company.today, **company.space())
    try:
        await check_random_requests(company, dataset, dataset.grant.dialect, count=25)
    finally:
        await dataset.warehouse.close()


@pytest.mark.parametrize("dialect", ["snowflake", "databricks", "bigquery", "clickhouse"])
def test_on_engines_that_are_not_run_each_kind_passes_the_guard(dialect):
    dataset = offline(dialect)
    for text in [*map(as_request, CASES), *FREE_SQL]:
        assert "measure(" not in dataset.check(text, {"most": 3}).sql.lower()
