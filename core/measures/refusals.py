"""The plans that no query could answer safely. Each is refused with its reason."""

from typing import TYPE_CHECKING

from core.measures.calendar import Grain
from core.measures.conditions import follows_date, require_no_contradiction
from core.measures.definitions import Catalog
from core.measures.dimensions import Dimension
from core.measures.errors import CannotCompile
from core.measures.formulas import Aggregate, Measure
from core.measures.periods import NO_FISCAL_YEAR
from core.measures.request import WindowKind

if TYPE_CHECKING:
    from core.measures.plan import Plan

MOST_PERIODS = 1000  # That a query lists, so that empty ones show.
MOST_ALTERNATIVES = 5  # Measures that a refusal offers instead.


def require_safe(plan: "Plan", catalog: Catalog) -> None:
    """Raise `CannotCompile` if a plan would give a figure that is wrong, or that means nothing."""
    if sum(isinstance(each, Grain) for each in plan.by) > 1:
        raise CannotCompile("A request can be broken down by one unit of time only.")
    if plan.rank and not plan.by:
        raise CannotCompile("TOP and BOTTOM need a BY that says what to rank. To list single rows, write SQL.")
    if plan.grain and plan.grain.is_fiscal and not catalog.calendar.has_fiscal_year:
        raise CannotCompile(NO_FISCAL_YEAR)
    _require_real_dates(plan, catalog)
    for measure in plan.measures:
        for condition in (*plan.conditions, *plan.share_conditions):
            require_no_contradiction(condition, measure)
        for aggregate in measure.aggregates:
            for dimension in plan.dimensions:
                _require_one_value_each(dimension, measure, aggregate.fact, catalog)
            _require_time(plan, measure, aggregate)
        _require_share(plan, measure)
        _require_window(plan, measure, catalog)


def _require_real_dates(plan: "Plan", catalog: Catalog) -> None:
    try:
        for moment in filter(None, [plan.earlier.start, plan.earlier.end]):
            catalog.calendar.span_of(Grain.FISCAL_YEAR, moment)
    except (ValueError, OverflowError):
        raise CannotCompile("That reaches beyond the calendar. Give a shorter period.") from None


def _require_one_value_each(dimension: Dimension, measure: Measure, fact: str, catalog: Catalog) -> None:
    """Refuse a dimension of which a row of the fact table has several values, or none."""
    tables = catalog.tables
    table = next((each for each in sorted(dimension.tables) if not tables.reaches(fact, each)), None)
    if table is None:
        return
    if tables.has_rows_for(fact, table):
        reason = f"a row of {fact} can have several, so it would be counted more than once"
    else:
        reason = f"no many-to-one join leads from {fact} to {table}"
    others = [other.name for other in catalog.measures if all(tables.reaches(each, table) for each in other.facts)]
    advice = f" These can be: {', '.join(others[:MOST_ALTERNATIVES])}." if others else ""
    raise CannotCompile(f"{measure.name} cannot be broken down by {dimension.label}: {reason}.{advice}")


def _require_time(plan: "Plan", measure: Measure, aggregate: Aggregate) -> None:
    time = aggregate.time
    if time is None:
        if plan.is_dated:
            raise CannotCompile(
                f"It is not known which date {measure.name} goes by. "
                f"An editor can give it, or the table {aggregate.fact}, a `time`."
            )
        return
    # These choose dates of their own. With `year(day) = 2026`, a year before would have no rows.
    if not (plan.shift or aggregate.over_time or plan.is_moving):
        return
    conditions = plan.conditions
    if plan.is_moving or aggregate.over_time:
        conditions += plan.share_conditions
    if any(follows_date(condition.test, time) for condition in conditions):
        raise CannotCompile(f"Give the dates as the period, and not as a condition on {time}.")
    for dimension in plan.dimensions:
        if follows_date(dimension.expression, time):
            raise CannotCompile(f"Break {measure.name} down by day, week, month or year, and not by {dimension.label}.")


def _require_share(plan: "Plan", measure: Measure) -> None:
    if plan.share_conditions and not (measure.adds_up or measure.is_count):
        raise CannotCompile(f"{measure.name} is no total or count, so it has no share.")
    if not plan.request.share or plan.share_conditions:
        return
    if not plan.by:
        raise CannotCompile(
            "Leave out SHOW: a share needs a BY that splits the total, and COMPARE gives growth by itself."
        )
    adds_up = measure.adds_up if plan.dimensions else measure.adds_up_over_time
    if not adds_up:
        raise CannotCompile(f"The values of {measure.name} do not add up to a total, so they have no share of one.")


def _require_window(plan: "Plan", measure: Measure, catalog: Catalog) -> None:
    window, grain = plan.window, plan.grain
    if window is None:
        return
    if grain is None:
        raise CannotCompile(f"A {window.kind} needs a unit of time in BY, such as month.")
    if window.kind is not WindowKind.MOVING_AVERAGE and not measure.adds_up_over_time:
        raise CannotCompile(f"The values of {measure.name} do not add up over time, so it has no {window.kind}.")
    if not plan.is_moving:
        return
    start, end = plan.scanned.start, plan.scanned.end
    if start is None or end is None or catalog.calendar.count(grain, start, end) > MOST_PERIODS:
        raise CannotCompile(f"A {window.kind} needs a period, of at most {MOST_PERIODS:,} {grain.spoken}s.")
