"""Requesting a review in Slack."""

from scripts.testbed.harness import ASKER, COUNT, REVIEWS

QUESTION = "How many sales have we made?"
RIGHT = f"{COUNT} WHERE status = 'paid'"


async def request(bot, answer=None, comment="Open orders are not sales.", user=ASKER):
    """Request a review of an answer, a new one unless given. Returns the answer."""
    answer = answer or await bot.ask(QUESTION, COUNT)
    await bot.open(answer, "Request review", user)
    await bot.submit(user, {"Comment": comment})
    return answer


def card(slack, channel=REVIEWS):
    """The one review card in a channel."""
    (only,) = (message for message in slack.bot_messages(channel) if "Review requested" in message.fallback)
    return only
