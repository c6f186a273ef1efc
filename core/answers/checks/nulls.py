"""Exclusions that leave out more than they name, since a comparison with NULL is never true."""

from collections.abc import AsyncIterator, Iterator

from sqlglot import exp

from core.answers.checks.findings import Check, Finding, doubt
from core.answers.checks.inspection import Inspection
from core.answers.checks.selects import (
    aggregates_in,
    call_tests,
    grouping_of,
    is_constant,
    is_exclusion,
    rows_of,
    where_tests,
)
from core.sql.nodes import unwrap
from core.sql.schema import ColumnRef


async def dropped_nulls(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `coupon <> 'PROMO20'` where some of the query's rows have no coupon, since it drops those too."""
    for select in inspection.selects:
        for test in _tests(select):
            subject = _excluded_from(test)
            column = inspection.scopes.stored(subject) if subject else None
            if not subject or not column or _has_thought_of_nulls(column, select, inspection):
                continue
            if not await inspection.probes.has_nulls(column):
                continue
            null_rows = rows_of(select, subject.is_(exp.null()), without=test)
            if await inspection.probes.finds_row(null_rows, near=select) is not False:
                text = f"The condition {inspection.show(test)} also leaves out the rows that have no {column.column}."
                yield doubt(Check.DROPPED_NULLS, text, f"If they count, add OR {inspection.show(subject)} IS NULL.")


def _tests(select: exp.Select) -> Iterator[exp.Expr]:
    yield from where_tests(select)
    for call in aggregates_in(select):
        yield from call_tests(call)


def _excluded_from(test: exp.Expr) -> exp.Expr | None:
    """The `x` of `x <> 'a'`, `x NOT IN ('a', 'b')` or `x NOT LIKE 'a%'`."""
    if not is_exclusion(test):
        return None
    comparison = unwrap(test.this) if isinstance(test, exp.Not) else test
    if not isinstance(comparison, exp.NEQ | exp.EQ | exp.In | exp.Like | exp.ILike):
        return None
    subject, *others = comparison.iter_expressions()
    # Whoever leaves out '' or 0 wants the rows that have a value.
    if not all(map(is_constant, others)) or any(other.name in ("", "0") for other in others):
        return None
    while isinstance(subject, exp.Lower | exp.Upper | exp.Trim | exp.Paren):
        subject = subject.this
    return subject


def _has_thought_of_nulls(column: ColumnRef, select: exp.Select, inspection: Inspection) -> bool:
    """Whether the query tests the column for NULL or lists its values, or an editor wrote the exclusion."""
    scopes = inspection.scopes
    if column in scopes.stored_in(*select.find_all(exp.Is), *grouping_of(select)):
        return True
    aggregates = [each for measure in inspection.dataset.measures.measures for each in measure.aggregates]
    return any(column in test.columns and is_exclusion(test.tree) for each in aggregates for test in each.standing)


async def null_in_list(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `NOT IN (SELECT ...)` whose subquery gives a NULL, which makes it true of no row."""
    for negation in inspection.tree.find_all(exp.Not):
        test = unwrap(negation.this)
        subquery = test.args.get("query") if isinstance(test, exp.In) else None
        inner = subquery.unnest() if subquery else None
        if not isinstance(inner, exp.Select) or len(inner.expressions) != 1:
            continue
        select = negation.parent_select
        if select and inspection.found_rows(select) and any(each is negation for each in where_tests(select)):
            continue
        value = unwrap(inner.expressions[0])
        column = inspection.scopes.stored(value)
        if column and not await inspection.probes.has_nulls(column):
            continue
        if await inspection.probes.finds_row(rows_of(inner, exp.paren(value).is_(exp.null())), near=inner):
            text = f"The list that {inspection.show(test.this)} must not be in holds a NULL, so no row can pass."
            yield doubt(Check.NULL_IN_LIST, text, "Use NOT EXISTS.")
