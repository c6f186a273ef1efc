"""Questions to offer someone who does not know what to ask."""

import hashlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from core.access import Visibility
from core.errors import AskwellError, OverLimit, Unavailable
from core.measures.request import MeasureRequest
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.sql.results import Kind
from core.words import spoken, terms

MOST_GENERATED = 5
MOST_TRIED = 15
MOST_FROM_DEFINITIONS = 3
RETRY_SECONDS = 300
# A text column with one of these in its name is worth counting by.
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
    """A question that is offered as a button."""

    space: str
    text: str

    @property
    def id(self) -> str:
        """What its button carries."""
        digest = hashlib.sha256(self.text.encode()).hexdigest()[:12]
        return f"{self.space}:{digest}"


class _Candidate(NamedTuple):
    question: str
    sql: str  # If this returns a row, the data can answer the question.


@dataclass(frozen=True)
class _Generated:
    questions: list[str]
    stale_at: float  # A list that a timeout or an outage cut short is made again.


class Samples:
    """Gives a space's sample questions, and makes some up for a space that lists none."""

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
    for candidate in islice(_candidates(dataset), MOST_TRIED):
        try:
            result = await dataset.warehouse.run(dataset.check(candidate.sql), 1)
        except (OverLimit, Unavailable):
            stale_at = time.monotonic() + RETRY_SECONDS
            continue
        except AskwellError:
            continue
        if result.rows:
            working.append(candidate.question)
        if len(working) == MOST_GENERATED:
            break
    return _Generated(working, stale_at)


def _candidates(dataset: Dataset) -> Iterator[_Candidate]:
    """Questions from the space's examples, then its definitions, then its tables."""
    for example in dataset.spec.examples:
        if not example.placeholders:
            yield _Candidate(example.question, example.sql)
    for measure in dataset.measures.measures[:MOST_FROM_DEFINITIONS]:
        yield _Candidate(f"What is the overall {spoken(measure.name)}?", str(MeasureRequest((measure.name,))))
    for key in dataset.tables:
        yield _count_of(key, dataset)


def _count_of(key: str, dataset: Dataset) -> _Candidate:
    """A question such as "How many orders are there by status?"."""
    table = dataset.tables[key]
    source = dataset.quoted_table(key)
    things = spoken(table.name)
    if not things.endswith("s"):
        things += " records"
    for column in table.columns:
        if column.kind is Kind.TEXT and terms(column.name) & CATEGORY_WORDS:
            sql = f"SELECT {dataset.quoted(column.name)} FROM {source} LIMIT 1"
            return _Candidate(f"How many {things} are there by {spoken(column.name)}?", sql)
    sql = f"SELECT count(*) FROM (SELECT 1 AS n FROM {source} LIMIT 1) AS t"
    return _Candidate(f"How many {things} are there?", sql)
