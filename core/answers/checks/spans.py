"""Reads the dates that conditions keep: `day >= date_trunc('month', current_date)` keeps this month onwards."""

from collections.abc import Iterable
from datetime import date, datetime

from sqlglot import exp

from core.measures.calendar import ONE_DAY, Calendar, Grain, Shift, Span, is_midnight, midnight
from core.sql.nodes import call_name, unwrap

SQL_CALENDAR = Calendar()  # date_trunc knows nothing of a space's own.
_GRAINS = {grain.value: grain for grain in Grain if not grain.is_fiscal}


def span_kept(tests: Iterable[exp.Expr], today: date) -> Span | None:
    """The dates that pass all of these conditions on one column. None if any of them cannot be read."""
    starts, ends = [], []
    for test in tests:
        try:
            span = _span_of(test, today)
        except (ValueError, OverflowError):  # No such date.
            return None
        if span is None:
            return None
        starts.append(span.start)
        ends.append(span.end)
    return Span(max(filter(None, starts), default=None), min(filter(None, ends), default=None))


def grain_of(node: exp.Expr) -> Grain | None:
    """The period that an expression reduces a date to: a month, for `date_trunc('month', day)`."""
    node = _without_cast(node)
    name = call_name(node)
    if name == "date_trunc":
        return next(filter(None, (_GRAINS.get(each.name.lower()) for each in node.expressions if _is_word(each))), None)
    if name in ("strftime", "date_format", "to_char", "format_date"):
        layouts = {each.name for each in node.expressions if each.is_string}
        if layouts & {"%Y-%m", "%Y-%m-01", "YYYY-MM"}:
            return Grain.MONTH
    return Grain.YEAR if part_of(node) == "year" else None


def part_of(node: exp.Expr) -> str:
    """The part of a date that an expression takes: "month", for `month(day)` or `extract(month FROM day)`."""
    node = _without_cast(node)
    name = call_name(node)
    if isinstance(node, exp.Extract):
        return str(node.this.name.lower())
    if name == "date_part" and node.expressions:
        return str(node.expressions[0].name.lower())
    if name == "strftime":
        layouts = {"%Y": "year", "%m": "month", "%d": "day"}
        return next((layouts[each.name] for each in node.expressions if each.name in layouts), "")
    return name if name in ("year", "quarter", "month", "day", "dayofmonth", "dayofyear") else ""


def _is_word(node: exp.Expr) -> bool:
    return isinstance(node, exp.Literal | exp.Var)


def _without_cast(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Cast | exp.Paren | exp.Alias):
        node = node.this
    return node


def _span_of(test: exp.Expr, today: date) -> Span | None:
    if not isinstance(test, exp.Between | exp.EQ | exp.GT | exp.GTE | exp.LT | exp.LTE):
        return None
    if isinstance(test, exp.Between):
        low, high = (_matching(test.this, test.args[side], today) for side in ("low", "high"))
        return Span(low.start, high.end) if low and high else None
    equal = _matching(test.left, test.right, today)
    if equal is None:
        return None
    return {
        exp.EQ: equal,
        exp.GT: Span(equal.end, None),
        exp.GTE: Span(equal.start, None),
        exp.LT: Span(None, equal.start),
        exp.LTE: Span(None, equal.end),
    }[type(test)]


def _matching(subject: exp.Expr, value: exp.Expr, today: date) -> Span | None:
    """The dates for which `subject` equals `value`: all of 2026, for `year(day)` and 2026."""
    if part_of(subject) == "year":
        year = _year(value, today)
        return SQL_CALENDAR.span_of(Grain.YEAR, datetime(year, 1, 1)) if year else None
    grain = Grain.DAY if isinstance(_without_cast(subject), exp.Column) else grain_of(subject)
    moment = _moment(value, today)
    return SQL_CALENDAR.span_of(grain, moment) if grain and moment and is_midnight(moment) else None


def _year(node: exp.Expr, today: date) -> int | None:
    node = _without_cast(node)
    if isinstance(node, exp.Literal) and node.name.isdecimal():
        return int(node.name)
    if isinstance(node, exp.Sub) and node.right.is_int:
        year = _year(node.left, today)
        return year - int(node.right.name) if year else None
    if part_of(node) == "year":
        moment = next(filter(None, (_moment(each, today) for each in node.iter_expressions())), None)
        return moment.year if moment else None
    return None


def _moment(node: exp.Expr, today: date) -> datetime | None:
    """The value of a date that is made of literals and the clock. The time of day is left out of `now()`."""
    node = _without_cast(node)
    if call_name(node) in ("current_date", "today", "curdate", "now", "current_timestamp"):
        return midnight(today)
    if node.is_string:
        return datetime.fromisoformat(node.name).replace(tzinfo=None) if node.name[:1].isdigit() else None
    if isinstance(node, exp.Add | exp.Sub):
        start, shift = _moment(node.left, today), _shift(unwrap(node.right))
        if not start or not shift:
            return None
        return shift.after(start) if isinstance(node, exp.Add) else shift.before(start)
    if call_name(node) == "date_trunc" and (grain := grain_of(node)):
        inner = next(filter(None, (_moment(each, today) for each in node.expressions)), None)
        return SQL_CALENDAR.start_of(grain, inner) if inner else None
    return None


def _shift(node: exp.Expr) -> Shift | None:
    if node.is_int:
        return Shift(duration=ONE_DAY * int(node.to_py()))
    if not isinstance(node, exp.Interval):
        return None
    grain = _GRAINS.get(node.text("unit").lower().removesuffix("s"))
    count = unwrap(node.this).name
    return grain.length * int(count) if grain and count.isdecimal() else None
