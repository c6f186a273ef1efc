"""Slips of SQL that have one cure: grouping that is left out, division that rounds, a range that ends too soon."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from sqlglot import exp

from core.answers.wording import Wording
from core.sql.dialects import DIALECTS
from core.sql.results import Kind
from core.sql.schema import Schema
from core.sql.scopes import Scopes, conjuncts, own_nodes, unwrap
from core.sql.syntax import is_aggregate


def mend_grouping(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """Counts beside plain columns are counts for each of them, and a test of a count belongs in HAVING."""
    scopes = Scopes(wording.schema.grant)
    for select in list(tree.find_all(exp.Select)):
        where, group = select.args.get("where"), select.args.get("group")
        plain = [unwrap(node) for node in select.expressions if scopes.stored(node)]
        aggregates = [node for node in own_nodes(select) if is_aggregate(node)]
        # `SELECT name, max(age)` asks for one row, which no grouping gives.
        if group or not plain or not aggregates or any(isinstance(node, exp.Min | exp.Max) for node in aggregates):
            continue
        tests = conjuncts(where.this) if where else []
        of_groups = [test for test in tests if any(map(is_aggregate, own_nodes(test)))]
        # `WHERE age > avg(age)` compares each row with the whole.
        if any(not column.find_ancestor(exp.AggFunc) for test in of_groups for column in test.find_all(exp.Column)):
            continue
        if of_groups:
            select.set("where", None)
            select.where(*(test for test in tests if test not in of_groups), copy=False)
            select.having(*of_groups, copy=False)
        select.group_by(*(node.copy() for node in plain), copy=False)
        yield f"The query had no grouping, so I grouped by {', '.join(node.name for node in plain)}."


def mend_partial_grouping(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """A column that is shown but not grouped by."""
    scopes = Scopes(wording.schema.grant)
    for select in tree.find_all(exp.Select):
        group = select.args.get("group")
        grouped = [scopes.stored(node) for node in group.expressions] if group else []
        if not grouped or None in grouped:
            continue
        missing = [unwrap(node) for node in select.expressions if scopes.stored(node) not in (None, *grouped)]
        if missing:
            select.group_by(*(node.copy() for node in missing), copy=False)
            yield f"I also grouped by {', '.join(node.name for node in missing)}."


def mend_single_values(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """`= (SELECT ...)` fails on several rows, or takes the first in silence. On one row, IN means the same."""
    for test in list(tree.find_all(exp.EQ)):
        inner = test.right.this if isinstance(test.right, exp.Subquery) else None
        in_filter = isinstance(test.find_ancestor(exp.Not, exp.Where, exp.Select), exp.Where)
        if not isinstance(inner, exp.Select) or inner.args.get("limit") or inner.args.get("order"):
            continue
        if in_filter and not any(map(is_aggregate, own_nodes(inner))):
            test.replace(exp.In(this=test.left, query=test.right))
    yield from ()


def mend_division(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """Dividing by a constant is left alone: `age / 10` is how one makes buckets."""
    scopes = Scopes(wording.schema.grant)
    facts = DIALECTS[wording.schema.grant.dialect]
    for division in list(tree.find_all(exp.Div)) if facts.divides_whole else ():
        whole = _is_whole(division.left, scopes, wording.schema) and _is_whole(division.right, scopes, wording.schema)
        if whole and not unwrap(division.right).is_number and not wording.terms & {"whole", "full", "complete"}:
            division.set("this", exp.Mul(this=exp.Literal.number(facts.one), expression=division.left))
            yield "I kept the fraction in a division of whole numbers."
        elif facts.one != "1.0" and isinstance(product := unwrap(division.left), exp.Mul):
            # Here the quotient would keep only the one place that 1.0 or 100.0 has.
            for factor in (product.left, product.right):
                if isinstance(factor, exp.Literal) and factor.is_number and factor.name.endswith(".0"):
                    factor.set("this", f"{factor.name}e0")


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


def mend_last_day(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """A timestamp that is at most a date stops at that day's first instant."""
    scopes = Scopes(wording.schema.grant)
    names_a_time = re.search(r"\d:\d\d|midnight", wording.text)
    for test in () if names_a_time else list(tree.find_all(exp.Between, exp.LTE)):
        place, end = scopes.stored(test.this), test.args.get("high") or test.expression
        text = (end.this if isinstance(end, exp.Cast) else end).name
        if (
            not place
            or wording.schema.kinds[place] is not Kind.TIMESTAMP
            or not re.fullmatch(r"[12]\d{3}-\d\d-\d\d", text)
        ):
            continue
        try:
            day = date.fromisoformat(text)
        except ValueError:
            continue
        if day.day == 1:  # More often the start of the next period than the end of this one.
            continue
        mended: exp.Expr = test.this.copy() < exp.Literal.string(day + timedelta(days=1))
        if isinstance(test, exp.Between):
            mended = exp.and_(test.this.copy() >= test.args["low"], mended)
            mended = mended if isinstance(test.parent, exp.Where | exp.And) else exp.paren(mended)
        test.replace(mended)
        yield f"I included the whole of {day}, which the query cut off at its first instant."
