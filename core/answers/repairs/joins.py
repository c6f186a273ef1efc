"""Joins a table that a query names a column of, and has left out."""

from sqlglot import exp

from core.answers.checks.selects import joins_of
from core.answers.repairs.nodes import column_of, identifier, names_measure, table_of
from core.sql.nodes import own_nodes, source_name, sources
from core.sql.schema import JoinStep, Schema
from core.sql.scopes import Scopes


def add_table(select: exp.Select, wanted: exp.Table, schema: Schema) -> list[JoinStep] | None:
    """Join a table by the one shortest way that the keys offer, and return those joins.

    If there is no such way, or the SELECT has more than plain joins of tables, it is left alone.
    """
    scopes = Scopes(schema.grant)
    read = {key: source for source in sources(select) if (key := scopes.table_key(source))}
    joins = joins_of(select)
    if len(read) != len(joins) + 1 or not all(map(_is_plain, joins)):
        return None
    goal = scopes.table_key(wanted) or ""
    path = schema.join_path(read, [goal])
    if not path:
        return None

    added = [step.far.table for step in path]
    _qualify(select, scopes, {name.lower() for key in added for name in schema.grant.tables[key].columns})
    # An inner join would drop the rows that an outer join before it has kept.
    side = "LEFT" if any(join.side for join in joins) else None
    for near, far in path:
        read[far.table] = wanted if far.table == goal else table_of(far.table, schema.grant)
        left, right = (column_of(source_name(read[each.table]), each.column) for each in (near, far))
        select.append("joins", exp.Join(this=read[far.table], on=left.eq(right), side=side))
    return path


def _is_plain(join: exp.Join) -> bool:
    has_condition = bool(join.args.get("on") or join.args.get("using")) and not join.method
    return has_condition and join.side in ("", "LEFT") and join.kind in ("", "INNER", "OUTER")


def _qualify(select: exp.Select, scopes: Scopes, new_names: set[str]) -> None:
    """A new table must not make a name ambiguous, nor add its columns to a `*`."""
    for node in list(own_nodes(select)):
        if isinstance(node, exp.Column) and not node.table and node.name.lower() in new_names:
            origin = scopes.origin(node)
            if origin and not scopes.is_alias(node, select) and not names_measure(node):
                node.set("table", identifier(source_name(origin.path[0].source)))
        elif isinstance(node, exp.Star) and node.parent is select:
            stars = [exp.Column(this=exp.Star(), table=identifier(source_name(each))) for each in sources(select)]
            select.set("expressions", stars, index=node.index)
