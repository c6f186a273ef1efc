"""DuckDB and SQLite files, from the outside. The other warehouse tests borrow `checked` and `opened`."""

import asyncio
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import date
from decimal import Decimal

import pytest

from core.errors import AskwellError, BadInput, OverLimit, QueryFailed, Unavailable
from core.sql.results import Kind
from core.warehouse import sqlite_file
from core.warehouse.base import ForeignKey, Limits
from core.warehouse.duckdb import file as duck_file
from core.warehouse.sources import open_warehouse
from tests.support.warehouses import ENDLESS, checked, make, opened, rows

pytestmark = pytest.mark.all_cores

# pytest discards the filters that modules set as they are imported.
pytestmark = pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")


LOADER = """
import sys, time, {driver}
for attempts_left in reversed(range({attempts})):
    try:
        connection = {driver}.connect(sys.argv[1])
        connection.execute(sys.argv[2])
        break
    except {driver}.OperationalError:
        if not attempts_left:
            sys.exit()
        time.sleep(0.1)
print("in", flush=True)
sys.stdin.read()
connection.commit()
connection.close()
"""


@contextmanager
def loader(path, sql, attempts=200):
    """A second process that runs `sql` and holds its lock until the block ends. Gives whether it got in."""
    script = LOADER.format(driver="duckdb" if path.suffix == ".duckdb" else "sqlite3", attempts=attempts)
    command = [sys.executable, "-c", script, str(path), sql]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline() == "in\n"


@pytest.fixture(params=["duckdb", "sqlite"])
def path(request, tmp_path):
    return tmp_path / f"s3cret.{request.param}"


async def test_describes_tables_views_and_keys(path):
    make(
        path,
        """CREATE TABLE "Customers" ("Id" INTEGER PRIMARY KEY, email TEXT UNIQUE, joined DATE);
        CREATE TABLE orders (id INTEGER, line INTEGER, customer INTEGER REFERENCES customers, payer INTEGER,
            amount DECIMAL(9, 2), UNIQUE (payer, line), PRIMARY KEY (id, line),
            FOREIGN KEY (PAYER) REFERENCES CUSTOMERS (ID));
        CREATE VIEW emails AS SELECT email FROM customers;
        CREATE TABLE gone (n INTEGER); CREATE VIEW broken AS SELECT n FROM gone; DROP TABLE gone""",
    )
    async with opened(path) as warehouse:
        customers, broken, emails, orders = await warehouse.describe()
    assert (customers.key, customers.schema, customers.name) == ("Customers", "main", "Customers")
    assert [(c.name, c.kind) for c in customers.columns] == [("Id", "integer"), ("email", "text"), ("joined", "date")]
    assert customers.unique == (("Id",), ("email",))
    assert orders.unique == (("id", "line"), ("payer", "line"))
    assert orders.columns[-1].kind is Kind.DECIMAL
    assert set(orders.foreign_keys) == {ForeignKey((name,), "Customers", ("Id",)) for name in ("customer", "payer")}
    assert [column.name for column in emails.columns] == ["email"]
    assert not emails.problem
    assert "gone" in broken.problem


async def test_duckdb_comments_schemas_and_views_of_files(tmp_path):
    (tmp_path / "s3cret.csv").write_text("a\n1\n")
    script = f"""CREATE SCHEMA data; CREATE TABLE data.a (id INT PRIMARY KEY);
        CREATE TABLE data.b (a INT REFERENCES data.a);
        COMMENT ON TABLE data.a IS 'Old'; COMMENT ON COLUMN data.a.id IS 'Its number';
        CREATE VIEW outside AS FROM read_csv('{tmp_path}/s3cret.csv')"""
    async with opened(make(tmp_path / "a.duckdb", script)) as warehouse:
        a, b, outside = await warehouse.describe()
        assert await rows(warehouse, 'SELECT count(*) FROM "data"."a"') == [(0,)]
    assert (a.key, a.comment, a.columns[0].comment) == ("data.a", "Old", "Its number")
    assert b.foreign_keys == (ForeignKey(("a",), "data.a", ("id",)),)
    assert "other files" in outside.problem
    assert "s3cret" not in outside.problem


async def test_sqlite_keys_that_promise_nothing_are_left_out(tmp_path):
    script = """CREATE TABLE t (a TEXT, b INT REFERENCES nowhere (id), c);
        CREATE UNIQUE INDEX partial ON t (a) WHERE b > 0; CREATE UNIQUE INDEX computed ON t (b, lower(a))"""
    async with opened(make(tmp_path / "a.sqlite", script)) as warehouse:
        [table] = await warehouse.describe()
    assert (table.unique, table.foreign_keys) == ((), ())


async def test_odd_and_repeated_column_names(path):
    make(path, """CREATE TABLE t ("order" INT, "Net Sales" INT, "売上" INT); INSERT INTO t VALUES (1, 2, 3)""")
    async with opened(path) as warehouse:
        [table] = await warehouse.describe()
        result = await warehouse.run(checked("""SELECT *, 'a' AS name, 'b' AS name FROM "main"."t" """), 10)
    assert [column.name for column in table.columns] == ["order", "Net Sales", "売上"]
    assert [column.name for column in result.columns] == ["order", "Net Sales", "売上", "name", "name"]
    assert result.rows == ((1, 2, 3, "a", "b"),)


async def test_parameters_are_bound(path):
    sql = "SELECT :text, :amount > 9, :day = '2024-02-29', ':text'"
    async with opened(make(path)) as warehouse:
        sql = sql.replace(" :", " $") if warehouse.dialect == "duckdb" else sql
        found = await rows(warehouse, sql, text="'; --", amount=Decimal("10.5"), day=date(2024, 2, 29))
    assert found == [("'; --", True, True, ":text")]


async def test_only_the_rows_asked_for_are_fetched(path):
    async with opened(make(path)) as warehouse:
        endless = (
            "SELECT * FROM range(1, 1000000000000)" if warehouse.dialect == "duckdb" else ENDLESS + "SELECT n FROM r"
        )
        cut = await warehouse.run(checked(endless), 3)
        whole = await warehouse.run(checked("SELECT id FROM orders ORDER BY id DESC"), 2)
    assert (cut.rows, cut.truncated) == (((1,), (2,), (3,)), True)
    assert (whole.rows, whole.truncated) == (((2,), (1,)), False)


async def test_large_cells_shorten_the_result(tmp_path):
    async with opened(make(tmp_path / "a.duckdb")) as warehouse:
        result = await warehouse.run(checked("SELECT repeat('x', 6000000) FROM range(9)"), 100)
        with pytest.raises(OverLimit, match="One row"):
            await rows(warehouse, "SELECT repeat('x', 21000000)")
    assert (len(result.rows), result.truncated) == (3, True)


async def test_slow_query_is_stopped_while_others_run(path):
    async with opened(make(path), query_seconds=1) as warehouse:
        slow = asyncio.create_task(rows(warehouse, ENDLESS + "SELECT count(*) FROM r"))
        quick = await asyncio.gather(*(rows(warehouse, f"SELECT {n}") for n in range(16)))
        with pytest.raises(OverLimit, match="longer than"):
            await slow
    assert quick == [[(n,)] for n in range(16)]


@pytest.mark.parametrize("delay", [0, 0.2])
async def test_cancelled_query_lets_go_of_the_file(path, delay):
    async with opened(make(path)) as warehouse:
        task = asyncio.create_task(rows(warehouse, ENDLESS + "SELECT count(*) FROM orders CROSS JOIN r"))
        await asyncio.sleep(delay)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        with loader(path, "BEGIN" if warehouse.dialect == "duckdb" else "BEGIN EXCLUSIVE", attempts=30) as got_in:
            assert got_in


async def test_memory_is_limited(path):
    async with opened(make(path), memory_mb=40) as warehouse:
        hungry = {
            "duckdb": "SELECT length(list(i)) FROM range(100000000) t(i)",
            "sqlite": ENDLESS + "SELECT length(group_concat(hex(zeroblob(1000)))) FROM (SELECT n FROM r LIMIT 9000)",
        }
        with pytest.raises(OverLimit, match="40 MB"):
            await rows(warehouse, hungry[warehouse.dialect])
        assert await rows(warehouse, "SELECT count(*) FROM orders") == [(2,)]


async def test_errors_say_whether_they_may_quote_data(path):
    async with opened(make(path)) as warehouse:
        with pytest.raises(QueryFailed, match="nope") as unknown:
            await rows(warehouse, "SELECT nope FROM orders")
        bad_value = "note::INT" if warehouse.dialect == "duckdb" else "json_extract('{}', note)"
        with pytest.raises(QueryFailed, match="private") as quoting:
            await rows(warehouse, f"SELECT {bad_value} FROM orders")
    assert (unknown.value.may_quote_data, quoting.value.may_quote_data) == (False, True)
    assert "SELECT" not in str(unknown.value) + str(quoting.value)


async def test_binder_error_after_a_pivot_may_quote_data(tmp_path):
    async with opened(make(tmp_path / "a.duckdb")) as warehouse:
        with pytest.raises(QueryFailed, match="private") as caught:
            await rows(warehouse, "SELECT privat FROM (PIVOT orders ON note USING count(*))")
    assert caught.value.may_quote_data


async def test_nothing_is_written_and_no_other_file_is_read(path):
    other = make(path.with_stem("other"))
    path.with_name("s3cret.csv").write_text("a\n1\n")
    async with opened(make(path)) as warehouse:
        for sql in ("DELETE FROM orders", f"ATTACH '{other}' AS o", f"SELECT * FROM '{path.with_suffix('.csv')}'"):
            with pytest.raises(AskwellError):
                await rows(warehouse, sql)
        assert await rows(warehouse, "SELECT count(*) FROM orders") == [(2,)]


async def test_two_spaces_on_one_file_keep_their_zones_and_the_lock(tmp_path):
    path = make(tmp_path / "a.duckdb")
    day = "SELECT (TIMESTAMPTZ '2024-03-01 02:00:00+00')::DATE"
    async with opened(path, "America/New_York") as west:
        async with opened(path, "Asia/Tokyo") as east:
            slow = asyncio.create_task(rows(west, ENDLESS + "SELECT count(*) FROM r"))
            assert await rows(west, day) + await rows(east, day) == [("2024-02-29",), ("2024-03-01",)]
        with loader(path, "DELETE FROM orders", attempts=1) as got_in:
            assert not got_in
        slow.cancel()
        await asyncio.wait([slow])


async def test_loader_writes_while_idle(path):
    async with opened(make(path)) as warehouse:
        before = await warehouse.version()
        assert await rows(warehouse, "SELECT count(*) FROM orders") == [(2,)]
        assert await warehouse.version() == before
        with loader(path, "INSERT INTO orders VALUES (3, 'c')") as got_in:
            assert got_in
        assert await rows(warehouse, "SELECT count(*) FROM orders") == [(3,)]
        assert await warehouse.version() != before


async def test_file_replaced_right_after_a_query(path):
    fresh = path.with_stem("fresh")
    with loader(fresh, "CREATE TABLE orders AS SELECT 7 AS id"):
        pass
    async with opened(make(path)) as warehouse:
        assert await rows(warehouse, "SELECT max(id) FROM orders") == [(2,)]
        fresh.replace(path)
        assert await rows(warehouse, "SELECT max(id) FROM orders") == [(7,)]


async def test_commit_in_sqlites_log_changes_the_version(tmp_path):
    path = make(tmp_path / "a.sqlite")
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        async with opened(path) as warehouse:
            before = await warehouse.version()
            writer.execute("DELETE FROM orders")
            assert await warehouse.version() != before
            assert await rows(warehouse, "SELECT count(*) FROM orders") == [(0,)]


async def test_locked_file_is_waited_for_and_then_reported(path, monkeypatch):
    async with opened(make(path)) as warehouse:
        with loader(path, "BEGIN" if warehouse.dialect == "duckdb" else "BEGIN EXCLUSIVE"):
            with monkeypatch.context() as patch, pytest.raises(Unavailable, match="Another program is writing"):
                patch.setattr(duck_file, "LOCK_WAIT_SECONDS", 0.1)
                patch.setattr(sqlite_file, "LOCK_WAIT_SECONDS", 0.1)
                await rows(warehouse, "SELECT count(*) FROM orders")
            waiting = asyncio.create_task(rows(warehouse, "SELECT count(*) FROM orders"))
            await asyncio.sleep(0.1)
        assert await waiting == [(2,)]


@pytest.mark.parametrize(("content", "cause"), [(None, "cannot find"), (b"not a database" * 999, "damaged")])
async def test_missing_or_damaged_file(path, content, cause):
    if content:
        path.write_bytes(content)
    async with opened(path) as warehouse:
        for call in (warehouse.describe, lambda: rows(warehouse, "SELECT * FROM orders")):
            with pytest.raises(Unavailable, match=cause) as caught:
                await call()
            assert "s3cret" not in str(caught.value)
    assert path.exists() == bool(content)


async def test_db_file_may_be_either(path):
    async with opened(make(path).rename(path.with_name("it's #1?.db"))) as warehouse:
        assert warehouse.dialect == path.suffix[1:]
        assert await rows(warehouse, "SELECT count(*) FROM orders") == [(2,)]


@pytest.mark.parametrize(
    ("data", "error"),
    [("nosql://me:s3cret@localhost/db", BadInput), ("{}/s3cret.csv", BadInput), ("{}/s3cret", Unavailable)],
)
def test_other_data_is_refused_without_repeating_it(tmp_path, data, error):
    (tmp_path / "s3cret.csv").write_text("a\n1\n")
    with pytest.raises(error) as caught:
        open_warehouse(data.format(tmp_path), "UTC", Limits(), tmp_path)
    assert "s3cret" not in str(caught.value)
