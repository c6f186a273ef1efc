"""Periods that mislead: unfinished, the same month of several years, or before the data."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlglot import exp

from core.answers.checks.findings import Check, Finding, doubt, note
from core.answers.checks.inspection import Inspection, is_blank
from core.answers.checks.selects import (
    aggregates_in,
    call_tests,
    grouping_of,
    groups_with_several,
    is_constant,
    row_tests,
    rows_of,
)
from core.answers.checks.spans import SQL_CALENDAR, grain_of, part_of, span_kept
from core.measures.calendar import ONE_DAY, Grain, Span, midnight
from core.measures.reading import grain_label
from core.phrases import capitalised
from core.sql.clock import is_clock
from core.sql.nodes import call_name, own_nodes
from core.sql.schema import ColumnRef

_LIKE_FOR_LIKE = "Leave it out, or compare it with the same days of the other period."
_LONGER_THAN_A_DAY = [grain for grain in Grain if grain is not Grain.DAY]


async def unfinished_rows(inspection: Inspection) -> AsyncIterator[Finding]:
    """Note that the last row of a trend is the current period. It is a doubt if its change is worked out."""
    today = midnight(inspection.dataset.today)
    for select in inspection.selects:
        if not _totals(select) or _keeps_same_days(select):
            continue
        for grain in filter(None, map(grain_of, grouping_of(select))):
            start = SQL_CALENDAR.start_of(grain, today)
            if not _is_shown_beside_others(grain, start, inspection):
                continue
            text = capitalised(f"{grain_label(grain, start, SQL_CALENDAR)} is not over yet")
            if inspection.tree.find(exp.Lag) and grain is not Grain.DAY:
                yield doubt(Check.UNFINISHED_PERIOD, f"{text}, but is compared with a whole {grain}.", _LIKE_FOR_LIKE)
            else:
                yield note(Check.UNFINISHED_PERIOD, f"{text}.")
            return


def _totals(select: exp.Select) -> list[exp.Expr]:
    """The aggregates that grow as a period goes on."""
    return [call for call in aggregates_in(select) if isinstance(call, exp.Sum | exp.Count)]


def _keeps_same_days(select: exp.Select) -> bool:
    """Whether each period is cut at today's place in it, as by `day(sold_at) <= day(current_date)`."""
    tests = [node for node in own_nodes(select) if isinstance(node, exp.LT | exp.LTE)]
    return any(part_of(test.this).startswith("day") and any(map(is_clock, test.walk())) for test in tests)


def _is_shown_beside_others(grain: Grain, start: datetime, inspection: Inspection) -> bool:
    spellings = {f"{start:%Y-%m-%d}"}
    if grain is Grain.MONTH:
        spellings.add(f"{start:%Y-%m}")
    elif grain is Grain.YEAR:
        spellings |= {f"{start:%Y}", f"{start:%Y}.0"}
    for cells in zip(*inspection.result.rows, strict=True):
        periods = {str(cell)[: len("YYYY-MM-DD")] for cell in cells if cell is not None}
        if len(periods) > 1 and max(periods) in spellings:
            return True
    return False


@dataclass(frozen=True)
class _Figure:
    """What a total adds up, and by which date. Two totals of one figure differ only in their rows."""

    function: str
    columns: frozenset[ColumnRef]
    time: ColumnRef


async def unfinished_totals(inspection: Inspection) -> AsyncIterator[Finding]:
    """Note this quarter so far beside the whole of another. It is a doubt if the change is worked out."""
    spans: defaultdict[_Figure, list[Span]] = defaultdict(list)
    for select in inspection.selects:
        for call in _totals(select):
            for time, tests in _tests_by_date([*row_tests(select), *call_tests(call)], inspection).items():
                if span := span_kept(tests, inspection.dataset.today):
                    spans[_Figure(call_name(call), frozenset(inspection.value_columns(call)), time)].append(span)

    calendar, today = inspection.dataset.measures.calendar, midnight(inspection.dataset.today)
    for compared in spans.values():
        for grain in _LONGER_THAN_A_DAY:
            current = calendar.span_of(grain, today)
            if current.end == today + ONE_DAY:
                continue
            is_under_way = any(span.start == current.start and (span.end or today) >= today for span in compared)
            wholes = [span for span in compared if span.start and span == calendar.span_of(grain, span.start)]
            if is_under_way and any(span.end and span.end <= today for span in wholes):
                label = grain_label(grain, calendar.start_of(grain, today), calendar)
                text = capitalised(f"{label} is not over yet, but is set beside a whole {grain.spoken}.")
                report = doubt if _works_out_change(inspection) else note
                yield report(Check.UNFINISHED_PERIOD, text, _LIKE_FOR_LIKE)
                return


def _tests_by_date(tests: list[exp.Expr], inspection: Inspection) -> dict[ColumnRef, list[exp.Expr]]:
    found = defaultdict(list)
    for test in tests:
        for column in inspection.scopes.stored_in(test):
            if inspection.schema.kinds[column].is_time:
                found[column].append(test)
    return found


def _works_out_change(inspection: Inspection) -> bool:
    operations = inspection.tree.find_all(exp.Div, exp.Sub)
    return any(not is_constant(node.left) and not is_constant(node.right) for node in operations)


async def several_years(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `month(sold_at) = 5` with no year, where the total then takes the May of several years."""
    measured = {each.time for measure in inspection.dataset.measures.measures for each in measure.aggregates}
    for select in inspection.selects:
        if not _totals(select):
            continue
        for test, column in _tests_of_season(select, inspection):
            years = groups_with_several(rows_of(select), [], _year_of(column, inspection))
            if await inspection.probes.finds_row(years, near=select):
                text = f"The condition {inspection.show(test)} names no year, so several years are taken together."
                # A month of birth is the same in any year.
                report = doubt if inspection.scopes.stored(column) in measured else note
                yield report(Check.SEVERAL_YEARS, text, "If one year is meant, name it.")


async def before_the_data(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag a result of nothing, where the period ends before the first date in the data: it is unknown, not zero."""
    if not is_blank(inspection.result):
        return
    for select in inspection.selects:
        for time, tests in _tests_by_date(row_tests(select), inspection).items():
            span = span_kept(tests, inspection.dataset.today)
            if not span or not span.end:
                continue
            first_date = await _first_date(time, inspection)
            if first_date and first_date >= f"{span.end:%Y-%m-%d}":
                text = f"The period ends before the first `{time.column}` in the data."
                advice = f"Today is {inspection.dataset.today}. Work out the period from that."
                yield doubt(Check.BEFORE_THE_DATA, text, advice)


async def _first_date(time: ColumnRef, inspection: Inspection) -> str | None:
    """A column's earliest value, as ISO text."""
    earliest = exp.Min(this=exp.column(time.column, quoted=True))
    rows = await inspection.probes.rows(inspection.probes.table(time.table).select(earliest, append=False), 1)
    return str(rows[0][0]) if rows and rows[0][0] else None


def _tests_of_season(select: exp.Select, inspection: Inspection) -> Iterator[tuple[exp.Expr, exp.Column]]:
    """Each test of a month or a quarter, whose date the SELECT does not bound or group by in any other way."""
    tests = row_tests(select)
    for test in tests:
        column = test.this.find(exp.Column) if isinstance(test, exp.EQ) else None
        if not column or part_of(test.this) not in ("month", "quarter"):
            continue
        others = [*grouping_of(select), *(each for each in tests if each is not test)]
        for call in aggregates_in(select):
            others += call_tests(call)
        stored = inspection.scopes.stored(column)
        if stored and stored not in inspection.scopes.stored_in(*others):
            yield test, column


def _year_of(column: exp.Column, inspection: Inspection) -> exp.Expr:
    if inspection.query.dialect == "sqlite":
        return exp.Anonymous(this="strftime", expressions=[exp.Literal.string("%Y"), column.copy()])
    return exp.Extract(this=exp.var("YEAR"), expression=column.copy())
