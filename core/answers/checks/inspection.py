"""All that a check is given."""

from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from core.answers.checks.look_ahead import SortedRows
from core.answers.checks.probes import Probes
from core.answers.checks.selects import aggregates_in, column_in, joins_of, row_tests
from core.phrases import shortened
from core.spaces.dataset import Dataset
from core.spaces.profile import ValueIndex
from core.sql.fanout import only_tests_rows
from core.sql.grant import Checked
from core.sql.join_graph import JoinGraph
from core.sql.nodes import list_arg, own_nodes, sources, unwrap
from core.sql.results import Cell, Result
from core.sql.schema import ColumnRef, Schema
from core.sql.scopes import ColumnOrigin, Scopes

LONGEST_SQL_SHOWN = 120


@dataclass(frozen=True)
class JoinedColumn:
    """One side of a join's equality."""

    source: exp.Expr
    name: str
    stored: ColumnRef | None

    @property
    def column(self) -> exp.Column:
        return column_in(self.source, self.name)


@dataclass(frozen=True)
class Match:
    """An equality between columns of two sources."""

    near: JoinedColumn
    far: JoinedColumn


@dataclass
class Inspection:
    """A query with its result, and the ways to learn more about it."""

    query: Checked
    dataset: Dataset
    result: Result
    values: ValueIndex | None = None  # None if they are not sampled yet, or are kept from the model.
    sorted_rows: SortedRows | None = None  # If the query sorts its rows and keeps the first.
    exact_texts: tuple[str, ...] = ()  # What the asker put in quotes.
    _graphs: dict[int, JoinGraph] = field(default_factory=dict)

    @cached_property
    def tree(self) -> exp.Expr:
        return self.query.tree.unnest()

    @cached_property
    def selects(self) -> list[exp.Select]:
        """Every SELECT of the query that reads something, the outermost first."""
        return [select for select in self.tree.find_all(exp.Select) if sources(select)]

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.dataset.grant)

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    @cached_property
    def probes(self) -> Probes:
        return Probes(self.dataset)

    def graph(self, select: exp.Select) -> JoinGraph:
        if id(select) not in self._graphs:
            self._graphs[id(select)] = JoinGraph(select, self.scopes, self.schema.unique, self.schema.declared)
        return self._graphs[id(select)]

    def show(self, node: exp.Expr) -> str:
        """A part of the query, for a sentence."""
        return shortened(node.sql(self.query.dialect, normalize_functions="lower"), LONGEST_SQL_SHOWN)

    # Columns and sources

    def source_of(self, node: exp.Expr) -> exp.Expr | None:
        """The item of a FROM clause that a column comes from."""
        node = unwrap(node)
        origin = self.scopes.origin(node) if isinstance(node, exp.Column) else None
        return origin.path[0].source if origin else None

    def source_ids(self, node: exp.Expr) -> set[int]:
        """The `id()` of each source that an expression reads, apart from its subqueries."""
        return {id(source) for source in map(self.source_of, own_nodes(node)) if source}

    def table_in(self, select: exp.Select, table: str) -> exp.Expr | None:
        """The source that is this table, if a SELECT reads it directly and only once."""
        found = [source for source in sources(select) if self.scopes.table_key(source) == table]
        return found[0] if len(found) == 1 else None

    def matches(self, select: exp.Select) -> list[Match]:
        """What a SELECT's own sources are joined on, by ON, USING or WHERE. Each is given both ways round."""
        pairs: list[list[ColumnOrigin | None]] = []
        for test in row_tests(select):
            columns = [side for side in map(unwrap, test.iter_expressions()) if isinstance(side, exp.Column)]
            if isinstance(test, exp.EQ | exp.NullSafeEQ) and len(columns) == 2:
                pairs.append([self.scopes.origin(column) for column in columns])
        for join in joins_of(select):
            for name in (each.name.lower() for each in list_arg(join, "using")):
                holders = (outputs.columns.get(name) for outputs in self.scopes.outputs_in(select))
                pairs.append([next(filter(None, holders), None), self.scopes.outputs(join.this).columns.get(name)])

        own = set(map(id, sources(select)))
        found = []
        for pair in pairs:
            sides = [JoinedColumn(each.path[0].source, each.path[0].column, each.stored) for each in pair if each]
            if len({id(side.source) for side in sides} & own) == 2:
                found += [Match(*sides), Match(*reversed(sides))]
        return found

    def computed(self, node: exp.Expr) -> exp.Expr | None:
        """The expression behind a column that a subquery or a CTE works out."""
        node = unwrap(node)
        origin = self.scopes.origin(node) if isinstance(node, exp.Column) else None
        return origin.computed if origin else None

    def value_columns(self, node: exp.Expr) -> set[ColumnRef]:
        """The stored columns whose values an expression takes, row by row. Those that it only tests are left out."""
        found = set()
        for column in own_nodes(node):
            if not isinstance(column, exp.Column) or only_tests_rows(column, node):
                continue
            computed = self.computed(column)
            if stored := self.scopes.stored(column):
                found.add(stored)
            elif computed and not aggregates_in(computed):
                found |= self.value_columns(computed)
        return found

    # What the result shows

    def found_rows(self, select: exp.Expr | None) -> bool:
        """Whether the result shows that some row passed this SELECT's WHERE."""
        if select is not self.tree or not isinstance(select, exp.Select) or not self.result.rows:
            return False
        group = select.args.get("group")
        if group:
            return not group.find(exp.Rollup, exp.Cube, exp.GroupingSets)
        if not aggregates_in(select):
            return True
        # A total has its one row even over nothing.
        cells = zip(select.expressions, self.result.rows[0], strict=False)
        return any(is_something(cell) for projection, cell in cells if _is_plain_total(projection))


def is_blank(result: Result) -> bool:
    """Whether a result holds nothing but zeros and NULLs."""
    return not any(is_something(cell) for row in result.rows for cell in row)


def is_something(cell: Cell) -> bool:
    """Whether a cell is neither NULL nor zero. A decimal's cell is text, such as "0.00"."""
    return bool(cell.strip("0.")) if isinstance(cell, str) else bool(cell)


def _is_plain_total(projection: exp.Expr) -> bool:
    node = unwrap(projection)
    while isinstance(node, exp.Filter) or (isinstance(node, exp.Anonymous) and node.name.lower() == "round"):
        node = node.this if isinstance(node, exp.Filter) else node.expressions[0]
    return isinstance(node, exp.Sum | exp.Count | exp.Avg | exp.Min | exp.Max)
