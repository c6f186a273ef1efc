"""aiosqlite, with one trip to its thread for each statement.

aiosqlite makes a trip for every call, so a lone SELECT takes five: cursor, execute, fetchall, close and rollback.
The trips cost more than the query does. Only `execute` can wait for the disk or a lock, so only it needs one.
"""

import sqlite3
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import aiosqlite

ROWS_PER_FETCH = 64  # aiosqlite's default, which it uses only to iterate over a cursor


def connect(database: str, **options: Any) -> aiosqlite.Connection:
    """Stands in for `aiosqlite.connect`. The options must include `check_same_thread=False`, as SQLAlchemy's do."""
    connection = _Connection(partial(sqlite3.connect, database, **options), ROWS_PER_FETCH)
    connection._thread.daemon = True  # As SQLAlchemy would have it, so that a connection left open cannot delay exit.
    return connection


class _Connection(aiosqlite.Connection):
    # Calls that have not returned a result. One that was cancelled may still be running, so it stays counted.
    _unfinished = 0

    @property
    def is_idle(self) -> bool:
        """Whether the thread has certainly nothing in hand, so that the event loop may touch the connection."""
        return self._unfinished == 0

    async def _execute(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._unfinished += 1
        try:
            result = await super()._execute(fn, *args, **kwargs)  # type: ignore[no-untyped-call]
        except sqlite3.Error:
            self._unfinished -= 1
            raise
        self._unfinished -= 1
        return result

    def cursor(self) -> "_Cursor":  # type: ignore[override]
        return _Cursor(self, self._conn.cursor())

    async def rollback(self) -> None:
        if self.is_idle and not self.in_transaction:
            return
        await super().rollback()


class _Cursor(aiosqlite.Cursor):
    """Fetches a statement's rows on the same trip that runs it."""

    _conn: _Connection
    _rows: Iterable[sqlite3.Row] = ()

    async def execute(self, sql: str, parameters: Any = ()) -> "_Cursor":
        self._rows = await self._conn._execute(lambda: self._cursor.execute(sql, parameters).fetchall())
        return self

    async def fetchall(self) -> Iterable[sqlite3.Row]:
        rows, self._rows = self._rows, ()
        return rows

    async def close(self) -> None:
        if self._conn.is_idle:
            self._cursor.close()
        else:
            await super().close()
