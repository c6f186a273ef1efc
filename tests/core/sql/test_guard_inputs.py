"""Parameters, the clock, and the size of a query."""

import time
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from core.errors import QueryRefused
from tests.support.guard import BOTH, check, connect, run
from tests.support.warehouses import make, opened


@pytest.fixture(scope="module")
def full():
    return {dialect: connect(dialect, "secret") for dialect in BOTH}


@pytest.mark.parametrize("dialect", BOTH)
def test_parameters_are_bound_and_only_shown_in_place(dialect, full):
    sql = "SELECT id, ':from' FROM orders WHERE status <> :order AND id BETWEEN :from AND :end ORDER BY 1 LIMIT :limit"
    used = {"order": "x' OR 'a' = 'a", "from": 2, "end": 9, "limit": 1}
    query = check(sql, dialect, {**used, "spare": 0})
    assert query.parameters == used
    assert "x'" not in query.sql
    assert run(full[dialect], query) == run(full[dialect], check(query.display, dialect)) == [(2, ":from")]


@pytest.mark.parametrize(
    ("sql", "value", "expected"),
    [
        ("DATE '2024-01-10' - INTERVAL (:x) DAY", 3, datetime(2024, 1, 7)),
        ("DATE '2024-01-10' + INTERVAL :x MONTH", -1, datetime(2023, 12, 10)),
        (":x + 1", date(2024, 2, 28), date(2024, 2, 29)),
        ("1 -:x", Decimal("-0.10"), Decimal("1.10")),
        (":x::TEXT", -5, "-5"),
        ("NOT :x", True, False),
    ],
)
def test_parameters_keep_their_type(sql, value, expected, full):
    query = check(f"SELECT {sql}", parameters={"x": value})
    assert run(full["duckdb"], query) == run(full["duckdb"], check(query.display)) == [(expected,)]


EVENING = datetime(2026, 2, 28, 20, 30, tzinfo=UTC)  # already 1 March in Tokyo


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("duckdb", "current_date", date(2026, 3, 1)),
        ("duckdb", "today() - 1", date(2026, 2, 28)),
        ("duckdb", "epoch(now())", EVENING.timestamp()),
        ("duckdb", "localtimestamp", datetime(2026, 3, 1, 5, 30)),
        ("sqlite", "current_date", "2026-03-01"),
        ("sqlite", "current_timestamp", "2026-03-01 05:30:00"),
        ("sqlite", "date()", "2026-03-01"),
        ("sqlite", "strftime('%m')", "03"),
        ("sqlite", "date('NOW', 'start of month', '-1 month')", "2026-02-01"),
        ("sqlite", "date(coalesce(NULL, 'now'))", "2026-03-01"),
        ("sqlite", "datetime('now', 'localtime')", "2026-03-01 05:30:00"),
        ("sqlite", "datetime(0, 'unixepoch', 'localtime')", "1970-01-01 09:00:00"),
        ("sqlite", "unixepoch()", EVENING.timestamp()),
        ("sqlite", "strftime('%s', 'now', '-1 day') + 86400", EVENING.timestamp()),
        ("sqlite", "datetime(unixepoch('now'), 'unixepoch', 'localtime')", "2026-03-01 05:30:00"),
    ],
)
def test_the_present_is_the_spaces(dialect, sql, expected, full):
    query = check(f"SELECT {sql}", dialect, now=EVENING, timezone="Asia/Tokyo")
    assert run(full[dialect], query) == [(expected,)]
    assert "2026" not in query.display


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("datetime('2026-06-30 22:30:00', 'localtime')", "2026-07-01 00:30:00"),
        ("datetime('2026-01-31 22:30:00', 'LocalTime')", "2026-01-31 23:30:00"),
        ("date(1782858600, 'unixepoch', 'localtime', 'start of month')", "2026-07-01"),
        ("strftime('%H:%M:%f', '2026-01-01 10:00:00.125', '+6 months', 'localtime')", "12:00:00.125"),
        ("datetime('2026-01-01 00:00:00', 'utc')", "2025-12-31 23:00:00"),
        ("datetime('2026-01-01', 'localtime', '+6 months', 'utc')", "2026-06-30 23:00:00"),
        ("datetime(strftime('%s', 'now', 'start of month'), 'unixepoch')", "2026-09-30 22:00:00"),
        ("datetime(strftime('%s', 'now', '-2 hours'), 'unixepoch')", "2026-10-24 23:30:00"),
        ("date('9999-12-31 23:59:59', 'localtime')", "9999-12-31"),
        ("date('soon', 'localtime')", None),
    ],
)
async def test_sqlite_converts_each_time_by_the_offset_of_its_own_date(sql, expected, tmp_path):
    repeated_hour = datetime(2026, 10, 25, 1, 30, tzinfo=UTC)
    query = check(f"SELECT {sql}", "sqlite", now=repeated_hour, timezone="Europe/Paris")
    async with opened(make(tmp_path / "empty.sqlite", "CREATE TABLE t (n INT)")) as warehouse:
        assert (await warehouse.run(query, 1)).rows == ((expected,),)


def test_sqlite_reads_the_real_clock_in_the_spaces_zone(full):
    zone = "Pacific/Kiritimati"
    [(text,)] = run(full["sqlite"], check("SELECT datetime('now')", "sqlite", timezone=zone))
    assert abs(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)) - datetime.now(UTC)) < timedelta(minutes=1)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT 1" + " " * 100_000, "limit is 100,000"),
        ("SELECT " + "(" * 5_000 + "1" + ")" * 5_000, "nested too deeply"),
        ("SELECT * FROM (" * 500 + "SELECT 1" + ")" * 500, "nested too deeply"),
        ("SELECT 1" + " - 1 + 1" * 500, "nested too deeply"),
        ("SELECT " + "struct(" * 25 + "1" + ")" * 25, "nested too deeply"),
        ("SELECT 1 FROM orders" + " JOIN orders" * 40, "nested too deeply"),
        ("SELECT 1 FROM orders" + ", orders" * 600, "more than 500 tables"),
    ],
    ids=lambda text: text[:24],
)
def test_outsized_queries_are_refused_quickly(sql, message):
    started = time.process_time()
    with pytest.raises(QueryRefused, match=message):
        check(sql)
    assert time.process_time() - started < 2


def test_long_flat_queries_run(full):
    tests = " OR ".join(f"id = {number}" for number in range(3, 500))
    assert run(full["duckdb"], check(f"SELECT id FROM orders WHERE {tests}")) == [(3,)]
    assert len(run(full["duckdb"], check(" UNION ALL ".join(["SELECT id FROM customers"] * 150)))) == 450
