"""What a cell looks like, for telling a row of names from a row of data. `csv_types` decides what it is."""

import re
from collections.abc import Sequence

# These mean "no value" among numbers and dates. Among words they are words: NA is Namibia.
NO_VALUES = ("na", "n/a", "#n/a", "null", "none", "nan", "nat", "\\n", "-", "–", "—")
SIGN = r"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥₹%]"
# Not all of ISO 4217, in which ALL, PHP and TOP are currencies too.
CURRENCY = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|PLN|"
    "RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR|kr|zł|Kč"
)
UNIT = f"(?:{SIGN}|{CURRENCY})"
NUMBER = re.compile(r"[-+]?\d[\d.,]*")
YEAR = re.compile(r"(19|20)\d\d")
DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?")
MONTH_NAME = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_FIGURE = r"[-−+( ]*\d[\d.,'’\s]*[-) ]*"
_VALUES = (
    DATE,
    NUMBER,
    re.compile(rf"[-−+(]?{UNIT}{_FIGURE}|{_FIGURE}{UNIT}\)?"),
    re.compile(rf"(\d\d?[ -]{MONTH_NAME}[ -]|{MONTH_NAME} \d\d?,? )\d{{2,4}}( .*)?"),
    re.compile(r"[^\s@]+@[^\s@.]+\.[^\s@]+"),
    re.compile(r"https?://\S+"),
)


def value_kind(cell: str) -> re.Pattern[str] | None:
    """The pattern that shows it to be a date, a number, an amount or an address."""
    return next((pattern for pattern in _VALUES if pattern.fullmatch(cell)), None)


def column_of(rows: Sequence[Sequence[str]], n: int) -> list[str]:
    return [cell for row in rows for cell in row[n : n + 1] if cell and cell.lower() not in NO_VALUES]


def heads(cells: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether one of `cells` is a word where `rows` hold only values, which is the sure sign of a header."""
    return any(
        column_of([cells], n)
        and not value_kind(cell)
        and (column := column_of(rows, n))
        and all(map(value_kind, column))
        for n, cell in enumerate(cells)
    )
