"""Writes cells as CSV, in such a way that a spreadsheet never takes one for a formula."""

import re
from collections.abc import Iterable

from core.sql.results import Cell, Result
from core.sql.values import exact_text

BOM = "\ufeff"  # Without it, Excel reads UTF-8 as the system's legacy encoding.
FORMULA_STARTS = "=+-@\t\r\n"
NEGATIVE_NUMBER = r"-([0-9]+(\.[0-9]+)?(e[+-][0-9]+)?|[Ii]nfinity)"

_NEGATIVE_NUMBER = re.compile(NEGATIVE_NUMBER)
_NEEDS_QUOTES = re.compile(r'[,"\r\n#]')


def csv_text(result: Result) -> str:
    """The result with its header and no byte-order mark, for showing as text."""
    header = csv_line(column.name for column in result.columns)
    return header + "".join(map(csv_line, result.rows))


def csv_line(cells: Iterable[Cell]) -> str:
    """One line of CSV, in which NULL is an empty field and the empty string is `""`.

    Python's csv module cannot tell those two apart before 3.12.
    """
    line = ",".join(map(_field, cells))
    if not line:
        line = '""'  # A lone NULL would make a blank line, which most readers skip.
    return line + "\n"


def _field(cell: Cell) -> str:
    if cell is None:
        return ""
    if not isinstance(cell, str):
        return exact_text(cell)
    if not cell:
        return '""'
    if cell[0] in FORMULA_STARTS and not _NEGATIVE_NUMBER.fullmatch(cell):
        cell = "'" + cell  # A spreadsheet takes what follows an apostrophe as text.
    if _NEEDS_QUOTES.search(cell):
        return '"' + cell.replace('"', '""') + '"'
    return cell
