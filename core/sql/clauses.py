"""Reads facts off a query: its filters, its row limit, and what its text and parameters are compared with."""

from sqlglot import exp

from core.phrases import shortened
from core.sql.grant import Checked, Grant
from core.sql.guard import parse
from core.sql.results import Kind
from core.sql.schema import ColumnRef
from core.sql.scopes import Scopes, body_of, conjuncts, passes_rows, sources, unwrap
from core.sql.syntax import call_name

_MAX_FILTER_LENGTH = 120
_FILTERS = (exp.Where, exp.Having, exp.Qualify)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Like, exp.ILike)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod)
_CALLS = {
    Kind.INTEGER: """count count_if date_diff date_part datediff datepart day dayofmonth dayofweek dayofyear dense_rank
        extract hour isodow isoyear len length minute month ntile quarter rank row_number week weekofyear year""",
    Kind.DECIMAL: "abs avg julianday median round sum total",
    Kind.DATE: "current_date date date_trunc last_day today",
}
_KIND_OF_CALL = {name: kind for kind, names in _CALLS.items() for name in names.split()}
_KIND_OF_TYPE = (
    (Kind.INTEGER, exp.DataType.INTEGER_TYPES),
    (Kind.DECIMAL, exp.DataType.REAL_TYPES),
    (Kind.DATE, {exp.DType.DATE}),
    (Kind.TIMESTAMP, {exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ, exp.DType.TIMESTAMPTZ, exp.DType.DATETIME}),
    (Kind.BOOLEAN, {exp.DType.BOOLEAN}),
)

Meaning = ColumnRef | Kind | None


def conditions(tree: exp.Expr) -> list[exp.Expr]:
    """What narrows a query's rows, apart from its joins. One that holds a subquery stands for those inside it."""
    return [
        condition
        for clause in tree.dfs(prune=lambda node: isinstance(node, _FILTERS))
        if isinstance(clause, (*_FILTERS, exp.Join)) and isinstance(clause.parent, exp.Select)
        for condition in conjuncts(clause.args.get("on") if isinstance(clause, exp.Join) else clause.this)
        if not _is_join(condition, clause.parent)
    ]


def filters(query: Checked) -> tuple[str, ...]:
    """The conditions that may have left a result empty."""
    texts = (condition.sql(query.dialect, normalize_functions="lower") for condition in conditions(query.tree))
    return tuple(dict.fromkeys(shortened(text, _MAX_FILTER_LENGTH) for text in texts))


def _is_join(condition: exp.Expr, select: exp.Select) -> bool:
    if not isinstance(condition, exp.EQ):
        return False
    left, right = unwrap(condition.left), unwrap(condition.right)
    if not (isinstance(left, exp.Column) and isinstance(right, exp.Column)):
        return False
    if left.table and right.table:
        return left.table.lower() != right.table.lower()
    return len(sources(select)) > 1


def row_limit(query: Checked) -> int | None:
    """The most rows that the query lets itself return."""
    limit = _limit(query.tree, query.dialect)
    return _row_count(limit) if limit else None


def without_limit(query: Checked) -> str:
    """The query as written, less the limit that `row_limit` finds. It has to pass the guard again."""
    tree = query.tree.copy()
    limit = _limit(tree, query.dialect)
    if limit and _row_count(limit) is not None:
        limit.pop()
    return tree.sql(query.dialect, pretty=True)


def _limit(tree: exp.Expr, dialect: str) -> exp.Expr | None:
    node: exp.Expr | None = tree
    seen = set()  # A CTE may select from itself.
    while node and id(node) not in seen:
        seen.add(id(node))
        limit: exp.Expr | None = node.args.get("limit")
        if limit:
            return limit
        if isinstance(node, exp.Select):
            read = sources(node)
            merely_selects = len(read) == 1 and passes_rows(node) and not node.args.get("where")
            node = read[0] if merely_selects else None
        else:
            node = None if node.args.get("pivots") else body_of(node, dialect)
    return None


def _row_count(limit: exp.Expr) -> int | None:
    options = limit.args.get("limit_options")
    if options and options.args.get("percent"):
        return None
    count = limit.args.get("count" if isinstance(limit, exp.Fetch) else "expression")
    if count is None:
        return 1  # FETCH FIRST ROW ONLY
    count = unwrap(count)
    return int(count.name) if isinstance(count, exp.Literal) and count.name.isdecimal() else None


def compared_text(tree: exp.Expr, grant: Grant) -> list[tuple[ColumnRef, exp.Literal]]:
    """The table's key and the column, and the text, for each text that a stored value has to equal exactly."""
    scopes = Scopes(grant)
    return [
        (stored, node)
        for node in tree.dfs()
        if isinstance(node, exp.Literal) and node.is_string
        for other in _compared_with(_outermost(node, exp.Paren), (exp.EQ, exp.NEQ, exp.In))
        if (stored := scopes.stored(other))
    ]


def parameter_columns(sql: str, grant: Grant) -> dict[str, Meaning]:
    """For each `:name`, the table's key and the column that it is compared with, else its kind, else None."""
    scopes = Scopes(grant)
    meanings: dict[str, Meaning] = {}
    for placeholder in parse(sql, grant.dialect).find_all(exp.Placeholder, bfs=False):
        known, found = meanings.get(placeholder.name), _meaning(placeholder, scopes)
        is_better = known is None or (isinstance(found, tuple) and not isinstance(known, tuple))
        meanings[placeholder.name] = found if is_better else known
    return meanings


def _meaning(placeholder: exp.Placeholder, scopes: Scopes) -> Meaning:
    node = _outermost(placeholder, exp.Paren, exp.Lower, exp.Upper, exp.Neg)
    user = node.parent
    if isinstance(user, exp.Limit | exp.Offset | exp.Fetch | exp.Interval):
        return Kind.INTEGER
    if user and (isinstance(user, exp.Cast) or call_name(user) == "date") and (kind := _kind(user, scopes)):
        return kind if isinstance(user, exp.Cast) or node.index == 0 else None
    if isinstance(user, _ARITHMETIC):
        beside = unwrap(user.right if node is user.left else user.left)
        if isinstance(beside, exp.Interval):
            return Kind.INTEGER if isinstance(user, exp.Mul) else Kind.DATE
        if _kind(beside, scopes) == Kind.DATE:
            return Kind.INTEGER
        return Kind.DECIMAL if isinstance(user, exp.Mul | exp.Div) else None
    for other in _compared_with(node, (*_COMPARISONS, exp.Between, exp.In)):
        while isinstance(other, exp.Paren | exp.Lower | exp.Upper | exp.Collate):
            other = other.this
        if meaning := scopes.stored(other) or _kind(other, scopes):
            return meaning
    return None


def _kind(node: exp.Expr, scopes: Scopes) -> Kind | None:
    """What an expression yields, where that shows without the types of its columns."""
    while isinstance(node, exp.Paren | exp.Alias | exp.Window | exp.Filter):
        node = node.this
    if isinstance(node, exp.Column):
        origin = scopes.origin(node)
        computed = origin.computed if origin else _aliased(node)
        return _kind(computed, scopes) if computed else None
    if isinstance(node, exp.Cast):
        return next((kind for kind, types in _KIND_OF_TYPE if node.to.this in types), None)
    if isinstance(node, _ARITHMETIC):
        return Kind.DATE if node.find(exp.Interval) else Kind.DECIMAL
    return _KIND_OF_CALL.get(call_name(node))


def _aliased(column: exp.Column) -> exp.Expr | None:
    """What `n` stands for in `SELECT count(*) AS n ... HAVING n > :least`."""
    select = column.parent_select
    aliases = [node for node in select.expressions if isinstance(node, exp.Alias)] if select else []
    values = (unwrap(alias) for alias in aliases if alias.alias.lower() == column.name.lower())
    return next((value for value in values if not isinstance(value, exp.Column)), None)


def _outermost(node: exp.Expr, *wrappers: type[exp.Expr]) -> exp.Expr:
    while isinstance(node.parent, wrappers):
        node = node.parent
    return node


def _compared_with(node: exp.Expr, kinds: tuple[type[exp.Expr], ...]) -> list[exp.Expr]:
    """The other side of the comparison that the node is part of."""
    comparison = node.parent
    if not isinstance(comparison, kinds):
        return []
    if node is not comparison.this:
        return [comparison.this]
    return [other for other in comparison.iter_expressions() if other is not node]
