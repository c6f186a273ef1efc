"""Keeps the fraction of a quotient on an engine that would round it away.

Trino gives a quotient or an average of decimals only as many places as its operands have, so `1.0 * 1 / 30` is 0.0.
Adding a zero with more places widens an operand and keeps it exact, which a cast to DOUBLE would not.
"""

from collections.abc import Iterator
from enum import IntEnum

from sqlglot import exp

from core.sql.grant import Grant
from core.sql.scopes import Scopes, body_of
from core.sql.syntax import call_name

PLACES = 12  # As on MySQL. It leaves 26 digits before the point.
# Functions whose result has the type of their first argument, and of any of their arguments.
_LIKE_FIRST = {
    *("abs", "any_value", "arbitrary", "avg", "first_value", "lag", "last_value", "lead", "max", "max_by", "min"),
    *("min_by", "nth_value", "nullif", "round", "sum", "truncate", "try", "ceil", "ceiling", "floor"),
}
_LIKE_ANY = {"coalesce", "greatest", "least", "mod"}
_WRAPPERS = (exp.Alias, exp.Paren, exp.Neg, exp.Filter, exp.Window, exp.IgnoreNulls, exp.RespectNulls, exp.Subquery)


class _Number(IntEnum):
    """Arithmetic on two of these gives the greater."""

    WHOLE_OR_UNKNOWN = 0
    DECIMAL = 1
    FLOAT = 2


def widen_quotients(tree: exp.Expr, grant: Grant) -> None:
    """Give each quotient and average of decimals `PLACES` places. A division of whole numbers stays whole."""
    types = _Types(grant)
    operands = []
    for node in tree.find_all(exp.Div, exp.Avg):
        if types.of(node) is _Number.DECIMAL:
            operands.append(next(each for each in _inputs(node) if types.of(each) is _Number.DECIMAL))
    # A decimal keeps its places when it is rounded, so round(x, 2) would end in ten zeros.
    roundings = [node for node in tree.find_all(exp.Anonymous) if _is_rounding(node)] if operands else []
    roundings = [node for node in roundings if types.of(node) is _Number.DECIMAL]

    for operand in operands:
        widened = operand.replace(exp.Paren())
        zero = exp.Literal.number(f"{0:.{PLACES}f}")
        widened.set("this", exp.Add(this=exp.Paren(this=operand), expression=zero))
    for rounding in roundings:
        narrowed = rounding.replace(exp.Cast(to=exp.DataType.build(f"DECIMAL(38, {rounding.expressions[1].name})")))
        narrowed.set("this", rounding)


def _is_rounding(call: exp.Expr) -> bool:
    if call_name(call) not in ("round", "truncate") or len(call.expressions) != 2:
        return False
    places = call.expressions[1]
    return isinstance(places, exp.Literal) and places.is_int and int(places.name) < PLACES


class _Types:
    """Works out which kind of number an expression is, as far as the grant's column types tell."""

    def __init__(self, grant: Grant) -> None:
        self._scopes = Scopes(grant)
        self._known: dict[int, _Number] = {}

    def of(self, node: exp.Expr) -> _Number:
        if id(node) not in self._known:
            self._known[id(node)] = _Number.WHOLE_OR_UNKNOWN  # What a recursive CTE sees of itself.
            self._known[id(node)] = self._work_out(node)
        return self._known[id(node)]

    def _work_out(self, node: exp.Expr) -> _Number:
        if isinstance(node, exp.Literal):
            return _of_literal(node)
        if isinstance(node, exp.Cast):
            return _of_type(node.to.sql())
        if isinstance(node, exp.Column):
            return self._of_column(node)
        return max(map(self.of, _inputs(node)), default=_Number.WHOLE_OR_UNKNOWN)

    def _of_column(self, column: exp.Column) -> _Number:
        grant = self._scopes.grant
        origin = self._scopes.origin(column)
        if origin is None:
            return _Number.WHOLE_OR_UNKNOWN
        if origin.stored:
            key, name = origin.stored
            return _of_type(grant.tables[key].types.get(name, ""))
        if origin.computed:
            return self.of(origin.computed)
        # It comes from a UNION or from VALUES, whose columns go by position.
        step = origin.path[-1]
        position = list(self._scopes.outputs(step.source).columns).index(step.column)
        values = _values_at(body_of(step.source, grant.dialect) or step.source, position)
        return max(map(self.of, values), default=_Number.WHOLE_OR_UNKNOWN)


def _inputs(node: exp.Expr) -> list[exp.Expr]:
    """The expressions whose types decide the node's own."""
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Mod):
        return [node.left, node.right]
    if isinstance(node, _WRAPPERS):
        return [node.this]
    if isinstance(node, exp.Select):
        return node.expressions[:1]
    if isinstance(node, exp.Case):
        outcomes = [branch.args["true"] for branch in node.args["ifs"]]
        return [each for each in (*outcomes, node.args.get("default")) if each]
    name = call_name(node)
    arguments = list(node.iter_expressions())
    if name in _LIKE_FIRST and arguments:
        return arguments[0].expressions if isinstance(arguments[0], exp.Distinct) else arguments[:1]
    if name == "if":
        return arguments[1:]
    return arguments if name in _LIKE_ANY else []


def _values_at(query: exp.Expr, position: int) -> Iterator[exp.Expr]:
    if isinstance(query, exp.Subquery):
        yield from _values_at(query.this, position)
    elif isinstance(query, exp.SetOperation):
        yield from _values_at(query.left, position)
        yield from _values_at(query.right, position)
    elif isinstance(query, exp.Values):
        for row in query.expressions:
            yield from _values_at(row, position)
    elif isinstance(query, exp.Select | exp.Tuple) and not query.is_star:
        yield from query.expressions[position : position + 1]


def _of_literal(literal: exp.Literal) -> _Number:
    if literal.is_string or literal.is_int:
        return _Number.WHOLE_OR_UNKNOWN
    return _Number.FLOAT if "e" in literal.name.lower() else _Number.DECIMAL


def _of_type(name: str) -> _Number:
    if name.startswith("DECIMAL"):
        return _Number.DECIMAL
    return _Number.FLOAT if name.startswith(("DOUBLE", "FLOAT", "REAL")) else _Number.WHOLE_OR_UNKNOWN
