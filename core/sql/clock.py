"""Makes "now" and "today" in a query mean the present in the space's time zone.

Where that needs help, a call such as `current_date` is replaced by a literal. SQLite needs the
most, since its date functions know only UTC and the host's zone.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlglot import exp

from core.sql.dialects import DIALECTS
from core.sql.grant import Grant
from core.sql.nodes import call_name

# Each SQLite connection gets `convert_zone` under this name. Only the guard may write calls to it.
CONVERT_ZONE = "askwell_convert_zone"


class _ClockValue(NamedTuple):
    """How the present is written in place of a call."""

    layout: str  # for strftime
    data_type: exp.DType


_DATE = _ClockValue("%Y-%m-%d", exp.DType.DATE)
_TIME = _ClockValue("%H:%M:%S", exp.DType.TIME)
_TIME_WITH_ZONE = _ClockValue("%H:%M:%S%z", exp.DType.TIMETZ)
_TIMESTAMP = _ClockValue("%Y-%m-%d %H:%M:%S", exp.DType.TIMESTAMP)
_INSTANT = _ClockValue("%Y-%m-%d %H:%M:%S.%f%z", exp.DType.TIMESTAMPTZ)

_CLOCK_CALLS = {
    "current_date": _DATE,
    "today": _DATE,
    "current_timestamp": _INSTANT,
    "get_current_timestamp": _INSTANT,
    "now": _INSTANT,
    "transaction_timestamp": _INSTANT,
    "current_time": _TIME_WITH_ZONE,
    "get_current_time": _TIME_WITH_ZONE,
    "localtime": _TIME,
    "current_localtime": _TIME,
    "localtimestamp": _TIMESTAMP,
    "current_localtimestamp": _TIMESTAMP,
}
_CLOCK_CALLS_LEFT_ALONE = ("curdate", "age")

_SQLITE_CLOCK_CALLS = {"current_date": _DATE, "current_time": _TIME, "current_timestamp": _TIMESTAMP}
# SQLite's date functions, and where the time stands among their arguments. Modifiers follow it.
_SQLITE_TIME_POSITION = {
    "date": 0,
    "datetime": 0,
    "julianday": 0,
    "strftime": 1,
    "time": 0,
    "timediff": 0,
    "unixepoch": 0,
}
_SQLITE_MILLISECONDS = "%Y-%m-%d %H:%M:%f"


def set_clock(nodes: Iterable[exp.Expr], grant: Grant, now: datetime | None) -> None:
    """Rewrite the nodes that read the clock. `nodes` must list parents before their children.

    Without `now`, the real present is used. A naive `now` is in the space's zone.
    """
    features = DIALECTS[grant.dialect]
    if features.has_dates and features.has_zone and now is None:
        return  # The session's zone is the space's, so the engine's own clock is right.
    zone = ZoneInfo(grant.timezone)
    now = now or datetime.now(zone)
    now = now.astimezone(zone) if now.tzinfo else now.replace(tzinfo=zone)
    for node in nodes:
        if features.has_dates:
            _set_typed_clock(node, now, has_zone=features.has_zone)
        else:
            _set_sqlite_clock(node, now, grant.timezone)


def is_clock(node: exp.Expr) -> bool:
    """Whether a node reads the clock, as `now()`, `date()` and the 'now' of `date('now')` do."""
    name = call_name(node)
    if name in _CLOCK_CALLS or name in _CLOCK_CALLS_LEFT_ALONE:
        return True
    if name in _SQLITE_TIME_POSITION:
        return len(list(node.iter_expressions())) <= _SQLITE_TIME_POSITION[name]
    return _is_now_text(node)


def convert_zone(moment: str | None, modifier: str, timezone: str) -> str | None:
    """Do what SQLite's 'localtime' or 'utc' modifier does, in the given zone and not the host's."""
    if moment is None:
        return None
    zone = ZoneInfo(timezone)
    source, target = (UTC, zone) if modifier == "localtime" else (zone, UTC)
    try:
        converted = datetime.fromisoformat(moment).replace(tzinfo=source).astimezone(target)
    except (ValueError, OverflowError):
        return moment  # Such as 9999-12-31 for "never", which stays as far away as it was.
    return converted.replace(tzinfo=None).isoformat(" ", "milliseconds")


def _set_typed_clock(node: exp.Expr, now: datetime, *, has_zone: bool) -> None:
    """Turn `current_date` into `CAST('2026-01-31' AS DATE)`, and so on."""
    value = _CLOCK_CALLS.get(call_name(node))
    if value is None:
        return
    # An instant is the same in every zone, and a call that names a zone needs no help.
    is_plain_date = value == _DATE and not any(node.iter_expressions())
    if has_zone or is_plain_date:
        node.replace(exp.Cast(this=_as_text(now, value), to=exp.DataType(this=value.data_type)))


def _set_sqlite_clock(node: exp.Expr, now: datetime, timezone: str) -> None:
    name = call_name(node)
    if name in _SQLITE_TIME_POSITION:
        _use_zone(node, now, timezone)
    elif name in _SQLITE_CLOCK_CALLS:
        node.replace(_as_text(now, _SQLITE_CLOCK_CALLS[name]))
    elif _is_now_text(node):
        node.replace(_as_text(now, _TIMESTAMP))


def _as_text(now: datetime, value: _ClockValue) -> exp.Literal:
    return exp.Literal.string(now.strftime(value.layout))


def _use_zone(call: exp.Expr, now: datetime, timezone: str) -> None:
    """Make one of SQLite's date functions, and its 'localtime' and 'utc', use the space's zone."""
    time_position = _SQLITE_TIME_POSITION[call_name(call)]
    is_present = _starts_from_present(call)
    # A time counted from this moment has this moment's offset, even in the hour that clocks repeat.
    keeps_offset = is_present and not any(map(_is_start_of_day, call.walk()))
    if len(call.expressions) == time_position:
        call.append("expressions", _as_text(now, _TIMESTAMP))  # `date()` means `date('now')`.

    modifiers = call.expressions[time_position + 1 :]
    zone_modifiers = [node for node in modifiers if _text(node) in ("localtime", "utc")]
    if is_present and _gives_epoch(call) and not zone_modifiers:
        # Seconds since 1970 are the same everywhere, so they are counted from UTC.
        to_utc = exp.Literal.string("utc")
        call.append("expressions", to_utc)
        zone_modifiers = [to_utc]

    offset = int((now.utcoffset() or timedelta()).total_seconds())
    for modifier in zone_modifiers:
        if is_present and _text(modifier) == "localtime":
            modifier.pop()  # The present is already local.
        elif keeps_offset:
            modifier.replace(exp.Literal.string(f"{-offset:+} seconds"))
        else:
            _replace_with_conversion(call, modifier, timezone)


def _replace_with_conversion(call: exp.Expr, modifier: exp.Expr, timezone: str) -> None:
    """Replace a zone modifier with a call to `convert_zone`.

    Before: `date(t, a, 'localtime', b)`
    After:  `date(convert_zone(strftime(..., t, a), 'localtime', zone), b)`
    """
    arguments = call.expressions
    time_position = _SQLITE_TIME_POSITION[call_name(call)]
    position = next(index for index, argument in enumerate(arguments) if argument is modifier)
    before = arguments[time_position:position]
    after = arguments[position + 1 :]
    precision = [each.copy() for each in before if _text(each) in ("subsec", "subsecond")]

    layout = exp.Literal.string(_SQLITE_MILLISECONDS)
    moment = exp.Anonymous(this="strftime", expressions=[layout, *before])
    conversion = [moment, exp.Literal.string(_text(modifier)), exp.Literal.string(timezone)]
    converted = exp.Anonymous(this=CONVERT_ZONE, expressions=conversion)
    call.set("expressions", [*arguments[:time_position], converted, *precision, *after])


def _starts_from_present(call: exp.Expr) -> bool:
    """Whether the time that one of SQLite's date functions is given is the present, in local time."""
    position = _SQLITE_TIME_POSITION[call_name(call)]
    if len(call.expressions) <= position:
        return len(call.expressions) == position  # Only the time is left out.
    time = call.expressions[position]
    if call_name(time) in _SQLITE_TIME_POSITION:
        return not _gives_epoch(time) and _starts_from_present(time)
    return _text(time) == "now" or call_name(time) in _SQLITE_CLOCK_CALLS


def _is_start_of_day(node: exp.Expr) -> bool:
    return call_name(node) in ("date", "current_date") or _text(node).startswith("start of")


def _gives_epoch(call: exp.Expr) -> bool:
    """Whether a call is `unixepoch(...)` or `strftime('%s', ...)`."""
    if call_name(call) == "unixepoch":
        return True
    return bool(call.expressions) and call.expressions[0].name == "%s"


def _is_now_text(node: exp.Expr) -> bool:
    """Whether this is a 'now' that reaches a date function, as in `julianday(coalesce(at, 'now'))`."""
    if _text(node) != "now":
        return False
    receiver = node.parent
    while receiver is not None and _passes_value_on(receiver):
        receiver = receiver.parent
    if isinstance(receiver, exp.Cast):
        return receiver.to.is_type(*exp.DataType.TEMPORAL_TYPES)
    return call_name(receiver) in _SQLITE_TIME_POSITION


def _passes_value_on(node: exp.Expr) -> bool:
    if isinstance(node, exp.Paren | exp.Case | exp.If):
        return True
    return call_name(node) in ("coalesce", "ifnull", "if", "iif")


def _text(node: exp.Expr) -> str:
    """A string literal's text in lower case, or "" for any other node."""
    return node.name.lower() if isinstance(node, exp.Literal) and node.is_string else ""
