"""Follows a column's format through SQL, and finds out whether its rows add up.

If `amount` is in USD, so are `round(avg(amount), 2)` and `sum(amount) / count(*)`. `sum(amount) / 1000` is not, and
`100.0 * sum(refunded) / sum(amount)` is a ratio at a scale of 100. Whatever is not understood has no format.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import TypeVar

from sqlglot import exp

from core.answers.presenting.formats import ID, INTEGER, MONTH_OF_YEAR, PERCENT, QUARTER_OF_YEAR, is_currency
from core.measures.expressions import stored_column
from core.measures.formulas import aggregate_at
from core.spaces.dataset import Dataset
from core.sql.nodes import body_of, call_name, is_aggregate, output_name, unwrap
from core.sql.results import Kind
from core.sql.schema import ColumnRef
from core.sql.scopes import Scopes

T = TypeVar("T")

MOST_STEPS = 2000  # For one query, whose CTEs may refer to themselves or to each other many times over.
MOST_DEPTH = 60

_WRAPPERS = (exp.Filter, exp.Window, exp.Cast, exp.Neg, exp.IgnoreNulls)
_COUNTS = ("count", "count_if", "countif", "count_star", "approx_count_distinct", "approx_distinct")
_SUMS = ("sum", "total", "fsum")
_AVERAGES = ("avg", "mean", "median", "quantile_cont", "quantile_disc", "stddev", "stddev_samp", "stddev_pop")
_KEEPING = {"min", "max", "any_value", "first", "last", "lag", "lead", "first_value", "last_value", "arg_max"}
_KEEPING |= {"arg_min", "max_by", "min_by", "round", "abs", "floor", "ceil", "ceiling", "nullif", "date"}
_CHOOSING = ("coalesce", "ifnull", "nvl", "greatest", "least")
_RANKS = ("row_number", "rank", "dense_rank")
_TRUNCATED_TO = ("day", "week", "month", "quarter", "year")
_PARTS_OF_YEAR = {"month": MONTH_OF_YEAR, "quarter": QUARTER_OF_YEAR}


@dataclass(frozen=True)
class Quantity:
    """What the values of an expression are."""

    format: str = ""
    scale: Decimal = Decimal(1)  # The constant by which they have been multiplied.
    constant: Decimal | None = None
    is_whole: bool = False  # They are numbers of things.
    is_count: bool = False
    is_flag: bool = False  # They are 0, or else `scale`.
    is_ratio: bool = False
    is_aggregated: bool = False
    is_rank: bool = False


class Units:
    """Works out the quantities of one query, or of the space's measures."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._scopes = Scopes(dataset.grant)
        self._steps = 0
        self._depth = 0

    def of(self, node: exp.Expr) -> Quantity:
        return self._bounded(self._quantity, node) or Quantity()

    def of_any(self, nodes: list[exp.Expr]) -> Quantity:
        """The quantity of a value that is one of these, as in a CASE or a UNION."""
        quantities = [self.of(node) for node in nodes if not isinstance(unwrap(node), exp.Null)]
        constants = {each.constant for each in quantities}
        sizes = {constant for constant in constants if constant}
        if None not in constants and len(sizes) == 1:
            return Quantity(scale=sizes.pop(), is_flag=True)
        return _common(quantities)

    def adds_up(self, node: exp.Expr) -> bool:
        """Whether an expression is a sum or a count of a group's rows, or a sum of such."""
        return bool(self._bounded(self._adds_up, node))

    def _bounded(self, step: Callable[[exp.Expr], T], node: exp.Expr) -> T | None:
        self._steps += 1
        if self._steps > MOST_STEPS or self._depth > MOST_DEPTH:
            return None
        self._depth += 1
        found = step(unwrap(node))
        self._depth -= 1
        return found

    def _quantity(self, node: exp.Expr) -> Quantity:
        if aggregate := aggregate_at(node):
            return self.of(aggregate.call.tree)
        match node:
            case exp.Literal() if node.is_number:
                return Quantity(constant=Decimal(node.name))
            case exp.Column():
                stored = stored_column(node) or self._scopes.stored(node)
                return self._stored(stored) if stored else _common(list(map(self.of, self._behind(node))))
            case exp.Subquery() if isinstance(node.this, exp.Select):
                return self.of(node.this.expressions[0])
            case exp.Case():
                values = [branch.args["true"] for branch in node.args["ifs"]]
                return self.of_any([*values, node.args.get("default") or exp.null()])
            case exp.Predicate():
                return Quantity(is_flag=True)
            case exp.Add() | exp.Sub():
                return replace(_common([self.of(node.left), self.of(node.right)]), is_flag=False)
            case exp.Mul():
                return _product(self.of(node.left), self.of(node.right))
            case exp.Div():
                return _quotient(self.of(node.left), self.of(node.right))
        if isinstance(node, _WRAPPERS):
            return self.of(node.this)
        return self._called(call_name(node), list(node.iter_expressions()))

    def _called(self, name: str, arguments: list[exp.Expr]) -> Quantity:
        if name in _COUNTS:
            return Quantity(is_whole=True, is_count=True, is_aggregated=True)
        if name in _RANKS:
            return Quantity(is_rank=True)
        if not arguments:
            return Quantity()
        if name in _PARTS_OF_YEAR:
            return Quantity(_PARTS_OF_YEAR[name])
        if name in ("extract", "date_part"):
            return Quantity(_PARTS_OF_YEAR.get(arguments[0].name.lower(), ""))
        if name in ("date_trunc", "timestamp_trunc"):
            units = [each.name.lower() for each in arguments if each.name.lower() in _TRUNCATED_TO]
            return Quantity(units[0] if units else "")
        if name in _CHOOSING:
            return _common(list(map(self.of, arguments)))
        if name in ("if", "iff", "iif"):
            return self.of_any(arguments[1:])
        if name == "safe_divide":
            return _quotient(self.of(arguments[0]), self.of(arguments[-1]))
        if name in _KEEPING:
            return self.of(arguments[0])
        if name not in (*_SUMS, *_AVERAGES):
            return Quantity()
        inner = self.of(arguments[0])
        format = inner.format if is_currency(inner.format) or inner.format == PERCENT else ""
        if name in _SUMS:
            return Quantity(format, inner.scale, is_whole=inner.is_whole or inner.is_flag, is_aggregated=True)
        return Quantity(format, inner.scale, is_ratio=inner.is_ratio or inner.is_flag, is_aggregated=True)

    def _adds_up(self, node: exp.Expr) -> bool:
        if isinstance(node, exp.Column):
            behind = self._behind(node)
            return len(behind) == 1 and self.adds_up(behind[0])
        if isinstance(node, exp.Add | exp.Sub):
            return self.adds_up(node.left) and self.adds_up(node.right)
        if isinstance(node, exp.Filter | exp.Cast | exp.Neg):
            return self.adds_up(node.this)
        name = call_name(node)
        arguments = list(node.iter_expressions())
        if name == "round":
            return self.adds_up(arguments[0])
        if name in ("coalesce", "ifnull"):
            return self.adds_up(arguments[0]) and all(self.of(each).constant == 0 for each in arguments[1:])
        if not is_aggregate(node) or node.find(exp.Distinct):
            return False
        if name in _SUMS:
            summed = self.of(arguments[0])
            is_balance = self._scopes.stored_in(node) & self._balances
            return not (is_balance or summed.is_ratio or summed.format == PERCENT)
        return name in ("count", "count_if", "countif", "count_star")

    # Columns

    def _behind(self, column: exp.Column) -> list[exp.Expr]:
        """The expressions that make a column's values: one for each part of a UNION."""
        origin = self._scopes.origin(column)
        if origin is None:
            select = column.parent_select
            aliases = [each for each in select.expressions if isinstance(each, exp.Alias)] if select else []
            own = column.find_ancestor(exp.Alias)
            return [each.this for each in aliases if each is not own and each.alias.lower() == column.name.lower()]
        if origin.computed:
            return [origin.computed]
        body = body_of(origin.path[-1].source, self._dataset.grant.dialect) if origin.path else None
        selects = selects_of(body) if body else []
        names = [output_name(each).lower() for each in selects[0].expressions] if selects else []
        if not names or origin.path[-1].column not in names:
            return []
        position = names.index(origin.path[-1].column)
        return [select.expressions[position] for select in selects]

    def _stored(self, column: ColumnRef) -> Quantity:
        schema = self._dataset.schema
        kind = schema.kinds.get(column)
        format = self._dataset.column_spec(*column).format or self._formats_of_measures.get(column, "")
        is_key = any(column in (join.many, join.one) for join in self._dataset.joins)
        if not format and is_key and kind is Kind.INTEGER:
            format = ID
        is_whole = format == INTEGER or (kind is Kind.INTEGER and not format)
        return Quantity(format, is_whole=is_whole, is_flag=kind is Kind.BOOLEAN)

    @cached_property
    def _formats_of_measures(self) -> dict[ColumnRef, str]:
        """If revenue is `sum(orders.amount)` and is in USD, then so is orders.amount."""
        formats = {}
        for measure in self._dataset.measures.measures:
            aggregate = aggregate_at(unwrap(measure.formula))
            if aggregate and aggregate.function in (*_SUMS, "avg") and is_currency(measure.format):
                argument = unwrap(next(aggregate.call.tree.iter_expressions()))
                if isinstance(argument, exp.Column) and (column := stored_column(argument)):
                    formats[column] = measure.format
        return formats

    @cached_property
    def _balances(self) -> set[ColumnRef]:
        """The columns that the space's measures never add up over time."""
        measures = self._dataset.measures.measures
        calls = [each.call.tree for measure in measures for each in measure.aggregates if each.over_time]
        return {stored for call in calls for node in call.find_all(exp.Column) if (stored := stored_column(node))}


def selects_of(query: exp.Expr) -> list[exp.Select]:
    """A query's SELECT, or each one of its UNION. None if their columns cannot be told by position."""
    selects = []
    waiting = [query]
    while waiting:
        node = waiting.pop()
        if isinstance(node, exp.Subquery):
            waiting.append(node.this)
        elif isinstance(node, exp.SetOperation) and not node.args.get("by_name"):
            waiting += [node.expression, node.this]
        elif isinstance(node, exp.Select) and not node.is_star and not node.find(exp.Columns):
            selects.append(node)
        else:
            return []
    return selects if len({len(select.expressions) for select in selects}) == 1 else []


def _common(quantities: list[Quantity]) -> Quantity:
    """What several values have in common, other than constants such as the 0 in `coalesce(amount, 0)`."""
    varying = [each for each in quantities if each.constant is None]
    if not varying:
        return Quantity()
    first = varying[0]
    is_aggregated = any(each.is_aggregated for each in varying)
    if any(each.scale != first.scale for each in varying):
        return Quantity(scale=Decimal(0), is_aggregated=is_aggregated)  # No scale is right.
    return Quantity(
        first.format if all(each.format == first.format for each in varying) else "",
        first.scale,
        is_whole=all(each.is_whole for each in varying),
        is_count=all(each.is_count for each in varying),
        is_flag=all(each.is_flag for each in varying),
        is_ratio=all(each.is_ratio for each in varying),
        is_aggregated=is_aggregated,
        is_rank=all(each.is_rank for each in varying),
    )


def _product(left: Quantity, right: Quantity) -> Quantity:
    for one, other in ((left, right), (right, left)):
        if other.constant is not None:
            constant = None if one.constant is None else one.constant * other.constant
            return replace(one, scale=one.scale * other.constant, constant=constant)
    product = Quantity(scale=left.scale * right.scale, is_aggregated=left.is_aggregated or right.is_aggregated)
    for one, other in ((left, right), (right, left)):
        # Times anything else, such as a rate of exchange, it may be another currency.
        if is_currency(one.format) and (other.is_whole or other.is_flag or other.format == PERCENT):
            return replace(product, format=one.format)
    return product


def _quotient(left: Quantity, right: Quantity) -> Quantity:
    if right.constant:
        return _product(left, Quantity(constant=1 / right.constant))
    if not right.scale:
        return Quantity(scale=Decimal(0))
    above = left.scale if left.constant is None else left.constant
    quotient = Quantity(scale=above / right.scale, is_aggregated=left.is_aggregated or right.is_aggregated)
    if is_currency(left.format) and right.is_whole:
        return replace(quotient, format=left.format)
    return replace(quotient, is_ratio=True)
