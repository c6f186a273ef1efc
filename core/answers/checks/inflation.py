"""Totals that a join inflates. Files declare no keys, so where it is cheap the data is asked which columns repeat."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp

from core.answers.checks.usage import Usage
from core.answers.context import Context
from core.errors import OverLimit, QueryError
from core.sql.fanout import double_counted
from core.sql.schema import Place
from core.sql.scopes import sources


async def inflated_total(usage: Usage, context: Context) -> str | None:
    dataset = usage.dataset
    unique, joins = {table: list(dataset.unique[table]) for table in usage.tables}, list(dataset.joins)
    is_cheap = dataset.grant.dialect == "duckdb"
    for table, columns in _joined_on(usage) if is_cheap and usage.tree.find(exp.Sum, exp.Avg) else ():
        with suppress(QueryError, OverLimit):
            if await _repeats(table, columns, context):
                joins += [(table, column, "", "") for column in columns]
            else:
                unique[table].append(columns)
    return double_counted(usage.query, dataset.grant, unique, joins)


def _joined_on(usage: Usage) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each side of each join that the space does not declare."""
    declared = {frozenset([link[:2], link[2:]]) for link in usage.dataset.joins}
    sides: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for one, other in _matched(usage):
        if one[0] != other[0] and frozenset([one, other]) not in declared:
            sides[one[0], other[0]].add(one[1])
            sides[other[0], one[0]].add(other[1])
    return ((table, tuple(sorted(columns))) for (table, _), columns in sides.items())


def _matched(usage: Usage) -> Iterator[tuple[Place, Place]]:
    scopes = usage.scopes
    for test in usage.tree.find_all(exp.EQ):
        if (left := scopes.stored(test.left)) and (right := scopes.stored(test.right)):
            yield left, right
    for join in usage.tree.find_all(exp.Join):
        for name in join.args.get("using") or ():
            origins = (scopes.outputs(source).columns.get(name.name.lower()) for source in sources(join.parent or join))
            first, *others = [origin.stored for origin in origins if origin and origin.stored] or [("", "")]
            yield from ((first, other) for other in others)


async def _repeats(table: str, columns: tuple[str, ...], context: Context) -> bool:
    if (table, columns) not in context.repeats:
        dataset = context.dataset
        names = list(map(dataset.quoted, columns))
        filled = " AND ".join(f"{name} IS NOT NULL" for name in names)
        groups = f"GROUP BY {', '.join(names)} HAVING count(*) > 1"
        sql = f"SELECT 1 FROM {dataset.quoted_table(table)} WHERE {filled} {groups} LIMIT 1"
        context.repeats[table, columns] = bool((await dataset.warehouse.run(dataset.check(sql), 1)).rows)
    return context.repeats[table, columns]
