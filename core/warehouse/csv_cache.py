"""Each version of a CSV file is read once, and kept as Parquet."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from core.errors import Unavailable
from core.warehouse.csv_layout import Misread
from core.warehouse.csv_reader import convert
from core.warehouse.files import LOCKED, digest, file_version
from core.warehouse.threads import Stop

_READER_VERSION = 1  # Raise it when the rules for reading change, so that files are read again.


@dataclass(frozen=True)
class Stored:
    parquet: Path
    comments: Mapping[str, str] = field(default_factory=dict)
    problem: str = ""


class CsvCache:
    """Files appear by rename and the notes come last, so processes can share the folder and never see half a file."""

    def __init__(self, folder: Path, connect: Callable[[], DuckDBPyConnection]) -> None:
        self.folder = folder
        self._connect = connect
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def get(self, source: Path, stop: Stop) -> Stored:
        version = file_version(source)
        notes = self.folder / f"{digest(source.name)}-{digest(version, _READER_VERSION)}.json"
        parquet = notes.with_suffix(".parquet")
        lock = self._locks[source.name]
        while not lock.acquire(timeout=0.05):
            stop.check()
        try:
            if not notes.exists() or not (parquet.exists() or json.loads(notes.read_bytes()).get("problem")):
                self._fill(source, version, notes, stop)
            return Stored(parquet, **json.loads(notes.read_bytes()))
        finally:
            lock.release()

    def keep_only(self, sources: Iterable[Path]) -> None:
        """Data that was deleted from the folder should not live on here."""
        names = {digest(source.name) for source in sources}
        for path in self.folder.glob("*-*.*"):
            if path.name.partition("-")[0] not in names:
                path.unlink(missing_ok=True)

    def _fill(self, source: Path, version: str, notes: Path, stop: Stop) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.folder) as work:
            new_parquet, new_notes = Path(work, "table.parquet"), Path(work, "notes.json")
            try:
                with self._connect() as connection, stop.through(connection.interrupt):
                    new_notes.write_text(json.dumps({"comments": convert(connection, source, new_parquet, stop)}))
            except Misread as error:
                new_notes.write_text(json.dumps({"problem": str(error)}))
            if file_version(source) != version:
                raise Unavailable(LOCKED)
            if new_parquet.exists():
                new_parquet.replace(notes.with_suffix(".parquet"))
            new_notes.replace(notes)
        for path in self.folder.glob(f"{digest(source.name)}-*"):
            if path.stem != notes.stem:
                path.unlink(missing_ok=True)
