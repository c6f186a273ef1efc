"""Each thing that people do in Slack, on a space of the usual size and on one ten times that, with an instant model.

python -m perf.clicks

Each figure is the best of a few rounds, from the payload until no work is left. The fake Slack shares the process.
"""

import asyncio
import os
import sys
import tempfile
import time
from collections import defaultdict
from unittest.mock import patch

from perf.interfaces import QUESTION, ROUNDS, ROWS, VERIFIED, prepared
from perf.report import report
from scripts.testbed.harness import ASKER, EDITOR, MANAGER, REVIEWS, Bot, Clock

DAY = 86400


class PatientBot(Bot):
    async def settle(self, timeout=600):
        await super().settle(timeout)


async def asking(bot, timed, scale):
    slack = bot.slack
    answer = await timed("a question", bot.ask(QUESTION))
    await timed("a follow-up", bot.say("The same again", thread=answer.thread_ts))
    await timed("a verified question", bot.ask(VERIFIED))
    for label in ("Refresh data", "Download CSV", "Regenerate", "Dig deeper", "Yes"):
        await timed(label, bot.click(answer, label))
    rows = "\n".join(["id,amount", *(f"{n},{n % 97}.50" for n in range(20 * ROWS * scale))])
    await timed("a shared file", bot.say("", files=[slack.file("ledger.csv", rows)]))
    await timed("Home", bot.home())

    await timed("Schedule", bot.open(answer, "Schedule"))
    await timed("Schedule: send", bot.submit(ASKER, {"day": "daily"}))
    await timed("a day's chores, with one scheduled question", bot.pass_time(DAY))
    await timed("Stop sending", bot.click(bot.dms()[-1], "Stop sending"))
    await bot.open(answer, "Delete conversation")
    await timed("Delete conversation", bot.submit(ASKER))


async def reviewing(bot, timed, scale):
    answer = await bot.ask(QUESTION)
    await bot.open(answer, "Fix it")
    await timed("Fix it", bot.submit(ASKER, {"explanation": "Leave out refunds."}))
    await bot.open(answer, "Request review")
    await timed("Request review", bot.submit(ASKER))
    card = bot.slack.bot_messages(REVIEWS)[-1]
    await timed("Claim", bot.click(card, "Claim", MANAGER))
    await timed("Open conversation", bot.open(card, "Open conversation", MANAGER))
    await bot.open(card, "Correct it", MANAGER)
    await timed("Correct it: preview", bot.submit(MANAGER, {"SQL": f"FROM orders LIMIT {ROWS * scale}"}))
    await timed("Correct it: send", bot.submit(MANAGER))
    await bot.home(MANAGER)
    for tab in ("Activity", "Digest", "Teach", "Benchmarks"):
        await timed(f"Home: {tab}", bot.click(bot.slack.home(MANAGER), tab, MANAGER))
    await bot.command("access", MANAGER)
    await timed("Access: save", bot.submit(MANAGER))


async def teaching(bot, timed, _scale):
    answer, fresh = await bot.ask(QUESTION), f"Orders, as of {time.time_ns()}"
    for label in ("Add as instruction", "Add as benchmark"):
        await bot.open(answer, label, EDITOR)
        await timed(label, bot.submit(EDITOR, {"Question": f"{label}: {fresh}"}))
    await timed("/askwell history", bot.command("history", EDITOR))
    await timed("Go back to this", bot.open(bot.slack.modal(EDITOR), "Go back to this", EDITOR, nth=1))
    await bot.open(answer, "Debug, or learn from it", EDITOR)
    await timed("Debug, with its proposal's test", bot.submit(EDITOR, {"What is wrong?": "It should be in euros."}))
    await timed("/benchmark run", bot.command("run", EDITOR, command="/benchmark"))


async def measure(scale, bytecode):
    times = defaultdict(list)

    async def timed(name, step):
        began = time.perf_counter()
        shown = await step
        times[name].append(time.perf_counter() - began)
        assert not getattr(shown, "errors", None), shown.errors
        return shown

    async with prepared(scale, bytecode) as (shell, slack, model):
        with patch.dict(os.environ, shell.environment, clear=True):
            bot = PatientBot(slack, model, None, Clock())
            await bot.start()
            for journey in (asking, reviewing, teaching) * ROUNDS:
                await journey(bot, timed, scale)
            await bot.stop()
        assert not slack.refused and not any("went wrong" in each.text for each in slack.bot_messages())
    return {name: min(each) for name, each in times.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        usual, large = (asyncio.run(measure(scale, folder)) for scale in (1, 10))
    met = [
        report(name, large[name] / seconds, 10, f"{large[name] * 1000:,.0f} ms, {seconds * 1000:,.0f} ms")
        for name, seconds in usual.items()
    ]
    sys.exit(not all(met))
