"""Why a request cannot be compiled."""

from collections.abc import Iterable

from core.errors import FailureCode, QueryRefused
from core.similar import similar_names

MOST_SUGGESTIONS = 3
MOST_LISTED = 12
LEAST_SIMILARITY = 50  # of 100


class CannotCompile(QueryRefused):
    """The request is malformed, or no query could answer it safely. The message gives the reason."""

    code = FailureCode.CANNOT_COMPILE


class UnknownName(CannotCompile):
    """The request names a measure, a dimension or a column that the space does not have."""

    def __init__(self, kind: str, name: str, known: Iterable[str]) -> None:
        names = list(known)
        nearest = similar_names(name, names, limit=MOST_SUGGESTIONS, min_score=LEAST_SIMILARITY)
        if nearest:
            advice = f" The nearest are: {', '.join(nearest)}."
        elif 0 < len(names) <= MOST_LISTED:
            advice = f" There are: {', '.join(names)}."
        else:
            advice = ""
        super().__init__(f"There is no {kind} called {name}.{advice}")


class UnknownColumn(UnknownName):
    """The name is of no column that this person may see."""

    def __init__(self, name: str, known: Iterable[str]) -> None:
        super().__init__("column or dimension", name, known)
