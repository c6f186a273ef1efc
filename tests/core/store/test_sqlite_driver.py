"""The driver skips trips to its thread, which must never leave a lock held or a write half made."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import exc

from core.settings import Settings
from core.store import sqlite_driver
from core.store.database import Store, state_url
from core.store.tables import periods


@pytest.fixture
async def store():
    Settings().home.mkdir()
    store = Store(Settings())
    await store.open()
    yield store
    await store.close()


async def add(store, *keys):
    async with store.write() as transaction:
        for key in keys:
            await transaction.execute(periods.insert(), key=key)


async def stored_keys(store):
    return [row.key for row in await store.all(periods.select())]


async def test_a_write_that_fails_halfway_is_rolled_back(store):
    with pytest.raises(exc.IntegrityError):
        await add(store, "twice", "twice")
    await add(store, "once")
    assert await stored_keys(store) == ["once"]


async def test_a_write_that_is_cancelled_while_it_waits_leaves_no_row_and_no_lock(store):
    with closing(sqlite3.connect(state_url(Settings()).database)) as other:
        other.execute("BEGIN IMMEDIATE")
        waiting = asyncio.create_task(add(store, "cancelled"))
        await asyncio.sleep(0.1)
        waiting.cancel()
        await asyncio.sleep(0.1)
    with pytest.raises(asyncio.CancelledError):
        await waiting
    await add(store, "later")
    assert await stored_keys(store) == ["later"]


async def test_a_rollback_waits_for_a_cancelled_statement_that_has_yet_to_begin_its_transaction(store):
    path = state_url(Settings()).database
    async with sqlite_driver.connect(path, isolation_level="IMMEDIATE", check_same_thread=False) as connection:
        with closing(sqlite3.connect(path)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(connection.cursor().execute("INSERT INTO periods (key) VALUES ('x')"), 0.1)
            rolling_back = asyncio.create_task(connection.rollback())
            await asyncio.sleep(0.1)
        await rolling_back
        assert list(await connection.execute_fetchall("SELECT key FROM periods")) == []
