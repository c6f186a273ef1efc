"""What code can say about a result or a space without a model."""

import re
from typing import NamedTuple

from core.answers.presenting.shape import Shape, number, shape_of
from core.phrases import shortened
from core.spaces.dataset import Dataset
from core.sql.clauses import filters
from core.sql.grant import Checked
from core.sql.results import Heading, Result, Row
from core.sql.values import display
from core.words import spoken

LONGEST_CELL = 80
LONGEST_FILTERS = 600
LONGEST_DESCRIPTION = 120
MOST_COLUMNS_SPELLED_OUT = 4
MOST_LABELS = 3
LISTED_TABLES = 15
LISTED_COLUMNS = 10
LISTED_DEFINITIONS = 20


class Extremes(NamedTuple):
    """The rows of a result with the highest and the lowest value."""

    highest: Row
    lowest: Row


def describe(result: Result, query: Checked) -> str:
    """A sentence about a result that is sure to be true.

    For example: "Of these 4 rows, revenue is highest for North (900) and lowest for East (120)."
    """
    if not result.rows:
        return f"No rows matched{_with_filters(query)}."
    if len(result.rows) == 1 and all(cell is None for cell in result.rows[0]):
        return f"There is no value: the query found nothing to work it out from{_with_filters(query)}."
    if result.truncated:
        return f"The query returned more than {len(result.rows):,} rows."
    if len(result.rows) == 1:
        return _describe_one_row(result)
    ends = extremes(result)
    if ends is None:
        return f"The query returned {len(result.rows):,} rows."
    shape = shape_of(result)
    title = _title(result.columns[shape.measures[0]])
    highest = _label_and_value(result, shape, ends.highest)
    lowest = _label_and_value(result, shape, ends.lowest)
    return f"Of these {len(result.rows):,} rows, {title} is highest for {highest} and lowest for {lowest}."


def extremes(result: Result) -> Extremes | None:
    """The rows with the highest and lowest first measure. None if either is tied, or a value cannot be ranked."""
    shape = shape_of(result)
    if not shape.measures or not 1 <= len(shape.labels) <= MOST_LABELS:
        return None
    measure = shape.measures[0]
    rows = [row for row in result.rows if row[measure] is not None]
    values = []
    for row in rows:
        value = number(row[measure])
        if value is None:
            return None
        values.append(value)
    if len(values) <= 1:
        return None
    highest = max(values)
    lowest = min(values)
    if values.count(highest) > 1 or values.count(lowest) > 1:
        return None
    return Extremes(rows[values.index(highest)], rows[values.index(lowest)])


def contents(dataset: Dataset) -> str:
    """The answer to "What data do you have?": the space's description, tables and definitions."""
    spec = dataset.spec
    lines = [spec.description] if spec.description else []
    lines.append(f"{spec.name} has these tables:")
    lines += [_table_line(dataset, key) for key in list(dataset.tables)[:LISTED_TABLES]]
    if len(dataset.tables) > LISTED_TABLES:
        lines.append(f"…and {len(dataset.tables) - LISTED_TABLES:,} more.")
    if spec.definitions:
        names = [definition.name for definition in spec.definitions[:LISTED_DEFINITIONS]]
        lines.append(f"It defines: {', '.join(names)}.")
    return "\n".join(lines)


def _table_line(dataset: Dataset, key: str) -> str:
    columns = dataset.tables[key].columns
    names = ", ".join(column.name for column in columns[:LISTED_COLUMNS])
    if len(columns) > LISTED_COLUMNS:
        names += ", …"
    description = dataset.description(key)[:LONGEST_DESCRIPTION]
    return f"• {key}: {description} ({names})" if description else f"• {key} ({names})"


def _describe_one_row(result: Result) -> str:
    if len(result.columns) > MOST_COLUMNS_SPELLED_OUT:
        return "The query returned one row."
    (row,) = result.rows
    text = "; ".join(f"{_title(column)}: {_cell(result, row, index)}" for index, column in enumerate(result.columns))
    return f"{text[0].upper()}{text[1:]}."


def _label_and_value(result: Result, shape: Shape, row: Row) -> str:
    """A row's labels and first measure, such as "North / web (900)"."""
    label = " / ".join(_cell(result, row, index) for index in shape.labels)
    return f"{label} ({_cell(result, row, shape.measures[0])})"


def _with_filters(query: Checked) -> str:
    conditions = filters(query)
    if not conditions:
        return ""
    return f" with these filters: {'; '.join(conditions)[:LONGEST_FILTERS]}"


def _title(column: Heading) -> str:
    """A column's name in words. One that is an expression, such as `sum(amount)`, has none."""
    if not re.fullmatch(r"[\w ]+", column.name):
        return "the result"
    return spoken(column.name)[:LONGEST_CELL]


def _cell(result: Result, row: Row, index: int) -> str:
    text = " ".join(display(row[index], result.columns[index]).split())
    return shortened(text, LONGEST_CELL)
