"""Whether a chart would help, and of what. A chart is data that code picks; front ends draw it."""

from dataclasses import dataclass
from typing import Literal

from core.answers.presenting.formats import number
from core.answers.presenting.shape import Shape, shape_of
from core.sql.results import Cell, Result
from core.sql.values import display

FEWEST_ROWS = 3
FEWEST_POINTS_ON_A_LINE = 4  # Fewer periods than this are drawn as bars.
MOST_BARS = 40
MOST_POINTS = 2000
MOST_SERIES = 8
MOST_MEASURES = 4
MOST_LABEL_COLUMNS = 2  # One for the x axis, and one to split the series by.
# Measures further apart than this flatten each other on one axis.
SCALE_RATIO = 15

ChartKind = Literal["bar", "line"]


@dataclass(frozen=True)
class Chart:
    """Which columns of a result to draw, by their positions. It is stored with the answer."""

    kind: ChartKind
    x: int
    measures: tuple[int, ...]
    split: int | None = None  # Each value of this column gets a series of its own.


@dataclass(frozen=True)
class Plot:
    """A chart with its values, ready to be drawn."""

    kind: ChartKind
    x_title: str
    y_title: str
    dated: bool  # The labels are dates or times.
    labels: list[str]
    series: dict[str, list[float | None]]  # By name, with a value for each label.


def choose_chart(result: Result) -> Chart | None:
    """The chart that suits a result, if any: a line for revenue by month, and bars for revenue by region."""
    shape = shape_of(result)
    if not _can_be_drawn(result, shape):
        return None
    distinct = {index: len({row[index] for row in result.rows}) for index in shape.labels}
    # The x axis is a period if there is one, or else the label with the most values.
    x, *other_labels = sorted(shape.labels, key=lambda index: (index not in shape.periods, -distinct[index]))
    kind: ChartKind = "line" if x in shape.periods and distinct[x] >= FEWEST_POINTS_ON_A_LINE else "bar"
    if distinct[x] == 1 or (kind == "bar" and len(result.rows) > MOST_BARS):
        return None

    split = next((index for index in other_labels if distinct[index] > 1), None)
    if split is None:
        measures = _comparable_measures(result, shape)
        return Chart(kind, x, measures) if measures else None
    # A second label that merely describes the first, or a year beside its month, is no series.
    half_the_grid = distinct[x] * distinct[split] / 2
    is_sparse = len(result.rows) <= max(distinct[x], half_the_grid)
    if is_sparse or distinct[split] > MOST_SERIES or split in shape.periods:
        return None
    return Chart(kind, x, shape.measures[:1], split)


def plot(result: Result, chart: Chart) -> Plot:
    """Fill a chart with a result's values."""
    x_column = result.columns[chart.x]
    x_values = _x_values(result, chart)
    points: dict[str, dict[Cell, float | None]] = {}
    for row in result.rows:
        for measure in chart.measures:
            if chart.split is None:
                name = result.columns[measure].name
            else:
                name = display(row[chart.split], result.columns[chart.split])
            value = number(row[measure])
            points.setdefault(name, {})[row[chart.x]] = None if value is None else float(value)
    return Plot(
        kind=chart.kind,
        x_title=x_column.name,
        y_title=", ".join(result.columns[measure].name for measure in chart.measures),
        dated=x_column.kind.is_time,
        labels=[display(x, x_column) for x in x_values],
        series={name: [y_by_x.get(x) for x in x_values] for name, y_by_x in points.items()},
    )


def _can_be_drawn(result: Result, shape: Shape) -> bool:
    """Whether the result is whole and of a size to draw, with a measure, and labels that tell its rows apart."""
    if result.truncated or not FEWEST_ROWS <= len(result.rows) <= MOST_POINTS:
        return False
    if not shape.measures or not 1 <= len(shape.labels) <= MOST_LABEL_COLUMNS:
        return False
    labels = {tuple(row[index] for index in shape.labels) for row in result.rows}
    return len(labels) == len(result.rows)


def _x_values(result: Result, chart: Chart) -> list[Cell]:
    """The values along the x axis: in order of time for a line, where that is known, and else as the rows come."""
    values: list[Cell] = list(dict.fromkeys(row[chart.x] for row in result.rows))
    if chart.kind != "line":
        return values
    kind = result.columns[chart.x].kind
    begin_with_years = all(str(value)[:4].isdigit() for value in values)
    if not (kind.is_time or kind.is_number or begin_with_years):
        return values
    known: list[Cell] = [value for value in values if value is not None]
    return sorted(known, key=lambda value: (number(value) or 0, str(value)))


def _comparable_measures(result: Result, shape: Shape) -> tuple[int, ...]:
    """The measures that can share an axis with the first. Of two with one name, the later counts."""
    first_peak = _peak(result, shape.measures[0])
    by_name = {}
    for measure in shape.measures:
        peak = _peak(result, measure)
        if peak and first_peak / SCALE_RATIO <= peak <= first_peak * SCALE_RATIO:
            by_name[result.columns[measure].name] = measure
    return tuple(by_name.values())[:MOST_MEASURES]


def _peak(result: Result, measure: int) -> float:
    return max(abs(float(number(row[measure]) or 0)) for row in result.rows)
