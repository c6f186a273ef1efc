"""Limits the calls in flight, and decides which waiting call goes next."""

import asyncio
import heapq
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field


@dataclass(order=True)
class _Caller:
    """A call that waits for a slot. People go first, and older work before newer, so that what was begun ends."""

    background: bool
    began: float
    admitted: asyncio.Future[None] = field(compare=False)


class CallSlots:
    """A fixed number of slots, one for each call in flight."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._callers: list[_Caller] = []
        # Unless there is only one, a slot is always left for a person's question.
        self._for_background = asyncio.Semaphore(max(1, count - 1))

    @asynccontextmanager
    async def take(self, *, background: bool, began: float) -> AsyncIterator[None]:
        """Wait for a slot and hold it. `began` is when the work that makes this call began."""
        async with self._for_background if background else nullcontext():
            admitted = asyncio.get_running_loop().create_future()
            heapq.heappush(self._callers, _Caller(background, began, admitted))
            self._admit()
            try:
                await admitted
                yield
            finally:
                if not admitted.cancelled():
                    self._free += 1
                    self._admit()

    def _admit(self) -> None:
        while self._free and self._callers:
            caller = heapq.heappop(self._callers)
            if not caller.admitted.cancelled():
                self._free -= 1
                caller.admitted.set_result(None)
