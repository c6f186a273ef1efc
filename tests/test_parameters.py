import pytest

from tests.harness import COUNT, ask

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
