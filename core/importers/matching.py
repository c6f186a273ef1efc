"""Which of the target's tables and columns another tool's names stand for."""

import re
from collections.abc import Collection, Iterable, Sequence

from core.spaces.words import did_you_mean, words
from core.warehouse.base import Table

TablePath = tuple[str, ...]  # catalog, schema and name, or the last of them; without case or quotes

_PART = re.compile(r'`([^`]+)`|"([^"]+)"|((?:\$\{[^}]*\}|[^.`"])+)')


def table_path(identifier: str) -> TablePath:
    return tuple("".join(groups).strip().casefold() for groups in _PART.findall(identifier)) or ("",)


def find_column(table: Table, name: str) -> str | None:
    names = [column.name for column in table.columns]
    bare = name.strip('`"')
    return bare if bare in names else next((each for each in names if each.casefold() == bare.casefold()), None)


def letters(name: str) -> str:
    return "".join(words(name))


def spellings(table: Table, name: str) -> list[str]:
    """The columns to hide for a name: `card_number` covers `Card Number`, and `address.street` all of `address`."""
    wanted = {letters(name), letters(name.partition(".")[0])}
    return [column.name for column in table.columns if letters(column.name) in wanted]


def no_column(table: Table, name: str) -> str:
    return f"{table.key} has no column `{name}`.{did_you_mean(name, (column.name for column in table.columns))}"


class Matching:
    """No table is given to two sources, since SQL that was written for one would then read the other's rows."""

    def __init__(self, paths: Iterable[TablePath], catalog: Sequence[Table], preferred: Collection[TablePath] = ()):
        self.candidates = {path: _candidates(path, catalog) for path in paths}
        self.tables: dict[TablePath, Table] = {}
        self.reasons: dict[TablePath, str] = {}
        claims: dict[Table, dict[TablePath, tuple[bool, bool]]] = {}
        for path, found in self.candidates.items():
            if not found:
                self.reasons[path] = f"The data has no such table.{did_you_mean(path[-1], (t.key for t in catalog))}"
            elif len(found) > 1:
                self.reasons[path] = f"It could be {' or '.join(table.key for table in found)}."
            elif found[0].problem:
                self.reasons[path] = found[0].problem
            else:
                claims.setdefault(found[0], {})[path] = in_schema(path, found[0]), path in preferred
        self.claimed = list(claims)
        for table, ranks in claims.items():
            best = [path for path, rank in ranks.items() if rank == max(ranks.values())]
            for path in ranks:
                if best == [path]:
                    self.tables[path] = table
                else:
                    rivals = " or ".join(".".join(rival) for rival in best if rival != path)
                    self.reasons[path] = f"The data's {table.key} may hold {rivals} instead."


def _candidates(path: TablePath, catalog: Sequence[Table]) -> list[Table]:
    named = [table for table in catalog if table.name.casefold() == path[-1]]
    in_default_schema = [table for table in named if table.key == table.name]
    return [table for table in named if in_schema(path, table)] or in_default_schema or named


def in_schema(path: TablePath, table: Table) -> bool:
    return path[-2:-1] == (table.schema.casefold(),)
