"""Warehouses that no test here can reach. What is done for each follows its driver's source.

None has read-only transactions except ClickHouse, so the account must be one that can only read.
"""

import re
from importlib import import_module
from typing import Any

from sqlalchemy import Connection

from core.warehouse.alchemy.binding import Statement
from core.warehouse.alchemy.running import Rows
from core.warehouse.bounds import memory_share
from core.warehouse.servers.server import Server

_BIGQUERY_LIMITS = {"backendError", "quotaExceeded", "rateLimitExceeded", "resourcesExceeded", "stopped", "timeout"}
# Time, speed, queries at once, memory, cancellation and deadlock. The driver gives the code only in its message.
_CLICKHOUSE_LIMITS = re.compile(r"\bcode:? (159|160|202|241|394|473)\b", re.IGNORECASE)


class Snowflake(Server):
    """Snowflake, through snowflake-sqlalchemy."""

    extra = "snowflake"

    def _prepare(self, connection: Connection, seconds: int) -> None:
        settings = f"TIMEZONE = '{self._timezone}', STATEMENT_TIMEOUT_IN_SECONDS = {seconds}"
        connection.exec_driver_sql(f"ALTER SESSION SET {settings}")

    def _cancel(self, driver: Any, cursor: Any) -> None:
        """Cancel all of the session's queries, since the cursor learns its query's id only once that has ended."""
        driver.cursor().execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({driver.session_id:d})")


class Databricks(Server):
    """A Databricks SQL warehouse."""

    extra = "databricks"

    def _prepare(self, connection: Connection, seconds: int) -> None:
        connection.exec_driver_sql(f"SET TIME ZONE '{self._timezone}'")
        connection.exec_driver_sql(f"SET STATEMENT_TIMEOUT = {seconds}")


class BigQuery(Server):
    """Google BigQuery."""

    extra = "bigquery"
    always_formats = True
    sampled_rows = 0  # A LIMIT does not lessen the bytes that are billed.

    def _stream(self, cursor: Any, statement: Statement, seconds: float) -> Rows:
        """Run the query as a job with a time limit. The cursor cannot cancel, so nothing else ends it."""
        job = import_module("google.cloud.bigquery").QueryJobConfig(job_timeout_ms=int(seconds * 1000) + 1000)
        cursor.execute(*statement, job_config=job)
        yield from iter(cursor.fetchone, None)

    def _is_limit(self, error: BaseException) -> bool:
        """The driver's error wraps the API's, which lists its reasons."""
        details = (detail for cause in error.args for detail in getattr(cause, "errors", ()))
        return any(isinstance(detail, dict) and detail.get("reason") in _BIGQUERY_LIMITS for detail in details)


class ClickHouse(Server):
    """ClickHouse, with each session set to read only."""

    extra = "clickhouse"
    always_formats = True

    def _prepare(self, connection: Connection, seconds: int) -> None:
        settings = (
            f"session_timezone = '{self._timezone}'",
            f"max_execution_time = {seconds}",
            f"max_result_bytes = {memory_share(self._limits)}",  # The cursor holds the whole result.
            "join_use_nulls = 1",  # Else an outer join fills its gaps with zeros.
            "readonly = 2",
        )
        connection.exec_driver_sql(f"SET {', '.join(settings)}")

    def _is_limit(self, error: BaseException) -> bool:
        return bool(_CLICKHOUSE_LIMITS.search(str(error)))
