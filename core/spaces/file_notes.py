"""What an asker is told about a folder's files: what was assumed in reading them, and why one cannot be read.

Nothing here names a column that is hidden from them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlglot import exp

from core.files.notes import sentences
from core.phrases import listed
from core.spaces.spec import SpaceSpec
from core.sql.grant import Checked
from core.warehouse.base import FileFacts, Table
from core.warehouse.duckdb.folder_tables import KnownColumns, as_known

_MOST_LISTED = 5


def notes_on_files(query: Checked, tables: Iterable[Table]) -> list[str]:
    """What was assumed or left out in the files that a query reads. `tables` hold only their visible columns."""
    noted = [(table, table.file) for table in tables if table.file and table.file.notes]
    if not noted:
        return []
    table_names = {table.name.lower() for table in query.tree.find_all(exp.Table)}
    column_names = {name.name.lower() for name in query.tree.find_all(exp.Identifier)}
    stars = query.tree.find_all(exp.Star, exp.Columns)
    reads_every_column = any(not isinstance(star.parent, exp.Count) for star in stars)

    written = []
    for table, file in noted:
        if table.name.lower() not in table_names:
            continue
        read = {each.name for each in table.columns if reads_every_column or each.name.lower() in column_names}
        # A row's number would tell how many rows there are, to someone who may see only a few.
        notes = [replace(note, place="") for note in file.notes if not note.column or note.column in read]
        if notes:
            written.append(f"About {file.place}: {sentences(notes)}")
    return written


def file_faults(spec: SpaceSpec, accepted: KnownColumns, catalog: Mapping[str, Table]) -> dict[str, str]:
    """By key, why a listed table is gone, or what is wrong with its file."""
    faults = {}
    for key in spec.tables:
        table = catalog.get(key)
        if table is None:
            faults[key] = f"The table {key} is no longer in the data."
        elif table.file:
            shown = [name for name in accepted.get(key, ()) if (key, name) not in spec.hidden_columns]
            if fault := _fault(table, table.file, shown):
                faults[key] = fault
    return faults


def _fault(table: Table, file: FileFacts, shown: list[str]) -> str:
    if table.problem:
        [column] = as_known([file.problem_column], shown)
        if file.problem_column and column not in shown:
            return table.problem.replace(repr(file.problem_column), "(hidden)")
        return table.problem

    present = {column.name for column in table.columns}
    if missing := [name for name in shown if name not in present]:
        return f"{file.place} no longer has these columns: {listed(missing, _MOST_LISTED)}."
    return ""
