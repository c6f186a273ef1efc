"""Checks a Parquet file, which is then queried as it is."""

import glob
import re
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from core.files.notes import Misread
from core.sql.duckdb_text import parquet_rows

NOT_PARQUET = "it is not a whole Parquet file. Export it again."
TOO_LARGE = "it is too large once unpacked. Remove the rows and columns that are not needed, and any stray cells."


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def column_names(connection: DuckDBPyConnection, path: Path) -> tuple[str, ...]:
    return tuple(connection.sql(f"FROM {parquet_rows(path)}").columns)


def check_parquet(connection: DuckDBPyConnection, source: Path, most_bytes: int) -> None:
    """Refuse a file that is too large once unpacked. Every page is read, so that damage shows now and not later."""
    try:
        if _declared_bytes(connection, source) > most_bytes or _has_more_text(connection, source, most_bytes):
            raise Misread(TOO_LARGE)
        connection.execute(f"SELECT max(hash(*COLUMNS(*))) FROM {parquet_rows(source)}").fetchall()
    except duckdb.InterruptException:
        raise
    except duckdb.OutOfMemoryException as error:
        raise Misread(TOO_LARGE) from error
    except duckdb.Error as error:
        raise Misread(NOT_PARQUET) from error


def _declared_bytes(connection: DuckDBPyConnection, source: Path) -> int:
    # Repeated values take no room even before compression, so each counts as a byte at least.
    size = "SELECT coalesce(sum(greatest(total_uncompressed_size, num_values)), 0) FROM parquet_metadata(?)"
    [(declared,)] = connection.execute(size, [glob.escape(str(source))]).fetchall()
    return int(declared)


def _has_more_text(connection: DuckDBPyConnection, source: Path, most_bytes: int) -> bool:
    """Measure text as it is read, and stop at the limit. A long value is stored once however many rows hold it."""
    shape = connection.execute(f"DESCRIBE FROM {parquet_rows(source)}").fetchall()
    sizes = []
    for position, (_, type_name, *_) in enumerate(shape, 1):
        if type_name == "BLOB":
            sizes.append(f"coalesce(octet_length(#{position}), 0)")
        elif re.search("VARCHAR|BLOB|JSON|VARIANT", type_name):  # also inside a list or a struct
            sizes.append(f"coalesce(strlen(#{position}::VARCHAR), 0)")
    if not sizes:
        return False
    rows = f"SELECT list_sum([{', '.join(sizes)}]) AS size FROM {parquet_rows(source)}"
    so_far = f"SELECT sum(size) OVER (ROWS UNBOUNDED PRECEDING) AS size FROM ({rows})"
    return bool(connection.execute(f"FROM ({so_far}) WHERE size > {most_bytes} LIMIT 1").fetchall())
