"""Connections to the state database: SQLite by default, PostgreSQL with DATABASE_URL."""

import asyncio
import logging
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import URL, CursorResult, Executable, Row, Table, event, exc, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from core.errors import BadInput, Unavailable
from core.settings import Settings
from core.store import sqlite_driver
from core.store.tables import periods
from core.store.upgrade import upgrade

log = logging.getLogger(__name__)

Record = Row[*tuple[Any, ...]]

OUTAGE = "Askwell cannot reach its state database. Try again in a moment."
DISK_FULL = "its disk is full"
READ_ONLY = "it is read-only"
DISK_FAULT = "its disk is full or failing"
# Why a database that can be reached cannot be written, by SQLite's result code or PostgreSQL's SQLSTATE.
WRITE_FAULTS: dict[object, str] = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: DISK_FAULT,
    sqlite3.SQLITE_READONLY: READ_ONLY,
    "53100": DISK_FULL,
    "58030": DISK_FAULT,
    "25006": READ_ONLY,  # as hosted databases become when their storage runs out
}
# On a full disk a small write may still find room, so a failure counts for this long whatever follows it.
WRITE_FAULT_SECONDS = 30
SQLITE_SYNCHRONOUS = "FULL"  # A question that was acknowledged must survive a power cut.
SQLITE_CONNECTION = {"isolation_level": "IMMEDIATE", "timeout": 30, "async_creator_fn": sqlite_driver.connect}
POOL_SIZE = 8
# Keepalives hold an idle connection open through firewalls, and notice a server that vanished without a word.
POSTGRES_CONNECTION = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 5,
    "tcp_user_timeout": 10_000,
}


class Interrupted(BaseException):
    """A job has lost the database or its lease. Like a cancellation, no handler can take this for a failed answer."""


@dataclass
class Transaction:
    """An open write. Its `after_commit` callbacks run only if it commits."""

    connection: AsyncConnection
    after_commit: list[Callable[[], None]] = field(default_factory=list)

    async def execute(self, statement: Executable, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        return await self.connection.execute(statement, values)


# A check that raises if a job has lost its lease, and so may write no more.
Fence = Callable[[Transaction], Awaitable[None]]
_fences: ContextVar[Sequence[Fence]] = ContextVar("fences", default=())


@contextmanager
def fenced(fence: Fence) -> Iterator[None]:
    """Run a job's code, so that each of its writes first passes the fence, and an outage raises Interrupted."""
    fences = [fence]
    token = _fences.set(fences)
    try:
        yield
    finally:
        fences.clear()  # A task that was started in here and lives on is no longer part of the job.
        _fences.reset(token)


def _write_fault(error: Exception) -> str | None:
    """Why a write failed, if the disk or the database's mode is to blame."""
    cause = getattr(error, "orig", None)
    if isinstance(cause, sqlite3.Error):
        primary_code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
        return WRITE_FAULTS.get(primary_code)
    return WRITE_FAULTS.get(getattr(cause, "sqlstate", None))


def _is_outage(error: Exception) -> bool:
    """Whether the database could not be reached, as opposed to refusing a faulty statement."""
    if isinstance(error, exc.OperationalError | exc.InterfaceError | exc.TimeoutError):
        return True
    return bool(getattr(error, "connection_invalidated", False))


class Store:
    """The state database. Read with `all` or `first`, and write inside `async with store.write()`."""

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.now = clock
        self._last_fault: str | None = None
        self._last_fault_at = 0.0
        url = state_url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        options: dict[str, Any] = {"hide_parameters": True, "pool_size": POOL_SIZE, "max_overflow": 0}
        self._writer: AbstractAsyncContextManager[None]
        if self.is_sqlite:
            self._engine = create_async_engine(url, connect_args=SQLITE_CONNECTION, **options)
            # SQLite takes one writer, and makes the others sleep. Queueing them here is much quicker.
            self._writer = asyncio.Lock()
            self._reader = self._engine
            event.listen(self._engine.sync_engine, "connect", _prepare_sqlite)
        else:
            self._engine = create_async_engine(url, connect_args=POSTGRES_CONNECTION, pool_pre_ping=True, **options)
            self._writer = nullcontext()
            # A lone read needs no BEGIN and ROLLBACK, which are round trips.
            self._reader = self._engine.execution_options(isolation_level="AUTOCOMMIT")
            event.listen(self._engine.sync_engine, "connect", _prepare_postgres)

    async def open(self) -> None:
        """Connect, and bring the schema up to date."""
        try:
            async with self._engine.begin() as connection:
                await connection.run_sync(upgrade)
        except exc.DBAPIError as error:
            where = "ASKWELL_HOME" if self.is_sqlite else "DATABASE_URL"
            cause = str(error.orig).splitlines()[0]
            raise Unavailable(f"Askwell cannot open its state database: {cause}\nCheck {where}.") from None

    async def close(self) -> None:
        await self._engine.dispose()

    async def all(self, statement: Executable, **values: Any) -> Sequence[Record]:
        with self._noticing_outage():
            async with self._reader.connect() as connection:
                result = await connection.execute(statement, values)
                return result.all()

    async def first(self, statement: Executable, **values: Any) -> Record | None:
        rows = await self.all(statement, **values)
        return rows[0] if rows else None

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        """Open a transaction, which commits at the end of the block. Wait on nothing slow inside it."""
        with self._noticing_outage():
            async with self._writer, self._engine.begin() as connection:
                transaction = Transaction(connection)
                for fence in _fences.get():
                    await fence(transaction)
                yield transaction
        for callback in transaction.after_commit:
            callback()

    @property
    def write_fault(self) -> str | None:
        """Why the database could not be written just now, if it could not."""
        return self._last_fault if self.now() < self._last_fault_at + WRITE_FAULT_SECONDS else None

    async def try_writing(self) -> None:
        """Commit a write that leaves nothing behind, so that `write_fault` is up to date."""
        key = f"probe:{secrets.token_hex(8)}"
        async with self.write() as transaction:
            await transaction.execute(periods.insert(), key=key)
            await transaction.execute(periods.delete().filter_by(key=key))

    @contextmanager
    def _noticing_outage(self) -> Iterator[None]:
        """Turn an outage or a full disk into Unavailable or, within a job, into Interrupted."""
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError) as error:
            failure = Interrupted if _fences.get() else Unavailable
            if fault := _write_fault(error):
                self._note_write_fault(fault)
                raise failure(f"Askwell cannot write to its state database: {fault}. Tell whoever runs it.") from error
            if _is_outage(error):
                raise failure(OUTAGE) from error
            raise

    def _note_write_fault(self, fault: str) -> None:
        if fault != self.write_fault:
            log.error("The state database cannot be written: %s. Work goes on when that is mended.", fault)
        self._last_fault = fault
        self._last_fault_at = self.now()

    async def scrub(self) -> None:
        """Empty SQLite's log, which holds deleted rows until it is written back."""
        if self.is_sqlite:
            async with self.write() as transaction:
                await transaction.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))

    async def back_up(self, target: Path) -> None:
        """Write a consistent copy of a SQLite state, even while the bot is writing."""
        if not self.is_sqlite:
            raise BadInput("The state is in PostgreSQL. Back it up with pg_dump, as docs/deployment.md shows.")
        try:
            target.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise BadInput(f"{target} cannot be written: {error.strerror}.") from None
        try:
            async with self._engine.connect() as connection:
                await connection.execute(text("VACUUM INTO :target"), {"target": str(target)})
        except exc.DBAPIError as error:
            target.unlink()
            raise Unavailable(f"The backup failed: {error.orig}.") from None

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can say what to do on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def upsert(self, table: Table, **values: Any) -> Executable:
        """An insert that replaces any row with the same primary key."""
        key = list(table.primary_key)
        return self.insert(table).values(values).on_conflict_do_update(index_elements=key, set_=values)


def state_url(settings: Settings) -> URL:
    """Where the state is: at DATABASE_URL, or else in a SQLite file under ASKWELL_HOME."""
    if not settings.database_url:
        return URL.create("sqlite+aiosqlite", database=str(settings.home / "state.sqlite"))
    try:
        url = make_url(settings.database_url.get_secret_value())
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
    except (exc.ArgumentError, ValueError):
        pass
    raise BadInput("DATABASE_URL must look like postgres://user:password@host/database. Unset it to use SQLite.")


def _prepare_postgres(connection: Any, _: object) -> None:
    # A replica that freezes in the middle of a transaction must not keep its locks from the others.
    connection.cursor().execute("SET idle_in_transaction_session_timeout = '30s'")
    connection.commit()


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute(f"PRAGMA synchronous = {SQLITE_SYNCHRONOUS}")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
