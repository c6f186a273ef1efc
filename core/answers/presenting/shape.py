"""Which columns of a result say what a row is, and which measure it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from core.sql.results import Cell, Heading, Kind, Result, Row
from core.sql.values import display, holds_codes
from core.words import spoken

PERIOD_WORDS = {"year", "yr", "quarter", "month", "week", "day", "date", "hour", "weekday", "period"}


@dataclass(frozen=True)
class Shape:
    labels: tuple[int, ...]
    periods: tuple[int, ...]  # those of the labels that are times
    measures: tuple[int, ...]


def shape_of(result: Result) -> Shape:
    columns = dict(enumerate(result.columns))
    periods = [index for index, column in columns.items() if _is_period(column)]
    identifiers = [
        index for index, column in columns.items() if holds_codes(column.name) or _last_word(column) == "rank"
    ]
    measures = [index for index, c in columns.items() if c.kind.is_number and index not in periods + identifiers]
    labels = [index for index in columns if index not in measures + identifiers] or identifiers
    return Shape(tuple(labels), tuple(periods), tuple(measures))


def number(cell: Cell) -> Decimal | None:
    try:
        value = Decimal(str(cell))
    except InvalidOperation:
        return None
    return value if value.is_finite() else None


def _is_period(column: Heading) -> bool:
    name = spoken(column.name).split()
    # `order_month` is a period, but `orders_per_month` and `revenue_last_year` are measures.
    named = _last_word(column) in PERIOD_WORDS and len(name) <= 2 and not {"this", "last", "per"} & set(name)
    return column.kind.is_time or (named and column.kind in (Kind.INTEGER, Kind.TEXT))


def _last_word(column: Heading) -> str:
    return spoken(column.name).rpartition(" ")[2]


def as_text(columns: Sequence[Heading], rows: Sequence[Row]) -> str:
    """Rows for a model to read, a line each."""
    cells = ([display(cell, column) for cell, column in zip(row, columns, strict=True)] for row in rows)
    lines = [[column.name for column in columns], *cells]
    return "\n".join(" | ".join(" ".join(cell.split())[:80] for cell in line) for line in lines)
