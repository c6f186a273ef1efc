"""Checks `a.b` on engines where a dot can run code.

To PostgreSQL, `g.pg_sleep` is `pg_sleep(g)` unless `g` has such a column. To Snowflake and Oracle,
`s.nextval` draws from a sequence. So a qualified name must be a column, whichever source of that
name the engine takes it for.
"""

from collections import defaultdict

from sqlglot import exp

from core.errors import QueryRefused
from core.sql.nodes import call_name, call_path, enclosing_queries, find_cte, source_call
from core.sql.scopes import Scopes

_SOURCES = (exp.Table, exp.Subquery, exp.Lateral, exp.Unnest, exp.Values)
_JSON_COLUMNS = ("key", "value")  # of json_each and its like
_MAX_NAME_SHOWN = 80


def check_qualified(nodes: list[exp.Expr], scopes: Scopes) -> None:
    """Refuse each `a.b` that is not surely a column of `a`."""
    sources_by_name: defaultdict[str, list[exp.Expr]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, _SOURCES):
            sources_by_name[_name_to_engine(node)].append(node)
    for node in nodes:
        if isinstance(node, exp.Dot) and not isinstance(node.expression, exp.Anonymous):
            field = node.name[:_MAX_NAME_SHOWN]
            raise QueryRefused(f"A field such as .{field} cannot be used here. Write table.column.")
        if isinstance(node, exp.Column) and node.table and not node.is_star:
            _check_column(node, sources_by_name[node.table.lower()], scopes)


def _name_to_engine(source: exp.Expr) -> str:
    """The name that a source answers to. A function without an alias answers to its own."""
    name = source.alias or call_name(source) or call_name(source_call(source)) or source.name
    return name.lower()


def _check_column(column: exp.Column, namesakes: list[exp.Expr], scopes: Scopes) -> None:
    """Every source that the qualifier could mean must have the column."""
    around = {id(query) for query in enclosing_queries(column)}
    nearby = [source for source in namesakes if id(source.parent_select) in around]
    # Nothing sees the subquery or the call that it is part of.
    in_reach = [source for source in nearby if not _is_inside(column, source)]
    has_column = [column.name.lower() in _sure_columns(source, scopes) for source in in_reach]
    shown = f"{column.table}.{column.name}"[: 2 * _MAX_NAME_SHOWN]
    if not any(has_column):
        raise QueryRefused(f"There is no column {shown}. Use the listed columns, and name a subquery's with AS.")
    if not all(has_column):
        raise QueryRefused(f"{shown} could mean more than one table. Give each an alias of its own.")


def _is_inside(column: exp.Column, source: exp.Expr) -> bool:
    node: exp.Expr | None = column
    while node is not None:
        if node is source.this:
            return True
        node = node.parent
    return False


def _sure_columns(source: exp.Expr, scopes: Scopes) -> set[str]:
    """The columns that a source surely has, in lower case."""
    # Which old names are left by a partial list such as `t(a)` depends on their order,
    # so where there is a list, only its names count.
    names = source.alias_column_names
    if not names and isinstance(source, exp.Table):
        cte = find_cte(source, scopes.grant.dialect)
        names = cte.alias_column_names if cte else []
    if not names:
        names = list(scopes.outputs(source).columns)
    ordinality = source.args.get("offset")
    if isinstance(ordinality, exp.Identifier):
        names = [*names, ordinality.name]
    if not names and call_path(source.this).startswith("json"):
        names = list(_JSON_COLUMNS)
    return {name.lower() for name in names}
