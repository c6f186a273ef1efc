"""Inner joins that drop whatever has nothing, where that changes the answer."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from sqlglot import exp

from core.answers.checks.findings import Check, Finding, doubt, note
from core.answers.checks.inspection import Inspection
from core.answers.checks.selects import (
    aggregates_in,
    call_tests,
    column_in,
    grouping_of,
    is_distinct,
    is_not_null,
    joins_of,
    null_test,
    row_tests,
    rows_of,
    where_tests,
)
from core.sql.nodes import body_of, call_name, conjuncts, own_nodes, projected, sources, unwrap
from core.sql.schema import ColumnRef

_KEEP_THEM = "If they count, LEFT JOIN the other table and put its conditions in the ON clause."


@dataclass(frozen=True)
class _Parent:
    """The "one" side of an inner join: customers, in `customers JOIN orders`."""

    source: exp.Expr
    table: str
    key: str
    child: exp.Expr
    child_table: str
    with_ancestors: list[exp.Expr]  # Itself, and the tables that it refers to.
    was_meant_outer: bool  # The join is a LEFT JOIN, which a condition in WHERE undoes.


async def hidden_zeros(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag a "fewest" or an average per parent that cannot see the parents with no children.

    `products JOIN refunds ... ORDER BY count(*) LIMIT 1` never finds a product with no refunds.
    """
    for select in inspection.selects:
        if not aggregates_in(select):
            continue
        for parent in _parents(select, inspection):
            if finding := await _hidden_parents(select, parent, inspection):
                yield finding
                break


async def _hidden_parents(select: exp.Select, parent: _Parent, inspection: Inspection) -> Finding | None:
    own_sources = set(map(id, parent.with_ancestors))
    groups = grouping_of(select)
    if not all(inspection.source_ids(key) <= own_sources for key in groups):
        return None
    missing = f"The rows of {parent.table} that have no matching {parent.child_table} are left out"
    is_by_parent = any(id(parent.source) in inspection.source_ids(key) for key in groups)

    if is_by_parent and any(_is_zero_without(node, parent, inspection) for node in _sought_low(select)):
        identity = groups
        finding = doubt(Check.HIDDEN_ZEROS, f"{missing}, although they have the least: none.", _KEEP_THEM)
    elif _averages_over(select, parent, inspection):
        identity = [column_in(parent.source, parent.key)]
        # An average over those that have any is often meant, unless the query provides for the others.
        report = doubt if parent.was_meant_outer or _fills_gaps(select, parent, inspection) else note
        finding = report(Check.HIDDEN_ZEROS, f"{missing} of the average or the share.", _KEEP_THEM)
    else:
        return None
    left_out = _only_in(_all_parents(select, parent, inspection), rows_of(select), identity)
    return finding if await inspection.probes.finds_row(left_out, near=select) else None


def _parents(select: exp.Select, inspection: Inspection) -> list[_Parent]:
    """Each table of a SELECT that keeps a row only if a table, or a subquery, that refers to it has one."""
    found = []
    for source in sources(select):
        table = inspection.scopes.table_key(source)
        for key, child, reference in _matches_of(source, select, inspection):
            if not table or not inspection.schema.refers_to(reference, ColumnRef(table, key)):
                continue
            is_outer = isinstance(child.parent, exp.Join) and bool(child.parent.side)
            is_undone = is_outer and _is_required(child, select, inspection)
            keeps_parents = isinstance(source.parent, exp.Join) and source.parent.side in ("RIGHT", "FULL")
            if (is_undone or not is_outer) and not keeps_parents:
                ancestors = _with_ancestors(source, select, inspection)
                found.append(_Parent(source, table, key, child, reference.table, ancestors, is_undone))
    return found


def _matches_of(source: exp.Expr, select: exp.Select, inspection: Inspection) -> list[tuple[str, exp.Expr, ColumnRef]]:
    """What a source is joined to: its own column, the other source, and the stored column there."""
    found = []
    for match in inspection.matches(select):
        if match.near.source is source and match.near.stored and match.far.stored:
            found.append((match.near.stored.column, match.far.source, match.far.stored))
    return found


def _with_ancestors(source: exp.Expr, select: exp.Select, inspection: Inspection) -> list[exp.Expr]:
    found = [source]
    for each in found:  # The list grows.
        table = inspection.scopes.table_key(each) or ""
        for column, other, key in _matches_of(each, select, inspection):
            is_new = not any(other is known for known in found)
            if is_new and inspection.schema.refers_to(ColumnRef(table, column), key):
                found.append(other)
    return found


def _is_required(child: exp.Expr, select: exp.Select, inspection: Inspection) -> bool:
    """Whether WHERE fails every row for which an outer join found no child."""
    for test in where_tests(select):
        allows_null = test.find(exp.Or, exp.NullSafeNEQ, exp.Case) or null_test(test) or _has_coalesce(test)
        if id(child) in inspection.source_ids(test) and not allows_null:
            return True
    return False


def _has_coalesce(node: exp.Expr) -> bool:
    return any(call_name(each) in ("coalesce", "ifnull") for each in node.walk())


def _sought_low(select: exp.Select) -> list[exp.Expr]:
    """The figures whose lowest values a SELECT picks: by a sort with a limit, a rank, or a test in HAVING."""
    orders = [node.args.get("order") for node in own_nodes(select) if isinstance(node, exp.Window)]
    if select.args.get("limit"):
        orders.append(select.args.get("order"))
    firsts = [order.expressions[0] for order in orders if order]
    figures = [first.this for first in firsts if not first.args.get("desc")]

    having = select.args.get("having")
    for test in conjuncts(having.this if having else None):
        is_none = isinstance(test, exp.EQ) and test.right.name == "0"
        is_few = isinstance(test, exp.LT | exp.LTE) and test.right.is_number and test.right.name != "0"
        # `count(*) FILTER (WHERE late) = 0` picks among those that have rows, and is written so on purpose.
        if (is_none or is_few) and not any(map(call_tests, aggregates_in(projected(test.this, select)))):
            figures.append(test.this)
    return [projected(figure, select) for figure in figures]


def _is_zero_without(figure: exp.Expr, parent: _Parent, inspection: Inspection) -> bool:
    """Whether a figure is a count or a sum of the children."""
    figure = unwrap(figure)
    while isinstance(figure, exp.Filter) or call_name(figure) in ("coalesce", "ifnull", "round"):
        figure = figure.this if isinstance(figure, exp.Filter) else figure.expressions[0]
    read = inspection.source_ids(figure)
    is_of_parent = bool(read) and read <= set(map(id, parent.with_ancestors))
    return isinstance(figure, exp.Count | exp.Sum) and not is_of_parent


def _averages_over(select: exp.Select, parent: _Parent, inspection: Inspection) -> bool:
    """Whether a SELECT divides by the number of parents, or averages a total that each parent has."""
    has_one_row_each = inspection.scopes.table_key(parent.child) is None
    for call in aggregates_in(select):
        read = inspection.source_ids(call)
        if isinstance(call, exp.Avg) and id(parent.child) in read:
            totals = filter(None, map(inspection.computed, own_nodes(call)))
            if any(total.find(exp.Count, exp.Sum) for total in totals):
                return True
        elif isinstance(call, exp.Count) and _is_divisor(call) and not call_tests(call):
            if is_distinct(call) and inspection.scopes.stored_in(call) == {ColumnRef(parent.table, parent.key)}:
                return True
            if (
                has_one_row_each
                and read <= {id(parent.source)}
                and len(sources(select)) == len(parent.with_ancestors) + 1
            ):
                return True
    return False


def _is_divisor(node: exp.Expr) -> bool:
    while isinstance(node.parent, exp.Paren | exp.Cast) or call_name(node.parent) == "nullif":
        node = node.parent or node
    return isinstance(node.parent, exp.Div) and node.arg_key == "expression"


def _fills_gaps(select: exp.Select, parent: _Parent, inspection: Inspection) -> bool:
    """Whether the SELECT has a stand-in for a missing child, as in `coalesce(orders.n, 0)`."""
    fillers = [node for node in own_nodes(select) if call_name(node) in ("coalesce", "ifnull")]
    return any(id(parent.child) in inspection.source_ids(node) for node in fillers)


def _all_parents(select: exp.Select, parent: _Parent, inspection: Inspection) -> exp.Select:
    """The parents that meet the SELECT's conditions on them, whether or not they have children."""
    own = set(map(id, parent.with_ancestors))
    tests = [test.copy() for test in row_tests(select) if inspection.source_ids(test) <= own]
    for match in inspection.matches(select):
        if {id(match.near.source), id(match.far.source)} <= own:
            tests.append(match.near.column.eq(match.far.column))
    rows = exp.select("1").from_(parent.source.copy())
    rows.set("joins", [exp.Join(this=source.copy()) for source in parent.with_ancestors[1:]])
    return rows.where(*tests, copy=False)


def _only_in(these: exp.Select, those: exp.Select, identity: list[exp.Expr]) -> exp.Select:
    """A probe for the values of `identity` that the first rows have, and the second lack."""
    named = [exp.alias_(each.copy(), f"key_{number}") for number, each in enumerate(identity)]
    first, second = (rows.select(*(each.copy() for each in named), append=False) for rows in (these, those))
    return exp.select("1").from_(first.except_(second).subquery("left_out"))


async def dropped_groups(inspection: Inspection) -> AsyncIterator[Finding]:
    """Note an inner join of two sets of totals, where one has a group that the other lacks.

    Sales by city, joined to costs by city, lose the city that has costs and no sales.
    """
    for select in inspection.selects:
        joins = joins_of(select)
        if len(joins) != 1 or joins[0].side or joins[0].kind not in ("", "INNER"):
            continue
        matches = [match for match in inspection.matches(select) if match.far.source is joins[0].this]
        if not matches or not all(_has_totals_by(source, len(matches), inspection) for source in sources(select)):
            continue
        tests = [match.near.column.eq(match.far.column) for match in matches]
        for source in sources(select):
            keys = [match.near if match.near.source is source else match.far for match in matches]
            other = next(each for each in sources(select) if each is not source)
            partner = exp.select("1").from_(other.copy()).where(*tests)
            alone = exp.select("1").from_(source.copy()).where(exp.Not(this=exp.Exists(this=partner)))
            alone = alone.where(*(is_not_null(key.column) for key in keys))
            if await inspection.probes.finds_row(alone, near=select):
                text = "Two sets of totals are joined, and the groups that only one of them has are left out."
                yield note(Check.DROPPED_GROUPS, text, "If they count, keep both sides, and take a missing total as 0.")
                break


def _has_totals_by(source: exp.Expr, key_count: int, inspection: Inspection) -> bool:
    """Whether a source is a subquery that adds up all its rows, by this many keys."""
    body = body_of(source, inspection.query.dialect)
    select = body.unnest() if body else None
    if not isinstance(select, exp.Select) or select.args.get("having") or select.args.get("limit"):
        return False
    adds_up = any(isinstance(call, exp.Sum | exp.Count) for call in aggregates_in(select))
    return adds_up and len(grouping_of(select)) == key_count
