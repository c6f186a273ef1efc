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
class Hold:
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


_current: ContextVar[Hold | None] = ContextVar("hold", default=None)


@contextmanager
def holding(hold: Hold) -> Iterator[None]:
    token = _current.set(hold)
    try:
        yield
    finally:
        _current.reset(token)


def in_background() -> bool:
    """Whether this code runs for a job that nobody is waiting for."""
    hold = _current.get()
    return hold is not None and hold.priority is Priority.BACKGROUND


@asynccontextmanager
async def slot_lent() -> AsyncIterator[None]:
    """Let another job of the same kind work while this one waits, say for the model. Outside a job it does nothing."""
    hold = _current.get()
    if hold is None or not hold.has_slot or not hold.slots.lendable or hold.slots.waiting >= MOST_WAITING:
        yield
        return
    hold.has_slot = False
    hold.slots.waiting += 1
    hold.slots.give_back()
    try:
        yield
    finally:
        try:
            await _resume(hold)
        finally:
            hold.slots.waiting -= 1


async def _resume(hold: Hold) -> None:
    task = asyncio.current_task()
    if task and task.cancelling():
        return  # A stop must not wait for a slot.
    await hold.slots.take_when_free()
    hold.has_slot = True
    if hold.is_over:  # This is a task that outlived the job that started it.
        hold.end()
