"""Finds joins in the data: from foreign keys and, since most warehouses declare none, from columns' names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from core.sql.schema import ColumnRef, JoinKey
from core.warehouse.base import Table
from core.words import name_words

_IDENTIFIER = re.compile(r"(?P<subject>.*?)(id|code|key)")  # "customerid" has the subject "customer"
# How weak a claim is. For one by a part of the table's name it is the length of that name, so it comes second.
_BY_TABLE_NAME = 0
_BY_END_OF_PRIMARY_KEY = 500
_BY_PRIMARY_KEY = 999
_BY_FIRST_COLUMN = 1000


class _Claim(NamedTuple):
    """A key that columns of some name may refer to. The least weak claim wins."""

    weakness: int
    key: ColumnRef


def foreign_key_joins(tables: Iterable[Table]) -> list[JoinKey]:
    """The joins that the database declares, leaving out those on more than one column."""
    joins = []
    for table in tables:
        for key in table.foreign_keys:
            if len(key.columns) == 1:
                many = ColumnRef(table.key, key.columns[0])
                joins.append(JoinKey(many=many, one=ColumnRef(key.table, key.references[0])))
    return joins


def guessed_joins(tables: Collection[Table]) -> Iterator[JoinKey]:
    """Guess that `orders.customer_id` refers to `customers.id`, unless two tables could equally claim the name."""
    best_claims = _best_claims(tables)
    for table in tables:
        for column in table.columns:
            parts = name_words(column.name)
            # `billing_customer_id` holds a `customer_id`.
            endings = ("".join(parts[start:]) for start in range(max(1, len(parts) - 1)))
            claims = [best_claims[ending] for ending in endings if ending in best_claims]
            best = min(claims, key=lambda claim: claim.weakness, default=None)
            if best and best.key.table != table.key:
                yield JoinKey(many=ColumnRef(table.key, column.name), one=best.key)


def _best_claims(tables: Collection[Table]) -> dict[str, _Claim]:
    """For each name, the one claim that beats all others."""
    claims: defaultdict[str, set[_Claim]] = defaultdict(set)
    for table in tables:
        for name, column, weakness in _claims(table):
            claims[name].add(_Claim(weakness, ColumnRef(table.key, column)))
    winners = {}
    for name, rivals in claims.items():
        best, *others = sorted(rivals)
        if all(best.weakness < other.weakness for other in others):
            winners[name] = best
    return winners


def _claims(table: Table) -> Iterator[tuple[str, str, int]]:
    """Yield what other tables may call this one's key, the key's own name, and how weak the claim is.

    `customers.id` yields ("customerid", "id", _BY_TABLE_NAME).
    """
    table_name = "".join(name_words(table.name))
    primary = _key_column(table)
    for position, column in enumerate(table.columns):
        parts = name_words(column.name)
        name = "".join(parts)
        is_primary = column.name == primary
        is_likely_key = is_primary or (position == 0 and not table.unique)
        identifier = _IDENTIFIER.fullmatch(name)
        subject = identifier["subject"] if identifier else None

        if name == "id" or (is_likely_key and subject == ""):  # customers.id, customers.code
            yield table_name + name, column.name, _BY_TABLE_NAME
        elif subject == table_name:  # customers.customer_id
            yield name, column.name, _BY_TABLE_NAME
        elif subject and (table_name.startswith(subject) or (is_likely_key and subject in table_name)):
            yield name, column.name, len(table_name)  # customers.cust_id
        elif is_likely_key and (len(parts) > 1 or identifier):  # customers.account_number
            yield name, column.name, _BY_PRIMARY_KEY if is_primary else _BY_FIRST_COLUMN

        if is_primary and len(parts) > 2:  # `ref_status_code` is also called `status_code`.
            yield "".join(parts[-2:]), column.name, _BY_END_OF_PRIMARY_KEY


def _key_column(table: Table) -> str | None:
    """The column of the table's first unique key, unless it has none or that key has several."""
    match table.unique:
        case [[column], *_]:
            return column
    return None
