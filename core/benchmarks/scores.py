"""Runs and their trials as people read them, and the figures that follow. Pure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from core.access import Visibility
from core.benchmarks.differences import DifferenceKind
from core.benchmarks.grades import Grade

SCHEDULER = "schedule"  # The author of a scheduled run.
_HIGHEST_IMPERFECT_SHARE = 0.999


class RunStatus(StrEnum):
    """Where a run stands. The values are stored."""

    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"
    NEEDS_REVIEW = "needs review"  # Never stored: a completed run with grades that await a person.
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Trial:
    """One asking of one wording of a benchmark question, in a run."""

    id: int
    run: int
    benchmark: str  # The question's main wording.
    question: str  # The wording that was asked.
    mode: str  # "chat" or "agent".
    is_example: bool  # A saved example gives its answer away.
    grade: Grade | None  # None until it has been asked.
    first_grade: Grade | None  # Before any person's.
    graded_by: str | None
    seconds: float | None
    tokens: int | None
    reason: str
    differences: tuple[str, ...]
    difference_kinds: frozenset[DifferenceKind]
    truth: str  # SQL, or an agent question's note.
    sql: str | None


@dataclass(frozen=True)
class Score:
    """How many trials have each grade."""

    good: int = 0
    bad: int = 0
    review: int = 0
    waiting: int = 0

    @classmethod
    def of(cls, grades: Iterable[str | None]) -> "Score":
        counts = Counter(grades)
        return cls(counts[Grade.GOOD], counts[Grade.BAD], counts[Grade.REVIEW], counts[None])

    @property
    def total(self) -> int:
        return self.good + self.bad + self.review + self.waiting

    @property
    def at_least(self) -> float:
        """The share that is good, if all that is undecided turns out bad."""
        return self.good / self.total if self.total else 0

    @property
    def accuracy(self) -> float | None:
        """The share that is good. None until every trial is good or bad."""
        if self.review or self.waiting or not self.total:
            return None
        return self.at_least

    def __str__(self) -> str:
        if self.accuracy is not None:
            return f"{percent(self.accuracy)} ({self.good} of {self.total})"
        counts = [f"{self.good} good", f"{self.bad} bad"]
        if self.review:
            counts.append(f"{self.review} to review")
        if self.waiting:
            counts.append(f"{self.waiting} not asked")
        return ", ".join(counts)


@dataclass(frozen=True)
class Run:
    """One pass over a space's benchmark questions, at one revision of the space."""

    id: int
    button_id: int
    space: str
    revision: int
    author: str
    model: str | None
    status: RunStatus
    reason: str  # Why it is paused or failed.
    created_at: float
    score: Score
    is_subset: bool = False  # Of some questions or some rows only.
    is_experiment: bool = False  # On a model other than the usual one.
    visibility: Visibility = field(default_factory=Visibility)

    @property
    def is_whole(self) -> bool:
        """Whether all its questions have been asked."""
        return self.status in (RunStatus.COMPLETED, RunStatus.NEEDS_REVIEW)


@dataclass(frozen=True)
class RunComparison:
    """How a run differs from an earlier one."""

    earlier: Run
    fixed: tuple[str, ...]
    broke: tuple[str, ...]
    shared: int  # How many questions both runs asked.
    changes: tuple[str, ...]  # To the space, between the two.


class Highlight(NamedTuple):
    """A sentence about a run, and the list that it introduces, if any."""

    sentence: str
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Evaluation:
    """A run in full: with its trials, and its comparison with an earlier run."""

    run: Run
    trials: tuple[Trial, ...]
    comparison: RunComparison | None

    @property
    def without_examples(self) -> Score | None:
        """The score of the questions that are not also saved examples. None if that is all of them."""
        grades = [trial.grade for trial in self.trials if not trial.is_example]
        return Score.of(grades) if len(grades) < len(self.trials) else None

    @property
    def failed(self) -> list[str]:
        """The questions that were not good every time."""
        return [question for question, is_good in always_good(self.trials).items() if not is_good]

    @property
    def flipping(self) -> list[str]:
        """The questions that were good in only some repeats."""
        return [question for question, goodness in _goodness(self.trials).items() if len(goodness) > 1]

    @property
    def disagreeing(self) -> list[dict[str, bool]]:
        """For each benchmark whose wordings fare differently, whether each wording was always good."""
        is_good = always_good(self.trials)
        by_benchmark: defaultdict[str, dict[str, bool]] = defaultdict(dict)
        for trial in self.trials:
            if trial.grade:
                by_benchmark[trial.benchmark][trial.question] = is_good[trial.question]
        return [wordings for wordings in by_benchmark.values() if len(set(wordings.values())) > 1]

    @property
    def cost(self) -> str:
        """The average time and tokens, in words. Empty if nothing has been asked."""
        timed = [trial for trial in self.trials if trial.seconds is not None]
        if not timed:
            return ""
        seconds = sum(trial.seconds or 0 for trial in timed)
        tokens = sum(trial.tokens or 0 for trial in timed)
        return f"{seconds / len(timed):.1f} s and {tokens // len(timed):,} tokens a question"

    def findings(self) -> list[Highlight]:
        """What is worth knowing beyond the score."""
        highlights = []
        if self.cost:
            highlights.append(Highlight(f"On average, {self.cost}."))
        if (score := self.without_examples) and score.total:
            highlights.append(Highlight(f"Without the questions that are also saved examples: {score}."))

        lists = []
        if comparison := self.comparison:
            highlights.append(Highlight(_describe_comparison(comparison, self.run)))
            lists.append(Highlight("Broke:", comparison.broke))
            lists.append(Highlight("Fixed:", comparison.fixed))
            lists.append(Highlight("Changed in the space:", comparison.changes))
        lists.append(Highlight("Good in only some repeats:", self.flipping))
        lists.append(Highlight("Phrasings that disagree:", [_mark_wordings(each) for each in self.disagreeing]))
        return highlights + [highlight for highlight in lists if highlight.lines]


def always_good(trials: Sequence[Trial]) -> dict[str, bool]:
    """For each question that was asked, whether it was good every time."""
    return {question: goodness == {True} for question, goodness in _goodness(trials).items()}


def steadily_good(trials: Sequence[Trial]) -> dict[str, bool]:
    """For each question that did not flip between repeats, whether it was good."""
    return {question: True in goodness for question, goodness in _goodness(trials).items() if len(goodness) == 1}


def percent(share: float) -> str:
    """Write 0.8 as "80%" and 0.9999 as "99.9%". Nothing is rounded up to a perfect score."""
    if share < 1:
        share = min(share, _HIGHEST_IMPERFECT_SHARE)
    return f"{share:.1%}".replace(".0%", "%")


def _goodness(trials: Sequence[Trial]) -> dict[str, set[bool]]:
    """For each question that was asked: {True} if always good, {False} if never, and both if it flipped."""
    goodness = defaultdict(set)
    for trial in trials:
        if trial.grade:
            goodness[trial.question].add(trial.grade is Grade.GOOD)
    return goodness


def _describe_comparison(comparison: RunComparison, run: Run) -> str:
    earlier = f"run {comparison.earlier.id}"
    if comparison.earlier.model != run.model:
        earlier += f", on {comparison.earlier.model}"
    counts = f"{len(comparison.fixed)} fixed, {len(comparison.broke)} broke, of {comparison.shared} in both"
    sentence = f"Since {earlier}: {counts}."
    if not comparison.changes:
        sentence += " The space is unchanged."
    return sentence


def _mark_wordings(wordings: dict[str, bool]) -> str:
    return "  /  ".join(f"{'✓' if is_good else '✗'} {wording}" for wording, is_good in wordings.items())
