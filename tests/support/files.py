"""Making CSV files and workbooks, and reading them as tables."""

import io

import openpyxl

from tests.support import paths
from tests.support.warehouses import opened, rows

CLEAN = "zip,city,amount,day\n00123,Zoë,1234.50,2024-01-02\n10001,NA,-0.75,2024-03-25\n"
ROWS = [("00123", "Zoë", "1234.50", "2024-01-02"), ("10001", "NA", "-0.75", "2024-03-25")]


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


async def read(folder, content):
    """Read content as sales.csv. Returns its table, and its rows unless it was refused."""
    write(folder / "sales.csv", content)
    async with opened(folder) as warehouse:
        [table] = await warehouse.describe()
        return table, None if table.problem else await rows(warehouse, 'SELECT * FROM "main"."sales"')


def workbook(change=lambda book: None, **sheets):
    """The bytes of a workbook with these sheets, once `change` has been called on it."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    change(book)
    book.save(content)
    return content.getvalue()


def hidden(name):
    """A change for `workbook` that hides a sheet."""
    return lambda book: setattr(book[name], "sheet_state", "hidden")


CASES = paths.CASES / "files"
