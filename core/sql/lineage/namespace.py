"""Looks up everything that a name in a SELECT may mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from sqlglot import exp

from core.sql.lineage.columns import ColumnRefs, TracedColumn, TracedTable, all_reads


class NamedSource(NamedTuple):
    """An item of a FROM clause, under the name that the query gives it."""

    name: str
    table: TracedTable


@dataclass
class Namespace:
    """What the names in one SELECT can mean. It is filled as the SELECT is read."""

    outer: "Namespace | None"
    sources: list[NamedSource] = field(default_factory=list)
    aliases: list[TracedColumn] = field(default_factory=list)
    # Join conditions and table functions, which are read once every name is known.
    from_clause_parts: list[exp.Expr] = field(default_factory=list)
    # Whether a column found here hides an outer one. Not so where engines differ on what is seen,
    # such as whether a subquery in FROM sees the items before it.
    shadows_outer: bool = True

    @property
    def reads(self) -> ColumnRefs:
        """What all the columns of all the sources read."""
        return all_reads(source.table.reads for source in self.sources)

    def tables_called(self, name: str) -> list[TracedTable]:
        return [source.table for source in self.sources if source.name.lower() == name.lower()]

    def look_up(self, parts: Sequence[str]) -> ColumnRefs:
        """What a dotted name may read, here or in the queries around.

        It may be `card`, `c.card`, `main.c.card`, the field `address.city`, `c.*` or the row `c`.
        """
        reads = self._look_up_bare(parts[0]) if len(parts) == 1 else self._look_up_dotted(parts)
        if self.outer is None or (self.shadows_outer and self._surely_has(parts)):
            return reads
        return reads | self.outer.look_up(parts)

    def _look_up_bare(self, name: str) -> ColumnRefs:
        as_column = self._reads_by_name(name)
        if any(source.table.named(name) for source in self.sources):
            return as_column
        as_whole_row = all_reads(table.reads for table in self.tables_called(name))
        return as_column | as_whole_row

    def _look_up_dotted(self, parts: Sequence[str]) -> ColumnRefs:
        as_qualified = [
            table.reads_by_name(column) if table.named(column) else table.reads
            for qualifier, column in pairwise(parts)
            for table in self.tables_called(qualifier)
        ]
        # The first part may also be a column, and the others its fields.
        struct = parts[0]
        if not as_qualified:
            return self._reads_by_name(struct)
        as_field = [column.reads for table in self._tables() for column in table.named(struct)]
        return all_reads(as_qualified + as_field)

    def _reads_by_name(self, name: str) -> ColumnRefs:
        return all_reads(table.reads_by_name(name) for table in self._tables())

    def _tables(self) -> list[TracedTable]:
        """The aliases, as if they were one more table, and the sources."""
        return [TracedTable(tuple(self.aliases)), *(source.table for source in self.sources)]

    def _surely_has(self, parts: Sequence[str]) -> bool:
        """Whether a source has the column in this very spelling, so that every engine finds it."""
        *qualifiers, name = parts
        return any(
            column.name == name
            for source in self.sources
            if qualifiers in ([], [source.name])
            for column in source.table.columns
        )
