"""Recognises queries that call the functions which a space lists."""

from sqlglot import exp

from core.sql.grant import Checked, Grant
from core.sql.nodes import call_path, has_only, unwrap


def calls_listed(query: Checked, grant: Grant) -> bool:
    """Whether the query calls any of the space's functions."""
    return any(call_path(node) in grant.functions for node in query.tree.find_all(exp.Anonymous))


def is_plain_call(query: Checked, grant: Grant) -> bool:
    """Whether the query only calls one of the space's functions, with arguments that read nothing.

    `SELECT f(1)` and `SELECT * FROM f(1)` are plain. `SELECT f(1) * 2` is not.
    """
    select = query.tree
    if not isinstance(select, exp.Select) or not has_only(select, "expressions", "from_"):
        return False
    call = _lone_source(select) if select.args.get("from_") else _lone_value(select)
    if call is None or call_path(call) not in grant.functions:
        return False
    return not call.find(exp.Column, exp.Query)


def _lone_source(select: exp.Select) -> exp.Expr | None:
    """The `f(1)` of `SELECT a, b FROM f(1)`, if its columns are shown unchanged."""
    source = select.args["from_"].this
    if not all(isinstance(node, exp.Column | exp.Star) for node in select.expressions):
        return None
    if not all(has_only(star) for star in select.find_all(exp.Star)):
        return None
    if source.alias_column_names or not has_only(source, "this", "db", "catalog", "alias"):
        return None
    call: exp.Expr | None = source.this
    return call


def _lone_value(select: exp.Select) -> exp.Expr | None:
    """The `f(1)` of `SELECT f(1)` or `SELECT finance.f(1)`."""
    if len(select.expressions) != 1:
        return None
    value = unwrap(select.expressions[0])
    return value.expression if isinstance(value, exp.Dot) else value
