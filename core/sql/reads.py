"""Which tables, columns and functions a query reads. Where that is in doubt, more is counted."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from core.sql.grant import Grant
from core.sql.nodes import call_path, source_name, sources
from core.sql.scopes import Scopes


@dataclass(frozen=True)
class Reads:
    """The data behind a result. A table that is only counted is listed with no columns."""

    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by the table's key
    functions: tuple[str, ...] = ()  # of those that the space lists
    anything: bool = False  # for a model's words, which may quote any value that it was shown

    def __or__(self, other: "Reads") -> "Reads":
        columns = {}
        for key in {**self.columns, **other.columns}:
            names = {*self.columns.get(key, ()), *other.columns.get(key, ())}
            columns[key] = tuple(sorted(names))
        functions = tuple(sorted({*self.functions, *other.functions}))
        return Reads(columns, functions, self.anything or other.anything)

    def without(self, tables: Iterable[str]) -> "Reads":
        """The same, less these tables."""
        left_out = set(tables)
        columns = {key: names for key, names in self.columns.items() if key not in left_out}
        return Reads(columns, self.functions, self.anything)


NOTHING = Reads()
ANYTHING = Reads(anything=True)


def reads_of(tree: exp.Expr, grant: Grant) -> Reads:
    """What a query reads, in its conditions as well as in its result.

    `SELECT name FROM customers WHERE region = 'North'` reads `name` and `region` of customers.
    """
    scopes = Scopes(grant)
    nodes = list(tree.walk())
    columns, unplaced = _named_columns(nodes, scopes)
    reads_unnamed_columns = any(map(_reads_unnamed_columns, nodes))
    for node in nodes:
        key = scopes.table_key(node)
        if not key:
            continue
        visible = grant.tables[key].columns
        is_read_as_row = source_name(node).lower() in unplaced  # `SELECT c FROM customers c`
        if reads_unnamed_columns or is_read_as_row or _is_under_star(node):
            columns[key].update(visible)
        else:
            columns[key].update(name for name in visible if name.lower() in unplaced)

    functions = {call_path(node) for node in nodes} & grant.functions.keys()
    sorted_columns = {key: tuple(sorted(names)) for key, names in columns.items()}
    return Reads(sorted_columns, tuple(sorted(functions)))


def _named_columns(nodes: list[exp.Expr], scopes: Scopes) -> tuple[defaultdict[str, set[str]], set[str]]:
    """The stored columns that a query names, by table, and the names that may be of any table."""
    columns: defaultdict[str, set[str]] = defaultdict(set)
    unplaced: set[str] = set()
    for node in nodes:
        if not isinstance(node, exp.Column):
            if node.arg_key == "using":
                unplaced.add(node.name.lower())
        elif origin := scopes.origin(node):
            if origin.stored:
                columns[origin.stored.table].add(origin.stored.column)
        elif node.table and scopes.qualifier(node):
            unplaced.add(node.name.lower())
        else:
            # In `address.city`, either part may be the column.
            unplaced.update(part.name.lower() for part in node.parts)
    return columns, unplaced


def _reads_unnamed_columns(node: exp.Expr) -> bool:
    """Whether the node picks columns by a pattern, a position or a match of names."""
    if isinstance(node, exp.Join):
        return node.method == "NATURAL"
    if isinstance(node, exp.Table):
        return bool(node.alias_column_names)
    return isinstance(node, exp.Columns | exp.PositionalColumn | exp.Pivot)


def _is_under_star(table: exp.Expr) -> bool:
    """Whether a `*` takes in the table's columns. `count(*)` does not."""
    select = table.parent_select
    if select is None or not any(source is table for source in sources(select)):
        return True  # It stands somewhere unusual, such as in a PIVOT.
    for star in select.find_all(exp.Star):
        if isinstance(star.parent, exp.Column) and star.parent.table:
            if star.parent.table.lower() == source_name(table).lower():
                return True
        elif star.parent_select is select and not isinstance(star.parent, exp.Count):
            return True
    return False
