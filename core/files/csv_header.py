"""The names of a table's columns, from a header of one line, of two lines, or of none."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise, zip_longest

from core.files.csv_cells import (
    MEASURE,
    UNIT,
    YEAR,
    ValueKind,
    column_of,
    has_word_over_values,
    holds_values,
    is_common_name,
    is_filled,
    is_word,
    value_kind,
)
from core.files.csv_rows import Row, cells_below
from core.files.notes import Misread, Note

_UNIT_CELL = re.compile(rf"\(.*\)|\[.*\]|(in )?({UNIT}|{MEASURE})")
_PERIOD_LABEL = re.compile(r"(fiscal )?year|fy|period|jahr|année|año", re.IGNORECASE)
_DATES = (ValueKind.DATE, ValueKind.NAMED_DATE)


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and the lines that they are on."""

    names: tuple[str, ...]  # as written, and empty where a column has none
    first_line: int  # 0 when there is no header
    last_line: int  # the last before the data
    subtitles: tuple[str, ...] = ()  # what the other line of a header of two says of each column
    notes: tuple[Note, ...] = ()


def read_header(rows: Sequence[Row], start: int) -> Header:
    """Read the header that begins at `rows[start]`, or name the columns by number if that row is data."""
    row = rows[start]
    names = _tidy(row.cells)
    below = cells_below(rows, start)

    if has_second_line(rows, start):
        return _join_lines(row, rows[start + 1])
    if _is_data(names, below):
        return _without_header(rows, start)
    if _repeated(names) and start > 0 and not row.follows_gap and len(rows[start - 1].filled) > 1:
        return _join_lines(rows[start - 1], row)

    other_rows = [cells for cells in below if cells != row.cells]  # Joined files repeat their header.
    if not has_word_over_values(names, other_rows):
        _refuse_repeated(names, row.line)  # It may be no header at all.
    notes = [
        Note("the file has one name for several columns, so they are numbered from the left", numbered)
        for name, numbered in zip(names, unique_names(names), strict=True)
        if numbered != name
    ]
    return Header(names, row.line, row.line, notes=(*notes, *_doubts(below)))


def unique_names(names: Sequence[str]) -> list[str]:
    """Number the names that repeat: `Labels,Labels` gives `Labels_1` and `Labels_2`.

    Neither keeps the bare name, so a query that was written for one such column cannot read the other by mistake.
    """
    repeated = _repeated(names)
    taken = {name.lower() for name in names}
    unique = []
    for name in names:
        if name.lower() in repeated:
            candidates = (f"{name}_{number}" for number in count(1))
            numbered = next(each for each in candidates if each.lower() not in taken)
            taken.add(numbered.lower())
            unique.append(numbered)
        else:
            unique.append(name)
    return unique


def has_second_line(rows: Sequence[Row], start: int) -> bool:
    """Whether the row under `rows[start]` belongs to the header too, as `,EUR,kg` or `,2025,2026` does."""
    if start + 2 >= len(rows) or rows[start + 1].follows_gap:
        return False
    first, second = rows[start].cells, rows[start + 1].cells
    below = cells_below(rows, start + 1)
    if any(value_kind(cell) and not YEAR.fullmatch(cell) for cell in first):
        return False
    if rows[start + 1].filled == (0,) and not _UNIT_CELL.fullmatch(second[0]):
        return False  # It is the heading of a group of rows.

    over_values = []
    labels = []
    for position, (name, cell) in enumerate(zip(first, second, strict=False)):
        if not is_filled(cell) or cell == name:  # A cell that is merged over both lines is in both.
            continue
        if holds_values(below, position):
            over_values.append((position, cell))
        elif not _UNIT_CELL.fullmatch(cell) and not _PERIOD_LABEL.fullmatch(cell):
            labels.append(cell)

    if not over_values or not all(_may_head(cell, column_of(below, position)) for position, cell in over_values):
        return False
    words = {cell for _, cell in over_values if is_word(cell)}
    if labels:
        # It may be a row of data with a stray word or a number near 2000, so the signs must be stronger.
        if _are_usable(first, second):
            return bool(words) and any(is_common_name(label) for label in labels)
        return len(over_values) > 1 or bool(words)
    # In a table of nothing but numbers, 2025 may be one of them.
    return bool(words) or value_kind(second[0]) is None


def _may_head(cell: str, column: list[str]) -> bool:
    """Whether a cell could be a name for a column of values, and is unlike those values."""
    if YEAR.fullmatch(cell):
        return not all(YEAR.fullmatch(value) for value in column)
    if value_kind(cell) in _DATES:
        return not any(value_kind(value) in _DATES for value in column)
    return is_word(cell) and re.match(r"[-−+(]?[.,]?\d", cell) is None


def _are_usable(names: Sequence[str], other_line: Sequence[str]) -> bool:
    """Whether one line of a header names, once each, all the columns that either line names."""
    is_complete = all(name or not other for name, other in zip_longest(names, other_line, fillvalue=""))
    return is_complete and not _repeated(names)


def _join_lines(upper: Row, lower: Row) -> Header:
    """Take the names from whichever line has them all, or else from both: `Sales` over `2025` is `Sales 2025`."""
    width = max(len(upper.cells), len(lower.cells))
    top, bottom = _tidy(upper.cells, width), _tidy(lower.cells, width)
    note = Note("the header is read as two lines, so neither counts as data")

    if _are_usable(top, bottom):
        subtitles = tuple(
            cell if is_filled(cell) and cell != name else "" for name, cell in zip(top, bottom, strict=True)
        )
        return Header(top, upper.line, lower.line, subtitles, (note,))

    groups = _spread(top, bottom)
    if _are_usable(bottom, top) and not any(value_kind(cell) for cell in bottom):
        return Header(bottom, upper.line, lower.line, groups, (note,))

    names = tuple(
        name if name == group else f"{group} {name}".strip() for group, name in zip(groups, bottom, strict=True)
    )
    _refuse_repeated(names, lower.line)
    return Header(names, upper.line, lower.line, notes=(note,))


def _spread(top: Sequence[str], bottom: Sequence[str]) -> tuple[str, ...]:
    """Give a group's name, which stands over its first column, to each of its columns."""
    groups = []
    current = ""
    for group, name in zip(top, bottom, strict=True):
        if group or not name:
            current = group
        groups.append(current)
    return tuple(groups)


def _is_data(names: Sequence[str], below: list[list[str]]) -> bool:
    """Whether the would-be header holds values. Years and dates may head columns of figures."""
    first_row = below[0] if below else []
    plain = [name for name in names if value_kind(name) in (ValueKind.NUMBER, ValueKind.DATE)]
    if plain and all(value_kind(name) is ValueKind.DATE for name in plain):
        return any(value_kind(cell) is ValueKind.DATE for cell in first_row)
    if not all(YEAR.fullmatch(name) for name in plain):
        return True
    if any(YEAR.fullmatch(name) and YEAR.fullmatch(cell) for name, cell in zip(names, first_row, strict=False)):
        return True
    if has_word_over_values(names, below):
        return False

    for position, name in enumerate(names):
        column = column_of(below, position)
        if name not in plain and column and value_kind(name) and value_kind(name) is value_kind(column[0]):
            return True
    return False


def _without_header(rows: Sequence[Row], start: int) -> Header:
    """Read the first row as data, if nothing about it or above it suggests names."""
    row = rows[start]
    below = cells_below(rows, start)
    whole_numbers = [int(cell) for cell in row.cells if cell.isdecimal() and len(cell) <= len("2026")]
    counts_up = len(whole_numbers) > 1 and all(later == earlier + 1 for earlier, later in pairwise(whole_numbers))
    has_names = has_word_over_values(row.cells, below) or any(
        is_word(cell) and is_common_name(cell) for cell in row.cells
    )
    if start > 0 or counts_up or has_names or not below:
        raise Misread(
            f"line {row.line} should name the columns, but holds values. Make the column names the first line."
        )
    note = Note("it has no header, so its first line is read as data and its columns are numbered")
    return Header(("",) * len(row.cells), first_line=0, last_line=0, notes=(note,))


def _doubts(below: list[list[str]]) -> tuple[Note, ...]:
    """Say so where the first row could be a second line of the header, such as `Region,2025,2026` or `,25,26`."""
    if len(below) < 2:
        return ()
    first_row, *later_rows = below
    figures = [position for position, cell in enumerate(first_row) if value_kind(cell)]
    if not figures or not all(re.fullmatch(r"(19|20)?\d\d", first_row[position]) for position in figures):
        return ()

    alone_lacks_label = not first_row[0] and all(is_word(row[0]) for row in later_rows)
    later_figures = [cell for position in figures for cell in column_of(later_rows, position)]
    are_years = len(figures) > 1 and all(YEAR.fullmatch(first_row[position]) for position in figures)
    if alone_lacks_label or (are_years and not any(YEAR.fullmatch(cell) for cell in later_figures)):
        return (Note("the first row is read as data, although its numbers could be years that head the columns"),)
    return ()


def _tidy(cells: Sequence[str], width: int = 0) -> tuple[str, ...]:
    names = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]
    return (*names, *[""] * (width - len(names)))


def _repeated(names: Sequence[str]) -> list[str]:
    counts = Counter(name.lower() for name in names if name)
    return [name for name, uses in counts.items() if uses > 1]


def _refuse_repeated(names: Sequence[str], line: int) -> None:
    if repeated := _repeated(names):
        name = repeated[0]
        raise Misread(f"two columns on line {line} are named {name!r}. Give each its own name.", name)
