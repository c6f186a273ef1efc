"""The one reader of data files, for folders and uploads. Whatever is not Parquet becomes Parquet, by the CSV rules."""

import glob
import json
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from core.files.csv_layout import Misread
from core.files.csv_reader import convert
from core.files.stopping import StopSignal
from core.sql.duckdb_text import parquet_rows

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls")
SUFFIXES = (".csv", ".tsv", ".parquet", *WORKBOOKS)
NOT_PARQUET = "it is not a whole Parquet file. Export it again."
TOO_LARGE = "it is too large once unpacked. Remove the rows and columns that are not needed, and any stray cells."


@dataclass(frozen=True)
class Sheet:
    """One table of a file."""

    parquet: Path
    name: str = ""  # only where the file has several
    comments: Mapping[str, str] = field(default_factory=dict)
    header_line: int = 1
    problem: str = ""


@dataclass(frozen=True)
class Contents:
    sheets: tuple[Sheet, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class FileReader:
    connect: Callable[[], DuckDBPyConnection]
    memory_mb: int
    unpacked_bytes: int = sys.maxsize  # the most that a compressed file may come to

    def read(self, source: Path, work: Path, stop: StopSignal) -> Contents:
        """What is converted goes into `work`. A file that cannot be read gives one sheet, which says why."""
        try:
            if is_parquet(source):
                self._check_parquet(source, stop)
                return Contents((Sheet(source),))
            if source.suffix.lower() in WORKBOOKS:
                return self._workbook(source, work, stop)
        except Misread as error:
            return Contents((Sheet(source, problem=str(error)),))
        return Contents((self._converted(source, work / "table.parquet", stop),))

    def _converted(
        self, source: Path, target: Path, stop: StopSignal, name: str = "", numeric: Collection[int] | None = None
    ) -> Sheet:
        try:
            with self.connect() as connection, stop.through(connection.interrupt):
                return Sheet(target, name, *convert(connection, source, target, stop, numeric))
        except Misread as error:
            return Sheet(target, name, problem=str(error))

    def _workbook(self, source: Path, work: Path, stop: StopSignal) -> Contents:
        found, sheets = self._unpack(source, work, stop), []
        if "problem" in found or not found["sheets"]:
            raise Misread(found.get("problem", "it has no visible sheet that holds anything."))
        for number, sheet in enumerate(found["sheets"]):
            name, target = sheet["name"] if len(found["sheets"]) > 1 else "", work / f"sheet{number}.parquet"
            if "problem" in sheet:
                sheets.append(Sheet(target, name, problem=sheet["problem"]))
            else:
                sheets.append(self._converted(work / sheet["csv"], target, stop, name, sheet["numeric"]))
        return Contents(tuple(sheets), tuple(found["notes"]))

    def _unpack(self, source: Path, work: Path, stop: StopSignal) -> Any:
        arguments = source, work, self.unpacked_bytes, self.memory_mb * 10**6
        command = [sys.executable, "-P", str(Path(__file__).with_name("excel_cells.py")), *map(str, arguments)]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process,
            stop.through(process.kill),
        ):
            printed, complaint = process.communicate()
        stop.check()
        if process.returncode < 0 or "MemoryError" in complaint:
            raise Misread(TOO_LARGE)
        if process.returncode:
            raise Misread("it could not be unpacked. Open it, and save it as .xlsx or 'CSV UTF-8'.")
        return json.loads(printed)

    def _check_parquet(self, source: Path, stop: StopSignal) -> None:
        """Every page is read, so that damage shows now and not in some later answer."""
        with self.connect() as connection, stop.through(connection.interrupt):
            try:
                # Repeated values take no room even before compression, so each counts as a byte at least.
                size = "SELECT sum(greatest(total_uncompressed_size, num_values)) FROM parquet_metadata(?)"
                [(unpacked,)] = connection.execute(size, [glob.escape(str(source))]).fetchall()
                if (unpacked or 0) > self.unpacked_bytes:
                    raise Misread(TOO_LARGE)
                connection.execute(f"SELECT max(hash(*COLUMNS(*))) FROM {parquet_rows(source)}").fetchall()
            except (duckdb.InterruptException, duckdb.OutOfMemoryException):
                raise
            except duckdb.Error as error:
                raise Misread(NOT_PARQUET) from error


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def place_of(file: str, sheet: str) -> str:
    return f"sheet {sheet} of {file}" if sheet else file
