"""Grouping by a key, and quotients."""

from dataclasses import replace
from decimal import Decimal

import pytest

from core.access import Visibility
from core.errors import QueryError, QueryFailed
from core.sql.values import to_cell
from tests.support.contract import Door, only

JOINED = "FROM customers c JOIN orders o ON o.customer_id = c.id"


@only("postgres", "mariadb")
@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT concat(c.name, ' ', c.region), sum(amount) {JOINED} GROUP BY c.id ORDER BY 2",
        f"SELECT c.id, name, count(*) {JOINED} GROUP BY 1 ORDER BY region",
        f"SELECT c.id AS customer, name {JOINED} GROUP BY customer HAVING max(amount) > 60 ORDER BY name",
        f"SELECT region, count(*) {JOINED} GROUP BY c.id HAVING region <> 'South' ORDER BY 1",
        f"SELECT o.*, c.name, count(*) {JOINED} GROUP BY o.id, c.id ORDER BY 1",
        f"SELECT c.id, rank() OVER (ORDER BY c.region), sum(amount) {JOINED} GROUP BY c.id ORDER BY 1",
        f"WITH t AS (SELECT name, count(*) AS n {JOINED} GROUP BY c.id) SELECT * FROM t ORDER BY 1",
        "SELECT c.name, count(*) FROM numbers LEFT JOIN customers c ON c.id = n GROUP BY c.id ORDER BY 2, 1",
        "SELECT name, count(*) FROM customers LEFT JOIN orders USING (id) GROUP BY id ORDER BY 1",
        "SELECT * FROM orders GROUP BY id ORDER BY 1",
    ],
)
async def test_a_grouped_key_covers_its_table(server, door, sql):
    assert await door.rows(sql) == [tuple(map(to_cell, row)) for row in server.execute(sql)]


@only("postgres", "mariadb")
@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT o.status {JOINED} GROUP BY c.id",
        f"SELECT c.region {JOINED} GROUP BY c.name",  # Unique, but many rows could have NULL.
        f"SELECT c.region {JOINED} GROUP BY c.id % 2",
        f"SELECT c.card_number {JOINED} GROUP BY c.id",
        "SELECT b.name FROM customers a, customers b GROUP BY a.id",
        "SELECT name FROM (SELECT c.id, o.status AS name FROM customers c, orders o) t GROUP BY id",
    ],
)
async def test_nothing_else_is_covered(door, sql):
    with pytest.raises(QueryError):
        await door.rows(sql)


@only("postgres", "mariadb")
async def test_a_grouped_key_shows_no_hidden_column_or_filtered_row(door):
    space = replace(door.space, reader_visibility=Visibility(filters=(("customers", ("region = 'North'",)),)))
    filtered = Door(space, door.warehouse, door.catalog.values(), "")
    assert await filtered.rows(f"SELECT c.*, count(*) {JOINED} GROUP BY c.id") == [(1, "Alpha Mills", "North", 3)]


@only("postgres")
async def test_subtotals_subqueries_json_and_keys_of_two_columns(server, connect):
    server.execute(
        """CREATE TABLE "Shifts" ("Day" int, desk int, label text, details json, PRIMARY KEY ("Day", desk));"""
        """INSERT INTO "Shifts" VALUES (1, 1, 'early', '{"a": 1}'), (1, 2, 'late', '{"a": 2}')"""
    )
    door = await connect(server.url, {"Shifts": {}, "orders": {}})
    for sql in (
        """SELECT label, details ->> 'a', count(*) FROM "Shifts", orders GROUP BY ("Day", desk) ORDER BY 1""",
        """SELECT desk, label, count(*) FROM "Shifts" GROUP BY "Day", desk, ROLLUP (2) ORDER BY 1, 2""",
        """SELECT label, status FROM "Shifts", orders GROUP BY "Day", desk, ROLLUP (status) ORDER BY 1, 2""",
        """SELECT (SELECT count(*) FROM orders WHERE status > label) FROM "Shifts" GROUP BY "Day", desk ORDER BY 1""",
        """SELECT -desk AS details FROM "Shifts" GROUP BY "Day", desk ORDER BY details""",
    ):
        assert await door.rows(sql) == server.execute(sql), sql
    assert await door.rows("SELECT details FROM Shifts GROUP BY day, desk ORDER BY desk LIMIT 1") == [('{"a": 1}',)]
    for sql in ("SELECT label FROM Shifts GROUP BY day", "SELECT label FROM Shifts GROUP BY ROLLUP (day, desk)"):
        with pytest.raises(QueryFailed, match="GROUP BY"):
            await door.rows(sql)


@only("mariadb")
async def test_an_alias_in_having_is_not_taken_over_by_its_column(door):
    with pytest.raises(QueryFailed, match="GROUP BY"):
        await door.rows("SELECT left(region, 1) AS region FROM customers GROUP BY id HAVING region = 'N'")


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("1.0 * 1 / 30", 1 / 30),
        ("1 / 30.0", 1 / 30),
        ("CAST(1 AS DECIMAL(5, 1)) / 3 / 3 / 3 / 3", 1 / 81),
        ("min(amount) / sum(amount) FROM orders", 10 / 1560.75),
        ("1.0 * length(min(status)) / nullif(sum(id), 0) FROM orders", 4 / 15),
        ("avg(CASE WHEN n < 4 THEN 1.0 ELSE 0 END) FROM numbers", 0.004),
        ("total / 7 FROM (SELECT coalesce(sum(amount), 0) AS total FROM orders) t", 1560.75 / 7),
        ("avg(x) FROM (SELECT 1 AS x UNION ALL SELECT 0.0 UNION ALL SELECT 0) t", 1 / 3),
        ("floor(0.3 / 0.1)", 3),
    ],
)
async def test_a_quotient_of_decimals_keeps_its_fraction(door, sql, expected):
    ((value,),) = await door.rows(f"SELECT {sql}")
    assert float(value) == pytest.approx(expected, rel=1e-8)


@only("postgres", "trino")
async def test_whole_division_and_rounding_keep_their_places(door):
    ((whole, rounded),) = await door.rows("SELECT 7 / 2, round(100.0 / 3, 2)")
    assert (whole, str(Decimal(rounded))) == (3, "33.33")


@only("trino")
async def test_a_widened_quotient_can_be_grouped_by_and_keeps_its_heading(door):
    sql = "SELECT round(id / 4.0, 1) FROM orders WHERE id = 1 GROUP BY round(id / 4.0, 1)"
    result = await door.run(door.check(sql))
    assert (result.columns[0].name, result.rows) == ("round(id / 4.0, 1)", (("0.3",),))
