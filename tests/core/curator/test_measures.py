"""The curator, the check-up and benchmarks, in a space whose queries name its measures."""

import pytest

from core.access import OPERATOR
from core.benchmarks.differences import differences
from core.benchmarks.runs import RunPlan
from core.benchmarks.same_sql import is_same_sql
from core.benchmarks.truth import read_truth
from scripts.testbed.harness import EDITOR
from tests.support.curator import cards, debug
from tests.support.measures import DEFINITIONS

LAST_MONTH = "MEASURE: revenue\nPERIOD: last month"


@pytest.fixture
def dataset(shop_dataset):
    examples = [{"question": "By region?", "sql": "MEASURE: revenue BY: region"}]
    return shop_dataset.with_spec(shop_dataset.spec.changed(definitions=DEFINITIONS, examples=examples))


async def test_a_proposed_measure_has_its_keys_and_must_compile(bot):
    await bot.apply(definitions=DEFINITIONS)
    lines = [
        "DEFINITION: collected => sum(payments.paid); format: EUR; time: orders.ordered_at [1]",
        "DEFINITION: muddle => sum(payments.paid * items.quantity) [1]",  # It runs, but no join makes it right.
        "DEFINITION: half => MEASURE(nothing) / 2 [1]",
        "DEFINITION: revenue => sum(orders.amount) [1]",
    ]
    await debug(bot, "\n".join(lines))
    added, changed = cards(bot)
    assert "not running: 2" in bot.dms(EDITOR)[0].text and "  format: EUR" in changed.code[0]
    assert "Collected, all time" in (await bot.open(await bot.open(added, "Edit", EDITOR), "Preview", EDITOR)).text

    await bot.click(added, "Accept", EDITOR)
    saved = (await bot.engine.spaces.get("sales")).spec.definitions[-1]
    assert (saved.sql, saved.format, saved.time) == ("sum(payments.paid)", "EUR", "orders.ordered_at")


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("MEASURE: revenue BY: region", "measure: Revenue\nBY: customers.region", True),
        ("MEASURE: revenue BY: region", "MEASURE: revenue BY: status", False),
        ('SELECT MEASURE("order count") FROM orders o', "SELECT count(orders.id) AS n FROM orders", True),
        ("MEASURE: nothing", "MEASURE: nought", False),
    ],
)
def test_whether_two_queries_are_the_same(dataset, one, other, is_same):
    assert is_same_sql(one, other, dataset) is is_same


def test_two_requests_differ_in_their_own_terms(dataset):
    found = differences(dataset.check(LAST_MONTH), dataset.check("MEASURE: revenue PERIOD: last year BY: region"))
    assert [each.text for each in found] == [
        "The truth has `PERIOD: last month`; the model has `PERIOD: last year`.",
        "Only the model has `BY: customers.region`.",
    ]


async def test_truth_can_call_a_saved_request(dataset):
    truth = await read_truth("SELECT max(revenue) FROM verified('By region?')", dataset)
    assert (await dataset.run(truth)).rows == (("1200.00",),)


async def test_the_check_up_finds_requests_that_are_the_same(engine, shop):
    examples = [
        {"question": "A?", "sql": LAST_MONTH},
        {"question": "B?", "sql": "MEASURE: Revenue PERIOD: 1 month ago"},
    ]
    await shop.apply(
        engine, definitions=DEFINITIONS, examples=examples, benchmarks=[{"question": "C?", "sql": LAST_MONTH}]
    )
    findings = await engine.curator.checkup.check(OPERATOR, "sales")
    assert [each.text for each in findings] == ["These examples have the same SQL: “A?” and “B?”"]


async def test_an_answer_that_is_made_the_truth_keeps_its_period_relative(engine, shop):
    examples = [{"question": "Takings?", "sql": LAST_MONTH}]
    benchmarks = [{"question": "Takings?", "sql": "MEASURE: revenue"}]
    await shop.apply(engine, definitions=DEFINITIONS, examples=examples, benchmarks=benchmarks)
    run = await engine.benchmarks.runs.prepare(OPERATOR, "sales", RunPlan())
    await engine.benchmarks.runs.work_through(OPERATOR, run)
    (trial,) = (await engine.benchmarks.evaluations.evaluation(OPERATOR, run)).trials
    await engine.benchmarks.evaluations.make_truth(OPERATOR, trial.id)
    assert (await engine.spaces.get("sales")).spec.benchmarks[0].sql == LAST_MONTH
