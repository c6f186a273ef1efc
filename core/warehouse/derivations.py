"""Reads from a database's catalog how its views, functions and generated columns are made."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, Connection, bindparam, inspect, text
from sqlalchemy.exc import SQLAlchemyError
from sqlglot import exp

from core.errors import QueryRefused
from core.sql.syntax import statements
from core.warehouse.base import Derivation, Table


class FactKind(StrEnum):
    VIEW = "view"
    FUNCTION = "function"
    FORMULA = "formula"
    RELATIVE = "relative"


class Fact(NamedTuple):
    """One row of the statements below."""

    kind: str
    schema: str
    name: str
    detail: str | None  # a view's catalog, a formula's column, or a relative's schema
    text: str | None  # the SQL if it can be read, or a relative's name


# DuckDB writes a lambda as `(lambda x: x + 1)`, which sqlglot cannot parse. Only its body reads anything.
DUCKDB_TABLES = r"""
SELECT 'view', schema_name, view_name, '', regexp_replace(sql, '\(lambda [\w, ]+: ', '(', 'g')
FROM duckdb_views() WHERE database_name = $catalog
UNION ALL
SELECT 'formula', schema_name, table_name, column_name, generation_expression
FROM duckdb_columns() WHERE database_name = $catalog AND is_generated
"""
DUCKDB_FUNCTIONS = """
SELECT 'function', schema_name, function_name, '', if(function_type = 'macro', 'SELECT ', '') || macro_definition
FROM duckdb_functions() WHERE database_name = $catalog
"""
_POSTGRES = """
WITH RECURSIVE named AS (
    SELECT c.oid, n.nspname::text AS schema, c.relname::text AS name, c.relkind
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
), asked AS (
    SELECT * FROM named WHERE name IN :names
), above AS (
    SELECT oid, oid AS relative FROM asked
    UNION SELECT oid, inhparent FROM above JOIN pg_inherits ON inhrelid = relative
), below AS (
    SELECT oid, oid AS relative FROM asked
    UNION SELECT oid, inhrelid FROM below JOIN pg_inherits ON inhparent = relative
)
SELECT 'view', schema, name, '', pg_get_viewdef(oid) FROM asked WHERE relkind IN ('v', 'm')
UNION ALL
SELECT 'formula', schema, name, attname::text, pg_get_expr(adbin, adrelid)
FROM asked JOIN pg_attribute ON attrelid = asked.oid JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE attgenerated <> ''
UNION ALL
SELECT 'relative', asked.schema, asked.name, named.schema, named.name
FROM (TABLE above UNION TABLE below) AS pair JOIN asked USING (oid) JOIN named ON named.oid = relative
WHERE relative <> asked.oid
UNION ALL
SELECT 'function', '', proname::text, '', CASE WHEN lanname = 'sql' THEN prosrc END
FROM pg_proc JOIN pg_language ON pg_language.oid = prolang WHERE lower(proname) IN :names
"""
_MYSQL = """
SELECT 'view', table_schema, table_name, '', view_definition FROM information_schema.views
WHERE table_schema IN :schemas AND table_name IN :names
UNION ALL
SELECT 'formula', table_schema, table_name, column_name, generation_expression FROM information_schema.columns
WHERE table_schema IN :schemas AND table_name IN :names AND generation_expression <> ''
UNION ALL
SELECT 'function', '', routine_name, '',
    IF(routine_definition LIKE 'RETURN %', CONCAT('SELECT', MID(routine_definition, 7)), '')
FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND routine_name IN :names
"""
_TRINO = """
SELECT 'view', table_schema, table_name, table_catalog, view_definition FROM information_schema.views
WHERE table_schema IN :schemas AND table_name IN :names
UNION ALL
SELECT 'view', schema_name, name, catalog_name, definition FROM system.metadata.materialized_views
WHERE catalog_name = current_catalog AND schema_name IN :schemas AND name IN :names
"""
# A virtual table, such as a full-text index, can show another table's content, and has no query to read.
_SQLITE_VIEWS = """
SELECT 'view', 'main', name, '', sql FROM sqlite_master
WHERE coalesce(rootpage, 0) = 0 AND type <> 'trigger' AND name IN :names
"""
_SQLITE_GENERATED = """
SELECT t.name, c.name, t.sql FROM sqlite_master AS t, pragma_table_xinfo(t.name) AS c
WHERE t.type = 'table' AND t.rootpage > 0 AND t.name IN :names AND c.hidden IN (2, 3)
"""


def derivations_from(rows: Iterable[Sequence[Any]], tables: Collection[Table]) -> dict[str, Derivation]:
    """Gather the facts about each table. A function gets those of its namesakes in every schema."""
    about: defaultdict[tuple[str, str] | str, list[Fact]] = defaultdict(list)
    for fact in map(Fact._make, rows):
        about[fact.name.lower() if fact.kind == FactKind.FUNCTION else (fact.schema, fact.name)].append(fact)
    found = {table.key: about[table.name if table.is_function else (table.schema, table.name)] for table in tables}
    return {key: _derivation(facts) for key, facts in found.items() if facts}


def _derivation(facts: list[Fact]) -> Derivation:
    return Derivation(
        queries=tuple(sorted(fact.text or "" for fact in facts if fact.kind in (FactKind.VIEW, FactKind.FUNCTION))),
        formulas={fact.detail or "": fact.text or "*" for fact in facts if fact.kind == FactKind.FORMULA},
        relatives=frozenset((fact.detail or "", fact.text or "") for fact in facts if fact.kind == FactKind.RELATIVE),
        catalog=next((fact.detail or "" for fact in facts if fact.kind == FactKind.VIEW), ""),
    )


def postgres_facts(connection: Connection, tables: Collection[Table]) -> Iterable[Sequence[Any]]:
    # With no schema on the path, PostgreSQL writes out the schema of all that is not built in.
    connection.exec_driver_sql("SELECT pg_catalog.set_config('search_path', '', true)")
    return _rows(connection, _POSTGRES, tables)


def mysql_facts(connection: Connection, tables: Collection[Table]) -> Iterable[Sequence[Any]]:
    return _rows(connection, _MYSQL, tables)


def trino_facts(connection: Connection, tables: Collection[Table]) -> Iterable[Sequence[Any]]:
    return _rows(connection, _TRINO, tables)


def sqlite_facts(connection: Connection, tables: Collection[Table]) -> Iterable[Sequence[Any]]:
    yield from _rows(connection, _SQLITE_VIEWS, tables)
    for table, column, create in _rows(connection, _SQLITE_GENERATED, tables):
        yield Fact(FactKind.FORMULA, "main", table, column, _sqlite_formula(create, column))


def _sqlite_formula(create: str, column: str) -> str | None:
    """SQLite keeps a generated column's formula only inside its CREATE TABLE."""
    with suppress(QueryRefused):
        for definition in statements(create, "sqlite")[0].find_all(exp.ColumnDef):
            if definition.name == column and (computed := definition.find(exp.ComputedColumnConstraint)):
                return str(computed.this.sql("sqlite"))
    return None


def reflected_facts(connection: Connection, tables: Collection[Table]) -> Iterable[Sequence[Any]]:
    """For any other engine: the views that SQLAlchemy can name, with their SQL where it can give it."""
    inspector, dialect = inspect(connection), connection.dialect

    def reflected(name: str) -> str:
        return str(dialect.normalize_name(name) if dialect.requires_name_normalize else name)

    views: set[tuple[str, str]] = set()
    for schema in {reflected(table.schema) for table in tables if not table.is_function}:
        for listing in (inspector.get_view_names, inspector.get_materialized_view_names):
            with suppress(NotImplementedError):
                views |= {(schema, name) for name in listing(schema)}
    for table in tables:
        schema, name = reflected(table.schema), reflected(table.name)
        if (schema, name) in views:
            sql = None
            with suppress(NotImplementedError, SQLAlchemyError):
                sql = inspector.get_view_definition(name, schema)
            catalog = (connection.engine.url.database or "").partition("/")[0]
            yield Fact(FactKind.VIEW, table.schema, table.name, catalog, sql)


def _rows(connection: Connection, sql: str, tables: Collection[Table]) -> Sequence[Sequence[Any]]:
    lists = {"schemas": {table.schema for table in tables}, "names": {table.name for table in tables}}
    bound: list[BindParameter[Any]] = [
        bindparam(name, sorted(values), expanding=True) for name, values in lists.items() if f":{name}" in sql
    ]
    return connection.execute(text(sql).bindparams(*bound)).all()
