"""Lists the periods and the groups that have no rows in the data, and yet belong in a result."""

from contextlib import suppress
from datetime import datetime, timedelta

from core.measures.calendar import Grain
from core.measures.dates import DateWriter
from core.measures.definitions import Catalog
from core.measures.errors import CannotCompile
from core.measures.names import ColumnNames, Steps, aliased
from core.measures.parts import Select
from core.measures.plan import Plan
from core.measures.refusals import MOST_PERIODS
from core.measures.sources import FactSource
from core.sql.schema import JoinKey

MOST_LISTED_PERIODS = 120  # On an engine that must be given each one.


class EmptyRows:
    """Writes the step of a query that has a row for each such period or group.

    A month with no sales is shown as empty, and the customer with the fewest orders may have none.
    """

    def __init__(self, plan: Plan, catalog: Catalog, names: ColumnNames, joins_used: set[JoinKey]) -> None:
        self._plan = plan
        self._tables = catalog.tables
        self._calendar = catalog.calendar
        self._dates = DateWriter(catalog.dialect, catalog.calendar, catalog.timezone)
        self._names = names
        self._joins_used = joins_used
        self._lists_periods = self._should_list_periods()
        self._table_of_members = self._find_table_of_members()

    @property
    def are_needed(self) -> bool:
        return self._lists_periods or self._table_of_members is not None

    def add_to(self, steps: Steps, parts: list[str]) -> str:
        """Add the step after these, which hold the rows that there are. Returns its name."""
        grain = self._plan.grain
        having_groups = list(parts)
        if self._table_of_members:
            having_groups.append(steps.add("everyone", self._members(self._table_of_members)))
        if grain is None:
            return having_groups[-1]

        periods = self._add_periods(steps, grain, parts)
        if not self._plan.dimensions:
            return periods
        others = ", ".join(self._names.groups_besides(grain))
        values = f"SELECT DISTINCT {others} FROM {_rows_of_all(others, having_groups)}"
        groups = ", ".join(self._names.groups)
        return steps.add("grid", f"SELECT {groups} FROM {periods} CROSS JOIN ({values}) AS listed")

    # Groups

    def _find_table_of_members(self) -> str | None:
        """The table that lists every value of the dimensions, if one with no rows could be the answer."""
        measure = self._plan.measure_whose_zeros_matter
        if measure is None:
            return None
        table = self._tables.finest({table for each in self._plan.dimensions for table in each.tables})
        return None if table in measure.facts else table

    def _members(self, table: str) -> str:
        """A query for every value of the dimensions that the conditions leave."""
        plan = self._plan
        assert plan.measure_whose_zeros_matter
        source = FactSource(self._tables, table, plan.via, self._joins_used)
        first, *others = plan.measure_whose_zeros_matter.aggregates
        standing = [test for test in first.standing if all(test in other.standing for other in others)]
        where = source.standing(test for test in standing if source.reaches(test.tables))
        where += source.where(each for each in plan.conditions if source.reaches(each.test.tables))
        groups = [source.value(each.expression) for each in plan.dimensions]
        groups += [source.value(each.identity) for each in plan.dimensions if each.identity]
        names = self._names.groups_besides(plan.grain) if plan.grain else self._names.groups
        return Select(groups, {}, source.sql, where).sql(aliased(groups, names))

    # Periods

    def _should_list_periods(self) -> bool:
        """Beside a dimension, a period with no rows gets one only if other figures depend on it."""
        plan = self._plan
        if plan.grain is None:
            return False
        figures_depend_on_it = plan.is_moving or plan.measure_whose_zeros_matter is not None
        if plan.dimensions and not figures_depend_on_it:
            return False
        if self._dates.can_list_any_dates:
            return True
        start = plan.scanned.start
        if start and self._calendar.count(plan.grain, start, self._latest(plan.grain)) <= MOST_LISTED_PERIODS:
            return True
        if figures_depend_on_it:
            raise CannotCompile(
                f"On this engine, this needs a period of at most {MOST_LISTED_PERIODS} {plan.grain.spoken}s."
            )
        return False

    def _add_periods(self, steps: Steps, grain: Grain, parts: list[str]) -> str:
        """The periods from the first that is asked for, or that has rows, up to the last that has begun."""
        dates, name, span = self._dates, self._names[grain], self._plan.scanned
        earliest, latest = self._earliest(grain), self._latest(grain)
        if not dates.can_list_any_dates:
            count = max(1, self._calendar.count(grain, earliest, latest))
            starts = [(grain.length * number).after(earliest) for number in range(count)]
            rows = [f"SELECT {dates.literal(start)} AS {name}" for start in starts]
            return steps.add("periods", " UNION ALL ".join(rows))

        first, last = dates.literal(earliest), dates.literal(latest)
        # A date such as 1900-01-01 or 9999-12-31 must not bring a row for every period up to it.
        with_rows = f"FROM {_rows_of_all(name, parts)} WHERE {name} BETWEEN {first} AND {last}"
        if span.start is None:
            first = f"(SELECT min({name}) {with_rows})"
        if span.end is None:
            last = f"(SELECT max({name}) {with_rows})"
        step = steps.new_name("periods")
        steps.define(step, dates.series(step, name, grain, first, last), recurses=dates.recurses)
        return step

    def _latest(self, grain: Grain) -> datetime:
        """The start of the last period to list."""
        span, today = self._plan.span, self._plan.today
        moment = span.end - timedelta(seconds=1) if span.end else today
        has_begun = span.start is None or span.start <= today
        return self._calendar.start_of(grain, min(moment, today) if has_begun else moment)

    def _earliest(self, grain: Grain) -> datetime:
        """The start of the first period that may be listed."""
        earliest = datetime.min
        with suppress(ValueError, OverflowError):  # The calendar may not go back so far.
            earliest = (grain.length * (MOST_PERIODS - 1)).before(self._latest(grain))
        start = self._plan.scanned.start
        return max(earliest, self._calendar.start_of(grain, start)) if start else earliest


def _rows_of_all(columns: str, steps: list[str]) -> str:
    """What follows FROM, to read these columns of all these steps."""
    if len(steps) == 1:
        return steps[0]
    stacked = " UNION ALL ".join(f"SELECT {columns} FROM {step}" for step in steps)
    return f"({stacked}) AS found"
