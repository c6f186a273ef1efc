"""Recurring work. APScheduler only ticks: what is due is keyed by its period, so it runs once and catches up."""

import calendar
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from core.errors import Unavailable
from core.jobs.queue import Job, Priority, Queue
from core.store.database import Store, Transaction
from core.store.tables import periods

log = logging.getLogger(__name__)

TICK_SECONDS = 30
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAYS = {
    "daily": "every day",
    "weekdays": "every weekday",
    **{key: f"every {name}" for key, name in zip(WEEKDAYS, calendar.day_name, strict=True)},
    **{str(day): f"on day {day} of each month" for day in range(1, 29)},
    "last": "on the last day of each month",
}


class Schedule:
    def __init__(self, store: Store, queue: Queue) -> None:
        self._store, self._queue = store, queue
        self.chores: list[Callable[[], Awaitable[None]]] = []  # done by any one replica
        self.local_chores: list[Callable[[], Awaitable[None]]] = []  # done by each

    def start(self) -> Callable[[], None]:
        """Returns the way to stop it."""
        from apscheduler.schedulers.asyncio import AsyncIOScheduler  # Only `serve` pays for the import.

        scheduler = AsyncIOScheduler(timezone=UTC)
        at_once = datetime.now(UTC)
        scheduler.add_job(self.tick, "interval", seconds=TICK_SECONDS, next_run_time=at_once, misfire_grace_time=None)
        scheduler.start()
        return lambda: scheduler.shutdown(wait=False)

    async def tick(self) -> None:
        with suppress(Unavailable):  # The next tick makes up for it.
            async with self._store.write() as transaction:
                await self._queue.add(transaction, "chores", {}, key="chores", priority=Priority.BACKGROUND)
        for chore in self.local_chores:
            with suppress(Unavailable):
                await chore()

    async def run_chores(self, _: Job) -> None:
        for chore in self.chores:
            try:
                await chore()
            except Unavailable as error:
                log.warning("A chore is put off until the next tick: %s", error)
            except Exception:
                log.exception("A chore failed, and will be tried again at the next tick")

    async def is_taken(self, key: str) -> bool:
        return await self._store.first(periods.select().where(periods.c.key == key)) is not None

    async def take(self, transaction: Transaction, key: str) -> bool:
        """True the first time only."""
        added = self._store.insert(periods).values(key=key).on_conflict_do_nothing().returning(periods.c.key)
        return (await transaction.execute(added)).first() is not None


def last_due(now: float, timezone: str, day: str, at: str) -> datetime:
    """The latest such moment that has passed, by the zone's own clocks. `day` is one of DAYS."""
    return next(due for due in _moments(now, timezone, day, at, step=-1) if due.timestamp() <= now)


def next_due(now: float, timezone: str, day: str, at: str) -> datetime:
    return next(due for due in _moments(now, timezone, day, at, step=1) if due.timestamp() > now)


def _moments(now: float, timezone: str, day: str, at: str, step: int) -> Iterator[datetime]:
    zone, (hour, minute) = ZoneInfo(timezone), map(int, at.split(":"))
    today = datetime.fromtimestamp(now, zone).date()
    for each in (today + timedelta(offset) for offset in count(0, step)):
        names = ["daily", WEEKDAYS[each.weekday()], str(each.day)]
        names += ["weekdays"] * (each.weekday() < 5) + ["last"] * ((each + timedelta(1)).day == 1)
        if day in names:
            yield datetime.combine(each, time(hour, minute), zone)


def a_working_day_after(moment: float, timezone: str) -> float:
    """The same time on the next weekday. A weekend's requests start their day on Monday morning."""
    start = datetime.fromtimestamp(moment, ZoneInfo(timezone))
    if start.weekday() >= 5:
        start = datetime.combine(start.date() + timedelta(7 - start.weekday()), time(9), start.tzinfo)
    return (start + timedelta(3 if start.weekday() == 4 else 1)).timestamp()
