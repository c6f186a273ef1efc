"""Who gets data, and where."""

import asyncio

import pytest

from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, GUEST, MANAGER, OUTSIDER, RANDOM, SALES, SHARED

VERIFIED = "How many customers do we have?"


def tables(slack, channel=None):
    return [message.table for message in slack.bot_messages(channel) if message.table]


@pytest.mark.parametrize("holder", [ASKER, "Asker@Example.com", "@analysts", "S0ANALYSTS", "everyone"])
async def test_each_way_of_naming_someone_lets_them_ask(bot, slack, holder):
    slack.add_group("S0ANALYSTS", "analysts", [ASKER])
    await bot.apply(access={"ask": [holder], "manage": [MANAGER]})
    assert (await bot.ask(VERIFIED)).table[1] == ["3"]
    await bot.say(VERIFIED, user=COLLEAGUE)
    assert len(tables(slack)) == (2 if holder == "everyone" else 1)


async def test_a_refusal_names_whom_to_ask(bot, slack, model):
    await bot.apply(access={"edit": [EDITOR], "manage": [MANAGER, "lead@example.com"]})
    await bot.say("How many orders?")
    assert "needs CAN ASK on sales" in bot.aside() and MANAGER in bot.aside() and "lead@example.com" in bot.aside()
    assert slack.bot_messages() == [] and model.requests == []
    assert MANAGER in (await bot.home()).text and "Orders and customers" not in slack.home(ASKER).text
    assert (await bot.ask(VERIFIED, user=EDITOR)).table


async def test_with_no_access_section_nobody_can_ask(bot, slack):
    await bot.apply(access=None)
    await bot.say(VERIFIED, user=MANAGER)
    assert "whoever runs Askwell" in bot.aside(MANAGER) and not tables(slack)


async def test_guests_and_outsiders_are_not_everyone(bot, slack):
    slack.add_group("S0ALL", "all", [GUEST, OUTSIDER])
    await bot.apply(access={"ask": ["everyone", "@all"], "manage": [MANAGER]}, allow_shared_channels=True)
    await bot.say(VERIFIED, user=GUEST)
    await bot.say(VERIFIED, user=OUTSIDER, channel=SHARED)
    await bot.say(VERIFIED, user=OUTSIDER, channel=slack.dm(OUTSIDER))
    assert not tables(slack) and "CAN ASK" in bot.aside(GUEST)
    assert "sales" not in bot.aside(OUTSIDER) and MANAGER not in bot.aside(OUTSIDER)


async def test_a_space_can_name_a_guest_or_an_outsider(bot):
    await bot.apply(access={"ask": [GUEST, OUTSIDER]}, allow_shared_channels=True)
    assert (await bot.ask(VERIFIED, user=GUEST)).table
    assert (await bot.ask(VERIFIED, user=OUTSIDER, channel=SHARED)).table


@pytest.mark.parametrize(("channel", "reason"), [(RANDOM, "not shown in this channel"), (SHARED, "another company")])
async def test_elsewhere_it_answers_by_dm(bot, slack, channel, reason):
    await bot.say(VERIFIED, channel=channel)
    assert slack.bot_messages(channel) == [] and reason in bot.aside()
    (answer,) = bot.dms()
    assert answer.table[1] == ["3"] and VERIFIED in answer.text
    assert (await bot.ask("and orders?", COUNT, channel=answer.channel, thread=answer)).table[1] == ["5"]


async def test_a_command_where_the_bot_is_absent_is_answered_by_dm(bot, slack):
    bot.expected_refusals = {"channel_not_found"}
    slack.add_channel("C0SECRET", "secret", [ASKER], private=True, bot_is_member=False)
    slack.channels[SALES].members.remove(slack.bot_user)
    await bot.command(f"ask {VERIFIED}", channel="C0SECRET")
    await bot.command(f"ask {VERIFIED}", channel=SALES)
    assert len(tables(slack, slack.dm(ASKER))) == len(tables(slack)) == 2

    slack.channels[SALES].members.append(slack.bot_user)
    assert (await bot.ask(VERIFIED)).table


async def test_channels_can_be_named(bot):
    await bot.apply(channels=["#Random"])
    assert (await bot.ask(VERIFIED, channel=RANDOM)).table


async def test_a_channel_that_becomes_shared_gets_no_more_data(bot, slack):
    question = await bot.say(VERIFIED)
    slack.channels[SALES].shared = True
    await bot.say("and orders?", COUNT, thread=question, mention=False)
    await bot.click(slack.replies(question)[0], "Download CSV")
    assert len(tables(slack, SALES)) == 1 and slack.files() == [] and "cannot be shown here" in bot.aside()
    assert bot.dms()[0].table[1] == ["5"]


@pytest.mark.parametrize("label", ["Download CSV", "Show as CSV", "Refresh data", "Regenerate"])
async def test_every_click_is_checked_with_the_clickers_rights(bot, slack, model, label):
    answer = await bot.ask(VERIFIED)
    versions = len(answer.versions)
    await bot.click(answer, label, user=GUEST)
    await bot.apply(access={"manage": [MANAGER]})
    await bot.click(answer, label)
    assert "CAN ASK" in bot.aside(GUEST) and "CAN ASK" in bot.aside(ASKER)
    assert slack.bot_messages() == [answer] and len(answer.versions) == versions
    assert not (slack.files() or slack.modal(GUEST) or slack.modal(ASKER) or model.requests)


async def test_a_colleague_follows_up_with_their_own_rights(bot, slack):
    await bot.apply(access={"ask": [ASKER]})
    question = await bot.say(VERIFIED)
    await bot.say("and orders?", user=COLLEAGUE, thread=question)
    assert len(slack.replies(question)) == 1 and "CAN ASK" in bot.aside(COLLEAGUE)


async def test_rights_are_checked_again_when_a_waiting_question_is_taken_up(bot, slack, model):
    release = asyncio.Event()
    model.reply(Reply(COUNT, wait=release))
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
    await slack.say(ASKER, SALES, "and customers?", question)
    await slack.until(lambda: len(slack.replies(question)) == 2 and model.requests)
    await bot.apply(access={"manage": [MANAGER]})
    release.set()
    await bot.settle()
    assert "CAN ASK" in slack.replies(question)[1].text


async def test_deactivation_takes_effect_within_a_minute(bot, slack, clock):
    await bot.say(VERIFIED)
    slack.users[ASKER].deleted = True
    clock.advance(61)
    await bot.say(VERIFIED)
    assert len(tables(slack)) == 1


async def test_when_slack_cannot_say_who_is_asking_nothing_is_shown_until_it_can(bot, slack):
    slack.fail("users.info", "http_500")
    slack.fail("conversations.info", "ratelimited")
    await bot.say(VERIFIED, user=GUEST)
    assert not tables(slack) and "CAN ASK" in bot.aside(GUEST)


async def test_groups_on_a_plan_without_them_grant_nothing(bot, slack):
    slack.add_group("S0ANALYSTS", "analysts", [ASKER])
    slack.fail("usergroups.list", "plan_upgrade_required")
    await bot.apply(access={"ask": ["@analysts"]})
    await bot.say(VERIFIED)
    assert not tables(slack)


async def test_a_column_hidden_after_the_answer_stays_out_of_its_csv(bot, slack):
    answer = await bot.ask("Everything about customers", "SELECT * FROM customers")
    assert answer.table[0] == ["ID", "Name", "Region"]
    hidden = {"card_number": {"hidden": True}, "name": {"hidden": True}}
    await bot.apply(tables={"customers": {"columns": hidden}}, examples=None)
    await bot.click(answer, "Download CSV")  # Before its message is rewritten.
    assert slack.files() == [] and "Alpha" not in str(answer.payload)


async def test_a_channel_taken_from_the_space_while_the_model_works_gets_no_data(bot, slack, model):
    release = asyncio.Event()
    model.reply(Reply(COUNT, wait=release))
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
    await slack.until(lambda: model.requests)
    await bot.apply(channels=None)
    release.set()
    await bot.settle()
    assert not tables(slack) and "no longer shown here" in slack.replies(question)[0].text


async def test_a_fault_at_slack_is_not_taken_for_missing_rights(bot, slack):
    slack.fail("users.info", "accesslimited")
    assert (await bot.ask(VERIFIED)).table
