"""Slips of SQL that have one cure: grouping that is left out, division that rounds, a range that ends too soon."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from sqlglot import exp

from core.answers.wording import Wording
from core.sql.dialects import DIALECTS
from core.sql.nodes import conjuncts, is_aggregate, own_nodes, passes_rows, projected, unwrap
from core.sql.results import Kind
from core.sql.schema import Schema
from core.sql.scopes import Scopes

_THE_DIFFERENT = re.compile(r"(what are|list|show|find|give)( me)?( all)?( the)? (distinct|different|unique) ")
_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE)
_WHOLE = {"whole", "full", "complete", "round", "rounded", "floor", "integer"}
_NO_DUPLICATES = re.compile(r"\b(no|not \w+|without) duplicates")


def mend_grouping(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """Counts beside plain columns are counts for each of them, and a test of a count belongs in HAVING."""
    scopes = Scopes(wording.schema.grant)
    for select in list(tree.find_all(exp.Select)):
        where, group = select.args.get("where"), select.args.get("group")
        plain = [unwrap(node) for node in select.expressions if scopes.stored(node)]
        aggregates = [node for node in own_nodes(select) if is_aggregate(node)]
        # `SELECT name, max(age)` asks for one row, which no grouping gives.
        lacks_group = plain and aggregates and not any(isinstance(node, exp.Min | exp.Max) for node in aggregates)
        tests = conjuncts(where.this) if where else []
        of_groups = [test for test in tests if any(map(is_aggregate, own_nodes(test)))]
        # `WHERE age > avg(age)` compares each row with the whole.
        of_rows = any(not each.find_ancestor(exp.AggFunc) for test in of_groups for each in test.find_all(exp.Column))
        if of_rows or not (group or lacks_group):
            continue
        if of_groups:
            select.set("where", None)
            select.where(*(test for test in tests if test not in of_groups), copy=False)
            select.having(*of_groups, copy=False)
        if not group:
            select.group_by(*(node.copy() for node in plain), copy=False)
            yield f"The query had no grouping, so I grouped by {', '.join(node.name for node in plain)}."


def mend_chains(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """`1 < x < 9` compares the truth of its first half with 9."""
    for outer in list(tree.find_all(*_ORDERINGS)):
        if isinstance(inner := outer.this, _ORDERINGS):
            second = type(outer)(this=inner.expression.copy(), expression=outer.expression)
            outer.replace(exp.paren(exp.and_(inner, second)))
    yield from ()


def mend_counted_tests(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """`count(status = 'paid')` counts the rows where that is false too."""
    for count in list(tree.find_all(exp.Count)):
        test = unwrap(count.this) if count.this else None
        if isinstance(test, exp.Predicate | exp.And | exp.Not) and not test.find(exp.Query):
            count.set("this", exp.case().when(test, exp.Literal.number(1)))
            yield f"I counted only the rows where {test.sql(wording.schema.grant.dialect)} is true."


def mend_repeats(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """A plain list that was asked for without repeats. "Costs of the different regions" is none."""
    if wording.follows_up or not isinstance(tree, exp.Select) or not passes_rows(tree):
        return
    text, shown, order = wording.text.lower(), list(map(unwrap, tree.expressions)), tree.args.get("order")
    # The data may say which rows are duplicates.
    is_marked = any("dup" in node.name.lower() for node in tree.find_all(exp.Column, exp.Literal))
    is_asked = (_NO_DUPLICATES.search(text) and not is_marked) or (_THE_DIFFERENT.match(text) and len(shown) == 1)
    if is_asked and (not order or all(projected(each.this, tree) in shown for each in order.expressions)):
        tree.distinct(copy=False)
        yield "I listed each row once."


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
        if whole and not unwrap(division.right).is_number and not wording.terms & _WHOLE:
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
    """A timestamp that equals a date, or is at most one, stops at that day's first instant."""
    scopes = Scopes(wording.schema.grant)
    said = wording.text.lower()
    names_a_time = re.search(r"\d:\d\d|midnight", said)
    # Each of these may mean that first instant.
    meant = {exp.LTE: r"(?<!or )\bbefore\b", exp.EQ: r"\b(start of|beginning of|opening)\b"}
    kinds = [exp.Between, *(kind for kind, words in meant.items() if not re.search(words, said))]
    for test in () if names_a_time else list(tree.find_all(*kinds)):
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
        # The first of a month is more often the start of the next period than the end of this one.
        if day.day == 1 and not isinstance(test, exp.EQ):
            continue
        mended: exp.Expr = test.this.copy() < exp.Literal.string(day + timedelta(days=1))
        if not isinstance(test, exp.LTE):
            mended = exp.and_(test.this.copy() >= (test.args.get("low") or end), mended)
            mended = mended if isinstance(test.parent, exp.Where | exp.And) else exp.paren(mended)
        test.replace(mended)
        yield f"I included the whole of {day}, which the query cut off at its first instant."
