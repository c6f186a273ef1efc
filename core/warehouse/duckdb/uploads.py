"""A shared file on its way to being a table: read once into Parquet, then queried from a local copy."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from duckdb import DuckDBPyConnection

from core.files.notes import Note
from core.files.reader import FoundTable
from core.sql.duckdb_text import parquet_rows
from core.sql.grant import Checked
from core.warehouse.base import Column, Limits, Table
from core.warehouse.bounds import out_of_memory
from core.warehouse.duckdb.file_tables import columns_of, file_reader
from core.warehouse.duckdb.instances import AllowedPaths, SharedInstance
from core.warehouse.duckdb.running import DuckWarehouse
from core.warehouse.threads import Stop, in_thread


@dataclass(frozen=True)
class Parsed:
    """One table of a shared file, or why it is none."""

    sheet: str
    problem: str = ""
    rows: int = 0
    columns: tuple[Column, ...] = ()
    parquet: bytes | None = None
    header_line: int = 1
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Upload:
    """A shared file's table, ready to be queried from a copy on this machine."""

    id: str
    origin: str  # the file's name, and the sheet's where it has several
    table: Table
    copy: Path


@dataclass(frozen=True)
class ParsedFile:
    """The tables of a shared file."""

    tables: tuple[Parsed, ...]
    hidden_sheets: tuple[str, ...]


async def parse(suffix: str, content: bytes, limits: Limits, scratch: Path, unpacked_bytes: int) -> ParsedFile:
    """Read a shared file into tables. Nothing of it stays on the disk."""
    reader = file_reader(limits, scratch, unpacked_bytes)

    def parsed(sheet: FoundTable, is_one_of_several: bool) -> Parsed:
        name = sheet.name if is_one_of_several else ""
        if sheet.problem:
            return Parsed(name, sheet.problem)
        with reader.connect() as connection:
            [(rows,)] = connection.execute(f"SELECT count(*) FROM {parquet_rows(sheet.parquet)}").fetchall()
            columns = columns_of(sheet, connection)
        return Parsed(name, "", rows, columns, sheet.parquet.read_bytes(), sheet.header_line, sheet.notes)

    def read(stop: Stop) -> ParsedFile:
        folder = scratch / "reading"
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as work:
            source = Path(work, f"source{suffix}")
            source.write_bytes(content)
            contents = reader.read(source, Path(work), stop)
            tables = tuple(parsed(sheet, len(contents.sheets) > 1) for sheet in contents.sheets)
        return ParsedFile(tables, contents.hidden_sheets)

    try:
        return await in_thread(read, limits.export_seconds, "Share a smaller file, or one in Parquet.")
    except duckdb.OutOfMemoryException:
        raise out_of_memory(limits) from None


class UploadsAlone(DuckWarehouse):
    """Has no tables of its own. It runs queries on uploads for the spaces whose data is not in DuckDB."""

    async def describe(self, keys: object = None) -> tuple[Table, ...]:
        return ()

    def _version(self) -> str:
        return "uploads"

    def _set_up(self, connection: DuckDBPyConnection) -> AllowedPaths:
        return AllowedPaths()

    @contextmanager
    def _cursor_for(self, query: Checked, instance: SharedInstance, stop: Stop) -> Iterator[DuckDBPyConnection]:
        with instance.cursor(self._version()) as cursor, stop.through(cursor.interrupt):
            yield cursor
