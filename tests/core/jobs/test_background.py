"""Background work at Slack's rate limits: it resumes where it was, and leaves the calls that questions need."""

import asyncio

import pytest
from sqlalchemy import select

from bot.slack.api import SlackApi
from core.errors import Unavailable
from core.feedback.reviews import CardSubject
from core.settings import Settings
from core.store.tables import messages
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, MANAGER, RANDOM, REVIEWS, SALES
from tests.support.reviews import card, request
from tests.support.scheduled import DAY, schedule, sent

VERIFIED = "How many customers do we have?"
MEMBERS = "conversations.members"


@pytest.fixture(autouse=True)
def quick_waits(monkeypatch, slack, clock):
    monkeypatch.setattr("bot.slack.api.RECHECK_SECONDS", 0.01, raising=False)
    slack.clock = clock


async def minutes_pass_until(bot, condition, most=30):
    """Lets Slack's limits lapse, a minute at a time, without waiting for the work that is waiting for them."""
    for _ in range(most):
        bot.clock.advance(62)
        await bot.engine.parts.chores.tick()
        calls = None
        while calls != len(bot.slack.calls):
            calls = len(bot.slack.calls)
            await asyncio.sleep(0.1)
        if condition():
            return
    await bot.slack.until(condition)


async def copy_card(bot, channels):
    """Requests a review, and posts its card again in each of the channels."""
    await request(bot)
    subject = (await bot.engine.parts.store.first(select(messages).filter_by(kind="card"))).subject
    async with bot.engine.parts.store.write() as transaction:
        for n, channel in enumerate(channels):
            await bot.engine.parts.managers.tell(transaction, CardSubject(**subject | {"key": f"copy:{n}"}), [channel])
    await bot.settle()


async def copy_card_to_channels(bot, slack, count):
    """Returns private channels of managers, each with a card that shows a result."""
    channels = [slack.add_channel(f"C1{n:03}", f"reviews-{n}", [MANAGER], private=True) for n in range(count)]
    await copy_card(bot, channels)
    assert all(card(slack, channel).table for channel in channels)
    return channels


@pytest.mark.parametrize("change", ["joins", "joins an app with the older manifest", "public", "shared"])
async def test_a_card_loses_its_result_as_soon_as_slack_says_that_others_can_read_it(bot, slack, change):
    await request(bot)
    if change == "public":
        await slack.make_public(MANAGER, REVIEWS)
    elif change == "shared":
        await slack.share_with_another_company(REVIEWS)
    elif change == "joins":
        await slack.join(COLLEAGUE, REVIEWS, announced=False)
    else:
        slack.subscriptions.remove("member_joined_channel")
        await slack.join(COLLEAGUE, REVIEWS)
    await bot.settle()
    assert not card(slack).table

    await request(bot)
    assert not any(message.table for message in slack.bot_messages(REVIEWS))


async def test_a_card_keeps_its_result_when_a_manager_or_an_app_joins(bot, slack):
    await bot.apply(access={"ask": ["everyone"], "manage": [MANAGER, EDITOR]})
    await request(bot)
    await slack.join(EDITOR, REVIEWS)
    await slack.join(slack.add_user("U0OTHERAPP", bot=True), REVIEWS)
    await bot.pass_time(61)
    assert card(slack).table


async def test_the_sweep_reaches_the_last_channel_and_no_question_waits_for_it(bot, slack):
    channels = await copy_card_to_channels(bot, slack, 80)
    slack.rate_limits = True
    slack.channels[channels[70]].members.append(COLLEAGUE)  # Slack sends no event.
    await minutes_pass_until(bot, lambda: True)
    question = await slack.say(ASKER, RANDOM, f"{slack.mention} {VERIFIED}")
    assert await slack.until(lambda: bot.dms()[0].table), question

    await minutes_pass_until(bot, lambda: not card(slack, channels[70]).table)
    assert [call for call in slack.calls if call.error] == []
    assert sum(not card(slack, channel).table for channel in channels) == 1


async def test_a_429_in_the_sweep_holds_up_no_question_and_no_other_chore(bot, slack, clock):
    await request(bot)
    next_chore_is_done = asyncio.Event()

    async def next_chore():
        next_chore_is_done.set()

    bot.engine.parts.chores.shared.append(next_chore)
    slack.channels[REVIEWS].members.append(COLLEAGUE)
    slack.fail("users.info", "ratelimited", retry_after=200)
    clock.advance(600)
    await bot.engine.parts.chores.tick()
    await slack.until(lambda: any(call.error for call in slack.calls) and next_chore_is_done.is_set())

    question = await slack.say(MANAGER, SALES, f"{slack.mention} {VERIFIED}")
    assert await slack.until(lambda: slack.replies(question)[0].table)
    await minutes_pass_until(bot, lambda: not card(slack).table)


async def test_the_sweep_goes_on_past_a_channel_that_slack_fails_on(bot, slack):
    *_, last = await copy_card_to_channels(bot, slack, 2)
    slack.channels[last].members.append(COLLEAGUE)
    bot.clock.advance(600)
    slack.fail(MEMBERS, "http_500")
    await bot.pass_time(0)
    assert not card(slack, last).table


async def test_a_space_that_loses_a_manager_does_not_wait_for_the_sweep(bot, slack):
    await request(bot)
    bot.engine.parts.chores.shared.remove(bot.engine.monitoring.redaction.sweep)
    await bot.apply(access={"ask": ["everyone"], "manage": [EDITOR]})
    await bot.pass_time(30)
    assert not card(slack).table


async def test_rewriting_many_cards_leaves_updates_for_answers(bot, slack):
    await copy_card(bot, [REVIEWS] * 55)
    slack.rate_limits = True
    await slack.join(COLLEAGUE, REVIEWS)
    await bot.settle()
    assert sum(not message.table for message in slack.bot_messages(REVIEWS)) == 25
    assert (await bot.ask("How many orders?", bot.slowly(COUNT))).table
    await minutes_pass_until(bot, lambda: not any(message.table for message in slack.bot_messages(REVIEWS)))
    assert [call for call in slack.calls if call.error] == []


async def test_a_schedule_to_a_channel_of_20000_members_is_sent(bot, slack, clock):
    await schedule(bot, await bot.ask(VERIFIED), channel="#sales")
    slack.channels[SALES].members[:0] = [f"U1{n}" for n in range(20_000)]
    slack.rate_limits = True
    before = len(slack.calls_to(MEMBERS))
    clock.advance(DAY)
    await minutes_pass_until(bot, lambda: sent(slack, SALES))
    assert len(slack.calls_to(MEMBERS)) - before == 201  # Each page, once.


@pytest.mark.parametrize("fault", ["ratelimited", "http_500"])
@pytest.mark.parametrize(
    ("method", "field"),
    [(MEMBERS, "members"), ("users.conversations", "channels"), ("conversations.replies", "messages")],
)
async def test_a_list_goes_on_from_the_page_at_which_it_broke_off(slack, clock, setenv, method, field, fault):
    setenv(slack.env())
    first = await slack.say(ASKER, SALES, "One", deliver=False)
    for text in ("Two", "Three"):
        await slack.say(ASKER, SALES, text, first, deliver=False)
    slack.page_size = 1
    async with SlackApi(Settings(), clock) as api:

        async def listed():
            return [item async for item in api.pages(method, field, channel=SALES, ts=first.ts)]

        whole = await listed()
        slack.fail(method, None, times=2)
        slack.fail(method, fault)
        with pytest.raises(Unavailable):
            await listed()
        clock.advance(2)
        assert await listed() == whole
    assert len(slack.calls_to(method)) == 2 * len(whole) + 1


async def test_a_manager_who_takes_no_dms_does_not_keep_the_card_from_the_others(bot, slack):
    await bot.apply(review_channel=None, access={"ask": ["everyone"], "manage": [EDITOR, MANAGER]})
    slack.fail("conversations.open", "user_not_visible")
    await request(bot)
    assert bot.dms(EDITOR) == [] and card(slack, slack.dm(MANAGER)).table


async def test_a_reminder_that_fails_does_not_stop_the_next(bot, slack):
    await request(bot)
    await request(bot)
    slack.fail("conversations.open", "http_500")
    await bot.pass_time(4 * DAY)
    cards = [message for message in slack.bot_messages(REVIEWS) if "Review requested" in message.fallback]
    assert sorted(len(slack.replies(each)) for each in cards) == [0, 1]


async def test_a_digest_that_fails_does_not_stop_those_of_other_spaces(bot, slack, monkeypatch):
    await bot.apply(name="accounts")
    open_reviews = bot.engine.monitoring.activity.open_reviews

    async def failing_for_accounts(space):
        assert space != "accounts"
        return await open_reviews(space)

    monkeypatch.setattr(bot.engine.monitoring.activity, "open_reviews", failing_for_accounts)
    await bot.pass_time(7 * DAY)
    (digest,) = slack.bot_messages(REVIEWS)
    assert "sales" in digest.text
