"""Whether a query covers new dates when it runs again, by Refresh or on a schedule."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from sqlglot import exp

from core.answers.outcome import Outcome, Query
from core.answers.verified import bind
from core.measures.calendar import Grain, Shift, Span
from core.measures.definitions import Catalog
from core.measures.expressions import stored_column
from core.measures.periods import find_period
from core.measures.plan import Plan
from core.measures.reading import period_label
from core.phrases import shortened
from core.spaces.dataset import Dataset
from core.spaces.measure_catalog import plan_of
from core.sql.clock import is_clock
from core.sql.nodes import call_name, own_nodes
from core.sql.schema import ColumnRef
from core.sql.scopes import Scopes

LONGEST_QUOTE = 200
FAR_AHEAD = Shift(months=36)  # Any period that moves at all has done so by then.

_DATE = re.compile(r"(19|20)\d\d([-/]?\d\d.*|%)?")
_NAME_OF_A_TIME = re.compile(r"(year|quarter|month|date|day|_at|_on)$")  # For one that is kept as text or a number.
_YEAR_UNITS = ("year", "years", "%y", "yyyy", "start of year")
_WRAPPERS = (exp.Paren, exp.Cast)


class Movement(Enum):
    """What happens to a query's dates as time passes."""

    NO_DATES = auto()
    MOVING = auto()  # Such as last month.
    GROWING = auto()  # Such as since 1 April 2026.
    PARTLY_FIXED = auto()  # Such as January of this year.
    FIXED = auto()


_DESCRIPTIONS = {
    Movement.NO_DATES: "",
    Movement.MOVING: "Its dates move with the calendar",
    Movement.GROWING: "Its start is fixed, and only its end moves",
    Movement.PARTLY_FIXED: "Part of its period is fixed, so it may cover the same dates each time",
    Movement.FIXED: "Its dates are fixed, and do not move",
}


@dataclass(frozen=True)
class QueryDates:
    """How a query's dates move. `period` names them: "March 2026", or the SQL that fixes them."""

    movement: Movement
    period: str = ""

    @property
    def may_stand_still(self) -> bool:
        """Whether a later run may cover just the same dates."""
        return self.movement in (Movement.FIXED, Movement.PARTLY_FIXED)

    def __str__(self) -> str:
        description = _DESCRIPTIONS[self.movement]
        if not description:
            return ""
        return f"{description}: {shortened(self.period, LONGEST_QUOTE)}." if self.period else f"{description}."


def dates_of(query: Query, dataset: Dataset) -> QueryDates:
    """How a query's dates move. It goes by the query alone, whatever the question said."""
    checked = dataset.check(query.sql, bind(query, dataset))
    plan = plan_of(checked)
    if plan is None:
        return _SqlDates([checked.tree], Scopes(dataset.grant).stored_in, dataset).find()

    conditions = [condition.test.tree for condition in plan.conditions]
    of_conditions = _SqlDates(conditions, _columns_in, dataset).find()
    if not plan.request.period:
        return of_conditions
    of_period = _of_period(plan, dataset.measures)
    if of_conditions.may_stand_still and not of_period.may_stand_still:
        return replace(of_conditions, movement=Movement.PARTLY_FIXED)
    return of_period


def naming_fixed_dates(outcome: Outcome, dates: QueryDates) -> Outcome:
    """The outcome of a later run, with a note if its period may not have moved."""
    return replace(outcome, notes=(str(dates), *outcome.notes)) if dates.may_stand_still else outcome


def _of_period(plan: Plan, catalog: Catalog) -> QueryDates:
    """Read a request's period on later days, and see what has changed."""

    def span_on(day: datetime) -> Span | None:
        period = find_period(plan.request.period, catalog.calendar, day)
        return period.span if period else None

    step = plan.period.step or Grain.YEAR.length
    # Two steps, since "March" also moves by one if it is read in February and again in March.
    spans = [span_on((step * times).after(plan.today)) for times in range(3)]
    if len({span.start for span in spans if span}) == len(spans):
        return QueryDates(Movement.MOVING, plan.request.period)

    now = span_on(plan.today)
    later = span_on(FAR_AHEAD.after(plan.today))
    if now and later and later.start != now.start:
        return QueryDates(Movement.PARTLY_FIXED, period_label(plan, catalog.calendar))
    if now and now.end and now == later:
        return QueryDates(Movement.FIXED, period_label(plan, catalog.calendar))
    return QueryDates(Movement.GROWING, plan.request.period)


def _columns_in(node: exp.Expr) -> list[ColumnRef]:
    return [ref for column in node.find_all(exp.Column) if (ref := stored_column(column))]


@dataclass
class _SqlDates:
    """Looks through SQL for what moves, such as `current_date`, and for conditions that fix a date."""

    trees: list[exp.Expr]
    stored_in: Callable[[exp.Expr], Iterable[ColumnRef]]
    dataset: Dataset

    def find(self) -> QueryDates:
        nodes = [node for tree in self.trees for node in tree.dfs()]
        movers = [node for node in nodes if self._moves(node)]
        fixed = [node for node in nodes if self._fixes_a_date(node)]
        moving_starts = [node for node in movers if not _is_end(node)]
        if moving_starts:
            # A fixed earliest date holds nothing back.
            pinned = [test for test in fixed if not self._is_fixed_start(test)]
            if all(map(_builds_on_year, moving_starts)):
                pinned += [node.find_ancestor(exp.Predicate) or node for node in moving_starts]
            return self._dates(Movement.PARTLY_FIXED, pinned) if pinned else QueryDates(Movement.MOVING)
        if fixed:
            only_starts = all(map(self._is_fixed_start, fixed))
            return self._dates(Movement.GROWING if only_starts else Movement.FIXED, fixed)
        # Such as a date that a subquery gives a name.
        if written := [node for node in nodes if _is_date_text(node)]:
            return self._dates(Movement.FIXED, written)
        return QueryDates(Movement.MOVING if movers else Movement.NO_DATES)

    def _dates(self, movement: Movement, nodes: list[exp.Expr]) -> QueryDates:
        texts = (node.sql(self.dataset.grant.dialect, normalize_functions="lower") for node in nodes)
        return QueryDates(movement, " and ".join(dict.fromkeys(texts)))

    def _moves(self, node: exp.Expr) -> bool:
        """Whether it is the clock or the data's latest date, and is not merely shown."""
        is_latest = isinstance(node, exp.Max) and self._reads_time(node)
        if not is_latest and not is_clock(node):
            return False
        is_in_outer_query = any(node.parent_select is tree for tree in self.trees)
        return not is_in_outer_query or node.find_ancestor(exp.Predicate) is not None

    def _fixes_a_date(self, test: exp.Expr) -> bool:
        """Whether it compares one date, or a part of one, with a constant: `month(ordered_at) = 1`."""
        if not isinstance(test, exp.Predicate):
            return False
        sides = list(test.iter_expressions())
        constants = [side for side in sides if _is_constant(side)]
        if any(_is_date_text(node) for side in constants for node in side.walk()):
            return True
        compared = [node for node in own_nodes(test) if isinstance(node, exp.Column)]
        if not constants or len(compared) != 1:
            return False
        measures_age = any(is_clock(node) for side in sides if side.find(exp.Column) for node in side.walk())
        return self._reads_time(compared[0]) and not measures_age and not test.find(exp.Count)

    def _is_fixed_start(self, test: exp.Expr) -> bool:
        """Whether a condition that fixes a date gives only the earliest one."""
        constants = [side for side in test.iter_expressions() if _is_constant(side)]
        if isinstance(test, exp.Between):
            return [side.arg_key for side in constants] == ["low"]
        if not isinstance(test, exp.GT | exp.GTE | exp.LT | exp.LTE):
            return False
        return not any(map(_is_end, constants))

    def _reads_time(self, node: exp.Expr) -> bool:
        kinds = self.dataset.schema.kinds
        return any(kinds[ref].is_time or _NAME_OF_A_TIME.search(ref.column.lower()) for ref in self.stored_in(node))


def _is_date_text(node: exp.Expr) -> bool:
    return isinstance(node, exp.Literal) and node.is_string and _DATE.fullmatch(node.name) is not None


def _is_constant(node: exp.Expr) -> bool:
    return bool(node.find(exp.Literal)) and not node.find(exp.Column) and not any(map(is_clock, node.walk()))


def _is_end(node: exp.Expr) -> bool:
    """Whether a node is in the upper bound of its comparison."""
    while node.parent and not isinstance(node.parent, exp.Predicate):
        node = node.parent
    if node.arg_key == "high":
        return True
    return isinstance(node.parent, exp.LT | exp.LTE if node.arg_key == "expression" else exp.GT | exp.GTE)


def _builds_on_year(clock: exp.Expr) -> bool:
    """Whether only the clock's year is taken, and a date is made of it, as in `make_date(year(today()), 1, 1)`."""
    node = clock.parent
    while node and not _names_year(node):
        if isinstance(node, exp.Predicate | exp.Query):
            return False
        node = node.parent
    if node is None:
        return False
    if any(re.match(r"[+-]\d+ (month|day)", each.name) for each in node.iter_expressions()):
        return True  # SQLite's date('now', 'start of year', '+2 months').
    while isinstance(node.parent, _WRAPPERS) or _shifts_by_years(node.parent):
        assert node.parent
        node = node.parent
    return not isinstance(node.parent, exp.Predicate | exp.Alias | exp.Select)


def _names_year(node: exp.Expr) -> bool:
    """Whether a call keeps only the year: `year(x)`, `date_trunc('year', x)` or `strftime('%Y', x)`."""
    name = call_name(node)
    if "add" in name or "sub" in name or "diff" in name:
        return False  # Its unit is that of a distance.
    units = [each.name.lower() for each in node.iter_expressions() if isinstance(each, exp.Literal | exp.Var)]
    return name == "year" or (bool(name) and any(unit in _YEAR_UNITS for unit in units))


def _shifts_by_years(node: exp.Expr | None) -> bool:
    """Whether it is such as `… - 1` or `… - INTERVAL 1 YEAR`."""
    if not isinstance(node, exp.Add | exp.Sub):
        return False
    distance = node.right
    return "year" in distance.sql().lower() if isinstance(distance, exp.Interval) else distance.is_number
