"""Finds the columns behind the names in a piece of SQL, such as a definition or a condition."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sqlglot import exp

from core.measures.errors import CannotCompile, UnknownColumn
from core.measures.tables import Tables
from core.sql.guard import parse
from core.sql.nodes import call_name, enclosing_queries, has_only, source_name, sources, unwrap
from core.sql.schema import ColumnRef
from core.words import name_words

_REF = "column"  # The key under which a node keeps the stored column that it stands for.
_KEYS_KEPT = 20_000
_NEEDS_NO_BRACKETS = (exp.Column, exp.Literal, exp.Paren, exp.Case, exp.Cast, exp.Anonymous, exp.AggFunc, exp.Filter)


@dataclass(frozen=True, eq=False)
class Expression:
    """SQL whose every column is known, and is written after its table."""

    tree: exp.Expr
    dialect: str

    @cached_property
    def sql(self) -> str:
        return self.tree.sql(self.dialect)

    @cached_property
    def operand(self) -> str:
        """The SQL in a form that can stand beside AND."""
        return f"({self.sql})" if isinstance(self.tree, exp.Or | exp.Xor) else self.sql

    @cached_property
    def columns(self) -> frozenset[ColumnRef]:
        return frozenset(filter(None, map(stored_column, self.tree.find_all(exp.Column))))

    @cached_property
    def tables(self) -> frozenset[str]:
        return frozenset(column.table for column in self.columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.sql == other.sql

    def __hash__(self) -> int:
        return hash(self.sql)


@lru_cache(maxsize=_KEYS_KEPT)
def name_key(name: str) -> str:
    """The same for two spellings of a name: "Order_Items" and "order item"."""
    return " ".join(name_words(name))


def stored_column(node: exp.Expr) -> ColumnRef | None:
    """The stored column that a node of an `Expression` stands for, if it is one."""
    found: ColumnRef | None = unwrap(node).meta.get(_REF)
    return found


def column_expression(tables: Tables, ref: ColumnRef) -> Expression:
    node = tables.column_node(ref)
    node.meta[_REF] = ref
    return Expression(node, tables.dialect)


def bracketed(node: exp.Expr) -> exp.Expr:
    """The node in a form that can stand in for a name anywhere."""
    return node if isinstance(node, _NEEDS_NO_BRACKETS) else exp.Paren(this=node)


def replaced(tree: exp.Expr, node: exp.Expr, new: exp.Expr) -> exp.Expr:
    """Put `new` in the place of a node, which may be the whole tree. Returns the tree."""
    if node is tree:
        return new
    node.replace(new)
    return tree


def parse_expression(sql: str, dialect: str) -> exp.Expr:
    """Parse one SQL expression, such as `sum(orders.amount)` or `status = 'paid'`."""
    select = parse(f"SELECT ({sql.strip().rstrip(';')}\n)", dialect)
    if not isinstance(select, exp.Select) or not has_only(select, "expressions") or len(select.expressions) != 1:
        raise CannotCompile(f"“{sql}” is not one SQL expression.")
    tree = unwrap(select.expressions[0])
    if isinstance(tree, exp.Tuple):
        raise CannotCompile(f"“{sql}” is not one SQL expression.")
    return with_parameters_as_written(tree.pop())


def with_parameters_as_written(tree: exp.Expr) -> exp.Expr:
    """Make a tree write each parameter as `:name` again, and not with its dialect's own mark."""
    for parameter in list(tree.find_all(exp.Placeholder)):
        tree = replaced(tree, parameter, exp.Var(this=f":{parameter.name}"))
    return tree


def measure_named(node: exp.Expr) -> str | None:
    """The name in `MEASURE(revenue)` or `MEASURE("refund rate")`. None for any other node."""
    if call_name(node) != "measure":
        return None
    arguments = node.expressions
    if len(arguments) != 1 or not isinstance(arguments[0], exp.Column | exp.Literal | exp.Identifier):
        raise CannotCompile('MEASURE takes the name of one measure, as in MEASURE(revenue) or MEASURE("net sales").')
    return str(arguments[0].name)


def with_names_marked(text: str, names: Iterable[str], mark: Callable[[str], str]) -> str:
    """Replace each of these names, where it stands outside quotes, by `mark(name)`. Longer names come first."""
    by_lower = {name.lower(): name for name in names}
    if not by_lower:
        return text
    choices = "|".join(map(re.escape, sorted(by_lower, key=len, reverse=True)))
    pattern = rf"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|(?<![\w.])(?P<name>{choices})(?![\w.(])"""

    def marked(match: re.Match[str]) -> str:
        name = by_lower.get((match["name"] or "").lower())
        return mark(name) if name else match[0]

    return re.sub(pattern, marked, text, flags=re.IGNORECASE)


class Columns:
    """Looks up columns by their names, as SQL writes them or as people say them."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._by_name: defaultdict[str, list[ColumnRef]] = defaultdict(list)
        self._by_key: defaultdict[str, list[ColumnRef]] = defaultdict(list)
        for table in tables.by_key.values():
            for column in table.columns.values():
                ref = ColumnRef(table.key, column.name)
                self._by_name[column.name.lower()].append(ref)
                for key in dict.fromkeys(map(name_key, (column.name, *column.synonyms))):
                    self._by_key[key].append(ref)

    def called(self, name: str, table: str = "") -> list[ColumnRef]:
        """The columns of this name, or else with this synonym. `table` keeps to the tables of that name."""
        for found in (self._by_name.get(name.lower(), []), self._by_key.get(name_key(name), [])):
            if table:
                found = [ref for ref in found if self._is_called(ref.table, table)]
            if found:
                return found
        return []

    def has_exactly(self, name: str) -> bool:
        """Whether some column has this very name, in any letter case."""
        return name.lower() in self._by_name

    def find(self, name: str, table: str, facts: Collection[str], others: Iterable[str] = ()) -> ColumnRef:
        """The one column that a name means to measures of these fact tables. `others` are suggested if none does."""
        found = self.called(name, table)
        if not found:
            raise UnknownColumn(f"{table}.{name}" if table else name, self._known(table, others))
        return self.nearest(found, facts)

    def nearest(self, found: list[ColumnRef], facts: Collection[str]) -> ColumnRef:
        """Of several columns, a fact table's own, else one on its "one" side, else one on its "many" side."""
        reached = [ref for ref in found if all(self._tables.reaches(fact, ref.table) for fact in facts)]
        own = [ref for ref in reached if ref.table in facts]
        candidates = own or reached or self._on_many_side(found, facts) or found
        if len(candidates) > 1:
            raise CannotCompile(f"Several columns have that name. Say which: {' or '.join(map(str, candidates))}.")
        return candidates[0]

    def _on_many_side(self, found: list[ColumnRef], facts: Collection[str]) -> list[ColumnRef]:
        return [ref for ref in found if any(self._tables.has_rows_for(fact, ref.table) for fact in facts)]

    def _is_called(self, key: str, name: str) -> bool:
        table = self._tables.by_key[key]
        return name.lower() in (key.lower(), table.name.lower(), ".".join(table.path).lower())

    def _known(self, table: str, others: Iterable[str]) -> list[str]:
        refs = [ref for found in self._by_name.values() for ref in found]
        return list(dict.fromkeys([*others, *(str(ref) if table else ref.column for ref in refs)]))


def outer_columns(tree: exp.Expr) -> Iterator[exp.Column]:
    """The columns of an expression, without those that belong to its subqueries or name a measure."""
    for column in list(tree.find_all(exp.Column)):
        if stored_column(column) or call_name(column.parent) == "measure":
            continue
        inner = [source_name(source).lower() for query in enclosing_queries(column) for source in sources(query)]
        if not inner or (column.table and column.table.lower() not in inner):
            yield column


def qualifier(column: exp.Column) -> str:
    """What stands before a column's name: "", "orders" or "archive.orders"."""
    return ".".join(part for part in (column.db, column.table) if part)
