"""Which columns of a result say what a row is, and which measure it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from core.sql.results import Cell, Heading, Kind, Result, Row
from core.sql.values import display, holds_codes
from core.words import spoken

PERIOD_WORDS = {"year", "yr", "quarter", "month", "week", "day", "date", "hour", "weekday", "period"}
MOST_WORDS_IN_PERIOD_NAME = 2
LONGEST_CELL_FOR_MODEL = 80


@dataclass(frozen=True)
class Shape:
    """The parts that a result's columns play, by their positions.

    In `month, region, revenue`, the labels are month and region, month is a period too, and revenue is the measure.
    """

    labels: tuple[int, ...]
    periods: tuple[int, ...]
    measures: tuple[int, ...]


def shape_of(result: Result) -> Shape:
    """Sort a result's columns by their types and names. Ids and ranks are labels only when nothing else is."""
    labels = []
    periods = []
    measures = []
    identifiers = []
    for index, column in enumerate(result.columns):
        is_period = _is_period(column)
        if is_period:
            periods.append(index)
        if holds_codes(column.name) or _last_word(column) == "rank":
            identifiers.append(index)
        elif column.kind.is_number and not is_period:
            measures.append(index)
        else:
            labels.append(index)
    return Shape(tuple(labels or identifiers), tuple(periods), tuple(measures))


def number(cell: Cell) -> Decimal | None:
    """A cell as a finite number, or None if it is not one."""
    try:
        value = Decimal(str(cell))
    except InvalidOperation:
        return None
    return value if value.is_finite() else None


def as_text(columns: Sequence[Heading], rows: Sequence[Row]) -> str:
    """Rows for a model to read: a line for the columns' names, and one for each row."""
    lines = [_line([column.name for column in columns])]
    for row in rows:
        lines.append(_line([display(cell, column) for cell, column in zip(row, columns, strict=True)]))
    return "\n".join(lines)


def _line(cells: list[str]) -> str:
    return " | ".join(" ".join(cell.split())[:LONGEST_CELL_FOR_MODEL] for cell in cells)


def _is_period(column: Heading) -> bool:
    """Whether a column holds times. `order_month` does, but `orders_per_month` and `revenue_last_year` do not."""
    if column.kind.is_time:
        return True
    if column.kind not in (Kind.INTEGER, Kind.TEXT) or _last_word(column) not in PERIOD_WORDS:
        return False
    words = spoken(column.name).split()
    return len(words) <= MOST_WORDS_IN_PERIOD_NAME and {"this", "last", "per"}.isdisjoint(words)


def _last_word(column: Heading) -> str:
    _, _, last = spoken(column.name).rpartition(" ")
    return last
