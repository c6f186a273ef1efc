"""How the reading of a file is cut short."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol


class StopSignal(Protocol):
    """Tells the reader that nobody is waiting for it any more."""

    def check(self) -> None:
        """Raise if the work should end."""

    def through(self, interrupt: Callable[[], None]) -> AbstractContextManager[None]:
        """Within the block, a request to stop calls `interrupt`."""
