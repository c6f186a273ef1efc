"""A mistake about quarters, for the curator to mend."""

from scripts.testbed.fakes.model import prompt_of
from scripts.testbed.harness import COUNT, EDITOR, is_prose, no_prose

Q1 = "How many orders in Q1 2025?"
CALENDAR = f"{COUNT} WHERE ordered_at >= '2025-01-01' AND ordered_at < '2025-04-01'"
FISCAL = f"{COUNT} WHERE ordered_at >= '2025-02-01' AND ordered_at < '2025-05-01'"
RULE = "Quarters start in February."
BENCHMARKS = [
    {"question": "Order count for the first quarter of 2025?", "sql": FISCAL},
    {"question": "All orders?", "sql": COUNT},
    {"question": "Every order, counted?", "sql": COUNT},
]


def script(model, proposal):
    """Have the model use calendar quarters until it is told otherwise, and make this proposal."""

    def respond(body):
        prompt, asked = prompt_of(body), body["messages"][-1]["content"]
        if is_prose(body):
            return no_prose(body)
        if "FINDING" in prompt:
            return proposal
        if "2025" in asked.rpartition(": ")[2]:
            return FISCAL if "start in February" in prompt else CALENDAR
        return f"{COUNT} WHERE status = 'paid'" if "only paid" in prompt else COUNT

    model.respond = respond


def cards(bot, user=EDITOR):
    """The proposals that someone was sent."""
    return [message for message in bot.dms(user) if message.fallback.startswith("Proposal")]


async def debug(bot, proposal):
    """Get a wrong answer, and have an editor debug it. Returns the answer."""
    script(bot.model, proposal)
    answer = await bot.ask(Q1)
    await bot.open(answer, "Debug, or learn from it", EDITOR)
    await bot.submit(EDITOR, {"What is wrong?": "It uses calendar quarters; ours start in February."})
    return answer
