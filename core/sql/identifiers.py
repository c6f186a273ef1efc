"""Puts quotes around the names of tables and columns."""

import re
from functools import cache

from duckdb import connect

PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)

_DUCKDB_RESERVED = """
    SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')
"""
_RESERVED_ELSEWHERE = {"index", "transaction", "values"}


def needs_quotes(name: str) -> bool:
    """Whether a name is a keyword such as `order`, or is more than letters, digits and `_`."""
    return not PLAIN_NAME.fullmatch(name) or name.lower() in _reserved_words()


def written_name(name: str) -> str:
    """A name as a person would write it in SQL, with quotes only if it needs them."""
    return enclosed(name, '"') if needs_quotes(name) else name


def enclosed(text: str, mark: str) -> str:
    """The text between two quote marks, with each mark inside it doubled."""
    return mark + text.replace(mark, mark * 2) + mark


@cache
def _reserved_words() -> frozenset[str]:
    with connect() as database:
        rows = database.execute(_DUCKDB_RESERVED).fetchall()
    return frozenset(word for (word,) in rows) | _RESERVED_ELSEWHERE
