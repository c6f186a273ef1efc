"""Tables and their keys under the names that the tables themselves use."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from core.warehouse.base import ForeignKey, Table


def table_key(schema: str, name: str, default_schema: str) -> str:
    """How a space lists a table: `orders` in the default schema, and `archive.orders` in another."""
    return name if schema == default_schema else f"{schema}.{name}"


def with_resolved_keys(tables: Iterable[Table]) -> tuple[Table, ...]:
    """Sort the tables, respell their keys as the columns are spelled, and drop the keys that name nothing.

    Catalogs report keys as they were typed: in any case, and perhaps pointing at something long gone.
    """
    ordered = sorted(tables, key=lambda table: table.key)
    by_key = {table.key.lower(): table for table in ordered} | {table.key: table for table in ordered}
    resolved = []
    for table in ordered:
        unique = dict.fromkeys(_unique_keys(table))
        foreign_keys = dict.fromkeys(_foreign_keys(table, by_key))
        resolved.append(replace(table, unique=tuple(unique), foreign_keys=tuple(foreign_keys)))
    return tuple(resolved)


def _unique_keys(table: Table) -> Iterator[tuple[str, ...]]:
    for key in table.unique:
        if columns := _spelled(key, table):
            yield columns


def _foreign_keys(table: Table, by_key: Mapping[str, Table]) -> Iterator[ForeignKey]:
    for key in table.foreign_keys:
        target = by_key.get(key.table) or by_key.get(key.table.lower())
        if target is None:
            continue
        # A foreign key that names no columns refers to the primary key.
        primary_key = next(iter(target.unique), ())
        references = _spelled(key.references or primary_key, target)
        columns = _spelled(key.columns, table)
        if columns and len(columns) == len(references):
            yield ForeignKey(columns, target.key, references)


def _spelled(names: tuple[str, ...], table: Table) -> tuple[str, ...]:
    """The table's own spelling of the names, or nothing if it lacks one of them."""
    own = [column.name for column in table.columns]
    spellings = {name.lower(): name for name in own} | {name: name for name in own}
    found = tuple(spellings.get(name) or spellings.get(name.lower(), "") for name in names)
    return found if all(found) else ()
