"""Slips of SQL that have one cure: a division that rounds, and a range that ends too soon."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from sqlglot import exp

from core.sql.dialects import DIALECTS
from core.sql.nodes import call_name, unwrap
from core.sql.results import Kind
from core.sql.schema import Schema
from core.sql.scopes import Scopes

_DAY = re.compile(r"[12]\d{3}-\d\d-\d\d")


def mend_division(tree: exp.Expr, schema: Schema) -> Iterator[str]:
    """Keep the fraction of `won / played`. Dividing by a constant is left alone: `age / 10` makes buckets."""
    features = DIALECTS[schema.grant.dialect]
    if not features.divides_whole:
        return
    scopes = Scopes(schema.grant)
    for division in list(tree.find_all(exp.Div)):
        are_whole = _is_whole(division.left, scopes, schema) and _is_whole(division.right, scopes, schema)
        if are_whole and not unwrap(division.right).is_number and not _is_rounded_down(division):
            division.set("this", exp.Mul(this=exp.Literal.number(features.one), expression=division.left))
            yield "I kept the fraction in a division of whole numbers."
        elif features.one != "1.0" and isinstance(product := unwrap(division.left), exp.Mul):
            # Here the quotient would keep only the one place that 1.0 or 100.0 has.
            for factor in (product.left, product.right):
                if isinstance(factor, exp.Literal) and factor.is_number and factor.name.endswith(".0"):
                    factor.set("this", f"{factor.name}e0")


def _is_rounded_down(division: exp.Expr) -> bool:
    """Whether the query says that it wants a whole number, with floor() or a cast."""
    outer = division.parent
    while isinstance(outer, exp.Paren):
        outer = outer.parent
    if isinstance(outer, exp.Cast):
        return outer.to.is_type(*exp.DataType.INTEGER_TYPES)
    return call_name(outer) == "floor"


def _is_whole(node: exp.Expr, scopes: Scopes, schema: Schema) -> bool:
    node = unwrap(node)
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
        return _is_whole(node.this.expressions[0], scopes, schema)
    if isinstance(node, exp.Column):
        origin = scopes.origin(node)
        if origin and origin.computed:
            return _is_whole(origin.computed, scopes, schema)
        return bool(origin and origin.stored and schema.kinds.get(origin.stored) is Kind.INTEGER)
    if isinstance(node, exp.Sum | exp.Min | exp.Max | exp.Filter | exp.Window):
        return _is_whole(node.this, scopes, schema)
    if isinstance(node, exp.Add | exp.Sub | exp.Mul):
        return _is_whole(node.left, scopes, schema) and _is_whole(node.right, scopes, schema)
    if isinstance(node, exp.Case):
        values = [*(branch.args["true"] for branch in node.args["ifs"]), *filter(None, [node.args.get("default")])]
        return all(_is_whole(value, scopes, schema) for value in values)
    if isinstance(node, exp.Anonymous) and node.name.lower() in ("nullif", "coalesce") and node.expressions:
        return _is_whole(node.expressions[0], scopes, schema)
    return node.is_int or isinstance(node, exp.Count | exp.Predicate)


def mend_last_day(tree: exp.Expr, schema: Schema) -> Iterator[str]:
    """Take in the whole of the last day. A timestamp that is at most a date stops at that day's first instant."""
    for test in list(tree.find_all(exp.Between, exp.LTE)):
        day = _day_compared(test, test.args.get("high") or test.expression, schema)
        # The first of a month is more often the start of the next period than the end of this one.
        if day and day.day != 1:
            yield _include(day, test, start=test.args.get("low"))


def mend_single_day(tree: exp.Expr, schema: Schema) -> Iterator[str]:
    """Read a timestamp that equals a date as any time of that day. It is for a query that found nothing at midnight."""
    for test in list(tree.find_all(exp.EQ)):
        if day := _day_compared(test, test.expression, schema):
            yield _include(day, test, start=test.expression)


def _day_compared(test: exp.Expr, value: exp.Expr, schema: Schema) -> date | None:
    """The date that a timestamp column is compared with, if it is written with no time."""
    text = (value.this if isinstance(value, exp.Cast) else value).name
    if not _DAY.fullmatch(text):
        return None
    column = Scopes(schema.grant).stored(test.this)
    if not column or schema.kinds[column] is not Kind.TIMESTAMP:
        return None
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


def _include(day: date, test: exp.Expr, start: exp.Expr | None) -> str:
    mended: exp.Expr = test.this.copy() < exp.Literal.string(day + timedelta(days=1))
    if start:
        mended = exp.and_(test.this.copy() >= start, mended)
        if not isinstance(test.parent, exp.Where | exp.And):
            mended = exp.paren(mended)
    test.replace(mended)
    return f"I included the whole of {day}, which the query cut off at its first instant."
