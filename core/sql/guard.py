"""The one door to the data: lets through one read-only query over granted tables and columns.

Safety rests on two things:

1. Only known constructs (`constructs.py`) and known functions (`dialects.py`) pass.
2. What runs is written afresh from the checked tree, with every table replaced by its visible
   part (`rewrite.py`).

So a hidden column is not there to be read. The checks on hidden columns only give a better
message than the engine would.
"""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlglot import ErrorLevel, exp

from core.errors import QueryRefused
from core.similar import similar_names
from core.sql.constructs import QUERIES, is_allowed
from core.sql.dialects import DIALECTS, DialectFeatures
from core.sql.grant import Checked, Grant, GrantedTable, Parameter
from core.sql.nodes import call_name, call_path, find_cte
from core.sql.placeholders import fill_in, used_parameters
from core.sql.qualified import check_qualified
from core.sql.rewrite import confine
from core.sql.scopes import ColumnOrigin, Scopes
from core.sql.syntax import TOO_DEEP, statements

MAX_DEPTH = 100  # of nesting, where a chain such as `a OR b OR c` counts as one level
MAX_DEPTH_WITH_CHAINS = 900  # A chain is deep as a tree, but nothing recurses on it.
MAX_SOURCES = 500

_MAX_TABLES_SHOWN = 20
_MAX_NAME_SHOWN = 200
_MAX_SQL_SHOWN = 80
_MAX_SUGGESTIONS = 3
_MIN_SIMILARITY = 70  # of 100, for a name to be suggested

_CHAINS = (exp.Connector, exp.Add, exp.DPipe, exp.SetOperation)
_BARE_VALUES = (exp.Condition, exp.Alias, exp.Tuple, exp.Star)  # what a few plain words parse as
_NOT_READING = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command, exp.Describe, exp.Summarize)
_READ_ONLY = "Only a query that reads the listed tables can run here. Write one SELECT."


class Forbidden(QueryRefused):
    """The query writes, or asks for a table, a column or a function that is withheld."""


class Writes(Forbidden):
    """The statement does something other than read: INSERT, DROP, SET, FOR UPDATE and the like."""


def guard(
    sql: str, grant: Grant, parameters: Mapping[str, Parameter] | None = None, now: datetime | None = None
) -> Checked:
    """Check a query and confine it to the grant, or raise `QueryRefused`.

    If `orders` shows only `id` and `amount`, then `SELECT * FROM orders` runs much like this:

        SELECT * FROM (SELECT id, amount FROM main.orders) AS orders

    `parameters` holds the value of each `:name`. `now` stands in for the clock.
    """
    tree = parse(sql, grant.dialect)
    nodes = list(tree.walk())
    try:
        _check_names(nodes, grant)
        placeholders = [node for node in nodes if isinstance(node, exp.Placeholder)]
        values = used_parameters(placeholders, parameters or {})
        runnable = confine(tree.copy(), grant, now)
    except RecursionError:
        raise QueryRefused(TOO_DEEP) from None
    fill_in(placeholders, values, grant.dialect)
    return Checked(runnable, values, tree, grant.dialect)


def parse(sql: str, dialect: str) -> exp.Expr:
    """Parse one read-only query. Unlike `guard`, this checks no table, column or function."""
    trees = statements(sql, dialect)
    if not trees:
        raise QueryRefused("There is no query. Write one SELECT.")
    for tree in trees:
        if isinstance(tree, QUERIES):
            continue
        if isinstance(tree, _BARE_VALUES):
            raise QueryRefused("This is not a SQL query. Write one SELECT.")
        raise Writes(_READ_ONLY)
    if len(trees) > 1:
        raise QueryRefused(f"There are {len(trees)} statements, and only one can run. Combine them into one SELECT.")
    _check_constructs(trees[0], dialect)
    return trees[0]


def _check_constructs(tree: exp.Expr, dialect: str) -> None:
    """Refuse a tree that is too deep, that writes, or that holds a node which is not allowed."""
    features = DIALECTS[dialect]
    disallowed = None  # It is reported last, since a write anywhere matters more.
    pending = [(tree, 0, 0)]
    while pending:
        node, depth, depth_with_chains = pending.pop()
        if depth > MAX_DEPTH or depth_with_chains > MAX_DEPTH_WITH_CHAINS:
            raise QueryRefused(TOO_DEEP)
        if isinstance(node, _NOT_READING):
            raise Writes(_READ_ONLY)
        if not is_allowed(node, features):
            disallowed = disallowed or node
        is_chain = isinstance(node, _CHAINS)
        for child in node.iter_expressions():
            continues_chain = is_chain and type(child) is type(node)
            child_depth = depth if continues_chain else depth + 1
            pending.append((child, child_depth, depth_with_chains + 1))
    if disallowed:
        raise _construct_refusal(disallowed, dialect)


def _construct_refusal(node: exp.Expr, dialect: str) -> QueryRefused:
    features = DIALECTS[dialect]
    if features.denies(call_name(node)):
        return _denied_function(call_name(node))
    sql = node.sql(dialect, unsupported_level=ErrorLevel.IGNORE)
    shown = " ".join(sql.split())[:_MAX_SQL_SHOWN] or node.key.upper()
    return QueryRefused(f"This cannot be used here: {shown}. Write it another way, in {features.title}'s SQL.")


def _check_names(nodes: list[exp.Expr], grant: Grant) -> None:
    """Refuse any table, function, type or column that the grant does not cover."""
    features = DIALECTS[grant.dialect]
    scopes = Scopes(grant)
    if sum(isinstance(node, exp.Table | exp.CTE | exp.Join) for node in nodes) > MAX_SOURCES:
        raise QueryRefused(f"The query has more than {MAX_SOURCES} tables, joins and CTEs. Use fewer.")
    tables = _check_tables(nodes, scopes)
    for node in nodes:
        if isinstance(node, exp.Anonymous):
            _check_function(node, grant)
        elif isinstance(node, exp.DataType):
            _check_type(node, features)
        elif node.arg_key == "field" and isinstance(node.parent, exp.In):
            _check_in_without_brackets(node.parent, features)
    _check_hidden_columns(nodes, tables, scopes)
    _check_implicit_columns(nodes, tables, features)
    if features.dots_run_code:
        check_qualified(nodes, scopes)


def _check_tables(nodes: list[exp.Expr], scopes: Scopes) -> list[GrantedTable]:
    """The granted tables that the query reads. Refuses any other, unless it is a CTE or a call."""
    grant = scopes.grant
    granted = {}
    for node in nodes:
        if not isinstance(node, exp.Table):
            continue
        if key := scopes.table_key(node):
            granted[key] = grant.tables[key]
        elif not _is_table_function(node, grant) and not find_cte(node, grant.dialect):
            raise _table_refusal(node, grant)
    return list(granted.values())


def _is_table_function(table: exp.Table, grant: Grant) -> bool:
    """Whether this is a call for `_check_function` to judge. With a schema, it must be listed."""
    if not isinstance(table.this, exp.Anonymous):
        return False
    return not table.db or call_path(table.this) in grant.functions


def _table_refusal(table: exp.Table, grant: Grant) -> Forbidden:
    name = ".".join(part.name for part in table.parts)[:_MAX_NAME_SHOWN]
    if not grant.tables:
        return Forbidden(f'The table "{name}" is not available, and neither is any other.')
    likeliest_first = list(dict.fromkeys([*_suggestions(name, grant.tables), *grant.tables]))
    shown = ", ".join(likeliest_first[:_MAX_TABLES_SHOWN])
    if len(likeliest_first) > _MAX_TABLES_SHOWN:
        shown += f" and {len(likeliest_first) - _MAX_TABLES_SHOWN:,} more"
    return Forbidden(f'The table "{name}" is not available. The tables are {shown}.')


def _check_function(call: exp.Anonymous, grant: Grant) -> None:
    """Refuse a call that is neither built in nor listed by the space.

    A call that passes is rewritten so that the engine can take it for nothing else.
    """
    features = DIALECTS[grant.dialect]
    name = call.name.lower()
    dot = _dot_before(call)
    whole = dot or call
    in_from = isinstance(whole.parent, exp.Table | exp.Lateral) and whole.arg_key == "this"

    built_in = features.table_functions if in_from else features.functions
    # Of the space's functions, those that have columns belong in FROM, and only those.
    listed = {path for path, columns in grant.functions.items() if bool(columns) == in_from}
    is_listed = call_path(call) in listed and not features.denies(name)
    is_built_in = name in built_in and not (dot and in_from)
    if not is_listed and not is_built_in:
        raise _function_refusal(name, built_in | listed, grant, in_from=in_from)

    call.set("this", name)
    if dot and not is_listed:
        # To DuckDB, `archive.lower(x)` may be a macro in that schema. `lower(archive, x)` cannot be.
        first = exp.Column(this=dot.this) if isinstance(dot.this, exp.Identifier) else dot.this
        call.set("expressions", [first, *call.expressions])
        dot.replace(call)


def _dot_before(call: exp.Anonymous) -> exp.Dot | None:
    """The whole of `a.f(x)`, given its `f(x)`."""
    if isinstance(call.parent, exp.Dot) and call.arg_key == "expression":
        return call.parent
    return None


def _function_refusal(name: str, usable: Collection[str], grant: Grant, *, in_from: bool) -> QueryRefused:
    features = DIALECTS[grant.dialect]
    if features.denies(name):
        return _denied_function(name)
    if in_from:
        others = f" These can: {', '.join(sorted(usable))}." if usable else ""
        return Forbidden(f"{name}() cannot be used in FROM.{others}")
    similar = _suggestions(name, usable)
    hint = f" Did you mean {' or '.join(similar)}?" if similar else ""
    if features.is_server or grant.functions:
        return QueryRefused(f"{name}() is not among the functions that can be used here.{hint}")
    return QueryRefused(f"{features.title} has no built-in function {name}(), and only those can be used.{hint}")


def _denied_function(name: str) -> Forbidden:
    return Forbidden(f"{name}() is not allowed: a query cannot use files, the catalog or the database's settings.")


def _suggestions(name: str, known: Collection[str]) -> list[str]:
    # Sorted, so that ties in a set come out the same every time.
    return similar_names(name, sorted(known), limit=_MAX_SUGGESTIONS, min_score=_MIN_SIMILARITY)


def _check_type(node: exp.DataType, features: DialectFeatures) -> None:
    """Refuse a type that a user defined. An enum would give away the values of its columns."""
    if node.this != exp.DType.USERDEFINED:
        return
    name = node.sql().strip('"').lower()
    if name not in features.types:
        raise QueryRefused(f"The type {name} is not available. Use one of {features.title}'s own, such as TEXT.")


def _check_in_without_brackets(node: exp.In, features: DialectFeatures) -> None:
    """Refuse `x IN name` where the name would be a table's (SQLite) or an enum's (in a PIVOT)."""
    if features.in_takes_table or isinstance(node.parent, exp.Pivot):
        raise QueryRefused("IN needs brackets here: write IN (1, 2) or IN (SELECT ...).")


def _check_hidden_columns(nodes: list[exp.Expr], tables: list[GrantedTable], scopes: Scopes) -> None:
    """Refuse a name that surely means a hidden column, in an expression or in USING."""
    hidden = {name.lower() for table in tables for name in table.hidden}
    if not hidden:
        return
    for node in nodes:
        if isinstance(node, exp.Column) and node.name.lower() in hidden:
            _refuse_if_hidden(scopes.origin(node))
        elif node.arg_key == "using" and node.name.lower() in hidden and node.parent_select:
            _check_using(node.name.lower(), node.parent_select, scopes)


def _check_using(name: str, select: exp.Select, scopes: Scopes) -> None:
    """`USING (name)` needs the column on two sides. With fewer visible, it means a hidden one."""
    offered = scopes.outputs_in(select)
    may_show_it = [outputs for outputs in offered if name in outputs.columns or not outputs.complete]
    if len(may_show_it) < 2:
        for outputs in offered:
            _refuse_if_hidden(outputs.hidden.get(name))


def _refuse_if_hidden(origin: ColumnOrigin | None) -> None:
    if origin and origin.hidden and origin.stored:
        table, column = origin.stored
        raise Forbidden(f'The column "{column}" of {table} is not available. Use only the listed columns.')


def _check_implicit_columns(nodes: list[exp.Expr], tables: list[GrantedTable], features: DialectFeatures) -> None:
    """Refuse `rowid`, `user` and the like, unless a table has such a column or the query makes one."""
    used = {node.name.lower() for node in nodes if isinstance(node, exp.Column)}
    implicit = used & features.implicit_columns
    if not implicit:
        return
    identifiers = [node for node in nodes if isinstance(node, exp.Identifier)]
    made = {node.name.lower() for node in identifiers if not isinstance(node.parent, exp.Column)}
    visible = {column.lower() for table in tables for column in table.columns}
    if unknown := implicit - made - visible:
        raise QueryRefused(f'There is no column "{min(unknown)}". Use only the listed columns.')
