"""A full disk, and undoing an upgrade."""

import os
import re
import resource
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import NullPool, create_engine

from core.engine import Engine
from core.errors import Unavailable
from core.settings import Settings
from core.store.database import Store, state_url
from core.store.tables import periods
from core.store.upgrade import MIGRATIONS
from tests.support.operating import DEPLOYMENT, VERIFIED, fetch
from tests.support.postgres import POSTGRES, needs_postgres

on_postgres = pytest.mark.parametrize("kind_of_state", ["PostgreSQL"], indirect=True)


@contextmanager
def no_room():
    """The system refuses every write to a file, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


async def test_a_full_disk_fails_the_health_check_until_there_is_room(monitored, bot, clock, caplog):
    await bot.ask(VERIFIED)
    with no_room():
        status, causes = await fetch(monitored, "/healthz")
        _, metrics = await fetch(monitored, "/metrics")
    assert status == 503 and "cannot write: scratch (File too large)" in causes
    assert 'askwell_up{part="scratch"} 0.0' in metrics and "scratch cannot be written" in caplog.text
    if not POSTGRES:
        assert "cannot write: database (its disk is full" in causes
        assert caplog.text.count("The state database cannot be written") == 1
    clock.advance(31)
    assert await fetch(monitored, "/healthz") == (200, "ok")
    assert (await bot.ask(VERIFIED)).table


@needs_postgres
@on_postgres
@pytest.mark.usefixtures("kind_of_state")
async def test_a_database_that_has_become_read_only_says_so(clock):
    store = Store(Settings(), clock)
    await store.open()
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"ALTER DATABASE {state_url(Settings()).database} SET default_transaction_read_only = on")
    await store.close()
    with pytest.raises(Unavailable, match="read-only"):
        await store.try_writing()
    assert store.write_fault == "it is read-only"
    await store.close()


def whole_database():
    dump = subprocess.run(["pg_dump", os.environ["DATABASE_URL"]], capture_output=True, text=True, check=True).stdout
    return re.sub(r"\\(un)?restrict .*", "", dump)  # a key that is new in each dump


@needs_postgres
@on_postgres
@pytest.mark.usefixtures("kind_of_state")
@pytest.mark.parametrize("migration", ["0001", "0003"], ids=["0.1.0", "0.2.0"])
async def test_the_documented_restore_undoes_an_upgrade(migration, shop):
    back_up, restore = re.findall(r"```sh\n(.*?)```", DEPLOYMENT.partition("### PostgreSQL\n")[2], re.DOTALL)[:2]
    with create_engine(state_url(Settings()), poolclass=NullPool).begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, migration)
        connection.execute(periods.insert().values(key="from before"))
    before = whole_database()
    subprocess.run(["sh", "-ec", back_up], check=True)
    async with Engine(Settings()) as engine:
        await shop.apply(engine)
    upgraded = whole_database()

    dump = Path("askwell.dump").read_bytes()
    Path("askwell.dump").write_bytes(dump[: len(dump) // 2])
    assert subprocess.run(["sh", "-ec", restore], check=False).returncode != 0
    assert whole_database() == upgraded != before

    Path("askwell.dump").write_bytes(dump)
    subprocess.run(["sh", "-ec", restore], check=True)
    assert whole_database() == before
