"""Databricks SQL that sqlglot translates into something that runs, and means something else."""

import re
from collections.abc import Collection

from sqlglot import exp, parse_one

from core.errors import QueryRefused

_UNITS = {"MM": "MONTH", "MON": "MONTH", "YY": "YEAR", "YYYY": "YEAR", "DD": "DAY"}
# Calls that sqlglot does not know, in Databricks SQL that it does. `:x` is the one argument.
_REWRITES = {
    "isnull": "(:x) IS NULL",
    "isnotnull": "(:x) IS NOT NULL",
    "mean": "avg(:x)",
    "std": "stddev_samp(:x)",
    "weekday": "(dayofweek(:x) + 5) % 7",
}
_DATE_PARTS = ("year", "quarter", "month", "day", "hour", "minute", "dow", "dayofweek")
# sqlglot does not know these either, but every engine that has one means the same by it.
_SAME_EVERYWHERE = ("every", "make_date", "octet_length")


def replace_unknown_call(call: exp.Anonymous) -> None:
    """Put a call that sqlglot would pass on by its name into terms that it translates, or refuse it."""
    name, arguments = call.name.lower(), call.expressions
    if name in _SAME_EVERYWHERE:
        return
    if name in _REWRITES and len(arguments) == 1:
        sql = _REWRITES[name]
    elif name == "date_part" and len(arguments) == 2 and arguments[0].name.lower() in _DATE_PARTS:
        sql = f"extract({arguments[0].name} FROM :x)"
    else:
        raise QueryRefused(f"{name}() has no translation, and may mean something else here. Rewrite it by hand.")
    known = parse_one(sql, "databricks")
    for placeholder in list(known.find_all(exp.Placeholder)):
        placeholder.replace(arguments[-1])
    call.replace(exp.Paren(this=known) if isinstance(known, exp.Binary | exp.Not) else known)


def keep_meaning(root: exp.Expr, fractional: Collection[str]) -> None:
    """Rewrite what has an exact equivalent, and refuse the rest. `fractional` names the columns with decimals."""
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
    """What to call this node in a refusal, if other engines cannot match its meaning."""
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
