"""Keeps out of a printed space file the views that `space apply` would refuse."""

from core.errors import BadInput
from core.spaces.dataset import Dataset
from core.spaces.importers.report import Report


async def without_withheld_tables(dataset: Dataset, report: Report) -> Dataset:
    """The dataset of the same space, without the views of which nothing can be shown.

    A table whose own columns are all hidden is no concern of this, and stays.
    """
    traced = await dataset.traced()
    derived = {key for key, table in traced.catalog.items() if table.lineage}
    withheld = {key: cause for key, cause in traced.unreadable.items() if key in derived}
    for key, cause in withheld.items():
        report.leave_out(f"table {key}", cause)
    tables = {key: table for key, table in traced.spec.tables.items() if key not in withheld}
    if not tables:
        raise BadInput("\n".join(["No table is left to list.", *report.lines]))
    return traced.with_spec(traced.spec.changed(tables=tables))
