"""Work that goes on beside the tasks of Bolt or the MCP SDK."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class Tasks:
    """Tasks that run until they end or this is closed. Unlike in a TaskGroup, one failure stops no other."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def finish(self, work: Coroutine[Any, Any, T]) -> T:
        """Await work that is cancelled at most once.

        The MCP SDK cancels a call again at every await, which would cut short its cleaning up, such as a rollback.
        """
        task = self.start(work)
        try:
            return await asyncio.shield(task)
        finally:
            task.cancel()

    async def aclose(self) -> None:
        for task in self._running:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
