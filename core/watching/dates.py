"""Whether a query's period will move from one run to the next, and whether it was meant to."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from sqlglot import exp

from core.answers.checks.usage import QueryFacts
from core.answers.periods import moving_period, names_date
from core.sql.clock import is_clock

_DATE = re.compile(r"(19|20)\d\d([-/]?\d\d.*|%)?")
_OF_TIME = re.compile(r"(year|month|date|day|_at|_on)$")  # for a time that is kept as text or a number


class Dates(Enum):
    NONE = auto()
    FIXED = auto()
    MOVING = auto()


def dates_of(usage: QueryFacts) -> Dates:
    tree = usage.tree
    movers = [node for node in tree.walk() if _is_mover(node, usage)]
    if not all(map(_only_ends, movers)):
        return Dates.MOVING
    tests = (test for test in tree.find_all(exp.Predicate) if not any(map(is_clock, test.walk())))
    has_date = any(node.is_string and _DATE.fullmatch(node.name) for node in tree.find_all(exp.Literal))
    if has_date or any(test.find(exp.Literal) and _reads_time(test, usage) for test in tests):
        return Dates.FIXED
    return Dates.MOVING if movers else Dates.NONE


def period_asked(questions: Sequence[str]) -> str | None:
    """Words such as "last month", from the latest of a thread's questions that says when."""
    for question in reversed(questions):
        if names_date(question) or re.search(r"\b(since|ever|all.time)\b", question, re.IGNORECASE):
            return None
        if period := moving_period(question):
            return period
    return None


def _is_mover(node: exp.Expr, usage: QueryFacts) -> bool:
    """The clock, or the data's latest date, unless it is only shown."""
    is_latest = isinstance(node, exp.Max) and _reads_time(node, usage)
    is_shown = node.parent_select is usage.tree and not node.find_ancestor(exp.Predicate)
    return (is_clock(node) or is_latest) and not is_shown


def _only_ends(node: exp.Expr) -> bool:
    while node.parent and not isinstance(node.parent, exp.Predicate):
        node = node.parent
    is_upper = isinstance(node.parent, exp.LT | exp.LTE if node.arg_key == "expression" else exp.GT | exp.GTE)
    return is_upper or node.arg_key == "high"


def _reads_time(node: exp.Expr, usage: QueryFacts) -> bool:
    places = usage.scopes.stored_in(node)
    return any(usage.schema.kinds[place].is_time or _OF_TIME.search(place.column.lower()) for place in places)
