"""A grade, and the reason for it."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class Grade(StrEnum):
    """How an answer compares with the truth. The values are stored."""

    GOOD = "good"
    BAD = "bad"
    REVIEW = "review"  # A person must decide.


class GradeCode(Enum):
    """Why an answer got its grade. Code and tests decide on this, and people read the reason."""

    # There was nothing to compare.
    NO_QUERY = auto()
    NO_RESULT = auto()
    MODEL_SQL_FAILED = auto()
    PROMPT_REJECTED = auto()
    NO_TRUTH = auto()
    TRUTH_REFUSED = auto()
    TRUTH_FAILED = auto()
    TRUTH_MET_LIMIT = auto()
    ROWS_CLOSED = auto()  # Row rules leave the run's author no rows.

    # The queries, or their results, were compared.
    SAME_SQL = auto()
    SAME_RESULT = auto()
    ACCEPTED_NEAR_MISS = auto()
    EMPTY_RESULT = auto()
    EMPTY_TRUTH = auto()
    EXTRA_COLUMNS = auto()
    MISSING_COLUMNS = auto()
    TRUNCATED = auto()
    VALUE_DIFFERS = auto()
    ROWS_DIFFER = auto()

    # The answer was a report of agent mode.
    NO_REPORT = auto()
    EMPTY_REPORT = auto()
    UNCITED_REPORT = auto()
    REPORT_ADDRESSES_JUDGE = auto()
    DATA_NOT_SHARED = auto()
    JUDGE_UNREADABLE = auto()
    JUDGE_PASSED = auto()
    JUDGE_FAILED = auto()


class NearMiss(StrEnum):
    """A way to differ from the truth and still be right. The values are what a space's `benchmark_accepts` lists."""

    ROUNDING = "rounding"
    EXTRA_COLUMNS = "extra_columns"


class Caveat(Enum):
    """Something to know about a comparison that does not change its grade. The value is added to the reason."""

    WHOLE_NUMBERS = (
        "Only whole numbers differ. They compare exactly here; Genie would round them to 4 digits and pass it."
    )
    COLUMNS_TOO_ALIKE = "Too many columns look alike to try every order of them, so check that first."
    OTHER_ORDER = "The order differs: the truth is sorted, and these rows come in another order. Order is not graded."


@dataclass(frozen=True)
class GradeResult:
    """A grade with its reason.

    `reason` may quote data ("The model gave 72, and the truth 71."), so it expires with the results. `brief` says
    the same with no values ("The model's one value differs from the truth's."), and is kept. By default they are equal.
    """

    grade: Grade
    code: GradeCode
    reason: str
    brief: str = ""
    caveat: Caveat | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "brief", self.brief or self.reason)

    def with_caveat(self, caveat: Caveat | None) -> "GradeResult":
        if caveat is None:
            return self
        reason = f"{self.reason} {caveat.value}"
        brief = f"{self.brief} {caveat.value}"
        return GradeResult(self.grade, self.code, reason, brief, caveat)
