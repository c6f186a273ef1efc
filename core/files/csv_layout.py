"""Where a CSV file's table starts, and how its fields are separated.

DuckDB's sniffer is not asked, because it skips rows that spoil its guess and says nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from io import StringIO
from statistics import multimode

from core.files.csv_cells import column_of, value_kind
from core.files.csv_header import Header, has_second_line, read_header
from core.files.csv_rows import Row, cells_below, is_sure_header, read_rows, without_space_around_quotes
from core.files.notes import Misread

DELIMITERS = "\t;|,"  # Commas come last, since they also turn up inside numbers and text.
_MOST_TITLES = 10
_MOST_TITLES_OVER_SURE_HEADER = 25  # Banks and instruments write long preambles.
_FEWEST_ROWS_OF_A_TABLE = 4  # with its header; fewer lines of several cells are an export's details
_MOST_TITLES_SHAPED_LIKE_ROWS = 2
# A bank may sum up the statement in a small table above it.
_STATEMENT_SUMMARY = re.compile(r"((beginning|opening|ending|closing) balance|total (credits|debits))\b", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """How a CSV file separates its fields and names its columns."""

    delimiter: str
    header: Header


def find_layout(lines: Sequence[str], delimiters: str = DELIMITERS) -> Layout:
    """Find the delimiter and the header in the first lines of a file."""
    rows_by_delimiter = {delimiter: _split(lines, delimiter) for delimiter in delimiters}
    if not any("".join(row.cells).strip(delimiters) for row in rows_by_delimiter[","]):
        raise Misread("it is empty. Export it again.")

    delimiter = _choose_delimiter(rows_by_delimiter)
    rows = rows_by_delimiter[delimiter]
    start = _skip_wide_title(rows, _skip_narrow_title(rows))
    if delimiter == "," and _may_be_one_column(rows, start, lines):
        raise Misread(
            f"line {rows[start].line} may name the columns, or be a value with a comma in it. "
            "Put quotes around such values, or remove the title above the column names."
        )
    return Layout(delimiter, read_header(rows, start))


def _split(lines: Sequence[str], delimiter: str) -> list[Row]:
    text = without_space_around_quotes("\n" + "".join(lines), delimiter)
    return list(read_rows(StringIO(text[1:]), delimiter))


def _choose_delimiter(rows_by_delimiter: dict[str, list[Row]]) -> str:
    """The one that splits most rows into the same number of fields. A file of one column gets the comma."""
    best = max(rows_by_delimiter, key=lambda delimiter: _count_even_rows(rows_by_delimiter[delimiter]))
    return best if _count_even_rows(rows_by_delimiter[best]) else ","


def _count_even_rows(rows: list[Row]) -> int:
    width = _usual_width(rows)
    if width <= 1:
        return 0
    return sum(len(row.cells) == width for row in rows)


def _usual_width(rows: list[Row]) -> int:
    """The commonest number of fields, in the second half since titles may fill the first."""
    widths = [len(row.cells) for row in rows]
    # Notes below a short table may fill the second half too.
    before_notes = list(widths)
    while before_notes and before_notes[-1] == 1:
        before_notes.pop()
    if len(before_notes) > 1 and before_notes[0] == before_notes[1] > 1:
        widths = before_notes
    return max(multimode(widths[len(widths) // 2 :]), default=0)


def _usually_filled(rows: list[Row]) -> tuple[int, ...]:
    return max(multimode(row.filled for row in rows), key=len)


def _skip_narrow_title(rows: list[Row]) -> int:
    """The index of the first row after any title that fills few of the table's columns.

    The table's own rows look like such a title when a later row has notes in the margin.
    """
    width = _usual_width(rows)
    fullest = max(len(row.filled) for row in rows if len(row.cells) == width)
    start = _first_to_fill(rows, fullest)
    is_apart = rows[start].follows_gap
    stands_out = is_apart or is_sure_header(rows, start)
    usual = _usually_filled(rows[start:] if stands_out else rows)
    shaped_like_rows = [
        index for index, row in enumerate(rows[:start]) if len(row.cells) == width and set(usual) <= set(row.filled)
    ]

    has_earlier_header = bool(shaped_like_rows) and is_sure_header(rows, shaped_like_rows[0])
    if has_earlier_header or len(shaped_like_rows) > _MOST_TITLES_SHAPED_LIKE_ROWS:
        shapes_below = {row.filled for row in rows[start + 1 :]}
        table_goes_on = usual in shapes_below or not shapes_below
        if table_goes_on and not is_apart:
            return _first_to_fill(rows, len(usual))
    elif _may_be_titles(rows, start) and (stands_out or not shaped_like_rows):
        return start
    raise Misread(
        f"line {rows[start].line} may name the columns, but what is above it may be rows of data. Keep one table, "
        "with nothing above its column names and no notes beside its rows."
    )


def _may_be_titles(rows: list[Row], start: int) -> bool:
    """Whether the lines above `start` are few, and no table of their own."""
    above = [row for row in rows[:start] if not row.cells[0].startswith("#")]
    most = _MOST_TITLES_OVER_SURE_HEADER if is_sure_header(rows, start) else _MOST_TITLES
    if len(above) > most:
        return False
    wide = [row for row in above if len(row.filled) > 1 and not _STATEMENT_SUMMARY.match(row.cells[0])]
    return len(wide) < _FEWEST_ROWS_OF_A_TABLE or not is_sure_header(wide, 0)


def _first_to_fill(rows: list[Row], columns: int) -> int:
    """The index of the first row that fills more than half of so many columns."""

    def fills(row: Row) -> bool:
        # pandas leaves its index unnamed, which would make a header of two columns look like a title.
        is_index_and_name = len(row.cells) == 2 and row.filled == (1,)
        return len(row.filled) > columns / 2 or is_index_and_name

    return next(index for index, row in enumerate(rows) if fills(row))


def _skip_wide_title(rows: list[Row], start: int) -> int:
    """The index of the header, where `rows[start]` may be a title of several cells.

    Such a title passes for a header, but leaves columns unnamed or stands apart from the real one.
    """
    if is_sure_header(rows, start) or start + 2 >= len(rows):
        return start
    usual = _usually_filled(rows[start + 1 :])

    def is_short(row: Row) -> bool:
        unnamed = set(usual) - set(row.filled)
        return bool(unnamed - {0})  # An index has no name.

    def may_be_names(index: int) -> bool:
        return not is_short(rows[index]) and not _resembles_data(rows[index], cells_below(rows, index))

    for index in range(start + 1, min(start + _MOST_TITLES, len(rows) - 1)):
        starts_block = rows[index].follows_gap and not rows[index + 1].follows_gap
        if not starts_block or not may_be_names(index):
            continue
        is_sure = is_sure_header(rows, index)
        heads_list = is_sure and index == start + 1 and len(usual) == 1
        if heads_list or all(is_short(row) for row in rows[start:index]):
            if is_sure:
                return index
            raise _two_headers(rows[start], rows[index])  # In a table of text, a first row looks like one too.

    if is_short(rows[start]) and may_be_names(start + 1) and not has_second_line(rows, start):
        raise _two_headers(rows[start], rows[start + 1])
    return start


def _resembles_data(row: Row, below: list[list[str]]) -> bool:
    return any(value_kind(cell) or cell in column_of(below, position) for position, cell in enumerate(row.cells))


def _two_headers(one: Row, other: Row) -> Misread:
    return Misread(
        f"lines {one.line} and {other.line} may both name the columns. "
        "Keep one line of names, with a name for every column, and remove any title above it."
    )


def _may_be_one_column(rows: list[Row], start: int, lines: Sequence[str]) -> bool:
    """Whether a title over two columns may be the header of a list of names such as `Smith, Ann`."""
    if start == 0 or rows[start].follows_gap or is_sure_header(rows, start):
        return False
    if len(rows[start - 1].cells) > 1:
        return False
    # People put a space after a comma, and programs do not.
    separator = re.compile(r',\S|, "|", ')
    return not any(separator.search(lines[row.line - 1]) for row in rows[start:])
