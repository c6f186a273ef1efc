import json
import time
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

from core.sql.csv_text import csv_text
from core.sql.results import Heading, Kind
from core.sql.values import display, to_cell
from tests.support.value_cases import CASES
from tests.support.warehouses import checked, make, opened

HUGE = 2**127 - 1
UUID_TEXT = "123e4567-e89b-12d3-a456-426614174000"
MENTIONS = ["<!channel>", "<@U00000000>", "<!subteam^S00000000>", "@here"]
CITIES = ["東京", 1, "القاهرة", 2, "חיפה", 3, "São Paulo", 4, "👩‍👩‍👧", 5]
NOTES = [1, "line one\nline two", 2, "a\r\nb", 3, "tab\there", 4, 'say "hi", ok']
NESTED = ["[1,null,3]", '{"price":"1.50","day":"2024-01-02"}', '{"2024-01-02":1}']

# The cells, row after row; how they are shown, where that is not just `str`; and the CSV.
EXPECTED = {
    "decimal_exact": (
        ["12345678901234567.89", "19.90", "0.0000000000"],
        ["12,345,678,901,234,567.89", "19.90", "0.0000000000"],
        "revenue,price,zero\n12345678901234567.89,19.90,0.0000000000\n",
    ),
    "big_integers": (
        [9007199254740993, HUGE],
        ["9007199254740993", f"{HUGE:,}"],
        f"id,huge\n9007199254740993,{HUGE}\n",
    ),
    "float_noise_and_extremes": (
        [0.1 + 0.2, 1.23e-7, 1.5e300],
        ["0.3", "1.23e-07", "1.5e+300"],
        "total,tiny,huge\n0.30000000000000004,1.23e-07,1.5e+300\n",
    ),
    "nan_and_infinity": (
        ["NaN", "Infinity", "-Infinity", None],
        ["NaN", "Infinity", "-Infinity", "NULL"],
        "a,b,c,d\nNaN,Infinity,-Infinity,\n",
    ),
    "uuid": ([UUID_TEXT], None, f"id\n{UUID_TEXT}\n"),
    "intervals": (
        ["01:30:00", "-02:00:00", "1 year 2 months"],
        None,
        "wait,early,tenure\n01:30:00,'-02:00:00,1 year 2 months\n",
    ),
    "timestamp_with_zone": (
        ["2024-02-29 15:30:00+00"],
        ["2024-02-29 15:30:00+00:00"],
        "ordered_at\n2024-02-29 15:30:00+00\n",
    ),
    "date_time_and_naive_timestamp": (
        ["2024-02-29", "23:59:59", "2024-03-01 00:30:00.123456"],
        ["2024-02-29", "23:59:59", "2024-03-01 00:30:00"],
        "d,t,ts\n2024-02-29,23:59:59,2024-03-01 00:30:00.123456\n",
    ),
    "nested_values": (
        NESTED,
        None,
        'xs,s,m\n"[1,null,3]","{""price"":""1.50"",""day"":""2024-01-02""}","{""2024-01-02"":1}"\n',
    ),
    "booleans": ([True, False, None], ["true", "false", "NULL"], "active,churned,unknown\ntrue,false,\n"),
    "awkward_headers": ([1, 2, 3, 4, 5], None, 'order total,select,"a,b""c",<!here>,\'=1+1\n1,2,3,4,5\n'),
    "slack_mentions": (MENTIONS, None, "note\n<!channel>\n<@U00000000>\n<!subteam^S00000000>\n'@here\n"),
    "spreadsheet_formulas": (
        ["=1+1", -5, "+1+1", -6, "-1+1", -7, "@SUM(1,1)", -8],
        None,
        "note,delta\n'=1+1,-5\n'+1+1,-6\n'-1+1,-7\n\"'@SUM(1,1)\",-8\n",
    ),
    "newlines_tabs_quotes": (
        NOTES,
        None,
        'n,note\n1,"line one\nline two"\n2,"a\r\nb"\n3,tab\there\n4,"say ""hi"", ok"\n',
    ),
    "cjk_rtl_emoji": (CITIES, None, "都市,n\n" + ("{},{}\n" * 5).format(*CITIES)),
    "leading_zero_text": (["00123", "1e5"], None, "zip,sku\n00123,1e5\n"),
    "long_only_after_escaping": (["<&>" * 900], None, f"body\n{'<&>' * 900}\n"),
    "very_wide": (
        list(range(1, 61)),
        None,
        "".join(",".join(f"{prefix}{n}" for n in range(1, 61)) + "\n" for prefix in ("c", "")),
    ),
    "empty_result": ([], None, "id,name\n"),
    "aggregate_over_nothing": ([None], ["NULL"], 'revenue\n""\n'),
    "bytes": (["0x00FF"], None, "b\n0x00FF\n"),
    "endless_dates": (["infinity", "9999-12-31", "-infinity"], None, "a,b,c\ninfinity,9999-12-31,-infinity\n"),
    "midnight": (
        ["2026-03-01 00:00:00", "2026-03-01 00:00:00.123456789"],
        ["2026-03-01", "2026-03-01"],
        "a,b\n2026-03-01 00:00:00,2026-03-01 00:00:00.123456789\n",
    ),
    "narrow_numbers": ([0.1, "-0.50", 1200], ["0.1", "-0.50", "1,200"], "a,b,c\n0.1,-0.50,1200\n"),
    "repeated_names": ([1, "", None], ["1", "(empty)", "NULL"], 'name,name,NAME\n1,"",\n'),
}


@pytest.fixture
def host_far_from_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/Los_Angeles")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("name", CASES)
async def test_case(name, tmp_path, host_far_from_utc):
    cells, shown, text = EXPECTED[name]
    async with opened(make(tmp_path / "a.duckdb")) as warehouse:
        result = await warehouse.run(checked(CASES[name]), 100)
    found = [pair for row in result.rows for pair in zip(row, result.columns, strict=True)]
    assert json.dumps([cell for cell, _ in found], allow_nan=False) == json.dumps(cells)
    assert [display(*pair) for pair in found] == (shown or list(map(str, cells)))
    assert csv_text(result) == text


@pytest.mark.parametrize(
    ("first", "second", "kind", "cells"),
    [
        ("1", "NULL", Kind.INTEGER, [1, None]),
        ("1", "9e999", Kind.FLOAT, [1, "Infinity"]),
        ("'2024-02-29'", "NULL", Kind.DATE, ["2024-02-29", None]),
        ("'2024-02-29'", "'2024-03-01T00:30:00Z'", Kind.TIMESTAMP, ["2024-02-29", "2024-03-01T00:30:00Z"]),
        ("'2024-02-29'", "'1234-56-78'", Kind.TEXT, ["2024-02-29", "1234-56-78"]),
        ("1", "'n/a'", Kind.TEXT, [1, "n/a"]),
        ("x'00ff'", "NULL", Kind.OTHER, ["0x00FF", None]),
        ("CAST(x'61e9' AS TEXT)", "NULL", Kind.TEXT, ["a\ufffd", None]),
        ("NULL", "NULL", Kind.TEXT, [None, None]),
    ],
)
async def test_sqlite_kinds_come_from_the_values(tmp_path, first, second, kind, cells):
    async with opened(make(tmp_path / "a.sqlite")) as warehouse:
        result = await warehouse.run(checked(f"SELECT {first} AS v UNION ALL SELECT {second}"), 10)
    assert (result.columns[0].kind, [cell for (cell,) in result.rows]) == (kind, cells)


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (Decimal("1E+3"), 1000),
        (Decimal("NaN"), "NaN"),
        (UUID(UUID_TEXT), UUID_TEXT),
        (timedelta(hours=-2), "-2:00:00"),
        (datetime(2024, 3, 1, tzinfo=UTC), "2024-03-01 00:00:00+00:00"),
        ({date(2024, 1, 2): [Decimal("1.50"), float("nan"), "é"]}, '{"2024-01-02":["1.50","NaN","é"]}'),
    ],
)
def test_values_of_other_drivers(value, cell):
    assert to_cell(value) == cell


@pytest.mark.parametrize(
    ("name", "kind", "cell", "shown"),
    [
        ("orders", Kind.INTEGER, 2024, "2,024"),
        ("order_year", Kind.INTEGER, 2024, "2024"),
        ("year(ordered_at)", Kind.FLOAT, 2024.0, "2024"),
        ("revenue_last_year", Kind.INTEGER, 52024, "52,024"),
        ("month", Kind.INTEGER, 202401, "202401"),
        ("orders_per_month", Kind.INTEGER, 202401, "202,401"),
        ("customerId", Kind.INTEGER, 10452, "10452"),
        ("Order Number", Kind.INTEGER, 10452, "10452"),
        ("number_of_orders", Kind.INTEGER, 10452, "10,452"),
        ("count(order_id)", Kind.INTEGER, 10452, "10,452"),
        ("paid", Kind.INTEGER, -10452, "-10,452"),
        ("x", Kind.FLOAT, 1234567.8912345, "1,234,567.89"),
        ("x", Kind.FLOAT, 122.4194, "122.4194"),
        ("x", Kind.FLOAT, 100 / 3, "33.3333"),
        ("x", Kind.FLOAT, 0.000012345678, "0.00001235"),
        ("x", Kind.FLOAT, 1000.0, "1,000"),
        ("x", Kind.FLOAT, -0.0, "0"),
        ("x", Kind.TEXT, "1234.50", "1234.50"),
        ("x", Kind.TEXT, " \t\u200b", "(blank)"),
        ("x", Kind.TEXT, "NULL", '"NULL"'),
        ("x", Kind.TIMESTAMP, "2024-03-01 00:00:00+05:30", "2024-03-01 00:00:00+05:30"),
        ("x", Kind.TIMESTAMP, "2024-02-29 23:59:59.999999", "2024-02-29 23:59:59"),
    ],
)
def test_display(name, kind, cell, shown):
    assert display(cell, Heading(name, kind)) == shown
