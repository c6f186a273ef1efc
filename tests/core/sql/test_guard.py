import sqlite3

import duckdb
import pytest

from core.errors import QueryRefused
from core.sql.dialects import DIALECTS
from core.sql.grant import Grant, GrantedTable
from core.sql.guard import Forbidden, guard, parse
from tests.support.guard import BOTH, CASES, ORDINARY, TABLES, cases, check, connect, run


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
