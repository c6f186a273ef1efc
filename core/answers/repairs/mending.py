"""Applies repairs to a query's text. MEASURE(name) stays a name in it, and a request stays a request."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from sqlglot import exp

from core.answers.repairs import arithmetic, names
from core.measures.inline import parse_with_measures
from core.measures.request import is_request
from core.sql.schema import Schema

# Each changes the tree, and yields a note for the reader when it changes the meaning.
Repair = Callable[[exp.Expr, Schema], Iterator[str]]

BEFORE_RUNNING = (arithmetic.mend_division, arithmetic.mend_last_day)
AFTER_FINDING_NOTHING = (arithmetic.mend_single_day,)
# The warehouse knows its dialect better than we do, so names are left alone until it has refused one.
AFTER_FAILING = (names.mend_tables, names.mend_columns, names.mend_ambiguity)


@dataclass(frozen=True)
class Mended:
    """A query's text, and how it has been changed so far."""

    text: str
    notes: tuple[str, ...] = ()

    def changed_to(self, text: str, notes: Iterable[str]) -> "Mended":
        return Mended(text, tuple(dict.fromkeys([*self.notes, *notes])))


def mend(query: Mended, repairs: Iterable[Repair], schema: Schema) -> Mended:
    """Apply repairs to SQL. Returns the very same query if none of them changed it."""
    if is_request(query.text):
        return query
    dialect = schema.grant.dialect
    tree = parse_with_measures(query.text, dialect)
    written = tree.sql(dialect)
    notes = [note for repair in repairs for note in repair(tree, schema)]
    mended = tree.sql(dialect)
    return query if mended == written else query.changed_to(mended, notes)
