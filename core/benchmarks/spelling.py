"""Spells the parts of a query one way, so that aliases, letter case and the order of `a = b` make no difference."""

from collections import defaultdict
from functools import lru_cache

from sqlglot import exp

from core.errors import QueryRefused
from core.sql.dialects import RESHAPING
from core.sql.grant import Checked, Grant
from core.sql.guard import parse
from core.sql.nodes import call_name, find_cte, own_nodes, sources, unwrap
from core.sql.scopes import Scopes

_MAX_HOPS = 4  # from an alias to what it stands for
_MIRRORS: dict[type[exp.Expr], type[exp.Expr]] = {
    **{exp.EQ: exp.EQ, exp.NEQ: exp.NEQ, exp.Mul: exp.Mul},
    **{exp.GT: exp.LT, exp.LT: exp.GT, exp.GTE: exp.LTE, exp.LTE: exp.GTE},
}


def is_aggregate(node: exp.Expr) -> bool:
    return isinstance(node, exp.AggFunc) or call_name(node) in RESHAPING


def has_aggregate(node: exp.Expr) -> bool:
    return any(map(is_aggregate, own_nodes(node)))


class Speller:
    def __init__(self, tree: exp.Expr, dialect: str) -> None:
        self.dialect = dialect
        self.tree = tree.copy()
        for name in self.tree.find_all(exp.Identifier):
            name.set("this", name.name.lower())
            name.set("quoted", not name.name.isidentifier())
        self.scopes = Scopes(Grant(dialect, "UTC", {}))
        self.ambiguous: set[str] = set()  # names of columns that are spelled with their table

    def table(self, source: exp.Expr | None) -> str:
        """The name of the stored table that a source is, if it is one."""
        if not isinstance(source, exp.Table) or not isinstance(source.this, exp.Identifier):
            return ""
        if find_cte(source, self.dialect):
            return ""
        return source.name if source.db in ("", "main") else f"{source.db}.{source.name}"

    def source(self, column: exp.Column) -> exp.Expr | None:
        if column.table:
            return self.scopes.qualifier(column)
        read = sources(column.parent_select) if column.parent_select else []
        return read[0] if len(read) == 1 else None

    def spell(self, node: exp.Expr) -> str:
        return self._resolved(node, _MAX_HOPS).sql(self.dialect, normalize_functions="lower")

    def _resolved(self, node: exp.Expr, hops: int) -> exp.Expr:
        node = unwrap(node)
        holder = exp.Paren(this=node.copy())
        # Children come before their parents, which are judged by what the children became.
        for original, copy in reversed(list(zip(node.dfs(), holder.this.dfs(), strict=True))):
            changed = self._column(original, hops) if isinstance(original, exp.Column) else _tidied(copy)
            if changed is not copy:
                copy.replace(changed)
        return unwrap(holder)

    def _column(self, column: exp.Column, hops: int) -> exp.Expr:
        origin = self.scopes.origin(column)
        meaning = _aliased(column) or (origin.computed if origin else None)
        if meaning and hops:
            value = self._resolved(meaning, hops - 1)
            return exp.Paren(this=value) if isinstance(value, exp.Binary) else value
        table = self.table(self.source(column)) if column.name in self.ambiguous else ""
        return exp.Column(this=column.this.copy(), table=exp.Identifier(this=table) if table else None)

    def anonymous(self) -> str:
        """The whole query with its aliases numbered. Unlike `spell`, it never makes two queries one."""
        tree = self.tree.copy()
        mentioned = {column.name for column in tree.find_all(exp.Column)}
        numbers: dict[str, str] = {}
        read = [source for select in self.tree.find_all(exp.Select) for source in sources(select)]
        places = {id(source): f"#{at}" for at, source in enumerate(read)}
        for original, copy in list(zip(self.tree.dfs(), tree.dfs(), strict=True)):
            if isinstance(original, exp.Column) and (place := places.get(id(self.source(original)))):
                copy.set("table", exp.Identifier(this=place))
            elif isinstance(original, exp.TableAlias) and id(original.parent) in places and not original.columns:
                copy.pop()
            elif isinstance(copy, exp.Alias) and copy.parent is tree and copy.alias not in mentioned:
                copy.replace(copy.this)
            elif isinstance(copy, exp.Alias | exp.CTE):
                numbers.setdefault(copy.alias, f"@{len(numbers)}")
        for name in tree.find_all(exp.Identifier):
            name.set("this", numbers.get(name.name, name.name))
        return tree.sql(self.dialect, comments=False)


@lru_cache(maxsize=10_000)
def canonical(sql: str, dialect: str) -> str:
    """Equal for two queries when only aliases, layout and the case of names tell them apart."""
    try:
        return Speller(parse(sql, dialect), dialect).anonymous()
    except QueryRefused:
        return " ".join(sql.split())


def spellers(*queries: Checked) -> list[Speller]:
    """They agree on which columns need their table's name: those that several tables are seen to have."""
    found = [Speller(query.tree, query.dialect) for query in queries]
    tables = defaultdict(set)
    for speller in found:
        for column in speller.tree.find_all(exp.Column):
            if not column.is_star and not _aliased(column) and (table := speller.table(speller.source(column))):
                tables[column.name].add(table)
    for speller in found:
        speller.ambiguous = {name for name, owners in tables.items() if len(owners) > 1}
    return found


def _aliased(column: exp.Column) -> exp.Expr | None:
    """What the name stands for, if it is an alias in the same SELECT rather than a column of that name."""
    select = column.parent_select
    aliases = (node for node in select.expressions if isinstance(node, exp.Alias)) if select else ()
    alias = next((alias for alias in aliases if alias.alias == column.name), None)
    if column.table or alias is None or column.find_ancestor(exp.Alias) is alias:
        return None
    after_grouping = isinstance(column.parent, exp.Ordered) or isinstance(
        column.find_ancestor(exp.Having, exp.Qualify, exp.AggFunc, exp.Select), exp.Having | exp.Qualify
    )
    shadows = has_aggregate(alias) or any(inner.name == column.name for inner in alias.find_all(exp.Column))
    return unwrap(alias) if after_grouping or not shadows else None


def _tidied(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Paren) and isinstance(node.this, exp.Column | exp.Literal | exp.Anonymous | exp.AggFunc):
        return node.this
    if isinstance(node, exp.Alias) and isinstance(node.parent, exp.Select):
        return unwrap(node)
    if isinstance(node, exp.Table):
        node.set("alias", None)
    elif isinstance(node, exp.Count) and isinstance(node.this, exp.Literal):
        node.set("this", exp.Star())
    elif isinstance(node, exp.In) and node.expressions:
        node.set("expressions", sorted(node.expressions, key=_rank))
    elif (mirror := _MIRRORS.get(type(node))) and _can_swap(node) and _rank(node.expression) < _rank(node.this):
        return mirror(this=node.expression, expression=node.this)
    return node


def _can_swap(node: exp.Expr) -> bool:
    return not (isinstance(node, exp.Mul) and isinstance(node.this, exp.Binary))  # `a / b * c` is not `c * a / b`


def _rank(node: exp.Expr) -> tuple[bool, str]:
    """Constants go last, as people write them."""
    return not node.find(exp.Column, exp.Star), node.sql()
