"""What a follow-up loses of the query before it."""

import re
from collections.abc import Iterator

from sqlglot import exp

from core.answers.checks.usage import Usage
from core.answers.wording import Wording
from core.sql.results import Result
from core.sql.scopes import conjuncts

_REFERS_BACK = re.compile(
    r"\b(those|these|them|their|the same|(split|break|sort) (it|that|this))\b|^\W*(and |now )?(by|per|only|just)\b"
)
_WIDENS = re.compile(
    r"\b(all|any|every\w*|ever|overall|instead|regardless|includ\w+|ignor\w+|remove|drop|forget|other|rest|total)\b"
)


def dropped_filters(usage: Usage, before: Usage, shown: Result, wording: Wording) -> Iterator[exp.Expr]:
    """The earlier filters that are gone, although the message builds on that result and does not withdraw them."""
    text = wording.text.lower()
    # "The first of those" names a row, and then needs no filter that led to it.
    picks_a_row = {str(cell) for row in shown.rows for cell in row} & set(usage.literals) - set(before.literals)
    if picks_a_row or _WIDENS.search(text) or not _REFERS_BACK.search(text):
        return
    for where in before.tree.find_all(exp.Where):
        for test in conjuncts(where.this):
            places = set(filter(None, map(before.scopes.stored, test.find_all(exp.Column))))
            is_join = isinstance(test, exp.EQ) and len(places) > 1
            if places and not is_join and not test.find(exp.Query, exp.Is) and not places & usage.places:
                yield test


def dropped_columns(usage: Usage, before: Usage, wording: Wording) -> Iterator[str]:
    if re.search(r"\balso (show|list|give|include|add)\b|\b(show|list|give)\b.* (too|as well)\b", wording.text.lower()):
        for place in filter(None, map(before.scopes.stored, before.tree.expressions)):
            if place not in usage.places and not usage.tree.is_star:
                yield place[1]
