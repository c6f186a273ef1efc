"""Where a CSV file's table starts and ends, and how its fields are separated.

DuckDB's sniffer is not asked, because it skips rows that spoil its guess and says nothing.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from statistics import multimode
from typing import NamedTuple

from core.files.csv_cells import DATE, NUMBER, YEAR, column_of, heads, value_kind

DELIMITERS = "\t;|,"  # Commas come last, since they also turn up inside numbers and text.
_MOST_TITLES = 10
_MOST_TITLES_OVER_SURE_HEADER = 25  # Banks and instruments write long preambles.
_NEARBY = 20  # the rows that show what a column holds


class Misread(Exception):
    """A file cannot be read with certainty. Says why and how to mend it, and quotes no value: it may be hidden."""


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: tuple[str, ...]  # empty where the header has no name
    header_line: int  # the last line before the data


class _Row(NamedTuple):
    line: int  # on which it ends
    cells: list[str]
    follows_gap: bool

    @property
    def filled(self) -> tuple[int, ...]:
        return tuple(n for n, cell in enumerate(self.cells) if cell)


def find_layout(lines: Sequence[str], delimiters: str = DELIMITERS) -> Layout:
    """`lines` are the first of the file."""
    if any("\0" in line for line in lines[:1]):
        raise UnicodeError  # UTF-16 without its mark decodes as UTF-8, with a NUL beside each letter.
    tables = {delimiter: list(_rows(lines, delimiter)) for delimiter in delimiters}
    if not tables[","]:
        raise Misread("it is empty. Export it again.")
    delimiter = max(tables, key=lambda d: (_evenness(tables[d]), d == "," and _usual_width(tables[d]) == 1))
    rows = tables[delimiter]
    start = _past_wide_title(rows, _past_narrow_title(rows))
    line, names = rows[start].line, [" ".join(cell.split()) for cell in rows[start].cells]
    if _holds_values(names, _below(rows, start)):
        raise Misread(f"line {line} should name the columns, but holds values. Make the column names the first line.")
    if delimiter == "," and _may_be_one_column(rows, start, lines):
        raise Misread(
            f"line {line} may name the columns, or be a value with a comma in it. Put quotes around such values, "
            "or remove the title above the column names."
        )
    if repeated := [name for name, count in Counter(map(str.lower, names)).items() if name and count > 1]:
        raise Misread(f"two columns on line {line} are named {repeated[0]!r}. Give each its own name.")
    return Layout(delimiter, tuple(names), line)


def refuse_second_table(body: Iterable[str], layout: Layout) -> None:
    """An empty row may only part groups of rows, so what follows it must also look like a header."""
    above: deque[_Row] = deque(maxlen=_NEARBY)
    for row, following in pairwise(_rows(body, layout.delimiter)):
        if above and not following.follows_gap:
            has_title = above[-1].follows_gap and len(above[-1].filled) == 1
            if (row.follows_gap or has_title) and _is_new_header(row, following, list(above), layout, has_title):
                raise Misread(
                    f"a second table seems to start on line {layout.header_line + row.line}. "
                    "Give each table a file or a sheet of its own."
                )
        above.append(row)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[_Row]:
    """Those that are not empty."""
    reader, follows_gap = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), False
    # An overlong field only ends the sample; DuckDB judges the file.
    with suppress(csv.Error):
        for fields in reader:
            if any(cells := list(map(str.strip, fields))):
                yield _Row(reader.line_num, cells, follows_gap)
            follows_gap = not any(cells)


def _usual_width(rows: list[_Row]) -> int:
    return max(multimode(len(row.cells) for row in rows[len(rows) // 2 :]), default=0)


def _evenness(rows: list[_Row]) -> int:
    """How many rows the delimiter splits into the usual number of fields."""
    width = _usual_width(rows)
    return sum(len(row.cells) == width for row in rows) if width > 1 else 0


def _usually_filled(rows: list[_Row]) -> tuple[int, ...]:
    return max(multimode(row.filled for row in rows), key=len)


def _below(rows: list[_Row], n: int) -> list[list[str]]:
    return [row.cells for row in rows[n + 1 : n + 1 + _NEARBY]]


def _is_header(rows: list[_Row], n: int) -> bool:
    return heads(rows[n].cells, _below(rows, n))


def _past_narrow_title(rows: list[_Row]) -> int:
    """Titles fill few of a table's columns. So do its own rows, next to one that has notes in the margin."""
    width = _usual_width(rows)
    fullest = max(len(row.filled) for row in rows if len(row.cells) == width)
    start = _first_to_fill(rows, fullest)
    is_apart = rows[start].follows_gap
    stands_out = is_apart or _is_header(rows, start)
    usual = _usually_filled(rows[start:] if stands_out else rows)
    alike = [n for n, row in enumerate(rows[:start]) if set(usual) <= set(row.filled) and len(row.cells) == width]
    if len(alike) > 2 or (alike and _is_header(rows, alike[0])):
        below = {row.filled for row in rows[start + 1 :]}
        if not is_apart and (usual in below or not below):
            return _first_to_fill(rows, len(usual))
    elif _may_be_titles(rows, start) and (stands_out or not alike):
        return start
    raise Misread(
        f"line {rows[start].line} may name the columns, but what is above it may be rows of data. Keep one table, "
        "with nothing above its column names and no notes beside its rows."
    )


def _may_be_titles(rows: list[_Row], start: int) -> bool:
    """Whether the lines above `start` are few, and no table of their own."""
    above = [row for row in rows[:start] if not row.cells[0].startswith("#")]
    if len(above) > (_MOST_TITLES_OVER_SURE_HEADER if _is_header(rows, start) else _MOST_TITLES):
        return False
    wide = [row for row in above if len(row.filled) > 1]
    return len(wide) < 4 or not _is_header(wide, 0)


def _first_to_fill(rows: list[_Row], columns: int) -> int:
    # pandas leaves its index unnamed, which would make a header of two columns look like a title.
    return next(
        n for n, row in enumerate(rows) if len(row.filled) > columns / 2 or (len(row.cells), row.filled) == (2, (1,))
    )


def _past_wide_title(rows: list[_Row], start: int) -> int:
    """A title of several cells passes for a header, but leaves columns unnamed or stands apart from the real one."""
    if _is_header(rows, start) or start + 2 >= len(rows):
        return start
    usual = _usually_filled(rows[start + 1 :])

    def is_short(row: _Row) -> bool:
        return bool(set(usual) - {0, *row.filled})  # An index has no name.

    def may_be_names(n: int) -> bool:
        below = _below(rows, n)
        is_data = (value_kind(cell) or cell in column_of(below, at) for at, cell in enumerate(rows[n].cells))
        return not is_short(rows[n]) and not any(is_data)

    for n in range(start + 1, min(start + _MOST_TITLES, len(rows) - 1)):
        if rows[n].follows_gap and not rows[n + 1].follows_gap and may_be_names(n):
            is_list = n == start + 1 and len(usual) == 1 and _is_header(rows, n)
            if is_list or all(map(is_short, rows[start:n])):
                if _is_header(rows, n):
                    return n
                raise _two_headers(rows[start], rows[n])  # In a table of text, a first row looks like one too.
    if is_short(rows[start]) and may_be_names(start + 1):
        raise _two_headers(rows[start], rows[start + 1])
    return start


def _two_headers(one: _Row, other: _Row) -> Misread:
    return Misread(
        f"lines {one.line} and {other.line} may both name the columns. "
        "Keep one line of names, with a name for every column, and remove any title above it."
    )


def _holds_values(names: list[str], rows: list[list[str]]) -> bool:
    """Years and dates may head columns of figures; other numbers mean that the header is missing.

    So does an amount or an address that is like the one below it.
    """
    below = rows[0] if rows else []
    pairs = list(zip(names, below, strict=False))
    values = [name for name in names if NUMBER.fullmatch(name) or DATE.fullmatch(name)]
    if len(values) > 1 and all(map(DATE.fullmatch, values)):
        return any(map(DATE.fullmatch, below))
    if not all(map(YEAR.fullmatch, values)) or any(YEAR.fullmatch(a) and YEAR.fullmatch(b) for a, b in pairs):
        return True
    return not heads(names, rows) and any(
        name not in values and (kind := value_kind(name)) and any(map(kind.fullmatch, column_of(rows, n)[:1]))
        for n, name in enumerate(names)
    )


def _may_be_one_column(rows: list[_Row], start: int, lines: Sequence[str]) -> bool:
    """A list of names such as `Smith, Ann` looks like a title over two columns, but for the space after each comma."""
    if not start or rows[start].follows_gap or len(rows[start - 1].cells) > 1 or _is_header(rows, start):
        return False
    return not any(re.search(r',\S|, "|", ', lines[row.line - 1]) for row in rows[start:])


def _is_new_header(row: _Row, following: _Row, above: list[_Row], layout: Layout, has_title: bool) -> bool:
    if tuple(row.cells) == layout.names:
        return has_title  # Without one, these are files that were joined end to end.
    if len(row.filled) < 2 or any(value_kind(cell) and not YEAR.fullmatch(cell) for cell in row.cells):
        return False
    rows = [each.cells for each in above if len(each.filled) > 1]

    def is_name(n: int) -> bool:
        cell, column = row.cells[n], column_of(rows, n)
        if not column_of([layout.names, *rows], n):
            return n in following.filled and not any(layout.names[n : n + 1])
        if YEAR.fullmatch(cell):
            return bool(column) and all(len(each) != len(cell) for each in column_of([*rows, following.cells], n))
        if len(column) > 1 and not any(map(value_kind, column)) and any(map(value_kind, following.cells[n : n + 1])):
            return True
        return cell not in column and cell.lower() in map(str.lower, layout.names)

    words = ["" if re.search(r"\d", cell) else cell for cell in row.cells]  # C3 may follow 1 and 2 among codes.
    return heads(words, rows) or any(map(is_name, row.filled))
