"""Compiles a request into one readable SQL query.

Each fact table is aggregated alone (parts.py). With several, their rows are stacked with UNION ALL and grouped
again, which keeps NULL groups together and needs no full join. Formulas come after that, then comparisons, shares
and windows (figures.py), and last the ranking. A step that a request does not need is left out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from core.measures.arithmetic import formula_sql
from core.measures.definitions import Catalog
from core.measures.dimensions import Dimension
from core.measures.early_totals import quickest_select
from core.measures.empty_rows import EmptyRows
from core.measures.figures import DerivedFigures
from core.measures.formulas import Aggregate
from core.measures.names import AGGREGATED, ColumnNames, Output, Steps, aliased
from core.measures.parts import Part, Select, split_into_parts
from core.measures.plan import Figure, Plan, Rank, Target, plan_request
from core.measures.request import MeasureRequest
from core.sql.grant import Parameter
from core.sql.schema import JoinKey

__all__ = ["Compiled", "Output", "compile_request"]


@dataclass(frozen=True)
class Compiled:
    """A request's query, with what is needed to check and present its result."""

    sql: str
    plan: Plan
    outputs: tuple[Output, ...]
    joins: frozenset[JoinKey]  # Each would repeat rows if its "one" side were not unique.


def compile_request(
    request: MeasureRequest, catalog: Catalog, today: date, parameters: Mapping[str, Parameter] | None = None
) -> Compiled:
    """Write a request's query, or raise `CannotCompile` with the reason. `today` is by the space's own clocks.

    The query keeps each `:name`. The values in `parameters` are only for its reading.
    """
    plan = plan_request(request, catalog, today)
    if parameters:
        conditions = tuple(each.said_with(parameters) for each in plan.conditions)
        share_conditions = tuple(each.said_with(parameters) for each in plan.share_conditions)
        plan = replace(plan, conditions=conditions, share_conditions=share_conditions)
    return _Compiler(plan, catalog).compile()


class _Totals(NamedTuple):
    """A SELECT with a row for each group, and the SQL for every aggregate in it."""

    select: Select
    values: dict[tuple[Aggregate, Figure], str]
    is_stacked: bool


class _Compiler:
    def __init__(self, plan: Plan, catalog: Catalog) -> None:
        self._plan = plan
        self._catalog = catalog
        self._joins: set[JoinKey] = set()
        self._steps = Steps(catalog.tables)
        self._names = ColumnNames(plan, catalog.tables)
        self._empty_rows = EmptyRows(plan, catalog, self._names, self._joins)
        self._derived = DerivedFigures(plan, catalog, self._names)

    def compile(self) -> Compiled:
        plan = self._plan
        totals = self._totals()
        select = totals.select
        groups = aliased(select.groups, self._names.groups)
        measures = [self._measure(target, totals) for target in plan.targets if target.figure in AGGREGATED]
        if self._derived.are_needed or plan.thresholds or plan.rank:
            sql = self._finished(self._steps.add("figures", select.sql([*groups, *measures])))
        else:
            shown = len(plan.by)
            sql = select.sql([*groups[:shown], *measures], unshown_groups=select.groups[shown:])
        if order := self._order():
            sql += f" ORDER BY {', '.join(order)}"
        return Compiled(self._steps.before(sql), plan, self._names.outputs, frozenset(self._joins))

    # Aggregating

    def _totals(self) -> _Totals:
        parts = split_into_parts(self._plan, self._catalog, self._joins)
        if len(parts) > 1 or self._empty_rows.are_needed:
            return self._stacked(parts)
        select = quickest_select(parts[0])
        values = {(aggregate, Figure.VALUE): sql for aggregate, sql in select.values.items()}
        return _Totals(select, values, is_stacked=False)

    def _stacked(self, parts: list[Part]) -> _Totals:
        """Make each part a step, and group all their rows again."""
        new_names = self._names.for_aggregates()
        values = {}
        step_of_column = {}
        steps = []
        for part in parts:
            select = quickest_select(part)
            ending = AGGREGATED[part.figure]
            names = [new_names.new_sql(self._name_for(aggregate), ending) for aggregate in select.values]
            columns = aliased([*select.groups, *select.values.values()], [*self._names.groups, *names])
            step = self._steps.add(f"{part.fact} {ending or 'totals'}", select.sql(columns))
            steps.append(step)
            for aggregate, name in zip(select.values, names, strict=True):
                values[aggregate, part.figure] = f"max(stacked.{name})"
                step_of_column[name] = step
        if self._empty_rows.are_needed:
            steps.append(self._empty_rows.add_to(self._steps, steps))

        stack = " UNION ALL ".join(self._layer(step, steps, step_of_column) for step in steps)
        groups = [f"stacked.{name}" for name in self._names.groups]
        return _Totals(Select(groups, {}, f"({stack}) AS stacked", []), values, is_stacked=True)

    def _layer(self, step: str, steps: list[str], step_of_column: dict[str, str]) -> str:
        """One step's rows, with NULL in the columns of the others."""
        columns = list(self._names.groups)
        # PostgreSQL settles a column's type two queries at a time, and takes two bare NULLs for text.
        sets_types = step == steps[0] and self._catalog.dialect in ("postgres", "redshift")
        for name, owner in step_of_column.items():
            if owner == step:
                columns.append(name)
            elif sets_types and owner != steps[1]:
                columns.append(f"(SELECT {name} FROM {owner} WHERE FALSE) AS {name}")
            else:
                columns.append(f"NULL AS {name}")
        return f"SELECT {', '.join(columns)} FROM {step}"

    def _name_for(self, aggregate: Aggregate) -> str:
        """The name of the measure that is just this aggregate, or else its function."""
        for measure in (*self._plan.measures, *self._catalog.measures):
            if measure.aggregates == (aggregate,):
                return measure.name
        return f"{aggregate.function} value"

    def _measure(self, target: Target, totals: _Totals) -> str:
        """The column for a measure's value, its earlier value or its matching part."""
        measure = target.measure
        values = {aggregate: totals.values[aggregate, target.figure] for aggregate in measure.aggregates}
        sql = formula_sql(measure, values, self._catalog.dialect, counts_may_be_null=totals.is_stacked)
        shows_zeros = target.figure is Figure.PART or self._plan.measure_whose_zeros_matter is not None
        if shows_zeros and measure.adds_up_over_time and not measure.is_count:
            sql = f"coalesce({sql}, 0)"
        return f"{sql} AS {self._names[target]}"

    # Choosing rows

    def _finished(self, step: str) -> str:
        """The query that adds the derived figures to a step, and keeps the rows that were asked for."""
        columns = self._derived.select_list()
        conditions = self._conditions_on_figures()
        if not conditions:
            return f"SELECT {', '.join(columns)} FROM {step}"
        if self._derived.are_needed:
            # In a step of their own, so that a share or a running total takes in the rows that are dropped.
            columns += self._names.keys.values()
            step = self._steps.add("analysed", f"SELECT {', '.join(columns)} FROM {step}")

        shown = ", ".join(self._names.shown)
        kept = f"FROM {step} WHERE {' AND '.join(conditions)}"
        rank = self._plan.rank
        if rank is None:
            return f"SELECT {shown} {kept}"
        place = self._names.new("place")
        ranked = self._steps.add("ranked", f"SELECT {shown}, {self._place(rank)} AS {place} {kept}")
        return f"SELECT {shown} FROM {ranked} WHERE {place} <= {rank.count}"

    def _conditions_on_figures(self) -> list[str]:
        plan = self._plan
        conditions = [f"{self._names[each.target]} {each.operator} {each.number:f}" for each in plan.thresholds]
        if self._derived.is_in_period:
            conditions.append(self._derived.is_in_period)
        if plan.rank:
            conditions.append(f"{self._names[plan.rank.target]} IS NOT NULL")
        return conditions

    def _place(self, rank: Rank) -> str:
        if rank.per is None:
            return f"rank() OVER (ORDER BY {self._best_first(rank)})"
        key = self._names.keys.get(rank.per) if isinstance(rank.per, Dimension) else None
        return f"rank() OVER (PARTITION BY {key or self._names[rank.per]} ORDER BY {self._best_first(rank)})"

    def _best_first(self, rank: Rank) -> str:
        name = self._names[rank.target]
        return name if rank.lowest else f"{name} DESC"

    def _order(self) -> list[str]:
        """A ranking's own order, or else time first and then the largest."""
        plan, names = self._plan, self._names
        if rank := plan.rank:
            order = [names[rank.per]] if rank.per else []
            return [*order, self._best_first(rank), *(names[group] for group in plan.by if group != rank.per)]
        order = [names[plan.grain]] if plan.grain else []
        if plan.dimensions:
            order.append(f"{names[Target(plan.measures[0])]} DESC NULLS LAST")
            order += [names[dimension] for dimension in plan.dimensions]
        return order
