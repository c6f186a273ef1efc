"""Askwell's own time, from a Slack event to the posted table, beside a model that takes one second.

python -m perf.latency
"""

import asyncio
import sys
from statistics import median
from time import perf_counter

from perf.report import report
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, SALES, is_prose
from scripts.testbed.serving import serving

MODEL_SECONDS = 1
PROSE = "The first of them comes to"
SENTENCE = PROSE + " {B1}."
SQL = """SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id
WHERE o.status = 'paid' AND o.amount > {} GROUP BY 1 ORDER BY 2 DESC"""


async def timed(slack, questions, finished):
    """Seconds until the last table, and until the last message is complete."""
    began = perf_counter()
    asked = await asyncio.gather(*(slack.say(ASKER, SALES, f"{slack.mention} {text}") for text in questions))
    for question in asked:
        await slack.until(lambda question=question: finished in slack.replies(question)[0].text)
    answers = [slack.replies(question)[0] for question in asked]
    tables = [next(version.at for version in answer.versions if version.table) for answer in answers]
    # Long enough for the data file to be let go, as it is between real questions.
    await asyncio.sleep(0.8)
    return max(tables) - began, max(answer.versions[-1].at for answer in answers) - began


async def medians(rounds, slack, questions, finished):
    await timed(slack, questions, finished)
    return map(median, zip(*[await timed(slack, questions, finished) for _ in range(rounds)], strict=True))


async def measure(transport):
    async with serving(transport) as (slack, model, _):
        # No two queries are the same, so that no cache could help.
        model.respond = lambda body: Reply(
            SENTENCE if is_prose(body) else SQL.format(len(model.requests) / 100), delay=MODEL_SECONDS
        )
        question = "Which regions bring in the most, counting paid orders only?"
        one, one_whole = await medians(9, slack, [question], PROSE)
        many, many_whole = await medians(5, slack, [question] * 16, PROSE)
        verified, _ = await medians(9, slack, ["What is revenue by region?"], "Verified")
        with_value, _ = await medians(9, slack, ["How many orders came from north?"], "Verified")
    own = one - MODEL_SECONDS
    print(f"\n{transport}")
    return [
        report("own time / model time", own / MODEL_SECONDS, 0.1, f"{own * 1000:.0f} ms"),
        report("verified / model time", verified / MODEL_SECONDS, 0.1, f"{verified * 1000:.0f} ms"),
        report(
            "verified with a parameter / model time", with_value / MODEL_SECONDS, 0.1, f"{with_value * 1000:.0f} ms"
        ),
        report("16 at once / one, to the table", many / one, 1.5, f"{many:.2f} s, {one:.2f} s"),
        report("16 at once / one, to the prose", many_whole / one_whole, 1.5, f"{many_whole:.2f} s, {one_whole:.2f} s"),
    ]


if __name__ == "__main__":
    sys.exit(not all(met for transport in ("socket", "http") for met in asyncio.run(measure(transport))))
