"""PostgreSQL, through psycopg. That is slow to import, so only a space that uses it does."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from core.errors import AskwellError
from core.warehouse.alchemy import BATCH_ROWS, Rows
from core.warehouse.binding import Statement
from core.warehouse.derivations import postgres_facts
from core.warehouse.servers.server import CONNECT_SECONDS, Server, busy, stopped_by_server, unavailable

# Python's types would turn a month into 30 days, round a JSON number, and fail on the date `infinity`.
_AS_TEXT = ("date", "interval", "json", "jsonb", "time", "timestamp", "timestamptz", "timetz")
_OUTAGES = ("08", "28", "57P", "58")  # classes of SQLSTATE
_LIMITS = ("53", "54", "57014", "25P03", "25P04")
_BUSY = ("40", "55P03", "55006", "72")  # a deadlock, a conflict on a replica, a lock, an old snapshot
_BEFORE_ROWS = ("0A", "42")


class Postgres(Server):
    _derivation_facts = staticmethod(postgres_facts)

    def _options(self) -> Mapping[str, object]:
        defaults = {"connect_timeout": CONNECT_SECONDS, "application_name": "askwell"}
        wanted = {name: value for name, value in defaults.items() if name not in self._url.query}
        return wanted | {"client_encoding": "utf8", "prepare_threshold": None}

    def _prepare(self, connection: Connection, seconds: int) -> None:
        settings = {
            "transaction_read_only": "on",
            "statement_timeout": f"{seconds}s",
            "idle_in_transaction_session_timeout": f"{seconds}s",
            "timezone": self._timezone,
            "datestyle": "ISO",
            "intervalstyle": "postgres",
            "extra_float_digits": "3",
            "standard_conforming_strings": "on",  # The guard reads and writes strings that way.
        }
        # Each lasts for the transaction only, so a pooler in between passes none of them on.
        calls = ", ".join(f"pg_catalog.set_config('{name}', %({name})s, true)" for name in settings)
        connection.exec_driver_sql(f"SELECT {calls}", settings)

    def _cursor(self, driver: Any) -> Any:
        from psycopg.types.string import TextLoader

        cursor = driver.cursor()
        for name in _AS_TEXT:
            cursor.adapters.register_loader(name, TextLoader)
        return cursor

    def _stream(self, cursor: Any, statement: Statement, seconds: float) -> Rows:
        """Like a named cursor, this takes one statement only. Unlike one, it allows a parallel plan."""
        import psycopg

        yield from cursor.stream(*statement, size=BATCH_ROWS if psycopg.capabilities.has_stream_chunked() else 1)

    def _names(self, cursor: Any) -> list[str]:
        # A stream with no rows leaves no description.
        shape = cursor.pgresult or cursor.connection.pgconn.describe_prepared(b"")
        return [shape.fname(at).decode() for at in range(shape.nfields)]

    def _cancel(self, driver: Any, cursor: Any) -> None:
        driver.cancel_safe(timeout=CONNECT_SECONDS)

    def _explain(self, error: BaseException) -> AskwellError:
        import psycopg

        if not isinstance(error, psycopg.Error) or not error.sqlstate:
            return super()._explain(error)
        if error.sqlstate.startswith(_OUTAGES):
            return unavailable(error)
        if error.sqlstate.startswith(_LIMITS):
            return stopped_by_server()
        if error.sqlstate.startswith(_BUSY):
            return busy()
        # The rest of the message may suggest a hidden column, or quote the body of a function.
        message = error.diag.message_primary or ""
        return self._failed(message, may_quote_data=not error.sqlstate.startswith(_BEFORE_ROWS))
