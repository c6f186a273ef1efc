"""Rankings whose first rows are not what they seem: a limit that cuts through a tie, or NULL in first place."""

from collections.abc import AsyncIterator, Iterator

from sqlglot import exp

from core.answers.checks.findings import Check, Finding, doubt, note
from core.answers.checks.inspection import Inspection
from core.answers.checks.look_ahead import ROWS_AHEAD, SortedRows, look_ahead, sort_keys
from core.answers.checks.selects import aggregates_in, grouping_of
from core.phrases import counted
from core.sql.nodes import unwrap

_KEEP_TIES = "The LIMIT cuts through a tie, so which rows it keeps is chance. rank() would keep all that tie."
_LEAVE_OUT_NULLS = "If it should not be ranked, leave it out with IS NOT NULL."


async def rankings(inspection: Inspection) -> AsyncIterator[Finding]:
    """Look at the first and the last place of each SELECT that sorts its rows and keeps the first."""
    for select in inspection.selects:
        rows = await _sorted_rows(select, inspection)
        if rows and rows.kept:
            for finding in (*_null_first(select, rows, inspection), *_cut_tie(select, rows, inspection)):
                yield finding


async def _sorted_rows(select: exp.Select, inspection: Inspection) -> SortedRows | None:
    if select is inspection.tree:
        return inspection.sorted_rows
    ahead = look_ahead(select)
    if ahead is None or select.args.get("with_"):
        return None
    if [unwrap(projection) for projection in select.expressions] == sort_keys(select) and ahead.limit == 1:
        return None  # It stands for min() or max(), so rows that tie are alike.
    rows = await inspection.probes.rows(ahead.query, ahead.limit + ROWS_AHEAD, near=select)
    return ahead.sorted_rows(rows) if rows else None


def _null_first(select: exp.Select, rows: SortedRows, inspection: Inspection) -> Iterator[Finding]:
    first, *others = [*rows.kept, *rows.cut]
    if not others:
        return
    if first.keys[0] is None:
        text = f"The first place goes to a row that has no {inspection.show(sort_keys(select)[0])} at all."
        yield doubt(Check.NULL_FIRST, text, _LEAVE_OUT_NULLS)
        return
    label = unwrap(select.expressions[0])
    if first.cells[0] is None and _is_group_label(label, select, inspection):
        column = inspection.scopes.stored(label)
        text = f"The first place goes to the rows that have no {column or inspection.show(label)}, taken together."
        # In a longer list the reader sees who comes next.
        report = doubt if len(rows.kept) == 1 else note
        yield report(Check.NULL_FIRST, text, _LEAVE_OUT_NULLS)


def _is_group_label(node: exp.Expr, select: exp.Select, inspection: Inspection) -> bool:
    if node in grouping_of(select):
        return True
    return inspection.scopes.stored(node) is not None and _is_total(sort_keys(select)[0], inspection)


def _cut_tie(select: exp.Select, rows: SortedRows, inspection: Inspection) -> Iterator[Finding]:
    keys = sort_keys(select)
    # In `ORDER BY revenue, name`, the name only settles ties.
    ranked_by = len(keys)
    while _is_total(keys[0], inspection) and not _is_total(keys[ranked_by - 1], inspection):
        ranked_by -= 1
    last_place = rows.kept[-1].keys[:ranked_by]
    tied = [row for row in rows.cut if row.keys[:ranked_by] == last_place]
    alike = {row.cells for row in (*rows.kept, *tied) if row.keys[:ranked_by] == last_place}
    if not tied or len(alike) == 1 or last_place[0] is None:
        return

    more = counted(len(tied), "more row")
    if len(tied) == ROWS_AHEAD:
        more = f"At least {more}"
    verb = "ties" if len(tied) == 1 else "tie"
    place = "first" if rows.kept[0].keys[:ranked_by] == last_place else "last"
    text = f"{more} {verb} for {place} place, but the query keeps only {len(rows.kept):,}."
    if select is not inspection.tree:
        text = f"One step of the query keeps only {counted(len(rows.kept), 'row')}, although {more.lower()} {verb}."
    is_chance = ranked_by == len(keys)
    yield Finding(Check.CUT_TIE, text, is_doubt=False, feedback=_KEEP_TIES if is_chance else "")


def _is_total(key: exp.Expr, inspection: Inspection) -> bool:
    return bool(aggregates_in(inspection.computed(key) or key))
