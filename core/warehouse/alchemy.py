"""Any database that SQLAlchemy reaches. A subclass says how to make it read-only, stop it and read its errors."""

import asyncio
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection, Engine, Inspector, inspect, types
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.exc import DBAPIError

from core.errors import AskwellError, QueryFailed
from core.sql.csv_text import BOM, csv_line
from core.sql.grant import Checked, Parameter
from core.sql.results import Heading, Kind, Result
from core.sql.values import infer_kind, to_cell
from core.warehouse.base import Column, ForeignKey, Limits, Table, Warehouse
from core.warehouse.bounds import bounded_export, take_rows
from core.warehouse.keys import table_key, with_resolved_keys
from core.warehouse.threads import Stop, in_thread

_KINDS: Mapping[type, Kind] = {
    types.Boolean: Kind.BOOLEAN,
    types.Integer: Kind.INTEGER,
    types.Float: Kind.FLOAT,
    types.Numeric: Kind.DECIMAL,
    types.DateTime: Kind.TIMESTAMP,
    types.Date: Kind.DATE,
    types.String: Kind.TEXT,
}


class AlchemyWarehouse(Warehouse):
    def __init__(self, engine: Engine, limits: Limits) -> None:
        self._engine = engine
        self._limits = limits

    @abstractmethod
    def _guarded(self, connection: Connection, stop: Stop) -> AbstractContextManager[None]:
        """Within the block the connection only reads, keeps to the limits, and ends its query on `stop`."""

    @abstractmethod
    def _explain(self, error: BaseException) -> AskwellError:
        """What one of the driver's errors means."""

    @abstractmethod
    def _unique(self, inspector: Inspector, schema: str, name: str) -> list[tuple[str, ...]]:
        """The sets of columns, besides the primary key, that no two rows share."""

    def _bound(self, value: Parameter) -> object:
        return value

    async def describe(self) -> tuple[Table, ...]:
        def read(stop: Stop) -> tuple[Table, ...]:
            with self._connection(stop) as connection:
                inspector = inspect(connection)
                return with_resolved_keys(
                    self._table(inspector, schema, name)
                    for schema in inspector.get_schema_names()
                    for name in inspector.get_table_names(schema) + inspector.get_view_names(schema)
                )

        return await in_thread(read, self._limits.query_seconds)

    async def run(self, query: Checked, max_rows: int) -> Result:
        def fetch(stop: Stop) -> Result:
            with self._rows(query, stop) as (names, stream):
                rows, truncated = take_rows(stream, max_rows)
            columns = tuple(Heading(name, infer_kind(row[n] for row in rows)) for n, name in enumerate(names))
            return Result(columns, tuple(tuple(map(to_cell, row)) for row in rows), truncated)

        return await in_thread(fetch, self._limits.query_seconds)

    async def export(self, query: Checked, path: Path) -> int:
        def write(stop: Stop) -> int:
            count = 0
            with self._rows(query, stop) as (names, stream), path.open("w", encoding="utf-8", newline="") as file:
                file.write(BOM + csv_line(names))
                for row in stream:
                    file.write(csv_line(map(to_cell, row)))
                    count += 1
            return count

        return await bounded_export(write, path, self._limits)

    async def close(self) -> None:
        await asyncio.to_thread(self._engine.dispose)

    @contextmanager
    def _connection(self, stop: Stop) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection, self._guarded(connection, stop):
                yield connection
        except DBAPIError as error:
            raise self._explain(error.orig or error) from error
        except (MemoryError, OverflowError) as error:
            raise self._explain(error) from error

    @contextmanager
    def _rows(self, query: Checked, stop: Stop) -> Iterator[tuple[list[str], Iterator[tuple[object, ...]]]]:
        parameters = {name: self._bound(value) for name, value in query.parameters.items()}
        # Straight to the driver: SQLAlchemy's text() would also find placeholders inside strings.
        with (
            self._connection(stop) as connection,
            connection.exec_driver_sql(query.sql, parameters, {"stream_results": True}) as result,
        ):
            yield list(result.keys()), map(tuple, result)

    def _table(self, inspector: Inspector, schema: str, name: str) -> Table:
        default = inspector.default_schema_name or schema
        table = Table(table_key(schema, name, default), schema, name, ())
        try:
            columns = tuple(map(_column, inspector.get_columns(name, schema)))
        except DBAPIError as error:
            if isinstance(problem := self._explain(error.orig or error), QueryFailed):
                return replace(table, problem=f"This cannot be read: {problem}")
            raise
        primary = tuple(inspector.get_pk_constraint(name, schema)["constrained_columns"])
        return replace(
            table,
            columns=columns,
            comment=(inspector.dialect.supports_comments and inspector.get_table_comment(name, schema)["text"]) or "",
            unique=(primary, *self._unique(inspector, schema, name)),
            foreign_keys=tuple(
                ForeignKey(
                    tuple(key["constrained_columns"]),
                    table_key(key["referred_schema"] or default, key["referred_table"], default),
                    tuple(key["referred_columns"]),
                )
                for key in inspector.get_foreign_keys(name, schema)
            ),
        )


def _column(column: ReflectedColumn) -> Column:
    declared = column["type"]
    kind = next((kind for family, kind in _KINDS.items() if isinstance(declared, family)), Kind.OTHER)
    type_name = "ANY" if isinstance(declared, types.NullType) else str(declared)
    return Column(column["name"], type_name, kind, column.get("comment") or "")
