"""Faults that show in a query and the keys alone, whatever was asked."""

from collections import defaultdict
from collections.abc import Iterator

from sqlglot import exp

from core.answers.checks.usage import Usage
from core.answers.repairs.subqueries import memberships
from core.sql.schema import Place
from core.sql.scopes import conjuncts, own_nodes, sources, unwrap
from core.sql.syntax import is_aggregate


def keyless_joins(usage: Usage) -> Iterator[str]:
    """Tables that have a key to join on, and are matched on something else."""
    scopes, schema = usage.scopes, usage.schema
    pairs = [(test.left, test.right) for test in usage.tree.find_all(exp.EQ)]
    pairs += [(test.this, column) for test, _, column in memberships(usage.tree)]
    matched: defaultdict[frozenset[str], list[tuple[Place, Place]]] = defaultdict(list)
    for one, other in pairs:
        if (left := scopes.stored(one)) and (right := scopes.stored(other)) and left[0] != right[0]:
            matched[frozenset([left[0], right[0]])].append((left, right))
    for found in matched.values():
        left, right = found[0]
        if right[0] in schema.near([left[0]]) and not any(schema.may_match(*pair) for pair in found):
            yield f"The query matches {'.'.join(left)} with {'.'.join(right)}, which no key connects."


def unjoined_tables(usage: Usage) -> Iterator[str]:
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


def contradictions(usage: Usage) -> Iterator[str]:
    for where in usage.tree.find_all(exp.Where):
        required: dict[exp.Expr, exp.EQ] = {}
        for test in conjuncts(where.this):
            if isinstance(test, exp.EQ) and isinstance(test.right, exp.Literal):
                first = required.setdefault(test.left, test)
                if first.right.name != test.right.name:
                    yield f"No row can have both {usage.show(first)} and {usage.show(test)}."


def groups_of_one(usage: Usage) -> Iterator[str]:
    for select in usage.tree.find_all(exp.Select):
        group, read = select.args.get("group"), sources(select)
        table = usage.scopes.table_key(read[0]) if len(read) == 1 else None
        counts = any(isinstance(node, exp.Count) and is_aggregate(node) for node in own_nodes(select))
        if group and table and counts and not _seeks_repeats(select):
            grouped = {place[1] for node in group.expressions if (place := usage.scopes.stored(unwrap(node)))}
            if any(key and grouped.issuperset(key) for key in usage.schema.unique[table]):
                yield f"The query counts the rows of {table} in groups that can hold only one."


def _seeks_repeats(select: exp.Select) -> bool:
    having = select.args.get("having")
    test = having.this if having else None
    return isinstance(test, exp.GT) and test.right.name == "1" and isinstance(test.left, exp.Count)
