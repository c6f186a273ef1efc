"""Writes the SQL that runs, in which no name can reach more than the grant."""

from collections import defaultdict
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.errors import ErrorLevel, UnsupportedError
from sqlglot.generator import Generator

from core.errors import QueryRefused
from core.sql.clock import set_clock
from core.sql.constructs import QUOTE_OR_BACKSLASH
from core.sql.dialects import DIALECTS, DialectFeatures
from core.sql.grant import Grant, GrantedTable
from core.sql.grouping import group_by_dependent_columns
from core.sql.identifiers import enclosed
from core.sql.nodes import call_path, find_cte, is_several_columns, unwrap
from core.sql.quotients import widen_quotients
from core.sql.scopes import Scopes
from core.sql.spelling import unify_spellings

_CTE_NAME_KEPT = 14  # characters. With its number, the name fits the 63 bytes that PostgreSQL keeps.


class _TableUse(NamedTuple):
    """A place where the query reads a granted table."""

    node: exp.Table
    key: str


class _CteUse(NamedTuple):
    """A place where the query reads a CTE."""

    node: exp.Table
    cte: exp.CTE


def confine(tree: exp.Expr, grant: Grant, now: datetime | None) -> str:
    """Write a checked tree as SQL, with each table replaced by its visible part.

    The tree's tables must all be granted ones, CTEs or allowed functions. It is changed in place.
    """
    features = DIALECTS[grant.dialect]
    if features.groups_by_key:
        group_by_dependent_columns(tree, grant)

    # Find what each table's name means now, before the steps below change any name.
    scopes = Scopes(grant)
    nodes = list(tree.walk())
    tables = [node for node in nodes if isinstance(node, exp.Table)]
    table_uses = [_TableUse(table, key) for table in tables if (key := scopes.table_key(table))]
    cte_uses = [_CteUse(table, cte) for table in tables if (cte := find_cte(table, grant.dialect))]

    if features.is_proven:
        _name_results(nodes, grant.dialect)
    if features.rounds_quotients:
        widen_quotients(tree, grant)
    if features.is_server:
        unify_spellings(nodes, scopes)
    _spell_listed_functions(nodes, grant)
    _drop_schemas_from_columns(nodes, table_uses, scopes)
    _rename_ctes(nodes, cte_uses)
    for use in table_uses:
        _substitute(use.node, exp.Var(this=_visible_part(grant.tables[use.key], features)))
    set_clock(nodes, grant, now)
    return _write(tree, grant.dialect)


def _name_results(nodes: list[exp.Expr], dialect: str) -> None:
    """Give an unnamed result its SQL as an alias, or it would be headed by the rewritten SQL."""
    always = DIALECTS[dialect].names_results_by_text
    for select in nodes:
        if not isinstance(select, exp.Select):
            continue
        for projection in list(select.expressions):
            if _is_unnamed(projection) and (always or projection.find(exp.Table, exp.Placeholder)):
                name = projection.sql(dialect, normalize_functions="lower", unsupported_level=ErrorLevel.IGNORE)
                alias = projection.replace(exp.Alias(alias=exp.to_identifier(name)))
                alias.set("this", projection)


def _is_unnamed(projection: exp.Expr) -> bool:
    """Whether a projection is one computed column without an alias."""
    if isinstance(projection, exp.Alias) or isinstance(unwrap(projection), exp.Column):
        return False
    parts = projection.walk(prune=lambda node: isinstance(node, exp.Query))
    return not any(map(is_several_columns, parts))


def _spell_listed_functions(nodes: list[exp.Expr], grant: Grant) -> None:
    """Write `Finance.margin(x)` by its listed path and unquoted, so that the engine folds its case."""
    for call in nodes:
        path = call_path(call)
        if "." not in path or path not in grant.functions:
            continue
        if isinstance(call.parent, exp.Table):
            call.parent.set("db", None)
            call.parent.set("catalog", None)
        elif call.parent:
            call.parent.replace(call)
        call.set("this", path)


def _drop_schemas_from_columns(nodes: list[exp.Expr], uses: list[_TableUse], scopes: Scopes) -> None:
    """Turn `main.orders.id` into `orders.id`, since the subquery that replaces a table has no schema.

    Tables that only their schemas tell apart, such as `orders` and `archive.orders`, get their
    keys as aliases.
    """
    unaliased = [use for use in uses if not use.node.alias]
    keys_by_name = defaultdict(set)
    for use in unaliased:
        keys_by_name[use.node.name.lower()].add(use.key)
    shared_names = {name for name, keys in keys_by_name.items() if len(keys) > 1}
    namesakes = [use for use in unaliased if use.node.name.lower() in shared_names]
    new_aliases = {id(use.node): use.key for use in namesakes}

    columns = [node for node in nodes if isinstance(node, exp.Column) and not node.catalog]
    affected = [column for column in columns if column.db or column.table.lower() in shared_names]
    qualifiers = [scopes.qualifier(column) for column in affected]
    for column, source in zip(affected, qualifiers, strict=True):
        if source:
            column.set("table", exp.to_identifier(new_aliases.get(id(source), column.table)))
            column.set("db", None)
    for use in namesakes:
        _set_alias(use.node, use.key)


def _rename_ctes(nodes: list[exp.Expr], uses: list[_CteUse]) -> None:
    """Give each CTE a name of our own, such as `recent#1`.

    A reference that we take for a CTE's can then never be a table's to the engine.
    """
    ctes = [node for node in nodes if isinstance(node, exp.CTE)]
    names = {id(cte): f"{cte.alias[:_CTE_NAME_KEPT]}#{number}" for number, cte in enumerate(ctes, 1)}
    for use in uses:
        _substitute(use.node, exp.to_identifier(names[id(use.cte)]))
    for cte in ctes:
        cte.args["alias"].set("this", exp.to_identifier(names[id(cte)]))


def _substitute(table: exp.Table, replacement: exp.Expr) -> None:
    """Make a table's node read something else. Its alias, joins, pivots and sample stay."""
    if not table.alias:
        _set_alias(table, table.name)
    table.set("this", replacement)
    for part in ("db", "indexed", "only"):
        table.set(part, None)


def _set_alias(table: exp.Table, name: str) -> None:
    table.set("alias", exp.TableAlias(this=exp.to_identifier(name)))


def _visible_part(table: GrantedTable, features: DialectFeatures) -> str:
    """A subquery for the rows and columns of a table that may be read."""
    if not features.is_proven:
        all_names = "".join((table.schema, table.name, *table.columns))
        if QUOTE_OR_BACKSLASH.search(all_names):
            raise QueryRefused(f"A name in {table.name} holds a quote or a backslash. Hide that column, or use a view.")
    if table.source:
        return table.source
    path = ".".join(enclosed(part, features.quote) for part in (table.schema, table.name) if part)
    return f"(SELECT {_visible_columns(table, features)} FROM {path})"


def _visible_columns(table: GrantedTable, features: DialectFeatures) -> str:
    quote = features.quote
    if not table.columns:
        return f"NULL AS {enclosed('no visible columns', quote)}"
    if features.suggests_columns:
        # Were a listed column dropped, naming it would draw "Did you mean ...?" with hidden ones.
        names = ", ".join(enclosed(column, "'") for column in table.columns)
        return f"COLUMNS(lambda c: c IN ({names}))"
    qualifier = enclosed(table.name, quote)
    return ", ".join(f"{qualifier}.{enclosed(column, quote)}" for column in table.columns)


def _write(tree: exp.Expr, dialect: str) -> str:
    writer_class = _writer_class(dialect)
    # Unless it raises, sqlglot leaves out what it cannot write.
    writer = writer_class(dialect=dialect, normalize_functions="lower", unsupported_level=ErrorLevel.RAISE)
    try:
        return writer.generate(tree, copy=False)
    except UnsupportedError as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise QueryRefused(f"{DIALECTS[dialect].title} cannot run this query: {cause}.") from None


@cache
def _writer_class(dialect: str) -> type[Generator]:
    """The dialect's generator, changed to quote every name.

    What sqlglot read as a name must not be a keyword to the engine, or several words.
    """
    base = Dialect.get_or_raise(dialect).generator_class
    features = DIALECTS[dialect]
    changes: dict[str, object] = {"identifier_sql": lambda _, node: enclosed(node.name, features.quote)}
    if features.is_server:
        # Its warehouse replaces each `:name` with the driver's own mark.
        changes["TRANSFORMS"] = {**base.TRANSFORMS, exp.Placeholder: lambda _, node: f":{node.name}"}
    return type(f"Quoting{base.__name__}", (base,), changes)
