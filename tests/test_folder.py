import asyncio

import duckdb
import pytest

from core.errors import Unavailable
from tests.test_warehouse import checked, opened, rows

CLEAN = "zip,city,amount,day\n00123,Zoë,1234.50,2024-01-02\n10001,NA,-0.75,2024-03-25\n"
ROWS = [("00123", "Zoë", "1234.50", "2024-01-02"), ("10001", "NA", "-0.75", "2024-03-25")]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def write_parquet(path, value):
    with duckdb.connect() as connection:
        connection.execute(f"COPY (SELECT {value} AS n) TO '{path}' (FORMAT parquet)")


async def read(folder, content):
    write(folder / "sales.csv", content)
    async with opened(folder) as warehouse:
        [table] = await warehouse.describe()
        return table, None if table.problem else await rows(warehouse, 'SELECT * FROM "main"."sales"')


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1),
    "line break in a name": CLEAN.replace("\n", "\r\n").replace("zip", '"zip\n"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234.50", '"1,234.50"'),
    "accountant's minus": CLEAN.replace("-0.75", "(0.75)"),
    "title": "Sales report\nExported,today\n\n" + CLEAN,
    "padded title": "Sales report,,,\n,,,\n" + CLEAN,
    "title of two cells": "Sales report,,,Printed Monday\n\n" + CLEAN,
    "title of three cells": "Sales report,,Printed,Monday\n\n" + CLEAN,
    "long preamble": "Setting,on,,\n" * 15 + CLEAN,
    "comments": "# a remark,,,\n" * 40 + CLEAN,
    "double spacing": CLEAN.replace("\n", "\r\r\n"),
    "currency after": CLEAN.replace(".50", ".50 EUR").replace(".75", ".75 EUR"),
    "currency before": CLEAN.replace("1234", "CHF 1'234").replace("-0.", "CHF -0."),
    "accounting": CLEAN.replace("1234.50", '" $  1,234.50 "').replace("-0.75", " $ (0.75)"),
    "minus before currency": EUROPEAN.replace(",50", ",50 kr").replace("-0,75", "0,75- kr"),
    "year first with points": CLEAN.replace("-01-", ".01.").replace("-03-", ".03."),
    "separator line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n1", "\n\n,,,\n  \n1") + "\n,,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("\n1", "\nzip,city,amount,day\n1"),
    "day first": CLEAN.replace("2024-01-02", "02/01/2024").replace("2024-03-25", "25/03/2024"),
    "month first": CLEAN.replace("2024-01-02", "1/2/2024").replace("2024-03-25", "3/25/2024"),
    "month names": CLEAN.replace("2024-01-02", "2 Jan 2024").replace("2024-03-25", "25 March 2024"),
}


@pytest.mark.parametrize("name", SAME)
async def test_untidy_file_reads_like_a_clean_one(folder, name):
    table, found = await read(folder, SAME[name])
    assert found == ROWS, table.problem
    assert [column.name for column in table.columns] == ["zip", "city", "amount", "day"]
    assert [column.kind for column in table.columns] == ["text", "text", "decimal", "date"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("n\n1\nn/a\n2.0\n", [(1,), (None,), (2,)]),
        ("n\n1.234\n", [("1.234",)]),
        ("n\n1.5e-3\n2\n", [(0.0015,), (2.0,)]),
        ("n\n12345678901234567.89\n", [("12345678901234567.89",)]),
        ("a;b\n1.234;0,5\n", [(1234, "0.5")]),
        ("a,b\n01/02/2024,01/13/2024 1:30 PM\n", [("2024-01-02", "2024-01-13 13:30:00")]),
        ("at\n2024-03-01T00:30:00+09:00\n", [("2024-02-29 15:30:00+00",)]),
        ("invoice_no\n1\n2\nC3\n", [("1",), ("2",), ("C3",)]),
        ("a,b,c\n+33612345678,1e5,TRUE\n", [("+33612345678", "1e5", True)]),
        ("region,2023,2024\nnorth,5,6\n", [("north", 5, 6)]),
        (",name\n0,a\n", [(0, "a")]),
        ("name,note\n#1,'a\n#2,b'\n", [("#1", "'a"), ("#2", "b'")]),
        ("a,b\n", []),
        ("n\n$5.00\n $-   \n$(30.00)\n($2.00)\n", [("5.00",), ("0.00",), ("-30.00",), ("-2.00",)]),
        ("n\n3 Sept 2026\n4 Oct. 2026\n5 September 2026\n", [("2026-09-03",), ("2026-10-04",), ("2026-09-05",)]),
        ("version,release\n1.2.26,2026.01.31\n", [("1.2.26", "2026.01.31")]),
        ("app\n1.2.26\n1.3.10\n2.0.1\n", [("1.2.26",), ("1.3.10",), ("2.0.1",)]),
        ("sort_code,part_no,model\n20-11-26,CAD 100,CAD100\n", [("20-11-26", "CAD 100", "CAD100")]),
        ("plan,$10,$20\nannual,1,2\n", [("annual", 1, 2)]),
        ("mean,50%\n4%,5%\n", [(4, 5)]),
        ("Blocked riders\n\nemail\na@example.com\nb@example.com\n", [("a@example.com",), ("b@example.com",)]),
        ("Riders\nname,city\nAnn,Lyon\n", [("Ann", "Lyon")]),
        ("Riders\nname,fare\nAnn,5\nBob,\nCy,\n", [("Ann", 5), ("Bob", None), ("Cy", None)]),
        ("Riders,\n\nname,note\nAnn,\nBob,\n", [("Ann", None), ("Bob", None)]),
        ("name,,city\nAnn,a,Lyon\nBob,b,Lyon\n", [("Ann", "a", "Lyon"), ("Bob", "b", "Lyon")]),
        ("name,n\na,1999\n\nb,2026\nc,5\n\nd,n/a\ne,7\n", [("a", 1999), ("b", 2026), ("c", 5), ("d", None), ("e", 7)]),
        ("city\nNew\xa0York\n", [("New York",)]),
    ],
)
async def test_values(folder, content, expected):
    table, found = await read(folder, content)
    assert found == expected, table.problem


async def test_units_move_to_the_comment(folder):
    table, found = await read(folder, "price,share,fee\n$5.00,12%,3 EUR\n-$1.50,7%,4 EUR\n")
    assert found == [("5.00", 12, 3), ("-1.50", 7, 4)]
    assert [column.comment for column in table.columns] == ["In $.", "In percent: 12 means 12%.", "In EUR."]


@pytest.mark.parametrize(("late", "kind", "cell"), [("0.5", "decimal", "0.5"), ("007", "text", "007")])
async def test_late_value_decides_the_type(folder, late, kind, cell):
    write(folder / "t.csv", "n,v\n" + "1,1\n" * 300_000 + f"2,{late}\n")
    async with opened(folder) as warehouse:
        assert (await warehouse.describe())[0].columns[1].kind == kind
        assert await rows(warehouse, "SELECT count(*), arg_max(v, n) FROM t") == [(300_001, cell)]


REFUSED = {
    "late word": ("n\n" + "1\n" * 30_000 + "private\n", "data row 30001"),
    "late bytes": (b"n\n" + b"a\n" * 600_000 + b"\xe9\n", "CSV UTF-8"),
    "UTF-16": (CLEAN.encode("utf-16-le").replace(b"\xeb", b"e"), "CSV UTF-8"),
    "day or month": ("day\n01/02/2024\n", "2024-01-31"),
    "both orders": ("day\n13/02/2024\n02/13/2024\n", "data row 2"),
    "no such day": ("day\n2024-02-28\n2024-02-29\n2024-02-30\n", "data row 3"),
    "short years": ("day\n25/03/24\n", "two-digit years"),
    "short years with dashes": ("day\n31-01-26\n01-02-26\n", "two-digit years"),
    "short years with points": ("Lieferung\n1.2.26\n13.10.26\n", "two-digit years"),
    "short years with names": ("day\n3 Sept 26\n", "two-digit years"),
    "two currency codes": ("price\n$5 USD\n$6 CAD\n", "currencies"),
    "no header over amounts": ("private,$10.00\nZoo,$20.00\n", "should name the columns"),
    "no header over dates": ("private,3 Jan 2026\nZoo,4 Jan 2026\n", "should name the columns"),
    "no header over addresses": ("private@example.com\nb@example.com\n", "should name the columns"),
    "commas in one column": ("rider\nprivate, Ann\nJones, Bob\n", "quotes around such values"),
    "unnamed column above a gap": ("name,,city\n\nAnn,annual,Lyon\nBob,day,Nice\nCy,week,Pau\n", "lines 1 and 3"),
    "wide title over a table of text": ("By,Ann,\nFor,March,\n\nname,plan,city\nAnn,annual,Lyon\n", "lines 1 and 4"),
    "title that touches the header": ("List,,Monday\nname,plan,city\nAnn,annual,Lyon\n", "lines 1 and 2"),
    "header of two rows": ("station,rides\n,count\na,1\nb,5\n", "header takes two rows"),
    "note beside the first row": ("name,plan,,\nAnn,a,private,x\nBob,b,,\nCy,c,,\n", "notes beside"),
    "notes beside the last rows": ("name,\nAnn,\nBob,\nCy,private\nDi,x\n", "notes beside"),
    "second table": ("name,n\na,1\nb,5\n\ncity,2026\nprivate,500\n", "second table seems to start on line 5"),
    "second table of text": ("name,plan\na,b\n\nLeft,\nname,reason\nc,d\n", "second table"),
    "second table of numbers": ("name,plan\na,b\nc,d\n\ncity,n\ne,5\n", "second table"),
    "late second table": ("name,n\n" + "a,1\n" * 300_000 + ",\ncity,m\nb,2\n", "line 300003"),
    "wider second table": ("name,n\na,1\nb,2\nc,5\n\nv,w,x,y,z\n" + "1,2,3,4,5\n" * 5, "Keep one table"),
    "long list above a table": ("name\n" + "private\n" * 40 + "\nx,y\n" + "1,2\n" * 50, "Keep one table"),
    "day numbers": ("order_date\n45322\n", "day numbers"),
    "thousands or fraction": ("a;b\nx;1.234\n", "thousands or fractions"),
    "thousands or fraction, with tabs": ("a\tb\nx\t1.234\n", "thousands or fractions"),
    "two currencies": ("price\n$5\n€6\n", "currencies"),
    "extra field": ("Title\n" + CLEAN + "1,private,2,2024-01-01,x\n" + CLEAN[20:], "line 5 does not have one field"),
    "cut short": (CLEAN + "10002,private", "line 4 does not have one field"),
    "open quote": (CLEAN + '1,"private,2,2024-01-01\n' + CLEAN[20:], "quote"),
    "total": (CLEAN + "Total,,1233.75,\n", "count twice"),
    "no header": (CLEAN[20:], "should name the columns"),
    "repeated name": ("a,A\n1,2\n", "own name"),
    "empty": ("\n", "empty"),
}


@pytest.mark.parametrize("name", REFUSED)
async def test_doubtful_file_is_refused_with_its_cause(folder, name):
    content, cause = REFUSED[name]
    table, _ = await read(folder, content)
    assert "sales.csv" in table.problem
    assert cause in table.problem
    assert "private" not in table.problem


async def test_broken_files_leave_the_others_usable(folder):
    write(folder / "good.CSV", CLEAN)
    write(folder / "half.parquet", "PAR1")
    write(folder / "twice.csv", CLEAN)
    write_parquet(folder / "Twice.parquet", 1)
    write(folder / "._good.csv", b"\0")
    async with opened(folder) as warehouse:
        problems = {table.key: table.problem for table in await warehouse.describe()}
        assert await rows(warehouse, "SELECT * FROM GOOD") == ROWS
        with pytest.raises(Unavailable, match=r"Twice\.parquet: twice\.csv would be the same table"):
            await rows(warehouse, "SELECT * FROM twice")
    assert problems.keys() == {"good", "half", "Twice"}
    assert "half.parquet" in problems["half"]
    assert "s3cret" not in str(problems)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
async def test_file_names_are_not_patterns(folder, suffix):
    names = ["a1", "a[1]", "a*", "a?", "n=5", "売上 2024.v2"]
    for n, name in enumerate(names):
        path = folder / f"{name}.{suffix}"
        write(path, f"n\n{n}\n") if suffix == "csv" else write_parquet(path, n)
    async with opened(folder) as warehouse:
        for n, name in enumerate(names):
            assert await rows(warehouse, f'SELECT * FROM "main"."{name}"') == [(n,)]


async def test_linked_parquet_is_read_and_exported(folder, tmp_path):
    write_parquet(tmp_path / "elsewhere.parquet", 7)
    (folder / "t.parquet").symlink_to(tmp_path / "elsewhere.parquet")
    target = tmp_path / "scratch" / "exports" / "t.csv"
    async with opened(folder) as warehouse:
        await warehouse.export(checked("SELECT * FROM t"), target)
    assert target.read_text(encoding="utf-8-sig") == "n\n7\n"


async def test_changed_files_are_seen_and_old_copies_go(folder, tmp_path):
    write(folder / "a.csv", "n\n1\n")
    write_parquet(folder / "b.parquet", 1)
    async with opened(folder) as warehouse:
        before = await warehouse.version()
        assert await rows(warehouse, "SELECT * FROM a, b") == [(1, 1)]
        write(folder / "a.csv", "n\n22\n")
        write_parquet(folder / "b.parquet", 33)
        assert await rows(warehouse, "SELECT * FROM a, b") == [(22, 33)]
        assert await warehouse.version() != before
        assert len(list(tmp_path.glob("scratch/**/*.parquet"))) == 1
        (folder / "a.csv").unlink()
        assert [table.key for table in await warehouse.describe()] == ["b"]
        assert not list(tmp_path.glob("scratch/**/*.parquet"))


async def test_file_is_converted_once_for_everyone(folder, tmp_path):
    write(folder / "sales.csv", CLEAN)
    async with opened(folder) as one, opened(folder) as other:
        found = await asyncio.gather(*(rows(warehouse, "SELECT * FROM sales") for warehouse in [one, other] * 8))
    assert found == [ROWS] * 16
    [copy] = tmp_path.glob("scratch/**/*.parquet")
    written = copy.stat().st_mtime_ns
    async with opened(folder) as later:
        assert await rows(later, "SELECT * FROM sales") == ROWS
    assert copy.stat().st_mtime_ns == written
