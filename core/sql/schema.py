"""How the granted tables fit together: their keys, the joins between them, and paths of joins."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from core.sql.grant import Grant
from core.sql.results import Kind

UniqueKeys = Mapping[str, Collection[tuple[str, ...]]]  # each table's unique sets of columns, primary key first

MAX_JOINS_IN_PATH = 3
MAX_JOINS_TO_NEAR_TABLE = 2
_PATHS_KEPT = 2  # to any one table: enough to know that there is more than one


class ColumnRef(NamedTuple):
    """A stored column. `table` is the table's key in the space, such as `orders` or `archive.orders`."""

    table: str
    column: str

    def __str__(self) -> str:
        return f"{self.table}.{self.column}"


class JoinKey(NamedTuple):
    """A many-to-one join on one column, such as `orders.customer_id` to `customers.id`."""

    many: ColumnRef
    one: ColumnRef


class JoinStep(NamedTuple):
    """A join as it is followed from the `near` table to the `far` one. Either may be the many side."""

    near: ColumnRef
    far: ColumnRef


@dataclass(frozen=True)
class Schema:
    """The visible columns of a space, with their kinds, keys and joins."""

    grant: Grant
    kinds: Mapping[ColumnRef, Kind]
    unique: UniqueKeys
    declared: Collection[JoinKey]  # by the space, or by the database's foreign keys
    guessed: Collection[JoinKey]  # from the names of columns

    @cached_property
    def joins(self) -> tuple[JoinKey, ...]:
        """The declared joins, then the guessed ones."""
        return (*self.declared, *self.guessed)

    @cached_property
    def steps_from(self) -> Mapping[str, list[JoinStep]]:
        """For each table, the joins that lead from it to another table, in either direction."""
        steps: dict[str, list[JoinStep]] = {table: [] for table in self.grant.tables}
        for many, one in self.joins:
            if many.table != one.table:
                steps[many.table].append(JoinStep(near=many, far=one))
                steps[one.table].append(JoinStep(near=one, far=many))
        return steps

    def is_unique(self, column: ColumnRef) -> bool:
        """Whether the column by itself is a key of its table."""
        return (column.column,) in self.unique[column.table]

    def identifies(self, column: ColumnRef) -> ColumnRef | None:
        """The key whose values a column holds, or None if it is no key and refers to none.

        Both `orders.customer_id` and `customers.id` identify `customers.id`.
        """
        followed = set()
        while column in self._references and column not in followed:
            followed.add(column)
            column = self._references[column]
        return column if followed or column in self._key_columns else None

    def refers_to(self, column: ColumnRef, key: ColumnRef) -> bool:
        """Whether a join leads from this column to that key."""
        return self._references.get(column) == key

    def cannot_match(self, left: ColumnRef, right: ColumnRef) -> bool:
        """Whether keys show that columns of two tables hold different things, as `orders.id` and `customers.id` do."""
        left_key, right_key = self.identifies(left), self.identifies(right)
        if left.table == right.table or left_key == right_key:
            return False
        if left.column.lower() == right.column.lower():
            # A table and its extension may share a key, unless the two are known to join in another way.
            are_both_keys = left_key == left and right_key == right
            return are_both_keys and any(step.far.table == right.table for step in self.steps_from[left.table])
        # One is declared to refer to the other's table, but to another of its columns.
        if self._refers_to_table(left, right.table) or self._refers_to_table(right, left.table):
            return True
        return {left, right} <= self._declared_key_columns

    def may_match(self, left: ColumnRef, right: ColumnRef) -> bool:
        """Whether a join on two columns is plausible: they share a key or a name, or both hold times."""
        key = self.identifies(left)
        share_key = key is not None and key == self.identifies(right)
        share_name = left.column.lower() == right.column.lower()
        are_times = self.kinds[left].is_time and self.kinds[right].is_time
        return (share_key or share_name or are_times) and not self.cannot_match(left, right)

    def near(self, tables: Iterable[str]) -> list[str]:
        """These tables, then those within `MAX_JOINS_TO_NEAR_TABLE` joins of them, nearest first."""
        found = list(tables)
        for _ in range(MAX_JOINS_TO_NEAR_TABLE):
            neighbours = [step.far.table for table in found for step in self.steps_from[table]]
            found = list(dict.fromkeys(found + neighbours))
        return found

    def join_path(self, starts: Iterable[str], goals: Collection[str]) -> list[JoinStep] | None:
        """The shortest chain of joins from any of `starts` to any of `goals`.

        None if there is no chain within `MAX_JOINS_IN_PATH`, or if two are equally short.
        """
        paths_to: dict[str, list[list[JoinStep]]] = {table: [[]] for table in starts}
        reached = set(paths_to)
        for _ in range(MAX_JOINS_IN_PATH):
            longer_paths_to: defaultdict[str, list[list[JoinStep]]] = defaultdict(list)
            for table, paths in paths_to.items():
                for step in self.steps_from[table]:
                    if step.far.table not in reached:
                        longer_paths_to[step.far.table] += [[*path, step] for path in paths[:_PATHS_KEPT]]
            arrived = [path for goal in goals for path in longer_paths_to.get(goal, ())]
            if arrived:
                return arrived[0] if len(arrived) == 1 else None
            paths_to = longer_paths_to
            reached |= longer_paths_to.keys()
        return None

    def _refers_to_table(self, column: ColumnRef, table: str) -> bool:
        key = self._declared_references.get(column)
        return key is not None and key.table == table

    @cached_property
    def _references(self) -> dict[ColumnRef, ColumnRef]:
        return {join.many: join.one for join in self.joins}

    @cached_property
    def _declared_references(self) -> dict[ColumnRef, ColumnRef]:
        return {join.many: join.one for join in self.declared}

    @cached_property
    def _declared_key_columns(self) -> set[ColumnRef]:
        """Both sides of each declared join, and each primary key of one column."""
        columns = {*self._declared_references, *self._declared_references.values()}
        for table, keys in self.unique.items():
            primary_key = next(iter(keys), ())
            if len(primary_key) == 1:
                columns.add(ColumnRef(table, *primary_key))
        return columns

    @cached_property
    def _key_columns(self) -> set[ColumnRef]:
        return self._declared_key_columns | set(self._references.values())
