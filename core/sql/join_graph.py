"""The FROM clause of a SELECT as a graph: its row sources, and the equalities between them.

A subquery or a CTE that only passes rows through is opened up, so that the tables inside it
stand in the graph beside the others. `fanout.py` asks the graph which rows can repeat.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from core.sql.nodes import (
    body_of,
    conjuncts,
    group_keys,
    list_arg,
    output_name,
    own_nodes,
    passes_rows,
    source_name,
    sources,
    unwrap,
)
from core.sql.schema import JoinKey, UniqueKeys
from core.sql.scopes import ColumnOrigin, Scopes

MAX_GRAPH_SIZE = 64  # sources. Beyond it, subqueries are left closed.

# Where a source stands: the `id()` of each opened subquery around it, then its own.
# So a table inside a CTE that is read twice has two paths.
SourcePath = tuple[int, ...]
TOP_LEVEL: SourcePath = ()


class GraphColumn(NamedTuple):
    """A column of one row source in the graph."""

    source: SourcePath
    name: str  # in lower case


@dataclass(frozen=True)
class RowSource:
    """A table, or a subquery that makes rows of its own. Column names are in lower case."""

    name: str
    is_table: bool
    keys: list[frozenset[str]]  # the sets of columns that are known to be unique
    foreign_keys: frozenset[str] = frozenset()  # the columns on the many side of a known join


class JoinGraph:
    """The row sources of one SELECT, and what its conditions say about them.

    `FROM orders o JOIN items i ON i.order_id = o.id WHERE i.line = 1` has two sources,
    the equality of `i.order_id` and `o.id`, and the constant column `i.line`.
    """

    def __init__(self, select: exp.Select, scopes: Scopes, unique: UniqueKeys, joins: Collection[JoinKey]) -> None:
        self.sources: dict[SourcePath, RowSource] = {}
        self.equalities: list[tuple[GraphColumn, GraphColumn]] = []  # each in both directions
        self.constants: set[GraphColumn] = set()
        # Sources under a condition that we cannot follow, which may leave only one of their rows.
        self.narrowed: set[SourcePath] = set()

        self._scopes = scopes
        self._unique = unique
        self._joins = joins
        self._opened: set[SourcePath] = set()
        self._add_select(select, TOP_LEVEL)

    def column(self, node: exp.Expr, inside: SourcePath = TOP_LEVEL) -> GraphColumn | None:
        """The graph's column that a node is, or None if the node is computed or unknown."""
        node = unwrap(node)
        if not isinstance(node, exp.Column):
            return None
        return self._follow(self._scopes.origin(node), inside)

    def sources_of(self, node: exp.Expr, inside: SourcePath = TOP_LEVEL) -> list[SourcePath]:
        """The sources that an expression's columns come from. An unknown one has an empty path."""
        found: list[SourcePath] = []
        seen = set()
        pending = [(node, inside)]
        for expression, path in pending:  # The list grows as computed columns are followed.
            for column in own_nodes(expression):
                if not isinstance(column, exp.Column) or (id(column), path) in seen:
                    continue
                seen.add((id(column), path))
                origin = self._scopes.origin(column)
                if graph_column := self._follow(origin, path):
                    found.append(graph_column.source)
                elif origin and origin.computed:
                    inner_path = (*path, *(id(step.source) for step in origin.path))
                    pending.append((origin.computed, inner_path))
                else:
                    found.append(())
        return list(dict.fromkeys(found))

    def pinned(self, given: Iterable[SourcePath] = (), fixed: Iterable[GraphColumn] = ()) -> set[SourcePath]:
        """The sources left with at most one row, given one row of each of `given` and `fixed` values.

        Given a row of `items`, `orders` is pinned, since `i.order_id = o.id` fixes its key.
        """
        pinned = set(given)
        known = self.constants.union(fixed)
        while True:
            size_before = len(pinned) + len(known)
            known |= self.equal_to(known, pinned)
            for path, source in self.sources.items():
                if any(all(GraphColumn(path, name) in known for name in key) for key in source.keys):
                    pinned.add(path)
            if len(pinned) + len(known) == size_before:
                return pinned

    def equal_to(self, columns: set[GraphColumn], paths: set[SourcePath]) -> set[GraphColumn]:
        """The columns that equal one of `columns`, or any column of the sources at `paths`."""
        return {far for near, far in self.equalities if near in columns or near.source in paths}

    def _follow(self, origin: ColumnOrigin | None, path: SourcePath) -> GraphColumn | None:
        """Follow a column through the opened subqueries, to the row source that has it."""
        if origin is None:
            return None
        for step in origin.path:
            path = (*path, id(step.source))
            if path not in self._opened:
                return GraphColumn(path, step.column)
        return None

    def _add_select(self, select: exp.Select, inside: SourcePath) -> None:
        never_repeating = {id(join.this) for join in list_arg(select, "joins") if _never_repeats(join)}
        own_sources = sources(select)
        for source in own_sources:
            path = (*inside, id(source))
            body = self._body(source)
            if id(source) in never_repeating:
                self.sources[path] = self._row_source(source, body)
                self.narrowed.add(path)
            elif isinstance(body, exp.Select) and self._can_open(source, body, inside):
                self._opened.add(path)
                self._add_select(body, path)
            else:
                self.sources[path] = self._row_source(source, body)

        for node in own_nodes(select):
            if isinstance(node, exp.Join):
                self._add_shared_columns(node, own_sources, inside)
                self._add_conditions(node.args.get("on"), inside)
        if where := select.args.get("where"):
            self._add_conditions(where.this, inside)

    def _body(self, source: exp.Expr) -> exp.Expr | None:
        body = body_of(source, self._scopes.grant.dialect)
        return body.unnest() if body and not source.args.get("pivots") else None

    def _can_open(self, source: exp.Expr, body: exp.Select, inside: SourcePath) -> bool:
        has_room = len(self.sources) + len(self._opened) < MAX_GRAPH_SIZE
        is_recursive = id(source) in inside
        return has_room and not is_recursive and passes_rows(body)

    def _row_source(self, source: exp.Expr, body: exp.Expr | None) -> RowSource:
        """Describe a table, or a subquery that is not opened up. `body` is the query of a subquery or a CTE."""
        if table := self._scopes.table_key(source):
            return self._table_source(table)
        name = source.name if isinstance(source, exp.Table) else source_name(source)
        keys = []
        if isinstance(body, exp.Select) and (grouped := group_keys(body)):
            # What a subquery groups by is its key. A part that it does not select is named "",
            # which matches no column, so no outer condition can narrow that key to one row.
            names = {unwrap(each): output_name(each).lower() for each in body.expressions}
            keys.append(frozenset(names.get(node, "") for node in grouped))
        return RowSource(name or "the subquery", is_table=False, keys=keys)

    def _table_source(self, table: str) -> RowSource:
        keys = [frozenset(map(str.lower, key)) for key in self._unique.get(table, ()) if key]
        foreign_keys = set()
        for join in self._joins:
            if join.one.table == table:
                keys.append(frozenset([join.one.column.lower()]))
            if join.many.table == table:
                foreign_keys.add(join.many.column.lower())
        return RowSource(table, is_table=True, keys=keys, foreign_keys=frozenset(foreign_keys))

    def _add_shared_columns(self, join: exp.Join, own_sources: list[exp.Expr], inside: SourcePath) -> None:
        """Add the equalities that USING or NATURAL stands for."""
        position = next((at for at, source in enumerate(own_sources) if source is join.this), None)
        if position is None:
            return
        right_columns = self._scopes.outputs(join.this).columns
        if join.method == "NATURAL":
            shared = list(right_columns)
        else:
            shared = [name.name.lower() for name in list_arg(join, "using")]
        for name in shared:
            left = self._follow(self._first_column(name, own_sources[:position]), inside)
            right = self._follow(right_columns.get(name), inside)
            if left and right:
                self._add_equality(left, right)

    def _first_column(self, name: str, candidates: list[exp.Expr]) -> ColumnOrigin | None:
        for source in candidates:
            if origin := self._scopes.outputs(source).columns.get(name):
                return origin
        return None

    def _add_conditions(self, clause: exp.Expr | None, inside: SourcePath) -> None:
        for condition in conjuncts(clause):
            involved = self.sources_of(condition, inside)
            if isinstance(condition, exp.EQ):
                left = self.column(condition.left, inside)
                right = self.column(condition.right, inside)
                if left and right:
                    self._add_equality(left, right)
                    continue
                column = left or right
                if column and len(list(condition.find_all(exp.Column))) == 1:
                    self.constants.add(column)
            # As in `i.id IN (SELECT min(id) FROM items GROUP BY order_id)`.
            picks_by_subquery = isinstance(condition, exp.EQ | exp.In) and condition.find(exp.Query)
            if len(involved) > 1 or picks_by_subquery:
                self.narrowed.update(involved)

    def _add_equality(self, left: GraphColumn, right: GraphColumn) -> None:
        # In a correlated subquery, one side may belong to a query outside the graph.
        if left.source in self.sources and right.source in self.sources:
            self.equalities += [(left, right), (right, left)]


def _never_repeats(join: exp.Expr) -> bool:
    """Whether a join is of a kind that gives at most one row for each on its left."""
    return isinstance(join, exp.Join) and (join.kind in ("SEMI", "ANTI") or join.method == "ASOF")
