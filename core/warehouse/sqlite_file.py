"""A SQLite file as a warehouse. Each query has a connection of its own, so no lock or old snapshot outlives it."""

import re
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import cast

from sqlalchemy import Connection, NullPool, create_engine

from core.errors import AskwellError, QueryFailed, Unavailable
from core.sql.clock import CONVERT_ZONE, convert_zone
from core.sql.grant import Parameter
from core.warehouse.alchemy import AlchemyWarehouse
from core.warehouse.base import Limits
from core.warehouse.bounds import out_of_memory
from core.warehouse.derivations import sqlite_facts
from core.warehouse.local_files import LOCK_WAIT_SECONDS, LOCKED, MISSING, UNREADABLE, database_version, short_message
from core.warehouse.threads import Stop, in_thread

_BEFORE_ROWS = re.compile(
    r"no such (column|table|function|window)|ambiguous column|wrong number of arguments|misuse of|"
    r"near .*: syntax error|incomplete input|unrecognized token"
)
_LOCKED = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED}
_UNREADABLE = {sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOTADB}
_UNREADABLE |= {sqlite3.SQLITE_READONLY}  # It needs recovery, or a log in a folder that we cannot write to.
_TOO_LARGE = {sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_FULL}

# Both concern details of a schema that we do not use.
warnings.filterwarnings("ignore", "Skipped unsupported reflection of expression-based|WARNING: SQL-parsed foreign key")


class SqliteFile(AlchemyWarehouse):
    dialect = "sqlite"
    _derivation_facts = staticmethod(sqlite_facts)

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
        driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(self._limits.memory_mb * 10**6 // 8, 10**9))
        driver.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        driver.text_factory = lambda raw: raw.decode(errors="replace")
        driver.create_function(CONVERT_ZONE, 3, convert_zone, deterministic=True)
        connection.exec_driver_sql("PRAGMA temp_store = FILE")
        connection.exec_driver_sql("PRAGMA query_only = ON")
        with stop.through(driver.interrupt):
            yield

    def _explain(self, error: BaseException) -> AskwellError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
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
