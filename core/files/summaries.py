"""Rows that sum up other rows, such as totals and averages, which a sum would count twice.

A row is suspected for its label. As a customer may be called Total or Max, its figures then decide.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from core.files.csv_cells import ValueKind, column_of, holds_values, value_kind
from core.files.notes import Misread, Note, data_rows
from core.files.row_labels import ANY_LABEL, LabelKind, label_kind, names_only_summaries
from core.files.summary_figures import FigureMatch, compare_with_rows
from core.files.text_table import TextTable, matches
from core.sql.values import holds_codes

LEFT_OUT = "totals, averages and other summary rows are left out, so that nothing counts twice"

_TOTALS = (LabelKind.TOTAL, LabelKind.MENTIONS_TOTAL, LabelKind.EVERYTHING, LabelKind.NONE)
# These only ever stand beside another summary, or at the end.
_STATISTICS = (LabelKind.MEDIAN, LabelKind.MINIMUM, LabelKind.MAXIMUM, LabelKind.COUNT, LabelKind.SPREAD)
# A weighted average or a spread may match nothing that is worked out here.
_UNCHECKED = (LabelKind.AVERAGE, LabelKind.MEDIAN, LabelKind.SPREAD)
_FIGURES = (ValueKind.NUMBER, ValueKind.AMOUNT)
_MOST_UNLABELLED = 10_000  # More than this are rows whose labels are missing.
_MOST_ROWS_OF_FOOTER = 30
_MOST_ROWS_BY_CHANCE = 2  # Any row may happen to be the sum or the mean of so few.


@dataclass(frozen=True)
class Suspect:
    """A row that may be a summary of other rows."""

    number: int
    label: str
    kind: LabelKind
    has_details: bool  # other text or a date beside its label, as a row of data has
    is_among_values: bool  # its label stands in a column of dates or numbers
    is_in_footer: bool = False  # no row of data comes after it


@dataclass
class SummaryRows:
    """The numbers of the rows that were judged to be summaries, or perhaps so."""

    summaries: set[int] = field(default_factory=set)
    doubtful: set[int] = field(default_factory=set)  # kept, though they may be summaries

    def notes(self) -> list[Note]:
        notes = []
        if self.summaries:
            notes.append(Note(LEFT_OUT, place=data_rows(sorted(self.summaries))))
        if self.doubtful:
            clause = "rows that are labelled like a total or an average, but may not be one, are counted as data"
            notes.append(Note(clause, place=data_rows(sorted(self.doubtful))))
        return notes


def find_suspects(table: TextTable) -> list[Suspect]:
    """The rows that are labelled like a summary, or have figures and no label, in order."""
    if len(table.names) < 2 or table.size - len(table.left_out) < 2:
        return []
    plain_rows = [row for row in table.sample() if not any(re.fullmatch(ANY_LABEL, cell) for cell in row)]
    columns = list(table.names)
    of_values = {column for position, column in enumerate(columns) if holds_values(plain_rows, position)}
    of_labels = _label_columns(table, plain_rows)

    suspects = {suspect.number: suspect for suspect in _unlabelled(table, of_labels)}
    # The first column that has a label decides, so they are tried from the last.
    for column in reversed(columns):
        is_among_values = column in of_values and not holds_codes(table.names[column])
        for suspect in _labelled(table, column, of_labels, is_among_values):
            suspects[suspect.number] = suspect

    footer = set(takewhile(suspects.__contains__, table.last_kept(_MOST_ROWS_OF_FOOTER)))
    found: dict[int, Suspect] = {}
    for number, suspect in sorted(suspects.items()):
        placed = replace(suspect, is_in_footer=number in footer)
        if _stands_like_summary(placed, follows_suspect=number - 1 in found):
            found[number] = placed
    return list(found.values())


def _stands_like_summary(suspect: Suspect, follows_suspect: bool) -> bool:
    """Whether the row is in a place where its kind of summary is found."""
    if follows_suspect or suspect.is_among_values:
        return True
    if suspect.kind is LabelKind.PROFIT:
        return False  # In a balance sheet, Net Income is one of the rows that make up the equity.
    return suspect.is_in_footer or suspect.kind not in _STATISTICS


def _label_columns(table: TextTable, plain_rows: list[list[str]]) -> list[str]:
    """The columns that say what a row is about: those of words, dates or codes, or else the first."""
    labels = []
    for position, (column, name) in enumerate(table.names.items()):
        is_figures = all(value_kind(cell) in _FIGURES for cell in column_of(plain_rows, position))
        if not is_figures or holds_codes(name):
            labels.append(column)
    return labels or list(table.names)[:1]


def _unlabelled(table: TextTable, of_labels: Sequence[str]) -> list[Suspect]:
    rows = table.fetch(
        f"SELECT n FROM kept WHERE coalesce({', '.join(of_labels)}) IS NULL ORDER BY n DESC LIMIT {_MOST_UNLABELLED}"
    )
    if len(rows) == _MOST_UNLABELLED:
        rows = rows[:1]
    return [Suspect(number, "", LabelKind.NONE, has_details=False, is_among_values=False) for (number,) in rows]


def _labelled(table: TextTable, column: str, of_labels: Sequence[str], is_among_values: bool) -> list[Suspect]:
    details = []
    for other in of_labels:
        # A dash is no detail, and nor is "Total" once more, or a figure that has slipped into a column of words.
        no_detail = f"{ANY_LABEL}|[-–—]+" if holds_codes(table.names[other]) else rf"{ANY_LABEL}|[-–—]+|-?\d+([.,]\d+)?"
        if other != column:
            details.append(f"NOT {matches(other, no_detail)}")
    has_details = f"coalesce({' OR '.join(details) or 'false'}, false)"
    rows = table.fetch(f"SELECT n, {column}, {has_details} FROM kept WHERE {matches(column, ANY_LABEL)}")
    kinds = {label: label_kind(label) for label in {label for _, label, _ in rows}}
    return [Suspect(number, label, kinds[label], details, is_among_values) for number, label, details in rows]


def judge(table: TextTable, suspects: Sequence[Suspect], figures: Sequence[str]) -> SummaryRows:
    """Decide which suspects are summaries. They are out of `kept`, and `figures` is SQL for its columns of numbers."""
    found = compare_with_rows(table, {suspect.number: suspect.kind for suspect in suspects}, figures)
    verdicts = SummaryRows()
    verdicts.summaries |= _summaries_of_groups(suspects, found)

    uses = Counter(suspect.label for suspect in suspects)
    for suspect in suspects:
        sums_up_whole = _sums_up_whole(suspect, found[suspect.number])
        if sums_up_whole or _is_plainly_summary(suspect, is_only_one=uses[suspect.label] == 1):
            verdicts.summaries.add(suspect.number)

    for suspect in suspects:
        follows_summary = suspect.number - 1 in verdicts.summaries
        if suspect.kind is LabelKind.PROFIT and follows_summary and not suspect.has_details:
            verdicts.summaries.add(suspect.number)

    _judge_footer([suspect for suspect in suspects if suspect.is_in_footer], found, verdicts)
    for suspect in suspects:
        if suspect.number not in verdicts.summaries and _deserves_note(suspect, found[suspect.number]):
            verdicts.doubtful.add(suspect.number)
    return verdicts


def _is_plainly_summary(suspect: Suspect, is_only_one: bool) -> bool:
    """Whether the label and the place settle it, whatever the figures. An export of the top ten may total all rows."""
    if suspect.is_among_values:
        return True
    if suspect.has_details:
        return False
    is_last_total = suspect.kind is LabelKind.TOTAL and suspect.is_in_footer and is_only_one
    return is_last_total or names_only_summaries(suspect.label)


def _sums_up_whole(suspect: Suspect, match: FigureMatch) -> bool:
    """Whether it matches the whole table, and that is proof. Any ordinary row may be near the average."""
    if not match.is_of_whole:
        return False
    if suspect.has_details:
        return suspect.kind is LabelKind.TOTAL
    if suspect.kind is LabelKind.AVERAGE:
        return suspect.is_in_footer or suspect.number == 1
    return suspect.kind in _TOTALS


def _is_proof_alone(suspect: Suspect, match: FigureMatch) -> bool:
    """Whether matching its group convicts a suspect when no other of its kind does."""
    if suspect.kind is LabelKind.TOTAL or (suspect.kind in _TOTALS and not suspect.has_details):
        return match.group_size > 1
    if suspect.kind in _TOTALS or (suspect.kind is LabelKind.AVERAGE and not suspect.has_details):
        return match.group_size > _MOST_ROWS_BY_CHANCE
    return False


def _summaries_of_groups(suspects: Sequence[Suspect], found: Mapping[int, FigureMatch]) -> set[int]:
    """Subtotals and the like. A short group can match by chance, so half of the suspects of a kind must match."""
    by_kind: defaultdict[LabelKind, list[Suspect]] = defaultdict(list)
    for suspect in suspects:
        by_kind[suspect.kind].append(suspect)

    summaries = set()
    for alike in by_kind.values():
        matching = [suspect for suspect in alike if found[suspect.number].group_size]
        if len(matching) < len(alike) / 2:
            continue
        if len(matching) == 1:
            is_proven = _is_proof_alone(matching[0], found[matching[0].number])
        else:
            is_proven = any(found[suspect.number].group_size > 1 for suspect in matching)
        if is_proven:
            summaries |= {suspect.number for suspect in matching}
    return summaries


def _judge_footer(footer: Sequence[Suspect], found: Mapping[int, FigureMatch], verdicts: SummaryRows) -> None:
    """Statistics below a table vouch for one another: Mean, Median and Max are not three people."""
    labelled = [suspect for suspect in footer if not suspect.has_details and suspect.kind not in _TOTALS]
    matching = [suspect for suspect in labelled if found[suspect.number].is_of_whole]
    has_summary = any(suspect.number in verdicts.summaries for suspect in footer)

    if len(matching) == 1 and not has_summary and matching[0].label.lower() in ("max", "min"):
        raise Misread(
            f"data row {matching[0].number} may be the highest or lowest of the other rows, or a row with that name. "
            "Remove it, or move it up among the others."
        )
    verdicts.summaries |= {suspect.number for suspect in matching}
    if matching or has_summary:
        first_summary = min(suspect.number for suspect in footer if suspect.number in verdicts.summaries)
        for suspect in labelled:
            if suspect.kind in _UNCHECKED and suspect.number > first_summary:
                verdicts.summaries.add(suspect.number)


def _deserves_note(suspect: Suspect, match: FigureMatch) -> bool:
    """Whether a row that is kept still looks like a summary."""
    has_match = match.is_of_whole or match.group_size > 1
    if suspect.kind is LabelKind.TOTAL:
        return suspect.is_in_footer or not suspect.has_details
    if suspect.kind is LabelKind.MENTIONS_TOTAL:
        return has_match or not suspect.has_details
    if suspect.kind in _UNCHECKED and not suspect.has_details:
        return suspect.is_in_footer or match.group_size > 1
    return False
