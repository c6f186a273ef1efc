"""What code can say about a result or a space without a model."""

import re

from core.answers.presenting.shape import number, shape_of
from core.phrases import shortened
from core.spaces.dataset import Dataset
from core.sql.clauses import filters
from core.sql.grant import Checked
from core.sql.results import Heading, Result, Row
from core.sql.values import display
from core.words import spoken

LONGEST_CELL = 80
LISTED_TABLES = 15


def describe(result: Result, query: Checked) -> str:
    if not result.rows:
        return f"No rows matched{_filters(query)}."
    if len(result.rows) == 1 and all(cell is None for cell in result.rows[0]):
        return f"There is no value: the query found nothing to work it out from{_filters(query)}."
    if result.truncated:
        return f"The query returned more than {len(result.rows):,} rows."
    if len(result.rows) == 1:
        if len(result.columns) > 4:
            return "The query returned one row."
        parts = (f"{_title(column)}: {_cell(result, result.rows[0], i)}" for i, column in enumerate(result.columns))
        return _sentence("; ".join(parts))
    shape, ends = shape_of(result), extremes(result)
    if not ends:
        return f"The query returned {len(result.rows):,} rows."
    measure = shape.measures[0]
    highest, lowest = (
        f"{' / '.join(_cell(result, row, index) for index in shape.labels)} ({_cell(result, row, measure)})"
        for row in ends
    )
    title = _title(result.columns[measure])
    return f"Of these {len(result.rows):,} rows, {title} is highest for {highest} and lowest for {lowest}."


def extremes(result: Result) -> tuple[Row, Row] | None:
    """The rows with the highest and lowest first measure, unless either is tied."""
    shape = shape_of(result)
    if not shape.measures or not 1 <= len(shape.labels) <= 3:
        return None
    values = [(value, row) for row in result.rows if (value := number(row[shape.measures[0]])) is not None]
    values.sort(key=lambda pair: pair[0])
    unranked = sum(row[shape.measures[0]] is not None for row in result.rows) - len(values)
    if len(values) < 2 or unranked or values[0][0] == values[1][0] or values[-1][0] == values[-2][0]:
        return None
    return values[-1][1], values[0][1]


def contents(dataset: Dataset) -> str:
    lines = [dataset.spec.description, f"{dataset.spec.name} has these tables:"]
    for key, table in list(dataset.tables.items())[:LISTED_TABLES]:
        columns = ", ".join(column.name for column in table.columns[:10]) + (", …" if table.columns[10:] else "")
        lines.append(f"• {key}: {dataset.description(key)[:120]} ({columns})".replace(":  (", " ("))
    if len(dataset.tables) > LISTED_TABLES:
        lines.append(f"…and {len(dataset.tables) - LISTED_TABLES:,} more.")
    if dataset.spec.definitions:
        lines.append(f"It defines: {', '.join(entry.name for entry in dataset.spec.definitions[:20])}.")
    return "\n".join(filter(None, lines))


def _filters(query: Checked) -> str:
    conditions = filters(query)
    return f" with these filters: {'; '.join(conditions)[:600]}" if conditions else ""


def _title(column: Heading) -> str:
    return spoken(column.name)[:LONGEST_CELL] if re.fullmatch(r"[\w ]+", column.name) else "the result"


def _cell(result: Result, row: Row, index: int) -> str:
    text = " ".join(display(row[index], result.columns[index]).split())
    return shortened(text, LONGEST_CELL)


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
