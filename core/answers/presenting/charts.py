"""Which chart to draw, and of what. A chart is data: code picks it or checks the choice, and front ends draw it."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, cast, get_args

from core.answers.presenting.formats import ColumnFormat
from core.answers.presenting.shape import (
    are_ages,
    funnel_measure,
    goes_round,
    is_age,
    period_columns,
    shape_of,
    tells_rows_apart,
    values_of,
)
from core.answers.presenting.times import calendar_order
from core.sql.results import Kind, Purpose, Result

FEWEST_ROWS = 3  # Fewer are drawn only if someone wishes it.
FEWEST_POINTS_ON_A_LINE = 4  # Fewer periods than this are drawn as bars.
MOST_BARS = 40
MOST_WISHED_BARS = 100
MOST_GROUPED_BARS = 20
MOST_POINTS = 2000
MOST_SERIES = 8
MOST_SLICES = 12
MOST_MEASURES = 4
MOST_HEATMAP_SIDE = 40
MOST_LABEL_COLUMNS = 2  # One for the x axis, and one to split the series by.
LEAST_FILLED = 1 / 3  # Of the cells that two labels make.
SCALE_RATIO = 10  # Measures further apart than this flatten each other on one axis.

ChartKind = Literal["bar", "stacked", "line", "area", "pie", "scatter", "heatmap", "funnel", "figure"]
_NAMES = {"area": "an area chart", "scatter": "a scatter plot", "heatmap": "a heatmap"}
_KINDS = "bar|column|line|area|pie|donut|scatter|funnel"
_ASKS_FOR_CHART = re.compile(
    rf"""(?P<refused>\b(?:not|instead\ of|than)\ (?:as\ )?(?:an?\ )?)?\b(?:
        (?P<kind>stacked)(?:\ (?:bar|column|area)s?)?(?:\ (?:chart|graph))?
      | (?P<named>{_KINDS})[ -]?(?:chart|graph|plot)
      | as\ (?:an?\ )?(?P<bare>{_KINDS})s?(?=\s*(?:$|[.,;?!]|please|instead))
      | (?P<map>heat)\ ?map
      | (?:no|without\ (?:a|the))\ (?:chart|graph))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SYNONYMS = {"column": "bar", "donut": "pie", "heat": "heatmap"}


@dataclass(frozen=True)
class Chart:
    """Which columns of a result to draw, by their positions. It is stored with the answer."""

    kind: ChartKind
    x: int
    measures: tuple[int, ...]
    split: int | None = None  # Each value of this column gets a series of its own. In a scatter plot, a colour.
    across: bool = False  # The measures are the points along the axis, and each row is a series that `x` names.


@dataclass(frozen=True)
class ChartWish:
    """The chart that the asker or the model wants. It is stored with the query, so it names its columns."""

    kind: ChartKind | None  # None for no chart.
    columns: tuple[str, ...] = ()
    is_asked: bool = False  # Then the asker is told if it cannot be drawn.


class CannotDraw(Exception):
    """A result cannot truthfully be drawn as some kind of chart. The message says why."""


def kind_called(word: str) -> ChartKind | None:
    word = _SYNONYMS.get(word.lower(), word.lower())
    return cast(ChartKind, word) if word in get_args(ChartKind) else None


def wish_in(question: str) -> ChartWish | None:
    """The chart that a question asks for by its English name, as in "revenue by region as a pie"."""
    wishes = [match for match in _ASKS_FOR_CHART.finditer(question) if not match["refused"]]
    if not wishes:
        return None
    last = wishes[-1]
    return ChartWish(kind_called(last["kind"] or last["named"] or last["bare"] or last["map"] or ""), is_asked=True)


def choose_chart(result: Result) -> Chart | None:
    """The chart that suits a result, if any: a line for revenue by month, and bars for revenue by region."""
    try:
        return _Chooser(result).default()
    except CannotDraw:
        return None


def chart_for(result: Result, wish: ChartWish | None) -> tuple[Chart | None, tuple[str, ...]]:
    """The chart that is wished for. If that cannot be drawn: the usual one, and a note for whoever asked."""
    if wish is None:
        return choose_chart(result), ()
    if wish.kind is None:
        return None, ()
    try:
        return _Chooser(result, wish).of_kind(wish.kind), ()
    except CannotDraw as reason:
        note = f"I cannot draw this as {_NAMES.get(wish.kind, f'a {wish.kind} chart')}: {reason}."
        return choose_chart(result), (note,) if wish.is_asked else ()


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise CannotDraw(otherwise)


class _Chooser:
    """Lays one result out as a chart. Each method raises CannotDraw."""

    def __init__(self, result: Result, wish: ChartWish | None = None) -> None:
        _require(not result.truncated and len(result.rows) <= MOST_POINTS, "it has too many rows")
        self.result = result
        self.columns = result.columns
        self.shape = shape_of(result)
        _require(result.rows and self.shape.measures, "it has no figures")
        self.is_asked = wish is not None and wish.is_asked
        names = [column.name for column in result.columns]
        wished = [names.index(name) for name in wish.columns if name in names] if wish else []
        self.wished_measures = [index for index in wished if index in self.shape.measures]
        self.wished_labels = [index for index in wished if index in self.shape.naming]
        self.across = () if self.wished_measures else period_columns(result, self.shape)

    def default(self) -> Chart:
        rows = self.result.rows
        if len(rows) == 1 and not self.across:
            return self._figure()
        if funnel_measure(self.result, self.shape) is not None:
            return self.of_kind("funnel")
        grid = self._grid()
        _require(grid.across or len(rows) >= FEWEST_ROWS, "it has too few rows")
        points, series = self._size(grid)
        is_cohorts = are_ages(self.result, self.across) or is_age(self.columns[grid.x])
        if (is_cohorts and series > 1) or series > MOST_SERIES:
            return self.of_kind("heatmap")
        if self._is_over_time(grid) and points >= FEWEST_POINTS_ON_A_LINE:
            return self.of_kind("line")
        if grid.split is not None and len(rows) > MOST_GROUPED_BARS:
            return self.of_kind("stacked" if self._are_parts(grid.measures[0]) and points <= MOST_BARS else "heatmap")
        _require(len(rows) <= MOST_BARS, "it has too many rows")
        return self.of_kind("bar")

    def of_kind(self, kind: ChartKind) -> Chart:
        if kind == "figure":
            return self._figure()
        if kind == "scatter":
            return self._scatter()
        grid = replace(self._grid(), kind=kind)
        points, series = self._size(grid)
        _require(points > 1, "it has only one value")
        if kind == "heatmap":
            _require(series > 1, "it needs two things to break the figures down by")
            _require(max(points, series) <= MOST_HEATMAP_SIDE, "it has too many values")
            return grid
        if kind in ("pie", "funnel"):
            return self._of_one_series(grid, points)
        _require(series <= MOST_SERIES, f"it would have more than {MOST_SERIES} series")
        if kind in ("line", "area"):
            _require(self.is_asked or self._is_over_time(grid), "its rows are not periods")
        else:
            bars = points if kind == "stacked" else points * series
            _require(bars <= MOST_WISHED_BARS, f"it would have more than {MOST_WISHED_BARS} bars")
        if kind == "stacked" or (kind == "area" and series > 1):
            _require(series > 1, "it needs a second thing to break the figures down by")
            is_whole = all(map(self._are_parts, grid.measures)) and not self._has_derived(grid)
            _require(is_whole, "its figures do not add up to a whole")
        return grid

    # Kinds with rules of their own

    def _figure(self) -> Chart:
        """One number, with its earlier value if the result has that."""
        subject = self._subject()
        own = [index for index in self.shape.measures if self._purpose(index) in (None, Purpose.MEASURE)]
        is_share = any(self._purpose(index) is Purpose.DERIVED for index in self.shape.measures)
        _require(len(self.result.rows) == 1 and len(own) <= 1 and not is_share, "it has several figures")
        _require(not self.shape.labels, "it is a row of a table")
        _require(values_of(self.result, subject)[0] is not None, "it has no figures")
        earlier = [index for index in self.shape.measures if self._purpose(index) is Purpose.EARLIER]
        return Chart("figure", subject, (subject, *earlier[:1]))

    def _scatter(self) -> Chart:
        measures = self.wished_measures if len(self.wished_measures) > 1 else list(self.shape.measures)
        _require(len(measures) > 1 and len(self.result.rows) > 1, "it needs two figures in each of several rows")
        groups = [index for index in self.shape.labels if 1 < self._distinct(index) <= MOST_SERIES]
        colours = [index for index in groups if self._distinct(index) < len(self.result.rows)]
        return Chart("scatter", measures[0], (measures[1],), next(iter(colours), None))

    def _of_one_series(self, grid: Chart, points: int) -> Chart:
        _require(grid.split is None and (not grid.across or len(self.result.rows) == 1), "it has two breakdowns")
        counted = funnel_measure(self.result, self.shape) if grid.kind == "funnel" else None
        if not grid.across:
            grid = replace(grid, measures=grid.measures[:1] if counted is None else (counted,))
        values = [value for index in grid.measures for value in values_of(self.result, index) if value is not None]
        _require(any(values) and min(values) >= 0, "not all of its figures are positive")
        _require(points <= MOST_SLICES, f"it has more than {MOST_SLICES} rows")
        if grid.kind == "pie":
            is_whole = all(map(self._are_parts, grid.measures)) and not (grid.across and self._has_derived(grid))
            _require(is_whole, "its rows do not add up to a whole")
        return grid

    # Axes and series

    def _grid(self) -> Chart:
        """The result as series of points, as most kinds of chart need it."""
        naming = self.shape.naming
        if len(self.result.rows) == 1:
            measures = self.across or self._comparable_measures(most=MOST_SLICES)
            return Chart("bar", next(iter(naming), measures[0]), measures, across=True)
        _require(naming and tells_rows_apart(self.result, naming), "nothing tells its rows apart")
        _require(len(naming) <= MOST_LABEL_COLUMNS, "it is broken down by more than two things")
        if self.across and len(naming) == 1:
            return Chart("bar", naming[0], self.across, across=True)

        x, *others = sorted(naming, key=self._claim_to_axis, reverse=True)
        if not others:
            return Chart("bar", x, self._comparable_measures(most=MOST_MEASURES))
        (split,) = others
        # A second label that only sets apart a few namesakes is no series.
        cells = self._distinct(x) * self._distinct(split)
        _require(len(self.result.rows) > LEAST_FILLED * cells, "most of its cells are empty")
        return Chart("bar", x, (self._subject(),), split)

    def _claim_to_axis(self, index: int) -> tuple[bool, bool, bool, int]:
        """The x axis is the label that is wished for, else a cohort's age, else a period, else the most varied."""
        is_wished = index in self.wished_labels[:1]
        return is_wished, is_age(self.columns[index]), index in self.shape.periods, self._distinct(index)

    def _size(self, chart: Chart) -> tuple[int, int]:
        """How many points a chart has along its axis, and how many series."""
        if chart.across:
            return len(chart.measures), len(self.result.rows)
        return self._distinct(chart.x), len(chart.measures) if chart.split is None else self._distinct(chart.split)

    def _is_over_time(self, chart: Chart) -> bool:
        if chart.across:
            return bool(self.across)
        column = self.columns[chart.x]
        if is_age(column):
            return True
        cells = [row[chart.x] for row in self.result.rows]
        if chart.x not in self.shape.periods or calendar_order(cells, column) is None:
            return False
        return column.kind.is_number or not goes_round(column)

    def _subject(self) -> int:
        assert self.shape.subject is not None
        return next(iter(self.wished_measures), self.shape.subject)

    def _comparable_measures(self, most: int) -> tuple[int, ...]:
        """The subject, and the measures that can share its axis: of its unit, and of about its size."""
        subject = self._subject()
        peak = self._peak(subject)
        _require(peak, "it has no figures")
        kept = {self.columns[subject].name: subject}
        for index in self.wished_measures or self.shape.measures:
            is_change = self._purpose(index) in (Purpose.CHANGE, Purpose.GROWTH)
            is_near = bool(self.wished_measures) or peak / SCALE_RATIO <= self._peak(index) <= peak * SCALE_RATIO
            if self._unit(index) == self._unit(subject) and is_near and not is_change:
                kept.setdefault(self.columns[index].name, index)
        return tuple(kept.values())[:most]

    def _unit(self, index: int) -> str:
        """With no format, a count is still told from a rate or an amount."""
        column = self.columns[index]
        return ColumnFormat(column).unit or ("count" if column.kind is Kind.INTEGER else "")

    def _are_parts(self, index: int) -> bool:
        """Whether a measure's rows can be drawn as parts of a whole, as averages and a top five cannot."""
        column = self.columns[index]
        values = [value for value in values_of(self.result, index) if value is not None]
        if any(value < 0 for value in values):
            return False
        format = ColumnFormat(column)
        if format.is_percent:
            return abs(format.scaled(sum(values, Decimal(0))) - 100) < 1
        return column.meaning.adds_up or column.meaning.purpose is None

    def _has_derived(self, chart: Chart) -> bool:
        return any(self._purpose(index) in (Purpose.EARLIER, Purpose.DERIVED) for index in chart.measures)

    def _purpose(self, index: int) -> Purpose | None:
        return self.columns[index].meaning.purpose

    def _distinct(self, index: int) -> int:
        return len({row[index] for row in self.result.rows})

    def _peak(self, index: int) -> Decimal:
        return max(abs(value or Decimal(0)) for value in values_of(self.result, index))
