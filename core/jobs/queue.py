"""A durable queue in one table. Jobs are leased, so they survive a crash and may run twice."""

import asyncio
import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Generic, TypeVar

from sqlalchemy import bindparam, delete, exists, func, select, tuple_, update

from core import metrics
from core.errors import Unavailable
from core.jobs.payloads import JobPayload
from core.store.database import Interrupted, Record, Store, Transaction
from core.store.tables import jobs

LEASE_SECONDS = 15.0
BATCH = 100

P_co = TypeVar("P_co", covariant=True)

_other = jobs.alias("other")
_IS_AHEAD = _other.c.lease.is_not(None) | (tuple_(_other.c.position, _other.c.id) < tuple_(jobs.c.position, jobs.c.id))
_READY = (
    select(jobs.c.id, jobs.c.kind)
    .where(
        jobs.c.due_at <= bindparam("now"),
        jobs.c.kind.in_(bindparam("kinds", expanding=True)),
        # A job that has begun keeps its lane, even from one that belongs before it but was committed later.
        jobs.c.lease.is_not(None) | ~exists().where(_other.c.lane == jobs.c.lane, _IS_AHEAD),
    )
    .order_by(jobs.c.priority, jobs.c.id)
    .limit(BATCH)
)
_IDS = jobs.c.id.in_(bindparam("ids", expanding=True))
_FREE = select(jobs.c.id).where(_IDS, jobs.c.due_at <= bindparam("now")).with_for_update(skip_locked=True)
_LEASE = (
    update(jobs)
    .where(jobs.c.id.in_(_FREE))
    .values(due_at=bindparam("until"), attempts=jobs.c.attempts + 1, lease=bindparam("token"))
    .returning(jobs.c.id, jobs.c.kind, jobs.c.payload, jobs.c.attempts, jobs.c.priority)
)
_HELD = _IDS & jobs.c.lease.in_(bindparam("leases", expanding=True))
_FINISH = delete(jobs).where(_HELD)
_RENEW = update(jobs).where(_HELD).values(due_at=bindparam("until"))
_RELEASE = _RENEW.values(lease=None, attempts=jobs.c.attempts - bindparam("refund"))
# This lock keeps the job from being leased anew until the commit, yet lets its lease be renewed.
_FENCE = (
    select(jobs.c.id)
    .where(jobs.c.id == bindparam("job"), jobs.c.lease == bindparam("token"))
    .with_for_update(read=True, key_share=True)
)


class Priority(IntEnum):
    """Which ready job runs first: the lowest."""

    ANSWER = 0
    PROGRESS = 1
    BACKGROUND = 2  # It also gets only a share of Slack's rate limits.


@dataclass(frozen=True, eq=False)
class Job(Generic[P_co]):
    """A job that this process holds the lease of. The queue gives its payload as stored, and the worker types it."""

    id: int
    kind: str
    payload: P_co
    attempt: int
    lease: str
    priority: Priority

    async def fence(self, transaction: Transaction) -> None:
        """Raise Interrupted if the job's lease is lost, so that the transaction writes nothing."""
        if not (await transaction.execute(_FENCE, job=self.id, token=self.lease)).first():
            raise Interrupted("Another replica has taken the job over.")


StoredJob = Job[dict[str, Any]]


class Later(Unavailable):
    """Nothing was done; try again after a while, without counting this as an attempt."""

    def __init__(self, seconds: float) -> None:
        super().__init__("Slack is busy. Try again in a moment.")
        self.seconds = seconds


class Queue:
    """Adds jobs inside the caller's transaction, and leases them to a `Worker`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._add = store.insert(jobs).on_conflict_do_nothing().returning(jobs.c.id)
        self.changed = asyncio.Event()
        # A process is woken by what it adds itself. It must look for what other replicas add.
        self.poll_seconds = 1.0 if store.is_sqlite else 0.25

    async def add(
        self,
        transaction: Transaction,
        payload: JobPayload,
        *,
        key: str | None = None,
        lane: str | None = None,
        position: float = 0,
        priority: Priority = Priority.ANSWER,
        delay: float = 0,
    ) -> bool:
        """Queue a job. Returns False, and adds nothing, if an unfinished job has the same key.

        The jobs of one lane run one at a time, by position and then as added.
        """
        turn = {"lane": lane, "position": position, "priority": priority, "due_at": self._store.now() + delay}
        added = await transaction.execute(self._add, kind=payload.kind, payload=payload.stored(), key=key, **turn)
        transaction.after_commit.append(lambda: self._wake_in(delay))
        return added.first() is not None

    async def add_many(
        self, transaction: Transaction, work: Iterable[tuple[JobPayload, str]], priority: Priority
    ) -> None:
        """Queue many jobs with one statement. Each piece of work is a payload and its lane."""
        common = {"priority": priority, "due_at": self._store.now()}
        rows = [common | {"kind": payload.kind, "payload": payload.stored(), "lane": lane} for payload, lane in work]
        await transaction.connection.execute(jobs.insert(), rows)
        transaction.after_commit.append(self.changed.set)

    async def exchange(
        self, finished: Collection[StoredJob], room: Mapping[str, int], running: Collection[int]
    ) -> list[StoredJob]:
        """Remove finished jobs and lease as many ready ones as there is room for, in one commit."""
        token = secrets.token_hex(8)
        async with self._store.write() as transaction:
            now = self._store.now()
            if finished:
                await transaction.execute(_FINISH, **_held(finished))
            kinds_with_room = [kind for kind in room if room[kind] > 0]
            ready = (await transaction.execute(_READY, now=now, kinds=kinds_with_room)).all()
            chosen = _as_many_as_fit(ready, room, running)
            if not chosen:
                return []
            leasing = await transaction.execute(_LEASE, ids=chosen, now=now, until=now + LEASE_SECONDS, token=token)
            leased = leasing.all()
        # Other kinds may wait behind a backlog of one, or another replica got to these first.
        if len(ready) == BATCH or 0 < len(leased) < len(chosen):
            self.changed.set()
        in_order = sorted(leased, key=lambda row: (row.priority, row.id))
        return [Job(row.id, row.kind, row.payload, row.attempts, token, Priority(row.priority)) for row in in_order]

    async def renew(self, held: Collection[StoredJob]) -> set[int]:
        """Extend these jobs' leases. Returns the ids of those that are still ours."""
        async with self._store.write() as transaction:
            until = self._store.now() + LEASE_SECONDS
            return set((await transaction.execute(_RENEW.returning(jobs.c.id), **_held(held), until=until)).scalars())

    async def release(self, held: Collection[StoredJob], seconds: float, *, refund: bool) -> None:
        """Hand jobs back, for any replica to take after `seconds`. With `refund`, this attempt does not count."""
        async with self._store.write() as transaction:
            await transaction.execute(_RELEASE, **_held(held), until=self._store.now() + seconds, refund=int(refund))
        self._wake_in(seconds)

    async def measure(self) -> None:
        """Bring the metrics of the backlog up to date."""
        backlog = await self._store.all(select(jobs.c.kind, func.count(), func.min(jobs.c.due_at)).group_by("kind"))
        metrics.QUEUED.clear()
        metrics.OVERDUE.clear()
        for kind, count, first_due in backlog:
            metrics.QUEUED.labels(kind).set(count)
            metrics.OVERDUE.labels(kind).set(max(0, self._store.now() - first_due))

    def _wake_in(self, seconds: float) -> None:
        asyncio.get_running_loop().call_later(seconds, self.changed.set)


def _held(held: Collection[StoredJob]) -> dict[str, Any]:
    return {"ids": [job.id for job in held], "leases": list({job.lease for job in held})}


def _as_many_as_fit(ready: Iterable[Record], room: Mapping[str, int], running: Collection[int]) -> list[int]:
    """The ids of the first ready jobs of each kind that has room, except those that this process still runs."""
    room_left = dict(room)
    chosen = []
    for job in ready:
        if room_left[job.kind] > 0 and job.id not in running:
            room_left[job.kind] -= 1
            chosen.append(job.id)
    return chosen
