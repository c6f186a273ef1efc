"""Works out the dates that a query's conditions come to, so that they can be said as "December 2026".

It knows the usual ways to write a period. For anything else there is no span, and the conditions are said as they are.
"""

import re
from contextlib import suppress
from datetime import datetime

from sqlglot import exp

from core.measures.calendar import Calendar, Grain, Span, midnight
from core.spaces.dataset import Dataset
from core.sql.clauses import conditions
from core.sql.grant import Checked
from core.sql.nodes import call_name, unwrap
from core.sql.results import Kind
from core.sql.scopes import Scopes

# Not weeks, which begin on different days in different engines.
_UNITS = {"day": Grain.DAY, "month": Grain.MONTH, "quarter": Grain.QUARTER, "year": Grain.YEAR}
_INTERVAL = re.compile(r"(?P<count>\d{1,4}) (?P<unit>day|week|month|quarter|year)s?")
_CALENDAR = Calendar()


class _Unknown(Exception):
    """A condition is not one that can be worked out here."""


def query_span(query: Checked, dataset: Dataset) -> Span | None:
    """The one period that all of a query's figures are of, if it has one."""
    tree = query.tree
    if len(list(tree.find_all(exp.Select))) > 1 or not isinstance(tree, exp.Select):
        return None
    scopes = Scopes(dataset.grant)

    def is_about_time(node: exp.Expr) -> bool:
        return any(dataset.schema.kinds[column].is_time for column in scopes.stored_in(node))

    if any(is_about_time(test) for each in tree.expressions for test in each.find_all(exp.Predicate)):
        return None  # A column has a period of its own.
    tests = [test for test in conditions(tree) if is_about_time(test)]
    if not all(test.find_ancestor(exp.Where) for test in tests):
        return None
    return span_of(tests, scopes, dataset)


def span_of(tests: list[exp.Expr], scopes: Scopes, dataset: Dataset) -> Span | None:
    """The time for which all of these conditions on one column hold."""
    columns = scopes.stored_in(*tests)
    if len(columns) != 1:
        return None
    is_date = dataset.schema.kinds[columns.pop()] is Kind.DATE
    try:
        spans = [_span(unwrap(test), midnight(dataset.today), is_date=is_date) for test in tests]
    except (_Unknown, ValueError, OverflowError):
        return None
    start = max((span.start for span in spans if span.start), default=None)
    end = min((span.end for span in spans if span.end), default=None)
    return None if start and end and start >= end else Span(start, end)


def _span(test: exp.Expr, today: datetime, *, is_date: bool) -> Span:
    if isinstance(test, exp.Between):
        first = _matching(test.this, test.args["low"], today, is_date=is_date)
        last = _matching(test.this, test.args["high"], today, is_date=is_date)
        return Span(first.start, _end_of(last))
    if not isinstance(test, exp.EQ | exp.GT | exp.GTE | exp.LT | exp.LTE):
        raise _Unknown
    equal = _matching(test.left, test.right, today, is_date=is_date)
    match test:
        case exp.GTE():
            return Span(start=equal.start)
        case exp.LT():
            return Span(end=equal.start)
        case exp.GT():
            return Span(start=_end_of(equal))
        case exp.LTE():
            return Span(end=_end_of(equal))
    return Span(equal.start, _end_of(equal))


def _end_of(span: Span) -> datetime:
    if span.end is None:
        raise _Unknown  # An instant: "up to midnight" is not all of that day.
    return span.end


def _matching(side: exp.Expr, value: exp.Expr, today: datetime, *, is_date: bool) -> Span:
    """The time for which a column, or its day, month or year, equals a value. An instant has no end."""
    side = unwrap(side)
    if isinstance(_year_argument(side), exp.Column):
        return _CALENDAR.span_of(Grain.YEAR, datetime(_year(value, today), 1, 1))
    day = _day(value, today)
    if isinstance(side, exp.Column):
        return _CALENDAR.span_of(Grain.DAY, day) if is_date else Span(day)
    grain, inner = _truncation(side)
    if not isinstance(inner, exp.Column) or _CALENDAR.start_of(grain, day) != day:
        raise _Unknown
    return _CALENDAR.span_of(grain, day)


def _truncation(node: exp.Expr) -> tuple[Grain, exp.Expr]:
    """Read `date_trunc('month', x)` or `CAST(x AS DATE)` as a unit and x."""
    if isinstance(node, exp.Cast) and node.to.is_type("date"):
        return Grain.DAY, unwrap(node.this)
    if call_name(node) == "date_trunc":
        with suppress(ValueError, KeyError):
            unit, inner = node.iter_expressions()
            return _UNITS[unit.name.lower()], unwrap(inner)
    raise _Unknown


def _day(node: exp.Expr, today: datetime) -> datetime:
    node = unwrap(node)
    if isinstance(node, exp.CurrentDate) and not node.this:
        return today
    if isinstance(node, exp.Literal) and node.is_string:
        return datetime.strptime(node.name, "%Y-%m-%d")
    if isinstance(node, exp.Add | exp.Sub) and isinstance(interval := unwrap(node.right), exp.Interval):
        match = _INTERVAL.fullmatch(f"{interval.this.name} {interval.text('unit')}".strip().lower())
        if match is None:
            raise _Unknown
        shift = Grain(match["unit"]).length * int(match["count"])
        day = _day(node.left, today)
        return shift.after(day) if isinstance(node, exp.Add) else shift.before(day)
    grain, inner = _truncation(node)
    return _CALENDAR.start_of(grain, _day(inner, today))


def _year(node: exp.Expr, today: datetime) -> int:
    node = unwrap(node)
    if isinstance(node, exp.Literal):
        return int(node.name)
    if isinstance(node, exp.Sub):
        return _year(node.left, today) - _year(node.right, today)
    if argument := _year_argument(node):
        return _day(argument, today).year
    raise _Unknown


def _year_argument(node: exp.Expr) -> exp.Expr | None:
    """The x of `year(x)` or `extract(year FROM x)`."""
    arguments = [unwrap(each) for each in node.iter_expressions()]
    if call_name(node) == "year" and len(arguments) == 1:
        return arguments[0]
    if call_name(node) in ("extract", "date_part") and arguments[0].name.lower() == "year":
        return arguments[-1]
    return None
