"""From a SQLAlchemy URL to its warehouse."""

import re

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError
from sqlglot.dialects import DIALECT_MODULE_NAMES

from core.errors import BadInput
from core.warehouse.base import Limits
from core.warehouse.servers.hosted import BigQuery, ClickHouse, Databricks, Snowflake
from core.warehouse.servers.mysql import MySql
from core.warehouse.servers.postgres import Postgres
from core.warehouse.servers.server import Server
from core.warehouse.servers.trino import Trino

# Where SQLAlchemy's name for an engine is not sqlglot's.
_DIALECTS = {
    "awsathena": "athena",
    "clickhousedb": "clickhouse",
    "exa": "exasol",
    "mariadb": "mysql",
    "mssql": "tsql",
    "postgresql": "postgres",
    "singlestoredb": "singlestore",
    "teradatasql": "teradata",
}
_SERVERS: dict[str, type[Server]] = {
    "bigquery": BigQuery,
    "clickhouse": ClickHouse,
    "databricks": Databricks,
    "mysql": MySql,
    "postgres": Postgres,
    "snowflake": Snowflake,
    "trino": Trino,
}
# Streaming and cancelling depend on the driver, so these are used whichever one the URL names.
_DRIVERS = {"clickhouse": "clickhousedb", "mysql": "mysql+pymysql", "postgres": "postgresql+psycopg"}
_SECRET = re.compile(
    r"://[^/:]*:[^@]+@"  # what SQLAlchemy takes for a password
    r"|[?&][^=&]*(passw|pwd|secret|token|credential(?!s_path)|private_key(?!_file=)|headers|odbc_connect)[^=&]*=[^&]",
    re.IGNORECASE,
)


def holds_secret(text: str) -> bool:
    """Whether the text is a URL with a password or a token in it."""
    return "://" in text and bool(_SECRET.search(text))


def read_url(text: str) -> URL:
    try:
        return make_url(text)
    except (ArgumentError, ValueError):
        raise BadInput("That is not a URL such as postgresql://user:password@host:5432/database.") from None


def open_server(url: URL, timezone: str, limits: Limits) -> Server:
    """Choose the class and the driver for a server's URL. Nothing connects yet."""
    dialect = _DIALECTS.get(url.get_backend_name(), url.get_backend_name())
    if dialect not in DIALECT_MODULE_NAMES:
        raise BadInput("Askwell cannot check the SQL of that engine. See docs/warehouses.md for those it can.")
    if "@" in (url.host or ""):
        raise BadInput("The URL has an @ in its password. Write it as %40.")
    url = url.set(drivername=_DRIVERS.get(dialect, url.drivername))
    return _SERVERS.get(dialect, Server)(url, dialect, timezone, limits)
