"""A question as the pipeline takes it, and what comes of it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Self

from pydantic import BeforeValidator

from core.answers.presenting.charts import Chart, ChartWish
from core.errors import AskwellError, FailureCode, explain
from core.measures.inline import may_use_measures
from core.measures.request import is_request, parse_request
from core.measures.tables import Tables
from core.spaces.samples import SampleQuestion
from core.sql.reads import ANYTHING, NOTHING, Reads
from core.sql.results import Result

OUTAGES = (FailureCode.UNAVAILABLE, FailureCode.NO_MODEL, FailureCode.PROMPT_REJECTED)


class Status(StrEnum):
    """How a question ended."""

    PENDING = "pending"
    ANSWERED = "answered"
    CLARIFY = "clarify"
    DECLINED = "declined"
    FAILED = "failed"
    IGNORED = "ignored"  # It was not said to the bot.


class Confidence(StrEnum):
    """How far a result can be trusted."""

    VERIFIED = "verified"  # A person saved its query.
    CHECKED = "checked"
    UNSURE = "unsure"


class Source(StrEnum):
    """Where an answer's query came from."""

    SAVED = "saved"  # An editor's verified query.
    MEASURES = "measures"  # Code compiled it from the space's definitions.
    SQL = "sql"


@dataclass(frozen=True)
class Doubt:
    """A reason to distrust a result. `code` names the check that found it, and `text` is for the reader."""

    code: str
    text: str


def _with_code(stored: object) -> object:
    """Releases up to 0.2 stored a doubt as its text alone."""
    return {"code": "unrecorded", "text": stored} if isinstance(stored, str) else stored


Doubts = tuple[Annotated[Doubt, BeforeValidator(_with_code)], ...]


@dataclass(frozen=True)
class Failure:
    """Why a question failed, or why the work on it was cut short."""

    code: FailureCode
    message: str

    @classmethod
    def of(cls, error: Exception) -> Self:
        code = error.code if isinstance(error, AskwellError) else FailureCode.INTERNAL
        return cls(code, explain(error))

    @property
    def is_outage(self) -> bool:
        """Whether the model or the data could not be used, which says nothing about the question."""
        return self.code in OUTAGES


@dataclass(frozen=True)
class Query:
    """All that it takes to run an answer again."""

    sql: str  # Or a request for measures, which is compiled each time that it runs.
    arguments: dict[str, str] = field(default_factory=dict)  # For a saved query's parameters, as text.
    example: str | None = None  # The question under which an editor saved it.
    unasked_limit: int | None = None
    repairs: tuple[str, ...] = ()  # How code changed the meaning of what the model wrote.
    doubts: Doubts | None = None  # Besides those that each run looks for. None if no model wrote the query.
    exact_texts: tuple[str, ...] = ()  # Its texts that the asker put in quotes, so meant letter for letter.
    quotes: Reads = NOTHING  # What the earlier answers read, if it repeats a value of theirs.
    adjusted_from: str = ""  # The request that was asked for, if someone has since changed it with the menus.
    formats: dict[str, str] = field(default_factory=dict)  # A model's hints, by the name of the result's column.
    chart: ChartWish | None = None


@dataclass(frozen=True)
class Outcome:
    """What came of a question: a result with its sentence, a question back, a refusal or a failure."""

    status: Status
    text: str = ""
    query: Query | None = None
    sql: str | None = None  # For people to read.
    result: Result | None = None
    confidence: Confidence | None = None
    doubts: Doubts = ()  # Why it is unsure.
    notes: tuple[str, ...] = ()
    chart: Chart | None = None
    suggestions: tuple[SampleQuestion, ...] = ()
    reading: str = ""  # How the question was read, from the SQL that ran.
    uploads: tuple[str, ...] = ()  # The conversation's own tables that it read.
    reads: Reads = ANYTHING  # The space's data behind it.
    failure: Failure | None = None

    @classmethod
    def failed(cls, code: FailureCode, message: str, sql: str | None = None) -> Self:
        return cls(Status.FAILED, message, sql=sql, failure=Failure(code, message))

    @classmethod
    def of_error(cls, error: Exception) -> Self:
        failure = Failure.of(error)
        return cls.failed(failure.code, failure.message)

    def failed_with(self, *codes: FailureCode) -> bool:
        return self.failure is not None and self.failure.code in codes

    @property
    def doubt_texts(self) -> list[str]:
        return [doubt.text for doubt in self.doubts]

    @property
    def source(self) -> Source | None:
        """Where its query came from. None if it has none."""
        if self.query is None:
            return None
        if self.query.example:
            return Source.SAVED
        return Source.MEASURES if is_request(self.query.sql) else Source.SQL

    @property
    def is_from_measures(self) -> bool:
        """Whether it is the result of a request for measures, be that a saved one or not."""
        query = self.query
        if query is None or query.arguments or self.status is not Status.ANSWERED:
            return False
        return is_request(query.sql)

    def blank_exclusion(self, tables: Tables) -> str | None:
        """If a request's top or bottom rows include the group with no value, the condition that leaves it out."""
        if not self.query or not self.result or not is_request(self.query.sql):
            return None
        request = parse_request(self.query.sql)
        if request.ranking is None or len(request.by) != 1 or all(row[0] is not None for row in self.result.rows):
            return None
        (name,) = request.by
        key = tables.key_column(name) if name in tables.by_key else None
        return f"{tables.column_path_sql(key) if key else name} IS NOT NULL"

    @property
    def sql_to_save(self) -> str | None:
        """The text to edit or to save as an example. Measures stay names in it, and a period stays relative."""
        query = self.query
        if query and not query.arguments and (is_request(query.sql) or may_use_measures(query.sql)):
            return query.sql
        return self.sql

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
    """A question, with what was said before it."""

    question: str
    history: tuple[Exchange, ...] = ()
    overheard: bool = False  # Said in the thread with no mention, so perhaps to someone else.
    rejected: Outcome | None = None  # An answer to this question that someone wants done again.
    complaint: str = ""

    @property
    def all_asked(self) -> str:
        return " / ".join([*(exchange.question for exchange in self.history), self.question])

    @property
    def all_said(self) -> str:
        return f"{self.all_asked} {self.complaint}"
