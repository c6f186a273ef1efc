"""Balances that go by a timestamp, so that one day may hold several snapshots.

Rows that are written one by one, once a day, each have a time of their own, and all of them count. Of whole snapshots
that are taken again, only the day's last counts. Keeping the last time of each parent in each day serves both.
Data that is of neither kind is found by the probes here, and refused.
"""

from core.measures.calendar import Grain
from core.measures.dates import DateWriter
from core.measures.definitions import Catalog
from core.measures.formulas import Aggregate
from core.measures.tables import Tables
from core.sql.results import Kind
from core.sql.schema import ColumnRef


def snapshot_time(aggregate: Aggregate, tables: Tables) -> ColumnRef | None:
    """The timestamp that a balance goes by. None for a date, and for any other measure."""
    if not aggregate.over_time or aggregate.time is None or tables.column(aggregate.time).kind is Kind.DATE:
        return None
    return aggregate.time


class Snapshots:
    """Writes SQL about the table that holds a balance's timestamp."""

    def __init__(self, time: ColumnRef, catalog: Catalog) -> None:
        self._catalog = catalog
        self._time = time
        self._tables = tables = catalog.tables
        self._table = tables.table_sql(time.table)
        self._columns = [ColumnRef(time.table, name) for name in tables.by_key[time.table].columns]
        dates = DateWriter(catalog.dialect, catalog.calendar, catalog.timezone)
        self._moment = dates.local(tables.column_sql(time), tables.column(time))
        self._day = dates.start_of(Grain.DAY, tables.column_sql(time), tables.column(time))
        self._by_parent = self._by_day_and([column for column in self._columns if tables.is_reference(column)])

    def at_one_time(self, pick: str, on_balance_date: str) -> str:
        """The condition that keeps one snapshot of each day that counts. `pick` is min or max."""
        moments = f"SELECT {pick}({self._moment}) FROM {self._table} WHERE {on_balance_date} {self._by_parent}"
        return f"{self._moment} IN ({moments})"

    @property
    def repeated_days(self) -> str:
        """A query for the days on which some parent has rows at several times."""
        has_several = f"min({self._moment}) < max({self._moment})"
        return f"SELECT {self._day} AS repeated FROM {self._table} {self._by_parent} HAVING {has_several}"

    def uneven_days(self, pick: str) -> str:
        """A query for the repeated days whose last, or first, snapshot lacks something that another one has."""
        things = (
            f"SELECT {self._day} AS taken, {pick}({self._moment}) AS moment FROM {self._table} "
            f"WHERE {self._day} IN ({self.repeated_days}) {self._by_day_and(self._identifying_columns())}"
        )
        return f"SELECT taken FROM ({things}) AS things GROUP BY taken HAVING min(moment) < max(moment)"

    def _identifying_columns(self) -> list[ColumnRef]:
        """All that may say what a row is about: not its amounts, its timestamps or its own `id`."""
        aggregates = [each for measure in self._catalog.measures for each in measure.aggregates]
        amounts = {column for each in aggregates if not each.is_count for column in each.call.columns}
        others = [each for each in self._columns if each not in (*amounts, self._time) and each.column.lower() != "id"]
        return [column for column in others if self._tables.column(column).kind is not Kind.TIMESTAMP]

    def _by_day_and(self, columns: list[ColumnRef]) -> str:
        return f"GROUP BY {', '.join([self._day, *map(self._tables.column_sql, columns)])}"
