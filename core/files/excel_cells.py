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
from collections.abc import Iterator
from contextlib import suppress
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


class Unfit(Exception):
    pass


def unpack(source: Path, folder: Path, most_bytes: int) -> dict[str, Any]:
    notes = _inspect(source, most_bytes) if zipfile.is_zipfile(source) else []
    sheets = []
    # Given a path, the library would go by its suffix, which people change.
    with source.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        for number, about in enumerate(workbook.sheets_metadata):
            if about.visible != SheetVisibleEnum.Visible:
                notes.append(f"The hidden sheet {about.name} was not read.")
            elif about.typ == SheetTypeEnum.WorkSheet:
                sheet, target = workbook.get_sheet_by_name(about.name, load_merged_cells=True), folder / f"{number}.csv"
                try:
                    if (numeric := _write(sheet, target, most_bytes)) is not None:
                        sheets.append({"name": about.name, "csv": target.name, "numeric": numeric})
                except Unfit as error:
                    sheets.append({"name": about.name, "problem": str(error)})
                most_bytes -= target.stat().st_size
    return {"sheets": sheets, "notes": notes}


def _inspect(source: Path, most_bytes: int) -> list[str]:
    """What the library does not tell: the unpacked size, and where the stored values are not those that Excel shows."""
    with zipfile.ZipFile(source) as archive:
        if sum(member.file_size for member in archive.infolist()) > most_bytes:
            raise MemoryError

        def holds(part: str, pattern: bytes) -> bool:
            return any(re.search(pattern, archive.read(name)) for name in archive.namelist() if name.startswith(part))

        if holds("xl/workbook.xml", rb'fullCalcOnLoad="(1|true)"') and holds("xl/worksheets/", rb"<f[ >]"):
            raise Unfit("its formulas have not been calculated. Open it in a spreadsheet program and save it.")
        padded = holds("xl/styles.xml", rb'formatCode="00[-0\\ ]*"')
    return ["Leading zeros that come only from a cell's format are not part of its number."] * padded


def _write(sheet: CalamineSheet, target: Path, most_bytes: int) -> list[int] | None:
    """The columns in which no fraction was typed as text, or None when the sheet is empty."""
    spelled, width, is_empty = set(), 0, True
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for row in _rows(sheet):
            spelled |= {n for n, cell in enumerate(row) if type(cell) is str and _SPELLED_FRACTION.search(cell)}
            texts = [cell if type(cell) is str else _text(cell) for cell in row]
            width, is_empty = len(row), is_empty and not "".join(texts).strip()
            most_bytes -= writer.writerow(texts)
            if most_bytes < 0:
                raise MemoryError
    return None if is_empty else [n for n in range(width) if n not in spelled]


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """From A1, so that a line's number is its row's. A label that is merged over several rows goes to each."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1] if rows and left < len(rows[0]) else ():
                if isinstance(rows[top][left], int | float):
                    raise Unfit(
                        f"a number in row {top + 1} is merged over several rows, so it may count once or for each. "
                        "Unmerge it, and fill in the rows."
                    )
                row[left] = rows[top][left]
    return iter(rows)


def _text(cell: object) -> str:
    match cell:
        case float() if cell.is_integer() and abs(cell) < 1e18:
            return str(int(cell))
        case float():
            return f"{cell:.15g}"  # A spreadsheet shows 15 digits, and the rest is binary noise.
        case timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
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
