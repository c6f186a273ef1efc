"""A DuckDB file as a warehouse."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace

import duckdb
from duckdb import DuckDBPyConnection

from core.errors import Unavailable
from core.sql.duckdb_text import identifier, literal
from core.sql.grant import Checked
from core.warehouse.base import Column, Derivation, ForeignKey, Table
from core.warehouse.derivations import derivations_from
from core.warehouse.driver_messages import short_message
from core.warehouse.duckdb.cells import kind_of
from core.warehouse.duckdb.instances import AllowedPaths, SharedInstance
from core.warehouse.duckdb.running import DuckWarehouse
from core.warehouse.keys import table_key, with_resolved_keys
from core.warehouse.local_files import LOCK_WAIT_SECONDS, LOCKED, UNREADABLE, database_version
from core.warehouse.threads import Stop, in_thread

_CATALOG = "askwell_data"  # A schema with its catalog's name is ambiguous, so this one is unlikely.
_OURS = f"WHERE database_name = '{_CATALOG}'"
_LOCK_SIGNS = ("Could not set lock", "file handle conflict", "already open")  # DuckDB gives these no code.
_LOCK_RETRY_SECONDS = 0.2

# DuckDB writes a lambda as `(lambda x: x + 1)`, which sqlglot cannot parse. Only its body reads anything.
_TABLE_FACTS = r"""
SELECT 'view', schema_name, view_name, '', regexp_replace(sql, '\(lambda [\w, ]+: ', '(', 'g')
FROM duckdb_views() WHERE database_name = $catalog
UNION ALL
SELECT 'formula', schema_name, table_name, column_name, generation_expression
FROM duckdb_columns() WHERE database_name = $catalog AND is_generated
"""
_FUNCTION_FACTS = """
SELECT 'function', schema_name, function_name, '', if(function_type = 'macro', 'SELECT ', '') || macro_definition
FROM duckdb_functions() WHERE database_name = $catalog
"""


class _Locked(Exception):
    """Another program has the file open for writing."""


class DuckFile(DuckWarehouse):
    """A DuckDB file, attached read-only while there are queries to run."""

    async def describe(self, keys: Collection[str] | None = None) -> tuple[Table, ...]:
        def read(stop: Stop) -> tuple[Table, ...]:
            with self._explained(), self._cursor(self._instance, stop) as cursor:
                return with_resolved_keys([*_tables(cursor), *self._views(cursor)])

        return await in_thread(read, self._limits.query_seconds)

    async def derivations(self, tables: Collection[Table]) -> dict[str, Derivation]:
        def read(stop: Stop) -> dict[str, Derivation]:
            sql = _TABLE_FACTS
            if any(table.is_function for table in tables):  # Listing the functions is the slow part.
                sql = f"{_TABLE_FACTS} UNION ALL {_FUNCTION_FACTS}"
            with self._explained(), self._cursor(self._instance, stop) as cursor:
                return derivations_from(cursor.execute(sql, {"catalog": _CATALOG}).fetchall(), tables)

        return await in_thread(read, self._limits.query_seconds)

    def _version(self) -> str:
        return database_version(self._path, ".wal")

    def _set_up(self, connection: DuckDBPyConnection) -> AllowedPaths:
        try:
            connection.execute(f"ATTACH {literal(self._path)} AS {_CATALOG} (TYPE duckdb, READ_ONLY)")
        except duckdb.Error as error:
            if any(sign in str(error) for sign in _LOCK_SIGNS):
                raise _Locked from error
            raise Unavailable(UNREADABLE) from error
        schemas = connection.execute(f"SELECT schema_name FROM duckdb_schemas() {_OURS} ORDER BY schema_name <> 'main'")
        # Built-ins come first, or a macro named like one could read a table that is not listed.
        own_schemas = [f"{_CATALOG}.{identifier(schema)}" for (schema,) in schemas.fetchall()]
        self._search_path = ",".join(["system.main", *own_schemas])
        return AllowedPaths()

    def _cursor_for(
        self, query: Checked, instance: SharedInstance, stop: Stop
    ) -> AbstractContextManager[DuckDBPyConnection]:
        return self._cursor(instance, stop)

    @contextmanager
    def _cursor(self, instance: SharedInstance, stop: Stop) -> Iterator[DuckDBPyConnection]:
        """A cursor on the file. If another program is writing to it, this waits for a few seconds."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        with ExitStack() as stack:
            while True:
                try:
                    cursor = stack.enter_context(instance.cursor(self._version()))
                    break
                except _Locked as error:
                    if time.monotonic() > deadline:
                        raise Unavailable(LOCKED) from error
                    stop.check(after_seconds=_LOCK_RETRY_SECONDS)
            with stop.through(cursor.interrupt):
                yield cursor.execute(f"SET search_path = {literal(self._search_path)}")

    def _views(self, cursor: DuckDBPyConnection) -> Iterator[Table]:
        """Describe each view afresh, since the catalog only remembers what it looked like when it was made."""
        views = cursor.execute(f"SELECT schema_name, view_name, comment FROM duckdb_views() {_OURS}").fetchall()
        known = _columns(cursor) if views else {}
        for schema, name, comment in views:
            view = Table(table_key(schema, name, "main"), schema, name, (), comment or "")
            comments = {column.name: column.comment for column in known.get((schema, name), ())}
            try:
                shape = cursor.execute(f"DESCRIBE FROM {identifier(schema)}.{identifier(name)}").fetchall()
            except duckdb.PermissionException:
                yield replace(view, problem="This view reads other files, which is not allowed. Make it a table.")
            except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
                yield replace(view, problem=f"This view does not run: {short_message(error, self._path)}")
            else:
                columns = (
                    Column(column, type_name, kind_of(type_name), comments.get(column, ""))
                    for column, type_name, *_ in shape
                )
                yield replace(view, columns=tuple(columns))


def _columns(cursor: DuckDBPyConnection) -> dict[tuple[str, str], list[Column]]:
    """The columns of every table and view, by its schema and name."""
    columns = defaultdict(list)
    for schema, table, name, type_name, comment in cursor.execute(
        f"SELECT schema_name, table_name, column_name, data_type, comment FROM duckdb_columns() {_OURS} "
        "ORDER BY column_index"
    ).fetchall():
        columns[schema, table].append(Column(name, type_name, kind_of(type_name), comment or ""))
    return columns


def _tables(cursor: DuckDBPyConnection) -> Iterator[Table]:
    columns = _columns(cursor)
    unique, foreign = defaultdict(list), defaultdict(list)
    for schema, table, constraint, names, target, references in cursor.execute(
        "SELECT schema_name, table_name, constraint_type, constraint_column_names, referenced_table, "
        f"referenced_column_names FROM duckdb_constraints() {_OURS} "
        "AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY') "
        "ORDER BY constraint_type <> 'PRIMARY KEY', constraint_index"
    ).fetchall():
        if constraint == "FOREIGN KEY":
            key = ForeignKey(tuple(names), table_key(schema, target, "main"), tuple(references))
            foreign[schema, table].append(key)
        else:
            unique[schema, table].append(tuple(names))
    for schema, name, comment in cursor.execute(
        f"SELECT schema_name, table_name, comment FROM duckdb_tables() {_OURS}"
    ).fetchall():
        yield Table(
            key=table_key(schema, name, "main"),
            schema=schema,
            name=name,
            columns=tuple(columns[schema, name]),
            comment=comment or "",
            unique=tuple(unique[schema, name]),
            foreign_keys=tuple(foreign[schema, name]),
        )
