"""Work that a process does once, but that a test run would do again for each of its thousands of tests."""

from functools import cache

import duckdb
import typer
from sqlalchemy.ext.asyncio import create_async_engine

_connect_to_duckdb = duckdb.connect

# Typer's test runner would build every command from its function's signature at each call.
built_command = cache(typer.main.get_command)


class StatementCache(dict):
    """SQLAlchemy's compiled statements, shared by engines of one kind.

    SQLAlchemy's keys begin with the engine's own dialect object, so each new engine would compile everything again.
    """

    def get(self, key):
        return super().get(self._for_any_engine(key))

    def __setitem__(self, key, compiled):
        super().__setitem__(self._for_any_engine(key), compiled)

    @staticmethod
    def _for_any_engine(key):
        dialect, *statement = key
        return type(dialect), *statement


_statements = StatementCache()


def engine_with_shared_statements(url, **options):
    """Stands in for `create_async_engine`."""
    return create_async_engine(url, execution_options={"compiled_cache": _statements}, **options)


def duckdb_on_one_thread(database=None, *, config=None, **options):
    """Stands in for `duckdb.connect`. On a few rows, handing work to other threads costs more than the work does."""
    config = config or {}
    if database:  # All connections to one file must have the same settings, and some are made outside a test.
        return _connect_to_duckdb(database, config=config, **options)
    return _connect_to_duckdb(config={"threads": 1} | config, **options)


async def no_chores(_chores):
    """Stands in for `Chores.tick`."""
