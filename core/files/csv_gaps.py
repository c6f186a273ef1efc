"""What follows an empty row in a CSV file: more of the same table, or a second one."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from core.files.csv_cells import YEAR, column_of, has_word_over_values, is_common_name, is_word, value_kind
from core.files.csv_layout import Layout
from core.files.csv_rows import NEARBY_ROWS, Row, read_rows
from core.files.notes import Misread, Note


class Gaps(NamedTuple):
    """What the empty rows of a file show."""

    notes: tuple[Note, ...] = ()
    rows_after_last: int = 0  # how many rows follow the last gap


def check_gaps(body: Iterable[str], layout: Layout) -> Gaps:
    """Refuse a second table. Where a row of words could be the header of one, say that it was read as data."""
    header = layout.header
    above: deque[Row] = deque(maxlen=NEARBY_ROWS)
    doubtful_line = 0
    rows_after_gap = 0
    for row, following in pairwise(read_rows(body, layout.delimiter)):
        if following.follows_gap:
            # A row with a gap below it heads nothing. It may be that every other line is empty.
            rows_after_gap = 1
            above.append(row)
            continue
        if rows_after_gap:
            rows_after_gap += 1

        has_title = bool(above) and above[-1].follows_gap and len(above[-1].filled) == 1
        if above and (row.follows_gap or has_title):
            line = header.last_line + row.line
            if _is_new_header(row, following, list(above), header.names, has_title):
                raise Misread(
                    f"a second table seems to start on line {line}. Give each table a file or a sheet of its own."
                )
            if not doubtful_line and _may_be_header(row, list(above), header.names):
                doubtful_line = line
        above.append(row)

    if not doubtful_line:
        return Gaps((), rows_after_gap)
    note = Note("the rows below an empty line are read as part of the same table", place=f"line {doubtful_line}")
    return Gaps((note,), rows_after_gap)


def _repeats(row: Row, names: Sequence[str]) -> bool:
    return [cell.lower() for cell in row.cells] == [name.lower() for name in names]


def _may_be_header(row: Row, above: list[Row], names: Sequence[str]) -> bool:
    """Whether a row is all words that its columns have not held so far."""
    is_heading = len(row.filled) == 1 and len(names) > 1
    if is_heading or _repeats(row, names):
        return False
    earlier = [each.cells for each in above]
    return all(is_word(row.cells[at]) and row.cells[at] not in column_of(earlier, at) for at in row.filled)


def _is_new_header(row: Row, following: Row, above: list[Row], names: Sequence[str], has_title: bool) -> bool:
    if _repeats(row, names):
        return has_title  # Without one, these are files that were joined end to end.
    if len(row.filled) < 2:
        return False
    if any(value_kind(cell) and not YEAR.fullmatch(cell) for cell in row.cells):
        return False
    if all(is_common_name(row.cells[position]) for position in row.filled):
        return True

    earlier = [each.cells for each in above if len(each.filled) > 1]
    # C3 may follow 1 and 2 among codes, and a line of dashes names nothing.
    words = [cell if re.fullmatch(r"\D*[^\W\d]\D*", cell) else "" for cell in row.cells]
    if has_word_over_values(words, earlier):
        return True
    return any(_is_new_name(position, row, following, earlier, names) for position in row.filled)


def _is_new_name(position: int, row: Row, following: Row, earlier: list[list[str]], names: Sequence[str]) -> bool:
    """Whether one cell of `row` looks like the name of a column, going by what is above and below it."""
    cell = row.cells[position]
    column = column_of(earlier, position)
    next_cells = column_of([following.cells], position)

    is_unused_column = not column and not any(names[position : position + 1])
    if is_unused_column:
        return position in following.filled
    if YEAR.fullmatch(cell):
        return bool(column) and all(len(value) != len(cell) for value in column + next_cells)
    held_words = len(column) > 1 and not any(value_kind(value) for value in column)
    if held_words and any(value_kind(value) for value in next_cells):
        return True
    return cell not in column and cell.lower() in [name.lower() for name in names]
