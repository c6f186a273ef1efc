"""A space of 1,000 tables of 50 columns with 2,000 examples: the prompt's size, its tables, and Askwell's own time.

python -m perf.scale [FOLDER...]

The demo company's tables are mixed in, and so are those of any evaluation databases in the folders.
"""

import asyncio
import csv
import itertools
import random
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median
from time import perf_counter

import duckdb
import yaml
from sqlglot import exp, parse_one

from core.access import OPERATOR
from core.engine import Engine
from core.llm import Model, Reply, estimate_tokens
from core.settings import Settings
from core.spaces.links import foreign_key_joins
from perf.accuracy.sets import apply_space, asked, databases, gold_queries
from perf.report import report
from scripts.testbed.serving import write_demo_space

TABLES, COLUMNS, EXAMPLES = 1000, 50, 2000
AREAS = "billing crm finance fleet hr legal marketing payroll procurement retail risk support training travel warehouse"
THINGS = """account agreement approval asset audit batch booking budget campaign claim client contact contract delivery
department device discount employee event expense forecast incident invoice lead ledger licence location member message
partner payment plan policy project quote receipt region report request review schedule session shipment site store
subscription supplier survey task team ticket transfer vehicle vendor visit"""
QUALITIES = "actual annual average current default expected first gross last net original planned primary total"
FIGURES = "age amount balance cost count duration price quantity rate rating score size weight year"
LABELS = "category city code country currency description language level name owner source state status title type"
VALUES = "active closed draft high low open pending standard Berlin Canada France London"


def add_filler(database, count, examples=EXAMPLES):
    """Tables whose names and values share everyday words with any question, as a company's do."""
    chance, space = random.Random(5), {"tables": {}, "joins": [], "examples": []}
    names = ["_".join(parts) for parts in itertools.product(AREAS.split(), THINGS.split())]
    names = chance.sample(names + [f"{name}_history" for name in names], count)
    figures, labels = (
        [*nouns.split(), *map("_".join, itertools.product(QUALITIES.split(), nouns.split()))]
        for nouns in (FIGURES, LABELS)
    )
    questions = {}
    for name in names:
        parent, numbers, texts = chance.choice(names), chance.sample(figures, COLUMNS - 13), chance.sample(labels, 10)
        columns = ["n AS id", f"n AS {parent}_id", "DATE '2025-01-01' + n::INT AS created_at"]
        columns += [f'n * 3 AS "{number}"' for number in numbers]
        columns += [f'{chance.sample(VALUES.split(), 3)}[n % 3 + 1] AS "{text}"' for text in texts]
        database.execute(f"CREATE TABLE {name} AS SELECT {', '.join(columns)} FROM range(20) t(n)")
        space["tables"][name] = {"description": f"One row per {name.replace('_', ' ')}."}
        space["joins"].append({"from": f"{name}.{parent}_id", "to": f"{parent}.id"})
        for number, text in zip(numbers, texts[:3], strict=False):
            question = f"What is the {number} of each {name} by {text}?".replace("_", " ")
            questions[question] = f'SELECT "{text}", sum("{number}") FROM {name} GROUP BY 1'
    chosen = chance.sample(sorted(questions), examples)
    return space | {"examples": [{"question": question, "sql": questions[question]} for question in chosen]}


async def add_evaluation(engine, database, source, space):
    """Returns each question with the sets of tables that would answer it. A name that is taken gets a number."""
    catalog = await engine.parts.datasets.warehouse(str(source.data), "UTC").describe()
    renamed = {}
    for table in catalog:
        taken = set(map(str.lower, space["tables"]))
        candidates = (f"{table.key}{suffix}" for suffix in ("", "_2", "_3", "_4"))
        name = renamed[table.key.lower()] = next(each for each in candidates if each.lower() not in taken)
        space["tables"][name] = source.described(table)
        copy_table(database, source.data, table, name, engine.settings.home / "rows.csv")
    for (many, many_column), (one, one_column) in foreign_key_joins(catalog):
        ends = f"{renamed[many.lower()]}.{many_column}", f"{renamed[one.lower()]}.{one_column}"
        space["joins"].append(dict(zip(("from", "to"), ends, strict=True)))
    return [
        (source.set_name, asked(item), [tables_of(sql, renamed) for sql in gold_queries(item)])
        for item in source.questions()
    ]


def copy_table(database, data, table, name, scratch):
    connect = duckdb.connect if data.suffix == ".duckdb" else sqlite3.connect
    where = (data, True) if data.suffix == ".duckdb" else (f"{data.as_uri()}?immutable=1",)
    with closing(connect(*where)) as source, scratch.open("w", newline="") as file:
        rows = source.execute(f'SELECT * FROM "{table.name}"').fetchall()
        csv.writer(file).writerows([[column.name for column in table.columns], *rows])
    database.execute(f"CREATE TABLE \"{name}\" AS FROM read_csv('{scratch}', header = true, delim = ',')")


def tables_of(sql, names):
    found = (table.name.lower() for table in parse_one(sql, "duckdb").find_all(exp.Table))
    return {names[name] for name in found if name in names}


class InstantModel(Model):
    configured, reply, prompt = True, "", ""

    async def complete(self, session, turns, max_tokens, grammar=None):
        self.prompt = "\n".join(turn["content"] for turn in turns)
        return Reply(self.reply, cut_off=False)


async def timed(engine, space, question, reply):
    engine.parts.pipeline.model.reply, began = reply, perf_counter()
    await engine.questions.ask(OPERATOR, space, question, prose=False)
    return perf_counter() - began


async def build(engine, folders):
    home = engine.settings.home
    write_demo_space(home)
    demo = yaml.safe_load((home / "demo.yaml").read_text())
    (home / "large.duckdb").write_bytes((home / "demo.duckdb").read_bytes())
    large = demo | {"name": "large", "data": "large.duckdb", "tables": {**demo["tables"]}, "joins": [*demo["joins"]]}
    questions = []
    with duckdb.connect(home / "large.duckdb") as database:
        database.begin()
        for source in databases(folders):
            if source.is_built:
                continue  # Its questions rest on a space file of its own.
            questions += await add_evaluation(engine, database, source, large)
        filler = add_filler(database, TABLES - len(large["tables"]))
        database.commit()
    large["tables"] |= filler["tables"]
    large["joins"] += filler["joins"]
    large["examples"] = (demo["examples"] + filler["examples"])[:EXAMPLES]
    for space in (demo, large):
        began = perf_counter()
        applied = await apply_space(engine, space)
        checked = perf_counter()
        dataset = await engine.parts.datasets.of(applied)
        await engine.parts.contexts.of(dataset)
        print(f"{space['name']}: applied in {checked - began:.1f} s, profiled in {perf_counter() - checked:.1f} s")
    benchmarks = [each for each in demo["benchmarks"] if each.get("sql")]
    names = {name: name for name in demo["tables"]}
    for each in benchmarks:
        questions.append(("demo", each["question"], [tables_of(dataset.written_out(each["sql"]), names)]))
    return benchmarks, questions


async def measure(home, folders):
    async with Engine(Settings(askwell_home=home, database_url=None)) as engine:
        model = engine.parts.pipeline.model = InstantModel(engine.settings)
        benchmarks, questions = await build(engine, folders)
        asks, held, largest = Counter(), Counter(), 0
        for name, question, needs in questions:
            await timed(engine, "large", f"Please: {question}", "CANNOT: no")  # so that it is no saved question
            listed = {line.split()[2].strip('"') for line in model.prompt.splitlines() if line.startswith("CREATE ")}
            asks[name] += 1
            held[name] += any(tables <= listed for tables in needs)
            largest = max(largest, estimate_tokens(model.prompt))
        seconds = {"demo": [], "large": []}
        for each, space in itertools.product(benchmarks * 3, seconds):
            seconds[space].append(await timed(engine, space, f"Please: {each['question']}", each["sql"]))
    budget, (small, large) = engine.settings.askwell_prompt_tokens, map(median, seconds.values())
    counts = ", ".join(f"{name} {held[name]} of {asks[name]}" for name in asks)
    return [
        report("largest prompt / its budget", largest / budget, 1, f"{largest:,} of {budget:,} tokens"),
        report("prompts that lack a needed table", 1 - held.total() / asks.total(), 0.05, f"held: {counts}"),
        report("own time, large space / demo", large / small, 2, f"{large * 1000:.0f} ms, {small * 1000:.0f} ms"),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not all(asyncio.run(measure(folder, list(map(Path, sys.argv[1:]))))))
