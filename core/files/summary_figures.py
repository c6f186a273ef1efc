"""Whether the figures of a suspected row are the total, the average or the like of other rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from core.files.row_labels import LabelKind
from core.files.text_table import TextTable, numbers_as_rows

_MOST_FIGURES = 8
_MOST_GROUPS_IN_A_TOTAL = 12  # as a year's total follows those of its months
# Rounded rows do not add up exactly. A row that calls itself a total is allowed more.
CLOSE = 0.001
_ROUGHLY = 0.02
_HALF_A_CENT = 0.005


@dataclass
class FigureMatch:
    """Which other rows a suspect's figures sum up."""

    is_of_whole: bool = False  # it sums up all the rows that are not suspects
    group_size: int = 0  # the number of rows just above or below it that it sums up


class _Group(NamedTuple):
    """The figures of one column, over the rows between two suspects."""

    size: int = 0
    total: float = 0
    lowest: float = 0
    highest: float = 0
    median: float | None = None


_STATISTIC_OF: dict[LabelKind, Callable[[_Group], float | None]] = {
    LabelKind.AVERAGE: lambda group: group.total / group.size,
    LabelKind.MEDIAN: lambda group: group.median,
    LabelKind.MINIMUM: lambda group: group.lowest,
    LabelKind.MAXIMUM: lambda group: group.highest,
    LabelKind.COUNT: lambda group: group.size,
    LabelKind.SPREAD: lambda group: None,
    LabelKind.PROFIT: lambda group: None,
}


def compare_with_rows(
    table: TextTable, suspects: Mapping[int, LabelKind], figures: Sequence[str]
) -> dict[int, FigureMatch]:
    """Compare each suspect, by its row number, with the rows of `kept`."""
    numbers = sorted(suspects)
    table.connection.execute(f"CREATE OR REPLACE TABLE suspects AS {numbers_as_rows(numbers)}")
    comparisons: dict[int, list[FigureMatch]] = {number: [] for number in numbers}
    for figure in figures[:_MOST_FIGURES]:
        for number, match in _compare_column(table, suspects, f"TRY_CAST({figure} AS DOUBLE)").items():
            comparisons[number].append(match)
    return {number: _overall(suspects[number], comparisons[number]) for number in numbers}


def _overall(kind: LabelKind, columns: Sequence[FigureMatch]) -> FigureMatch:
    """One column proves a total, since prices and rates do not add up. A statistic must fit half of the columns."""
    needed = max(len(columns) / 2, 1) if kind in _STATISTIC_OF else 1
    sizes = [match.group_size for match in columns if match.group_size]
    is_of_whole = sum(match.is_of_whole for match in columns) >= needed
    return FigureMatch(is_of_whole, max(sizes) if len(sizes) >= needed else 0)


def _compare_column(table: TextTable, suspects: Mapping[int, LabelKind], figure: str) -> dict[int, FigureMatch]:
    values = dict(table.fetch(f"SELECT n, {figure} AS x FROM raw SEMI JOIN suspects USING (n) WHERE x <> 0"))
    if not values:
        return {}
    groups, whole = _groups(table, sorted(suspects), figure, with_median=LabelKind.MEDIAN in suspects.values())
    total_of_suspects = sum(values.values())

    found = {}
    for index, number in enumerate(sorted(suspects)):
        if number not in values:
            continue
        kind, value = suspects[number], values[number]
        # The group with the same index is just above the suspect.
        above = groups[max(index + 1 - _MOST_GROUPS_IN_A_TOTAL, 0) : index + 1]
        if kind in _STATISTIC_OF:
            found[number] = _compare_statistic(kind, value, above, whole)
        else:
            # The other suspects may be data.
            with_suspects = whole._replace(total=whole.total + total_of_suspects - value)
            found[number] = _compare_total(kind, value, above, groups[index + 1], [whole, with_suspects])
    return found


def _groups(table: TextTable, numbers: list[int], figure: str, with_median: bool) -> tuple[list[_Group], _Group]:
    """The groups in order, one more than there are suspects, and all of them together."""
    median = "median(x)" if with_median else "NULL"
    rows = table.fetch(f"""
        SELECT after, count(x), sum(x), min(x), max(x), {median}
        FROM (
            SELECT coalesce(suspects.n, 0) AS after, {figure} AS x
            FROM kept ASOF LEFT JOIN suspects ON kept.n > suspects.n
        )
        WHERE isfinite(x) GROUP BY ROLLUP (after) HAVING count(x) > 0
    """)
    by_start = {after: _Group(*statistics) for after, *statistics in rows}
    return [by_start.get(start, _Group()) for start in [0, *numbers]], by_start.get(None, _Group())


def _compare_total(
    kind: LabelKind, value: float, above: Sequence[_Group], below: _Group, wholes: Iterable[_Group]
) -> FigureMatch:
    says_total = kind in (LabelKind.TOTAL, LabelKind.MENTIONS_TOTAL)
    tolerance = abs(value) * (_ROUGHLY if says_total else CLOSE)

    def equals(group: _Group) -> bool:
        return abs(group.total - value) <= tolerance

    candidates = [above[-1], below]
    if says_total:
        together = _Group()
        for group in reversed(above):
            together = _Group(together.size + group.size, together.total + group.total)
            candidates.append(together)
    is_of_whole = any(whole.size > 1 and equals(whole) for whole in wholes)
    return FigureMatch(is_of_whole, next((group.size for group in candidates if equals(group)), 0))


def _compare_statistic(kind: LabelKind, value: float, above: Sequence[_Group], whole: _Group) -> FigureMatch:
    tolerance = _HALF_A_CENT
    if kind in (LabelKind.AVERAGE, LabelKind.MEDIAN):
        # They are shown rounded, so 6.5 may stand for anything from 6.45 to 6.55.
        _, _, fraction = repr(value).partition(".")
        decimals = 0 if value.is_integer() else len(fraction)
        tolerance = max(0.5 / 10**decimals, abs(value) * CLOSE)

    def equals(group: _Group) -> bool:
        expected = _STATISTIC_OF[kind](group) if group.size else None
        return expected is not None and abs(expected - value) <= tolerance

    nearest = next((group for group in reversed(above) if group.size), _Group())
    return FigureMatch(whole.size > 1 and equals(whole), nearest.size if equals(nearest) else 0)
