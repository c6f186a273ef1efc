"""Samples a dataset's text values, once for each version of the data, and keeps them in the state database."""

import asyncio
import hashlib
import logging
import re
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import select

from core.access import Visibility, acting
from core.errors import OverLimit, QueryError
from core.spaces.dataset import Dataset
from core.spaces.nested import key_samples
from core.spaces.profile import ColumnSample, KeySample, Profile, ValueIndex
from core.spaces.uploads import DatasetWithUploads
from core.sql.results import Cell, Kind
from core.store.database import Store
from core.store.tables import profiles

log = logging.getLogger(__name__)

MOST_VALUES = 5000  # of one column
LONGEST_VALUE = 80
COLUMNS_PER_QUERY = 25
MOST_SPELLINGS = 10
NESTED_CELLS = 200  # read from each JSON or struct column, to learn its keys
PROFILE_FORMAT = 2  # A stored profile of an earlier one is made again.
MIN_ROWS_PER_CATEGORY = 2  # on average, for a column's values to count as repeating
REST_FACTOR = 20  # Data that changes all day is sampled for at most a twentieth of the time.
QUICK_SAMPLING_SECONDS = 0.2  # Sampling that takes no longer than this needs no rest.
PATIENCE_SECONDS = 1  # How long a question waits for new values when there are old ones.

_NESTED_TYPE = re.compile(r"(JSON|STRUCT|MAP|ROW|VARIANT|OBJECT)(?!.*\]$)", re.IGNORECASE)
_PROFILE = TypeAdapter(Profile)

CacheKey = tuple[str, Visibility]  # a `Space.cache_key`


class _KnownScope(NamedTuple):
    dataset: Dataset
    scope: str


class Profiles:
    """Keeps a `ValueIndex` for each space and visibility, so that nobody is matched to values they may not see."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._indexes: dict[CacheKey, ValueIndex] = {}
        self._scopes: dict[CacheKey, _KnownScope] = {}
        self._building: dict[tuple[CacheKey, str], asyncio.Task[ValueIndex]] = {}

    async def of(self, dataset: Dataset, patience: float | None = None) -> ValueIndex | None:
        """The dataset's values.

        Sampling goes on in the background, and meanwhile the old values serve. If there are none, this waits until
        sampling is done, or returns None once `patience` seconds have passed.
        """
        if isinstance(dataset, DatasetWithUploads):
            base = await self.of(dataset.base, patience) if dataset.base else None
            return await _with_uploads(dataset, base)

        key = dataset.space.cache_key
        scope = self._scope(dataset)
        index = self._indexes.get(key)
        if index and index.profile.scope != scope:
            index = None  # Values sampled for another set of columns could include one that is now hidden.
        if index and self._is_current(index.profile, dataset):
            return index

        build = self._building.get((key, scope))
        if build and index:
            return index
        if not build:
            build = asyncio.create_task(self._build(dataset, scope))
            self._building[key, scope] = build
            build.add_done_callback(lambda _: self._building.pop((key, scope)))
        await asyncio.wait([build], timeout=PATIENCE_SECONDS if index else patience)
        return build.result() if build.done() else index

    async def close(self) -> None:
        for build in self._building.values():
            build.cancel()
        await asyncio.gather(*self._building.values(), return_exceptions=True)

    def _scope(self, dataset: Dataset) -> str:
        """A digest of the data, rows and columns that the dataset can read."""
        key = dataset.space.cache_key
        if key not in self._scopes or self._scopes[key].dataset is not dataset:
            columns = {name: table.columns for name, table in dataset.grant.tables.items()}
            readable = PROFILE_FORMAT, dataset.spec.data, dataset.space.visibility, columns
            self._scopes[key] = _KnownScope(dataset, _digest(readable))
        return self._scopes[key].scope

    def _is_current(self, profile: Profile, dataset: Dataset) -> bool:
        return profile.version == dataset.version or self._store.now() < profile.fresh_until

    async def _build(self, dataset: Dataset, scope: str) -> ValueIndex:
        """Index the stored profile if it is current, or else a new one, which takes its place."""
        acting.set(None)  # Sampling is Askwell's own work, whoever's question set it off.
        row_key = {"space": dataset.space.name, "visibility": _digest(dataset.space.visibility)}
        row = await self._store.first(select(profiles.c.profile).filter_by(**row_key))
        profile = _PROFILE.validate_json(row.profile) if row else None
        if not profile or profile.scope != scope or not self._is_current(profile, dataset):
            profile = await self._new_profile(dataset, scope)
            async with self._store.write() as transaction:
                stored = _PROFILE.dump_json(profile).decode()
                await transaction.execute(self._store.upsert(profiles, **row_key, profile=stored))
        index = await asyncio.to_thread(ValueIndex, profile)
        self._indexes[dataset.space.cache_key] = index
        return index

    async def _new_profile(self, dataset: Dataset, scope: str) -> Profile:
        began = time.monotonic()
        samples = []
        for table in dataset.tables:
            samples += await _sample(dataset, table)
        keys = await _sample_keys(dataset, dataset.tables, samples)
        seconds = time.monotonic() - began
        rest = seconds * REST_FACTOR if seconds > QUICK_SAMPLING_SECONDS else 0
        return Profile(scope, dataset.version, self._store.now() + rest, tuple(samples), tuple(keys))


async def stored_spellings(dataset: Dataset, table: str, column: str, text: str) -> list[str]:
    """How the data spells this text now, in any letter case: "paid" may give ["PAID"]. An exact match comes alone."""
    name = f"CAST({dataset.quoted(column)} AS TEXT)"  # An enum is not text to PostgreSQL.
    sql = f"SELECT DISTINCT {name} FROM {dataset.quoted_table(table)} WHERE lower({name}) = lower(:text)"
    result = await dataset.run(dataset.check(sql, {"text": text}), MOST_SPELLINGS)
    spellings = [str(value) for (value,) in result.rows]
    return [text] if text in spellings else spellings


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


async def _with_uploads(dataset: DatasetWithUploads, base: ValueIndex | None) -> ValueIndex:
    """The values of a conversation's files, with the space's own. They are kept on the dataset, and never stored."""
    key = ValueIndex, base
    if key not in dataset.derived:
        # In a task of its own, so that the caller goes on acting for the asker.
        dataset.derived[key] = await asyncio.create_task(_index_uploads(dataset, base))
    index: ValueIndex = dataset.derived[key]
    return index


async def _index_uploads(dataset: DatasetWithUploads, base: ValueIndex | None) -> ValueIndex:
    acting.set(None)
    samples = []
    tables = [upload.table.key for upload in dataset.space.uploads if not upload.table.problem]
    for table in tables:
        samples += await _sample(dataset, table)
    keys = await _sample_keys(dataset, tables, samples)
    if base:
        samples += base.profile.samples
        keys += base.profile.keys
    profile = Profile(scope="", version="", fresh_until=0, samples=tuple(samples), keys=tuple(keys))
    return await asyncio.to_thread(ValueIndex, profile)


async def _sample_keys(dataset: Dataset, tables: Iterable[str], samples: list[ColumnSample]) -> list[KeySample]:
    """Find the keys inside these tables' nested columns, and inside text columns that hold JSON."""
    if not dataset.warehouse.sampled_rows:
        return []
    json_texts = {(sample.table, sample.column) for sample in samples if sample.holds_json}
    keys = []
    for table in tables:
        for column in dataset.tables[table].columns:
            if _NESTED_TYPE.match(column.type) or (table, column.name) in json_texts:
                keys += key_samples(table, column.name, await _some_cells(dataset, table, column.name))
    return keys


async def _some_cells(dataset: Dataset, table: str, column: str) -> list[Cell]:
    source = dataset.quoted_table(table)
    rows = f"SELECT {dataset.quoted(column)} AS v FROM {source} LIMIT {dataset.warehouse.sampled_rows}"
    sql = f"SELECT v FROM ({rows}) AS sampled WHERE v IS NOT NULL LIMIT {NESTED_CELLS}"
    try:
        result = await dataset.run(dataset.check(sql), NESTED_CELLS)
    except (QueryError, OverLimit):
        log.warning("The keys of a column of %s could not be sampled, so the model is not told them.", table)
        return []
    return [cell for (cell,) in result.rows]


async def _sample(dataset: Dataset, table: str) -> list[ColumnSample]:
    """Sample each text column of a table."""
    if not dataset.warehouse.sampled_rows:
        return []
    columns = [column.name for column in dataset.tables[table].columns if column.kind is Kind.TEXT]
    samples = []
    for start in range(0, len(columns), COLUMNS_PER_QUERY):
        try:
            samples += await _sample_columns(dataset, table, columns[start : start + COLUMNS_PER_QUERY])
        except (QueryError, OverLimit):
            log.warning("The values of %s could not be sampled, so questions are not matched to them.", table)
    return samples


async def _sample_columns(dataset: Dataset, table: str, columns: list[str]) -> list[ColumnSample]:
    """Sample these columns with one query."""
    selects = (_frequent_values(dataset, table, column, position) for position, column in enumerate(columns))
    result = await dataset.run(dataset.check(" UNION ALL ".join(selects)), len(columns) * MOST_VALUES)
    counts_by_position: defaultdict[object, dict[str | None, int]] = defaultdict(dict)
    for position, value, count in result.rows:
        counts_by_position[position][None if value is None else str(value)] = int(count or 0)

    samples = []
    for position, column in enumerate(columns):
        counts = counts_by_position[position]
        saw_every_row = sum(counts.values()) < dataset.warehouse.sampled_rows
        saw_every_value = saw_every_row and len(counts) < MOST_VALUES and not result.truncated
        samples.append(_column_sample(table, column, counts, saw_every_value))
    return samples


def _column_sample(table: str, column: str, counts: dict[str | None, int], saw_every_value: bool) -> ColumnSample:
    not_null = {value: count for value, count in counts.items() if value is not None}
    by_frequency = sorted(not_null, key=lambda value: (-not_null[value], value))
    values = tuple(value for value in by_frequency if len(value) <= LONGEST_VALUE)
    complete = saw_every_value and len(values) == len(not_null)
    repeats = sum(not_null.values()) >= MIN_ROWS_PER_CATEGORY * len(not_null)
    holds_json = any(value.startswith("{") for value in by_frequency[:1])
    return ColumnSample(table, column, values, complete, repeats, holds_json)


def _frequent_values(dataset: Dataset, table: str, column: str, position: int) -> str:
    """A query for a column's most frequent values. Each row is `position`, a value and its count."""
    name = dataset.quoted(column)
    value = f"substring(CAST({name} AS TEXT), 1, {LONGEST_VALUE + 1})"
    # NULLs count towards the limit, or an empty column would be read to the end of the table.
    rows = f"SELECT {value} AS v FROM {dataset.quoted_table(table)} LIMIT {dataset.warehouse.sampled_rows}"
    frequent = f"SELECT v, count(*) AS n FROM ({rows}) AS sampled GROUP BY v ORDER BY n DESC, v LIMIT {MOST_VALUES}"
    return f"SELECT {position}, v, n FROM ({frequent}) AS frequent"
