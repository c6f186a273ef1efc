"""The FROM and WHERE of a query on one fact table. Joins only ever go to the "one" side, so no row is repeated."""

from collections.abc import Collection, Iterable

from core.measures.conditions import Condition, as_written
from core.measures.errors import CannotCompile
from core.measures.expressions import Expression
from core.measures.many_side import ChildTest, child_tests
from core.measures.tables import Path, Tables
from core.sql.schema import ColumnRef, JoinKey


class FactSource:
    """A fact table, with the tables that are joined to it so far."""

    def __init__(self, tables: Tables, fact: str, via: Collection[ColumnRef], used: set[JoinKey]) -> None:
        self.fact = fact
        self._tables = tables
        self._via = via
        self._joins: dict[str, JoinKey] = {}  # By the table that each leads to.
        self._used = used  # Shared by a whole query: each join that counts on its "one" side being unique.

    @property
    def sql(self) -> str:
        """What follows FROM."""
        return self._tables.table_sql(self.fact) + self.joins_sql

    @property
    def joins_sql(self) -> str:
        """The joins. They are outer ones, so a row whose parent is missing still counts."""
        tables = self._tables
        return "".join(
            f" LEFT JOIN {tables.table_sql(table)} ON {tables.column_sql(join.many)} = {tables.column_sql(join.one)}"
            for table, join in self._joins.items()
        )

    @property
    def first_joins(self) -> list[JoinKey]:
        """The joins that start at the fact table itself."""
        return [join for join in self._joins.values() if join.many.table == self.fact]

    def reaches(self, tables: Iterable[str]) -> bool:
        """Whether each table is the fact table or on its "one" side, so that joining it repeats no row."""
        return all(self._tables.reaches(self.fact, table) for table in tables)

    def join(self, tables: Iterable[str]) -> None:
        for table in sorted(tables):
            self._follow(self._tables.path(self.fact, table, self._via))

    def join_as_defined(self, tables: Iterable[str], via: Collection[ColumnRef]) -> None:
        """Join the parents that a definition reads by its own `via`, so that a request's cannot change its meaning."""
        for table in sorted(tables):
            if self.reaches([table]):
                self._follow(self._tables.path(self.fact, table, via))

    def column(self, ref: ColumnRef) -> str:
        self.join([ref.table])
        return self._tables.column_sql(ref)

    def value(self, expression: Expression) -> str:
        """An expression's SQL, once the tables that it reads are joined."""
        self.join(expression.tables)
        return expression.sql

    def standing(self, conditions: Iterable[Expression]) -> list[str]:
        """The SQL for a definition's own conditions, which mean just what their author wrote."""
        return self.where(map(as_written, conditions))

    def where(self, conditions: Iterable[Condition]) -> list[str]:
        """The SQL for conditions. Those on the "many" side ask whether such a row exists."""
        conditions = list(conditions)
        written = []
        for condition in conditions:
            if self.reaches(condition.test.tables):
                self.join(condition.test.tables)
                written.append(condition.sql)
        return written + [self._exists(test) for test in child_tests(self._tables, self.fact, self._via, conditions)]

    def _follow(self, path: Path) -> None:
        for join in path:
            if self._joins.setdefault(join.one.table, join) != join:
                raise CannotCompile(
                    f"This needs {join.one.table} joined in two ways at once, which a request cannot do."
                )
            self._used.add(join)

    def _exists(self, test: ChildTest) -> str:
        """The SQL for a filter on the "many" side. For customers that have a paid order, it is:

            EXISTS (SELECT 1 FROM orders WHERE orders.customer_id = customers.id AND orders.status = 'paid')

        Tables that the fact table reaches are joined in the outer query, and the others in the subquery.
        """
        *inner_joins, link = test.way_back
        tables_read = {table for condition in test.conditions for table in condition.test.tables}
        outer_tables = {table for table in tables_read if self.reaches([table])}
        self.join(outer_tables)
        child = FactSource(self._tables, test.child, self._via, self._used)
        child._follow(tuple(inner_joins))
        child.join(tables_read - outer_tables)
        # A table that is joined inside too would hide the outer one of that name.
        if {self.fact, *outer_tables} & child._joins.keys():
            raise CannotCompile(f"The rows of {self.fact} cannot be filtered by those of {test.child} in one way only.")

        belongs = f"{self._tables.column_sql(link.many)} = {self._tables.column_sql(link.one)}"
        where = " AND ".join([belongs, *(condition.test.operand for condition in test.conditions)])
        keyword = "NOT EXISTS" if test.excludes else "EXISTS"
        return f"{keyword} (SELECT 1 FROM {child.sql} WHERE {where})"
