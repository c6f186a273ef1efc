"""Adds up a fact table by its keys before its parents are joined, where that is quicker and gives the same rows.

    SELECT customers.region, sum(orders.subtotal)
    FROM (SELECT customer_id, sum(amount) AS subtotal FROM orders GROUP BY 1) AS orders
    LEFT JOIN customers ON ... GROUP BY 1

Joins are outer ones, so that a row with no parent still counts. DuckDB takes over half as long again for those as for
inner ones, unless there are few rows to join.
"""

from dataclasses import replace

from sqlglot import exp

from core.measures.calendar import Grain
from core.measures.conditions import Condition
from core.measures.dimensions import Dimension
from core.measures.expressions import Expression, column_expression, stored_column
from core.measures.formulas import Aggregate, chosen_values
from core.measures.names import UniqueNames, aliased
from core.measures.parts import Part, Select
from core.measures.plan import Figure
from core.measures.sources import FactSource
from core.sql.schema import ColumnRef

# For each function, the aggregates to take early, and the SQL that makes its value of them.
_IN_TWO_STEPS: dict[type[exp.Expr], tuple[tuple[type[exp.Expr], ...], str]] = {
    exp.Sum: ((exp.Sum,), "sum({0})"),
    exp.Count: ((exp.Count,), "coalesce(sum({0}), 0)"),
    exp.Min: ((exp.Min,), "min({0})"),
    exp.Max: ((exp.Max,), "max({0})"),
    exp.Avg: ((exp.Sum, exp.Count), "(sum({0}) / nullif(sum({1}), 0))"),
}


def quickest_select(part: Part) -> Select:
    """A part's SELECT, in two steps if it can be."""
    if not _can_total_early(part):
        return part.select()
    plan, tables = part.plan, part.catalog.tables
    parents = FactSource(tables, part.fact, (), part.joins_used)
    of_parents = [each for each in plan.dimensions if part.fact not in each.tables]
    labels: dict[Dimension | Grain, str] = {each: parents.value(each.expression) for each in of_parents}
    keys = [parents.value(each.identity) for each in of_parents if each.identity]
    where = parents.where(each for each in plan.conditions if _is_on_parents(each, part))
    if not parents.first_joins or any(_is_large(join.one.table, part) for join in parents.first_joins):
        return part.select()

    references = list(dict.fromkeys(join.many for join in parents.first_joins))
    own_groups = [group for group in plan.by if group not in labels]
    pieces = {aggregate: _pieces_of(aggregate) for aggregate in part.aggregates}
    early_plan = replace(
        plan,
        by=(*(_as_dimension(reference, part) for reference in references), *own_groups),
        conditions=tuple(each for each in plan.conditions if not _is_on_parents(each, part)),
    )
    early_aggregates = list(dict.fromkeys(piece for each in pieces.values() for piece in each))
    early = replace(part, plan=early_plan, aggregates=early_aggregates).select()

    new_names = UniqueNames(tables, (reference.column for reference in references))
    group_names = {group: new_names.new_sql("own group") for group in own_groups}
    value_names = {piece: new_names.new_sql("subtotal") for piece in early.values}
    names = [*(tables.name_sql(each.column) for each in references), *group_names.values(), *value_names.values()]
    subquery = early.sql(aliased([*early.groups, *early.values.values()], names))

    alias = tables.name_sql(tables.aliases[part.fact])
    labels |= {group: f"{alias}.{name}" for group, name in group_names.items()}
    values = {}
    for aggregate, its_pieces in pieces.items():
        _, template = _IN_TWO_STEPS[type(aggregate.call.tree)]
        values[aggregate] = template.format(*(f"{alias}.{value_names[piece]}" for piece in its_pieces))
    groups = [*(labels[group] for group in plan.by), *keys]
    return Select(groups, values, f"({subquery}) AS {alias}{parents.joins_sql}", where)


def _can_total_early(part: Part) -> bool:
    """Whether parents are read only for labels and exclusions. Any other condition on one makes its join quick."""
    plan, own = part.plan, {part.fact}
    if part.catalog.dialect != "duckdb" or part.figure is Figure.PART or plan.via or plan.grain is Grain.DAY:
        return False
    for aggregate in part.aggregates:
        is_dated_by_parent = aggregate.time is not None and aggregate.time.table != part.fact
        if is_dated_by_parent or aggregate.via or not aggregate.tables <= own or not _splits(aggregate, part):
            return False
    for dimension in plan.dimensions:
        if part.fact in dimension.tables and (dimension.identity or dimension.tables != own):
            return False
    return all(each.test.tables == own or (each.excludes and _is_on_parents(each, part)) for each in plan.conditions)


def _splits(aggregate: Aggregate, part: Part) -> bool:
    """Whether an aggregate can be worked out from its values for smaller groups."""
    call = aggregate.call.tree
    if type(call) not in _IN_TWO_STEPS or aggregate.is_distinct:
        return False
    if not isinstance(call, exp.Avg):
        return True
    # Dates have a mean, but no sum.
    return all(_is_number(value, part) for value in chosen_values(call) or [call.this])


def _is_number(value: exp.Expr, part: Part) -> bool:
    column = stored_column(value)
    return part.catalog.tables.column(column).kind.is_number if column else value.is_number


def _is_on_parents(condition: Condition, part: Part) -> bool:
    read = condition.test.tables
    return part.fact not in read and all(part.catalog.tables.reaches(part.fact, table) for table in read)


def _is_large(table: str, part: Part) -> bool:
    """Whether a parent has amounts that are summed, as orders have. Then few rows share each of its keys."""
    aggregates = (aggregate for measure in part.catalog.measures for aggregate in measure.aggregates)
    return any(each.fact == table and each.function == "sum" for each in aggregates)


def _pieces_of(aggregate: Aggregate) -> list[Aggregate]:
    call = aggregate.call
    functions, _ = _IN_TWO_STEPS[type(call.tree)]
    if len(functions) == 1:
        return [aggregate]
    calls = [Expression(function(this=call.tree.this.copy()), call.dialect) for function in functions]
    return [replace(aggregate, call=each) for each in calls]


def _as_dimension(column: ColumnRef, part: Part) -> Dimension:
    return Dimension(str(column), column.column, column.column, column_expression(part.catalog.tables, column))
