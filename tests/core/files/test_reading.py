"""What the reader assumes or leaves out, and that it says so."""

import pytest

from core.files.notes import sentences
from tests.support.files import CASES, read, write
from tests.support.warehouses import opened, rows

SALES = "a,100|b,250|c,400"


async def read_lines(folder, lines):
    """The table, its rows and its notes. A bar ends a line."""
    table, found = await read(folder, lines.replace("|", "\n") + "\n")
    assert not table.problem
    return table, found, sentences(table.file.notes)


@pytest.mark.parametrize(
    ("name", "select", "expected", "note"),
    [
        ("tab", "sum(amount) FILTER (state = 'paid')", (34,), ""),
        ("quote_tab", "sum(amount)", ("-1117.14",), ""),
        ("thousands", "sum(people)", (34324,), "In people, a comma is read as marking thousands"),
        ("short_year", "min(day)", ("2026-01-21",), "In day, the last two digits of a date are read as a year"),
        ("encoding", 'sum(Betrag), max("Empfänger")', ("-86.26", "Müller Bau"), "read as Windows-1252"),
    ],
)
async def test_ordinary_exports(folder, name, select, expected, note):
    write(folder / "t.csv", (CASES / f"{name}.csv").read_bytes())
    async with opened(folder) as warehouse:
        [table] = await warehouse.describe()
        assert await rows(warehouse, f"SELECT {select} FROM t") == [expected]
    said = sentences(table.file.notes)
    assert note in said if note else said == ""


@pytest.mark.parametrize(
    ("encoding", "header", "value"),
    [("cp932", "店舗,売上", "東京"), ("gb18030", "门店,销售额", "北京"), ("cp1252", "item,price", "Tea at £5")],
)
async def test_short_files_in_other_encodings(folder, encoding, header, value):
    table, found = await read(folder, f"{header}\r\n{value},5\r\n".encode(encoding))
    assert found == [(value, 5)] and [column.name for column in table.columns] == header.split(",")


async def test_a_late_accent_decides_the_encoding(folder):
    write(folder / "t.csv", b"name\n" + b"Ann\n" * 100_000 + "Müller\n".encode("cp1252"))
    async with opened(folder) as warehouse:
        assert await rows(warehouse, "SELECT max(name) FROM t") == [("Müller",)]


@pytest.mark.parametrize("cell", ["x" * 3_000_000, '"' + "x\n" * 1_500_000 + '"'], ids=["one line", "many lines"])
async def test_a_huge_cell_is_refused_with_its_line(folder, cell):
    table, _ = await read(folder, f"name,n\na,1\n{cell},2\nb,3\n")
    assert "line 3 is longer than 2 MB" in table.problem


@pytest.mark.parametrize(
    ("lines", "total", "place"),
    [
        *(
            (f"{SALES}|{last}", 750, "data row 4")
            for last in [
                *("Total,750", "Total,9000", "Total H1,751", "Network,750", "All stations,750", "3 stations,750"),
                *(",750", "Average,250", "Avg. per shop,250", "Maximum,400", "Count,3", "合計,750"),
            ]
        ),
        (f"{SALES}|Mean,250|Median,250|Max,400|Std dev,150", 750, "data rows 4, 5, 6 and 7"),
        (f"{SALES}||Total,750|Weighted average,263.5", 750, "data rows 4 and 5"),
        ("a,1|b,1|c,2|Average,1.33", 4, "data row 4"),
        ("a,10|b,25|c,40|Total H1,90", 75, "data row 4"),
        (f"{SALES}|Average,250|d,5", 755, "data row 4"),
        ("Poor,3|Good,10|Average,20|Total,33", 33, "data row 4"),
        ("Total,3|a,1|b,2", 3, "data row 1"),
        ("a,1|b,2|Subtotal,3|c,4|d,5", 12, "data row 3"),
        ("a,1|a,2|a Total,3|b,4|b Total,4|c,5", 12, "data rows 3 and 5"),
        ("a,10|b,20|Q1 total,30|c,5|d,6|Q2 total,11|H1 total,41|e,7", 48, "data rows 3, 6 and 7"),
        ("a,10|b,20|Average,15|c,4|d,8|Average,6", 42, "data rows 3 and 6"),
        ("2023,100|2024,250|2025,400|,750", 750, "data row 4"),
        ("2026-01-01,100|2026-01-02,250|Average,999", 350, "data row 3"),
        ("a,100|Total Wine,30|Max,20|c,400|Total,550", 550, "data row 5"),
        ("a,100|b,250|Max,20|Total,370", 370, "data row 4"),
    ],
)
async def test_summary_rows_are_left_out(folder, lines, total, place):
    _, found, said = await read_lines(folder, f"name,amount|{lines}")
    assert sum(amount for _, amount in found) == total
    assert f"nothing counts twice ({place})" in said


@pytest.mark.parametrize(
    ("lines", "note"),
    [
        ("a,1|b,2|Total,7|c,9", "may not be one, are counted as data (data row 3)"),
        ("a,5|Total Wine,5|b,1", "may not be one"),
        ("Poor,3|Good,10|Average,20", "may not be one"),
        ("a,5|b,10|c,15|d,30", "equals the sum of the others (data row 4)"),
        ("a,1|b,2|Acme Ltd,", "only their first cell filled"),
        ("Good,5|Average,6|Poor,7", ""),
        ("Ann,5|Bob,9|Max,7", ""),
        ("Ann,7|Max,7|Bob,5", ""),
        ("a,1|b,2|,4", ""),
        ("a,1|b,2|c,3", ""),
        ("a,0|b,0|All,0", ""),
        ("a,125|b,125", ""),
        ("a,125|b,0|c,125", ""),
        ("a,125|b,-125|c,375|d,375", ""),
        ("a,1|b,2|All Saints,4", ""),
        ("2023,100|2024,250|2025,400|2026,750", ""),
        ("a,2025|b,17|c,300", ""),
    ],
)
async def test_rows_that_only_look_like_summaries_are_kept(folder, lines, note):
    _, found, said = await read_lines(folder, f"name,amount|{lines}")
    assert len(found) == lines.count("|") + 1
    assert note in said if note else said == ""


@pytest.mark.parametrize(
    ("lines", "expected", "note"),
    [
        (
            "name,n|----,---|a,1|====,|b,5",
            [("a", 1), ("b", 5)],
            "dashes or other marks are left out (data rows 1 and 3)",
        ),
        ("name,n|a,1|b,5|Source: the ledger,", [("a", 1), ("b", 5)], "Notes below the table are left out"),
        (
            "day,n|North|2026-01-01,1|2026-01-02,5||South|2026-01-01,9",
            [("2026-01-01", 1, "North"), ("2026-01-02", 5, "North"), ("2026-01-01", 9, "South")],
            "Headings between groups of rows are moved",
        ),
        (
            "name,plan,n|North,,|a,x,1|b,x,5|South,,|c,y,9|d,y,2",
            [("a", "x", 1, "North"), ("b", "x", 5, "North"), ("c", "y", 9, "South"), ("d", "y", 2, "South")],
            "Headings between groups of rows are moved",
        ),
        ("name,rating,n|a,Good,4|b,Poor,8|c,Average,6", [("a", "Good", 4), ("b", "Poor", 8), ("c", "Average", 6)], ""),
        ("region,actual,plan|,2025,2025|a,1,2|b,5,7", [("a", 1, 2), ("b", 5, 7)], "header is read as two lines"),
        ("region,actual,plan|Year,2025,2025|a,1,2|b,5,7", [("a", 1, 2), ("b", 5, 7)], "header is read as two lines"),
        ("name,a,b|,25,26|Bob,5,7", [(None, 25, 26), ("Bob", 5, 7)], "could be years"),
        (
            "day,payee,n|2026-01-01,a,10|2026-01-02,b,20|2026-01-03,Total Petrol,30",
            [("2026-01-01", "a", 10), ("2026-01-02", "b", 20), ("2026-01-03", "Total Petrol", 30)],
            "may not be one",
        ),
        ("name,a,b|Ann,2000,2010|Bob,5,7", [("Ann", 2000, 2010), ("Bob", 5, 7)], "could be years"),
        ("Ann,$10.00|Zoo,$20.00", [("Ann", "10.00"), ("Zoo", "20.00")], "no header"),
        ("a@example.com|b@example.com", [("a@example.com",), ("b@example.com",)], "no header"),
        ("Lyon|Nice|Pau", [("Nice",), ("Pau",)], "first line is read as the header"),
        ("name,plan|a,b||Left,Why|c,d", [("a", "b"), ("Left", "Why"), ("c", "d")], "part of the same table (line 4)"),
        ("n|9k|1.2k|20k", [(9000,), (1200,), (20000,)], "thousands, millions and billions"),
        ("month|Dec-25|Jan-26", [("2025-12-01",), ("2026-01-01",)], "each month is read as its first day"),
        ("name,size|a,500 g|b,1 kg", [("a", "500 g"), ("b", "1 kg")], "In size, the values are read as text"),
        ("region|North|NORTH", [("North",), ("NORTH",)], "differ only in capitals"),
    ],
)
async def test_what_is_assumed_is_said(folder, lines, expected, note):
    _, found, said = await read_lines(folder, lines)
    assert found == expected
    assert note in said if note else said == ""


@pytest.mark.parametrize(
    ("header", "names", "comment"),
    [
        ("region,actual,plan|,2025,2026", ["region", "actual", "plan"], "Also headed 2026."),
        (",Sales,Sales|region,2025,2026", ["region", "Sales 2025", "Sales 2026"], ""),
        (",Sales,Sales|region,online,shops", ["region", "online", "shops"], "Also headed Sales."),
        (",Sales,Costs|region,EUR,EUR", ["region", "Sales EUR", "Costs EUR"], ""),
    ],
)
async def test_a_header_of_two_lines_names_the_columns(folder, header, names, comment):
    table, found, _ = await read_lines(folder, f"{header}|a,1,2|b,5,7")
    assert found == [("a", 1, 2), ("b", 5, 7)]
    assert [column.name for column in table.columns] == names
    assert table.columns[-1].comment == comment


PROFIT_AND_LOSS = (
    "Account,Total|Income,|Sales,10000|Services,2500|Total{of} Income,$12500|Cost of Goods Sold,|Materials,4000|"
    "Total{of} Cost of Goods Sold,$4000|Gross Profit,$8500|Expenses,|Rent,1200|Wages,3000|Total{of} Expenses,$4200|"
    "Net Income,$4300||Accrual Basis Monday 2 February 2026,"
)


@pytest.mark.parametrize("of", ["", " for"])
async def test_a_statement_keeps_its_accounts_and_not_its_profits(folder, of):
    _, found, said = await read_lines(folder, PROFIT_AND_LOSS.format(of=of))
    assert found == [
        ("Sales", 10000, "Income"),
        ("Services", 2500, "Income"),
        ("Materials", 4000, "Cost of Goods Sold"),
        ("Rent", 1200, "Expenses"),
        ("Wages", 3000, "Expenses"),
    ]
    assert "nothing counts twice (data rows 4, 7, 8, 12 and 13)" in said


EXPORTS = {
    "a profit among other figures": (
        "measure,n|Revenue,100|Costs,70|Net profit,30",
        [("Revenue", 100), ("Costs", 70), ("Net profit", 30)],
    ),
    "a profit that is part of the equity": (
        "account,n|Capital,100|Reserves,70|Net Income,30|Total Equity,200",
        [("Capital", 100), ("Reserves", 70), ("Net Income", 30)],
    ),
    "totals of more than was exported": (
        "campaign,cost|Brand,310|Shoes,90|Total: Campaigns,400|Total: Account,460|Total: Search,380",
        [("Brand", 310), ("Shoes", 90)],
    ),
    "a summary above a bank statement": (
        "Description,,Summary Amt.|Beginning balance as of 01/01/2026,,1000|Total credits,,2000|Total debits,,-100|"
        "Ending balance as of 01/31/2026,,2900||Date,Description,Amount,Running Bal.|"
        "01/02/2026,Check,-100,900|01/14/2026,Payroll,2000,2900",
        [("2026-01-02", "Check", -100, 900), ("2026-01-14", "Payroll", 2000, 2900)],
    ),
    "the report's name above its notes": (
        "deal,stage,n|Acme,Won,15|Globex,Open,25|||Pipeline|Generated By: Ann",
        [("Acme", "Won", 15), ("Globex", "Open", 25)],
    ),
    "a sparse last row above a note": (
        "deal,stage,n|Acme,Won,15|Globex,Open,25|Initech,,||Generated By: Ann",
        [("Acme", "Won", 15), ("Globex", "Open", 25), ("Initech", None, None)],
    ),
    "dates without separators": ("Date,date_key,n|20260131,20260131,20260131", [("2026-01-31", 20260131, 20260131)]),
    "months between slashes": ("Created|15/Jan/26 4:05 PM", [("2026-01-15 16:05:00",)]),
    "a zone in the header": (
        "Created (UTC),Paid|2026-04-01 02:15,2026-04-01 02:15",
        [("2026-04-01 02:15:00+00", "2026-04-01 02:15:00")],
    ),
    "times of day": (
        "Time,at,odds|9:05,1:05 PM,1:10|13:05,11:00 AM,2:15",
        [("09:05:00", "13:05:00", "1:10"), ("13:05:00", "11:00:00", "2:15")],
    ),
    "an apostrophe that keeps a zero": ("zip,era|'02134,'90|'10001,'80", [("02134", "'90"), ("10001", "'80")]),
}


@pytest.mark.parametrize("name", EXPORTS)
async def test_exports_of_banks_shops_and_ledgers(folder, name):
    lines, expected = EXPORTS[name]
    _, found, _ = await read_lines(folder, lines)
    assert found == expected


async def test_columns_of_one_name_are_numbered(folder):
    header = "Labels,labels,Labels_1,points"
    table, found, said = await read_lines(folder, f"{header}|a,b,c,3|{header}|d,e,f,5")
    assert [column.name for column in table.columns] == ["Labels_2", "labels_3", "Labels_1", "points"]
    assert found == [("a", "b", "c", 3), ("d", "e", "f", 5)]
    assert "In Labels_2 and labels_3, the file has one name for several columns" in said
