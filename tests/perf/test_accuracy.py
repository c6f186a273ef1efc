"""`python -m perf.accuracy`, on a small set of its own."""

import asyncio
import json
import os
import sqlite3
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from scripts.testbed.model_cost import CostMeter
from scripts.testbed.row_matching import same_rows
from tests.support import paths

REPLIES = {
    "Names and ages?": "SELECT age, name FROM cats",
    "How many cats?": "SELECT count(*) FROM cats",
    "The oldest?": "SELECT min(age) FROM cats",
    "Cats over 5?": "SELECT name FROM cats WHERE name = 'Zebedee'",
    "Their owners?": "CANNOT: There are none.",
}
GOLD = ["name, age FROM cats", "2", "9", "'Tom'", "1"]


async def report(*arguments):
    environment = os.environ | {"PYTHONPATH": str(paths.ROOT)}
    command = sys.executable, "-m", "perf.accuracy", *arguments
    process = await asyncio.create_subprocess_exec(*command, env=environment, stdout=asyncio.subprocess.PIPE)
    printed, _ = await process.communicate()
    return [[cell.strip() for cell in line.split("|")] for line in printed.decode().splitlines()]


async def measure(*arguments):
    header, row = await report(*arguments)
    return list(zip(header, row, strict=True))[1:8]


async def test_it_grades_each_answer_and_can_replay_the_model(model, tmp_path):
    folder = tmp_path / "sets/pets/cats"
    folder.mkdir(parents=True)
    with sqlite3.connect(folder / "data.sqlite") as database:
        database.executescript("CREATE TABLE cats (name TEXT, age INT); INSERT INTO cats VALUES ('Tom', 9), ('Io', 2)")
    items = [{"id": text, "question": text, "sql": f"SELECT {sql}"} for text, sql in zip(REPLIES, GOLD, strict=True)]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, [*items, items[0] | {"caveat": "a tie"}])))
    *first, doubted, last = REPLIES.values()
    model.reply(*first, doubted, doubted, last)  # The finding goes back once.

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
    assert len(model.requests) == 6


async def test_a_set_that_is_built_has_its_own_space_and_a_row_for_measures(model, tmp_path):
    folder = tmp_path / "sets/cats"
    folder.mkdir(parents=True)
    (folder / "build.sql").write_text("CREATE TABLE cats AS FROM (VALUES ('Tom', 9), ('Io', 2)) t(name, age)")
    (folder / "space.yaml").write_text(
        "{name: cats, data: data.duckdb, tables: {cats: {}}, definitions: [{name: years, sql: sum(cats.age)}]}"
    )
    years = {"id": "1", "question": "years", "sql": "SELECT 11", "measures": True}
    oldest = {"id": "2", "question": "The oldest?", "sql": "SELECT 'Tom'"}
    (folder / "questions.jsonl").write_text(f"{json.dumps(years)}\n{json.dumps(oldest)}")
    (folder / "dialogues.jsonl").write_text(json.dumps({"id": "3", "turns": [years, oldest]}))
    model.reply("SELECT name, age FROM cats WHERE age = 9", "SELECT name FROM cats WHERE age = 2")

    _, *rows = await report("sets", "--trials", "questions", "dialogues")
    assert [row[:3] for row in rows] == [
        ["cats questions", "2", "2"],
        ["cats questions, of measures", "1", "1"],
        ["cats first turns", "1", "1"],
        ["cats follow-ups", "1", "0"],
    ]


@pytest.mark.parametrize(
    ("rows", "is_right"),
    [
        ([(7, 12.3, "a"), (7, 50.0, "b")], True),
        ([("b", 0.5), ("a", 0.123)], True),
        ([("a", 0.12), ("b", 0.5)], False),
        ([("a", 0.124), ("b", 0.5)], False),
        ([("b", 0.12345), ("a", 0.5)], False),
        ([("a",), ("b",)], False),
    ],
)
def test_a_lenient_match_allows_only_for_presentation(rows, is_right):
    assert same_rows(rows, [("a", 0.12345), ("b", 0.5)], is_lenient=True) == is_right


async def test_the_cost_comes_from_the_endpoint_s_counters():
    async def metrics(request):
        return web.Response(text="# HELP\nllamacpp:prompt_tokens_total 1e+03\nllamacpp:tokens_predicted_total 20\n")

    app = web.Application()
    app.router.add_get("/metrics", metrics)
    async with Server(app) as server:
        assert await CostMeter(str(server.make_url("/v1"))).total() == 1080
        assert await CostMeter(str(server.make_url("/other/v1"))).total() is None
