"""Takes a SELECT apart, and builds probes from its parts. Nothing here knows the tables."""

from collections.abc import Iterable

from sqlglot import exp

from core.sql.nodes import conjuncts, group_keys, is_aggregate, own_nodes, source_name, unwrap


def joins_of(select: exp.Select) -> list[exp.Join]:
    return select.args.get("joins") or []


def where_tests(select: exp.Expr) -> list[exp.Expr]:
    """The conditions of a WHERE clause, split at their ANDs."""
    where = select.args.get("where")
    return conjuncts(where.this) if where else []


def row_tests(select: exp.Select) -> list[exp.Expr]:
    """The conditions of a SELECT's joins, and of its WHERE."""
    tests = [test for join in joins_of(select) for test in conjuncts(join.args.get("on"))]
    return tests + where_tests(select)


def aggregates_in(node: exp.Expr) -> list[exp.Expr]:
    """The aggregate calls of a SELECT or an expression, without those of its subqueries."""
    return [each for each in own_nodes(node) if is_aggregate(each)]


def is_distinct(call: exp.Expr) -> bool:
    return isinstance(call.this, exp.Distinct)


def call_tests(call: exp.Expr) -> list[exp.Expr]:
    """The conditions that pick an aggregate's rows.

    Both `sum(x) FILTER (WHERE paid)` and `sum(CASE WHEN paid THEN x ELSE 0 END)` give `paid`.
    """
    if isinstance(call.parent, exp.Filter):
        return conjuncts(call.parent.expression.this)
    value = call.this.expressions[0] if is_distinct(call) else call.this
    if not isinstance(value, exp.Case) or value.this or len(value.args["ifs"]) != 1:
        return []
    otherwise = value.args.get("default") or exp.null()
    adds_nothing = isinstance(call, exp.Sum) and otherwise.is_number and otherwise.name == "0"
    if isinstance(otherwise, exp.Null) or adds_nothing:
        return conjuncts(value.args["ifs"][0].this)
    return []


def grouping_of(select: exp.Select) -> list[exp.Expr]:
    """The expressions that a SELECT groups by, without constants."""
    if not select.args.get("group"):
        return []
    return [key for key in group_keys(select) if key.find(exp.Column) and not aggregates_in(key)]


def is_constant(node: exp.Expr) -> bool:
    return not node.find(exp.Column, exp.Query)


def null_test(node: exp.Expr) -> exp.Expr | None:
    """The `x` of `x IS NULL`."""
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null) and not node.args.get("negate"):
        return unwrap(node.this)
    return None


def is_exclusion(test: exp.Expr) -> bool:
    """Whether a condition says what to leave out, as `<>`, NOT IN and NOT LIKE do."""
    return isinstance(test, exp.NEQ | exp.NullSafeNEQ | exp.Not) or bool(test.args.get("negate"))


def column_in(source: exp.Expr, name: str) -> exp.Column:
    """A new reference to one of a source's columns."""
    return exp.column(name, source_name(source) or None, quoted=True)


def is_not_null(node: exp.Expr) -> exp.Expr:
    return exp.Not(this=exp.Is(this=node.copy(), expression=exp.null()))


def rows_of(select: exp.Select, *tests: exp.Expr, without: exp.Expr | None = None) -> exp.Select:
    """`SELECT 1` from the rows that a SELECT reads before it groups them, with more tests or with one less."""
    rows = exp.select("1")
    if from_clause := select.args.get("from_"):
        rows.set("from_", from_clause.copy())
    rows.set("joins", [join.copy() for join in joins_of(select)])
    kept = [test for test in where_tests(select) if test is not without]
    return rows.where(*(test.copy() for test in (*kept, *tests)), copy=False)


def groups_with_several(rows: exp.Select, keys: Iterable[exp.Expr], value: exp.Expr | None = None) -> exp.Select:
    """A probe for the groups that hold more than one row, or more than one `value`."""
    counted = exp.Distinct(expressions=[value.copy()]) if value else exp.Star()
    several = exp.GT(this=exp.Count(this=counted), expression=exp.Literal.number(1))
    groups = rows.select(exp.Count(this=exp.Star()), append=False)
    return groups.group_by(*(key.copy() for key in keys), copy=False).having(several, copy=False)


def with_ctes(probe: exp.Query, near: exp.Expr) -> exp.Query:
    """A copy of a probe that has the CTEs which a node of the query can see."""
    visible: list[exp.Expr] = []
    is_recursive = False
    inside: set[int] = set()
    node: exp.Expr | None = near
    while node:
        inside.add(id(node))
        if clause := node.args.get("with_"):
            is_recursive |= clause.recursive
            visible = _ctes_before(clause, inside) + visible
        node = node.parent
    probe = probe.copy()
    if visible:
        probe.set("with_", exp.With(expressions=[cte.copy() for cte in visible], recursive=is_recursive))
    return probe


def _ctes_before(clause: exp.With, inside: set[int]) -> list[exp.Expr]:
    before = []
    for cte in clause.expressions:
        if id(cte) in inside:
            break
        before.append(cte)
    return before
