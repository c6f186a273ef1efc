"""Checks for engines on which a dot can run code.

To PostgreSQL, `g.pg_sleep` is `pg_sleep(g)` unless `g` has such a column. To Snowflake and Oracle, `s.nextval` draws
from a sequence. So a qualified name must be a column, whichever source of that name the engine takes it for.
"""

from collections import defaultdict

from sqlglot import exp

from core.errors import QueryRefused
from core.sql.scopes import Scopes, enclosing, find_cte, source_call
from core.sql.syntax import call_name, called

_SOURCES = (exp.Table, exp.Subquery, exp.Lateral, exp.Unnest, exp.Values)
_JSON_COLUMNS = ("key", "value")


def check_qualified(nodes: list[exp.Expr], scopes: Scopes) -> None:
    named: defaultdict[str, list[exp.Expr]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, _SOURCES):
            named[(node.alias or call_name(node) or call_name(source_call(node)) or node.name).lower()].append(node)
    for node in nodes:
        if isinstance(node, exp.Dot) and not isinstance(node.expression, exp.Anonymous):
            raise QueryRefused(f"A field such as .{node.name[:80]} cannot be used here. Write table.column.")
        if isinstance(node, exp.Column) and node.table and not node.is_star:
            _check_column(node, named[node.table.lower()], scopes)


def _check_column(column: exp.Column, namesakes: list[exp.Expr], scopes: Scopes) -> None:
    around = {id(query) for query in enclosing(column)}
    in_reach = [source for source in namesakes if id(source.parent_select) in around and not _holds(source, column)]
    has_it = [column.name.lower() in _columns(source, scopes) for source in in_reach]
    path = f"{column.table}.{column.name}"[:160]
    if not any(has_it):
        raise QueryRefused(f"There is no column {path}. Use the listed columns, and name a subquery's with AS.")
    if not all(has_it):
        raise QueryRefused(f"{path} could mean more than one table. Give each an alias of its own.")


def _holds(source: exp.Expr, column: exp.Column) -> bool:
    """Nothing sees the subquery or the call that it is part of."""
    node: exp.Expr | None = column
    while node is not None and node is not source.this:
        node = node.parent
    return node is not None


def _columns(source: exp.Expr, scopes: Scopes) -> set[str]:
    cte = find_cte(source, scopes.grant.dialect) if isinstance(source, exp.Table) else None
    # Which of the old names a partial list leaves depends on their order, so only the new ones count.
    names = source.alias_column_names or (cte.alias_column_names if cte else []) or list(scopes.outputs(source).columns)
    if isinstance(ordinal := source.args.get("offset"), exp.Identifier):
        names = [*names, ordinal.name]
    if not names and called(source.this).startswith("json"):
        names = list(_JSON_COLUMNS)
    return {name.lower() for name in names}
