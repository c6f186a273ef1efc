"""A #name in a space stays with the channel that it was first found to be."""

from scripts.testbed.harness import ASKER, COLLEAGUE, MANAGER, RANDOM, REVIEWS, SALES
from tests.support.reviews import card, request

VERIFIED = "How many customers do we have?"


async def give_name_to(bot, taker, holder):
    channels = bot.slack.channels
    channels[taker].name, channels[holder].name = channels[holder].name, "renamed"
    await bot.pass_time(61)


async def is_answered_in(bot, channel):
    return bool(bot.slack.replies(await bot.say(VERIFIED, channel=channel)))


async def test_whoever_takes_a_channels_name_gets_no_answers(bot, cli):
    await bot.apply(channels=["#Sales"])
    assert await is_answered_in(bot, SALES)
    await give_name_to(bot, RANDOM, SALES)
    await bot.stop()
    await bot.start()
    await bot.apply(channels=["#Sales"], description="Changed, but not in its channels.")
    assert not await is_answered_in(bot, RANDOM) and await is_answered_in(bot, SALES)
    bot.model.reply("ready")
    assert "#Sales stands for C0SALES, which is now #renamed" in " ".join((await cli("doctor")).stdout.split())


async def test_a_name_is_pinned_before_its_first_use(bot, slack):
    await bot.apply(review_channel="#reviews")
    await bot.pass_time(30)
    taker = slack.add_channel("C0TAKER", "other", [COLLEAGUE, MANAGER, ASKER])
    await give_name_to(bot, taker, REVIEWS)
    await request(bot)
    assert slack.bot_messages(taker) == [] and card(slack).table


async def test_a_name_that_is_taken_out_and_put_back_is_found_anew(bot):
    await bot.apply(channels=["#sales"])
    assert await is_answered_in(bot, SALES)
    await give_name_to(bot, RANDOM, SALES)
    await bot.apply(channels=[])
    await bot.apply(channels=["#sales"])
    assert await is_answered_in(bot, RANDOM) and not await is_answered_in(bot, SALES)


async def test_each_space_pins_a_name_for_itself(bot):
    await bot.apply(channels=["#sales"])
    assert await is_answered_in(bot, SALES)
    await give_name_to(bot, RANDOM, SALES)
    await bot.apply(name="newer", channels=["#sales"], examples=[{"question": VERIFIED, "sql": "SELECT 7 AS n"}])
    assert (await bot.ask(VERIFIED, channel=RANDOM)).table[1] == ["7"]
    assert (await bot.ask(VERIFIED, channel=SALES)).table[1] == ["3"]
