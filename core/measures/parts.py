"""A part of a compiled query: one fact table, aggregated alone, to the grain that was asked for."""

from calendar import isleap
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlglot import exp

from core.measures.calendar import ONE_DAY, Grain, Span
from core.measures.dates import DateWriter
from core.measures.definitions import Catalog
from core.measures.errors import CannotCompile
from core.measures.expressions import Expression
from core.measures.formulas import Aggregate
from core.measures.plan import Figure, Plan
from core.measures.snapshots import Snapshots, snapshot_time
from core.measures.sources import FactSource
from core.sql.dialects import DIALECTS
from core.sql.schema import ColumnRef, JoinKey

EARLIEST_LEAP_YEAR = 1972  # For a period with no start.
_TAKING_CASE = (exp.Sum, exp.Avg, exp.Count, exp.Min, exp.Max)


@dataclass(frozen=True)
class Select:
    """The pieces of one SELECT that groups."""

    groups: list[str]  # One for each of the plan's `by`, then the identity of each dimension that has one.
    values: dict[Aggregate, str]
    source: str
    where: list[str]

    def sql(self, columns: list[str], unshown_groups: list[str] | None = None) -> str:
        """The query for these columns, which begin with the groups, apart from the last few that are not shown."""
        unshown = unshown_groups or []
        positions = [str(position) for position in range(1, len(self.groups) - len(unshown) + 1)]
        sql = f"SELECT {', '.join(columns)} FROM {self.source}"
        if self.where:
            sql += f" WHERE {' AND '.join(self.where)}"
        if self.groups:
            sql += f" GROUP BY {', '.join([*positions, *unshown])}"
        return sql


@dataclass
class Part:
    """Aggregates that take the same rows, for the period itself, the earlier one, or a share's condition."""

    plan: Plan
    catalog: Catalog
    figure: Figure  # VALUE, EARLIER or PART
    aggregates: list[Aggregate]
    joins_used: set[JoinKey]

    @property
    def fact(self) -> str:
        return self.aggregates[0].fact

    @cached_property
    def _dates(self) -> DateWriter:
        return DateWriter(self.catalog.dialect, self.catalog.calendar, self.catalog.timezone)

    @cached_property
    def _span(self) -> Span:
        return self.plan.earlier if self.figure is Figure.EARLIER else self.plan.scanned

    def select(self) -> Select:
        source = self._new_source()
        first, *others = self.aggregates
        for aggregate in self.aggregates:
            source.join_as_defined(aggregate.tables, aggregate.via)
        if first.time and (self.plan.is_dated or first.over_time):
            source.join_as_defined([first.time.table], first.via)
        for dimension in self.plan.dimensions:
            if dimension.via:
                source.join_as_defined(dimension.tables, dimension.via)

        shared = [test for test in first.standing if all(test in other.standing for other in others)]
        own = {each: source.standing(t for t in each.standing if t not in shared) for each in self.aggregates}
        where = source.standing(shared)
        if all(own.values()):
            # Otherwise a group whose rows count towards nothing would be listed.
            where.append(f"({' OR '.join(dict.fromkeys(' AND '.join(tests) for tests in own.values()))})")
        where += self._in_period(source)
        where += source.where(self.plan.conditions)
        if self.figure is Figure.PART:
            where += source.where(self.plan.share_conditions)
        if first.over_time:
            where.append(self._on_balance_date(source))
        groups = self._groups(source)

        if needs_own_median(first, self.catalog.dialect):
            return _median(first, source, groups, where)
        values = {each: self._call(each, source, own[each]) for each in self.aggregates}
        return Select(groups, values, source.sql, where)

    def _new_source(self) -> FactSource:
        return FactSource(self.catalog.tables, self.fact, self.plan.via | self.aggregates[0].via, self.joins_used)

    def _groups(self, source: FactSource) -> list[str]:
        groups = []
        for group in self.plan.by:
            if not isinstance(group, Grain):
                groups.append(source.value(group.expression))
            elif self.figure is Figure.EARLIER and self.plan.shift:
                groups.append(self._dates.add(self._period_start(group, source), self.plan.shift))
            else:
                groups.append(self._period_start(group, source))
        return groups + [source.value(each.identity) for each in self.plan.dimensions if each.identity]

    @property
    def _time(self) -> ColumnRef:
        time = self.aggregates[0].time
        assert time
        return time

    def _period_start(self, grain: Grain, source: FactSource) -> str:
        return self._dates.start_of(grain, source.column(self._time), self.catalog.tables.column(self._time))

    def _within(self, span: Span, source: FactSource) -> list[str]:
        return self._dates.within(source.column(self._time), self.catalog.tables.column(self._time), span)

    def _in_period(self, source: FactSource) -> list[str]:
        if self._span.is_all_time:
            return []
        conditions = self._within(self._span, source)
        if self.figure is Figure.EARLIER and self.plan.grain is Grain.DAY and self.plan.shift == Grain.YEAR.length:
            # No day follows 29 February by a year, and it must not be added to its neighbour.
            for day in _leap_days(self._span):
                conditions.append(f"NOT ({' AND '.join(self._within(Span(day, day + ONE_DAY), source))})")
        return conditions

    def _on_balance_date(self, source: FactSource) -> str:
        """Keep each period's last date that has rows. No condition moves that date, not even a definition's own.

        If one did, a region that closed in mid-month would keep its last balance, and so would a debt that was paid.
        """
        aggregate = self.aggregates[0]
        dated = self._new_source()
        where = self._in_period(dated)
        pick = aggregate.date_picker
        day = self._period_start(Grain.DAY, dated)
        by_period = f" GROUP BY {self._period_start(self.plan.grain, dated)}" if self.plan.grain else ""
        within = f" WHERE {' AND '.join(where)}" if where else ""
        dates = f"SELECT {pick}({day}) FROM {dated.sql}{within}{by_period}"
        on_date = f"{self._period_start(Grain.DAY, source)} {'IN' if by_period else '='} ({dates})"
        if time := snapshot_time(aggregate, self.catalog.tables):
            return f"{on_date} AND {Snapshots(time, self.catalog).at_one_time(pick, on_date)}"
        return on_date

    def _call(self, aggregate: Aggregate, source: FactSource, conditions: list[str]) -> str:
        call = source.value(aggregate.call)
        if not conditions:
            return call
        return f"{call} FILTER (WHERE {' AND '.join(conditions)})"  # The guard writes it as CASE where it must.


def split_into_parts(plan: Plan, catalog: Catalog, joins_used: set[JoinKey]) -> list[Part]:
    """One part for each set of rows that the plan aggregates."""
    together: dict[object, list[Aggregate]] = {}
    for aggregate in plan.aggregates:
        together.setdefault(_rows_of(aggregate, catalog.dialect), []).append(aggregate)
    figures = [Figure.VALUE]
    if plan.shift:
        figures.append(Figure.EARLIER)
    if plan.share_conditions:
        figures.append(Figure.PART)
    return [Part(plan, catalog, figure, group, joins_used) for figure in figures for group in together.values()]


def needs_own_median(aggregate: Aggregate, dialect: str) -> bool:
    """Whether an aggregate is `median(x)` on an engine that has no such function, as most builds of SQLite."""
    has_median = dialect != "sqlite" and "median" in DIALECTS[dialect].functions
    return aggregate.function == "median" and not has_median


def _rows_of(aggregate: Aggregate, dialect: str) -> object:
    """The same for aggregates that can share a SELECT."""
    if needs_own_median(aggregate, dialect):
        return aggregate
    takes_filter = DIALECTS[dialect].has_filter or isinstance(aggregate.call.tree, _TAKING_CASE)
    standing = frozenset(aggregate.standing) if not takes_filter else None
    return aggregate.fact, aggregate.time, aggregate.via, aggregate.over_time, standing


def _median(aggregate: Aggregate, source: FactSource, groups: list[str], where: list[str]) -> Select:
    """Number each group's values in order, and average the one or two in the middle."""
    arguments = aggregate.call.tree.expressions
    if len(arguments) != 1 or aggregate.is_distinct:
        raise CannotCompile("On this engine, median takes one value.")
    value = f"({source.value(Expression(arguments[0], aggregate.call.dialect))})"
    names = [f"group_{number}" for number in range(1, len(groups) + 1)]
    partition = f"PARTITION BY {', '.join(groups)}" if groups else ""
    columns = [
        *(f"{group} AS {name}" for group, name in zip(groups, names, strict=True)),
        f"{value} AS amount",
        f"row_number() OVER ({partition} ORDER BY {value}) AS place",
        f"count(*) OVER ({partition}) AS places",
    ]
    conditions = " AND ".join([*where, f"{value} IS NOT NULL"])
    ordered = f"(SELECT {', '.join(columns)} FROM {source.sql} WHERE {conditions}) AS ordered"
    in_the_middle = ["2 * place BETWEEN places AND places + 2"]
    return Select(names, {aggregate: "avg(CAST(amount AS DOUBLE))"}, ordered, in_the_middle)


def _leap_days(span: Span) -> list[datetime]:
    assert span.end
    first_year = span.start.year if span.start else EARLIEST_LEAP_YEAR
    days = [datetime(year, 2, 29) for year in range(first_year, span.end.year + 1) if isleap(year)]
    return [day for day in days if (span.start is None or day >= span.start) and day < span.end]
