"""Try a change on a draft of the space, against the space as it is."""

import asyncio
import random
import re
from collections.abc import Collection, Coroutine, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from core.benchmarks.grading import Grade
from core.benchmarks.spelling import canonical
from core.benchmarks.trials import Examiner, Graded
from core.curator.evidence import Item
from core.phrases import counted
from core.spaces.dataset import Space
from core.spaces.entries import Entry, Topic
from core.spaces.spec import SpaceSpec
from core.words import gist

SAMPLED_BENCHMARKS = 20
MOST_PROMPTING = 8
REMEMBERED = 2000
NO_LONGER_SHOWN = "A question that is no longer shown"


@dataclass(frozen=True)
class Case:
    question: str
    truth: str
    wordings: tuple[str, ...] = ()  # a benchmark's


@dataclass(frozen=True)
class Effect:
    fixes: tuple[str, ...] = ()
    breaks: tuple[str, ...] = ()
    unchanged: int = 0
    copied: int = 0  # now right, but only because the change holds their answers
    unsteady: int = 0  # changed once and not when asked again
    ungraded: int = 0
    filtered: bool = False  # the editor sees only some rows
    sampled: int = 0
    benchmarks: int = 0
    # Questions with no truth to judge them by: each with the SQL that it now gets, or None if that is the same.
    unjudged: tuple[tuple[str, str | None], ...] = ()

    @property
    def was_tested(self) -> bool:
        return bool(self.fixes or self.breaks or self.unchanged)

    @property
    def is_harmful(self) -> bool:
        return len(self.breaks) > len(self.fixes)

    def without(self, questions: Collection[str]) -> "Effect":
        """The same effect, with no word of these questions."""
        return replace(
            self,
            fixes=tuple(NO_LONGER_SHOWN if each in questions else each for each in self.fixes),
            breaks=tuple(NO_LONGER_SHOWN if each in questions else each for each in self.breaks),
            unjudged=tuple((question, sql) for question, sql in self.unjudged if question not in questions),
        )

    def __str__(self) -> str:
        notes = {
            f"Fixes {len(self.fixes)}, breaks {len(self.breaks)}, {self.unchanged} unchanged.": self.was_tested,
            "There was nothing to test it on: no benchmark or corrected answer could be graded.": not self.was_tested,
            f"Tried on {self.sampled} of the {self.benchmarks} benchmark questions.": self.sampled < self.benchmarks,
            f"It holds the answer to {counted(self.copied, 'benchmark question')}, which is no fix.": self.copied,
            f"Changed once but not twice, so counted as unchanged: {self.unsteady}.": self.unsteady,
            f"{counted(self.ungraded, 'question')} could not be graded.": self.ungraded,
            "It was tested only on the rows that you may see.": self.filtered and self.was_tested,
        }
        return " ".join(note for note, applies in notes.items() if applies)


@dataclass
class Tester:
    examiner: Examiner
    # Several proposals are tried against the same revision.
    _baselines: dict[object, Graded] = field(default_factory=dict)

    async def effect(self, space: Space, spec: SpaceSpec, new: Entry | None, items: Sequence[Item], key: str) -> Effect:
        draft = replace(space, spec=spec, draft=key)
        benchmarks = [
            Case(w, each.sql, each.wordings)
            for each in space.spec.benchmarks
            if each.mode == "chat" and each.sql
            for w in each.wordings
        ]
        known = {gist(case.question): case for case in benchmarks}
        prompting = [
            known.get(gist(item.question)) or Case(item.question, item.truth, (item.question,) if item.trial else ())
            for item in items[:MOST_PROMPTING]
        ]
        # Seeded by the revision, so that its proposals share one sample and one baseline.
        sample = random.Random(space.revision).sample(benchmarks, min(len(benchmarks), SAMPLED_BENCHMARKS))
        cases = list(dict.fromkeys(prompting + sample))
        before = await _all([self._baseline(space, case) for case in cases])
        after = await _all([self._ask(draft, case) for case in cases])

        judged = [
            (case, _is_good(then), now)
            for case, then, now in zip(cases, before, after, strict=True)
            if case.truth and Grade.REVIEW not in (then.verdict.grade, now.verdict.grade)
        ]
        dialect = (await self.examiner.datasets.of(space)).grant.dialect
        changed = [(case, was_good, now) for case, was_good, now in judged if _is_good(now) != was_good]
        copied = [
            case
            for case, was_good, now in changed
            if not was_good and case.wordings and new and _is_copied(case, now, new, dialect)
        ]
        flipped = [(case, was_good) for case, was_good, _ in changed if case not in copied]
        again = [await _all([self._ask(each, case) for case, _ in flipped]) for each in (space, draft)]
        steady = [
            (case, was_good)
            for (case, was_good), then, now in zip(flipped, *again, strict=True)
            if _is_good(then) == was_good != _is_good(now)
        ]
        return Effect(
            tuple(case.question for case, was_good in steady if not was_good),
            tuple(case.question for case, was_good in steady if was_good),
            len(judged) - len(steady),
            len(copied),
            len(flipped) - len(steady),
            sum(bool(case.truth) for case in cases) - len(judged),
            bool(space.visibility.filters),
            sum(case in benchmarks for case in cases),
            len(benchmarks),
            tuple(
                (case.question, (now.sql or now.shown.text) if now.sql != then.sql else None)
                for case, then, now in zip(cases, before, after, strict=True)
                if not case.truth
            ),
        )

    async def _ask(self, space: Space, case: Case) -> Graded:
        return await self.examiner.examine(space, None, "chat", case.question, case.truth)

    async def _baseline(self, space: Space, case: Case) -> Graded:
        key = space.cache_key, space.revision, (await self.examiner.datasets.of(space)).version, case
        if len(self._baselines) > REMEMBERED:
            self._baselines.clear()
        graded = self._baselines.get(key) or await self._ask(space, case)
        if not graded.met_limit:
            self._baselines[key] = graded
        return graded


async def _all(work: Sequence[Coroutine[Any, Any, Graded]]) -> list[Graded]:
    """The first failure stops the rest."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _is_good(graded: Graded) -> bool:
    return graded.verdict.grade is Grade.GOOD


def _is_copied(case: Case, now: Graded, new: Entry, dialect: str) -> bool:
    answers = list(filter(None, [case.truth, now.sql]))
    if new.topic is not Topic.EXAMPLES:
        return any(_squeezed(sql) in _squeezed(" ".join(new.fields.values())) for sql in answers)
    same_sql = canonical(new.fields["sql"], dialect) in (canonical(sql, dialect) for sql in answers)
    return same_sql or now.is_example or gist(new.title) in map(gist, case.wordings)


def _squeezed(text: str) -> str:
    """Without case, layout, aliases or qualifiers. SQL in the middle of a sentence cannot be parsed."""
    return re.sub(r"""\bas\s+["`]?\w+|\b[a-z_]\w*\.(?=\S)|[\s;"`]""", "", text.lower())
