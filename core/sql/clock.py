"""Makes "now" mean the present in the space's zone."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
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
# Each SQLite connection gets `convert_zone` under this name. No query may call it, but the guard writes calls to it.
CONVERT_ZONE = "askwell_convert_zone"
_MILLISECONDS = "%Y-%m-%d %H:%M:%f"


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
            _localise(node, _TIME_ARGUMENT[name], now, grant.timezone)
        elif name in _TEXT_READINGS:
            node.replace(exp.Literal.string(now.strftime(_TEXT_READINGS[name])))
        elif _is_now(node):
            node.replace(exp.Literal.string(now.strftime(_TIMESTAMP)))


def is_clock(node: exp.Expr) -> bool:
    name = call_name(node)
    lacks_time = name in _TIME_ARGUMENT and len(list(node.iter_expressions())) <= _TIME_ARGUMENT[name]
    return name in (*_READINGS, "curdate", "age") or lacks_time or _is_now(node)


def convert_zone(moment: str | None, modifier: str, timezone: str) -> str | None:
    """Do what SQLite's 'localtime' or 'utc' modifier does, but in the given zone instead of the host's."""
    if moment is None:
        return None
    source, target = (UTC, ZoneInfo(timezone)) if modifier == "localtime" else (ZoneInfo(timezone), UTC)
    try:
        converted = datetime.fromisoformat(moment).replace(tzinfo=source).astimezone(target)
    except (ValueError, OverflowError):
        return moment  # Such as 9999-12-31 for "never", which stays as far away as it was.
    return converted.replace(tzinfo=None).isoformat(" ", "milliseconds")


def _localise(call: exp.Expr, at: int, now: datetime, timezone: str) -> None:
    """Make one of SQLite's date functions use the space's zone. SQLite knows only UTC and the host's."""
    is_present = _starts_from_present(call, at)
    # A time counted from this moment has this moment's offset, even in the hour that the clocks repeat.
    keeps_offset = is_present and not any(map(_is_start_of_day, call.walk()))
    if len(call.expressions) == at:
        call.append("expressions", exp.Literal.string(now.strftime(_TIMESTAMP)))
    modifiers = [node for node in call.expressions[at + 1 :] if _text(node) in ("localtime", "utc")]
    if is_present and _is_epoch(call) and not modifiers:
        # Seconds since 1970 are the same everywhere, so they are counted from UTC.
        modifiers = [exp.Literal.string("utc")]
        call.append("expressions", modifiers[0])

    offset = int((now.utcoffset() or timedelta()).total_seconds())
    for modifier in modifiers:
        if is_present and _text(modifier) == "localtime":
            modifier.pop()  # The present is already local.
        elif keeps_offset:
            modifier.replace(exp.Literal.string(f"{-offset:+} seconds"))
        else:
            _convert_at(call, at, modifier, timezone)


def _convert_at(call: exp.Expr, at: int, modifier: exp.Expr, timezone: str) -> None:
    """Turn `date(t, a, 'localtime', b)` into `date(convert_zone(strftime(..., t, a), 'localtime', zone), b)`."""
    arguments = call.expressions
    position = next(index for index, argument in enumerate(arguments) if argument is modifier)
    before, after = arguments[at:position], arguments[position + 1 :]
    precision = [each.copy() for each in before if _text(each) in ("subsec", "subsecond")]
    moment = exp.Anonymous(this="strftime", expressions=[exp.Literal.string(_MILLISECONDS), *before])
    conversion = [moment, exp.Literal.string(_text(modifier)), exp.Literal.string(timezone)]
    converted = exp.Anonymous(this=CONVERT_ZONE, expressions=conversion)
    call.set("expressions", [*arguments[:at], converted, *precision, *after])


def _starts_from_present(call: exp.Expr, at: int) -> bool:
    arguments = call.expressions
    return len(arguments) == at or (len(arguments) > at and _is_local_present(arguments[at]))


def _is_start_of_day(node: exp.Expr) -> bool:
    return call_name(node) in ("date", "current_date") or _text(node).startswith("start of")


def _is_epoch(call: exp.Expr) -> bool:
    return call_name(call) == "unixepoch" or any(layout.name == "%s" for layout in call.expressions[:1])


def _is_local_present(node: exp.Expr) -> bool:
    if (at := _TIME_ARGUMENT.get(call_name(node))) is not None:
        return not _is_epoch(node) and _starts_from_present(node, at)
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
