"""Work that goes on beside the protocol's own tasks."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class Tasks:
    """Unlike in a TaskGroup, one that fails does not take the others with it."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def finish(self, work: Coroutine[Any, Any, T]) -> T:
        """The SDK cancels a call again at every await, which would cut short its cleaning up, such as a rollback."""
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
