"""The FROM and WHERE of a query on one fact table. Joins only ever go to the "one" side, so no row is repeated."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from core.measures.conditions import Condition
from core.measures.errors import CannotCompile
from core.measures.expressions import Expression
from core.measures.tables import Path, Tables
from core.sql.schema import ColumnRef, JoinKey


class Source:
    """A fact table, with the tables that are joined to it so far."""

    def __init__(self, tables: Tables, fact: str, via: Collection[ColumnRef], used: set[JoinKey]) -> None:
        self.fact = fact
        self._tables = tables
        self._via = via
        self._joins: dict[str, JoinKey] = {}  # By the table that each leads to.
        self._used = used  # Shared by a whole query: each join that counts on its "one" side being unique.

    @property
    def sql(self) -> str:
        """What follows FROM. The joins are outer ones, so a row whose parent is missing still counts."""
        tables = self._tables
        joins = [
            f" LEFT JOIN {tables.table_sql(table)} ON {tables.column_sql(join.many)} = {tables.column_sql(join.one)}"
            for table, join in self._joins.items()
        ]
        return tables.table_sql(self.fact) + "".join(joins)

    def reaches(self, tables: Iterable[str]) -> bool:
        return all(self._tables.reaches(self.fact, table) for table in tables)

    def join(self, tables: Iterable[str]) -> None:
        for table in sorted(tables):
            self._follow(self._tables.path(self.fact, table, self._via))

    def column(self, ref: ColumnRef) -> str:
        self.join([ref.table])
        return self._tables.column_sql(ref)

    def value(self, expression: Expression) -> str:
        """An expression's SQL, once the tables that it reads are joined."""
        self.join(expression.tables)
        return expression.sql

    def standing(self, conditions: Iterable[Expression]) -> list[str]:
        """The SQL for a definition's own conditions, which mean just what their author wrote."""
        return self.where(Condition(test.tree, test.tree, test, False, frozenset()) for test in conditions)

    def where(self, conditions: Iterable[Condition]) -> list[str]:
        """The SQL for conditions. Those on the "many" side ask whether such a row exists."""
        written = []
        on_children: defaultdict[Path, list[list[Expression]]] = defaultdict(list)
        for condition in conditions:
            if self.reaches(condition.test.tables):
                self.join(condition.test.tables)
                written.append(condition.sql)
            elif condition.excludes:
                written.append(f"NOT {self._exists(self._way_back(condition.test), [condition.test])}")
            else:
                _add_to_a_group(on_children[self._way_back(condition.test)], condition.test)
        for path, groups in on_children.items():
            written += [self._exists(path, tests) for tests in groups]
        return written

    def _follow(self, path: Path) -> None:
        for join in path:
            if self._joins.setdefault(join.one.table, join) != join:
                raise CannotCompile(
                    f"This needs {join.one.table} joined in two ways at once, which a request cannot do."
                )
            self._used.add(join)

    def _way_back(self, test: Expression) -> Path:
        """The joins to the fact table from the table whose rows a condition is about."""
        tables = self._tables
        beyond = [table for table in test.tables if not tables.reaches(self.fact, table)]
        children = [child for child in tables.children(self.fact) if all(tables.reaches(child, t) for t in beyond)]
        if not children:
            raise CannotCompile(f"The rows of {self.fact} cannot be filtered by {test.sql}: no join leads there.")
        # Of items and item_notes, which both lead to products, it is the items that have a product.
        children = [each for each in children if not any(o != each and tables.reaches(each, o) for o in children)]
        paths = [tables.path(child, self.fact, self._via) for child in children]
        return tables.choose(paths, self._via, f"from {self.fact} to {beyond[0]}")

    def _exists(self, way_back: Path, tests: list[Expression]) -> str:
        *inner_joins, link = way_back
        child = Source(self._tables, way_back[0].many.table, self._via, self._used)
        child._follow(tuple(inner_joins))
        for test in tests:
            child.join(table for table in test.tables if not self.reaches([table]))
            self.join(table for table in test.tables if self.reaches([table]))
        if self.fact in child._joins:
            raise CannotCompile(f"The rows of {self.fact} cannot be filtered by {tests[0].sql} in one way only.")
        belongs = f"{self._tables.column_sql(link.many)} = {self._tables.column_sql(link.one)}"
        return f"EXISTS (SELECT 1 FROM {child.sql} WHERE {' AND '.join([belongs, *(test.operand for test in tests)])})"


def _add_to_a_group(groups: list[list[Expression]], test: Expression) -> None:
    """Conditions are about the same row, unless no row could meet both: an order with tea, and with coffee."""
    for group in groups:
        if not any(_are_exclusive(test, other) for other in group):
            group.append(test)
            return
    groups.append([test])


def _are_exclusive(one: Expression, other: Expression) -> bool:
    return one.columns == other.columns and {one.tree.key, other.tree.key} <= {"eq", "in"}
