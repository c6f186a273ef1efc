"""Questions to offer someone who does not know what to ask."""

import hashlib
import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from weakref import WeakKeyDictionary

from sqlglot import exp

from core.access import Visibility
from core.errors import AskwellError, OverLimit, Unavailable
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.validation import definition_query
from core.spaces.words import spoken, terms
from core.sql.results import Kind

MOST_GENERATED = 5
MOST_TRIED = 15
RETRY_SECONDS = 300
CATEGORY_WORDS = {
    "status",
    "type",
    "category",
    "region",
    "country",
    "segment",
    "channel",
    "state",
    "plan",
    "department",
}


@dataclass(frozen=True)
class SampleQuestion:
    space: str
    text: str

    @property
    def id(self) -> str:
        return f"{self.space}:{hashlib.sha256(self.text.encode()).hexdigest()[:12]}"


@dataclass(frozen=True)
class _Generated:
    questions: list[str]
    stale_at: float  # A list that a timeout or an outage cut short is made again.


class Samples:
    def __init__(self, datasets: Datasets) -> None:
        self._datasets = datasets
        self._generated: WeakKeyDictionary[Dataset, _Generated] = WeakKeyDictionary()

    async def of(self, space: Space) -> tuple[SampleQuestion, ...]:
        if space.uploads:
            return ()  # They are about the space, and that conversation is about its files.
        questions = space.spec.sample_questions or await self._generate(space)
        return tuple(SampleQuestion(space.name, text) for text in dict.fromkeys(questions))

    async def _generate(self, space: Space) -> list[str]:
        try:
            dataset = await self._datasets.of(space.restricted_to(Visibility()))
        except AskwellError:
            return []
        if dataset not in self._generated or self._generated[dataset].stale_at <= time.monotonic():
            self._generated[dataset] = await _try_candidates(dataset)
        return self._generated[dataset].questions


async def _try_candidates(dataset: Dataset) -> _Generated:
    working: list[str] = []
    stale_at = math.inf
    for question, sql in islice(_candidates(dataset), MOST_TRIED):
        try:
            if len(working) < MOST_GENERATED and (await dataset.warehouse.run(dataset.check(sql), 1)).rows:
                working.append(question)
        except (OverLimit, Unavailable):
            stale_at = time.monotonic() + RETRY_SECONDS
        except AskwellError:
            continue
    return _Generated(working, stale_at)


def _candidates(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Questions from the space's context, each with a query that shows that the data can answer it."""
    yield from ((example.question, example.sql) for example in dataset.spec.examples if not example.placeholders)
    for definition in dataset.spec.definitions[:3]:
        with suppress(AskwellError):
            query = dataset.check(sql := definition_query(definition, dataset))
            if query.tree.find(exp.AggFunc) and not query.tree.find(exp.Join):
                yield f"What is the overall {spoken(definition.name)}?", sql
    for key, table in dataset.tables.items():
        things, source = spoken(table.name), dataset.quoted_table(key)
        things += "" if things.endswith("s") else " records"
        categories = (c.name for c in table.columns if c.kind is Kind.TEXT and terms(c.name) & CATEGORY_WORDS)
        if category := next(categories, None):
            sql = f"SELECT {dataset.quoted(category)} FROM {source} LIMIT 1"
            yield f"How many {things} are there by {spoken(category)}?", sql
        else:
            yield f"How many {things} are there?", f"SELECT count(*) FROM (SELECT 1 AS n FROM {source} LIMIT 1) AS t"
