"""A CSV file as typed Parquet: every row, or a refusal that says why."""

import glob
import re
from collections.abc import Collection, Iterator
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import TextIO

import duckdb
from duckdb import DuckDBPyConnection

from core.files.csv_layout import DELIMITERS, Layout, Misread, find_layout, refuse_second_table
from core.files.csv_totals import MAY_BE_TOTALS, MAY_END_IN_TOTAL, refuse_footers, refuse_last_sum, refuse_totals
from core.files.csv_types import column_types
from core.files.stopping import StopSignal
from core.sql.duckdb_text import identifier, literal, parquet_rows
from core.sql.values import holds_codes

_BLOCK = 1_000_000
_SAMPLE_LINES = 500
_LINE_BYTES = 2_000_000
_IN_ORDER = "(FORMAT parquet, PRESERVE_ORDER true)"
_ONLY_SPACES = re.compile(r"\n[ \t]+(?=\n|\Z)")
_FAULTS = {
    "Expected Number of Columns": "does not have one field for each column. Remove notes from among the rows, "
    "and put quotes around values that hold the separator.",
    "unterminated quote": 'has a quote that does not close. Write a quote inside a value as "".',
    "line size": f"is longer than {_LINE_BYTES // 10**6} MB, or has a quote that does not close. Mend or remove it.",
}


def convert(
    connection: DuckDBPyConnection, source: Path, target: Path, stop: StopSignal, numeric: Collection[int] | None = None
) -> tuple[dict[str, str], int]:
    """Write `target`, using its folder for work files, and return the columns' comments and the header's line.

    A CSV that was made from a sheet comes with `numeric`: the columns whose fractions were numbers there, not text.
    """
    body, raw = target.with_name("body.csv"), target.with_name("raw.parquet")
    try:
        layout = _copy_body(source, body, DELIMITERS if numeric is None else ",", stop)
    except UnicodeError as error:
        raise Misread("it is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    _split(connection, body, layout, raw)
    body.unlink()
    names = _names(connection, layout)
    refuse_footers(connection, list(names))
    # Where 1.234 means thousands, files are not separated by commas. A sheet's text gives no such sign.
    types = column_types(
        connection, names, {f"c{n}" for n in numeric or ()}, layout.delimiter == "," and numeric is None
    )
    figures = {
        column: typed.sql for column, typed in types.items() if typed.is_number and not holds_codes(names[column])
    }
    texts = [column for column, typed in types.items() if typed.sql == column]
    doubtful = refuse_totals(connection, texts, [each for each in names if each not in figures], [*figures.values()])
    columns = ", ".join(typed.sql for typed in types.values())
    renamed = ", ".join(map(identifier, names.values()))
    connection.execute(f"COPY (FROM (SELECT {columns} FROM raw) t({renamed})) TO {literal(target)} {_IN_ORDER}")
    comments = {names[each]: MAY_BE_TOTALS if each in doubtful else typed.comment for each, typed in types.items()}
    connection.execute(f"CREATE VIEW typed AS FROM {parquet_rows(target)} t({', '.join(names)})")
    if refuse_last_sum(connection, [*names], texts, [*figures]):
        first = next(iter(comments))
        comments[first] = f"{comments[first]} {MAY_END_IN_TOTAL}".lstrip()
    return comments, layout.header_line


def _copy_body(source: Path, body: Path, delimiters: str, stop: StopSignal) -> Layout:
    """Copy what is below the header, with one kind of line end: given two, DuckDB can lose every row."""
    with source.open(encoding="utf-8-sig") as text, body.open("w", encoding="utf-8", newline="") as copy:
        head = text.readlines(_BLOCK)
        layout = find_layout(head[:_SAMPLE_LINES], delimiters)
        gap, has_gap = re.compile(rf'\n[ \t\xa0"{layout.delimiter}]*\n'), False
        for block in chain(["".join(head[layout.header_line :])], _blocks(text, stop)):
            lines = _ONLY_SPACES.sub("\n", "\n" + block)
            has_gap = has_gap or bool(gap.search(lines))
            copy.write(lines[1:])
    if has_gap:  # Other files are spared this slow pass.
        with body.open(encoding="utf-8") as text:
            refuse_second_table(chain.from_iterable(map(StringIO, _blocks(text, stop))), layout)
    return layout


def _blocks(text: TextIO, stop: StopSignal) -> Iterator[str]:
    """Each ends with a whole line."""
    while block := text.read(_BLOCK) + text.readline():
        stop.check()
        yield block


def _split(connection: DuckDBPyConnection, body: Path, layout: Layout, raw: Path) -> None:
    """Make the view `raw`: text columns c0, c1…, and `n`, the number of the data row."""
    columns = {f"c{n}": name for n, name in enumerate(layout.names)}
    fields = (
        f"read_csv({literal(glob.escape(str(body)))}, auto_detect = false, header = false, strict_mode = true, "
        f"delim = {literal(layout.delimiter)}, quote = '\"', escape = '\"', new_line = '\\n', "
        f"hive_partitioning = false, max_line_size = {_LINE_BYTES}, columns = {dict.fromkeys(columns, 'VARCHAR')})"
    )
    tidy = ", ".join(f"{_tidy(each)} AS {each}" for each in columns)
    # Files that were joined end to end repeat their header.
    is_header = " AND ".join(f"coalesce({column}, '') = {literal(name)}" for column, name in columns.items())
    is_data = f"coalesce({', '.join(columns)}) IS NOT NULL" + (f" AND NOT ({is_header})" if len(columns) > 1 else "")
    try:
        connection.execute(f"COPY (FROM (SELECT {tidy} FROM {fields}) WHERE {is_data}) TO {literal(raw)} {_IN_ORDER}")
    except duckdb.InvalidInputException as error:
        line = re.search(r"Error on Line: (\d+)", str(error))
        place = f"line {int(line[1]) + layout.header_line}" if line else "a line"
        fault = next((fault for sign, fault in _FAULTS.items() if sign in str(error)), "is not CSV. Export it again.")
        raise Misread(f"{place} {fault}") from error
    connection.execute(f"CREATE VIEW raw AS SELECT *, file_row_number + 1 AS n FROM {parquet_rows(raw)}")


def _tidy(text: str) -> str:
    """A space that does not break looks like any other, but would split a group or miss a filter."""
    # Most values are ASCII with nothing to trim, and tidying them would double the time of the read.
    is_tidy = f"strlen({text}) = length({text}) AND {text} NOT LIKE ' %' AND {text} NOT LIKE '% '"
    return f"nullif(CASE WHEN {is_tidy} THEN {text} ELSE nfc_normalize(trim(replace({text}, chr(160), ' '))) END, '')"


def _names(connection: DuckDBPyConnection, layout: Layout) -> dict[str, str]:
    """A column with neither a name nor a value is only a separator at the end of each line."""
    return {
        f"c{n}": name or f"column_{n + 1}"
        for n, name in enumerate(layout.names)
        if name or connection.execute(f"SELECT count(c{n}) FROM raw").fetchone() != (0,)
    }
