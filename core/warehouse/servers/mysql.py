"""MariaDB and MySQL, through PyMySQL."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from importlib import import_module
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from core.errors import AskwellError, QueryFailed
from core.warehouse.alchemy.binding import Statement
from core.warehouse.alchemy.catalog_facts import FactRows, catalog_rows
from core.warehouse.alchemy.running import Rows
from core.warehouse.base import Table
from core.warehouse.servers.server import CONNECT_SECONDS, Server, busy, stopped_by_server, unavailable

# The server's error codes, by what they mean to the person who asked.
_OUTAGES = {0, 1040, 1045, 1047, 1053, 1927, *range(2000, 3000)}  # From 2000, the codes are the client's.
_LIMITS = {3, 5, 1021, 1028, 1037, 1038, 1041, 1114, 1135, 1203, 1226, 1290, 1317, 1969, 3024, 3170}
_BUSY = {1205, 1213, 1412}  # a lock, a deadlock, a table that is being altered
_DENIED = {1044, 1142, 1143, 1227, 1370}
_BEFORE_ROWS = {1052, 1054, 1055, 1056, 1060, 1064, 1066, 1111, 1140, 1146, 1222, 1235, 1248, 1305, 1582}

_DERIVATION_FACTS = """
SELECT 'view', table_schema, table_name, '', view_definition FROM information_schema.views
WHERE table_schema IN :schemas AND table_name IN :names
UNION ALL
SELECT 'formula', table_schema, table_name, column_name, generation_expression FROM information_schema.columns
WHERE table_schema IN :schemas AND table_name IN :names AND generation_expression <> ''
UNION ALL
SELECT 'function', '', routine_name, '',
    IF(routine_definition LIKE 'RETURN %', CONCAT('SELECT', MID(routine_definition, 7)), '')
FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND routine_name IN :names
"""


class MySql(Server):
    """A MariaDB or MySQL server. Each query runs in a read-only transaction."""

    extra = "mysql"

    @property
    def _is_mariadb(self) -> bool:
        """Whether the server is MariaDB and not MySQL. This is known from the first connection on."""
        return getattr(self._engine.dialect, "is_mariadb", False)

    def _options(self) -> Mapping[str, object]:
        # This mode replaces any that changes how quotes and backslashes are read. Without it, a column that is
        # neither grouped nor aggregated takes its value from any one row.
        return {"sql_mode": "ONLY_FULL_GROUP_BY", "charset": "utf8mb4", "connect_timeout": CONNECT_SECONDS}

    def _prepare(self, connection: Connection, seconds: int) -> None:
        # The defaults round a quotient to four places, and cut lists, sort keys and recursion short in silence.
        settings = {
            "div_precision_increment": 12,
            "group_concat_max_len": 2**30,
            "max_sort_length": 8192,
            "sql_select_limit": 2**64 - 1,
        }
        if self._is_mariadb:
            settings |= {"max_statement_time": seconds, "max_recursive_iterations": 2**32 - 1}
        else:
            settings |= {"max_execution_time": seconds * 1000}
        assignments = ", ".join(f"SESSION {name} = {value}" for name, value in settings.items())
        connection.exec_driver_sql(f"SET {assignments}")
        self._set_time_zone(connection)
        connection.exec_driver_sql("START TRANSACTION READ ONLY")

    def _set_time_zone(self, connection: Connection) -> None:
        """Set the space's zone by its name, or else by its present offset."""
        try:
            connection.exec_driver_sql("SET time_zone = %s", (self._timezone,))
            self.lacks_zone_tables = False
        except DBAPIError:  # Zones have names only on a server where someone has loaded them.
            self.lacks_zone_tables = True
            offset = datetime.now(ZoneInfo(self._timezone)).strftime("%z")
            connection.exec_driver_sql("SET time_zone = %s", (f"{offset[:3]}:{offset[3:]}",))

    def _cursor(self, driver: Any) -> Any:
        return driver.cursor(import_module("pymysql.cursors").SSCursor)

    def _stream(self, cursor: Any, statement: Statement, seconds: float) -> Rows:
        if self._is_mariadb:
            # It forgets ONLY_FULL_GROUP_BY for the subqueries that it merges, and the guard makes each table one.
            cursor.execute("SET optimizer_switch = 'derived_merge=off'")
            cursor.execute("PREPARE grouping_check FROM %s", [cursor.mogrify(*statement)])
            cursor.execute("SET optimizer_switch = 'derived_merge=on'")
        rows = super()._stream(cursor, statement, seconds)
        try:
            for row in rows:  # noqa: UP028 - `yield from` would close the cursor before the query is stopped.
                yield row
        except GeneratorExit:
            with suppress(Exception):
                self._cancel(cursor.connection, cursor)  # Closing reads every row that is still to come.
            rows.close()
            raise

    def _cancel(self, driver: Any, cursor: Any) -> None:
        with self._engine.connect() as other:
            other.exec_driver_sql(f"KILL QUERY {driver.thread_id():d}")

    def _derivation_facts(self, connection: Connection, tables: Collection[Table]) -> FactRows:
        return catalog_rows(connection, _DERIVATION_FACTS, tables)

    def _explain(self, error: BaseException) -> AskwellError:
        match error.args:
            case (int(code), str(message)):
                if code in _OUTAGES:
                    return unavailable(error)
                if code in _LIMITS:
                    return stopped_by_server()
                if code in _BUSY:
                    return busy()
                if code in _DENIED:  # Its own words name the user and the host.
                    return QueryFailed("The warehouse does not let Askwell read that.", may_quote_data=False)
                return self._failed(message, may_quote_data=code not in _BEFORE_ROWS)
        return super()._explain(error)
