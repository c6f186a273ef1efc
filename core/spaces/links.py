"""Joins that show in the names of columns. Most warehouses declare no foreign keys."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from core.spaces.words import name_words
from core.sql.schema import ColumnRef, JoinKey
from core.warehouse.base import Table

_IDENTIFIER = re.compile(r"(.*?)(id|code|key)")
_SHORTENED, _MERELY_FIRST = 500, 1000  # weaker than any claim by the table's name


class _Claim(NamedTuple):
    """A key that columns of some name may refer to. The claim of least distance is the best."""

    distance: int
    key: ColumnRef


def guessed_joins(tables: Collection[Table]) -> Iterator[JoinKey]:
    """Guess that `orders.customer_id` refers to `customers.id`, unless two tables could equally claim the name."""
    best_claims = _best_claims(tables)
    for table in tables:
        for column in table.columns:
            parts = name_words(column.name)
            # `billing_customer_id` holds a `customer_id`.
            endings = ("".join(parts[start:]) for start in range(max(1, len(parts) - 1)))
            claims = [best_claims[ending] for ending in endings if ending in best_claims]
            best = min(claims, key=lambda claim: claim.distance, default=None)
            if best and best.key.table != table.key:
                yield JoinKey(many=ColumnRef(table.key, column.name), one=best.key)


def _best_claims(tables: Collection[Table]) -> dict[str, _Claim]:
    """For each name, the one claim that beats all others."""
    claims: defaultdict[str, set[_Claim]] = defaultdict(set)
    for table in tables:
        for name, column, distance in _claims(table):
            claims[name].add(_Claim(distance, ColumnRef(table.key, column)))
    winners = {}
    for name, rivals in claims.items():
        best, *others = sorted(rivals)
        if all(best.distance < other.distance for other in others):
            winners[name] = best
    return winners


def _claims(table: Table) -> Iterator[tuple[str, str, int]]:
    """What other tables would call this one's key, the key itself, and how weak the claim is."""
    own = "".join(name_words(table.name))
    primary = table.unique[0][0] if table.unique and len(table.unique[0]) == 1 else None
    for position, column in enumerate(table.columns):
        parts = name_words(column.name)
        name = "".join(parts)
        leads = column.name == primary or (position == 0 and not table.unique)
        identifier = _IDENTIFIER.fullmatch(name)
        if name == "id" or (leads and identifier and not identifier[1]):
            yield own + name, column.name, 0
        elif identifier and identifier[1] == own:
            yield name, column.name, 0
        elif identifier and identifier[1] and (own.startswith(identifier[1]) or (leads and identifier[1] in own)):
            yield name, column.name, len(own)
        elif leads and (len(parts) > 1 or identifier):
            yield name, column.name, _MERELY_FIRST - (column.name == primary)
        if column.name == primary and len(parts) > 2:
            yield "".join(parts[-2:]), column.name, _SHORTENED
