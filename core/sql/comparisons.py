"""Finds what a query's texts and parameters are compared with."""

from typing import NamedTuple

from sqlglot import exp

from core.sql.dialects import word_set
from core.sql.grant import Grant
from core.sql.guard import parse
from core.sql.nodes import call_name, unwrap
from core.sql.results import Kind
from core.sql.schema import ColumnRef
from core.sql.scopes import Scopes

# What is known of a parameter: the column that it is compared with, or only its kind, or nothing.
ParameterUse = ColumnRef | Kind | None

_EXACT_COMPARISONS = (exp.EQ, exp.NEQ, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ)
_COMPARISONS = (
    *_EXACT_COMPARISONS,
    *(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between),
    *(exp.Like, exp.ILike),
)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod)

_CALLS_BY_KIND = {
    Kind.INTEGER: word_set(
        """count count_if date_diff date_part datediff datepart day dayofmonth dayofweek dayofyear
        dense_rank extract hour isodow isoyear len length minute month ntile quarter rank row_number
        week weekofyear year"""
    ),
    Kind.DECIMAL: word_set("abs avg julianday median round sum total"),
    Kind.DATE: word_set("current_date date date_trunc last_day today"),
}
_TYPES_BY_KIND = {
    Kind.INTEGER: exp.DataType.INTEGER_TYPES,
    Kind.DECIMAL: exp.DataType.REAL_TYPES,
    Kind.DATE: {exp.DType.DATE},
    Kind.TIMESTAMP: {exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ, exp.DType.TIMESTAMPTZ, exp.DType.DATETIME},
    Kind.BOOLEAN: {exp.DType.BOOLEAN},
}


class ComparedText(NamedTuple):
    """A text, and the expression that it is compared with."""

    subject: exp.Expr
    text: exp.Literal


def compared_texts(tree: exp.Expr) -> list[ComparedText]:
    """Each text that is compared exactly with something.

    `status IN ('paid', 'open')` gives two, and `CASE status WHEN 'paid'` one. `status LIKE 'p%'` gives none.
    """
    found = []
    for node in tree.dfs():
        if not isinstance(node, exp.Literal) or not node.is_string:
            continue
        subjects = _other_sides(_outermost(node, exp.Paren), _EXACT_COMPARISONS)
        case = node.parent.parent if isinstance(node.parent, exp.If) and node.arg_key == "this" else None
        if isinstance(case, exp.Case) and case.this:
            subjects = [case.this]
        found += [ComparedText(unwrap(subject), node) for subject in subjects]
    return found


def parameter_columns(sql: str, grant: Grant) -> dict[str, ParameterUse]:
    """What the query shows about each `:name`.

    In `WHERE status = :status LIMIT :n`, `status` is orders.status and `n` is `Kind.INTEGER`.
    Of a parameter's several uses, the first that gives a column wins, or else the first kind.
    """
    scopes = Scopes(grant)
    uses: dict[str, ParameterUse] = {}
    for placeholder in parse(sql, grant.dialect).find_all(exp.Placeholder, bfs=False):
        known = uses.get(placeholder.name)
        found = _use_of(placeholder, scopes)
        if known is None or (isinstance(found, ColumnRef) and isinstance(known, Kind)):
            uses[placeholder.name] = found
    return uses


def _use_of(placeholder: exp.Placeholder, scopes: Scopes) -> ParameterUse:
    node = _outermost(placeholder, exp.Paren, exp.Lower, exp.Upper, exp.Neg)
    parent = node.parent
    if isinstance(parent, exp.Limit | exp.Offset | exp.Fetch | exp.Interval):
        return Kind.INTEGER
    if isinstance(parent, exp.Cast):
        return _kind_of(parent, scopes)
    if call_name(parent) == "date":
        return Kind.DATE if node.index == 0 else None  # Later arguments are modifiers.
    if isinstance(parent, _ARITHMETIC):
        return _kind_of_operand(node, parent, scopes)
    for other in _other_sides(node, _COMPARISONS):
        while isinstance(other, exp.Paren | exp.Lower | exp.Upper | exp.Collate):
            other = other.this
        if use := scopes.stored(other) or _kind_of(other, scopes):
            return use
    return None


def _kind_of_operand(operand: exp.Expr, operation: exp.Binary, scopes: Scopes) -> Kind | None:
    """Judge by the other operand: in `current_date - :n`, `n` is a whole number of days."""
    other = unwrap(operation.right if operand is operation.left else operation.left)
    if isinstance(other, exp.Interval):
        return Kind.INTEGER if isinstance(operation, exp.Mul) else Kind.DATE
    if _kind_of(other, scopes) == Kind.DATE:
        return Kind.INTEGER
    return Kind.DECIMAL if isinstance(operation, exp.Mul | exp.Div) else None


def _kind_of(node: exp.Expr, scopes: Scopes) -> Kind | None:
    """The kind of an expression's value, where that shows without the types of its columns."""
    while isinstance(node, exp.Paren | exp.Alias | exp.Window | exp.Filter):
        node = node.this
    if isinstance(node, exp.Column):
        origin = scopes.origin(node)
        computed = origin.computed if origin else _aliased_value(node)
        return _kind_of(computed, scopes) if computed else None
    if isinstance(node, exp.Cast):
        return next((kind for kind, types in _TYPES_BY_KIND.items() if node.to.this in types), None)
    if isinstance(node, _ARITHMETIC):
        return Kind.DATE if node.find(exp.Interval) else Kind.DECIMAL
    return next((kind for kind, calls in _CALLS_BY_KIND.items() if call_name(node) in calls), None)


def _aliased_value(column: exp.Column) -> exp.Expr | None:
    """What `n` stands for in `SELECT count(*) AS n ... HAVING n > :least`."""
    select = column.parent_select
    if select is None:
        return None
    for projection in select.expressions:
        if isinstance(projection, exp.Alias) and projection.alias.lower() == column.name.lower():
            value = unwrap(projection)
            if not isinstance(value, exp.Column):
                return value
    return None


def _outermost(node: exp.Expr, *wrappers: type[exp.Expr]) -> exp.Expr:
    """The node together with any of these wrappers around it."""
    while isinstance(node.parent, wrappers):
        node = node.parent
    return node


def _other_sides(node: exp.Expr, comparisons: tuple[type[exp.Expr], ...]) -> list[exp.Expr]:
    """What the node is compared with. In `a IN (b, c)`, that is b and c for a, and a for b."""
    comparison = node.parent
    if not isinstance(comparison, comparisons):
        return []
    if node is not comparison.this:
        return [comparison.this]
    return [other for other in comparison.iter_expressions() if other is not node]
