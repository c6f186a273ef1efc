"""Totals that a join inflates. Files declare no keys, so where it is cheap the data is asked which columns repeat."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp

from core.answers.checks.usage import QueryFacts
from core.errors import OverLimit, QueryError
from core.sql.fanout import double_counted
from core.sql.nodes import conjuncts, group_keys, own_nodes, sources, unwrap
from core.sql.schema import ColumnRef, JoinKey
from core.sql.scopes import ColumnOrigin

Sides = dict[tuple[int, int], set[ColumnRef]]  # the columns on which one source meets another, by their identities


async def inflated_total(usage: QueryFacts) -> str | None:
    dataset = usage.dataset
    unique, joins = {table: list(dataset.unique[table]) for table in usage.tables}, list(dataset.joins)
    for select in usage.tree.find_all(exp.Select) if dataset.grant.dialect == "duckdb" else ():
        if not any(isinstance(node, exp.Sum | exp.Avg) for node in own_nodes(select)):
            continue
        repeated: dict[tuple[int, int], str] = {}
        for (near, far), places in _undeclared_joins(select, usage).items():
            source = next(each for each in sources(select) if id(each) == near)
            grouped = (origin.stored for origin in _origins(group_keys(select), usage) if _source(origin) == near)
            table, columns = min(places).table, sorted(column for _, column in places)
            key = tuple(sorted({*columns, *(place.column for place in grouped if place)}))
            with suppress(QueryError, OverLimit):
                if (repeats := await _repeats(source, key, select, usage)) and (far, near) in repeated:
                    return f"Rows of {table} and {repeated[far, near]} match many to many, which inflates totals."
                if repeats:
                    repeated[near, far] = table
                    joins += [JoinKey(ColumnRef(table, column), ColumnRef("", "")) for column in columns]
                elif repeats is not None:
                    unique[table].append(key)
    return double_counted(usage.query, dataset.grant, unique, joins)


def _undeclared_joins(select: exp.Select, usage: QueryFacts) -> Sides:
    declared = {frozenset(join) for join in usage.dataset.joins}
    tables = {id(source) for source in sources(select) if usage.scopes.table_key(source)}
    sides: Sides = defaultdict(set)
    keyed = set()
    for one, other in _matched(select, usage):
        pair = _source(one), _source(other)
        if one.stored and other.stored and pair[0] != pair[1] and tables.issuperset(pair):
            sides[pair].add(one.stored)
            sides[pair[1], pair[0]].add(other.stored)
            keyed |= {pair, pair[::-1]} if frozenset([one.stored, other.stored]) in declared else set()
    return {pair: places for pair, places in sides.items() if pair not in keyed}


def _matched(select: exp.Select, usage: QueryFacts) -> Iterator[tuple[ColumnOrigin, ColumnOrigin]]:
    for test in filter(_is_match, _tests(select)):
        if len(origins := list(_origins([test], usage))) == 2:
            yield origins[0], origins[1]
    for join in select.args.get("joins") or ():
        for name in join.args.get("using") or ():
            offered = (usage.scopes.outputs(source).columns.get(name.name.lower()) for source in sources(select))
            holders = list(filter(None, offered))
            yield from ((holders[0], other) for other in holders[1:])


async def _repeats(source: exp.Expr, key: tuple[str, ...], select: exp.Select, usage: QueryFacts) -> bool | None:
    """Whether the rows that the query keeps share values of the key. None when that depends on the other tables."""
    dataset, own = usage.dataset, []
    for test in _tests(select):
        read = set(map(_source, _origins([test], usage)))
        if read == {id(source)} and not test.find(exp.Query):
            own.append(test.copy())
        elif id(source) in read and not _is_match(test):
            return None
    names = [exp.column(name, quoted=True) for name in key]
    probe = exp.select("1").from_(source.copy()).where(*own, *(name.is_(exp.null()).not_() for name in names))
    sql = probe.group_by(*names).having("count(*) > 1").limit(1).sql(dataset.grant.dialect)
    return bool((await dataset.warehouse.run(dataset.check(sql), 1)).rows)


def _tests(select: exp.Select) -> list[exp.Expr]:
    where = select.args.get("where")
    clauses = [where and where.this, *(join.args.get("on") for join in select.args.get("joins") or ())]
    return [test for clause in clauses for test in conjuncts(clause)]


def _is_match(test: exp.Expr) -> bool:
    return isinstance(test, exp.EQ) and all(isinstance(unwrap(side), exp.Column) for side in (test.left, test.right))


def _origins(nodes: list[exp.Expr], usage: QueryFacts) -> Iterator[ColumnOrigin]:
    return filter(None, (usage.scopes.origin(column) for node in nodes for column in node.find_all(exp.Column)))


def _source(origin: ColumnOrigin) -> int:
    return id(origin.path[0].source)
