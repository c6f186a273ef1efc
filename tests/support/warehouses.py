"""Making local databases, and querying them without an engine."""

import sqlite3
from contextlib import asynccontextmanager, closing

import duckdb
import sqlglot

from core.sql.grant import Checked
from core.warehouse.base import Limits
from core.warehouse.sources import open_warehouse

ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) "
ORDERS = "CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT); INSERT INTO orders VALUES (1, 'private'), (2, 'b');"


def checked(sql, **parameters):
    """Past the guard, so that the warehouse's own defences are what is tested."""
    return Checked(sql, parameters, sqlglot.parse_one(sql, "duckdb", error_level=sqlglot.ErrorLevel.IGNORE), "duckdb")


@asynccontextmanager
async def opened(path, timezone="UTC", **limits):
    """The warehouse at a path, closed afterwards."""
    warehouse = open_warehouse(str(path), timezone, Limits(**limits), path.parent / "scratch")
    try:
        yield warehouse
    finally:
        await warehouse.close()


async def rows(warehouse, sql, **parameters):
    return list((await warehouse.run(checked(sql, **parameters), 1000)).rows)


def make(path, script=ORDERS):
    """Create a DuckDB or SQLite file, by the path's suffix."""
    if path.suffix == ".duckdb":
        with duckdb.connect(path) as connection:
            connection.execute(script)
    else:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"BEGIN; {script}; COMMIT")
    return path
