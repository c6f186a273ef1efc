"""Expected failures. Each message is safe to show, and says what happened and what to do next."""

import logging
import secrets


class AskwellError(Exception):
    pass


class BadInput(AskwellError):
    pass


class BadField(BadInput):
    """A mistake in one field of a form."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class NotFound(AskwellError):
    pass


class Conflict(AskwellError):
    pass


class NotAllowed(AskwellError):
    def __init__(self, message: str, whom_to_ask: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.whom_to_ask = whom_to_ask


class Unavailable(AskwellError):
    """The model, the data or Slack cannot be reached. Other SQL would not help."""


class QueryError(AskwellError):
    """The SQL is at fault, so other SQL might work."""


class QueryRefused(QueryError):
    """The guard will not let the query run."""


class QueryFailed(QueryError):
    def __init__(self, message: str, *, may_quote_data: bool = True) -> None:
        super().__init__(message)
        self.may_quote_data = may_quote_data


class OverLimit(AskwellError):
    """Work was stopped at a limit of time, memory, size or tokens."""


def too_large(most_bytes: int) -> BadInput:
    return BadInput(f"That file is over the limit of {most_bytes // 10**6} MB.")


def explain(error: Exception) -> str:
    """What to tell a person. Anything unexpected goes to the log, under a reference that they can quote."""
    if isinstance(error, AskwellError):
        return str(error)
    reference = secrets.token_hex(4)
    logging.getLogger("askwell").error("Unexpected error, reference %s", reference, exc_info=error)
    return f"Sorry, something went wrong on my side. The log has the details under reference {reference}."
