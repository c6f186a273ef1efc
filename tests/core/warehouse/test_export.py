import asyncio
import csv
import random
import struct

import duckdb
import pytest

from core.errors import OverLimit, QueryFailed
from core.sql.csv_text import csv_text
from tests.support.value_cases import CASES
from tests.support.warehouses import ENDLESS, checked, make, opened

pytestmark = pytest.mark.all_cores

BIG = {"duckdb": "SELECT i, 'some text' FROM range(1000000000000) t(i)", "sqlite": ENDLESS + "SELECT n, 'text' FROM r"}


@pytest.fixture(params=["duckdb", "sqlite"])
def path(request, tmp_path):
    return make(tmp_path / f"a.{request.param}")


@pytest.fixture
def target(tmp_path):
    return tmp_path / "scratch" / "exports" / "it's.csv"


async def assert_same_as_general_path(warehouse, query, target):
    result = await warehouse.run(query, 10_000)
    assert await warehouse.export(query, target) == len(result.rows)
    assert target.read_bytes() == csv_text(result).encode("utf-8-sig")


async def test_duckdb_copy_equals_the_general_path(tmp_path, target):
    async with opened(make(tmp_path / "a.duckdb"), "Asia/Kolkata") as warehouse:
        for sql in [*CASES.values(), "SELECT * FROM test_all_types()", "PIVOT orders ON note USING sum(id) ORDER BY 1"]:
            await assert_same_as_general_path(warehouse, checked(sql), target)
        await assert_same_as_general_path(warehouse, checked('SELECT $a AS "it\'s"', a="=1"), target)


@pytest.mark.parametrize("seed", range(3))
async def test_duckdb_copy_equals_the_general_path_on_random_values(tmp_path, target, seed):
    chance = random.Random(seed)
    pieces = [*"=+-@\t\r\n,;\"'#\\ .e0159é東\0", "-1", "Infinity", "NULL", "e+1"]
    makers = {
        "VARCHAR": lambda: "".join(chance.choices(pieces, k=chance.randrange(5))),
        "DOUBLE": lambda: repr(
            chance.choice([*struct.unpack("d", chance.randbytes(8)), 10.0 ** chance.randint(-9, 22)])
        ),
        "FLOAT": lambda: repr(*struct.unpack("f", chance.randbytes(4))),
        "HUGEINT": lambda: str(chance.randint(-(10**30), 10**30)),
        "DECIMAL(4,4)": lambda: f"{chance.uniform(-0.9, 0.9):.4f}",
        "DECIMAL(30,9)": lambda: f"{chance.uniform(-1, 1) * 10 ** chance.randint(-9, 15):.9f}",
        "INTERVAL": lambda: f"{chance.randint(-20, 20)} months {chance.randint(-9999, 9999)} seconds",
        "TIMESTAMPTZ": lambda: f"{chance.randint(1800, 2100)}-03-10 02:30:00.{chance.randrange(1000)}+00",
    }
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        connection.execute(
            f"CREATE TABLE t AS SELECT {', '.join(f'unnest(?)::{name} AS c{n}' for n, name in enumerate(makers))}",
            [[maker() if chance.random() < 0.9 else None for _ in range(1000)] for maker in makers.values()],
        )
    async with opened(tmp_path / "a.duckdb", "America/New_York") as warehouse:
        for columns in ("*", "c0", "c1", "[c0], {'a': c5}, encode(c0)"):
            await assert_same_as_general_path(warehouse, checked(f"SELECT {columns} FROM t"), target)


@pytest.mark.parametrize(
    ("where", "records"), [("1 = 1", [["'=1+1", "-5", "007", "a\r\nb", "東京", ""]]), ("1 = 0", [])]
)
async def test_export_as_a_spreadsheet_reads_it(path, target, where, records):
    sql = f"""SELECT '=1+1' AS "@a", -5 AS n, '007' AS n, 'a\r\nb' AS "b,c", '東京' AS 都市, NULL AS z WHERE {where}"""
    async with opened(path) as warehouse:
        assert await warehouse.export(checked(sql), target) == len(records)
    with target.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [["\ufeff'@a", "n", "n", "b,c", "都市", "z"], *records]


async def test_order_is_kept_across_threads(tmp_path, target):
    script = "CREATE TABLE t AS SELECT n, 'note ' || n AS note, DATE '2024-01-01' AS day FROM range(600000) t(n)"
    query = checked("SELECT * FROM t ORDER BY n DESC")
    async with opened(make(tmp_path / "a.duckdb", script)) as warehouse:
        assert await warehouse.export(query, target) == 600_000
        result = await warehouse.run(query, 150_000)
    exported = [int(line.partition(",")[0]) for line in target.read_text(encoding="utf-8").splitlines()[1:]]
    expected = list(reversed(range(600_000)))
    assert (exported == expected, [row[0] for row in result.rows] == expected[:150_000]) == (True, True)


async def test_export_may_use_all_the_memory_that_a_query_may(tmp_path, target):
    async with opened(make(tmp_path / "a.duckdb")) as warehouse:
        await warehouse.export(checked("SELECT length(list(i)) AS n FROM range(25000000) t(i)"), target)
    assert target.read_text(encoding="utf-8-sig") == "n\n25000000\n"


@pytest.mark.parametrize("endless", [True, False])
async def test_export_past_the_size_limit_leaves_no_file(path, target, endless):
    async with opened(path, export_bytes=10) as warehouse:
        with pytest.raises(OverLimit, match="larger than the limit of 10 bytes"):
            await warehouse.export(checked(BIG[warehouse.dialect] if endless else "SELECT * FROM orders"), target)
    assert not any(target.parent.iterdir())


async def test_cancelled_export_leaves_no_file(path, target):
    async with opened(path) as warehouse:
        task = asyncio.create_task(warehouse.export(checked(BIG[warehouse.dialect]), target))
        while not (target.exists() or task.done()):
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    assert not any(target.parent.iterdir())


async def test_export_that_fails_late_leaves_no_file(path, target):
    numbers = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 50) "
    async with opened(path) as warehouse:
        with pytest.raises(QueryFailed, match=r"(?i)overflow"):
            await warehouse.export(
                checked(numbers + "SELECT abs(-9223372036854775807 - CAST(n = 50 AS INT)) FROM r"), target
            )
    assert not any(target.parent.iterdir())


async def test_duckdb_writes_only_to_the_exports_folder(tmp_path):
    async with opened(make(tmp_path / "a.duckdb")) as warehouse:
        with pytest.raises(QueryFailed, match="outside"):
            await warehouse.export(checked("SELECT 1"), tmp_path / "elsewhere.csv")
