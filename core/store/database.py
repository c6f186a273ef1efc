"""Connections to the state database: SQLite by default, PostgreSQL with DATABASE_URL."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import URL, CursorResult, Executable, Row, Table, event, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from core.errors import BadInput, Unavailable
from core.settings import Settings
from core.store.upgrade import upgrade

Record = Row[*tuple[Any, ...]]


@dataclass
class Transaction:
    connection: AsyncConnection
    after_commit: list[Callable[[], None]] = field(default_factory=list)

    async def execute(self, statement: Executable, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        return await self.connection.execute(statement, values)


class Store:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.now = clock
        url = state_url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            options: dict[str, Any] = {"connect_args": {"isolation_level": "IMMEDIATE", "timeout": 30}}
        else:
            options = {"connect_args": {"connect_timeout": 10}, "pool_pre_ping": True}
        self._engine = create_async_engine(url, hide_parameters=True, pool_size=8, max_overflow=0, **options)
        # SQLite takes one writer, and makes the others sleep. Queueing them here is much quicker.
        self._writer = asyncio.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            event.listen(self._engine.sync_engine, "connect", _prepare_sqlite)

    async def open(self) -> None:
        try:
            async with self._engine.begin() as connection:
                await connection.run_sync(upgrade)
        except DBAPIError as error:
            where = "ASKWELL_HOME" if self.is_sqlite else "DATABASE_URL"
            cause = str(error.orig).splitlines()[0]
            raise Unavailable(f"Askwell cannot open its state database: {cause}\nCheck {where}.") from None

    async def close(self) -> None:
        await self._engine.dispose()

    async def all(self, statement: Executable, **values: Any) -> Sequence[Record]:
        async with self._engine.connect() as connection:
            return (await connection.execute(statement, values)).all()

    async def first(self, statement: Executable, **values: Any) -> Record | None:
        return next(iter(await self.all(statement, **values)), None)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        async with self._writer, self._engine.begin() as connection:
            transaction = Transaction(connection)
            yield transaction
        for callback in transaction.after_commit:
            callback()

    async def scrub(self) -> None:
        """SQLite's log holds deleted rows until it is written back."""
        if self.is_sqlite:
            async with self.write() as transaction:
                await transaction.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can say what to do on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def upsert(self, table: Table, **values: Any) -> Executable:
        key = list(table.primary_key)
        return self.insert(table).values(values).on_conflict_do_update(index_elements=key, set_=values)


def state_url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite+aiosqlite", database=str(settings.home / "state.sqlite"))
    try:
        url = make_url(settings.database_url.get_secret_value())
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        pass
    raise BadInput("DATABASE_URL must look like postgres://user:password@host/database. Unset it to use SQLite.")


def _prepare_sqlite(connection: Any, _: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
