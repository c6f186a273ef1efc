"""Puts a server's idioms into forms that sqlglot writes back with their meaning whole."""

from collections import Counter

from sqlglot import exp

from core.sql.dialects import DialectFeatures, words

_UNITS = words("microsecond millisecond second minute hour day week isoweek month quarter year isoyear")
_NAMED_CALLS = (exp.AggFunc, exp.Extract, exp.Lower, exp.Substring, exp.Upper)
_SKIP_NULLS = (exp.Avg, exp.Count, exp.Max, exp.Min, exp.Sum)


def settle_idioms(tree: exp.Expr, facts: DialectFeatures) -> None:
    for node in reversed(list(tree.walk())):
        if isinstance(node, exp.Anonymous) and (at := facts.unit_arguments.get(node.name.lower())) is not None:
            for unit in node.expressions[at : at + 1]:
                if isinstance(unit, exp.Column) and not unit.table and unit.name.lower() in _UNITS:
                    unit.replace(exp.var(unit.name.upper()))
        elif isinstance(node, exp.Interval) and facts.intervals_are_literal and not isinstance(node.this, exp.Literal):
            one = exp.Interval(this=exp.Literal.string("1"), unit=node.args.get("unit"))
            node.replace(exp.Paren(this=exp.Mul(this=exp.Paren(this=node.this), expression=one)))
        elif isinstance(node, exp.RegexpLike) and facts.regexp_by_position:
            position = exp.Anonymous(this="regexp_instr", expressions=[node.this, node.expression])
            node.replace(exp.Paren(this=exp.GT(this=position, expression=exp.Literal.number(0))))
        elif isinstance(node, exp.Placeholder) and _is_joined(node):
            node.replace(exp.Cast(this=node.copy(), to=exp.DataType(this=exp.DType.TEXT)))
        elif isinstance(node, exp.Filter) and not facts.has_filter and isinstance(node.this, _SKIP_NULLS):
            _fold_filter(node)
    if facts.names_results_by_source:
        _write_out_names(tree)


def _write_out_names(tree: exp.Expr) -> None:
    """The guard lets `m.count` pass only if `m` surely has that column, so it gets the name that the engine gives."""
    everywhere = _qualified_names(tree)
    for select in list(tree.find_all(exp.Select)):
        outside = everywhere - _qualified_names(select)
        for projection in list(select.expressions):
            if (name := _given_name(projection)) and name.name.lower() in outside:
                projection.replace(exp.Alias(alias=name)).set("this", projection)


def _qualified_names(node: exp.Expr) -> Counter[str]:
    return Counter(column.name.lower() for column in node.find_all(exp.Column) if column.table)


def _given_name(projection: exp.Expr) -> exp.Expr | None:
    source = projection
    while isinstance(source, exp.Cast | exp.Paren | exp.Filter | exp.Window | exp.WithinGroup):
        source = source.this
    if isinstance(source, exp.Column):
        return None if source is projection or source.is_star else exp.to_identifier(source.this)
    if isinstance(source, exp.Anonymous):
        return exp.to_identifier(source.name.lower())
    return exp.to_identifier(source.sql_name().lower()) if isinstance(source, _NAMED_CALLS) else None


def _is_joined(parameter: exp.Placeholder) -> bool:
    """`concat` takes any type, so PostgreSQL cannot tell which one the parameter has."""
    return isinstance(parameter.parent, exp.Anonymous) and parameter.parent.name.lower() in ("concat", "concat_ws")


def _fold_filter(node: exp.Filter) -> None:
    """`sum(x) FILTER (WHERE c)` is `sum(CASE WHEN c THEN x END)`."""
    call = node.this
    value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
    if value is not None:
        kept = exp.Literal.number(1) if isinstance(value, exp.Star) else value.copy()
        value.replace(exp.Case(ifs=[exp.If(this=node.expression.this, true=kept)]))
        node.replace(call)
