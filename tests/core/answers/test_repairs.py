"""Mistakes with one reading are mended in code, at no further model call, and a change of meaning is told."""

import sqlite3
from collections import Counter
from contextlib import closing

import duckdb
import pytest

from core.access import OPERATOR
from scripts.testbed.harness import BY_REGION, COUNT, SPACE, ask, sql_prompts
from tests.support import guard

WITH_CUSTOMERS = "FROM orders o JOIN customers c ON c.id = o.customer_id"
CASES = {
    "a column under the wrong alias": (
        "Which region is order 3 from?",
        f"SELECT o.region {WITH_CUSTOMERS} WHERE o.id = 3",
        [("South",)],
        None,
    ),
    "a column of a table that is not joined": (
        "How many orders in the region North?",
        f"{COUNT} WHERE region = 'North' AND id < 99 - 1",
        [(3,)],
        "region is in customers, so I joined on orders.customer_id = customers.id.",
    ),
    "a column two joins away": (
        "Quantity for the region North",
        "SELECT sum(quantity) FROM items WHERE customers.region = 'North'",
        [(8,)],
        "items.order_id = orders.id and orders.customer_id = customers.id",
    ),
    "a star keeps its columns": (
        "Items of paid orders",
        "SELECT * FROM items WHERE status = 'paid' AND quantity > 2 + 2",
        [(2, 5)],
        "status is in orders",
    ),
    "a column with its table's name in front": (
        "Who is in the South?",
        "SELECT customer_name FROM customers WHERE region = 'South'",
        [("O'Beta & Sons",)],
        "There is no column customer_name, so I read customers.name.",
    ),
    "a table in the singular": ("How many?", "SELECT count(customer.id) FROM customer", [(3,)], "so I read customers"),
    "a name that the join makes equal": (
        "Which orders have both payments and items?",
        "SELECT DISTINCT order_id FROM items i JOIN payments p ON i.order_id = p.order_id",
        [(1,), (2,)],
        None,
    ),
    "another letter case": ("Paid orders", f"{COUNT} WHERE status = 'Paid'", [(3,)], "I read 'Paid' as 'paid'"),
    "a missing accent": (
        "Customers in sao paulo",
        "SELECT id FROM customers WHERE region IN ('Sao Paulo')",
        [(3,)],
        "as 'São Paulo'",
    ),
}


@pytest.mark.parametrize(("question", "sql", "rows", "note"), CASES.values(), ids=CASES)
async def test_it_is_mended(engine, model, question, sql, rows, note):
    model.reply(sql)
    outcome = await ask(engine, question, prose=False)
    assert (sorted(outcome.result.rows), outcome.doubts, len(model.requests)) == (rows, (), 1)
    assert note in " ".join(outcome.notes) if note else not outcome.notes


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("Revenue by region", BY_REGION),
        ("Which orders were fulfilled?", "SELECT DISTINCT id FROM orders JOIN items ON order_id = id"),
        ("Which customers ordered?", "SELECT name FROM customers WHERE id IN (SELECT customer_id FROM orders)"),
        ("Orders that equal a payment", "SELECT o.id FROM orders o JOIN payments p ON p.paid = o.amount"),
        ("How many orders had a return?", f"{COUNT} WHERE id IN (SELECT order_id FROM items)"),
        ("有多少订单被退款了", f"{COUNT} WHERE id IN (SELECT order_id FROM items)"),
        ("How many orders?", f"{COUNT} WHERE id NOT IN (SELECT order_id FROM items)"),
        ("Names that contain s at the end", "SELECT name FROM customers WHERE name LIKE '%s'"),
        ("Names that start with Al", "SELECT name FROM customers WHERE name LIKE 'Al%'"),
        ("Orders to 2 March 2026", f"{COUNT} WHERE ordered_at BETWEEN '2026-01-01' AND '2026-03-02'"),
        ("List the statuses of the different customers", "SELECT status FROM orders"),
        ("List the different statuses and their customers", "SELECT status, customer_id FROM orders"),
        ("Letters of each name", "SELECT id, unnest(string_split(name, '')) FROM customers"),
        ("Carried on", "SELECT id, last_value(amount IGNORE NULLS) OVER (ORDER BY id) FROM orders"),
        ("Odd ones", "SELECT a.id FROM orders a JOIN orders b ON b.id = a.customer_id WHERE b.customer_id IS NULL"),
        ("Names that contain s, but not so", "SELECT id FROM customers WHERE name LIKE '%s%' AND name NOT LIKE '%s'"),
        ("Amounts without duplicates", "SELECT amount FROM orders WHERE status NOT LIKE 'duplicate%'"),
        ("Odd ones", "SELECT id FROM customers WHERE EXISTS (SELECT 1 FROM orders WHERE amount = customer_id)"),
        ("Orders without any paid amount", "SELECT id FROM orders JOIN payments ON order_id = id WHERE paid IS NULL"),
        ("Names containing 'Works'", "SELECT id FROM customers WHERE name LIKE 'Works%'"),
        ("How many orders?", f"{COUNT} JOIN items ON order_id = id"),
        ("Orders beside the total", "SELECT id, sum(amount) OVER () FROM orders"),
    ],
)
async def test_a_sound_query_runs_as_it_was_written(engine, model, question, sql):
    model.respond = lambda _: sql
    outcome = await ask(engine, question, prose=False)
    assert (outcome.query.sql, outcome.query.repairs) == (sql, ())


@pytest.mark.parametrize(
    ("sql", "told"),
    [
        ("SELECT sum(net_amount) FROM orders", "There is no column net_amount in orders. Did you mean `amount`?"),
        ("SELECT order_id FROM customers", "order_id is in items, payments"),
    ],
)
async def test_with_no_single_reading_the_model_is_told_precisely(engine, model, sql, told):
    model.reply(sql, COUNT)
    assert (await ask(engine, "How many?")).result.rows == ((5,),) and told in sql_prompts(model)[1]


@pytest.mark.parametrize("column", ["card_number", "customer_card_number", "CardNumber"])
async def test_no_repair_reaches_a_hidden_column(engine, model, column):
    model.respond = lambda _: f"SELECT {column} FROM orders"
    outcome = await ask(engine, "Cards?")
    assert outcome.result is None and "card_number is in" not in str(model.prompts)


async def test_a_true_zero_is_not_taken_from_a_sister_column(engine, shop, model):
    shop.load("CREATE TABLE tickets AS SELECT 'Open' AS status, 'Escalated' AS previous_status")
    await shop.apply(engine, tables={"tickets": {}}, examples=None)
    model.respond = lambda _: "SELECT count(*) FROM tickets WHERE status = 'Escalated'"
    assert (await ask(engine, "How many tickets are Escalated?", prose=False)).result.rows == ((0,),)


async def test_a_range_of_timestamps_keeps_its_last_day(engine, shop, model):
    shop.load("CREATE TABLE visits AS SELECT TIMESTAMP '2026-03-31 15:00' AS seen_at")
    await shop.apply(engine, tables={"visits": {}}, examples=None)
    model.reply("SELECT count(*) FROM visits WHERE seen_at BETWEEN '2026-03-01' AND '2026-03-31'")
    outcome = await ask(engine, "Visits in March 2026")
    assert outcome.result.rows == ((1,),) and "the whole of 2026-03-31" in outcome.notes[0]


async def test_a_timestamp_that_equals_a_date_is_that_whole_day(engine, shop, model):
    shop.load("CREATE TABLE visits AS FROM (VALUES (TIMESTAMP '2026-03-01 15:00'), ('2026-03-02')) v(visit_date_time)")
    await shop.apply(engine, tables={"visits": {}}, examples=None)
    model.reply("SELECT count(*) FROM visits WHERE visit_date = '2026-03-01'")
    assert (await ask(engine, "Visits on 1 March 2026")).result.rows == ((1,),)


async def test_joins_are_found_from_names_and_sqlite_keeps_its_fractions(engine, shop, model):
    with sqlite3.connect(shop.folder / "keyless.sqlite") as database:
        database.executescript("""
            CREATE TABLE teams (id INT, city TEXT); INSERT INTO teams VALUES (7, 'Lyon'), (8, 'Oslo');
            CREATE TABLE games (home_team_id INT, won INT, played INT); INSERT INTO games VALUES (7, 1, 4), (8, 3, 4)
        """)
    await shop.apply(engine, data="keyless.sqlite", tables={"teams": {}, "games": {}}, examples=None)
    model.reply("SELECT sum(won) / sum(played), max(played) / 3 FROM games WHERE city = 'Lyon'")
    outcome = await ask(engine, "What share does Lyon win?")
    assert outcome.result.rows == ((0.25, 1),) and "games.home_team_id = teams.id" in outcome.notes[0]


async def test_two_ways_between_tables_are_left_to_the_model(engine, shop, model):
    shop.load("CREATE TABLE gifts AS SELECT 1 AS giving_customer_id, 2 AS receiving_customer_id")
    await shop.apply(engine, tables=SPACE["tables"] | {"gifts": {}})
    model.respond = lambda _: "SELECT count(*) FROM gifts WHERE region = 'North'"
    assert (await ask(engine, "Gifts in the North")).status == "failed"


async def test_a_repair_and_the_reading_are_shown_and_survive_a_refresh(bot):
    answer = await bot.ask("Paid orders", f"{COUNT} WHERE status = 'Paid'")
    await bot.click(answer, "Refresh data")
    assert "I read 'Paid' as 'paid'" in answer.text
    assert "Read as: count of orders; from orders; where status is 'paid'." in answer.text


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
async def test_every_kind_of_query_that_the_guard_allows_keeps_its_result(engine, shop, model, dialect):
    connect = duckdb.connect if dialect == "duckdb" else sqlite3.connect
    with closing(connect(shop.folder / f"odd.{dialect}")) as database:
        getattr(database, "executescript", database.execute)(guard.VISIBLE)
    tables = {name: {} for name in guard.TABLES}
    await shop.apply(engine, name="odd", data=f"odd.{dialect}", tables=tables, examples=None)
    allowed = [("duckdb", case["sql"]) for case in guard.CASES if case["expect"] == "allow"]
    for sql in (sql for written_for, sql in [*guard.ORDINARY, *allowed] if written_for == dialect):
        model.respond = lambda _, sql=sql: f"```sql\n{sql}\n```"
        outcome = (await engine.questions.ask(OPERATOR, "odd", "Something unusual", prose=False))[0].outcome
        assert outcome.result, (sql, outcome.text)
        direct = await engine.questions.run_sql(OPERATOR, "odd", sql)
        assert Counter(outcome.result.rows) == Counter(direct.result.rows), sql
