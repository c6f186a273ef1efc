"""What code proves about a model's query, and the sound queries that look like each fault."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

import pytest

from core.access import OPERATOR
from core.spaces.file import SpaceFile
from scripts.testbed.harness import COUNT, SPACE, ask, sql_prompts
from scripts.testbed.serving import write_demo_space
from tests.support.checks import codes, spy_on_warehouse, tried
from tests.support.paths import CASES

JOINED = "FROM orders o JOIN customers c ON c.id = o.customer_id"
ITEMS = "FROM orders o JOIN items i ON i.order_id = o.id"
REFUNDS = "FROM refunds r JOIN orders o ON o.id = r.order_id"
THIS_YEAR = "date_trunc('year', current_date)"
MORE_DATA = """
ALTER TABLE orders ADD COLUMN coupon TEXT;
UPDATE orders SET coupon = 'PROMO' WHERE id = 1;
UPDATE orders SET coupon = 'SAVE' WHERE id = 2;
INSERT INTO customers VALUES (4, 'Delta Idle', 'North', NULL);
INSERT INTO items VALUES (3, 4);
CREATE TABLE refunds AS FROM (
    VALUES (1, DATE '2025-03-01', 5), (2, DATE '2026-03-01', 7)
) v(order_id, refunded_at, back);
CREATE TABLE stock AS FROM (
    VALUES (DATE '2026-01-30', 'a', 10), (DATE '2026-01-31', 'a', 12), (DATE '2026-01-31', 'b', 1)
) v(day, shelf, units);
CREATE TABLE menu (id INT PRIMARY KEY, price INT);
INSERT INTO menu VALUES (1, 3), (2, 4);
CREATE TABLE meals AS FROM (VALUES (1, current_date), (1, current_date - 400), (2, current_date)) v(menu_id, day);
CREATE TABLE rates AS FROM (VALUES ('paid', 2025, 2), ('paid', 2026, 3)) v(status, year, rate);
"""
DEFINITIONS = [
    {"name": "revenue", "sql": "sum(orders.amount) FILTER (WHERE orders.status = 'paid')"},
    {"name": "units sold", "sql": "sum(items.quantity) FILTER (WHERE orders.status = 'paid')"},
    {"name": "open orders", "sql": "count(orders.id) FILTER (WHERE orders.status = 'open')"},
    {"name": "refunded", "sql": "sum(refunds.back)"},
    {"name": "inventory", "sql": "sum(stock.units)", "over_time": "last"},
]
JOINS = [{"from": "refunds.order_id", "to": "orders.id"}, {"from": "meals.menu_id", "to": "menu.id"}]
RATED = "SELECT max(r.year), sum(o.id * r.rate) FROM orders o JOIN rates r ON r.status = o.status"
PER_CUSTOMER = "(SELECT customer_id, count(*) AS n FROM orders GROUP BY 1) k ON k.customer_id = c.id"
MEALS_BY_YEAR = "SELECT year(day) AS year, count(*) AS n FROM meals GROUP BY 1"

DOUBTED = [
    ("no-table", "SELECT 73512"),
    ("join-fanout", f"SELECT sum(amount) {ITEMS} WHERE status = 'paid'"),
    ("join-fanout", f"SELECT avg(amount) {ITEMS} WHERE status = 'paid'"),
    ("join-fanout", RATED),
    ("miscount", f"SELECT count(*) AS orders {ITEMS}"),
    ("miscount", "SELECT count(customer_id) AS active_customers FROM orders"),
    ("summed-distinct-counts", "SELECT sum(n) FROM (SELECT count(DISTINCT customer_id) n FROM orders GROUP BY status)"),
    ("standing-filter", "SELECT sum(amount) FROM orders"),
    ("standing-filter", "SELECT median(amount) FROM orders"),
    ("standing-filter", "SELECT sum(quantity) FROM items"),
    ("standing-filter", "WITH o AS (SELECT amount * 2 AS twice, status FROM orders) SELECT sum(twice) FROM o"),
    ("standing-filter", "SELECT count(*) AS open_orders FROM orders"),
    ("other-date", f"SELECT sum(back) {REFUNDS} WHERE year(ordered_at) = 2025"),
    ("summed-balance", "SELECT sum(units) FROM stock"),
    ("summed-balance", "SELECT sum(n) FROM (SELECT day, sum(units) AS n FROM stock GROUP BY 1)"),
    ("dropped-nulls", f"{COUNT} WHERE coupon <> 'PROMO'"),
    ("dropped-nulls", "SELECT count(*) FILTER (WHERE coupon NOT IN ('PROMO')) FROM orders"),
    ("dropped-nulls", f"{COUNT} WHERE coupon NOT LIKE 'P%'"),
    ("null-in-list", "SELECT count(*) FROM customers WHERE name NOT IN (SELECT coupon FROM orders)"),
    ("hidden-zeros", f"SELECT name {JOINED} GROUP BY 1 ORDER BY count(*), 1 LIMIT 1"),
    ("hidden-zeros", f"SELECT name {JOINED} GROUP BY 1 HAVING count(*) < 2"),
    ("hidden-zeros", f"SELECT avg(coalesce(n, 0)) FROM customers c JOIN {PER_CUSTOMER}"),
    ("null-first", "SELECT id FROM orders ORDER BY coupon NULLS FIRST LIMIT 1"),
    ("null-first", "SELECT coupon, count(*) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 1"),
    ("division-by-zero", "SELECT id, 1 / (id - 1) FROM orders"),
    ("unfinished-period", f"SELECT year, n - lag(n) OVER (ORDER BY year) FROM ({MEALS_BY_YEAR})"),
    ("before-the-data", "SELECT sum(back) FROM refunds WHERE refunded_at BETWEEN '2023-07-01' AND '2023-07-31'"),
    ("before-the-data", "SELECT count(*) FROM refunds WHERE refunded_at < '2025-03-01'"),
    ("several-years", "SELECT sum(back) FROM refunds WHERE month(refunded_at) = 3"),
    ("absent-value", f"{COUNT} WHERE status IN ('paid', 'done')"),
    ("absent-value", "SELECT id FROM customers WHERE region LIKE '%north%'"),
    ("absent-value", "SELECT id FROM customers WHERE name LIKE '%North%'"),
    ("keyless-join", "SELECT count(*) FROM orders o JOIN customers c ON c.id = o.id"),
    ("keyless-join", "SELECT id FROM customers WHERE id IN (SELECT id FROM orders)"),
    ("unjoined-table", "SELECT count(*) FROM orders, customers"),
    ("empty-join", "SELECT count(*) FROM orders o JOIN stock s ON s.shelf = o.status"),
    ("contradiction", f"{COUNT} WHERE status = 'paid' AND status = 'open'"),
    ("contradiction", f"SELECT o.id {ITEMS} WHERE i.order_id IS NULL"),
    ("idle-condition", f"{COUNT} WHERE NOT EXISTS (SELECT 1 FROM items WHERE quantity = 5)"),
    ("idle-condition", f"{COUNT} WHERE status IN (SELECT status FROM items)"),
    ("counted-test", "SELECT count(status = 'paid') FROM orders"),
    ("group-of-one", "SELECT id, count(*) FROM customers GROUP BY id"),
]
NOTED = [
    ("1 more row ties for first place", "SELECT name FROM customers ORDER BY region LIMIT 1"),
    ("1 more row ties for last place", f"SELECT name {JOINED} GROUP BY 1 ORDER BY count(*) DESC LIMIT 2"),
    ("One step of the query", f"{COUNT} WHERE customer_id IN (SELECT id FROM customers ORDER BY region LIMIT 1)"),
    ("counts each row of menu once for every", "SELECT sum(price) FROM meals JOIN menu ON id = menu_id"),
    ("left out of the average", f"SELECT avg(n) FROM customers c JOIN {PER_CUSTOMER}"),
    ("is not over yet", MEALS_BY_YEAR),
    ("average of averages", "SELECT avg(a) FROM (SELECT avg(id) AS a FROM orders GROUP BY status)"),
    ("This averages inventory", "SELECT sum(units) / count(DISTINCT day) FROM stock"),
    ("Some rows repeat", f"SELECT name {JOINED}"),
    (
        "the groups that only one of them has",
        """SELECT * FROM (SELECT order_id, count(*) FROM items GROUP BY 1) i
        JOIN (SELECT order_id, sum(paid) FROM payments GROUP BY 1) p USING (order_id)""",
    ),
]
SOUND = [
    "SELECT MEASURE(revenue), MEASURE(open orders) FROM orders",
    "MEASURE: inventory",
    COUNT,
    "SELECT status, sum(amount) FROM orders GROUP BY 1",
    "SELECT sum(amount) FROM orders WHERE status = 'open'",
    "SELECT sum(amount) FROM orders WHERE status <> 'open'",
    "SELECT sum(amount) FROM orders WHERE id < 3",
    "SELECT sum(quantity) FROM items WHERE order_id = 1",
    "SELECT max(amount) FROM orders",
    "WITH paid AS (SELECT * FROM orders WHERE status = 'paid') SELECT sum(amount) FROM paid",
    """WITH t AS (SELECT order_id, sum(quantity) AS n FROM items GROUP BY 1)
    SELECT sum(n) FROM t JOIN orders ON id = order_id WHERE status = 'paid'""",
    f"SELECT sum(amount) {ITEMS} WHERE status = 'paid' AND quantity > 1",
    f"{RATED} AND r.year = 2026",
    f"{RATED} AND year(o.ordered_at) = r.year",
    f"{RATED} GROUP BY r.year",
    f"SELECT count(*) AS orders {JOINED}",
    f"SELECT sum(back) {REFUNDS} WHERE year(refunded_at) = 2025",
    "SELECT count(*) FROM refunds WHERE refunded_at BETWEEN '2025-04-01' AND '2025-04-30'",
    "SELECT day, sum(units) FROM stock GROUP BY 1",
    "SELECT sum(units) FROM stock WHERE day = (SELECT max(day) FROM stock)",
    "SELECT sum(units) FROM stock WHERE day > '2026-01-30'",
    f"{COUNT} WHERE coupon <> 'PROMO' OR coupon IS NULL",
    f"{COUNT} WHERE coupon <> 'PROMO' AND id < 3",
    f"{COUNT} WHERE coupon <> ''",
    "SELECT count(*) FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)",
    f"SELECT name {JOINED} WHERE region <> 'North' GROUP BY 1 ORDER BY count(*) LIMIT 2",
    """SELECT name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id
    GROUP BY 1 ORDER BY count(o.id) LIMIT 1""",
    f"SELECT name {JOINED} GROUP BY 1 HAVING count(*) FILTER (WHERE status = 'open') = 0",
    "SELECT region FROM customers ORDER BY region LIMIT 1",
    "SELECT * FROM orders ORDER BY amount DESC LIMIT 1",
    "SELECT sum(back) FROM refunds WHERE month(refunded_at) = 3 AND year(refunded_at) = 2026",
    f"""SELECT count(*) FILTER (WHERE day >= {THIS_YEAR}),
    count(*) FILTER (WHERE day >= {THIS_YEAR} - INTERVAL 1 YEAR AND day <= current_date - INTERVAL 1 YEAR)
    FROM meals""",
    f"SELECT o.id {JOINED} WHERE status = 'paid' AND region = 'South'",
    "SELECT id FROM customers WHERE name ILIKE '%zed%'",
    f"SELECT o.id {ITEMS} WHERE quantity IS NULL",
]


@pytest.fixture
async def stocked(engine, shop, caplog):
    """Tries a query on the shop with more tables, and with definitions."""
    shop.load(MORE_DATA)
    tables = SPACE["tables"] | {name: {} for name in ("refunds", "stock", "menu", "meals", "rates")}
    await shop.apply(engine, name="stocked", tables=tables, joins=JOINS, definitions=DEFINITIONS)
    yield partial(tried, engine, space="stocked")
    assert not [record for record in caplog.get_records("call") if "could not run" in record.message]


async def test_each_fault_is_doubted_under_its_own_code(stocked):
    found = [(code, codes(await stocked(sql)), sql) for code, sql in DOUBTED]
    assert [(raised, sql) for code, raised, sql in found if raised != [code]] == []


async def test_what_leaves_an_answer_standing_is_a_note(stocked):
    for text, sql in NOTED:
        outcome = (await stocked(sql, "Top 2")).outcome
        assert not outcome.doubts and text in " ".join(outcome.notes), sql


async def test_a_sound_query_runs_as_written_with_nothing_to_say(stocked):
    for sql in SOUND:
        attempt = await stocked(sql, "Top 2")
        assert (attempt.outcome.doubts, attempt.feedback) == ((), ()), sql
        assert attempt.outcome.query.sql == sql


async def test_an_exclusion_may_let_in_more_than_the_standing_filter(stocked, shop):
    shop.load("INSERT INTO orders VALUES (6, 1, 9, 'void', '2026-05-01', NULL)")
    assert codes(await stocked("SELECT sum(amount) FROM orders WHERE status <> 'open'")) == ["standing-filter"]


async def test_this_year_so_far_against_a_whole_year(stocked, clock):
    clock.set(datetime(2026, 3, 10, tzinfo=UTC))
    now, before = (f"count(*) FILTER (WHERE year(ordered_at) = {year})" for year in (2026, 2025))
    beside = (await stocked(f"SELECT {now}, {before} FROM orders")).outcome
    assert (beside.doubts, beside.notes) == ((), ("2026 is not over yet, but is set beside a whole year.",))
    assert codes(await stocked(f"SELECT {now} / {before} FROM orders")) == ["unfinished-period"]


async def test_a_join_that_the_space_calls_many_to_one_is_held_against_the_data(engine, shop):
    shop.load("CREATE TABLE teams AS FROM (VALUES (1, 'a'), (1, 'b')) v(customer, team)")
    joins = [{"from": "orders.customer_id", "to": "teams.customer"}]
    await shop.apply(engine, tables=SPACE["tables"] | {"teams": {}}, joins=joins)
    sql = "SELECT sum(amount) FROM orders JOIN teams ON customer = customer_id"
    assert codes(await tried(engine, sql)) == ["join-fanout"]


async def test_a_row_s_other_date_is_doubted_only_under_the_measure_s_name(engine, shop):
    shop.load("CREATE TABLE bills AS SELECT 9 AS total, DATE '2025-12-20' AS issued, DATE '2026-01-20' AS due")
    definitions = [{"name": "billings", "sql": "sum(bills.total)"}]
    await shop.apply(engine, tables={"bills": {"time": "issued"}}, definitions=definitions, examples=None)
    by_due = "SELECT sum(total) AS {} FROM bills WHERE year(due) = 2026"
    noted = (await tried(engine, by_due.format("falling_due"))).outcome
    assert not noted.doubts and "dates billings by bills.issued" in noted.notes[0]
    assert codes(await tried(engine, by_due.format("billings"))) == ["other-date"]


async def test_slips_that_sqlite_lets_pass(engine, shop):
    with closing(sqlite3.connect(shop.folder / "teams.sqlite")) as database:
        database.executescript("""
            CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT, city TEXT, wins INT);
            INSERT INTO teams VALUES (1, 'Owls', 'Lyon', 2), (2, 'Elks', 'Lyon', 9)
        """)
    await shop.apply(engine, data="teams.sqlite", tables={"teams": {}}, examples=None)
    for sql, expected in {
        "SELECT id FROM teams WHERE wins > (SELECT wins FROM teams WHERE city = 'Lyon')": ["first-of-many"],
        "SELECT id FROM teams WHERE wins > (SELECT wins FROM teams WHERE name = 'Owls')": [],
        "SELECT name, sum(wins) FROM teams GROUP BY city": ["loose-group"],
        "SELECT name, count(*) FROM teams": ["loose-group"],
        "SELECT city, sum(wins) FROM teams GROUP BY name": [],
        "SELECT name, max(wins) FROM teams": [],
        "SELECT id FROM teams WHERE 1 < wins < 5": ["idle-condition"],
        "SELECT id FROM teams WHERE wins = 'many'": ["absent-value"],
    }.items():
        assert codes(await tried(engine, sql)) == expected, sql


async def test_a_finding_goes_back_to_the_model_once(engine, model):
    model.respond = lambda _: f"{COUNT} WHERE status = 'North'"
    outcome = await ask(engine, "Orders in the North", prose=False)
    assert outcome.doubt_texts == ["No row of orders has status 'North'."] and len(model.requests) == 2
    assert "It is stored as customers.region = 'North'." in sql_prompts(model)[1]


async def test_a_refresh_looks_at_the_data_again(engine, shop):
    query = (await tried(engine, f"{COUNT} WHERE status <> 'open'")).outcome.query
    shop.load("INSERT INTO orders VALUES (6, 1, 1, NULL, '2026-05-01')")
    dataset = await engine.parts.datasets.of(await engine.spaces.get("sales"))
    refreshed = await engine.parts.pipeline.runner.run(dataset, query)
    assert query.doubts == () and [doubt.code for doubt in refreshed.doubts] == ["dropped-nulls"]


@pytest.mark.parametrize("shares", [True, False])
async def test_a_query_with_no_finding_is_all_that_the_warehouse_gets(engine, shop, monkeypatch, shares):
    await shop.apply(engine, share_data_with_model=shares)
    sent = await spy_on_warehouse(engine, monkeypatch)
    queries = [
        f"{COUNT} WHERE status = 'paid'",
        "SELECT id FROM customers WHERE name = 'Gamma Works'",
        f"SELECT region {JOINED} GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 2",
    ]
    results = [(await tried(engine, sql)).outcome.result.rows for sql in queries]
    assert results == [((3,),), ((3,),), (("São Paulo",), ("North",))] and len(sent) == len(queries)


async def test_a_probe_is_asked_once_for_one_version_of_the_data(engine, monkeypatch):
    sent = await spy_on_warehouse(engine, monkeypatch)
    await tried(engine, f"{COUNT} WHERE status <> 'open'")
    await tried(engine, "SELECT id FROM orders WHERE status <> 'paid'")
    assert [" IS NULL" in sql for sql in sent] == [False, True, False]


async def test_probes_are_bounded_and_keys_then_have_the_last_word(engine, monkeypatch):
    monkeypatch.setattr("core.answers.checks.probes.MOST_PROBES", 0)
    sent = await spy_on_warehouse(engine, monkeypatch)
    assert codes(await tried(engine, f"SELECT sum(amount) {ITEMS}")) == ["join-fanout"] and len(sent) == 1


def capable(name):
    return [json.loads(line) for line in (CASES / "capable" / f"{name}.jsonl").read_text().splitlines()]


# The kinds of mistake that show in keys, data or definitions whatever the day, and the doubt that each raises.
PROVED = {
    "join fan-out": "join-fanout",
    "NULL handling": "dropped-nulls null-in-list",
    "standing filter left out": "standing-filter",
    "period not pinned": "several-years",
}
UNPROVED = {"own-32-wrong"}  # Its filter is missing from an EXISTS, which aggregates nothing.


async def test_a_capable_model_s_right_queries_stand_and_its_provable_mistakes_do_not(engine, tmp_path):
    write_demo_space(tmp_path)
    await engine.spaces.apply_file(SpaceFile(tmp_path / "demo.yaml"))
    for case in capable("right"):
        outcome = (await tried(engine, case["sql"], case["question"], "demo")).outcome
        assert outcome.query.sql == case["sql"]
        # On some days a right query divides by a period that is still empty.
        assert {doubt.code for doubt in outcome.doubts} <= {"division-by-zero"}, case["id"]
    for case in capable("wrong"):
        if case["kind"] in PROVED and case["id"] not in UNPROVED:
            found = codes(await tried(engine, case["sql"], case["question"], "demo"))
            assert set(found) & set(PROVED[case["kind"]].split()), case["id"]


async def test_the_demos_own_right_answers_raise_no_doubt_and_need_no_repair(engine, model, tmp_path):
    write_demo_space(tmp_path)
    space, _ = await engine.spaces.apply_file(SpaceFile(tmp_path / "demo.yaml"))
    for benchmark in (each for each in space.spec.benchmarks if each.sql):
        model.respond = lambda _, sql=benchmark.sql: sql
        for question in (benchmark.question, *benchmark.phrasings):
            outcome = (await engine.questions.ask(OPERATOR, "demo", question, prose=False))[0].outcome
            assert (question, outcome.status, outcome.doubts, outcome.notes) == (question, "answered", (), ())
