"""Editors managing measures from Slack."""

from datetime import UTC, datetime

import pytest

from core.access import OPERATOR
from core.errors import BadInput
from core.spaces.entries import Entry, Topic, entries
from core.spaces.teaching import Lesson
from scripts.testbed.harness import EDITOR, SPACE
from tests.support.measures import DEFINITIONS, REVENUE

BALANCE = {
    "name": "owed",
    "sql": "sum(payments.paid)",
    "format": "EUR",
    "time": "orders.ordered_at",
    "over_time": "last",
    "via": ["payments.order_id"],
}
DESCRIBED = SPACE["tables"] | {"orders": {"time": "ordered_at", "columns": {"amount": {"format": "EUR"}}}}


async def spec(engine):
    return (await engine.spaces.get("sales")).spec


async def entry(engine, topic, title):
    return next(each for each in entries(await spec(engine), topic) if each.title == title)


async def open_topic(bot, topic):
    await bot.command("teach", EDITOR)
    await bot.slack.select(EDITOR, bot.slack.modal(EDITOR), "Topic", topic)
    return bot.slack.modal(EDITOR)


async def test_a_measure_is_previewed_and_then_saved(bot, slack):
    bot.clock.set(datetime(2026, 4, 15, tzinfo=UTC))
    form = await bot.open(await open_topic(bot, "Definitions"), "Add", EDITOR)
    slack.fill(EDITOR, {"Name": "booked", "SQL": "sum(orders.amount)", "Format": "EUR"})
    await bot.open(form, "Preview", EDITOR)
    assert "Booked, March 2026: €1,250.25" in form.text

    slack.fill(EDITOR, {"SQL": "sum(orders.amount) FILTER (WHERE orders.id < 3)"})
    await bot.open(form, "Preview", EDITOR)
    assert "Booked, all time" in form.text and "300.50" in form.text and (await spec(bot.engine)).definitions == ()

    await bot.submit(EDITOR, {"Goes by": "orders.ordered_at", "Over time": "last"})
    (saved,) = (await spec(bot.engine)).definitions
    assert (saved.format, saved.time, saved.over_time) == ("EUR", "orders.ordered_at", "last")


async def test_editing_in_slack_keeps_every_key_and_the_history_shows_a_change_of_one(bot):
    before = (await bot.apply(definitions=[BALANCE], tables=DESCRIBED)).spec
    for topic, nth in [("Definitions", 0), ("Descriptions and synonyms", 0), ("Descriptions and synonyms", 1)]:
        await bot.open(await open_topic(bot, topic), "Edit", EDITOR, nth=nth)
        await bot.submit(EDITOR, {"Description": "Reworded"})
    after = await spec(bot.engine)
    orders = after.tables["orders"]
    assert after.definitions == (before.definitions[0].model_copy(update={"description": "Reworded"}),)
    assert (orders.time, orders.description) == ("ordered_at", "Reworded")
    assert (orders.columns["amount"].format, orders.columns["amount"].description) == ("EUR", "Reworded")

    changed = BALANCE | {"description": "Reworded", "format": "USD"}
    await bot.apply(definitions=[changed], tables=after.plain()["tables"], calendar={"fiscal_year_starts": 2})
    await bot.command("history", EDITOR)
    latest = bot.slack.modal(EDITOR).code[0]
    assert "- format: EUR\n  + format: USD" in latest and "calendar.fiscal_year_starts\n  + 2" in latest


async def test_what_version_0_2_stored_still_finds_its_entry_and_drops_nothing(engine, shop):
    await shop.apply(engine, definitions=[{"name": "revenue", "sql": "sum(orders.amount)"}, BALANCE])
    assert (await entry(engine, Topic.DEFINITIONS, "revenue")).id == "91213c0a9562"

    old = await entry(engine, Topic.DEFINITIONS, "owed")
    as_an_old_form_has_it = {"name": "owed", "sql": BALANCE["sql"], "description": "New.", "synonyms": ""}
    await engine.editing.teaching.teach(OPERATOR, "sales", Lesson(Entry(old.topic, as_an_old_form_has_it), old.id))
    assert (await entry(engine, Topic.DEFINITIONS, "owed")).fields == {**old.fields, "description": "New."}


@pytest.mark.parametrize(
    ("topic", "fields", "field", "cause"),
    [
        (Topic.DEFINITIONS, {"format": "dollars"}, "format", "currency code"),
        (Topic.DEFINITIONS, {"time": "orders.ordered"}, "time", "orders.ordered_at"),
        (Topic.DEFINITIONS, {"time": "status"}, "sql", "holds no dates"),
        (Topic.DEFINITIONS, {"via": "customers.card_number"}, "via", "not a visible"),
        (Topic.DEFINITIONS, {"sql": "MEASURE(nothing)"}, "sql", "no measure called nothing"),
        (Topic.DESCRIPTIONS, {"target": "orders", "time": "status"}, "time", "holds no dates"),
        (Topic.DESCRIPTIONS, {"target": "orders", "format": "EUR"}, "format", "Only a column"),
        (Topic.DESCRIPTIONS, {"target": "orders.amount", "time": "ordered_at"}, "time", "Only a table"),
        (Topic.DESCRIPTIONS, {"target": "orders.amount", "format": "money"}, "format", "currency code"),
    ],
)
async def test_a_mistake_is_put_beside_its_field(engine, topic, fields, field, cause):
    sound = {"name": "booked", "sql": "sum(orders.amount)"} if topic is Topic.DEFINITIONS else {}
    with pytest.raises(BadInput, match=cause) as refusal:
        await engine.editing.teaching.teach(OPERATOR, "sales", Lesson(Entry(topic, sound | fields)))
    assert refusal.value.field == field


@pytest.mark.parametrize(
    ("user", "named"),
    [
        ({"definitions": DEFINITIONS}, "the definition of revenue per order"),
        ({"examples": [{"question": "Q?", "sql": "MEASURE: revenue"}]}, "the example “Q?”"),
        ({"benchmarks": [{"question": "Q?", "sql": "SELECT MEASURE(revenue) FROM orders"}]}, "the benchmark “Q?”"),
    ],
)
async def test_a_measure_in_use_is_neither_removed_nor_renamed(engine, shop, user, named):
    await shop.apply(engine, **{"definitions": [REVENUE]} | user)
    teaching = engine.editing.teaching
    old = await entry(engine, Topic.DEFINITIONS, "revenue")
    with pytest.raises(BadInput, match="cannot be removed") as removing:
        await teaching.remove(OPERATOR, "sales", old.topic, old.id)
    with pytest.raises(BadInput, match="as a synonym") as renaming:
        await teaching.teach(OPERATOR, "sales", Lesson(Entry(old.topic, {"name": "takings"}), old.id))
    assert named in str(removing.value) and named in str(renaming.value)

    renamed = Entry(old.topic, {"name": "takings", "synonyms": "revenue"})
    assert (await teaching.teach(OPERATOR, "sales", Lesson(renamed, old.id))).spec.definitions[0].name == "takings"


async def test_a_removal_that_would_give_a_name_another_meaning_is_refused(engine, shop):
    booked = {"name": "booked", "sql": "sum(orders.amount)", "synonyms": ["revenue"]}
    await shop.apply(engine, definitions=[REVENUE, booked], examples=[{"question": "Q?", "sql": "MEASURE: revenue"}])
    old = await entry(engine, Topic.DEFINITIONS, "revenue")
    with pytest.raises(BadInput, match="stand for something else"):
        await engine.editing.teaching.remove(OPERATOR, "sales", old.topic, old.id)
