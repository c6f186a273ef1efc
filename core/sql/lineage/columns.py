"""The columns of a query, each with the stored columns that it reads, and ways to combine them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from core.sql.schema import ColumnRef

ColumnRefs = frozenset[ColumnRef]

_ROW_IDS = ("rowid", "oid", "_rowid", "_rowid_")  # other names for a primary key in SQLite and MySQL


@dataclass(frozen=True)
class TracedColumn:
    """One column of a query: `upper(card) AS ref` is named `ref`, and reads customers.card."""

    name: str
    reads: ColumnRefs = frozenset()
    is_name_sure: bool = True  # The engine makes up a name for an unnamed or a repeated column.


@dataclass(frozen=True)
class TracedTable:
    """The columns of a query, or of an item in its FROM clause, in order."""

    columns: tuple[TracedColumn, ...]
    may_be_wider: bool = False  # One such as COLUMNS(*) stands for several, so positions are unknown.

    @property
    def reads(self) -> ColumnRefs:
        """What all the columns read."""
        return all_reads(column.reads for column in self.columns)

    def named(self, name: str) -> list[TracedColumn]:
        """The columns of this name, in any letter case."""
        return [column for column in self.columns if column.name.lower() == name.lower()]

    def reads_at(self, position: int) -> ColumnRefs:
        """What the column at a position reads, counted from 0. If that is unsure, what all read."""
        if self.may_be_wider or not 0 <= position < len(self.columns):
            return self.reads
        return self.columns[position].reads

    def reads_by_name(self, name: str) -> ColumnRefs:
        """What is read by every column that the engine may know by this name."""
        named = self.named(name)
        if not named and name.lower() in _ROW_IDS:
            return self.reads
        unsure = [column for column in self.columns if not column.is_name_sure]
        return all_reads(column.reads for column in named + unsure)

    def with_columns(self, columns: Iterable[TracedColumn]) -> "TracedTable":
        return replace(self, columns=tuple(columns))

    def renamed(self, names: Sequence[str]) -> "TracedTable":
        """The table under an alias such as `t(a, b)`, which renames the first two columns."""
        if not names:
            return self
        if self.may_be_wider:
            return self.blurred()
        renamed = [TracedColumn(name, self.reads_at(position)) for position, name in enumerate(names)]
        return self.with_columns([*renamed, *self.columns[len(names) :]])

    def blurred(self) -> "TracedTable":
        """One column that stands for them all, for when their number or order is not known."""
        return TracedTable((TracedColumn("", self.reads, is_name_sure=False),), may_be_wider=True)


UNKNOWN_COLUMNS = TracedTable((TracedColumn("", is_name_sure=False),), may_be_wider=True)


def all_reads(each: Iterable[ColumnRefs]) -> ColumnRefs:
    """The union of several sets of columns."""
    return frozenset[ColumnRef]().union(*each)


def stored_table(key: str, names: Iterable[str]) -> TracedTable:
    """A stored table, in which each column reads only itself."""
    return TracedTable(tuple(TracedColumn(name, frozenset([ColumnRef(key, name)])) for name in names))


def side_by_side(*tables: TracedTable) -> TracedTable:
    """The columns of several tables in one. The engine may rename a name that is repeated."""
    columns = []
    taken = set()
    for table in tables:
        for column in table.columns:
            is_repeated = column.name.lower() in taken
            columns.append(replace(column, is_name_sure=False) if is_repeated else column)
            taken.add(column.name.lower())
    return TracedTable(tuple(columns), any(table.may_be_wider for table in tables))


def union_by_position(left: TracedTable, right: TracedTable) -> TracedTable:
    """The columns of `left UNION right`: the left side's names, and what both sides read."""
    columns = []
    for position, column in enumerate(left.columns):
        from_right = right.reads if left.may_be_wider else right.reads_at(position)
        columns.append(replace(column, reads=column.reads | from_right))
    return left.with_columns(columns)


def union_by_name(left: TracedTable, right: TracedTable) -> TracedTable:
    """The columns of `left UNION BY NAME right`."""
    only_right = [column for column in right.columns if not left.named(column.name)]
    columns = []
    for column in (*left.columns, *only_right):
        reads = left.reads_by_name(column.name) | right.reads_by_name(column.name)
        columns.append(replace(column, reads=reads))
    merged = TracedTable(tuple(columns))
    if all(column.is_name_sure for column in (*left.columns, *right.columns)):
        return merged
    return merged.blurred()
