"""Joins that show in the names of columns. Most warehouses declare no foreign keys."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from operator import itemgetter

from core.spaces.words import name_words
from core.sql.schema import Link, Place
from core.warehouse.base import Table

_IDENTIFIER = re.compile(r"(.*?)(id|code|key)")
_SHORTENED, _MERELY_FIRST = 500, 1000  # weaker than any claim by the table's name


def guessed_joins(tables: Collection[Table]) -> Iterator[Link]:
    """Many to one. A name that two tables could equally claim is left alone."""
    claims: defaultdict[str, list[tuple[int, Place]]] = defaultdict(list)
    for table in tables:
        for name, key, distance in _claims(table):
            claims[name].append((distance, (table.key, key)))
    keys = {
        name: ranked[0]
        for name, found in claims.items()
        if len(ranked := sorted(set(found))) == 1 or ranked[0][0] < ranked[1][0]
    }
    for table in tables:
        for column in table.columns:
            parts = name_words(column.name)
            # `billing_customer_id` holds a `customer_id`.
            endings = ("".join(parts[start:]) for start in range(max(1, len(parts) - 1)))
            best = min((keys[ending] for ending in endings if ending in keys), key=itemgetter(0), default=None)
            if best and best[1][0] != table.key:
                yield table.key, column.name, *best[1]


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
