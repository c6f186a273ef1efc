"""Whether two results with the same rows also have them in the same order."""

from sqlglot import exp

from core.benchmarks.columns import Column
from core.benchmarks.matching import Pair
from core.sql.grant import Checked
from core.sql.nodes import output_name, unwrap


def order_differs(truth: Checked, truth_columns: list[Column], model_columns: list[Column]) -> bool:
    """False when the truth is not sorted, and when only rows that tie have changed places."""
    query = truth.tree if truth.tree.args.get("order") else truth.tree.unnest()
    order = query.args.get("order")
    if order is None:
        return False
    positions = [_position(key.this, query, truth_columns) for key in order.expressions]
    shown = [truth_columns[position] for position in positions if position is not None]
    # Ties cannot be told where a sort key is not in the result, so then whole rows are compared.
    compared = shown if len(shown) == len(positions) else truth_columns
    return not all(any(_same_sequence(ours, theirs) for theirs in model_columns) for ours in compared)


def _position(key: exp.Expr, query: exp.Expr, columns: list[Column]) -> int | None:
    """Which column of the result a sort key is."""
    if isinstance(key, exp.Literal) and key.is_int:
        return int(key.name) - 1 if 0 < int(key.name) <= len(columns) else None
    names = [column.name.lower() for column in columns]
    if isinstance(key, exp.Column) and not key.table and key.name.lower() in names:
        return names.index(key.name.lower())
    projections = query.selects if isinstance(query, exp.Query) else []
    if len(projections) != len(columns):
        return None
    for position, projection in enumerate(projections):
        is_namesake = isinstance(key, exp.Column) and output_name(unwrap(projection)).lower() == key.name.lower()
        if unwrap(projection) == key or (is_namesake and key.text("table") in ("", unwrap(projection).text("table"))):
            return position
    return None


def _same_sequence(truth: Column, model: Column) -> bool:
    exact = Pair.of(truth, model).exact
    return list(truth.keys(exact)) == list(model.keys(exact))
