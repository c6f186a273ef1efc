"""The one reader of data files, for folders and uploads. Whatever is not Parquet becomes Parquet, by the CSV rules."""

import json
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from core.files.csv_reader import convert
from core.files.notes import Misread, Note
from core.files.parquet import NOT_PARQUET, TOO_LARGE, check_parquet, column_names, is_parquet
from core.files.stopping import StopSignal

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls")
SUFFIXES = (".csv", ".tsv", ".parquet", *WORKBOOKS)


@dataclass(frozen=True)
class FoundTable:
    """One table of a file, or why it is none."""

    parquet: Path
    name: str = ""  # only in a workbook
    columns: tuple[str, ...] = ()
    comments: Mapping[str, str] = field(default_factory=dict)  # by column name
    header_line: int = 1
    notes: tuple[Note, ...] = ()
    problem: str = ""
    problem_column: str = ""  # the one that `problem` names, if any


@dataclass(frozen=True)
class Contents:
    """The tables of one file."""

    sheets: tuple[FoundTable, ...]
    hidden_sheets: tuple[str, ...] = ()  # which were not read


@dataclass(frozen=True)
class FileReader:
    """Turns a CSV, TSV, Excel or Parquet file into tables."""

    connect: Callable[[], DuckDBPyConnection]  # opens an empty database
    memory_mb: int
    unpacked_bytes: int = sys.maxsize  # the most that a compressed file may come to

    def read(self, source: Path, work: Path, stop: StopSignal) -> Contents:
        """Read a file, writing its tables into `work`. A file that cannot be read gives one sheet, which says why."""
        try:
            if is_parquet(source):
                with self.connect() as connection, stop.through(connection.interrupt):
                    check_parquet(connection, source, self.unpacked_bytes)
                return Contents((FoundTable(source),))
            if is_workbook(source):
                return self._read_workbook(source, work, stop)
        except Misread as error:
            return Contents((FoundTable(source, problem=str(error)),))
        return Contents((self._read_csv(source, work / "table.parquet", stop),))

    def open_parquet(self, source: Path) -> FoundTable:
        """A Parquet file as it is, without reading its rows."""
        try:
            with self.connect() as connection:
                return FoundTable(source, columns=column_names(connection, source))
        except duckdb.Error:
            return FoundTable(source, problem=NOT_PARQUET)

    def _read_csv(
        self, source: Path, target: Path, stop: StopSignal, numeric: Collection[int] | None = None
    ) -> FoundTable:
        try:
            with self.connect() as connection, stop.through(connection.interrupt):
                converted = convert(connection, source, target, stop, numeric)
                columns = column_names(connection, target)
        except Misread as error:
            return FoundTable(target, problem=str(error), problem_column=error.column)
        return FoundTable(target, "", columns, converted.comments, converted.header_line, converted.notes)

    def _read_workbook(self, source: Path, work: Path, stop: StopSignal) -> Contents:
        workbook = self._unpack(source, work, stop)
        if "problem" in workbook:
            raise Misread(workbook["problem"])
        if not workbook["sheets"]:
            raise Misread("it has no visible sheet that holds anything.")

        sheets = []
        for number, unpacked in enumerate(workbook["sheets"]):
            target = work / f"sheet{number}.parquet"
            if "problem" in unpacked:
                sheets.append(FoundTable(target, unpacked["name"], problem=unpacked["problem"]))
                continue
            sheet = self._read_csv(work / unpacked["csv"], target, stop, unpacked["numeric"])
            notes = sheet.notes
            if workbook["has_hidden_rows"]:
                notes += (Note("rows that the workbook hides or filters out are counted too"),)
            sheets.append(replace(sheet, name=unpacked["name"], notes=notes))
        return Contents(tuple(sheets), tuple(workbook["hidden_sheets"]))

    def _unpack(self, source: Path, work: Path, stop: StopSignal) -> Any:
        """Run `excel_cells` as a process of its own, and return what it found."""
        script = Path(__file__).with_name("excel_cells.py")
        arguments = [script, source, work, self.unpacked_bytes, self.memory_mb * 10**6]
        command = [sys.executable, "-P", *map(str, arguments)]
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


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


def place_of(file: str, sheet: str) -> str:
    """Name a table's origin for a message: `sheet May of stock.xlsx`."""
    return f"sheet {sheet} of {file}" if sheet else file
