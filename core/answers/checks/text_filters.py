"""Finds the texts that a query filters on, and what in the data each is compared with."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sqlglot import exp

from core.answers.checks.inspection import Inspection, is_something
from core.answers.checks.selects import where_tests
from core.measures.expressions import replaced, stored_column
from core.measures.plan import Plan
from core.spaces.measure_catalog import plan_of
from core.sql.comparisons import compared_texts
from core.sql.nodes import call_name, enclosing_queries, source_name, sources
from core.sql.results import Kind
from core.sql.schema import ColumnRef

_DATE = re.compile(r"\d{4}-\d\d")
_INTO_NESTED = (exp.Dot, exp.Bracket, exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar)
_NESTED_CALL = re.compile(r"jsonb?_(extract\w*|value|unquote)|get_json_object|struct_extract")


@dataclass(frozen=True)
class Subject:
    """What a text is compared with: a column, a field inside one, or either in another letter case."""

    column: ColumnRef
    expression: exp.Expr  # On the column's table alone, so with no name before the column's.

    @property
    def is_plain(self) -> bool:
        return isinstance(self.expression, exp.Column)


@dataclass(frozen=True)
class TextFilter:
    """One text in one comparison."""

    subject: Subject
    text: str
    written_columns: frozenset[str]  # What the query calls the columns of the subject.
    is_proved: bool  # The result shows that some row holds it.


@dataclass(frozen=True)
class _Field:
    """A stored column, or a field of a struct in one: `parcels.dest` and ["city"]."""

    column: ColumnRef
    path: list[str]


def text_filters(inspection: Inspection) -> list[TextFilter]:
    """The comparisons of SQL, or those of a request's own conditions."""
    plan = plan_of(inspection.query)
    filters = _of_request(plan, inspection) if plan else _of_sql(inspection)
    return [each for each in filters if _is_worth_a_look(each, inspection)]


def column_names(subject: exp.Expr) -> frozenset[str]:
    return frozenset(column.name.lower() for column in subject.find_all(exp.Column))


def _of_sql(inspection: Inspection) -> Iterator[TextFilter]:
    for compared, text in compared_texts(inspection.tree):
        if subject := subject_of(compared, inspection):
            select = text.parent_select
            is_required = isinstance(text.parent, exp.EQ) and any(
                each is text.parent for each in where_tests(select or text)
            )
            yield TextFilter(subject, text.name, column_names(compared), is_required and inspection.found_rows(select))


def _of_request(plan: Plan, inspection: Inspection) -> Iterator[TextFilter]:
    has_figures = any(is_something(row[len(plan.by)]) for row in inspection.result.rows)
    for condition in (*plan.conditions, *plan.share_conditions):
        is_required = any(condition is each for each in plan.conditions) and not condition.excludes
        for compared, text in compared_texts(condition.positive):
            if not compared.find(exp.Column):
                continue
            resolved, _ = inspection.dataset.measures.resolve(compared.copy())
            if subject := _subject(resolved.unnest(), _defined_field):
                is_whole_test = isinstance(text.parent, exp.EQ) and text.parent is condition.positive
                yield TextFilter(subject, text.name, frozenset(), is_required and is_whole_test and has_figures)


def _defined_field(node: exp.Column) -> _Field | None:
    column = stored_column(node)
    return _Field(column, []) if column else None


def subject_of(node: exp.Expr, inspection: Inspection) -> Subject | None:
    """What an expression of the query reads, if it gives stored text as it is or in another letter case."""

    def field_of(column: exp.Column) -> _Field | None:
        stored = inspection.scopes.stored(column)
        return _Field(stored, []) if stored else _struct_field(column, inspection)

    return _subject(node, field_of)


def _struct_field(column: exp.Column, inspection: Inspection) -> _Field | None:
    """Read `dest.city` or `p.dest.city`, which parse as a table's column."""
    parts = [part.name for part in column.parts]
    for query in enclosing_queries(column):
        for source in sources(query):
            name, *path = parts[1:] if parts[1:] and parts[0].lower() == source_name(source).lower() else parts
            origin = inspection.scopes.outputs(source).columns.get(name.lower())
            if path and origin and origin.stored:
                return _Field(origin.stored, path)
    return None


def _subject(node: exp.Expr, field_of: Callable[[exp.Column], _Field | None]) -> Subject | None:
    if not _gives_stored_text(node) or node.find(exp.Query, exp.AggFunc, exp.Window):
        return None
    expression = node.copy()
    read = []
    for column, copy in zip(list(node.find_all(exp.Column)), list(expression.find_all(exp.Column)), strict=True):
        field = field_of(column)
        if field is None:
            return None
        read.append(field.column)
        value: exp.Expr = exp.column(field.column.column, quoted=True)
        for name in field.path:
            value = exp.Dot(this=value, expression=exp.to_identifier(name))
        expression = replaced(expression, copy, value)
    return Subject(read[0], expression) if len({column.table for column in read}) == 1 else None


def _gives_stored_text(node: exp.Expr) -> bool:
    """A label that CASE gives counts too, since a dimension may be defined so."""
    while isinstance(node, exp.Lower | exp.Upper | exp.Trim | exp.Paren):
        node = node.this
    return isinstance(node, (exp.Column, exp.Case, *_INTO_NESTED)) or bool(_NESTED_CALL.fullmatch(call_name(node)))


def _is_worth_a_look(text_filter: TextFilter, inspection: Inspection) -> bool:
    text, subject = text_filter.text, text_filter.subject
    if not text or _DATE.match(text):
        return False
    kind = inspection.schema.kinds[subject.column]
    is_word_for_number = kind.is_number and text[0].isalpha()
    return not subject.is_plain or kind is Kind.TEXT or is_word_for_number
