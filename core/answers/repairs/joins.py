"""Puts joins on their keys, and brings in the tables that lie between."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlglot import exp

from core.answers.repairs.nodes import Guess, column_of, identifier, spell, table_of
from core.answers.wording import Wording
from core.sql.nodes import conjuncts, own_nodes, source_name, sources, unwrap
from core.sql.schema import ColumnRef, JoinStep, Schema
from core.sql.scopes import Scopes


@dataclass(frozen=True)
class _Condition:
    node: exp.Expr
    tables: set[str]  # those that must be joined before it can be tested


def equalities(select: exp.Select) -> Iterator[exp.EQ]:
    """The conditions that join one column to another."""
    for join in select.args.get("joins") or ():
        for node in conjuncts(join.args.get("on")):
            if isinstance(node, exp.EQ) and all(isinstance(unwrap(s), exp.Column) for s in (node.left, node.right)):
                yield node


def mismatched(equality: exp.EQ, scopes: Scopes, schema: Schema) -> tuple[ColumnRef, ColumnRef] | None:
    """The two sides, if they surely hold different things. A join that is merely undeclared gets the benefit."""
    left, right = scopes.stored(equality.left), scopes.stored(equality.right)
    return (left, right) if left and right and schema.cannot_match(left, right) else None


def mend_joins(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    for select in list(tree.find_all(exp.Select)):
        scopes = Scopes(wording.schema.grant)
        wrong = [
            node
            for node in equalities(select)
            if mismatched(node, scopes, wording.schema) or any(map(scopes.is_unknown, node.find_all(exp.Column)))
        ]
        if wrong and (added := relink(select, wording.schema, without=wrong)) is not None:
            instead = f"joined on {spell(added)} instead" if added else "left it out"
            # A model that gets this wrong has often misread the tables in other ways too.
            yield Guess(f"A join followed no key, so I {instead}.")


def mend_absence(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """An inner join has already dropped the rows that `key IS NULL` looks for."""
    scopes = Scopes(wording.schema.grant)
    for select in tree.find_all(exp.Select):
        where, last = select.args.get("where"), next(reversed(select.args.get("joins") or []), None)
        if not where or not last or not _is_plain(last) or last.side:
            continue
        if len(sources(select)) > len(set(map(scopes.table_key, sources(select)))):
            continue  # A manager who has no manager is a row of an inner self-join.
        joined_on = [scopes.stored(column) for column in last.find_all(exp.Column)]
        for test in conjuncts(where.this):
            is_null = isinstance(test, exp.Is) and isinstance(test.expression, exp.Null) and not test.args.get("negate")
            place = scopes.stored(test.this) if is_null else None
            if not place or place.table != scopes.table_key(last.this):
                continue
            if (
                place in joined_on
                or wording.lacks(place)
                or (place.column,) in list(wording.schema.unique[place.table])[:1]
            ):
                last.set("side", "LEFT")
                last.set("kind", None)
                yield f"I kept the rows that have no match in {place.table}, since those are what the query looks for."


def relink(
    select: exp.Select, schema: Schema, *, without: Collection[exp.Expr] = (), wanted: exp.Expr | None = None
) -> list[JoinStep] | None:
    """Join every table, and the wanted one, by the conditions that remain and the one way that the keys offer.

    Returns the links that this took. When there is no such way, returns None and leaves the query alone.
    """
    scopes, joins = Scopes(schema.grant), select.args.get("joins") or []
    read = [*sources(select), *filter(None, [wanted])]
    nodes = {key: source for source in read if (key := scopes.table_key(source))}
    if len(nodes) < len(read) or len(sources(select)) != len(joins) + 1 or not all(map(_is_plain, joins)):
        return None
    sides = {scopes.table_key(join.this): join.side for join in joins}
    conditions = [
        _Condition(node, _needs(node, join, scopes) & nodes.keys())
        for join in joins
        for node in conjuncts(join.args["on"])
        if not any(node is dropped for dropped in without)
    ]
    placed, added = list(nodes)[:1], []
    while waiting := [table for table in nodes if table not in placed]:
        reached = (t for t in waiting for c in conditions if {t} < c.tables <= {t, *placed})
        if table := next(reached, None):
            placed.append(table)
            continue
        if not (way := schema.join_path(placed, waiting[:1]) or schema.join_path(placed, waiting)):
            return None
        for (near, near_column), (far, far_column) in way:
            nodes.setdefault(far, table_of(far, schema.grant))
            sides.setdefault(far, sides.get(way[-1].far.table, ""))
            left = column_of(source_name(nodes[near]), near_column)
            conditions.append(_Condition(left.eq(column_of(source_name(nodes[far]), far_column)), {near, far}))
            placed.append(far)
        added += way

    known = {scopes.table_key(source) for source in sources(select)}
    _qualify(
        select, scopes, {name.lower() for key in nodes.keys() - known for name in schema.grant.tables[key].columns}
    )
    tests: dict[str, list[exp.Expr]] = {table: [] for table in placed[1:]}
    for condition in conditions:
        tests[max([placed[1], *condition.tables], key=placed.index)].append(condition.node)
    rebuilt = [
        exp.Join(this=nodes[t], on=exp.and_(*on, copy=False), side=sides.get(t) or None) for t, on in tests.items()
    ]
    select.set("joins", rebuilt)
    return added


def _is_plain(join: exp.Join) -> bool:
    on_condition = bool(join.args.get("on")) and not join.method
    return on_condition and join.side in ("", "LEFT") and join.kind in ("", "INNER", "OUTER")


def _needs(condition: exp.Expr, join: exp.Join, scopes: Scopes) -> set[str]:
    """An outer join's condition means something else on any other join."""
    tables = {place.table for node in own_nodes(condition) if (place := scopes.stored(node))}
    return tables | {scopes.table_key(join.this) or ""} if join.side else tables


def _qualify(select: exp.Select, scopes: Scopes, newcomers: set[str]) -> None:
    """A new table must not make a name ambiguous, nor add its columns to a `*`."""
    for node in list(own_nodes(select)) if newcomers else ():
        if isinstance(node, exp.Column) and not node.table and node.name.lower() in newcomers:
            if (origin := scopes.origin(node)) and not scopes.is_alias(node, select):
                node.set("table", identifier(source_name(origin.path[0].source)))
        elif isinstance(node, exp.Star) and node.parent is select:
            stars = [exp.Column(this=exp.Star(), table=identifier(source_name(each))) for each in sources(select)]
            select.set("expressions", stars, index=node.index)
