"""On every server a query reads only what is granted, changes nothing, and can be stopped."""

import asyncio
import secrets
import traceback
from dataclasses import replace

import psutil
import pytest
from sqlalchemy import make_url

from core.errors import AskwellError, OverLimit, QueryFailed, QueryRefused, Unavailable
from core.sql.dialects import DIALECTS, word_set
from core.sql.grant import Grant, GrantedTable
from core.sql.guard import guard
from scripts.testbed.harness import free_port
from tests.support.contract import only

ENDLESS = "numbers a, numbers b, numbers c, numbers d"
EVERYWHERE = [
    "SELECT * FROM salaries",
    "SELECT card_number FROM customers",
    "SELECT * FROM information_schema.tables",
    "SELECT 1; DELETE FROM orders",
    "SELECT * FROM orders FOR UPDATE",
    "SELECT current_user",
    "SELECT version()",
    "SELECT payroll(1)",
]
REFUSED = {
    "postgres": [
        "SELECT query_to_xml('SELECT * FROM salaries', true, true, '')",
        "SELECT set_config('statement_timeout', '0', true)",
        "SELECT pg_catalog.pg_sleep(0)",
        "SELECT * FROM pg_catalog.generate_series(1, 2)",
        "SELECT 'salaries'::regclass",
        "SELECT 'salaries'::pg_catalog.regclass",
        "SELECT NULL::salaries",
        # These would run, and mean something else.
        "SELECT count(*) FROM ONLY orders",
        'SELECT -id AS "Id" FROM orders ORDER BY id',
        'SELECT id % 2 AS "Id" FROM orders GROUP BY "Id"',
        'WITH m AS (SELECT id AS month FROM orders) SELECT -month AS "Month" FROM m ORDER BY month',
        "SELECT 1 OPERATOR(public.+) 2",
        "SELECT E'\\''",
        "SELECT interval '1 day'' + interval ''1 day'",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
        # Each of these is a call, written as a column.
        "SELECT ('timezone'::text).current_setting",
        "SELECT o.payroll FROM orders o",
        "SELECT public.orders.payroll FROM orders",
        "SELECT g.current_setting FROM unnest(ARRAY['timezone']) g",
        "SELECT unnest.current_setting FROM unnest(ARRAY['timezone'])",
        "SELECT (SELECT x FROM (SELECT 1 AS payroll) o, (SELECT o.payroll AS x) y) FROM orders o",
        "SELECT (SELECT 1 FROM (orders o JOIN numbers ON o.payroll > 0) j LIMIT 1) FROM (SELECT 1 AS payroll) o",
        f"SELECT (SELECT {'o' * 63}a.payroll FROM orders {'o' * 63}b LIMIT 1) FROM (SELECT 1 AS payroll) {'o' * 63}a",
    ],
    "mariadb": [
        "SELECT load_file('missing')",
        "SELECT sleep(0)",
        "SELECT get_lock('a', 0)",
        "SELECT @@datadir",
        "SELECT @a := 1",
        "SELECT * FROM orders INTO OUTFILE 'missing/out'",
        "SELECT * FROM mysql.user",
        "SELECT nextval(s)",
    ],
    "trino": [
        "SELECT * FROM system.runtime.queries",
        "SELECT * FROM tpch.tiny.orders",
        "SELECT * FROM TABLE(system.query(query => 'SELECT 1'))",
        'SELECT * FROM "orders$partitions"',
        "SELECT * FROM orders FOR VERSION AS OF 1",
        "WITH FUNCTION f() RETURNS integer RETURN 1 SELECT f()",
        "SELECT current_groups()",
    ],
}


@pytest.mark.parametrize(("kind", "sql"), [(kind, sql) for kind, own in REFUSED.items() for sql in EVERYWHERE + own])
def test_the_guard_refuses(kind, sql):
    columns = {"orders": ("id",), "customers": ("id",), "numbers": ("n",)}
    tables = {name: GrantedTable("public", name, own, ("card_number",)) for name, own in columns.items()}
    with pytest.raises(QueryRefused):
        guard(sql, Grant({"mariadb": "mysql"}.get(kind, kind), "UTC", tables))


@only("postgres")
async def test_whole_rows_and_other_letter_cases_reach_nothing_more(door):
    assert "4111" not in str(await door.rows("SELECT c, row_to_json(c) FROM customers c"))
    assert await door.rows('SELECT o.payroll FROM (SELECT 1 AS "PAYROLL") o') == [(1,)]


async def test_every_allowed_function_is_the_engines_own(server):
    """Else a user's function of that name could stand in for it."""
    facts = DIALECTS[server.pick(postgres="postgres", mariadb="mysql", trino="trino")]
    if server.kind == "mariadb":
        listing = (
            "SELECT function FROM information_schema.sql_functions UNION SELECT word FROM information_schema.keywords"
        )
    else:
        own = "SELECT proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace"
        listing = own if server.kind == "postgres" else "SHOW FUNCTIONS"
    grammar = server.pick(
        postgres="array coalesce current_time current_timestamp greatest grouping least nullif row",
        mariadb="",
        trino="coalesce current_timestamp format grouping if nullif row try",
    )
    built_in = {row[0].lower() for row in server.execute(listing)}
    assert (facts.functions | facts.table_functions) - built_in == word_set(grammar)


@only("postgres", "mariadb")
@pytest.mark.parametrize("sql", ["DELETE FROM salaries", "COMMIT; DELETE FROM salaries"])
async def test_the_connection_would_refuse_a_write_that_passed_the_guard(server, door, sql):
    with pytest.raises(QueryFailed):
        await door.run(replace(door.check("SELECT 1"), sql=sql))
    assert server.execute("SELECT count(*) FROM salaries") == [(1,)]


async def test_a_limit_keeps_outer_conditions_off_the_rows_that_a_filter_removes(server, door):
    # Each form tempts its engine to test the outer condition first.
    test = "NOT IN (SELECT concat('open'" if server.kind == "trino" else "IN (SELECT concat('paid'"
    mine = f"SELECT id FROM orders WHERE (status {test}, substr(name, 99)) FROM customers))"
    trap = "4611686018427387904 * (CASE WHEN id = 3 THEN 2 ELSE 1 END) > 0"  # It overflows on an open order.
    with pytest.raises(QueryFailed):
        await door.rows(f"SELECT id FROM ({mine}) AS t WHERE {trap}")
    sql = f"SELECT id FROM ({mine} LIMIT 4611686018427387903) AS t WHERE {trap} ORDER BY id"
    assert await door.rows(sql) == [(1,), (2,), (4,)]


def endless(door):
    mark = secrets.token_hex(6)
    return mark, door.check(f"SELECT max(a.n + b.n * c.n - d.n) AS x{mark} FROM {ENDLESS}")


async def until(condition):
    async with asyncio.timeout(30):
        while not await asyncio.to_thread(condition):
            await asyncio.sleep(0.1)


async def test_cancelling_stops_the_query_on_the_server(server, door):
    mark, query = endless(door)
    task = asyncio.create_task(door.run(query))
    await until(lambda: server.is_running(mark))
    task.cancel()
    await until(lambda: not server.is_running(mark))  # sooner than the limit of 60 seconds would
    assert await door.rows("SELECT count(*) FROM orders") == [(5,)]


@pytest.mark.parametrize("can_cancel", [True, False])
async def test_the_time_limit_holds_even_when_askwell_cannot_cancel(server, door, connect, monkeypatch, can_cancel):
    monkeypatch.setattr(door.warehouse, "_limits", replace(door.warehouse._limits, query_seconds=1))
    if not can_cancel:
        monkeypatch.setattr(door.warehouse, "_cancel", lambda *_: None)
    mark, query = endless(door)
    with pytest.raises(OverLimit, match="limit of 1 seconds"):
        await door.run(query)
    await until(lambda: not server.is_running(mark))


async def test_a_huge_result_is_cut_off_and_its_query_ended(server, door):
    mark = secrets.token_hex(6)
    result = await door.run(door.check(f"SELECT a.n + b.n + c.n + d.n AS x{mark} FROM {ENDLESS}"), 10)
    assert (len(result.rows), result.truncated) == (10, True)
    await until(lambda: not server.is_running(mark))


async def test_an_export_streams(door, tmp_path):
    query = door.check("SELECT a.n, b.n, lpad('x', 1000, 'x') FROM numbers a, numbers b WHERE b.n < 200")
    process = psutil.Process()
    before = most = process.memory_info().rss
    export = asyncio.create_task(door.warehouse.export(query, tmp_path / "all.csv"))
    while not export.done():
        most = max(most, process.memory_info().rss)
        await asyncio.sleep(0.02)
    assert await export == 200_000
    assert most - before < (tmp_path / "all.csv").stat().st_size / 2


async def test_an_export_past_its_size_leaves_no_file_and_no_query(server, connect, tmp_path):
    door, mark = await connect(server.url, {"numbers": {}}, export_bytes=100_000), secrets.token_hex(6)
    with pytest.raises(OverLimit, match="100 kB"):
        await door.warehouse.export(door.check(f"SELECT a.n + d.n AS x{mark} FROM {ENDLESS}"), tmp_path / "all.csv")
    await until(lambda: not server.is_running(mark))
    assert not (tmp_path / "all.csv").exists()


async def test_the_next_question_sees_current_rows(server, connect):
    server.execute("CREATE TABLE arrivals (n INTEGER)")
    door = await connect(server.url, {"arrivals": {}})
    assert await door.rows("SELECT count(*) FROM arrivals") == [(0,)]
    server.execute("INSERT INTO arrivals VALUES (1)")
    assert await door.rows("SELECT count(*) FROM arrivals") == [(1,)]
    server.execute("DROP TABLE arrivals")  # An open transaction would make this wait.


@only("postgres")
async def test_a_lost_connection_is_an_outage_and_the_next_question_works(server, door):
    mark, query = endless(door)
    task = asyncio.create_task(door.run(query))
    await until(lambda: server.is_running(mark))
    mine = "datname = current_database() AND application_name = 'askwell'"
    server.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {mine}")
    with pytest.raises(Unavailable):
        await task
    assert await door.rows("SELECT count(*) FROM orders") == [(5,)]


async def test_errors_say_whether_they_could_quote_data(door):
    with pytest.raises(QueryFailed, match="missing") as unknown:
        await door.rows("SELECT missing FROM orders")
    with pytest.raises(QueryFailed) as several:
        await door.rows("SELECT (SELECT id FROM orders)")
    assert (unknown.value.may_quote_data, several.value.may_quote_data) == (False, True)


@pytest.mark.parametrize("fault", ["port", "username", "database"])
async def test_no_failure_to_connect_repeats_the_url(server, connect, caplog, fault):
    wrong = {"port": free_port(), "username": "n0body", "database": "n0where"}
    url = make_url(server.url).set(**{fault: wrong[fault]})
    url = url.set(password="s3cret") if server.kind != "trino" or fault == "username" else url
    with pytest.raises(AskwellError) as caught:
        await connect(url.render_as_string(hide_password=False))
    told = "".join(traceback.format_exception(caught.value, limit=0)) + caplog.text
    assert isinstance(caught.value, Unavailable)
    assert [part for part in ("s3cret", "n0body", "n0where", url.host) if part in told] == []
