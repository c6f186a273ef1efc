"""A folder of data files as a warehouse. Each file's stem is a table, and each sheet where a workbook has several."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from sqlglot import exp

from core.errors import Unavailable
from core.files.reader import NOT_PARQUET, SUFFIXES, WORKBOOKS, FileReader, Sheet, is_parquet, place_of
from core.phrases import listed
from core.sql.duckdb_text import identifier, parquet_rows
from core.sql.grant import Checked
from core.sql.results import Result
from core.warehouse.base import Limits, Table
from core.warehouse.duck import DuckWarehouse
from core.warehouse.duck_instances import SharedInstance, new_instance
from core.warehouse.file_cache import FileCache
from core.warehouse.file_tables import columns_of
from core.warehouse.files import digest, file_version, unreachable
from core.warehouse.threads import Stop, in_thread

_IGNORED = re.compile(r"^\.|^~\$|[\ud800-\udfff]")  # hidden, Office's locks, and names that are not Unicode
_TOO_SLOW = "Large files are quicker as Parquet."

Source = tuple[Path, Sheet]


class Folder(DuckWarehouse):
    def __init__(self, path: Path, timezone: str, limits: Limits, scratch: Path) -> None:
        super().__init__(path, timezone, limits, scratch)
        reader = FileReader(partial(new_instance, "UTC", limits.memory_mb, scratch), limits.memory_mb)
        self._cache = FileCache(scratch / "tables" / digest(str(path)), reader)

    async def describe(self, keys: Collection[str] | None = None) -> tuple[Table, ...]:
        def read(stop: Stop) -> tuple[Table, ...]:
            self._cache.keep_only(self._files())
            with self._explained(), self._instance.cursor(self._version()) as cursor:
                sources = self._sources(None, stop)
                return (*(_table(cursor, *each) for each in sources.items()), *_split_up(keys or (), sources))

        return await in_thread(read, self._limits.export_seconds, _TOO_SLOW)

    async def run(self, query: Checked, max_rows: int) -> Result:
        # A large CSV that has changed may take longer to read than a query is given.
        await in_thread(lambda stop: self._sources(query, stop), self._limits.export_seconds, _TOO_SLOW)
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

    def _set_up(self, connection: DuckDBPyConnection) -> tuple[list[Path], list[str]]:
        return [self._cache.folder], [str(path) for path in self._files() if is_parquet(path)]

    @contextmanager
    def _cursor_for(self, query: Checked, instance: SharedInstance, stop: Stop) -> Iterator[DuckDBPyConnection]:
        sources = self._sources(query, stop)
        with instance.cursor(self._version()) as cursor, stop.through(cursor.interrupt):
            for name, source in sources.items():
                if problem := _add_view(cursor, name, source):
                    raise Unavailable(problem)
            yield cursor

    def _sources(self, query: Checked | None, stop: Stop) -> dict[str, Source]:
        """By table. Only a query's own files are opened, so the others cost nothing however many or broken they are."""
        names = {table.name.lower() for table in query.tree.find_all(exp.Table)} if query else None
        claims = defaultdict(list)  # by name in lower case, as DuckDB compares them
        for path in self._files():
            if names is None or any(_may_hold(path, name) for name in names):
                for sheet in self._sheets(path, stop):
                    name = "_".join([path.stem, *re.findall(r"\w+", sheet.name.lower())])
                    claims[name.lower()].append((name, path, sheet))
        sources = {}
        for rivals in claims.values():
            # A workbook is often kept beside its export.
            exports = [each for each in rivals if each[1].suffix.lower() not in WORKBOOKS]
            (name, path, sheet), *others = exports or rivals
            for _, other, twin in others[:1]:
                clash = f"{place_of(other.name, twin.name)} would be the same table. Rename or remove one of them."
                sheet = replace(sheet, problem=clash)
            if names is None or name.lower() in names:
                sources[name] = path, sheet
        return sources

    def _sheets(self, path: Path, stop: Stop) -> list[Sheet]:
        stop.check()
        if is_parquet(path):
            return [Sheet(path)]
        try:
            with self._explained():
                return self._cache.get(path, stop)
        except OSError as error:
            return [Sheet(path, problem=f"{error.strerror}. Tell whoever runs Askwell.")]


def _may_hold(path: Path, table: str) -> bool:
    stem = path.stem.lower()
    return table == stem or (path.suffix.lower() in WORKBOOKS and table.startswith(f"{stem}_"))


def _table(cursor: DuckDBPyConnection, name: str, source: Source) -> Table:
    problem = _add_view(cursor, name, source)
    return Table(name, "main", name, () if problem else columns_of(source[1], cursor), problem=problem)


def _split_up(keys: Collection[str], sources: dict[str, Source]) -> Iterator[Table]:
    """For a space that lists a workbook by its stem, perhaps from before it got a second sheet."""
    for key in set(keys) - sources.keys():
        if names := [name for name, (path, _) in sources.items() if path.stem == key]:
            problem = f"That workbook has several sheets. List the ones that you want: {listed(names, 10)}."
            yield Table(key, "main", key, (), problem=problem)


def _add_view(cursor: DuckDBPyConnection, name: str, source: Source) -> str:
    """Make the file a table for this cursor alone, or say why it cannot be."""
    path, sheet = source
    problem = sheet.problem
    try:
        if not problem:
            cursor.execute(f"CREATE TEMP VIEW {identifier(name)} AS FROM {parquet_rows(sheet.parquet)}")
    except (duckdb.InterruptException, duckdb.OutOfMemoryException):
        raise
    except duckdb.Error:
        problem = NOT_PARQUET
    return problem and f"I cannot read {place_of(path.name, sheet.name)}: {problem}"
