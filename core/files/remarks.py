"""Rows that hold no data and no figures: lines of dashes, headings between groups, and notes below the table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from core.files.csv_cells import holds_values, is_word
from core.files.notes import Note, data_rows
from core.files.row_labels import ANY_LABEL, LabelKind, label_kind
from core.files.text_table import TextTable, matches

_DASHES = r"[-=_–—*~`:+| ]+"
_LONG_DASHES = r"[-=_–—*~`:+| ]{3,}"  # A single dash in a single column only means "no value".
_FOOTNOTE = re.compile(
    r"[*#©].* .*|[^\W\d][\w ]*: .+|(\S+ +){4,}\S+|\(?\d+ (rows|records).*"
    r"|(generated|exported|printed|created|page|end of|copyright|confidential)\b.*",
    re.IGNORECASE | re.DOTALL,
)
_SUMMARY_TITLE = re.compile(r"(summary|statistics|summary statistics):?", re.IGNORECASE)
_MOST_LONE_ROWS = 50_000  # More than this are the rows of a sparse table.
_MOST_ROWS_OF_FOOTER = 30


class _LoneRow(NamedTuple):
    """A row with one cell filled."""

    number: int
    text: str
    is_in_first_column: bool


@dataclass
class NonDataRows:
    """What became of the rows that hold no data."""

    notes: list[Note] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)  # by row number


def leave_out_remarks(table: TextTable, rows_after_last_gap: int) -> NonDataRows:
    """Leave these rows out of the table. Returns the headings, which become a column so that nothing is lost."""
    remarks = NonDataRows()

    def leave_out(numbers: Sequence[int], clause: str) -> None:
        if numbers:
            table.leave_out(numbers)
            remarks.notes.append(Note(clause, place=data_rows(sorted(numbers))))

    leave_out(_lines_of_dashes(table), "lines of dashes or other marks are left out")
    lone = _lone_rows(table)
    if not lone:
        return remarks

    among_values = _words_among_values(table, lone)
    footnotes = _footnotes(table, lone, among_values)
    # What stands apart from the table together with a note is a note too, such as the report's name.
    last_block = range(table.size - rows_after_last_gap + 1, table.size + 1)
    if footnotes and len(last_block) > len(footnotes) and all(number in lone for number in last_block):
        footnotes = list(last_block)
    leave_out(footnotes, "notes below the table are left out")
    lone = {number: row for number, row in lone.items() if number not in table.left_out}

    # A lone "Total" is judged with the other totals.
    labels = [row for row in lone.values() if row.is_in_first_column and label_kind(row.text) is not LabelKind.TOTAL]
    if _are_headings(table, labels, among_values):
        remarks.headings = {row.number: row.text for row in labels}
        leave_out([*remarks.headings], "headings between groups of rows are moved to a column of their own")
        return remarks

    asides = [row.number for row in labels if row.number in among_values or _SUMMARY_TITLE.fullmatch(row.text)]
    leave_out(asides, "notes among the rows are left out")
    doubtful = [row.number for row in labels if row.number not in table.left_out and is_word(row.text)]
    if doubtful and len(lone) <= table.size / 2:
        clause = "rows with only their first cell filled are counted as data, not as headings"
        remarks.notes.append(Note(clause, place=data_rows(doubtful)))
    return remarks


def _lines_of_dashes(table: TextTable) -> list[int]:
    starts_so = matches(table.first_filled(), _DASHES)
    is_line = matches(f"concat({', '.join(table.names)})", _LONG_DASHES)
    return [number for (number,) in table.fetch(f"SELECT n FROM raw WHERE CASE WHEN {starts_so} THEN {is_line} END")]


def _lone_rows(table: TextTable) -> dict[int, _LoneRow]:
    """The rows with one cell filled, in order. Of a sparse table, only the last few."""
    if len(table.names) < 2:
        return {}
    first_column = next(iter(table.names))
    found = table.fetch(
        f"SELECT n, {table.first_filled()}, {first_column} IS NOT NULL FROM kept "
        f"WHERE {table.count_filled()} = 1 ORDER BY n DESC LIMIT {_MOST_LONE_ROWS}"
    )
    rows = [_LoneRow(*row) for row in reversed(found)]
    return {row.number: row for row in rows}


def _words_among_values(table: TextTable, lone: Mapping[int, _LoneRow]) -> set[int]:
    """The lone rows that cannot be data, since they have words where the other rows have dates or amounts."""
    fuller_rows = [row for row in table.sample() if sum(map(bool, row)) > 1 and not re.fullmatch(ANY_LABEL, row[0])]
    if not holds_values(fuller_rows, 0):
        return set()
    # C3 may follow 1 and 2 among codes.
    is_code = re.compile(r"\S*\d\S*").fullmatch
    return {
        row.number
        for row in lone.values()
        if row.is_in_first_column
        and is_word(row.text)
        and (not is_code(row.text) or re.fullmatch("[QH][1-4]", row.text))
    }


def _footnotes(table: TextTable, lone: Mapping[int, _LoneRow], among_values: set[int]) -> list[int]:
    """The lone rows at the end, from the first that reads like a note."""
    footer: list[_LoneRow] = []
    for number in table.last_kept(_MOST_ROWS_OF_FOOTER):
        if number not in lone:
            break
        footer.insert(0, lone[number])
    else:
        return []  # There is no table above them, or they are too many to be notes.

    if not footer:
        return []
    if _follows_total(table, footer[0].number):
        return [row.number for row in footer]

    first_cells = [row[0] for row in table.sample() if sum(map(bool, row)) > 1]
    first_cells += [row.text for row in lone.values() if row not in footer and row.number not in among_values]
    has_such_rows = any(_FOOTNOTE.fullmatch(cell) for cell in first_cells)
    for index, row in enumerate(footer):
        if label_kind(row.text) is LabelKind.TOTAL:
            continue
        if row.number in among_values or (_FOOTNOTE.fullmatch(row.text) and not has_such_rows):
            return [each.number for each in footer[index:]]
    return []


def _follows_total(table: TextTable, number: int) -> bool:
    [(label,)] = table.fetch(f"SELECT arg_max({table.first_filled()}, n) FROM kept WHERE n < {number}")
    return label_kind(label) in (LabelKind.TOTAL, LabelKind.PROFIT)


def _are_headings(table: TextTable, labels: list[_LoneRow], among_values: set[int]) -> bool:
    """Whether lone rows part the whole table into groups: the first row is one, and each has rows below it."""
    numbers = {row.number for row in labels}
    if not numbers or not table.left_out.issuperset(range(1, min(numbers))):
        return False
    if any(number + 1 in numbers or number == table.size for number in numbers):
        return False
    if numbers <= among_values:
        return True
    # Among other words, a heading could be a row whose other cells are missing.
    other_rows = table.size - len(table.left_out) - len(numbers)
    if len(numbers) < 2 or other_rows < 2 * len(numbers):
        return False
    return len(table.names) > 2 or _has_subtotals(table, len(numbers))


def _has_subtotals(table: TextTable, groups: int) -> bool:
    labels = table.fetch(f"SELECT {table.first_filled()} FROM kept WHERE {matches(table.first_filled(), ANY_LABEL)}")
    totals = (LabelKind.TOTAL, LabelKind.MENTIONS_TOTAL)
    return sum(label_kind(label) in totals for (label,) in labels) >= groups
