"""200 questions at once, with Slack's rate limits off and then on, and memory over 10,000 questions.

python -m perf.burst [speed] [backlog] [memory]
"""

import asyncio
import sys
from contextlib import asynccontextmanager
from statistics import median
from time import perf_counter

import psutil

from perf.report import report
from scripts.testbed import crowd
from scripts.testbed.fakes.model import Reply
from scripts.testbed.serving import serving

BURST, CONCURRENCY, MODEL_SECONDS = 200, 16, 1
MEMORY_QUESTIONS, MEMORY_BATCH = 10_000, 50


@asynccontextmanager
async def crowded(model_seconds, transport="socket"):
    async with serving(transport, channels=crowd.CHANNELS) as (slack, model, _):
        crowd.add_crowd(slack)
        slack.transport.ack_timeout = 60  # So that a late one is measured.
        model.respond = lambda body: Reply(crowd.scripted(body), delay=model_seconds)
        await ask_all(slack, [0])
        slack.calls.clear()
        model.requests.clear()
        yield slack, model


async def ask_all(slack, tickets, patience=120):
    """Returns the seconds to the slowest ack and to the last answer, and how many lack their one right answer."""
    asked = {ticket: await crowd.say(slack, ticket, deliver=False) for ticket in tickets}
    began = perf_counter()
    await asyncio.gather(*(slack.redeliver(question, retry=0) for question in asked.values()))
    acked, waiting = perf_counter() - began, list(asked.values())
    while waiting and perf_counter() < began + patience:
        await asyncio.sleep(0.1)
        replies = crowd.replies_by_thread(slack)
        while waiting and any(crowd.PROSE in answer.fallback for answer in replies[waiting[-1].ts]):
            waiting.pop()
    wrong = sum(list(map(crowd.ticket_of, replies[question.ts])) != [ticket] for ticket, question in asked.items())
    last = max(answer.versions[-1].at for question in asked.values() for answer in replies[question.ts])
    return acked, last - began, max(wrong, len(waiting))


async def speed():
    met = []
    for transport in ("socket", "http"):
        async with crowded(MODEL_SECONDS, transport) as (slack, model):
            acked, seconds, wrong = await ask_all(slack, range(1, BURST + 1))
        floor = len(model.requests) * MODEL_SECONDS / CONCURRENCY
        detail = f"{floor / seconds:.0%}: {seconds:.1f} s for {len(model.requests)} calls"
        met += [
            report(f"{transport}: slowest ack, seconds", acked, 3, ""),
            report(f"{transport}: not answered", wrong, 0, ""),
            report(f"{transport}: share of the model left idle", 1 - floor / seconds, 0.15, detail),
        ]
    return met


async def backlog():
    """Until Slack first says to slow down there is no backlog, and a table goes out ahead of its prose."""
    async with crowded(MODEL_SECONDS) as (slack, _):
        slack.rate_limits = True
        acked, seconds, wrong = await ask_all(slack, range(1, BURST + 1), patience=420)
    calls = slack.calls_to("chat.update")
    limited_at = next(call.at for call in calls if call.error)
    updates = [call for call in calls if not call.error]
    late = [call.args["ts"] for call in updates if call.at > limited_at]
    detail = f"{len(late)} for {len(set(late))} answers; {len(updates)} in all, in {seconds:.0f} s"
    return [
        report("rate limits on: slowest ack, seconds", acked, 3, ""),
        report("rate limits on: not answered", wrong, 0, ""),
        report("updates an answer in the backlog", len(late) / len(set(late)), 1, detail),
    ]


async def memory():
    sizes, wrong, began = [], 0, perf_counter()
    async with crowded(model_seconds=0.01) as (slack, model):
        (bot,) = psutil.Process().children()
        for first in range(1, MEMORY_QUESTIONS, MEMORY_BATCH):
            wrong += (await ask_all(slack, range(first, first + MEMORY_BATCH)))[2]
            sizes.append(bot.memory_info().rss / 1e6)
            for record in (slack.posted, slack.calls, model.requests):
                record.clear()
    tenth = len(sizes) // 10
    tenths = [median(sizes[start : start + tenth]) for start in range(0, len(sizes), tenth)]
    detail = f"{' '.join(f'{size:.0f}' for size in tenths)} MB, in {perf_counter() - began:.0f} s"
    return [
        report("memory, last tenth / second tenth", tenths[-1] / tenths[1], 1.05, detail),
        report("not answered", wrong, 0, f"of {MEMORY_QUESTIONS:,}"),
    ]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, backlog, memory)}
    met = [each for name in sys.argv[1:] or parts for each in asyncio.run(parts[name]())]
    sys.exit(not all(met))
