"""Follows a space's views, functions and generated columns down to the tables that they read."""

import asyncio
from collections.abc import Collection, Iterable, Iterator, Mapping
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
    """Builds up `catalog`, in which each view, function and table with generated columns has its lineage."""

    def __init__(self, warehouse: Warehouse, catalog: Iterable[Table], listed: Collection[str]) -> None:
        self._warehouse = warehouse
        self._dialect = warehouse.dialect
        self._listed = listed
        self.catalog = {table.key: replace(table, lineage=None) for table in catalog if not table.is_function}

    async def trace(self, pending: list[Table]) -> None:
        """Trace these tables and all under them, a level at a time, so that many views cost few statements."""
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
            pending = [table for table in self._read_by(lineages.values()) if table.key not in traced]

    def _read_by(self, lineages: Collection[Lineage]) -> list[Table]:
        """The tables and functions one level further down."""
        tables = {key for lineage in lineages for key in lineage.tables}
        functions = {name for lineage in lineages for name in lineage.functions}
        return [*(self.catalog[key] for key in tables), *map(function_entry, functions)]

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
            for node in self._tables_named_in(trees[key]):
                meant = self._namesakes(node, view)
                keys |= {table.key for table in meant if not table.columns and not table.problem}
                if not meant:
                    keys.add(f"{node.db or view.schema}.{node.name}")
        if not keys:
            return
        for table in await self._warehouse.describe(keys):
            if table.key not in self.catalog or not self.catalog[table.key].columns:
                self.catalog[table.key] = table

    def _tables_named_in(self, trees: Iterable[exp.Expr | None]) -> Iterator[exp.Table]:
        for tree in filter(None, trees):
            for node in tree.find_all(exp.Table):
                if node.name and not find_cte(node, self._dialect):
                    yield node

    def _lineages(
        self,
        derived: Mapping[str, Table],
        derivations: Mapping[str, Derivation],
        trees: Mapping[str, list[exp.Expr | None]],
    ) -> dict[str, Lineage]:
        lineages = {}
        for key, table in derived.items():
            lineage = Lineage(derivations[key], {column.name: set() for column in table.columns})
            try:
                self._add_formulas(lineage, table)
                self._add_relatives(lineage)
                for tree in trees[key]:
                    self._add_query(lineage, table, tree)
            except Untraceable as error:
                lineage.unknown_because = str(error)
            except RecursionError:
                lineage.unknown_because = "its SQL is nested too deeply"
            lineages[key] = lineage
        return lineages

    def _add_formulas(self, lineage: Lineage, table: Table) -> None:
        """Note what each generated column reads. One whose formula cannot be followed reads its whole row."""
        row = stored_table(table.key, lineage.columns)
        for column, formula in lineage.derivation.formulas.items():
            reads = row.reads
            if query := self._parse(f"SELECT {formula}\nFROM own_row"):
                with suppress(Untraceable):
                    reads = LineageReader(self._dialect, lambda _: row).read(query).reads
            lineage.columns.setdefault(column, set()).update(reads - {ColumnRef(table.key, column)})

    def _add_relatives(self, lineage: Lineage) -> None:
        """Note that a partition, or a table that has some, holds the same columns as its relatives."""
        if not lineage.derivation.relatives:
            return
        # Only a listed table has anything hidden, and a table may have thousands of partitions.
        for relative in self.catalog.values():
            if relative.key in self._listed and (relative.schema, relative.name) in lineage.derivation.relatives:
                lineage.tables.add(relative.key)
                for column, reads in lineage.columns.items():
                    reads.add(ColumnRef(relative.key, column))

    def _add_query(self, lineage: Lineage, view: Table, query: exp.Expr | None) -> None:
        """Note what the query of a view or a function reads, for each column and for choosing rows."""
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
        """Note a call of a function that may have SQL of its own."""
        features = DIALECTS[self._dialect]
        name = call_name(call)
        is_built_in = not isinstance(call, exp.Anonymous) or name in features.functions | features.table_functions
        if self._dialect == "duckdb":
            # Inside a view, a macro takes the place of a built-in function of the same name.
            lineage.functions[name] = is_built_in
        elif not is_built_in or "." in call_path(call):
            lineage.functions[name] = False

    def _table_named(self, node: exp.Table, view: Table, catalog: str) -> Table:
        """The one table that a view's query means by a name. Raises Untraceable if that is in doubt."""
        name = ".".join(part.name for part in node.parts)
        meant = self._namesakes(node, view)
        if len(meant) > 1:
            raise Untraceable(f"it reads {name}, and more than one table has that name")
        is_elsewhere = node.catalog and node.catalog.lower() != catalog.lower()
        table = meant[0] if meant else None
        if is_elsewhere or table is None or not table.columns or table.schema.lower() in _SYSTEM_SCHEMAS:
            raise Untraceable(f"it reads {name}, which Askwell cannot look into")
        return table

    def _namesakes(self, node: exp.Table, view: Table) -> list[Table]:
        """The tables that a name may mean. The schema that was current when the view was made is not on record."""
        name = node.name.lower()
        schema = node.db.lower()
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
