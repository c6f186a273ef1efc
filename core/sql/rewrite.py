"""Writes the SQL that runs: a checked tree in which no name can reach more than the grant."""

from collections import defaultdict
from datetime import datetime
from functools import cache

from sqlglot import Dialect, exp
from sqlglot.errors import ErrorLevel, UnsupportedError
from sqlglot.generator import Generator

from core.errors import QueryRefused
from core.sql.clock import set_clock
from core.sql.constructs import ESCAPES
from core.sql.dialects import DIALECTS, DialectFeatures
from core.sql.grant import Grant, GrantedTable
from core.sql.grouping import group_by_dependent_columns
from core.sql.quotients import widen_quotients
from core.sql.scopes import Scopes, find_cte, unwrap
from core.sql.spelling import unify_spellings
from core.sql.syntax import called, enclosed

_CTE_LETTERS = 14  # With its number, the name fits the 63 bytes that PostgreSQL keeps.


def confine(tree: exp.Expr, grant: Grant, now: datetime | None) -> str:
    """Uses up the tree, whose tables must all be granted ones, CTEs or allowed functions."""
    facts = DIALECTS[grant.dialect]
    if facts.groups_by_key:
        group_by_dependent_columns(tree, grant)
    scopes = Scopes(grant)
    nodes = list(tree.walk())
    tables = [node for node in nodes if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier)]
    granted = [(table, key) for table in tables if (key := scopes.table_key(table))]
    references = [(table, cte) for table in tables if (cte := find_cte(table, grant.dialect))]

    if facts.is_proven:
        _name_results(nodes, grant.dialect)
    if facts.rounds_quotients:
        widen_quotients(tree, grant)
    if facts.is_server:
        unify_spellings(nodes, scopes)
    _spell_paths(nodes, grant)
    _requalify(nodes, granted, scopes)
    # Under a name of our own, a reference that we take for a CTE's cannot be a table's to the engine.
    ctes = [node for node in nodes if isinstance(node, exp.CTE)]
    names = {id(cte): f"{cte.alias[:_CTE_LETTERS]}#{number}" for number, cte in enumerate(ctes, 1)}
    for table, cte in references:
        _substitute(table, exp.to_identifier(names[id(cte)]))
    for cte in ctes:
        cte.args["alias"].set("this", exp.to_identifier(names[id(cte)]))
    for table, key in granted:
        _substitute(table, exp.Var(this=_visible_part(grant.tables[key], facts)))
    set_clock(nodes, grant, now)
    writer = _writer(grant.dialect)(
        dialect=grant.dialect, normalize_functions="lower", unsupported_level=ErrorLevel.RAISE
    )
    try:
        return writer.generate(tree, copy=False)
    except UnsupportedError as error:  # The alternative is SQL with that part left out.
        raise QueryRefused(f"{facts.title} cannot run this query: {str(error).splitlines()[0].rstrip('.')}.") from None


def _spell_paths(nodes: list[exp.Expr], grant: Grant) -> None:
    """A listed function is written by its listed path, without quotes, so that the engine folds its case."""
    for call in nodes:
        if "." in (path := called(call)) and path in grant.functions:
            if isinstance(place := call.parent, exp.Table):
                place.set("db", None)
                place.set("catalog", None)
            elif place:
                place.replace(call)
            call.set("this", path)


def _substitute(table: exp.Table, body: exp.Expr) -> None:
    """The node stays, so its alias, joins, pivots and sample do."""
    if not table.alias:
        _set_alias(table, table.name)
    table.set("this", body)
    for part in ("db", "indexed", "only"):
        table.set(part, None)


def _set_alias(table: exp.Expr, name: str) -> None:
    table.set("alias", exp.TableAlias(this=exp.to_identifier(name)))


def _visible_part(table: GrantedTable, facts: DialectFeatures) -> str:
    if not facts.is_proven and ESCAPES.search("".join((table.schema, table.name, *table.columns))):
        raise QueryRefused(f"A name in {table.name} holds a quote or a backslash. Hide that column, or use a view.")
    if table.source:
        return table.source
    name = ".".join(enclosed(part, facts.quote) for part in (table.schema, table.name) if part)
    if not table.columns:
        columns = f"NULL AS {enclosed('no visible columns', facts.quote)}"
    elif facts.suggests_columns:
        # Were a listed column dropped, naming it would draw "Did you mean ...?" with the hidden ones.
        listed = ", ".join(enclosed(column, "'") for column in table.columns)
        columns = f"COLUMNS(lambda c: c IN ({listed}))"
    else:
        own = enclosed(table.name, facts.quote)
        columns = ", ".join(f"{own}.{enclosed(column, facts.quote)}" for column in table.columns)
    return f"(SELECT {columns} FROM {name})"


def _requalify(nodes: list[exp.Expr], granted: list[tuple[exp.Table, str]], scopes: Scopes) -> None:
    """A subquery has no schema, so `main.orders.id` becomes `orders.id`, and namesakes get aliases."""
    keys = defaultdict(set)
    for table, key in granted:
        if not table.alias:
            keys[table.name.lower()].add(key)
    shared = {name for name in keys if len(keys[name]) > 1}
    aliases = {id(table): key for table, key in granted if not table.alias and table.name.lower() in shared}
    columns = [
        (node, scopes.qualifier(node))
        for node in nodes
        if isinstance(node, exp.Column) and not node.catalog and (node.db or node.table.lower() in shared)
    ]
    for column, source in columns:
        if source:
            column.set("table", exp.to_identifier(aliases.get(id(source), column.table)))
            column.set("db", None)
    for table, _ in granted:
        if id(table) in aliases:
            _set_alias(table, aliases[id(table)])


def _name_results(nodes: list[exp.Expr], dialect: str) -> None:
    """An unnamed result is headed by its SQL, which should be the SQL as written."""
    always = DIALECTS[dialect].names_results_by_text
    for select in nodes:
        if not isinstance(select, exp.Select):
            continue
        for projection in list(select.expressions):
            if isinstance(projection, exp.Alias) or isinstance(unwrap(projection), exp.Column) or _is_many(projection):
                continue
            if always or projection.find(exp.Table, exp.Placeholder):
                name = projection.sql(dialect, normalize_functions="lower", unsupported_level=ErrorLevel.IGNORE)
                alias = projection.replace(exp.Alias(alias=exp.to_identifier(name)))
                alias.set("this", projection)


def _is_many(projection: exp.Expr) -> bool:
    return any(
        isinstance(node, exp.Columns) or (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count))
        for node in projection.walk(prune=lambda node: isinstance(node, exp.Query))
    )


@cache
def _writer(dialect: str) -> type[Generator]:
    """Quotes every name: what sqlglot read as one must not be a keyword to the engine, or several words."""
    base = Dialect.get_or_raise(dialect).generator_class
    facts = DIALECTS[dialect]
    changes: dict[str, object] = {"identifier_sql": lambda _, node: enclosed(node.name, facts.quote)}
    if facts.is_server:  # Its warehouse puts the driver's own marks in their place.
        changes["TRANSFORMS"] = {**base.TRANSFORMS, exp.Placeholder: lambda _, node: f":{node.name}"}
    return type(f"Quoting{base.__name__}", (base,), changes)
