"""Reads a query's filters and its row limit."""

from sqlglot import exp

from core.phrases import shortened
from core.sql.grant import Checked
from core.sql.nodes import body_of, conjuncts, passes_rows, sources, unwrap

_MAX_FILTER_LENGTH = 120
_FILTERS = (exp.Where, exp.Having, exp.Qualify)


def conditions(tree: exp.Expr) -> list[exp.Expr]:
    """The conditions that narrow a query's rows, other than those that join two tables.

    `... ON o.customer_id = c.id WHERE paid AND amount > 5` gives `paid` and `amount > 5`.
    A filter that holds a subquery is given whole, and not also the conditions inside it.
    """
    found = []
    for clause in tree.dfs(prune=lambda node: isinstance(node, _FILTERS)):
        select = clause.parent
        if not isinstance(clause, (*_FILTERS, exp.Join)) or not isinstance(select, exp.Select):
            continue
        whole = clause.args.get("on") if isinstance(clause, exp.Join) else clause.this
        found += [part for part in conjuncts(whole) if not _joins_two_tables(part, select)]
    return found


def filters(query: Checked) -> tuple[str, ...]:
    """The query's `conditions` as short texts, to tell a person what may have left it empty."""
    texts = [each.sql(query.dialect, normalize_functions="lower") for each in conditions(query.tree)]
    return tuple(dict.fromkeys(shortened(text, _MAX_FILTER_LENGTH) for text in texts))


def _joins_two_tables(condition: exp.Expr, select: exp.Select) -> bool:
    if not isinstance(condition, exp.EQ):
        return False
    left, right = unwrap(condition.left), unwrap(condition.right)
    if not isinstance(left, exp.Column) or not isinstance(right, exp.Column):
        return False
    if left.table and right.table:
        return left.table.lower() != right.table.lower()
    return len(sources(select)) > 1


def row_limit(query: Checked) -> int | None:
    """The number in the query's LIMIT or FETCH FIRST, or None if it sets no fixed number."""
    limit = _find_limit(query.tree, query.dialect)
    return row_count(limit) if limit else None


def without_limit(query: Checked) -> str:
    """The query as written, less the limit that `row_limit` finds. It must pass the guard again."""
    tree = query.tree.copy()
    limit = _find_limit(tree, query.dialect)
    if limit and row_count(limit) is not None:
        limit.pop()
    return tree.sql(query.dialect, pretty=True)


def _find_limit(tree: exp.Expr, dialect: str) -> exp.Expr | None:
    """The limit on the result, also where it is inside: `SELECT a FROM (SELECT ... LIMIT 5)`."""
    node: exp.Expr | None = tree
    seen = set()  # A CTE may select from itself.
    while node and id(node) not in seen:
        seen.add(id(node))
        limit: exp.Expr | None = node.args.get("limit")
        if limit:
            return limit
        node = _inner_with_same_rows(node, dialect)
    return None


def _inner_with_same_rows(node: exp.Expr, dialect: str) -> exp.Expr | None:
    """The source or query one level in, if each of its rows is one row of the node."""
    if not isinstance(node, exp.Select):
        return None if node.args.get("pivots") else body_of(node, dialect)
    own_sources = sources(node)
    if len(own_sources) == 1 and passes_rows(node) and not node.args.get("where"):
        return own_sources[0]
    return None


def row_count(limit: exp.Expr) -> int | None:
    """The number in one LIMIT or FETCH FIRST clause, if it is a fixed one."""
    options = limit.args.get("limit_options")
    if options and options.args.get("percent"):
        return None
    count = limit.args.get("count" if isinstance(limit, exp.Fetch) else "expression")
    if count is None:
        return 1  # FETCH FIRST ROW ONLY
    count = unwrap(count)
    return int(count.name) if isinstance(count, exp.Literal) and count.name.isdecimal() else None
