"""Tables and their keys under the names that the tables themselves use."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from core.warehouse.base import ForeignKey, Table


def table_key(schema: str, name: str, default_schema: str) -> str:
    return name if schema == default_schema else f"{schema}.{name}"


def with_resolved_keys(tables: Iterable[Table]) -> tuple[Table, ...]:
    """Catalogs report keys as they were typed: in any case, and perhaps pointing at something long gone."""
    ordered = sorted(tables, key=lambda table: table.key)
    by_key = {table.key.lower(): table for table in ordered} | {table.key: table for table in ordered}
    return tuple(
        replace(
            table,
            unique=tuple(dict.fromkeys(filter(None, (_spelled(key, table) for key in table.unique)))),
            foreign_keys=tuple(dict.fromkeys(_foreign_keys(table, by_key))),
        )
        for table in ordered
    )


def _foreign_keys(table: Table, by_key: Mapping[str, Table]) -> Iterator[ForeignKey]:
    for key in table.foreign_keys:
        if target := by_key.get(key.table) or by_key.get(key.table.lower()):
            columns = _spelled(key.columns, table)
            references = _spelled(key.references or next(iter(target.unique), ()), target)
            if columns and len(columns) == len(references):
                yield ForeignKey(columns, target.key, references)


def _spelled(names: tuple[str, ...], table: Table) -> tuple[str, ...]:
    """The table's own spelling of the names, or nothing if it lacks one of them."""
    own = [column.name for column in table.columns]
    spellings = {name.lower(): name for name in own} | {name: name for name in own}
    found = tuple(spellings.get(name) or spellings.get(name.lower(), "") for name in names)
    return found if all(found) else ()
