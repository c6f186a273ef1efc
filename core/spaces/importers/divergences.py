"""Databricks SQL that sqlglot translates into something that runs, and means something else."""

import re
from collections.abc import Collection

from sqlglot import exp

from core.errors import QueryRefused

_UNITS = {"MM": "MONTH", "MON": "MONTH", "YY": "YEAR", "YYYY": "YEAR", "DD": "DAY"}


def keep_meaning(root: exp.Expr, fractional: Collection[str]) -> None:
    """Mends what has an exact equivalent, and refuses the rest. `fractional` are the columns that have decimals."""
    for node in list(root.walk()):
        if what := _without_equivalent(node):
            raise QueryRefused(f"{what} would give another result here. Rewrite it by hand.")
        if isinstance(node, exp.DateTrunc | exp.TimestampTrunc) and (unit := _UNITS.get(node.text("unit").upper())):
            node.args["unit"].set("this", unit)
        # Databricks drops the fraction, where most engines round.
        to_integer = isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.INTEGER_TYPES)
        if to_integer and any(_may_have_fraction(each, fractional) for each in node.this.walk()):
            node.set("this", exp.Trunc(this=node.this))


def _without_equivalent(node: exp.Expr) -> str | None:
    match node:
        case exp.Bracket() if not node.expressions[0].is_string:
            return "An array index"
        case exp.DateDiff() | exp.TimestampDiff() if node.text("unit").upper() not in ("", "DAY"):
            return f"A difference in whole {node.text('unit').lower()}s"
        case exp.TimeToStr() if re.search("[a-zA-Z]", re.sub("%-?[a-zA-Z]+", "", node.text("format"))):
            return "Its date format"
        case exp.RegexpReplace() if "$" in node.text("replacement"):
            return "A group in a replacement"
        case exp.Like() | exp.ILike() if "\\" in node.text("expression"):
            return "A backslash in LIKE"
        case exp.Cast() if node.to.is_type("decimal") and not node.to.expressions:
            return "DECIMAL with no precision"
    return None


def _may_have_fraction(node: exp.Expr, fractional: Collection[str]) -> bool:
    if isinstance(node, exp.Column):
        return node.name.casefold() in fractional
    return isinstance(node, exp.Div | exp.Avg) or (node.is_number and not node.is_int)
