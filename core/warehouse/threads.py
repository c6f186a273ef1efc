"""Blocking work on a thread, which the event loop can time and stop."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

from core.errors import OverLimit

T = TypeVar("T")

_TICK_SECONDS = 0.05
_GRACE_SECONDS = 2
_RESEND_SECONDS = 0.2

# Not the loop's own pool: that is small, and a few slow queries would hold up every name lookup.
_POOL = ThreadPoolExecutor(max_workers=64, thread_name_prefix="warehouse")


class Stopped(Exception):
    """Ends work that nobody is waiting for any more."""


class Stop:
    """How work on a thread learns that it should end."""

    def __init__(self) -> None:
        self._requested = threading.Event()
        self._lock = threading.Lock()
        self._interrupts: list[Callable[[], None]] = []

    def request(self) -> None:
        """Ask the work to end, and interrupt whatever it is waiting for."""
        self._requested.set()
        with self._lock:
            for interrupt in self._interrupts:
                interrupt()

    def check(self, after_seconds: float = 0) -> None:
        """Raise `Stopped` if a stop has been requested, or is within `after_seconds`."""
        if self._requested.wait(after_seconds):
            raise Stopped

    @contextmanager
    def through(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Within the block, a request to stop calls `interrupt`."""
        self.check()
        self._interrupts.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)

    @contextmanager
    def through_network(self, cancel: Callable[[], None]) -> Iterator[None]:
        """Like `through`, for a `cancel` that may block or fail.

        Requests come from the event loop, so `cancel` runs on a thread of its own.
        """
        sending = threading.Lock()

        def send() -> None:
            with suppress(Exception):
                cancel()
            time.sleep(_RESEND_SECONDS)
            sending.release()

        def interrupt() -> None:
            if sending.acquire(blocking=False):
                threading.Thread(target=send, daemon=True).start()

        try:
            with self.through(interrupt):
                yield
        finally:
            sending.acquire()  # The connection must outlast the call.


async def in_thread(
    work: Callable[[Stop], T],
    seconds: float,
    advice: str = "Try a shorter period or fewer tables.",
    watch: Callable[[], None] = lambda: None,
) -> T:
    """Run `work` until it ends, the time is up, the caller is cancelled, or `watch`, called often, raises."""
    loop = asyncio.get_running_loop()
    stop = Stop()
    deadline = loop.time() + seconds
    future = loop.run_in_executor(_POOL, work, stop)

    def insist() -> None:
        # Drivers forget an interrupt that arrives between two statements.
        if not future.done():
            stop.request()
            loop.call_later(_TICK_SECONDS, insist)

    try:
        while True:
            await asyncio.wait([future], timeout=_TICK_SECONDS)
            if future.done():
                return future.result()
            watch()
            if loop.time() > deadline:
                raise OverLimit(f"That took longer than the limit of {seconds:g} seconds, so I stopped it. {advice}")
    finally:
        if not future.done():
            future.add_done_callback(_ignore_outcome)
            insist()
            await asyncio.wait([future], timeout=_GRACE_SECONDS)


def _ignore_outcome(future: asyncio.Future[T]) -> None:
    """Fetch the error of work that was given up, so that asyncio does not log it as forgotten."""
    if not future.cancelled():
        future.exception()
