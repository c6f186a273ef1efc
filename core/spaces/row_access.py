"""Turns a person's row filters into the SQL that stands in for each filtered table."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

from sqlglot import exp

from core.access import Visibility
from core.errors import QueryRefused
from core.spaces.spec import SpaceSpec
from core.sql.grant import Checked, Grant, GrantedTable
from core.sql.guard import guard, parse
from core.sql.scopes import Scopes
from core.warehouse.base import Column, Table

# No engine moves a predicate through a LIMIT. Without one, the asker's own could be tried on rows that the filter
# has yet to remove, and an error such as "cannot convert 'Acme' to a number" would show them.
BARRIER = "LIMIT 4611686018427387903"
CLOSED = "No rule gives you any rows"


class RowFilters:
    """One person's row filters.

    Where a query of theirs names `orders`, the warehouse reads something like this:

        (SELECT id, amount FROM orders WHERE (region = 'EMEA') OR (owner = 'kim') LIMIT ...)
    """

    def __init__(self, visibility: Visibility, catalog: Mapping[str, Table], dialect: str, timezone: str) -> None:
        self.conditions = dict(visibility.filters)  # by table: a row must meet one of them
        self._catalog = catalog
        self._dialect = dialect
        self._timezone = timezone

    def apply(self, key: str, table: GrantedTable) -> GrantedTable:
        """The table with only this person's rows. Raises QueryError if the guard refuses its filter."""
        if key not in self.conditions:
            return table
        return replace(table, source=self._filtered_source(key, table))

    def _filtered_source(self, key: str, table: GrantedTable) -> str:
        enums = self._enums_to_cast(key)
        columns = []
        for name in table.columns:
            column = self._quoted(table.name, name)
            columns.append(f"CAST({column} AS TEXT) AS {self._quoted(name)}" if name in enums else column)
        # The line break ends any comment in a condition.
        where = " OR ".join(f"({condition}\n)" for condition in self.conditions[key]) or "1 = 0"
        sql = f"SELECT {', '.join(columns)} FROM {self._quoted(table.schema, table.name)} WHERE {where} {BARRIER}"
        checked = guard(sql, self._managers_grant)
        self._require_known_columns(checked)
        return f"({checked.sql})"

    def _enums_to_cast(self, key: str) -> set[str]:
        """The columns to give as text, since an enum's type lists the values of every row."""
        if self._dialect != "duckdb":
            return set()  # Only DuckDB can list an enum's values, and elsewhere a cast would change their order.
        return {column.name for column in self._catalog[key].columns if is_enum(column)}

    def _require_known_columns(self, checked: Checked) -> None:
        """Refuse a name that the filter's tables lack. It would be looked up in the asker's query, which may set it."""
        scopes = Scopes(self._managers_grant)
        for column in checked.tree.find_all(exp.Column):
            if not isinstance(column.this, exp.Star) and scopes.origin(column) is None:
                raise QueryRefused(f"There is no column {column.sql(self._dialect)}.")

    @cached_property
    def _managers_grant(self) -> Grant:
        """What a filter may read. A manager wrote it, so that is every row and column, of unlisted tables too."""
        tables = {}
        for table in self._catalog.values():
            if table.columns and not table.problem:
                names = tuple(column.name for column in table.columns)
                tables[table.key] = GrantedTable(table.schema, table.name, names)
        return Grant(self._dialect, self._timezone, tables)

    def _quoted(self, *names: str) -> str:
        return ".".join(exp.to_identifier(name, quoted=True).sql(self._dialect) for name in names if name)


def is_enum(column: Column) -> bool:
    return "ENUM(" in column.type.upper()


def needed_tables(spec: SpaceSpec, dialect: str) -> set[str]:
    """The keys of the tables to describe: those that the space lists, and any that its row filters name."""
    keys = set(spec.tables)
    for rule in spec.row_access:
        for condition in rule.rows.values():
            keys |= _possible_keys_in(condition, dialect)
    return keys


def _possible_keys_in(condition: str, dialect: str) -> set[str]:
    """Each table that a condition names, with and without its schema."""
    try:
        tree = parse(f"SELECT ({condition}\n)", dialect)
    except QueryRefused:
        return set()  # It is reported when the filter is checked.
    keys = set()
    for table in tree.find_all(exp.Table):
        keys |= {table.name, f"{table.db}.{table.name}"}
    return keys


def filtered_tables(query: Checked, grant: Grant, visibility: Visibility) -> list[str]:
    """The keys of the tables that a query reads through a row filter."""
    if not visibility.filters:
        return []
    scopes = Scopes(grant)
    used = {scopes.table_key(table) for table in query.tree.find_all(exp.Table)}
    return [key for key, _ in visibility.filters if key in used]


def closed_rows_note(tables: Collection[str], visibility: Visibility) -> str | None:
    """What to tell the asker if they may see no row at all of some of these tables."""
    closed = [key for key, conditions in visibility.filters if key in tables and not conditions]
    if not closed:
        return None
    return f"{CLOSED} of {' or '.join(closed)}, so none were used. Ask a manager."


def partial_rows_note(tables: Collection[str], visibility: Visibility) -> list[str]:
    """The note, if one is needed, that the asker sees only some rows of these tables."""
    partial = [key for key, conditions in visibility.filters if key in tables and conditions]
    if not partial:
        return []
    return [f"This covers only the rows of {' and '.join(partial)} that you may see."]
