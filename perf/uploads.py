"""From dropping a CSV file in Slack to its description and to its first answer, beside DuckDB's own read of it.

python -m perf.uploads
"""

import asyncio
from statistics import median
from time import perf_counter

import duckdb

from scripts.testbed.harness import ASKER, SALES, no_prose
from scripts.testbed.serving import serving

SIZES = {"small": (1000, 7), "large": (1_000_000, 3)}  # rows and rounds
ROWS = """SELECT n AS id, 'customer ' || n % 997 AS customer, ['North', 'South', 'East'][n % 3 + 1] AS region,
(n % 100000 / 100)::DECIMAL(8, 2) AS amount, DATE '2024-01-01' + (n % 700)::INT AS day FROM range({}) t(n)"""
SQL = "SELECT count(*) AS n, sum(amount) AS amount FROM {}"


def by_duckdb(path):
    began = perf_counter()
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE t AS FROM '{path}'; {SQL.format('t')}").fetchall()
    return perf_counter() - began


async def through_slack(slack, path, rows):
    file, began = slack.file("ledger.csv", path.read_bytes()), perf_counter()
    asked = await slack.say(ASKER, SALES, f"{slack.mention} How many, and what amount?", files=[file])
    await slack.until(lambda: slack.replies(asked)[1:] and slack.replies(asked)[1].table, timeout=300)
    read, answer = slack.replies(asked)
    assert answer.table[1][0] == f"{rows:,}", answer.text
    return read.updated_at - began, next(version.at for version in answer.versions if version.table) - began


async def measure():
    async with serving() as (slack, model, folder):
        model.respond = lambda body: no_prose(body) or SQL.format("ledger")
        for name, (rows, rounds) in SIZES.items():
            path = folder / f"{name}.csv"
            duckdb.execute(f"COPY ({ROWS.format(rows)}) TO '{path}'")
            times = [(*await through_slack(slack, path, rows), by_duckdb(path)) for _ in range(rounds)]
            read, answered, own = map(median, zip(*times, strict=True))
            print(f"{name}: {rows:,} rows, {path.stat().st_size / 10**6:.2f} MB, DuckDB's own read {own:.3f} s")
            print(f"  description / own read {read / own:5.1f}  {read:.2f} s")
            print(f"  answer / own read      {answered / own:5.1f}  {answered:.2f} s")


if __name__ == "__main__":
    asyncio.run(measure())
