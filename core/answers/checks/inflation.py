"""Totals that count some rows more than once."""

from collections.abc import AsyncIterator, Iterator

from sqlglot import exp

from core.answers.checks.definitions import defined_aggregates
from core.answers.checks.findings import Check, Finding, doubt, note
from core.answers.checks.inspection import Inspection
from core.answers.checks.selects import (
    aggregates_in,
    call_tests,
    column_in,
    grouping_of,
    groups_with_several,
    is_distinct,
    is_not_null,
    row_tests,
    rows_of,
)
from core.sql.fanout import Fanout, fanouts, grouped_columns
from core.sql.join_graph import JoinGraph, SourcePath
from core.sql.nodes import sources, unwrap
from core.sql.schema import ColumnRef, JoinKey
from core.words import name_words

_AGGREGATE_FIRST = "Aggregate each table in its own subquery before joining, or filter with EXISTS."
_PRICE_WORDS = {"price", "cost", "rate", "fee", "credit", "calorie", "weight", "duration"}
_COUNTING_WORDS = {"count", "cnt", "n", "num", "number", "of", "total"}


async def join_fanouts(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `sum(orders.amount)` over orders joined to their items, which counts an order once for each item."""
    for select in inspection.selects:
        totals = [call for call in aggregates_in(select) if isinstance(call, exp.Sum | exp.Avg | exp.Count)]
        if not any(call.find(exp.Column) and not is_distinct(call) for call in totals):
            continue
        graph = await _graph_by_data(select, inspection)
        suspects = fanouts(select, graph, inspection.scopes) or await _fanouts_by_data(select, graph, inspection)
        for fanout in suspects:
            if not await _repeats(fanout, inspection):
                continue
            if _is_unit_price(fanout, inspection):
                yield note(Check.JOIN_FANOUT, fanout.sentence)
            else:
                yield doubt(Check.JOIN_FANOUT, fanout.sentence, _AGGREGATE_FIRST)
                break


async def _graph_by_data(select: exp.Select, inspection: Inspection) -> JoinGraph:
    """A SELECT's graph, without the joins that a space calls many to one while the data says otherwise."""
    graph = inspection.graph(select)
    read = {source.name for source in graph.sources.values() if source.is_table}
    declared = [join for join in inspection.schema.declared if {join.many.table, join.one.table} <= read]
    broken = {join.one for join in declared if await inspection.probes.repeats(join.one)}
    if not broken:
        return graph
    sound: list[JoinKey] = [join for join in inspection.schema.declared if join.one not in broken]
    return JoinGraph(select, inspection.scopes, inspection.schema.unique, sound)


async def _repeats(fanout: Fanout, inspection: Inspection) -> bool:
    """Whether the rows that the keys allow to repeat do so. If the data cannot say, the keys have the last word."""
    select = fanout.select
    source = _source_at(fanout.counted_at, select)
    if source is None or not fanout.counted.keys or not all(fanout.counted.keys[0]):
        return True
    key = [column_in(source, name) for name in sorted(fanout.counted.keys[0])]
    rows = rows_of(select, *call_tests(fanout.total), *map(is_not_null, key))
    repeated = groups_with_several(rows, [*grouping_of(select), *key])
    return await inspection.probes.finds_row(repeated, near=select) is not False


def _source_at(path: SourcePath, select: exp.Select) -> exp.Expr | None:
    return next((source for source in sources(select) if (id(source),) == path), None)


async def _fanouts_by_data(select: exp.Select, graph: JoinGraph, inspection: Inspection) -> list[Fanout]:
    """Where no key says whether a join repeats rows, as with files, ask the data."""
    grouped = grouped_columns(select, graph)
    for total in aggregates_in(select):
        if not isinstance(total, exp.Sum | exp.Avg) or is_distinct(total) or not inspection.value_columns(total):
            continue
        measured = graph.sources_of(total)
        if not measured or any(path not in graph.sources for path in measured):
            continue
        if isinstance(total, exp.Avg) and graph.pinned(fixed=grouped).issuperset(measured):
            continue  # The average of one repeated value is that value.
        # In `price * quantity`, it is enough that one of the two tables has each of its rows taken once.
        finest_first = sorted(measured, key=lambda path: -len(graph.pinned([path])))
        repeaters = []
        for path in finest_first:
            repeater = await _find_repeater(path, select, graph, inspection)
            if repeater is None:
                break
            repeaters.append(graph.sources[repeater])
        else:
            return [Fanout.of(total, select, finest_first[:1], repeaters[0], graph, inspection.scopes)]
    return []


async def _find_repeater(
    start: SourcePath, select: exp.Select, graph: JoinGraph, inspection: Inspection
) -> SourcePath | None:
    """Follow the joins away from one source, to another that has several rows for one of its own."""
    grouped = grouped_columns(select, graph)
    pinned = graph.pinned([start], grouped)
    visited = pinned | graph.narrowed
    while joined := [far for near, far in graph.equalities if near.source in pinned and far.source not in visited]:
        path = joined[0].source
        visited.add(path)
        source = _source_at(path, select)
        if source is None:
            continue
        names = {column.name for column in (*joined, *grouped) if column.source == path}
        repeats = await _has_several_rows(source, sorted(names), select, inspection)
        if repeats:
            return path
        if repeats is False:
            pinned = graph.pinned({*pinned, path}, grouped)
            visited |= pinned
    return None


async def _has_several_rows(
    source: exp.Expr, names: list[str], select: exp.Select, inspection: Inspection
) -> bool | None:
    """Whether a source has rows that agree in these columns, among those that meet the SELECT's conditions on it."""
    if inspection.scopes.table_key(source):
        offered = inspection.scopes.outputs(source).columns
        for name in names:
            column = offered[name].stored
            if column and await inspection.probes.repeats(column) is False:
                return False
    key = [column_in(source, name) for name in names]
    own_tests = [test.copy() for test in row_tests(select) if inspection.source_ids(test) == {id(source)}]
    rows = exp.select("1").from_(source.copy()).where(*own_tests, *map(is_not_null, key), copy=False)
    return await inspection.probes.finds_row(groups_with_several(rows, key), near=select)


def _is_unit_price(fanout: Fanout, inspection: Inspection) -> bool:
    """Whether a total takes a catalog's figure once for each sale, as `sum(menu.price)` over sales is meant to."""
    columns = inspection.value_columns(fanout.total)
    if not columns or not fanout.repeater.is_table or defined_aggregates(fanout.total, fanout.select, inspection):
        return False
    for column in columns:
        words = set(name_words(column.column))
        if not words & _PRICE_WORDS or "total" in words:
            return False
    # An order has a date and a shipping cost, and its lines are no sales of it.
    return _has_dates(fanout.repeater.name, inspection) or not _has_dates(fanout.counted.name, inspection)


def _has_dates(table: str, inspection: Inspection) -> bool:
    described = inspection.dataset.tables.get(table)
    return described is not None and any(column.kind.is_time for column in described.columns)


async def miscounts(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `count(*) AS orders` over order lines: a count headed by one table's name, of another's rows."""
    for select in inspection.selects:
        for projection in select.expressions:
            count = unwrap(projection)
            if not isinstance(count, exp.Count) or is_distinct(count) or not projection.alias:
                continue
            table = _table_named(projection.alias, inspection)
            key = _key_of(table, select, inspection) if table else None
            if not table or not key or _counts_rows_of(table, select, inspection):
                continue
            rows = rows_of(select, *call_tests(count), is_not_null(key))
            if await inspection.probes.finds_row(groups_with_several(rows, [*grouping_of(select), key]), near=select):
                text = f"The column {projection.alias} counts some rows of {table} more than once."
                yield doubt(Check.MISCOUNT, text, f"count(DISTINCT {inspection.show(key)}) counts each once.")


def _table_named(heading: str, inspection: Inspection) -> str | None:
    """The table that a heading such as `orders`, `order_count` or `active_customers` says that it counts."""
    words = [word for word in name_words(heading) if word not in _COUNTING_WORDS]
    catalog = inspection.dataset.measures
    names = {tuple(table.own_words): key for key, table in catalog.tables.by_key.items()}
    for measure in catalog.measures:
        if measure.is_count and not measure.aggregates[0].is_distinct:
            names[tuple(name_words(measure.name))] = measure.aggregates[0].fact
    match words:
        case _ if tuple(words) in names:
            return names[tuple(words)]
        case [adjective, noun] if (adjective,) not in names and adjective not in ("per", "by"):
            return names.get((noun,))
    return None


def _key_of(table: str, select: exp.Select, inspection: Inspection) -> exp.Column | None:
    """The column of a SELECT that tells a table's rows apart: its key, or the one reference to that."""
    key = inspection.dataset.measures.tables.key_column(table)
    if key is None:
        return None
    if source := inspection.table_in(select, table):
        return column_in(source, key.column)
    references = list(_references_to(key, select, inspection))
    return references[0] if len(references) == 1 else None


def _references_to(key: ColumnRef, select: exp.Select, inspection: Inspection) -> Iterator[exp.Column]:
    for join in inspection.schema.joins:
        if join.one == key and (source := inspection.table_in(select, join.many.table)):
            yield column_in(source, join.many.column)


def _counts_rows_of(table: str, select: exp.Select, inspection: Inspection) -> bool:
    """Whether the keys show that each of a table's rows is counted at most once in each group."""
    source = inspection.table_in(select, table)
    graph = inspection.graph(select)
    return source is not None and graph.pinned([(id(source),)], grouped_columns(select, graph)) >= set(graph.sources)


async def totals_of_totals(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag figures that do not add up, and yet are added or averaged: distinct counts, and averages."""
    for select in inspection.selects:
        for outer in aggregates_in(select):
            inner = inspection.computed(outer.this) if isinstance(outer, exp.Sum | exp.Avg) else None
            inner_select = inner.parent_select if inner else None
            if not inner or not inner_select or not grouping_of(inner_select):
                continue
            if isinstance(outer, exp.Avg) and isinstance(inner, exp.Avg):
                text = "This is an average of averages, so a small group weighs as much as a large one."
                yield note(Check.AVERAGE_OF_AVERAGES, text, "For the overall average, average the rows themselves.")
            elif isinstance(outer, exp.Sum) and isinstance(inner, exp.Count) and is_distinct(inner):
                value = inner.this.expressions[0]
                if not grouping_of(select) and await _is_in_several_groups(value, inner_select, inspection):
                    text = f"Counts of different {inspection.show(value)} are added up, and some are in more than one."
                    yield doubt(Check.SUMMED_DISTINCT_COUNTS, text, "Count the different values once, over all rows.")


async def _is_in_several_groups(value: exp.Expr, select: exp.Select, inspection: Inspection) -> bool:
    rows = rows_of(select, is_not_null(value))
    for key in grouping_of(select):
        if await inspection.probes.finds_row(groups_with_several(rows, [value], key), near=select):
            return True
    return False
