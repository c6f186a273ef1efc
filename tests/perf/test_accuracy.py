"""`python -m perf.accuracy`, on a small set of its own."""

import asyncio
import json
import os
import sqlite3
import sys

from tests.support import paths

REPLIES = {
    "Names and ages?": "SELECT age, name FROM cats",
    "How many cats?": "SELECT count(*) FROM cats",
    "The oldest?": "SELECT min(age) FROM cats",
    "Cats over 5?": "SELECT name FROM cats",
    "Their owners?": "CANNOT: There are none.",
}
GOLD = ["name, age FROM cats", "2", "9", "'Tom'", "1"]


async def measure(*arguments):
    environment = os.environ | {"PYTHONPATH": str(paths.ROOT)}
    command = sys.executable, "-m", "perf.accuracy", *arguments
    process = await asyncio.create_subprocess_exec(*command, env=environment, stdout=asyncio.subprocess.PIPE)
    header, row = (map(str.strip, line.split("|")) for line in (await process.communicate())[0].decode().splitlines())
    return list(dict(zip(header, row, strict=True)).items())[1:8]


async def test_it_grades_each_answer_and_can_replay_the_model(model, tmp_path):
    folder = tmp_path / "sets/pets/cats"
    folder.mkdir(parents=True)
    with sqlite3.connect(folder / "data.sqlite") as database:
        database.executescript("CREATE TABLE cats (name TEXT, age INT); INSERT INTO cats VALUES ('Tom', 9), ('Io', 2)")
    items = [{"id": text, "question": text, "sql": f"SELECT {sql}"} for text, sql in zip(REPLIES, GOLD, strict=True)]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, [*items, items[0] | {"caveat": "a tie"}])))
    model.reply(*REPLIES.values())

    grades = await measure("sets", "--replies", "kept", "--answers", "answers.jsonl")
    assert dict(grades) == {
        "asked": "5",
        "right": "2",
        "right, unsure": "0",
        "wrong, unsure": "1",
        "wrong, no warning": "1",
        "declined": "1",
        "failed": "0",
    }
    assert await measure("sets", "--replies", "kept") == await measure("--score", "answers.jsonl") == grades
    assert len(model.requests) == 5
