"""Excel workbooks, read through a folder."""

from datetime import date, datetime, time, timedelta

import pytest

from tests.support.files import CLEAN, ROWS, hidden, read, workbook
from tests.support.warehouses import opened, rows

TABLE = [
    ["zip", "city", "amount", "day"],
    ["00123", "Zoë", 1234.5, date(2024, 1, 2)],
    ["10001", "NA", -0.75, date(2024, 3, 25)],
]


def merged(cells):
    return lambda book: book.worksheets[0].merge_cells(cells)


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
    "zeros from a format": (
        workbook(lambda book: setattr(book["a"]["A2"], "number_format", "00000"), a=[["zip", "n"], [123, 123]]),
        [("00123", 123)],
    ),
    "merged header": (
        workbook(merged("A1:A2"), a=[["region", "Sales", None], [None, 2025, 2026], ["North", 5, 6], ["South", 7, 9]]),
        [("North", 5, 6), ("South", 7, 9)],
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
    sheets = {"Q1 2024": [["n"], [1]], "Q2": [["n"], [2]], "Odd": [["a", "a"], ["x", "y"]]}
    (folder / "sales.xlsx").write_bytes(workbook(**sheets))
    async with opened(folder) as warehouse:
        problems = {table.key: table.problem for table in await warehouse.known_as({"sales": ["n"]}).describe()}
        assert await rows(warehouse, "SELECT * FROM sales_q1_2024, sales_q2") == [(1, 2)]
    assert "sheet Odd of sales.xlsx" in problems["sales_odd"]
    assert "several sheets" in problems["sales"] and "sales_q2" in problems["sales"]


async def test_a_workbook_beside_its_export_leaves_that_table_as_it_was(folder):
    (folder / "sales.xlsx").write_bytes(workbook(Sales=TABLE[:2]))
    assert (await read(folder, CLEAN))[1] == ROWS
