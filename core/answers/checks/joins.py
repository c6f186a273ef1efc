"""Joins that follow no key, that match nothing, or that only repeat the rows of a list."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator

from sqlglot import exp

from core.answers.checks.findings import Check, Finding, doubt, note
from core.answers.checks.inspection import Inspection, is_blank
from core.answers.checks.selects import joins_of
from core.sql.nodes import own_nodes, passes_rows, sources
from core.sql.schema import ColumnRef, JoinStep, Schema


async def keyless_joins(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `orders.id = customers.id`: two tables matched only on columns that the keys show to be unlike."""
    matched: defaultdict[frozenset[str], list[JoinStep]] = defaultdict(list)
    for step in _compared_columns(inspection):
        if step.near.table != step.far.table:
            matched[frozenset([step.near.table, step.far.table])].append(step)
    schema = inspection.schema
    for steps in matched.values():
        if all(schema.cannot_match(*step) for step in steps):
            near, far = steps[0]
            text = f"The query matches {near} with {far}, which no key connects."
            yield doubt(Check.KEYLESS_JOIN, text, how_to_join(near.table, far.table, schema))


def _compared_columns(inspection: Inspection, *, with_exclusions: bool = True) -> Iterator[JoinStep]:
    pairs = [(test.left, test.right) for test in inspection.tree.find_all(exp.EQ)]
    for test in inspection.tree.find_all(exp.In):
        inner = test.args["query"].unnest() if test.args.get("query") else None
        if isinstance(inner, exp.Select) and (with_exclusions or not isinstance(test.parent, exp.Not)):
            pairs.append((test.this, inner.expressions[0]))
    for pair in pairs:
        left, right = map(inspection.scopes.stored, pair)
        if left and right:
            yield JoinStep(left, right)


def how_to_join(start: str, goal: str, schema: Schema) -> str:
    """For the model: the joins that the keys offer between two tables."""
    path = schema.join_path([start], [goal])
    if not path:
        return "Use the joins that are listed."
    return f"The keys join them on {' and '.join(f'{step.near} = {step.far}' for step in path)}."


async def unjoined_tables(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `FROM orders, customers` with no condition between the two."""
    for select in inspection.selects:
        tables = [source for source in sources(select) if inspection.scopes.table_key(source)]
        joins = joins_of(select)
        if len(tables) < 2 or any(join.method or join.args.get("using") or join.kind == "CROSS" for join in joins):
            continue
        tied: set[int] = set()
        for test in own_nodes(select):
            if isinstance(test, exp.Predicate):
                read = {id(source) for source in map(inspection.source_of, test.find_all(exp.Column)) if source}
                if len(read) > 1:
                    tied |= read
        graph = inspection.graph(select)
        one_row = graph.pinned()
        loose = [table for table in tables if id(table) not in tied and (id(table),) not in one_row]
        if loose and sum((id(table),) not in one_row for table in tables) > 1:
            text = f"Nothing joins {loose[-1].name} to the other tables, so each of its rows meets all of theirs."
            yield doubt(Check.UNJOINED_TABLE, text, "Use the joins that are listed.")


async def empty_joins(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag an empty result whose tables are joined on columns that have no value in common."""
    if not is_blank(inspection.result):
        return
    schema = inspection.schema
    declared = {frozenset(join) for join in schema.declared}
    for near, far in dict.fromkeys(_compared_columns(inspection, with_exclusions=False)):
        if near.table == far.table or frozenset([near, far]) in declared or schema.cannot_match(near, far):
            continue
        values = inspection.probes.table(far.table).select(_column(far), append=False)
        shared = inspection.probes.table(near.table).where(_column(near).isin(query=values))
        if await inspection.probes.finds_row(shared) is False:
            text = f"The query matches {near} with {far}, which have no value in common."
            yield doubt(Check.EMPTY_JOIN, text, how_to_join(near.table, far.table, schema))


def _column(column: ColumnRef) -> exp.Column:
    return exp.column(column.column, quoted=True)


async def repeated_rows(inspection: Inspection) -> AsyncIterator[Finding]:
    """Note a list of customers that names each once for every order. Two customers of one name are no such case."""
    tree, rows = inspection.tree, inspection.result.rows
    if not isinstance(tree, exp.Select) or not passes_rows(tree) or len(set(rows)) == len(rows):
        return
    shown = {column.table for column in inspection.scopes.stored_in(*tree.expressions)}
    unshown = set(map(inspection.scopes.table_key, sources(tree))) - shown
    for many, one in inspection.schema.joins:
        if one.table in shown and many.table in unshown:
            text = f"Some rows repeat, since {one.table} is listed once for every matching row of {many.table}."
            yield note(Check.REPEATED_ROWS, text, "If each should be listed once, use DISTINCT.")
            return
