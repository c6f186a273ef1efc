"""DuckDB's types, and the SQL that turns them into cells and CSV fields.

Some values must become text before the driver sees them: it makes 14 months 420 days, infinity the year 9999,
and drops nanoseconds. The CSV fields mirror `core.sql.csv_text`, and a test holds the two equal.
"""

import re
from collections.abc import Sequence

from core.sql.csv_text import FORMULA_STARTS, NEGATIVE_NUMBER
from core.sql.duckdb_text import literal
from core.sql.results import Kind

_KINDS = {
    Kind.INTEGER: r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|BIGNUM|DECIMAL\(\d+,0\)",
    Kind.DECIMAL: r"DECIMAL\(\d+,\d+\)",
    Kind.FLOAT: r"FLOAT|DOUBLE",
    Kind.BOOLEAN: r"BOOLEAN",
    Kind.DATE: r"DATE",
    Kind.TIMESTAMP: r"TIMESTAMP[A-Z_ ]*",
    Kind.TEXT: r"VARCHAR( COLLATE [\w.]+)?|ENUM\(.*\)",
}
_NESTED = re.compile(r".*\]|(STRUCT|MAP|TUPLE)\(.*\)", re.DOTALL)


def kind_of(type_name: str) -> Kind:
    """The kind of a DuckDB type: `DECIMAL(18,2)` is a decimal, and `DECIMAL(18,0)` an integer."""
    for kind, names in _KINDS.items():
        if re.fullmatch(names, type_name, re.DOTALL):
            return kind
    return Kind.OTHER


def select_cells(sql: str, types: Sequence[str]) -> str:
    """Wrap a query so that its values reach Python unchanged. Columns go by position, as names may repeat."""
    cells = [_cell(f"#{position}", type_name) for position, type_name in enumerate(types, 1)]
    return _select(cells, sql)


def select_fields(sql: str, types: Sequence[str]) -> str:
    """Wrap a query so that its values are the fields of a CSV export."""
    fields = [_field(f"#{position}", type_name) for position, type_name in enumerate(types, 1)]
    if len(fields) == 1:
        # A lone NULL would be a blank line, which readers skip. Empty text is written as "".
        fields = [f"coalesce(({fields[0]})::VARCHAR, '')"]
    return _select(fields, select_cells(sql, types))


def _select(expressions: Sequence[str], source: str) -> str:
    columns = ", ".join(f"{expression} AS c{position}" for position, expression in enumerate(expressions))
    return f"SELECT {columns} FROM (\n{source}\n)"


def _cell(column: str, type_name: str) -> str:
    """SQL for one column's values, as numbers, booleans or text."""
    kind = kind_of(type_name)
    if type_name == "FLOAT":
        return f"{column}::VARCHAR::DOUBLE"  # Widening it directly would make 0.1 into 0.10000000149.
    if kind.is_number or kind is Kind.BOOLEAN:
        return column
    if type_name == "BLOB":
        return f"'0x' || hex({column})"
    if kind is Kind.OTHER and _NESTED.fullmatch(type_name):
        exact = re.sub(r"DECIMAL\(\d+,[1-9]\d*\)", "VARCHAR", type_name)  # As a JSON number, 1.50 would be 1.5.
        if exact != type_name:
            column = f"{column}::{exact}"
        return f"to_json({column})::VARCHAR"
    return f"{column}::VARCHAR"


def _field(cell: str, type_name: str) -> str:
    """SQL for one cell as CSV writes it. Text that a spreadsheet would run as a formula gets an apostrophe."""
    kind = kind_of(type_name)
    if kind is Kind.FLOAT:
        return (
            f"CASE WHEN isfinite({cell}) THEN {cell}::VARCHAR WHEN isnan({cell}) THEN 'NaN' "
            f"WHEN {cell} > 0 THEN 'Infinity' WHEN {cell} < 0 THEN '-Infinity' END"
        )
    if re.fullmatch(r"DECIMAL\((\d+),\1\)", type_name):
        return f"replace({cell}::VARCHAR, '.', '0.')"  # DuckDB writes these as .50.
    if kind not in (Kind.TEXT, Kind.OTHER):
        return cell
    starts = ", ".join(str(ord(character)) for character in FORMULA_STARTS)
    is_formula = f"ascii({cell}) IN ({starts}) AND NOT regexp_full_match({cell}, {literal(NEGATIVE_NUMBER)})"
    return f"CASE WHEN {is_formula} THEN '''' || {cell} ELSE {cell} END"
