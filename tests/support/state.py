"""A SQLite state that is migrated once for the whole run, and copied for each test."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import NullPool, create_engine

from core.store.upgrade import upgrade


def copy_migrated_state(home):
    """Put an empty state with this release's schema in `home`, unless the test has put its own there."""
    target = home / "state.sqlite"
    if target.exists():
        return
    home.mkdir(mode=0o700, exist_ok=True)
    target.write_bytes(_migrated_file())


@cache
def _migrated_file():
    with TemporaryDirectory() as folder:
        path = Path(folder, "state.sqlite")
        database = create_engine(f"sqlite:///{path}", poolclass=NullPool)
        with database.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            upgrade(connection)
        return path.read_bytes()
