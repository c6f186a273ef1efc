"""Writes date arithmetic in each dialect. Every expression here gives a date, with no time of day."""

from dataclasses import dataclass
from datetime import datetime

from core.measures.calendar import Calendar, Grain, Shift, Span, is_midnight
from core.measures.tables import ColumnInfo
from core.sql.identifiers import enclosed
from core.sql.results import Kind


@dataclass(frozen=True)
class _Templates:
    """One dialect's SQL. `{t}` is a date or a timestamp. A week begins on Monday."""

    day: str = "CAST({t} AS DATE)"
    week: str = "CAST(date_trunc('week', {t}) AS DATE)"
    month: str = "CAST(date_trunc('month', {t}) AS DATE)"
    quarter: str = "CAST(date_trunc('quarter', {t}) AS DATE)"
    year: str = "CAST(date_trunc('year', {t}) AS DATE)"
    add: str = "CAST({t} {sign} INTERVAL '{count}' {unit} AS DATE)"
    date: str = "CAST('{text}' AS DATE)"
    timestamp: str = "CAST('{text}' AS TIMESTAMP)"
    # A query for the dates from {first} to {last}, as {name}. Empty if the engine has no such function.
    series: str = ""
    recurses: bool = False  # The series can be a recursive query instead.


_GENERATE_SERIES = (
    "SELECT CAST(moment AS DATE) AS {name} FROM generate_series("
    "CAST({first} AS TIMESTAMP), CAST({last} AS TIMESTAMP), INTERVAL '{count}' {unit}) AS series (moment)"
)
_TEMPLATES = {
    "duckdb": _Templates(series=_GENERATE_SERIES),
    "postgres": _Templates(series=_GENERATE_SERIES),
    "trino": _Templates(
        series="SELECT moment AS {name} FROM UNNEST("
        "sequence(least({first}, {last}), {last}, INTERVAL '{count}' {unit})) AS series (moment)"
    ),
    "sqlite": _Templates(
        day="date({t})",
        week="date({t}, '-6 days', 'weekday 1')",
        month="date({t}, 'start of month')",
        quarter="date({t}, 'start of month', '-' || ((strftime('%m', {t}) - 1) % 3) || ' months')",
        year="date({t}, 'start of year')",
        add="date({t}, '{sign}{count} {unit}')",
        date="'{text}'",
        timestamp="'{text}'",
        recurses=True,
    ),
    "mysql": _Templates(
        day="date({t})",
        week="date_sub(date({t}), INTERVAL weekday({t}) DAY)",
        month="date_sub(date({t}), INTERVAL (dayofmonth({t}) - 1) DAY)",
        quarter="date_add(makedate(year({t}), 1), INTERVAL (quarter({t}) - 1) QUARTER)",
        year="makedate(year({t}), 1)",
        add="date_add({t}, INTERVAL {sign}{count} {unit})",
        timestamp="CAST('{text}' AS DATETIME)",
        recurses=True,
    ),
    "bigquery": _Templates(
        day="date({t})",
        week="date_trunc(date({t}), ISOWEEK)",
        month="date_trunc(date({t}), MONTH)",
        quarter="date_trunc(date({t}), QUARTER)",
        year="date_trunc(date({t}), YEAR)",
        add="date_add({t}, INTERVAL {sign}{count} {unit})",
        timestamp="CAST('{text}' AS DATETIME)",
    ),
}


class DateWriter:
    """Writes dates for one dialect and one calendar."""

    def __init__(self, dialect: str, calendar: Calendar, timezone: str) -> None:
        self._dialect = dialect
        self._templates = _TEMPLATES.get(dialect, _Templates())
        self._calendar = calendar
        self._timezone = timezone

    @property
    def can_list_any_dates(self) -> bool:
        """Whether `series` works with ends that are known only when the query runs."""
        return bool(self._templates.series) or self._templates.recurses

    @property
    def recurses(self) -> bool:
        return self._templates.recurses

    def local(self, sql: str, column: ColumnInfo) -> str:
        """A column's time by the space's clocks. Only BigQuery has no session zone to see to that."""
        if self._dialect == "bigquery" and column.type.upper().startswith("TIMESTAMP"):
            return f"datetime({sql}, {enclosed(self._timezone, chr(39))})"
        return sql

    def literal(self, moment: datetime) -> str:
        if is_midnight(moment):
            return self._templates.date.format(text=moment.date().isoformat())
        return self._templates.timestamp.format(text=moment.isoformat(" "))

    def within(self, sql: str, span: Span) -> list[str]:
        """The conditions that keep a time within a span. They leave the column bare, so an index can serve."""
        conditions = []
        for operator, moment in ((">=", span.start), ("<", span.end)):
            if moment is None:
                continue
            # SQLite compares text, in which a date and a time may be parted by a T.
            time = f"datetime({sql})" if self._dialect == "sqlite" and not is_midnight(moment) else sql
            conditions.append(f"{time} {operator} {self.literal(moment)}")
        return conditions

    def day(self, sql: str, column: ColumnInfo) -> str:
        if column.kind is Kind.DATE and self._dialect != "sqlite":
            return sql
        return self._templates.day.format(t=sql)

    def start_of(self, grain: Grain, sql: str, column: ColumnInfo) -> str:
        """The first day of the period that holds a time."""
        templates = self._templates
        if grain is Grain.DAY:
            return self.day(sql, column)
        if grain is Grain.WEEK:
            late = Grain.DAY.length * self._calendar.week_starts
            moved = self.add(self.day(sql, column), late * -1) if late.duration else sql
            return self.add(templates.week.format(t=moved), late)
        if grain is Grain.MONTH:
            return templates.month.format(t=sql)
        template = templates.quarter if grain.length == Grain.QUARTER.length else templates.year
        late = Shift(months=self._calendar.months_late(grain))
        moved = self.add(templates.month.format(t=sql), late * -1) if late.months else sql
        return self.add(template.format(t=moved), late)

    def add(self, sql: str, shift: Shift) -> str:
        """A date moved by whole months or days."""
        count, unit = _count_and_unit(shift)
        if not count:
            return sql
        sign = "-" if count < 0 else "+"
        if sign == "+" and "INTERVAL {sign}" in self._templates.add:
            sign = ""
        return self._templates.add.format(t=sql, sign=sign, count=abs(count), unit=unit)

    def series(self, query_name: str, name: str, grain: Grain, first: str, last: str) -> str:
        """A query, to be called `query_name`, for the first day of each period from `first` to `last`."""
        if self._templates.series:
            count, unit = _count_and_unit(grain.length)
            return self._templates.series.format(name=name, first=first, last=last, count=count, unit=unit)
        following = self.add(name, grain.length)
        return (
            f"SELECT {name} FROM (SELECT {first} AS {name}) AS start WHERE {name} <= {last} "
            f"UNION ALL SELECT {following} FROM {query_name} WHERE {name} < {last}"
        )


def _count_and_unit(shift: Shift) -> tuple[int, str]:
    return (shift.months, "MONTH") if shift.months else (shift.duration.days, "DAY")
