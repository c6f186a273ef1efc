"""Works out which of a space's tables, columns and functions one person may read."""

from collections.abc import Mapping
from dataclasses import replace

from core.errors import QueryError
from core.spaces.row_access import RowFilters, is_enum
from core.spaces.spec import SpaceSpec
from core.spaces.view_rules import TRUST, ViewRules
from core.sql.grant import GrantedTable
from core.sql.results import Kind
from core.sql.schema import ColumnRef
from core.warehouse.base import Column, Table


class VisibleTables:
    """Sorts what a space lists into what is shown and what is not. Each table is in `tables` or in `unreadable`."""

    def __init__(self, spec: SpaceSpec, catalog: Mapping[str, Table], rules: ViewRules, filters: RowFilters) -> None:
        self._rules = rules
        self._filters = filters
        self.tables: dict[str, Table] = {}  # with only their visible columns
        self.granted: dict[str, GrantedTable] = {}  # the same tables, as the guard takes them
        self.unreadable: dict[str, str] = {}  # by key, with the cause
        self.withheld_columns: dict[ColumnRef, ColumnRef] = {}  # each with the hidden column that it is made from
        self.withheld_functions: dict[str, str] = {}  # by name, with the cause

        for key in spec.tables:
            self._add_table(key, catalog.get(key))
        for function in spec.functions:
            if problem := rules.function_problem(function.name):
                self.withheld_functions[function.name] = problem

    def _add_table(self, key: str, table: Table | None) -> None:
        if table is None:
            self.unreadable[key] = "It is no longer in the data."
            return
        if problem := table.problem or self._rules.table_problem(key):
            self.unreadable[key] = problem
            return
        columns = self._visible_columns(table)
        if not columns:
            self.unreadable[key] = self._why_no_columns(key)
            return
        try:
            self.granted[key] = self._filters.apply(key, _granted_table(table, columns))
        except QueryError as error:
            self.unreadable[key] = f"Its row filter does not run. {error}"
            return
        self.tables[key] = replace(table, columns=columns, lineage=None)  # A lineage names what is hidden.

    def _visible_columns(self, table: Table) -> tuple[Column, ...]:
        """The columns to show. One that is made from a hidden column is noted in `withheld_columns`."""
        is_filtered = table.key in self._filters.conditions
        visible = []
        for column in table.columns:
            this = ColumnRef(table.key, column.name)
            if source := self._rules.hidden_source(this):
                if source != this:
                    self.withheld_columns[this] = source
            elif is_filtered and is_enum(column):  # Its type lists the values of other people's rows too.
                visible.append(replace(column, type="TEXT", kind=Kind.TEXT))
            else:
                visible.append(column)
        return tuple(visible)

    def _why_no_columns(self, key: str) -> str:
        for column, source in self.withheld_columns.items():
            if column.table == key:
                return f"All of its columns are hidden, or made from {source} or the like. {TRUST}"
        return "All of its columns are hidden."


def _granted_table(table: Table, visible: tuple[Column, ...]) -> GrantedTable:
    names = tuple(column.name for column in visible)
    hidden = tuple(column.name for column in table.columns if column.name not in names)
    types = {column.name: column.type for column in visible}
    return GrantedTable(table.schema, table.name, names, hidden, primary_key=table.primary_key, types=types)
