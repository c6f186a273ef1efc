"""Stopping the work on an answer when someone presses Stop, or deletes its conversation."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import select

from core.answers.outcome import Outcome
from core.errors import FailureCode, NotFound, Unavailable
from core.store.database import Interrupted, Store
from core.store.tables import answers

T = TypeVar("T")

POLL_SECONDS = 0.5
STOPPED = Outcome.failed(FailureCode.STOPPED, "I stopped working on this, as asked.")


@dataclass(frozen=True, eq=False)
class _Watch:
    answer: int
    deletion_only: bool
    stopped: asyncio.Future[None]


class Stops:
    """Tells work that it is no longer wanted. It goes by the database, since the click may reach another process."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._watches: set[_Watch] = set()
        self._polling: asyncio.Task[None] | None = None

    @contextmanager
    def watching(self, answer: int, *, deletion_only: bool = False) -> Iterator[asyncio.Future[None]]:
        """Gives a future that is done once the answer is stopped or deleted."""
        watch = _Watch(answer, deletion_only, asyncio.get_running_loop().create_future())
        self._watches.add(watch)
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            yield watch.stopped
        finally:
            self._watches.remove(watch)

    async def unless_stopped(self, answer: int, work: Coroutine[Any, Any, T], *, deletion_only: bool = False) -> T:
        """Await the work. If the answer is stopped or deleted first, cancel it, with its query, and raise NotFound."""
        with self.watching(answer, deletion_only=deletion_only) as stopped:
            try:
                async with asyncio.timeout(None) as deadline:

                    def expire(_: object) -> None:
                        with suppress(RuntimeError):  # The work has just ended by itself.
                            deadline.reschedule(0)

                    stopped.add_done_callback(expire)
                    return await work
            except TimeoutError:
                if deadline.expired():
                    raise NotFound("That answer was stopped or deleted.") from None
                raise

    async def close(self) -> None:
        if self._polling:
            self._polling.cancel()
            await asyncio.gather(self._polling, return_exceptions=True)

    async def _poll(self) -> None:
        """Look for stopped answers for as long as any is watched, with one query for them all."""
        while self._watches:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(Unavailable, Interrupted):
                await self._tell(list(self._watches))

    async def _tell(self, watches: list[_Watch]) -> None:
        if not watches:
            return
        query = select(answers.c.id, answers.c.stop).where(answers.c.id.in_({watch.answer for watch in watches}))
        told_to_stop = {row.id: row.stop for row in await self._store.all(query)}
        for watch in watches:
            is_deleted = watch.answer not in told_to_stop
            is_stopped = not watch.deletion_only and told_to_stop.get(watch.answer)
            if (is_deleted or is_stopped) and not watch.stopped.done():
                watch.stopped.set_result(None)
