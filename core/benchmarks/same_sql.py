"""Tells whether two pieces of SQL are the same. Benchmarks, the check-up and the curator all ask here."""

import re
from functools import lru_cache

from core.benchmarks.canonical import CanonicalQuery
from core.errors import QueryRefused
from core.sql.grant import Checked
from core.sql.guard import parse

_ALIASES_QUALIFIERS_AND_LAYOUT = re.compile(r"""\bas\s+["`]?\w+|\b[a-z_]\w*\.(?=\S)|[\s;"`]""")


@lru_cache(maxsize=10_000)
def sql_identity(sql: str, dialect: str) -> str:
    """A text that is equal for two queries when only aliases, layout and the case of names tell them apart.

    `select COUNT(*) as n from Customers c` has the identity of `SELECT count(*) FROM customers`.
    """
    try:
        return CanonicalQuery(parse(sql, dialect), dialect).without_aliases()
    except QueryRefused:
        return " ".join(sql.split())


def is_same_sql(one: str, other: str, dialect: str) -> bool:
    """Whether two queries have one identity."""
    return sql_identity(one, dialect) == sql_identity(other, dialect)


def text_holds_sql(text: str, sql: str) -> bool:
    """Whether prose contains the same SQL. It goes by characters, since SQL within a sentence cannot be parsed."""
    return _bare(sql) in _bare(text)


def is_written_alike(one: Checked, other: Checked) -> bool:
    """Whether two queries are the same down to their aliases.

    This is stricter than `is_same_sql`, because it earns a good grade without a look at the results.
    """
    return _normalized(one) == _normalized(other)


def _bare(text: str) -> str:
    return _ALIASES_QUALIFIERS_AND_LAYOUT.sub("", text.lower())


def _normalized(query: Checked) -> str:
    return query.tree.sql(query.dialect, normalize=True, comments=False)
