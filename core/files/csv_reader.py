"""A CSV file as typed Parquet: every row of data, or a refusal that says why."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from core.files.column_types import column_types
from core.files.csv_body import copy_body
from core.files.csv_cells import is_common_name
from core.files.csv_header import Header
from core.files.csv_layout import DELIMITERS
from core.files.last_row import LastRow, judge_last_row
from core.files.notes import Note, data_rows
from core.files.readings import ColumnContent
from core.files.remarks import leave_out_remarks
from core.files.stopping import StopSignal
from core.files.summaries import SummaryRows, find_suspects, judge
from core.files.text_column import TypedColumn
from core.files.text_table import IN_ORDER, TextTable, load
from core.sql.duckdb_text import identifier, literal, parquet_rows
from core.sql.values import holds_codes


@dataclass(frozen=True)
class Converted:
    """What `convert` learned of a table, beside its rows."""

    comments: dict[str, str]  # by column name
    header_line: int
    notes: tuple[Note, ...]


def convert(
    connection: DuckDBPyConnection, source: Path, target: Path, stop: StopSignal, numeric: Collection[int] | None = None
) -> Converted:
    """Write the file's table to `target`, whose folder is also used for work files.

    A CSV that was made from a sheet comes with `numeric`: the columns whose fractions were numbers there, not text.
    """
    is_sheet = numeric is not None
    body = target.with_name("body.csv")
    layout, notes, rows_after_last_gap = copy_body(source, body, "," if is_sheet else DELIMITERS, stop)
    table = load(connection, body, layout, stop)
    body.unlink()

    remarks = leave_out_remarks(table, rows_after_last_gap)
    numeric_keys = {f"c{position}" for position in numeric or ()}
    # A sheet's commas are our own, and say nothing of how its text writes numbers.
    is_comma_separated = layout.delimiter == "," and not is_sheet
    types, verdicts = _types_without_summaries(table, numeric_keys, is_comma_separated)

    _write(table, types, remarks.headings, target)
    last_row = _judge_last_row(table, types, target)
    if last_row is LastRow.TOTAL:
        verdicts.summaries.update(table.last_kept(1))
        table.leave_out(verdicts.summaries)
        _write(table, types, remarks.headings, target)
    elif last_row is LastRow.MAY_BE_TOTAL:
        clause = "the last row is counted as data, although it equals the sum of the others"
        notes.append(Note(clause, place=data_rows(table.last_kept(1))))

    if _header_may_be_data(table, types, layout.header):
        notes.append(Note("the first line is read as the header, and is not counted as a row"))
    notes += remarks.notes + verdicts.notes()
    for typed in types.values():
        notes += typed.notes
    return Converted(_comments(table, types, layout.header), layout.header.first_line, tuple(notes))


def _types_without_summaries(
    table: TextTable, numeric: Collection[str], is_comma_separated: bool
) -> tuple[dict[str, TypedColumn], SummaryRows]:
    """Type the columns and leave out totals. Each needs the other: "Total" would spoil a column of dates."""
    suspects = find_suspects(table)
    numbers = {suspect.number for suspect in suspects}
    table.leave_out(numbers)
    types = column_types(table, numeric, is_comma_separated)
    if not suspects:
        return types, SummaryRows()

    verdicts = judge(table, suspects, [types[key].sql for key in _figures(table, types)])
    if cleared := numbers - verdicts.summaries:
        table.take_back(cleared)
        types = column_types(table, numeric, is_comma_separated)
    return types, verdicts


def _figures(table: TextTable, types: Mapping[str, TypedColumn]) -> list[str]:
    """The columns that might be added up."""
    numbers = [key for key, typed in types.items() if typed.meaning is ColumnContent.NUMBER]
    return [key for key in numbers if not holds_codes(table.names[key])]


def _write(table: TextTable, types: Mapping[str, TypedColumn], headings: Mapping[int, str], target: Path) -> None:
    cells = [typed.sql for typed in types.values()]
    names = list(table.names.values())
    rows = "kept"
    if headings:
        table.connection.execute(
            "CREATE OR REPLACE TABLE headings AS SELECT unnest(?) AS start, unnest(?) AS heading",
            [list(headings), list(headings.values())],
        )
        rows += " ASOF LEFT JOIN headings ON n > start"
        cells.append("heading")
        names.append(_free_name("heading", names))
    if table.left_out:
        rows += " ORDER BY n"  # A join may change the order. Other files are spared the sort.

    renamed = ", ".join(identifier(name) for name in names)
    select = f"FROM (SELECT {', '.join(cells)} FROM {rows}) t({renamed})"
    table.connection.execute(f"COPY ({select}) TO {literal(target)} {IN_ORDER}")


def _free_name(name: str, taken: Collection[str]) -> str:
    while name in [each.lower() for each in taken]:
        name = f"group_{name}"
    return name


def _judge_last_row(table: TextTable, types: Mapping[str, TypedColumn], written: Path) -> LastRow:
    table.connection.execute(f"CREATE VIEW typed AS FROM {parquet_rows(written)} t({', '.join(types)})")
    texts = [key for key, typed in types.items() if typed.meaning is None]
    return judge_last_row(table.connection, list(types), texts, _figures(table, types))


def _header_may_be_data(table: TextTable, types: Mapping[str, TypedColumn], header: Header) -> bool:
    """Whether nothing sets the header apart: the table is all text, and no column has a usual name."""
    if not header.first_line or not table.size:
        return False
    is_all_text = all(typed.meaning is None for typed in types.values())
    return is_all_text and not any(is_common_name(name) for name in header.names)


def _comments(table: TextTable, types: Mapping[str, TypedColumn], header: Header) -> dict[str, str]:
    subtitles = {f"c{position}": subtitle for position, subtitle in enumerate(header.subtitles)}
    comments = {}
    for key, typed in types.items():
        comment = typed.comment
        if subtitles.get(key):
            comment = f"Also headed {subtitles[key]}. {comment}".strip()
        comments[table.names[key]] = comment
    return comments
