"""How long compiling takes, and a compiled query against a written one: `python -m perf.measures FOLDER REQUESTS`.

FOLDER holds space.yaml, a build.sql for DuckDB, and questions.jsonl with each question's `id` and `sql`.
REQUESTS is a JSON object, from a question's id to its request. All times are CPU time, with one DuckDB thread.
"""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import yaml

from core.spaces.dataset import Dataset, Space
from core.spaces.spec import SpaceSpec
from core.sql.results import Kind
from core.warehouse.base import Column, Limits, Table
from core.warehouse.sources import open_warehouse
from perf.report import report

MAX_COMPILE_MS = 10
MAX_RATIO = 1.2
COPIES = 100
TABLES, DEFINITIONS = 500, 200
ROUNDS = 3
KEY_STEP = 10_000_000  # Between the keys of one copy of a row and the next.
WORST_SHOWN = 6


def least_seconds(work, *arguments):
    """The least CPU time of a few calls."""
    seconds = []
    for _ in range(ROUNDS):
        start = time.process_time()
        work(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds)


def dataset_of(spec, warehouse, catalog):
    accepted = {table.key: [column.name for column in table.columns] for table in catalog}
    return Dataset(Space(spec, 1, accepted), warehouse, catalog, "")


def widened(dataset):
    """The same space with many more tables and definitions. Each new table is joined to one of its own."""
    spec, catalog = dataset.spec, list(dataset.catalog.values())
    joins, definitions = list(spec.joins), list(spec.definitions)
    for number in range(TABLES - len(catalog)):
        name = f"extra_{number}"
        columns = [Column(f"{name}_c{each}", "INTEGER", Kind.INTEGER) for each in range(20)]
        catalog.append(Table(name, "main", name, tuple(columns)))
        joins.append({"from": f"{name}.{name}_c0", "to": spec.joins[number % len(spec.joins)].one})
        if len(definitions) < DEFINITIONS:
            definitions.append({"name": f"extra total {number}", "sql": f"sum({name}.{name}_c1)"})
    tables = {table.key: spec.tables.get(table.key, {}) for table in catalog}
    return dataset_of(spec.changed(tables=tables, joins=joins, definitions=definitions), dataset.warehouse, catalog)


def time_compiling(label, dataset, requests):
    milliseconds = [1000 * least_seconds(dataset.written_out, text) for text in requests.values()]
    detail = f"median {statistics.median(milliseconds):.1f} ms"
    return report(f"slowest compile in ms, {label}", max(milliseconds), MAX_COMPILE_MS, detail)


def enlarge(database, dataset):
    """Copy each row of every table that has a measure, with new keys where one such table refers to another."""
    facts = {fact for measure in dataset.measures.measures for fact in measure.facts}
    keys = {column for join in dataset.joins if join.one.table in facts for column in join}
    for fact in facts:
        columns = [column.name for column in dataset.tables[fact].columns]
        listed = [f"{name} + copy * {KEY_STEP} AS {name}" if (fact, name) in keys else name for name in columns]
        rows = f"SELECT {', '.join(listed)} FROM source.{fact}, range({COPIES}) copies (copy)"
        database.execute(f"CREATE TABLE {fact} AS {rows}")
    for table in dataset.tables.keys() - facts:
        database.execute(f"CREATE TABLE {table} AS FROM source.{table}")


def time_queries(database, dataset, requests, written):
    def run(sql):
        database.execute(sql).fetchall()

    seconds = {}
    for id, text in requests.items():
        seconds[id] = least_seconds(run, dataset.check(text).sql), least_seconds(run, written[id])
    ratios = {id: ours / theirs for id, (ours, theirs) in seconds.items()}
    total, written_total = map(sum, zip(*seconds.values(), strict=True))
    for id in sorted(ratios, key=ratios.get, reverse=True)[:WORST_SHOWN]:
        ours, theirs = seconds[id]
        print(f"  {id}: {ratios[id]:.2f} ({ours * 1000:.0f} ms, {theirs * 1000:.0f} ms) {requests[id]!r}")
    over = sum(ratio > MAX_RATIO for ratio in ratios.values())
    median = statistics.median(ratios.values())
    return [
        report("compiled / written, in total", total / written_total, MAX_RATIO, f"{total:.2f} s; median {median:.2f}"),
        report("compiled / written, the worst", max(ratios.values()), MAX_RATIO, f"{over} of {len(ratios)} over"),
    ]


async def main(folder, requests_file):
    requests = json.loads(requests_file.read_text())
    questions = map(json.loads, (folder / "questions.jsonl").read_text().splitlines())
    written = {question["id"]: question["sql"] for question in questions}
    spec = SpaceSpec(**yaml.safe_load((folder / "space.yaml").read_text()))
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "small.duckdb")
        with duckdb.connect(data) as database:
            database.execute((folder / "build.sql").read_text())
        warehouse = open_warehouse(str(data), spec.timezone, Limits(), Path(scratch))
        dataset = dataset_of(spec, warehouse, await warehouse.describe())
        await warehouse.close()

        met = [time_compiling(f"{len(dataset.tables)} tables", dataset, requests)]
        met.append(time_compiling(f"{TABLES} tables", widened(dataset), requests))
        with duckdb.connect(config={"threads": 1}) as database:
            database.execute(f"SET TimeZone = '{spec.timezone}'; ATTACH '{data}' AS source (READ_ONLY)")
            enlarge(database, dataset)
            met += time_queries(database, dataset, requests, written)
    return 0 if all(met) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("requests", type=Path)
    arguments = parser.parse_args()
    sys.exit(asyncio.run(main(arguments.folder, arguments.requests)))
