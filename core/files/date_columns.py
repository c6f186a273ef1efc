"""A column of dates or times: their century, and their time zone."""

import re
from datetime import date

from core.files.readings import MONTH, SHORT_MONTH, CellReading, ColumnContent, where_matches
from core.files.text_column import AS_TEXT, SAMPLE, TextColumn, TypedColumn
from core.sql.duckdb_text import literal

# Minutes ahead of UTC. IST is left out, since India, Ireland and Israel all use it.
_ZONES = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "CEST": 120, "MEZ": 60, "MESZ": 120},
    **{"EET": 120, "EEST": 180, "SGT": 480, "HKT": 480, "JST": 540, "KST": 540, "AEST": 600, "AEDT": 660},
    **{"EST": -300, "EDT": -240, "CST": -360, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420},
}
_ZONE_NAME = "|".join(_ZONES)
_OFFSET = r"[+-]\d\d?(?::?\d\d)?"
_OFFSET_PARTS = r"([+-])(\d\d?):?(\d\d)?\b"  # its sign, hours and minutes
_TIME = r"\d:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
# The first group of a suffix is kept.
ZONE_SUFFIX = rf"({_TIME}) ?(?:(?:GMT|UTC)?{_OFFSET}(?: \(?[A-Z]{{3,4}}\)?)?|{_ZONE_NAME})$"

_UTC_NAME = re.compile(r"(\b|_)(utc|gmt)[)\]]?$", re.IGNORECASE)  # as in "Created (UTC)"
_TIME_NAME = re.compile(r"(\b|_)(time|start|end|uhrzeit|heure|hora)(\b|_)", re.IGNORECASE)
_YEARS_AHEAD = 20  # as far as due dates and expiries usually reach
_BIRTH_NAME = re.compile(r"birth|born|\bdob\b|geburt|naissance|nacimiento", re.IGNORECASE)
_MOST_DAYS_IN_MONTH = 31
_FEWEST_DAYS_IN_MONTH = 28


def typed_dates(column: TextColumn, reading: CellReading) -> TypedColumn:
    sql = reading.sql
    notes = []
    if reading is SHORT_MONTH:
        _refuse_days_without_year(column)
    elif reading.has_short_year:
        _refuse_year_first(column, reading)
    if reading in (MONTH, SHORT_MONTH):
        notes.append(column.note("each month is read as its first day"))

    if reading.has_short_year:
        last_year = date.today().year
        if not _BIRTH_NAME.search(column.name):
            last_year += _YEARS_AHEAD
        sql = _in_century_until(sql, last_year)
        notes.append(
            column.note(f"the last two digits of a date are read as a year from {last_year - 99} to {last_year}")
        )

    if column.suffix == ZONE_SUFFIX:
        sql = f"timezone('UTC', {sql} - to_minutes({_minutes_ahead()}))"
        if column.ask_one("bool_or(regexp_matches(cell, '[CB]ST$'))"):
            notes.append(column.note("CST is read as North America's zone, and BST as Britain's"))
    elif not column.ask_one("bool_or(contains(v, ':'))"):
        sql = f"({sql})::DATE"
    elif _UTC_NAME.search(column.name):
        sql = f"timezone('UTC', {sql})"
    return TypedColumn(column.over_table(sql), ColumnContent.DATE, notes=tuple(notes))


def typed_times_of_day(column: TextColumn) -> TypedColumn | None:
    """Write times such as 9:05:00 and 1:05 PM as 09:05:00 and 13:05:00, which sort rightly. None for other text."""
    formats = ["%H:%M:%S", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"]
    if _TIME_NAME.search(column.name):
        formats.append("%H:%M")  # Elsewhere, 1:10 may be a ratio or a score.
    sql = where_matches(rf"\d?{_TIME}", f"strftime(try_strptime(v, {formats}), '%H:%M:%S')")

    def all_fit(limit: int | None) -> bool:
        return bool(column.ask_one("bool_and(x IS NOT NULL)", of=sql, limit=limit))

    if all_fit(SAMPLE) and all_fit(None):
        return TypedColumn(column.over_table(sql))
    return None


def refuse_missing_zones(column: TextColumn) -> None:
    row = column.ask_one("min(n) FILTER (v = cell)")
    if row is not None:
        raise column.misread(
            f"holds times with a zone, but the one in data row {row} has none. Write them all as "
            f"2024-01-31 09:30 +01:00. {AS_TEXT}"
        )


def _minutes_ahead() -> str:
    """SQL for how far a cell's zone is ahead of UTC."""
    zone = "trim(cell[length(v) + 1:])"

    def offset_part(group: int) -> str:
        return f"regexp_extract({zone}, {literal(_OFFSET_PARTS)}, {group})"

    size = f"TRY_CAST({offset_part(2)} AS INT) * 60 + coalesce(TRY_CAST({offset_part(3)} AS INT), 0)"
    offset = f"CASE {offset_part(1)} WHEN '-' THEN -({size}) ELSE {size} END"
    by_name = " ".join(f"WHEN '{name}' THEN {minutes}" for name, minutes in _ZONES.items())
    return f"coalesce({offset}, CASE {zone} {by_name} END)"


def _in_century_until(sql: str, last_year: int) -> str:
    """Move dates by whole centuries, into the hundred years that end with `last_year`."""
    centuries = f"floor(({last_year} - year({sql})) / 100)::INT"
    return f"({sql} + to_years(100 * {centuries}))"


def _refuse_year_first(column: TextColumn, reading: CellReading) -> None:
    """Refuse dates such as 26/01/15 and 26/02/03, which lie far closer together if the year comes first."""
    year_first = where_matches(
        r"\d\d\D\d\d\D\d\d\b.*", "try_strptime(regexp_replace(v[:8], '[-.]', '/', 'g'), '%y/%m/%d')"
    )
    span = "date_diff('day', min(x), max(x))"
    all_fit, span_if_year_first = column.ask("count(x) = count(*)", span, of=year_first)
    if all_fit and column.ask_one(span, of=reading.sql) > 2 * max(span_if_year_first, 365):
        raise column.misread(
            f"has dates like 24/01/25, where the year may come first or last. Write them as 2024-01-31. {AS_TEXT}"
        )


def _refuse_days_without_year(column: TextColumn) -> None:
    """Refuse Jan-26 where 26 may be a day. Years follow one another, and each has several months."""
    months, numbers, lowest, highest = column.ask(
        "count(DISTINCT lower(v[:3]))", "count(DISTINCT x)", "min(x)", "max(x)", of="right(v, 2)::INT"
    )
    if lowest == 0 or highest > _MOST_DAYS_IN_MONTH:
        return
    follow_one_another = highest - lowest + 1 == numbers
    has_few_years = numbers <= months or (months == 12 and numbers < _FEWEST_DAYS_IN_MONTH)
    if not follow_one_another or not has_few_years:
        raise column.misread(
            f"has dates like Jan-26, where the number may be a day or a year. Write them as 2024-01-31. {AS_TEXT}"
        )
