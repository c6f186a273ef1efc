"""Spots totals that a join inflates, from the keys alone.

    SELECT sum(o.amount) FROM orders o JOIN items i ON i.order_id = o.id

counts each order once for every item. To see that, start from the tables that an aggregate takes
its values from, and follow the join's equalities. Another table is "pinned" once one of its keys
is fixed. One that is not pinned, and is known to hold many rows for each of ours, repeats them.
When in doubt, nothing is claimed.
"""

from dataclasses import dataclass
from typing import Self

from sqlglot import exp

from core.sql.join_graph import MAX_GRAPH_SIZE, GraphColumn, JoinGraph, RowSource, SourcePath
from core.sql.nodes import call_name, group_keys, is_aggregate, own_nodes, unwrap
from core.sql.scopes import Scopes

_AVERAGES = ("avg", "mean", "favg")
_TOTALS = ("sum", "total", "fsum", "count", *_AVERAGES)  # the aggregates that repeated rows change


@dataclass(frozen=True)
class Fanout:
    """An aggregate that takes each row of one source once for every matching row of another."""

    total: exp.Expr
    select: exp.Select
    counted_at: SourcePath
    counted: RowSource
    repeater: RowSource
    sentence: str

    @classmethod
    def of(
        cls,
        total: exp.Expr,
        select: exp.Select,
        measured: list[SourcePath],
        repeater: RowSource,
        graph: JoinGraph,
        scopes: Scopes,
    ) -> Self:
        path = _finest(measured, graph)
        counted = graph.sources[path]
        sentence = (
            f"{_with_table_names(total, scopes)} counts each row of {counted.name} "
            f"once for every matching row of {repeater.name}."
        )
        return cls(total, select, path, counted, repeater, sentence)


def fanouts(select: exp.Select, graph: JoinGraph, scopes: Scopes) -> list[Fanout]:
    """The aggregates of a SELECT whose rows its joins are known to repeat."""
    if len(graph.sources) >= MAX_GRAPH_SIZE:
        return []
    grouped = grouped_columns(select, graph)
    found = []
    for total in filter(_is_total, own_nodes(select)):
        measured = graph.sources_of(total)
        if not measured or any(path not in graph.sources for path in measured):
            continue
        repeater = _find_repeater(graph, graph.pinned(measured, grouped))
        if repeater and not _is_harmless(total, measured, graph, grouped):
            found.append(Fanout.of(total, select, measured, repeater, graph, scopes))
    return found


def undetermined(select: exp.Select, graph: JoinGraph) -> list[exp.Expr]:
    """The columns that a grouped SELECT shows, although the rows of a group may differ in them.

    `SELECT region, name FROM customers GROUP BY region` gives `name`.
    """
    grouped = grouped_columns(select, graph)
    pinned = graph.pinned(fixed=grouped)
    fixed = grouped | graph.constants
    fixed |= graph.equal_to(fixed, pinned)
    found = []
    for node in map(unwrap, select.expressions):
        column = graph.column(node)
        if column and column not in fixed and column.source not in pinned:
            found.append(node)
    return found


def _is_total(node: exp.Expr) -> bool:
    if call_name(node) not in _TOTALS:
        return False
    return is_aggregate(node) and not node.find(exp.Distinct, exp.Query)


def grouped_columns(select: exp.Select, graph: JoinGraph) -> set[GraphColumn]:
    """The plain columns that a SELECT groups by."""
    return {column for column in map(graph.column, group_keys(select)) if column}


def _finest(paths: list[SourcePath], graph: JoinGraph) -> SourcePath:
    """The source whose row pins all the others: `items`, in `sum(products.price * items.quantity)`."""
    for path in paths:
        if graph.pinned([path]).issuperset(paths):
            return path
    return paths[0]


def _find_repeater(graph: JoinGraph, pinned: set[SourcePath]) -> RowSource | None:
    """A table that is joined to a pinned source, and has many rows for each of that one's."""
    for near, far in graph.equalities:
        if near.source not in pinned or far.source in pinned or far.source in graph.narrowed:
            continue
        if _is_one_to_many(near, far, graph):
            return graph.sources[far.source]
    return None


def _is_one_to_many(near: GraphColumn, far: GraphColumn, graph: JoinGraph) -> bool:
    one, many = graph.sources[near.source], graph.sources[far.source]
    if not many.is_table:
        return False
    joined_on = {
        left.name for left, right in graph.equalities if left.source == near.source and right.source == far.source
    }
    is_foreign_key = far.name in many.foreign_keys
    if any(key <= joined_on for key in one.keys):
        # The far table is not pinned, so if it has keys, the join is on none of them.
        return bool(many.keys) or is_foreign_key
    # On several columns that are no key of ours, the match may well be one to one.
    return is_foreign_key and len(joined_on) == 1


def _is_harmless(total: exp.Expr, measured: list[SourcePath], graph: JoinGraph, grouped: set[GraphColumn]) -> bool:
    """Whether the repeats leave the aggregate unchanged, or are probably meant."""
    if call_name(total) in _AVERAGES:
        # The average of one repeated value is that value.
        return graph.pinned(fixed=grouped).issuperset(measured)
    takes_no_value = all(only_tests_rows(column, total) for column in total.find_all(exp.Column))
    if call_name(total) == "count" or takes_no_value:
        # `count(c.id)` over customers and their orders is a common way to count the orders. It is
        # surely a mistake only when the rows are being counted for something that they belong to.
        parents = graph.pinned(measured) - set(measured)
        return not parents or any(column.source in measured for column in grouped)
    return False


def only_tests_rows(column: exp.Expr, total: exp.Expr) -> bool:
    """Whether a column only decides if a row counts, as in `sum(CASE WHEN paid THEN 1 END)`."""
    node: exp.Expr | None = column
    while node and node is not total:
        is_when = isinstance(node.parent, exp.If) and node.arg_key == "this"
        if is_when or isinstance(node, exp.Predicate):
            return True
        node = node.parent
    return False


def _with_table_names(total: exp.Expr, scopes: Scopes) -> str:
    """Write `sum(o.amount)` as `sum(orders.amount)`."""
    shown = total.copy()
    copies = list(shown.find_all(exp.Column))
    for column, copy in zip(total.find_all(exp.Column), copies, strict=True):
        if stored := scopes.stored(column):
            copy.replace(exp.Var(this=str(stored)))
    return shown.sql(scopes.grant.dialect, normalize_functions="lower")
