"""Tells whether two results with the same rows also have them in the same order."""

from sqlglot import exp

from core.benchmarks.columns import ComparedColumn
from core.benchmarks.matching import ColumnPair
from core.sql.grant import Checked
from core.sql.nodes import output_name, unwrap


def order_differs(truth: Checked, truth_columns: list[ComparedColumn], model_columns: list[ComparedColumn]) -> bool:
    """Whether the truth is sorted and the model's rows come in another order. Rows that tie may change places."""
    query = truth.tree if truth.tree.args.get("order") else truth.tree.unnest()
    order = query.args.get("order")
    if order is None:
        return False
    sorted_by = [_column_of(key.this, query, truth_columns) for key in order.expressions]
    compared = [column for column in sorted_by if column is not None]
    if len(compared) < len(sorted_by):
        compared = truth_columns  # Ties cannot be told where a sort key is not in the result.
    return not all(_is_among(column, model_columns) for column in compared)


def _column_of(sort_key: exp.Expr, query: exp.Expr, columns: list[ComparedColumn]) -> ComparedColumn | None:
    """Find the column of the result that a sort key stands for: by number, by name, or by its expression."""
    if isinstance(sort_key, exp.Literal) and sort_key.is_int:
        number = int(sort_key.name)
        return columns[number - 1] if 0 < number <= len(columns) else None
    if isinstance(sort_key, exp.Column) and not sort_key.table:
        for column in columns:
            if column.name.lower() == sort_key.name.lower():
                return column
    outputs = query.selects if isinstance(query, exp.Query) else []
    if len(outputs) != len(columns):  # It selects a star.
        return None
    for output, column in zip(outputs, columns, strict=True):
        if _is_same_value(sort_key, unwrap(output)):
            return column
    return None


def _is_same_value(sort_key: exp.Expr, output: exp.Expr) -> bool:
    if sort_key == output:
        return True
    if not isinstance(sort_key, exp.Column) or output_name(output).lower() != sort_key.name.lower():
        return False
    return sort_key.table in ("", output.text("table"))


def _is_among(truth: ComparedColumn, model_columns: list[ComparedColumn]) -> bool:
    """Whether one of the model's columns has the same values in the same order."""
    for model in model_columns:
        exact = ColumnPair.of(truth, model).exact
        if list(truth.keys(exact)) == list(model.keys(exact)):
            return True
    return False
