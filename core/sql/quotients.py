"""Keeps the fraction of a quotient on an engine that would round it away.

Trino gives a quotient or an average of decimals only as many places as its operands have, so
`1.0 * 1 / 30` is 0.0. Adding a zero with more places widens an operand and keeps it exact, which a
cast to DOUBLE would not:

    price / 30    ->    ((price) + 0.000000000000) / 30
"""

from collections.abc import Iterator
from enum import IntEnum

from sqlglot import exp

from core.sql.grant import Grant
from core.sql.nodes import body_of, call_name
from core.sql.scopes import Scopes

PLACES = 12  # As on MySQL. It leaves 26 digits before the point.
_MAX_DIGITS = 38  # of a decimal on Trino

# Functions whose result has the type of their first argument.
_TYPED_BY_FIRST = {
    *("abs", "any_value", "arbitrary", "avg", "first_value", "lag", "last_value", "lead", "max", "max_by", "min"),
    *("min_by", "nth_value", "nullif", "round", "sum", "truncate", "try", "ceil", "ceiling", "floor"),
}
# Functions whose result has the widest type among their arguments.
_TYPED_BY_ALL = {"coalesce", "greatest", "least", "mod"}
_WRAPPERS = (exp.Alias, exp.Paren, exp.Neg, exp.Filter, exp.Window, exp.IgnoreNulls, exp.RespectNulls, exp.Subquery)


class _NumberType(IntEnum):
    """A kind of number. Arithmetic on two kinds gives the greater."""

    WHOLE_OR_UNKNOWN = 0
    DECIMAL = 1
    FLOAT = 2


def widen_quotients(tree: exp.Expr, grant: Grant) -> None:
    """Give each quotient and average of decimals `PLACES` places. A division of whole numbers stays whole."""
    types = _NumberTypes(grant)
    operands = []
    for node in tree.find_all(exp.Div, exp.Avg):
        if types.of(node) is _NumberType.DECIMAL:
            operands.append(next(each for each in _typing_operands(node) if types.of(each) is _NumberType.DECIMAL))
    if not operands:
        return
    # A decimal keeps its places when it is rounded, so round(x, 2) would end in ten zeros.
    roundings = [node for node in tree.find_all(exp.Anonymous) if _is_rounding(node)]
    roundings = [node for node in roundings if types.of(node) is _NumberType.DECIMAL]

    for operand in operands:
        widened = operand.replace(exp.Paren())
        zero = exp.Literal.number(f"{0:.{PLACES}f}")
        widened.set("this", exp.Add(this=exp.Paren(this=operand), expression=zero))
    for rounding in roundings:
        _value, places = rounding.expressions
        narrower_type = exp.DataType.build(f"DECIMAL({_MAX_DIGITS}, {places.name})")
        narrowed = rounding.replace(exp.Cast(to=narrower_type))
        narrowed.set("this", rounding)


def _is_rounding(call: exp.Expr) -> bool:
    """Whether this is `round(x, n)` or `truncate(x, n)`, to fewer than `PLACES` places."""
    if call_name(call) not in ("round", "truncate") or len(call.expressions) != 2:
        return False
    _value, places = call.expressions
    return isinstance(places, exp.Literal) and places.is_int and int(places.name) < PLACES


class _NumberTypes:
    """Works out which kind of number an expression is, as far as the grant's column types tell."""

    def __init__(self, grant: Grant) -> None:
        self._scopes = Scopes(grant)
        self._known: dict[int, _NumberType] = {}

    def of(self, node: exp.Expr) -> _NumberType:
        if id(node) not in self._known:
            self._known[id(node)] = _NumberType.WHOLE_OR_UNKNOWN  # What a recursive CTE sees of itself.
            self._known[id(node)] = self._work_out(node)
        return self._known[id(node)]

    def _work_out(self, node: exp.Expr) -> _NumberType:
        if isinstance(node, exp.Literal):
            return _of_literal(node)
        if isinstance(node, exp.Cast):
            return _of_type(node.to.sql())
        if isinstance(node, exp.Column):
            return self._of_column(node)
        return max(map(self.of, _typing_operands(node)), default=_NumberType.WHOLE_OR_UNKNOWN)

    def _of_column(self, column: exp.Column) -> _NumberType:
        grant = self._scopes.grant
        origin = self._scopes.origin(column)
        if origin is None:
            return _NumberType.WHOLE_OR_UNKNOWN
        if origin.stored:
            key, name = origin.stored
            return _of_type(grant.tables[key].types.get(name, ""))
        if origin.computed:
            return self.of(origin.computed)
        # It comes from a UNION or from VALUES, whose columns go by position.
        step = origin.path[-1]
        position = list(self._scopes.outputs(step.source).columns).index(step.column)
        values = _values_at(body_of(step.source, grant.dialect) or step.source, position)
        return max(map(self.of, values), default=_NumberType.WHOLE_OR_UNKNOWN)


def _typing_operands(node: exp.Expr) -> list[exp.Expr]:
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
    if name in _TYPED_BY_FIRST and arguments:
        return arguments[0].expressions if isinstance(arguments[0], exp.Distinct) else arguments[:1]
    if name == "if":
        return arguments[1:]
    return arguments if name in _TYPED_BY_ALL else []


def _values_at(query: exp.Expr, position: int) -> Iterator[exp.Expr]:
    """What stands at a position in each part of a UNION, or in each row of VALUES."""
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


def _of_literal(literal: exp.Literal) -> _NumberType:
    if literal.is_string or literal.is_int:
        return _NumberType.WHOLE_OR_UNKNOWN
    return _NumberType.FLOAT if "e" in literal.name.lower() else _NumberType.DECIMAL


def _of_type(name: str) -> _NumberType:
    if name.startswith("DECIMAL"):
        return _NumberType.DECIMAL
    return _NumberType.FLOAT if name.startswith(("DOUBLE", "FLOAT", "REAL")) else _NumberType.WHOLE_OR_UNKNOWN
