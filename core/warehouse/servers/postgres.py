"""PostgreSQL, through psycopg. That is slow to import, so only a space that uses it does."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection

from core.errors import AskwellError
from core.warehouse.alchemy.binding import Statement
from core.warehouse.alchemy.catalog_facts import FactRows, catalog_rows
from core.warehouse.alchemy.running import BATCH_ROWS, Rows
from core.warehouse.base import Table
from core.warehouse.servers.server import CONNECT_SECONDS, Server, busy, stopped_by_server, unavailable

# Python's types would turn a month into 30 days, round a JSON number, and fail on the date `infinity`.
_AS_TEXT = ("date", "interval", "json", "jsonb", "time", "timestamp", "timestamptz", "timetz")
_OUTAGES = ("08", "28", "57P", "58")  # classes of SQLSTATE
_LIMITS = ("53", "54", "57014", "25P03", "25P04")
_BUSY = ("40", "55P03", "55006", "72")  # a deadlock, a conflict on a replica, a lock, an old snapshot
_BEFORE_ROWS = ("0A", "42")

_DERIVATION_FACTS = """
WITH RECURSIVE named AS (
    SELECT c.oid, n.nspname::text AS schema, c.relname::text AS name, c.relkind
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
), asked AS (
    SELECT * FROM named WHERE name IN :names
), above AS (
    SELECT oid, oid AS relative FROM asked
    UNION SELECT oid, inhparent FROM above JOIN pg_inherits ON inhrelid = relative
), below AS (
    SELECT oid, oid AS relative FROM asked
    UNION SELECT oid, inhrelid FROM below JOIN pg_inherits ON inhparent = relative
)
SELECT 'view', schema, name, '', pg_get_viewdef(oid) FROM asked WHERE relkind IN ('v', 'm')
UNION ALL
SELECT 'formula', schema, name, attname::text, pg_get_expr(adbin, adrelid)
FROM asked JOIN pg_attribute ON attrelid = asked.oid JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE attgenerated <> ''
UNION ALL
SELECT 'relative', asked.schema, asked.name, named.schema, named.name
FROM (TABLE above UNION TABLE below) AS pair JOIN asked USING (oid) JOIN named ON named.oid = relative
WHERE relative <> asked.oid
UNION ALL
SELECT 'function', '', proname::text, '', CASE WHEN lanname = 'sql' THEN prosrc END
FROM pg_proc JOIN pg_language ON pg_language.oid = prolang WHERE lower(proname) IN :names
"""


class Postgres(Server):
    """A PostgreSQL server. Each query runs in a read-only transaction."""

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
        """Stream the rows. Like a named cursor this takes one statement only, but it allows a parallel plan."""
        import psycopg

        size = BATCH_ROWS if psycopg.capabilities.has_stream_chunked() else 1
        yield from cursor.stream(*statement, size=size)

    def _names(self, cursor: Any) -> list[str]:
        # A stream with no rows leaves no description.
        shape = cursor.pgresult or cursor.connection.pgconn.describe_prepared(b"")
        return [shape.fname(at).decode() for at in range(shape.nfields)]

    def _cancel(self, driver: Any, cursor: Any) -> None:
        driver.cancel_safe(timeout=CONNECT_SECONDS)

    def _derivation_facts(self, connection: Connection, tables: Collection[Table]) -> FactRows:
        # With no schema on the path, PostgreSQL writes out the schema of all that is not built in.
        connection.exec_driver_sql("SELECT pg_catalog.set_config('search_path', '', true)")
        return catalog_rows(connection, _DERIVATION_FACTS, tables)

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
