"""Recurring work. APScheduler only ticks: what is due is keyed by its period, so it runs once and catches up."""

import calendar
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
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
        """Each chore is a job of its own, so that one which waits for Slack holds up no other."""
        with suppress(Unavailable):  # The next tick makes up for it.
            async with self._store.write() as transaction:
                for chore in self.chores:
                    name = chore.__qualname__
                    await self._queue.add(
                        transaction, "chores", {"name": name}, key=f"chore:{name}", priority=Priority.BACKGROUND
                    )
        for chore in self.local_chores:
            with carrying_on(chore.__qualname__):
                await chore()

    async def run_chore(self, job: Job) -> None:
        """A job that another version of Askwell queued may name no chore of ours."""
        for chore in self.chores:
            if chore.__qualname__ == job.payload.get("name"):
                with carrying_on(chore.__qualname__):
                    await chore()

    async def is_taken(self, key: str) -> bool:
        return await self._store.first(periods.select().where(periods.c.key == key)) is not None

    async def take(self, transaction: Transaction, key: str) -> bool:
        """True the first time only."""
        added = self._store.insert(periods).values(key=key).on_conflict_do_nothing().returning(periods.c.key)
        return (await transaction.execute(added)).first() is not None


@contextmanager
def carrying_on(what: str) -> Iterator[None]:
    """Log a failure and go on. Put it around each step of a chore, so that one space cannot stop those after it."""
    try:
        yield
    except Unavailable as error:
        log.warning("%s is put off until the next tick: %s", what, error)
    except Exception:
        log.exception("%s failed, and will be tried again at the next tick", what)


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
