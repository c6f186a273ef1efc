"""A last row that totals the others under a label which does not say so, such as the company's name."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from math import isclose

from duckdb import DuckDBPyConnection

from core.files.summary_figures import CLOSE

_FEWEST_ROWS = 3
_TERMS_AND_DIGITS_BY_CHANCE = 3  # as in 1 + 2 = 3


class LastRow(Enum):
    """What a table's last row is taken for."""

    DATA = auto()
    MAY_BE_TOTAL = auto()  # 5 + 10 + 15 = 30
    TOTAL = auto()  # 100 + 250 + 400 = 750


def judge_last_row(
    connection: DuckDBPyConnection, columns: Sequence[str], texts: Sequence[str], figures: Sequence[str]
) -> LastRow:
    """Test the last row of the view `typed` against the others. `texts` and `figures` are among its `columns`."""
    first = columns[0]
    [(size, labelled_rows)] = connection.execute(f"SELECT count(*), count({first}) FROM typed").fetchall()
    if size < _FEWEST_ROWS or not figures:
        return LastRow.DATA

    cells = [f"{column}::DOUBLE" if column in figures else f"{column}::VARCHAR" for column in columns]
    [row] = connection.execute(f"SELECT {', '.join(cells)} FROM typed OFFSET {size - 1}").fetchall()
    last = dict(zip(columns, row, strict=True))
    alone_lacks_label = last[first] is None and labelled_rows == size - 1
    counts_the_rows = any(re.fullmatch(rf"{size - 1} \D+", last[column] or "") for column in texts)  # "3 stations"
    is_marked = alone_lacks_label or counts_the_rows

    evidence = {column: _evidence(connection, column, last[column], is_marked) for column in figures if last[column]}
    # A full row with a date or a number of its own is one of the series.
    has_own_key = first not in texts and not evidence.get(first)
    if has_own_key and None not in row and not is_marked:
        return LastRow.DATA
    if sum(evidence.values()) > 1:
        return LastRow.TOTAL
    return LastRow.MAY_BE_TOTAL if any(evidence.values()) else LastRow.DATA


def _evidence(connection: DuckDBPyConnection, column: str, last: float, is_marked: bool) -> int:
    """How far from chance it is that `last` sums the rest: 0 for 1 + 2 = 3, and more with each term and digit."""
    [(total, terms, as_large)] = connection.execute(
        "SELECT sum(x) - $last, count(*) FILTER (x <> 0) - 1, count(*) FILTER (abs(x) >= abs($last)) - 1 "
        f"FROM (SELECT {column}::DOUBLE AS x FROM typed)",
        {"last": last},
    ).fetchall()
    if is_marked:
        return 2 if isclose(total, last, rel_tol=CLOSE) else 0
    if as_large or not isclose(total, last):
        return 0
    digits = len(f"{abs(last):.12g}".replace(".", "").strip("0"))
    return max(int(terms) + digits - _TERMS_AND_DIGITS_BY_CHANCE, 0)
