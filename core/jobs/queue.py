"""A durable queue in one table. Jobs are leased, so they survive a crash and may run twice."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from sqlalchemy import bindparam, delete, exists, select, update

from core.errors import Unavailable
from core.store.database import Store, Transaction
from core.store.tables import jobs

LEASE_SECONDS = 15.0
MAX_ATTEMPTS = 30

_earlier = jobs.alias("earlier")
_READY = (
    select(jobs.c.id, jobs.c.kind)
    .where(
        jobs.c.due_at <= bindparam("now"),
        jobs.c.kind.in_(bindparam("kinds", expanding=True)),
        ~exists().where(_earlier.c.lane == jobs.c.lane, _earlier.c.id < jobs.c.id),
    )
    .order_by(jobs.c.priority, jobs.c.id)
    .limit(100)
)
_CHOSEN = jobs.c.id.in_(bindparam("ids", expanding=True))
_LEASE = (
    update(jobs)
    .where(_CHOSEN, jobs.c.due_at <= bindparam("now"))
    .values(due_at=bindparam("until"), attempts=jobs.c.attempts + 1)
    .returning(jobs.c.id, jobs.c.kind, jobs.c.payload, jobs.c.attempts, jobs.c.priority)
)
_FINISH = delete(jobs).where(_CHOSEN)


class Priority(IntEnum):
    ANSWER = 0
    PROGRESS = 1
    BACKGROUND = 2


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    payload: dict[str, Any]
    attempt: int


class Later(Unavailable):
    """Nothing was done; try again after a while, without counting this as an attempt."""

    def __init__(self, seconds: float) -> None:
        super().__init__("Slack is busy. Try again in a moment.")
        self.seconds = seconds


class Queue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._add = store.insert(jobs).on_conflict_do_nothing().returning(jobs.c.id)
        self.changed = asyncio.Event()

    async def add(
        self,
        transaction: Transaction,
        kind: str,
        payload: dict[str, Any],
        *,
        key: str | None = None,
        lane: str | None = None,
        priority: Priority = Priority.ANSWER,
        delay: float = 0,
    ) -> bool:
        """A lane's jobs run one at a time, in order. Nothing is added while a job with the same key is unfinished."""
        due_at = self._store.now() + delay
        added = await transaction.execute(
            self._add, kind=kind, payload=payload, key=key, lane=lane, priority=priority, due_at=due_at
        )
        transaction.after_commit.append(self.changed.set)
        return added.first() is not None

    async def add_many(
        self, transaction: Transaction, kind: str, work: Iterable[tuple[dict[str, Any], str]], priority: Priority
    ) -> None:
        """Each piece of work is a payload and its lane."""
        common = {"kind": kind, "priority": priority, "due_at": self._store.now()}
        rows = [common | {"payload": payload, "lane": lane} for payload, lane in work]
        await transaction.connection.execute(jobs.insert(), rows)
        transaction.after_commit.append(self.changed.set)

    async def exchange(self, finished: Collection[int], room: Mapping[str, int], running: Collection[int]) -> list[Job]:
        """Remove finished jobs and lease as many ready ones as there is room for, in one commit."""
        now, room, chosen = self._store.now(), dict(room), []
        async with self._store.write() as transaction:
            if finished:
                await transaction.execute(_FINISH, ids=list(finished))
            for ready in await transaction.execute(_READY, now=now, kinds=[kind for kind in room if room[kind] > 0]):
                if room[ready.kind] > 0 and ready.id not in running:
                    room[ready.kind] -= 1
                    chosen.append(ready.id)
            if not chosen:
                return []
            leased = await transaction.execute(_LEASE, ids=chosen, now=now, until=now + LEASE_SECONDS)
            in_order = sorted(leased, key=lambda row: (row.priority, row.id))
            return [Job(row.id, row.kind, row.payload, row.attempts) for row in in_order]

    async def postpone(self, ids: Collection[int], seconds: float, *, refund: bool = False) -> None:
        change = update(jobs).where(_CHOSEN).values(due_at=self._store.now() + seconds)
        async with self._store.write() as transaction:
            await transaction.execute(change.values(attempts=jobs.c.attempts - int(refund)), ids=list(ids))
