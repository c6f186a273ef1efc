"""A small company with every trap for a compiler of measures, and ways to query it that need no engine."""

import sqlite3
from contextlib import closing, suppress
from datetime import UTC, date, datetime, time
from random import Random
from types import SimpleNamespace

import duckdb

from core.access import visibility_of
from core.spaces.dataset import Dataset, Space
from core.spaces.spec import SpaceSpec
from core.sql.results import Kind
from core.warehouse.base import Column, Limits, Table
from core.warehouse.sources import open_warehouse
from tests.support.random_measures import NaiveAnswer, random_request

TODAY = date(2026, 4, 15)
# February has no orders. Client 3 has no region, West has only tickets, and order 1 has two items of tea.
# Order 6 has no client, and client 4 is a test. In March, South's seats are gone by the last snapshot.
COLUMNS = {
    "clients": "id INTEGER, name VARCHAR(20), region VARCHAR(20), is_test BOOLEAN, iban VARCHAR(20)",
    "purchases": "id INTEGER, client_id INTEGER, amount DECIMAL(10,2), status VARCHAR(9), coupon VARCHAR(9), day DATE",
    "items": "purchase_id INTEGER, category VARCHAR(10), quantity INTEGER",
    "tickets": "id INTEGER, client_id INTEGER, opened DATE",
    "snapshots": "client_id INTEGER, seats INTEGER, taken DATE",
    "visits": "id INTEGER, seen TIMESTAMP",
    "tallies": "client_id INTEGER, boxes INTEGER, counted TIMESTAMP",
}
ROWS = {
    "clients": """(1, 'Ash', 'North', FALSE, 'X1'), (2, 'Ash', 'South', FALSE, 'X2'), (3, 'Cole', NULL, FALSE, 'X3'),
        (4, 'Test', 'North', TRUE, 'X4'), (5, 'Eve', 'West', FALSE, 'X5')""",
    "purchases": """(1, 1, 100, 'paid', 'SPRING', DATE '2026-01-10'), (2, 2, 50, 'paid', NULL, DATE '2026-01-31'),
        (3, 1, 200, 'paid', NULL, DATE '2026-03-01'), (4, 3, 50, 'paid', '', DATE '2026-03-31'),
        (5, 1, 70, 'open', NULL, DATE '2026-03-05'), (6, NULL, 9, 'paid', NULL, DATE '2026-03-06'),
        (7, 4, 999, 'paid', NULL, DATE '2026-03-07'), (8, 1, 30, 'paid', NULL, DATE '2026-04-15'),
        (9, 1, 20, 'paid', NULL, DATE '2025-04-15'), (10, 1, 40, 'paid', NULL, DATE '2025-04-16')""",
    "items": "(1, 'Tea', 1), (1, 'Tea', 2), (1, 'Cups', 6), (2, 'Tea', 4), (3, 'Cups', 1), (4, NULL, 3)",
    "tickets": "(1, 1, DATE '2026-01-02'), (2, 1, DATE '2026-03-02'), (3, 5, DATE '2026-03-03')",
    "snapshots": """(1, 5, DATE '2026-01-15'), (1, 6, DATE '2026-01-31'), (2, 3, DATE '2026-01-31'),
        (2, 20, DATE '2026-03-15'), (1, 8, DATE '2026-03-31')""",
    # In January each client is counted once, at a time of its own. In February both are counted twice.
    "tallies": """(1, 1, TIMESTAMP '2026-01-30 09:00:00'), (2, 2, TIMESTAMP '2026-01-30 09:05:00'),
        (1, 10, TIMESTAMP '2026-02-27 09:00:00'), (2, 20, TIMESTAMP '2026-02-27 09:00:00'),
        (1, 100, TIMESTAMP '2026-02-27 13:00:00'), (2, 200, TIMESTAMP '2026-02-27 13:00:00')""",
}
# In Tokyo, the first is on 31 March and the others on 1 April. The last was written in New York.
VISITS = ("2026-03-31 14:59:59+00:00", "2026-03-31 15:00:00+00:00", "2026-03-31 12:00:00-04:00")
ZONED_TYPES = {"mariadb": "TIMESTAMP NULL", "sqlite": "TIMESTAMP"}
REAL_AND_PAID = "FILTER (WHERE purchases.status = 'paid' AND NOT clients.is_test)"
DEFINITIONS = [
    {"name": "revenue", "sql": f"sum(purchases.amount) {REAL_AND_PAID}", "synonyms": ["sales"]},
    {"name": "orders", "sql": f"count(purchases.id) {REAL_AND_PAID}"},
    {"name": "active clients", "sql": f"count(DISTINCT purchases.client_id) {REAL_AND_PAID}"},
    {"name": "median order", "sql": f"median(purchases.amount) {REAL_AND_PAID}"},
    {"name": "mean order", "sql": "round(sum(purchases.amount) / count(*), 1)"},
    {"name": "latest order", "sql": "max(purchases.day)"},
    {"name": "units", "sql": "sum(items.quantity)"},
    {"name": "tickets", "sql": "count(tickets.id)"},
    {"name": "tickets per order", "sql": "MEASURE(tickets) / MEASURE(orders)", "format": "percent"},
    {"name": "seats", "sql": "sum(snapshots.seats)", "over_time": "last"},
    {"name": "big seats", "sql": "sum(snapshots.seats) FILTER (WHERE snapshots.seats > 10)", "over_time": "last"},
    {"name": "closing boxes", "sql": "sum(tallies.boxes)", "over_time": "last"},
    {"name": "opening boxes", "sql": "sum(tallies.boxes)", "over_time": "first"},
    {"name": "visits", "sql": "count(visits.id)"},
    {"name": "large order", "sql": "purchases.amount >= 100"},
    {"name": "size", "sql": "CASE WHEN purchases.amount >= 100 THEN 'large' ELSE 'small' END"},
]
SPACE = {
    "timezone": "Asia/Tokyo",
    "calendar": {"fiscal_year_starts": 2, "week_starts": "sun"},
    "tables": {table: {} for table in COLUMNS} | {"clients": {"columns": {"iban": {"hidden": True}}}},
    "joins": [
        *({"from": f"{table}.client_id", "to": "clients.id"} for table in ("purchases", "tickets", "snapshots")),
        {"from": "items.purchase_id", "to": "purchases.id"},
    ],
    "definitions": DEFINITIONS,
}
JAN, FEB, MAR, APR = (f"2026-0{month}-01" for month in (1, 2, 3, 4))
# Requests, with | for a new line, and their rows in any order.
CASES = {
    "revenue": [(490,)],
    "revenue | BY: region | PERIOD: Q1": [("North", 300), ("South", 50), (None, 50)],
    "revenue | BY: clients | PERIOD: January": [("Ash", 100), ("Ash", 50)],
    "revenue | BY: size | PERIOD: Q1": [("large", 300), ("small", 100)],
    "revenue, orders | BY: month | PERIOD: Q1": [(JAN, 150, 2), (FEB, None, 0), (MAR, 250, 2)],
    "tickets | BY: month": [(JAN, 1), (FEB, 0), (MAR, 2)],
    "tickets | BY: day | PERIOD: 2026-03-01 to 2026-03-02": [(MAR, 0), ("2026-03-02", 1)],
    "tickets | BY: week | PERIOD: 2026-02-28 to 2026-03-07": [("2026-02-22", 0), (MAR, 2)],
    "revenue | BY: quarter | PERIOD: this year": [(JAN, 400), (APR, 30)],
    "revenue | BY: year": [("2025-01-01", 60), (JAN, 430)],
    "revenue | BY: fiscal_quarter | PERIOD: this year": [("2025-11-01", 150), (FEB, 280)],
    "revenue | BY: fiscal_year": [("2025-02-01", 210), (FEB, 280)],
    "tickets per order | BY: region": [("North", 2 / 5), ("South", 0), (None, 0), ("West", None)],
    "revenue, tickets, units, latest order | PERIOD: January": [(150, 1, 13, "2026-01-31")],
    "tickets, units, latest order | PERIOD: January": [(1, 13, "2026-01-31")],
    "revenue per active client | PERIOD: January": [(75,)],
    "mean order | PERIOD: January": [(75,)],
    "active clients, median order | PERIOD: Q1": [(3, 75)],
    "median order | BY: region | PERIOD: Q1": [("North", 150), ("South", 50), (None, 50)],
    "seats | BY: month | PERIOD: Q1": [(JAN, 9), (FEB, None), (MAR, 8)],
    "closing boxes, opening boxes | BY: month": [(JAN, 3, 3), (FEB, 300, 30)],
    "closing boxes | BY: region": [("South", 200), ("North", 100)],
    "seats | BY: region": [("North", 8)],
    "seats, big seats | PERIOD: March": [(8, None)],
    "revenue | WHERE: coupon <> 'SPRING' | PERIOD: January": [(50,)],
    "revenue | WHERE: coupon <> ''": [(100,)],
    "revenue | WHERE: NOT large order | PERIOD: Q1": [(100,)],
    "revenue | WHERE: region <> 'North' OR coupon = 'SPRING'": [(200,)],
    "revenue | WHERE: category = 'Tea'": [(150,)],
    "revenue | WHERE: category = 'Tea' AND quantity > 3": [(50,)],
    "revenue | WHERE: category = 'Tea' AND category = 'Cups'": [(100,)],
    "revenue | WHERE: category IN ('Tea', 'Mugs') AND category IN ('Cups', 'Mugs')": [(None,)],
    "revenue | WHERE: category <> 'Tea' | PERIOD: Q1": [(250,)],
    "revenue | WHERE: items.purchase_id IS NULL": [(90,)],
    "revenue | PERIOD: April | COMPARE: year": [(30, 20, 10, 0.5)],
    "revenue | BY: month | PERIOD: February | COMPARE: previous": [(FEB, None, 150, -150, -1)],
    "revenue | BY: month | PERIOD: March | COMPARE: previous": [(MAR, 250, None, 250, None)],
    "revenue | BY: region | PERIOD: Q1 | SHOW: share | TOP: 1": [("North", 300, 0.75)],
    "orders | PERIOD: Q1 | SHARE WHERE: coupon = 'SPRING'": [(4, 1, 0.25)],
    "revenue | BY: month | PERIOD: Q1 | SHOW: running total": [(JAN, 150, 150), (FEB, None, 150), (MAR, 250, 400)],
    "revenue | BY: month | PERIOD: March | SHOW: share, moving total 3": [(MAR, 250, 1, 400)],
    "revenue | BY: month | PERIOD: this quarter | SHOW: moving average 2": [(APR, 30, 140)],
    "tickets | BY: month, region | PERIOD: February | SHOW: moving total 2": [(FEB, "North", 0, 1)],
    "revenue | BY: region | PERIOD: Q1 | TOP: 2": [("North", 300), ("South", 50), (None, 50)],
    "revenue | BY: clients | BOTTOM: 1": [("Eve", 0)],
    "revenue | BY: month | PERIOD: Q1 | BOTTOM: 1": [(FEB, 0)],
    "revenue | BY: month | PERIOD: Q1 | HAVING: revenue < 200": [(JAN, 150), (FEB, 0)],
    "revenue | BY: region | TOP: 1 by tickets per order": [("North", 390, 2 / 5)],
    "tickets | BY: region | PERIOD: January | TOP: 1 per month": [(JAN, "North", 1)],
    "visits | BY: month": [(MAR, 1), (APR, 2)],
    "visits | BY: day | PERIOD: 2026-04-01": [(APR, 2)],
    "visits | PERIOD: 2026-03-31 23:00 to 2026-04-01 00:30": [(2,)],
}
KINDS = {"INTEGER": Kind.INTEGER, "VARCHAR": Kind.TEXT, "DECIMAL": Kind.DECIMAL, "BOOLEAN": Kind.BOOLEAN}
KINDS |= {"DATE": Kind.DATE, "TIMESTAMP": Kind.TIMESTAMP}


def as_request(case):
    return "MEASURE: " + case.replace(" | ", "\n")


def script_for(engine):
    """The SQL that makes the company's tables."""
    columns = COLUMNS | {"visits": f"id INTEGER, seen {ZONED_TYPES.get(engine, 'TIMESTAMP WITH TIME ZONE')}"}
    moments = [f"'{text}'" for text in VISITS]
    if engine == "trino":
        moments = [f"TIMESTAMP {text}" for text in moments]
    if engine == "mariadb":
        moments = [f"from_unixtime({datetime.fromisoformat(text).timestamp():.0f})" for text in VISITS]
    rows = ROWS | {"visits": ", ".join(f"({id}, {moment})" for id, moment in enumerate(moments))}
    script = ";".join(f"CREATE TABLE {t} ({columns[t]}); INSERT INTO {t} VALUES {rows[t]}" for t in columns)
    return script.replace("DATE '", "'").replace("TIMESTAMP '", "'") if engine == "sqlite" else script


def make_file(folder, engine, script):
    """Make a DuckDB or a SQLite file, and return its path."""
    path = str(folder / f"data.{engine}")
    if engine == "sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    else:
        with duckdb.connect(path) as database:
            database.execute(script)
    return path


class Measured(Dataset):
    """A dataset that checks and runs a query in one call."""

    async def rows(self, text, **parameters):
        return comparable((await self.run(self.check(text, parameters))).rows)


def _dataset(spec, warehouse, catalog, today):
    accepted = {table.key: [column.name for column in table.columns] for table in catalog}
    space = Space(spec, 1, accepted, visibility_of(spec.row_access, spec.row_access))
    dataset = Measured(space, warehouse, catalog, "")
    dataset.clock = datetime.combine(today, time(6), UTC).timestamp
    return dataset


async def open_dataset(data, scratch, today=TODAY, **parts):
    """The data as someone sees it whom every rule of the space names. The caller closes its warehouse."""
    spec = SpaceSpec(name="company", data="${URL}", **parts)
    warehouse = open_warehouse(data, spec.timezone, Limits(), scratch)
    return _dataset(spec, warehouse, await warehouse.describe(spec.tables), today)


def offline(dialect="duckdb", columns=None, today=TODAY, **changes):
    """The company with no data behind it, which is enough to compile and to guard. `columns` adds tables."""
    catalog = []
    for name, listed in (COLUMNS | (columns or {})).items():
        pairs = [column.split() for column in listed.split(", ")]
        described = tuple(Column(column, type, KINDS[type.partition("(")[0]]) for column, type in pairs)
        catalog.append(Table(name, "main", name, described))
    tables = {table.key: {} for table in catalog} | SPACE["tables"] | changes.pop("tables", {})
    spec = SpaceSpec(name="company", data="${URL}", **SPACE | changes | {"tables": tables})
    return _dataset(spec, SimpleNamespace(dialect=dialect), catalog, today)


def comparable(rows):
    """Rows in a fixed order, with every number as a rounded float."""

    def plain(cell):
        with suppress(TypeError, ValueError):
            return round(float(cell) + 1e-11, 8) + 0.0  # Clear of halves, and with no negative zero.
        return cell

    return sorted((tuple(map(plain, row)) for row in rows), key=repr)


async def check_random_requests(company, dataset, seed, count):
    """Hold compiled requests, and the form in which they are stored, against the naive answers."""
    random = Random(seed)
    with_figures = 0
    for _ in range(count):
        request = random_request(company, random)
        expected = comparable(NaiveAnswer(company, request).rows())
        query = dataset.check(str(request))
        assert comparable((await dataset.run(query)).rows) == expected, f"{request}\n{query.compiled.sql}"
        assert dataset.written_out(str(query.compiled.plan.request)) == query.compiled.sql
        with_figures += any(any(row[len(request.by) :]) for row in expected)
    assert with_figures > count / 3
