"""The rows of a CSV file as Python sees them, for finding the table before DuckDB reads it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from core.files.csv_cells import has_word_over_values

NEARBY_ROWS = 20  # enough to show what a column holds
QUOTED_FIELD = r'"(?:[^"]++|"")*+"'


class Row(NamedTuple):
    """A row that is not empty, with its cells trimmed."""

    line: int  # on which it ends
    cells: list[str]
    follows_gap: bool

    @property
    def filled(self) -> tuple[int, ...]:
        """The positions of the cells that hold anything."""
        return tuple(position for position, cell in enumerate(self.cells) if cell)


def read_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    follows_gap = False
    # An overlong field only ends the sample; DuckDB judges the file.
    with suppress(csv.Error):
        for fields in reader:
            cells = [field.strip() for field in fields]
            if any(cells):
                yield Row(reader.line_num, cells, follows_gap)
            follows_gap = not any(cells)


def without_space_around_quotes(lines: str, delimiter: str) -> str:
    """Remove spaces and tabs between a quoted field and its separators, which would pass for a broken quote.

    `lines` must begin with a line break.
    """
    space = "[ \xa0]" if delimiter == "\t" else "[ \xa0\t]"
    separator = f"[{delimiter}\n]"
    # Both begin at a quote, which is quick to find.
    after = rf'"{space}+(?:{separator}|\Z)'
    before = rf'"(?:(?<={separator}{space}")|(?<={space}{space}"))'
    if not re.search(after, lines) and not re.search(before, lines):
        return lines
    return re.sub(rf"(?<={separator}){space}*({QUOTED_FIELD}){space}*(?={separator}|\Z)", r"\1", lines)


def cells_below(rows: Sequence[Row], index: int) -> list[list[str]]:
    """The next few rows after `rows[index]`, less the headings that would hide what a column holds."""
    below = rows[index + 1 : index + 1 + NEARBY_ROWS]
    fuller = [row for row in below if len(row.filled) > 1]
    if len(fuller) > len(below) / 2:
        below = fuller
    return [row.cells for row in below]


def is_sure_header(rows: Sequence[Row], index: int) -> bool:
    return has_word_over_values(rows[index].cells, cells_below(rows, index))
