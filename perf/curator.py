"""What the curator does for the demo space once its context is gone, with the model that the environment names.

Every other benchmark question stays in the space. The rest are held out, and asked before and after.
"""

import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path

from dotenv import load_dotenv

from core.access import OPERATOR
from core.benchmarks.runs import RunPlan
from core.benchmarks.scores import Score
from core.engine import Engine
from core.settings import Settings
from core.spaces.file import SpaceFile
from scripts.testbed.serving import write_demo_space


async def strip(engine, home):
    write_demo_space(home)
    space = await engine.spaces.preview(SpaceFile(home / "demo.yaml"))
    whole = space.spec
    dataset = await engine.parts.datasets.of(replace(space, draft="whole"))
    # The truth must outlive the definitions that it names.
    chat = [
        each.model_copy(update={"sql": dataset.written_out(each.sql)})
        for each in whole.benchmarks
        if each.mode == "chat"
    ]
    write_demo_space(
        home,
        tables={name: {} for name in whole.tables} | {"customers": {"columns": {"bank_account": {"hidden": True}}}},
        instructions="",
        **{key: [] for key in ("joins", "definitions", "examples", "sample_questions")},
        benchmarks=[{"question": each.question, "sql": each.sql} for each in chat[::2]],
    )
    await engine.spaces.apply_file(SpaceFile(home / "demo.yaml"))
    return chat[1::2]


async def score(engine, questions):
    space = await engine.spaces.get("demo")
    graded = [await engine.parts.examiner.examine(space, None, "chat", each.question, each.sql) for each in questions]
    return Score.of(each.verdict.grade for each in graded)


async def main(home):
    async with Engine(Settings(askwell_home=home, database_url=None)) as engine:
        held_out = await strip(engine, home)
        print("Held out, before:", await score(engine, held_out))
        run = await engine.benchmarks.runs.prepare(OPERATOR, "demo", RunPlan())
        await engine.benchmarks.runs.work_through(OPERATOR, run)
        print("Seen, before:", (await engine.benchmarks.evaluations.run(OPERATOR, run)).score)
        report, proposals = await engine.curator.analyses.work_through(
            OPERATOR, await engine.curator.analyses.run(OPERATOR, run), print
        )
        print(report.outcome)
        for proposal in proposals:
            print(proposal.diff, proposal.change.effect, sep="\n")
            while helps(proposal) and not await engine.curator.proposals.accept(OPERATOR, proposal.id):
                proposal = await engine.curator.proposals.test(proposal.id)  # An earlier one has made it stale.
        print("Accepted:", accepted := (await engine.spaces.get("demo")).revision - 1)
        if accepted:
            print("Held out, after:", await score(engine, held_out))


def helps(proposal):
    effect = proposal.change.effect
    return effect and len(effect.fixes) > len(effect.breaks)


if __name__ == "__main__":
    load_dotenv(".env")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
