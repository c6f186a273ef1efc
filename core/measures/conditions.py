"""A request's conditions: what they read, and how they treat missing values and the "many" side."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from sqlglot import exp

from core.measures.definitions import Catalog
from core.measures.errors import CannotCompile
from core.measures.expressions import (
    Expression,
    bracketed,
    outer_columns,
    parse_expression,
    qualifier,
    replaced,
    stored_column,
    with_names_marked,
)
from core.measures.formulas import Aggregate, Measure, aggregate_calls
from core.sql.grant import Parameter
from core.sql.nodes import call_name, conjuncts, unwrap
from core.sql.results import Kind
from core.sql.schema import ColumnRef

# The parts of a time that come round every week, as functions, as fields of EXTRACT, and as formats of strftime.
_RECURRING = {"hour", "minute", "dow", "isodow", "dayofweek", "day_of_week", "weekday", "dayname", "time"}
_RECURRING |= {"%h", "%w", "%u", "%a"}
_BLANKS = ("", "0")


@dataclass(frozen=True)
class Condition:
    """One condition of a request. "Not X" is kept as X, with `excludes` set."""

    written: exp.Expr  # As it is stored: columns after their tables, and definitions by name.
    positive: exp.Expr  # The same, without its negation.
    test: Expression  # That in turn, with its definitions written out.
    excludes: bool
    via: frozenset[ColumnRef]

    @property
    def sql(self) -> str:
        """The condition on a row that has its columns. An exclusion keeps the rows where they are NULL."""
        if not self.excludes:
            return self.test.operand
        return _negated(self.test.tree.copy()).sql(self.test.dialect)

    def said_with(self, parameters: Mapping[str, Parameter]) -> "Condition":
        """The same condition, whose reading gives each parameter's value in place of its `:name`."""
        positive = self.positive.copy()
        for node in list(positive.find_all(exp.Var)):
            if node.name.startswith(":"):
                node.replace(exp.Literal.string(parameters.get(node.name.removeprefix(":"))))
        return replace(self, positive=positive)


def as_written(test: Expression) -> Condition:
    """A definition's own condition, which means just what its author wrote."""
    return Condition(test.tree, test.tree, test, excludes=False, via=frozenset())


def read_conditions(texts: Iterable[str], catalog: Catalog, facts: Collection[str]) -> list[Condition]:
    """Parse conditions on the rows behind measures of these fact tables. Each part of an AND is one."""
    conditions = []
    for text in texts:
        for tree in conjuncts(parse_condition(text, catalog)):
            conditions.append(_condition(tree.copy(), catalog, facts))
    return conditions


def parse_condition(text: str, catalog: Catalog) -> exp.Expr:
    """Parse a condition in which a name such as `large order` needs no quotes."""
    phrases = [name for name in catalog.spellings() if not name.isidentifier()]
    quoted = with_names_marked(text, phrases, catalog.tables.name_sql)
    return parse_expression(quoted, catalog.dialect)


def require_no_contradiction(condition: Condition, measure: Measure) -> None:
    """Refuse to ask for cancelled orders of a measure that counts only paid ones: it would always be nothing."""
    wanted = _allowed_values(condition.test.tree)
    if wanted is None:
        return
    if all(_rules_out(aggregate, wanted, condition.excludes) for aggregate in measure.aggregates):
        standing = [each.sql for each in measure.aggregates[0].standing if wanted.column in each.columns]
        raise CannotCompile(f"{measure.name} counts only rows where {' and '.join(standing)}, so none would be left.")


def _condition(tree: exp.Expr, catalog: Catalog, facts: Collection[str]) -> Condition:
    if tree.find(exp.Query):
        raise CannotCompile("A condition of a request cannot hold a subquery. If one is needed, write SQL.")
    if aggregate_calls(tree) or tree.find(exp.Window):
        raise CannotCompile("WHERE is about single rows. Put a condition on a measure under HAVING.")
    written = _with_full_names(tree, catalog, facts)
    positive, excludes = _without_negation(written.copy())
    resolved, via = catalog.resolve(_with_nested_exclusions(positive.copy()), facts)
    test = Expression(unwrap(resolved), catalog.dialect)
    if not test.columns:
        raise CannotCompile(f"The condition {test.sql} names no column.")
    column = stored_column(test.tree)
    if column and catalog.tables.column(column).kind is Kind.TEXT:
        raise CannotCompile(f"{column} is no condition. Compare it with a value.")
    return Condition(written, positive, test, excludes, via)


def _with_full_names(tree: exp.Expr, catalog: Catalog, facts: Collection[str]) -> exp.Expr:
    """Write each column after its table, so that a stored request keeps its meaning when tables are added."""
    for column in outer_columns(tree):
        if term := catalog.term_for(column):
            named = exp.Column(this=catalog.tables.identifier(term.name))
        elif not column.table and not catalog.columns.called(column.name) and (found := catalog.find(column.name)):
            raise CannotCompile(f"{found.name} is a measure. Put a condition on it under HAVING.")
        else:
            others = [term.name for term in catalog.terms]
            ref = catalog.columns.find(column.name, qualifier(column), facts, others)
            *schema, table = map(catalog.tables.identifier, catalog.tables.by_key[ref.table].path)
            named = exp.Column(this=catalog.tables.identifier(ref.column), table=table, db=next(iter(schema), None))
        tree = replaced(tree, column, named)
    return tree


def _without_negation(tree: exp.Expr) -> tuple[exp.Expr, bool]:
    """Turn `a <> 1` into `a = 1` and `NOT x` into `x`, and say whether there was a negation."""
    tree = unwrap(tree)
    if _leaves_out_a_value(tree):
        assert isinstance(tree, exp.Binary)
        return exp.EQ(this=tree.left, expression=tree.right), True
    if isinstance(tree, exp.Like | exp.ILike) and tree.args.get("negate"):
        return type(tree)(this=tree.this, expression=tree.expression), True
    if isinstance(tree, exp.Not) and not isinstance(unwrap(tree.this), exp.Is):
        inner, was_negated = _without_negation(tree.this)
        return inner, not was_negated
    return tree, False


def _leaves_out_a_value(tree: exp.Expr) -> bool:
    """Whether a test is like `coupon <> 'SPRING'`. But `coupon <> ''` and `discount <> 0` ask for having one."""
    if isinstance(tree, exp.NullSafeNEQ):
        return isinstance(tree.right, exp.Literal)
    if not isinstance(tree, exp.NEQ) or isinstance(tree.right, exp.Null):
        return False
    return not (isinstance(tree.right, exp.Literal) and tree.right.name in _BLANKS)


def _with_nested_exclusions(tree: exp.Expr) -> exp.Expr:
    """Make the exclusions inside an OR keep NULLs too."""
    tree = unwrap(tree)
    if isinstance(tree, exp.And | exp.Or):
        sides = [_with_nested_exclusions(side) for side in (tree.left, tree.right)]
        left, right = (exp.Paren(this=side) if isinstance(side, exp.Connector) else side for side in sides)
        return type(tree)(this=left, expression=right)
    positive, excludes = _without_negation(tree)
    return _negated(_with_nested_exclusions(positive)) if excludes else tree


def _negated(test: exp.Expr) -> exp.Expr:
    """True where the test is false or unknown: `(a <> 1 OR a IS NULL)`."""
    is_on_values = isinstance(test, exp.EQ | exp.In) and _allowed_values(test) is not None
    if not is_on_values:
        is_met = exp.Anonymous(this="coalesce", expressions=[test, exp.false()])
        return exp.Not(this=is_met)
    is_null = exp.Is(this=test.this.copy(), expression=exp.null())
    differs = exp.NEQ(this=test.left, expression=test.right) if isinstance(test, exp.EQ) else exp.Not(this=test)
    return bracketed(exp.Or(this=differs, expression=is_null))


@dataclass(frozen=True)
class _Values:
    """The values that a condition lets one column have."""

    column: ColumnRef
    values: frozenset[str | bool]


def _allowed_values(test: exp.Expr) -> _Values | None:
    """Read `status = 'paid'`, `status IN ('a', 'b')`, `is_test` and `NOT is_test`."""
    test = unwrap(test)
    if column := stored_column(test):
        return _Values(column, frozenset([True]))
    if isinstance(test, exp.Not) and (column := stored_column(test.this)):
        return _Values(column, frozenset([False]))
    if not isinstance(test, exp.EQ | exp.In) or not (column := stored_column(test.this)):
        return None
    values = _listed_values(test)
    return _Values(column, values) if values else None


def _listed_values(test: exp.Expr) -> frozenset[str | bool]:
    """The values of `x = 1` or `x IN (1, 2)`. Empty for any other test."""
    if not isinstance(test, exp.EQ | exp.In):
        return frozenset()
    listed = [test.right] if isinstance(test, exp.EQ) else test.expressions
    if not all(isinstance(each, exp.Literal | exp.Boolean) for each in listed):
        return frozenset()
    return frozenset(each.this for each in listed)


def are_exclusive(one: Expression, other: Expression) -> bool:
    """Whether no row can meet both tests, as with `category = 'Tea'` and `category = 'Coffee'`."""
    values, other_values = _listed_values(one.tree), _listed_values(other.tree)
    if not values or not other_values:
        return False
    return one.tree.this == other.tree.this and values.isdisjoint(other_values)


def _rules_out(aggregate: Aggregate, wanted: _Values, excludes: bool) -> bool:
    for standing in aggregate.standing:
        positive, standing_excludes = _without_negation(standing.tree.copy())
        named = _allowed_values(positive)
        if named is None or named.column != wanted.column:
            continue
        if {type(value) for value in named.values} != {type(value) for value in wanted.values}:
            continue  # TRUE and 1 may be the same.
        if standing_excludes:
            leaves_none = not excludes and wanted.values <= named.values
        else:
            leaves_none = named.values <= wanted.values if excludes else named.values.isdisjoint(wanted.values)
        if leaves_none:
            return True
    return False


def follows_date(expression: Expression, time: ColumnRef) -> bool:
    """Whether an expression tells earlier dates from later ones, as `year(ordered_at)` does.

    The hour of the day does not, nor does the time from one column to another.
    """
    uses = [column for column in expression.tree.find_all(exp.Column) if stored_column(column) == time]
    return any(_use_follows_date(use, time) for use in uses)


def _use_follows_date(node: exp.Expr, time: ColumnRef) -> bool:
    while node.parent and not isinstance(node, exp.Predicate):
        node = node.parent
        if _is_recurring(node) or any(stored_column(each) != time for each in node.find_all(exp.Column)):
            return False
    return not isinstance(node, exp.Is)


def _is_recurring(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Anonymous | exp.Extract):
        return False
    fields = [each.name.lower() for each in node.iter_expressions() if isinstance(each, exp.Literal | exp.Var)]
    return not _RECURRING.isdisjoint([call_name(node), *fields])
