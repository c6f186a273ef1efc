"""The type of each column of a CSV file, decided by all of its values and never by a sample.

A reading is one way to understand text, such as day-first dates. It is SQL over the text `v`, and gives NULL where
the text does not fit. A column takes the reading that fits every value; where two do and differ, it takes none.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from core.files.csv_cells import CURRENCY, MONTH_NAME, NO_VALUES, SIGN, UNIT
from core.files.csv_layout import Misread
from core.sql.duckdb_text import literal
from core.sql.values import holds_codes

_NO_VALUE = f"lower(v) IN ({', '.join(map(literal, NO_VALUES))})"
_CODE = r"0\d+|\+\d{8,}|\d{19,}"
_DAY, _MONTH = r"(0?[1-9]|[12]\d|3[01])", "(0?[1-9]|1[0-2])"
_NAMES_DATES = re.compile(r"^day$|(\b|_)date$|^date(\b|_)|_(at|on)$", re.IGNORECASE)
_NAMES_VERSIONS = re.compile(r"version|firmware|(\b|_)(ver|release|build|revision|section|clause)$", re.IGNORECASE)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_ISO_TIME = r"[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?"
_SAMPLE = 100
_AS_TEXT = "If the column is meant as text, end its name with 'code'."
_SERIAL_DAYS = "25569 AND 60000"  # 1970 to 2064, as a spreadsheet counts


def _where(pattern: str, value: str) -> str:
    return f"CASE WHEN regexp_full_match(v, {literal(pattern)}) THEN {value} END"


def _number(mark: str, groups: str) -> str:
    """Gives the number as plain text, so that no digit is lost before its type is known."""
    whole = rf"(\d+|[1-9]\d{{0,2}}([{groups}]\d{{3}})+|[1-9]\d?([{groups}]\d\d)+[{groups}]\d{{3}})"
    # An exponent needs a sign or a fraction, since 1e5 is more often a product's code.
    size = rf"({whole}([{mark}]\d+)?|[{mark}]\d+|\d+([{mark}]\d+[eE][-+]?|[eE][-+])\d+|[iI]nf(inity)?)"
    # Without its space, CAD100 is more often a product's code too.
    before, after = rf"(({SIGN})\pZ*|({CURRENCY})\pZ+)?", rf"(\pZ*{UNIT})?"
    amount = rf"{before}([-−+]?{before}{size}|\({before}{size}{after}\)|{size}{after}-){after}"
    digits = f"replace(regexp_replace(v, {literal(rf'{UNIT}|[{groups}()+]')}, '', 'g'), '−', '-')"
    sign = r"CASE WHEN regexp_matches(v, '\(|-\D*$') THEN '-' ELSE '' END"
    zero = _where(rf"{UNIT}\pZ*-|-\pZ*{UNIT}", "'0'")  # as Excel's Accounting format writes it
    spelled = _where(amount, f"{sign} || replace(rtrim({digits}, '-'), '{mark}', '.')")
    usual = r"-?\d+(\.\d+)?" if mark == "." else r"-?\d+"
    return f"CASE WHEN regexp_full_match(v, {literal(usual)}) THEN v ELSE coalesce({spelled}, {zero}) END"


def _dates(*days: str, text: str = "v") -> str:
    formats = ", ".join(literal(day + clock) for day in days for clock in _CLOCKS)
    return _where(r"[^:]*\b\d{4}\b.*", f"try_strptime({text}, [{formats}])")


_NUMBERS = {"point": _number(".", r",'’\pZ"), "comma": _number(",", r".'’\pZ")}
_READINGS = _NUMBERS | {
    "boolean": "CASE lower(v) WHEN 'true' THEN true WHEN 'false' THEN false END",
    "year first": _where(rf"\d{{4}}[-/]\d\d?[-/]\d\d?({_ISO_TIME})?", "TRY_CAST(v AS TIMESTAMP)"),
    "zoned": _where(rf"\d{{4}}-\d\d-\d\d{_ISO_TIME}(Z| UTC|[+-]\d\d(:?\d\d)?)", "TRY_CAST(v AS TIMESTAMPTZ)"),
    "day first": _dates("%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y"),
    "month first": _dates("%m/%d/%Y", "%m-%d-%Y"),
    "month name": _dates(
        *("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
        text=r"regexp_replace(v, '(?i)\b(?:(sep)t\b\.?|([a-z]{3})\.)', '\1\2')",  # Sept and Jan.
    ),
    "short year": _where(r"(\d\d?/\d\d?/|\d\d\.\d\d\.|\d\d?-[A-Za-z]{3}-)\d\d( .*)?", "true"),
    "loose short year": _where(
        rf"(({_DAY}[-.]{_MONTH}|{_MONTH}[-.]{_DAY})[-.]|{_DAY}[ -]{MONTH_NAME}[ -])\d\d( \d\d?:.*)?", "true"
    ),
    "loose year first": _where(r"(19|20)\d\d\..*", _dates("%Y.%m.%d")),
}
_LOOSE = {"loose short year", "loose year first"}  # Versions and codes are written like these too.


@dataclass(frozen=True)
class Typed:
    sql: str  # over the columns of `raw`
    comment: str = ""
    is_number: bool = False


@dataclass(frozen=True)
class _Texts:
    """One column of the table `raw`."""

    connection: DuckDBPyConnection
    column: str
    name: str

    def ask(self, *aggregates: str, of: str = "v", limit: int | None = None) -> tuple[Any, ...]:
        """Aggregates over the column's values `v`, what `of` makes of them as `x`, and their row numbers `n`."""
        texts = f"SELECT {self.column} AS v, n FROM raw WHERE NOT {_NO_VALUE} LIMIT {limit or 'ALL'}"
        sql = f"SELECT {', '.join(aggregates)} FROM (SELECT v, n, {of} AS x FROM ({texts}))"
        return self.connection.execute(sql).fetchall()[0]

    def typed(self, sql: str, comment: str = "", is_number: bool = False) -> Typed:
        return Typed(re.sub(r"\bv\b", self.column, sql), comment, is_number)

    def misread(self, cause: str) -> Misread:
        return Misread(f"column {self.name!r} {cause}")


def column_types(
    connection: DuckDBPyConnection, names: Mapping[str, str], numeric: Collection[str], likely_points: bool
) -> dict[str, Typed]:
    """How to read each column of `raw`. `names` gives the name in the file of each.

    The numbers of `numeric` columns are known to have decimal points. `likely_points` lets 1.234 pass as a fraction.
    """
    fits = {column: _readings(column) for column in (_Texts(connection, *each) for each in names.items())}
    known = {column for column, readings in fits.items() if column.column in numeric and "point" in readings}
    # A file is written one way throughout, so a column that leaves no doubt settles those that do.
    settled = {readings[0] for column, readings in fits.items() if len(readings) == 1 and column not in known}
    return {
        column.column: _typed(column, "point" if column in known else _choose(column, readings, settled, likely_points))
        if readings
        else Typed(column.column)
        for column, readings in fits.items()
    }


def _readings(column: _Texts) -> list[str]:
    """Those that fit every value. The first values only say which are worth trying on the rest."""
    counts = column.ask(*(f"count({sql})" for sql in _READINGS.values()), limit=_SAMPLE)
    likely = {name: sql for (name, sql), count in zip(_READINGS.items(), counts, strict=True) if count}
    is_code, is_date = holds_codes(column.name), _NAMES_DATES.search(column.name)
    if is_code or (_NAMES_VERSIONS.search(column.name) and not is_date):
        likely = {name: sql for name, sql in likely.items() if name not in {"short year", *_LOOSE}}
    if not likely:
        return []
    code = f"{_CODE}|.*({CURRENCY}).*" if is_code else _CODE
    total, has_codes, *counts_in_all = column.ask(
        "count(*)", f"bool_or(regexp_full_match(v, {literal(code)}))", *(f"count({sql})" for sql in likely.values())
    )
    if has_codes:
        return []
    fitting = dict(zip(likely, counts_in_all, strict=True))
    if complete := [name for name, count in fitting.items() if count == total]:
        return complete
    sure = [name for name in likely if is_date or name not in _LOOSE]
    if sure and not is_code:
        _refuse_strays(column, [likely[name] for name in sure], max(sure, key=lambda name: fitting[name]))
    return []


def _refuse_strays(column: _Texts, likely: list[str], best: str) -> None:
    """As text, a column of mostly numbers or dates would sort and compare wrongly, and nobody would know."""
    fits_any = " OR ".join(f"({sql}) IS NOT NULL" for sql in likely)
    mostly, row, last = column.ask(
        f"avg(({fits_any})::INT) > 0.5", "min(n) FILTER (x IS NULL)", "max(n) FILTER (x IS NULL)", of=_READINGS[best]
    )
    if mostly:
        things = "numbers" if best in _NUMBERS else "true and false" if best == "boolean" else "dates"
        advice = (
            "If the header takes two rows, or has a title above it, keep one line of names." if last == 1 else _AS_TEXT
        )
        raise column.misread(
            f"holds {things}, but the value in data row {row} is not written like the rest. Correct it or leave it "
            f"empty. {advice}"
        )


def _choose(column: _Texts, readings: list[str], settled: set[str], likely_points: bool) -> str:
    if len(readings) == 1:
        return readings[0]
    first, second = readings
    [row] = column.ask(f"min(n) FILTER (x <> {_READINGS[second]})", of=_READINGS[first])
    if row is None:
        return first
    if len(evidence := settled.intersection(readings)) == 1:
        return evidence.pop()
    if first not in _NUMBERS:
        raise column.misread(
            f"has dates like 01/02/2024 (data row {row}), where the day or the month may come first. "
            "Write them as 2024-01-31."
        )
    if likely_points and column.ask("bool_or(contains(v, ','))") == (False,):
        return "point"
    raise column.misread(
        f"has numbers like 1,234 or 1.234 (data row {row}), which may be thousands or fractions. "
        "Save the file with commas between fields, decimal points and no thousands separators."
    )


def _typed(column: _Texts, reading: str) -> Typed:
    sql = _READINGS[reading]
    if reading in _NUMBERS:
        return column.typed(f"({sql})::{_number_type(column, sql)}", _unit(column), is_number=True)
    if reading.endswith("short year"):
        raise column.misread(
            f"has dates with two-digit years, which can be read several ways. Write them as 2024-01-31. {_AS_TEXT}"
        )
    is_date = reading != "boolean" and column.ask("bool_or(contains(v, ':'))") == (False,)
    return column.typed(f"({sql})::DATE" if is_date else sql)


def _number_type(column: _Texts, sql: str) -> str:
    is_float, is_whole, is_serial, digits, scale = column.ask(
        "bool_or(regexp_matches(x, '[eEnN]'))",
        "bool_and(split_part(x, '.', 2) IN ('', '0'))",
        f"bool_and(TRY_CAST(x AS DOUBLE) BETWEEN {_SERIAL_DAYS})",
        "max(length(ltrim(split_part(x, '.', 1), '-')))",
        "max(length(split_part(x, '.', 2)))",
        of=sql,
    )
    if is_serial and _NAMES_DATES.search(column.name):
        raise column.misread("holds a spreadsheet's day numbers, such as 45322. Format it as dates and save again.")
    if is_float or scale > 8 or digits + scale > 38:
        return "DOUBLE"
    if is_whole and digits <= 18:
        return "BIGINT"
    # The narrow type is quicker, but products of long fractions would overflow it.
    return f"DECIMAL({18 if scale <= 4 and digits <= 12 else 38}, {scale})"


def _unit(column: _Texts) -> str:
    units = f"array_to_string(regexp_extract_all(v, {literal(UNIT)}), ' ')"
    of = f"CASE WHEN TRY_CAST(v AS DOUBLE) IS NULL THEN {units} ELSE '' END"  # The cast is far quicker.
    unit, mixed = column.ask("max(x)", "min(x) <> max(x)", of=of)
    if mixed:
        raise column.misread("mixes units or currencies. Keep only the numbers, and put the unit in its own column.")
    return "In percent: 12 means 12%." if unit == "%" else f"In {unit}." if unit else ""
