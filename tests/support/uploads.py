"""Sharing a file with the bot."""

TARGETS = "Targets for 2026\n\nregion;target;owner\nNorth;1.000,50;Quillon\nSouth;200,25;Quillon\n"
TOTAL = "SELECT sum(target) AS total FROM targets"


async def drop(bot, text, *replies, name="Targets.csv", content=TARGETS, **options):
    """All that the bot posts in the thread afterwards."""
    return bot.slack.replies(await bot.say(text, *replies, files=[bot.slack.file(name, content)], **options))
