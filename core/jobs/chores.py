"""Recurring work. APScheduler only ticks: each chore finds out for itself what is due, so it catches up."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from core.errors import Unavailable
from core.jobs.payloads import JobPayload
from core.jobs.queue import Job, Priority, Queue
from core.store.database import Store

log = logging.getLogger(__name__)

TICK_SECONDS = 30

Chore = Callable[[], Awaitable[None]]


class DoChore(JobPayload):
    """Do one chore. Version 0.2 named none, and the next tick makes up for such a job."""

    kind = "chores"
    name: str = ""


@dataclass
class Chores:
    """The work that is done at every tick."""

    store: Store
    queue: Queue
    shared: list[Chore]  # Done by any one replica.
    local: list[Chore]  # Done by each.

    def start(self) -> Callable[[], None]:
        """Begin to tick. Returns the way to stop."""
        from apscheduler.schedulers.asyncio import AsyncIOScheduler  # Only `serve` pays for the import.

        scheduler = AsyncIOScheduler(timezone=UTC)
        at_once = datetime.now(UTC)
        scheduler.add_job(self.tick, "interval", seconds=TICK_SECONDS, next_run_time=at_once, misfire_grace_time=None)
        scheduler.start()
        return lambda: scheduler.shutdown(wait=False)

    async def tick(self) -> None:
        """Queue each shared chore as a job of its own, so that one which waits holds up no other. Do the local ones."""
        with suppress(Unavailable):  # The next tick makes up for it.
            async with self.store.write() as transaction:
                for chore in self.shared:
                    job = DoChore(name=chore.__qualname__)
                    await self.queue.add(transaction, job, key=f"chore:{job.name}", priority=Priority.BACKGROUND)
        for chore in self.local:
            with carrying_on(chore.__qualname__):
                await chore()

    async def run(self, job: Job[DoChore]) -> None:
        """Do the chore that the job names. One that another version of Askwell queued may name none of ours."""
        for chore in self.shared:
            if chore.__qualname__ == job.payload.name:
                with carrying_on(chore.__qualname__):
                    await chore()


@contextmanager
def carrying_on(what: str) -> Iterator[None]:
    """Log a failure and go on. Put it around each step of a chore, so that one space cannot stop those after it."""
    try:
        yield
    except Unavailable as error:
        log.warning("%s is put off until the next tick: %s", what, error)
    except Exception:
        log.exception("%s failed, and will be tried again at the next tick", what)
