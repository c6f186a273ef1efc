"""Copies the rows of a CSV file, below its header, into the one strict form that DuckDB is trusted to read."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from core.files.csv_gaps import Gaps, check_gaps
from core.files.csv_layout import Layout, find_layout
from core.files.csv_rows import QUOTED_FIELD, without_space_around_quotes
from core.files.encoding import NOT_TEXT, encoding_of
from core.files.notes import Misread, Note
from core.files.row_labels import LabelKind, label_kind
from core.files.stopping import StopSignal

LONGEST_ROW = 2_000_000
TOO_LONG = f"is longer than {LONGEST_ROW // 10**6} MB, or has a quote that does not close. Mend or remove it."
RAGGED = (
    "does not have one field for each column. Remove notes from among the rows, "
    "and put quotes around values that hold the separator."
)

_BLOCK = 1_000_000
_EXAMINED_BYTES = 100_000_000  # the largest upload; a folder's file may be more than memory holds
_SAMPLE_LINES = 500
_LINE_OF_SPACES = re.compile(r"\n[ \t]+(?=\n|\Z)")


class CopiedBody(NamedTuple):
    """What was learned while copying a file's rows."""

    layout: Layout
    notes: list[Note]
    rows_after_last_gap: int


def copy_body(source: Path, body: Path, delimiters: str, stop: StopSignal) -> CopiedBody:
    """Write what is below the header as UTF-8, with one kind of line end: given two, DuckDB can lose every row."""
    with source.open("rb") as file:
        encoding = encoding_of(file.read(_EXAMINED_BYTES))
    notes = []
    if encoding == "ascii":
        encoding = "utf-8"  # The same so far, and right for accents past what was examined.
    elif not encoding.lower().startswith("utf"):
        notes.append(Note(f"its text is read as {encoding}; if letters look wrong, save it as 'CSV UTF-8'"))

    try:
        with source.open(encoding=encoding) as text:
            lines = chain.from_iterable(StringIO(block) for block in _blocks(text, delimiters, stop))
            layout = find_layout(list(islice(lines, _SAMPLE_LINES)), delimiters)
        with source.open(encoding=encoding) as text, body.open("w", encoding="utf-8", newline="") as copy:
            has_gap = _copy_rows(text, copy, layout, stop)
    except UnicodeError as error:
        raise Misread(NOT_TEXT) from error

    # A file with no gap is spared this slow pass.
    gaps = check_gaps(_lines(body, stop), layout) if has_gap else Gaps()
    return CopiedBody(layout, [*notes, *layout.header.notes, *gaps.notes], gaps.rows_after_last)


def fill_short_rows(body: Path, layout: Layout, stop: StopSignal) -> None:
    """Give every row of `body` one field for each column, where that is safe. This is slow, and seldom needed.

    Headings, notes and totals are often written without their separators. Any other short row may have been cut off.
    """
    width = len(layout.header.names)
    filled = body.with_suffix(".filled")
    reader = csv.reader(_lines(body, stop), delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    # A stray quote or an overlong field leaves the body as it was, for DuckDB to name.
    with suppress(csv.Error), filled.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=layout.delimiter, lineterminator="\n")
        for fields in reader:
            if not _may_be_filled(fields, width):
                raise Misread(f"line {layout.header.last_line + reader.line_num} {RAGGED}")
            writer.writerow(fields[:width] + [""] * (width - len(fields)))
        file.close()
        filled.replace(body)


def _may_be_filled(fields: list[str], width: int) -> bool:
    if len(fields) >= width:
        return not "".join(fields[width:]).strip()
    texts = [field.strip() for field in fields if field.strip()]
    if not texts:
        return True
    is_lone_text = len(texts) == 1 and not texts[0][0].isdecimal()
    return is_lone_text or label_kind(texts[0]) is LabelKind.TOTAL


def _copy_rows(text: TextIO, copy: TextIO, layout: Layout, stop: StopSignal) -> bool:
    """Copy the rows, and return whether an empty one is among them."""
    for _ in range(layout.header.last_line):
        text.readline()
    gap = re.compile(rf'\n[ \t\xa0"{layout.delimiter}]*\n')
    has_gap = False
    for block in _blocks(text, layout.delimiter, stop, layout.header.last_line):
        # The line break in front lets the patterns see the block's first line as they do the others.
        lines = _LINE_OF_SPACES.sub("\n", "\n" + block)
        lines = without_space_around_quotes(lines, layout.delimiter)
        has_gap = has_gap or gap.search(lines) is not None
        copy.write(lines[1:])
    return has_gap


def _blocks(text: TextIO, delimiters: str, stop: StopSignal, lines_before: int = 0) -> Iterator[str]:
    """Cut text into blocks of whole rows. Refuses an overlong row, which DuckDB may drop without a word."""
    while block := text.read(_BLOCK):
        stop.check()
        while True:
            block += text.readline(LONGEST_ROW)
            open_quote = _open_quote(block, delimiters)
            last_row_start = block.rfind("\n", 0, len(block) - 1 if open_quote is None else open_quote) + 1
            if len(block) - last_row_start >= LONGEST_ROW:
                line = lines_before + block.count("\n", 0, last_row_start) + 1
                raise Misread(f"line {line} {TOO_LONG}")
            more = "" if open_quote is None else text.read(_BLOCK // 10)
            if not more:
                break
            block += more
        lines_before += block.count("\n")
        yield block


def _open_quote(block: str, delimiters: str) -> int | None:
    """Where a quoted field begins that has not ended by the end of the block."""
    if block.count('"') % 2 == 0:
        return None
    inside_field = rf'(?<=[^{delimiters}\n])"'  # as in 5" disk
    closed = re.match(rf'(?:[^"]++|{inside_field}|{QUOTED_FIELD})*+', block)
    if closed is None or closed.end() == len(block):
        return None
    return closed.end()


def _lines(body: Path, stop: StopSignal) -> Iterator[str]:
    with body.open(encoding="utf-8") as text:
        while lines := text.readlines(_BLOCK):
            stop.check()
            yield from lines
