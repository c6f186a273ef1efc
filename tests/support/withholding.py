"""Narrowing what a space shows, and seeing what is left in Slack."""

from scripts.testbed.harness import SPACE

NAMES = "SELECT name FROM customers ORDER BY id"
NAME_HIDDEN = SPACE["tables"] | {"customers": {"columns": {"name": {"hidden": True}, "card_number": {"hidden": True}}}}


async def change(bot, **changes):
    """Apply a changed space, and wait until Slack's messages follow it."""
    await bot.apply(**changes)
    await bot.pass_time(0)


def in_slack(slack):
    """All that the bot has in Slack now: every message and every file."""
    messages = [str(message.payload) for message in slack.bot_messages()]
    return "\n".join(messages + [file.text for file in slack.files() if file.name.endswith(".csv")])
