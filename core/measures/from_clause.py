"""What the FROM clause of a query in free SQL reads, and what its joins prove about repeated rows."""

from collections.abc import Collection
from typing import NamedTuple

from sqlglot import exp

from core.measures.tables import Tables
from core.sql.nodes import (
    body_of,
    conjuncts,
    find_cte,
    group_keys,
    is_aggregate,
    list_arg,
    own_nodes,
    source_name,
    sources,
    unwrap,
)
from core.sql.schema import ColumnRef, JoinKey

_SUBTOTALS = (exp.Rollup, exp.Cube, exp.GroupingSets)


class Equality(NamedTuple):
    """A condition `column = value`, from WHERE or from a join."""

    column: exp.Column
    value: exp.Expr
    join: exp.Expr | None


class FromClause:
    """The sources of one SELECT as its author wrote it. Names of sources are in lower case here."""

    def __init__(self, select: exp.Select, tables: Tables) -> None:
        self._select = select
        self._tables = tables
        self.sources = sources(select)
        self.joins = list(list_arg(select, "joins"))
        self.equalities = self._find_equalities()

    def table_of(self, source: exp.Expr) -> str | None:
        """The key of the space's table that a source reads as it is, if it does."""
        if not isinstance(source, exp.Table) or find_cte(source, self._tables.dialect):
            return None
        if source.args.get("pivots") or source.alias_column_names:
            return None
        named = [key for key, table in self._tables.by_key.items() if table.name.lower() == source.name.lower()]
        path = f"{source.db}.{source.name}" if source.db else source.name
        exact = [key for key in named if key.lower() == path.lower()]
        return next(iter(exact or named), None)

    def owner(self, column: exp.Column) -> str:
        """The name of the source that a column belongs to, or "" if that is not sure."""
        if column.table:
            return column.table.lower()
        holders = [source for source in self.sources if column.name.lower() in self._columns_of(source)]
        return _name(holders[0]) if len(holders) == 1 else ""

    def stands_for(self, node: exp.Expr, stored: ColumnRef) -> bool:
        """Whether a node is this stored column."""
        if not isinstance(node, exp.Column) or node.name.lower() != stored.column.lower():
            return False
        return any(_name(each) == self.owner(node) and self.table_of(each) == stored.table for each in self.sources)

    def joined_as(self, child: str, key: JoinKey) -> str | None:
        """The name of the source that the query itself joins to `child` on this key, if there is one."""
        for column, value, join in self.equalities:
            if not isinstance(value, exp.Column) or not self.stands_for(value, key.one):
                continue
            is_reference = self.owner(column) == child.lower() and column.name.lower() == key.many.column.lower()
            # An outer join's other conditions would blank the parent of some rows.
            may_blank = join is not None and join.text("side") and len(conjuncts(join.args.get("on"))) > 1
            if is_reference and not may_blank:
                return next(source_name(each) for each in self.sources if _name(each) == self.owner(value))
        return None

    def joins_that_may_blank(self, source: exp.Expr) -> list[exp.Expr]:
        """The outer joins that can give a row in which all of a source's columns are NULL."""
        is_joined = not any(node is source for join in self.joins for node in join.this.walk())
        found = []
        for join in self.joins:
            side = join.text("side").upper()
            brings_it = any(node is source for node in join.this.walk())
            if (brings_it and side in ("LEFT", "FULL")) or (is_joined and side in ("RIGHT", "FULL")):
                found.append(join)
            is_joined |= brings_it
        return found

    def has_one_value(self, stored: ColumnRef) -> bool:
        """Whether the query sets a column equal to one value for all of its rows."""
        return any(self.stands_for(column, stored) and not self._varies(value) for column, value, _ in self.equalities)

    def source_that_repeats(self, fact: exp.Expr, assumed_unique: set[ColumnRef]) -> str | None:
        """The name of a source that may have several rows for one row of `fact` in a group. None if none may.

        Keys that only the data can prove unique are added to `assumed_unique`.
        """
        if self._select.args.get("laterals"):
            return "a lateral view"
        fixed = {_name(fact)}
        waiting = [source for source in self.sources if source is not fact]
        while found := [source for source in waiting if self._has_one_row(source, fixed, assumed_unique)]:
            fixed |= {_name(source) for source in found}
            waiting = [source for source in waiting if not any(source is each for each in found)]
        if not waiting:
            return None
        return source_name(waiting[0]) or "a subquery"

    def _has_one_row(self, source: exp.Expr, fixed: set[str], assumed_unique: set[ColumnRef]) -> bool:
        """Whether a source has at most one row, given a row of each of the `fixed` ones."""
        name = _name(source)
        settled = set()
        for column, value, _ in self.equalities:
            owners = {self.owner(each) for each in value.find_all(exp.Column)}
            if name and self.owner(column) == name and owners <= fixed - {""}:
                settled.add(column.name.lower())
        table = self.table_of(source)
        if table is None:
            # Such as a list of days, each of which takes a window of rows.
            grouped = [each for each in plain_group_keys(self._select) if isinstance(each, exp.Column)]
            settled |= {each.name.lower() for each in grouped if name and self.owner(each) == name}
            return _is_unique_on(body_of(source, self._tables.dialect), settled)

        for unique in self._tables.by_key[table].unique:
            if {column.lower() for column in unique} <= settled:
                if len(unique) == 1:
                    assumed_unique.add(ColumnRef(table, *unique))  # Not every engine enforces its keys.
                return True
        key = self._tables.key_column(table)
        if key is None or key.column.lower() not in settled:
            return False
        assumed_unique.add(key)
        return True

    def _varies(self, value: exp.Expr) -> bool:
        """Whether a value reads the query's own rows, directly or from inside a subquery."""
        own = {_name(source) for source in self.sources}
        for column in value.find_all(exp.Column):
            if column.parent_select is self._select:
                return True
            inner = {_name(source) for select in value.find_all(exp.Select) for source in sources(select)}
            if column.table.lower() in own - inner:
                return True
        return False

    def _columns_of(self, source: exp.Expr) -> Collection[str]:
        if table := self.table_of(source):
            return [name.lower() for name in self._tables.by_key[table].columns]
        body = body_of(source, self._tables.dialect)
        return [name.lower() for name in body.named_selects] if isinstance(body, exp.Query) else ()

    def _find_equalities(self) -> list[Equality]:
        """Each equality that holds wherever both of its sides have a row, both ways round."""
        where = self._select.args.get("where")
        found = _equalities_in(conjuncts(where.this), None) if where else []
        for join in self.joins:
            of_join = _equalities_in([*conjuncts(join.args.get("on")), *self._tests_of_using(join)], join)
            if join.text("side"):
                # An outer join's conditions say nothing about the tables before it alone.
                of_join = [each for each in of_join if _name(join.this) in self._owners(each)]
            found += of_join
        return found

    def _owners(self, equality: Equality) -> set[str]:
        return {self.owner(column) for column in (equality.column, *equality.value.find_all(exp.Column))}

    def _tests_of_using(self, join: exp.Expr) -> list[exp.Expr]:
        """`USING (id)` as `a.id = b.id`."""
        position = next((number for number, each in enumerate(self.sources) if each is join.this), 0)
        tests: list[exp.Expr] = []
        for name in list_arg(join, "using"):
            earlier = [each for each in self.sources[:position] if name.name.lower() in self._columns_of(each)]
            for source in earlier:
                left = exp.column(name.name, source_name(join.this))
                tests.append(exp.EQ(this=left, expression=exp.column(name.name, source_name(source))))
        return tests


def plain_group_keys(select: exp.Select) -> list[exp.Expr]:
    """What tells all of a SELECT's rows apart. Nothing does if it adds subtotals, as ROLLUP does."""
    return [] if _has_subtotals(select) else group_keys(select)


def _has_subtotals(select: exp.Select) -> bool:
    group = select.args.get("group")
    return group is not None and group.find(*_SUBTOTALS) is not None


def _name(source: exp.Expr) -> str:
    return source_name(source).lower()


def _equalities_in(tests: list[exp.Expr], join: exp.Expr | None) -> list[Equality]:
    found = []
    for test in tests:
        if isinstance(test, exp.EQ):
            left, right = unwrap(test.left), unwrap(test.right)
            if isinstance(left, exp.Column):
                found.append(Equality(left, right, join))
            if isinstance(right, exp.Column):
                found.append(Equality(right, left, join))
    return found


def _is_unique_on(query: exp.Expr | None, columns: set[str]) -> bool:
    """Whether a subquery has at most one row for any values of these columns of its result."""
    select = query.unnest() if isinstance(query, exp.Subquery) else query
    if not isinstance(select, exp.Select) or _has_subtotals(select):
        return False
    keys = group_keys(select)
    if not keys:
        return any(is_aggregate(node) for each in select.expressions for node in own_nodes(each))
    named = [unwrap(each) for each in select.expressions if each.alias_or_name.lower() in columns]
    return all(key in named for key in keys)
