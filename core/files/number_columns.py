"""A column of numbers: its SQL type, and the unit or the k that its cells carry."""

import re

from core.files.csv_cells import MEASURE, UNIT
from core.files.readings import CellReading, ColumnContent, where_matches
from core.files.text_column import TextColumn, TypedColumn
from core.sql.duckdb_text import literal
from core.sql.values import holds_codes

# The first group of a suffix is kept.
SCALE_SUFFIX = rf"(\d) ?(?:[kKmMB]|bn)(?: ?{UNIT})?$"
MEASURE_SUFFIX = rf"(\d)(?: ?(?:{MEASURE})| [ghlmst])$"
DATE_NAME = re.compile(r"^(day|datum|fecha)$|(\b|_)date$|^date(\b|_)|_(at|on)$", re.IGNORECASE)

_SUM_SO_FAR = re.compile(r"to[ _-]date$", re.IGNORECASE)
_DAY_NUMBERS = "25569 AND 60000"  # 1970 to 2064, as a spreadsheet counts
_COMPACT_DATE = where_matches(r"(19|20)\d{6}", "try_strptime(v, '%Y%m%d')::DATE")  # 20240131
_SCALE = r"regexp_extract(cell, '\d ?([kKmMB]|bn)\b', 1)"
_FACTOR = f"CASE lower({_SCALE}) WHEN '' THEN 1 WHEN 'k' THEN 1000 WHEN 'm' THEN 1000000 ELSE 1000000000 END"
_MOST_DECIMALS = 8  # A longer fraction comes from arithmetic.
_MOST_DIGITS = 38
_MOST_NARROW_DIGITS = 18


def may_be_scaled(column: TextColumn) -> bool:
    """Whether its letters mean thousands, millions and billions. Alone, 3M and 12B may be months and seats."""
    has_currency, has_m, has_k_or_fraction = column.ask(
        f"bool_or(regexp_matches(cell, {literal(UNIT)}))",
        "bool_or(x = 'm')",
        "bool_or(x IN ('k', 'K', 'bn') OR (x <> '' AND regexp_matches(v, '[.,]')))",
        of=_SCALE,
    )
    # Without a currency, m is more likely metres or minutes.
    return bool(has_currency or (has_k_or_fraction and not has_m))


def has_one_measure(column: TextColumn) -> bool:
    return bool(column.ask_one("count(DISTINCT x) = 1", of=_measure_of_cell()))


def typed_numbers(column: TextColumn, reading: CellReading) -> TypedColumn:
    number = reading.sql
    notes = []
    if column.suffix == SCALE_SUFFIX:
        product = f"(TRY_CAST({number} AS DECIMAL(24, 9)) * {_FACTOR})::VARCHAR"
        number = f"rtrim(rtrim({product}, '0'), '.')"
        notes.append(column.note("k, M and B are read as thousands, millions and billions"))

    is_float, is_whole, are_day_numbers, digits, decimals = column.ask(
        "bool_or(regexp_matches(x, '[eEnN]'))",
        "bool_and(split_part(x, '.', 2) IN ('', '0'))",
        f"bool_and(TRY_CAST(x AS DOUBLE) BETWEEN {_DAY_NUMBERS})",
        "max(length(ltrim(split_part(x, '.', 1), '-')))",
        "max(length(split_part(x, '.', 2)))",
        of=number,
    )
    unit = _unit(column)
    if not unit and DATE_NAME.search(column.name) and not _SUM_SO_FAR.search(column.name):
        if are_day_numbers:
            return _from_day_numbers(column, number, is_whole)
        # A column such as date_key is there to be joined, so it stays a number.
        if not holds_codes(column.name) and column.ask_one("count(x) = count(*)", of=_COMPACT_DATE):
            return TypedColumn(column.over_table(_COMPACT_DATE), ColumnContent.DATE)

    sql = column.over_table(f"TRY_CAST({number} AS {_sql_type(is_float, is_whole, digits, decimals)})")
    return TypedColumn(sql, ColumnContent.NUMBER, unit_comment(unit), tuple(notes))


def unit_comment(unit: str) -> str:
    if unit == "%":
        return "In percent: 12 means 12%."
    return f"In {unit}." if unit else ""


def _sql_type(is_float: bool, is_whole: bool, digits: int, decimals: int) -> str:
    if is_float or decimals > _MOST_DECIMALS or digits + decimals > _MOST_DIGITS:
        return "DOUBLE"
    if is_whole and digits <= _MOST_NARROW_DIGITS:
        return "BIGINT"
    # The narrow type is quicker, but products of long numbers would overflow it.
    is_short = decimals <= 4 and digits <= 12
    return f"DECIMAL({_MOST_NARROW_DIGITS if is_short else _MOST_DIGITS}, {decimals})"


def _from_day_numbers(column: TextColumn, number: str, is_whole: bool) -> TypedColumn:
    moment = f"TIMESTAMP '1899-12-30' + to_seconds(round(({number})::DOUBLE * 86400))"
    sql = f"({moment})::DATE" if is_whole else moment
    note = column.note("a spreadsheet's day numbers are read as dates, so 45322 is 2024-01-31")
    return TypedColumn(column.over_table(sql), ColumnContent.DATE, notes=(note,))


def _measure_of_cell() -> str:
    """SQL for a cell's unit of measure, in the singular, or NULL."""
    return r"nullif(regexp_replace(trim(cell[length(v) + 1:]), '(\pL\pL)s$', '\1'), '')"


def _unit(column: TextColumn) -> str:
    if column.suffix == MEASURE_SUFFIX:
        return str(column.ask_one("max(trim(cell[length(v) + 1:]))"))
    units = f"array_to_string(regexp_extract_all(cell, {literal(UNIT)}), ' ')"
    # The cast is far quicker than the pattern.
    unit_of_cell = f"CASE WHEN TRY_CAST(cell AS DOUBLE) IS NULL THEN {units} ELSE '' END"
    # Zero is the same in every unit.
    unit, is_mixed = column.ask("max(x)", "min(x) FILTER (cell <> '0') <> max(x)", of=unit_of_cell)
    if is_mixed:
        raise column.misread("mixes units or currencies. Keep only the numbers, and put the unit in its own column.")
    return str(unit)
