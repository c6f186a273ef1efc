"""A space as it meets its data: the tables and columns that may be read, and the one door to them."""

import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlglot import exp

from core.access import Role, Visibility, visibility_of
from core.audit import Audit
from core.errors import OverLimit, QueryError, QueryFailed, Unavailable
from core.measures.compiler import compile_request
from core.measures.definitions import Catalog
from core.measures.errors import CannotCompile
from core.measures.inline import may_use_measures, write_out_measures
from core.measures.request import is_request, parse_request
from core.measures.snapshots import Snapshots, snapshot_time
from core.spaces.file_notes import file_faults
from core.spaces.links import foreign_key_joins, guessed_joins
from core.spaces.measure_catalog import MeasureQuery, dates_kept_as_text, measure_catalog, plan_of
from core.spaces.row_access import RowFilters, filtered_tables
from core.spaces.spec import ColumnSpec, SpaceSpec
from core.spaces.tracing import with_lineage
from core.spaces.view_rules import TRUST, ViewRules
from core.spaces.visible_tables import VisibleTables
from core.spaces.zones import LOAD_ZONES, changes_offset, needs_zone_tables
from core.sql.dialects import DIALECTS
from core.sql.grant import Checked, Grant, Parameter
from core.sql.guard import Forbidden, guard, parse
from core.sql.identifiers import written_name
from core.sql.nodes import call_path
from core.sql.results import Result
from core.sql.schema import ColumnRef, JoinKey, Schema
from core.sql.scopes import Scopes
from core.warehouse.base import Column, Table, Warehouse, function_entry
from core.warehouse.duckdb.uploads import Upload

MAX_ROWS = 5000

_UNDESCRIBED = ColumnSpec()


@dataclass(frozen=True, eq=False)
class Space:
    """One revision of a space. `Spaces.open` gives it as one person may see it."""

    spec: SpaceSpec
    revision: int
    # By table. Any other column appeared after its table was listed, and may be a hidden one under a new name.
    accepted_columns: Mapping[str, list[str]]
    reader_visibility: Visibility | None = None
    suspended: frozenset[str] = frozenset()  # the keys of the examples that no longer run
    draft: str = ""  # names a spec that is being tried, and is not that revision's
    uploads: tuple[Upload, ...] = ()  # only while it is open for one conversation

    @property
    def name(self) -> str:
        return self.spec.name

    @cached_property
    def visibility(self) -> Visibility:
        """The rows and columns that its reader may see. With no reader, those of someone whom no rule names."""
        return self.reader_visibility or visibility_of(self.spec.row_access, ())

    @property
    def cache_key(self) -> tuple[str, Visibility]:
        """The key for any cache of its values, so that only people who see the same data share an entry."""
        return self.name, self.visibility

    def restricted_to(self, visibility: Visibility) -> "Space":
        """The same space, for a reader with this visibility."""
        return self if visibility == self.visibility else replace(self, reader_visibility=visibility)


async def traced_catalog(space: Space, warehouse: Warehouse, catalog: Iterable[Table]) -> tuple[Table, ...]:
    """Add to a catalog the lineage that a `Dataset` needs to keep views from showing what is withheld."""
    tables = {table.key: table for table in catalog}
    may_miss_zone = warehouse.lacks_zone_tables and changes_offset(space.spec.timezone)
    if space.spec.withholds or may_miss_zone or _new_columns(space, tables):
        return await with_lineage(space.spec, warehouse, tables.values())
    return tuple(tables.values())


def _new_columns(space: Space, catalog: Mapping[str, Table]) -> list[ColumnRef]:
    """The columns of listed tables that no manager has accepted yet."""
    new = []
    for key in space.spec.tables:
        if key in catalog and not catalog[key].problem:
            accepted = set(space.accepted_columns.get(key, ()))
            new += [ColumnRef(key, column.name) for column in catalog[key].columns if column.name not in accepted]
    return new


def _usable_spec(space: Space, withheld_functions: Collection[str]) -> SpaceSpec:
    """The space's spec without the examples that do not run and the functions that may not be called."""
    spec = space.spec
    if space.suspended:
        working = tuple(example for example in spec.examples if example.key not in space.suspended)
        spec = spec.model_copy(update={"examples": working})
    if withheld_functions:
        allowed = tuple(function for function in spec.functions if function.name not in withheld_functions)
        spec = spec.model_copy(update={"functions": allowed})
    return spec


class Dataset:
    """What one person may read of a space, and the only way to query it.

        dataset = await datasets.of(space)
        result = await dataset.run(dataset.check("SELECT count(*) FROM orders"))

    `tables` is what they may see. `catalog` is all that the warehouse described, so never show that to an asker.
    The catalog must come from `traced_catalog` before the dataset serves anyone.
    """

    limitation = ""  # why some questions about the space cannot be answered from it

    def __init__(
        self, space: Space, warehouse: Warehouse, catalog: Iterable[Table], version: str, audit: Audit | None = None
    ) -> None:
        self.space = space
        self.warehouse = warehouse
        self.version = version
        self.catalog = {table.key: table for table in catalog}
        self.new_columns = _new_columns(space, self.catalog)
        self.is_outdated = False  # A view has changed under it.
        self.clock: Callable[[], float] = time.time
        self._audit = audit
        self._repeats: dict[ColumnRef, bool] = {}  # For the "one" side of each join that has been looked at.
        self._readable_dates: set[ColumnRef] = set()
        self._whole_snapshots: set[tuple[ColumnRef, str | None]] = set()  # Each time with its `over_time`.

        revealed = space.visibility.revealed
        hidden = {column for column in space.spec.hidden_columns if str(column) not in revealed}
        self._view_rules = ViewRules(space.spec, self.catalog, hidden.union(self.new_columns), revealed)
        self._row_filters = RowFilters(space.visibility, self.catalog, warehouse.dialect, space.spec.timezone)

        visible = VisibleTables(space.spec, self.catalog, self._view_rules, self._row_filters)
        self.tables = visible.tables
        self.unreadable = visible.unreadable
        self.withheld_columns = visible.withheld_columns
        self.withheld_functions = visible.withheld_functions

        self.spec = _usable_spec(space, self.withheld_functions)
        functions = {function.name.lower(): function.columns for function in self.spec.functions}
        self.grant = Grant(warehouse.dialect, self.spec.timezone, visible.granted, functions)

    def with_spec(self, spec: SpaceSpec) -> "Dataset":
        """The same data, as a draft of the space would see it."""
        draft = Dataset(
            replace(self.space, spec=spec), self.warehouse, self.catalog.values(), self.version, self._audit
        )
        draft.clock = self.clock
        return draft

    async def traced(self) -> "Dataset":
        """The same dataset, once the views and functions that its space now lists have been read."""
        catalog = await traced_catalog(self.space, self.warehouse, self.catalog.values())
        return Dataset(self.space, self.warehouse, catalog, self.version, self._audit)

    # Checking and running queries

    def check(self, sql: str, parameters: Mapping[str, Parameter] | None = None) -> Checked:
        """Pass a query through the guard, with this person's grant. Raises QueryError if it is refused.

        The text may be a request for measures, or SQL that uses MEASURE(name). Those give a `MeasureQuery`.
        """
        compiled = None
        if is_request(sql):
            compiled = compile_request(parse_request(sql), self.measures, self.today, parameters)
            sql, joins = compiled.sql, compiled.joins
        elif may_use_measures(sql) and "measure" not in self.grant.functions:
            sql, joins = write_out_measures(sql, self.measures)
        else:
            return self._guarded(sql, parameters)
        return MeasureQuery(**vars(self._guarded(sql, parameters)), compiled=compiled, joins=joins)

    def written_out(self, sql: str) -> str:
        """The plain SQL for a text that may use measures. It has not passed the guard."""
        if is_request(sql):
            return compile_request(parse_request(sql), self.measures, self.today).sql
        return write_out_measures(sql, self.measures)[0] if may_use_measures(sql) else sql

    def _guarded(self, sql: str, parameters: Mapping[str, Parameter] | None) -> Checked:
        grant = self._grant_with_fresh_filters()
        try:
            return guard(sql, grant, parameters)
        except Forbidden:
            if causes := self._faults_of_unreadable_tables(sql):
                raise Forbidden(" ".join(causes)) from None
            raise

    async def run(self, query: Checked, max_rows: int = MAX_ROWS) -> Result:
        """Run a checked query, and record it in the audit trail."""
        async with self._running("query", query):
            return await self.warehouse.run(query, max_rows)

    async def export(self, query: Checked, path: Path) -> int:
        """Write a checked query's whole result to a CSV file. Returns the number of rows."""
        async with self._running("export", query):
            return await self.warehouse.export(query, path)

    async def try_out(self, sql: str, parameters: Mapping[str, Parameter] | None = None) -> Result:
        """Have the warehouse bind a query, without the cost of running it."""
        tree = self.check(sql, parameters).tree
        # Not always as a subquery, where MySQL refuses two columns of one name.
        if isinstance(tree, exp.Select):
            tried = tree.limit(0).sql(self.grant.dialect)
        else:
            tried = f"SELECT * FROM ({tree.sql(self.grant.dialect)}) AS tried LIMIT 0"
        return await self.warehouse.run(self.check(tried), 1)

    async def try_filter(self, key: str) -> None:
        """Run a table's row filter over all of its rows. Raises QueryError if it fails on any."""
        await self.warehouse.run(self.check(f"SELECT count(*) FROM {self.quoted_table(key)}"), 1)

    def _grant_with_fresh_filters(self) -> Grant:
        """The grant with its row filters written again, since one may hold today's date."""
        filtered = {
            key: self._row_filters.apply(key, self.grant.tables[key])
            for key in self._row_filters.conditions
            if key in self.tables
        }
        if not filtered:
            return self.grant
        return replace(self.grant, tables={**self.grant.tables, **filtered})

    def _faults_of_unreadable_tables(self, sql: str) -> list[str]:
        causes = {key.lower(): cause for key, cause in self.faults.items() if key in self.unreadable}
        if not causes:
            return []
        names = {table.name.lower() for table in parse(sql, self.grant.dialect).find_all(exp.Table)}
        return [cause for name, cause in causes.items() if name in names]

    @asynccontextmanager
    async def _running(self, purpose: str, query: Checked) -> AsyncIterator[None]:
        """Make the last checks before a query runs, record it, and keep its error from showing others' rows."""
        if self.warehouse.lacks_zone_tables:
            self._require_no_zone(query)
        if not self.warehouse.version_is_prompt:
            await self._require_same_views(query)
        if isinstance(query, MeasureQuery):
            await self._require_unique_parents(query.joins)
            await self._require_readable_dates(dates_kept_as_text(query))
            await self._require_whole_snapshots(query)
        if self._audit:
            await self._audit.record(self.space.name, purpose, query.tree.sql(query.dialect))
        try:
            yield
        except QueryFailed as error:
            if error.may_quote_data:
                await self._require_working_filters(query)
            raise

    async def _require_unique_parents(self, joins: Collection[JoinKey]) -> None:
        """Refuse a join that the space calls many to one, if the data says otherwise."""
        for column in sorted({join.one for join in joins}):
            if await self.repeats(column):
                raise CannotCompile(
                    f"Some values of {column} appear in more than one row, so joining on it would count rows twice. "
                    "An editor must mend the join, or the data."
                )

    async def _require_readable_dates(self, columns: set[ColumnRef]) -> None:
        """Refuse dates that SQLite keeps as numbers, or as text such as 31/01/2026. They would be in no period."""
        for column in sorted(columns - self._readable_dates):
            name = self.quoted(column.column)
            is_odd = f"{name} <> '' AND (datetime({name}) IS NULL OR substr({name}, 5, 1) <> '-')"
            if await self._has_rows(f"SELECT 1 FROM {self.quoted_table(column.table)} WHERE {is_odd}"):
                raise CannotCompile(f"Some values of {column} are not dates written as 2026-01-31. Use SQL instead.")
            self._readable_dates.add(column)

    async def _require_whole_snapshots(self, query: Checked) -> None:
        """Refuse a balance if a day has rows at several times, and it is not clear which of them replace others."""
        plan = plan_of(query)
        if plan is None:
            return
        for aggregate in plan.aggregates:
            time = snapshot_time(aggregate, self.measures.tables)
            if time is None or (time, aggregate.over_time) in self._whole_snapshots:
                continue
            snapshots = Snapshots(time, self.measures)
            if await self._has_rows(snapshots.repeated_days):
                # A hidden column may be what tells the rows apart.
                hides_some = any(column.table == time.table for column in self.spec.hidden_columns)
                if hides_some or await self._has_rows(snapshots.uneven_days(aggregate.date_picker)):
                    raise CannotCompile(
                        f"Some days have rows at several times of {time}, and I cannot tell which replace others. "
                        "An editor can give the balance a view with a date, and one row a day for each thing."
                    )
            self._whole_snapshots.add((time, aggregate.over_time))

    async def _has_rows(self, sql: str) -> bool:
        return bool((await self.warehouse.run(self.check(f"{sql} LIMIT 1"), 1)).rows)

    async def repeats(self, column: ColumnRef) -> bool:
        """Whether a value appears twice in a column. The data is asked once, unless a key rules it out."""
        keys_are_enforced = DIALECTS[self.grant.dialect].is_proven  # Snowflake and the like only record theirs.
        if keys_are_enforced and self.schema.is_unique(column):
            return False
        if column not in self._repeats:
            name = self.quoted(column.column)
            rows = f"FROM {self.quoted_table(column.table)} WHERE {name} IS NOT NULL"
            self._repeats[column] = await self._has_rows(f"SELECT 1 {rows} GROUP BY {name} HAVING count(*) > 1")
        return self._repeats[column]

    async def _require_working_filters(self, query: Checked) -> None:
        """Raise a bare error if it was a row filter that failed. Its own error may quote someone else's row."""
        for key in filtered_tables(query, self.grant, self.space.visibility):
            try:
                await self.try_filter(key)
            except QueryError:
                raise Unavailable(f"The row filter on {key} does not run. A manager must mend it.") from None

    def _require_no_zone(self, query: Checked) -> None:
        """Refuse a query if it, or a row filter under it, needs the time zone tables that the warehouse lacks."""
        trees = [query.tree]
        for key in filtered_tables(query, self.grant, self.space.visibility):
            for condition in self._row_filters.conditions[key]:
                trees.append(parse(f"SELECT ({condition}\n) FROM {self.quoted_table(key)}", self.grant.dialect))
        if part := needs_zone_tables(trees, self.catalog, self.spec.timezone, self.grant.functions):
            # Not a QueryError, which a model would try to mend by reading some other column.
            raise OverLimit(f"The warehouse has no time zone tables, so {part} could be wrong. {LOAD_ZONES}")

    async def _require_same_views(self, query: Checked) -> None:
        """Refuse a query if a view that it reads was redefined. A server's catalog is read only every few minutes."""
        if not self._traced_keys:
            return
        scopes = Scopes(self.grant)
        read = {scopes.table_key(table) for table in query.tree.find_all(exp.Table)}
        read |= {function_entry(call_path(call)).key for call in query.tree.find_all(exp.Anonymous)}
        reached: set[str] = set()
        for key in self._traced_keys.intersection(read):
            reached.update(self._view_rules.reached_from(key))
        tables = [self.catalog[key] for key in reached if key in self.catalog]
        as_traced = {table.key: table.lineage.derivation for table in tables if table.lineage}
        if tables and await self.warehouse.derivations(tables) != as_traced:
            self.is_outdated = True
            raise Unavailable("A view or a function that this reads has just changed in the warehouse. Ask again.")

    @cached_property
    def _traced_keys(self) -> set[str]:
        """The views and functions whose SQL decided what is shown."""
        derived = {key for key, table in self.catalog.items() if table.lineage and table.lineage.derivation.queries}
        return derived - self.spec.trusted_tables

    # Describing the visible tables

    def column(self, table: str, name: str) -> Column | None:
        """The column, if it exists and is visible."""
        if table not in self.tables:
            return None
        return next((column for column in self.tables[table].columns if column.name == name), None)

    def column_spec(self, table: str, name: str) -> ColumnSpec:
        """What the space says about a column, which may be nothing."""
        return self.spec.tables[table].columns.get(name, _UNDESCRIBED)

    def description(self, table: str, column: Column | None = None) -> str:
        """The space's description of a table or a column, or else the database's comment on it."""
        if column:
            return self.column_spec(table, column.name).description or column.comment
        return self.spec.tables[table].description or self.tables[table].comment

    def quoted(self, name: str) -> str:
        """A column's name for use in SQL."""
        return exp.to_identifier(name, quoted=True).sql(self.grant.dialect)

    def quoted_table(self, key: str) -> str:
        """A table's name for use in SQL, such as `"archive"."orders"`."""
        return ".".join(map(self.quoted, self._name_parts(key)))

    def written_table(self, key: str) -> str:
        """A table's name as a person would write it, with quotes only where they are needed."""
        return ".".join(map(written_name, self._name_parts(key)))

    def _name_parts(self, key: str) -> list[str]:
        table = self.tables[key]
        return [table.name] if key == table.name else [table.schema, table.name]

    @cached_property
    def joins(self) -> tuple[JoinKey, ...]:
        """Many-to-one joins between visible columns, from the space and from the database's own keys."""
        listed = [join.key for join in self.spec.joins]
        joins = dict.fromkeys(listed + foreign_key_joins(self.tables.values()))
        return tuple(join for join in joins if self.column(*join.many) and self.column(*join.one))

    @cached_property
    def unique(self) -> dict[str, tuple[tuple[str, ...], ...]]:
        """Each table's unique sets of columns, the primary key first."""
        return {key: table.unique for key, table in self.tables.items()}

    @cached_property
    def schema(self) -> Schema:
        """The visible columns with their kinds, keys and joins, for code that analyses queries."""
        declared = {join.many for join in self.joins}
        guessed = [join for join in guessed_joins(self.tables.values()) if join.many not in declared]
        kinds = {
            ColumnRef(key, column.name): column.kind for key, table in self.tables.items() for column in table.columns
        }
        return Schema(self.grant, kinds, self.unique, self.joins, guessed)

    @cached_property
    def measures(self) -> Catalog:
        """The measures, filters and dimensions that this person can use."""
        return measure_catalog(self.spec, self.tables, self.schema)

    @property
    def today(self) -> date:
        """By the space's own clocks."""
        return datetime.fromtimestamp(self.clock(), ZoneInfo(self.spec.timezone)).date()

    # Saying what is not shown

    @cached_property
    def faults(self) -> dict[str, str]:
        """By key, what any asker may be told of a table that is gone, or of a file that is broken or lacks columns."""
        return file_faults(self.space.spec, self.space.accepted_columns, self.catalog)

    def cautions(self) -> list[str]:
        """What whoever looks after the space should know, although it works."""
        name = self.space.name
        found = []
        if not self.spec.access.holders(Role.ASK):
            found.append(f"Nobody in Slack can use {name} yet. To let them, add `access: {{ask: [everyone]}}`.")
        if self.new_columns:
            paths = " ".join(map(str, self.new_columns))
            found.append(f"New or unnamed columns stay hidden. To show them: askwell space accept {name} {paths}")
        if self.warehouse.lacks_zone_tables and changes_offset(self.spec.timezone):
            found.append(f"The warehouse has no time zone tables, so TIMESTAMP columns cannot be queried. {LOAD_ZONES}")
        for key, cause in self.unreadable.items():
            if key in self.catalog and self.catalog[key].lineage:
                found.append(f"Nobody can query {key}. {cause}")
        for term, problem in self.measures.problems.items():
            found.append(f"The definition of {term} is only a hint to the model, and code cannot compute it. {problem}")
        return found + self.withheld_notes()

    def withheld_notes(self) -> list[str]:
        """Notes on the functions and columns that are withheld for what they read. Whole tables are in `unreadable`."""
        notes = [f"The function {name} cannot be called. {cause}" for name, cause in self.withheld_functions.items()]
        for key in self.tables:
            columns = ", ".join(
                f"{withheld.column} (from {source})"
                for withheld, source in self.withheld_columns.items()
                if withheld.table == key
            )
            if columns:
                notes.append(f"These columns of {key} are withheld, as their sources are: {columns}. {TRUST}")
        return notes
