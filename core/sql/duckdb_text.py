"""Text, names and paths, quoted for DuckDB."""

import glob
from pathlib import Path

from core.sql.identifiers import enclosed


def literal(text: object) -> str:
    """A string literal, in single quotes."""
    return enclosed(str(text), "'")


def identifier(name: str) -> str:
    """A name, always in double quotes."""
    return enclosed(name, '"')


def parquet_rows(path: Path) -> str:
    """SQL for the rows of a Parquet file. No part of the path is taken for a pattern or a partition."""
    return f"read_parquet({literal(glob.escape(str(path)))}, hive_partitioning = false)"
