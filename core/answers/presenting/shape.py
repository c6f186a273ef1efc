"""Which columns of a result say what a row is, and which measure it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from core.answers.presenting.formats import ID, MONTH_OF_YEAR, QUARTER_OF_YEAR, ColumnFormat, number
from core.answers.presenting.times import MONTHS, YEARS, calendar_order, grain_of, place_among
from core.answers.presenting.titles import noun_of
from core.phrases import shortened
from core.sql.results import Cell, Heading, Kind, Purpose, Result, Row
from core.sql.values import display, names_identifier
from core.words import spoken

PERIOD_WORDS = {"year", "yr", "quarter", "month", "week", "day", "date", "hour", "weekday", "period"}
POSITION_WORDS = {"step", "stage", "position", "pos", "order", "sort", "seq", "sequence", "index", "idx", "place", "rn"}
MOST_WORDS_IN_PERIOD_NAME = 2
MOST_NAMING_COLUMNS = 3
FEWEST_PERIOD_COLUMNS = 3
FEWEST_FUNNEL_STEPS = 3
LONGEST_NAME = 80

_AGE = re.compile(r"(m|w|d|month|week|day|period) ?\d+( pct| retention)?|\d{1,2}")  # As in a cohort's `month_3`.
_DATED = re.compile(r"\bq[1-4]\b|\b(19|20)\d\d\b")
_SAYS_AGE = re.compile(r"\b(since|after|offset|age|tenure)\b|\b(month|week|period) (n|no|num|number|index)$")


@dataclass(frozen=True)
class Shape:
    """The parts that a result's columns play, by their positions.

    In `month, region, revenue`, the labels are month and region, month is a period too, and revenue is the measure.
    """

    labels: tuple[int, ...]
    periods: tuple[int, ...]
    measures: tuple[int, ...]
    naming: tuple[int, ...]  # The first few labels that tell the rows apart.
    subject: int | None  # The measure that was asked for.


def shape_of(result: Result) -> Shape:
    """Sort a result's columns. An id or a position is never a measure, and is a label only if one is needed."""
    labels = []
    measures = []
    identifiers = []
    for index, column in enumerate(result.columns):
        if _is_identifier(result, index):
            identifiers.append(index)
        elif _is_measure(column):
            measures.append(index)
        else:
            labels.append(index)
    if not labels or not tells_rows_apart(result, labels):
        labels = sorted([*labels, *identifiers[:1]])
    periods = [index for index in labels if is_period(result.columns[index])]
    asked_for = [index for index in measures if result.columns[index].meaning.is_subject]
    subject = next(iter(asked_for or measures), None)
    return Shape(tuple(labels), tuple(periods), tuple(measures), _naming(result, labels), subject)


def tells_rows_apart(result: Result, columns: Sequence[int]) -> bool:
    return len({tuple(row[index] for index in columns) for row in result.rows}) == len(result.rows)


def is_period(column: Heading) -> bool:
    """Whether a column holds times. `order_month` does, but `orders_per_month` and `revenue_last_year` do not."""
    if column.kind.is_time or grain_of(column) or column.meaning.format in (MONTH_OF_YEAR, QUARTER_OF_YEAR):
        return True
    if column.meaning.purpose not in (None, Purpose.LABEL):
        return False
    words = spoken(column.name).split()
    if column.kind not in (Kind.INTEGER, Kind.TEXT) or not 0 < len(words) <= MOST_WORDS_IN_PERIOD_NAME:
        return False
    if words[-1] == "name":
        words.pop()
    return bool(words) and words[-1] in PERIOD_WORDS and {"this", "last", "per"}.isdisjoint(words)


def goes_round(column: Heading) -> bool:
    """Whether a column holds periods that come again, such as weekdays, of which none is the latest."""
    return not column.kind.is_time and not {"weekday", "hour", "day"}.isdisjoint(spoken(column.name).split())


def is_age(column: Heading) -> bool:
    """Whether a column counts the periods since a cohort began, as `months_since_signup` does."""
    return column.kind is Kind.INTEGER and _SAYS_AGE.search(spoken(column.name)) is not None


def row_name(result: Result, shape: Shape, row: Row) -> str:
    """What a row is called in a sentence, such as "North" or "North / web"."""
    return " / ".join(cell_name(row[index], result.columns[index]) for index in shape.naming)


def cell_name(cell: Cell, column: Heading) -> str:
    """A label in a sentence. One that says nothing by itself has its column's name: "store 3", "no segment"."""
    if cell is None:
        return f"no {noun_of(column)}"
    text = shortened(ColumnFormat(column, [cell]).label(cell), LONGEST_NAME)
    if isinstance(cell, bool):
        return f"{noun_of(column)} = {text.lower()}"
    is_year = is_period(column) and text.isdecimal() and int(text) in YEARS
    if is_year or any(character.isalpha() for character in text) or column.kind.is_time:
        return text
    return f"{noun_of(column)} {text}"


def values_of(result: Result, index: int) -> list[Decimal | None]:
    """A column's numbers, row by row."""
    return [number(row[index]) for row in result.rows]


def timeline(result: Result, shape: Shape) -> list[Row] | None:
    """The rows from first to last, if each is one period."""
    if len(shape.naming) != 1 or shape.naming[0] not in shape.periods or len(result.rows) < 2:
        return None
    (index,) = shape.naming
    column = result.columns[index]
    order = calendar_order([row[index] for row in result.rows], column)
    if order is None or goes_round(column) or not tells_rows_apart(result, [index]):
        return None
    by_period = {row[index]: row for row in result.rows}
    return [by_period[cell] for cell in order]


def period_columns(result: Result, shape: Shape) -> tuple[int, ...]:
    """The measures that are each one period of the same thing, as `jan, feb, mar` or `month_0, month_1` are."""
    stems: dict[str, list[int]] = {}
    for index in shape.measures:
        name = spoken(result.columns[index].name)
        if _AGE.fullmatch(name):
            stems.setdefault("age", []).append(index)
            continue
        rest = [word for word in _DATED.sub("", name).split() if place_among(word, MONTHS) is None]
        if rest != name.split():
            stems.setdefault(re.sub(r"[\d\W]", "", "".join(rest)), []).append(index)
    longest = max(stems.values(), key=len, default=[])
    return tuple(longest) if len(longest) >= FEWEST_PERIOD_COLUMNS else ()


def are_ages(result: Result, columns: Sequence[int]) -> bool:
    """Whether some columns are the periods since a cohort began."""
    return bool(columns) and all(_AGE.fullmatch(spoken(result.columns[index].name)) for index in columns)


def funnel_measure(result: Result, shape: Shape) -> int | None:
    """The count of a funnel: rows that are called steps or stages, in their own order, each smaller than the last."""
    words = {word for column in result.columns for word in spoken(column.name).split()}
    counts = [index for index in shape.measures if result.columns[index].kind is Kind.INTEGER]
    if not counts or len(result.rows) < FEWEST_FUNNEL_STEPS or len(shape.naming) != 1:
        return None
    # Deals by stage, largest first, are each in one stage only.
    is_ranking = result.columns[counts[0]].meaning.is_subject or result.columns[counts[0]].meaning.adds_up
    if not words & {"step", "funnel"} and ("stage" not in words or is_ranking):
        return None
    values = [value for value in values_of(result, counts[0]) if value is not None]
    narrows = all(earlier >= later >= 0 for earlier, later in pairwise(values))
    return counts[0] if len(values) == len(result.rows) and narrows and values[0] > 0 else None


def as_text(columns: Sequence[Heading], rows: Sequence[Row]) -> str:
    """Rows for a model that writes SQL: a line for the columns' names, and one for each row."""
    lines = [_line([column.name for column in columns])]
    for row in rows:
        lines.append(_line([display(cell, column) for cell, column in zip(row, columns, strict=True)]))
    return "\n".join(lines)


def _line(cells: list[str]) -> str:
    return " | ".join(" ".join(cell.split())[:LONGEST_NAME] for cell in cells)


def _is_measure(column: Heading) -> bool:
    if not column.kind.is_number or column.meaning.purpose is Purpose.LABEL or is_period(column):
        return False
    return column.meaning.purpose is not None or not is_age(column)


def _is_identifier(result: Result, index: int) -> bool:
    """Whether a column only identifies or numbers the rows."""
    column = result.columns[index]
    meaning = column.meaning
    if meaning.purpose is Purpose.POSITION or meaning.format == ID:
        return True
    if meaning.title or meaning.purpose is Purpose.MEASURE or is_age(column):
        return False
    words = spoken(column.name).split()
    if names_identifier(column.name) or words[-1:] == ["rank"]:
        return True
    if column.kind is not Kind.INTEGER or POSITION_WORDS.isdisjoint(words):
        return False
    cells = {row[index] for row in result.rows}
    return any(cells == set(range(first, first + len(cells))) for first in (0, 1))


def _may_own_figures(result: Result, index: int) -> bool:
    """Whether a column is a name that the query groups by, or one that differs in each row."""
    column = result.columns[index]
    is_breakdown = bool(column.meaning.title) and column.meaning.purpose is Purpose.LABEL
    return is_breakdown or (column.kind is Kind.TEXT and tells_rows_apart(result, [index]))


def _naming(result: Result, labels: list[int]) -> tuple[int, ...]:
    varying = [index for index in labels if len({row[index] for row in result.rows}) > 1] or labels
    for count in range(1, MOST_NAMING_COLUMNS):
        # With a best shop for each city, the cities tell the rows apart, but the figures are the shops'.
        has_rival = any(_may_own_figures(result, index) for index in varying[count:])
        if tells_rows_apart(result, varying[:count]) and not has_rival:
            return tuple(varying[:count])
    return tuple(varying[:MOST_NAMING_COLUMNS])
