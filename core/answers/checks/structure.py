"""Faults that show in a query and the keys alone, whatever was asked."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from sqlglot import exp

from core.answers.checks.usage import QueryFacts
from core.answers.repairs.subqueries import memberships
from core.sql.clauses import conditions
from core.sql.fanout import undetermined
from core.sql.nodes import conjuncts, group_keys, is_aggregate, own_nodes, sources, unwrap
from core.sql.schema import ColumnRef
from core.words import terms

_BOUNDS = (exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE)


def keyless_joins(usage: QueryFacts) -> Iterator[str]:
    """Tables that have a key to join on, and are matched on something else."""
    scopes, schema = usage.scopes, usage.schema
    pairs = [(test.left, test.right) for test in usage.tree.find_all(exp.EQ)]
    pairs += [(test.this, column) for test, _, column in memberships(usage.tree)]
    matched: defaultdict[frozenset[str], list[tuple[ColumnRef, ColumnRef]]] = defaultdict(list)
    for one, other in pairs:
        if (left := scopes.stored(one)) and (right := scopes.stored(other)) and left.table != right.table:
            matched[frozenset([left.table, right.table])].append((left, right))
    for found in matched.values():
        left, right = found[0]
        if right.table in schema.near([left.table]) and not any(schema.may_match(*pair) for pair in found):
            yield f"The query matches {'.'.join(left)} with {'.'.join(right)}, which no key connects."


def unjoined_tables(usage: QueryFacts) -> Iterator[str]:
    for select in usage.tree.find_all(exp.Select):
        joins = select.args.get("joins") or ()
        tables = [source for source in sources(select) if usage.scopes.table_key(source)]
        if len(tables) < 2 or any(j.method or j.args.get("using") or j.kind == "CROSS" for j in joins):
            continue
        tied = set()
        for test in (node for node in own_nodes(select) if isinstance(node, exp.Predicate)):
            origins = map(usage.scopes.origin, test.find_all(exp.Column))
            touched = {id(origin.path[0].source) for origin in origins if origin}
            tied |= touched if len(touched) > 1 else set()
        if loose := [table.name for table in tables if id(table) not in tied]:
            yield f"Nothing joins {loose[-1]} to the other tables, so each of its rows meets all of theirs."


def contradictions(usage: QueryFacts) -> Iterator[str]:
    for where in usage.tree.find_all(exp.Where):
        tests = [t for t in conjuncts(where.this) if isinstance(t, _BOUNDS) and isinstance(t.right, exp.Literal)]
        for one, other in permutations(tests, 2):
            if one.left == other.left and _excludes(one, other):
                yield f"No row can have both {usage.show(one)} and {usage.show(other)}."
                break


def _excludes(one: exp.Binary, other: exp.Binary) -> bool:
    if isinstance(one, exp.EQ) and isinstance(other, exp.EQ):
        return one.right.name != other.right.name
    is_range = isinstance(one, exp.GT | exp.GTE) and isinstance(other, exp.LT | exp.LTE)
    return (
        is_range and one.right.is_number and other.right.is_number and float(one.right.name) > float(other.right.name)
    )


def idle_conditions(usage: QueryFacts) -> Iterator[str]:
    """A condition that was meant to look at each row, and is the same for all."""
    for where in usage.tree.find_all(exp.Where):
        for test in conjuncts(where.this):
            if test.find(exp.Query) and not usage.scopes.reaches_out(test):
                yield "One of the query's conditions is the same for every row, so it keeps all of them or none."
            elif isinstance(test, exp.EQ) and isinstance(test.left, exp.Column) and test.left == test.right:
                yield f"The condition {usage.show(test)} compares a column with itself."


def first_of_many(usage: QueryFacts) -> Iterator[str]:
    """Where other databases fail, SQLite compares with a subquery's first row."""
    for test in usage.tree.find_all(*_BOUNDS) if usage.query.dialect == "sqlite" else ():
        inner = test.expression.this if isinstance(test.expression, exp.Subquery) else None
        if not isinstance(inner, exp.Select) or inner.args.get("limit") or not sources(inner):
            continue
        picked = (usage.scopes.stored(each.this) for each in conditions(inner) if isinstance(each, exp.EQ))
        is_one = any(
            (column,) in usage.schema.unique[table] or terms(column) & {"name", "title"}
            for table, column in filter(None, picked)
        )
        is_total = any(map(is_aggregate, own_nodes(inner))) and not inner.args.get("group")
        if not is_one and not is_total and usage.scopes.table_key(sources(inner)[0]):
            yield "The query compares with a subquery that may give several values, and takes only the first."


def one_figure_for_all(usage: QueryFacts) -> Iterator[str]:
    """Beside a row's own figure, such as its price, one for all is there to be compared with."""
    shown = list(map(unwrap, usage.tree.expressions))
    figures = [node for node in shown if not usage.is_label(node)]
    are_constant = all(
        node.find(exp.Query) and not usage.scopes.reaches_out(node) and not any(map(is_aggregate, own_nodes(node)))
        for node in figures
    )
    if figures and figures != shown and are_constant:
        yield "The query works out one figure for all, and repeats it on every row."


def loose_groups(usage: QueryFacts) -> Iterator[str]:
    """Some databases show any one row's value for a column that is not grouped by."""
    tree, schema = usage.tree, usage.schema
    if not isinstance(tree, exp.Select) or not tree.args.get("group") or tree.find(exp.Min, exp.Max):
        return
    if tree.args["group"].find(exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple):
        return
    if all(node.find(exp.AggFunc) for node in tree.expressions) and not tree.args.get("limit"):
        yield "The query gives a figure for each of several groups, and does not say which is which."
    # With no key to go by, a column may well be the same throughout a group.
    for node in undetermined(tree, usage.scopes, schema.unique, schema.joins):
        if (place := usage.scopes.stored(node)) and schema.unique[place.table]:
            yield f"The query shows the {node.name} of just any one row in each group."


def groups_of_equals(usage: QueryFacts) -> Iterator[str]:
    for select in usage.tree.find_all(exp.Select):
        grouped = set(map(usage.scopes.stored, group_keys(select))) if select.args.get("group") else set()
        grouped -= set(map(usage.scopes.stored, select.expressions))  # "Revenue at each price" shows the price.
        for total in (node for node in own_nodes(select) if isinstance(node, exp.Sum | exp.Avg)):
            if (place := usage.scopes.stored(total.this)) and place in grouped:
                yield f"The query groups by {place.column}, so {usage.show(total)} covers only equal values."


def loose_alternatives(usage: QueryFacts) -> Iterator[str]:
    for either in usage.tree.find_all(exp.Or):
        is_lopsided = isinstance(either.left, exp.And) != isinstance(either.right, exp.And)
        if is_lopsided and isinstance(either.parent, exp.Where):
            yield "The query mixes “and” with “or” and no brackets, so a condition may hold for only some of its rows."


def groups_of_one(usage: QueryFacts) -> Iterator[str]:
    for select in usage.tree.find_all(exp.Select):
        group, read = select.args.get("group"), sources(select)
        table = usage.scopes.table_key(read[0]) if len(read) == 1 else None
        counts = any(isinstance(node, exp.Count) and is_aggregate(node) for node in own_nodes(select))
        if group and table and counts and not _seeks_repeats(select):
            grouped = {place.column for node in group.expressions if (place := usage.scopes.stored(unwrap(node)))}
            if any(key and grouped.issuperset(key) for key in usage.schema.unique[table]):
                yield f"The query counts the rows of {table} in groups that can hold only one."


def _seeks_repeats(select: exp.Select) -> bool:
    having = select.args.get("having")
    test = having.this if having else None
    return isinstance(test, exp.GT) and test.right.name == "1" and isinstance(test.left, exp.Count)
