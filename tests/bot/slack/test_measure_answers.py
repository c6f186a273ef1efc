"""An answer from measures in Slack: its source, its definitions and its menus."""

from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from core.conversations.adjusting import AdjustAnswer
from core.conversations.measure_menus import MenuChoice, MenuKind
from core.store.tables import answers
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, GUEST, SPACE, sql_prompts
from tests.support.measures import DEFINITIONS, REVENUE, ask_for_measures
from tests.support.reviews import request as request_review
from tests.support.scheduled import schedule

BY_REGION = "MEASURE: revenue BY: region"
ALL_TIME = [["Region", "Revenue"], ["São Paulo", "€1,200.00"], ["North", "€300.50"]]


@pytest.fixture(autouse=True)
def in_april_2026(bot):
    bot.clock.set(datetime(2026, 4, 15, tzinfo=UTC))


def options(message, menu):
    return next((control.options for control in message.controls if control.is_called(menu)), None)


async def pick(bot, message, menu, choice, user=ASKER):
    await bot.slack.select(user, message, menu, choice)
    await bot.settle()


async def test_menus_change_the_answer_in_place_with_no_model(bot, slack, model):
    answer = await ask_for_measures(bot, BY_REGION)
    assert "Revenue, by region, all time" in answer.text and "From the space's definitions" in answer.text
    assert answer.table == ALL_TIME and options(answer, "Comparison") is None
    calls = len(model.requests)

    await pick(bot, answer, "Period", "Last month")
    await pick(bot, answer, "Breakdown", "No breakdown")
    await pick(bot, answer, "Comparison", "Against the period before")
    assert "Revenue, March 2026, against February" in answer.text and answer.table[1][0] == "€1,200.00"
    assert "changed from “How did we do?”" in answer.text and "Verified" not in answer.text
    assert slack.bot_messages() == [answer] and len(model.requests) == calls

    await bot.open(answer, "Add as benchmark", EDITOR)
    typed = slack.values(EDITOR)
    assert typed["Question"] == "Revenue, last month, against the period before"
    assert typed["Truth SQL"] == "MEASURE: revenue\nPERIOD: last month\nCOMPARE: previous period"


async def test_a_follow_up_builds_on_the_changed_request(bot, model):
    await bot.apply(definitions=DEFINITIONS)
    answer = await bot.ask("Where does our money come from?", BY_REGION)
    assert "From the space's definitions" in answer.text and "written by AI" not in answer.text
    await pick(bot, answer, "Period", "Last year")
    await bot.say("and the count?", COUNT, thread=answer.thread_ts)
    assert "PERIOD: last year" in sql_prompts(model)[-1]


async def test_two_quick_picks_add_up(bot, slack):
    answer = await ask_for_measures(bot, BY_REGION)
    await slack.select(ASKER, answer, "Period", "Last year")
    await slack.select(ASKER, answer, "Over time", "By quarter")
    await bot.settle()
    assert "Revenue, by quarter and region, 2025" in answer.text and slack.bot_messages() == [answer]


async def test_what_was_first_asked_for_stays_on_offer(bot):
    answer = await ask_for_measures(bot, "MEASURE: revenue PERIOD: February 2025")
    await pick(bot, answer, "Period", "All time")
    await pick(bot, answer, "Period", "February 2025")
    assert answer.table[1] == ["€200.00"]


async def test_only_what_works_and_may_be_seen_is_offered(bot, slack):
    space = {"definitions": [*DEFINITIONS, {"name": "accounts", "sql": "count(customers.id)"}]}
    undated = await ask_for_measures(bot, "MEASURE: accounts", space=space)
    assert options(undated, "Breakdown") == ["No breakdown", "By customer", "By region"]
    assert options(undated, "Period") is None and options(undated, "Over time") is None

    space["row_access"] = [{"who": [ASKER], "reveal": ["customers.card_number"]}]
    own = await ask_for_measures(bot, "MEASURE: accounts", space=space, channel=slack.dm(ASKER))
    theirs = await bot.ask("How did we do?", user=COLLEAGUE, channel=slack.dm(COLLEAGUE))
    assert "By card number" in options(own, "Breakdown") and "card" not in str(theirs.payload)


async def rate(bot, answer):
    await bot.click(answer, "Yes", COLLEAGUE)


async def download(bot, answer):
    await bot.click(answer, "Download CSV")


async def follow_up(bot, answer):
    await bot.say("and the count?", COUNT, thread=answer.thread_ts)


@pytest.mark.parametrize("refer_to", [rate, request_review, download, schedule, follow_up])
async def test_an_answer_that_something_refers_to_stays_as_it_is(bot, slack, refer_to):
    answer = await ask_for_measures(bot, BY_REGION)
    await refer_to(bot, answer)
    await pick(bot, answer, "Period", "Last year")
    new = slack.replies(answer)[-1]
    assert answer.table == ALL_TIME and new.table[1:] == [["North", "€300.50"]]
    assert "asked: Revenue, by region, last year" in new.text and "👍" not in new.text


async def test_a_colleague_gets_an_answer_of_their_own_and_a_guest_none(bot, slack):
    answer = await ask_for_measures(bot, BY_REGION)
    await pick(bot, answer, "Period", "Last year", GUEST)
    assert "CAN ASK" in bot.aside(GUEST) and slack.bot_messages() == [answer]

    await pick(bot, answer, "Period", "Last year", COLLEAGUE)
    (theirs,) = slack.replies(answer)
    assert answer.table == ALL_TIME and f"<@{COLLEAGUE}> asked" in theirs.text
    assert answer.entered == {}  # Its menu is back at "All time".
    await pick(bot, theirs, "Breakdown", "By status", COLLEAGUE)
    assert slack.replies(answer) == [theirs] and "by status, 2025" in theirs.text


async def test_a_pick_that_runs_twice_adds_one_answer(bot, slack, monkeypatch):
    answer = await ask_for_measures(bot, BY_REGION)
    adjusting = bot.engine.conversations.adjusting
    adjust = adjusting._adjust

    async def twice(job):
        await adjust(job)
        await adjust(job)

    monkeypatch.setattr(adjusting, "_adjust", twice)
    await pick(bot, answer, "Period", "Last year", COLLEAGUE)
    assert len(slack.replies(answer)) == 1


async def test_feedback_on_what_is_no_longer_shown_is_refused(bot, slack):
    answer = await ask_for_measures(bot, BY_REGION)
    await bot.open(answer, "Fix it", COLLEAGUE)
    await pick(bot, answer, "Period", "Last year")
    form = await bot.submit(COLLEAGUE, {"In your own words": "Too high.", "Then": "Just submit"})
    assert "has just been changed" in form.text
    assert [row.downs for row in await bot.engine.parts.store.all(select(answers.c.downs))] == [0]


async def test_a_pick_that_cannot_be_compiled_leaves_the_answer_and_says_why(bot, slack):
    answer = await ask_for_measures(bot, "MEASURE: revenue PERIOD: last month")
    (id,) = await bot.answer_ids()
    await pick(bot, answer, "Comparison", "Against a year before")
    assert "All time" not in options(answer, "Period")

    # As from a menu that had not caught up yet.
    all_time = MenuChoice(MenuKind.PERIOD, (), "").id
    job = AdjustAnswer(answer=id, person=ASKER, channel=answer.channel, menu=MenuKind.PERIOD, choice=all_time)
    async with bot.engine.parts.store.write() as transaction:
        await bot.engine.parts.queue.add(transaction, job)
    await bot.settle()
    assert "not changed. A comparison needs a period" in bot.aside() and "against March 2025" in answer.text


async def test_the_definitions_are_one_click_away_as_the_answer_used_them(bot, slack):
    request = "MEASURE: revenue per order WHERE: large order"
    answer = await ask_for_measures(bot, request)
    shown = await bot.open(answer, "Definition")
    assert shown.code == [each["sql"] for each in (DEFINITIONS[2], DEFINITIONS[3], REVENUE, DEFINITIONS[1])]
    for part in ("Paid orders only.", "made of revenue and order count", "goes by orders.ordered_at"):
        assert part in shown.text
    assert "has changed" not in shown.text

    await bot.apply(definitions=[REVENUE | {"sql": "sum(orders.amount)"}, *DEFINITIONS[1:]])
    later = await bot.open(answer, "Definition")
    assert later.code == shown.code and "has changed" in later.text
    await bot.click(answer, "Definition", GUEST)
    assert "CAN ASK" in bot.aside(GUEST) and slack.modal(GUEST) is None


async def test_a_definition_that_reads_what_is_now_hidden_is_not_shown(bot, slack):
    answer = await ask_for_measures(bot, BY_REGION)
    tables = SPACE["tables"] | {"orders": {"columns": {"status": {"hidden": True}}}}
    await bot.apply(tables=tables, examples=None)
    await bot.settle()
    before = next(index for index, version in enumerate(answer.versions) if "Definition" in version.buttons)
    await slack.click(ASKER, answer, "Definition", version=before)
    await bot.settle()
    assert slack.modal(ASKER) is None and "status" not in bot.aside()


async def test_the_terminal_says_where_it_came_from(bot, cli):
    await bot.apply(definitions=DEFINITIONS)
    printed = await cli("measure", "sales", "revenue", "--by", "region")
    assert "From the space's definitions: Revenue, by region, all time" in printed.stdout
