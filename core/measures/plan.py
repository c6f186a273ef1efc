"""Looks up every name in a request and works out its dates."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum

from sqlglot import exp

from core.measures.calendar import ONE_DAY, Grain, Shift, Span, is_start_of_month, midnight
from core.measures.conditions import Condition, read_conditions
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
from core.measures.refusals import require_safe
from core.measures.request import Comparison, MeasureRequest, Ranking, Window, split_outside_quotes
from core.sql.identifiers import enclosed
from core.sql.nodes import unwrap
from core.sql.schema import ColumnRef
from core.words import stem

MOST_MEASURES = 20
MOST_DIMENSIONS = 12
WEEKS_IN_YEAR = 52
_THRESHOLD = re.compile(
    r"(?P<name>.+?)\s*(?P<operator><=|>=|<>|!=|<|>|=)\s*"
    r"(?P<number>-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?)\s*(?P<percent>%)?"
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

    def written_number(self, separator: str = "") -> str:
        """Such as "1000" or "12.5%". A separator, if given, parts the thousands."""
        if self.target.format == "percent":
            return f"{(self.number * 100).normalize():{separator}f}%"
        return f"{self.number:{separator}f}"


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
    def is_dated(self) -> bool:
        """Whether it matters which date each row has."""
        return self.grain is not None or not self.span.is_all_time

    @property
    def is_moving(self) -> bool:
        """Whether it has a moving total or average."""
        return bool(self.window and self.window.length)

    @property
    def scanned(self) -> Span:
        """The period, and before it what the first moving figure needs."""
        if not (self.window and self.is_moving and self.grain and self.span.start):
            return self.span
        lead_in = self.grain.length * (self.window.length - 1)
        return Span(lead_in.before(self.span.start), self.span.end)

    @property
    def earlier(self) -> Span:
        """The time that a comparison's earlier values come from. With no comparison, it is `scanned`."""
        span, shift = self.scanned, self.shift
        if shift is None:
            return span
        earlier = span.earlier_by(shift)
        if self.grain and self.grain.length.months and span.end and is_start_of_month(span.end):
            return replace(earlier, end=shift.before(span.end))  # The last row's month is whole.
        if self.grain is Grain.DAY and span.start and earlier.start and shift.after(earlier.start) < span.start:
            return replace(earlier, start=earlier.start + ONE_DAY)  # No day comes a year before 29 February.
        return earlier

    @property
    def targets(self) -> list[Target]:
        """The figures of the result, in order: each measure, followed by what is worked out from it."""
        figures = [Figure.VALUE]
        if self.shift:
            figures += [Figure.EARLIER, Figure.CHANGE, Figure.GROWTH]
        if self.share_conditions:
            figures.append(Figure.PART)
        if self.share_conditions or self.request.share:
            figures.append(Figure.SHARE)
        if self.window:
            figures.append(Figure.WINDOW)
        return [Target(measure, figure) for measure in self.measures for figure in figures]

    @property
    def measure_whose_zeros_matter(self) -> Measure | None:
        """The total by which a group with no rows could be the answer, as in `BOTTOM: 1` or `revenue < 100`."""
        targets = [threshold.target for threshold in self.thresholds if threshold.is_met_by_zero]
        if self.rank and self.rank.lowest:
            targets.append(self.rank.target)
        for target in targets:
            if target.figure in (Figure.VALUE, Figure.SHARE) and target.measure.is_zero_without_rows:
                return target.measure
        return None


def plan_request(request: MeasureRequest, catalog: Catalog, today: date) -> Plan:
    """Raises `CannotCompile` with the reason."""
    request = _with_thresholds_moved(request, catalog)
    measures = list({each.name: each for each in (_measure(text, catalog) for text in request.measures)}.values())
    thresholds = [_threshold(text, request, measures, catalog) for text in request.having]
    ranking = _with_whole_name(request.ranking, measures, catalog) if request.ranking else None
    target = _target(ranking.by, request, measures, catalog) if ranking else None
    facts = {fact for measure in measures for fact in measure.facts}
    by = _breakdown(request, catalog, facts)
    if len(measures) > MOST_MEASURES or len(by) > MOST_DIMENSIONS:
        raise CannotCompile(f"A request holds up to {MOST_MEASURES} measures and {MOST_DIMENSIONS} dimensions.")
    rank = None
    if ranking and target:
        per = _group(ranking.per, catalog, facts) if ranking.per else None
        if per and per not in by:
            by.insert(0, per)
        rank = Rank(ranking.count, ranking.lowest, target, per)

    conditions = read_conditions(request.where, catalog, facts)
    share_conditions = read_conditions(filter(None, [request.share_where]), catalog, facts)
    via = {catalog.column_path(path) for path in request.via}
    for each in (*conditions, *share_conditions, *by):
        if not isinstance(each, Grain):
            via |= each.via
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
    require_safe(plan, catalog)
    return replace(plan, request=_in_full(plan, catalog))


# Measures


def _measure(text: str, catalog: Catalog) -> Measure:
    """A measure by its name, or arithmetic on measures such as "spend / orders" or "spend per order"."""
    if not re.search(r"[-+*/()]|\sper\s", text) or _is_name(text, catalog):
        return catalog.measure(text.strip('"`'))
    tree = parse_expression(_as_sql(text, catalog), catalog.dialect)
    if aggregate_calls(tree) or tree.find(exp.Query, exp.Window):
        raise CannotCompile("MEASURE takes defined measures, and arithmetic on them. For anything else, write SQL.")
    for column in outer_columns(tree):
        tree = replaced(tree, column, exp.Anonymous(this="MEASURE", expressions=[column.copy()]))
    if name := measure_named(unwrap(tree)):
        return catalog.measure(name)
    return catalog.formula(_written_with_names(tree, catalog), tree)


def _as_sql(arithmetic: str, catalog: Catalog) -> str:
    """Turn `spend per active customer` into `"spend" / "active customer"`."""
    operands = split_outside_quotes(arithmetic, r"\sper\s")
    if len(operands) > 1 and all(re.fullmatch(r"[^\W\d][\w ]*", each) and catalog.find(each) for each in operands):
        return " / ".join(enclosed(each, '"') for each in operands)
    marked = with_names_marked(arithmetic, catalog.spellings(), lambda name: enclosed(name, '"'))
    return " / ".join(split_outside_quotes(marked, r"\sper\s"))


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


def _with_whole_name(ranking: Ranking, measures: list[Measure], catalog: Catalog) -> Ranking:
    """Read `3 by revenue per order` as a ranking by that measure, if there is one, and not within each order."""
    if not (ranking.by and ranking.per):
        return ranking
    first, *others = re.split(" per ", ranking.per, flags=re.IGNORECASE)
    by = f"{ranking.by} per {first}"
    name = re.sub(r" (change|growth|share)$", "", by, flags=re.IGNORECASE)
    if _is_name(name, catalog) or name.lower() in (spoken_name(measure).lower() for measure in measures):
        return replace(ranking, by=by, per=" per ".join(others))
    return ranking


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
    """What a name in BY stands for. A dimension that the space calls "fiscal year" comes before the calendar's."""
    grain = grain_named(name)
    if grain and not catalog.term(name):
        return grain
    return find_dimension(name, catalog, facts)


def _breakdown(request: MeasureRequest, catalog: Catalog, facts: set[str]) -> list[Dimension | Grain]:
    return list(dict.fromkeys(_group(name, catalog, facts) for name in request.by))


def _period(request: MeasureRequest, catalog: Catalog, today: datetime, grain: Grain | None) -> Period:
    period = resolve_period(request.period, catalog.calendar, today)
    span = period.span
    has_begun = span.start is None or span.start <= today
    is_moving = bool(request.window and request.window.length)
    if has_begun and (request.compare or is_moving):
        # An unfinished period is set against the same point of the earlier one, and the future is not a row of zeros.
        span = span.until(today + ONE_DAY)
    if is_moving and grain and span.start:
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


# The request as it is stored


def _in_full(plan: Plan, catalog: Catalog) -> MeasureRequest:
    """The request with each name as the space has it."""

    def name(group: Dimension | Grain) -> str:
        return group.name if isinstance(group, Dimension) else str(group)

    def written(conditions: tuple[Condition, ...]) -> list[exp.Expr]:
        return [condition.written.copy() for condition in conditions]

    ranking = None
    if rank := plan.rank:
        is_default = rank.target == Target(plan.measures[0])
        by = "" if is_default else _stored_name(rank.target, plan, catalog)
        ranking = Ranking(rank.count, rank.lowest, by, name(rank.per) if rank.per else "")
    shared = written(plan.share_conditions)
    return replace(
        plan.request,
        measures=tuple(measure.name for measure in plan.measures),
        by=tuple(map(name, plan.by)),
        where=tuple(tree.sql(catalog.dialect) for tree in written(plan.conditions)),
        period="" if plan.span.is_all_time else " ".join(plan.request.period.split()),
        share_where=exp.and_(*shared).sql(catalog.dialect) if shared else "",
        having=tuple(
            f"{_stored_name(each.target, plan, catalog)} {each.operator} {each.written_number()}"
            for each in plan.thresholds
        ),
        ranking=ranking,
    )


def _stored_name(target: Target, plan: Plan, catalog: Catalog) -> str:
    """Such as "revenue growth", or just "growth" where the space has a measure of that longer name."""
    is_taken = target.figure is not Figure.VALUE and _is_name(target.name, catalog)
    return str(target.figure) if is_taken and target.measure is plan.measures[0] else target.name
