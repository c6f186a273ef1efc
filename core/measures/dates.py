"""Writes date arithmetic in each dialect. Every expression here gives a date, with no time of day."""

from dataclasses import dataclass
from datetime import datetime

from core.measures.calendar import Calendar, Grain, Shift, Span, is_midnight
from core.measures.tables import ColumnInfo
from core.sql.identifiers import enclosed
from core.sql.results import Kind

_LENGTH_OF_MINUTE = len("2026-01-31 23:59")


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
        # The ends have a query of their own, since a subquery inside UNNEST cannot see the WITH clause.
        series="SELECT moment AS {name} FROM (SELECT {first} AS earliest, {last} AS latest) AS ends CROSS JOIN "
        "UNNEST(sequence(least(earliest, latest), latest, INTERVAL '{count}' {unit})) AS series (moment)"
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
        add="date_add({t}, INTERVAL {signed_count} {unit})",
        timestamp="CAST('{text}' AS DATETIME)",
        recurses=True,
    ),
    "bigquery": _Templates(
        day="date({t})",
        week="date_trunc(date({t}), ISOWEEK)",
        month="date_trunc(date({t}), MONTH)",
        quarter="date_trunc(date({t}), QUARTER)",
        year="date_trunc(date({t}), YEAR)",
        add="date_add({t}, INTERVAL {signed_count} {unit})",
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
        """A column's time by the space's clocks. On most engines, the session's zone sees to that."""
        zone = enclosed(self._timezone, "'")
        type_name = column.type.upper()
        match self._dialect:
            case "bigquery" if type_name.startswith("TIMESTAMP"):
                return f"datetime({sql}, {zone})"
            case "trino" if "WITH TIME ZONE" in type_name:  # Each value keeps the zone that it was written in.
                return f"at_timezone({sql}, {zone})"
            case "snowflake" if type_name.replace("_", "").startswith("TIMESTAMPTZ"):
                return f"convert_timezone({zone}, {sql})"
            case "sqlite" if column.kind is not Kind.DATE:
                # It is text, which may have a T before its time, and a Z or an offset after it.
                has_zone = f"substr({sql}, {_LENGTH_OF_MINUTE + 1}) GLOB '*[Z+-]*'"
                return f"CASE WHEN {has_zone} THEN datetime({sql}, 'localtime') ELSE datetime({sql}) END"
        return sql

    def literal(self, moment: datetime) -> str:
        if is_midnight(moment):
            return self._templates.date.format(text=moment.date().isoformat())
        return self._templates.timestamp.format(text=moment.isoformat(" "))

    def within(self, sql: str, column: ColumnInfo, span: Span) -> list[str]:
        """The conditions that keep a time within a span. Where they can, they leave it bare, so an index can serve."""
        is_bare = self._dialect != "sqlite"
        time = sql if is_bare else self.local(sql, column)
        conditions = []
        if span.start:
            conditions.append(f"{time} >= {self._bound(span.start, column)}")
        if span.end:
            conditions.append(f"{time} < {self._bound(span.end, column)}")
        return conditions

    def _bound(self, moment: datetime, column: ColumnInfo) -> str:
        if self._dialect == "bigquery" and column.type.upper().startswith("TIMESTAMP"):  # It has no session zone.
            zone = enclosed(self._timezone, "'")
            return f"timestamp('{moment.isoformat(' ')}', {zone})"
        return self.literal(moment)

    def start_of(self, grain: Grain, sql: str, column: ColumnInfo) -> str:
        """The first day of the period that holds a time."""
        templates = self._templates
        time = self.local(sql, column)
        is_a_date = column.kind is Kind.DATE and self._dialect != "sqlite"
        day = time if is_a_date else templates.day.format(t=time)
        if grain is Grain.DAY:
            return day
        if grain is Grain.MONTH:
            return templates.month.format(t=time)

        # A period that begins late is found by going back, truncating, and going forward again.
        if grain is Grain.WEEK:
            template, late, movable = templates.week, Grain.DAY.length * self._calendar.week_starts, day
        else:
            template = templates.quarter if grain.length == Grain.QUARTER.length else templates.year
            late, movable = Shift(months=self._calendar.months_late(grain)), templates.month.format(t=time)
        if late == Shift():
            return template.format(t=time)
        return self.add(template.format(t=self.add(movable, late * -1)), late)

    def add(self, sql: str, shift: Shift) -> str:
        """A date moved by whole months or days."""
        count, unit = _count_and_unit(shift)
        if not count:
            return sql
        sign = "-" if count < 0 else "+"
        return self._templates.add.format(t=sql, sign=sign, count=abs(count), signed_count=count, unit=unit)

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
