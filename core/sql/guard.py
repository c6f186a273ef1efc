"""The one door to the data: lets through one read-only query over granted tables and visible columns.

Safety rests on two things. Only known constructs and functions pass, and what runs is written afresh from the checked
tree, with every table replaced by its visible part. The checks on columns only make for better messages.
"""

from collections.abc import Collection, Mapping
from datetime import date, datetime
from decimal import Decimal

from sqlglot import ErrorLevel, exp

from core.errors import QueryRefused
from core.similar import similar_names
from core.sql.constructs import QUERIES, is_allowed
from core.sql.dialects import DIALECTS, DialectFeatures
from core.sql.grant import Checked, Grant, GrantedTable, Parameter
from core.sql.qualified import check_qualified
from core.sql.rewrite import confine
from core.sql.scopes import ColumnSource, Scopes, find_cte, sources
from core.sql.syntax import TOO_DEEP, call_name, called, statements

MAX_DEPTH = 100
MAX_CHAIN = 900  # `a OR b OR ...` is deep as a tree, but nothing recurses on it
MAX_SOURCES = 500
_TABLES_SHOWN = 20
_READ_ONLY = "Only a query that reads the listed tables can run here. Write one SELECT."


class Forbidden(QueryRefused):
    """The query writes, or asks for a table, a column or a function that is withheld."""


class Writes(Forbidden):
    pass


def guard(
    sql: str, grant: Grant, parameters: Mapping[str, Parameter] | None = None, now: datetime | None = None
) -> Checked:
    """Check a query and confine it to the grant. `now` stands in for the clock."""
    tree = parse(sql, grant.dialect)
    nodes = list(tree.walk())
    try:
        _check_names(nodes, grant)
        placeholders = [node for node in nodes if isinstance(node, exp.Placeholder)]
        used = _used_parameters(placeholders, parameters or {})
        runnable = confine(tree.copy(), grant, now)
    except RecursionError:
        raise QueryRefused(TOO_DEEP) from None
    for placeholder in placeholders:
        placeholder.replace(_literal(used[placeholder.name], placeholder, grant.dialect))
    return Checked(runnable, used, tree, grant.dialect)


def parse(sql: str, dialect: str) -> exp.Expr:
    """One read-only query. Its tables, columns and functions are not checked."""
    trees = statements(sql, dialect)
    if not trees:
        raise QueryRefused("There is no query. Write one SELECT.")
    for tree in trees:
        if isinstance(tree, exp.Condition | exp.Alias | exp.Tuple | exp.Star) and not isinstance(tree, QUERIES):
            raise QueryRefused("This is not a SQL query. Write one SELECT.")
        if not isinstance(tree, QUERIES):
            raise Writes(_READ_ONLY)
    if len(trees) > 1:
        raise QueryRefused(f"There are {len(trees)} statements, and only one can run. Combine them into one SELECT.")
    _check_constructs(trees[0], dialect)
    return trees[0]


def _check_constructs(tree: exp.Expr, dialect: str) -> None:
    facts = DIALECTS[dialect]
    strange = None
    pending = [(tree, 0, 0)]
    while pending:
        node, depth, chain = pending.pop()
        if depth > MAX_DEPTH or chain > MAX_CHAIN:
            raise QueryRefused(TOO_DEEP)
        if isinstance(node, exp.DML | exp.DDL | exp.Into | exp.Lock | exp.Command | exp.Describe | exp.Summarize):
            raise Writes(_READ_ONLY)
        if not is_allowed(node, facts):
            strange = strange or node
        chains = isinstance(node, exp.Connector | exp.Add | exp.DPipe | exp.SetOperation)
        for child in node.iter_expressions():
            pending.append((child, depth + (not chains or type(child) is not type(node)), chain + 1))
    if strange:
        if facts.denies(name := call_name(strange)):
            raise _denied(name)
        text = " ".join(strange.sql(dialect, unsupported_level=ErrorLevel.IGNORE).split())[:80] or strange.key.upper()
        raise QueryRefused(f"This cannot be used here: {text}. Write it another way, in {facts.title}'s SQL.")


def _check_names(nodes: list[exp.Expr], grant: Grant) -> None:
    facts = DIALECTS[grant.dialect]
    scopes = Scopes(grant)
    if sum(isinstance(node, exp.Table | exp.CTE | exp.Join) for node in nodes) > MAX_SOURCES:
        raise QueryRefused(f"The query has more than {MAX_SOURCES} tables, joins and CTEs. Use fewer.")
    keys = {key for node in nodes if isinstance(node, exp.Table) and (key := _check_table(node, scopes))}
    for node in nodes:
        if isinstance(node, exp.Anonymous):
            _check_function(node, grant)
        elif isinstance(node, exp.DataType):
            _check_type(node, facts)
        elif node.arg_key == "field" and isinstance(node.parent, exp.In):
            _check_bare_in(node.parent, facts)
    tables = [grant.tables[key] for key in keys]
    _check_hidden(nodes, {name.lower() for table in tables for name in table.hidden}, scopes)
    _check_implicit(nodes, tables, facts)
    if facts.dots_run_code:
        check_qualified(nodes, scopes)


def _check_table(table: exp.Table, scopes: Scopes) -> str | None:
    """The table's key, unless it is a CTE or a function."""
    grant = scopes.grant
    if key := scopes.table_key(table):
        return key
    is_call = isinstance(table.this, exp.Anonymous) and (not table.db or called(table.this) in grant.functions)
    if is_call or find_cte(table, grant.dialect):
        return None
    name = ".".join(part.name for part in table.parts)[:200]
    if not grant.tables:
        raise Forbidden(f'The table "{name}" is not available, and neither is any other.')
    shown = list(dict.fromkeys([*_similar(name, grant.tables), *grant.tables]))[:_TABLES_SHOWN]
    more = f" and {len(grant.tables) - len(shown):,} more" if len(grant.tables) > len(shown) else ""
    raise Forbidden(f'The table "{name}" is not available. The tables are {", ".join(shown)}{more}.')


def _check_function(call: exp.Anonymous, grant: Grant) -> None:
    facts, name = DIALECTS[grant.dialect], call.name.lower()
    dot = call.parent if isinstance(call.parent, exp.Dot) and call.arg_key == "expression" else None
    whole = dot or call
    as_table = isinstance(whole.parent, exp.Table | exp.Lateral) and whole.arg_key == "this"
    built_in = facts.table_functions if as_table else facts.functions
    listed = {path for path, columns in grant.functions.items() if bool(columns) == as_table}
    is_listed = called(call) in listed and not facts.denies(name)
    if not is_listed and (name not in built_in or (dot and as_table)):
        if facts.denies(name):
            raise _denied(name)
        if as_table:
            others = f" These can: {', '.join(sorted(built_in | listed))}." if built_in | listed else ""
            raise Forbidden(f"{name}() cannot be used in FROM.{others}")
        hint = f" Did you mean {' or '.join(similar)}?" if (similar := _similar(name, built_in | listed)) else ""
        if facts.is_server or grant.functions:
            raise QueryRefused(f"{name}() is not among the functions that can be used here.{hint}")
        raise QueryRefused(f"{facts.title} has no built-in function {name}(), and only those can be used.{hint}")
    call.set("this", name)
    if dot and not is_listed:
        # To DuckDB, `archive.lower(x)` may be a macro in that schema. As `lower(archive, x)` it cannot be.
        call.set("expressions", [_as_value(dot.this), *call.expressions])
        dot.replace(call)


def _as_value(node: exp.Expr) -> exp.Expr:
    return exp.Column(this=node) if isinstance(node, exp.Identifier) else node


def _check_type(node: exp.DataType, facts: DialectFeatures) -> None:
    # A user's enum would give away the values of columns that use it.
    if node.this == exp.DType.USERDEFINED and (name := node.sql().strip('"').lower()) not in facts.types:
        raise QueryRefused(f"The type {name} is not available. Use one of {facts.title}'s own, such as TEXT.")


def _check_bare_in(node: exp.In, facts: DialectFeatures) -> None:
    # The name that follows would be a table's to SQLite, and an enum's in a PIVOT.
    if facts.in_takes_table or isinstance(node.parent, exp.Pivot):
        raise QueryRefused("IN needs brackets here: write IN (1, 2) or IN (SELECT ...).")


def _check_hidden(nodes: list[exp.Expr], hidden: set[str], scopes: Scopes) -> None:
    for node in nodes if hidden else ():
        if isinstance(node, exp.Column) and node.name.lower() in hidden:
            _refuse_hidden(scopes.origin(node))
        elif node.arg_key == "using" and node.name.lower() in hidden and node.parent_select:
            name = node.name.lower()
            offered = [scopes.outputs(source) for source in sources(node.parent_select)]
            if sum(name in outputs.columns or not outputs.complete for outputs in offered) < 2:
                for outputs in offered:
                    _refuse_hidden(outputs.hidden.get(name))


def _refuse_hidden(origin: ColumnSource | None) -> None:
    if origin and origin.hidden and origin.stored:
        key, column = origin.stored
        raise Forbidden(f'The column "{column}" of {key} is not available. Use only the listed columns.')


def _check_implicit(nodes: list[exp.Expr], tables: list[GrantedTable], facts: DialectFeatures) -> None:
    """Refuse `rowid`, `user` and the like, unless a table has such a column or the query makes one."""
    named = {node.name.lower() for node in nodes if isinstance(node, exp.Column)} & facts.implicit_columns
    if not named:
        return
    made = (node.name for node in nodes if isinstance(node, exp.Identifier) and not isinstance(node.parent, exp.Column))
    listed = (column for table in tables for column in table.columns)
    if unknown := named - {name.lower() for name in (*made, *listed)}:
        raise QueryRefused(f'There is no column "{min(unknown)}". Use only the listed columns.')


def _denied(function: str) -> Forbidden:
    return Forbidden(f"{function}() is not allowed: a query cannot use files, the catalog or the database's settings.")


def _similar(name: str, known: Collection[str]) -> list[str]:
    return similar_names(name, sorted(known), limit=3, min_score=70)


def _used_parameters(placeholders: list[exp.Placeholder], given: Mapping[str, Parameter]) -> dict[str, Parameter]:
    names = list(dict.fromkeys(placeholder.name for placeholder in placeholders))
    if not all(name.isascii() and name.isidentifier() for name in names):
        raise QueryRefused("A parameter needs a plain name, such as :region. Otherwise write its value in the query.")
    if len({name.lower() for name in names}) < len(names):
        raise QueryRefused("Two parameters have names that differ only in letter case. Rename one.")
    if missing := [f":{name}" for name in names if name not in given]:
        raise QueryRefused(f"There is no value for {', '.join(missing)}. Give one, or write it in the query.")
    return {name: given[name] for name in names}


def _literal(value: Parameter, place: exp.Expr, dialect: str) -> exp.Expr:
    if value is None or isinstance(value, bool):
        return exp.convert(value)
    if isinstance(value, int | Decimal):
        number = exp.Literal.number(f"{value:f}" if isinstance(value, Decimal) else value)
        bare = isinstance(number, exp.Literal) or isinstance(place.parent, exp.Predicate | exp.Paren)
        return number if bare else exp.Paren(this=number)
    text = exp.Literal.string(str(value))
    if isinstance(value, date) and DIALECTS[dialect].has_dates:
        kind = exp.DType.TIMESTAMP if isinstance(value, datetime) else exp.DType.DATE
        return exp.Cast(this=text, to=exp.DataType(this=kind))
    return text
