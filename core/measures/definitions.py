"""Sorts a space's definitions into measures, filters and dimensions.

A definition that aggregates is a measure, a condition is a filter, and any other is a dimension.
A measure is a formula over aggregates, each of which belongs to one fact table.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from sqlglot import exp

from core.errors import QueryRefused
from core.measures.calendar import Calendar
from core.measures.errors import CannotCompile, UnknownColumn, UnknownName
from core.measures.expressions import (
    Columns,
    Expression,
    bracketed,
    column_expression,
    measure_named,
    name_key,
    outer_columns,
    parse_expression,
    qualifier,
    replaced,
    stored_column,
)
from core.measures.formulas import Aggregate, Measure, aggregate_calls, chosen_values, leaf, split_filter
from core.measures.tables import Tables
from core.sql.nodes import conjuncts, own_nodes, unwrap
from core.sql.results import Kind
from core.sql.schema import ColumnRef
from core.words import name_words

_CONDITIONS = (exp.Predicate, exp.Connector, exp.Not, exp.Boolean)
_DATE_WORDS = {"date", "dt", "day", "time", "timestamp", "ts", "at", "week", "month", "year", "period"}


class Defined(Protocol):
    """A definition, as a space gives it."""

    @property
    def name(self) -> str: ...
    @property
    def sql(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def synonyms(self) -> tuple[str, ...]: ...
    @property
    def format(self) -> str: ...
    @property
    def time(self) -> str: ...
    @property
    def over_time(self) -> str | None: ...
    @property
    def via(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Term:
    """A filter or a dimension: a name for something that each row has."""

    definition: Defined
    expression: Expression
    is_filter: bool
    via: frozenset[ColumnRef]

    @property
    def name(self) -> str:
        return self.definition.name


class Catalog:
    """A space's measures, filters and dimensions, as one person may see its tables.

    A definition that cannot be compiled, say because no join connects its tables, is in `problems` instead.
    """

    def __init__(self, tables: Tables, definitions: Iterable[Defined], calendar: Calendar, timezone: str) -> None:
        self.tables = tables
        self.dialect = tables.dialect
        self.calendar = calendar
        self.timezone = timezone
        self.definitions = {each.name: each for each in definitions}
        self._by_key = {name_key(word): each for each in self.definitions.values() for word in each.synonyms}
        self._by_key |= {name_key(name): each for name, each in self.definitions.items()}
        self._by_name = {word.lower(): each for each in self.definitions.values() for word in each.synonyms}
        self._by_name |= {name.lower(): each for name, each in self.definitions.items()}
        self._read: dict[str, Measure | Term | QueryRefused] = {}
        self._reading: list[str] = []

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.tables)

    @cached_property
    def measures(self) -> list[Measure]:
        return [each for each in map(self._outcome, self.definitions.values()) if isinstance(each, Measure)]

    @cached_property
    def terms(self) -> list[Term]:
        return [each for each in map(self._outcome, self.definitions.values()) if isinstance(each, Term)]

    @cached_property
    def problems(self) -> dict[str, str]:
        """By name, why a definition is neither a measure, a filter nor a dimension."""
        outcomes = {name: self._outcome(each) for name, each in self.definitions.items()}
        return {name: str(outcome) for name, outcome in outcomes.items() if isinstance(outcome, QueryRefused)}

    def find(self, name: str) -> Measure | Term | None:
        """What a name or a synonym stands for. Raises if that definition cannot be compiled."""
        definition = self._by_name.get(name.lower()) or self._by_key.get(name_key(name))
        if definition is None:
            return None
        outcome = self._outcome(definition)
        if isinstance(outcome, UnknownColumn):  # It may be a hidden one, so it is not named.
            raise CannotCompile(f"The definition of {definition.name} reads a column that is not available.")
        if isinstance(outcome, QueryRefused):
            raise CannotCompile(f"The definition of {definition.name} cannot be used. {outcome}")
        return outcome

    def measure(self, name: str) -> Measure:
        found = self.find(name)
        if isinstance(found, Term):
            kind = "filter" if found.is_filter else "dimension"
            raise CannotCompile(f"{found.name} is a {kind}, not a measure.")
        if found is None:
            # While definitions are still being read, it is not yet known which of them are measures.
            names = self.definitions if self._reading else (each.name for each in self.measures)
            raise UnknownName("measure", name, names)
        return found

    def spellings(self) -> list[str]:
        """Every name and synonym."""
        return [word for each in self.definitions.values() for word in (each.name, *each.synonyms)]

    def column_path(self, path: str, facts: Collection[str] = ()) -> ColumnRef:
        """The column that `table.column`, or a bare name, stands for."""
        table, _, name = path.rpartition(".")
        return self.columns.find(name.strip('"`'), table.replace('"', "").replace("`", ""), facts)

    def resolve(self, tree: exp.Expr, facts: Collection[str] = ()) -> tuple[exp.Expr, frozenset[ColumnRef]]:
        """Replace each name in a tree by its column or its definition. Also returns the joins that those ask for."""
        via: set[ColumnRef] = set()
        for column in outer_columns(tree):
            term = self.term_for(column)
            if term:
                tree = replaced(tree, column, bracketed(term.expression.tree.copy()))
                via |= term.via
            else:
                ref = self.columns.find(column.name, qualifier(column), facts, self._term_names())
                tree = replaced(tree, column, column_expression(self.tables, ref).tree)
        return tree, frozenset(via)

    def term_for(self, column: exp.Column) -> Term | None:
        """The filter or dimension that a bare name stands for. In its own definition, its name is a column's."""
        return None if column.table else self.term(column.name)

    def term(self, name: str) -> Term | None:
        """The filter or dimension of this name. A column of just that name comes before a similar spelling."""
        definition = self._by_name.get(name.lower())
        if definition is None and not self.columns.has_exactly(name):
            definition = self._by_key.get(name_key(name))
        if definition is None or definition.name in self._reading:
            return None
        if self._reading and self.columns.called(name):
            return None  # A definition that was written against the tables keeps its meaning.
        outcome = self._outcome(definition)
        return outcome if isinstance(outcome, Term) else None

    def formula(self, name: str, tree: exp.Expr, definition: Defined | None = None) -> Measure:
        """Make a measure of SQL that holds aggregates, other measures, or both."""
        calls = aggregate_calls(tree)
        for call, aggregate in zip(calls, self._aggregates(calls, self._home_of(tree), definition), strict=True):
            tree = replaced(tree, call, leaf(aggregate))
        for node in list(own_nodes(tree)):
            if other := measure_named(node):
                tree = replaced(tree, node, bracketed(self._part_of(self.measure(other), definition)))
        loose = next(outer_columns(tree), None)
        if loose:
            raise CannotCompile(f"{loose.sql(self.dialect)} stands outside any aggregate.")
        measure = Measure(name, tree, definition.format if definition else "", definition)
        if not measure.aggregates:
            raise CannotCompile(f"{name} holds no measure.")
        return measure

    # Reading one definition

    def _outcome(self, definition: Defined) -> Measure | Term | QueryRefused:
        name = definition.name
        if name in self._reading:
            return CannotCompile(f"It is defined through itself: {' → '.join([*self._reading, name])}.")
        if name not in self._read:
            try:
                with self._now_reading(name):
                    self._read[name] = self._read_definition(definition)
            except QueryRefused as error:
                self._read[name] = error
        return self._read[name]

    @contextmanager
    def _now_reading(self, name: str) -> Iterator[None]:
        self._reading.append(name)
        try:
            yield
        finally:
            self._reading.pop()

    def _term_names(self) -> list[str]:
        return [] if self._reading else [term.name for term in self.terms]

    def _read_definition(self, definition: Defined) -> Measure | Term:
        tree = parse_expression(definition.sql, self.dialect)
        if any(isinstance(node, exp.Window) for node in own_nodes(tree)):
            raise CannotCompile("It uses OVER, whose result depends on the query around it.")
        if aggregate_calls(tree) or any(map(measure_named, own_nodes(tree))):
            return self.formula(definition.name, tree, definition)
        if definition.time or definition.over_time:
            raise CannotCompile("Only a measure has `time` or `over_time`, and this does not aggregate.")

        tree, via = self.resolve(tree, self._home_of(tree))
        expression = Expression(tree, self.dialect)
        if not expression.tables:
            raise CannotCompile("It reads no column.")
        column = stored_column(tree)
        is_flag = column is not None and self.tables.column(column).kind is Kind.BOOLEAN
        is_filter = is_flag or isinstance(unwrap(tree), _CONDITIONS)
        return Term(definition, expression, is_filter, via | self._via_of(definition))

    def _home_of(self, tree: exp.Expr) -> list[str]:
        """The tables that an expression's bare names belong to first: those that it names, or one that has them all."""
        columns = [column for column in outer_columns(tree) if not self.term_for(column)]
        holders = [{ref.table for ref in self.columns.called(each.name, qualifier(each))} for each in columns]
        sure = {table for tables in holders if len(tables) == 1 for table in tables}
        finest = self.tables.finest(sure)
        if finest:
            return [finest]
        with_all = set.intersection(*holders) if holders else set()
        return list(with_all) if len(with_all) == 1 else []

    def _via_of(self, definition: Defined | None) -> frozenset[ColumnRef]:
        return frozenset(map(self.column_path, definition.via)) if definition else frozenset()

    def _aggregates(self, calls: list[exp.Expr], home: list[str], definition: Defined | None) -> list[Aggregate]:
        """The aggregates for a definition's calls. In `sum(amount) / count(*)`, the count takes the sum's table."""
        aggregates = [self._aggregate(call.copy(), home, definition) for call in calls]
        facts = {each.fact for each in aggregates if each.fact}
        if not facts:
            facts = set(self.tables.by_key)
        if not all(each.fact for each in aggregates) and len(facts) != 1:
            raise CannotCompile("It names no table. Count a table's key, as in count(orders.id).")
        return [self._with_time(replace(each, fact=each.fact or min(facts)), definition) for each in aggregates]

    def _aggregate(self, node: exp.Expr, home: list[str], definition: Defined | None) -> Aggregate:
        """One call, with no date yet. Its fact table is "" if it reads no column."""
        node, via = self.resolve(node, self._home_of(node) or home)
        values = [Expression(each.copy(), self.dialect) for each in chosen_values(node)]
        call, condition = split_filter(node)
        standing = tuple(Expression(each.pop(), self.dialect) for each in conjuncts(condition))
        aggregate = Aggregate(Expression(call, self.dialect), standing, fact="", via=via | self._via_of(definition))
        if not aggregate.tables:
            return aggregate
        aggregate = replace(aggregate, fact=self._fact_of(aggregate))
        if not aggregate.ignores_repeats:
            self._require_plain_choice(aggregate, values)
        self._require_joins(aggregate)
        return aggregate

    def _fact_of(self, aggregate: Aggregate) -> str:
        """The table whose rows an aggregate takes, once each."""
        fact = None
        # A distinct count is the same over any repeats, and "customers who paid" goes by the date of payment.
        if aggregate.ignores_repeats or not aggregate.call.tables:
            fact = self.tables.finest(aggregate.tables)
        fact = fact or self.tables.finest(aggregate.call.tables)
        if fact is None:
            raise _unconnected(aggregate.tables)
        return fact

    def _require_plain_choice(self, aggregate: Aggregate, values: list[Expression]) -> None:
        """Refuse `sum(CASE WHEN items.is_gift THEN orders.amount END)`: once for each order, or for each item?"""
        summed = self.tables.finest({table for value in values for table in value.tables})
        if summed and not all(self.tables.reaches(summed, table) for table in aggregate.tables):
            raise CannotCompile(
                f"Its CASE picks rows of {summed} by another table, which may repeat them. "
                "To count each row once, write the condition as FILTER (WHERE ...)."
            )

    def _require_joins(self, aggregate: Aggregate) -> None:
        for table in aggregate.tables:
            if self.tables.reaches(aggregate.fact, table):
                self.tables.path(aggregate.fact, table, aggregate.via)  # Raises if there are several.
            elif not self.tables.has_rows_for(aggregate.fact, table):
                raise _unconnected([aggregate.fact, table])

    def _with_time(self, aggregate: Aggregate, definition: Defined | None) -> Aggregate:
        """Give an aggregate the date that its definition names, or else its table's."""
        time = aggregate.time or self._time_of(aggregate.fact)
        over_time = aggregate.over_time
        if definition and definition.time:
            time = self.time_column(definition.time, aggregate.fact)
        if definition and definition.over_time:
            over_time = definition.over_time
        if over_time and time is None:
            raise CannotCompile(f"A balance needs a date. Give it, or {aggregate.fact}, a `time`.")
        return replace(aggregate, time=time, over_time=over_time)

    def _part_of(self, measure: Measure, definition: Defined | None) -> exp.Expr:
        """Another measure's formula, with the `time` and `over_time` of the definition that uses it."""
        return measure.with_aggregates(lambda aggregate: self._with_time(aggregate, definition))

    def _time_of(self, fact: str) -> ColumnRef | None:
        """A table's date: the one that the space names, its only one, or with none at all its one parent's."""
        table = self.tables.by_key[fact]
        if table.time:
            return self.time_column(table.time, fact)
        dates = [name for name, column in table.columns.items() if column.kind.is_time]
        if dates:
            return ColumnRef(fact, dates[0]) if len(dates) == 1 else None
        own = [name for name in table.columns if not self.tables.is_reference(ColumnRef(fact, name))]
        if any(_DATE_WORDS.intersection(name_words(name)) for name in own):
            return None  # It seems to keep a date of its own, as text or as a number.
        parents = [parent for parent in self.tables.parents(fact) if self._has_dates(parent)]
        return self._time_of(parents[0]) if len(parents) == 1 else None

    def _has_dates(self, key: str) -> bool:
        return any(column.kind.is_time for column in self.tables.by_key[key].columns.values())

    def time_column(self, path: str, fact: str) -> ColumnRef:
        """The column that a `time` names for a fact table. Raises unless it can date that table's rows."""
        column = self.column_path(path, [fact])
        if not self.tables.reaches(fact, column.table):
            raise CannotCompile(f"{column} cannot date the rows of {fact}: no many-to-one join leads there.")
        if not can_hold_time(self.tables, column):
            raise CannotCompile(f"{column} holds no dates.")
        return column


def can_hold_time(tables: Tables, column: ColumnRef) -> bool:
    """Whether a column has a date's type. SQLite keeps dates as text."""
    kind = tables.column(column).kind
    return kind.is_time or (tables.dialect == "sqlite" and kind is Kind.TEXT)


def _unconnected(tables: Collection[str]) -> CannotCompile:
    return CannotCompile(f"No many-to-one joins lead from one of these to the others: {', '.join(sorted(tables))}.")
