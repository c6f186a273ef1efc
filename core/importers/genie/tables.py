"""An export's tables and columns, laid onto the target's. In doubt, a column is hidden."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from core.importers.genie.export import GenieExport, GenieTable
from core.importers.matching import (
    TableMatching,
    columns_meant_by,
    find_column,
    in_schema,
    missing_column_message,
    table_path,
)
from core.importers.report import ImportReport
from core.spaces.spec import ColumnSpec, TableSpec
from core.sql.schema import ColumnRef
from core.warehouse.base import Table

Columns = Collection[ColumnRef]


class _Exclusions(NamedTuple):
    """The columns that an export excludes from one table."""

    found: list[str]  # as the table spells them
    missing: list[str]  # names that the table does not have


def carry_tables(
    export: GenieExport, matching: TableMatching, vouched: Columns | None, report: ImportReport
) -> dict[str, TableSpec]:
    """The space's tables by key, with the export's descriptions and its excluded columns hidden.

    `vouched` are the columns that the export's SQL reads. Until they are known, none is hidden on suspicion.
    """
    for source in export.sources:
        path = table_path(source.identifier)
        if reason := matching.reasons.get(path):
            report.leave_out(f"table {source.identifier}", reason)
        elif (table := matching.tables[path]).key != table.name and not in_schema(path, table):
            report.check(f"table {source.identifier}", f"It was taken to be {table.key}, the only one of that name.")

    tables = {}
    for table in matching.claimed:
        if spec := _carry_table(table, export, matching, vouched, report):
            tables[table.key] = spec
    return tables


def _carry_table(
    table: Table, export: GenieExport, matching: TableMatching, vouched: Columns | None, report: ImportReport
) -> TableSpec | None:
    # Every source that it might hold has a say in what is hidden. Only the one that it does hold describes it.
    possible = [each for each in export.sources if table in matching.candidates[table_path(each.identifier)]]
    own = [each for each in possible if table_path(each.identifier) in matching.tables]
    if not own:
        return None
    columns = _described(table, own, report)
    hidden, missing = _excluded(table, possible)

    views = [view for held in export.held for view in held.metric_views]
    if all(each in views for each in own):
        hidden += [column.name for column in table.columns if column.name not in columns]
        report.check(f"table {table.key}", "It stands in for a metric view, so only that view's columns are shown.")
    if missing and vouched is not None:
        known = {*columns, *hidden, *(name for key, name in vouched if key == table.key)}
        suspects = [column.name for column in table.columns if column.name not in known]
        hidden += suspects
        report.check(f"table {table.key}", _about_missing(missing, suspects))
    if len(set(hidden)) == len(table.columns):
        report.leave_out(f"table {table.key}", "All of its columns would be hidden.")
        return None

    for name in hidden:
        columns[name] = columns.get(name, ColumnSpec()).model_copy(update={"hidden": True})
    return TableSpec(
        description=paragraphs(*(source.description for source in own)),
        columns={name: column for name, column in columns.items() if column != ColumnSpec()},
    )


def has_missing_exclusions(sources: Sequence[GenieTable], matching: TableMatching) -> bool:
    """Whether the export excludes a column that its table does not have, perhaps because it was renamed."""
    return any(
        _excluded(table, [source]).missing
        for source in sources
        for table in matching.candidates[table_path(source.identifier)]
    )


def paragraphs(*texts: str) -> str:
    """Join texts, one to a line, without empty ones or repeats."""
    return "\n".join(distinct(*texts))


def distinct(*texts: str) -> tuple[str, ...]:
    """The texts in order, without empty ones or repeats."""
    return tuple(dict.fromkeys(filter(None, texts)))


def _described(table: Table, sources: Sequence[GenieTable], report: ImportReport) -> dict[str, ColumnSpec]:
    """The description and synonyms of each column that the export mentions."""
    columns: dict[str, ColumnSpec] = {}
    for source in sources:
        for config in source.column_configs:
            if name := find_column(table, config.name):
                so_far = columns.get(name, ColumnSpec())
                columns[name] = ColumnSpec(
                    description=paragraphs(so_far.description, config.description),
                    synonyms=distinct(*so_far.synonyms, config.display_name, *config.synonyms),
                )
            elif not config.exclude or config.description or config.synonyms or config.display_name:
                report.leave_out(
                    f"column {source.identifier}.{config.name}", missing_column_message(table, config.name)
                )
    return columns


def _excluded(table: Table, sources: Sequence[GenieTable]) -> _Exclusions:
    """The table's columns that are excluded, and the excluded names that it does not have."""
    found = {
        config.name: columns_meant_by(table, config.name)
        for source in sources
        for config in source.column_configs
        if config.exclude
    }
    return _Exclusions(
        found=[name for names in found.values() for name in names],
        missing=[name for name in found if not found[name]],
    )


def _about_missing(missing: list[str], suspects: list[str]) -> str:
    said = f"The export excludes {', '.join(missing)}, which the table does not have."
    if not suspects:
        return f"{said} The export knows all of its other columns."
    return (
        f"{said} It may have been renamed, so the columns that the export never mentions are hidden: "
        f"{', '.join(suspects)}. Show those that are safe, or correct the export and import it again."
    )
