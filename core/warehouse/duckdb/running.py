"""Running and exporting queries on DuckDB, whatever holds the tables."""

import asyncio
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from sqlglot import exp

from core.errors import AskwellError, QueryFailed, Unavailable
from core.sql.csv_text import BOM, csv_line
from core.sql.duckdb_text import literal
from core.sql.grant import Checked
from core.sql.results import Heading, Result
from core.sql.values import to_cell
from core.warehouse.base import Limits, Warehouse
from core.warehouse.bounds import bounded_export, out_of_memory, take_rows
from core.warehouse.driver_messages import short_message
from core.warehouse.duckdb.cells import kind_of, select_cells, select_fields
from core.warehouse.duckdb.instances import AllowedPaths, SharedInstance, lock_down, new_instance
from core.warehouse.local_files import UNREADABLE
from core.warehouse.threads import Stop, in_thread

_EXPORT_MEMORY_MB = 160


class DuckWarehouse(Warehouse):
    """Runs queries in a locked-down DuckDB instance. A subclass says where the tables come from."""

    dialect = "duckdb"

    def __init__(self, path: Path, timezone: str, limits: Limits, scratch: Path) -> None:
        self._path = path
        self._timezone = timezone
        self._limits = limits
        self._scratch = scratch
        self._instance = SharedInstance(lambda: self._connect(limits.memory_mb))
        # A long scan fills all the memory it is given with cache, so exports first try with little.
        self._lean = SharedInstance(lambda: self._connect(min(limits.memory_mb, _EXPORT_MEMORY_MB)))

    @abstractmethod
    def _version(self) -> str:
        """The token for `version`. This may block."""

    @abstractmethod
    def _set_up(self, connection: DuckDBPyConnection) -> AllowedPaths:
        """Give a new instance its data, and return the folders and files that it may open once locked down."""

    @abstractmethod
    def _cursor_for(
        self, query: Checked, instance: SharedInstance, stop: Stop
    ) -> AbstractContextManager[DuckDBPyConnection]:
        """A cursor on which the query's tables can be found."""

    async def version(self) -> str:
        return await in_thread(lambda _: self._version(), self._limits.query_seconds)

    async def run(self, query: Checked, max_rows: int) -> Result:
        def fetch(stop: Stop) -> Result:
            with self._explained(query), self._cursor_for(query, self._instance, stop) as cursor:
                names, types = _shape(cursor, query)
                cursor.execute(f"{select_cells(query.sql, types)} LIMIT {max_rows + 1}", dict(query.parameters))
                rows, truncated = take_rows(iter(cursor.fetchone, None), max_rows)
            columns = tuple(map(Heading, names, map(kind_of, types)))
            return Result(columns, tuple(tuple(map(to_cell, row)) for row in rows), truncated)

        return await in_thread(fetch, self._limits.query_seconds)

    async def export(self, query: Checked, path: Path) -> int:
        def write(stop: Stop) -> int:
            with self._explained(query):
                with suppress(duckdb.OutOfMemoryException), self._cursor_for(query, self._lean, stop) as cursor:
                    return _copy(cursor, query, path)
                with self._cursor_for(query, self._instance, stop) as cursor:
                    return _copy(cursor, query, path)

        return await bounded_export(write, path, self._limits)

    async def close(self) -> None:
        for instance in (self._instance, self._lean):
            await asyncio.to_thread(instance.close)

    def _connect(self, memory_mb: int) -> DuckDBPyConnection:
        connection = new_instance(self._timezone, memory_mb, self._scratch)
        try:
            allowed = self._set_up(connection)
            folders = [self._scratch / "exports", self._scratch / "uploads", *allowed.folders]
            lock_down(connection, AllowedPaths(folders, allowed.files))
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _explained(self, query: Checked | None = None) -> Iterator[None]:
        """Within the block, DuckDB's errors become ours."""
        try:
            yield
        except duckdb.Error as error:
            raise self._explain(error, query) from error

    def _explain(self, error: duckdb.Error, query: Checked | None) -> AskwellError:
        if isinstance(error, duckdb.OutOfMemoryException):
            return out_of_memory(self._limits)
        if "No space left" in str(error) and isinstance(error, duckdb.IOException):
            return Unavailable("The disk that I work on is full. Tell whoever runs Askwell.")
        if query is None or isinstance(error, duckdb.IOException | duckdb.SerializationException):
            return Unavailable(UNREADABLE)
        if isinstance(error, duckdb.PermissionException):
            return QueryFailed("The query needs a file outside this space's data.", may_quote_data=False)
        before_rows = isinstance(error, duckdb.BinderException | duckdb.ParserException | duckdb.CatalogException)
        # A pivot makes column names out of values, and the binder suggests column names.
        may_quote_data = not before_rows or query.tree.find(exp.Pivot) is not None
        return QueryFailed(short_message(error, self._path, self._scratch), may_quote_data=may_quote_data)


def _shape(cursor: DuckDBPyConnection, query: Checked) -> tuple[list[str], list[str]]:
    """The names and types of the result's columns, without running the query."""
    columns = cursor.execute(f"DESCRIBE {query.sql}", dict(query.parameters)).fetchall()
    names = [name.replace("count_star()", "count(*)") for name, *_ in columns]
    types = [type_name for _, type_name, *_ in columns]
    return names, types


def _copy(cursor: DuckDBPyConnection, query: Checked, path: Path) -> int:
    """Write the query's result to a CSV file, and return the number of rows."""
    names, types = _shape(cursor, query)
    parameters = dict(query.parameters)
    header = BOM + csv_line(names)  # DuckDB's own header would rename repeated columns.
    # Without PRESERVE_ORDER, threads interleave the rows of a sorted subquery.
    written = cursor.execute(
        f"COPY ({select_fields(query.sql, types)}) TO {literal(path)} (FORMAT csv, COMPRESSION none, "
        f"PRESERVE_ORDER true, USE_TMP_FILE false, HEADER false, PREFIX {literal(header)}, SUFFIX '\n')",
        parameters,
    ).fetchall()
    # A PIVOT that finds its own columns runs as several statements, which report no count.
    [(count,)] = written or cursor.execute(f"SELECT count(*) FROM (\n{query.sql}\n)", parameters).fetchall()
    if not count:
        path.write_bytes(header.encode())  # With no last row to end, the suffix made a blank one.
    return int(count)
