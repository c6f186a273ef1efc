"""Turns a driver's value into an exact cell, and a cell into text for people."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from core.sql.results import Cell, Heading, Kind

_MOMENT = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)(?:[ T](?P<time>\d\d:\d\d(?::\d\d)?)(?:\.\d+)?(?P<zone>Z|[+-]\d\d(?::?\d\d)*)?)?",
    re.ASCII,
)
_FRACTION = re.compile(r"-?\d+\.\d+", re.ASCII)

# These are matched against a column's name as lower-case words.
_CODE = re.compile(r"^id\b|\b(ids?|key|code|no|nr|number|ref|sku|ean|upc|isbn|zip|zipcode|postcode|phone|port)$")
_JOINED_ID = re.compile(r"\w{2,}id$")  # As in "userid".
_ENDS_LIKE_ID = re.compile(r"(aid|alid|bid|grid|oid|luid|quid|acid|olid|apid|ipid|brid|umid|ovid|igid|amid|drid)$")
_PERIOD = re.compile(r"\b(date|month|week|quarter|period|yyyymm|yyyymmdd)$")
_QUANTITY = re.compile(r"\b(count|sum|avg|total|n|num|of|per|by|last|this|next|prev|previous|prior|current|to)\b")
_YEAR = re.compile(r"\b(year|yr|y|fy|yyyy|cohort|vintage|season|année|annee|año|ano|anno|jahr|jaar|år|rok|год)\b|年")
_YEARS_FROM, _YEARS_UNTIL = 1000, 3000

# How a float is rounded for people.
_SIGNIFICANT_DIGITS = 4  # below 1, and with an exponent
_NO_EXPONENT_FROM, _NO_EXPONENT_UNTIL = 1e-6, 1e15
_PLACES = 2
_FINE_PLACES = 4
_ALWAYS_FINE_BELOW = 100
_NEVER_FINE_FROM = 1e9
_WHOLES = (1, 100)  # An uptime of 0.99996 is not 1.
_MOST_PLACES = 12


def to_cell(value: object) -> Cell:
    """A driver's value as a cell, with nothing lost: `Decimal("1.50")` becomes "1.50"."""
    match value:
        case None | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else str(Decimal(value))
        case Decimal():
            text = format(value, "f")
            return int(text) if value.is_finite() and "." not in text else text
        case bytes() | bytearray() | memoryview():
            return "0x" + value.hex().upper()
        case timedelta():
            return f"-{-value}" if value < timedelta() else str(value)
        case list() | tuple() | Mapping():
            return json.dumps(_nested(value), ensure_ascii=False, separators=(",", ":"))
    return str(value)


def _nested(value: object) -> object:
    """A list or a struct with each value inside it made a cell, ready for JSON."""
    if isinstance(value, Mapping):
        return {exact_text(to_cell(key)): _nested(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_nested(item) for item in value]
    return to_cell(value)


def exact_text(cell: Cell) -> str:
    """A cell as text, with no rounding and no separators."""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return "NULL" if cell is None else str(cell)


def infer_kind(values: Iterable[object]) -> Kind:
    """The kind of a column whose driver reports no type, from the driver's values."""
    kinds = {_kind(value) for value in values if value is not None}
    if len(kinds) == 1:
        return kinds.pop()
    if kinds and all(kind.is_number for kind in kinds):
        return Kind.FLOAT if Kind.FLOAT in kinds else Kind.DECIMAL
    if kinds and all(kind.is_time for kind in kinds):
        return Kind.TIMESTAMP
    return Kind.TEXT


def _kind(value: object) -> Kind:
    cell = to_cell(value)
    if isinstance(cell, int):
        return Kind.BOOLEAN if isinstance(cell, bool) else Kind.INTEGER
    if isinstance(value, float | Decimal):
        return Kind.FLOAT if isinstance(value, float) else Kind.DECIMAL
    if moment := _MOMENT.fullmatch(str(cell)):
        try:
            datetime.fromisoformat(moment[0])
        except ValueError:
            return Kind.TEXT
        return Kind.TIMESTAMP if moment["time"] else Kind.DATE
    return Kind.TEXT if isinstance(value, str) else Kind.OTHER


def display(cell: Cell, column: Heading) -> str:
    """A cell alone, as whoever writes SQL reads it: 1234.56789 is "1,234.57", and the year 2024 is "2024".

    The text is never empty, and is not escaped for any front end.
    """
    if isinstance(cell, str):
        return _display_text(cell, column)
    if cell is None or isinstance(cell, bool):
        return exact_text(cell)
    separator = thousands_separator(cell, column)
    return _rounded(cell, separator) if isinstance(cell, float) else format(cell, separator)


def _display_text(text: str, column: Heading) -> str:
    if column.kind.is_number and _FRACTION.fullmatch(text):
        number = Decimal(text)
        return format(number, thousands_separator(number, column) + "f")
    if column.kind is Kind.TIMESTAMP and (moment := _MOMENT.fullmatch(text)):
        return _display_timestamp(*moment.groups(""))
    if not any(character.isprintable() and not character.isspace() for character in text):
        return "(blank)" if text else "(empty)"
    return '"NULL"' if text == "NULL" else text


def _display_timestamp(day: str, time: str, zone: str) -> str:
    is_midnight = not time.strip("0:")
    if is_midnight and not zone:
        return day
    if len(zone) == len("+00"):
        zone += ":00"
    return f"{day} {time}{zone}"


def _rounded(number: float, separator: str) -> str:
    size = abs(number)
    if size == 0:
        return "0"
    if not _NO_EXPONENT_FROM <= size < _NO_EXPONENT_UNTIL:
        return f"{number:.{_SIGNIFICANT_DIGITS}g}"
    places = _decimal_places(size)
    while places < _MOST_PLACES and round(size, places) in _WHOLES:
        places += 1
    return f"{number:{separator}.{places}f}".rstrip("0").rstrip(".")


def _decimal_places(size: float) -> int:
    if size < 1:
        leading_zeros = -math.floor(math.log10(size)) - 1
        return leading_zeros + _SIGNIFICANT_DIGITS
    if size < _ALWAYS_FINE_BELOW:
        return _FINE_PLACES
    # A short fraction is probably as someone stored it; a long one comes from arithmetic.
    is_short = size < _NEVER_FINE_FROM and round(size, _FINE_PLACES) == size
    return _FINE_PLACES if is_short else _PLACES


def thousands_separator(number: int | float | Decimal, column: Heading) -> str:
    """The thousands separator: none for a number that only names something, such as order 10452."""
    words = _words(column.name)
    is_year = _YEARS_FROM <= number < _YEARS_UNTIL and _YEAR.search(words)
    is_period = _PERIOD.search(words) and not _QUANTITY.search(words)
    if is_year or is_period or names_identifier(column.name) or not column.kind.is_number:
        return ""
    return ","


def holds_codes(name: str) -> bool:
    """Whether a column's name says that it identifies things: `order_id` does, `count(order_id)` does not."""
    words = _words(name)
    return bool(_CODE.search(words)) and not _QUANTITY.search(words)


def names_identifier(name: str) -> bool:
    """Like `holds_codes`, but it also knows `userid` from `paid`."""
    words = _words(name)
    if _JOINED_ID.search(words) and not _ENDS_LIKE_ID.search(words):
        return not _QUANTITY.search(words)
    return holds_codes(name)


@lru_cache(maxsize=1024)
def _words(name: str) -> str:
    """A column's name as lower-case words: both `orderId` and `order_id` give "order id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
