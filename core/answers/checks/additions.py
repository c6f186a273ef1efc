"""Filters and tables that nothing in the question or the space calls for."""

from collections.abc import Iterator

from sqlglot import exp

from core.answers.checks.omissions import is_about
from core.answers.checks.usage import QueryFacts
from core.answers.presenting.shape import PERIOD_WORDS
from core.answers.wording import Wording
from core.sql.nodes import conjuncts, unwrap
from core.sql.schema import ColumnRef
from core.words import terms

_PICKS = (exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Like, exp.ILike, exp.Between)


def unasked_filters(usage: QueryFacts, wording: Wording) -> Iterator[exp.Expr]:
    """Leaving out NULLs, deleted rows or one odd status is an analyst's good habit, and is let be."""
    for clause in usage.tree.find_all(exp.Where, exp.Having):
        for test in conjuncts(clause.this):
            if not isinstance(test, _PICKS):
                continue
            subject, *values = map(unwrap, test.iter_expressions())
            place = usage.scopes.stored(subject)
            is_plain = (place or isinstance(subject, exp.Count)) and all(isinstance(v, exp.Literal) for v in values)
            if is_plain and not any(_is_called_for(value, place, usage, wording) for value in values):
                yield test


def borrowed_measures(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    """A country's population, taken from its cities although nobody spoke of cities."""
    schema, shown = usage.schema, (node for each in usage.tree.expressions for node in each.find_all(exp.Column))
    spoken_of = wording.tables | {value.table for holders in wording.values for value in holders[:1]}
    for table, column in {place for node in shown if not usage.is_label(node) and (place := usage.scopes.stored(node))}:
        owners = (one.table for many, one in schema.joins if many.table == table and one.table in usage.tables)
        is_taught = terms(table) <= wording.context.guidance
        for owner in (each for each in owners if (each, column) in schema.kinds and (each, column) not in usage.places):
            if table not in spoken_of and not is_taught:
                yield f"{column}, and the query takes that of {table} although {owner} has its own"


def _is_called_for(value: exp.Expr, place: ColumnRef | None, usage: QueryFacts, wording: Wording) -> bool:
    dataset, said = usage.dataset, terms(value.name)
    known = wording.terms | (said & wording.context.guidance)
    # No adjective stands for a year.
    if place and "year" in terms(place.column) and len(value.name) == 4 and not said <= known:
        return bool(wording.numbers or wording.terms & PERIOD_WORDS)
    if place:
        if usage.schema.kinds[place].is_time:
            return True
        known |= terms(dataset.description(place.table), dataset.description(place.table, dataset.column(*place)))
    if value.is_string:
        # "Not paid" may be written as the value that remains.
        if any(each.column_ref == place for holders in wording.values for each in holders):
            return True
        # 'F' may stand for "female", and 'Y' for any word in its column's name.
        is_flag = len(value.name) == 1 and place and terms(place.column) & wording.terms
        abbreviates = is_flag or (len(value.name) <= 3 and any(w.startswith(value.name.lower()) for w in wording.terms))
        return bool(said & known or not said or abbreviates or wording.unexplained) or value.name in wording.text
    number = float(value.name)
    if said <= known or any(is_about(number, asked) for asked in wording.numbers):
        return True
    # An id is never something that a word could have told the model.
    is_key = place and usage.schema.identifies(place)
    return bool(wording.unexplained and not is_key) or (number <= 1 and not is_key and bool(place))
