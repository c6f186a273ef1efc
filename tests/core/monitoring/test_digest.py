from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from core.jobs.timetable import a_working_day_after, last_due
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, MANAGER, RANDOM, REVIEWS
from tests.support.activity import rate_down
from tests.support.reviews import request

PARIS = ZoneInfo("Europe/Paris")
DAY = 86400


@pytest.fixture
def clock(clock):
    clock.set(datetime(2031, 3, 18, 12, tzinfo=PARIS))  # A Tuesday. The clocks change on Sunday the 30th.
    return clock


def digests(slack, channel=REVIEWS):
    return [message for message in slack.bot_messages(channel) if message.fallback.startswith("Digest")]


async def go_to(bot, *moment):
    bot.clock.set(datetime(2031, *moment, tzinfo=PARIS))
    await bot.pass_time(0)


async def test_the_digest_sets_a_week_against_the_one_before(bot, slack, cli, model):
    await bot.apply(timezone="Europe/Paris", benchmarks=[{"question": "Orders?", "sql": COUNT}])
    await bot.click(await bot.ask("Earlier", COUNT), "Yes")
    await go_to(bot, 3, 25, 23, 30)
    await rate_down(bot, await bot.ask("A disliked question", COUNT))
    await go_to(bot, 3, 30, 23, 30)
    await request(bot, await bot.ask("A failed question", Reply(status=401), user=COLLEAGUE))
    await bot.say("Fine", COUNT)
    model.reply(COUNT)
    await bot.command("run", EDITOR, command="/benchmark")
    await go_to(bot, 3, 31, 9, 1)

    digest = digests(slack)[-1]
    for figure in (
        "sales: Mar 24 to Mar 30",
        "Messages*\n3 (▲ 2)",
        "Active users*\n2 (▲ 1)",
        "Positive feedback*\n0 (▼ 1)",
        "Negative feedback*\n1 (▲ 1)",
        "1, the oldest for 9 hours",
        "100% (1 of 1)",
        "Median time to answer",
        "👎 A disliked question",
        "❌ A failed question",
    ):
        assert figure in digest.text
    points = digest.blocks_of("data_visualization")[0]["chart"]["series"][0]["data"]
    assert [point["value"] for point in points] == [0, 1, 0, 0, 0, 0, 2]
    assert "A disliked question" in (await bot.open(digest, "Open", MANAGER, nth=0)).text


async def test_exactly_one_a_week_across_restarts_downtime_and_clock_changes(bot, slack):
    await bot.apply(timezone="Europe/Paris")
    for moment, count in [
        ((3, 24, 8, 59), 0),
        ((3, 24, 9, 0), 1),
        ((3, 31, 8, 59), 1),
        ((3, 31, 9, 0), 2),
        ((3, 24, 9, 0), 2),
    ]:
        await go_to(bot, *moment)
        assert len(digests(slack)) == count

    await go_to(bot, 4, 1, 12)
    await bot.apply(timezone="Europe/Paris", digest={"day": "wed", "time": "17:30"})
    await go_to(bot, 4, 2, 18)
    await bot.say("Orders?", COUNT)
    assert len(digests(slack)) == 2

    await bot.stop()
    bot.clock.advance(22 * DAY)
    for _ in range(2):
        await bot.start()
        await bot.pass_time(0)
        await bot.stop()
    await bot.start()
    # The week in which something happened, and the latest.
    assert [each.fallback[-16:].strip(": ") for each in digests(slack)[2:]] == ["Apr 2 to Apr 8", "Apr 16 to Apr 22"]


async def test_where_others_can_read_it_quotes_nothing_from_dms(bot, slack):
    await bot.apply(review_channel=RANDOM)
    await rate_down(bot, await bot.ask("Asked in the open", COUNT))
    await rate_down(bot, await bot.ask("Asked in secret", COUNT, channel=slack.dm(ASKER)))
    await bot.command("digest", MANAGER, RANDOM)
    (digest,) = digests(slack, RANDOM)
    assert "Asked in the open" in digest.text and "secret" not in str(digest.payload)


async def test_on_demand_it_goes_to_the_manager_alone(bot, slack):
    await bot.command("digest", EDITOR)
    await bot.command("digest", MANAGER)
    assert "CAN MANAGE" in bot.aside(EDITOR) and slack.bot_messages() == digests(slack, slack.dm(MANAGER)) != []


@pytest.mark.parametrize("start", [datetime(2031, 3, 23, tzinfo=UTC), datetime(2031, 10, 19, tzinfo=UTC)])
def test_a_time_that_the_clocks_skip_or_repeat_is_due_once(start):
    moments = ((start + timedelta(minutes=20 * step)).timestamp() for step in range(9, 14 * 72))
    assert len({last_due(now, "Europe/Paris", "sun", "02:30").timestamp() for now in moments}) == 2


@pytest.mark.parametrize(
    ("asked", "due"), [((3, 18, 15), (3, 19, 15)), ((3, 28, 15), (3, 31, 15)), ((3, 29, 20), (4, 1, 9))]
)
def test_a_working_day(asked, due):
    moment = datetime(2031, *asked, tzinfo=PARIS).timestamp()
    assert a_working_day_after(moment, "Europe/Paris") == datetime(2031, *due, tzinfo=PARIS).timestamp()


async def test_a_late_complaint_is_listed_and_an_old_digest_keeps_its_figures(bot, slack):
    answer = await bot.ask("Asked last week", COUNT)
    await go_to(bot, 3, 25, 12)
    await rate_down(bot, answer)
    await request(bot, answer)
    slack.channels[REVIEWS].members.append(COLLEAGUE)
    await go_to(bot, 4, 1, 12)
    old, new = digests(slack)
    assert len(old.versions) == 2 and "Open reviews*\nNone" in old.text and "👎 Asked last week" in new.text
