"""How many jobs of one kind may work at once. A job that only waits lends its slot to the next."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from core.jobs.queue import Priority

# Each holds a prompt in memory. Any more keep their slots, so that the rest of a backlog stays in the database.
MOST_WAITING = 500


class Slots:
    """The slots of one kind of job in one process."""

    def __init__(self, count: int, lendable: bool, on_free: Callable[[], None]) -> None:
        self.free = count
        self.lendable = lendable
        self.waiting = 0  # jobs that have lent theirs
        self._on_free = on_free
        self._freed = asyncio.Event()

    def take(self) -> None:
        self.free -= 1

    async def take_when_free(self) -> None:
        while self.free <= 0:
            self._freed.clear()
            await self._freed.wait()
        self.take()

    def give_back(self) -> None:
        self.free += 1
        self._freed.set()
        self._on_free()


@dataclass
class JobSlot:
    """One running job's hold on a slot."""

    slots: Slots
    priority: Priority
    has_slot: bool = True
    is_over: bool = False

    def end(self) -> None:
        self.is_over = True
        if self.has_slot:
            self.has_slot = False
            self.slots.give_back()


_current: ContextVar[JobSlot | None] = ContextVar("hold", default=None)


@contextmanager
def using_slot(job_slot: JobSlot) -> Iterator[None]:
    token = _current.set(job_slot)
    try:
        yield
    finally:
        _current.reset(token)


def in_background() -> bool:
    """Whether this code runs for a job that nobody is waiting for."""
    job_slot = _current.get()
    return job_slot is not None and job_slot.priority is Priority.BACKGROUND


@asynccontextmanager
async def slot_lent() -> AsyncIterator[None]:
    """Let another job of the same kind work while this one waits, say for the model. Outside a job it does nothing."""
    job_slot = _current.get()
    if (
        job_slot is None
        or not job_slot.has_slot
        or not job_slot.slots.lendable
        or job_slot.slots.waiting >= MOST_WAITING
    ):
        yield
        return
    job_slot.has_slot = False
    job_slot.slots.waiting += 1
    job_slot.slots.give_back()
    try:
        yield
    finally:
        try:
            await _resume(job_slot)
        finally:
            job_slot.slots.waiting -= 1


async def _resume(job_slot: JobSlot) -> None:
    task = asyncio.current_task()
    if task and task.cancelling():
        return  # A stop must not wait for a slot.
    await job_slot.slots.take_when_free()
    job_slot.has_slot = True
    if job_slot.is_over:  # This is a task that outlived the job that started it.
        job_slot.end()
