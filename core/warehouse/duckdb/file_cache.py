"""Each version of a CSV file or a workbook is read once, and kept as Parquet."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter

from core.errors import Unavailable
from core.files.parquet import is_parquet
from core.files.reader import FileReader, FoundTable
from core.warehouse.digest import digest
from core.warehouse.local_files import LOCKED, file_version
from core.warehouse.threads import Stop

_READER_VERSION = 6  # Raise it when the rules for reading change, so that files are read again.
_STOP_CHECK_SECONDS = 0.05
_SHEETS = TypeAdapter(list[FoundTable])


class FileCache:
    """Keeps a Parquet file for each sheet, and a JSON index that describes the sheets of each source.

    Files appear by rename and the index comes last, so processes can share the folder and never see half a file.
    """

    def __init__(self, folder: Path, reader: FileReader) -> None:
        self.folder = folder
        self._reader = reader
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._parquet: dict[Path, tuple[str, FoundTable]] = {}  # with the version that was opened

    def get(self, source: Path, stop: Stop) -> list[FoundTable]:
        """The tables of a file as it is now. It is read only if this version has not been."""
        version = file_version(source)
        if is_parquet(source):
            return [self._opened(source, version)]
        index = self.folder / f"{digest(source.name)}-{digest(version, _READER_VERSION)}.json"
        lock = self._locks[source.name]
        while not lock.acquire(timeout=_STOP_CHECK_SECONDS):
            stop.check()
        try:
            sheets = _SHEETS.validate_json(index.read_bytes()) if index.exists() else []
            if sheets and all(sheet.problem or sheet.parquet.exists() for sheet in sheets):
                return sheets
            return self._fill(source, version, index, stop)
        finally:
            lock.release()

    def keep_only(self, sources: Iterable[Path]) -> None:
        """Delete the copies of all other files, so that data which left the folder does not live on here."""
        names = {digest(source.name) for source in sources}
        for path in self.folder.glob("*-*.*"):
            source_digest, _, _ = path.name.partition("-")
            if source_digest not in names:
                path.unlink(missing_ok=True)

    def _opened(self, source: Path, version: str) -> FoundTable:
        """A Parquet file needs no copy. Only its columns are remembered."""
        opened_version, sheet = self._parquet.get(source, ("", None))
        if sheet is None or opened_version != version:
            sheet = self._reader.open_parquet(source)
            self._parquet[source] = version, sheet
        return sheet

    def _fill(self, source: Path, version: str, index: Path, stop: Stop) -> list[FoundTable]:
        """Read the source into the cache, and delete the copies of its earlier versions."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.folder) as work:
            read = self._reader.read(source, Path(work), stop).sheets
            if file_version(source) != version:
                raise Unavailable(LOCKED)
            kept = [replace(sheet, parquet=index.with_suffix(f".{n}.parquet")) for n, sheet in enumerate(read)]
            for new, sheet in zip(read, kept, strict=True):
                if not sheet.problem:
                    new.parquet.replace(sheet.parquet)
            new_index = Path(work, "index.json")
            new_index.write_bytes(_SHEETS.dump_json(kept))
            new_index.replace(index)
        for path in self.folder.glob(f"{digest(source.name)}-*"):
            if not path.name.startswith(index.stem):
                path.unlink(missing_ok=True)
        return kept
