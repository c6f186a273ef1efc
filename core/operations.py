"""What whoever runs Askwell asks of the engine: to serve, to check itself, and to back itself up."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from core.jobs.chores import Chore
from core.jobs.outbox import Destination, Notice
from core.spaces.dataset import Dataset, Space
from core.spaces.spec import SpaceSpec
from core.wiring import Parts

PROBE_TOKENS = 20


class Operations:
    """The operator's services. They check no rights, since the operator holds the credentials."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    @asynccontextmanager
    async def serving(self, grace_seconds: float, *own_chores: Chore) -> AsyncIterator[None]:
        """Run jobs and chores. On the way out, work in hand gets `grace_seconds` to finish."""
        parts = self._parts
        if self.has_model:
            _ = parts.model.endpoint.client  # Its import would otherwise hold up the first question.
        parts.chores.local += own_chores
        parts.worker.start()
        stop_ticking = parts.chores.start()
        try:
            yield
        finally:
            stop_ticking()
            await parts.worker.stop(grace_seconds)

    async def tell(self, key: str, destination: Destination, notice: Notice) -> None:
        """Send a notice through the outbox. Telling the same key again sends nothing."""
        async with self._parts.store.write() as transaction:
            await self._parts.outbox.tell(transaction, key, destination, notice)

    # The data

    async def dataset(self, space: Space) -> Dataset:
        return await self._parts.datasets.of(space)

    async def sample_values(self, dataset: Dataset) -> None:
        """Sample the stored values now, so that the first question need not wait for it."""
        await self._parts.contexts.of(dataset)

    async def pinned_channels(self, spec: SpaceSpec) -> Mapping[str, str]:
        """The id of the channel that each of a space's #names stands for."""
        return await self._parts.channel_names.pins(spec)

    # The model

    @property
    def has_model(self) -> bool:
        return self._parts.model.configured

    async def try_model(self) -> None:
        """Raises unless the model replies."""
        session = self._parts.model.session()
        try:
            await session.complete([{"role": "user", "content": "Reply with the word ready."}], PROBE_TOKENS)
        finally:
            await self._parts.model.close()

    # The state

    @property
    def state_is_sqlite(self) -> bool:
        return self._parts.store.is_sqlite

    @property
    def scratch_folder(self) -> Path:
        return self._parts.datasets.scratch

    @property
    def write_fault(self) -> str | None:
        """Why the last write to the state failed, if it did."""
        return self._parts.store.write_fault

    async def try_writing(self) -> None:
        await self._parts.store.try_writing()

    async def measure_queue(self) -> None:
        """Bring the queue's metrics up to date. Raises if the state cannot be reached."""
        await self._parts.queue.measure()

    async def back_up(self, file: Path) -> None:
        await self._parts.store.back_up(file)
