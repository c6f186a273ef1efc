"""Scheduling a question in Slack."""

from scripts.testbed.harness import ASKER

DAY = 86400


async def schedule(bot, answer, user=ASKER, **choices):
    """Schedule an answer's question, daily unless told otherwise."""
    await bot.open(answer, "Schedule", user)
    return await bot.submit(user, {"day": "daily"} | choices)


def sent(slack, channel=None):
    """The scheduled answers that have been posted."""
    return [message for message in slack.bot_messages(channel) if "⏰" in message.text]
