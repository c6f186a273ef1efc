"""Keeps what prompts are written from, for each space and each way of seeing it."""

import asyncio
from collections import defaultdict

from core.access import Visibility
from core.answers.prompting.context import Context
from core.spaces.dataset import Dataset
from core.spaces.sampling import Profiles
from core.spaces.uploads import DatasetWithUploads


class Contexts:
    """A cache of contexts. One is built anew when its dataset or its sampled values change."""

    def __init__(self, profiles: Profiles) -> None:
        self._profiles = profiles
        self._contexts: dict[tuple[str, Visibility], Context] = {}
        self._building: defaultdict[tuple[str, Visibility], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def of(self, dataset: Dataset, patience: float | None = None) -> Context:
        """The dataset's context. It waits `patience` seconds for the values to be sampled, or until they are."""
        key = dataset.space.cache_key
        values = None
        if dataset.spec.share_data_with_model:
            values = await self._profiles.of(dataset, patience)
        # A conversation's files must not reach the cache that other conversations use.
        cache = dataset.derived if isinstance(dataset, DatasetWithUploads) else self._contexts
        async with self._building[key]:
            context = cache.get(key)
            if context is None or context.dataset is not dataset or context.values is not values:
                context = await asyncio.to_thread(Context, dataset, values)
                cache[key] = context
        return context
