"""A measure: a formula over aggregates, each of which takes the rows of one fact table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from sqlglot import exp

from core.measures.expressions import Expression, replaced, stored_column
from core.sql.nodes import call_name, is_aggregate, own_nodes, unwrap
from core.sql.schema import ColumnRef

if TYPE_CHECKING:
    from core.measures.definitions import Defined

_COUNTS = ("count", "count_if", "countif", "count_star", "approx_count_distinct", "approx_distinct", "uniq")
_ADDITIVE = ("sum", "total", "fsum", "count", "count_if", "countif", "count_star")
_IGNORING_REPEATS = ("min", "max", "approx_count_distinct", "approx_distinct", "uniq", "bool_and", "bool_or")
_AROUND_CALLS = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls)
_SKIPPING_NULLS = (exp.Sum, exp.Avg, exp.Count, exp.Min, exp.Max)
_AGGREGATE = "aggregate"  # The key under which a formula's leaf keeps its aggregate.


@dataclass(frozen=True)
class Aggregate:
    """One call, such as `sum(orders.amount) FILTER (WHERE orders.status = 'paid')`."""

    call: Expression  # Without its FILTER.
    standing: tuple[Expression, ...]  # The conditions of its FILTER.
    fact: str  # The table whose rows it takes, once each.
    via: frozenset[ColumnRef] = frozenset()
    time: ColumnRef | None = None  # The date that it goes by.
    over_time: str | None = None  # "last" or "first" for a balance.

    def __deepcopy__(self, _: object) -> "Aggregate":
        return self  # It never changes, and formulas are copied often.

    @property
    def function(self) -> str:
        return call_name(self.call.tree)

    @property
    def tables(self) -> frozenset[str]:
        return self.call.tables.union(*(condition.tables for condition in self.standing))

    @property
    def date_picker(self) -> str:
        """The SQL function that picks a balance's date."""
        return "max" if self.over_time == "last" else "min"

    @property
    def is_distinct(self) -> bool:
        return any(isinstance(argument, exp.Distinct) for argument in self.call.tree.iter_expressions())

    @property
    def ignores_repeats(self) -> bool:
        return self.is_distinct or self.function in _IGNORING_REPEATS

    @property
    def is_count(self) -> bool:
        return self.function in _COUNTS

    @property
    def adds_up(self) -> bool:
        """Whether its values for several groups add up to its value for them all."""
        return self.function in _ADDITIVE and not self.is_distinct

    @property
    def skips_blank_rows(self) -> bool:
        """Whether it ignores a row of NULLs, as `sum(amount)` does and `count(*)` does not."""
        call = self.call.tree
        if not isinstance(call, _SKIPPING_NULLS):
            return False
        value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
        column = stored_column(value) if value else None
        return column is not None and column.table == self.fact

    @property
    def is_zero_without_rows(self) -> bool:
        """Whether no rows mean zero. For an average or a balance they mean that nothing is known."""
        return (self.adds_up or self.is_count) and not self.over_time


@dataclass(frozen=True, eq=False)
class Measure:
    """A named formula. Its leaves are aggregates and numbers."""

    name: str
    formula: exp.Expr
    format: str = ""
    definition: "Defined | None" = None  # None for arithmetic that a request made up.

    @cached_property
    def aggregates(self) -> tuple[Aggregate, ...]:
        return tuple(dict.fromkeys(filter(None, map(aggregate_at, self.formula.walk(bfs=False)))))

    @property
    def facts(self) -> set[str]:
        return {aggregate.fact for aggregate in self.aggregates}

    @cached_property
    def adds_up(self) -> bool:
        """Whether its values for several groups add up to its value for them all, as a ratio's do not."""
        return _is_linear(self.formula)

    @property
    def is_balance(self) -> bool:
        return any(aggregate.over_time for aggregate in self.aggregates)

    @property
    def adds_up_over_time(self) -> bool:
        return self.adds_up and not self.is_balance

    @property
    def is_count(self) -> bool:
        aggregate = aggregate_at(unwrap(self.formula))
        return aggregate is not None and aggregate.is_count

    @property
    def is_zero_without_rows(self) -> bool:
        return self.adds_up_over_time or (self.is_count and not self.is_balance)

    def with_aggregates(self, change: Callable[[Aggregate], Aggregate]) -> exp.Expr:
        """A copy of the formula, with each aggregate changed."""
        tree = self.formula.copy()
        for node in list(tree.walk()):
            if aggregate := aggregate_at(node):
                tree = replaced(tree, node, leaf(change(aggregate)))
        return tree


def leaf(aggregate: Aggregate) -> exp.Expr:
    """The node that stands for an aggregate in a formula."""
    node = exp.Literal.number(0)
    node.meta[_AGGREGATE] = aggregate
    return node


def aggregate_at(node: exp.Expr) -> Aggregate | None:
    found: Aggregate | None = node.meta.get(_AGGREGATE) if isinstance(node, exp.Literal) else None
    return found


def aggregate_calls(tree: exp.Expr) -> list[exp.Expr]:
    """The aggregate calls of an expression, each with its FILTER and WITHIN GROUP."""
    calls = []
    for node in own_nodes(tree):
        is_scalar = isinstance(node, exp.Min | exp.Max) and node.expressions  # SQLite's max(a, b)
        if is_aggregate(node) and not is_scalar:
            while isinstance(node.parent, _AROUND_CALLS) and node.arg_key == "this":
                node = node.parent
            calls.append(node)
    return calls


def split_filter(node: exp.Expr) -> tuple[exp.Expr, exp.Expr | None]:
    """Split an aggregate call from the condition that picks its rows.

    Both `sum(x) FILTER (WHERE paid)` and `sum(CASE WHEN paid THEN x END)` give `sum(x)` and `paid`.
    """
    if isinstance(node, exp.Filter):
        return node.this.pop(), node.expression.this.pop()
    if not isinstance(node, _SKIPPING_NULLS):
        return node, None
    value = node.this
    if isinstance(value, exp.Distinct) and len(value.expressions) == 1:
        value = value.expressions[0]
    if not isinstance(value, exp.Case) or value.this or len(value.args["ifs"]) != 1:
        return node, None
    if not isinstance(value.args.get("default") or exp.null(), exp.Null):
        return node, None
    (branch,) = value.args["ifs"]
    condition = branch.this.pop()
    value.replace(branch.args["true"].pop())
    return node, condition


def chosen_values(call: exp.Expr) -> list[exp.Expr]:
    """What `sum(CASE WHEN paid THEN x ELSE 0 END)` may add up: x and 0. Empty unless a call takes a CASE."""
    call = call.this if isinstance(call, exp.Filter) else call
    case = unwrap(call.this) if isinstance(call, _SKIPPING_NULLS) and call.this else None
    if not isinstance(case, exp.Case):
        return []
    values = [branch.args["true"] for branch in case.args["ifs"]]
    return [*values, case.args.get("default") or exp.null()]


def _is_linear(node: exp.Expr) -> bool:
    """Whether a formula only adds and subtracts aggregates that add up, and scales them by numbers."""
    node = unwrap(node)
    if aggregate := aggregate_at(node):
        return aggregate.adds_up
    if isinstance(node, exp.Add | exp.Sub):
        return _is_linear(node.left) and _is_linear(node.right)
    if isinstance(node, exp.Neg):
        return _is_linear(node.this)
    if isinstance(node, exp.Mul | exp.Div) and _is_number(node.right):
        return _is_linear(node.left)
    if isinstance(node, exp.Mul) and _is_number(node.left):
        return _is_linear(node.right)
    if call_name(node) in ("coalesce", "ifnull") and len(node.expressions) == 2:
        value, otherwise = node.expressions
        return _is_linear(value) and _is_number(otherwise) and float(otherwise.name) == 0
    return False


def _is_number(node: exp.Expr) -> bool:
    return isinstance(node, exp.Literal) and node.is_number and aggregate_at(node) is None
