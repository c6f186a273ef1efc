"""Checks a query's `:name` parameters, and writes their values into the tree that people see."""

from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal

from sqlglot import exp

from core.errors import QueryRefused
from core.sql.dialects import DIALECTS
from core.sql.grant import Parameter


def used_parameters(placeholders: list[exp.Placeholder], given: Mapping[str, Parameter]) -> dict[str, Parameter]:
    """The given values that the query uses. Refuses an odd name, or one that has no value."""
    names = list(dict.fromkeys(placeholder.name for placeholder in placeholders))
    if not all(name.isascii() and name.isidentifier() for name in names):
        raise QueryRefused("A parameter needs a plain name, such as :region. Otherwise write its value in the query.")
    if len({name.lower() for name in names}) < len(names):
        raise QueryRefused("Two parameters have names that differ only in letter case. Rename one.")
    if missing := [f":{name}" for name in names if name not in given]:
        raise QueryRefused(f"There is no value for {', '.join(missing)}. Give one, or write it in the query.")
    return {name: given[name] for name in names}


def fill_in(placeholders: list[exp.Placeholder], values: Mapping[str, Parameter], dialect: str) -> None:
    """Replace each placeholder with its value. This is for reading: what runs binds the values."""
    for placeholder in placeholders:
        placeholder.replace(_literal(values[placeholder.name], placeholder, dialect))


def _literal(value: Parameter, placeholder: exp.Placeholder, dialect: str) -> exp.Expr:
    if value is None or isinstance(value, bool):
        return exp.convert(value)
    if isinstance(value, int | Decimal):
        number = exp.Literal.number(f"{value:f}" if isinstance(value, Decimal) else value)
        is_negative = not isinstance(number, exp.Literal)
        if is_negative and not isinstance(placeholder.parent, exp.Predicate | exp.Paren):
            return exp.Paren(this=number)  # The minus sign must not bind to its neighbours.
        return number
    text = exp.Literal.string(str(value))
    if isinstance(value, date) and DIALECTS[dialect].has_dates:
        data_type = exp.DType.TIMESTAMP if isinstance(value, datetime) else exp.DType.DATE
        return exp.Cast(this=text, to=exp.DataType(this=data_type))
    return text
