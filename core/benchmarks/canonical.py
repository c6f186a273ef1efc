"""Writes the parts of a query in one way, so that aliases, letter case and the order of `a = b` make no difference."""

from collections import defaultdict

from sqlglot import exp

from core.sql.dialects import RESHAPING
from core.sql.grant import Checked, Grant
from core.sql.nodes import call_name, find_cte, own_nodes, sources, unwrap
from core.sql.scopes import Scopes

_MOST_ALIAS_HOPS = 4  # From an alias to what it stands for, which may be another alias.
# What an operator becomes when its two sides change places.
_MIRRORS: dict[type[exp.Expr], type[exp.Expr]] = {
    exp.EQ: exp.EQ,
    exp.NEQ: exp.NEQ,
    exp.Mul: exp.Mul,
    exp.GT: exp.LT,
    exp.LT: exp.GT,
    exp.GTE: exp.LTE,
    exp.LTE: exp.GTE,
}


def is_aggregate(node: exp.Expr) -> bool:
    return isinstance(node, exp.AggFunc) or call_name(node) in RESHAPING


def has_aggregate(node: exp.Expr) -> bool:
    return any(map(is_aggregate, own_nodes(node)))


class CanonicalQuery:
    """A copy of a query, with its names in lower case, that can write any of its parts in a standard form."""

    def __init__(self, tree: exp.Expr, dialect: str) -> None:
        self.dialect = dialect
        self.tree = tree.copy()
        for identifier in self.tree.find_all(exp.Identifier):
            identifier.set("this", identifier.name.lower())
            identifier.set("quoted", not identifier.name.isidentifier())
        self.scopes = Scopes(Grant(dialect, "UTC", {}))
        self.ambiguous_columns: set[str] = set()  # These are written with their table.

    def table_name(self, source: exp.Expr | None) -> str:
        """The name of the stored table that a source is. Empty for a subquery, a CTE or a function."""
        if not isinstance(source, exp.Table) or not isinstance(source.this, exp.Identifier):
            return ""
        if find_cte(source, self.dialect):
            return ""
        return source.name if source.db in ("", "main") else f"{source.db}.{source.name}"

    def source_of(self, column: exp.Column) -> exp.Expr | None:
        """The table or subquery that a column is read from, if the query alone tells."""
        if column.table:
            return self.scopes.qualifier(column)
        if column.parent_select is None:
            return None
        candidates = sources(column.parent_select)
        return candidates[0] if len(candidates) == 1 else None

    def write(self, node: exp.Expr) -> str:
        """Write one part of the query. Given `SUM(o.amount) AS s`, the part `9 < s` is `sum(amount) > 9`."""
        return self._standardized(node, _MOST_ALIAS_HOPS).sql(self.dialect, normalize_functions="lower")

    def without_aliases(self) -> str:
        """Write the whole query, with its aliases dropped or numbered. Unlike `write`, it never makes two one."""
        tree = self.tree.copy()
        column_names = {column.name for column in tree.find_all(exp.Column)}
        all_sources = [source for select in self.tree.find_all(exp.Select) for source in sources(select)]
        source_labels = {id(source): f"#{number}" for number, source in enumerate(all_sources)}
        alias_labels: dict[str, str] = {}

        for original, copy in list(zip(self.tree.dfs(), tree.dfs(), strict=True)):
            if isinstance(original, exp.Column):
                if label := source_labels.get(id(self.source_of(original))):
                    copy.set("table", exp.Identifier(this=label))
            elif isinstance(original, exp.TableAlias):
                if id(original.parent) in source_labels and not original.columns:
                    copy.pop()
            elif isinstance(copy, exp.Alias) and copy.parent is tree and copy.alias not in column_names:
                copy.replace(copy.this)  # It only names a column of the result.
            elif isinstance(copy, exp.Alias | exp.CTE):
                alias_labels.setdefault(copy.alias, f"@{len(alias_labels)}")

        for identifier in tree.find_all(exp.Identifier):
            identifier.set("this", alias_labels.get(identifier.name, identifier.name))
        return tree.sql(self.dialect, comments=False)

    def _standardized(self, node: exp.Expr, hops_left: int) -> exp.Expr:
        node = unwrap(node)
        holder = exp.Paren(this=node.copy())  # So that the top node can be replaced too.
        # Children come before their parents, which are judged by what the children became.
        for original, copy in reversed(list(zip(node.dfs(), holder.this.dfs(), strict=True))):
            if isinstance(original, exp.Column):
                standard = self._standardized_column(original, hops_left)
            else:
                standard = _tidied(copy)
            if standard is not copy:
                copy.replace(standard)
        return unwrap(holder)

    def _standardized_column(self, column: exp.Column, hops_left: int) -> exp.Expr:
        """What the column stands for if it is computed, and else its name."""
        origin = self.scopes.origin(column)
        meaning = _alias_meaning(column) or (origin.computed if origin else None)
        if meaning and hops_left:
            value = self._standardized(meaning, hops_left - 1)
            return exp.Paren(this=value) if isinstance(value, exp.Binary) else value
        if column.name in self.ambiguous_columns and (table := self.table_name(self.source_of(column))):
            return exp.Column(this=column.this.copy(), table=exp.Identifier(this=table))
        return exp.Column(this=column.this.copy())


def canonical_queries(*queries: Checked) -> list[CanonicalQuery]:
    """Prepare queries for comparing. A column that any two tables in them have is written with its table in all."""
    canonical = [CanonicalQuery(query.tree, query.dialect) for query in queries]
    tables_by_column = defaultdict(set)
    for query in canonical:
        for column in query.tree.find_all(exp.Column):
            if column.is_star or _alias_meaning(column):
                continue
            if table := query.table_name(query.source_of(column)):
                tables_by_column[column.name].add(table)
    for query in canonical:
        query.ambiguous_columns = {name for name, tables in tables_by_column.items() if len(tables) > 1}
    return canonical


def _alias_meaning(column: exp.Column) -> exp.Expr | None:
    """What a name stands for, if it is an alias in the same SELECT rather than a column of that name.

    Given `sum(amount) AS amount`, the name means the sum in HAVING and ORDER BY, but the column in WHERE.
    """
    select = column.parent_select
    if column.table or select is None:
        return None
    aliases = (output for output in select.expressions if isinstance(output, exp.Alias))
    alias = next((alias for alias in aliases if alias.alias == column.name), None)
    if alias is None or column.find_ancestor(exp.Alias) is alias:
        return None
    if _is_read_after_grouping(column):
        return unwrap(alias)
    hides_a_column = any(inner.name == column.name for inner in alias.find_all(exp.Column))
    if hides_a_column or has_aggregate(alias):
        return None
    return unwrap(alias)


def _is_read_after_grouping(column: exp.Column) -> bool:
    if isinstance(column.parent, exp.Ordered):
        return True
    nearest = column.find_ancestor(exp.Having, exp.Qualify, exp.AggFunc, exp.Select)
    return isinstance(nearest, exp.Having | exp.Qualify)


def _tidied(node: exp.Expr) -> exp.Expr:
    """Choose one of the ways to write a node: no needless brackets or aliases, `count(*)`, operands in order."""
    if isinstance(node, exp.Paren) and isinstance(node.this, exp.Column | exp.Literal | exp.Anonymous | exp.AggFunc):
        return node.this
    if isinstance(node, exp.Alias) and isinstance(node.parent, exp.Select):
        return unwrap(node)
    if isinstance(node, exp.Table):
        node.set("alias", None)
    elif isinstance(node, exp.Count) and isinstance(node.this, exp.Literal):
        node.set("this", exp.Star())
    elif isinstance(node, exp.In) and node.expressions:
        node.set("expressions", sorted(node.expressions, key=_constants_last))
    elif _should_swap_sides(node):
        return _MIRRORS[type(node)](this=node.expression, expression=node.this)
    return node


def _should_swap_sides(node: exp.Expr) -> bool:
    if type(node) not in _MIRRORS:
        return False
    if isinstance(node, exp.Mul) and isinstance(node.this, exp.Binary):  # `a / b * c` is not `c * a / b`.
        return False
    return _constants_last(node.expression) < _constants_last(node.this)


def _constants_last(node: exp.Expr) -> tuple[bool, str]:
    is_constant = not node.find(exp.Column, exp.Star)
    return is_constant, node.sql()
