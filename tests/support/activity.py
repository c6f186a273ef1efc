"""Opening Activity, and giving it something to list."""

from scripts.testbed.harness import ASKER, MANAGER


async def activity(bot, user=MANAGER):
    """Open the Activity tab of Home, and return it."""
    await bot.click(await bot.home(user), "Activity", user)
    return bot.slack.home(user)


async def rate_down(bot, answer, words="typed in confidence"):
    """Rate an answer as wrong, with a comment."""
    await bot.open(answer, "Fix it")
    await bot.submit(ASKER, {"In your own words": words, "Then": "Just submit"})
