"""A checked query in the form that a DB-API driver takes, with its values apart from its text."""

from collections.abc import Mapping
from decimal import Decimal

from core.sql.grant import Checked
from core.sql.syntax import split_at_parameters

Statement = tuple[str] | tuple[str, Mapping[str, object] | list[object]]  # the arguments of `execute`

_MARKS = {"qmark": "?", "format": "%s", "numeric": ":{number}", "named": ":{name}", "pyformat": "%({name})s"}


def bind(query: Checked, values: Mapping[str, object], style: str, *, always_formats: bool) -> Statement:
    pieces = split_at_parameters(query.sql, query.dialect) if values else [query.sql]
    names = pieces[1::2]
    if style.endswith("format") and (values or always_formats):
        pieces = [piece.replace("%", "%%") for piece in pieces]
    for number, name in enumerate(names, 1):
        mark, value = _MARKS[style].format(name=name, number=number), values[name]
        # Some drivers paste values in, and `-:n` would then begin a comment.
        pieces[2 * number - 1] = f"({mark})" if isinstance(value, int | Decimal) and value < 0 else mark
    if not values:
        return (pieces[0],)
    return "".join(pieces), values if style in ("named", "pyformat") else [values[name] for name in names]
