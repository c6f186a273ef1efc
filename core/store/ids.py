"""Ids for Slack's buttons. They are never used twice, even after the state is restored from a backup.

A counter would not do: a restore sets it back, while the buttons stay in Slack. So these ids follow the clock.
"""

from typing import Any

from sqlalchemy import BigInteger, ColumnElement, column, func, select, table
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


def could_be_serial(number: int) -> bool:
    """Whether a number that someone typed fits an id column. A database fails on one that does not."""
    return 0 < number < 2**31


def never_reused(table_name: str, column_name: str) -> ColumnElement[int]:
    """A column's default: the time in microseconds, or one more than the highest id if that is greater."""
    ids = table(table_name, column(column_name, BigInteger)).alias("taken").c[column_name]
    highest = select(func.coalesce(func.max(ids), 0)).scalar_subquery()
    return _NotBeforeNow(highest + 1)


class _NotBeforeNow(FunctionElement[int]):
    """The greater of its argument and the database's clock, which all replicas share."""

    type = BigInteger()
    inherit_cache = True


@compiles(_NotBeforeNow, "sqlite")
def _on_sqlite(element: _NotBeforeNow, compiler: SQLCompiler, **options: Any) -> str:
    microseconds = "CAST((julianday('now') - julianday('1970-01-01')) * 86400e6 AS INTEGER)"
    return f"max({compiler.process(element.clauses, **options)}, {microseconds})"


@compiles(_NotBeforeNow, "postgresql")
def _on_postgres(element: _NotBeforeNow, compiler: SQLCompiler, **options: Any) -> str:
    microseconds = "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)"
    return f"greatest({compiler.process(element.clauses, **options)}, {microseconds})"
