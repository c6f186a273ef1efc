"""`pytest tests/states/record.py` writes this release's state for the migration test. Once released, it stays."""

import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

from core.settings import Settings
from core.store.database import state_url
from scripts.testbed.harness import ASKER, BY_REGION, COLLEAGUE, COUNT, EDITOR, MANAGER, no_prose
from tests.support.activity import rate_down
from tests.support.curator import BENCHMARKS, RULE, debug
from tests.support.research import WHY, Analyst
from tests.support.reviews import RIGHT, card, request
from tests.support.scheduled import schedule
from tests.support.uploads import TOTAL, drop


async def test_record(bot, slack, model, shop):
    await bot.apply(benchmarks=BENCHMARKS)
    await rate_down(bot, await bot.ask("Revenue by region", BY_REGION), "São Paulo looks high.")
    await bot.click(await bot.ask("How many orders?", COUNT, channel=slack.dm(ASKER)), "Make private")

    await request(bot)
    await bot.open(card(slack), "Correct it", MANAGER)
    await bot.submit(MANAGER, {"SQL": RIGHT})
    await bot.submit(MANAGER, {"Also": ["as_example"], "Note to the asker": "Good catch."})
    await request(bot, await bot.ask("How many orders are there?", COUNT), "Still waiting.")

    model.respond = Analyst()
    await bot.command(f"research {WHY}")
    await debug(bot, f"INSTRUCTION: {RULE} [1]")
    await bot.command("run", EDITOR, command="/benchmark")

    model.respond = no_prose
    await drop(bot, "What is the total target?", TOTAL, user=COLLEAGUE)
    await schedule(bot, await bot.ask("How many customers do we have?", user=COLLEAGUE), COLLEAGUE)

    with closing(sqlite3.connect(state_url(Settings()).database)) as state:
        dump = "\n".join(state.iterdump()).replace(str(shop.folder), "{folder}")
    version = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["version"]
    Path(__file__).with_name(f"{version}.sql").write_text(f"{dump}\n")
