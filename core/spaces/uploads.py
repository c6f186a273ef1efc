"""A space as one conversation sees it: with the files that were shared there."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from core.audit import Audit
from core.errors import Conflict
from core.phrases import listed
from core.spaces.dataset import Dataset, Space
from core.spaces.spec import SpaceSpec, TableSpec
from core.sql.duckdb_text import parquet_rows
from core.sql.grant import Checked, GrantedTable, Parameter
from core.sql.guard import Forbidden, parse
from core.sql.scopes import Scopes
from core.warehouse.base import Warehouse
from core.warehouse.duckdb.uploads import Upload

_SYNONYMS = ("file", "upload", "spreadsheet")


class DatasetWithUploads(Dataset):
    """A dataset with a conversation's files as more tables.

    `base` is the space's own dataset, or None where its tables are not in DuckDB and so cannot be joined.
    """

    def __init__(self, space: Space, warehouse: Warehouse, base: Dataset | None, audit: Audit) -> None:
        self.base = base
        self._listed = {key.lower() for key in space.spec.tables}
        # What is worked out from the files is kept here, and in no cache of the space's, so that it goes with them.
        self.derived: dict[object, Any] = {}
        for upload in space.uploads:
            if upload.table.key in self._listed:
                raise Conflict(
                    f"{space.name} now has a table with the same name as {upload.origin}. Share that file again."
                )
        if base:
            super().__init__(space, warehouse, base.catalog.values(), base.version, audit)
        else:
            files_alone = replace(space, spec=_without_tables(space.spec), reader_visibility=space.visibility)
            super().__init__(files_alone, warehouse, (), "", audit)
            self.limitation = cannot_join(space.name)
        self._add_tables(space.uploads)

    def _add_tables(self, uploads: Sequence[Upload]) -> None:
        """Put each file that can be read among the tables, in the spec and in the grant."""
        readable = {upload.table.key: upload for upload in uploads if not upload.table.problem}
        self.unreadable |= {upload.origin: upload.table.problem for upload in uploads if upload.table.problem}
        self.tables = {key: upload.table for key, upload in readable.items()} | self.tables
        described = {key: _described(upload) for key, upload in readable.items()}
        self.spec = self.spec.model_copy(update={"tables": described | self.spec.tables})
        granted = {key: _granted(upload) for key, upload in readable.items()}
        self.grant = replace(self.grant, tables={**granted, **self.grant.tables})

    def check(self, sql: str, parameters: Mapping[str, Parameter] | None = None) -> Checked:
        """Pass a query through the guard. A refusal that is due to the files says so."""
        try:
            return super().check(sql, parameters)
        except Forbidden:
            if reason := self._why_out_of_reach(sql):
                raise Forbidden(reason) from None
            raise

    def _why_out_of_reach(self, sql: str) -> str:
        """Why a query cannot have a table that cannot be joined with the files, or a file that cannot be read."""
        tables = parse(sql, self.grant.dialect).find_all(exp.Table)
        names = {name for table in tables for name in _names(table)}
        if self.limitation and names & self._listed:
            return self.limitation
        for upload in self.space.uploads:
            if upload.table.problem and upload.table.key in names:
                return f"I cannot read {upload.origin}: {upload.table.problem}"
        return ""


def cannot_join(space: str) -> str:
    """What to tell someone who shares a file in a space whose data is on a server or in SQLite."""
    return (
        f"The tables of {space} are not in DuckDB, so they cannot be joined with a file, and this conversation is "
        "now about its files alone. Ask about those tables in a new one."
    )


def uploads_read(query: Checked, dataset: Dataset) -> tuple[str, ...]:
    """The keys of the conversation's own tables that a query reads."""
    if not dataset.space.uploads:
        return ()
    used = set(map(Scopes(dataset.grant).table_key, query.tree.find_all(exp.Table)))
    return tuple(upload.table.key for upload in dataset.space.uploads if upload.table.key in used)


def upload_note(read: tuple[str, ...], space: Space) -> list[str]:
    """The note that says which shared files an answer read, since a file and the space may both hold "orders"."""
    if not space.uploads:
        return []
    used = [upload.origin for upload in space.uploads if upload.table.key in read]
    files = listed(used, most=5) if used else "no file that was shared here"
    return [f"This uses {files}."]


def _without_tables(spec: SpaceSpec) -> SpaceSpec:
    """The spec for a conversation that is about its files alone."""
    about = f"Only these files. Nothing can be said of, or joined with: {listed(list(spec.tables), 10)}."
    nothing = dict.fromkeys(("joins", "definitions", "functions", "examples"), ())
    return spec.model_copy(update={**nothing, "tables": {}, "instructions": "", "description": about})


def _described(upload: Upload) -> TableSpec:
    about = f"From {upload.origin}, which the user has shared. Prefer it to other tables."
    return TableSpec(description=about, synonyms=_SYNONYMS)


def _granted(upload: Upload) -> GrantedTable:
    # Read by its path. A view of that name would take the place of an unlisted table in the space's views and filters.
    names = tuple(column.name for column in upload.table.columns)
    return GrantedTable("main", upload.table.name, names, source=f"(FROM {parquet_rows(upload.copy)})")


def _names(table: exp.Table) -> tuple[str, str]:
    """The two keys that a table may be listed under: without its schema and with it."""
    return table.name.lower(), f"{table.db}.{table.name}".lower()
