"""Trino, through its own client. Its protocol takes one statement, and a SELECT that passes the guard cannot write."""

import re
from collections.abc import Collection, Mapping
from contextlib import closing
from importlib import import_module
from typing import Any

from sqlalchemy import URL, Connection

from core.errors import AskwellError
from core.warehouse.alchemy.binding import Statement
from core.warehouse.alchemy.catalog_facts import FactRows, catalog_rows
from core.warehouse.alchemy.running import Rows
from core.warehouse.base import Limits, Table
from core.warehouse.servers.server import Server, stopped_by_server, unavailable

_BEFORE_ROWS = re.compile(r"\w+_NOT_FOUND|AMBIGUOUS_NAME|EXPRESSION_NOT_\w+|SYNTAX_ERROR|TYPE_MISMATCH")
# Trino counts these as the user's errors.
_STOPPED = re.compile(r"ABANDONED_QUERY|ADMINISTRATIVELY_\w+|QUERY_REJECTED|TRANSACTION_CONFLICT|USER_CANCELED")
_PLACE = re.compile(r"^line \d+:\d+: ")  # in SQL that the person never wrote

_DERIVATION_FACTS = """
SELECT 'view', table_schema, table_name, table_catalog, view_definition FROM information_schema.views
WHERE table_schema IN :schemas AND table_name IN :names
UNION ALL
SELECT 'view', schema_name, name, catalog_name, definition FROM system.metadata.materialized_views
WHERE catalog_name = current_catalog AND schema_name IN :schemas AND name IN :names
"""


class Trino(Server):
    """A Trino server."""

    extra = "trino"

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
                yield [_interval_as_text(value) for value in row]

    def _derivation_facts(self, connection: Connection, tables: Collection[Table]) -> FactRows:
        return catalog_rows(connection, _DERIVATION_FACTS, tables)

    def _explain(self, error: BaseException) -> AskwellError:
        kind = getattr(error, "error_type", None)
        name = getattr(error, "error_name", None) or ""
        if kind == "INSUFFICIENT_RESOURCES" or _STOPPED.fullmatch(name):
            return stopped_by_server()
        if kind != "USER_ERROR" or name == "CATALOG_NOT_FOUND":
            return unavailable(error)
        message = _PLACE.sub("", getattr(error, "message", ""))
        return self._failed(message, may_quote_data=not _BEFORE_ROWS.fullmatch(name))


def _interval_as_text(value: Any) -> object:
    """Write a year-to-month interval, which the client gives as a `relativedelta`, as `14 months`."""
    is_row = isinstance(value, tuple)  # It may have a field called `months` too.
    if is_row or not hasattr(value, "months"):
        return value
    return f"{value.years * 12 + value.months} months"
