"""Follows a space's views, functions and generated columns down to the tables that they read."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from core.errors import QueryRefused
from core.spaces.spec import SpaceSpec
from core.sql.dialects import DIALECTS
from core.sql.lineage.columns import ColumnRefs, TracedTable, stored_table
from core.sql.lineage.reader import LineageReader, Untraceable
from core.sql.nodes import call_name, call_path, find_cte
from core.sql.schema import ColumnRef
from core.sql.syntax import statements
from core.warehouse.base import Derivation, Lineage, Table, Warehouse, function_entry

# Their tables hold statistics on other tables' values, and the text of other people's queries.
_SYSTEM_SCHEMAS = ("information_schema", "mysql", "performance_schema", "pg_catalog", "sys")


async def with_lineage(spec: SpaceSpec, warehouse: Warehouse, catalog: Iterable[Table]) -> tuple[Table, ...]:
    """The catalog, with a lineage on whatever the space can reach that is made from other tables.

    The tables and functions that those read are added to it.
    """
    tracer = _Tracer(warehouse, catalog, spec.tables)
    listed = [tracer.catalog[key] for key in spec.tables if key in tracer.catalog]
    await tracer.trace([*listed, *(function_entry(function.name) for function in spec.functions)])
    return tuple(tracer.catalog.values())


class _Tracer:
    def __init__(self, warehouse: Warehouse, catalog: Iterable[Table], listed: Collection[str]) -> None:
        self._warehouse, self._dialect, self._listed = warehouse, warehouse.dialect, listed
        self.catalog = {table.key: replace(table, lineage=None) for table in catalog if not table.is_function}

    async def trace(self, pending: list[Table]) -> None:
        """Each round reads one more level of views, so the statements do not grow with their number."""
        traced: set[str] = set()
        while pending:
            traced |= {table.key for table in pending}
            derivations = await self._warehouse.derivations(pending)
            derived = {table.key: table for table in pending if table.key in derivations}
            trees = await asyncio.to_thread(self._parse_all, derivations)
            await self._describe(derived, trees)
            lineages = await asyncio.to_thread(self._lineages, derived, derivations, trees)
            for key, lineage in lineages.items():
                self.catalog[key] = replace(derived[key], lineage=lineage)
            tables = {key for lineage in lineages.values() for key in lineage.tables}
            functions = {name for lineage in lineages.values() for name in lineage.functions}
            reached = [*(self.catalog[key] for key in tables), *map(function_entry, functions)]
            pending = [table for table in reached if table.key not in traced]

    def _parse_all(self, derivations: Mapping[str, Derivation]) -> dict[str, list[exp.Expr | None]]:
        return {key: [self._parse(sql) for sql in derivation.queries] for key, derivation in derivations.items()}

    def _parse(self, sql: str) -> exp.Expr | None:
        """The one query in a view's or a function's SQL, with or without CREATE VIEW around it."""
        with suppress(QueryRefused):
            match statements(sql, self._dialect):
                case [exp.Create(expression=exp.Query() | exp.Values() as query)]:
                    return query.pop()
                case [exp.Query() | exp.Values() as query]:
                    return query
        return None

    async def _describe(self, derived: Mapping[str, Table], trees: Mapping[str, list[exp.Expr | None]]) -> None:
        """Add the columns of the tables that the queries name. A server describes only those that it is asked for."""
        keys = set()
        for key, view in derived.items():
            for node in (node for tree in filter(None, trees[key]) for node in tree.find_all(exp.Table)):
                if not node.name or find_cte(node, self._dialect):
                    continue
                meant = self._namesakes(node, view)
                keys |= {table.key for table in meant if not table.columns and not table.problem}
                if not meant:
                    keys.add(f"{node.db or view.schema}.{node.name}")
        if not keys:
            return
        for table in await self._warehouse.describe(keys):
            if table.key not in self.catalog or not self.catalog[table.key].columns:
                self.catalog[table.key] = table

    def _lineages(
        self,
        derived: Mapping[str, Table],
        derivations: Mapping[str, Derivation],
        trees: Mapping[str, list[exp.Expr | None]],
    ) -> dict[str, Lineage]:
        lineages = {}
        for key, table in derived.items():
            lineages[key] = Lineage(derivations[key], {column.name: set() for column in table.columns})
            try:
                self._add_formulas(lineages[key], table)
                self._add_relatives(lineages[key])
                for tree in trees[key]:
                    self._add_query(lineages[key], table, tree)
            except Untraceable as error:
                lineages[key].unknown_because = str(error)
            except RecursionError:
                lineages[key].unknown_because = "its SQL is nested too deeply"
        return lineages

    def _add_formulas(self, lineage: Lineage, table: Table) -> None:
        row = stored_table(table.key, lineage.columns)
        for column, formula in lineage.derivation.formulas.items():
            reads = row.reads
            if query := self._parse(f"SELECT {formula}\nFROM own_row"):
                with suppress(Untraceable):
                    reads = LineageReader(self._dialect, lambda _: row).read(query).reads
            lineage.columns.setdefault(column, set()).update(reads - {ColumnRef(table.key, column)})

    def _add_relatives(self, lineage: Lineage) -> None:
        if not lineage.derivation.relatives:
            return
        # Only a listed table has anything hidden, and a table may have thousands of partitions.
        for relative in self.catalog.values():
            if relative.key in self._listed and (relative.schema, relative.name) in lineage.derivation.relatives:
                lineage.tables.add(relative.key)
                for column, reads in lineage.columns.items():
                    reads.add(ColumnRef(relative.key, column))

    def _add_query(self, lineage: Lineage, view: Table, query: exp.Expr | None) -> None:
        if query is None:
            raise Untraceable("its SQL cannot be read")

        def stored(node: exp.Table) -> TracedTable:
            table = self._table_named(node, view, lineage.derivation.catalog)
            lineage.tables.add(table.key)
            return stored_table(table.key, (column.name for column in table.columns))

        reader = LineageReader(self._dialect, stored)
        traced = reader.read(query)
        lineage.deciding |= reader.deciding
        if view.is_function:
            lineage.deciding |= traced.reads
        for position, column in enumerate(view.columns):
            lineage.columns[column.name] |= _reads_of(column.name, position, len(view.columns), traced)
        for call in query.find_all(exp.Func):
            self._add_call(lineage, call)

    def _add_call(self, lineage: Lineage, call: exp.Func) -> None:
        features, name = DIALECTS[self._dialect], call_name(call)
        is_built_in = not isinstance(call, exp.Anonymous) or name in features.functions | features.table_functions
        if self._dialect == "duckdb":
            # Inside a view, a macro takes the place of a built-in function of the same name.
            lineage.functions[name] = is_built_in
        elif not is_built_in or "." in call_path(call):
            lineage.functions[name] = False

    def _table_named(self, node: exp.Table, view: Table, catalog: str) -> Table:
        name = ".".join(part.name for part in node.parts)
        meant = self._namesakes(node, view)
        if len(meant) > 1:
            raise Untraceable(f"it reads {name}, and more than one table has that name")
        is_elsewhere = node.catalog and node.catalog.lower() != catalog.lower()
        if is_elsewhere or not meant or not meant[0].columns or meant[0].schema.lower() in _SYSTEM_SCHEMAS:
            raise Untraceable(f"it reads {name}, which Askwell cannot look into")
        return meant[0]

    def _namesakes(self, node: exp.Table, view: Table) -> list[Table]:
        """The tables that a name may mean. The schema that was current when the view was made is not on record."""
        name, schema = node.name.lower(), node.db.lower()
        found = [table for table in self.catalog.values() if table.name.lower() == name and not table.is_function]
        if schema:
            found = [table for table in found if table.schema.lower() == schema]
        elif self._dialect == "duckdb":
            found = [table for table in found if table.schema == view.schema] or found
        spelt_alike = [table for table in found if table.name == node.name and table.schema == node.db]
        return spelt_alike or found


def _reads_of(name: str, position: int, width: int, traced: TracedTable) -> ColumnRefs:
    """What a view's column reads. A view may rename its query's columns, so the position counts as the name does."""
    if len(traced.columns) != width:
        return traced.reads
    return traced.columns[position].reads.union(*(column.reads for column in traced.named(name)))
