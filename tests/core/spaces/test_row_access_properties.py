"""A filtered person's result equals the result on a database that holds only their rows."""

import random
import sqlite3
from collections import Counter
from contextlib import closing

import duckdb
import pytest

from core.access import Visibility
from core.engine import Engine
from core.errors import QueryError
from core.settings import Settings

FILTERS = {
    "people": ("region = 'north'", "secret > 90"),
    "sales": ("person IN (SELECT id FROM people WHERE region = 'north')",),
}
VISIBLE = {"people": ["id", "region", "code"], "sales": ["id", "person", "code"], "rates": ["id", "code"]}
QUERIES = 250


def fill(database, only_theirs):
    draw = random.Random(1)
    # Outside their rows, `code` is no number and `id` overflows, so that a predicate tried there too soon would fail.
    people = [(n, region, str(n % 4), draw.randrange(90)) for n, region in enumerate(["north"] * 6)]
    people += [(50, "south", "3", 95), (51, None, None, 99)]
    sales = [(n, draw.randrange(6), str(draw.randrange(4))) for n in range(15)]
    if not only_theirs:
        people += [(-(2**63), "south", "withheld", 5), (61, None, "withheld", None)]
        sales += [(-(2**63), 61, "withheld"), (71, 50, "withheld"), (72, None, "withheld")]
    tables = {
        "people (id BIGINT, region TEXT, code TEXT, secret INT)": people,
        "sales (id BIGINT, person BIGINT, code TEXT)": sales,
        "rates (id BIGINT, code TEXT)": [(n, str(n)) for n in range(4)],
    }
    for definition, rows in tables.items():
        database.execute(f"CREATE TABLE {definition}")
        database.executemany(f"INSERT INTO {definition.split()[0]} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    database.commit()


def source(draw, depth):
    table = draw.choice(list(VISIBLE))
    if depth and draw.random() < 0.4:
        return f"({query(draw, depth - 1)})"
    return draw.choice([table, table.upper(), f"main.{table}", f'"{table}"'])


def condition(draw, depth):
    simple = [
        "CAST(a.code AS INTEGER) > 1",
        "abs(a.id) < 40",
        "a.code IS NULL OR a.id > 2",
        "1 = 1 OR a.id = 0",
        "a.code = 'withheld'",
    ]
    nested = [
        f"a.id IN (SELECT id FROM {source(draw, depth)} AS z)",
        f"NOT EXISTS (SELECT 1 FROM {source(draw, depth)} AS z WHERE z.code = a.code AND z.id > a.id)",
        f"a.id < (SELECT count(*) FROM {source(draw, depth)} AS z)",
    ]
    return draw.choice(simple + nested)


def query(draw, depth=2):
    """Always with the columns `id` and `code`, so that any query can be another's source."""
    a, b, where = source(draw, depth), source(draw, depth), condition(draw, max(depth - 1, 0))
    shadow, join = draw.choice(list(VISIBLE)), draw.choice(["JOIN", "LEFT JOIN", "FULL JOIN"])
    combine = draw.choice(["UNION ALL", "EXCEPT", "INTERSECT"])
    return draw.choice(
        [
            f"SELECT a.id, a.code FROM {a} AS a WHERE {where}",
            f"SELECT a.id, b.code FROM {a} AS a {join} {b} AS b ON a.code = b.code WHERE {where}",
            f"SELECT count(*) AS id, a.code FROM {a} AS a WHERE {where} GROUP BY a.code",
            f"SELECT count(*) OVER (PARTITION BY a.code) AS id, (SELECT max(code) FROM {b} AS z) AS code FROM {a} AS a",
            f"SELECT id, code FROM {a} AS a {combine} SELECT id, code FROM {b} AS b",
            f"WITH {shadow} AS (SELECT id, code FROM main.{shadow}) SELECT a.id, a.code FROM {a} AS a WHERE {where}",
        ]
    )


@pytest.mark.parametrize(("suffix", "connect"), [("duckdb", duckdb.connect), ("sqlite", sqlite3.connect)])
async def test_a_filtered_result_equals_the_result_on_only_those_rows(state, shop, suffix, connect):
    for name in ("whole", "theirs"):
        with closing(connect(shop.folder / f"{name}.{suffix}")) as database:
            fill(database, only_theirs=name == "theirs")
    tables = {name: {} for name in VISIBLE} | {"people": {"columns": {"secret": {"hidden": True}}}}
    draw, with_rows = random.Random(6), 0
    async with Engine(Settings()) as engine:
        space = await shop.apply(engine, data=f"whole.{suffix}", tables=tables, examples=None)
        filtered = await engine.parts.datasets.of(space.restricted_to(Visibility(tuple(FILTERS.items()))))
        with closing(connect(shop.folder / f"theirs.{suffix}")) as theirs:
            for sql in (query(draw) for _ in range(QUERIES)):
                expected = theirs.execute(sql).fetchall()
                try:
                    rows = (await filtered.run(filtered.check(sql), 100_000)).rows
                except QueryError as error:
                    pytest.fail(f"{error}\n{sql}")
                assert Counter(rows) == Counter(expected), sql
                with_rows += bool(expected)
    assert with_rows > QUERIES / 2
