"""Spots totals that a join inflates, from the keys alone.

Start from the tables that an aggregate takes its values from, and follow the join's equalities: another table is
pinned once one of its keys is fixed. One that is left loose, and is known to hold many rows for each of ours,
repeats them. When in doubt, nothing is claimed.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from core.sql.grant import Checked, Grant
from core.sql.schema import JoinKey, UniqueKeys
from core.sql.scopes import (
    ColumnSource,
    Scopes,
    body_of,
    conjuncts,
    output_name,
    own_nodes,
    passes_rows,
    projected,
    source_name,
    sources,
    unwrap,
)
from core.sql.syntax import call_name, is_aggregate

_MAX_RELATIONS = 64
_TOTALS = ("sum", "total", "fsum", "avg", "mean", "favg", "count")
_AVERAGES = ("avg", "mean", "favg")

Path = tuple[int, ...]  # the ids of the sources that lead to a relation; a CTE that is read twice has two


class Ref(NamedTuple):
    relation: Path
    column: str


@dataclass(frozen=True)
class Relation:
    """A table, or a subquery that makes rows of its own."""

    name: str
    is_table: bool
    keys: list[frozenset[str]]
    foreign: frozenset[str] = frozenset()  # columns on the many side of a declared join


@dataclass
class Joined:
    """A FROM clause, with the subqueries that only pass rows through opened up."""

    relations: dict[Path, Relation] = field(default_factory=dict)
    opened: set[Path] = field(default_factory=set)
    equal: list[tuple[Ref, Ref]] = field(default_factory=list)  # in both directions
    constant: set[Ref] = field(default_factory=set)
    narrowed: set[Path] = field(default_factory=set)  # by conditions that may leave one row, for all we know


def double_counted(query: Checked, grant: Grant, unique: UniqueKeys, joins: Collection[JoinKey]) -> str | None:
    """A sentence about the first aggregate whose rows the joins repeat. Each join is many to one."""
    scopes = Scopes(grant)
    for select in query.tree.find_all(exp.Select):
        if totals := [node for node in own_nodes(select) if _is_total(node)]:
            analysis = _Analysis(select, scopes, unique, joins)
            if sentence := next(filter(None, map(analysis.explain, totals)), None):
                return sentence
    return None


def undetermined(select: exp.Select, scopes: Scopes, unique: UniqueKeys, joins: Collection[JoinKey]) -> list[exp.Expr]:
    """The columns that a grouped SELECT shows, although the rows of a group may differ in them."""
    return _Analysis(select, scopes, unique, joins).undetermined(list(map(unwrap, select.expressions)))


def _is_total(node: exp.Expr) -> bool:
    return call_name(node) in _TOTALS and is_aggregate(node) and not node.find(exp.Distinct, exp.Query)


class _Analysis:
    def __init__(self, select: exp.Select, scopes: Scopes, unique: UniqueKeys, joins: Collection[JoinKey]) -> None:
        self.scopes, self.unique, self.joins = scopes, unique, joins
        self.dialect = scopes.grant.dialect
        self.joined = Joined()
        self._open(select, ())
        self.grouped = {ref for node in grouping(select) if (ref := self._ref(node, ()))}

    def explain(self, total: exp.Expr) -> str | None:
        relations = self.joined.relations
        owners = self._owners(total, ())
        if not owners or len(relations) >= _MAX_RELATIONS or any(owner not in relations for owner in owners):
            return None
        pinned = self._pinned(owners, self.grouped)
        repeater = self._repeater(pinned)
        if not repeater or self._is_harmless(total, owners):
            return None
        counted = next((owner for owner in owners if set(owners) <= self._pinned([owner], set())), owners[0])
        return (
            f"{self._show(total)} counts each row of {relations[counted].name} "
            f"once for every matching row of {repeater.name}."
        )

    def undetermined(self, shown: list[exp.Expr]) -> list[exp.Expr]:
        pinned, fixed = self._pinned([], self.grouped), self.grouped | self.joined.constant
        fixed |= {far for near, far in self.joined.equal if near in fixed or near.relation in pinned}
        refs = ((node, self._ref(node, ())) for node in shown)
        return [node for node, ref in refs if ref and ref not in fixed and ref.relation not in pinned]

    def _is_harmless(self, total: exp.Expr, owners: list[Path]) -> bool:
        one_owner_per_group = set(owners) <= self._pinned([], self.grouped)
        if call_name(total) in _AVERAGES:
            return one_owner_per_group
        if call_name(total) == "count" or all(_is_test(column, total) for column in total.find_all(exp.Column)):
            # `count(c.id)` over customers and their orders is a common way to count the orders. It is surely a
            # mistake only when the rows are being counted for something that they belong to.
            parents = self._pinned(owners, set()) - set(owners)
            return not parents or any(ref.relation in owners for ref in self.grouped)
        return False

    def _pinned(self, start: list[Path], fixed: set[Ref]) -> set[Path]:
        """The relations that have at most one row, given a row of each in `start` and the `fixed` columns."""
        pinned, fixed = set(start), fixed | self.joined.constant
        while True:
            before = len(pinned) + len(fixed)
            fixed |= {far for near, far in self.joined.equal if near in fixed or near.relation in pinned}
            pinned |= {
                path
                for path, relation in self.joined.relations.items()
                if any(all(Ref(path, column) in fixed for column in key) for key in relation.keys)
            }
            if len(pinned) + len(fixed) == before:
                return pinned

    def _repeater(self, pinned: set[Path]) -> Relation | None:
        relations = self.joined.relations
        for near, far in self.joined.equal:
            if near.relation not in pinned or far.relation in pinned or far.relation in self.joined.narrowed:
                continue
            one, many = relations[near.relation], relations[far.relation]
            pair = (near.relation, far.relation)
            joined_on = {a.column for a, b in self.joined.equal if (a.relation, b.relation) == pair}
            on_key = any(key <= joined_on for key in one.keys)
            # On several columns that are no key of ours, the match may well be one to one.
            is_many = (on_key and many.keys) or (far.column in many.foreign and (on_key or len(joined_on) == 1))
            if many.is_table and is_many:
                return many
        return None

    def _open(self, select: exp.Select, prefix: Path) -> None:
        joins = select.args.get("joins") or ()
        # Semi, anti and as-of joins never repeat a row.
        single = {id(join.this) for join in joins if join.kind in ("SEMI", "ANTI") or join.method == "ASOF"}
        read = sources(select)
        for source in read:
            path = (*prefix, id(source))
            body = body_of(source, self.dialect)
            body = body.unnest() if body and not source.args.get("pivots") else None
            room = len(self.joined.relations) + len(self.joined.opened) < _MAX_RELATIONS and id(source) not in prefix
            if room and isinstance(body, exp.Select) and passes_rows(body) and id(source) not in single:
                self.joined.opened.add(path)
                self._open(body, path)
            else:
                self.joined.relations[path] = self._relation(source, body)
            if id(source) in single:
                self.joined.narrowed.add(path)
        for node in own_nodes(select):
            if isinstance(node, exp.Join):
                self._note_shared_columns(node, read, prefix)
                self._note_conditions(node.args.get("on"), prefix)
        if where := select.args.get("where"):
            self._note_conditions(where.this, prefix)

    def _relation(self, source: exp.Expr, body: exp.Expr | None) -> Relation:
        if table := self.scopes.table_key(source):
            keys = [
                *self.unique.get(table, ()),
                *((join.one.column,) for join in self.joins if join.one.table == table),
            ]
            foreign = frozenset(join.many.column.lower() for join in self.joins if join.many.table == table)
            return Relation(table, True, [frozenset(map(str.lower, key)) for key in keys if key], foreign)
        name = (source.name if isinstance(source, exp.Table) else source_name(source)) or "the subquery"
        if not isinstance(body, exp.Select) or not (grouped := grouping(body)):
            return Relation(name, False, [])
        names = {unwrap(projection): output_name(projection).lower() for projection in body.expressions}
        return Relation(name, False, [frozenset(names.get(node, "") for node in grouped)])

    def _note_shared_columns(self, join: exp.Join, read: list[exp.Expr], prefix: Path) -> None:
        at = next((at for at, source in enumerate(read) if source is join.this), None)
        if at is None:
            return
        right = self.scopes.outputs(join.this).columns
        names = right if join.method == "NATURAL" else [name.name.lower() for name in join.args.get("using") or ()]
        for name in names:
            left = (self.scopes.outputs(source).columns.get(name) for source in read[:at])
            self._note_equal(
                self._follow(next(filter(None, left), None), prefix), self._follow(right.get(name), prefix)
            )

    def _note_conditions(self, clause: exp.Expr | None, prefix: Path) -> None:
        for condition in conjuncts(clause):
            owners = set(self._owners(condition, prefix))
            if isinstance(condition, exp.EQ):
                left, right = self._ref(condition.left, prefix), self._ref(condition.right, prefix)
                if left and right:
                    self._note_equal(left, right)
                    continue
                if (ref := left or right) and len(list(condition.find_all(exp.Column))) == 1:
                    self.joined.constant.add(ref)
            picks_one = isinstance(condition, exp.EQ | exp.In) and condition.find(exp.Query)
            if len(owners) > 1 or picks_one:
                self.joined.narrowed |= owners

    def _note_equal(self, left: Ref | None, right: Ref | None) -> None:
        if left and right and left.relation in self.joined.relations and right.relation in self.joined.relations:
            self.joined.equal += [(left, right), (right, left)]

    def _ref(self, node: exp.Expr, prefix: Path) -> Ref | None:
        node = unwrap(node)
        return self._follow(self.scopes.origin(node), prefix) if isinstance(node, exp.Column) else None

    def _follow(self, origin: ColumnSource | None, path: Path) -> Ref | None:
        for step in origin.path if origin else ():
            path = (*path, id(step.source))
            if path not in self.joined.opened:
                return Ref(path, step.column)
        return None

    def _owners(self, node: exp.Expr, prefix: Path) -> list[Path]:
        """The relations that an expression's columns come from, with an empty path for any that are unknown."""
        owners: dict[Path, None] = {}
        pending, seen = [(node, prefix)], set()
        for expression, path in pending:
            for column in own_nodes(expression):
                if not isinstance(column, exp.Column) or (id(column), path) in seen:
                    continue
                seen.add((id(column), path))
                origin = self.scopes.origin(column)
                ref = self._follow(origin, path)
                if not ref and origin and origin.computed:
                    pending.append((origin.computed, (*path, *(id(step.source) for step in origin.path))))
                else:
                    owners[ref.relation if ref else ()] = None
        return list(owners)

    def _show(self, total: exp.Expr) -> str:
        """The aggregate with tables in place of their aliases."""
        shown = total.copy()
        for column, copy in zip(total.find_all(exp.Column), list(shown.find_all(exp.Column)), strict=True):
            if stored := self.scopes.stored(column):
                copy.replace(exp.Var(this=".".join(stored)))
        return shown.sql(self.dialect, normalize_functions="lower")


def grouping(select: exp.Select) -> list[exp.Expr]:
    """The expressions that tell a SELECT's rows apart, with positions and aliases looked up."""
    values = [unwrap(projection) for projection in select.expressions]
    group = select.args.get("group")
    if not group:
        return values if select.args.get("distinct") else []
    if group.args.get("all"):
        return [value for value in values if not value.find(exp.AggFunc)]
    return [projected(node, select) for node in group.expressions]


def _is_test(column: exp.Expr, total: exp.Expr) -> bool:
    """Whether the column only decides if a row counts, as in `sum(CASE WHEN status = 'paid' THEN 1 END)`."""
    node: exp.Expr | None = column
    while node and node is not total:
        if isinstance(node, exp.Predicate) or (isinstance(node.parent, exp.If) and node.arg_key == "this"):
            return True
        node = node.parent
    return False
