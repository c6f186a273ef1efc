"""Rows that are not data: totals, which a sum would count twice, and notes below the table."""

import re
from collections.abc import Sequence
from math import isclose

from duckdb import DuckDBPyConnection

from core.files.csv_layout import Misread
from core.sql.duckdb_text import literal

_WORD = "totals?|sum|summe|gesamt|gesamtsumme|totaal|totale|合計|合计|итого"
_SURE = "grand totals?|sub[- ]?totals?|sous-total|total général|zwischensumme|gesamtergebnis|小計|小计|総計"
_TOTAL = rf"(?i)({_WORD}|{_SURE}):?"
_MENTIONS_TOTAL = rf"(?i)({_WORD}|{_SURE})[ :(].*|.* ({_WORD}|{_SURE}|ergebnis):?|{_TOTAL}"
_NOTE = r"(?i)[*#©].* .*|[\pL ]+: .+|(\S+ +){4,}\S+|(generated|exported|printed|created|page|end of) .*|\(?\d+ rows.*"
_EVERYTHING = r"(?i)(all|overall|combined|together|everything|alle|insgesamt|zusammen|ensemble|tous|todos)( .*|:)?"
_MOST_FIGURES = 8
_ROUNDING = 0.001  # Rounded rows do not add up exactly.
_REMOVE = "which sums would count twice. Remove the rows that hold totals."
MAY_BE_TOTALS = "Some rows say Total here, and may be totals of the others."
MAY_END_IN_TOTAL = "The last row equals the sum of the others, and may be their total."


def refuse_footers(connection: DuckDBPyConnection, columns: Sequence[str]) -> None:
    """Looks at the last row of `raw` before any type is chosen, since its label would spoil its column."""
    label, filled = f"coalesce({', '.join(columns)})", " + ".join(f"({each} IS NOT NULL)::INT" for each in columns)
    is_note = f"{len(columns)} > 1 AND {filled} = 1 AND {_matches(label, _NOTE)}"
    last = "FROM raw WHERE n > 1 AND n = (SELECT count(*) FROM raw)"
    for row, total, note in connection.execute(f"SELECT n, {_matches(label, _TOTAL)}, {is_note} {last}").fetchall():
        if total:
            raise Misread(f"its last row (data row {row}) is a total, {_REMOVE}")
        if note:
            raise Misread(
                f"its last row (data row {row}) looks like a note, which would be counted. Remove the notes below "
                "the table, or fill in that row."
            )


def refuse_totals(
    connection: DuckDBPyConnection, texts: Sequence[str], labels: Sequence[str], figures: Sequence[str]
) -> list[str]:
    """Returns the columns that say Total in rows which could not be shown to be totals.

    A row is suspected when one of `texts` mentions a total or all of `labels` are empty. As a customer may be called
    Total, it is then convicted by its figures, which come as SQL over `raw`.
    """
    if not labels or not figures:
        return []
    is_bare = " AND ".join(f"{column} IS NULL" for column in labels)
    is_suspect = f"coalesce({' OR '.join([is_bare, *(_matches(each, _MENTIONS_TOTAL) for each in texts)])}, false)"
    says_total = (f"bool_or({_matches(column, _TOTAL)})" for column in texts)
    [(suspects, *said)] = connection.execute(
        f"SELECT {', '.join(['count(*)', *says_total])} FROM raw WHERE {is_suspect}"
    ).fetchall()
    for figure in figures[:_MOST_FIGURES] if suspects else ():
        if row := _first_total(connection, is_suspect, figure):
            raise Misread(f"data row {row} is a total of other rows, {_REMOVE}")
    return [column for column, found in zip(texts, said, strict=True) if found]


def refuse_last_sum(
    connection: DuckDBPyConnection, columns: Sequence[str], texts: Sequence[str], figures: Sequence[str]
) -> bool:
    """Tests the last row of `typed` against the others, whatever its label. Returns whether a doubt remains."""
    first = columns[0]
    [(size, named)] = connection.execute(f"SELECT count(*), count({first}) FROM typed").fetchall()
    if size < 3 or not figures:
        return False
    cells = (f"{each}::{'DOUBLE' if each in figures else 'VARCHAR'}" for each in columns)
    [row] = connection.execute(f"SELECT {', '.join(cells)} FROM typed OFFSET {size - 1}").fetchall()
    last = dict(zip(columns, row, strict=True))
    is_labelled = (last[first] is None and named == size - 1) or any(
        re.fullmatch(rf"{_EVERYTHING}|{size - 1} \D+", last[each] or "") for each in texts
    )
    odds = {each: _odds(connection, each, last[each], is_labelled) for each in figures if last[each]}
    # A full row with a date or a number of its own is one of the series.
    if not is_labelled and first not in texts and None not in row and not odds.get(first):
        return False
    if sum(odds.values()) > 1:
        raise Misread(f"its last row (data row {size}) is a total of the others, {_REMOVE}")
    return any(odds.values())


def _odds(connection: DuckDBPyConnection, figure: str, last: float, is_labelled: bool) -> int:
    """How far from chance it is that `last` sums the rest: 0 for 1 + 2 = 3, and more with each term and digit."""
    [(total, terms, as_large)] = connection.execute(
        "SELECT sum(x) - $last, count(*) FILTER (x <> 0) - 1, count(*) FILTER (abs(x) >= abs($last)) - 1 "
        f"FROM (SELECT {figure}::DOUBLE AS x FROM typed)",
        {"last": last},
    ).fetchall()
    if is_labelled:
        return 2 * isclose(total, last, rel_tol=_ROUNDING)
    digits = len(f"{abs(last):.12g}".replace(".", "").strip("0"))
    return max(terms + digits - 3, 0) if isclose(total, last) and not as_large else 0


def _first_total(connection: DuckDBPyConnection, is_suspect: str, figure: str) -> int | None:
    """One suspect that equals all the other rows is proof. A short run can match by chance, so half of them must."""

    def equals(other: str) -> str:
        return f"abs(x - {other}) < abs(x) * {_ROUNDING}"

    [(row,)] = connection.execute(f"""
        WITH marked AS (
            SELECT n, x, suspect, sum(suspect::INT) OVER (ORDER BY n) AS run
            FROM (SELECT n, ({figure})::DOUBLE AS x, {is_suspect} AS suspect FROM raw)
        ), runs AS (
            SELECT run, sum(x) AS total, count(x) AS size FROM marked WHERE NOT suspect GROUP BY run
        ), whole AS (
            SELECT sum(x) AS total, sum(x) FILTER (NOT suspect) AS plain, count(x) FILTER (NOT suspect) AS size
            FROM marked
        ), tried AS (
            SELECT n, whole.size > 1 AND ({equals("whole.plain")} OR {equals("(whole.total - x)")}) AS is_whole,
                CASE WHEN {equals("above.total")} THEN above.size
                    WHEN {equals("below.total")} THEN below.size END AS sums
            FROM marked CROSS JOIN whole
            LEFT JOIN runs above ON above.run = marked.run - 1 LEFT JOIN runs below ON below.run = marked.run
            WHERE suspect AND x <> 0
        )
        SELECT CASE WHEN 2 * count(sums) >= count(*) AND max(sums) > 1 THEN min(n) FILTER (sums > 0)
            ELSE min(n) FILTER (is_whole) END
        FROM tried
    """).fetchall()
    return int(row) if row else None


def _matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"
