"""Descriptions and relationships from a dbt manifest, as comments and foreign keys on the target's tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import AliasChoices, Field

from core.errors import BadInput
from core.importers.dbt.sensitivity import marks_sensitive
from core.importers.matching import (
    TableMatching,
    TablePath,
    columns_meant_by,
    find_column,
    missing_column_message,
    table_path,
)
from core.importers.reading import ImportedModel, read_json
from core.importers.report import ImportReport
from core.sql.schema import ColumnRef
from core.warehouse.base import ForeignKey, Table

_REFERENCE = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_VERSION = re.compile(r"""\bv(?:ersion)?\s*=\s*['"]?([\w.]+)['"]?""")


class DbtConstraint(ImportedModel):
    """A constraint of a model or a column. Only foreign keys are used."""

    type: str
    columns: tuple[str, ...] = ()
    to: str = ""
    to_columns: tuple[str, ...] = ()
    expression: str = ""


class DbtLabels(ImportedModel):
    """The tags and `meta` of a node or a column. Depending on its version, dbt may keep them under `config`."""

    tags: Any = ()
    meta: Any = ()
    policy_tags: Any = ()  # BigQuery's, each of which restricts who may read a column
    config: dict[str, Any] = Field(default_factory=dict)

    @property
    def is_sensitive(self) -> bool:
        labels = self.tags, self.meta, self.config.get("tags"), self.config.get("meta")
        return bool(self.policy_tags) or marks_sensitive(labels)


class DbtColumn(DbtLabels):
    """A column that the project documents."""

    name: str
    description: str = ""
    constraints: tuple[DbtConstraint, ...] = ()


class DbtTest(ImportedModel):
    """A generic test, such as `relationships`, with its arguments."""

    name: str = ""
    arguments: dict[str, Any] = Field(default_factory=dict, validation_alias=AliasChoices("kwargs"))


class DbtNode(DbtLabels):
    """A model, seed, snapshot, source or test."""

    resource_type: str
    name: str
    package_name: str = ""
    source_name: str = ""
    database: str = ""
    schema_name: str = Field("", alias="schema")
    alias: str = ""
    identifier: str = ""
    version: str = ""
    latest_version: str = ""
    description: str = ""
    columns: dict[str, DbtColumn] = Field(default_factory=dict)
    constraints: tuple[DbtConstraint, ...] = ()
    test_metadata: DbtTest = DbtTest()

    @property
    def is_stored(self) -> bool:
        """Whether the node is a table or a view in the warehouse."""
        kinds = ("model", "seed", "snapshot", "source")
        return self.resource_type in kinds and self.config.get("materialized") != "ephemeral"

    @property
    def path(self) -> TablePath:
        parts = self.database, self.schema_name, self.identifier or self.alias or self.name
        return tuple(part.strip('`"').casefold() for part in parts if part)


class DbtManifest(ImportedModel):
    """The parts of manifest.json that are read."""

    nodes: dict[str, DbtNode]
    sources: dict[str, DbtNode] = Field(default_factory=dict)
    # Only a manifest has these, so the catalog.json beside it is not taken for one.
    macros: dict[str, Any]


@dataclass(frozen=True)
class Relationship:
    """A foreign key as dbt states it. Each table is a `ref()`, a `source()` or a name in the warehouse."""

    many: str
    columns: tuple[str, ...]
    one: str
    references: tuple[str, ...]
    conditional: bool = False


class DescribedTables(NamedTuple):
    """The target's tables with dbt's comments and keys, and the columns to hide."""

    tables: list[Table]
    sensitive: set[ColumnRef]


def with_dbt(catalog: Sequence[Table], path: Path, report: ImportReport) -> DescribedTables:
    """Add a manifest's descriptions and relationships to the tables, and find what it marks as sensitive."""
    manifest = read_json(path, DbtManifest.model_validate, "a dbt manifest")
    nodes = [*manifest.nodes.values(), *manifest.sources.values()]
    stored = [node for node in nodes if node.is_stored]
    built = {node.path for node in stored if node.resource_type != "source"}
    matching = TableMatching((node.path for node in stored), catalog, preferred=built)
    tables = {table.key: table for table in catalog}
    # Sources go first, so that a model's words win where both describe one table.
    for node in reversed(stored):
        if table := matching.tables.get(node.path):
            tables[table.key] = _described(tables[table.key], node, report)
        else:
            report.leave_out(f"{node.resource_type} {'.'.join(node.path)}", matching.reasons[node.path])
    for relationship in _relationships(nodes):
        with report.carrying(
            f"relationship from {relationship.many} ({', '.join(relationship.columns)}) to {relationship.one}"
        ):
            if relationship.conditional:
                raise BadInput("It holds only for some rows. Describe it under `instructions`.")
            many = _join_side(relationship.many, relationship.columns, stored, matching)
            one = _join_side(relationship.one, relationship.references, stored, matching)
            key = ForeignKey((many.column,), one.table, (one.column,))
            child = tables[many.table]
            if key not in child.foreign_keys:
                tables[many.table] = replace(child, foreign_keys=(*child.foreign_keys, key))
    # Every table that a node might be, since in doubt a column is hidden.
    possible = [(table, node) for node in stored for table in matching.candidates[node.path]]
    sensitive = {
        ColumnRef(table.key, name) for table, node in possible for name in _sensitive_columns(table, node, report)
    }
    return DescribedTables(list(tables.values()), sensitive)


def _sensitive_columns(table: Table, node: DbtNode, report: ImportReport) -> list[str]:
    """The table's columns to hide on account of this node."""
    everything = [column.name for column in table.columns]
    marked = {
        column.name: columns_meant_by(table, column.name) for column in node.columns.values() if column.is_sensitive
    }
    if node.is_sensitive and not marked:
        report.check(f"table {table.key}", "dbt marks it as sensitive and names no column, so all count as hidden.")
        return everything
    hidden = [name for names in marked.values() for name in names]
    if missing := [name for name, found in marked.items() if not found]:
        known = {name for column in node.columns.values() for name in columns_meant_by(table, column.name)}
        hidden += [name for name in everything if name not in known]
        report.check(
            f"table {table.key}",
            f"dbt marks {', '.join(missing)} as sensitive, which the table does not have. "
            "It may have been renamed, so the columns that dbt does not describe are hidden.",
        )
    return hidden


def _described(table: Table, node: DbtNode, report: ImportReport) -> Table:
    """The table with the node's descriptions as its comments."""
    descriptions = {}
    for column in node.columns.values():
        if name := find_column(table, column.name):
            descriptions[name] = column.description
        elif column.description:
            report.leave_out(f"column {node.name}.{column.name}", missing_column_message(table, column.name))
    columns = tuple(replace(each, comment=descriptions.get(each.name) or each.comment) for each in table.columns)
    return replace(table, comment=node.description or table.comment, columns=columns)


def _relationships(nodes: Sequence[DbtNode]) -> Iterator[Relationship]:
    """Every relationship that a test or a constraint states."""
    for node in nodes:
        if node.test_metadata.name in ("relationships", "relationships_where"):
            yield _from_test(node)
        constraints = [(each.columns, each) for each in node.constraints]
        constraints += [((column.name,), each) for column in node.columns.values() for each in column.constraints]
        for columns, constraint in constraints:
            if constraint.type == "foreign_key":
                yield _from_constraint(node, columns, constraint)


def _from_test(test: DbtNode) -> Relationship:
    given = test.test_metadata.arguments
    model = str(given.get("model", ""))
    tested = _REFERENCE.search(model)  # dbt wraps it in a macro call.
    return Relationship(
        many=tested[0] if tested else model,
        columns=(str(given.get("column_name", "")),),
        one=str(given.get("to", "")),
        references=(str(given.get("field", "")),),
        conditional=any([test.config.get("where"), given.get("from_condition"), given.get("to_condition")]),
    )


def _from_constraint(node: DbtNode, columns: tuple[str, ...], constraint: DbtConstraint) -> Relationship:
    # The older way to write one is `expression: analytics.customers (id)`.
    table, _, listed = constraint.expression.rpartition("(")
    references = constraint.to_columns or tuple(re.findall(r"[^\s,)]+", listed))
    return Relationship(".".join(node.path), columns, constraint.to or table.strip(), references)


def _join_side(
    reference: str, columns: tuple[str, ...], nodes: Sequence[DbtNode], matching: TableMatching
) -> ColumnRef:
    """The target's table and column for one side of a relationship."""
    if len(columns) != 1:
        raise BadInput("A join is on a single column. Describe this one under `instructions`.")
    paths = {node.path for node in _referred(reference, nodes)}
    table = matching.tables.get(paths.pop()) if len(paths) == 1 else None
    if table is None:
        raise BadInput(f"{reference} matches no table in the data.")
    column = find_column(table, columns[0])
    if column is None:
        raise BadInput(missing_column_message(table, columns[0]))
    return ColumnRef(table.key, column)


def _referred(reference: str, nodes: Sequence[DbtNode]) -> list[DbtNode]:
    """The nodes that a `ref()`, a `source()` or a qualified name stands for."""
    call = _REFERENCE.search(reference)
    if call is None:
        path = table_path(reference)
        return [node for node in nodes if node.path[-len(path) :] == path]
    function, arguments = call.groups()
    names = re.findall(r"""['"]([^'"]+)['"]""", _VERSION.sub("", arguments))
    if function == "source":
        return [node for node in nodes if [node.source_name, node.name] == names]

    version = _VERSION.search(arguments)
    models = [node for node in nodes if node.resource_type != "source"]
    named = [node for node in models if names in ([node.name], [node.package_name, node.name])]
    if version is None:
        return [node for node in named if node.version == node.latest_version]
    return [node for node in named if node.version == version.group(1)]
