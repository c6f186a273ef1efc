"""Bring the state database to this release's schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from core.errors import Conflict

MIGRATIONS = Path(__file__).with_name("migrations")
MIGRATION_LOCK = 0x41534B57


def upgrade(connection: Connection) -> None:
    """Run the migrations that this database has not had yet."""
    known = sorted(_number_of(path) for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    stored = None
    if inspect(connection).has_table("alembic_version"):
        stored = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if stored == known[-1]:
        return
    if stored and stored not in known:
        raise Conflict("The state database was written by a newer Askwell. Upgrade Askwell to open it.")

    # Alembic is slow to import, and nearly every start has nothing for it to do.
    from alembic import command
    from alembic.config import Config

    # Processes that start together take turns.
    on_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN IMMEDIATE" if on_sqlite else f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")


def _number_of(migration: Path) -> str:
    """Such as "0002", for 0002_uploads.py."""
    number, _, _ = migration.name.partition("_")
    return number
