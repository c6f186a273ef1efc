"""A database's tables, as SQLAlchemy reads them from its catalog."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection, inspect, types
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.exc import DBAPIError, NoSuchTableError, UnreflectableTableError

from core.errors import AskwellError, QueryFailed
from core.sql.results import Kind
from core.warehouse.base import Column, ForeignKey, Table
from core.warehouse.keys import table_key
from core.warehouse.threads import Stop

_KINDS: Mapping[type, Kind] = {
    types.Boolean: Kind.BOOLEAN,
    types.Integer: Kind.INTEGER,
    types.Float: Kind.FLOAT,
    types.Numeric: Kind.DECIMAL,
    types.DateTime: Kind.TIMESTAMP,
    types.Date: Kind.DATE,
    types.String: Kind.TEXT,
}
# On these, a database's schemas belong together, and every unique constraint has an index.
_ONE_DATABASE = ("postgresql", "sqlite")
_INDEXED = (*_ONE_DATABASE, "mysql", "mariadb")

warnings.filterwarnings("ignore", "Did not recognize type")  # Such a column can still be read.


class Reflection:
    """Reads tables, columns and keys over one connection."""

    def __init__(self, connection: Connection, explain: Callable[[BaseException], AskwellError]) -> None:
        self._inspector = inspect(connection)
        self._dialect = connection.dialect
        self._explain = explain
        url = connection.engine.url
        named = self._inspector.default_schema_name or url.query.get("schema") or url.database
        self._default = self._stored(str(named or ""))

    def tables(self, keys: Collection[str] | None, stop: Stop) -> Iterator[Table]:
        """Describe the tables with these keys, or all of them.

        The others are only named, which is enough to suggest one for a misspelt key.
        """
        keys = None if keys is None else {key.lower() for key in keys}
        for schema in self._schemas(keys):
            for name in self._names(schema):
                stop.check()
                table = Table(self._key(schema, name), self._stored(schema), self._stored(name), ())
                if keys is None or table.key.lower() in keys:
                    table = self._described(table, schema, name)
                yield table

    def _schemas(self, keys: Collection[str] | None) -> list[str]:
        """The schemas to look in: those that the keys name, or with no keys those that belong to the database."""
        found = {self._stored(name): name for name in self._inspector.get_schema_names()}
        if keys is not None:
            wanted = {self._default.lower()}
            for key in keys:
                schema, _, _ = key.partition(".")
                wanted.add(schema)
        elif self._default in found and self._dialect.name not in _ONE_DATABASE:
            wanted = {self._default.lower()}
        else:
            wanted = {name.lower() for name in found} - {"information_schema"}
        return [name for stored, name in found.items() if stored.lower() in wanted]

    def _names(self, schema: str) -> list[str]:
        names = self._inspector.get_table_names(schema)
        for listing in ("get_view_names", "get_materialized_view_names", "get_foreign_table_names"):
            if hasattr(self._inspector, listing):  # Only PostgreSQL has foreign tables.
                with suppress(NotImplementedError):
                    names = names + getattr(self._inspector, listing)(schema)
        return list(dict.fromkeys(names))

    def _described(self, table: Table, schema: str, name: str) -> Table:
        """The table with its columns, comment and keys, or with the reason why it cannot be read."""
        inspector = self._inspector
        try:
            table = replace(table, columns=tuple(map(self._column, inspector.get_columns(name, schema))))
        except (NoSuchTableError, UnreflectableTableError):
            return replace(table, problem="This cannot be read: it is gone, or refers to something that is.")
        except DBAPIError as error:
            if isinstance(problem := self._explain(error.orig or error), QueryFailed):
                return replace(table, problem=f"This cannot be read: {problem}")
            raise
        with suppress(NotImplementedError):
            table = replace(table, comment=inspector.get_table_comment(name, schema)["text"] or "")
        primary = tuple(inspector.get_pk_constraint(name, schema).get("constrained_columns") or ())
        unique = (primary, *self._unique(schema, name))
        return replace(table, primary_key=primary, unique=unique, foreign_keys=tuple(self._foreign_keys(schema, name)))

    def _foreign_keys(self, schema: str, name: str) -> Iterator[ForeignKey]:
        for key in self._inspector.get_foreign_keys(name, schema):
            target = self._key(key["referred_schema"] or self._default, key["referred_table"])
            yield ForeignKey(tuple(key["constrained_columns"]), target, tuple(key["referred_columns"]))

    def _unique(self, schema: str, name: str) -> Iterator[tuple[str, ...]]:
        """The columns of each unique index that covers every row, and has no expression in it."""
        if self._dialect.name not in _INDEXED:
            return
        for index in self._inspector.get_indexes(name, schema, include_auto_indexes=True):
            is_partial = any(option.endswith("_where") for option in index.get("dialect_options", {}))
            if index["unique"] and not is_partial and all(index["column_names"]):
                yield tuple(filter(None, index["column_names"]))

    def _column(self, column: ReflectedColumn) -> Column:
        declared = getattr(column["type"], "data_type", column["type"])  # A domain is as good as its type.
        kind = next((kind for family, kind in _KINDS.items() if isinstance(declared, family)), Kind.OTHER)
        type_name = "ANY" if isinstance(declared, types.NullType) else declared.compile(self._dialect)
        return Column(self._stored(column["name"]), type_name, kind, column.get("comment") or "")

    def _key(self, schema: str, name: str) -> str:
        return table_key(self._stored(schema), self._stored(name), self._default)

    def _stored(self, name: str) -> str:
        """A name as the database stores it. SQLAlchemy gives Snowflake's and Oracle's ORDERS as `orders`."""
        return str(self._dialect.denormalize_name(name) if self._dialect.requires_name_normalize else name)
