"""Writes a workbook's sheets as CSV files, and prints what it found as JSON.

It runs as a process of its own, because a sheet is held as a full grid: one stray cell far from the rest asks for
gigabytes, and a failed allocation ends the process. So it imports nothing of Askwell's.
"""

import csv
import json
import re
import resource
import sys
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

_SPELLED_FRACTION = re.compile(r"\d[.,]\d")
_PADDING = r"000[-0\\ ]*"  # a number format such as 00000 or 000-0000
_LARGEST_WHOLE = 1e18

Grid = list[list[Any]]


class Unfit(Exception):
    """A workbook or a sheet cannot be read with certainty."""


@dataclass(frozen=True)
class Traits:
    """What the library does not tell of an .xlsx file."""

    has_padded_numbers: bool = False
    has_hidden_rows: bool = False


def unpack(source: Path, folder: Path, most_bytes: int) -> dict[str, Any]:
    """Write each visible sheet that holds anything into `folder`, and describe the workbook."""
    traits = _inspect(source, most_bytes) if zipfile.is_zipfile(source) else Traits()
    sheets: list[dict[str, Any]] = []
    hidden_sheets = []
    # Given a path, the library would go by its suffix, which people change.
    with source.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        for number, about in enumerate(workbook.sheets_metadata):
            if about.visible != SheetVisibleEnum.Visible:
                hidden_sheets.append(about.name)
                continue
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            try:
                rows = _rows(workbook.get_sheet_by_name(about.name, load_merged_cells=True))
            except Unfit as error:
                sheets.append({"name": about.name, "problem": str(error)})
                continue
            if not any(_text(cell).strip() for row in rows for cell in row):
                continue
            if traits.has_padded_numbers:
                _pad_numbers(rows, source, about.name)
            target = folder / f"{number}.csv"
            _write(rows, target, most_bytes)
            most_bytes -= target.stat().st_size
            sheets.append({"name": about.name, "csv": target.name, "numeric": _numeric_columns(rows)})
    return {"sheets": sheets, "hidden_sheets": hidden_sheets, "has_hidden_rows": traits.has_hidden_rows}


def _inspect(source: Path, most_bytes: int) -> Traits:
    """Look inside the archive. Refuses one that is too large, or whose formulas have no results."""
    with zipfile.ZipFile(source) as archive:
        if sum(member.file_size for member in archive.infolist()) > most_bytes:
            raise MemoryError

        def holds(part: str, pattern: str) -> bool:
            members = [name for name in archive.namelist() if name.startswith(part)]
            return any(re.search(pattern.encode(), archive.read(name)) for name in members)

        if holds("xl/workbook.xml", 'fullCalcOnLoad="(1|true)"') and holds("xl/worksheets/", "<f[ >]"):
            raise Unfit("its formulas have not been calculated. Open it in a spreadsheet program and save it.")
        return Traits(
            has_padded_numbers=holds("xl/styles.xml", f'formatCode="{_PADDING}"'),
            has_hidden_rows=holds("xl/worksheets/", '<row [^>]*hidden="(1|true)"'),
        )


def _rows(sheet: CalamineSheet) -> Grid:
    """The cells from A1, so that a line's number is its row's. A label that is merged over rows goes to each."""
    rows: Grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    merged_ranges = []
    with suppress(MergedCellsNotSupported):
        merged_ranges = sheet.merged_cell_ranges

    for (top, left), (bottom, _) in merged_ranges:
        lower_rows = rows[top + 1 : bottom + 1]
        if not lower_rows or left >= len(rows[top]):
            continue
        label = rows[top][left]
        if isinstance(label, int | float):
            raise Unfit(
                f"a number in row {top + 1} is merged over several rows, so it may count once or for each. "
                "Unmerge it, and fill in the rows."
            )
        for row in lower_rows:
            row[left] = label
    return rows


def _pad_numbers(rows: Grid, source: Path, sheet_name: str) -> None:
    """Write 123 as 00123 where its format shows it so, since that is a code such as a postcode."""
    # Only this library gives a cell's format. It is slow to load and to run, so other workbooks are spared it.
    import openpyxl

    with source.open("rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet_name]
        sheet.reset_dimensions()  # Some programs record a wrong size.
        for row, formatted_row in zip(rows, sheet.iter_rows(), strict=False):
            for position, cell in enumerate(formatted_row[: len(row)]):
                digits = _text(row[position])
                if cell.data_type == "n" and digits.isdecimal() and re.fullmatch(_PADDING, cell.number_format or ""):
                    row[position] = digits.zfill(cell.number_format.count("0"))


def _write(rows: Grid, target: Path, most_bytes: int) -> None:
    with target.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for row in rows:
            most_bytes -= writer.writerow([_text(cell) for cell in row])
            if most_bytes < 0:
                raise MemoryError


def _numeric_columns(rows: Grid) -> list[int]:
    """The positions of the columns in which no fraction was typed as text."""
    numeric = []
    for position in range(len(rows[0])):
        texts = (row[position] for row in rows if isinstance(row[position], str))
        if not any(_SPELLED_FRACTION.search(text) for text in texts):
            numeric.append(position)
    return numeric


def _text(cell: object) -> str:
    match cell:
        case str():
            return cell
        case float() if cell.is_integer() and abs(cell) < _LARGEST_WHOLE:
            return str(int(cell))
        case float():
            return f"{cell:.15g}"  # A spreadsheet shows 15 digits, and the rest is binary noise.
        case timedelta():
            sign = "-" if cell.days < 0 else ""
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        case CellError():
            return cell.value
    return str(cell)


def main(source: str, folder: str, most_bytes: str, memory_bytes: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A dump would be a copy of the data.
    with suppress(ValueError):  # macOS sets no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (int(memory_bytes), int(memory_bytes)))
    try:
        found = unpack(Path(source), Path(folder), int(most_bytes))
    except Unfit as error:
        found = {"problem": str(error)}
    except PasswordError:
        found = {"problem": "it has a password. Save a copy without one."}
    except (CalamineError, zipfile.BadZipFile) as error:
        if "limit exceeded" in str(error):
            raise MemoryError from error
        found = {"problem": "it is not a whole Excel workbook. Open it, and save it as .xlsx or 'CSV UTF-8'."}
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
