"""Makes "now" mean the present in the space's zone."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlglot import exp

from core.sql.dialects import DIALECTS
from core.sql.grant import Grant
from core.sql.syntax import call_name

_DATE, _TIME, _TIMESTAMP = "%Y-%m-%d", "%H:%M:%S", "%Y-%m-%d %H:%M:%S"
_INSTANT = (f"{_TIMESTAMP}.%f%z", exp.DType.TIMESTAMPTZ)
_READINGS = {
    **dict.fromkeys(("current_date", "today"), (_DATE, exp.DType.DATE)),
    **dict.fromkeys(("current_timestamp", "get_current_timestamp", "now", "transaction_timestamp"), _INSTANT),
    **dict.fromkeys(("current_time", "get_current_time"), (f"{_TIME}%z", exp.DType.TIMETZ)),
    **dict.fromkeys(("localtime", "current_localtime"), (_TIME, exp.DType.TIME)),
    **dict.fromkeys(("localtimestamp", "current_localtimestamp"), (_TIMESTAMP, exp.DType.TIMESTAMP)),
}
_TEXT_READINGS = {"current_date": _DATE, "current_time": _TIME, "current_timestamp": _TIMESTAMP}
# SQLite's date functions, and where the time stands among their arguments.
_TIME_ARGUMENT = {"date": 0, "datetime": 0, "julianday": 0, "strftime": 1, "time": 0, "timediff": 0, "unixepoch": 0}


def set_clock(nodes: Iterable[exp.Expr], grant: Grant, now: datetime | None) -> None:
    """Rewrite the nodes that read the clock. They come parents first. A naive `now` is the space's own time."""
    has_dates, has_zone = DIALECTS[grant.dialect].has_dates, DIALECTS[grant.dialect].has_zone
    if has_dates and has_zone and now is None:
        return
    zone = ZoneInfo(grant.timezone)
    now = now or datetime.now(zone)
    now = now.astimezone(zone) if now.tzinfo else now.replace(tzinfo=zone)
    for node in nodes:
        name = call_name(node)
        if has_dates:
            # An instant is the same in every zone, and a call that names a zone needs no help.
            if name in _READINGS and (has_zone or (_READINGS[name][0] == _DATE and not any(node.iter_expressions()))):
                layout, kind = _READINGS[name]
                node.replace(exp.Cast(this=exp.Literal.string(now.strftime(layout)), to=exp.DataType(this=kind)))
        elif name in _TIME_ARGUMENT:
            _localise(node, _TIME_ARGUMENT[name], now)
        elif name in _TEXT_READINGS:
            node.replace(exp.Literal.string(now.strftime(_TEXT_READINGS[name])))
        elif _is_now(node):
            node.replace(exp.Literal.string(now.strftime(_TIMESTAMP)))


def is_clock(node: exp.Expr) -> bool:
    name = call_name(node)
    lacks_time = name in _TIME_ARGUMENT and len(list(node.iter_expressions())) <= _TIME_ARGUMENT[name]
    return name in (*_READINGS, "curdate", "age") or lacks_time or _is_now(node)


def _localise(call: exp.Expr, at: int, now: datetime) -> None:
    """SQLite knows only UTC and the host's zone, so shift by the space's present offset instead."""
    if len(call.expressions) == at:
        call.append("expressions", exp.Literal.string(now.strftime(_TIMESTAMP)))
        is_present = True
    else:
        is_present = any(_is_local_present(argument) for argument in call.expressions[at : at + 1])
    offset = int((now.utcoffset() or timedelta()).total_seconds())
    # The present is already local. Seconds since 1970 are the same everywhere, so they are counted from UTC.
    shifts = {"localtime": 0 if is_present else offset, "utc": -offset}
    modifiers = [node for node in call.expressions[at + 1 :] if _text(node) in shifts]
    if is_present and _is_epoch(call) and not modifiers:
        call.append("expressions", exp.Literal.string(f"{-offset:+} seconds"))
    for modifier in modifiers:
        modifier.replace(exp.Literal.string(f"{shifts[_text(modifier)]:+} seconds"))


def _is_epoch(call: exp.Expr) -> bool:
    return call_name(call) == "unixepoch" or any(layout.name == "%s" for layout in call.expressions[:1])


def _is_local_present(node: exp.Expr) -> bool:
    if (at := _TIME_ARGUMENT.get(call_name(node))) is not None:
        return not _is_epoch(node) and (len(node.expressions) <= at or _is_local_present(node.expressions[at]))
    return _text(node) == "now" or call_name(node) in _TEXT_READINGS


def _is_now(node: exp.Expr) -> bool:
    """Whether this is a 'now' that reaches a date function, as in `julianday(coalesce(closed_at, 'now'))`."""
    if _text(node) != "now":
        return False
    user = node.parent
    while isinstance(user, exp.Paren | exp.Case | exp.If) or call_name(user) in ("coalesce", "ifnull", "if", "iif"):
        user = user.parent if user else None
    if isinstance(user, exp.Cast):
        return user.to.is_type(*exp.DataType.TEMPORAL_TYPES)
    return call_name(user) in _TIME_ARGUMENT


def _text(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Literal) and node.is_string else ""
