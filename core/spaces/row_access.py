"""Turns a person's row filters into the SQL that stands in for each filtered table."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from sqlglot import exp

from core.access import Visibility
from core.errors import QueryRefused
from core.spaces.spec import SpaceSpec
from core.sql.grant import Checked, Grant, GrantedTable
from core.sql.guard import guard, parse
from core.sql.scopes import Scopes
from core.warehouse.base import Table

# No engine moves a predicate through a LIMIT. Without one, the asker's own could be tried on rows that the filter
# has yet to remove, and an error such as "cannot convert 'Acme' to a number" would show them.
BARRIER = "LIMIT 4611686018427387903"
CLOSED = "No rule gives you any rows"


def needed_tables(spec: SpaceSpec, dialect: str) -> set[str]:
    """The keys to describe: the listed tables, and whatever a filter's own tables may be called."""
    keys = set(spec.tables)
    for condition in (condition for rule in spec.row_access for condition in rule.rows.values()):
        with suppress(QueryRefused):  # It is reported when the filter is checked.
            for table in parse(f"SELECT ({condition}\n)", dialect).find_all(exp.Table):
                keys |= {table.name, f"{table.db}.{table.name}"}
    return keys


def whole_grant(catalog: Mapping[str, Table], dialect: str, timezone: str) -> Grant:
    """A filter is a manager's, so it may use hidden columns and unlisted tables, and sees all of their rows."""
    readable = (table for table in catalog.values() if table.columns and not table.problem)
    tables = {t.key: GrantedTable(t.schema, t.name, tuple(column.name for column in t.columns)) for t in readable}
    return Grant(dialect, timezone, tables)


def filtered_source(table: GrantedTable, conditions: tuple[str, ...], whole: Grant, enums: Collection[str]) -> str:
    def quoted(*names: str) -> str:
        return ".".join(exp.to_identifier(name, quoted=True).sql(whole.dialect) for name in names if name)

    # An enum's type lists the values of every row.
    columns = ", ".join(
        f"CAST({quoted(table.name, name)} AS TEXT) AS {quoted(name)}" if name in enums else quoted(table.name, name)
        for name in table.columns
    )
    where = " OR ".join(f"({condition}\n)" for condition in conditions) or "1 = 0"
    checked = guard(f"SELECT {columns} FROM {quoted(table.schema, table.name)} WHERE {where} {BARRIER}", whole)
    scopes = Scopes(whole)
    # A name that the filter's own tables lack would be looked up in the asker's query, which could supply it.
    for column in checked.tree.find_all(exp.Column):
        if not isinstance(column.this, exp.Star) and scopes.origin(column) is None:
            raise QueryRefused(f"There is no column {column.sql(whole.dialect)}.")
    return f"({checked.sql})"


def filtered_tables(query: Checked, grant: Grant, visibility: Visibility) -> list[str]:
    scopes = Scopes(grant)
    used = {scopes.table_key(table) for table in query.tree.find_all(exp.Table)} if visibility.filters else ()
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
