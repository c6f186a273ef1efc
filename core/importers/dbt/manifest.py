"""Descriptions and relationships from a dbt manifest, as comments and foreign keys on the target's tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import AliasChoices, Field

from core.errors import BadInput
from core.importers.dbt.sensitivity import marks_sensitive
from core.importers.matching import Matching, TablePath, find_column, no_column, spellings, table_path
from core.importers.reading import Foreign, read_json
from core.importers.report import Report
from core.sql.schema import ColumnRef
from core.warehouse.base import ForeignKey, Table

_REFERENCE = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_VERSION = re.compile(r"""\bv(?:ersion)?\s*=\s*['"]?([\w.]+)['"]?""")


class Constraint(Foreign):
    type: str
    columns: tuple[str, ...] = ()
    to: str = ""
    to_columns: tuple[str, ...] = ()
    expression: str = ""


class Labelled(Foreign):
    """dbt keeps tags and `meta` on the thing itself, or under its `config`, depending on its version."""

    tags: Any = ()
    meta: Any = ()
    policy_tags: Any = ()  # BigQuery's, each of which restricts who may read a column
    config: dict[str, Any] = Field(default_factory=dict)

    @property
    def is_sensitive(self) -> bool:
        labels = self.tags, self.meta, self.config.get("tags"), self.config.get("meta")
        return bool(self.policy_tags) or marks_sensitive(labels)


class Column(Labelled):
    name: str
    description: str = ""
    constraints: tuple[Constraint, ...] = ()


class GenericTest(Foreign):
    name: str = ""
    arguments: dict[str, Any] = Field(default_factory=dict, validation_alias=AliasChoices("kwargs"))


class Node(Labelled):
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
    columns: dict[str, Column] = Field(default_factory=dict)
    constraints: tuple[Constraint, ...] = ()
    test_metadata: GenericTest = GenericTest()

    @property
    def is_stored(self) -> bool:
        kinds = ("model", "seed", "snapshot", "source")
        return self.resource_type in kinds and self.config.get("materialized") != "ephemeral"

    @property
    def path(self) -> TablePath:
        parts = self.database, self.schema_name, self.identifier or self.alias or self.name
        return tuple(part.strip('`"').casefold() for part in parts if part)


class Manifest(Foreign):
    nodes: dict[str, Node]
    sources: dict[str, Node] = Field(default_factory=dict)
    # Only a manifest has these, so the catalog.json beside it is not taken for one.
    macros: dict[str, Any]


@dataclass(frozen=True)
class Relationship:
    """Each table is a `ref()`, a `source()` or a name in the warehouse."""

    many: str
    columns: tuple[str, ...]
    one: str
    references: tuple[str, ...]
    conditional: bool = False


class Enriched(NamedTuple):
    tables: list[Table]
    sensitive: set[ColumnRef]


def with_dbt(catalog: Sequence[Table], path: Path, report: Report) -> Enriched:
    manifest = read_json(path, Manifest.model_validate, "a dbt manifest")
    nodes = [*manifest.nodes.values(), *manifest.sources.values()]
    stored = [node for node in nodes if node.is_stored]
    built = {node.path for node in stored if node.resource_type != "source"}
    matching = Matching((node.path for node in stored), catalog, preferred=built)
    tables = {table.key: table for table in catalog}
    # Sources go first, so that a model's words win where both describe one table.
    for node in reversed(stored):
        if table := matching.tables.get(node.path):
            tables[table.key] = _described(tables[table.key], node, report)
        else:
            report.leave_out(f"{node.resource_type} {'.'.join(node.path)}", matching.reasons[node.path])
    for link in _relationships(nodes):
        with report.carrying(f"relationship from {link.many} ({', '.join(link.columns)}) to {link.one}"):
            if link.conditional:
                raise BadInput("It holds only for some rows. Describe it under `instructions`.")
            many, column = _end(link.many, link.columns, stored, matching)
            one, reference = _end(link.one, link.references, stored, matching)
            keys = dict.fromkeys([*tables[many].foreign_keys, ForeignKey((column,), one, (reference,))])
            tables[many] = replace(tables[many], foreign_keys=tuple(keys))
    # Every table that a node might be, since in doubt a column is hidden.
    possible = [(table, node) for node in stored for table in matching.candidates[node.path]]
    sensitive = {
        ColumnRef(table.key, name) for table, node in possible for name in _sensitive_columns(table, node, report)
    }
    return Enriched(list(tables.values()), sensitive)


def _sensitive_columns(table: Table, node: Node, report: Report) -> list[str]:
    everything = [column.name for column in table.columns]
    marked = {column.name: spellings(table, column.name) for column in node.columns.values() if column.is_sensitive}
    if node.is_sensitive and not marked:
        report.check(f"table {table.key}", "dbt marks it as sensitive and names no column, so all count as hidden.")
        return everything
    hidden = [name for names in marked.values() for name in names]
    if missing := [name for name, found in marked.items() if not found]:
        known = {name for column in node.columns.values() for name in spellings(table, column.name)}
        hidden += [name for name in everything if name not in known]
        report.check(
            f"table {table.key}",
            f"dbt marks {', '.join(missing)} as sensitive, which the table does not have. "
            "It may have been renamed, so the columns that dbt does not describe are hidden.",
        )
    return hidden


def _described(table: Table, node: Node, report: Report) -> Table:
    descriptions = {}
    for column in node.columns.values():
        if name := find_column(table, column.name):
            descriptions[name] = column.description
        elif column.description:
            report.leave_out(f"column {node.name}.{column.name}", no_column(table, column.name))
    columns = tuple(replace(each, comment=descriptions.get(each.name) or each.comment) for each in table.columns)
    return replace(table, comment=node.description or table.comment, columns=columns)


def _relationships(nodes: Sequence[Node]) -> Iterator[Relationship]:
    for node in nodes:
        if node.test_metadata.name in ("relationships", "relationships_where"):
            given = node.test_metadata.arguments
            model, column, to, field = (str(given.get(key, "")) for key in ("model", "column_name", "to", "field"))
            tested = _REFERENCE.search(model)
            conditional = any([node.config.get("where"), given.get("from_condition"), given.get("to_condition")])
            yield Relationship(tested[0] if tested else model, (column,), to, (field,), conditional)
        constraints = [(each.columns, each) for each in node.constraints]
        constraints += [((column.name,), each) for column in node.columns.values() for each in column.constraints]
        for columns, constraint in constraints:
            if constraint.type == "foreign_key":
                # The older way to write one is `expression: analytics.customers (id)`.
                table, _, listed = constraint.expression.rpartition("(")
                references = constraint.to_columns or tuple(re.findall(r"[^\s,)]+", listed))
                yield Relationship(".".join(node.path), columns, constraint.to or table.strip(), references)


def _end(reference: str, columns: tuple[str, ...], nodes: Sequence[Node], matching: Matching) -> ColumnRef:
    if len(columns) != 1:
        raise BadInput("A join is on a single column. Describe this one under `instructions`.")
    paths = {node.path for node in _referred(reference, nodes)}
    table = matching.tables.get(paths.pop()) if len(paths) == 1 else None
    if table is None:
        raise BadInput(f"{reference} matches no table in the data.")
    column = find_column(table, columns[0])
    if column is None:
        raise BadInput(no_column(table, columns[0]))
    return ColumnRef(table.key, column)


def _referred(reference: str, nodes: Sequence[Node]) -> list[Node]:
    call = _REFERENCE.search(reference)
    if call is None:
        path = table_path(reference)
        return [node for node in nodes if node.path[-len(path) :] == path]
    names = re.findall(r"""['"]([^'"]+)['"]""", _VERSION.sub("", call[2]))
    if call[1] == "source":
        return [node for node in nodes if [node.source_name, node.name] == names]
    version = _VERSION.search(call[2])
    return [
        node
        for node in nodes
        if node.resource_type != "source" and names in ([node.name], [node.package_name, node.name])
        if node.version == (version[1] if version else node.latest_version)
    ]
