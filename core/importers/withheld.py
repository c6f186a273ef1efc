"""Keeps out of a printed space file the tables and views that `space apply` would refuse."""

from core.errors import BadInput
from core.importers.report import ImportReport
from core.spaces.dataset import Dataset


async def without_withheld_tables(dataset: Dataset, report: ImportReport) -> Dataset:
    """The dataset of the same space, without the tables of which nothing can be shown."""
    traced = await dataset.traced()
    causes = {key: cause for key, cause in traced.unreadable.items() if key in traced.catalog}
    # Once a table is not listed, nothing would keep a view from showing its hidden columns.
    while True:
        exposing = {
            column.table: f"It would show {source}, which is hidden."
            for column, source in traced.withheld_columns.items()
            if source.table in causes and column.table not in causes
        }
        if not exposing:
            break
        causes |= exposing
    for key, cause in causes.items():
        report.leave_out(f"table {key}", cause)
    tables = {key: table for key, table in traced.spec.tables.items() if key not in causes}
    if not tables:
        raise BadInput("\n".join(["No table is left to list.", *report.lines]))
    return traced.with_spec(traced.spec.changed(tables=tables))
