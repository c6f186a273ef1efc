"""From `space init` to a benchmark run, on every server."""

import csv
from pathlib import Path

import pytest
import yaml

from core.access import Action, Actor
from core.errors import QueryRefused
from scripts.testbed.harness import ASKER, BY_REGION, COUNT, SPACE, prompt_of, sql_prompts
from tests.support.contract import TABLES, only

REVENUE = {"description": "Revenue of a region.", "arguments": {"area": "text"}}
LARGEST = {"name": "finance.largest", "arguments": {"most": "integer"}, "columns": ["id", "amount"]}


@pytest.fixture
def apply(server, cli, shop, setenv):
    setenv({"WAREHOUSE_URL": server.url})

    async def with_changes(exit_code=0, **changes):
        file = shop.file(**{"data": "${WAREHOUSE_URL}", "tables": TABLES} | changes)
        return await cli("space", "apply", file, exit_code=exit_code)

    return with_changes


async def test_a_starter_file_applies_and_the_url_is_kept_nowhere(server, cli, setenv, tmp_path):
    setenv({"WAREHOUSE_URL": server.url})
    starter = (await cli("space", "init", "${WAREHOUSE_URL}", "--name", "shop")).stdout
    (tmp_path / "shop.yaml").write_text(starter)
    await cli("space", "apply", "shop.yaml")
    assert (await cli.json("sql", "shop", "SELECT * FROM customers WHERE id = 1"))["rows"] == [
        [1, "Alpha Mills", "North"]
    ]
    exported = (await cli("space", "export", "shop")).stdout
    assert yaml.safe_load(exported)["data"] == "${WAREHOUSE_URL}"
    state = b"".join(path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file())
    assert server.url.encode() not in state + (starter + exported).encode()


async def test_questions_are_answered_and_exported(server, apply, cli, model):
    await apply(definitions=[{"name": "revenue", "sql": "sum(orders.amount) FILTER (orders.status = 'paid')"}])
    saved = await cli.json("ask", "sales", "How many orders came from north?")
    assert (saved["rows"], saved["confidence"]) == ([[3]], "verified")
    model.reply(BY_REGION)
    answer = await cli.json("ask", "sales", "Amount by region, São Paulo included", "--csv", "out.csv")
    assert answer["rows"] == [["São Paulo", "1200.00"], ["North", "310.50"], ["South", "50.25"]]
    assert list(csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines()))[1:] == answer["rows"]
    prompt = sql_prompts(model)[0]
    assert f"one {server.pick(postgres='PostgreSQL', mariadb='MySQL', trino='Trino')} SELECT" in prompt
    assert "'open', 'paid'" in prompt
    assert "card_number" not in prompt


@pytest.mark.parametrize("numerator", ["count(*)", "1.0 * count(*)"])
async def test_a_small_share_is_not_rounded_away(apply, cli, model, numerator):
    await apply()
    model.reply(f"SELECT {numerator} / (SELECT count(*) FROM numbers) AS share FROM orders")
    ((share,),) = (await cli.json("ask", "sales", "Orders for each of the numbers?"))["rows"]
    assert float(share) == 0.005


async def test_a_benchmark_run_is_graded(apply, cli, model):
    truths = {"Count the orders": COUNT, "Total amount": "SELECT sum(amount) FROM orders"}
    await apply(benchmarks=[{"question": question, "sql": sql} for question, sql in truths.items()])
    model.respond = lambda body: (
        "SELECT count(id) FROM orders" if "Count the orders" in prompt_of(body) else "SELECT sum(amount) FROM paid"
    )
    run = await cli.json("benchmark", "run", "sales")
    assert {each["question"]: each["grade"] for each in run["results"]} == dict(
        zip(truths, ["good", "bad"], strict=True)
    )


async def test_a_row_filter_may_read_an_unlisted_table(server, apply, bot):
    rule = {
        "who": ASKER,
        "rows": {"orders": "status LIKE 'p%' AND amount * 100 < (SELECT max(s.amount) FROM Salaries s)"},
    }
    tables = {key: table for key, table in TABLES.items() if key != "paid"}
    await apply(row_access=[rule], tables=tables)
    space = await bot.engine.spaces.open(Actor(ASKER), Action.ASK, "sales")
    dataset = await bot.engine.parts.datasets.of(space)
    query = dataset.check("SELECT id FROM orders WHERE id > :least ORDER BY id", {"least": 0})
    assert (await dataset.run(query)).rows == ((1,), (2,))
    function = server.pick(postgres=LARGEST, mariadb={"name": "revenue", **REVENUE}, trino=None)
    if function:
        assert (
            "past the row filter on orders"
            in (await apply(1, row_access=[rule], tables=tables, functions=[function])).stderr
        )


@only("postgres")
async def test_a_parameter_may_be_an_enum_or_a_boolean(server, apply, cli):
    server.execute(
        "CREATE TYPE stage AS ENUM ('new', 'done'); CREATE TABLE tickets (stage stage, urgent boolean);"
        "INSERT INTO tickets VALUES ('new', true), ('new', true), ('new', false), ('done', true)"
    )
    sql = "SELECT count(*) FROM tickets WHERE stage = :stage AND urgent = :urgent"
    await apply(tables={"tickets": {}}, examples=[{"question": "Tickets {stage}, urgent {urgent}", "sql": sql}])
    answer = await cli.json("ask", "sales", "Tickets New, urgent true")
    assert (answer["rows"], answer["confidence"]) == ([[2]], "verified")


async def test_a_misspelt_table_gets_a_suggestion(apply):
    assert "Did you mean" in (await apply(tables={"order": {}}, exit_code=1)).output


@only("postgres", "mariadb")
async def test_a_listed_function_serves_the_model_examples_and_truth(server, apply, cli, model):
    name = server.pick(postgres="finance.revenue", mariadb="revenue")
    example = {"question": "Takings of {area}", "sql": f"SELECT {name}(:area)", "parameters": {"area": "text"}}
    await apply(
        functions=[{"name": name, **REVENUE}],
        examples=[*SPACE["examples"], example, {"question": "Northern takings", "sql": f"SELECT {name}('North')"}],
        benchmarks=[{"question": "Northern takings", "sql": f"SELECT {name}('North')"}],
    )
    assert (await cli.json("benchmark", "run", "sales"))["accuracy"] == 1
    model.reply(f"SELECT {name.upper()}('South') AS revenue")
    answer = await cli.json("ask", "sales", "What is the total revenue in South?")
    assert (answer["rows"], answer["confidence"]) == ([["50.25"]], "checked")
    assert f"SELECT {name}(area text) -- Revenue of a region" in sql_prompts(model)[-1]
    assert (await cli.json("sql", "sales", f"SELECT {name}('South') * 2"))["confidence"] == "checked"
    await cli("sql", "sales", "SELECT payroll(1)", exit_code=1)


@only("postgres")
async def test_a_function_may_return_a_table(server, connect):
    door = await connect(server.url, functions=[LARGEST])
    assert await door.rows("SELECT * FROM finance.largest(1)") == [(4, "1200.00")]
    sql = "SELECT o.status FROM Finance.Largest(:n) t JOIN orders o ON o.id = t.id"
    assert await door.rows(sql, n=1) == [("paid",)]
    assert await door.rows("SELECT count(t.id) FROM customers c, LATERAL finance.largest(c.id) t") == [(6,)]
    for sql in ("SELECT * FROM largest(1)", "SELECT t.payroll FROM finance.largest(1) t"):
        with pytest.raises(QueryRefused):
            await door.rows(sql)
