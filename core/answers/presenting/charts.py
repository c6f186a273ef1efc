"""Whether a chart would help, and of what. A chart is data that code picks; front ends draw it."""

from dataclasses import dataclass
from typing import Literal

from core.answers.presenting.shape import Shape, number, shape_of
from core.sql.results import Cell, Result
from core.sql.values import display

MOST_BARS = 40
MOST_POINTS = 2000
MOST_SERIES = 8
# Measures further apart than this flatten each other on one axis.
SCALE_RATIO = 15


@dataclass(frozen=True)
class Chart:
    kind: Literal["bar", "line"]
    x: int
    measures: tuple[int, ...]
    split: int | None = None


@dataclass(frozen=True)
class Plot:
    kind: Literal["bar", "line"]
    x_title: str
    y_title: str
    dated: bool
    labels: list[str]
    series: dict[str, list[float | None]]


def choose_chart(result: Result) -> Chart | None:
    shape = shape_of(result)
    if result.truncated or not shape.measures or not 1 <= len(shape.labels) <= 2 or len(result.rows) > MOST_POINTS:
        return None
    if len({tuple(row[index] for index in shape.labels) for row in result.rows}) < len(result.rows):
        return None
    distinct = {index: len({row[index] for row in result.rows}) for index in shape.labels}
    x, *others = sorted(shape.labels, key=lambda index: (index not in shape.periods, -distinct[index]))
    split = next((index for index in others if distinct[index] > 1), None)
    kind: Literal["bar", "line"] = "line" if x in shape.periods and distinct[x] >= 4 else "bar"
    if distinct[x] < 2 or len(result.rows) < 3 or (kind == "bar" and len(result.rows) > MOST_BARS):
        return None
    if split is None:
        measures = _comparable_measures(result, shape)
        return Chart(kind, x, measures) if measures else None
    # A second label that merely describes the first, or a year beside its month, is no series.
    sparse = len(result.rows) <= max(distinct[x], distinct[x] * distinct[split] / 2)
    if sparse or distinct[split] > MOST_SERIES or split in shape.periods:
        return None
    return Chart(kind, x, shape.measures[:1], split)


def plot(result: Result, chart: Chart) -> Plot:
    x = result.columns[chart.x]
    cells: list[Cell] = list(dict.fromkeys(row[chart.x] for row in result.rows))
    if chart.kind == "line" and (x.kind.is_time or x.kind.is_number or all(str(c)[:4].isdigit() for c in cells)):
        cells = sorted((cell for cell in cells if cell is not None), key=lambda cell: (number(cell) or 0, str(cell)))
    points: dict[str, dict[Cell, float | None]] = {}
    for row in result.rows:
        for index in chart.measures:
            name = result.columns[index].name
            if chart.split is not None:
                name = display(row[chart.split], result.columns[chart.split])
            value = number(row[index])
            points.setdefault(name, {})[row[chart.x]] = None if value is None else float(value)
    series = {name: [values.get(cell) for cell in cells] for name, values in points.items()}
    y_title = ", ".join(result.columns[index].name for index in chart.measures)
    return Plot(chart.kind, x.name, y_title, x.kind.is_time, [display(cell, x) for cell in cells], series)


def _comparable_measures(result: Result, shape: Shape) -> tuple[int, ...]:
    peaks = {index: max(abs(float(number(row[index]) or 0)) for row in result.rows) for index in shape.measures}
    lead = peaks[shape.measures[0]]
    alike = {
        result.columns[index].name: index
        for index, peak in peaks.items()
        if peak and lead / SCALE_RATIO <= peak <= lead * SCALE_RATIO
    }
    return tuple(alike.values())[:4]
