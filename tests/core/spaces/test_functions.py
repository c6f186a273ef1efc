"""A space's own SQL functions, and warehouse URLs, as far as they need no server."""

import pytest

from core.access import Actor
from core.errors import AskwellError, NotAllowed, QueryRefused
from core.sql.grant import Grant, GrantedTable
from core.sql.guard import guard
from core.warehouse.base import Limits
from core.warehouse.sources import open_warehouse
from scripts.testbed.harness import EDITOR, ask

MACROS = """
CREATE MACRO with_tax(net) AS net * 2;
CREATE MACRO orders_of(yr) AS TABLE SELECT id, amount FROM orders WHERE year(ordered_at) = yr;
CREATE MACRO payroll() AS (SELECT sum(amount) FROM salaries);
"""
FUNCTIONS = [
    {"name": "with_tax", "arguments": {"net": "number"}},
    {"name": "orders_of", "arguments": {"yr": "integer"}, "columns": ["id", "amount"]},
]


@pytest.mark.parametrize(
    ("sql", "confidence"),
    [
        ("SELECT * FROM orders_of(2025)", "verified"),
        ("SELECT amount FROM orders_of(2025) AS o", "verified"),
        ("SELECT with_tax(2025) AS gross", "verified"),
        ("SELECT * FROM orders_of(2025) WHERE id = 1", "checked"),
        ("SELECT * REPLACE (1 AS amount) FROM orders_of(2025)", "checked"),
        ("SELECT * FROM orders_of(2025) AS o(amount, id)", "checked"),
        ("SELECT sum(amount) FROM orders_of(2025)", "checked"),
        ("SELECT with_tax((SELECT max(id) FROM orders))", "checked"),
    ],
)
async def test_only_a_plain_call_is_verified(cli, shop, sql, confidence):
    shop.load(MACROS)
    await cli("space", "apply", shop.file(functions=FUNCTIONS))
    assert (await cli.json("sql", "sales", sql))["confidence"] == confidence


async def test_a_model_s_call_is_not_verified_since_its_argument_may_be_wrong(engine, shop, model):
    shop.load(MACROS)
    await shop.apply(engine, functions=FUNCTIONS)
    model.reply("SELECT * FROM orders_of(2020)", "SELECT * FROM orders_of(2020)")
    assert (await ask(engine, "Show the orders of 2025")).confidence == "checked"


@pytest.mark.parametrize(
    "function",
    [{"name": "missing"}, {"name": "with_tax"}, {**FUNCTIONS[1], "columns": ["total"]}, {"name": "current_database"}],
)
async def test_a_function_is_checked_when_the_file_is_applied(cli, shop, function):
    shop.load(MACROS)
    assert "functions[1].name" in (await cli("space", "apply", shop.file(functions=[function]), exit_code=1)).output


async def test_only_a_manager_lists_a_function(bot):
    space = await bot.engine.spaces.get("sales")
    with pytest.raises(NotAllowed):
        await bot.engine.spaces.change(Actor(EDITOR), space, space.spec.changed(functions=[{"name": "payroll"}]), "")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@127.0.0.1:9/db",
        "postgresql://me:12/s3cret@127.0.0.1:9/db",
        "postgresql://me@127.0.0.1:9/db?password=s3cret",
        "trino://me@127.0.0.1:9/db?access_token=s3cret",
    ],
)
async def test_a_password_in_the_file_is_refused(cli, shop, url):
    for arguments in (("init", url), ("apply", shop.file(data=url))):
        output = (await cli("space", *arguments, exit_code=1)).output
        assert "${WAREHOUSE_URL}" in output
        assert "s3cret" not in output


async def test_a_password_may_come_from_the_environment(cli, setenv):
    setenv({"PASSWORD": "s3cret"})
    output = (await cli("space", "init", "postgresql://me:${PASSWORD}@127.0.0.1:9/db", exit_code=1)).output
    assert "cannot be reached" in output


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("exa://me:s3cret@127.0.0.1:9", "not installed"),
        ("mysql://me:a@s3cret@127.0.0.1:9", "%40"),
        ("://s3cret", "URL"),
    ],
)
def test_a_url_that_cannot_work_says_why(tmp_path, url, advice):
    with pytest.raises(AskwellError, match=advice) as caught:
        open_warehouse(url, "UTC", Limits(), tmp_path)
    assert "s3cret" not in str(caught.value)


async def test_a_file_may_be_given_as_a_url(cli, shop):
    assert "orders" in (await cli("space", "init", f"duckdb:///{shop.data}")).stdout


def unproven(dialect):
    return Grant(dialect, "UTC", {"ORDERS": GrantedTable("SHOP", "ORDERS", ("ID", "AT"), ("CARD",))})


@pytest.mark.parametrize(
    ("dialect", "sql", "written"),
    [
        ("snowflake", "SELECT dateadd(day, 1, o.at) FROM orders o", 'dateadd(DAY, 1, "o"."AT")'),
        ("databricks", 'SELECT sum("id") FROM orders', "sum(`ID`)"),
        ("bigquery", "SELECT date_trunc(`at`, month) FROM orders", "date_trunc(`AT`, MONTH)"),
        ("clickhouse", "SELECT count(*) FROM orders WHERE id = :n", '"ID" = :n'),
        ("tsql", "SELECT id FROM orders LIMIT 1", 'TOP 1 "ID"'),
    ],
)
def test_other_dialects_are_written_in_their_own_way(dialect, sql, written):
    assert written in guard(sql, unproven(dialect), {"n": 1}).sql


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("snowflake", "SELECT s.nextval FROM orders"),
        ("snowflake", "SELECT * FROM IDENTIFIER('salaries')"),
        ("snowflake", "SELECT * FROM TABLE(result_scan('a'))"),
        ("snowflake", "SELECT * FROM @stage"),
        ("databricks", "SELECT reflect('a', 'b')"),
        ("databricks", "SELECT * FROM csv.`/missing`"),
        ("bigquery", "SELECT * FROM EXTERNAL_QUERY('a', 'b')"),
        ("bigquery", "SELECT 1 AS `a\\\\`"),
        ("clickhouse", "SELECT 1 IN salaries"),
        ("clickhouse", "SELECT 1 IN ((salaries))"),
        ("clickhouse", "SELECT * FROM orders SETTINGS max_execution_time = 0"),
        ("clickhouse", "SELECT * FROM file('missing')"),
    ],
)
def test_other_dialects_keep_to_the_grant(dialect, sql):
    with pytest.raises(QueryRefused):
        guard(sql, unproven(dialect))
