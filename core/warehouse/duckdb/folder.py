"""A folder of data files as a warehouse. Each file's stem is a table, and each sheet where a workbook has several."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection
from sqlglot import exp

from core.errors import Unavailable
from core.files.parquet import is_parquet
from core.files.reader import SUFFIXES, FoundTable
from core.sql.duckdb_text import identifier, parquet_rows
from core.sql.grant import Checked
from core.sql.results import Result
from core.warehouse.base import FileFacts, Limits, Table
from core.warehouse.digest import digest
from core.warehouse.duckdb.file_cache import FileCache
from core.warehouse.duckdb.file_tables import columns_of, file_reader
from core.warehouse.duckdb.folder_tables import FolderTable, KnownColumns, as_known, may_hold, tables_in
from core.warehouse.duckdb.instances import AllowedPaths, SharedInstance
from core.warehouse.duckdb.running import DuckWarehouse
from core.warehouse.local_files import file_version, unreachable
from core.warehouse.threads import Stop, in_thread

_IGNORED = re.compile(r"^\.|^~\$|[\ud800-\udfff]")  # hidden, Office's locks, and names that are not Unicode
_TOO_SLOW = "Large files are quicker as Parquet."


class Folder(DuckWarehouse):
    """Queries the files of a folder, and sees each new version of them."""

    def __init__(self, path: Path, timezone: str, limits: Limits, scratch: Path) -> None:
        super().__init__(path, timezone, limits, scratch)
        self._cache = FileCache(scratch / "tables" / digest(str(path)), file_reader(limits, scratch))
        self._known: KnownColumns = {}

    def known_as(self, columns: KnownColumns) -> "Folder":
        # The copy shares this one's cache and instances, and is closed with it.
        folder = copy(self)
        folder._known = columns
        return folder

    async def describe(self, keys: Collection[str] | None = None) -> tuple[Table, ...]:
        def read(stop: Stop) -> tuple[Table, ...]:
            files = self._files()
            self._cache.keep_only(files)
            sources = self._tables_in(files, stop)
            with self._explained(), self._instance.cursor(self._version()) as cursor:
                return tuple(self._table(cursor, source) for source in sources)

        return await in_thread(read, self._limits.export_seconds, _TOO_SLOW)

    async def run(self, query: Checked, max_rows: int) -> Result:
        # A large CSV that has changed may take longer to read than a query is given.
        await in_thread(lambda stop: self._tables_read_by(query, stop), self._limits.export_seconds, _TOO_SLOW)
        return await super().run(query, max_rows)

    def _files(self) -> list[Path]:
        try:
            paths = sorted(Path(entry) for entry in os.scandir(self._path) if entry.is_file())
        except OSError as error:
            raise unreachable(error) from error
        return [path for path in paths if path.suffix.lower() in SUFFIXES and not _IGNORED.search(path.name)]

    def _version(self) -> str:
        versions = []
        for path in self._files():
            with suppress(Unavailable):  # It went away just now.
                versions.append((path.name, file_version(path)))
        return digest(str(self._path), versions)

    def _set_up(self, connection: DuckDBPyConnection) -> AllowedPaths:
        parquet_files = [path for path in self._files() if is_parquet(path)]
        return AllowedPaths(folders=[self._cache.folder], files=parquet_files)

    @contextmanager
    def _cursor_for(self, query: Checked, instance: SharedInstance, stop: Stop) -> Iterator[DuckDBPyConnection]:
        sources = self._tables_read_by(query, stop)
        with instance.cursor(self._version()) as cursor, stop.through(cursor.interrupt):
            for source in sources:
                if source.sheet.problem_column:
                    # The file broke just now. Only the next dataset knows whether that column may be named.
                    raise Unavailable(f"I cannot read {source.place} any more. Ask again to learn why.")
                if source.sheet.problem:
                    raise Unavailable(source.problem)
                names = ", ".join(identifier(name) for name in self._column_names(source))
                rows = parquet_rows(source.sheet.parquet)
                cursor.execute(f"CREATE TEMP VIEW {identifier(source.name)} ({names}) AS FROM {rows}")
            yield cursor

    def _tables_read_by(self, query: Checked, stop: Stop) -> list[FolderTable]:
        """The tables that a query names. Other files are not opened, so they cost nothing however many or broken."""
        names = {table.name.lower() for table in query.tree.find_all(exp.Table)}
        files = [path for path in self._files() if any(may_hold(path, name) for name in names)]
        return [source for source in self._tables_in(files, stop) if source.name.lower() in names]

    def _tables_in(self, files: list[Path], stop: Stop) -> list[FolderTable]:
        return tables_in({path: self._sheets(path, stop) for path in files}, self._known)

    def _sheets(self, path: Path, stop: Stop) -> list[FoundTable]:
        stop.check()
        try:
            with self._explained():
                return self._cache.get(path, stop)
        except OSError as error:
            return [FoundTable(path, problem=f"{error.strerror}. Tell whoever runs Askwell.")]

    def _column_names(self, source: FolderTable) -> list[str]:
        return as_known(source.sheet.columns, self._known.get(source.name, ()))

    def _table(self, cursor: DuckDBPyConnection, source: FolderTable) -> Table:
        """The catalog's entry for a table, under the names that the space has for its columns."""
        sheet = source.sheet
        if sheet.problem:
            facts = FileFacts(source.place, problem_column=sheet.problem_column)
            return Table(source.name, "main", source.name, (), problem=source.problem, file=facts)

        spelling = dict(zip(sheet.columns, self._column_names(source), strict=True))
        columns = tuple(replace(column, name=spelling[column.name]) for column in columns_of(sheet, cursor))
        notes = tuple(replace(note, column=spelling.get(note.column, note.column)) for note in sheet.notes)
        return Table(source.name, "main", source.name, columns, file=FileFacts(source.place, notes))
