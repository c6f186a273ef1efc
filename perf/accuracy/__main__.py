"""Askwell's right and wrong answers on an evaluation set, with the model that the environment names.

python -m perf.accuracy FOLDER...
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

from dotenv import load_dotenv

from core.engine import Engine
from core.llm import NO_MODEL
from core.settings import Settings
from perf.accuracy.recording import RecordedModel
from perf.accuracy.scoring import table
from perf.accuracy.sets import databases
from perf.accuracy.trials import Trials
from scripts.testbed.model_cost import CostMeter

TRIALS = ("questions", "dialogues", "unanswerable", "teaching")


def read_options():
    parser = argparse.ArgumentParser(prog="python -m perf.accuracy", description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path, help="databases, sets of them, or a folder of sets")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question of each database")
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=TRIALS[:1], help="default: questions")
    parser.add_argument("--replies", type=Path, metavar="FOLDER", help="keep the model's replies here and reuse them")
    parser.add_argument("--answers", type=Path, default=Path(os.devnull), metavar="FILE", help="append each answer")
    parser.add_argument("--score", type=Path, metavar="FILE", help="only grade these answers, from any system")
    options = parser.parse_args()
    if options.every < 1:
        parser.error("--every must be at least 1")
    if not options.score and not databases(options.folders):
        parser.error("name a folder that holds a data.duckdb, a data.sqlite or a build.sql, at any depth")
    return options


async def answer_all(options, home):
    answers = []
    async with Engine(Settings(askwell_home=home, database_url=None)) as engine:
        if not engine.parts.model.configured:
            sys.exit(NO_MODEL)
        if options.replies:
            engine.parts.model = engine.parts.pipeline.model = RecordedModel(engine.settings, options.replies)
        engine.parts.model.endpoint.client  # noqa: B018 (a running bot has imported it already)
        meter = CostMeter(None if options.replies else engine.settings.openai_base_url)  # A replay would seem free.
        for database in databases(options.folders):
            for trial in options.trials:
                async for answer in getattr(Trials(engine, database, options.every, meter), trial)():
                    answers.append(answer)
                    print(f"{answer['id']} {answer['status']} {answer['seconds']:.1f} s", file=sys.stderr)
                    with options.answers.open("a") as file:
                        print(json.dumps(answer), file=file)
    return answers


if __name__ == "__main__":
    load_dotenv(".env")
    options = read_options()
    if options.score:
        print(table(map(json.loads, options.score.read_text().splitlines())))
    else:
        with tempfile.TemporaryDirectory() as home:
            print(table(asyncio.run(answer_all(options, home))))
