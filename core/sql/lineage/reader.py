"""Follows a query from its result back to the stored columns that it reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from core.sql.dialects import AGGREGATES, DIALECTS, RESHAPING
from core.sql.lineage.columns import (
    UNKNOWN_COLUMNS,
    ColumnRefs,
    TracedColumn,
    TracedTable,
    all_reads,
    side_by_side,
    union_by_name,
    union_by_position,
)
from core.sql.lineage.namespace import NamedSource, Namespace
from core.sql.nodes import (
    call_name,
    find_cte,
    has_only,
    is_several_columns,
    list_arg,
    output_name,
    source_name,
    unwrap,
)
from core.sql.schema import ColumnRef

# In a select list these make several rows of one, so their arguments decide how many there are.
_ROW_MAKERS = (RESHAPING - AGGREGATES) | {"generate_series", "regexp_matches"}
# In these, `*` leaves a column of USING in its place. Standard SQL moves it to the front.
_KEEP_SHARED_IN_PLACE = ("duckdb", "sqlite")
_QUERIES = (exp.Select, exp.SetOperation, exp.Subquery, exp.Values, exp.Pivot)


class Untraceable(Exception):
    """The SQL does not show what it reads. The message completes "because ..."."""


class LineageReader:
    """Traces one query.

        SELECT id, upper(card) AS ref FROM customers WHERE region = 'N'

    Here `read` gives a column `ref` that reads customers.card, and `deciding` then holds
    customers.region. `stored` gives the columns of each stored table that the query names.
    """

    def __init__(self, dialect: str, stored: Callable[[exp.Table], TracedTable]) -> None:
        self.deciding: set[ColumnRef] = set()  # what picks, groups or orders rows, at any depth
        self._dialect = dialect
        self._stored = stored
        # These go by the `id()` of a node.
        self._traced_ctes: dict[int, TracedTable] = {}
        self._names_around_ctes: dict[int, Namespace | None] = {}
        self._unfinished_ctes: set[int] = set()
        self._recursive_ctes: set[int] = set()
        self._traced_sources: set[int] = set()

    def read(self, query: exp.Expr) -> TracedTable:
        """The query's columns, each with what it reads. Raises `Untraceable` if that is unknown."""
        result = self._trace_query(query, None)
        for table in query.find_all(exp.Table):
            if id(table) not in self._traced_sources:
                raise _cannot_follow(table)  # It stands in a clause that we do not know.
        return result

    def _trace_query(self, query: exp.Expr, outer: Namespace | None) -> TracedTable:
        with_clause = query.args.get("with_")
        ctes = with_clause.expressions if with_clause else []
        self._names_around_ctes |= {id(cte): outer for cte in ctes}
        for cte in ctes:
            self._trace_cte(cte)

        if isinstance(query, exp.Select):
            return self._trace_select(query, outer)
        if isinstance(query, exp.SetOperation):
            result = self._trace_set_operation(query, outer)
        elif isinstance(query, exp.Subquery):
            result = self._trace_query(query.this, outer)
        elif isinstance(query, exp.Values):
            result = self._trace_values(query, outer)
        else:
            raise _cannot_follow(query)

        # An ORDER BY after a union may use the names of any of its parts.
        unsure = TracedTable(tuple(replace(column, is_name_sure=False) for column in result.columns))
        clauses = _parts(query, "order", "limit", "offset", "where")
        self._note_deciding(clauses, Namespace(outer, [NamedSource("", unsure)]), result)
        return result

    def _trace_cte(self, cte: exp.CTE) -> TracedTable:
        if id(cte) in self._unfinished_ctes:
            self._recursive_ctes.add(id(cte))
            return UNKNOWN_COLUMNS
        if id(cte) not in self._traced_ctes:
            self._unfinished_ctes.add(id(cte))
            result = self._trace_query(cte.this, self._names_around_ctes[id(cte)])
            self._unfinished_ctes.remove(id(cte))
            if id(cte) in self._recursive_ctes:
                # Any of its columns can feed any other, and decide when the recursion stops.
                self.deciding |= result.reads
            self._traced_ctes[id(cte)] = result.renamed(cte.alias_column_names)
        return self._traced_ctes[id(cte)]

    def _trace_set_operation(self, query: exp.SetOperation, outer: Namespace | None) -> TracedTable:
        left = self._trace_query(query.this, outer)
        right = self._trace_query(query.expression, outer)
        keeps_every_row = isinstance(query, exp.Union) and not query.args.get("distinct")
        if not keeps_every_row:
            self.deciding |= left.reads | right.reads
        if query.args.get("by_name"):
            return union_by_name(left, right)
        return union_by_position(left, right)

    def _trace_values(self, values: exp.Values, outer: Namespace | None) -> TracedTable:
        for row in values.expressions:
            self.deciding |= self._reads(row, Namespace(outer))
        return UNKNOWN_COLUMNS

    def _trace_select(self, select: exp.Select, outer: Namespace | None) -> TracedTable:
        names = Namespace(outer)
        joined = TracedTable(())
        if from_clause := select.args.get("from_"):
            first = self._add_source(from_clause.this, names)
            joined = self._add_joins(first, select, names)
        projections = [self._trace_projection(each, joined, names) for each in select.expressions]
        result = side_by_side(*projections)

        # These are read last, since SQLite lets them use aliases and the tables to their right.
        for part in names.from_clause_parts:
            self.deciding |= self._reads(part, replace(names, shadows_outer=False))
        other_clauses = select.args.keys() - {"expressions", "from_", "joins", "with_"}
        self._note_deciding(_parts(select, *other_clauses), names, result)
        return result

    def _note_deciding(self, clauses: Iterable[exp.Expr], names: Namespace, result: TracedTable) -> None:
        """Add what clauses such as WHERE and ORDER BY read to `deciding`."""
        for clause in clauses:
            self.deciding |= self._reads(clause, names)
            if isinstance(clause, exp.Group | exp.Order | exp.Distinct):
                self.deciding |= _reads_by_position(clause, result)

    def _trace_projection(self, projection: exp.Expr, joined: TracedTable, names: Namespace) -> TracedTable:
        """The column or columns that one item of a select list gives. `joined` is what `*` means."""
        value = unwrap(projection)
        if isinstance(value, exp.Star):
            return self._trace_star(value, joined, names)
        if isinstance(value, exp.Column) and isinstance(value.this, exp.Star):
            meant = names.tables_called(value.table)
            if len(meant) == 1:
                return self._trace_star(value.this, meant[0], names)

        reads = self._reads(value, names)
        makes_rows = any(self._makes_rows(node) for node in value.walk())
        if makes_rows:
            self.deciding |= reads
        outside_subqueries = list(value.walk(prune=_is_query))
        if self._dialect == "sqlite":
            # It takes the other columns from the row that has the lowest or the highest value.
            extremes = [node for node in outside_subqueries if isinstance(node, exp.Min | exp.Max)]
            self.deciding |= all_reads(self._reads(extreme, names) for extreme in extremes)

        name = output_name(projection)
        may_be_several = makes_rows or any(map(is_several_columns, outside_subqueries))
        column = TracedColumn(name, reads, is_name_sure=bool(name) and not may_be_several)
        if isinstance(projection, exp.Alias):
            names.aliases.append(column)
        return TracedTable((column,), may_be_wider=may_be_several)

    def _makes_rows(self, node: exp.Expr) -> bool:
        features = DIALECTS[self._dialect]
        name = call_name(node)
        only_gives_rows = name in features.table_functions and name not in features.functions
        return isinstance(node, exp.Unnest) or name in _ROW_MAKERS or only_gives_rows

    def _trace_star(self, star: exp.Star, table: TracedTable, names: Namespace) -> TracedTable:
        """The table's columns after a star's EXCLUDE, REPLACE and RENAME."""
        if not has_only(star, "except_", "replace", "rename"):
            raise _cannot_follow(star)
        kept = list(table.columns)
        for excluded in star.args.get("except_") or ():
            if excluded.table and len(table.named(excluded.name)) > 1:
                # Of several namesakes, `EXCLUDE (c.id)` drops only one.
                return self._replace_and_rename(star, table, names).blurred()
            kept = [column for column in kept if column.name.lower() != excluded.name.lower()]
        return self._replace_and_rename(star, table.with_columns(kept), names)

    def _replace_and_rename(self, star: exp.Star, table: TracedTable, names: Namespace) -> TracedTable:
        new_reads = {each.alias.lower(): self._reads(each.this, names) for each in list_arg(star, "replace")}
        new_names = {each.this.name.lower(): each.alias for each in list_arg(star, "rename")}
        if any(len(table.named(name)) != 1 for name in (*new_reads, *new_names)):
            raise _cannot_follow(star)
        columns = []
        for old in table.columns:
            name = new_names.get(old.name.lower(), old.name)
            reads = new_reads.get(old.name.lower(), old.reads)
            columns.append(TracedColumn(name, reads, old.is_name_sure))
        names.aliases += [column for column in columns if column not in table.columns]
        return table.with_columns(columns)

    def _add_source(self, source: exp.Expr, names: Namespace) -> TracedTable:
        """Add an item of a FROM clause to the names, and return the columns that it gives to `*`."""
        table = self._trace_source(source, names)
        pivots = list_arg(source, "pivots")
        if pivots:
            # A pivot groups by every column that it does not name.
            self.deciding |= table.reads
            for pivot in pivots:
                self.deciding |= all_reads(self._reads(part, names) for part in pivot.iter_expressions())
            table = UNKNOWN_COLUMNS
        table = table.renamed(source.alias_column_names)
        if source.alias or pivots or not _is_only_brackets(source):
            names.sources.append(NamedSource(source_name(source), table))
        return self._add_joins(table, source, names)

    def _trace_source(self, source: exp.Expr, names: Namespace) -> TracedTable:
        """The columns of an item of a FROM clause, before its pivots, alias and joins."""
        self._traced_sources.add(id(source))
        if isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier):
            cte = find_cte(source, self._dialect)
            return self._trace_cte(cte) if cte else self._stored(source)
        if _is_only_brackets(source):
            return self._add_source(source.this, names)

        earlier_sources = Namespace(names.outer, list(names.sources), shadows_outer=False)
        if isinstance(source, _QUERIES):
            return self._trace_query(source, earlier_sources)
        if isinstance(source, exp.Lateral) and isinstance(source.this, _QUERIES):
            return self._trace_query(source.this, earlier_sources)

        if isinstance(source, exp.Unnest):
            names.from_clause_parts += source.expressions
        elif isinstance(source, exp.Table | exp.Lateral) and isinstance(source.this, exp.Func | exp.Dot):
            names.from_clause_parts.append(source.this)
        else:
            raise _cannot_follow(source)
        return UNKNOWN_COLUMNS

    def _add_joins(self, left: TracedTable, owner: exp.Expr, names: Namespace) -> TracedTable:
        """Add the joins of a SELECT or of a source, and return the columns that `*` then means."""
        for join in owner.args.get("joins") or ():
            right = self._add_source(join.this, names)
            names.from_clause_parts += _parts(join, *(join.args.keys() - {"this", "using"}))
            if join.method == "NATURAL":
                shared = [column.name for column in left.columns if right.named(column.name)]
                if left.may_be_wider or right.may_be_wider:
                    self.deciding |= left.reads | right.reads
            else:
                shared = [name.name for name in list_arg(join, "using")]
            for name in shared:
                self.deciding |= left.reads_by_name(name) | right.reads_by_name(name)
            if join.kind not in ("SEMI", "ANTI"):
                left = self._joined(left, right, shared)
        return left

    def _joined(self, left: TracedTable, right: TracedTable, shared: Sequence[str]) -> TracedTable:
        """The columns of `left JOIN right USING (shared)`."""
        if self._dialect not in _KEEP_SHARED_IN_PLACE:
            in_front = [column for name in shared for column in left.named(name)]
            others = [column for column in left.columns if column not in in_front]
            left = left.with_columns(in_front + others)
        folded = {name.lower() for name in shared}
        unshared = [column for column in right.columns if column.name.lower() not in folded]
        return side_by_side(left, right.with_columns(unshared))

    def _reads(self, expression: exp.Expr, names: Namespace) -> ColumnRefs:
        """The stored columns that an expression's value may be made from."""
        reads: set[ColumnRef] = set()
        for node in expression.walk(prune=lambda node: isinstance(node, exp.Column) or _is_query(node)):
            if _is_query(node):
                result = self._trace_query(node, names)
                if not isinstance(node.parent, exp.Exists):
                    reads |= result.reads
            elif isinstance(node, exp.Column):
                qualifiers = [part for part in (node.catalog, node.db, node.table) if part]
                reads |= names.look_up([*qualifiers, node.name])
            elif isinstance(node, exp.Identifier | exp.Var):
                # sqlglot leaves a column as a bare name in `card.lower()` and `card -> path`.
                reads |= names.look_up([node.name])
            elif isinstance(node, exp.PositionalColumn) or is_several_columns(node):
                reads |= names.reads
            elif self._is_in_table(node):
                raise _cannot_follow(node)
        return frozenset(reads)

    def _is_in_table(self, node: exp.Expr) -> bool:
        """Whether this is `x IN orders`, which reads a table without a FROM."""
        has_bare_name = isinstance(node, exp.In) and bool(node.args.get("field"))
        return has_bare_name and DIALECTS[self._dialect].in_takes_table


def _reads_by_position(clause: exp.Expr, result: TracedTable) -> ColumnRefs:
    """What `GROUP BY 2`, `ORDER BY ALL` or a plain DISTINCT reads of the select list."""
    is_plain_distinct = isinstance(clause, exp.Distinct) and not clause.args.get("on")
    has_word_all = any(word.name.upper() == "ALL" for word in clause.find_all(exp.Var))
    if is_plain_distinct or has_word_all or clause.args.get("all"):
        return result.reads
    items = clause.walk(prune=_is_computed)
    positions = [int(node.name) for node in items if isinstance(node, exp.Literal) and node.is_int]
    return all_reads(result.reads_at(position - 1) for position in positions)


def _is_computed(node: exp.Expr) -> bool:
    """Whether a number inside the node is a value, and not a position."""
    return isinstance(node, exp.Func | exp.Binary) and not isinstance(node, exp.Collate)


def _is_query(node: exp.Expr) -> bool:
    return isinstance(node, _QUERIES)


def _is_only_brackets(source: exp.Expr) -> bool:
    """Whether an item of FROM is like `(a JOIN b ON ...)`, and no query of its own."""
    if not isinstance(source, exp.Subquery):
        return False
    if not isinstance(source.this, exp.Table | exp.Subquery | exp.Unnest):
        return False
    parts = {child.arg_key for child in source.iter_expressions()}
    return parts <= {"this", "alias", "joins", "pivots"}


def _parts(node: exp.Expr, *names: str) -> Iterator[exp.Expr]:
    """The node's children under these names."""
    return (child for child in node.iter_expressions() if child.arg_key in names)


def _cannot_follow(node: exp.Expr) -> Untraceable:
    return Untraceable(f"its SQL has a part that cannot be followed ({node.key.upper()})")
