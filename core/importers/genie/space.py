"""A space file from a Databricks Genie export."""

from collections.abc import Iterable
from pathlib import Path

from sqlglot import exp

from core.errors import BadInput
from core.importers.genie.context import ContextImporter
from core.importers.genie.export import GenieExport, unread_keys
from core.importers.genie.tables import Columns, carry_tables, has_missing_exclusions
from core.importers.matching import TableMatching, table_path
from core.importers.reading import read_json
from core.importers.report import ImportReport
from core.importers.starter import ACCESS_ADVICE, ZONE_ADVICE, absolute_location, space_name
from core.importers.withheld import without_withheld_tables
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.file import InvalidSpace, dump
from core.spaces.spec import SpaceSpec
from core.spaces.validation import definition_query, mistakes
from core.sql.guard import parse
from core.sql.scopes import Scopes

NO_ACCESS = (
    "The import grants nobody access. The warehouse's per-person grants, row filters and column masks are not in an "
    "export, so whoever you let in sees every row and every visible column until you add `row_access` and `hidden`."
)
SAMPLING = ("get_example_values", "build_value_dictionary", "enable_format_assistance", "enable_entity_matching")


async def imported_file(datasets: Datasets, path: Path, data: str, name: str | None = None) -> tuple[str, list[str]]:
    """Write a space file from an export and the target's data. Returns its text, and what to tell its reader."""
    export = read_json(path, GenieExport.model_validate, "a Genie export")
    if not export.sources:
        raise BadInput(f"{path} lists no tables. Export the Genie space with `include_serialized_space=true`.")
    data = absolute_location(data)
    warehouse = datasets.warehouse(data, "UTC")
    catalog = await warehouse.describe()
    matching = TableMatching((table_path(source.identifier) for source in export.sources), catalog)
    file_stem, _, _ = path.name.partition(".")
    name = space_name(name or (export.title or file_stem).lower())
    accepted = {table.key: [column.name for column in table.columns] for table in catalog}

    async def carry(vouched: Columns | None, report: ImportReport) -> Dataset:
        tables = carry_tables(export, matching, vouched, report)
        if not tables:
            raise BadInput("\n".join(["None of the export's tables can be carried over.", *report.lines]))
        space = Space(SpaceSpec(name=name, description=export.description, data=data, tables=tables), 1, accepted)
        dataset = await without_withheld_tables(Dataset(space, warehouse, catalog, ""), report)
        return await dataset.with_spec(await ContextImporter(matching, dataset, report).carry(export)).traced()

    # A column that the export's own SQL reads had that name all along, so it is not an excluded one renamed.
    vouched: Columns = ()
    if has_missing_exclusions(export.sources, matching):
        vouched = _columns_read(await carry(None, ImportReport()))
    report = ImportReport()
    dataset = await carry(vouched, report)
    if found := await mistakes(dataset):
        raise InvalidSpace(found)
    _report_the_rest(export, report)
    return "\n".join([dump(dataset.spec.plain()) + ZONE_ADVICE, ACCESS_ADVICE]), [*report.lines, NO_ACCESS]


def _columns_read(dataset: Dataset) -> Columns:
    """The stored columns that the space's definitions, examples, benchmarks and joins read."""
    spec, scopes = dataset.spec, Scopes(dataset.grant)

    def columns_of(queries: Iterable[str]) -> list[exp.Column]:
        return [column for sql in queries for column in parse(sql, dataset.grant.dialect).find_all(exp.Column)]

    # A definition's bare column was perhaps written for another table.
    columns = [each for each in columns_of(definition_query(d, dataset) for d in spec.definitions) if each.table]
    columns += columns_of([each.sql for each in spec.examples] + [each.sql for each in spec.benchmarks if each.sql])
    read = set(filter(None, map(scopes.stored, columns)))
    return read | {column for join in spec.joins for column in join.key}


def _report_the_rest(export: GenieExport, report: ImportReport) -> None:
    """Report the parts of the export for which a space has no place."""
    for held in export.held:
        for volume in held.volumes:
            report.leave_out(f"volume {volume.path}", "A space reads only tables.")
        for connection in held.mcp_connections:
            report.leave_out(f"MCP connection {connection.mcp_connection}", "A space reads only tables.")
    for key in unread_keys(export):
        if key.endswith(SAMPLING):
            reason = "Values of any visible column may be sampled, unless the space has `share_data_with_model: false`."
            report.leave_out("the columns' switches for example values and entity matching", reason)
        else:
            report.leave_out(f"key {key}", "It is not a known part of an export.")
