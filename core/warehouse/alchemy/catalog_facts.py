"""Asks a database's catalog for the facts from which `core.warehouse.derivations` works."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import BindParameter, Connection, bindparam, inspect, text
from sqlalchemy.exc import SQLAlchemyError

from core.warehouse.base import Table
from core.warehouse.derivations import CatalogFact, FactKind

FactRows = Iterable[Sequence[Any]]  # each with the fields of a `CatalogFact`


def reflected_facts(connection: Connection, tables: Collection[Table]) -> FactRows:
    """The views that SQLAlchemy can name, with their SQL if it has it. For engines with no query of ours."""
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
            catalog, _, _ = (connection.engine.url.database or "").partition("/")
            yield CatalogFact(FactKind.VIEW, table.schema, table.name, catalog, sql)


def catalog_rows(connection: Connection, sql: str, tables: Collection[Table]) -> Sequence[Sequence[Any]]:
    """Run a catalog query, in which `:schemas` and `:names` are those of the tables."""
    lists = {"schemas": {table.schema for table in tables}, "names": {table.name for table in tables}}
    bound: list[BindParameter[Any]] = [
        bindparam(name, sorted(values), expanding=True) for name, values in lists.items() if f":{name}" in sql
    ]
    return connection.execute(text(sql).bindparams(*bound)).all()
