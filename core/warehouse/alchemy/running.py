"""Any database that SQLAlchemy reaches. A subclass says how to make it read-only, stop it and read its errors."""

import asyncio
from abc import abstractmethod
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from core.errors import AskwellError
from core.sql.csv_text import BOM, csv_line
from core.sql.grant import Checked, Parameter
from core.sql.results import Heading, Result
from core.sql.values import infer_kind, to_cell
from core.warehouse.alchemy.binding import Statement, bind
from core.warehouse.alchemy.catalog_facts import FactRows, reflected_facts
from core.warehouse.alchemy.reflection import Reflection
from core.warehouse.base import Derivation, Limits, Table, Warehouse
from core.warehouse.bounds import bounded_export, take_rows
from core.warehouse.derivations import derivations_from
from core.warehouse.keys import with_resolved_keys
from core.warehouse.threads import Stop, in_thread

Values = Sequence[object]
Rows = Generator[Values, None, None]

BATCH_ROWS = 200
MOST_CONNECTIONS = 16


class AlchemyWarehouse(Warehouse):
    """Describes, runs and exports through a SQLAlchemy engine, on at most `MOST_CONNECTIONS` at once."""

    always_formats = False  # The driver reads `%%` as `%` even when there are no parameters.
    other_errors: tuple[type[Exception], ...] = (MemoryError, OverflowError)  # besides those of the DB-API

    def __init__(self, engine: Engine, limits: Limits) -> None:
        self._engine = engine
        self._limits = limits
        self._turns = asyncio.Semaphore(MOST_CONNECTIONS)

    @abstractmethod
    def _guarded(self, connection: Connection, stop: Stop, seconds: float) -> AbstractContextManager[None]:
        """Within the block the connection only reads, and keeps to the limits."""

    @abstractmethod
    def _explain(self, error: BaseException) -> AskwellError:
        """What one of the driver's errors means."""

    def _derivation_facts(self, connection: Connection, tables: Collection[Table]) -> FactRows:
        """What the catalog says of how these tables and functions are made."""
        return reflected_facts(connection, tables)

    def _open(self) -> Connection:
        return self._engine.connect()

    def _bound(self, value: Parameter) -> object:
        """A parameter's value, in a type that the driver takes."""
        return value

    def _cursor(self, driver: Any) -> Any:
        return driver.cursor()

    def _stream(self, cursor: Any, statement: Statement, seconds: float) -> Rows:
        """Run a statement and yield its rows. Closing the generator ends the query.

        The cursor has its description once this has given a row or ended.
        """
        try:
            cursor.execute(*statement)
            while batch := cursor.fetchmany(BATCH_ROWS):
                yield from batch
        except BaseException:
            with suppress(Exception):
                cursor.close()
            raise

    def _names(self, cursor: Any) -> list[str]:
        """The names of the result's columns."""
        return [name for name, *_ in cursor.description]

    def _cancel(self, driver: Any, cursor: Any) -> None:
        """Stop the running query, from another thread. The DB-API has no way, but most drivers have one of these."""
        if cancel := getattr(cursor, "cancel", None) or getattr(driver, "cancel", None):
            cancel()

    async def describe(self, keys: Collection[str] | None = None) -> tuple[Table, ...]:
        seconds = self._limits.export_seconds if keys is None else self._limits.query_seconds

        def read(stop: Stop) -> tuple[Table, ...]:
            with self._connection(stop, seconds) as connection:
                return with_resolved_keys(Reflection(connection, self._explain).tables(keys, stop))

        return await in_thread(read, seconds, "List fewer tables.")

    async def derivations(self, tables: Collection[Table]) -> dict[str, Derivation]:
        def read(stop: Stop) -> dict[str, Derivation]:
            with self._connection(stop, self._limits.query_seconds) as connection:
                return derivations_from(self._derivation_facts(connection, tables), tables)

        async with self._turns:
            return await in_thread(read, self._limits.query_seconds, "List fewer views.")

    async def run(self, query: Checked, max_rows: int) -> Result:
        def fetch(stop: Stop) -> Result:
            with self._rows(query, stop, self._limits.query_seconds) as (names, stream):
                rows, truncated = take_rows(stream, max_rows)
            kinds = [infer_kind(row[position] for row in rows) for position in range(len(names))]
            cells = tuple(tuple(map(to_cell, row)) for row in rows)
            return Result(tuple(map(Heading, names, kinds)), cells, truncated)

        async with self._turns:
            return await in_thread(fetch, self._limits.query_seconds)

    async def export(self, query: Checked, path: Path) -> int:
        def write(stop: Stop) -> int:
            count = 0
            with (
                self._rows(query, stop, self._limits.export_seconds) as (names, stream),
                path.open("w", encoding="utf-8", newline="") as file,
            ):
                file.write(BOM + csv_line(names))
                for row in stream:
                    file.write(csv_line(map(to_cell, row)))
                    count += 1
                    if count % BATCH_ROWS == 0:
                        stop.check()
            return count

        async with self._turns:
            return await bounded_export(write, path, self._limits)

    async def close(self) -> None:
        await asyncio.to_thread(self._engine.dispose)

    @contextmanager
    def _connection(self, stop: Stop, seconds: float) -> Iterator[Connection]:
        """Open a guarded connection, and turn the driver's errors into ours.

        The driver's own error is dropped, as it may name the server and would reach the log.
        """
        errors: tuple[type[Exception], ...] = (self._engine.dialect.loaded_dbapi.Error, *self.other_errors)
        try:
            with self._open() as connection, self._guarded(connection, stop, seconds):
                yield connection
        except DBAPIError as error:
            raise self._explain(error.orig or error) from None
        except errors as error:
            raise self._explain(error) from None

    @contextmanager
    def _rows(self, query: Checked, stop: Stop, seconds: float) -> Iterator[tuple[list[str], Iterator[Values]]]:
        """Start a query, and give the names of its columns and a stream of its rows."""
        # Straight to the driver: only its cursor can be cancelled, and SQLAlchemy finds placeholders inside strings.
        with self._connection(stop, seconds) as connection:
            values = {name: self._bound(value) for name, value in query.parameters.items()}
            statement = bind(query, values, connection.dialect.paramstyle, always_formats=self.always_formats)
            driver = connection.connection.driver_connection
            cursor = self._cursor(driver)
            with (
                stop.through_network(lambda: self._cancel(driver, cursor)),
                closing(self._stream(cursor, statement, seconds)) as rows,
            ):
                first = list(islice(rows, 1))
                stop.check()
                yield self._names(cursor), map(tuple, chain(first, rows))
