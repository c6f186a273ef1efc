"""Conditions, groups and quotients that cannot mean anything, whatever was asked."""

from collections.abc import AsyncIterator
from itertools import permutations

from sqlglot import exp

from core.answers.checks.findings import Check, Finding, doubt
from core.answers.checks.inspection import Inspection
from core.answers.checks.selects import (
    aggregates_in,
    grouping_of,
    groups_with_several,
    joins_of,
    null_test,
    rows_of,
    where_tests,
)
from core.sql.calls import calls_listed
from core.sql.fanout import undetermined
from core.sql.nodes import sources, unwrap

_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE)
_NOT_NUMBERS = ("Infinity", "-Infinity", "NaN")


async def no_table(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `SELECT 73512`."""
    if not inspection.tree.find(exp.Table) and not calls_listed(inspection.query, inspection.dataset.grant):
        text = "This query reads no table, so its result does not come from your data."
        yield Finding(Check.NO_TABLE, text, is_doubt=True)


async def contradictions(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag conditions that no row can meet together."""
    for select in inspection.selects:
        tests = where_tests(select)
        bounds = [each for each in tests if isinstance(each, (exp.EQ, *_ORDERINGS))]
        for one, other in permutations(bounds, 2):
            if one.this == other.this and _excludes(one, other):
                text = f"No row can have both {inspection.show(one)} and {inspection.show(other)}."
                yield doubt(
                    Check.CONTRADICTION, text, "For either, use OR. For what has a row of each, use EXISTS twice."
                )
                break
        for test in tests:
            if _seeks_unmatched(test, select, inspection):
                text = f"The query looks for {inspection.show(test)}, but its inner join has dropped those rows."
                yield doubt(Check.CONTRADICTION, text, "Use LEFT JOIN, or NOT EXISTS.")


def _excludes(one: exp.Expr, other: exp.Expr) -> bool:
    low, high = one.expression, other.expression
    if not isinstance(low, exp.Literal) or not isinstance(high, exp.Literal):
        return False
    if isinstance(one, exp.EQ) and isinstance(other, exp.EQ):
        return low.name != high.name
    is_range = isinstance(one, exp.GT | exp.GTE) and isinstance(other, exp.LT | exp.LTE)
    return is_range and low.is_number and high.is_number and float(low.name) > float(high.name)


def _seeks_unmatched(test: exp.Expr, select: exp.Select, inspection: Inspection) -> bool:
    """Whether a test wants NULL in a column that the SELECT joins on, or in a key, and all its joins are inner."""
    subject = null_test(test)
    column = inspection.scopes.stored(subject) if subject else None
    joins = joins_of(select)
    if not subject or not column or not joins or any(join.side for join in joins):
        return False
    source = inspection.source_of(subject)
    if source is None or not inspection.scopes.table_key(source):
        return False
    is_joined_on = any(
        match.near.source is source and match.near.stored == column for match in inspection.matches(select)
    )
    return is_joined_on or (column.column,) in list(inspection.schema.unique[column.table])[:1]


async def idle_conditions(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag a condition that was meant to look at each row, and says the same of all."""
    for select in inspection.selects:
        for test in where_tests(select):
            if _is_idle(test, inspection):
                text = f"The condition {inspection.show(test)} is the same for every row, so it keeps all or none."
                yield doubt(
                    Check.IDLE_CONDITION, text, "Put each column's table before its name, and compare two at a time."
                )


def _is_idle(test: exp.Expr, inspection: Inspection) -> bool:
    if isinstance(test, exp.Not):
        test = unwrap(test.this)
    if isinstance(test, exp.EQ) and isinstance(test.left, exp.Column) and test.left == test.right:
        return True
    if isinstance(test, _ORDERINGS) and isinstance(test.this, _ORDERINGS):
        return True  # `1 < x < 9` compares the truth of its first half with 9.
    inner = test.args["query"].unnest() if isinstance(test, exp.In) and test.args.get("query") else None
    if isinstance(inner, exp.Select):
        # In `status IN (SELECT status FROM items)`, items has no status, so the outer one is meant.
        source = inspection.source_of(inner.expressions[0])
        is_same_column = unwrap(inner.expressions[0]).name.lower() == test.this.name.lower()
        if source and source is inspection.source_of(test.this) and is_same_column:
            return True
    return test.find(exp.Query) is not None and not inspection.scopes.reaches_out(test)


async def counted_tests(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `count(status = 'paid')` and `count(CASE ... ELSE 0 END)`, which count the other rows too."""
    for count in inspection.tree.find_all(exp.Count):
        value = unwrap(count.this) if count.this else None
        is_test = isinstance(value, exp.Predicate | exp.And | exp.Not)
        never_null = isinstance(value, exp.Case) and isinstance(value.args.get("default"), exp.Literal)
        if is_test or (never_null and not count.find(exp.Null)):
            text = f"{inspection.show(count)} also counts the rows where its condition is false."
            yield doubt(Check.COUNTED_TEST, text, "Write count(CASE WHEN condition THEN 1 END).")


async def first_of_many(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `= (SELECT ...)` over several values. Other databases fail, but SQLite takes the first."""
    if inspection.query.dialect != "sqlite":
        return
    for test in inspection.tree.find_all(exp.EQ, exp.NEQ, *_ORDERINGS):
        inner = test.expression.this if isinstance(test.expression, exp.Subquery) else None
        if not isinstance(inner, exp.Select) or inner.args.get("limit") or not sources(inner):
            continue
        if aggregates_in(inner) and not inner.args.get("group"):
            continue
        values = await inspection.probes.rows(inner.distinct().limit(2), 2, near=test)
        if values and len(values) > 1:
            text = "The query compares with a subquery that gives several values, and takes only the first."
            yield doubt(Check.FIRST_OF_MANY, text, "Use IN, min() or max().")


async def loose_groups(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag a column that is shown beside a total and differs within its group. Some databases show any one row's."""
    if inspection.query.dialect not in ("sqlite", "mysql"):
        return
    for select in inspection.selects:
        calls = aggregates_in(select)
        # Beside min() or max(), SQLite shows the row that has it.
        picks_row = inspection.query.dialect == "sqlite" and any(isinstance(call, exp.Min | exp.Max) for call in calls)
        if not calls or picks_row:
            continue
        for column in undetermined(select, inspection.graph(select)):
            differing = groups_with_several(rows_of(select), grouping_of(select), column)
            if await inspection.probes.finds_row(differing, near=select):
                text = f"The query shows the {column.name} of just any one row in each group."
                yield doubt(Check.LOOSE_GROUP, text, "Group by it, or leave it out.")
                break


async def groups_of_one(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `SELECT id, count(*) FROM customers GROUP BY id`, where every count is 1."""
    for select in inspection.selects:
        read = sources(select)
        table = inspection.scopes.table_key(read[0]) if len(read) == 1 else None
        counts = any(isinstance(call, exp.Count) for call in aggregates_in(select))
        if not table or not counts or _seeks_repeats(select):
            continue
        grouped = {column.column for column in map(inspection.scopes.stored, grouping_of(select)) if column}
        if any(key and grouped.issuperset(key) for key in inspection.schema.unique[table]):
            text = f"The query counts the rows of {table} in groups that can hold only one."
            yield doubt(Check.GROUP_OF_ONE, text, "Count the table that has several rows for each.")


def _seeks_repeats(select: exp.Select) -> bool:
    having = select.args.get("having")
    test = having.this if having else None
    return isinstance(test, exp.GT) and test.right.name == "1" and isinstance(test.left, exp.Count)


async def division_by_zero(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag a result that holds, or is sorted by, infinity or NaN. Most engines fail or give NULL instead."""
    if not inspection.tree.find(exp.Div):
        return
    result = inspection.result
    numeric = [position for position, column in enumerate(result.columns) if column.kind.is_number]
    cells = [row[position] for row in result.rows for position in numeric]
    if inspection.sorted_rows:
        cells += [key for row in inspection.sorted_rows.kept for key in row.keys]
    if any(cell in _NOT_NUMBERS for cell in cells):
        text = "The query divides by zero, so some of its figures are not numbers."
        yield doubt(Check.DIVISION_BY_ZERO, text, "Divide by nullif(divisor, 0).")
