import pytest

from core.access import OPERATOR
from core.spaces.entries import Entry, Topic
from core.spaces.teaching import Lesson
from scripts.testbed.harness import COUNT, ask

EXAMPLES = [
    {"question": "Orders in {when}", "sql": f"{COUNT} WHERE year(ordered_at) = :when"},
    {"question": "Top {n} orders", "sql": "SELECT id FROM orders ORDER BY amount DESC LIMIT :n"},
]


@pytest.mark.parametrize(
    ("question", "verified"),
    [
        ("Orders in 2025", True),
        ("Orders in 25", False),
        ("Top 2 orders", True),
        ("Top 0 orders", False),
        ("Top -3 orders", False),
    ],
)
async def test_a_number_that_makes_no_sense_there_is_left_to_the_model(engine, shop, model, question, verified):
    await shop.apply(engine, examples=EXAMPLES)
    model.reply("CLARIFY: Which do you mean?")
    assert (await ask(engine, question)).confidence == ("verified" if verified else None)


@pytest.mark.parametrize(
    ("column", "value", "rows"), [("urgent", "true", ((2,),)), ("mood", "Bad", ((1,),)), ("reference", "none", None)]
)
async def test_a_parameter_may_be_of_a_type_that_has_no_empty_value(engine, shop, model, column, value, rows):
    shop.load(
        "CREATE TABLE tickets AS SELECT urgent, mood::ENUM('good', 'bad') AS mood, uuid() AS reference "
        "FROM (VALUES (true, 'good'), (true, 'good'), (false, 'bad')) t(urgent, mood)"
    )
    await shop.apply(engine, tables={"tickets": {}}, examples=None)
    example = {"question": "Tickets with {x}", "sql": f"SELECT count(*) FROM tickets WHERE {column} = :x"}
    await engine.editing.teaching.teach(OPERATOR, "sales", Lesson(Entry(Topic.EXAMPLES, example)))
    model.reply("CLARIFY: Which do you mean?")
    result = (await ask(engine, f"Tickets with {value}")).result
    assert (result and result.rows) == rows
