"""Runs the queue's jobs, each kind within its own number of slots so that none can starve another."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from core import metrics
from core.errors import Unavailable
from core.jobs.payloads import JobPayload
from core.jobs.queue import LEASE_SECONDS, Job, Later, Queue, StoredJob
from core.jobs.slots import JobSlot, Slots, using_slot
from core.store.database import Interrupted, fenced

log = logging.getLogger(__name__)

P = TypeVar("P", bound=JobPayload)
Handler = Callable[[Job[P]], Awaitable[None]]
LastResort = Callable[[Job[P], Exception], Awaitable[None]]

MAX_ATTEMPTS = 10
BACKOFF_UNIT_SECONDS = 0.25
LONGEST_BACKOFF_SECONDS = 60
LONGEST_OUTAGE_SECONDS = 3 * 86400
OUTAGE_ATTEMPTS = LONGEST_OUTAGE_SECONDS // LONGEST_BACKOFF_SECONDS
RENEW_SECONDS = LEASE_SECONDS / 5
# A job whose lease cannot be renewed is stopped a little before another replica may take it.
TRUSTED_SECONDS = LEASE_SECONDS - 2
HAND_BACK_SECONDS = 3


@dataclass(frozen=True)
class _Registration:
    payload_type: type[JobPayload]
    handler: Handler[Any]
    last_resort: LastResort[Any] | None


class Worker:
    """Takes jobs from the queue and runs them, renewing their leases meanwhile."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._handlers: dict[str, _Registration] = {}
        self._slots: dict[str, Slots] = {}
        self._running: dict[StoredJob, asyncio.Task[None]] = {}
        self._deadlines: dict[StoredJob, asyncio.TimerHandle] = {}
        self._finished: set[StoredJob] = set()
        self._stopping = False
        self._queue_is_down = False
        self._loops: list[asyncio.Task[None]] = []

    def register(
        self,
        payload_type: type[P],
        handler: Handler[P],
        slots: int,
        last_resort: LastResort[P] | None = None,
        *,
        lends: bool = False,
    ) -> None:
        """Run jobs of this kind, `slots` at a time. With `lends`, those that wait in `slot_lent` do not count.

        A job that keeps failing ends with its last resort: after three days in an outage, else after minutes.
        """
        self._handlers[payload_type.kind] = _Registration(payload_type, handler, last_resort)
        self._slots[payload_type.kind] = Slots(slots, lends, self._queue.changed.set)

    def read_payload(self, kind: str, stored: dict[str, Any]) -> JobPayload:
        """Turn a stored payload back into its type."""
        return self._handlers[kind].payload_type.model_validate(stored)

    def start(self) -> None:
        self._loops = [asyncio.create_task(self._take_jobs()), asyncio.create_task(self._renew_leases())]

    async def stop(self, grace_seconds: float = 0) -> None:
        """Let work in hand finish for a moment, then hand back the rest. Failing that, the leases run out."""
        if not self._loops:
            return
        self._stopping = True
        self._queue.changed.set()
        taking_jobs, _renewing = self._loops
        await asyncio.wait([taking_jobs], timeout=HAND_BACK_SECONDS)
        if self._running:
            await asyncio.wait(self._running.values(), timeout=grace_seconds)
        unfinished = list(self._running)
        tasks = [*self._loops, *self._running.values()]
        self._loops = []
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=HAND_BACK_SECONDS)
        with self._tolerating_outage():
            async with asyncio.timeout(HAND_BACK_SECONDS):
                await self._queue.exchange(self._finished, room={}, running=())
                await self._queue.release(unfinished, 0, refund=True)

    async def _take_jobs(self) -> None:
        while not self._stopping:
            self._queue.changed.clear()
            with self._tolerating_outage():
                finished = set(self._finished)
                room = {kind: slots.free for kind, slots in self._slots.items()}
                jobs = await self._queue.exchange(finished, room, {job.id for job in self._running})
                self._finished -= finished
                for job in jobs:
                    self._begin(job)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._queue.poll_seconds):
                    await self._queue.changed.wait()

    def _begin(self, job: StoredJob) -> None:
        slots = self._slots[job.kind]
        slots.take()
        job_slot = JobSlot(slots, job.priority)
        self._running[job] = asyncio.create_task(self._run(job, job_slot))
        self._running[job].add_done_callback(partial(self._clean_up, job, job_slot))
        self._cancel_in(job, TRUSTED_SECONDS)

    async def _renew_leases(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            if held := list(self._running):
                with self._tolerating_outage():
                    ours = await self._queue.renew(held)
                    for job in self._running.keys() & held:
                        self._cancel_in(job, TRUSTED_SECONDS if job.id in ours else 0)

    def _cancel_in(self, job: StoredJob, seconds: float) -> None:
        """Cancel the job after this long, unless its lease is renewed first."""
        if job in self._deadlines:
            self._deadlines[job].cancel()
        self._deadlines[job] = asyncio.get_running_loop().call_later(seconds, self._running[job].cancel)

    def _clean_up(self, job: StoredJob, job_slot: JobSlot, task: asyncio.Task[None]) -> None:
        del self._running[job]
        if task.cancelled():
            metrics.JOBS.labels(job.kind, "stopped").inc()
        self._deadlines.pop(job).cancel()
        job_slot.end()
        self._queue.changed.set()

    async def _run(self, job: StoredJob, job_slot: JobSlot) -> None:
        try:
            with fenced(job.fence), using_slot(job_slot):
                outcome = await self._attempt(job)
            self._finished.add(job)
        except Later as later:
            outcome = "postponed"
            with self._tolerating_outage():
                await self._queue.release([job], later.seconds, refund=True)
        except (Exception, Interrupted) as error:
            outcome = "failed"
            _log_failure(job, error)
            with self._tolerating_outage():
                await self._queue.release([job], _backoff_seconds(job.attempt), refund=False)
        metrics.JOBS.labels(job.kind, outcome).inc()

    async def _attempt(self, job: StoredJob) -> str:
        """Run the job's handler once. Returns the outcome for the metrics, or raises if it is to run again."""
        registered = self._handlers[job.kind]
        payload = self.read_payload(job.kind, job.payload)
        typed: Job[Any] = Job(job.id, job.kind, payload, job.attempt, job.lease, job.priority)
        try:
            await registered.handler(typed)
        except Exception as error:
            most = OUTAGE_ATTEMPTS if isinstance(error, Unavailable) else MAX_ATTEMPTS
            if isinstance(error, Later) or job.attempt < most:
                raise
            log.exception("Job %d (%s) is given up", job.id, job.kind)
            if registered.last_resort:
                await registered.last_resort(typed, error)
            return "abandoned"
        return "done"

    @contextmanager
    def _tolerating_outage(self) -> Iterator[None]:
        """Log a failure to use the queue, and go on. It is made good when the leases run out."""
        try:
            yield
        except (Unavailable, TimeoutError):
            if not self._queue_is_down:
                log.warning("The state database cannot be reached. Work goes on when it is back.")
            self._queue_is_down = True
        except Exception:
            log.exception("The queue cannot be used")
        else:
            self._queue_is_down = False


def _backoff_seconds(attempt: int) -> float:
    """The wait after a failed attempt: half a second after the first, then doubling up to a minute."""
    # Capped before it becomes a float, which 2 ** 4000 would overflow.
    units: float = min(2**attempt, LONGEST_BACKOFF_SECONDS / BACKOFF_UNIT_SECONDS)
    return units * BACKOFF_UNIT_SECONDS


def _log_failure(job: StoredJob, error: BaseException) -> None:
    message = "Attempt %d at job %d (%s) failed: %s"
    if isinstance(error, Unavailable | Interrupted):
        log.warning(message, job.attempt, job.id, job.kind, error)
    else:
        log.warning(message, job.attempt, job.id, job.kind, "a fault in Askwell", exc_info=error)
