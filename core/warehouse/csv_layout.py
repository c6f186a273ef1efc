"""Where a CSV file's table starts and how its fields are separated.

DuckDB's sniffer is not asked, because it skips rows that spoil its guess and says nothing.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import multimode

DELIMITERS = "\t;|,"  # Commas come last, since they also turn up inside numbers and text.
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_YEAR = re.compile(r"(19|20)\d\d")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?")


class Misread(Exception):
    """A file cannot be read with certainty. Says why and how to mend it, and quotes no value: it may be hidden."""


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: tuple[str, ...]  # empty where the header has no name
    header_line: int  # the last line before the data


def find_layout(lines: Sequence[str], delimiters: str = DELIMITERS) -> Layout:
    """`lines` are the first of the file."""
    if any("\0" in line for line in lines[:1]):
        raise UnicodeError  # UTF-16 without its mark decodes as UTF-8, with a NUL beside each letter.
    tables = {delimiter: _records(lines, delimiter) for delimiter in delimiters}
    if not tables[","]:
        raise Misread("it is empty. Export it again.")
    delimiter = max(tables, key=lambda d: (_evenness(tables[d]), d == "," and _usual_width(tables[d]) == 1))
    records = list(tables[delimiter].items())
    width = max(_filled(cells) for _, cells in records if len(cells) == _usual_width(tables[delimiter]))
    # Titles and notes above a table fill few of its columns.
    start = next(n for n, (_, cells) in enumerate(records) if _filled(cells) > width / 2 or _is_indexed(cells))
    line, names = records[start]
    below = records[start + 1][1] if start + 1 < len(records) else []
    if _holds_values(names, below):
        raise Misread(f"line {line} should name the columns, but holds values. Make the column names the first line.")
    if repeated := [name for name, count in Counter(map(str.lower, names)).items() if name and count > 1]:
        raise Misread(f"two columns on line {line} are named {repeated[0]!r}. Give each its own name.")
    return Layout(delimiter, tuple(names), line)


def _records(lines: Sequence[str], delimiter: str) -> dict[int, list[str]]:
    """The records that are not empty, by the line on which each ends."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    records = {}
    # An overlong field only ends the sample; DuckDB judges the file.
    with suppress(csv.Error):
        for cells in reader:
            if any(cell.strip() for cell in cells):
                records[reader.line_num] = [" ".join(cell.split()) for cell in cells]
    return records


def _usual_width(records: dict[int, list[str]]) -> int:
    widths = [len(cells) for cells in records.values()]
    return max(multimode(widths[len(widths) // 2 :]), default=0)


def _evenness(records: dict[int, list[str]]) -> int:
    """How many records the delimiter splits into the usual number of fields."""
    width = _usual_width(records)
    return sum(len(cells) == width for cells in records.values()) if width > 1 else 0


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_indexed(cells: list[str]) -> bool:
    """pandas leaves its index unnamed, which would make a header of two columns look like a title."""
    return len(cells) == 2 and not cells[0]


def _holds_values(names: list[str], below: list[str]) -> bool:
    """Years and dates may head columns of figures; other numbers mean that the header is missing."""
    values = [name for name in names if _NUMBER.fullmatch(name) or _DATE.fullmatch(name)]
    if len(values) > 1 and all(map(_DATE.fullmatch, values)):
        return any(map(_DATE.fullmatch, below))
    if all(map(_YEAR.fullmatch, values)):
        return any(_YEAR.fullmatch(name) and _YEAR.fullmatch(cell) for name, cell in zip(names, below, strict=False))
    return True
