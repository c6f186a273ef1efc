"""Fills a chart with a result's values, written as its table writes them."""

from dataclasses import dataclass, field

from core.answers.presenting.changes import change_of
from core.answers.presenting.charts import Chart, ChartKind
from core.answers.presenting.formats import ColumnFormat, number
from core.answers.presenting.shape import is_age, is_period, row_name, shape_of
from core.answers.presenting.times import calendar_order, grain_of, period_of
from core.answers.presenting.titles import noun_of, title_of
from core.measures.calendar import Grain
from core.phrases import capitalised, listed
from core.sql.results import Cell, Heading, Kind, Result

MOST_NAMED_MEASURES = 2


@dataclass(frozen=True)
class Plot:
    """A chart with its values, ready to be drawn."""

    kind: ChartKind
    title: str
    labels: list[str]
    series: dict[str, list[float | None]]  # By name, with a value for each label. 25% is 25.
    unit: str = ""  # A percent sign or a currency code.
    texts: dict[str, list[str]] = field(default_factory=dict)  # The same values, briefly written.
    partial: tuple[int, ...] = ()  # The positions of periods that are not complete.
    times: tuple[str, ...] = ()  # When each label begins, if they lie along a timeline.
    are_months: bool = False
    in_order: bool = False  # The labels are periods, which read from left to right.
    x_values: tuple[float | None, ...] = ()  # Of a scatter plot, whose labels are its points' names.
    x_title: str = ""
    x_unit: str = ""
    y_title: str = ""
    remark: str = ""  # A single figure's change, such as "▲ 5.0% on November".


def plot(result: Result, chart: Chart) -> Plot:
    if chart.kind == "figure":
        return _figure(result, chart)
    if chart.kind == "scatter":
        return _scatter(result, chart)
    return _across(result, chart) if chart.across else _down(result, chart)


def _down(result: Result, chart: Chart) -> Plot:
    """A point for each value of the x column."""
    columns = result.columns
    x_column = columns[chart.x]
    x_cells, in_order = _axis(result, chart.x, keeps_order=chart.kind in ("funnel", "pie"))
    by_series: dict[str, dict[Cell, Cell]] = {}
    formats = {}
    if chart.split is None:
        names = _distinct([_series_name(columns[index]) for index in chart.measures])
        for name, index in zip(names, chart.measures, strict=True):
            by_series[name] = {row[chart.x]: row[index] for row in result.rows}
            formats[name] = ColumnFormat(columns[index])
    else:
        split_cells, _ = _axis(result, chart.split)
        for cell, name in zip(split_cells, _labels(split_cells, columns[chart.split]), strict=True):
            by_series[name] = {row[chart.x]: row[chart.measures[0]] for row in result.rows if row[chart.split] == cell}
            formats[name] = ColumnFormat(columns[chart.measures[0]])

    nouns = [noun_of(columns[index]) for index in chart.measures if not columns[index].meaning.against]
    by = " and ".join(noun_of(columns[index]) for index in (chart.x, chart.split) if index is not None)
    if chart.kind == "funnel" and by == "name":
        by = "step"
    return Plot(
        kind=chart.kind,
        title=capitalised(f"{listed(nouns or list(by_series), MOST_NAMED_MEASURES)} by {by}"),
        labels=_labels(x_cells, x_column),
        series={name: [_drawn(cells.get(x), formats[name]) for x in x_cells] for name, cells in by_series.items()},
        unit=ColumnFormat(columns[chart.measures[0]]).unit,
        texts={name: [_brief(cells.get(x), formats[name]) for x in x_cells] for name, cells in by_series.items()},
        partial=tuple(place for place, cell in enumerate(x_cells) if x_column.meaning.is_partial(cell)),
        times=_times(x_cells, x_column),
        are_months=grain_of(x_column) is Grain.MONTH,
        in_order=in_order,
        x_title=title_of(x_column) if is_age(x_column) else "",
    )


def _across(result: Result, chart: Chart) -> Plot:
    """A point for each measure, and a series for each row."""
    by_name: dict[Cell, int] = {result.columns[index].name: index for index in chart.measures}
    names = calendar_order(list(by_name), Heading("period", Kind.TEXT)) or list(by_name)
    measures = [by_name[name] for name in names]
    formats = [ColumnFormat(result.columns[index]) for index in measures]
    labels = _distinct([title_of(result.columns[index]) for index in measures])
    title = f"{labels[0]} to {labels[-1]}" if len(labels) > MOST_NAMED_MEASURES else " and ".join(labels)
    if chart.x in chart.measures:
        rows, row_names = list(result.rows), ["Value"]
    else:
        cells, _ = _axis(result, chart.x)
        by_cell = {row[chart.x]: row for row in result.rows}
        rows, row_names = [by_cell[cell] for cell in cells], _labels(cells, result.columns[chart.x])
        title += f", by {noun_of(result.columns[chart.x])}"
    values = {name: [row[index] for index in measures] for name, row in zip(row_names, rows, strict=True)}
    return Plot(
        kind=chart.kind,
        title=title,
        labels=labels,
        series={name: list(map(_drawn, cells, formats)) for name, cells in values.items()},
        unit=formats[0].unit,
        texts={name: list(map(_brief, cells, formats)) for name, cells in values.items()},
        in_order=True,
    )


def _scatter(result: Result, chart: Chart) -> Plot:
    x_column, y_column = result.columns[chart.x], result.columns[chart.measures[0]]
    x_format, y_format = ColumnFormat(x_column), ColumnFormat(y_column)
    shape = shape_of(result)
    series: dict[str, list[float | None]] = {}
    for place, row in enumerate(result.rows):
        name = title_of(y_column)
        if chart.split is not None:
            name = ColumnFormat(result.columns[chart.split]).text(row[chart.split])
        if name not in series:
            series[name] = [None] * len(result.rows)
        series[name][place] = _drawn(row[chart.measures[0]], y_format)
    return Plot(
        kind="scatter",
        title=f"{title_of(y_column)} against {noun_of(x_column)}",
        labels=[row_name(result, shape, row) for row in result.rows],
        series=series,
        unit=y_format.unit,
        x_values=tuple(_drawn(row[chart.x], x_format) for row in result.rows),
        x_title=title_of(x_column),
        x_unit=x_format.unit,
        y_title=title_of(y_column),
    )


def _figure(result: Result, chart: Chart) -> Plot:
    (row,) = result.rows
    subject, *earlier = chart.measures
    column = result.columns[subject]
    format = ColumnFormat(column, [row[subject]])
    title = title_of(column).strip() or "Result"
    remark = ""
    now = number(row[subject])
    for index in earlier:
        before = number(row[index])
        if now is not None and before is not None:
            change = change_of(now, before, column)
            against = result.columns[index].meaning.against
            arrow = "▲" if change.sign > 0 else "▼"
            remark = f"{arrow} {change.size} on {against}" if change.sign else change.on(against)
    series = {title: [_drawn(row[subject], format)]}
    return Plot("figure", title, [title], series, texts={title: [format.text(row[subject])]}, remark=remark)


def _axis(result: Result, index: int, *, keeps_order: bool = False) -> tuple[list[Cell], bool]:
    """A column's different cells, and whether they are periods in calendar order. Others stay as the rows come."""
    cells: list[Cell] = list(dict.fromkeys(row[index] for row in result.rows))
    column = result.columns[index]
    if not keeps_order and (is_period(column) or is_age(column)) and (in_order := calendar_order(cells, column)):
        return in_order, True
    return cells, False


def _labels(cells: list[Cell], column: Heading) -> list[str]:
    format = ColumnFormat(column, cells)
    labels = []
    for cell in cells:
        label = f"No {noun_of(column)}" if cell is None else format.text(cell)
        if column.meaning.is_partial(cell):
            label += " (so far)" if cell == column.meaning.unfinished else " (part)"
        labels.append(label)
    return _distinct(labels)


def _series_name(column: Heading) -> str:
    """An earlier value goes by its period, such as "December 2025", which fits a legend."""
    return capitalised(column.meaning.against) or title_of(column)


def _distinct(labels: list[str]) -> list[str]:
    """Number the labels that would read alike, so that no chart merges them."""
    seen: dict[str, int] = {}
    numbered = []
    for label in labels:
        seen[label] = seen.get(label, 0) + 1
        numbered.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return numbered


def _times(cells: list[Cell], column: Heading) -> tuple[str, ...]:
    """When each period begins, so that a gap shows as one. Quarters and years go by their names instead."""
    if not column.kind.is_time or grain_of(column) not in (None, Grain.DAY, Grain.WEEK, Grain.MONTH):
        return ()
    periods = [period for cell in cells if (period := period_of(cell, column))]
    if len(periods) < len(cells):
        return ()
    return tuple(f"{period.start.isoformat(timespec='seconds')}Z" for period in periods)


def _drawn(cell: Cell, format: ColumnFormat) -> float | None:
    value = number(cell)
    return None if value is None else float(format.scaled(value))


def _brief(cell: Cell, format: ColumnFormat) -> str:
    value = number(cell)
    return "" if value is None else format.brief(value)
