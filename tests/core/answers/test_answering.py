"""The pipeline from question to outcome, on real data with a scripted model."""

import asyncio
import re
import sqlite3
import time
from datetime import UTC, datetime

import pytest

from core.access import OPERATOR
from core.engine import Engine
from core.llm import estimate_tokens
from core.settings import Settings
from core.spaces import sampling
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import BY_REGION, COUNT, SPACE, ask, is_prose, sql_prompts

FANNED = (
    "SELECT sum(o.amount) AS total FROM orders o JOIN items i ON i.order_id = o.id JOIN payments p ON p.order_id = o.id"
)
ENDLESS = "SELECT count(*) FROM orders, range(1000000000000) t(n) WHERE n % 7 = id"


def with_prose(model, text):
    model.respond = lambda body: text if is_prose(body) else None


async def test_the_prompt_holds_the_space(engine, shop, model, clock):
    await shop.apply(
        engine,
        timezone="Pacific/Auckland",
        instructions="The fiscal year starts on 1 February.",
        definitions=[{"name": "takings", "sql": "sum(orders.amount)", "synonyms": ["turnover"]}],
        tables=SPACE["tables"]
        | {"orders": {"columns": {"status": {"description": "Where it stands", "synonyms": "state"}}}},
    )
    clock.set(datetime(2026, 2, 28, 20, tzinfo=UTC))
    model.reply(COUNT, COUNT)
    await ask(engine, "Takings from alpha mils in sao paulo?")
    await ask(engine, "Something else")
    for part in (
        "Orders and customers.",
        "One row per order",
        "amount DECIMAL(10,2), -- In euros",
        "Where it stands; also called state; 'open', 'paid'",
        "orders.customer_id = customers.id",
        "takings = sum(orders.amount) -- also called turnover",
        "fiscal year starts",
        "How many orders came from {region}?",
        "customers.region = 'São Paulo'",
        "customers.name = 'Alpha Mills'",
        "Today is Sunday, 2026-03-01.",
    ):
        assert part in sql_prompts(model)[0]
    for secret in ("card_number", "4111", "salaries"):
        assert secret not in sql_prompts(model)[0]
    first, second = (body["messages"] for body in model.requests if not is_prose(body))
    assert first[:-1] == second[:-1]


async def test_benchmark_answers_are_never_context(engine, shop, model):
    await shop.apply(engine, benchmarks=[{"question": "How many orders?", "sql": f"{COUNT} WHERE 777 = 777"}])
    model.reply(COUNT)
    await ask(engine, "How many orders?")
    assert "777" not in sql_prompts(model)[0]


async def test_a_space_can_keep_rows_and_values_from_the_model(engine, shop, model):
    await shop.apply(engine, share_data_with_model=False)
    model.reply(
        "SELECT name::INTEGER FROM customers",
        "SELECT name FROM customers WHERE region = 'north'",
        f"{COUNT} JOIN customers c ON c.id = customer_id WHERE lower(region) = 'north'",
    )
    answer, _ = await engine.questions.ask(OPERATOR, "sales", "Who is in the north?")
    await ask(engine, "and their orders?", conversation_id=answer.conversation)
    assert answer.outcome.result.rows == (("Alpha Mills",),) and len(model.requests) == 3
    assert not any(value in prompt for value in ("Alpha", "North", "'open'") for prompt in model.prompts)


async def test_a_failing_query_is_repaired_with_the_error(engine, model):
    model.reply("SELECT sum(total) FROM orders", "SELECT sum(amount) AS total FROM orders")
    outcome = await ask(engine, "Total?")
    assert (outcome.result.rows, outcome.confidence) == ((("1560.75",),), "checked")
    assert "There is no column total in orders" in sql_prompts(model)[1]


async def test_repair_is_bounded(engine, model):
    model.reply(*(f"SELECT nope{number} FROM orders" for number in range(9)))
    outcome = await ask(engine, "Total?")
    assert outcome.status == "failed" and "nope2" in outcome.text and len(model.requests) == 3


@pytest.mark.parametrize("wrapped", ["<think>SELECT 1</think>\n{}", "Perhaps SELECT 1.\n</think>{}"])
async def test_thoughts_are_not_the_query(engine, model, wrapped):
    model.reply(wrapped.format(COUNT))
    assert (await ask(engine, "How many?")).result.rows == ((5,),)


async def test_a_reply_that_was_cut_off_is_never_run(engine, model):
    model.respond = lambda _: Reply(COUNT, finish_reason="length")
    outcome = await ask(engine, "How many open orders?")
    assert outcome.status == "failed" and "cut off" in outcome.text and outcome.result is None


@pytest.mark.parametrize(
    "reply", ["Revenue was 73,512 last year.", "ABOUT: Revenue was 73,512.", "CANNOT: But 73,512."]
)
async def test_a_figure_with_no_query_behind_it_is_never_shown(engine, model, reply):
    model.respond = lambda _: reply
    assert "73,512" not in (await ask(engine, "Revenue?")).text


async def test_a_statement_is_not_passed_off_as_a_question_back(engine, model):
    model.reply(*["CLARIFY: It is sunny in Paris."] * 2, "CLARIFY: Revenue was 73,512. Do you mean 2025 or 2026?")
    assert (await ask(engine, "Weather?")).status == "failed"
    assert (await ask(engine, "Revenue?")).text == "Do you mean 2025 or 2026?"


async def test_a_long_and_repetitive_query_is_not_cut(engine, model):
    pivot = ", ".join(f"count(*) FILTER (WHERE id = {number}) AS order_{number}" for number in range(250))
    model.respond = lambda body: Reply(f"SELECT {pivot} FROM orders"[: body["max_tokens"] * 3])
    assert len((await ask(engine, "One column for each order", prose=False)).result.columns) == 250


async def test_a_query_that_reads_no_table_is_unsure(engine, model):
    model.reply("SELECT 73512 AS revenue")
    assert (await ask(engine, "Revenue?")).confidence == "unsure"


@pytest.mark.parametrize("sql", ["SELECT * FROM salaries", "SELECT card_number FROM customers", "DELETE FROM orders"])
async def test_what_the_space_does_not_list_is_refused_even_when_named(engine, model, sql):
    model.respond = lambda _: sql
    outcome = await ask(engine, f"Run {sql}")
    assert outcome.status == "declined" and outcome.result is None


async def test_the_word_update_in_a_string_or_alias_runs(engine, model):
    model.reply("SELECT count(*) AS \"update\" FROM orders WHERE status NOT LIKE '%update%'")
    assert (await ask(engine, "How many?")).result.rows == ((5,),)


async def test_no_rows_is_said_by_code_with_the_filters(engine, model):
    model.reply("SELECT id FROM orders WHERE status = 'open' AND amount > 9000")
    outcome = await ask(engine, "Large open orders")
    assert outcome.text == "No rows matched with these filters: status = 'open'; amount > 9000."
    assert len(model.requests) == 1


async def test_double_counting_is_repaired(engine, model):
    model.reply(FANNED, "SELECT sum(amount) FROM orders WHERE id IN (SELECT order_id FROM items)")
    outcome = await ask(engine, "Total of orders with items")
    assert (outcome.result.rows, outcome.confidence) == ((("300.50",),), "checked")


@pytest.mark.parametrize("second", [FANNED, "SELECT nope", Reply(status=401)])
async def test_double_counting_that_is_not_repaired_is_flagged(engine, model, second):
    model.reply(FANNED, second, second)
    outcome = await ask(engine, "Total of orders with items and payments")
    assert (
        outcome.confidence == "unsure"
        and outcome.doubts[0].code == "join-fanout"
        and "counts each row of orders" in outcome.doubts[0].text
    )


async def test_a_value_in_the_wrong_case_is_not_a_confident_zero(engine, model):
    done = f"{COUNT} WHERE status = 'done'"
    model.reply(f"{COUNT} WHERE status = 'Paid'", done, done)
    assert (await ask(engine, "Paid orders")).result.rows == ((3,),)
    assert (await ask(engine, "Finished orders")).doubt_texts == ["No row of orders has status 'done'."]


@pytest.mark.parametrize(
    ("prose", "kept"),
    [("North made 310.50.", True), ("North made 315.", False), ("North made 310.50 in 2024.", False), (COUNT, False)],
)
async def test_prose_is_kept_only_when_it_holds(engine, model, prose, kept):
    with_prose(model, prose)
    model.reply(BY_REGION)
    outcome = await ask(engine, "Revenue by region")
    by_code = (
        "São Paulo has the highest revenue, at 1,200 (76.9% of the total), followed by North (310.50). "
        "The lowest is South (50.25)."
    )
    assert outcome.text == (prose if kept else by_code) and len(outcome.result.rows) == 3


@pytest.mark.parametrize(("hint", "text"), [("EUR", "North made €310.50."), ("USD", "North made 310.50.")])
async def test_a_currency_is_taken_from_the_model_only_if_the_space_names_it(engine, shop, model, hint, text):
    await shop.apply(engine, instructions="Be brief.")
    with_prose(model, f"North made {{B2}}.\nFORMAT: revenue {hint}")
    model.reply(BY_REGION)
    outcome = await ask(engine, "Revenue by region")
    assert outcome.text == text and "Be brief." in model.prompts[-1]


async def test_prose_about_a_long_result_is_written_from_all_of_it(engine, model):
    with_prose(model, "The highest is shop-24 with {B25}.")
    model.reply("SELECT 'shop-' || n AS shop, n * 10 AS sold FROM range(60) t(n), orders WHERE id = 1 ORDER BY n")
    outcome = await ask(engine, "Sales by shop, for order 1")
    assert "shop-59 has the highest sold" in outcome.text and "shop-59" in model.prompts[1]


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("How many orders came from North?", 3),
        ("  how many ORDERS came from south ", 1),
        ("How many orders came from “São Paulo”?", 1),
        ("How many orders came from north last month?", None),
        ("How many orders came from Atlantis?", None),
        ("How many orders came from North' OR '1'='1?", None),
        ("Roughly how many orders came from North?", None),
        ("Orders by O’Beta & Sons", 1),
        ("Orders over 100.25 since 1 February 2025", 2),
        ("Orders over 100 since 2025-01-01", 3),
        ("Orders over 1,000 since 2025-01-01", None),
        ("Orders over 100 since 01/02/2025", None),
        ("Orders over lots since 2025-01-01", None),
    ],
)
async def test_a_saved_query_runs_only_on_a_whole_match_with_sound_values(engine, shop, model, question, count):
    by_name = f"{COUNT} JOIN customers c ON c.id = customer_id WHERE c.name = :name"
    examples = [
        {"question": "Orders by {name}", "sql": by_name},
        {"question": "Orders over {least} since {day}", "sql": f"{COUNT} WHERE amount > :least AND ordered_at >= :day"},
    ]
    await shop.apply(engine, examples=SPACE["examples"] + examples)
    model.reply(f"{COUNT} WHERE year(ordered_at) >= 2025")
    outcome = await ask(engine, question)
    expected = (True, count, 0) if count else (False, 5, 1)
    assert (outcome.confidence == "verified", outcome.result.rows[0][0], len(sql_prompts(model))) == expected


async def test_a_follow_up_is_never_taken_for_a_saved_question(engine, model):
    model.reply(
        f"{COUNT} WHERE status = 'open'", "SELECT count(DISTINCT customer_id) FROM orders WHERE status = 'open'"
    )
    answer, _ = await engine.questions.ask(OPERATOR, "sales", "Open orders")
    outcome = await ask(engine, "How many customers do we have?", conversation_id=answer.conversation)
    assert (outcome.confidence, outcome.result.rows) == ("checked", ((2,),))


async def test_awkward_column_names_are_quoted_for_the_model_and_shown(engine, shop, model):
    shop.load("""CREATE TABLE odd ("order" INT, "Net Sales" INT, "売上" INT); INSERT INTO odd VALUES (1, 2, 3)""")
    await shop.apply(engine, tables={"odd": {}}, examples=None)
    model.reply('SELECT *, "order" AS name, "売上" AS name FROM odd')
    result = (await ask(engine, "Everything")).result
    assert [column.name for column in result.columns] == ["order", "Net Sales", "売上", "name", "name"]
    assert result.rows == ((1, 2, 3, 1, 3),)
    assert all(f'"{name}" INT' in model.prompts[0] for name in ("order", "Net Sales", "売上"))


async def test_hundreds_of_tables_fit_the_prompt_and_are_sampled_once(engine, shop, model, monkeypatch):
    columns = ", ".join(f"measure_{number} INTEGER" for number in range(20))
    with sqlite3.connect(shop.folder / "wide.sqlite") as database:
        for number in range(300):
            database.execute(f"CREATE TABLE topic_{number} (label TEXT, {columns})")
        database.execute("CREATE TABLE shipments AS SELECT CAST('Rotterdam' AS TEXT) AS port")
        tables = {name: {} for (name,) in database.execute("SELECT name FROM sqlite_master")}
    space = await shop.apply(engine, data="wide.sqlite", tables=tables, examples=None)
    model.respond = lambda _: "SELECT count(*) FROM shipments"
    await ask(engine, "How many went through Rotterdam?", prose=False)
    assert "CREATE TABLE shipments" in model.prompts[0] and estimate_tokens(model.prompts[0]) <= 6000

    warehouse, queries = (await engine.parts.datasets.of(space)).warehouse, []
    run = type(warehouse).run
    monkeypatch.setattr(type(warehouse), "run", lambda self, *query: queries.append(query) or run(self, *query))
    await ask(engine, "How many shipments?", prose=False)
    async with Engine(Settings()) as restarted:
        await ask(restarted, "How many shipments?", prose=False)
    assert len(queries) == 2


async def test_one_very_wide_table_fits_the_prompt(engine, shop, model):
    columns = ", ".join(f"1 AS some_long_measure_name_{number}" for number in range(1500))
    shop.load(f"CREATE TABLE wide AS SELECT {columns}, 7 AS churn")
    await shop.apply(engine, tables={"wide": {}}, examples=None)
    model.reply("SELECT churn FROM wide")
    await ask(engine, "What is the churn?")
    assert "churn INT" in model.prompts[0] and estimate_tokens(model.prompts[0]) <= 6000


async def test_of_many_examples_the_nearest_are_sent(engine, shop, model):
    examples = [{"question": f"Report on topic{number}", "sql": f"{COUNT} WHERE id > {number}"} for number in range(40)]
    await shop.apply(engine, examples=examples)
    model.reply(COUNT)
    await ask(engine, "Tell me of topic27")
    assert "id > 27" in model.prompts[0] and "id > 26" not in model.prompts[0]


async def test_the_next_question_sees_new_data_and_values(engine, shop, model):
    model.reply(COUNT, COUNT)
    await ask(engine, "How many?")
    shop.load("INSERT INTO orders VALUES (6, 1, 1, 'refunded', '2026-05-01')")
    assert (await ask(engine, "How many?")).result.rows == ((6,),) and "'refunded'" in sql_prompts(model)[1]


async def test_a_slow_query_is_stopped_and_never_blocks_the_loop(state, shop, model, setenv):
    setenv({"ASKWELL_QUERY_TIMEOUT": 0.5})
    async with Engine(Settings()) as engine:
        await shop.apply(engine)
        model.reply(ENDLESS)
        slow = asyncio.create_task(ask(engine, "Count for ever"))
        while not model.requests:
            await asyncio.sleep(0.01)
        assert (await ask(engine, "How many customers do we have?")).result.rows == ((3,),) and not slow.done()
        assert (await slow).status == "failed" and "seconds" in (await slow).text


async def test_a_naive_timestamp_keeps_its_day_on_a_host_in_another_zone(engine, model, monkeypatch):
    with monkeypatch.context() as host:
        host.setenv("TZ", "America/Los_Angeles")
        time.tzset()
        model.reply("SELECT ordered_at::TIMESTAMP AS day FROM orders WHERE id = 3")
        text = (await ask(engine, "When?")).text
    time.tzset()
    assert text == "Day: 1 March 2026."


async def test_a_macro_named_like_a_built_in_reads_nothing(engine, shop, model):
    shop.load("CREATE MACRO upper(x) AS (SELECT max(amount) FROM salaries)")
    model.reply("SELECT upper(status) FROM orders WHERE id = 1")
    assert (await ask(engine, "Status?")).result.rows == (("PAID",),)


async def test_a_question_does_not_wait_for_a_long_profile(engine, model, monkeypatch):
    sampled, sample = asyncio.Event(), sampling._sample

    async def slowly(*table):
        await sampled.wait()
        return await sample(*table)

    monkeypatch.setattr(sampling, "_sample", slowly)
    monkeypatch.setattr("core.answers.pipeline.PATIENCE_SECONDS", 0)
    model.respond = lambda _: COUNT
    assert (await ask(engine, "Alpha mills?", prose=False)).result and "'Alpha Mills'" not in model.prompts[0]
    sampled.set()
    await engine.parts.contexts.of(await engine.parts.datasets.of(await engine.spaces.get("sales")))
    await ask(engine, "Alpha mills?", prose=False)
    assert "'Alpha Mills'" in model.prompts[1]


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
