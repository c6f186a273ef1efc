"""Trino, through its own client. Its protocol takes one statement, and a SELECT that passes the guard cannot write."""

import re
from collections.abc import Mapping
from contextlib import closing
from importlib import import_module
from typing import Any

from sqlalchemy import URL, Connection

from core.errors import AskwellError
from core.warehouse.alchemy import Rows
from core.warehouse.base import Limits
from core.warehouse.binding import Statement
from core.warehouse.derivations import trino_facts
from core.warehouse.servers.server import Server, stopped_by_server, unavailable

_BEFORE_ROWS = re.compile(r"\w+_NOT_FOUND|AMBIGUOUS_NAME|EXPRESSION_NOT_\w+|SYNTAX_ERROR|TYPE_MISMATCH")
# Trino counts these as the user's errors.
_STOPPED = re.compile(r"ABANDONED_QUERY|ADMINISTRATIVELY_\w+|QUERY_REJECTED|TRANSACTION_CONFLICT|USER_CANCELED")
_PLACE = re.compile(r"^line \d+:\d+: ")  # in SQL that the person never wrote


class Trino(Server):
    extra = "trino"
    _derivation_facts = staticmethod(trino_facts)

    def __init__(self, url: URL, dialect: str, timezone: str, limits: Limits) -> None:
        super().__init__(url, dialect, timezone, limits)
        self.other_errors += (import_module("trino.exceptions").HttpError, import_module("requests").RequestException)

    def _options(self) -> Mapping[str, object]:
        return {"timezone": self._timezone}

    def _prepare(self, connection: Connection, seconds: int) -> None:
        connection.exec_driver_sql(f"SET SESSION query_max_run_time = '{seconds}s'")

    def _stream(self, cursor: Any, statement: Statement, seconds: float) -> Rows:
        with closing(super()._stream(cursor, statement, seconds)) as rows:
            for row in rows:
                yield [_months(value) if hasattr(value, "months") else value for value in row]

    def _explain(self, error: BaseException) -> AskwellError:
        kind, name = getattr(error, "error_type", None), getattr(error, "error_name", None) or ""
        if kind == "INSUFFICIENT_RESOURCES" or _STOPPED.fullmatch(name):
            return stopped_by_server()
        if kind != "USER_ERROR" or name == "CATALOG_NOT_FOUND":
            return unavailable(error)
        message = _PLACE.sub("", getattr(error, "message", ""))
        return self._failed(message, may_quote_data=not _BEFORE_ROWS.fullmatch(name))


def _months(span: Any) -> object:
    """The client gives a year-to-month interval as a `relativedelta`. A row may have a field of that name too."""
    return span if isinstance(span, tuple) else f"{span.years * 12 + span.months} months"
