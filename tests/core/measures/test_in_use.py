"""Measures in space files, examples, benchmarks, commands, Refresh and schedules."""

from datetime import UTC, datetime

import pytest

from core.access import OPERATOR
from core.errors import QueryRefused
from scripts.testbed.harness import ask
from tests.support.benchmarks import PAID, run
from tests.support.scheduled import DAY, schedule

REVENUE = {"name": "revenue", "sql": "sum(orders.amount) FILTER (WHERE orders.status = 'paid')"}
EDITED = {"name": "revenue", "sql": "sum(orders.amount)"}
LAST_MONTH = {"question": "Takings last month?", "sql": "MEASURE: revenue\nPERIOD: last month"}
# As they were written before code computed definitions.
OLDER_MEASURES = {
    "sum(orders.amount) FILTER (WHERE orders.status = 'paid')": 1500.5,
    "sum(items.quantity) FILTER (WHERE orders.status = 'paid')": 8,
    "avg(orders.amount) FILTER (WHERE orders.status = 'open')": 30.125,
    "sum(CASE WHEN status = 'paid' THEN amount ELSE 0 END)": 1500.5,
    "100 * count(*) FILTER (WHERE status = 'open') / count(*)": 40,
    "sum(amount) / (SELECT count(*) FROM customers)": 520.25,
}
OLDER_HINTS = [
    "count(*)",
    "rank() OVER (ORDER BY amount)",
    "sum(items.quantity * payments.paid)",
    "sum(items.quantity) FILTER (WHERE payments.paid > 0)",
    "current_date - INTERVAL 30 DAY",
    "(SELECT max(ordered_at) FROM orders)",
    "sum(orders.amount) FILTER (WHERE items.quantity > 1 OR orders.status = 'paid')",
]


async def test_older_definitions_still_apply_and_those_that_can_are_measures(engine, shop):
    written = [*OLDER_MEASURES, *OLDER_HINTS]
    await shop.apply(engine, definitions=[{"name": f"term {n}", "sql": sql} for n, sql in enumerate(written)])
    names = ", ".join(f"term {number}" for number in range(len(OLDER_MEASURES)))
    (row,) = (await engine.questions.run_sql(OPERATOR, "sales", f"MEASURE: {names}")).result.rows
    assert list(map(float, row)) == list(OLDER_MEASURES.values())


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT MEASURE(revenue) FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region",
        "MEASURE: revenue\nWHERE: region = :region",
    ],
)
async def test_an_example_with_a_parameter(engine, shop, sql):
    await shop.apply(engine, definitions=[REVENUE], examples=[{"question": "Takings in {region}?", "sql": sql}])
    outcome = await ask(engine, "Takings in North?")
    assert outcome.result.rows == (("300.50",),) and outcome.confidence == "verified"
    assert "North" in outcome.reading


async def test_benchmark_truth_can_use_measures(bot):
    truths = {"One?": "SELECT MEASURE(paid orders)", "Two?": "MEASURE: paid orders"}
    await bot.apply(
        definitions=[{"name": "paid orders", "sql": "count(*) FILTER (WHERE status = 'paid')"}],
        benchmarks=[{"question": question, "sql": sql} for question, sql in truths.items()],
    )
    assert "50% (1 of 2)" in (await run(bot, {"One?": PAID, "Two?": f"{PAID} AND id > 1"})).text


async def test_refresh_follows_the_clock_and_an_edited_definition(bot):
    bot.clock.set(datetime(2025, 2, 27, tzinfo=UTC))
    await bot.apply(definitions=[REVENUE], examples=[LAST_MONTH])
    answer = await bot.ask(LAST_MONTH["question"])
    assert "100.50" in answer.text
    bot.clock.advance(3 * DAY)
    await bot.click(answer, "Refresh data")
    assert "200" in answer.text and "100.50" not in answer.text
    await bot.apply(definitions=[REVENUE | {"sql": "sum(3 * orders.amount)"}], examples=[LAST_MONTH])
    await bot.click(answer, "Refresh data")
    assert "600" in answer.text


async def test_a_schedule_follows_the_clock_and_an_edited_definition(bot):
    bot.engine.parts.chores.shared.remove(bot.engine.monitoring.digests.send_due)
    bot.clock.set(datetime(2026, 3, 31, 12, tzinfo=UTC))
    await bot.apply(definitions=[REVENUE], examples=[LAST_MONTH])
    await schedule(bot, await bot.ask(LAST_MONTH["question"]))
    await bot.apply(definitions=[EDITED], examples=[LAST_MONTH])
    await bot.pass_time(DAY)
    assert "1,250.25" in bot.dms()[-1].text


async def test_the_command(cli, shop):
    await cli("space", "apply", shop.file(definitions=[REVENUE]))
    dates = "--from", "2025-02-01", "--to", "2025-02-28"
    printed = await cli.json("measure", "sales", "revenue", "--by", "customers.region", *dates, "--compare", "previous")
    ((region, *figures),) = printed["rows"]
    assert region == "North" and list(map(float, figures)) == pytest.approx([200, 100.5, 99.5, 99.5 / 100.5])
    refused = await cli.json("measure", "sales", "revenue", "--by", "items.quantity", exit_code=1)
    assert "counted more than once" in refused["text"]


@pytest.mark.parametrize("line", ["PERIOD: FY25", "PERIOD: since fiscal 2025", "PERIOD: fytd", "BY: fiscal_quarter"])
async def test_a_fiscal_period_is_refused_until_the_calendar_has_one(engine, shop, line):
    await shop.apply(engine, definitions=[REVENUE])
    with pytest.raises(QueryRefused, match="fiscal_year_starts"):
        await engine.questions.run_sql(OPERATOR, "sales", f"MEASURE: revenue\n{line}")
    await shop.apply(engine, definitions=[REVENUE], calendar={"fiscal_year_starts": 1})
    assert (await engine.questions.run_sql(OPERATOR, "sales", f"MEASURE: revenue\n{line}")).result.rows


async def test_the_model_reads_a_fiscal_year_that_only_the_instructions_give(engine, shop, model):
    await shop.apply(engine, definitions=[REVENUE], instructions="The fiscal year starts on 1 February.")
    model.reply("MEASURE: revenue\nPERIOD: FY2026", "MEASURE: revenue\nPERIOD: 2025-02 to 2026-01")
    assert (await ask(engine, "revenue in FY2026")).reading == "Revenue, February 2025 to January 2026"


@pytest.mark.parametrize(("later_skus", "columns"), [("(1)", {}), ("(1), (2)", {"sku": {"hidden": True}})])
async def test_a_balance_is_refused_if_its_snapshots_may_be_partial(engine, shop, later_skus, columns):
    shop.load(f"""
        CREATE TABLE stock AS SELECT sku, 5 AS boxes, TIMESTAMP '2025-01-31 09:00' AS taken FROM range(1, 3) t(sku);
        INSERT INTO stock SELECT sku, 7, TIMESTAMP '2025-01-31 17:00' FROM (VALUES {later_skus}) t(sku)""")
    on_hand = {"name": "on hand", "sql": "sum(stock.boxes)", "over_time": "last"}
    await shop.apply(engine, tables={"stock": {"columns": columns}}, definitions=[on_hand], examples=[])
    with pytest.raises(QueryRefused, match="several times"):
        await engine.questions.run_sql(OPERATOR, "sales", "MEASURE: on hand")


@pytest.mark.parametrize("ranked", ["coupons", "shops"])
async def test_a_plain_ranking_gives_no_place_to_the_rows_with_no_value(engine, shop, ranked):
    shop.load("""
        CREATE TABLE shops (id INT PRIMARY KEY, name TEXT); INSERT INTO shops VALUES (1, 'MAY');
        CREATE TABLE bills AS FROM (VALUES (NULL, NULL, 90), ('MAY', 1, 5)) t(coupon, shop_id, total)""")
    joins = [{"from": "bills.shop_id", "to": "shops.id"}]
    billed = {"name": "billed", "sql": "sum(bills.total)"}
    await shop.apply(engine, tables={"bills": {}, "shops": {}}, joins=joins, definitions=[billed], examples=[])
    assert [row[0] for row in (await ask(engine, f"top 1 {ranked} by billed")).result.rows] == ["MAY"]
