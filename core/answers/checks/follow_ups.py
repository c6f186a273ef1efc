"""What a follow-up loses of the query before it."""

import re
from collections.abc import Iterator

from sqlglot import exp

from core.answers.checks.usage import QueryFacts
from core.answers.wording import Wording
from core.sql.nodes import conjuncts
from core.sql.results import Result

_REFERS_BACK = re.compile(
    r"\b((of|among|about) (those|these|them)|their|(split|break|sort) (it|that|this))\b|^\W*(and |now )?(by|per|only)\b"
)
_WIDENS = re.compile(
    r"\b(all|any|every\w*|ever|entire|whole|lifetime|overall|total|instead|regardless|includ\w+|ignor\w+|remove|drop"
    r"|forget|without|no|other|rest)\b"
)


def dropped_filters(usage: QueryFacts, before: QueryFacts, shown: Result, wording: Wording) -> Iterator[exp.Expr]:
    """The earlier filters that are gone, although the message builds on that result and does not withdraw them."""
    text = wording.text.lower()
    if _WIDENS.search(text) or not _REFERS_BACK.search(text):
        return
    # "The first of those" names a row, and then needs no filter that led to it.
    if {str(cell) for row in shown.rows for cell in row} & set(usage.literals) - set(before.literals):
        return
    for where in before.tree.find_all(exp.Where):
        for test in conjuncts(where.this):
            places = before.scopes.stored_in(test)
            is_join = isinstance(test, exp.EQ) and len(places) > 1
            # The period may have moved to another date, as from the order's to the refund's.
            has_moved = usage.reads_time and any(usage.schema.kinds[place].is_time for place in places)
            is_gone = not places & usage.places and any(place.table in usage.tables for place in places)
            if places and is_gone and not (is_join or has_moved or test.find(exp.Query, exp.Is)):
                yield test


def dropped_columns(usage: QueryFacts, before: QueryFacts, wording: Wording) -> Iterator[str]:
    if re.search(r"\balso (show|list|give|include|add)\b", wording.text.lower()) and not usage.tree.find(exp.Group):
        for place in filter(None, map(before.scopes.stored, before.tree.expressions)):
            if place not in usage.places and not usage.tree.is_star:
                yield place.column
