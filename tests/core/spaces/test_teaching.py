"""Editors and managers changing a space from Slack."""

import pytest

from bot.slack import forms
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, MANAGER, RANDOM, SALES, SPACE, sql_prompts

PAID = f"{COUNT} WHERE status = 'paid'"
ENTRIES = {
    "Instructions": ({"Instruction": "Use euros."}, "Use euros.", "Instruction"),
    "Examples": ({"Question": "Paid orders?", "SQL": PAID}, "Paid orders?", "Question"),
    "Definitions": (
        {"Name": "takings", "SQL": "sum(orders.amount)", "Synonyms": "turnover"},
        "also called turnover",
        "Name",
    ),
    "Descriptions and synonyms": (
        {"Table or column": "customers.region", "Description": "Sales area", "Synonyms": "zone, patch"},
        "Sales area; also called zone, patch",
        "Description",
    ),
    "Joins": ({"From": "payments.order_id", "To": "items.order_id"}, "payments.order_id = items.order_id", None),
    "Sample questions": ({"Question": "What sold best?"}, None, "Question"),
}


async def spec(bot):
    return (await bot.engine.spaces.get("sales")).spec


async def open_topic(bot, topic):
    await bot.command("teach", EDITOR)
    await bot.slack.select(EDITOR, bot.slack.modal(EDITOR), "Topic", topic)
    return bot.slack.modal(EDITOR)


@pytest.mark.parametrize("topic", ENTRIES)
async def test_an_editor_adds_changes_and_removes_each_kind_of_entry(bot, slack, model, topic):
    values, in_prompt, changed_field = ENTRIES[topic]
    await bot.apply(examples=None, sample_questions=None)
    before = await spec(bot)
    await bot.open(await open_topic(bot, topic), "Add", EDITOR)
    listing = await bot.submit(EDITOR, values)
    assert "is saved" in listing.text and next(iter(values.values())) in listing.text
    await bot.say("Anything?", COUNT)
    assert in_prompt in sql_prompts(model)[0] if in_prompt else (await spec(bot)).sample_questions

    if changed_field:
        await bot.open(listing, "Edit", EDITOR)
        assert slack.values(EDITOR)[changed_field] == values[changed_field]
        listing = await bot.submit(EDITOR, {changed_field: "Reworded"})
        assert "Reworded" in listing.text and values[changed_field] not in listing.text
    assert "none yet" in (await bot.open(listing, "Remove", EDITOR)).text
    assert (await spec(bot)).governance == before.governance


@pytest.mark.parametrize(
    ("topic", "values", "field", "cause"),
    [
        ("Examples", {"Question": "Q?", "SQL": "SELECT nope FROM orders"}, "SQL", "nope"),
        ("Examples", {"Question": "Q?", "SQL": "SELECT status::INT FROM orders"}, "SQL", "convert"),
        ("Examples", {"Question": "In {year}?", "SQL": COUNT}, "SQL", "no :year"),
        ("Examples", {"Question": "how many customers do we have", "SQL": COUNT}, "Question", "already exists"),
        (
            "Examples",
            {"Question": "{n}?", "SQL": "SELECT :n", "Parameter types": "n: big"},
            "Parameter types",
            "integer",
        ),
        ("Definitions", {"Name": "cards", "SQL": "customers.card_number"}, "SQL", "card_number"),
        ("Descriptions and synonyms", {"Table or column": "customers.card_number"}, "Table or column", "not a visible"),
        ("Joins", {"From": "orders.customer", "To": "customers.id"}, "From", "Did you mean `orders.customer_id`"),
    ],
)
async def test_an_error_appears_beside_its_field_and_keeps_what_was_typed(bot, slack, topic, values, field, cause):
    await bot.open(await open_topic(bot, topic), "Add", EDITOR)
    assert cause in (await bot.submit(EDITOR, values)).errors[field]
    assert values.items() <= slack.values(EDITOR).items() and (await bot.engine.spaces.get("sales")).revision == 1


async def test_add_as_instruction_is_prefilled_and_takes_parameters(bot, slack):
    answer = await bot.ask("How many paid orders?", PAID)
    await bot.open(answer, "Add as instruction", EDITOR)
    typed = slack.values(EDITOR)
    assert typed["Question"] == "How many paid orders?" and "status = 'paid'" in typed["SQL"]
    await bot.submit(
        EDITOR, {"Question": "How many {status} orders?", "SQL": typed["SQL"].replace("'paid'", ":status")}
    )
    verified = await bot.ask("How many open orders?")
    assert verified.table[1] == ["2"] and "Verified" in verified.text


async def test_add_as_benchmark(bot):
    await bot.open(await bot.ask("How many paid orders?", PAID), "Add as benchmark", EDITOR)
    await bot.submit(EDITOR, {"Other phrasings": "Paid order count\nOrders paid, in all"})
    (saved,) = (await spec(bot)).benchmarks
    assert "'paid'" in saved.sql and saved.wordings == (
        "How many paid orders?",
        "Paid order count",
        "Orders paid, in all",
    )


async def test_edit_sql_puts_a_new_answer_in_the_thread(bot, slack):
    answer = await bot.ask("How many sales?", COUNT)
    assert (await bot.open(answer, "Edit SQL", EDITOR)).title == "Edit SQL"
    await bot.submit(EDITOR, {"SQL": PAID})
    await bot.submit(EDITOR)
    (edited,) = slack.replies(answer)
    assert edited.table[1] == ["3"] and "edited the SQL" in edited.text and "Reviewed" not in edited.text


@pytest.mark.parametrize("label", ["Edit SQL", "Add as instruction", "Add as benchmark"])
async def test_askers_cannot_teach(bot, slack, label):
    await bot.click(await bot.ask("How many sales?", COUNT), label)
    assert "CAN EDIT" in bot.aside() and slack.modal(ASKER) is None


@pytest.mark.parametrize("gap", [",\n", ", ", ","])
async def test_long_sql_is_never_cut(bot, slack, gap):
    sql = f"{COUNT} WHERE id IN ({gap.join(map(str, range(2500)))})"
    await bot.apply(examples=[{"question": "Listed?", "sql": sql}])
    await bot.open(await open_topic(bot, "Examples"), "Edit", EDITOR)
    trimmed = {label: value.strip() for label, value in slack.values(EDITOR).items() if value}
    await bot.submit(EDITOR, trimmed | {"Question": "Reworded?"})
    assert len(trimmed) > 4 and [(each.question, each.sql) for each in (await spec(bot)).examples] == [
        ("Reworded?", sql)
    ]


async def test_sql_longer_than_a_box_can_be_typed(bot, slack):
    form = await bot.open(await open_topic(bot, "Examples"), "Add", EDITOR)
    slack.fill(EDITOR, {"Question": "Q?", "SQL": COUNT + " " * forms.BOX_CHARACTERS})
    await bot.open(form, "More room", EDITOR)
    await bot.submit(EDITOR, {"SQL, part 2": "WHERE id = 1"})
    assert (await spec(bot)).examples[-1].sql.split() == f"{COUNT} WHERE id = 1".split()


async def test_an_edit_never_overwrites_one_that_its_author_has_not_seen(bot):
    await bot.apply(instructions="One.")
    await bot.open(await open_topic(bot, "Instructions"), "Edit", EDITOR)
    await bot.apply(instructions="Two.")
    assert "Someone has changed" in (await bot.submit(EDITOR, {"Instruction": "Three."})).text
    assert (await spec(bot)).instructions == "Two."


async def test_history_shows_who_changed_what_and_goes_back(bot, slack):
    await bot.click(await bot.home(EDITOR), "Teach", EDITOR)
    await bot.open(await bot.open(slack.home(EDITOR), "Open", EDITOR, nth=0), "Add", EDITOR)
    history = await bot.open(await bot.submit(EDITOR, {"Instruction": "Use euros."}), "History", EDITOR)
    assert all(part in history.text for part in (EDITOR, "added instructions: Use euros.", "command line"))
    assert "Instructions* (1)" in slack.home(EDITOR).text
    await bot.open(history, "Go back to this", EDITOR)
    assert (await spec(bot)).instructions == ""


async def test_a_manager_changes_access_and_channels_even_when_the_data_is_gone(bot, slack, shop):
    await bot.apply(channels=["#sales", "#elsewhere"], access=SPACE["access"] | {"edit": [EDITOR, "@analysts"]})
    shop.data.unlink()
    await bot.open(await bot.home(MANAGER), "Access", MANAGER)
    assert slack.values(MANAGER)["Channels"] == [SALES]
    assert "will not do" in (await bot.submit(MANAGER, {"Others who can ask": "all"})).errors["Others who can ask"]
    assert "needs a manager" in str((await bot.submit(MANAGER, {"Others who can ask": "", "manage_people": []})).errors)
    await bot.submit(MANAGER, {"Can ask": [COLLEAGUE], "manage_people": [MANAGER], "Channels": [RANDOM]})
    saved = await spec(bot)
    assert (saved.access.ask, saved.access.edit, saved.channels) == (
        (COLLEAGUE,),
        (EDITOR, "@analysts"),
        (RANDOM, "#elsewhere"),
    )
    await bot.say("How many orders?", channel=RANDOM)
    assert "CAN ASK" in bot.aside()


async def test_a_form_left_open_is_checked_again_when_it_is_sent(bot):
    await bot.open(await open_topic(bot, "Instructions"), "Add", EDITOR)
    await bot.apply(access={"ask": ["everyone"], "manage": [MANAGER]})
    assert "CAN EDIT" in (await bot.submit(EDITOR, {"Instruction": "Use euros."})).text


async def test_going_back_in_slack_gives_nobody_their_access_back(bot, slack):
    await bot.apply(instructions="Use euros.", access={"edit": [EDITOR], "manage": [MANAGER]})
    await bot.command("history", EDITOR)
    await bot.open(slack.modal(EDITOR), "Go back to this", EDITOR)
    assert ((await spec(bot)).instructions, (await spec(bot)).access.ask) == ("", ())


async def test_a_typo_cannot_lock_the_managers_out(bot):
    await bot.command("access", MANAGER)
    assert "needs a manager" in str(
        (await bot.submit(MANAGER, {"manage_people": [], "Others who can manage": "@leeds"})).errors
    )
