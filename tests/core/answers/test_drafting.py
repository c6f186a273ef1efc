"""The conversation with the model: requests for measures, looks at the data, and assumptions."""

import pytest

from core.access import OPERATOR
from core.answers.drafting import MOST_LOOKS
from core.answers.prompting.few_shot_examples import examples_beyond_measures, sql_examples
from core.answers.prompting.measure_examples import dialogue_example, request_examples
from core.errors import FailureCode
from scripts.testbed.harness import COUNT, SPACE, ask

DEFINITIONS = [
    {"name": "revenue", "sql": "sum(orders.amount) FILTER (WHERE orders.status = 'paid')"},
    {"name": "orders", "sql": "count(orders.id)"},
    {"name": "large", "sql": "orders.amount > 1000"},
]


@pytest.fixture
async def engine(engine, shop):
    await shop.apply(engine, definitions=DEFINITIONS)
    return engine


def rows(outcome):
    return [(*labels, float(figure)) for *labels, figure in outcome.result.rows]


async def test_a_plain_question_costs_no_call(engine, model):
    outcome = await ask(engine, "North revenue in 2025")
    assert (rows(outcome), outcome.source, model.requests) == ([(300.5,)], "measures", [])


@pytest.mark.parametrize("wrapping", ["{}", "```\n{}\n```", "Here is the request:\n\n{}\n\nIt splits by region."])
async def test_the_model_may_reply_with_a_request(engine, model, wrapping):
    model.reply(wrapping.format("MEASURE: revenue\nBY: region"))
    outcome = await ask(engine, "Where do we earn?", prose=False)
    assert (rows(outcome), outcome.source) == ([("São Paulo", 1200), ("North", 300.5)], "measures")


async def test_an_unknown_name_goes_back_with_the_nearest(engine, model):
    model.reply("MEASURE: revenu", "MEASURE: revenue")
    assert rows(await ask(engine, "What did we earn?", prose=False)) == [(1500.5,)]
    assert "The nearest are: revenue" in model.prompts[1]


async def test_a_follow_up_is_shown_the_request_and_edits_it(engine, model):
    first, _ = await engine.questions.ask(OPERATOR, "sales", "revenue in 2025")
    model.reply("MEASURE: revenue\nPERIOD: 2025\nBY: region")
    outcome = await ask(engine, "by region", conversation_id=first.conversation, prose=False)
    assert rows(outcome) == [("North", 300.5)]
    assert {"role": "assistant", "content": "MEASURE: revenue\nPERIOD: 2025"} in model.requests[0]["messages"]


async def test_the_model_may_look_before_it_answers(engine, model):
    model.reply("LOOK: SELECT name FROM customers", COUNT)
    outcome = await ask(engine, "Count them", prose=False)
    assert rows(outcome) == [(5,)] and "Gamma Works" in model.prompts[1]
    assert "name" in outcome.reads.columns["customers"]  # So it is withheld if the names are hidden.


async def test_looks_are_bounded(engine, model):
    model.respond = lambda _: f"LOOK: {COUNT}"
    outcome = await ask(engine, "Count them", prose=False)
    assert outcome.failed_with(FailureCode.UNREADABLE_REPLY) and len(model.requests) == MOST_LOOKS + 2


@pytest.mark.parametrize(
    ("change", "look"),
    [({"share_data_with_model": False}, "SELECT name FROM customers"), ({}, "SELECT card_number FROM customers")],
)
async def test_a_look_shows_nothing_that_is_withheld(engine, shop, model, change, look):
    await shop.apply(engine, **change)
    model.reply(f"LOOK: {look}", COUNT)
    assert rows(await ask(engine, "Count them", prose=False)) == [(5,)]
    assert "Gamma" not in model.prompts[1] and "4111" not in model.prompts[1]


async def test_an_assumption_is_told_and_kept_with_the_query(engine, model):
    model.reply(f"{COUNT}\nASSUMING: every order counts")
    outcome = await ask(engine, "Count them", prose=False)
    assert outcome.notes == outcome.query.repairs == ("Assumed: every order counts.",)


async def test_a_statement_under_clarify_is_sent_back(engine, model):
    model.reply("CLARIFY: You mean the orders.", COUNT)
    assert rows(await ask(engine, "Count them", prose=False)) == [(5,)]


@pytest.mark.parametrize("definitions", [DEFINITIONS, DEFINITIONS[:1], []])
async def test_every_worked_example_runs(engine, shop, definitions):
    dataset = await engine.operations.dataset(await shop.apply(engine, definitions=definitions))
    context = await engine.parts.contexts.of(dataset)
    examples = list(sql_examples(dataset, context.names))[1:]
    if definitions:
        examples = [*request_examples(dataset.measures, context.values), *examples_beyond_measures(dataset)]
        examples += dialogue_example(dataset.measures, context.values)
    assert len(examples) > 5
    for _, reply in examples:
        await dataset.run(dataset.check(reply))


async def test_a_look_shows_values_as_they_are_stored(engine, model):
    model.reply("LOOK: SELECT 2024 AS n, 0.00004::DOUBLE * 10 AS x, 'paid ' AS s, NULL AS z FROM orders LIMIT 1", COUNT)
    await ask(engine, "How many are there?", prose=False)
    assert "2024 | 0.0004 | 'paid ' | NULL" in model.prompts[-1]


async def test_a_column_of_an_unrelated_table_makes_no_name_ambiguous(engine, model, shop):
    shop.load("CREATE TABLE stock AS SELECT 7 AS quantity")
    await shop.apply(engine, definitions=DEFINITIONS, tables=SPACE["tables"] | {"stock": {}})
    model.reply("MEASURE: orders\nWHERE: quantity > 0")
    outcome = await ask(engine, "How many have something in them?", prose=False)
    assert outcome.source == "measures" and "items.quantity" in outcome.query.sql + outcome.sql
