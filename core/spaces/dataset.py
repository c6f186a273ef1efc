"""A space as it meets its data: the tables and columns that may be read, and the one door to them."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sqlglot import exp

from core.access import Role, Visibility, visibility_of
from core.audit import Audit
from core.errors import OverLimit, QueryError, QueryFailed, Unavailable
from core.spaces.file_notes import file_faults
from core.spaces.links import guessed_joins
from core.spaces.row_access import filtered_source, filtered_tables, whole_grant
from core.spaces.spec import ColumnSpec, SpaceSpec
from core.spaces.tracing import with_lineage
from core.spaces.view_rules import TRUST, ViewRules
from core.spaces.zones import LOAD_ZONES, changes_offset, needs_zone_tables
from core.sql.grant import Checked, Grant, GrantedTable, Parameter
from core.sql.guard import Forbidden, guard, parse
from core.sql.identifiers import written_name
from core.sql.nodes import call_path
from core.sql.results import Kind, Result
from core.sql.schema import ColumnRef, JoinKey, Schema
from core.sql.scopes import Scopes
from core.warehouse.base import Column, Table, Warehouse, function_entry
from core.warehouse.duckdb.uploads import Upload

MAX_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Space:
    spec: SpaceSpec
    revision: int
    # Any other column appeared after its table was listed, and may be a hidden one under a new name.
    accepted_columns: Mapping[str, list[str]]
    reader_visibility: Visibility | None = None
    suspended: frozenset[str] = frozenset()
    draft: str = ""  # names a spec that is being tried, and is not that revision's
    uploads: tuple[Upload, ...] = ()  # only while it is open for one conversation

    @cached_property
    def visibility(self) -> Visibility:
        """Until it is opened for someone, it is seen as by someone whom no rule names."""
        return self.reader_visibility or visibility_of(self.spec.row_access, ())

    @property
    def cache_key(self) -> tuple[str, Visibility]:
        """What caches of values are keyed by."""
        return self.name, self.visibility

    def restricted_to(self, visibility: Visibility) -> "Space":
        return self if visibility == self.visibility else replace(self, reader_visibility=visibility)

    @property
    def name(self) -> str:
        return self.spec.name


async def traced_catalog(space: Space, warehouse: Warehouse, catalog: Iterable[Table]) -> tuple[Table, ...]:
    """A described catalog, with the lineage that a `Dataset` needs to keep views from showing what is withheld."""
    tables = {table.key: table for table in catalog}
    may_miss_zone = warehouse.lacks_zone_tables and changes_offset(space.spec.timezone)
    if space.spec.withholds or may_miss_zone or _new_columns(space, tables):
        return await with_lineage(space.spec, warehouse, tables.values())
    return tuple(tables.values())


def _new_columns(space: Space, catalog: Mapping[str, Table]) -> list[ColumnRef]:
    new = []
    for key in space.spec.tables:
        if key in catalog and not catalog[key].problem:
            accepted = set(space.accepted_columns.get(key, ()))
            new += [ColumnRef(key, column.name) for column in catalog[key].columns if column.name not in accepted]
    return new


class Dataset:
    """What one person may read of a space. Its catalog must come from `traced_catalog` before it serves anyone."""

    limitation = ""  # why some questions about the space cannot be answered from it

    def __init__(
        self, space: Space, warehouse: Warehouse, catalog: Iterable[Table], version: str, audit: Audit | None = None
    ) -> None:
        self.space, self.spec, self.warehouse, self.version = space, space.spec, warehouse, version
        if space.suspended:
            working = tuple(example for example in self.spec.examples if example.key not in space.suspended)
            self.spec = self.spec.model_copy(update={"examples": working})
        self._audit, self._filters = audit, dict(space.visibility.filters)
        self.catalog = {table.key: table for table in catalog}
        self.tables: dict[str, Table] = {}
        self.unreadable: dict[str, str] = {}
        self.new_columns = _new_columns(space, self.catalog)
        # A listed column that is not shown, and the hidden one that it is made from.
        self.withheld_columns: dict[ColumnRef, ColumnRef] = {}
        self.withheld_functions: dict[str, str] = {}  # by name, with the cause
        self.is_outdated = False  # A view has changed under it.
        revealed = space.visibility.revealed
        hidden = {column for column in self.spec.hidden_columns if str(column) not in revealed}
        self._withholding = ViewRules(self.spec, self.catalog, hidden.union(self.new_columns), revealed)
        granted = {key: table for key in self.spec.tables if (table := self._admit(key))}
        for function in self.spec.functions:
            if problem := self._withholding.function_problem(function.name):
                self.withheld_functions[function.name] = problem
        if self.withheld_functions:
            allowed = tuple(each for each in self.spec.functions if each.name not in self.withheld_functions)
            self.spec = self.spec.model_copy(update={"functions": allowed})
        functions = {function.name.lower(): function.columns for function in self.spec.functions}
        self.grant = Grant(warehouse.dialect, self.spec.timezone, granted, functions)

    def _admit(self, key: str) -> GrantedTable | None:
        """Put a listed table in `tables` and return its visible part, or else say in `unreadable` why not."""
        table = self.catalog.get(key)
        if table is None:
            self.unreadable[key] = "It is no longer in the data."
            return None
        if problem := table.problem or self._withholding.table_problem(key):
            self.unreadable[key] = problem
            return None
        visible = self._visible_columns(table)
        if not visible:
            self.unreadable[key] = "All of its columns are hidden."
            if sources := [str(source) for column, source in self.withheld_columns.items() if column.table == key]:
                self.unreadable[key] = f"All of its columns are hidden, or made from {sources[0]} or the like. {TRUST}"
            return None
        names = tuple(column.name for column in visible)
        others = tuple(column.name for column in table.columns if column.name not in names)
        types = {column.name: column.type for column in visible}
        whole = GrantedTable(table.schema, table.name, names, others, primary_key=table.primary_key, types=types)
        try:
            granted = self._filtered(key, whole)
        except QueryError as error:
            self.unreadable[key] = f"Its row filter does not run. {error}"
            return None
        self.tables[key] = replace(table, columns=visible, lineage=None)  # It names what is hidden.
        return granted

    def _visible_columns(self, table: Table) -> tuple[Column, ...]:
        visible = []
        for column in table.columns:
            own = ColumnRef(table.key, column.name)
            if source := self._withholding.hidden_source(own):
                if source != own:
                    self.withheld_columns[own] = source
            elif table.key in self._filters and _is_enum(column):
                visible.append(replace(column, type="TEXT", kind=Kind.TEXT))
            else:
                visible.append(column)
        return tuple(visible)

    def with_spec(self, spec: SpaceSpec) -> "Dataset":
        """The same data, as a draft of the space would see it."""
        return Dataset(replace(self.space, spec=spec), self.warehouse, self.catalog.values(), self.version)

    async def traced(self) -> "Dataset":
        """The same, once the views and functions that its space now lists have been read."""
        catalog = await traced_catalog(self.space, self.warehouse, self.catalog.values())
        return Dataset(self.space, self.warehouse, catalog, self.version, self._audit)

    def cautions(self) -> list[str]:
        """What whoever looks after the space should know, although it works."""
        name, found = self.space.name, []
        if not self.spec.access.holders(Role.ASK):
            found.append(f"Nobody in Slack can use {name} yet. To let them, add `access: {{ask: [everyone]}}`.")
        if self.new_columns:
            paths = " ".join(f"{table}.{column}" for table, column in self.new_columns)
            found.append(f"New or unnamed columns stay hidden. To show them: askwell space accept {name} {paths}")
        if self.warehouse.lacks_zone_tables and changes_offset(self.spec.timezone):
            found.append(f"The warehouse has no time zone tables, so TIMESTAMP columns cannot be queried. {LOAD_ZONES}")
        for key, cause in self.unreadable.items():
            if key in self.catalog and self.catalog[key].lineage:
                found.append(f"Nobody can query {key}. {cause}")
        return found + self.withheld_notes()

    def withheld_notes(self) -> list[str]:
        """What is listed and yet not shown, because of what it reads. `unreadable` has the whole tables."""
        notes = [f"The function {name} cannot be called. {cause}" for name, cause in self.withheld_functions.items()]
        for key in self.tables:
            made = [
                f"{own.column} (from {source})" for own, source in self.withheld_columns.items() if own.table == key
            ]
            if made:
                notes.append(f"These columns of {key} are withheld, as their sources are: {', '.join(made)}. {TRUST}")
        return notes

    def check(self, sql: str, parameters: Mapping[str, Parameter] | None = None) -> Checked:
        # Written afresh, since a filter may hold today's date.
        tables = {key: self._filtered(key, self.grant.tables[key]) for key in self._filters if key in self.tables}
        grant = replace(self.grant, tables={**self.grant.tables, **tables}) if tables else self.grant
        try:
            return guard(sql, grant, parameters)
        except Forbidden:
            if causes := self._faults_of_unreadable_tables(sql):
                raise Forbidden(" ".join(causes)) from None
            raise

    @cached_property
    def faults(self) -> dict[str, str]:
        """By key, what any asker may be told of a table that is gone, or of a file that is broken or lacks columns."""
        return file_faults(self.space.spec, self.space.accepted_columns, self.catalog)

    def _faults_of_unreadable_tables(self, sql: str) -> list[str]:
        causes = {key.lower(): cause for key, cause in self.faults.items() if key in self.unreadable}
        if not causes:
            return []
        names = {table.name.lower() for table in parse(sql, self.grant.dialect).find_all(exp.Table)}
        return [cause for name, cause in causes.items() if name in names]

    async def run(self, query: Checked, max_rows: int = MAX_ROWS) -> Result:
        async with self._running("query", query):
            return await self.warehouse.run(query, max_rows)

    async def export(self, query: Checked, path: Path) -> int:
        async with self._running("export", query):
            return await self.warehouse.export(query, path)

    async def try_filter(self, key: str) -> None:
        await self.warehouse.run(self.check(f"SELECT count(*) FROM {self.quoted_table(key)}"), 1)

    @asynccontextmanager
    async def _running(self, purpose: str, query: Checked) -> AsyncIterator[None]:
        if self.warehouse.lacks_zone_tables:
            self._require_no_zone(query)
        if not self.warehouse.version_is_prompt:
            await self._require_same_views(query)
        if self._audit:
            await self._audit.record(self.space.name, purpose, query.tree.sql(query.dialect))
        try:
            yield
        except QueryFailed as error:
            # If it is the filter that failed, it did so on a row that may be someone else's.
            for key in filtered_tables(query, self.grant, self.space.visibility) if error.may_quote_data else ():
                try:
                    await self.try_filter(key)
                except QueryError:
                    raise Unavailable(f"The row filter on {key} does not run. A manager must mend it.") from None
            raise

    def _require_no_zone(self, query: Checked) -> None:
        trees = [query.tree]
        for key in filtered_tables(query, self.grant, self.space.visibility):
            for condition in self._filters[key]:
                trees.append(parse(f"SELECT ({condition}\n) FROM {self.quoted_table(key)}", self.grant.dialect))
        if part := needs_zone_tables(trees, self.catalog, self.spec.timezone, self.grant.functions):
            # Not a QueryError, which a model would try to mend by reading some other column.
            raise OverLimit(f"The warehouse has no time zone tables, so {part} could be wrong. {LOAD_ZONES}")

    async def _require_same_views(self, query: Checked) -> None:
        """A server's catalog is read only every few minutes, and a view may have been redefined since."""
        if not self._traced_keys:
            return
        scopes = Scopes(self.grant)
        read = {scopes.table_key(table) for table in query.tree.find_all(exp.Table)}
        read |= {function_entry(call_path(call)).key for call in query.tree.find_all(exp.Anonymous)}
        starts = self._traced_keys.intersection(read)
        reached = {key for start in starts for key in self._withholding.reached_from(start)}
        tables = [self.catalog[key] for key in reached if key in self.catalog]
        then = {table.key: table.lineage.derivation for table in tables if table.lineage}
        if tables and await self.warehouse.derivations(tables) != then:
            self.is_outdated = True
            raise Unavailable("A view or a function that this reads has just changed in the warehouse. Ask again.")

    @cached_property
    def _traced_keys(self) -> set[str]:
        """The views and functions whose SQL decided what is shown."""
        derived = {key for key, table in self.catalog.items() if table.lineage and table.lineage.derivation.queries}
        return derived - self.spec.trusted_tables

    def _filtered(self, key: str, table: GrantedTable) -> GrantedTable:
        if key not in self._filters:
            return table
        # Only DuckDB can list an enum's values, and elsewhere a cast would change their order.
        enums = {
            each.name for each in self.catalog[key].columns if _is_enum(each) and self.warehouse.dialect == "duckdb"
        }
        return replace(table, source=filtered_source(table, self._filters[key], self._whole_grant, enums))

    @cached_property
    def _whole_grant(self) -> Grant:
        return whole_grant(self.catalog, self.warehouse.dialect, self.spec.timezone)

    async def try_out(self, sql: str, parameters: Mapping[str, Parameter] | None = None) -> Result:
        """Have the warehouse bind a query, without the cost of running it."""
        tree = self.check(sql, parameters).tree
        # Not always as a subquery, where MySQL refuses two columns of one name.
        if isinstance(tree, exp.Select):
            tried = tree.limit(0).sql(self.grant.dialect)
        else:
            tried = f"SELECT * FROM ({tree.sql(self.grant.dialect)}) AS tried LIMIT 0"
        return await self.warehouse.run(self.check(tried), 1)

    def column(self, table: str, name: str) -> Column | None:
        columns = self.tables[table].columns if table in self.tables else ()
        return next((column for column in columns if column.name == name), None)

    def column_spec(self, table: str, name: str) -> ColumnSpec:
        return self.spec.tables[table].columns.get(name, _UNDESCRIBED)

    def description(self, table: str, column: Column | None = None) -> str:
        """The space's words, or else the database's comment."""
        if column:
            return self.column_spec(table, column.name).description or column.comment
        return self.spec.tables[table].description or self.tables[table].comment

    def quoted(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.grant.dialect)

    def quoted_table(self, key: str) -> str:
        return ".".join(map(self.quoted, self._path(key)))

    def written_table(self, key: str) -> str:
        """As a person would write it, with quotes only where they are needed."""
        return ".".join(map(written_name, self._path(key)))

    def _path(self, key: str) -> list[str]:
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
        return {key: table.unique for key, table in self.tables.items()}

    @cached_property
    def schema(self) -> Schema:
        declared = {join.many for join in self.joins}
        guessed = [join for join in guessed_joins(self.tables.values()) if join.many not in declared]
        kinds = {
            ColumnRef(key, column.name): column.kind for key, table in self.tables.items() for column in table.columns
        }
        return Schema(self.grant, kinds, self.unique, self.joins, guessed)


_UNDESCRIBED = ColumnSpec()


def _is_enum(column: Column) -> bool:
    return "ENUM(" in column.type.upper()


def foreign_key_joins(tables: Iterable[Table]) -> list[JoinKey]:
    return [
        JoinKey(many=ColumnRef(table.key, key.columns[0]), one=ColumnRef(key.table, key.references[0]))
        for table in tables
        for key in table.foreign_keys
        if len(key.columns) == 1
    ]
