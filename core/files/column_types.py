"""The type of each column of a CSV file, decided by all of its values and never by a sample.

A column takes the reading that fits every value. Where two do and differ, the rest of the file must settle it.
"""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import compress

from core.files.csv_cells import CURRENCY, MONTH_NAME
from core.files.date_columns import ZONE_SUFFIX, refuse_missing_zones, typed_dates, typed_times_of_day
from core.files.notes import Note
from core.files.number_columns import (
    DATE_NAME,
    MEASURE_SUFFIX,
    SCALE_SUFFIX,
    has_one_measure,
    may_be_scaled,
    typed_numbers,
)
from core.files.readings import DECIMAL_POINT, READINGS, CellReading, ColumnContent, Convention
from core.files.text_column import AS_TEXT, SAMPLE, TextColumn, TypedColumn
from core.files.text_table import TextTable, matches
from core.phrases import STRAIGHT_QUOTES
from core.sql.duckdb_text import literal
from core.sql.values import holds_codes

_CODE = r"0\d+|\+\d{8,}|\d{19,}"  # a leading zero, a phone number, or more digits than any quantity has
_PLAIN_NUMBER = r"-?\d+([.,]\d+)?"
_VERSION_NAME = re.compile(r"version|firmware|(\b|_)(ver|release|build|revision|section|clause)$", re.IGNORECASE)
_LIKE_A_NUMBER = r"-?(0|[1-9][\d,]{0,12})(\.\d+)?( ?[\pL°²³/]{1,5})?|[^\x00-\x7f]\d[\d.,]*"
_LIKE_A_DATE = "|".join(
    [
        r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}[ T,].*",
        r"\d\d?\.? \pL+\.? \d{4}.*",
        rf"\d\d?[- ]{MONTH_NAME}",
        rf"{MONTH_NAME}[- ]\d\d?",
    ]
)
_MOST_CATEGORIES = 200
_ROWS_THAT_SHOW_CATEGORIES = 1000


@dataclass(frozen=True)
class _Fit:
    """A column, with the readings that fit all of its values."""

    column: TextColumn
    readings: tuple[CellReading, ...] = ()


def column_types(table: TextTable, numeric: Collection[str], is_comma_separated: bool) -> dict[str, TypedColumn]:
    """Decide how to read each column of `kept`.

    The `numeric` columns were numbers in a sheet, so they are known to have decimal points.
    """
    fits = {}
    # A file is written one way throughout, so a column that leaves no doubt settles those that do.
    conventions = set()
    for key in table.names:
        fit = _find_fit(TextColumn(table, key))
        if key in numeric and DECIMAL_POINT in fit.readings:
            fit = replace(fit, readings=(DECIMAL_POINT,))
        elif len(fit.readings) == 1 and fit.readings[0].convention:
            conventions.add(fit.readings[0].convention)
        fits[key] = fit
    return {key: _typed(fit, conventions, is_comma_separated) for key, fit in fits.items()}


def _find_fit(column: TextColumn) -> _Fit:
    likely = _likely_readings(column)
    shares = _shares_fitting(column, likely)
    if shares is None:
        return _Fit(column)
    if complete := _complete(shares):
        return _Fit(column, complete)
    if holds_codes(column.name):
        return _Fit(column)
    if fit := _fit_without_suffix(column, has_plain_values=bool(likely)):
        return fit
    _refuse_strays(column, shares)
    return _Fit(column)


def _fit_without_suffix(column: TextColumn, has_plain_values: bool) -> _Fit | None:
    """Try the values again without a time zone, a k or a unit of measure at their end."""
    suffixes = (ZONE_SUFFIX, SCALE_SUFFIX, MEASURE_SUFFIX)
    # Among plain numbers, the first suffix may come late.
    limit = None if has_plain_values else SAMPLE
    present = column.ask(*(f"bool_or(regexp_matches(cell, {literal(suffix)}))" for suffix in suffixes), limit=limit)
    for suffix in compress(suffixes, present):
        shortened = replace(column, suffix=suffix)
        meaning = ColumnContent.DATE if suffix == ZONE_SUFFIX else ColumnContent.NUMBER
        likely = [reading for reading in _likely_readings(shortened) if reading.meaning is meaning]
        shares = _shares_fitting(shortened, likely) or {}
        complete = _complete(shares)
        if complete and _suffix_is_understood(shortened):
            return _Fit(shortened, complete)
        # Only 9k and a time zone are sure signs of a value. 4K may stand beside HD.
        if not complete and (suffix == ZONE_SUFFIX or column.ask_one(r"bool_or(regexp_matches(cell, '\dk$'))")):
            _refuse_strays(shortened, shares)
    return None


def _suffix_is_understood(column: TextColumn) -> bool:
    if column.suffix == SCALE_SUFFIX:
        return may_be_scaled(column)
    if column.suffix == MEASURE_SUFFIX:
        return has_one_measure(column)
    refuse_missing_zones(column)
    return True


def _likely_readings(column: TextColumn) -> list[CellReading]:
    """The readings that fit some of the first values, and so are worth trying on the rest."""
    readings = list(READINGS)
    is_version = _VERSION_NAME.search(column.name) and not DATE_NAME.search(column.name)
    if is_version or holds_codes(column.name):
        readings = [reading for reading in readings if not reading.is_loose and not reading.has_short_year]

    # Preparing a reading takes longer than running it on a sample, so most dates are ruled out first.
    has_digit, is_plain_number = column.ask(
        r"bool_or(regexp_matches(v, '\d'))", f"bool_and({matches('v', _PLAIN_NUMBER)})", limit=SAMPLE
    )
    if is_plain_number or not has_digit:
        readings = [reading for reading in readings if reading.meaning is not ColumnContent.DATE]
    counts = column.ask(*(f"count({reading.sql})" for reading in readings), limit=SAMPLE)
    return list(compress(readings, counts))


def _shares_fitting(column: TextColumn, readings: list[CellReading]) -> dict[CellReading, float] | None:
    """The share of the values that each reading fits, or None if the column holds codes that look like numbers."""
    if not readings:
        return {}
    code = f"{_CODE}|.*({CURRENCY}).*" if holds_codes(column.name) else _CODE
    total, has_codes, *counts = column.ask(
        "count(*)", f"bool_or({matches('v', code)})", *(f"count({reading.sql})" for reading in readings)
    )
    if has_codes:
        return None
    return {reading: count / total for reading, count in zip(readings, counts, strict=True)}


def _complete(shares: dict[CellReading, float]) -> tuple[CellReading, ...]:
    return tuple(reading for reading, share in shares.items() if share == 1)


def _refuse_strays(column: TextColumn, shares: dict[CellReading, float]) -> None:
    """Refuse a column of mostly numbers or dates. As text it would sort and compare wrongly, and nobody would know."""
    sure = [reading for reading in shares if not reading.is_loose or DATE_NAME.search(column.name)]
    if not sure:
        return
    best = max(sure, key=lambda reading: shares[reading])
    fits_any = " OR ".join(f"({reading.sql}) IS NOT NULL" for reading in sure)
    mostly_fits, first_stray, last_stray = column.ask(
        f"avg(({fits_any})::INT) > 0.5", "min(n) FILTER (x IS NULL)", "max(n) FILTER (x IS NULL)", of=best.sql
    )
    if not mostly_fits:
        return
    advice = "If that row belongs to the header, remove it." if last_stray == 1 else AS_TEXT
    raise column.misread(
        f"holds {best.meaning.value}, but the value in data row {first_stray} is not written like the rest. "
        f"Correct it or leave it empty. {advice}"
    )


def _typed(fit: _Fit, conventions: set[Convention], is_comma_separated: bool) -> TypedColumn:
    column = fit.column
    if not fit.readings:
        return typed_times_of_day(column) or TypedColumn(column.key, notes=_notes_on_text(column))

    reading, notes = _choose(fit, conventions, is_comma_separated)
    if reading.meaning is ColumnContent.NUMBER:
        typed = typed_numbers(column, reading)
    elif reading.meaning is ColumnContent.DATE:
        typed = typed_dates(column, reading)
    else:
        typed = TypedColumn(column.over_table(reading.sql), reading.meaning)
    return replace(typed, notes=(*notes, *typed.notes))


def _choose(fit: _Fit, conventions: set[Convention], is_comma_separated: bool) -> tuple[CellReading, list[Note]]:
    """Pick one of the readings that fit, and say so if that took an assumption."""
    column = fit.column
    if len(fit.readings) == 1:
        return fit.readings[0], []
    first, second = fit.readings
    row = column.ask_one(f"min(n) FILTER (x <> {second.sql})", of=first.sql)
    if row is None:
        return first, []
    settled = [reading for reading in fit.readings if reading.convention in conventions]
    if len(settled) == 1:
        return settled[0], []

    if first.meaning is ColumnContent.DATE:
        raise column.misread(
            f"has dates like 01/02/2024 (data row {row}), where the day or the month may come first. "
            "Write them as 2024-01-31."
        )
    # Where a comma marks fractions, programs separate fields with something else.
    if is_comma_separated:
        return DECIMAL_POINT, [column.note("a comma is read as marking thousands, and a point as marking a fraction")]
    raise column.misread(
        f"has numbers like 1,234 or 1.234 (data row {row}), which may be thousands or fractions. "
        "Save the file with commas between fields, decimal points and no thousands separators."
    )


def _notes_on_text(column: TextColumn) -> tuple[Note, ...]:
    """Say where text is kept as written, although a reader might expect otherwise."""
    if holds_codes(column.name):
        return ()
    looks_like_value = matches("v", f"{_LIKE_A_NUMBER}|{_LIKE_A_DATE}")
    share_like_values, categories = column.ask(
        f"avg({looks_like_value}::INT)", "count(DISTINCT v)", limit=_ROWS_THAT_SHOW_CATEGORIES
    )
    notes = []
    if share_like_values and share_like_values > 0.5:
        notes.append(column.note("the values are read as text, so they do not add up or sort as numbers or dates do"))
    if categories <= _MOST_CATEGORIES and _has_two_spellings(column):
        notes.append(column.note("values that differ only in capitals or punctuation are counted apart"))
    return tuple(notes)


def _has_two_spellings(column: TextColumn) -> bool:
    """Whether a column has the likes of both North and NORTH."""
    values = column.table.fetch(
        f"SELECT DISTINCT {column.key} FROM kept WHERE {column.key} IS NOT NULL LIMIT {_ROWS_THAT_SHOW_CATEGORIES}"
    )
    plain = {
        unicodedata.normalize("NFKC", value).translate(STRAIGHT_QUOTES).casefold().rstrip(".") for (value,) in values
    }
    return len(plain) < len(values)
