"""Grading two large results against fetching them, in CPU time: `python -m perf.grading`."""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

import duckdb

from core.benchmarks.grades import Grade, GradeCode
from core.benchmarks.grading import QueryRun, grade
from core.sql.grant import Grant, GrantedTable
from core.sql.guard import guard
from core.warehouse.base import Limits
from core.warehouse.sources import open_warehouse
from perf.report import report

ROWS = 100_000
MAX_RATIO = 3
MAX_GROWTH = 2  # in the time that a row takes; were it quadratic, twenty times the rows would make it 20
ROUNDS = 3
COLUMNS = {
    "id": "i + 1000000",
    "quantity": "(hash(i) % 20)::INT",
    "amount": "((hash(i + 1) % 1000000)::INT / 100)::DECIMAL(12, 2)",
    "score": "(1000 + hash(i + 2) % 9000) / 100",
    "day": "DATE '2022-01-01' + (i % 1500)::INT",
    "seen": "TIMESTAMP '2022-01-01' + to_seconds(i * 97)",
    "customer": "'Customer ' || hash(i) % 100000",
    "note": "CASE WHEN i % 9 > 0 THEN md5(i::VARCHAR) END",
    "paid": "i % 2 = 0",
    "shipped": "i % 4 < 2",
}


def shuffled(**changes):
    """Other names, and columns and rows in another order. `paid` and `shipped` then look alike."""
    columns = ", ".join(f"{changes.get(name, name)} AS c{at}" for at, name in enumerate(reversed(COLUMNS)))
    return f"SELECT {columns} FROM orders ORDER BY hash(id)"


CASES = {
    "same order": ("SELECT * FROM orders WHERE true", Grade.GOOD),
    "shuffled": (shuffled(), Grade.GOOD),
    "floats differ": (shuffled(score="score * 1.000001", amount="amount::DOUBLE"), Grade.GOOD),
    "one cell wrong": (shuffled(score="if(id = 1000007, 0, score)"), Grade.REVIEW),
    "ids off by one": (shuffled(id="id + if(id % 10 = 0, 1, 0)"), Grade.REVIEW),
    "wrongly paired": (shuffled(paid="NOT paid"), Grade.REVIEW),
    "all rows wrong": (shuffled(amount="amount + 100"), Grade.REVIEW),
}


async def measure(folder, rows, cases):
    """For each case, the least seconds for grading, for `Warehouse.run` and for DuckDB's `fetchall`."""
    database = folder / f"{rows}.duckdb"
    columns = ", ".join(f"{sql} AS {name}" for name, sql in COLUMNS.items())
    grant = Grant("duckdb", "UTC", {"orders": GrantedTable("main", "orders", tuple(COLUMNS))})
    own = duckdb.connect()
    own.execute(f"CREATE TABLE orders AS SELECT {columns} FROM range({rows}) t(i)")
    own.execute(f"ATTACH '{database}' AS file; CREATE TABLE file.orders AS FROM orders; DETACH file")
    warehouse = open_warehouse(str(database), "UTC", Limits(), folder)
    seconds = {}
    for name in cases:
        sql, expected = CASES[name]
        queries = [guard(text, grant) for text in ("SELECT * FROM orders", sql)]
        start = time.process_time()
        attempts = [QueryRun(query, await warehouse.run(query, 1_000_000)) for query in queries]
        running = time.process_time() - start
        grading = fetching = float("inf")
        for _ in range(ROUNDS):
            start = time.process_time()
            for query in queries:
                own.execute(query.sql).fetchall()
            middle = time.process_time()
            verdict = grade(*attempts)
            grading, fetching = min(grading, time.process_time() - middle), min(fetching, middle - start)
        assert verdict.grade is expected and verdict.code is not GradeCode.TRUNCATED, verdict
        seconds[name] = grading, running, fetching
    await warehouse.close()
    own.close()
    return seconds


async def main():
    met = []
    with tempfile.TemporaryDirectory() as folder:
        usual = await measure(Path(folder), ROWS, CASES)
        for name, (grading, running, fetching) in usual.items():
            detail = f"{grading:.2f} s; fetchall {fetching:.2f} s; {grading / running:.2f} times Warehouse.run"
            met.append(report(f"grading / fetchall, {name}", grading / fetching, MAX_RATIO, detail))
        name = "floats differ"
        small, large = [(await measure(Path(folder), rows, [name]))[name][0] for rows in (ROWS // 10, ROWS * 2)]
    middle = usual[name][0]
    detail = f"{small:.3f}, {middle:.2f} and {large:.2f} s for 10,000, 100,000 and 200,000 rows"
    met.append(report("time a row, 200,000 rows / 10,000", large / small / 20, MAX_GROWTH, detail))
    met.append(report("time a row, 200,000 rows / 100,000", large / middle / 2, 1.3, ""))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
