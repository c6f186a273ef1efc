"""Where the reader of data files meets a warehouse, for folders and uploads alike."""

from duckdb import DuckDBPyConnection

from core.files.reader import Sheet
from core.sql.duckdb_text import parquet_rows
from core.warehouse.base import Column
from core.warehouse.duck_sql import kind_of


def columns_of(sheet: Sheet, connection: DuckDBPyConnection) -> tuple[Column, ...]:
    shape = connection.execute(f"DESCRIBE FROM {parquet_rows(sheet.parquet)}").fetchall()
    return tuple(Column(name, type, kind_of(type), sheet.comments.get(name, "")) for name, type, *_ in shape)
