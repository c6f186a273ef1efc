"""Small queries that ask the data whether a suspected fault is real."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sqlglot import exp

from core.answers.checks.selects import with_ctes
from core.errors import AskwellError
from core.spaces.dataset import Dataset
from core.sql.results import Row
from core.sql.schema import ColumnRef

MOST_PROBES = 12  # for one run of one query
PROBE_SECONDS = 5
KEPT_SECONDS = 300
MOST_KEPT = 1000  # for one dataset

Rows = tuple[Row, ...]


@dataclass(frozen=True)
class _Kept:
    rows: Rows | None
    until: float


# A dataset is one grant on one version of the data, so nobody gets what another person's probe found.
_KEPT: WeakKeyDictionary[Dataset, dict[Hashable, _Kept]] = WeakKeyDictionary()


class Probes:
    """Runs the probes for one query, under its reader's grant.

    Each method gives None if the data did not say: the probe failed, took too long, or was one too many.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._kept = _KEPT.setdefault(dataset, {})
        self._left = MOST_PROBES

    async def rows(self, probe: exp.Query, most: int, *, near: exp.Expr | None = None) -> Rows | None:
        """A probe's first rows. It may read the CTEs that the node `near` can."""
        if near:
            probe = with_ctes(probe, near)
        # A server's version lags behind its data, and a refresh must see what is there now.
        return await self._run(probe, most, keep=self._dataset.warehouse.version_is_prompt)

    async def finds_row(self, probe: exp.Query, *, near: exp.Expr | None = None) -> bool | None:
        """Whether a probe returns anything."""
        return _any(await self.rows(probe.limit(1), 1, near=near))

    async def has_nulls(self, column: ColumnRef) -> bool | None:
        if column.column in self._dataset.tables[column.table].primary_key:
            return False
        probe = self.table(column.table).where(exp.column(column.column, quoted=True).is_(exp.null()))
        return _any(await self._run(probe.limit(1), 1, keep=True))

    async def repeats(self, column: ColumnRef) -> bool | None:
        """Whether a value appears twice in a column."""
        if self._dataset.schema.is_unique(column):
            return False

        async def ask() -> Rows:
            return ((1,),) if await self._dataset.repeats(column) else ()

        return _any(await self._ask(column, ask, keep=True))

    def table(self, key: str) -> exp.Select:
        """The start of a probe: `SELECT 1 FROM orders`."""
        return exp.select("1").from_(self._dataset.quoted_table(key), dialect=self._dataset.grant.dialect)

    async def _run(self, probe: exp.Query, most: int, *, keep: bool) -> Rows | None:
        dataset = self._dataset
        sql = probe.sql(dataset.grant.dialect)

        async def ask() -> Rows:
            return (await dataset.run(dataset.check(sql), most)).rows

        return await self._ask((sql, dataset.today), ask, keep=keep)

    async def _ask(self, key: Hashable, ask: Callable[[], Awaitable[Rows]], *, keep: bool) -> Rows | None:
        now = self._dataset.clock()
        kept = self._kept.get(key)
        if kept and now < kept.until:
            return kept.rows
        if not self._left:
            return None
        self._left -= 1
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                rows: Rows | None = await ask()
        except TimeoutError:
            self._left = 0  # The next would be as slow, and the table is waiting.
            rows, keep = None, True
        except AskwellError:
            return None
        if keep:
            self._kept[key] = _Kept(rows, now + KEPT_SECONDS)
            if len(self._kept) > MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        return rows


def _any(rows: Rows | None) -> bool | None:
    return None if rows is None else bool(rows)
