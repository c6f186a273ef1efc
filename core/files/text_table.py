"""A file's rows in DuckDB, as text, while the reader decides what they mean."""

import glob
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from core.files.csv_body import LONGEST_ROW, RAGGED, TOO_LONG, fill_short_rows
from core.files.csv_header import unique_names
from core.files.csv_layout import Layout
from core.files.notes import Misread
from core.files.stopping import StopSignal
from core.sql.duckdb_text import literal, parquet_rows

IN_ORDER = "(FORMAT parquet, PRESERVE_ORDER true)"

_SAMPLE_ROWS = 100
# DuckDB tells its faults apart only by their words.
_WRONG_WIDTH = "Expected Number of Columns"
_FAULTS = {
    _WRONG_WIDTH: RAGGED,
    "unterminated quote": 'has a quote that does not close, or text after one. Write a quote inside a value as "".',
    "line size": TOO_LONG,
}
_UNSEEN = r"[\pZ\s\x00\x{200B}-\x{200F}\x{FEFF}]+"  # spaces, tabs, line breaks and marks with no width
_EDGES = f"^{_UNSEEN}|{_UNSEEN}$"
# Exports write ="00123" or '00123, to keep a spreadsheet from dropping the zeros.
_MARKED_AS_TEXT = r"""^(?:="([^"]*)"|'(\+?\d[\d-]{3,}))$"""


@dataclass
class TextTable:
    """Holds two views, with the text columns c0, c1… and the row's number `n`.

    `raw` has every row that is not empty. `kept` lacks those that have been left out.
    """

    connection: DuckDBPyConnection
    names: dict[str, str]  # by column of the views
    size: int  # of `raw`
    left_out: set[int] = field(default_factory=set)

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def sample(self) -> list[list[str]]:
        """The first rows that are kept."""
        rows = self.fetch(f"SELECT {', '.join(self.names)} FROM kept LIMIT {_SAMPLE_ROWS}")
        return [[cell or "" for cell in row] for row in rows]

    def count_filled(self) -> str:
        """SQL for the number of a row's cells that hold anything."""
        return " + ".join(f"({column} IS NOT NULL)::INT" for column in self.names)

    def first_filled(self) -> str:
        """SQL for the first of a row's cells that holds anything."""
        return f"coalesce({', '.join(self.names)})"

    def last_kept(self, count: int) -> list[int]:
        """The numbers of the last rows that are kept, from the end upwards."""
        numbers = (number for number in range(self.size, 0, -1) if number not in self.left_out)
        return list(islice(numbers, count))

    def leave_out(self, numbers: Collection[int]) -> None:
        self._set_left_out(self.left_out | set(numbers))

    def take_back(self, numbers: Collection[int]) -> None:
        self._set_left_out(self.left_out - set(numbers))

    def _set_left_out(self, numbers: set[int]) -> None:
        if numbers != self.left_out:
            self.left_out = numbers
            self.connection.execute(f"CREATE OR REPLACE TABLE left_out AS {numbers_as_rows(numbers)}")
            self.connection.execute("CREATE OR REPLACE VIEW kept AS FROM raw ANTI JOIN left_out USING (n)")


def numbers_as_rows(numbers: Collection[int]) -> str:
    """A query with the one column `n`. As one string, many numbers are parsed far quicker than as a list."""
    return f"SELECT unnest('{list(numbers)}'::BIGINT[]) AS n"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def load(connection: DuckDBPyConnection, body: Path, layout: Layout, stop: StopSignal) -> TextTable:
    """Split the rows of `body` into cells, keeping them in a file beside it."""
    raw = body.with_name("raw.parquet")
    copy = f"COPY ({_select_cells(body, layout)}) TO {literal(raw)} {IN_ORDER}"
    try:
        try:
            connection.execute(copy)
        except duckdb.InvalidInputException as error:
            if _WRONG_WIDTH not in str(error):
                raise
            fill_short_rows(body, layout, stop)
            connection.execute(copy)
    except duckdb.InvalidInputException as error:
        raise _explain(str(error), layout) from error

    connection.execute(f"CREATE VIEW raw AS SELECT *, file_row_number + 1 AS n FROM {parquet_rows(raw)}")
    connection.execute("CREATE VIEW kept AS FROM raw")
    [(size,)] = connection.execute("SELECT count(*) FROM raw").fetchall()
    return TextTable(connection, _column_names(connection, unique_names(layout.header.names)), size)


def _select_cells(body: Path, layout: Layout) -> str:
    names = {f"c{position}": name for position, name in enumerate(layout.header.names)}
    fields = (
        f"read_csv({literal(glob.escape(str(body)))}, auto_detect = false, header = false, strict_mode = true, "
        f"delim = {literal(layout.delimiter)}, quote = '\"', escape = '\"', new_line = '\\n', "
        f"hive_partitioning = false, max_line_size = {LONGEST_ROW}, columns = {dict.fromkeys(names, 'VARCHAR')})"
    )
    cells = ", ".join(f"{_tidy(column)} AS {column}" for column in names)
    is_data = f"coalesce({', '.join(names)}) IS NOT NULL"
    if len(names) > 1:
        # Files that were joined end to end repeat their header.
        same = [f"lower(coalesce({column}, '')) = lower({literal(name)})" for column, name in names.items()]
        is_data += f" AND CASE WHEN {same[0]} THEN NOT ({' AND '.join(same)}) ELSE true END"
    return f"FROM (SELECT {cells} FROM {fields}) WHERE {is_data}"


def _tidy(text: str) -> str:
    """SQL that removes what cannot be seen in a cell, but would split a group or miss a filter."""
    # Most values are ASCII with nothing to trim, and tidying them would double the time of the read.
    is_ascii = f"strlen({text}) = length({text})"
    is_tidy = f"{is_ascii} AND {text} >= '!' AND {text}[-1] > '\"' AND NOT starts_with({text}, '''')"
    unwrapped = rf"regexp_replace(replace({text}, chr(160), ' '), {literal(_MARKED_AS_TEXT)}, '\1\2')"
    tidied = f"nfc_normalize(regexp_replace({unwrapped}, {literal(_EDGES)}, '', 'g'))"
    return f"nullif(CASE WHEN {is_tidy} THEN {text} ELSE {tidied} END, '')"


def _explain(complaint: str, layout: Layout) -> Misread:
    found = re.search(r"Error on Line: (?P<line>\d+)", complaint)
    place = f"line {int(found['line']) + layout.header.last_line}" if found else "a line"
    for sign, fault in _FAULTS.items():
        if sign in complaint:
            return Misread(f"{place} {fault}")
    return Misread(f"{place} is not CSV. Export it again.")


def _column_names(connection: DuckDBPyConnection, header: Sequence[str]) -> dict[str, str]:
    names = {}
    for position, name in enumerate(header):
        column = f"c{position}"
        # A column with neither a name nor a value is only a margin, or a separator at the end of each line.
        if name or connection.execute(f"SELECT count({column}) FROM raw").fetchone() != (0,):
            names[column] = name or f"column_{position + 1}"
    return names
