"""Queries that call a space's own functions."""

from sqlglot import exp

from core.sql.grant import Checked, Grant
from core.sql.scopes import unwrap
from core.sql.syntax import called


def calls_listed(query: Checked, grant: Grant) -> bool:
    return any(called(node) in grant.functions for node in query.tree.find_all(exp.Anonymous))


def is_plain_call(query: Checked, grant: Grant) -> bool:
    """`SELECT f(1)` or `SELECT * FROM f(1)`, with arguments that read nothing."""
    tree = query.tree
    if not isinstance(tree, exp.Select) or not _has_only(tree, "expressions", "from_"):
        return False
    if start := tree.args.get("from_"):
        source = start.this
        shown = all(isinstance(node, exp.Column | exp.Star) for node in tree.expressions)
        shown = shown and all(_has_only(star) for star in tree.find_all(exp.Star))
        if not shown or source.alias_column_names or not _has_only(source, "this", "db", "catalog", "alias"):
            return False
        call = source.this
    elif len(tree.expressions) == 1:
        call = unwrap(tree.expressions[0])
        call = call.expression if isinstance(call, exp.Dot) else call
    else:
        return False
    return called(call) in grant.functions and not call.find(exp.Column, exp.Query)


def _has_only(node: exp.Expr, *parts: str) -> bool:
    return not any(value for part, value in node.args.items() if part not in parts)
