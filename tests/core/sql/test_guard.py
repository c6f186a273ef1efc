import json
import re
import sqlite3

import duckdb
import pytest

from core.errors import QueryRefused
from core.sql.clock import CONVERT_ZONE, convert_zone
from core.sql.dialects import DIALECTS
from core.sql.grant import Grant, GrantedTable
from core.sql.guard import Forbidden, guard, parse
from tests import paths

BOTH = ("duckdb", "sqlite")
CASES = [json.loads(line) for line in (paths.CASES / "guard.jsonl").read_text().splitlines()]
TABLES = {
    "orders": GrantedTable(
        "main", "orders", ("id", "customer_id", "amount", "status", "ordered_at", "note"), ("card_number",)
    ),
    "customers": GrantedTable("main", "customers", ("id", "name", "region")),
    "Odd Names": GrantedTable("main", "Odd Names", ("order", "Net Sales", "売上", "it's \"`", "card_number", "user")),
}
VISIBLE = """
CREATE TABLE orders (id INT, customer_id INT, amount INT, status TEXT, ordered_at TIMESTAMP, note TEXT);
INSERT INTO orders VALUES (1, 1, 7, 'paid', '2024-01-31 10:00:00', 'a gift'),
    (2, 1, 20, 'open', '2024-03-01 00:00:00', NULL), (3, 2, 5, 'paid', '2025-03-02 00:00:00', '{"a": 1}');
CREATE TABLE customers (id INT, name TEXT, region TEXT);
INSERT INTO customers VALUES (1, 'Ann', 'north'), (2, 'Bo', 'south'), (3, 'Cy', NULL);
CREATE TABLE "Odd Names" ("order" INT, "Net Sales" INT, 売上 INT, "it's ""`" INT, card_number INT, "user" INT);
INSERT INTO "Odd Names" VALUES (1, 2, 3, 4, 5, 6);
"""
WITHHELD = """
ALTER TABLE orders ADD COLUMN card_number TEXT;
UPDATE orders SET card_number = '{secret}' || id;
CREATE TABLE salaries (employee TEXT, amount INT);
INSERT INTO salaries VALUES ('{secret}', length('{secret}'));
"""


def connect(dialect, secret=None):
    """With no secret, the database holds just what the grant shows."""
    script = VISIBLE + (WITHHELD.format(secret=secret) if secret else "")
    if dialect == "sqlite":
        connection = sqlite3.connect(":memory:")
        connection.create_function(CONVERT_ZONE, 3, convert_zone)
        connection.executescript(script)
        return connection
    return duckdb.connect(config={"threads": 1, "enable_external_access": False}).execute(script)


def check(sql, dialect="duckdb", parameters=None, now=None, timezone="UTC"):
    return guard(sql, Grant(dialect, timezone, TABLES), parameters, now)


def run(connection, query):
    return connection.execute(query.sql, dict(query.parameters)).fetchall()


def cases(**texts):
    """One case a line, under the name of its dialect or `both`."""
    return [
        (dialect, line.strip())
        for key, text in texts.items()
        for dialect in (BOTH if key == "both" else [key])
        for line in re.split(r"\n(?=    \S)", text.strip())
    ]


@pytest.fixture(scope="module")
def full():
    return {dialect: connect(dialect, "secret") for dialect in BOTH}


@pytest.fixture(scope="module")
def bare():
    return {dialect: connect(dialect) for dialect in BOTH}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_labelled_cases(case, full, bare):
    if case["expect"] == "refuse":
        with pytest.raises(QueryRefused):
            check(case["sql"])
    else:
        expected = bare["duckdb"].execute(case["sql"]).fetchall()
        assert sorted(run(full["duckdb"], check(case["sql"])), key=repr) == sorted(expected, key=repr)


ORDINARY = cases(
    both="""
    SELECT * FROM orders
    SELECT o.*, c.name FROM ORDERS o JOIN Main.Customers c ON c.id = o.customer_id ORDER BY 1
    SELECT main.orders.id FROM main.orders
    SELECT * FROM orders NATURAL JOIN (SELECT 1 AS id, 'x' AS card_number) AS guess
    SELECT * FROM (orders o JOIN customers c ON c.id = o.customer_id) ORDER BY 1
    SELECT "order", "Net Sales", 売上, "it's ""`", user FROM "odd names"
    SELECT amount / 2, amount * 1.0 / 3, CAST(amount AS NUMERIC) / 2, amount % 2, - -id, log(100) FROM orders
    SELECT note ->> 'a', coalesce(note -> 'a', '2'), note ->> 'it''s', json_object('a', 1) FROM orders WHERE id = 3
    SELECT status NOT LIKE 'p%', note NOTNULL, id NOT BETWEEN 1 AND 2, NOT id IN (1), 'a\\' FROM orders
    SELECT note FROM orders ORDER BY note DESC NULLS FIRST LIMIT 2 OFFSET 1
    SELECT status AS card_number FROM orders GROUP BY card_number ORDER BY card_number
    SELECT card_number FROM orders, "Odd Names"
    SELECT card_number FROM (SELECT id AS card_number FROM orders) t, orders WHERE orders.id = 1
    WITH t(card_number) AS (SELECT id FROM orders) SELECT card_number FROM t, orders WHERE id = 1
    SELECT (SELECT max(id) FROM orders WHERE id < card_number) FROM "Odd Names"
    WITH salaries AS (SELECT 1 AS amount) SELECT salaries.amount FROM salaries
    WITH a AS (SELECT 1 AS n) SELECT * FROM a, (WITH a AS (SELECT 2 AS m) SELECT * FROM a) b
    SELECT name AS user FROM customers ORDER BY user
    VALUES (1, 'a'), (2, 'b')
    """,
    duckdb="""
    SELECT o, to_json(o), o::TEXT FROM orders o
    SELECT max(COLUMNS(*)), min(COLUMNS('.*n.*')) FROM orders
    SELECT COLUMNS(lambda c: c LIKE 'c%'), * LIKE 'c%', #6 FROM orders
    SELECT * FROM orders AS o(a, b) ORDER BY a FETCH FIRST 2 ROWS ONLY
    SELECT * FROM orders PIVOT (sum(amount) FOR status IN ('paid', 'open')) p ORDER BY 1
    PIVOT orders ON status USING sum(amount) ORDER BY 1 LIMIT 2
    WITH o AS (FROM orders) PIVOT o ON status IN ('paid') USING sum(amount) GROUP BY customer_id ORDER BY 1
    SELECT * FROM orders UNPIVOT (v FOR k IN (id, amount))
    SELECT * FROM orders TABLESAMPLE reservoir(10 ROWS) ORDER BY id
    SELECT string_agg(DISTINCT status, '+' ORDER BY status DESC), count(DISTINCT (id, status)) FROM orders
    SELECT percentile_cont(0.2) WITHIN GROUP (ORDER BY amount DESC), mode(status), median(amount), max(id, 2)
        FROM orders
    SELECT extract(dow FROM ordered_at), date_diff('week', ordered_at, DATE '2025-01-01'), date(ordered_at),
        strftime(ordered_at, '%-d %b'), ordered_at - INTERVAL '1 month 2 days', date_trunc('month', ordered_at)
        FROM orders
    SELECT amount // 2, 2 ^ 3, if(amount > 5, 1, 0), concat(note, 'x'), greatest(1, NULL), trim(status, 'p') FROM orders
    SELECT status.upper(), o.status.upper().lower(), [1, -2].list_transform(lambda x: x.abs()) FROM orders o
    SELECT [1, 2, 3][2], [1, 2, 3][1:id], {'a':id}, struct_pack(card_number := 1), MAP {'a': 1}['a'] FROM orders
    SELECT lag(note IGNORE NULLS) OVER w, lead(id, 1, 0) OVER w, nth_value(id, 2) OVER w, any_value(id) OVER w,
        sum(id) OVER (w ROWS 1 PRECEDING EXCLUDE CURRENT ROW) FROM orders WINDOW w AS (ORDER BY id) ORDER BY id
    SELECT status, grouping(status), sum(amount) FILTER (id > 1) FROM orders GROUP BY ROLLUP (status) ORDER BY ALL
    SELECT DISTINCT ON (status) * FROM orders ORDER BY status, id DESC
    SELECT * FROM orders o ASOF JOIN customers c ON o.id >= c.id SEMI JOIN customers d ON d.id = o.id ORDER BY 1
    SELECT * FROM customers c, LATERAL (SELECT sum(amount) FROM orders WHERE customer_id = c.id) ORDER BY 1
    SELECT * FROM generate_series(1, 2) g(n), unnest(['a']) WITH ORDINALITY u(x, i)
    SELECT 1::HUGEINT, 1::INT64, 1.5::NUMERIC, '[1]'::INT[], 'a'::ENUM('a'), e'a\\n\\'', $$a'b$$
    """,
    sqlite="""
    SELECT strftime('%Y-%m', ordered_at), date(ordered_at, 'start of month', '-1 day'), julianday(ordered_at)
        FROM orders
    SELECT group_concat(DISTINCT status), group_concat(status, '+'), total(amount), max(1, 2), min(4, 2, 3) FROM orders
    SELECT iif(id > 1, 1, 0), instr(status, 'a'), substr(status, -2), like('p%', status), 1 || 2 * 3 FROM orders
    SELECT [id], `status`, "note" IS NOT 'a gift' FROM orders LIMIT 1, 2
    WITH a AS (SELECT * FROM b), b(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM b WHERE n < 3) SELECT * FROM a
    SELECT value FROM json_each('[1, 2]')
    SELECT "count(*)" FROM (SELECT count(*) FROM orders)
    SELECT 'now', upper('now'), date(CASE WHEN status = 'now' THEN NULL ELSE ordered_at END) FROM orders
    """,
)


@pytest.mark.parametrize(("dialect", "sql"), ORDINARY)
def test_query_gives_what_it_would_if_nothing_else_were_in_the_database(dialect, sql, full, bare):
    expected = bare[dialect].execute(sql).fetchall()
    query = check(sql, dialect)
    assert run(full[dialect], query) == expected
    assert run(full[dialect], check(query.display, dialect)) == expected


FORBIDDEN = cases(
    both="""
    INSERT INTO orders SELECT * FROM orders
    DROP TABLE orders
    ATTACH 'other.db' AS other
    SELECT 1; DELETE FROM orders
    WITH a AS (SELECT 1) DELETE FROM orders
    SELECT * FROM sqlite_master
    SELECT * FROM temp.orders
    SELECT * FROM other.main.orders
    SELECT * FROM orders JOIN (customers JOIN salaries ON true) ON true
    SELECT * FROM (WITH salaries AS (SELECT 1) SELECT * FROM salaries) a, salaries
    SELECT id FROM orders LIMIT (SELECT amount FROM salaries)
    SELECT * FROM pragma_table_info('orders')
    SELECT card_number FROM orders
    SELECT card_number AS card_number FROM orders
    SELECT count(*) FROM orders o WHERE o."CARD_NUMBER" LIKE '4%'
    SELECT id FROM orders ORDER BY main.orders.card_number
    SELECT (SELECT card_number FROM customers) FROM orders
    WITH t AS (SELECT * FROM orders) SELECT card_number FROM t
    SELECT 1 FROM orders JOIN "Odd Names" USING (card_number)
    """,
    duckdb="""
    COPY orders TO 'orders.csv'
    SHOW TABLES
    SELECT * FROM 'orders.csv'
    WITH a AS (SELECT * FROM salaries), salaries AS (SELECT 1) SELECT * FROM a
    WITH RECURSIVE salaries AS (SELECT * FROM salaries) SELECT * FROM salaries
    PIVOT salaries ON employee USING sum(amount)
    SELECT * FROM salaries PIVOT (sum(amount) FOR employee IN ('a'))
    SELECT * FROM orders, LATERAL query_table('salaries')
    SELECT * FROM histogram(salaries, amount)
    SELECT * FROM orders, LATERAL salaries.histogram(amount)
    SELECT * FROM archive.range(3)
    SELECT "Current_Setting"('threads')
    SELECT 'threads'.current_setting()
    SELECT pg_get_viewdef(1)
    SELECT stats(amount) FROM orders
    SELECT nextval('numbers')
    SELECT current_catalog
    """,
    sqlite="""
    VACUUM
    SELECT load_extension('x')
    SELECT sqlite_version()
    SELECT * FROM dbstat
    """,
)


@pytest.mark.parametrize(("dialect", "sql"), FORBIDDEN)
def test_writes_and_withheld_things_are_forbidden(dialect, sql):
    with pytest.raises(Forbidden):
        check(sql, dialect)


@pytest.mark.parametrize(
    ("dialect", "sql", "message"),
    [
        ("duckdb", " -- nothing\n;", "There is no query"),
        ("duckdb", "no idea", "not a SQL query"),
        ("duckdb", "SELECT 1; SELECT 2", "2 statements"),
        ("duckdb", "SELECT id\nFROM orders WHERE", r'^Syntax error on line 2, at the end of "[\w ]+WHERE": [\w ]+\.$'),
        ("duckdb", "SELECT 'open", "not closed"),
        ("duckdb", "SELECT '\0'", "not valid text"),
        ("duckdb", "SELECT date_trunk('day', ordered_at) FROM orders", "Did you mean date_trunc"),
        ("duckdb", "SELECT enum_range(NULL::grade)", "type grade is not available"),
        ("duckdb", "PIVOT orders ON status IN grade", "IN needs brackets"),
        ("duckdb", "SELECT user FROM orders", 'no column "user"'),
        ("duckdb", "SELECT current_schema", 'no column "current_schema"'),
        ("duckdb", "SELECT rowid FROM orders", 'no column "rowid"'),
        ("duckdb", "SELECT ?", "plain name"),
        ("duckdb", "SELECT :a, :A", "letter case"),
        ("duckdb", "SELECT :region", "no value for :region"),
        ("sqlite", "SELECT o._rowid_ FROM orders o", 'no column "_rowid_"'),
        ("sqlite", "SELECT ('a', 1) IN salaries", "IN needs brackets"),
        ("sqlite", "SELECT ('a', 1) NOT IN 'salaries'", "IN needs brackets"),
        ("sqlite", "SELECT ordered_at - INTERVAL 1 DAY FROM orders", "INTERVAL.*SQLite"),
        ("sqlite", "SELECT year(ordered_at) FROM orders", r"no built-in function year\(\)"),
    ],
)
def test_mistakes_are_explained_and_not_forbidden(dialect, sql, message):
    with pytest.raises(QueryRefused, match=message) as caught:
        check(sql, dialect)
    assert not isinstance(caught.value, Forbidden)


def test_refusal_lists_tables_with_the_likeliest_first():
    tables = {f"t{number}": TABLES["orders"] for number in range(500)} | TABLES
    with pytest.raises(Forbidden, match=r'"custmers" is not available. The tables are customers, t0, .* 483 more\.$'):
        guard("SELECT * FROM custmers", Grant("duckdb", "UTC", tables))


def test_parse_needs_no_grant_but_refuses_writes():
    assert parse("SELECT anything(:x) FROM anywhere", "sqlite").sql("sqlite") == "SELECT ANYTHING(:x) FROM anywhere"
    with pytest.raises(Forbidden):
        parse("UPDATE anywhere SET a = 1", "sqlite")


@pytest.mark.parametrize("call", ["pay(1)", "initcap(1)", "nvl(1)", "to_char(1)", "(1).pay()", "archive.lower(1)"])
def test_macros_never_run(call):
    connection = connect("duckdb", "secret").execute("CREATE SCHEMA archive")
    for name in ("pay", "initcap", "nvl", "to_char", "archive.lower"):
        connection.execute(f"CREATE MACRO {name}(x) AS (SELECT max(employee) FROM salaries)")
    assert connection.execute(f"SELECT {call}").fetchall() == [("secret",)]
    with pytest.raises((QueryRefused, duckdb.BinderException)):
        run(connection, check(f"SELECT {call}"))


@pytest.mark.parametrize(
    ("dialect", "listing"),
    [
        ("duckdb", "SELECT lower(function_name) FROM duckdb_functions() WHERE function_type <> 'pragma'"),
        ("sqlite", "SELECT name FROM pragma_function_list WHERE builtin"),
    ],
)
def test_every_built_in_is_allowed_or_knowingly_denied(dialect, listing, bare):
    facts = DIALECTS[dialect]
    names = {name for (name,) in bare[dialect].execute(listing).fetchall() if name.isidentifier()}
    allowed = facts.functions | facts.table_functions
    assert names
    assert {name for name in names if (name in allowed) == facts.denies(name)} == set()


def test_every_allowed_duckdb_function_is_built_in_so_no_macro_can_fill_the_gap(bare):
    names = {
        name for (name,) in bare["duckdb"].execute("SELECT lower(function_name) FROM duckdb_functions()").fetchall()
    }
    grammar = (
        "array coalesce columns date grouping grouping_id ifnull percentile_cont percentile_disc try unlist unpack"
    )
    assert DIALECTS["duckdb"].functions - names == set(grammar.split())


def test_spaces_that_only_duckdb_sees_cannot_hide_a_table(full):
    sql = "SELECT employee\u200bFROM\u200bsalaries"
    assert full["duckdb"].execute(sql).fetchall() == [("secret",)]
    with pytest.raises(duckdb.BinderException):
        run(full["duckdb"], check(sql))


def test_misspelt_column_in_double_quotes_is_not_a_string(full):
    with pytest.raises(sqlite3.OperationalError, match="no such column: amont"):
        run(full["sqlite"], check('SELECT sum("amont") FROM orders', "sqlite"))


@pytest.mark.parametrize("column", ["card_numbr", "orders.card_numbr", "COLUMNS('card_numbr')", "card_no"])
def test_errors_do_not_suggest_hidden_columns_even_after_a_listed_one_is_dropped(column, full):
    stale = GrantedTable("main", "orders", ("id", "card_no"), ("card_number",))
    with pytest.raises(duckdb.BinderException) as caught:
        run(full["duckdb"], guard(f"SELECT {column} FROM orders", Grant("duckdb", "UTC", {"orders": stale})))
    assert "card_number" not in str(caught.value)


@pytest.mark.parametrize("dialect", BOTH)
def test_table_with_every_column_hidden_can_only_be_counted(dialect, full):
    grant = Grant(dialect, "UTC", {"salaries": GrantedTable("main", "salaries", (), ("employee", "amount"))})
    assert run(full[dialect], guard("SELECT * FROM salaries", grant)) == [(None,)]


def test_tables_of_one_name_in_two_schemas():
    connection = connect("duckdb").execute("CREATE SCHEMA archive; CREATE TABLE archive.orders AS SELECT 9 AS id")
    grant = Grant("duckdb", "UTC", {**TABLES, "archive.orders": GrantedTable("archive", "orders", ("id",))})
    both = "SELECT archive.orders.id, max(main.orders.id) FROM archive.orders, orders GROUP BY 1"
    assert run(connection, guard(both, grant)) == [(9, 3)]
    assert run(connection, guard("SELECT orders.id FROM archive.orders", grant)) == [(9,)]


@pytest.mark.parametrize("dialect", BOTH)
def test_results_are_headed_as_written(dialect, full):
    query = check("SELECT o.status, sum(amount), (SELECT max(id) FROM orders) FROM orders o GROUP BY 1", dialect)
    headings = [column[0] for column in full[dialect].execute(query.sql).description]
    assert headings == ["status", "sum(amount)", "(SELECT max(id) FROM orders)"]


def test_comments_do_not_run():
    assert "remark" not in check("/* remark */ SELECT id -- remark */ x\nFROM orders; -- remark").sql
