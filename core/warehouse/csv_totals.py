"""Rows that are not data: totals, which a sum would count twice, and notes below the table."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from core.warehouse.csv_layout import Misread
from core.warehouse.duck_sql import literal

_WORD = "totals?|sum|summe|gesamt|gesamtsumme|totaal|totale|合計|合计|итого"
_SURE = "grand totals?|sub[- ]?totals?|sous-total|total général|zwischensumme|gesamtergebnis|小計|小计|総計"
_TOTAL = rf"(?i)({_WORD}|{_SURE}):?"
_MENTIONS_TOTAL = rf"(?i)({_WORD}|{_SURE})[ :(].*|.* ({_WORD}|{_SURE}|ergebnis):?|{_TOTAL}"
_NOTE = r"(?i)[*#©].* .*|[\pL ]+: .+|(\S+ +){4,}\S+|(generated|exported|printed|created|page|end of) .*|\(?\d+ rows.*"
_MOST_FIGURES = 8
_REMOVE = "which sums would count twice. Remove the rows that hold totals."
MAY_BE_TOTALS = "Some rows say Total here, and may be totals of the others."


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


def _first_total(connection: DuckDBPyConnection, is_suspect: str, figure: str) -> int | None:
    """One suspect that equals all the other rows is proof. A short run can match by chance, so half of them must."""

    def equals(other: str) -> str:
        return f"abs(x - {other}) < abs(x) / 1000"  # The rows may have been rounded.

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
