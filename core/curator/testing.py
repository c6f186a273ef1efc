"""Tests a proposed change: asks the same questions of the space as it is, and of a draft with the change."""

import asyncio
import random
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from core.benchmarks.grades import Grade
from core.benchmarks.same_sql import is_same_sql, text_holds_sql
from core.benchmarks.trials import Examiner, GradedAnswer
from core.curator.effect import Effect, UnjudgedAnswer
from core.curator.evidence import EvidenceItem
from core.curator.proposal import ProposedChange
from core.spaces.dataset import Dataset, Space
from core.spaces.entries import Entry, Topic
from core.words import gist

SAMPLED_BENCHMARKS = 20
MOST_EVIDENCE_QUESTIONS = 8
MOST_KEPT_BASELINES = 2000


@dataclass(frozen=True)
class _TestQuestion:
    """A question to test a change on."""

    question: str
    truth: str  # Empty if nobody has said what is right.
    benchmark_wordings: tuple[str, ...] = ()  # Empty unless it is a benchmark question.


@dataclass(frozen=True)
class _BeforeAndAfter:
    """The answers to one question, without the change and with it."""

    asked: _TestQuestion
    before: GradedAnswer
    after: GradedAnswer

    @property
    def is_judged(self) -> bool:
        grades = self.before.verdict.grade, self.after.verdict.grade
        return bool(self.asked.truth) and Grade.REVIEW not in grades

    @property
    def is_fixed(self) -> bool:
        return self.after.is_good and not self.before.is_good

    @property
    def is_broken(self) -> bool:
        return self.before.is_good and not self.after.is_good

    def unjudged(self) -> UnjudgedAnswer:
        if self.after.sql == self.before.sql:
            return UnjudgedAnswer(self.asked.question, None)
        return UnjudgedAnswer(self.asked.question, self.after.sql or self.after.excerpt.text)


@dataclass
class ProposalTester:
    """Measures the effect of a change, on its own evidence and on a sample of the benchmark questions."""

    examiner: Examiner
    # The answers of a space as it is, since several proposals are tested against the same revision.
    _baselines: dict[object, GradedAnswer] = field(default_factory=dict)

    async def effect(self, space: Space, draft: Space, change: ProposedChange) -> Effect:
        """Compare `space` with `draft`, which has the change. A fix or a break counts only if it happens twice."""
        benchmarks = _benchmark_questions(space)
        questions = _choose_questions(change.items, benchmarks, seed=space.revision)
        before = await _gather([self._baseline(space, question) for question in questions])
        after = await _gather([self._ask(draft, question) for question in questions])
        results = list(map(_BeforeAndAfter, questions, before, after))

        dataset = await self.examiner.datasets.of(space)
        judged = [result for result in results if result.is_judged]
        copied = [result for result in judged if result.is_fixed and _holds_answer(change.new, result, dataset)]
        flipped = [result for result in judged if (result.is_fixed or result.is_broken) and result not in copied]
        steady = await self._flipped_again(space, draft, flipped)
        return Effect(
            fixes=tuple(result.asked.question for result in steady if result.is_fixed),
            breaks=tuple(result.asked.question for result in steady if result.is_broken),
            unchanged=len(judged) - len(steady),
            copied=len(copied),
            unsteady=len(flipped) - len(steady),
            ungraded=sum(1 for result in results if result.asked.truth and not result.is_judged),
            filtered=bool(space.visibility.filters),
            sampled=sum(1 for question in questions if question in benchmarks),
            benchmarks=len(benchmarks),
            unjudged=tuple(result.unjudged() for result in results if not result.asked.truth),
        )

    async def _flipped_again(self, space: Space, draft: Space, flipped: list[_BeforeAndAfter]) -> list[_BeforeAndAfter]:
        """Ask again of both spaces, and keep the results that come out the same way."""
        questions = [result.asked for result in flipped]
        before = await _gather([self._ask(space, question) for question in questions])
        after = await _gather([self._ask(draft, question) for question in questions])
        return [
            first
            for first, second in zip(flipped, map(_BeforeAndAfter, questions, before, after), strict=True)
            if (first.is_fixed and second.is_fixed) or (first.is_broken and second.is_broken)
        ]

    async def _ask(self, space: Space, question: _TestQuestion) -> GradedAnswer:
        return await self.examiner.examine(space, None, "chat", question.question, question.truth)

    async def _baseline(self, space: Space, question: _TestQuestion) -> GradedAnswer:
        """Ask of the space as it is, unless that was done for the same revision and data."""
        dataset = await self.examiner.datasets.of(space)
        key = space.cache_key, space.revision, dataset.version, question
        if len(self._baselines) > MOST_KEPT_BASELINES:
            self._baselines.clear()
        graded = self._baselines.get(key) or await self._ask(space, question)
        if not graded.met_limit:
            self._baselines[key] = graded
        return graded


def _benchmark_questions(space: Space) -> list[_TestQuestion]:
    return [
        _TestQuestion(wording, benchmark.sql, benchmark.wordings)
        for benchmark in space.spec.benchmarks
        if benchmark.mode == "chat" and benchmark.sql
        for wording in benchmark.wordings
    ]


def _choose_questions(
    evidence: Sequence[EvidenceItem], benchmarks: list[_TestQuestion], seed: int
) -> list[_TestQuestion]:
    """The questions that prompted a change, then a sample of the benchmarks. One seed gives one sample."""
    benchmark_by_gist = {gist(benchmark.question): benchmark for benchmark in benchmarks}
    chosen = []
    for item in evidence[:MOST_EVIDENCE_QUESTIONS]:
        wordings = (item.question,) if item.trial else ()
        chosen.append(benchmark_by_gist.get(gist(item.question)) or _TestQuestion(item.question, item.truth, wordings))
    chosen += random.Random(seed).sample(benchmarks, min(len(benchmarks), SAMPLED_BENCHMARKS))
    return list(dict.fromkeys(chosen))


async def _gather(asking: Sequence[Coroutine[Any, Any, GradedAnswer]]) -> list[GradedAnswer]:
    """Like `asyncio.gather`, but the first failure stops the rest."""
    tasks = [asyncio.create_task(each) for each in asking]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _holds_answer(entry: Entry | None, result: _BeforeAndAfter, dataset: Dataset) -> bool:
    """Whether a new entry gives away the answer to a benchmark question, rather than teaching something."""
    wordings = result.asked.benchmark_wordings
    if entry is None or not wordings:
        return False
    answers = [sql for sql in (result.asked.truth, result.after.sql) if sql]
    if entry.topic is not Topic.EXAMPLES:
        return any(text_holds_sql(" ".join(entry.fields.values()), sql) for sql in answers)
    has_same_sql = any(is_same_sql(entry.fields["sql"], sql, dataset) for sql in answers)
    has_same_question = gist(entry.title) in map(gist, wordings)
    return has_same_sql or has_same_question or result.after.is_example
