"""What makes an answer unsure, what must not, and the line that says how a question was read."""

import re
import sqlite3

import pytest

from core.access import OPERATOR
from core.spaces.file import SpaceFile
from scripts.testbed.harness import BY_REGION, COUNT, ask
from scripts.testbed.serving import write_demo_space

JOINED = "FROM orders o JOIN customers c ON c.id = o.customer_id"
BY_STATUS = "SELECT status, count(*) AS n FROM orders GROUP BY 1"


@pytest.mark.parametrize(
    ("question", "sql", "reason"),
    [
        ("Orders over 100", COUNT, "You asked about “over 100”, but the query has no such number."),
        ("Orders in the North", COUNT, "You asked about 'North', but the query does not look at customers.region."),
        ("Orders by region", COUNT, "does not use customers.region"),
        ("How many payments?", "SELECT count(*) FROM customers", "payments, but the query does not read that table"),
        ("Orders without items", "SELECT DISTINCT order_id FROM items", "the query leaves nothing out"),
        ("How many orders have gift wrapping?", COUNT, "“have gift wrapping”, but the query does not filter"),
        ("Average amount", "SELECT sum(amount) FROM orders", "an average, but"),
        ("What percentage of orders is open?", f"{COUNT} WHERE status = 'open'", "divides nothing"),
        ("How many orders?", "SELECT id FROM orders", "counts nothing"),
        ("How many orders in each month?", COUNT, "one figure for all"),
        ("Which status has the most orders?", BY_STATUS, "ranks nothing"),
        ("Which status has the fewest orders?", f"{BY_STATUS} ORDER BY count(*) DESC LIMIT 1", "sorts the other way"),
        (
            "Who has both paid and open orders?",
            "SELECT customer_id FROM orders WHERE status IN ('paid', 'open')",
            "content with either",
        ),
        ("How many orders?", f"{COUNT} WHERE amount > 75", "keeps only amount > 75, which you did not ask for"),
        ("Orders from our favourite", f"{COUNT} WHERE customer_id = 3", "which you did not ask for"),
        ("Odd ones", "SELECT count(*) FROM orders o JOIN items i ON i.quantity = o.id", "which no key connects"),
        ("Odd ones", "SELECT count(*) FROM orders, customers", "Nothing joins customers"),
        ("Paid and open", f"{COUNT} WHERE status = 'paid' AND status = 'open'", "No row can have both"),
        ("Busy ones", "SELECT id, count(*) FROM customers GROUP BY id", "groups that can hold only one"),
        ("Paid in the South", f"SELECT o.id {JOINED} WHERE status = 'paid' AND region = 'South'", "found nothing"),
        (
            "Customers in the far North",
            "SELECT id FROM customers WHERE name LIKE '%North%'",
            "customers.region holds what",
        ),
        ("Over 100 and under 50", f"{COUNT} WHERE amount > 100 AND amount < 50", "No row can have both"),
        ("Odd ones", f"{COUNT} WHERE (SELECT count(*) FROM items) > 0", "the same for every row"),
        ("Odd ones", f"{COUNT} WHERE status = status", "compares a column with itself"),
        ("Orders by region", "SELECT region, (SELECT count(*) FROM orders) FROM customers", "repeats it on every row"),
        ("Average amount", "SELECT avg(amount) FROM orders GROUP BY status", "does not say which is which"),
        ("Amount by status", "SELECT status, sum(amount) FROM orders GROUP BY status, amount", "only equal values"),
        ("Odd ones", f"{COUNT} WHERE status = 'open' OR status = 'paid' AND amount > 0", "no brackets"),
        ("Who has ordered?", f"SELECT name {JOINED}", "lists customers once for every matching row of orders"),
        ("Orders last month", COUNT, "“last month”, but the query looks at no date"),
        ("How many customers have more than 2 orders?", f"{COUNT} WHERE customer_id > 2", "compares no count"),
        ("How many customers have both paid and open orders?", f"{COUNT} WHERE status IN ('paid', 'open')", "either"),
        ("Top amount for each status", "SELECT status FROM orders ORDER BY amount DESC LIMIT 1", "gives one row"),
        ("How many are paid, and how many not?", f"{COUNT} WHERE status <> 'paid'", "several counts"),
        ("Names and the total amount", f"SELECT name, amount {JOINED}", "adds nothing up"),
        ("Amounts in descending order", "SELECT amount FROM orders ORDER BY 1", "sorts the other way"),
        ("Amounts in descending order", "SELECT amount FROM orders", "sorts nothing"),
        ("Who has more than one order?", f"SELECT DISTINCT name {JOINED} WHERE amount > 1", "counts nothing"),
        ("Who has the most orders?", f"SELECT name {JOINED} ORDER BY amount DESC LIMIT 1", "rank by their number"),
        ("How many customers have ordered?", f"SELECT count(*) {JOINED}", "each once for every row of orders"),
        ("How many customers?", "SELECT count(DISTINCT region) FROM customers", "different values of region"),
        (
            "Which customers do not have open orders?",
            f"SELECT DISTINCT name {JOINED} WHERE status <> 'open'",
            "tests each row of orders by itself",
        ),
    ],
)
async def test_it_is_unsure_and_says_why(engine, model, question, sql, reason):
    model.respond = lambda _: sql
    outcome = await ask(engine, question, prose=False)
    assert outcome.confidence == "unsure" and reason in " ".join(outcome.doubt_texts)


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("How many customers placed orders?", "SELECT count(DISTINCT customer_id) FROM orders"),
        ("North against South", BY_REGION),
        ("Orders that are not paid", f"{COUNT} WHERE status = 'open'"),
        ("Which statuses have at least 3 orders?", f"{BY_STATUS} HAVING count(*) > 2"),
        ("Orders over 12 months old", f"{COUNT} WHERE ordered_at < current_date - INTERVAL 1 YEAR"),
        ("How many large orders?", f"{COUNT} WHERE amount > 1000"),
        ("How many orders?", f"{COUNT} WHERE status <> 'open' AND amount > 0 AND ordered_at IS NOT NULL"),
        ("Combien de commandes réglées ?", f"{COUNT} WHERE status = 'paid'"),
        ("The most recent order", "SELECT * FROM orders ORDER BY ordered_at DESC LIMIT 1"),
        ("Who ordered in 2031?", f"SELECT name {JOINED} WHERE year(ordered_at) = 2031"),
        ("Which customers have orders that are not paid?", f"SELECT DISTINCT name {JOINED} WHERE status <> 'paid'"),
        ("Orders not from the North", f"SELECT o.id {JOINED} WHERE region <> 'North'"),
        (
            "Customers with no orders",
            f"SELECT count(*) FROM customers WHERE id NOT IN (SELECT c.id {JOINED})",
        ),
        ("Which order has the most items?", "SELECT order_id FROM items ORDER BY quantity DESC LIMIT 1"),
        ("Who has the most orders?", f"SELECT name, count(*) AS n {JOINED} GROUP BY 1 ORDER BY n DESC LIMIT 1"),
        ("How many orders has each customer?", f"SELECT name, count(*) {JOINED} GROUP BY 1"),
        ("Orders above the average amount", f"{COUNT} WHERE amount > (SELECT avg(amount) FROM orders)"),
        ("Orders last month", f"{COUNT} WHERE ordered_at > (SELECT max(ordered_at) FROM orders) - 30"),
        ("Orders on the last day of March 2026", f"{COUNT} WHERE ordered_at = '2026-03-31'"),
        ("Any customers at Zed?", "SELECT id FROM customers WHERE name ILIKE '%zed%'"),
        ("Share by status", "SELECT status, count(*) / (SELECT count(*) FROM orders) FROM orders GROUP BY 1"),
        ("Each amount beside the average", "SELECT id, amount, (SELECT avg(amount) FROM orders) FROM orders"),
        (
            "Amount by customer, without open orders",
            f"SELECT name, sum(amount) {JOINED} WHERE status <> 'open' GROUP BY 1",
        ),
        ("Amounts per status, in descending order", "SELECT status, amount FROM orders ORDER BY 1, 2 DESC"),
        ("How many customer orders are there?", f"SELECT count(*) {JOINED} WHERE name IS NOT NULL"),
        ("How many customers, and how many trips?", f"SELECT count(DISTINCT c.id), count(*) {JOINED}"),
        ("Takings at each amount", "SELECT amount, sum(amount) FROM orders GROUP BY amount"),
        ("Orders this month under 2000", f"{COUNT} WHERE amount < 2000 AND month(ordered_at) = month(today())"),
        ("Amount by status", "SELECT status, sum(amount) FROM orders GROUP BY ROLLUP (status)"),
        ("How many _ ", COUNT),
        ("The regions of orders", f"SELECT region, status {JOINED}"),
    ],
)
async def test_a_sound_query_is_checked_in_one_call(engine, model, question, sql):
    model.reply(sql)
    outcome = await ask(engine, question, prose=False)
    assert (outcome.confidence, outcome.doubts, len(model.requests)) == ("checked", (), 1)


async def test_a_follow_up_may_filter_on_what_the_last_result_showed(engine, model):
    model.reply("SELECT id FROM customers ORDER BY id DESC", f"{COUNT} WHERE customer_id = 3")
    first, _ = await engine.questions.ask(OPERATOR, "sales", "Customers, newest first", prose=False)
    assert (await ask(engine, "Orders of the first?", conversation_id=first.conversation)).confidence == "checked"


OPEN = "SELECT id FROM orders WHERE status = 'open'"


@pytest.mark.parametrize(
    ("first", "question", "sql", "reason"),
    [
        (OPEN, "How many of those are there?", COUNT, "kept only status = 'open'"),
        (OPEN, "Also show the amount", OPEN.replace("id", "amount"), "showed id"),
        ("SELECT id FROM orders", "How many of those are there?", COUNT, "You asked about 'open'"),
        ("SELECT id FROM orders", "How many of those are there?", f"{COUNT} WHERE status = 'open'", None),
        ("SELECT id FROM orders", "How many customers?", "SELECT count(*) FROM customers", None),
        (OPEN, "And how many of them in all, whatever the state?", COUNT, None),
        (OPEN, "The amount of the first of those", "SELECT amount FROM orders WHERE id = 3", None),
        (OPEN, "Now the same for the whole company", "SELECT id FROM orders", None),
        (OPEN, "Only the paid ones", OPEN.replace("open", "paid"), None),
        (OPEN, "How many orders are there?", COUNT, None),
    ],
)
async def test_a_follow_up_is_held_against_what_it_builds_on(engine, model, first, question, sql, reason):
    model.reply(first, sql)
    answer, _ = await engine.questions.ask(OPERATOR, "sales", "Which orders are open?", prose=False)
    doubts = (await ask(engine, question, conversation_id=answer.conversation, prose=False)).doubt_texts
    assert reason in doubts[0] if reason else not doubts


@pytest.mark.parametrize(
    ("join", "inflated"),
    [
        ("", True),
        ("AND r.year = 2026", False),
        ("AND year(o.ordered_at) = r.year", False),
        ("WHERE o.id = 1 GROUP BY r.year", False),
    ],
)
async def test_without_keys_the_data_shows_whether_a_join_inflates(engine, shop, model, join, inflated):
    shop.load("CREATE TABLE rates AS FROM (VALUES ('paid', 2025, 2), ('paid', 2026, 3)) v(status, year, rate)")
    await shop.apply(engine, tables={"orders": {}, "rates": {}}, examples=None)
    sql = f"SELECT max(r.year), sum(o.amount * r.rate) FROM orders o JOIN rates r ON r.status = o.status {join}"
    model.respond = lambda _: sql
    assert ("many to many" in str((await ask(engine, "Converted takings", prose=False)).doubts)) == inflated


async def test_slips_that_sqlite_lets_pass(engine, shop, model):
    with sqlite3.connect(shop.folder / "leagues.sqlite") as database:
        database.executescript("""
            CREATE TABLE leagues (id INTEGER PRIMARY KEY, name TEXT, budget INT);
            CREATE TABLE teams (league_id INT REFERENCES leagues (id), coach INT, city TEXT, budget INT);
            INSERT INTO leagues VALUES (1, 'Premier', 50); INSERT INTO teams VALUES (1, 7, 'Lyon', 2), (1, 8, 'Lyon', 9)
        """)
    await shop.apply(engine, data="leagues.sqlite", tables={"leagues": {}, "teams": {}}, examples=None)
    above = "SELECT budget FROM teams WHERE budget > (SELECT {} FROM teams WHERE city = 'Lyon')"
    joined = "SELECT sum(t.budget) FROM teams t JOIN leagues ON id = league_id WHERE name = 'Premier'"
    for question, sql, reason in [
        ("Budgets above those in Lyon", above.format("budget"), "takes only the first"),
        ("Budgets above those in Lyon", above.format("min(budget)"), ""),
        ("The budget of Premier", joined, "leagues has its own"),
        ("The budget of Premier's teams", joined, ""),
        ("Teams with the coach Zed", "SELECT city FROM teams WHERE coach = 'Zed'", "No row of teams has coach 'Zed'"),
    ]:
        model.reply(sql)
        doubts = (await ask(engine, question, prose=False)).doubt_texts
        assert reason in doubts[0] if reason else not doubts
    model.reply("SELECT budget FROM teams WHERE 1 < budget < 5")
    assert (await ask(engine, "Budgets between 1 and 5", prose=False)).result.rows == ((2,),)


async def test_a_figure_from_the_model_s_memory_is_sent_back_for_a_query(engine, model):
    model.reply("ABOUT: There are 731 orders.", COUNT)
    assert (await ask(engine, "How many orders?", prose=False)).result.rows == ((5,),)


@pytest.mark.parametrize(
    ("question", "hinted"), [("Find nations", None), ("Asian ones", "Asia"), ("The nationnal one", "National Bank")]
)
async def test_only_a_likely_value_is_put_before_the_model(engine, shop, model, question, hinted):
    shop.load("CREATE TABLE places AS SELECT unnest(['FIN', 'Asan', 'Asia', 'National Bank']) AS label")
    await shop.apply(engine, tables={"places": {}}, examples=None)
    model.reply("SELECT label FROM places")
    await ask(engine, question, prose=False)
    assert re.findall(r"label = '(.*?)'", model.requests[0]["messages"][-1]["content"]) == [hinted] * bool(hinted)


async def test_a_lecture_on_something_else_is_declined(engine, model):
    model.reply("ABOUT: Plants turn light into sugar.", "ABOUT: An order is one purchase.")
    assert (await ask(engine, "What is the point of photosynthesis?")).status == "declined"
    assert "one purchase" in (await ask(engine, "What is the meaning of an order?")).text


async def test_a_filter_that_the_space_teaches_is_no_surprise(engine, shop, model):
    model.respond = lambda _: f"{COUNT} WHERE status = 'paid'"
    assert (await ask(engine, "How many orders?", prose=False)).confidence == "unsure"
    await shop.apply(engine, instructions="Count only what is paid.")
    assert (await ask(engine, "How many orders?", prose=False)).confidence == "checked"


async def test_the_demos_own_right_answers_raise_no_doubt_and_need_no_repair(engine, model, tmp_path):
    write_demo_space(tmp_path)
    space, _ = await engine.spaces.apply_file(SpaceFile(tmp_path / "demo.yaml"))
    for benchmark in (each for each in space.spec.benchmarks if each.sql):
        model.respond = lambda _, sql=benchmark.sql: sql
        for question in (benchmark.question, *benchmark.phrasings):
            outcome = (await engine.questions.ask(OPERATOR, "demo", question, prose=False))[0].outcome
            assert (question, outcome.status, outcome.doubts, outcome.notes) == (question, "answered", (), ())


@pytest.mark.parametrize(
    ("sql", "reading"),
    [
        (
            f"{BY_REGION} LIMIT 2",
            "total amount by region; from orders, customers; first 2 by total amount, highest first",
        ),
        (
            f"{COUNT} WHERE (status = 'open' OR amount >= 100) AND ordered_at >= current_date - INTERVAL 30 DAY",
            "count of orders; from orders; where (status is 'open' or amount is at least 100); "
            "period: ordered at is from today − 30 day",
        ),
        (
            "WITH big AS (SELECT amount * 2 AS n FROM orders WHERE status NOT IN ('open')) SELECT avg(n) FROM big",
            "average (amount × 2); from orders; where status is not among 'open'",
        ),
        (
            "SELECT id FROM orders EXCEPT SELECT order_id FROM items WHERE quantity IS NOT NULL",
            "id; from orders; except order id; from items; where quantity is not empty",
        ),
        (
            "SELECT count(*) FROM (SELECT customer_id FROM orders GROUP BY 1 HAVING count(*) >= 2)",
            "several steps, which the SQL shows; from orders; filters on the way: count of orders is at least 2",
        ),
        (
            "SELECT id FROM orders WHERE coalesce(status, 'x') = 'x' ORDER BY amount DESC LIMIT 1 OFFSET 1",
            "id; from orders; where status (or else 'x') is 'x'; 1 after the first 1 by amount, highest first",
        ),
        (
            "SELECT name FROM customers c LEFT JOIN orders o ON customer_id = c.id AND amount > 9 WHERE o.id IS NULL",
            "name; from customers, orders; matched where amount is over 9; where id of orders is empty",
        ),
    ],
)
async def test_the_reading_comes_from_the_sql_that_ran(engine, sql, reading):
    assert (await engine.questions.run_sql(OPERATOR, "sales", sql)).reading == f"Read as: {reading}."
