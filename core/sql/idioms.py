"""Puts a server's idioms into forms that sqlglot writes back with the same meaning."""

from collections import Counter

from sqlglot import exp

from core.sql.dialects import DialectFeatures, word_set

_UNITS = word_set("microsecond millisecond second minute hour day week isoweek month quarter year isoyear")
_CALLS_THAT_NAME_RESULTS = (exp.AggFunc, exp.Extract, exp.Lower, exp.Substring, exp.Upper)
_AGGREGATES_THAT_SKIP_NULLS = (exp.Avg, exp.Count, exp.Max, exp.Min, exp.Sum)


def settle_idioms(tree: exp.Expr, features: DialectFeatures) -> None:
    """Rewrite, in place, each idiom that this dialect needs help with."""
    children_first = reversed(list(tree.walk()))
    for node in children_first:
        if isinstance(node, exp.Anonymous):
            _mark_unit(node, features)
        elif isinstance(node, exp.Interval) and features.intervals_are_literal:
            _multiply_interval(node)
        elif isinstance(node, exp.RegexpLike) and features.regexp_by_position:
            _match_by_position(node)
        elif isinstance(node, exp.Placeholder):
            _cast_in_concat(node)
        elif isinstance(node, exp.Filter) and not features.has_filter:
            _fold_filter(node)
    if features.names_results_by_source:
        _write_out_names(tree)


def _mark_unit(call: exp.Anonymous, features: DialectFeatures) -> None:
    """Make the `day` of `timestampdiff(day, a, b)` a keyword. sqlglot takes it for a column."""
    position = features.unit_arguments.get(call.name.lower())
    if position is None or position >= len(call.expressions):
        return
    unit = call.expressions[position]
    if isinstance(unit, exp.Column) and not unit.table and unit.name.lower() in _UNITS:
        unit.replace(exp.var(unit.name.upper()))


def _multiply_interval(interval: exp.Interval) -> None:
    """Turn `INTERVAL (n) DAY` into `((n) * INTERVAL '1' DAY)`."""
    if isinstance(interval.this, exp.Literal):
        return
    one = exp.Interval(this=exp.Literal.string("1"), unit=interval.args.get("unit"))
    interval.replace(exp.Paren(this=exp.Mul(this=exp.Paren(this=interval.this), expression=one)))


def _match_by_position(match: exp.RegexpLike) -> None:
    """Turn `a REGEXP b` into `(regexp_instr(a, b) > 0)`."""
    position = exp.Anonymous(this="regexp_instr", expressions=[match.this, match.expression])
    match.replace(exp.Paren(this=exp.GT(this=position, expression=exp.Literal.number(0))))


def _cast_in_concat(parameter: exp.Placeholder) -> None:
    """Cast the `:x` of `concat(:x, a)` to text. PostgreSQL cannot tell its type otherwise."""
    call = parameter.parent
    if isinstance(call, exp.Anonymous) and call.name.lower() in ("concat", "concat_ws"):
        parameter.replace(exp.Cast(this=parameter.copy(), to=exp.DataType(this=exp.DType.TEXT)))


def _fold_filter(filtered: exp.Filter) -> None:
    """Turn `sum(x) FILTER (WHERE c)` into `sum(CASE WHEN c THEN x END)`."""
    call = filtered.this
    if not isinstance(call, _AGGREGATES_THAT_SKIP_NULLS):
        return
    value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
    if value is None:
        return
    kept = exp.Literal.number(1) if isinstance(value, exp.Star) else value.copy()
    value.replace(exp.Case(ifs=[exp.If(this=filtered.expression.this, true=kept)]))
    filtered.replace(call)


def _write_out_names(tree: exp.Expr) -> None:
    """Add `AS count` in `SELECT m.count FROM (SELECT count(*) ...) m`, as the engine would name it.

    The guard lets `m.count` pass only if `m` surely has that column.
    """
    used_anywhere = _qualified_names(tree)
    for select in list(tree.find_all(exp.Select)):
        used_outside = used_anywhere - _qualified_names(select)
        for projection in list(select.expressions):
            name = _name_from_engine(projection)
            if name and name.name.lower() in used_outside:
                alias = projection.replace(exp.Alias(alias=name))
                alias.set("this", projection)


def _qualified_names(node: exp.Expr) -> Counter[str]:
    """How often each column name is used after a dot."""
    return Counter(column.name.lower() for column in node.find_all(exp.Column) if column.table)


def _name_from_engine(projection: exp.Expr) -> exp.Expr | None:
    """What PostgreSQL calls an unnamed result: `at` for `at::date`, and `count` for `count(*)`."""
    inner = projection
    while isinstance(inner, exp.Cast | exp.Paren | exp.Filter | exp.Window | exp.WithinGroup):
        inner = inner.this
    if isinstance(inner, exp.Column):
        return None if inner is projection or inner.is_star else exp.to_identifier(inner.this)
    if isinstance(inner, exp.Anonymous):
        return exp.to_identifier(inner.name.lower())
    if isinstance(inner, _CALLS_THAT_NAME_RESULTS):
        return exp.to_identifier(inner.sql_name().lower())
    return None
