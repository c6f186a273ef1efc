"""Scheduled questions, from the button to the message."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from core.jobs.timetable import next_due
from core.watching import questions, sending
from scripts.testbed.harness import ASKER, BY_REGION, COLLEAGUE, COUNT, MANAGER, REVIEWS, SALES, SPACE, sql_prompts
from tests.support.measures import ask_for_measures
from tests.support.scheduled import DAY, schedule, sent

PARIS = ZoneInfo("Europe/Paris")
NEW_ORDER = "INSERT INTO orders VALUES (6, 2, 5000, 'open', '2026-05-01')"
LARGE = "SELECT id FROM orders WHERE amount > 2000"


@pytest.fixture(autouse=True)
def no_digests(bot):
    bot.engine.parts.chores.shared.remove(bot.engine.monitoring.digests.send_due)


async def test_it_is_sent_with_fresh_data_and_no_model_call(bot, slack, model, shop):
    answer = await bot.ask("Revenue by region", BY_REGION)
    assert "To you every day at 09:00" in (await schedule(bot, answer)).text
    calls = len(model.requests)
    shop.load(NEW_ORDER)
    await bot.pass_time(DAY)
    (message,) = bot.dms()
    assert "Revenue by region" in message.text and "5,050.25" in message.text and "written by AI" in message.text
    assert len(model.requests) == calls and len(message.versions) == 1

    await bot.say("only the north", COUNT, channel=message.channel, thread=message.ts)
    assert "GROUP BY" in str(model.requests[calls])


async def test_once_a_period_in_the_space_s_zone_across_restarts_and_downtime(bot, slack):
    await bot.apply(timezone="Europe/Paris")
    bot.clock.set(datetime(2031, 3, 20, tzinfo=PARIS))
    await schedule(bot, await bot.ask("Orders?", COUNT), day="mon", time="07:30", channel=SALES)
    for moment, count in [((3, 24, 7, 29), 0), ((3, 24, 7, 30), 1), ((3, 31, 7, 29), 1), ((3, 31, 7, 30), 2)]:
        bot.clock.set(datetime(2031, *moment, tzinfo=PARIS))
        await bot.pass_time(0)
        assert len(sent(slack, SALES)) == count
    for days in (30, 0):
        await bot.stop()
        bot.clock.advance(days * DAY)
        await bot.start()
        await bot.pass_time(0)
    assert len(sent(slack, SALES)) == 3


@pytest.mark.parametrize(
    ("day", "now", "due"),
    [
        ("daily", (3, 29, 9), (3, 30, 9)),
        ("weekdays", (3, 28, 10), (3, 31, 9)),
        ("1", (1, 31, 10), (2, 1, 9)),
        ("28", (1, 28, 9), (2, 28, 9)),
        ("last", (1, 31, 10), (2, 28, 9)),
    ],
)
def test_when_it_is_next_due(day, now, due):
    found = next_due(datetime(2031, *now, tzinfo=PARIS).timestamp(), "Europe/Paris", day, "09:00")
    assert found == datetime(2031, *due, tzinfo=PARIS)


async def test_relative_dates_stay_relative(bot, slack):
    await bot.apply(timezone="Etc/GMT+12")
    await schedule(bot, await bot.ask("What day is it?", "SELECT current_date::TEXT AS d FROM orders LIMIT 1"))
    await bot.apply(timezone="Pacific/Kiritimati")  # 26 hours ahead, so always on another day
    await bot.pass_time(DAY)
    assert str(datetime.now(ZoneInfo("Pacific/Kiritimati")).date()) in bot.dms()[0].text


async def test_fixed_dates_are_named_in_the_form_on_a_schedule_and_after_refresh(bot, slack):
    pinned = f"{COUNT} WHERE ordered_at >= '2026-03-01' AND ordered_at < '2026-04-01'"
    said = "Its dates are fixed, and do not move: ordered_at >= '2026-03-01' and ordered_at < '2026-04-01'."
    answer = await bot.ask("Commandes du mois dernier ?", pinned)
    assert said in (await bot.open(answer, "Schedule")).text
    await schedule(bot, answer)
    await bot.pass_time(DAY)
    await bot.click(answer, "Refresh data")
    assert said in sent(slack)[0].text and said in answer.text


async def test_a_request_s_period_moves_and_is_scheduled_once(bot, slack):
    bot.clock.set(datetime(2026, 3, 31, 12, tzinfo=UTC))
    answer = await ask_for_measures(bot, "MEASURE: order count PERIOD: last month")
    assert "Its dates move with the calendar: last month." in (await bot.open(answer, "Schedule")).text
    await schedule(bot, answer)
    await bot.pass_time(DAY)
    (message,) = sent(slack)
    assert (answer.table[1], message.table[1]) == (["0"], ["2"])
    assert "March 2026" in message.text and "fixed" not in message.text

    await bot.click(answer, "Refresh data")
    assert answer.table[1] == ["2"] and "already" in (await schedule(bot, answer)).text


async def test_making_it_private_covers_copies_whose_period_has_moved(bot, slack):
    bot.clock.set(datetime(2026, 3, 31, 12, tzinfo=UTC))
    answer = await ask_for_measures(bot, "MEASURE: revenue PERIOD: last month", channel=slack.dm(ASKER))
    await schedule(bot, answer)
    await bot.pass_time(DAY)
    await bot.click(sent(slack)[0], "Stop sending")
    await bot.click(answer, "Make private")
    assert "Make reviewable" in sent(slack)[0].buttons


@pytest.mark.parametrize(
    ("sql", "when", "counts"),
    [
        (LARGE, "has_rows", [0, 1, 2]),
        ("SELECT sum(amount) AS total FROM orders WHERE amount > 2000", "has_rows", [0, 1, 2]),
        ("SELECT id FROM orders ORDER BY random()", "changed", [0, 1, 1]),
        ("SELECT a.id FROM orders a, range(3000)", "changed", [1, 2, 3]),  # More than is fetched: it may have.
    ],
)
async def test_conditions(bot, slack, shop, sql, when, counts):
    await bot.apply(examples=[{"question": "Large orders", "sql": sql}])
    await schedule(bot, await bot.ask("Large orders"), when=when)
    for change, count in zip(["", NEW_ORDER, ""], counts, strict=True):
        shop.load(change)
        await bot.pass_time(DAY)
        assert len(sent(slack)) == count


async def test_only_the_space_s_channels_that_the_owner_is_in_are_offered(bot, slack):
    await bot.apply(channels=[*SPACE["channels"], REVIEWS])
    form = await bot.open(await bot.ask("Orders?", COUNT), "Schedule")
    (places,) = (control for control in form.controls if control.action_id == "channel")
    assert list(places.options) == ["Me, by direct message", "#sales"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"access": {"ask": [COLLEAGUE], "manage": [MANAGER]}}, "CAN ASK"),
        ({"channels": []}, "no longer shown there"),
        ({"row_access": [{"who": [ASKER], "rows": {"orders": "status = 'open'"}}]}, "no longer shown there"),
        ({"tables": {"orders": {}}, "examples": []}, "customers"),
    ],
)
async def test_one_that_breaks_tells_its_owner_once_and_resumes_when_mended(bot, slack, change, cause):
    await schedule(bot, await bot.ask("Revenue by region", BY_REGION), channel=SALES)
    for times in (1, 2):
        await bot.apply(**change)
        for _ in range(2):
            await bot.pass_time(DAY)
        # What was sent before may be withheld for now, so the messages are counted.
        assert len(slack.bot_messages(SALES)) == times and [cause in each.text for each in bot.dms()] == [True] * times
        await bot.apply()
        await bot.pass_time(DAY)
        assert len(sent(slack)) == times


async def test_it_stops_at_a_channel_that_its_owner_has_left(bot, slack):
    await schedule(bot, await bot.ask("Orders?", COUNT), channel=SALES)
    slack.channels[SALES].members.remove(ASKER)
    await bot.pass_time(DAY)
    assert not sent(slack) and "left its channel" in bot.dms()[0].text


async def test_data_that_stays_out_of_reach_is_reported(bot, slack, shop, monkeypatch):
    monkeypatch.setattr(sending, "MOST_ATTEMPTS", 2)
    await schedule(bot, await bot.ask("Orders?", COUNT))
    shop.data.unlink()
    await bot.pass_time(DAY)
    assert ["I could not send" in each.text for each in bot.dms()] == [True]


async def test_it_has_its_owner_s_row_filter(bot, slack):
    await bot.apply(row_access=[{"who": [ASKER], "rows": {"orders": "status = 'open'"}}])
    await bot.say("Total?", "SELECT sum(amount) AS total FROM orders", channel=slack.dm(ASKER))
    assert "#sales" not in str((await bot.open(bot.dms()[0], "Schedule")).payload)
    await bot.submit(ASKER, {"day": "daily"})
    await bot.pass_time(DAY)
    assert "60.25" in sent(slack, slack.dm(ASKER))[0].text


async def test_people_list_and_stop_their_own_in_home(bot, slack):
    answer = await bot.ask("Orders <!channel>?", COUNT)
    await schedule(bot, answer)
    assert "already" in (await schedule(bot, answer)).text
    await schedule(bot, answer, COLLEAGUE, title="Theirs")
    await bot.click(await bot.home(), "Scheduled")
    assert "every day at 09:00" in slack.home(ASKER).text and "Theirs" not in slack.home(ASKER).text
    await bot.click(slack.home(ASKER), "Stop")
    assert "None yet" in slack.home(ASKER).text
    await bot.pass_time(DAY)
    assert [message.channel for message in sent(slack)] == [slack.dm(COLLEAGUE)]


async def test_a_manager_can_stop_one_and_a_colleague_cannot(bot, slack):
    await schedule(bot, await bot.ask("Orders?", COUNT), channel=SALES)
    await bot.pass_time(DAY)
    for user in (COLLEAGUE, MANAGER):
        await bot.click(sent(slack)[0], "Stop sending", user)
        await bot.pass_time(DAY)
    assert len(sent(slack)) == 2 and "CAN MANAGE" in bot.aside(COLLEAGUE) and "stopped it" in bot.dms()[0].text


@pytest.mark.parametrize("corrected", [0, 1])
async def test_a_query_that_a_manager_found_wrong_is_not_sent_again(bot, slack, corrected):
    answer = await bot.ask("Orders?", COUNT)
    await schedule(bot, answer, title="Daily orders", channel=SALES)
    await bot.pass_time(DAY)
    await bot.open([answer, *sent(slack)][corrected], "Edit SQL", MANAGER)
    await bot.submit(MANAGER, {"sql": f"{COUNT} WHERE status = 'paid'"})
    await bot.submit(MANAGER)
    before = len(sent(slack))
    await bot.pass_time(DAY)
    assert len(sent(slack)) == before and "Schedule the corrected answer" in bot.dms()[0].text


async def test_a_verified_query_is_sent_as_it_now_stands(bot, slack):
    await schedule(bot, await bot.ask("How many orders came from North?"))
    example = SPACE["examples"][1]
    await bot.apply(examples=[example | {"sql": example["sql"].replace("count(*)", "sum(amount)")}])
    await bot.pass_time(DAY)
    await bot.apply(examples=[])
    await bot.pass_time(DAY)
    mended, removed = bot.dms()
    assert "310.50" in mended.text and "Verified" in mended.text and "has been removed" in removed.text


async def test_it_is_as_private_as_its_conversation_and_outlives_it(bot, slack):
    answer = await bot.ask("Orders?", COUNT, channel=slack.dm(ASKER))
    await schedule(bot, answer)
    await bot.click(answer, "Make private")
    await bot.open(answer, "Delete conversation")
    await bot.submit(ASKER)
    await bot.pass_time(DAY)
    assert "🔒 Private" in sent(slack)[0].text


async def test_there_is_a_limit(bot, slack, monkeypatch):
    monkeypatch.setattr(questions, "MOST_PER_PERSON", 1)
    answer = await bot.ask("Orders?", COUNT)
    await schedule(bot, answer)
    assert "the limit" in (await schedule(bot, answer, day="fri")).text


async def test_making_a_sent_message_private_lasts(bot, slack):
    await schedule(bot, await bot.ask("Orders?", COUNT))
    await bot.pass_time(DAY)
    await bot.click(sent(slack)[0], "Make private")
    await bot.pass_time(DAY)
    assert "🔒 Private" in sent(slack)[1].text


async def test_a_channel_that_refuses_it_is_reported_once_and_the_change_is_not_lost(bot, slack, shop):
    bot.expected_refusals.add(refusal := "restricted_action_read_only_channel")
    await schedule(bot, await bot.ask("Orders?", COUNT), channel=SALES, when="changed")
    shop.load(NEW_ORDER)
    for _ in range(2):
        slack.fail("chat.postMessage", refusal)
        await bot.pass_time(DAY)
    await bot.pass_time(DAY)
    assert ["could not send “Orders?”" in each.text for each in bot.dms()] == [True]
    assert [each.table[1] for each in sent(slack)] == [["6"]]


async def test_whoever_has_lost_every_space_can_still_stop_theirs(bot, slack):
    await schedule(bot, await bot.ask("Orders?", COUNT))
    await bot.apply(access={"manage": [MANAGER]})
    await bot.click(await bot.home(), "Stop")
    await bot.pass_time(DAY)
    assert "Orders?" not in slack.home(ASKER).text and bot.dms() == []


async def test_what_was_asked_by_dm_does_not_come_back_to_the_channel(bot, slack, model):
    first = await bot.ask("Orders?", COUNT)
    await bot.apply(channels=[])
    await bot.say("And the secret ones?", LARGE, thread=first.thread_ts)
    await bot.apply()
    await bot.say("Revenue by region", BY_REGION, thread=first.thread_ts, user=COLLEAGUE)
    await bot.open(slack.bot_messages(SALES)[-1], "Schedule", COLLEAGUE)
    assert slack.values(COLLEAGUE)["Title"] == "Orders? / Revenue by region" and "secret" not in sql_prompts(model)[-1]


@pytest.mark.parametrize("made_private", ["the question", "a copy", "the question, once it is stopped"])
async def test_making_it_private_covers_the_copies_already_sent(bot, slack, cli, made_private):
    answer = await bot.ask("Revenue by region", BY_REGION, channel=slack.dm(ASKER))
    await schedule(bot, answer)
    other = await bot.ask("How many orders?", COUNT, channel=slack.dm(ASKER))
    await bot.pass_time(DAY)
    await bot.pass_time(DAY)
    if "stopped" in made_private:
        await bot.click(sent(slack)[0], "Stop sending")
    await bot.click(sent(slack)[0] if made_private == "a copy" else answer, "Make private")
    assert ["Make reviewable" in each.buttons for each in (*sent(slack), other)] == [True, True, False]
    readable = [each["question"] for each in await cli.json("activity", "sales") if each["sql"]]
    assert readable == ["How many orders?"] + (["Revenue by region"] if made_private == "a copy" else [])
