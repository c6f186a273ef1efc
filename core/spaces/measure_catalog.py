"""Gives the compiler of measures what one person may see of a space."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from core.jobs.timetable import WEEKDAYS
from core.measures.calendar import Calendar
from core.measures.compiler import Compiled
from core.measures.definitions import Catalog
from core.measures.plan import Plan
from core.measures.tables import ColumnInfo, TableInfo, Tables
from core.spaces.spec import ColumnSpec, SpaceSpec, TableSpec
from core.sql.dialects import DIALECTS
from core.sql.grant import Checked
from core.sql.schema import ColumnRef, JoinKey, Schema
from core.warehouse.base import Table
from core.words import name_words


@dataclass(frozen=True)
class MeasureQuery(Checked):
    """A checked query that uses measures: a compiled request, or free SQL with MEASURE(name) written out."""

    compiled: Compiled | None  # None for free SQL.
    joins: frozenset[JoinKey]  # Each would inflate a measure if its "one" side were not unique.


def plan_of(query: Checked) -> Plan | None:
    """The request behind a query, if it was compiled from one."""
    return query.compiled.plan if isinstance(query, MeasureQuery) and query.compiled else None


def dates_kept_as_text(query: Checked) -> set[ColumnRef]:
    """The columns that a compiled query reads as dates, on an engine where they could hold anything."""
    plan = plan_of(query)
    if plan is None or DIALECTS[query.dialect].has_dates:
        return set()
    return {each.time for each in plan.aggregates if each.time and (plan.is_dated or each.over_time)}


def measure_catalog(spec: SpaceSpec, tables: Mapping[str, Table], schema: Schema) -> Catalog:
    """The space's definitions over its visible tables."""
    infos = [_table_info(table, spec.tables[key]) for key, table in tables.items()]
    listed = [join.key for join in spec.joins if join.key in schema.declared]
    guessed = [join for join in schema.guessed if _is_surely_a_key(join.one, tables[join.one.table])]
    joins: list[Collection[JoinKey]] = [listed, schema.declared, guessed]
    first_month, first_weekday = spec.calendar.fiscal_year_starts, WEEKDAYS.index(spec.calendar.week_starts)
    calendar = Calendar(first_month or 1, first_weekday, has_fiscal_year=first_month is not None)
    catalog = Catalog(Tables(schema.grant.dialect, infos, joins), spec.definitions, calendar, spec.timezone)
    _ = catalog.problems  # This reads every definition. After that, threads can share the catalog.
    return catalog


def _is_surely_a_key(column: ColumnRef, table: Table) -> bool:
    """Whether a join that was guessed from names may lead to a column. Its data is checked before any use.

    Files and views declare no keys, so there the name must say so: `id` or `customer_id` in customers.
    """
    if (column.column,) in table.unique:
        return True
    return name_words(column.column) in (["id"], [*name_words(table.name), "id"])


def _table_info(table: Table, spec: TableSpec) -> TableInfo:
    columns = {}
    for column in table.columns:
        about = spec.columns.get(column.name, ColumnSpec())
        columns[column.name] = ColumnInfo(column.name, column.kind, column.type, about.synonyms, about.format)
    path = (table.name,) if table.key == table.name else (table.schema, table.name)
    return TableInfo(table.key, path, columns, table.unique, spec.time, (*_title(spec.description), *spec.synonyms))


def _title(description: str) -> list[str]:
    """A description that opens with a word or two, as "Restaurants." does, names the table's rows."""
    title = re.match(r"(\w+(?: \w+)?)(?:\.|$)", description)
    return [title[1]] if title else []
