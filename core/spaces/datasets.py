"""Keeps each space's warehouse open and its dataset in step with the data."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from core.access import Visibility
from core.audit import Audit
from core.errors import BadInput, Unavailable
from core.settings import Settings
from core.spaces.dataset import Dataset, Space, traced_catalog
from core.spaces.row_access import needed_tables
from core.spaces.uploads import DatasetWithUploads
from core.warehouse.base import Limits, Warehouse
from core.warehouse.duckdb.running import DuckWarehouse
from core.warehouse.duckdb.uploads import UploadsAlone
from core.warehouse.servers.urls import holds_secret
from core.warehouse.sources import open_warehouse

KEPT_REVISIONS = 4
KEPT_CONVERSATIONS = 32
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class _RevisionKey(NamedTuple):
    name: str
    revision: int
    suspended: frozenset[str]
    draft: str


class Datasets:
    """Gives each reader of a space their `Dataset`, and describes the data again when it has changed."""

    def __init__(self, settings: Settings, audit: Audit, clock: Callable[[], float]) -> None:
        self._audit = audit
        self._clock = clock
        self.scratch = settings.home / "scratch"
        self.limits = Limits(
            query_seconds=settings.askwell_query_timeout,
            export_seconds=settings.askwell_export_timeout,
            memory_mb=settings.askwell_query_memory_mb,
            export_bytes=settings.askwell_export_mb * 1_000_000,
        )
        self._warehouses: dict[tuple[str, str], Warehouse] = {}
        # A benchmark run or a draft holds on to its own while people use the latest.
        self._latest: dict[_RevisionKey, dict[Visibility, Dataset]] = {}
        self._with_uploads: dict[tuple[object, ...], DatasetWithUploads] = {}
        self._describing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def warehouse(self, data: str, timezone: str) -> Warehouse:
        """The warehouse for a space's `data`, opened once. `${NAME}` is read from the environment."""
        if (data, timezone) not in self._warehouses:
            if holds_secret(_VARIABLE.sub("", data)):
                raise BadInput(
                    "A password or a token in `data` would be stored and exported. "
                    "Put the URL in an environment variable, and write ${WAREHOUSE_URL}."
                )
            source = _VARIABLE.sub(_from_environment, data)
            self._warehouses[data, timezone] = open_warehouse(source, timezone, self.limits, self.scratch)
        return self._warehouses[data, timezone]

    def joins_uploads(self, space: Space) -> bool:
        """Whether the space's tables can be joined with a shared file."""
        return isinstance(self.warehouse(space.spec.data, space.spec.timezone), DuckWarehouse)

    async def of(self, space: Space) -> Dataset:
        if not space.uploads:
            return await self._without_uploads(space)
        base = await self._without_uploads(replace(space, uploads=())) if self.joins_uploads(space) else None
        key = space.cache_key, space.revision, space.uploads
        dataset = self._with_uploads.pop(key, None)
        if dataset is None or dataset.base is not base:
            warehouse = base.warehouse if base else self._for_uploads_alone(space.spec.timezone)
            dataset = DatasetWithUploads(space, warehouse, base, self._audit)
            dataset.clock = self._clock
        self._with_uploads[key] = dataset
        for stale in list(self._with_uploads)[:-KEPT_CONVERSATIONS]:
            del self._with_uploads[stale]
        return dataset

    def uploads_held(self) -> set[str]:
        held = (upload for dataset in self._with_uploads.values() for upload in dataset.space.uploads)
        return {upload.id for upload in held if not upload.table.problem}

    def forget_uploads(self, ids: set[str]) -> None:
        for key, dataset in list(self._with_uploads.items()):
            if any(upload.id in ids for upload in dataset.space.uploads):
                del self._with_uploads[key]

    def _for_uploads_alone(self, timezone: str) -> Warehouse:
        alone = UploadsAlone(self.scratch / "uploads", timezone, self.limits, self.scratch)
        return self._warehouses.setdefault(("", timezone), alone)

    async def _without_uploads(self, space: Space) -> Dataset:
        warehouse = self.warehouse(space.spec.data, space.spec.timezone).known_as(space.accepted_columns)
        version = await warehouse.version()
        async with self._describing[space.name]:
            key = _RevisionKey(space.name, space.revision, space.suspended, space.draft)
            by_visibility = self._latest.pop(key, {})
            described = next(iter(by_visibility.values()), None)
            is_outdated = any(each.is_outdated for each in by_visibility.values())
            if described is None or described.version != version or is_outdated:
                by_visibility = {}
                catalog = await warehouse.describe(needed_tables(space.spec, warehouse.dialect))
                catalog = await traced_catalog(space, warehouse, catalog)
            else:
                catalog = tuple(described.catalog.values()) if space.visibility not in by_visibility else ()
            if space.visibility not in by_visibility:
                by_visibility[space.visibility] = Dataset(space, warehouse, catalog, version, self._audit)
                by_visibility[space.visibility].clock = self._clock
            self._latest[key] = by_visibility
            for stale in [each for each in self._latest if each.name == space.name][:-KEPT_REVISIONS]:
                del self._latest[stale]
        return by_visibility[space.visibility]

    async def close(self) -> None:
        for warehouse in self._warehouses.values():
            await warehouse.close()


def _from_environment(reference: re.Match[str]) -> str:
    (variable,) = reference.groups()
    if value := os.environ.get(variable):
        return value
    written = reference.group()
    raise Unavailable(f"This space reads its data from {written}, which is not set. Set it in the environment.")
