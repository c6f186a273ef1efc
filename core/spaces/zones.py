"""Refuses what would be an hour out on a MariaDB or MySQL server that has no time zone tables.

Such a server knows only offsets, so its session has the one that the space's zone has now. That is right for today's
date, and wrong for a TIMESTAMP from a time when the zone had another.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from sqlglot import exp

from core.sql.nodes import call_name
from core.sql.schema import ColumnRef
from core.warehouse.base import Table, function_entry

LOAD_ZONES = "Whoever runs the database can load them: mysql_tzinfo_to_sql /usr/share/zoneinfo | mysql -u root mysql"
_USE_SESSION_ZONE = ("from_unixtime", "unix_timestamp")
_ZONE_CALL = re.compile(r"\b(from_unixtime|unix_timestamp|convert_tz)\s*\(", re.IGNORECASE)
_OFFSET = re.compile(r"[+-]\d\d?:\d\d")
_TIMESTAMP_YEARS = 68  # The type holds times from 1970 to 2038.


@cache
def changes_offset(timezone: str) -> bool:
    """Whether the zone has more than one offset in the years that a TIMESTAMP can hold."""
    start = datetime(1970, 1, 1, tzinfo=UTC)
    zone = ZoneInfo(timezone)
    weekly = (start + timedelta(weeks=week) for week in range(52 * _TIMESTAMP_YEARS))
    return len({moment.astimezone(zone).utcoffset() for moment in weekly}) > 1


def needs_zone_tables(
    trees: Iterable[exp.Expr], catalog: Mapping[str, Table], timezone: str, space_functions: Iterable[str]
) -> str:
    """Name the part of a query or of its row filters that needs time zone tables. Empty if none does.

    Names are matched without regard to their scope, which errs towards refusing.
    """
    nodes = [node for tree in trees for node in tree.walk()]
    if any(_converts_by_name(node) for node in nodes):
        return "convert_tz()"
    if not changes_offset(timezone):
        return ""
    return _call_needing_zone(nodes, catalog, space_functions) or _table_needing_zone(nodes, catalog)


def _call_needing_zone(nodes: list[exp.Expr], catalog: Mapping[str, Table], space_functions: Iterable[str]) -> str:
    calls = {call_name(node) for node in nodes}
    for function in map(function_entry, space_functions):
        if function.name not in calls:
            continue
        if function.key not in catalog or _rows_need_zone(function.key, catalog):
            return function.key
    for name in _USE_SESSION_ZONE:
        if name in calls:
            return f"{name}()"
    return ""


def _table_needing_zone(nodes: list[exp.Expr], catalog: Mapping[str, Table]) -> str:
    tables = {node.name.lower() for node in nodes if isinstance(node, exp.Table)}
    names = {node.name.lower() for node in nodes if isinstance(node, exp.Identifier)}
    reads_all = any(isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count) for node in nodes)
    for table in catalog.values():
        if table.is_function or table.name.lower() not in tables:
            continue
        if _rows_need_zone(table.key, catalog):
            return table.key
        read = [column.name for column in table.columns if reads_all or column.name.lower() in names]
        if any(_column_needs_zone(ColumnRef(table.key, name), catalog) for name in read):
            return f"a TIMESTAMP column of {table.key}"
    return ""


def _converts_by_name(node: exp.Expr) -> bool:
    """Whether it is a convert_tz() with a zone that is no plain offset. Without the tables, that gives NULL."""
    if call_name(node) != "convert_tz":
        return False
    zones = node.expressions[1:]
    return not all(zone.is_string and _OFFSET.fullmatch(zone.name) for zone in zones)


def _rows_need_zone(key: str, catalog: Mapping[str, Table], above: tuple[str, ...] = ()) -> bool:
    """Whether a view or a function may depend on the zone, whichever of its columns is read."""
    lineage = catalog[key].lineage
    if lineage is None or key in above:
        return False
    functions = [function_entry(name).key for name in lineage.functions]
    if lineage.unknown_because or any(function not in catalog for function in functions):
        return True
    if any(_ZONE_CALL.search(sql) for sql in lineage.derivation.queries):
        return True
    if any(_column_needs_zone(column, catalog) for column in lineage.deciding):
        return True
    return any(_rows_need_zone(below, catalog, (*above, key)) for below in (*lineage.tables, *functions))


def _column_needs_zone(start: ColumnRef, catalog: Mapping[str, Table]) -> bool:
    """Whether a column is a TIMESTAMP, or is made from one at any depth."""
    pending = [start]
    seen = {start}
    while pending:
        key, name = pending.pop()
        table = catalog[key]
        if any(column.name == name and column.type.upper().startswith("TIMESTAMP") for column in table.columns):
            return True
        if table.lineage:
            sources = table.lineage.columns.get(name, set()) - seen
            seen |= sources
            pending += sources
    return False
