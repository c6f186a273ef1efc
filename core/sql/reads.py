"""Which tables, columns and functions a query reads. Where that is in doubt, more is counted."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from core.sql.grant import Grant
from core.sql.scopes import Scopes, source_name, sources
from core.sql.syntax import called


@dataclass(frozen=True)
class Reads:
    """The data behind a result. A table that is only counted is listed with no columns."""

    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by the table's key
    functions: tuple[str, ...] = ()  # the space's own
    anything: bool = False  # for a model's words, which may quote any value that it was shown

    def __or__(self, other: "Reads") -> "Reads":
        tables = {**self.columns, **other.columns}
        columns = {key: tuple(sorted({*self.columns.get(key, ()), *other.columns.get(key, ())})) for key in tables}
        functions = tuple(sorted({*self.functions, *other.functions}))
        return Reads(columns, functions, self.anything or other.anything)

    def without(self, tables: Iterable[str]) -> "Reads":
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
    tables = [(node, key) for node in nodes if (key := scopes.table_key(node))]
    columns: defaultdict[str, set[str]] = defaultdict(set)
    unplaced: set[str] = set()  # names that may be a column of any of the tables

    for node in nodes:
        if isinstance(node, exp.Column) and (origin := scopes.origin(node)):
            if origin.stored:
                columns[origin.stored.table].add(origin.stored.column)
        elif isinstance(node, exp.Column):
            # In `address.city`, either part may be the column.
            parts = [node] if node.table and scopes.qualifier(node) else node.parts
            unplaced.update(part.name.lower() for part in parts)
        elif node.arg_key == "using":
            unplaced.add(node.name.lower())

    reads_unnamed_columns = any(map(_reads_unnamed_columns, nodes))
    for table, key in tables:
        is_whole_row = source_name(table).lower() in unplaced
        takes_all = reads_unnamed_columns or is_whole_row or _is_under_star(table)
        columns[key].update(name for name in grant.tables[key].columns if takes_all or name.lower() in unplaced)

    functions = {called(node) for node in nodes} & grant.functions.keys()
    return Reads({key: tuple(sorted(names)) for key, names in columns.items()}, tuple(sorted(functions)))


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
        return True
    for star in select.find_all(exp.Star):
        if isinstance(star.parent, exp.Column) and star.parent.table:
            if star.parent.table.lower() == source_name(table).lower():
                return True
        elif star.parent_select is select and not isinstance(star.parent, exp.Count):
            return True
    return False
