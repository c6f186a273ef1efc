"""A checked query in the form that a DB-API driver takes, with its values apart from its text."""

from collections.abc import Mapping
from decimal import Decimal

from core.sql.grant import Checked
from core.sql.syntax import split_at_parameters

Statement = tuple[str] | tuple[str, Mapping[str, object] | list[object]]  # the arguments of `execute`

# How each of the DB-API's styles writes a placeholder.
_MARKS = {"qmark": "?", "format": "%s", "numeric": ":{number}", "named": ":{name}", "pyformat": "%({name})s"}
_STYLES_WITH_PERCENT = ("format", "pyformat")
_STYLES_WITH_NAMES = ("named", "pyformat")


def bind(query: Checked, values: Mapping[str, object], style: str, *, always_formats: bool) -> Statement:
    """Write a query's parameters in the driver's style.

    In the style `qmark`, `WHERE n > :least` with {"least": 5} gives ("WHERE n > ?", [5]).
    """
    # Text and the names of parameters alternate.
    pieces = split_at_parameters(query.sql, query.dialect) if values else [query.sql]
    texts, names = pieces[::2], pieces[1::2]
    if style in _STYLES_WITH_PERCENT and (values or always_formats):
        texts = [text.replace("%", "%%") for text in texts]

    sql, *later_texts = texts
    for number, (name, text) in enumerate(zip(names, later_texts, strict=True), 1):
        mark = _MARKS[style].format(name=name, number=number)
        value = values[name]
        if isinstance(value, int | Decimal) and value < 0:
            mark = f"({mark})"  # Some drivers paste values in, and `-:n` would then begin a comment.
        sql += mark + text

    if not values:
        return (sql,)
    if style in _STYLES_WITH_NAMES:
        return sql, values
    return sql, [values[name] for name in names]
