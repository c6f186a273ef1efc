"""Excel workbooks, and the rows of any file that are not data, read through a folder."""

import io
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from tests.test_folder import CLEAN, ROWS, read
from tests.test_warehouse import opened, rows

TABLE = [
    ["zip", "city", "amount", "day"],
    ["00123", "Zoë", 1234.5, date(2024, 1, 2)],
    ["10001", "NA", -0.75, date(2024, 3, 25)],
]


def workbook(change=lambda book: None, **sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    change(book)
    book.save(content)
    return content.getvalue()


def merged(cells):
    return lambda book: book.worksheets[0].merge_cells(cells)


def hidden(name):
    return lambda book: setattr(book[name], "sheet_state", "hidden")


async def read_workbook(folder, content):
    (folder / "sales.xlsx").write_bytes(content)
    async with opened(folder) as warehouse:
        [table] = await warehouse.describe()
        return table.problem or await rows(warehouse, "SELECT * FROM sales")


WORKBOOKS = {
    "clean": (workbook(a=TABLE), ROWS),
    "title": (workbook(merged("A1:D2"), a=[["Sales report"], [], [], *TABLE]), ROWS),
    "margin and gaps": (workbook(a=[[], *([None, *row] for row in TABLE[:2]), [], [None, *TABLE[2]]]), ROWS),
    "empty and hidden sheets": (workbook(hidden("c"), a=[], b=TABLE, c=[["n"], [1]]), ROWS),
    "typed as text": (
        workbook(a=[TABLE[0], ["00123", "Zoë", "1.234,50", "02.01.2024"], [*ROWS[1][:2], "-0,75", "25.03.2024"]]),
        ROWS,
    ),
    "numbers beside decimal commas": (workbook(a=[["a", "b"], [1.234, "0,5"]]), [("1.234", "0.5")]),
    "binary noise": (workbook(a=[["n"], [0.7 + 0.1]]), [("0.8",)]),
    "semicolons in text": (workbook(a=[["a;b"], ["c;d"]]), [("c;d",)]),
    "times": (
        workbook(a=[["at", "from", "took", "paid"], [datetime(2024, 1, 2, 3, 4), time(9, 30), timedelta(1.5), True]]),
        [("2024-01-02 03:04:00", "09:30:00", "36:00:00", True)],
    ),
    "merged label": (
        workbook(merged("A2:A3"), a=[["region", "n"], ["North", 1], [None, 2]]),
        [("North", 1), ("North", 2)],
    ),
}
REFUSED = {
    "merged number": (workbook(merged("B2:B3"), a=[["a", "n"], ["x", 1], ["y", None]]), "row 2 is merged"),
    "error": (workbook(a=[["n"], [1], [2], ["#DIV/0!"]]), "data row 3"),
    "formula never calculated": (workbook(a=[["a", "b"], [1, "=A2*2"]]), "formulas have not been calculated"),
    "thousands or fraction": (workbook(a=[["a", "b"], ["x", "1.234"]]), "thousands or fractions"),
    "stray cell": (workbook(lambda book: book["a"].cell(1_000_000, 16_000, "x"), a=TABLE), "too large once unpacked"),
    "cut short": (workbook(a=TABLE)[:-200], "not a whole Excel workbook"),
    "CSV by another name": (b"a,b\n1,2\n", "not a whole Excel workbook"),
    "empty": (workbook(a=[]), "no visible sheet"),
}


@pytest.mark.parametrize("name", WORKBOOKS)
async def test_workbook_gives_the_values_that_it_shows(folder, name):
    content, expected = WORKBOOKS[name]
    assert await read_workbook(folder, content) == expected


@pytest.mark.parametrize("name", REFUSED)
async def test_doubtful_workbook_is_refused_with_its_cause(folder, name):
    content, cause = REFUSED[name]
    assert cause in await read_workbook(folder, content)


@pytest.mark.parametrize(("columns", "notes"), [(1, ["left"]), (2, [None, "called", "follow up"]), (2, ["rate", 5])])
@pytest.mark.parametrize("beside", [3, 150, 200])
async def test_notes_in_the_margin_cost_no_rows(folder, columns, notes, beside):
    lines = [["rider", "plan"][:columns], *([f"Rider {n}", "annual"][:columns] for n in range(200))]
    lines[beside] += notes
    found = await read_workbook(folder, workbook(a=lines))
    assert [row[0] for row in found] == [f"Rider {n}" for n in range(200)]


async def test_each_of_several_sheets_is_a_table(folder):
    sheets = {"Q1 2024": [["n"], [1]], "Q2": [["n"], [2]], "Odd": [["a", "a"], [1, 2]]}
    (folder / "sales.xlsx").write_bytes(workbook(**sheets))
    async with opened(folder) as warehouse:
        problems = {table.key: table.problem for table in await warehouse.describe(["sales"])}
        assert await rows(warehouse, "SELECT * FROM sales_q1_2024, sales_q2") == [(1, 2)]
    assert "sheet Odd of sales.xlsx" in problems["sales_odd"]
    assert "several sheets" in problems["sales"] and "sales_q2" in problems["sales"]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("a,1|b,2|Subtotal,3|c,4|d,5", "data row 3 is a total"),
        ("a,1|a,2|a Total,3|b,4|b Total,4|c,5", "data row 3 is a total"),
        ("Total,3|a,1|b,2", "data row 1 is a total"),
        ("a,1|b,2|,3", "data row 3 is a total"),
        ("a,10.01|b,20.01|Total (EUR),30.03", "data row 3 is a total"),
        *(
            (f"a,10|b,20|c,40|{label},70", "data row 4) is a total")
            for label in ["All", "All stations", "Overall", "Insgesamt", "3 stations"]
        ),
        ("2023,100|2024,250|2025,400|,750", "data row 4) is a total"),
        ("a,100|b,250|c,400|Network,750", "data row 4) is a total"),
        ("a,12.34|b,5.10|Both,17.44", "data row 3) is a total"),
        ("a,1|b,2|Source: the ledger,", "data row 3) looks like a note"),
    ],
)
async def test_rows_that_are_not_data_are_named(folder, lines, cause):
    table, _ = await read(folder, "name,amount\n" + lines.replace("|", "\n"))
    assert cause in table.problem


@pytest.mark.parametrize(
    ("lines", "warns"),
    [
        ("a,1|b,2|Total,7|c,9", True),
        ("a,5|Total Wine,5|b,1", False),
        ("a,1|b,2|,4", False),
        ("a,1|b,2|c,3", False),
        ("a,0|b,0|All,0", False),
        ("a,125|b,125", False),
        ("a,125|b,0|c,125", False),
        ("a,125|b,-125|c,375|d,375", False),
        ("a,1|b,2|All Saints,4", False),
        ("2023,100|2024,250|2025,400|2026,750", False),
        ("a,5|b,10|c,15|d,30", True),
        ("a,1|b,2|Acme Ltd,", False),
    ],
)
async def test_rows_that_only_look_like_totals_are_kept(folder, lines, warns):
    table, found = await read(folder, "name,amount\n" + lines.replace("|", "\n"))
    assert len(found) == lines.count("|") + 1
    assert ("may be" in table.columns[0].comment) == warns


async def test_a_workbook_beside_its_export_leaves_that_table_as_it_was(folder):
    (folder / "sales.xlsx").write_bytes(workbook(Sales=TABLE[:2]))
    assert (await read(folder, CLEAN))[1] == ROWS
