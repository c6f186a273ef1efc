"""What a check reports."""

from dataclasses import dataclass
from enum import StrEnum


class Check(StrEnum):
    """Which check found something. The values are stored with an answer's doubts."""

    NO_TABLE = "no-table"
    CONTRADICTION = "contradiction"
    IDLE_CONDITION = "idle-condition"
    COUNTED_TEST = "counted-test"
    FIRST_OF_MANY = "first-of-many"
    LOOSE_GROUP = "loose-group"
    GROUP_OF_ONE = "group-of-one"
    DIVISION_BY_ZERO = "division-by-zero"
    KEYLESS_JOIN = "keyless-join"
    UNJOINED_TABLE = "unjoined-table"
    EMPTY_JOIN = "empty-join"
    REPEATED_ROWS = "repeated-rows"
    JOIN_FANOUT = "join-fanout"
    MISCOUNT = "miscount"
    SUMMED_DISTINCT_COUNTS = "summed-distinct-counts"
    AVERAGE_OF_AVERAGES = "average-of-averages"
    STANDING_FILTER = "standing-filter"
    OTHER_DATE = "other-date"
    SUMMED_BALANCE = "summed-balance"
    DROPPED_NULLS = "dropped-nulls"
    NULL_IN_LIST = "null-in-list"
    HIDDEN_ZEROS = "hidden-zeros"
    DROPPED_GROUPS = "dropped-groups"
    CUT_TIE = "cut-tie"
    NULL_FIRST = "null-first"
    UNFINISHED_PERIOD = "unfinished-period"
    SEVERAL_YEARS = "several-years"
    BEFORE_THE_DATA = "before-the-data"
    ABSENT_VALUE = "absent-value"


@dataclass(frozen=True)
class Respelling:
    """A text in a filter, and the one way in which the data spells it."""

    written: str
    stored: str
    columns: frozenset[str]  # What the query calls the columns that it is compared with. Empty in a request.


@dataclass(frozen=True)
class Finding:
    """A fact about a query that its reader should know."""

    code: Check
    text: str  # For the reader.
    is_doubt: bool  # The answer may be wrong. Otherwise it stands, with this as a note.
    feedback: str = ""  # For the model, so it holds data only if the space shares that. Empty if not worth a call.
    respelling: Respelling | None = None


def doubt(code: Check, text: str, advice: str) -> Finding:
    """A reason why the answer may be wrong. The model is told the text too, so it must hold no data."""
    return Finding(code, text, is_doubt=True, feedback=f"{text} {advice}")


def note(code: Check, text: str, advice: str = "") -> Finding:
    """Something to know about an answer that stands. With advice, the model is told the text too."""
    return Finding(code, text, is_doubt=False, feedback=f"{text} {advice}" if advice else "")
