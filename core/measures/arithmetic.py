"""Writes a measure's formula so that it is right on every engine: no whole-number division, and none by zero."""

from collections.abc import Callable, Mapping

from sqlglot import exp

from core.measures.expressions import replaced
from core.measures.formulas import Aggregate, Measure, aggregate_at
from core.sql.nodes import call_name, unwrap


def divided(numerator: str, denominator: str, dialect: str) -> str:
    """SQL for a quotient. Both sides must be names, calls or in brackets."""
    if dialect != "duckdb":  # There `/` keeps the fraction anyway.
        numerator = f"CAST({numerator} AS DOUBLE)"
    if not denominator.isdecimal():
        denominator = f"nullif({denominator}, 0)"
    return f"{numerator} / {denominator}"


def formula_sql(measure: Measure, values: Mapping[Aggregate, str], dialect: str, *, counts_may_be_null: bool) -> str:
    """A measure's SQL, given that of each of its aggregates."""
    tree = formula_tree(
        measure, lambda each: exp.Var(this=values[each]), dialect, counts_may_be_null=counts_may_be_null
    )
    return tree.sql(dialect, copy=False)


def formula_tree(
    measure: Measure, write: Callable[[Aggregate], exp.Expr], dialect: str, *, counts_may_be_null: bool = False
) -> exp.Expr:
    """A measure's formula, with `write` giving each aggregate.

    Revenue less refunds is the revenue where there are no refunds, so a total with no rows counts as zero.
    """
    sets_of_rows = {(each.fact, each.time, frozenset(each.standing)) for each in measure.aggregates}
    tree = measure.formula.copy()
    leaves = [(node, aggregate) for node in tree.walk() if (aggregate := aggregate_at(node))]
    # Found before the aggregates are written in, since a division inside one stays as its author wrote it.
    divisions = list(tree.find_all(exp.Div))
    for leaf, aggregate in leaves:
        value = write(aggregate)
        if aggregate.is_count:
            needs_zero = counts_may_be_null
        else:
            is_term = isinstance(leaf.parent, exp.Add | exp.Sub)
            needs_zero = (is_term or len(sets_of_rows) > 1) and not _is_tested_for_null(leaf)
        if needs_zero and aggregate.is_zero_without_rows and not _is_divisor(leaf):
            value = exp.Anonymous(this="coalesce", expressions=[value, exp.Literal.number(0)])
        tree = replaced(tree, leaf, value)
    for division in divisions:
        _make_safe(division, dialect)
    return tree


def _is_divisor(leaf: exp.Expr) -> bool:
    return isinstance(leaf.parent, exp.Div) and leaf.arg_key == "expression"


def _is_tested_for_null(leaf: exp.Expr) -> bool:
    """Whether the formula itself says what to do with no rows, as `coalesce(actual, forecast)` does."""
    return isinstance(leaf.parent, exp.Is) or call_name(leaf.parent) in ("coalesce", "ifnull", "nvl")


def _make_safe(division: exp.Div, dialect: str) -> None:
    if dialect == "postgres":  # It cannot round a double to some places, nor make a double of an interval.
        division.set("this", exp.Mul(this=division.left, expression=exp.Literal.number("1.0")))
    elif dialect != "duckdb":
        division.set("this", exp.Cast(this=unwrap(division.left), to=exp.DataType(this=exp.DType.DOUBLE)))
    divisor = unwrap(division.right)
    if not isinstance(divisor, exp.Literal) and call_name(divisor) != "nullif":
        division.set("expression", exp.Anonymous(this="nullif", expressions=[divisor, exp.Literal.number(0)]))
