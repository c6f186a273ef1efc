"""What comes of a question."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from core.answers.presenting.charts import Chart
from core.spaces.samples import SampleQuestion
from core.sql.reads import ANYTHING, NOTHING, Reads
from core.sql.results import Result

Progress = Callable[[str], None]


class Status(StrEnum):
    PENDING = "pending"
    ANSWERED = "answered"
    CLARIFY = "clarify"
    DECLINED = "declined"
    FAILED = "failed"
    IGNORED = "ignored"  # it was not said to the bot


class Confidence(StrEnum):
    VERIFIED = "verified"
    CHECKED = "checked"
    UNSURE = "unsure"


@dataclass(frozen=True)
class Query:
    """All that it takes to run an answer again."""

    sql: str
    arguments: dict[str, str] = field(default_factory=dict)  # for a saved query's parameters, as text
    example: str | None = None  # the question under which an editor saved it
    unasked_limit: int | None = None
    repairs: tuple[str, ...] = ()  # how code changed the meaning of what the model wrote
    doubts: tuple[str, ...] | None = None  # those that hold whatever the data. None if no model wrote the query.
    quotes: Reads = NOTHING  # what the earlier answers read, if it repeats a value of theirs


@dataclass(frozen=True)
class Outcome:
    status: Status
    text: str = ""
    query: Query | None = None
    sql: str | None = None  # for people to read
    result: Result | None = None
    confidence: Confidence | None = None
    doubts: tuple[str, ...] = ()  # why it is unsure
    notes: tuple[str, ...] = ()
    chart: Chart | None = None
    suggestions: tuple[SampleQuestion, ...] = ()
    reading: str = ""  # how the question was read, from the SQL that ran
    uploads: tuple[str, ...] = ()  # the conversation's own tables that it read
    reads: Reads = ANYTHING  # the space's data behind it

    @property
    def verified_by(self) -> str:
        """What makes a verified answer so."""
        is_call = self.query and not self.query.example
        return "one of the space's own functions" if is_call else "an editor's saved query"


@dataclass(frozen=True)
class Exchange:
    """An earlier question of the same conversation."""

    question: str
    outcome: Outcome


@dataclass(frozen=True)
class Request:
    question: str
    history: tuple[Exchange, ...] = ()
    overheard: bool = False  # said in the thread with no mention, so perhaps to someone else
    rejected: Outcome | None = None  # an answer to this question that someone wants done again
    complaint: str = ""

    @property
    def all_asked(self) -> str:
        return " / ".join([*(exchange.question for exchange in self.history), self.question])

    @property
    def all_said(self) -> str:
        return f"{self.all_asked} {self.complaint}"
