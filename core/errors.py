"""Expected failures. Each message is safe to show, and says what happened and what to do next."""

import logging
import secrets
from enum import StrEnum


class FailureCode(StrEnum):
    """Why some work failed. Code decides on this, and people read the message. The values are stored."""

    BAD_INPUT = "bad-input"
    NOT_FOUND = "not-found"
    CONFLICT = "conflict"
    NOT_ALLOWED = "not-allowed"
    UNAVAILABLE = "unavailable"
    NO_MODEL = "no-model"
    PROMPT_REJECTED = "prompt-rejected"
    UNREADABLE_REPLY = "unreadable-reply"
    QUERY_REFUSED = "query-refused"
    CANNOT_COMPILE = "cannot-compile"
    QUERY_FAILED = "query-failed"
    QUERY_INVALID = "query-invalid"
    SAVED_QUERY_BROKEN = "saved-query-broken"
    FILE_UNREAD = "file-unread"
    OVER_LIMIT = "over-limit"
    STOPPED = "stopped"
    INTERNAL = "internal"


class AskwellError(Exception):
    """A failure that we expect, with a message for the person who met it."""

    code = FailureCode.INTERNAL


class BadInput(AskwellError):
    """What a person typed or shared cannot be used."""

    code = FailureCode.BAD_INPUT


class BadField(BadInput):
    """A mistake in one field of a form."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class NotFound(AskwellError):
    """What was named does not exist, or no longer does."""

    code = FailureCode.NOT_FOUND


class Conflict(AskwellError):
    """Someone else, or an earlier click, got there first."""

    code = FailureCode.CONFLICT


class NotAllowed(AskwellError):
    """The person lacks a right. `whom_to_ask` names those who could give it."""

    code = FailureCode.NOT_ALLOWED

    def __init__(self, message: str, whom_to_ask: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.whom_to_ask = whom_to_ask


class Unavailable(AskwellError):
    """The model, the data or Slack cannot be reached. Other SQL would not help."""

    code = FailureCode.UNAVAILABLE


class QueryError(AskwellError):
    """The SQL is at fault, so other SQL might work."""

    code = FailureCode.QUERY_FAILED


class QueryRefused(QueryError):
    """The guard will not let the query run."""

    code = FailureCode.QUERY_REFUSED


class QueryFailed(QueryError):
    """The warehouse failed the query: on a value in the data, or before it read any."""

    def __init__(self, message: str, *, may_quote_data: bool = True) -> None:
        super().__init__(message)
        self.may_quote_data = may_quote_data
        self.code = FailureCode.QUERY_FAILED if may_quote_data else FailureCode.QUERY_INVALID


class OverLimit(AskwellError):
    """Work was stopped at a limit of time, memory, size or tokens."""

    code = FailureCode.OVER_LIMIT


def too_large(most_bytes: int) -> BadInput:
    """The error for a file that is over the size limit."""
    return BadInput(f"That file is over the limit of {most_bytes // 10**6} MB.")


def explain(error: Exception) -> str:
    """What to tell a person. Anything unexpected goes to the log, under a reference that they can quote."""
    if isinstance(error, AskwellError):
        return str(error)
    reference = secrets.token_hex(4)
    logging.getLogger("askwell").error("Unexpected error, reference %s", reference, exc_info=error)
    return f"Sorry, something went wrong on my side. The log has the details under reference {reference}."


def without_data(error: Exception) -> Exception:
    """The error, unless it may quote a value. For a notice that stays in Slack, whatever is hidden later."""
    if isinstance(error, QueryFailed) and error.may_quote_data:
        return QueryError("Its query failed on a value in the data. Refresh data, or asking again, may show which.")
    return error
