"""Compiles a request into one readable SQL query.

Each fact table is aggregated alone (parts.py). With several, their rows are stacked with UNION ALL and grouped
again, which keeps NULL groups together and needs no full join. Formulas come after that, then comparisons, shares
and windows, and last the ranking. A step that a request does not need is left out.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from sqlglot import exp

from core.measures.arithmetic import divided, formula_sql
from core.measures.calendar import Grain
from core.measures.dates import DateWriter
from core.measures.definitions import Catalog
from core.measures.dimensions import Dimension
from core.measures.errors import CannotCompile
from core.measures.expressions import stored_column
from core.measures.formulas import Aggregate, Measure
from core.measures.parts import Part, Select, split_into_parts
from core.measures.plan import MOST_PERIODS, Figure, Plan, Target, plan_request, spoken_name
from core.measures.request import MeasureRequest, WindowKind
from core.measures.sources import Source
from core.sql.results import Kind
from core.sql.schema import JoinKey

MOST_LISTED_PERIODS = 120  # On an engine that must be given each one.
LONGEST_NAME = 50  # Bytes. PostgreSQL cuts a name at 63.
_SUFFIXES = {Figure.VALUE: "", Figure.EARLIER: "before", Figure.PART: "matching"}
_NULL_TYPES = {Kind.DATE: "DATE", Kind.TIMESTAMP: "TIMESTAMP", Kind.TEXT: "TEXT"}


@dataclass(frozen=True)
class Output:
    """One column of a compiled query's result."""

    name: str
    shows: Dimension | Grain | Target


@dataclass(frozen=True)
class Compiled:
    """A request's query, with what is needed to check and present its result."""

    sql: str
    plan: Plan
    outputs: tuple[Output, ...]
    joins: frozenset[JoinKey]  # Each would repeat rows if its "one" side were not unique.


def compile_request(request: MeasureRequest, catalog: Catalog, today: date) -> Compiled:
    """Raises `CannotCompile` with the reason. `today` is by the space's own clocks."""
    return _Compiler(plan_request(request, catalog, today), catalog).compile()


class _Names:
    """Gives out names that differ from each other, and from some that are taken."""

    def __init__(self, catalog: Catalog, taken: Iterable[str] = ()) -> None:
        self._tables = catalog.tables
        self._taken = {name.lower() for name in taken}

    def new(self, *words: str) -> str:
        """A name made of these words, such as `net_revenue`."""
        *first, last = ["_".join(re.findall(r"\w+", each.lower())) for each in words if each] or [""]
        stem = "_".join([*first, last]).encode()[:LONGEST_NAME].decode(errors="ignore") or "value"
        name = stem
        copies = 1
        while name in self._taken:
            copies += 1
            name = f"{stem}_{copies}"
        self._taken.add(name)
        return name

    def new_sql(self, *words: str) -> str:
        return self._tables.name_sql(self.new(*words))


class _Compiler:
    def __init__(self, plan: Plan, catalog: Catalog) -> None:
        self.plan = plan
        self.catalog = catalog
        self.dialect = catalog.dialect
        self.dates = DateWriter(catalog.dialect, catalog.calendar, catalog.timezone)
        self.joins: set[JoinKey] = set()
        self.steps: dict[str, str] = {}  # The queries of the WITH clause.
        self.recurses = False
        self.step_names = _Names(catalog, [*catalog.tables.aliases.values(), *catalog.tables.by_key])

        self.column_names = _Names(catalog)
        self.outputs = [Output(self.column_names.new(_heading(each)), each) for each in plan.by]
        self.outputs += [Output(self._name_for(target), target) for target in _targets(plan)]
        self.name = {output.shows: catalog.tables.name_sql(output.name) for output in self.outputs}
        self.identities = {
            each: self.column_names.new_sql(each.heading, "key") for each in plan.dimensions if each.identity
        }
        self.groups = [*(self.name[each] for each in plan.by), *self.identities.values()]

    def compile(self) -> Compiled:
        plan = self.plan
        members = self._members()
        select = self._aggregated(split_into_parts(plan, self.catalog, self.joins), members)
        figures = self._figures(select, fills_zeros=members is not None)
        derived = self._derived()
        if derived or plan.thresholds or plan.rank:
            grouped = [f"{sql} AS {name}" for sql, name in zip(select.groups, self.groups, strict=True)]
            sql = self._finished(self._step("figures", select.sql([*grouped, *figures])), derived)
        else:
            shown = len(plan.by)
            grouped = [_aliased(sql, name) for sql, name in zip(select.groups[:shown], self.groups, strict=False)]
            sql = select.sql([*grouped, *figures], select.groups[shown:])

        if order := self._order():
            sql += f" ORDER BY {', '.join(order)}"
        if self.steps:
            steps = ", ".join(f"{name} AS ({query})" for name, query in self.steps.items())
            sql = f"WITH {'RECURSIVE ' if self.recurses else ''}{steps} {sql}"
        return Compiled(sql, plan, tuple(self.outputs), frozenset(self.joins))

    def _name_for(self, target: Target) -> str:
        window = self.plan.window
        suffix = (
            window.kind if window and target.figure is Figure.WINDOW else _SUFFIXES.get(target.figure, target.figure)
        )
        return self.column_names.new(spoken_name(target.measure).replace(" - ", " less "), suffix)

    def _step(self, wanted: str, query: str) -> str:
        """Add a query to the WITH clause, and return its name."""
        name = self.step_names.new_sql(wanted)
        self.steps[name] = query
        return name

    # Aggregating

    def _aggregated(self, parts: list[Part], members: str | None) -> "_Aggregated":
        """One SELECT with a row for each group, and each aggregate of each part."""
        selects = [part.select() for part in parts]
        if len(parts) == 1 and members is None and not self._lists_periods():
            (select,) = selects
            return _Aggregated.of(select, {(each, Figure.VALUE): sql for each, sql in select.values.items()})

        names = _Names(self.catalog, [*(output.name for output in self.outputs[: len(self.plan.by)]), *self.groups])
        columns: dict[tuple[Aggregate, Figure], str] = {}
        owned: dict[str, list[str]] = {}  # The columns that each stacked query has.
        for part, select in zip(parts, selects, strict=True):
            suffix = _SUFFIXES[part.figure]
            own = {each: names.new_sql(self._aggregate_name(each), suffix) for each in select.values}
            columns |= {(each, part.figure): name for each, name in own.items()}
            listed = [_aliased(sql, name) for sql, name in zip(select.groups, self.groups, strict=True)]
            listed += [f"{select.values[each]} AS {name}" for each, name in own.items()]
            owned[self._step(f"{part.fact} {suffix or 'totals'}", select.sql(listed))] = list(own.values())
        if members:
            owned[self._step("everyone", members)] = []
        if self._lists_periods():
            owned[self._empty_periods(list(owned))] = []

        stack = " UNION ALL ".join(self._stacked(step, owned, columns) for step in owned)
        values = {key: f"max(stacked.{name})" for key, name in columns.items()}
        groups = [f"stacked.{name}" for name in self.groups]
        return _Aggregated(groups, {}, f"({stack}) AS stacked", [], values, is_stacked=True)

    def _aggregate_name(self, aggregate: Aggregate) -> str:
        """The name of the measure that is just this aggregate, or else its function."""
        for measure in (*self.plan.measures, *self.catalog.measures):
            if measure.aggregates == (aggregate,):
                return measure.name
        return f"{aggregate.function} value"

    def _stacked(self, step: str, owned: dict[str, list[str]], columns: dict[tuple[Aggregate, Figure], str]) -> str:
        """One query's rows, with NULL in the columns of the others."""
        first_two = list(owned)[:2]
        listed = list(self.groups)
        for (aggregate, _), name in columns.items():
            # PostgreSQL settles a column's type two queries at a time, and takes two bare NULLs for text.
            needs_type = step == first_two[0] and not any(name in owned[each] for each in first_two)
            if name in owned[step]:
                listed.append(name)
            elif needs_type and self.dialect in ("postgres", "redshift"):
                listed.append(f"CAST(NULL AS {self._null_type(aggregate)}) AS {name}")
            else:
                listed.append(f"NULL AS {name}")
        return f"SELECT {', '.join(listed)} FROM {step}"

    def _null_type(self, aggregate: Aggregate) -> str:
        """A type that gives way to the aggregate's own."""
        call = aggregate.call.tree
        column = stored_column(call.this) if isinstance(call, exp.Min | exp.Max) else None
        return _NULL_TYPES.get(self.catalog.tables.column(column).kind, "INTEGER") if column else "INTEGER"

    def _members(self) -> str | None:
        """A query for every value of the dimensions, where those with no rows at all could be the answer.

        The customer with the fewest orders may have none.
        """
        plan = self.plan
        targets = [threshold.target for threshold in plan.thresholds if threshold.is_met_by_zero]
        if plan.rank and plan.rank.lowest:
            targets.append(plan.rank.target)
        counted = [
            each.measure for each in targets if each.figure is Figure.VALUE and each.measure.is_zero_without_rows
        ]
        table = self.catalog.tables.finest({table for dimension in plan.dimensions for table in dimension.tables})
        if not counted or plan.grain or table is None or table in counted[0].facts:
            return None
        source = Source(self.catalog.tables, table, plan.via, self.joins)
        first, *others = counted[0].aggregates
        standing = [test for test in first.standing if all(test in other.standing for other in others)]
        where = source.standing(test for test in standing if source.reaches(test.tables))
        where += source.where(each for each in plan.conditions if source.reaches(each.test.tables))
        groups = [source.value(each.expression) for each in plan.dimensions]
        groups += [source.value(each.identity) for each in plan.dimensions if each.identity]
        listed = [_aliased(sql, name) for sql, name in zip(groups, self.groups, strict=True)]
        return Select(groups, {}, source.sql, where).sql(listed)

    # Periods that have no rows

    def _lists_periods(self) -> bool:
        """Whether a period with no rows gets a row. Beside a dimension it does only for a moving figure."""
        plan = self.plan
        is_moving = bool(plan.window and plan.window.length)
        if plan.grain is None or (plan.dimensions and not is_moving):
            return False
        if self.dates.can_list_any_dates:
            return True
        start = plan.scanned.start
        last = plan.span.end or plan.today
        can_be_listed = (
            start is not None and self.catalog.calendar.count(plan.grain, start, last) <= MOST_LISTED_PERIODS
        )
        if is_moving and not can_be_listed:
            raise CannotCompile(f"On this engine, a moving figure covers at most {MOST_LISTED_PERIODS} periods.")
        return can_be_listed

    def _empty_periods(self, parts: list[str]) -> str:
        """Add the step that has a row for every period, and return its name."""
        plan = self.plan
        assert plan.grain
        name = self.name[plan.grain]
        step = self.step_names.new_sql("periods")
        self.steps[step] = self._periods_query(step, plan.grain, parts)
        if not plan.dimensions:
            return step
        others = ", ".join(group for group in self.groups if group != name)
        values = " UNION ".join(f"SELECT DISTINCT {others} FROM {part}" for part in parts)
        return self._step("grid", f"SELECT {', '.join(self.groups)} FROM {step} CROSS JOIN ({values}) AS found")

    def _periods_query(self, step: str, grain: Grain, parts: list[str]) -> str:
        """The periods from the first that is asked for, or that has rows, up to the last that has begun."""
        plan, calendar, name = self.plan, self.catalog.calendar, self.name[grain]
        span = plan.scanned
        has_begun = span.start is None or span.start <= plan.today
        latest = span.end - timedelta(seconds=1) if span.end else plan.today
        latest = calendar.start_of(grain, min(latest, plan.today) if has_begun and not self._is_moving else latest)
        earliest = (grain.length * (MOST_PERIODS - 1)).before(latest) if _fits(grain, latest.year) else None
        if span.start:
            start = calendar.start_of(grain, span.start)
            earliest = max(start, earliest) if earliest else start
        if not self.dates.can_list_any_dates:
            assert earliest
            starts = [(grain.length * n).after(earliest) for n in range(calendar.count(grain, earliest, latest))]
            return " UNION ALL ".join(f"SELECT {self.dates.literal(start)} AS {name}" for start in starts or [earliest])

        found = " UNION ALL ".join(f"SELECT {name} FROM {part}" for part in parts)
        found = parts[0] if len(parts) == 1 else f"({found}) AS found"
        # A date such as 1900-01-01 or 9999-12-31 must not bring a row for every period up to it.
        usual = [f"{name} <= {self.dates.literal(latest)}"]
        if earliest:
            usual.append(f"{name} >= {self.dates.literal(earliest)}")
        with_rows = f"FROM {found} WHERE {' AND '.join(usual)}"
        first = self.dates.literal(earliest) if span.start and earliest else f"(SELECT min({name}) {with_rows})"
        last = self.dates.literal(latest) if span.end else f"(SELECT max({name}) {with_rows})"
        self.recurses = self.dates.recurses
        return self.dates.series(step, name, grain, first, last)

    @property
    def _is_moving(self) -> bool:
        """A moving figure counts rows, so it needs every period, even one that is still to come."""
        plan = self.plan
        return bool(plan.window and plan.window.length and plan.span.end and plan.span.end > plan.today)

    # Figures

    def _figures(self, select: "_Aggregated", *, fills_zeros: bool) -> list[str]:
        """The columns that are worked out from aggregates: each measure, its earlier value and its matching part."""
        columns = []
        for target in _targets(self.plan):
            if target.figure not in _SUFFIXES:
                continue
            measure = target.measure
            values = {each: select.by_figure[each, target.figure] for each in measure.aggregates}
            sql = formula_sql(measure, values, self.dialect, counts_may_be_null=select.is_stacked)
            is_zero = fills_zeros or target.figure is Figure.PART
            if is_zero and measure.adds_up_over_time and not measure.is_count:
                sql = f"coalesce({sql}, 0)"
            columns.append(f"{sql} AS {self.name[target]}")
        return columns

    def _derived(self) -> dict[Target, str]:
        """The columns that are worked out from other columns, or from other rows."""
        derived = {}
        for target in _targets(self.plan):
            measure = target.measure
            value = self.name[Target(measure)]
            if target.figure is Figure.CHANGE:
                derived[target] = self._change(measure)
            elif target.figure is Figure.GROWTH:
                earlier = self.name[Target(measure, Figure.EARLIER)]
                derived[target] = divided(self._change(measure), f"abs({earlier})", self.dialect)
            elif target.figure is Figure.SHARE and self.plan.share_conditions:
                derived[target] = divided(self.name[Target(measure, Figure.PART)], value, self.dialect)
            elif target.figure is Figure.SHARE:
                grain = self.plan.grain
                within = f"PARTITION BY {self.name[grain]}" if grain and self.plan.dimensions else ""
                derived[target] = divided(value, f"sum({value}) OVER ({within})", self.dialect)
            elif target.figure is Figure.WINDOW:
                derived[target] = self._window(measure)
        return derived

    def _change(self, measure: Measure) -> str:
        value, earlier = self.name[Target(measure)], self.name[Target(measure, Figure.EARLIER)]
        if measure.adds_up_over_time and not measure.is_count:
            return f"coalesce({value} - {earlier}, {value}, -{earlier})"  # A total with no rows is nothing.
        return f"({value} - {earlier})"

    def _window(self, measure: Measure) -> str:
        window, grain = self.plan.window, self.plan.grain
        assert window and grain
        value = self.name[Target(measure)]
        others = [group for group in self.groups if group != self.name[grain]]
        partition = f"PARTITION BY {', '.join(others)} " if others else ""
        first = window.length - 1 if window.length else "UNBOUNDED"
        over = f"OVER ({partition}ORDER BY {self.name[grain]} ROWS BETWEEN {first} PRECEDING AND CURRENT ROW)"
        if window.kind is not WindowKind.MOVING_AVERAGE:
            return f"sum({value}) {over}"
        if measure.is_zero_without_rows:
            return divided(f"coalesce(sum({value}) {over}, 0)", str(window.length), self.dialect)
        return f"avg(CAST({value} AS DOUBLE)) {over}"

    # Choosing rows

    def _finished(self, figures: str, derived: dict[Target, str]) -> str:
        """The query that adds the derived columns to the figures, and keeps the rows that were asked for."""
        plan = self.plan
        shown = [self.name[output.shows] for output in self.outputs]
        columns = [
            f"{derived[each.shows]} AS {name}" if isinstance(each.shows, Target) and each.shows in derived else name
            for each, name in zip(self.outputs, shown, strict=True)
        ]
        where = [f"{self.name[each.target]} {each.operator} {each.number:f}" for each in plan.thresholds]
        if plan.grain and plan.span.start and plan.scanned != plan.span:
            where.append(f"{self.name[plan.grain]} >= {self.dates.literal(plan.span.start)}")
        if plan.rank:
            where.append(f"{self.name[plan.rank.target]} IS NOT NULL")
        if not where:
            return f"SELECT {', '.join(columns)} FROM {figures}"

        if derived:
            figures = self._step(
                "analysed", f"SELECT {', '.join([*columns, *self.identities.values()])} FROM {figures}"
            )
        kept = f"FROM {figures} WHERE {' AND '.join(where)}"
        if plan.rank is None:
            return f"SELECT {', '.join(shown)} {kept}"
        place = self.column_names.new_sql("place")
        ranked = self._step("ranked", f"SELECT {', '.join(shown)}, {self._rank()} AS {place} {kept}")
        return f"SELECT {', '.join(shown)} FROM {ranked} WHERE {place} <= {plan.rank.count}"

    def _rank(self) -> str:
        rank = self.plan.rank
        assert rank
        partition = ""
        if rank.per:
            key = self.identities.get(rank.per) if isinstance(rank.per, Dimension) else None
            partition = f"PARTITION BY {key or self.name[rank.per]} "
        return f"rank() OVER ({partition}ORDER BY {self.name[rank.target]}{'' if rank.lowest else ' DESC'})"

    def _order(self) -> list[str]:
        """A ranking's own order, or else time first and then the largest."""
        plan = self.plan
        labels = [self.name[dimension] for dimension in plan.dimensions]
        if rank := plan.rank:
            per = [self.name[rank.per]] if rank.per else []
            by_figure = self.name[rank.target] + ("" if rank.lowest else " DESC")
            return list(dict.fromkeys([*per, by_figure, *(self.name[each] for each in plan.by)]))
        order = [self.name[plan.grain]] if plan.grain else []
        if labels:
            order += [f"{self.name[Target(plan.measures[0])]} DESC NULLS LAST", *labels]
        return order


@dataclass(frozen=True)
class _Aggregated(Select):
    """A SELECT that has every aggregate, for the period itself and for any other that is needed."""

    by_figure: dict[tuple[Aggregate, Figure], str]
    is_stacked: bool

    @classmethod
    def of(cls, select: Select, by_figure: dict[tuple[Aggregate, Figure], str]) -> "_Aggregated":
        return cls(select.groups, select.values, select.source, select.where, by_figure, is_stacked=False)


def _targets(plan: Plan) -> list[Target]:
    """The figures of the result, in order: each measure, followed by what is worked out from it."""
    figures = [Figure.VALUE]
    if plan.shift:
        figures += [Figure.EARLIER, Figure.CHANGE, Figure.GROWTH]
    if plan.share_conditions:
        figures.append(Figure.PART)
    if plan.share_conditions or plan.request.share:
        figures.append(Figure.SHARE)
    if plan.window:
        figures.append(Figure.WINDOW)
    return [Target(measure, figure) for measure in plan.measures for figure in figures]


def _heading(group: Dimension | Grain) -> str:
    return group.heading if isinstance(group, Dimension) else group


def _aliased(sql: str, name: str) -> str:
    return sql if sql.rpartition(".")[2] == name and "(" not in sql and " " not in sql else f"{sql} AS {name}"


def _fits(grain: Grain, year: int) -> bool:
    """Whether the calendar goes back as many periods as a query may list."""
    return grain.length.months * MOST_PERIODS < (year - 1) * 12
