"""Where the reader of data files meets a warehouse, for folders and uploads alike."""

import sys
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from core.files.reader import FileReader, FoundTable
from core.sql.duckdb_text import parquet_rows
from core.warehouse.base import Column, Limits
from core.warehouse.duckdb.cells import kind_of
from core.warehouse.duckdb.instances import new_instance


def file_reader(limits: Limits, scratch: Path, unpacked_bytes: int = sys.maxsize) -> FileReader:
    """A reader of data files that keeps within a warehouse's limits."""
    connect = partial(new_instance, "UTC", limits.memory_mb, scratch)
    return FileReader(connect, limits.memory_mb, unpacked_bytes)


def columns_of(sheet: FoundTable, connection: DuckDBPyConnection) -> tuple[Column, ...]:
    """The columns of a sheet that has been read, with their types and comments."""
    shape = connection.execute(f"DESCRIBE FROM {parquet_rows(sheet.parquet)}").fetchall()
    return tuple(Column(name, type, kind_of(type), sheet.comments.get(name, "")) for name, type, *_ in shape)
