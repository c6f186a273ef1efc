"""The text values that a dataset holds: sampled once for each version of the data, then matched to questions."""

import asyncio
import hashlib
import logging
import time
from collections import defaultdict
from dataclasses import dataclass

from pydantic import TypeAdapter
from rapidfuzz import fuzz, process
from sqlalchemy import select

from core.access import Visibility, acting
from core.errors import OverLimit, QueryError
from core.spaces.dataset import Dataset
from core.spaces.uploads import DatasetWithUploads
from core.spaces.words import COMMON_WORDS, stem, words
from core.sql.results import Kind
from core.sql.schema import ColumnRef
from core.store.database import Store
from core.store.tables import profiles

log = logging.getLogger(__name__)

MOST_VALUES = 5000
LONGEST_VALUE = 80
LONGEST_PHRASE = 10
COLUMNS_PER_QUERY = 25
# Data that changes all day is sampled for at most a twentieth of the time.
REST_FACTOR = 20
PATIENCE_SECONDS = 1


@dataclass(frozen=True)
class Sample:
    table: str
    column: str
    values: tuple[str, ...]  # the most frequent first
    complete: bool
    repeats: bool = True  # as categories do, and names do not


@dataclass(frozen=True)
class Profile:
    scope: str
    version: str
    fresh_until: float
    samples: tuple[Sample, ...]


@dataclass(frozen=True)
class StoredValue:
    table: str
    column: str
    value: str

    @property
    def column_ref(self) -> ColumnRef:
        return ColumnRef(self.table, self.column)


class ValueIndex:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.samples = {(sample.table, sample.column): sample for sample in profile.samples}
        self._by_phrase: defaultdict[tuple[str, ...], list[StoredValue]] = defaultdict(list)
        self._by_word: defaultdict[str, list[StoredValue]] = defaultdict(list)
        self._by_initial: defaultdict[str, list[str]] = defaultdict(list)
        for sample in profile.samples:
            for value in sample.values:
                stored, phrase = StoredValue(sample.table, sample.column, value), tuple(map(stem, words(value)))
                self._by_phrase[phrase].append(stored)
                for word in set(phrase):
                    self._by_word[word].append(stored)
        for word in filter(str.isalpha, self._by_word):
            self._by_initial[word[0]].append(word)

    def like(self, text: str) -> list[StoredValue]:
        """The values that differ from this text only in case, accents, punctuation or a plural."""
        phrase = tuple(map(stem, words(text)))
        return self._by_phrase.get(phrase, []) if any(map(str.isalpha, phrase)) else []

    def named(self, question: str) -> list[list[StoredValue]]:
        """For each whole value that the question names, the longest first, the places that hold it."""
        plain = words(question)
        asked, found = [stem(word) for word in plain], []
        unexplained = {index for index, word in enumerate(plain) if word not in COMMON_WORDS}
        for length in range(min(LONGEST_PHRASE, len(asked)), 0, -1):
            for start in range(len(asked) - length + 1):
                span, phrase = set(range(start, start + length)), tuple(asked[start : start + length])
                if span & unexplained and phrase in self._by_phrase:
                    found.append(self._by_phrase[phrase])
                    unexplained -= span
        return found

    def matching(self, question: str, schema_terms: set[str]) -> list[StoredValue]:
        """The values that the question names, then values near its other words."""
        named = self.named(question)
        found = [value for holders in named for value in holders[:5]]
        explained = {stem(word) for holders in named for word in words(holders[0].value)} | schema_terms
        for word in [stem(word) for word in words(question) if word not in COMMON_WORDS][:30]:
            if len(word) >= 4 and word.isalpha() and word not in explained:
                found += self._near(word)[:3]
        return list(dict.fromkeys(found))

    def _near(self, word: str) -> list[StoredValue]:
        """A model filters on whatever it is shown, so "find" must not bring up 'FIN', nor "nations" 'National Bank'."""
        if word in self._by_word:
            return self._by_word[word]
        alike = process.extract(word, self._by_initial.get(word[0], ()), scorer=fuzz.ratio, score_cutoff=85)
        spellings = [each for each, *_ in alike if len(each) >= 4 and not each.startswith(word)]
        # "Asian" is 'Asia' before it is a slip for 'Asan'.
        return self._by_word[max(spellings, key=word.startswith)] if spellings else []


View = tuple[str, Visibility]
_PROFILE = TypeAdapter(Profile)


class Profiles:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._indexes: dict[View, ValueIndex] = {}
        self._scopes: dict[View, tuple[Dataset, str]] = {}
        self._building: dict[tuple[View, str], asyncio.Task[ValueIndex]] = {}

    async def of(self, dataset: Dataset, patience: float | None = None) -> ValueIndex | None:
        """Sampling goes on in the background. Meanwhile the old values serve, or none once patience runs out."""
        if isinstance(dataset, DatasetWithUploads):
            return await _with_uploads(dataset, await self.of(dataset.base, patience) if dataset.base else None)
        name, scope = dataset.space.cache_key, self._scope(dataset)
        index = self._indexes.get(name)
        # Values sampled for another set of columns could include one that is now hidden.
        if index and index.profile.scope != scope:
            index = None
        if index and self._is_current(index.profile, dataset):
            return index
        if not (build := self._building.get((name, scope))):
            build = self._building[name, scope] = asyncio.create_task(self._load(dataset, scope))
            build.add_done_callback(lambda _: self._building.pop((name, scope)))
        elif index:
            return index
        await asyncio.wait([build], timeout=PATIENCE_SECONDS if index else patience)
        return build.result() if build.done() else index

    async def close(self) -> None:
        for build in self._building.values():
            build.cancel()
        await asyncio.gather(*self._building.values(), return_exceptions=True)

    def _scope(self, dataset: Dataset) -> str:
        name = dataset.space.cache_key
        if name not in self._scopes or self._scopes[name][0] is not dataset:
            readable = (
                dataset.spec.data,
                dataset.space.visibility,
                {key: each.columns for key, each in dataset.grant.tables.items()},
            )
            self._scopes[name] = dataset, hashlib.sha256(repr(readable).encode()).hexdigest()
        return self._scopes[name][1]

    def _is_current(self, profile: Profile, dataset: Dataset) -> bool:
        return profile.version == dataset.version or self._store.now() < profile.fresh_until

    async def _load(self, dataset: Dataset, scope: str) -> ValueIndex:
        acting.set(None)  # Sampling is Askwell's own work, whoever's question set it off.
        name = dataset.space.cache_key
        key = {
            "space": dataset.space.name,
            "visibility": hashlib.sha256(repr(dataset.space.visibility).encode()).hexdigest(),
        }
        row = await self._store.first(select(profiles.c.profile).filter_by(**key))
        profile = _PROFILE.validate_json(row.profile) if row else None
        if not profile or profile.scope != scope or not self._is_current(profile, dataset):
            began = time.monotonic()
            samples = [sample for table in dataset.tables for sample in await _sample(dataset, table)]
            took = time.monotonic() - began
            fresh_until = self._store.now() + (took * REST_FACTOR if took > PATIENCE_SECONDS / 5 else 0)
            profile = Profile(scope, dataset.version, fresh_until, tuple(samples))
            async with self._store.write() as transaction:
                stored = _PROFILE.dump_json(profile).decode()
                await transaction.execute(self._store.upsert(profiles, **key, profile=stored))
        self._indexes[name] = await asyncio.to_thread(ValueIndex, profile)
        return self._indexes[name]


async def _with_uploads(dataset: DatasetWithUploads, base: ValueIndex | None) -> ValueIndex:
    async def build() -> ValueIndex:
        acting.set(None)
        tables = [upload.table.key for upload in dataset.space.uploads if not upload.table.problem]
        samples = [sample for table in tables for sample in await _sample(dataset, table)]
        return await asyncio.to_thread(
            ValueIndex, Profile("", "", 0, (*samples, *(base.profile.samples if base else ())))
        )

    if (key := (ValueIndex, base)) not in dataset.derived:
        dataset.derived[key] = await asyncio.create_task(build())  # A task, so that only it stops acting for someone.
    index: ValueIndex = dataset.derived[key]
    return index


async def stored_spellings(dataset: Dataset, table: str, column: str, text: str) -> list[str]:
    """How the data spells this text now, apart from letter case. An exact match is the only one."""
    name = f"CAST({dataset.quoted(column)} AS TEXT)"  # An enum is not text to PostgreSQL.
    sql = f"SELECT DISTINCT {name} FROM {dataset.quoted_table(table)} WHERE lower({name}) = lower(:text)"
    spellings = [str(value) for (value,) in (await dataset.run(dataset.check(sql, {"text": text}), 10)).rows]
    return [text] if text in spellings else spellings


async def _sample(dataset: Dataset, table: str) -> list[Sample]:
    columns = [column.name for column in dataset.tables[table].columns if column.kind is Kind.TEXT]
    samples, most_rows = [], dataset.warehouse.sampled_rows
    for start in range(0, len(columns) if most_rows else 0, COLUMNS_PER_QUERY):
        chunk = columns[start : start + COLUMNS_PER_QUERY]
        sql = " UNION ALL ".join(_frequent_values(dataset, table, name, index) for index, name in enumerate(chunk))
        try:
            result = await dataset.run(dataset.check(sql), len(chunk) * MOST_VALUES)
        except (QueryError, OverLimit):
            log.warning("The values of %s could not be sampled, so questions are not matched to them.", table)
            continue
        counts: defaultdict[object, dict[str | None, int]] = defaultdict(dict)
        for position, value, count in result.rows:
            counts[position][None if value is None else str(value)] = int(count or 0)
        for index, name in enumerate(chunk):
            seen = {value: count for value, count in counts[index].items() if value is not None}
            values = [value for value in sorted(seen, key=lambda v: (-seen[v], v)) if len(value) <= LONGEST_VALUE]
            complete = not result.truncated and len(values) == len(seen) and len(counts[index]) < MOST_VALUES
            complete = complete and sum(counts[index].values()) < most_rows
            samples.append(Sample(table, name, tuple(values), complete, sum(seen.values()) >= 2 * len(seen)))
    return samples


def _frequent_values(dataset: Dataset, table: str, column: str, index: int) -> str:
    name = dataset.quoted(column)
    value = f"substring(CAST({name} AS TEXT), 1, {LONGEST_VALUE + 1})"
    # NULLs count towards the limit, or an empty column would be read to the end of the table.
    rows = f"SELECT {value} AS v FROM {dataset.quoted_table(table)} LIMIT {dataset.warehouse.sampled_rows}"
    frequent = f"SELECT v, count(*) AS n FROM ({rows}) AS sampled GROUP BY v ORDER BY n DESC, v LIMIT {MOST_VALUES}"
    return f"SELECT {index}, v, n FROM ({frequent}) AS frequent"
