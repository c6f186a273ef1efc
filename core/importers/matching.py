"""Which of the target's tables and columns another tool's names stand for."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from core.warehouse.base import Table
from core.words import did_you_mean, words

TablePath = tuple[str, ...]  # catalog, schema and name, or the last of them; without case or quotes

_PART = re.compile(r'`([^`]+)`|"([^"]+)"|((?:\$\{[^}]*\}|[^.`"])+)')


def table_path(identifier: str) -> TablePath:
    """Split a qualified name: `Shop."Sales".orders` gives ("shop", "sales", "orders")."""
    return tuple("".join(groups).strip().casefold() for groups in _PART.findall(identifier)) or ("",)


def find_column(table: Table, name: str) -> str | None:
    """The table's own spelling of a column's name, which may come in quotes or in another case."""
    names = [column.name for column in table.columns]
    bare = name.strip('`"')
    if bare in names:
        return bare
    return next((each for each in names if each.casefold() == bare.casefold()), None)


def bare_name(name: str) -> str:
    """A name without case or punctuation: `Card Number` gives `cardnumber`."""
    return "".join(words(name))


def columns_meant_by(table: Table, name: str) -> list[str]:
    """The columns to hide for a name: `card_number` covers `Card Number`, and `address.street` all of `address`."""
    outermost, _, _ = name.partition(".")
    wanted = {bare_name(name), bare_name(outermost)}
    return [column.name for column in table.columns if bare_name(column.name) in wanted]


def missing_column_message(table: Table, name: str) -> str:
    return f"{table.key} has no column `{name}`.{did_you_mean(name, (column.name for column in table.columns))}"


class _Claim(NamedTuple):
    """How strong a path's claim to a table is. The greater one wins."""

    has_same_schema: bool
    is_preferred: bool


class TableMatching:
    """Finds the target's table for each of another tool's paths.

    No table is given to two paths, since SQL that was written for one would then read the other's rows.
    """

    def __init__(self, paths: Iterable[TablePath], catalog: Sequence[Table], preferred: Collection[TablePath] = ()):
        self.candidates = {path: _candidates(path, catalog) for path in paths}  # every table that a path might be
        self.tables: dict[TablePath, Table] = {}  # the paths that were matched
        self.reasons: dict[TablePath, str] = {}  # why each of the others was not

        claims: dict[Table, dict[TablePath, _Claim]] = {}
        for path, candidates in self.candidates.items():
            if reason := _why_unmatched(path, candidates, catalog):
                self.reasons[path] = reason
                continue
            [table] = candidates
            claims.setdefault(table, {})[path] = _Claim(in_schema(path, table), path in preferred)

        self.claimed = list(claims)  # the tables that are some path's only candidate
        for table, by_path in claims.items():
            self._settle(table, by_path)

    def _settle(self, table: Table, claims: dict[TablePath, _Claim]) -> None:
        """Give the table to the path with the strongest claim. In a tie, none gets it."""
        strongest = max(claims.values())
        best = [path for path, claim in claims.items() if claim == strongest]
        for path in claims:
            if best == [path]:
                self.tables[path] = table
            else:
                rivals = " or ".join(".".join(rival) for rival in best if rival != path)
                self.reasons[path] = f"The data's {table.key} may hold {rivals} instead."


def _why_unmatched(path: TablePath, candidates: Sequence[Table], catalog: Sequence[Table]) -> str:
    """Empty when there is one candidate, and it can be read."""
    if not candidates:
        return f"The data has no such table.{did_you_mean(path[-1], (table.key for table in catalog))}"
    if len(candidates) > 1:
        return f"It could be {' or '.join(table.key for table in candidates)}."
    return candidates[0].problem


def _candidates(path: TablePath, catalog: Sequence[Table]) -> list[Table]:
    """The tables of that name: in the path's schema, or else in the default one, or else in any."""
    named = [table for table in catalog if table.name.casefold() == path[-1]]
    in_default_schema = [table for table in named if table.key == table.name]
    return [table for table in named if in_schema(path, table)] or in_default_schema or named


def in_schema(path: TablePath, table: Table) -> bool:
    """Whether the path names the table's schema."""
    return path[-2:-1] == (table.schema.casefold(),)
