"""Cells as CSV that a spreadsheet shows and never computes."""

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
    return csv_line(column.name for column in result.columns) + "".join(map(csv_line, result.rows))


def csv_line(cells: Iterable[Cell]) -> str:
    """NULL is nothing and the empty string is `""`, which Python's csv module cannot tell apart before 3.12."""
    # A lone NULL would make a blank line, which most readers skip.
    return (",".join(map(_field, cells)) or '""') + "\n"


def _field(cell: Cell) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else exact_text(cell)
    if cell and cell[0] in FORMULA_STARTS and not _NEGATIVE_NUMBER.fullmatch(cell):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if not cell or _NEEDS_QUOTES.search(cell) else cell
