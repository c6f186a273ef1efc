"""Tells whether two pieces of SQL are the same. Benchmarks, the check-up and the curator all ask here."""

import re
from datetime import date
from functools import lru_cache
from weakref import WeakKeyDictionary

from core.benchmarks.canonical import CanonicalQuery
from core.errors import QueryRefused
from core.measures.inline import may_use_measures
from core.measures.request import is_request
from core.spaces.dataset import Dataset
from core.sql.grant import Checked
from core.sql.guard import parse

# Each benchmark question is held against every example.
_WRITTEN_OUT: WeakKeyDictionary[Dataset, dict[tuple[str, date], str]] = WeakKeyDictionary()
_ALIASES_QUALIFIERS_AND_LAYOUT = re.compile(r"""\bas\s+["`]?\w+|\b[a-z_]\w*\.(?=\S)|[\s;"`]""")


def sql_identity(sql: str, dataset: Dataset) -> str:
    """A text that is equal for two queries when only aliases, layout and the case of names tell them apart.

    `select COUNT(*) as n from Customers c` has the identity of `SELECT count(*) FROM customers`.
    A request, or SQL with MEASURE(name), has that of the SQL which it stands for today.
    """
    if is_request(sql) or may_use_measures(sql):
        sql = _written_out(sql, dataset)
    return _identity(sql, dataset.grant.dialect)


def is_same_sql(one: str, other: str, dataset: Dataset) -> bool:
    """Whether two queries have one identity."""
    return sql_identity(one, dataset) == sql_identity(other, dataset)


def _written_out(text: str, dataset: Dataset) -> str:
    """The plain SQL for a text that uses measures, or the text itself if it does not compile."""
    known = _WRITTEN_OUT.setdefault(dataset, {})
    key = text, dataset.today
    if key not in known:
        try:
            known[key] = dataset.written_out(text)
        except QueryRefused:
            known[key] = text
    return known[key]


@lru_cache(maxsize=10_000)
def _identity(sql: str, dialect: str) -> str:
    try:
        return CanonicalQuery(parse(sql, dialect), dialect).without_aliases()
    except QueryRefused:
        return " ".join(sql.split())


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
