"""A folder of CSV and Parquet files as a warehouse. Each file's stem is a table."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from sqlglot import exp

from core.errors import Unavailable
from core.sql.grant import Checked
from core.sql.results import Result
from core.warehouse.base import Column, Limits, Table
from core.warehouse.csv_cache import CsvCache, Stored
from core.warehouse.duck import DuckWarehouse
from core.warehouse.duck_instances import SharedInstance, new_instance
from core.warehouse.duck_sql import identifier, kind_of, literal
from core.warehouse.files import digest, file_version, unreachable
from core.warehouse.threads import Stop, in_thread

_SUFFIXES = (".csv", ".tsv", ".parquet")
_IGNORED = re.compile(r"^\.|^~\$|[\ud800-\udfff]")  # hidden, Office's locks, and names that are not Unicode
_TOO_SLOW = "Large files are quicker as Parquet."


class Folder(DuckWarehouse):
    def __init__(self, path: Path, timezone: str, limits: Limits, scratch: Path) -> None:
        super().__init__(path, timezone, limits, scratch)
        self._cache = CsvCache(
            scratch / "tables" / digest(str(path)), lambda: new_instance("UTC", limits.memory_mb, scratch)
        )

    async def describe(self, keys: Collection[str] | None = None) -> tuple[Table, ...]:
        def read(stop: Stop) -> tuple[Table, ...]:
            files = self._files()
            self._cache.keep_only(path for paths in files.values() for path in paths)
            with self._explained(), self._instance.cursor(self._version()) as cursor:
                return tuple(self._table(cursor, paths, stop) for paths in files.values())

        return await in_thread(read, self._limits.export_seconds, _TOO_SLOW)

    async def run(self, query: Checked, max_rows: int) -> Result:
        # A large CSV that has changed may take longer to read than a query is given.
        await in_thread(lambda stop: self._sources(query, stop), self._limits.export_seconds, _TOO_SLOW)
        return await super().run(query, max_rows)

    def _files(self) -> dict[str, list[Path]]:
        """By table name in lower case, as DuckDB compares them."""
        files = defaultdict(list)
        try:
            for entry in sorted(os.scandir(self._path), key=lambda entry: entry.name):
                path = Path(entry)
                if path.suffix.lower() in _SUFFIXES and not _IGNORED.search(path.name) and entry.is_file():
                    files[path.stem.lower()].append(path)
        except OSError as error:
            raise unreachable(error) from error
        return files

    def _version(self) -> str:
        versions = []
        for paths in self._files().values():
            with suppress(Unavailable):  # It went away just now.
                versions += [(path.name, file_version(path)) for path in paths]
        return digest(str(self._path), versions)

    def _set_up(self, connection: DuckDBPyConnection) -> tuple[list[Path], list[str]]:
        parquet = [str(path) for paths in self._files().values() for path in paths if _is_parquet(path)]
        return [self._cache.folder], [*parquet, *map(glob.escape, parquet)]

    @contextmanager
    def _cursor_for(self, query: Checked, instance: SharedInstance, stop: Stop) -> Iterator[DuckDBPyConnection]:
        sources = self._sources(query, stop)
        with instance.cursor(self._version()) as cursor, stop.through(cursor.interrupt):
            for path, stored in sources.items():
                if problem := _add_view(cursor, path, stored):
                    raise Unavailable(problem)
            yield cursor

    def _sources(self, query: Checked, stop: Stop) -> dict[Path, Stored]:
        """Only the query's own files are opened, so the others cost nothing however many or broken they are."""
        names = {table.name.lower() for table in query.tree.find_all(exp.Table)}
        return {paths[0]: self._stored(paths, stop) for name, paths in self._files().items() if name in names}

    def _stored(self, paths: list[Path], stop: Stop) -> Stored:
        path, *others = paths
        if others:
            return Stored(path, problem=f"{others[0].name} would be the same table. Rename or remove one of them.")
        if _is_parquet(path):
            return Stored(path)
        try:
            with self._explained():
                return self._cache.get(path, stop)
        except OSError as error:
            return Stored(path, problem=f"{error.strerror}. Tell whoever runs Askwell.")

    def _table(self, cursor: DuckDBPyConnection, paths: list[Path], stop: Stop) -> Table:
        stop.check()
        name, stored = paths[0].stem, self._stored(paths, stop)
        table = Table(name, "main", name, ())
        if problem := _add_view(cursor, paths[0], stored):
            return replace(table, problem=problem)
        shape = cursor.execute(f"DESCRIBE FROM main.{identifier(name)}").fetchall()
        columns = (Column(row[0], row[1], kind_of(row[1]), stored.comments.get(row[0], "")) for row in shape)
        return replace(table, columns=tuple(columns))


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _add_view(cursor: DuckDBPyConnection, path: Path, stored: Stored) -> str:
    """Make the file a table for this cursor alone, or say why it cannot be."""
    if stored.problem:
        return f"I cannot read {path.name}: {stored.problem}"
    rows = f"read_parquet({literal(glob.escape(str(stored.parquet)))}, hive_partitioning = false)"
    try:
        cursor.execute(f"CREATE TEMP VIEW {identifier(path.stem)} AS FROM {rows}")
    except (duckdb.InterruptException, duckdb.OutOfMemoryException):
        raise
    except duckdb.Error:
        return f"I cannot read {path.name}: it is not a whole Parquet file. Export it again."
    return ""
