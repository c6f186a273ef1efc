"""Looks up every name in a request and works out its dates. What cannot be done safely is refused here."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum

from sqlglot import exp

from core.measures.calendar import ONE_DAY, Grain, Shift, Span, midnight
from core.measures.conditions import Condition, limits_time, read_conditions, require_no_contradiction
from core.measures.definitions import Catalog
from core.measures.dimensions import Dimension, find_dimension, grain_named
from core.measures.errors import CannotCompile
from core.measures.expressions import (
    measure_named,
    outer_columns,
    parse_expression,
    replaced,
    with_names_marked,
)
from core.measures.formulas import Aggregate, Measure, aggregate_calls
from core.measures.periods import Period, resolve_period
from core.measures.request import Comparison, MeasureRequest, Ranking, Window, WindowKind
from core.sql.identifiers import enclosed
from core.sql.nodes import unwrap
from core.sql.schema import ColumnRef
from core.words import stem

MOST_MEASURES = 20
MOST_DIMENSIONS = 12
MOST_PERIODS = 1000  # That a query lists, so that empty ones show.
WEEKS_IN_YEAR = 52
_THRESHOLD = re.compile(
    r"(?P<name>.+?)\s*(?P<operator><=|>=|<>|!=|<|>|=)\s*(?P<number>-?\d[\d,]*(\.\d+)?)\s*(?P<percent>%)?"
)


class Figure(StrEnum):
    """What one column of a result shows of a measure."""

    VALUE = "value"
    EARLIER = "earlier"
    CHANGE = "change"
    GROWTH = "growth"
    PART = "part"  # The value for the rows that meet SHARE WHERE.
    SHARE = "share"
    WINDOW = "window"


@dataclass(frozen=True)
class Target:
    """A column of the result that rows are ranked or filtered by."""

    measure: Measure
    figure: Figure = Figure.VALUE

    @property
    def name(self) -> str:
        """As a stored request names it."""
        return self.measure.name if self.figure is Figure.VALUE else f"{self.measure.name} {self.figure}"

    @property
    def format(self) -> str:
        return "percent" if self.figure in (Figure.GROWTH, Figure.SHARE) else self.measure.format


@dataclass(frozen=True)
class Threshold:
    """A condition on a figure, such as revenue > 1000."""

    target: Target
    operator: str
    number: Decimal

    @property
    def is_met_by_zero(self) -> bool:
        number = self.number
        outcomes = {"<": number > 0, "<=": number >= 0, "=": number == 0, ">=": number <= 0, ">": number < 0}
        return outcomes.get(self.operator, number != 0)


@dataclass(frozen=True)
class Rank:
    """Keeps the highest or lowest rows."""

    count: int
    lowest: bool
    target: Target
    per: Dimension | Grain | None


@dataclass(frozen=True)
class Plan:
    """A request with all its names and dates known."""

    request: MeasureRequest  # With its names in full, as it is stored.
    measures: tuple[Measure, ...]
    by: tuple[Dimension | Grain, ...]
    conditions: tuple[Condition, ...]
    share_conditions: tuple[Condition, ...]
    via: frozenset[ColumnRef]
    period: Period
    shift: Shift | None  # How far back the earlier values lie, in a comparison.
    thresholds: tuple[Threshold, ...]
    rank: Rank | None
    today: datetime

    @property
    def grain(self) -> Grain | None:
        return next((each for each in self.by if isinstance(each, Grain)), None)

    @property
    def dimensions(self) -> list[Dimension]:
        return [each for each in self.by if isinstance(each, Dimension)]

    @property
    def aggregates(self) -> list[Aggregate]:
        return list(dict.fromkeys(aggregate for measure in self.measures for aggregate in measure.aggregates))

    @property
    def window(self) -> Window | None:
        return self.request.window

    @property
    def span(self) -> Span:
        return self.period.span

    @property
    def scanned(self) -> Span:
        """The period, and before it what the first moving figure needs."""
        if self.window and self.window.length and self.grain and self.span.start:
            return Span((self.grain.length * (self.window.length - 1)).before(self.span.start), self.span.end)
        return self.span


def plan_request(request: MeasureRequest, catalog: Catalog, today: date) -> Plan:
    """Raises `CannotCompile` with the reason."""
    request = _with_thresholds_moved(request, catalog)
    measures = list({each.name: each for each in (_measure(text, catalog) for text in request.measures)}.values())
    thresholds = [_threshold(text, request, measures, catalog) for text in request.having]
    target = _target(request.ranking.by, request, measures, catalog) if request.ranking else None
    facts = {fact for measure in measures for fact in measure.facts}
    by = _breakdown(request, catalog, facts)
    if len(measures) > MOST_MEASURES or len(by) > MOST_DIMENSIONS:
        raise CannotCompile(f"A request holds up to {MOST_MEASURES} measures and {MOST_DIMENSIONS} dimensions.")
    rank = None
    if request.ranking and target:
        per = _group(request.ranking.per, catalog, facts) if request.ranking.per else None
        if per and per not in by:
            by.insert(0, per)
        rank = Rank(request.ranking.count, request.ranking.lowest, target, per)

    conditions = read_conditions(request.where, catalog, facts)
    share_conditions = read_conditions(filter(None, [request.share_where]), catalog, facts)
    via = {catalog.column_path(path) for path in request.via}
    via = via.union(*(each.via for each in (*conditions, *share_conditions, *by) if not isinstance(each, Grain)))
    grain = next((each for each in by if isinstance(each, Grain)), None)
    period = _period(request, catalog, midnight(today), grain)
    plan = Plan(
        request=request,
        measures=tuple(measures),
        by=tuple(by),
        conditions=tuple(conditions),
        share_conditions=tuple(share_conditions),
        via=frozenset(via),
        period=period,
        shift=_shift(request.compare, period, grain),
        thresholds=tuple(thresholds),
        rank=rank,
        today=midnight(today),
    )
    _require_safe(plan, catalog)
    return replace(plan, request=_in_full(plan, catalog))


# Measures


def _measure(text: str, catalog: Catalog) -> Measure:
    """A measure by its name, or arithmetic on measures such as "spend / orders" or "spend per order"."""
    if not re.search(r"[-+*/()]|\sper\s", text) or _is_name(text, catalog):
        return catalog.measure(text.strip('"`'))
    marked = with_names_marked(text, catalog.spellings(), lambda name: enclosed(name, '"'))
    marked = re.sub(r'"[^"]*"|(?P<per>\sper\s)', lambda match: " / " if match["per"] else match[0], marked)
    tree = parse_expression(marked, catalog.dialect)
    if aggregate_calls(tree) or tree.find(exp.Query, exp.Window):
        raise CannotCompile("MEASURE takes defined measures, and arithmetic on them. For anything else, write SQL.")
    for column in outer_columns(tree):
        tree = replaced(tree, column, exp.Anonymous(this="MEASURE", expressions=[column.copy()]))
    if name := measure_named(unwrap(tree)):
        return catalog.measure(name)
    return catalog.formula(_written_with_names(tree, catalog), tree)


def _is_name(text: str, catalog: Catalog) -> bool:
    """Whether a text that looks like arithmetic is a name, as "revenue per order" may be."""
    return text.strip('"`').lower() in map(str.lower, catalog.spellings())


def _written_with_names(tree: exp.Expr, catalog: Catalog) -> str:
    """Arithmetic with each measure under its own name, such as "marketing spend / orders"."""
    copy = tree.copy()
    for node in list(copy.walk()):
        if name := measure_named(node):
            copy = replaced(copy, node, exp.Var(this=catalog.measure(name).name))
    return copy.sql(catalog.dialect)


def spoken_name(measure: Measure) -> str:
    """A measure's name in prose: "spend / orders" is "spend per order"."""
    simple_ratio = re.fullmatch(r"([^-+*/()]+) / ([^-+*/()\d]+)", measure.name)
    if measure.definition or not simple_ratio:
        return measure.name
    *first, last = simple_ratio[2].split()
    return " ".join([simple_ratio[1], "per", *first, stem(last)])


def _target(text: str, request: MeasureRequest, measures: list[Measure], catalog: Catalog) -> Target:
    """Read "revenue", "growth" or "revenue growth". A measure that the request lacks is added to `measures`."""
    *first, last = text.split() or [""]
    figure = Figure.VALUE
    if last.lower() in (Figure.CHANGE, Figure.GROWTH, Figure.SHARE) and not _is_name(text, catalog):
        figure = Figure(last.lower())
        text = " ".join(first)
    if figure in (Figure.CHANGE, Figure.GROWTH) and not request.compare:
        raise CannotCompile(f"There is no {figure} without COMPARE.")
    if figure is Figure.SHARE and not (request.share or request.share_where):
        raise CannotCompile("There is no share without SHOW: share.")
    if not text:
        return Target(measures[0], figure)
    measure = _measure(text, catalog)
    if all(each.name != measure.name for each in measures):
        measures.append(measure)
    return Target(next(each for each in measures if each.name == measure.name), figure)


def _with_thresholds_moved(request: MeasureRequest, catalog: Catalog) -> MeasureRequest:
    """Move `WHERE: profit < 0` to HAVING, where profit is a measure and no column: it has no other reading."""

    def is_threshold(text: str) -> bool:
        match = _THRESHOLD.fullmatch(text.strip())
        if match is None or catalog.columns.called(match["name"]) or "." in match["name"]:
            return False
        return isinstance(catalog.find(match["name"]), Measure)

    moved = tuple(filter(is_threshold, request.where))
    kept = tuple(text for text in request.where if text not in moved)
    return replace(request, where=kept, having=(*request.having, *moved))


def _threshold(text: str, request: MeasureRequest, measures: list[Measure], catalog: Catalog) -> Threshold:
    match = _THRESHOLD.fullmatch(text.strip())
    if match is None:
        raise CannotCompile(f"HAVING compares a measure with a number, as in `revenue > 1000`, not “{text}”.")
    target = _target(match["name"], request, measures, catalog)
    number = Decimal(match["number"].replace(",", ""))
    is_fraction = target.format == "percent"
    if match["percent"] and not is_fraction:
        raise CannotCompile(f"{target.name} is not known to be a fraction. Compare it with a plain number.")
    if match["percent"]:
        number /= 100
    elif is_fraction and abs(number) > 1:
        raise CannotCompile(f"{target.name} is a fraction. Write {number}% if that is meant, or else {number * 100}%.")
    return Threshold(target, match["operator"].replace("!=", "<>"), number)


# Dimensions and dates


def _group(name: str, catalog: Catalog, facts: set[str]) -> Dimension | Grain:
    return grain_named(name) or find_dimension(name, catalog, facts)


def _breakdown(request: MeasureRequest, catalog: Catalog, facts: set[str]) -> list[Dimension | Grain]:
    return list(dict.fromkeys(_group(name, catalog, facts) for name in request.by))


def _period(request: MeasureRequest, catalog: Catalog, today: datetime, grain: Grain | None) -> Period:
    period = resolve_period(request.period, catalog.calendar, today)
    span = period.span
    has_begun = span.start is None or span.start <= today
    if request.compare and has_begun:
        span = span.until(today + ONE_DAY)  # An unfinished period is set against the same point of the earlier one.
    if request.window and request.window.length and grain and span.start:
        span = Span(catalog.calendar.start_of(grain, span.start), span.end)
    return replace(period, span=span)


def _shift(compare: Comparison | None, period: Period, grain: Grain | None) -> Shift | None:
    """How far back the earlier values lie. By month, "previous" sets each month against the one before it."""
    span = period.span
    if compare is None:
        return None
    if grain is None and (span.start is None or span.end is None):
        raise CannotCompile("A comparison needs a period with a start, such as last month.")
    if compare is Comparison.YEAR:
        return Grain.WEEK.length * WEEKS_IN_YEAR if grain is Grain.WEEK else Grain.YEAR.length
    if grain:
        return grain.length
    assert span.start and span.end
    return period.step or Shift(duration=span.end - span.start)


# What is refused


def _require_safe(plan: Plan, catalog: Catalog) -> None:
    if sum(isinstance(each, Grain) for each in plan.by) > 1:
        raise CannotCompile("A request can be broken down by one unit of time only.")
    for measure in plan.measures:
        for condition in (*plan.conditions, *plan.share_conditions):
            require_no_contradiction(condition, measure)
        for aggregate in measure.aggregates:
            _require_dimensions(plan, measure, aggregate, catalog)
            _require_time(plan, measure, aggregate)
        _require_share(plan, measure)
        _require_window(plan, measure, catalog)
    if plan.rank and not plan.by:
        raise CannotCompile("TOP and BOTTOM need a BY that says what to rank.")


def _require_dimensions(plan: Plan, measure: Measure, aggregate: Aggregate, catalog: Catalog) -> None:
    for dimension in plan.dimensions:
        for table in dimension.tables:
            if catalog.tables.reaches(aggregate.fact, table):
                continue
            if catalog.tables.has_rows_for(aggregate.fact, table):
                reason = f"a row of {aggregate.fact} can have several, so it would be counted more than once"
            else:
                reason = f"no many-to-one join leads from {aggregate.fact} to {table}"
            others = [each.name for each in catalog.measures if _can_split(each, table, catalog)]
            advice = f" These can be: {', '.join(others[:5])}." if others else ""
            raise CannotCompile(f"{measure.name} cannot be broken down by {dimension.label}: {reason}.{advice}")


def _can_split(measure: Measure, table: str, catalog: Catalog) -> bool:
    return all(catalog.tables.reaches(fact, table) for fact in measure.facts)


def _require_time(plan: Plan, measure: Measure, aggregate: Aggregate) -> None:
    if aggregate.time is None:
        if plan.grain or not plan.span.is_all_time:
            raise CannotCompile(
                f"It is not known which date {measure.name} goes by. "
                f"An editor can give it, or the table {aggregate.fact}, a `time`."
            )
        return
    looks_beyond_period = plan.shift or aggregate.over_time or (plan.window and plan.window.length)
    if looks_beyond_period and any(limits_time(condition, aggregate.time) for condition in plan.conditions):
        raise CannotCompile(f"Give the dates as the period, and not as a condition on {aggregate.time}.")


def _require_share(plan: Plan, measure: Measure) -> None:
    if plan.share_conditions and not (measure.adds_up or measure.is_count):
        raise CannotCompile(f"{measure.name} is no total or count, so it has no share.")
    if not plan.request.share or plan.share_conditions:
        return
    if not plan.by:
        raise CannotCompile("A share needs a BY that splits the total, or SHARE WHERE with the condition to meet.")
    if not (measure.adds_up if plan.dimensions else measure.adds_up_over_time):
        raise CannotCompile(f"The values of {measure.name} do not add up to a total, so they have no share of one.")


def _require_window(plan: Plan, measure: Measure, catalog: Catalog) -> None:
    window = plan.window
    if window is None:
        return
    if plan.grain is None:
        raise CannotCompile(f"A {window.kind} needs a unit of time in BY, such as month.")
    if window.kind is not WindowKind.MOVING_AVERAGE and not measure.adds_up_over_time:
        raise CannotCompile(f"The values of {measure.name} do not add up over time, so it has no {window.kind}.")
    if not window.length:
        return
    start = plan.scanned.start
    if start is None or catalog.calendar.count(plan.grain, start, plan.span.end or plan.today) > MOST_PERIODS:
        raise CannotCompile(f"A {window.kind} needs a period, of at most {MOST_PERIODS:,} {plan.grain.spoken}s.")


def _in_full(plan: Plan, catalog: Catalog) -> MeasureRequest:
    """The request with each name as the space has it."""

    def name(group: Dimension | Grain) -> str:
        return group.name if isinstance(group, Dimension) else str(group)

    def written(conditions: tuple[Condition, ...]) -> list[exp.Expr]:
        return [condition.written.copy() for condition in conditions]

    ranking = None
    if rank := plan.rank:
        is_default = rank.target == Target(plan.measures[0])
        ranking = Ranking(
            rank.count, rank.lowest, "" if is_default else rank.target.name, name(rank.per) if rank.per else ""
        )
    shared = written(plan.share_conditions)
    return replace(
        plan.request,
        measures=tuple(measure.name for measure in plan.measures),
        by=tuple(map(name, plan.by)),
        where=tuple(tree.sql(catalog.dialect) for tree in written(plan.conditions)),
        period="" if plan.span.is_all_time else " ".join(plan.request.period.split()),
        share_where=exp.and_(*shared).sql(catalog.dialect) if shared else "",
        having=tuple(_threshold_text(each) for each in plan.thresholds),
        ranking=ranking,
    )


def _threshold_text(threshold: Threshold) -> str:
    target = threshold.target
    is_fraction = target.format == "percent"
    number = f"{(threshold.number * 100).normalize():f}%" if is_fraction else f"{threshold.number:f}"
    return f"{target.name} {threshold.operator} {number}"
