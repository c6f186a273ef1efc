"""A large CSV export against DuckDB's own COPY of the same query: `python -m perf.export [--megabytes 1000]`."""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
import psutil

from core.sql.grant import Grant, GrantedTable
from core.sql.guard import guard
from core.warehouse.base import Limits
from core.warehouse.sources import open_warehouse

MAX_RATIO = 1.5
MAX_EXTRA_MB = 300
ROW_BYTES = 82
QUIET = "SET enable_progress_bar = false"
QUERY = "SELECT * FROM orders"
COLUMNS = {
    "id": "i",
    "quantity": "(hash(i) % 20)::INT",
    "amount": "((hash(i + 1) % 1000000)::INT / 100 - 500)::DECIMAL(12, 2)",
    "day": "DATE '2022-01-01' + (i % 1500)::INT",
    "status": "['paid', 'refunded', 'open'][i % 3 + 1]",
    "customer": "'Customer ' || hash(i) % 100000",
    "note": "CASE i % 50 WHEN 0 THEN '=1+1' WHEN 1 THEN 'said \"hi\", left' ELSE md5(i::VARCHAR) END",
}


def build(database: Path, rows: int) -> None:
    columns = ", ".join(f"{sql} AS {name}" for name, sql in COLUMNS.items())
    with duckdb.connect(database) as connection:
        connection.execute(f"{QUIET}; CREATE TABLE orders AS SELECT {columns} FROM range({rows}) t(i)")


def plain_copy(database: Path, target: Path) -> float:
    start = time.perf_counter()
    with duckdb.connect(database, read_only=True) as connection:
        connection.execute(f"{QUIET}; COPY ({QUERY}) TO '{target}'")
    return time.perf_counter() - start


def our_export(database: Path, target: Path) -> tuple[float, float]:
    """Seconds, and the most memory above idle in MB."""

    async def measure() -> tuple[float, float]:
        query = guard(QUERY, Grant("duckdb", "UTC", {"orders": GrantedTable("main", "orders", tuple(COLUMNS))}), {})
        warehouse = open_warehouse(str(database), "UTC", Limits(export_bytes=10**12), database.parent)
        process = psutil.Process()
        idle = peak = process.memory_info().rss
        start = time.perf_counter()
        export = asyncio.create_task(warehouse.export(query, target))
        while not export.done():
            await asyncio.wait([export], timeout=0.02)
            peak = max(peak, process.memory_info().rss)
        await export
        await warehouse.close()
        return time.perf_counter() - start, (peak - idle) / 1e6

    return asyncio.run(measure())


def main(megabytes: int = 1000, rounds: int = 3) -> int:
    ratios, extras = [], []
    # Each step has a new process, so that none inherits another's memory.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        database, target = Path(folder, "orders.duckdb"), Path(folder, "exports", "orders.csv")
        target.parent.mkdir()
        fresh.submit(build, database, megabytes * 10**6 // ROW_BYTES).result()
        for _ in range(rounds):
            plain = fresh.submit(plain_copy, database, target).result()
            target.unlink()
            seconds, extra = fresh.submit(our_export, database, target).result()
            print(f"{target.stat().st_size / 1e6:,.0f} MB: COPY {plain:.2f} s, export {seconds:.2f} s, +{extra:.0f} MB")
            target.unlink()
            ratios.append(seconds / plain)
            extras.append(extra)
    ratio = statistics.median(ratios)
    print(f"Time: {ratio:.2f} times COPY (at most {MAX_RATIO}). Memory: +{max(extras):.0f} MB (under {MAX_EXTRA_MB}).")
    return 0 if ratio <= MAX_RATIO and max(extras) < MAX_EXTRA_MB else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    sys.exit(main(parser.parse_args().megabytes))
