"""Small questions about a parsed query that need no knowledge of the tables.

A "source" is one item of a FROM clause: a table, a subquery or a table function.
A "projection" is one item of a select list.
"""

from collections.abc import Iterator

from sqlglot import exp

from core.sql.dialects import AGGREGATES, DIALECTS, RESHAPING

_AROUND_CALLS = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)
_CLAUSES_THAT_MERGE_OR_CUT_ROWS = ("group", "having", "distinct", "qualify", "limit")


def unwrap(node: exp.Expr) -> exp.Expr:
    """The node without its brackets and its alias: `(a + b) AS total` gives `a + b`."""
    while isinstance(node, exp.Paren | exp.Alias):
        node = node.this
    return node


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    """Split a condition at its ANDs: `a AND (b AND c)` gives a, b and c."""
    parts = []
    pending = [condition] if condition else []
    while pending:
        node = unwrap(pending.pop())
        if isinstance(node, exp.And):
            pending += [node.right, node.left]
        else:
            parts.append(node)
    return parts


def own_nodes(node: exp.Expr) -> Iterator[exp.Expr]:
    """The node and its descendants, except what is inside its subqueries."""
    return node.dfs(prune=lambda inner: inner is not node and isinstance(inner, exp.Query))


def list_arg(node: exp.Expr, name: str) -> list[exp.Expr]:
    """A part of the node that is a list, such as its "joins". Empty if the node has none."""
    return node.args.get(name) or []


def has_only(node: exp.Expr, *names: str) -> bool:
    """Whether the node has no parts besides these. A plain `*` has none, unlike `* EXCLUDE (a)`."""
    return not any(value for name, value in node.args.items() if name not in names)


def call_name(node: exp.Expr | None) -> str:
    """The function that a node calls, in lower case, or "" if it is no call."""
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) else ""


def call_path(node: exp.Expr | None) -> str:
    """A call's name with its schema, in lower case: `Finance.margin(x)` gives "finance.margin".

    It is "" for anything but an `exp.Anonymous`, which is how `syntax` parses most calls.
    """
    if not isinstance(node, exp.Anonymous):
        return ""
    parent = node.parent
    qualifiers = []
    if isinstance(parent, exp.Table) and node.arg_key == "this":
        qualifiers = [part for part in (parent.catalog, parent.db) if part]
    elif isinstance(parent, exp.Dot) and node.arg_key == "expression":
        qualifiers = [parent.this.sql()]
    return ".".join([*qualifiers, node.name]).lower()


def is_aggregate(node: exp.Expr) -> bool:
    """Whether a call makes one value of many rows. `sum(x)` does; `sum(x) OVER ()` does not."""
    call = node
    while isinstance(call.parent, _AROUND_CALLS) and call.arg_key == "this":
        call = call.parent
    if isinstance(call.parent, exp.Window) and call.arg_key == "this":
        return False
    return isinstance(node, exp.AggFunc) or call_name(node) in AGGREGATES


def is_several_columns(node: exp.Expr) -> bool:
    """Whether the node is `COLUMNS(...)` or a `*`, other than the one in `count(*)`."""
    if isinstance(node, exp.Star):
        return not isinstance(node.parent, exp.Count)
    return isinstance(node, exp.Columns)


def output_name(projection: exp.Expr) -> str:
    """The alias of a projection, or else its name if it is a column, or else ""."""
    named = projection if isinstance(projection, exp.Alias) else unwrap(projection)
    return named.alias_or_name if isinstance(named, exp.Alias | exp.Column) else ""


def projected(node: exp.Expr, select: exp.Select) -> exp.Expr:
    """What an item of GROUP BY or ORDER BY stands for.

    After `SELECT a + b AS total`, both `1` and `total` give `a + b`. Any other item is itself.
    """
    if not isinstance(node, exp.Literal | exp.Column) or node.text("table"):
        return node
    aliases = [each for each in select.expressions if isinstance(each, exp.Alias)]
    by_alias = {output_name(alias).lower(): alias for alias in aliases}
    by_position = {str(position): each for position, each in enumerate(select.expressions, 1)}
    return unwrap((by_alias | by_position).get(node.name.lower(), node))


def group_keys(select: exp.Select) -> list[exp.Expr]:
    """The expressions that tell a SELECT's rows apart: those it groups by, or all after DISTINCT."""
    values = [unwrap(projection) for projection in select.expressions]
    group = select.args.get("group")
    if not group:
        return values if select.args.get("distinct") else []
    if group.args.get("all"):
        return [value for value in values if not value.find(exp.AggFunc)]
    return [projected(node, select) for node in group.expressions]


def passes_rows(select: exp.Select) -> bool:
    """Whether a SELECT only joins, filters and computes: each row that it keeps comes out as one."""
    if any(select.args.get(clause) for clause in _CLAUSES_THAT_MERGE_OR_CUT_ROWS):
        return False
    return not any(
        isinstance(node, exp.AggFunc | exp.Window) or call_name(node) in RESHAPING
        for projection in select.expressions
        for node in own_nodes(projection)
    )


def sources(query: exp.Expr) -> list[exp.Expr]:
    """The tables, subqueries and table functions that a SELECT or a PIVOT statement reads."""
    if isinstance(query, exp.Pivot):
        return list(_sources_in(query.this)) if query.this else []
    from_clause = query.args.get("from_")
    if not isinstance(query, exp.Select) or not from_clause:
        return []
    items = [from_clause.this, *(join.this for join in list_arg(query, "joins"))]
    return [source for item in items for source in _sources_in(item)]


def _sources_in(item: exp.Expr) -> Iterator[exp.Expr]:
    """The item itself, or each source of a join in brackets such as `(a JOIN b ON ...)`."""
    is_unnamed_subquery = isinstance(item, exp.Subquery) and not item.alias
    if is_unnamed_subquery and isinstance(item.this, exp.Table | exp.Subquery):
        yield from _sources_in(item.this)
    else:
        yield item
    for join in list_arg(item, "joins"):
        yield from _sources_in(join.this)


def source_name(source: exp.Expr) -> str:
    """What the query calls a source: its alias, or else the table's name, or else ""."""
    return source.alias or (source.name if isinstance(source, exp.Table) else "")


def source_call(source: exp.Expr) -> exp.Expr | None:
    """The call in a source that is a table function, without any schema in front of it."""
    call: exp.Expr | None = source.this
    return call.expression if isinstance(call, exp.Dot) else call


def enclosing_queries(node: exp.Expr) -> Iterator[exp.Expr]:
    """The queries whose sources a column can see, nearest first."""
    while parent := node.parent:
        # A CTE cannot see the FROM clause of the query that it belongs to.
        if isinstance(parent, exp.Select | exp.Pivot) and not isinstance(node, exp.With):
            yield parent
        node = parent


def find_cte(table: exp.Table, dialect: str) -> exp.CTE | None:
    """The CTE that a table's name refers to, or None if it refers to a stored table.

    In `WITH orders AS (SELECT * FROM orders) SELECT * FROM orders`, only the last name is the CTE.
    On SQLite both are, since there a CTE sees itself and the later ones.
    """
    if table.db or not isinstance(table.this, exp.Identifier):
        return None
    name = table.name.lower()
    sees_all_siblings = DIALECTS[dialect].ctes_see_all_siblings
    ancestors: set[int] = set()
    node: exp.Expr | None = table
    while node is not None:
        ancestors.add(id(node))
        with_clause = node.args.get("with_")
        ctes: list[exp.CTE] = with_clause.expressions if with_clause else []
        for cte in ctes:
            if id(cte) in ancestors and not sees_all_siblings:
                # The name stands inside this CTE, from where the later ones cannot be seen.
                if cte.alias.lower() == name and _is_in_recursive_part(cte, ancestors):
                    return cte
                break
            if cte.alias.lower() == name:
                return cte
        node = node.parent
    return None


def _is_in_recursive_part(cte: exp.CTE, ancestors: set[int]) -> bool:
    """Only what follows the UNION recurses. Before it, the CTE's name still means the table."""
    body = cte.this.unnest()
    is_recursive = isinstance(cte.parent, exp.With) and cte.parent.recursive
    return is_recursive and isinstance(body, exp.Union) and id(body.expression) in ancestors


def body_of(source: exp.Expr, dialect: str) -> exp.Expr | None:
    """The query behind a source that is a subquery or refers to a CTE."""
    if isinstance(source, exp.Table):
        cte = find_cte(source, dialect)
        return cte.this if cte else None
    return source.this if isinstance(source, exp.Subquery | exp.Lateral) else None
