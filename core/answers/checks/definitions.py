"""Holds an aggregate against the space's measure of the same column: its filter, its date, and being a balance."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from sqlglot import exp

from core.answers.checks.findings import Check, Finding, doubt, note
from core.answers.checks.inspection import Inspection
from core.answers.checks.selects import (
    aggregates_in,
    call_tests,
    column_in,
    grouping_of,
    groups_with_several,
    is_distinct,
    is_exclusion,
    row_tests,
    rows_of,
    where_tests,
)
from core.measures.expressions import Expression, name_key, stored_column
from core.measures.formulas import Aggregate, Measure
from core.sql.fanout import only_tests_rows
from core.sql.nodes import body_of, call_name, own_nodes, source_name, sources, unwrap
from core.sql.schema import ColumnRef


@dataclass(frozen=True)
class DefinedAggregate:
    """One aggregate of a measure."""

    measure: Measure
    aggregate: Aggregate

    @property
    def advice(self) -> str:
        return f'If {self.measure.name} is meant, write MEASURE("{self.measure.name}").'


def defined_aggregates(call: exp.Expr, select: exp.Select, inspection: Inspection) -> list[DefinedAggregate]:
    """The measures that aggregate what a call does, the likeliest first. `median(amount)` finds revenue too."""
    found = []
    for measure in inspection.dataset.measures.measures:
        found += [DefinedAggregate(measure, each) for each in measure.aggregates]
    found = [each for each in found if _takes_the_same(call, each.aggregate, select, inspection)]
    return sorted(found, key=lambda each: (each.aggregate.function != call_name(call), len(each.measure.aggregates)))


def _takes_the_same(call: exp.Expr, aggregate: Aggregate, select: exp.Select, inspection: Inspection) -> bool:
    tree = aggregate.call.tree
    defined = {stored_column(column) for column in tree.find_all(exp.Column) if not only_tests_rows(column, tree)}
    taken = inspection.value_columns(call)
    if not aggregate.is_count:
        # The largest order is not revenue, and neither is the number of amounts.
        is_other_figure = isinstance(call, exp.Min | exp.Max | exp.Count) and call_name(call) != aggregate.function
        return bool(defined) and defined <= taken and not is_other_figure
    if not isinstance(call, exp.Count):
        return False
    if aggregate.is_distinct and not all(column and inspection.schema.is_unique(column) for column in defined):
        return is_distinct(call) and defined == taken
    counts_rows = all(column and inspection.schema.identifies(column) == column for column in defined)
    return counts_rows and _counted_table(call, taken, select, inspection) == aggregate.fact


def _counted_table(call: exp.Expr, taken: set[ColumnRef], select: exp.Select, inspection: Inspection) -> str | None:
    """The table whose rows a count counts: the one whose key it names, or the finest that the SELECT reads."""
    for column in taken:
        key = inspection.schema.identifies(column)
        if key == column or (key and is_distinct(call)):
            return key.table
    if is_distinct(call):
        return None
    graph = inspection.graph(select)
    for path, source in graph.sources.items():
        if source.is_table and graph.pinned([path]) >= set(graph.sources):
            return source.name
    return None


def _is_headed_as(measure: Measure, call: exp.Expr) -> bool:
    """Whether the query gives a call's column the measure's name."""
    alias = call.find_ancestor(exp.Alias)
    return alias is not None and name_key(alias.alias) == name_key(measure.name)


def _defined_calls(inspection: Inspection) -> Iterator[tuple[exp.Select, exp.Expr, list[DefinedAggregate]]]:
    for select in inspection.selects:
        windowed = [node.this for node in own_nodes(select) if isinstance(node, exp.Window)]
        for call in (*aggregates_in(select), *(each for each in windowed if isinstance(each, exp.Sum | exp.Avg))):
            if defined := defined_aggregates(call, select, inspection):
                yield select, call, defined


# The standing filter


async def standing_filters(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `sum(amount)` over all orders, where revenue is defined on the paid ones and others exist.

    A query that picks or groups its rows by the filter's column has made its own choice, and is left alone.
    """
    for select, call, defined in _defined_calls(inspection):
        ignored = [_ignored_conditions(each.aggregate, select, inspection) for each in defined]
        if not all(ignored):
            continue  # It is one of these measures.
        measure, aggregate = defined[0].measure, defined[0].aggregate
        binding = [each for each in ignored[0] if _binds(each, defined[0], call, inspection)]
        broken = [each for each in binding if await _lets_in_others(each, aggregate, call, select, inspection)]
        if broken:
            wanted = " and ".join(condition.operand for condition in broken)
            text = f"This space counts {measure.name} only where {wanted}, but the query takes other rows too."
            is_about_others = all(_asks_about_other_rows(condition, inspection) for condition in broken)
            report = note if is_about_others else doubt
            yield report(Check.STANDING_FILTER, text, defined[0].advice)


def _binds(condition: Expression, defined: DefinedAggregate, call: exp.Expr, inspection: Inspection) -> bool:
    """Whether a measure's condition holds for this call too.

    "Cancelled orders" says nothing of how to count orders. So a count is bound only if it has the measure's name,
    or if all the measures of its table, and there are several, go by that column.
    """
    aggregate = defined.aggregate
    if not aggregate.is_count:
        return True
    catalog = inspection.dataset.measures
    table_name = " ".join(catalog.tables.by_key[aggregate.fact].own_words)
    if name_key(defined.measure.name) == table_name or _is_headed_as(defined.measure, call):
        return True
    others = {each for measure in catalog.measures for each in measure.aggregates if each.fact == aggregate.fact}
    shared = [each for each in others if condition in each.standing]
    read = [each.call.columns.union(*(test.columns for test in each.standing)) for each in others]
    return len(shared) > 1 and all(condition.columns <= columns for columns in read)


def _ignored_conditions(aggregate: Aggregate, select: exp.Select, inspection: Inspection) -> list[Expression]:
    uses = list(_deciding_columns(select, inspection))
    ignored = []
    for condition in aggregate.standing:
        own_uses = [column for column in uses if inspection.scopes.stored(column) in condition.columns]
        if isinstance(condition.tree, exp.EQ | exp.In):
            # `status <> 'cancelled'` may let in more than `status = 'paid'` does.
            own_uses = [column for column in own_uses if not _only_excludes(column)]
        if not own_uses and not _is_filtered_later(condition, select, inspection):
            ignored.append(condition)
    return ignored


def _deciding_columns(select: exp.Expr, inspection: Inspection) -> Iterator[exp.Column]:
    """The columns that a SELECT, or a subquery or a CTE under it, does more with than pass on."""
    pending = [select]
    for query in pending:  # The list grows.
        for node in query.walk(prune=lambda each: isinstance(each, exp.With)):
            if isinstance(node, exp.Column) and not _is_passed_on(node):
                yield node
            body = body_of(node, inspection.query.dialect) if isinstance(node, exp.Table) else None
            if body and not any(body is each for each in pending):
                pending.append(body)


def _is_passed_on(column: exp.Column) -> bool:
    holder = column.parent.parent if isinstance(column.parent, exp.Alias) else column.parent
    return isinstance(holder, exp.Select) and not holder.args.get("group")


def _only_excludes(column: exp.Column) -> bool:
    tests = where_tests(column.parent_select) if column.parent_select else []
    return any(is_exclusion(test) and any(node is column for node in own_nodes(test)) for test in tests)


def _is_filtered_later(condition: Expression, select: exp.Select, inspection: Inspection) -> bool:
    """Whether a subquery totals each order, say, for a query that then picks among the orders."""
    keys = filter(None, map(inspection.schema.identifies, inspection.scopes.stored_in(*grouping_of(select))))
    is_by_row = any(key.table in condition.tables for key in keys)
    return is_by_row and bool(condition.columns & inspection.scopes.stored_in(inspection.tree))


def _asks_about_other_rows(condition: Expression, inspection: Inspection) -> bool:
    """Whether another part of the query picks other values of the column, as a share of cancelled orders does."""
    defined = {literal.name for literal in condition.tree.find_all(exp.Literal)}
    for test in inspection.tree.find_all(exp.EQ, exp.In):
        if inspection.scopes.stored(test.this) not in condition.columns or isinstance(test.parent, exp.Not):
            continue
        if {literal.name for literal in test.find_all(exp.Literal)} - defined:
            return True
    return False


async def _lets_in_others(
    condition: Expression, aggregate: Aggregate, call: exp.Expr, select: exp.Select, inspection: Inspection
) -> bool:
    """Whether a call takes rows that fail a standing condition. If the data cannot say, it is taken to."""
    tables = inspection.dataset.measures.tables
    if len(condition.tables) != 1 or not tables.reaches(aggregate.fact, min(condition.tables)):
        return True
    fact = inspection.table_in(select, aggregate.fact)
    if fact:
        failing = _fails(condition, aggregate, source_name(fact), inspection)
        probe = rows_of(select, *call_tests(call), failing)
    else:
        probe = inspection.probes.table(aggregate.fact).where(_fails(condition, aggregate, "", inspection))
    return await inspection.probes.finds_row(probe, near=select) is not False


def _fails(condition: Expression, aggregate: Aggregate, fact_name: str, inspection: Inspection) -> exp.Expr:
    """A test for the fact table's rows that fail a condition, which may be on a table that they refer to."""
    path = inspection.dataset.measures.tables.path(aggregate.fact, min(condition.tables), aggregate.via)
    met = condition.tree.copy()
    for column in met.find_all(exp.Column):
        if stored_column(column):
            column.set("table", exp.to_identifier(fact_name) if fact_name and not path else None)
    test: exp.Expr = exp.case().when(met, "1").else_("0").eq(0)
    for join in reversed(path):
        parents = inspection.probes.table(join.one.table).where(test)
        parents = parents.select(exp.column(join.one.column, quoted=True), append=False)
        holder = fact_name if join is path[0] else ""
        test = exp.column(join.many.column, holder or None, quoted=True).isin(query=parents)
    return test


# The date


async def other_dates(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag refunds by the date of their order, where the measure goes by the date of the refund.

    The date of a table that measures nothing, such as a customer's signing up, picks a cohort and is left alone.
    """
    for select, call, defined in _defined_calls(inspection):
        own_dates = {each.aggregate.time for each in defined}
        time = defined[0].aggregate.time
        if time is None or None in own_dates:
            continue
        if own_dates & set(map(inspection.scopes.stored, _deciding_columns(select, inspection))):
            continue
        for used in _dating_columns(call, select, inspection):
            column = inspection.scopes.stored(used)
            if not column or not _dates_events(column, defined[0].aggregate, inspection):
                continue
            # A row's other dates, such as when a ticket was resolved, mark events of their own.
            is_own_event = column.table == defined[0].aggregate.fact and not _is_headed_as(defined[0].measure, call)
            if is_own_event and defined[0].aggregate.is_count:
                continue
            if await _differ(used, time, select, inspection):
                text = f"This space dates {defined[0].measure.name} by {time}, but the query goes by {column}."
                report = note if is_own_event else doubt
                yield report(Check.OTHER_DATE, text, f"Use {time}, unless the other date was asked for.")
                break


def _dating_columns(call: exp.Expr, select: exp.Select, inspection: Inspection) -> Iterator[exp.Column]:
    """The dates that a call's rows are grouped by, or kept within bounds of."""
    for part in (*grouping_of(select), *row_tests(select), *call_tests(call)):
        columns = [node for node in own_nodes(part) if isinstance(node, exp.Column)]
        stored = set(map(inspection.scopes.stored, columns))
        if len(stored) == 1 and not part.find(exp.Is):
            column = stored.pop()
            if column and inspection.schema.kinds[column].is_time:
                yield columns[0]


def _dates_events(column: ColumnRef, aggregate: Aggregate, inspection: Inspection) -> bool:
    """Whether a date could stand in for the aggregate's own. That of a customer's orders only picks customers."""
    catalog = inspection.dataset.measures
    if not catalog.tables.reaches(aggregate.fact, column.table):
        return False
    others = [each for measure in catalog.measures for each in measure.aggregates if not each.is_count]
    return column.table == aggregate.fact or any(each.time == column for each in others)


async def _differ(used: exp.Column, time: ColumnRef, select: exp.Select, inspection: Inspection) -> bool:
    """Whether two dates fall on different days in any of a SELECT's rows. An order's lines may copy its date."""
    source = inspection.table_in(select, time.table)
    if source is None:
        return True
    days = [_day_of(each, inspection) for each in (used.copy(), column_in(source, time.column))]
    return await inspection.probes.finds_row(rows_of(select, days[0].neq(days[1])), near=select) is not False


def _day_of(node: exp.Expr, inspection: Inspection) -> exp.Expr:
    if inspection.query.dialect == "sqlite":
        return exp.Anonymous(this="date", expressions=[node])
    return exp.cast(node, exp.DType.DATE)


# Balances


async def summed_balances(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag a headcount, a stock or an MRR that is added up over several dates."""
    for select in inspection.selects:
        for call in aggregates_in(select):
            balance = _balance_in(call, select, inspection)
            time = balance.aggregate.time if balance else None
            if not balance or not time or not await _spans_dates(call, time, select, inspection):
                continue
            name, which = balance.measure.name, balance.aggregate.over_time
            if _is_divided_by_dates(call, time, inspection):
                text = f"This averages {name} over its dates, where the space takes a period's {which} date."
                yield note(Check.SUMMED_BALANCE, text, balance.advice)
            else:
                text = f"The query adds up {name} over several dates, but it is a balance, so only one date counts."
                yield doubt(Check.SUMMED_BALANCE, text, f"Keep only the {which} {time} of each period.")


def _balance_in(call: exp.Expr, select: exp.Select, inspection: Inspection) -> DefinedAggregate | None:
    """The balance that a call sums, also if a subquery has summed it by date first."""
    if not isinstance(call, exp.Sum):
        return None
    inner = inspection.computed(call.this)
    if isinstance(inner, exp.Sum) and inner.parent_select:
        call, select = inner, inner.parent_select
    defined = defined_aggregates(call, select, inspection)
    return defined[0] if defined and all(each.aggregate.over_time for each in defined) else None


async def _spans_dates(call: exp.Expr, time: ColumnRef, select: exp.Select, inspection: Inspection) -> bool:
    scopes = inspection.scopes
    if time in map(scopes.stored, grouping_of(select)) or _picks_a_date(time, call, select, inspection):
        return False
    for source in sources(select):
        for name, origin in scopes.outputs(source).columns.items():
            if origin.stored == time:
                rows = rows_of(select, *call_tests(call))
                probe = groups_with_several(rows, grouping_of(select), column_in(source, name))
                return await inspection.probes.finds_row(probe, near=select) is not False
    return False


def _picks_a_date(time: ColumnRef, call: exp.Expr, select: exp.Select, inspection: Inspection) -> bool:
    """Whether the query sets the date equal to something, or takes the latest row of each account."""
    for column in _deciding_columns(select, inspection):
        if inspection.scopes.stored(column) != time:
            continue
        if column.find_ancestor(exp.Window):
            return True
        test = column.parent
        is_another_calls = column.find_ancestor(exp.Filter, exp.Case) and not any(
            test is each for each in call_tests(call)
        )
        if isinstance(test, exp.EQ) and not is_another_calls:
            other = test.right if column is test.left else test.left
            # `day = last_day(day)` keeps one date of every month.
            if isinstance(unwrap(other), exp.Query) or time not in inspection.scopes.stored_in(other):
                return True
    return False


def _is_divided_by_dates(call: exp.Expr, time: ColumnRef, inspection: Inspection) -> bool:
    division = call.find_ancestor(exp.Div)
    return division is not None and time in inspection.scopes.stored_in(*division.right.find_all(exp.Count))
