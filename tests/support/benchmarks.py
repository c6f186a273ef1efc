"""Benchmarks for the shop, and scripted runs of them."""

from scripts.testbed.harness import COUNT, EDITOR

PAID = f"{COUNT} WHERE status = 'paid'"
STATUSES = "SELECT status, count(*) AS n FROM orders GROUP BY 1"
BENCHMARKS = [
    {
        "question": "Order total?",
        "phrasings": ["Number of orders?"],
        "sql": "SELECT count(id) FROM orders WHERE 777 = 777",
    },
    {"question": "Paid orders?", "sql": PAID},
    {"question": "By status?", "sql": STATUSES},
    {"question": "How many customers do we have?", "sql": "verified('How many customers do we have?')"},
]
RIGHT = {"Order total?": COUNT, "Number of orders?": COUNT, "Paid orders?": PAID, "By status?": STATUSES}
MIXED = RIGHT | {"Paid orders?": COUNT, "By status?": f"{STATUSES} HAVING count(*) > 2"}


def script(model, replies):
    """Have the model give each question its reply."""
    model.respond = lambda body: next(
        reply for turn in body["messages"][::-1] for asked, reply in replies.items() if asked in turn["content"]
    )


async def run(bot, replies, options="", **where):
    """Run the benchmarks from Slack, and return the run's message."""
    script(bot.model, replies)
    await bot.command(f"run {options}", EDITOR, command="/benchmark", **where)
    return bot.slack.bot_messages()[-1]
