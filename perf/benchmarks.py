"""A run of 500 questions from Slack, beside a model that takes one second, and live questions during it.

python -m perf.benchmarks
"""

import asyncio
import re
import sys
from statistics import median
from time import perf_counter

from perf.latency import MODEL_SECONDS, PROSE, SENTENCE, SQL, timed
from perf.report import report
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import EDITOR, SALES, is_prose
from scripts.testbed.serving import serving

QUESTIONS = 500
CONCURRENCY = 16
LIVE = ["Which regions bring in the most, counting paid orders only?"]
COUNT = "SELECT channel, count({}) FROM orders WHERE amount > {} GROUP BY 1"


def reply(body):
    number = re.search(r"over (\d+)", body["messages"][-1]["content"])
    sql = COUNT.format("*", number[1]) if number else SQL.format(0)
    return Reply(SENTENCE if is_prose(body) else sql, delay=MODEL_SECONDS)


async def measure():
    benchmarks = [{"question": f"Orders over {n} by channel", "sql": COUNT.format("id", n)} for n in range(QUESTIONS)]
    async with serving(benchmarks=benchmarks) as (slack, model, _):
        model.respond = reply
        usual = median([(await timed(slack, LIVE, PROSE))[0] for _ in range(5)])
        began = perf_counter()
        await slack.command(EDITOR, SALES, "/benchmark", "run")
        message = await slack.until(lambda: next((m for m in slack.bot_messages() if "Benchmark" in m.fallback), None))
        during = [(await timed(slack, LIVE, PROSE))[0] for _ in range(5)]
        await slack.until(lambda: f"({QUESTIONS} of {QUESTIONS})" in message.fallback, timeout=120)
        took, floor = message.versions[-1].at - began, QUESTIONS * MODEL_SECONDS / CONCURRENCY
    return [
        report("500 questions / the floor", took / floor, 1.15, f"{took:.1f} s, {floor:.2f} s"),
        report("slowest live question in a run / usual", max(during) / usual, 2, f"{max(during):.2f} s, {usual:.2f} s"),
    ]


if __name__ == "__main__":
    sys.exit(not all(asyncio.run(measure())))
