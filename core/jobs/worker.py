"""Runs the queue's jobs, each kind within its own number of slots so that none can starve another."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from core.jobs.queue import LEASE_SECONDS, MAX_ATTEMPTS, Job, Later, Queue

log = logging.getLogger(__name__)

Handler = Callable[[Job], Awaitable[None]]
POLL_SECONDS = 1.0
LONGEST_BACKOFF_SECONDS = 300


class Worker:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._handlers: dict[str, Handler] = {}
        self._room: Counter[str] = Counter()
        self._running: dict[int, asyncio.Task[None]] = {}
        self._leased: set[int] = set()
        self._finished: set[int] = set()
        self._stopping = asyncio.Event()
        self._loops: list[asyncio.Task[None]] = []

    def register(self, kind: str, handler: Handler, slots: int) -> None:
        self._handlers[kind] = handler
        self._room[kind] = slots

    def start(self) -> None:
        self._loops = [asyncio.create_task(self._take_jobs()), asyncio.create_task(self._renew_leases())]

    async def stop(self, grace_seconds: float = 0) -> None:
        """Let work in hand finish for a moment, then hand back the rest."""
        if not self._loops:
            return
        self._stopping.set()
        self._queue.changed.set()
        await asyncio.gather(*self._loops)
        if self._running:
            await asyncio.wait(self._running.values(), timeout=grace_seconds)
        unfinished = dict(self._running)
        for task in unfinished.values():
            task.cancel()
        await asyncio.gather(*unfinished.values(), return_exceptions=True)
        await self._queue.postpone(unfinished, 0)
        await self._queue.exchange(self._finished, {}, ())
        self._loops = []

    async def _take_jobs(self) -> None:
        while not self._stopping.is_set():
            self._queue.changed.clear()
            finished = set(self._finished)
            try:
                jobs = await self._queue.exchange(finished, self._room, self._running)
            except Exception:
                log.exception("The queue cannot be read")
            else:
                self._finished -= finished
                for job in jobs:
                    self._room[job.kind] -= 1
                    self._leased.add(job.id)
                    self._running[job.id] = asyncio.create_task(self._run(job))
            await _wait(self._queue.changed, POLL_SECONDS)

    async def _renew_leases(self) -> None:
        while not await _wait(self._stopping, LEASE_SECONDS / 3):
            try:
                if self._leased:
                    await self._queue.postpone(self._leased, LEASE_SECONDS)
            except Exception:
                log.exception("Leases cannot be renewed")

    async def _run(self, job: Job) -> None:
        try:
            await self._handlers[job.kind](job)
            self._finished.add(job.id)
        except Later as later:
            await self._retry(job, later.seconds, refund=True)
        except Exception as error:
            log.warning("Attempt %d at a job of kind %s failed", job.attempt, job.kind, exc_info=error)
            if job.attempt >= MAX_ATTEMPTS:
                self._finished.add(job.id)
            else:
                await self._retry(job, min(2**job.attempt / 4, LONGEST_BACKOFF_SECONDS), refund=False)
        finally:
            self._leased.discard(job.id)
            del self._running[job.id]
            self._room[job.kind] += 1
            self._queue.changed.set()

    async def _retry(self, job: Job, seconds: float, *, refund: bool) -> None:
        self._leased.discard(job.id)
        try:
            await self._queue.postpone([job.id], seconds, refund=refund)
        except Exception:
            log.exception("A job cannot be put back, and will run again when its lease ends")
        asyncio.get_running_loop().call_later(seconds, self._queue.changed.set)


async def _wait(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
