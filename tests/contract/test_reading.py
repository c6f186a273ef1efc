"""Every server describes its tables, and gives exact answers to what was written."""

from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from core.errors import QueryFailed, QueryRefused
from core.sql.results import Kind
from core.warehouse.base import ForeignKey
from tests.support.contract import only

AWKWARD = ["O'Beta", "back\\slash\\", "\\' OR 1=1 -- ", "100% %s %% %(a)s ? :a", 'a"b`c', "two\nlines", "売上🙂", ""]


async def test_tables_come_with_kinds_comments_and_keys(server, door):
    orders = door.catalog["orders"]
    assert [column.kind for column in orders.columns] == ["integer", "integer", "decimal", "text", "date"]
    assert orders.comment == "One row per order."
    assert [column.name for column in door.catalog["paid"].columns] == ["id", "amount"]
    if server.kind != "trino":
        assert door.catalog["customers"].unique == (("id",), ("name",))
        assert orders.foreign_keys == (ForeignKey(("customer_id",), "customers", ("id",)),)


async def test_a_table_that_is_not_listed_is_named_but_not_read(door):
    assert door.catalog["salaries"].columns == ()


@only("postgres")
@pytest.mark.filterwarnings("ignore:Did not recognize type")
async def test_postgres_has_more_kinds_of_table_and_key(server, connect):
    server.execute(
        "CREATE TYPE mood AS ENUM ('good'); CREATE DOMAIN euros AS numeric; CREATE SCHEMA archive;"
        'CREATE TABLE archive.orders ("ID" int, mood mood, due euros, tags text[], at point, "Name" text, name text);'
        'CREATE UNIQUE INDEX ON archive.orders ("ID") WHERE due > 0;'
        "CREATE UNIQUE INDEX ON archive.orders (due, lower(name));"
        "INSERT INTO archive.orders VALUES (2, 'good', 1, NULL, NULL, 'upper', 'lower');"
        "CREATE MATERIALIZED VIEW archive.frozen AS SELECT 1 AS n"
    )
    door = await connect(server.url, {"orders": {}, "archive.orders": {}, "archive.frozen": {}})
    old = door.catalog["archive.orders"]
    assert ([column.kind for column in old.columns[:4]], old.unique) == (["integer", "text", "decimal", "other"], ())
    sql = 'SELECT o.ID, a.id, a."Name", a.name, n FROM orders o JOIN archive.orders a ON a.id = o.id, archive.frozen'
    assert await door.rows(sql) == [(2, 2, "upper", "lower", 1)]


@only("mariadb")
async def test_a_broken_view_leaves_the_other_tables_usable(server, connect):
    server.execute("CREATE TABLE gone (n INTEGER); CREATE VIEW broken AS SELECT n FROM gone; DROP TABLE gone")
    door = await connect(server.url, {"orders": {}, "broken": {}})
    assert (list(door.tables), list(door.unreadable)) == (["orders"], ["broken"])


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT * FROM customers WHERE id = 3", [(3, "Gamma 100%", "São Paulo")]),
        ("SELECT sum(O.Amount) AS Total FROM ORDERS o ORDER BY TOTAL", [("1560.75",)]),
        ('SELECT "Net Sales", "order", "100%", camelcase, 売上 FROM ledger', [(7, 1, 2, "x", 3)]),
        ('SELECT status AS "Status", sum(id) AS "Id" FROM orders GROUP BY status ORDER BY "Id" LIMIT 1', [("paid", 7)]),
        ("WITH Salaries AS (SELECT 1 AS N) SELECT s.n FROM SALARIES S", [(1,)]),
        ("SELECT count(*) FILTER (WHERE status = 'open'), sum(id) FILTER (WHERE id > 3) FROM orders", [(2, 9)]),
        ("SELECT count(DISTINCT customer_id) FILTER (WHERE status = 'paid') FROM orders", [(2,)]),
        ("SELECT id FROM customers WHERE name LIKE 'Gamma%' AND id % 2 = 1", [(3,)]),
        ("SELECT extract(year FROM ordered_at) FROM orders WHERE ordered_at < DATE '2025-02-01'", [(2025,)]),
        ("SELECT id, rank() OVER (ORDER BY amount DESC) FROM paid ORDER BY 1 LIMIT 1", [(1, 3)]),
        ("SELECT o.n FROM (SELECT count(o.id) AS n FROM orders o) o", [(5,)]),
        ("SELECT c.name, c.name FROM customers c WHERE id IN (SELECT min(id) FROM orders)", [("Alpha Mills",) * 2]),
        ("WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT r.n + 1 FROM r WHERE n < 3) SELECT max(n) FROM r", [(3,)]),
        ("SELECT DECIMAL '1.25' * 2, CAST(1 AS DECIMAL(38, 20)) /*! + 1 */", [("2.50", "1." + "0" * 20)]),
    ],
)
async def test_common_sql_means_the_same_everywhere(door, sql, rows):
    assert await door.rows(sql) == rows
    await door.try_out(sql)


@only("postgres")
@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("WITH m AS (SELECT ordered_at::date FROM orders) SELECT min(m.ordered_at) FROM m", "2025-01-15"),
        ("SELECT sum(m.amount) FROM (SELECT (o.amount::int)::bigint FROM orders o) m", 1561),
        ("WITH m AS (SELECT status, count(*) FROM orders GROUP BY 1) SELECT max(m.count) FROM m", 3),
        ("SELECT m.sum FROM (SELECT sum(id) FILTER (WHERE id > 3)::int FROM orders) m", 9),
        ("SELECT max(m.rank) FROM (SELECT rank() OVER (ORDER BY id) FROM orders UNION SELECT 0) m", 5),
        ("SELECT max(m.extract) FROM (SELECT extract(year FROM ordered_at) FROM orders) m", 2026),
    ],
)
async def test_postgres_names_a_result_after_its_column_or_function(door, sql, value):
    assert await door.rows(sql) == [(value,)]


IDIOMS = {
    "postgres": [
        ("interval '14 months', 'infinity'::date, '\\x00ff'::bytea", ("1 year 2 mons", "infinity", "0x00FF")),
        ("'NaN'::numeric, 0.1::float8 + 0.2, 2 ^ 3, 7 / 2", ("NaN", 0.1 + 0.2, 8.0, 3)),
        ("'[0.12345678901234567890123]'::jsonb, ARRAY[1, 2]", ("[0.12345678901234567890123]", "[1,2]")),
        ("""'{"0": 1}'::jsonb ->> '0', '[5]'::json ->> 0, '{"a": {"b": 2}}'::jsonb #>> '{a,b}'""", ("1", "5", "2")),
        ("date_trunc('month', DATE '2026-03-15' - interval '1 month')::date", ("2026-02-01",)),
        (
            "(DATE '2026-03-15' + interval (1 + 1) day)::date, 'a' ~* 'A', 'a' < 'B' COLLATE \"C\"",
            ("2026-03-17", True, False),
        ),
        ("sum(g.n), string_agg(j.key, ',') FROM generate_series(1, 2) g(n), jsonb_each('{\"a\": 1}') j", (3, "a,a")),
        ("u.x, u.n FROM unnest(ARRAY['a']) WITH ORDINALITY u(x, n)", ("a", 1)),
        ("percentile_cont(0.5) WITHIN GROUP (ORDER BY id) FROM orders", (3.0,)),
    ],
    "mariadb": [
        ("CAST(18446744073709551615 AS UNSIGNED), x'00ff', 1 / 30000", (2**64 - 1, "0x00FF", "0.000033333333")),
        ("timestampdiff(day, '2026-03-01', '2026-03-15'), 'ab' REGEXP 'b$', 'a' NOT REGEXP 'b'", (14, 1, 1)),
        ("date_format(date_sub('2026-03-15', INTERVAL 1 MONTH), '%Y-%m')", ("2026-02",)),
        ("group_concat(DISTINCT status ORDER BY status SEPARATOR '; ') FROM orders", ("open; paid",)),
        ("length(group_concat(repeat('x', 2000) SEPARATOR '')) FROM numbers", (2_000_000,)),
        (
            "(WITH RECURSIVE r AS (SELECT 1 AS n UNION SELECT n + 1 FROM r WHERE n < 5000) SELECT max(n) FROM r)",
            (5000,),
        ),
        ("'a_c' LIKE 'a\\_c', 'abc' LIKE 'a\\_c', 'it\\'s'", (1, 0, "it's")),
    ],
    "trino": [
        ("INTERVAL '14' MONTH, X'00ff', 7 / 2, nan()", ("14 months", "0x00FF", 3, "NaN")),
        ("TIMESTAMP '2026-03-01 10:00:00.123456', ARRAY[4, 5][1]", ("2026-03-01 10:00:00.123456", 4)),
        (
            "date_add('day', -1, DATE '2026-03-01'), DATE '2026-03-01' + INTERVAL (1 + 1) DAY",
            ("2026-02-28", "2026-03-03"),
        ),
        ("transform(ARRAY[1], x -> x + 1), try(1 / 0), try_cast('a' AS INTEGER)", ("[2]", None, None)),
        ("sum(u.x) FROM UNNEST(sequence(1, 3)) AS u(x)", (6,)),
    ],
}


@pytest.mark.parametrize(
    ("server", "sql", "row"), [(kind, *case) for kind, cases in IDIOMS.items() for case in cases], indirect=["server"]
)
async def test_an_engine_keeps_its_idioms_and_its_exact_values(door, sql, row):
    assert await door.rows(f"SELECT {sql}") == [row]


async def test_an_empty_result_has_its_headings(door):
    result = await door.run(door.check('SELECT id, amount AS "Net Sales" FROM orders WHERE id < 0'))
    assert ([column.name for column in result.columns], result.rows) == (["id", "Net Sales"], ())


async def test_results_have_kinds(door):
    result = await door.run(door.check("SELECT id, amount, status, ordered_at, current_timestamp FROM orders"))
    assert [c.kind for c in result.columns] == [Kind.INTEGER, Kind.DECIMAL, Kind.TEXT, Kind.DATE, Kind.TIMESTAMP]


@pytest.mark.parametrize("text", AWKWARD)
async def test_any_text_survives_as_a_parameter_and_as_a_literal(door, text):
    query = door.check("SELECT :a AS a, ':a 5% ?' AS b, concat(:a, '') AS c", {"a": text})
    assert (await door.run(query)).rows == ((text, ":a 5% ?", text),)
    assert await door.rows(query.display) == [(text, ":a 5% ?", text)]


async def test_parameters_of_every_type_are_bound(door):
    sql = (
        "SELECT id, 1 -:minus FROM orders WHERE ordered_at - INTERVAL :days DAY > :day AND amount > :least "
        "AND (id > 0) = :yes ORDER BY id LIMIT :most"
    )
    values = {"minus": -1, "days": 1, "day": date(2026, 2, 28), "least": Decimal("9.99"), "yes": True, "most": 1}
    assert await door.rows(sql, **values) == [(4, 2)]
    await door.try_out(sql, values)


@pytest.mark.parametrize("zone", ["Pacific/Pago_Pago", "Pacific/Tongatapu"])  # never on the same day
async def test_today_is_the_spaces(server, connect, zone):
    door = await connect(server.url, {"numbers": {}}, zone)
    before = datetime.now(ZoneInfo(zone)).date()
    ((today,),) = await door.rows("SELECT current_date")
    assert date.fromisoformat(today) in (before, datetime.now(ZoneInfo(zone)).date())


@only("mariadb")
async def test_mysql_does_not_guess(door):
    with pytest.raises(QueryFailed, match="GROUP BY"):
        await door.rows("SELECT status, amount FROM orders GROUP BY status")
    for sql in ("SELECT name || region FROM customers", "SELECT count(*) FROM orders FULL JOIN paid USING (id)"):
        with pytest.raises(QueryRefused):
            await door.rows(sql)


class Lookalike(PGDialect_psycopg):
    """Materialize speaks PostgreSQL's protocol, and Askwell has no code for it."""

    name = "materialize"
    supports_statement_cache = False


@only("postgres")
async def test_another_dialect_works_through_the_shared_path(server, connect):
    registry.register("materialize", __name__, "Lookalike")
    door = await connect(server.url.replace("postgresql", "materialize", 1), timezone="Pacific/Tongatapu")
    sql = "SELECT round(sum(o.Amount), 1), '%' FROM Orders o WHERE status = :status"
    assert await door.rows(sql, status="paid") == [("1500.5", "%")]
    assert str(datetime.now(ZoneInfo("Pacific/Tongatapu")).year) in door.check("SELECT current_date").sql
    for sql in ("SELECT to_char(1, '9')", "SELECT o.payroll FROM orders o", "SELECT card_number FROM customers"):
        with pytest.raises(QueryRefused):
            await door.rows(sql)
