"""A SQLite file as a warehouse. Each query has a connection of its own, so no lock or old snapshot outlives it."""

import re
import sqlite3
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import cast

from sqlalchemy import Connection, NullPool, create_engine
from sqlglot import exp

from core.errors import AskwellError, QueryFailed, QueryRefused, Unavailable
from core.sql.clock import CONVERT_ZONE, convert_zone
from core.sql.grant import Parameter
from core.sql.syntax import statements
from core.warehouse.alchemy.catalog_facts import FactRows, catalog_rows
from core.warehouse.alchemy.running import AlchemyWarehouse
from core.warehouse.base import Limits, Table
from core.warehouse.bounds import memory_share, out_of_memory
from core.warehouse.derivations import CatalogFact, FactKind
from core.warehouse.driver_messages import short_message
from core.warehouse.local_files import LOCK_WAIT_SECONDS, LOCKED, MISSING, UNREADABLE, database_version
from core.warehouse.threads import Stop, in_thread

_BEFORE_ROWS = re.compile(
    r"no such (column|table|function|window)|ambiguous column|wrong number of arguments|misuse of|"
    r"near .*: syntax error|incomplete input|unrecognized token"
)
_PRIMARY_CODE = 0xFF  # The higher bits of an error's code only refine it.
_LONGEST_VALUE_BYTES = 10**9  # SQLite's own limit
_LOCKED = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED}
_UNREADABLE = {sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOTADB}
_UNREADABLE |= {sqlite3.SQLITE_READONLY}  # It needs recovery, or a log in a folder that we cannot write to.
_TOO_LARGE = {sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_FULL}

# A virtual table, such as a full-text index, can show another table's content, and has no query to read.
_SQLITE_VIEWS = """
SELECT 'view', 'main', name, '', sql FROM sqlite_master
WHERE coalesce(rootpage, 0) = 0 AND type <> 'trigger' AND name IN :names
"""
_SQLITE_GENERATED = """
SELECT t.name, c.name, t.sql FROM sqlite_master AS t, pragma_table_xinfo(t.name) AS c
WHERE t.type = 'table' AND t.rootpage > 0 AND t.name IN :names AND c.hidden IN (2, 3)
"""

# Both concern details of a schema that we do not use.
warnings.filterwarnings("ignore", "Skipped unsupported reflection of expression-based|WARNING: SQL-parsed foreign key")


class SqliteFile(AlchemyWarehouse):
    """A SQLite file, opened read-only."""

    dialect = "sqlite"

    def __init__(self, path: Path, limits: Limits) -> None:
        self._path = path
        super().__init__(create_engine("sqlite://", creator=self._connect, poolclass=NullPool), limits)

    async def version(self) -> str:
        return await in_thread(lambda _: database_version(self._path, "-wal"), self._limits.query_seconds)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(f"{self._path.as_uri()}?mode=ro", uri=True, timeout=LOCK_WAIT_SECONDS)

    @contextmanager
    def _guarded(self, connection: Connection, stop: Stop, seconds: float) -> Iterator[None]:
        driver = cast(sqlite3.Connection, connection.connection.dbapi_connection)
        # SQLite's heap limit covers the whole process, Askwell's own state included. So instead, sorts go to disk
        # and no single value, such as a group_concat, may take more than a share of the memory.
        driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(memory_share(self._limits), _LONGEST_VALUE_BYTES))
        driver.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        driver.text_factory = lambda raw: raw.decode(errors="replace")
        driver.create_function(CONVERT_ZONE, 3, convert_zone, deterministic=True)
        connection.exec_driver_sql("PRAGMA temp_store = FILE")
        connection.exec_driver_sql("PRAGMA query_only = ON")
        with stop.through(driver.interrupt):
            yield

    def _derivation_facts(self, connection: Connection, tables: Collection[Table]) -> FactRows:
        yield from catalog_rows(connection, _SQLITE_VIEWS, tables)
        for table, column, create in catalog_rows(connection, _SQLITE_GENERATED, tables):
            yield CatalogFact(FactKind.FORMULA, "main", table, column, _sqlite_formula(create, column))

    def _explain(self, error: BaseException) -> AskwellError:
        code = getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE
        if code in _LOCKED:
            return Unavailable(LOCKED)
        if code in _UNREADABLE:
            return Unavailable(UNREADABLE if self._path.exists() else MISSING)
        if code in _TOO_LARGE or isinstance(error, MemoryError):
            return out_of_memory(self._limits)
        message = short_message(error, self._path)
        return QueryFailed(message, may_quote_data=not _BEFORE_ROWS.match(message))

    def _bound(self, value: Parameter) -> object:
        if isinstance(value, Decimal):
            return float(value)
        return str(value) if isinstance(value, date) else value


def _sqlite_formula(create: str, column: str) -> str | None:
    """Find a generated column's formula in its CREATE TABLE, the only place where SQLite keeps it."""
    with suppress(QueryRefused):
        for definition in statements(create, "sqlite")[0].find_all(exp.ColumnDef):
            if definition.name == column and (computed := definition.find(exp.ComputedColumnConstraint)):
                return str(computed.this.sql("sqlite"))
    return None
