"""Reads a little past a query's limit, so that a tie shows without a second query.

    SELECT name FROM products ORDER BY price DESC LIMIT 3

runs as `SELECT name, price ... LIMIT 53`, and the reader gets the first three names.
"""

from dataclasses import dataclass, replace

from sqlglot import exp

from core.sql.clauses import row_count
from core.sql.nodes import is_several_columns, projected, unwrap
from core.sql.results import Result, Row

ROWS_AHEAD = 50
LARGEST_LIMIT = 1000  # A longer list is no ranking.


@dataclass(frozen=True)
class SortedRow:
    """One row, with the values that it was sorted by."""

    cells: Row
    keys: Row


@dataclass(frozen=True)
class SortedRows:
    """The rows within a query's limit, and those just past it."""

    kept: list[SortedRow]
    cut: list[SortedRow]


@dataclass(frozen=True)
class LookAhead:
    """A query that sorts its rows and keeps the first, written to show more of them."""

    query: exp.Select
    limit: int
    added: int  # How many columns it has gained, at its end.
    positions: tuple[int, ...]  # Of each sort key. One that was added is counted from the end.

    def sorted_rows(self, rows: tuple[Row, ...]) -> SortedRows:
        found = [SortedRow(row[: len(row) - self.added], tuple(row[at] for at in self.positions)) for row in rows]
        return SortedRows(found[: self.limit], found[self.limit :])

    def as_asked(self, result: Result) -> Result:
        """The result that the query gives as it was written."""
        width = len(result.columns) - self.added
        rows = tuple(row[:width] for row in result.rows[: self.limit])
        is_cut_short = result.truncated and len(rows) < self.limit
        return replace(result, columns=result.columns[:width], rows=rows, truncated=is_cut_short)


def sort_keys(select: exp.Select) -> list[exp.Expr]:
    """The expressions that a SELECT sorts by, with aliases and positions written out."""
    order = select.args.get("order")
    return [projected(each.this, select) for each in order.expressions] if order else []


def look_ahead(select: exp.Expr) -> LookAhead | None:
    """Write a SELECT to read past its limit. None if it is no ranking, or if that could change its rows."""
    if not isinstance(select, exp.Select) or not select.args.get("limit"):
        return None
    limit = row_count(select.args["limit"])
    keys = sort_keys(select)
    if not limit or limit > LARGEST_LIMIT or not keys or _keeps_ties(select):
        return None
    if not all(key.find(exp.Column, exp.Count) and key.name.lower() != "all" for key in keys):
        return None

    shown = [unwrap(projection) for projection in select.expressions]
    if any(is_several_columns(node) for each in shown for node in each.walk()):
        shown = []  # Their positions in the result are unknown.
    missing = [key for key in keys if key not in shown]
    if missing and select.args.get("distinct"):
        return None
    added = [exp.alias_(key.copy(), f"sort_key_{number}") for number, key in enumerate(missing, 1)]
    positions = [shown.index(key) if key in shown else missing.index(key) - len(missing) for key in keys]
    query = select.select(*added).limit(limit + ROWS_AHEAD, copy=False)
    return LookAhead(query, limit, len(added), tuple(positions))


def _keeps_ties(select: exp.Select) -> bool:
    options = select.args["limit"].args.get("limit_options")
    return bool(options and options.args.get("with_ties"))
