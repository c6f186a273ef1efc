"""Works out which stored columns each column of a view is made from.

It errs towards too many: a name that could mean two columns reads both. What it cannot follow, it refuses.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from sqlglot import exp

from core.sql.dialects import AGGREGATES, DIALECTS, RESHAPING
from core.sql.relations import (
    UNKNOWN_COLUMNS,
    Output,
    Reads,
    Relation,
    all_reads,
    blurred,
    reads_by_name,
    side_by_side,
    union_by_name,
    with_names,
)
from core.sql.schema import ColumnRef
from core.sql.scopes import find_cte, output_name, source_name, unwrap
from core.sql.syntax import call_name

# In a select list, these make several rows of one, so their arguments decide how many rows there are.
_ROW_MAKERS = (RESHAPING - AGGREGATES) | {"generate_series", "regexp_matches"}
# In these, `*` over a join with USING leaves the shared column in its place. Standard SQL moves it to the front.
_KEEP_SHARED_IN_PLACE = ("duckdb", "sqlite")
_QUERIES = (exp.Select, exp.SetOperation, exp.Subquery, exp.Values, exp.Pivot)


class Untraceable(Exception):
    """Nobody can tell from the SQL what it reads. The message completes "because ..."."""


class _Source(NamedTuple):
    name: str
    relation: Relation

    def is_called(self, name: str) -> bool:
        return self.name.lower() == name.lower()


@dataclass
class _Scope:
    """What the names in one SELECT can mean."""

    outer: "_Scope | None"
    sources: list[_Source] = field(default_factory=list)
    aliases: list[Output] = field(default_factory=list)
    from_clause_parts: list[exp.Expr] = field(default_factory=list)  # join conditions and table functions
    shadows_outer: bool = True  # Engines differ on whether a subquery in FROM sees the items before it.

    @property
    def reads(self) -> Reads:
        return all_reads(source.relation.reads for source in self.sources)


class LineageReader:
    """Reads one query.

    For `SELECT id, upper(card) AS ref FROM customers WHERE region = 'N'`, `read` gives an output `ref` that reads
    customers.card, and `deciding` then holds customers.region.
    """

    def __init__(self, dialect: str, stored: Callable[[exp.Table], Relation]) -> None:
        self._dialect, self._stored = dialect, stored
        self.deciding: set[ColumnRef] = set()  # what picks, groups or orders rows, at any depth
        self._ctes: dict[int, Relation] = {}
        self._cte_scopes: dict[int, _Scope | None] = {}
        self._unfinished_ctes: set[int] = set()
        self._recursive_ctes: set[int] = set()
        self._tables_read: set[int] = set()

    def read(self, query: exp.Expr) -> Relation:
        relation = self._query(query, None)
        for table in query.find_all(exp.Table):
            if id(table) not in self._tables_read:
                raise _cannot_follow(table)
        return relation

    def _query(self, query: exp.Expr, outer: _Scope | None) -> Relation:
        clause = query.args.get("with_")
        ctes = clause.expressions if clause else []
        self._cte_scopes |= {id(cte): outer for cte in ctes}
        for cte in ctes:
            self._cte(cte)
        if isinstance(query, exp.Select):
            return self._select(query, outer)
        if isinstance(query, exp.SetOperation):
            relation = self._set_operation(query, outer)
        elif isinstance(query, exp.Subquery):
            relation = self._query(query.this, outer)
        elif isinstance(query, exp.Values):
            relation = self._values(query, outer)
        else:
            raise _cannot_follow(query)
        # An ORDER BY after a union may use the names of any of its parts.
        unsure = Relation(tuple(replace(output, is_name_sure=False) for output in relation.outputs))
        clauses = _parts(query, "order", "limit", "offset", "where")
        self._decide_by(clauses, _Scope(outer, [_Source("", unsure)]), relation)
        return relation

    def _cte(self, cte: exp.CTE) -> Relation:
        if id(cte) in self._unfinished_ctes:
            self._recursive_ctes.add(id(cte))
            return UNKNOWN_COLUMNS
        if id(cte) not in self._ctes:
            self._unfinished_ctes.add(id(cte))
            relation = self._query(cte.this, self._cte_scopes[id(cte)])
            self._unfinished_ctes.remove(id(cte))
            if id(cte) in self._recursive_ctes:
                # Any of its columns can feed any other, and decide when the recursion stops.
                self.deciding |= relation.reads
            self._ctes[id(cte)] = with_names(relation, cte.alias_column_names)
        return self._ctes[id(cte)]

    def _set_operation(self, query: exp.SetOperation, outer: _Scope | None) -> Relation:
        left, right = self._query(query.this, outer), self._query(query.expression, outer)
        keeps_every_row = isinstance(query, exp.Union) and not query.args.get("distinct")
        if not keeps_every_row:
            self.deciding |= left.reads | right.reads
        if query.args.get("by_name"):
            return union_by_name(left, right)
        outputs = [
            replace(output, reads=output.reads | (right.reads if left.may_be_wider else right.reads_at(position)))
            for position, output in enumerate(left.outputs)
        ]
        return Relation(tuple(outputs), left.may_be_wider)

    def _values(self, values: exp.Values, outer: _Scope | None) -> Relation:
        for row in values.expressions:
            self.deciding |= self._reads(row, _Scope(outer))
        return UNKNOWN_COLUMNS

    def _select(self, select: exp.Select, outer: _Scope | None) -> Relation:
        scope = _Scope(outer)
        joined = Relation(())
        if start := select.args.get("from_"):
            joined = self._with_joins(self._item(start.this, scope), select, scope)
        parts = [self._projection(projection, joined, scope) for projection in select.expressions]
        relation = side_by_side(*parts)
        # These are read last, since SQLite lets them use aliases and the tables to their right.
        for part in scope.from_clause_parts:
            self.deciding |= self._reads(part, replace(scope, shadows_outer=False))
        others = select.args.keys() - {"expressions", "from_", "joins", "with_"}
        self._decide_by(_parts(select, *others), scope, relation)
        return relation

    def _decide_by(self, clauses: Iterable[exp.Expr], scope: _Scope, selected: Relation) -> None:
        for clause in clauses:
            self.deciding |= self._reads(clause, scope)
            if isinstance(clause, exp.Group | exp.Order | exp.Distinct):
                self.deciding |= _read_by_position(clause, selected)

    def _projection(self, projection: exp.Expr, joined: Relation, scope: _Scope) -> Relation:
        value = unwrap(projection)
        if isinstance(value, exp.Star):
            return self._star(value, joined, scope)
        if isinstance(value, exp.Column) and isinstance(value.this, exp.Star):
            meant = [source for source in scope.sources if source.is_called(value.table)]
            if len(meant) == 1:
                return self._star(value.this, meant[0].relation, scope)
        reads = self._reads(value, scope)
        makes_rows = any(self._makes_rows(node) for node in value.walk())
        if makes_rows:
            self.deciding |= reads
        if self._dialect == "sqlite":
            # It takes the other columns from the row that has the lowest or the highest value.
            extremes = [node for node in value.walk(prune=_is_query) if isinstance(node, exp.Min | exp.Max)]
            self.deciding |= all_reads(self._reads(extreme, scope) for extreme in extremes)
        name = output_name(projection)
        may_be_several = makes_rows or any(_is_several_columns(node) for node in value.walk(prune=_is_query))
        output = Output(name, reads, is_name_sure=bool(name) and not may_be_several)
        if isinstance(projection, exp.Alias):
            scope.aliases.append(output)
        return Relation((output,), may_be_several)

    def _makes_rows(self, node: exp.Expr) -> bool:
        facts, name = DIALECTS[self._dialect], call_name(node)
        only_gives_rows = name in facts.table_functions and name not in facts.functions
        return isinstance(node, exp.Unnest) or name in _ROW_MAKERS or only_gives_rows

    def _star(self, star: exp.Star, relation: Relation, scope: _Scope) -> Relation:
        if any(value for part, value in star.args.items() if part not in ("except_", "replace", "rename")):
            raise _cannot_follow(star)
        outputs = list(relation.outputs)
        for column in star.args.get("except_") or ():
            # Of several namesakes, `EXCLUDE (c.id)` drops only one.
            if column.table and len(relation.named(column.name)) > 1:
                return blurred(self._replaced(star, relation, scope))
            outputs = [output for output in outputs if output.name.lower() != column.name.lower()]
        return self._replaced(star, replace(relation, outputs=tuple(outputs)), scope)

    def _replaced(self, star: exp.Star, relation: Relation, scope: _Scope) -> Relation:
        """The relation after a star's REPLACE and RENAME."""
        values = {alias.alias.lower(): self._reads(alias.this, scope) for alias in star.args.get("replace") or ()}
        names = {alias.this.name.lower(): alias.alias for alias in star.args.get("rename") or ()}
        if any(len(relation.named(name)) != 1 for name in (*values, *names)):
            raise _cannot_follow(star)
        outputs = [
            Output(names.get(old.name.lower(), old.name), values.get(old.name.lower(), old.reads), old.is_name_sure)
            for old in relation.outputs
        ]
        scope.aliases += [output for output in outputs if output not in relation.outputs]
        return replace(relation, outputs=tuple(outputs))

    def _item(self, item: exp.Expr, scope: _Scope) -> Relation:
        """Add an item of a FROM clause to the scope, and return the columns that it gives to `*`."""
        relation = self._item_alone(item, scope)
        if pivots := item.args.get("pivots"):
            # A pivot groups by every column that it does not name.
            self.deciding |= relation.reads
            for pivot in pivots:
                self.deciding |= all_reads(self._reads(part, scope) for part in pivot.iter_expressions())
            relation = UNKNOWN_COLUMNS
        relation = with_names(relation, item.alias_column_names)
        if item.alias or pivots or not _only_brackets(item):
            scope.sources.append(_Source(source_name(item), relation))
        return self._with_joins(relation, item, scope)

    def _item_alone(self, item: exp.Expr, scope: _Scope) -> Relation:
        beside = _Scope(scope.outer, list(scope.sources), shadows_outer=False)
        self._tables_read.add(id(item))
        if isinstance(item, exp.Table) and isinstance(item.this, exp.Identifier):
            cte = find_cte(item, self._dialect)
            return self._cte(cte) if cte else self._stored(item)
        if _only_brackets(item):
            return self._item(item.this, scope)
        if isinstance(item, _QUERIES):
            return self._query(item, beside)
        if isinstance(item, exp.Lateral) and isinstance(item.this, _QUERIES):
            return self._query(item.this, beside)
        if isinstance(item, exp.Unnest):
            calls = item.expressions
        elif isinstance(item, exp.Table | exp.Lateral) and isinstance(item.this, exp.Func | exp.Dot):
            calls = [item.this]
        else:
            raise _cannot_follow(item)
        scope.from_clause_parts += calls
        return UNKNOWN_COLUMNS

    def _with_joins(self, left: Relation, holder: exp.Expr, scope: _Scope) -> Relation:
        for join in holder.args.get("joins") or ():
            right = self._item(join.this, scope)
            scope.from_clause_parts += _parts(join, *(join.args.keys() - {"this", "using"}))
            shared = [name.name for name in join.args.get("using") or ()]
            if join.method == "NATURAL":
                shared = [output.name for output in left.outputs if right.named(output.name)]
                if left.may_be_wider or right.may_be_wider:
                    self.deciding |= left.reads | right.reads
            for name in shared:
                self.deciding |= reads_by_name(name, left) | reads_by_name(name, right)
            if join.kind not in ("SEMI", "ANTI"):
                left = self._joined(left, right, shared)
        return left

    def _joined(self, left: Relation, right: Relation, shared: Sequence[str]) -> Relation:
        """The columns of `left JOIN right USING (shared)`."""
        in_front = [output for name in shared for output in left.named(name)]
        if self._dialect not in _KEEP_SHARED_IN_PLACE:
            left = replace(left, outputs=(*in_front, *(output for output in left.outputs if output not in in_front)))
        folded = {name.lower() for name in shared}
        right = replace(right, outputs=tuple(output for output in right.outputs if output.name.lower() not in folded))
        return side_by_side(left, right)

    def _reads(self, expression: exp.Expr, scope: _Scope) -> Reads:
        reads: set[ColumnRef] = set()
        for node in expression.walk(prune=lambda node: isinstance(node, exp.Column) or _is_query(node)):
            if _is_query(node):
                selected = self._query(node, scope)
                if not isinstance(node.parent, exp.Exists):
                    reads |= selected.reads
            elif isinstance(node, exp.Column):
                qualifiers = filter(None, (node.catalog, node.db, node.table))
                reads |= _look_up([*qualifiers, node.name], scope)
            elif isinstance(node, exp.Identifier | exp.Var):
                # sqlglot leaves a column as a bare name in `card.lower()` and `card -> path`.
                reads |= _look_up([node.name], scope)
            elif isinstance(node, exp.PositionalColumn) or _is_several_columns(node):
                reads |= scope.reads
            elif isinstance(node, exp.In) and node.args.get("field") and DIALECTS[self._dialect].in_takes_table:
                raise _cannot_follow(node)
        return frozenset(reads)


def _look_up(parts: Sequence[str], innermost: _Scope) -> Reads:
    """All that `card`, `c.card`, `main.c.card`, `address.city`, `c.*` or the whole row `c` may mean."""
    reads: set[ColumnRef] = set()
    scope: _Scope | None = innermost
    while scope:
        reads |= _look_up_in(parts, scope)
        if scope.shadows_outer and any(_surely_has(source, parts) for source in scope.sources):
            break
        scope = scope.outer
    return frozenset(reads)


def _look_up_in(parts: Sequence[str], scope: _Scope) -> Reads:
    relations = [Relation(tuple(scope.aliases)), *(source.relation for source in scope.sources)]
    if len(parts) == 1:
        reads = all_reads(reads_by_name(parts[0], relation) for relation in relations)
        if any(source.relation.named(parts[0]) for source in scope.sources):
            return reads
        return reads.union(*(source.relation.reads for source in scope.sources if source.is_called(parts[0])))
    qualified = [
        reads_by_name(column, source.relation) if source.relation.named(column) else source.relation.reads
        for qualifier, column in pairwise(parts)
        for source in scope.sources
        if source.is_called(qualifier)
    ]
    # Or else the first part is a column, and the others are its fields.
    if qualified:
        return all_reads([*qualified, *(output.reads for relation in relations for output in relation.named(parts[0]))])
    return all_reads(reads_by_name(parts[0], relation) for relation in relations)


def _surely_has(source: _Source, parts: Sequence[str]) -> bool:
    *qualifier, column = parts
    return qualifier in ([], [source.name]) and any(output.name == column for output in source.relation.outputs)


def _read_by_position(clause: exp.Expr, selected: Relation) -> Reads:
    """What `GROUP BY 2`, `ORDER BY ALL` or a plain DISTINCT reads of the select list."""
    is_plain_distinct = isinstance(clause, exp.Distinct) and not clause.args.get("on")
    says_all = clause.args.get("all") or any(word.name.upper() == "ALL" for word in clause.find_all(exp.Var))
    if is_plain_distinct or says_all:
        return selected.reads
    numbers = [node for node in clause.walk(prune=_is_computed) if isinstance(node, exp.Literal) and node.is_int]
    return all_reads(selected.reads_at(int(number.name) - 1) for number in numbers)


def _is_computed(node: exp.Expr) -> bool:
    return isinstance(node, exp.Func | exp.Binary) and not isinstance(node, exp.Collate)


def _is_query(node: exp.Expr) -> bool:
    return isinstance(node, _QUERIES)


def _only_brackets(item: exp.Expr) -> bool:
    """Whether an item of FROM is like `(a JOIN b ON ...)`, and no query of its own."""
    if not isinstance(item, exp.Subquery) or not isinstance(item.this, exp.Table | exp.Subquery | exp.Unnest):
        return False
    return all(child.arg_key in ("this", "alias", "joins", "pivots") for child in item.iter_expressions())


def _is_several_columns(node: exp.Expr) -> bool:
    return isinstance(node, exp.Columns) or (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count))


def _parts(node: exp.Expr, *names: str) -> Iterator[exp.Expr]:
    return (child for child in node.iter_expressions() if child.arg_key in names)


def _cannot_follow(node: exp.Expr) -> Untraceable:
    return Untraceable(f"its SQL has a part that cannot be followed ({node.key.upper()})")
