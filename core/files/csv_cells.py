"""What a cell looks like, for telling a row of names from a row of data. `column_types` decides what it is."""

import re
from collections.abc import Sequence
from enum import Enum, auto

# These mean "no value" among numbers and dates. Among words they are words: NA is Namibia.
NO_VALUES = ("na", "n/a", "#n/a", "null", "none", "nan", "nat", "\\n", "-", "--", "–", "—")

SIGN = r"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥￥₹%円元]"
# Not all of ISO 4217, in which ALL, PHP and TOP are currencies too.
CURRENCY = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|PLN|"
    "RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR|kr|zł|Kč"
)
UNIT = f"(?:{SIGN}|{CURRENCY})"
MEASURE = "mg|kg|lbs?|oz|mm|cm|km|mi|ft|ml|kWh|MWh|[KMGT]B|ms|secs?|mins?|hrs?|hours?|days?|pcs|units?|°[CF]|m²"
MONTH_NAME = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
YEAR = re.compile(r"(19|20)\d\d")

_FIGURE = r"[-−+( ]*\d[\d.,'’\s]*"
_COMMON_NAMES = re.compile(
    r"\b(id|name|e ?mail|city|country|region|state|status|type|category|code|title|description|notes?|owner|team|"
    r"customer|product|company|department|address|phone|reason|role|plan|sku|item|user|label|value|key)s?\b"
)


class ValueKind(Enum):
    """What a cell holds when it can hardly be a column's name."""

    DATE = auto()
    NUMBER = auto()
    AMOUNT = auto()
    NAMED_DATE = auto()
    EMAIL = auto()
    LINK = auto()


_PATTERNS = {
    ValueKind.DATE: re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?"),
    ValueKind.NUMBER: re.compile(r"[-+]?\d[\d.,]*"),
    ValueKind.AMOUNT: re.compile(
        rf"[-−+(]?{UNIT}{_FIGURE}[kKM]?[-) ]*|{_FIGURE}[-) ]*({UNIT}|{MEASURE}|k)\)?|\(\d[\d.,]*\)"
    ),
    ValueKind.NAMED_DATE: re.compile(rf"(\d\d?[ /-]{MONTH_NAME}[ /-]|{MONTH_NAME} \d\d?,? )\d{{2,4}}( .*)?"),
    ValueKind.EMAIL: re.compile(r"[^\s@]+@[^\s@.]+\.[^\s@]+"),
    ValueKind.LINK: re.compile(r"https?://\S+"),
}


def value_kind(cell: str) -> ValueKind | None:
    for kind, pattern in _PATTERNS.items():
        if pattern.fullmatch(cell):
            return kind
    return None


def is_filled(cell: str) -> bool:
    return bool(cell) and cell.lower() not in NO_VALUES


def is_word(cell: str) -> bool:
    return is_filled(cell) and value_kind(cell) is None


def is_common_name(cell: str) -> bool:
    """Whether a cell has a word that columns are often named with, as `customer_id` has."""
    return _COMMON_NAMES.search(cell.lower().replace("_", " ")) is not None


def column_of(rows: Sequence[Sequence[str]], position: int) -> list[str]:
    """The filled cells of one column. Rows may be too short to reach it."""
    return [row[position] for row in rows if position < len(row) and is_filled(row[position])]


def holds_values(rows: Sequence[Sequence[str]], position: int) -> bool:
    """Whether a column holds only numbers, dates and the like."""
    column = column_of(rows, position)
    return bool(column) and all(value_kind(cell) for cell in column)


def has_word_over_values(cells: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether one of `cells` is a word where `rows` hold only values, which is the sure sign of a header."""
    return any(is_word(cell) and holds_values(rows, position) for position, cell in enumerate(cells))
