"""Runs and their trials as people read them, and the figures that follow. Pure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from core.access import Visibility
from core.benchmarks.grading import Grade

SCHEDULER = "schedule"


class RunStatus(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"
    NEEDS_REVIEW = "needs review"  # never stored: a completed run with grades that await a person
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Trial:
    id: int
    run: int
    benchmark: str
    question: str
    mode: str
    is_example: bool
    grade: Grade | None
    first_grade: Grade | None
    graded_by: str | None
    seconds: float | None
    tokens: int | None
    reason: str
    differences: tuple[str, ...]
    truth: str
    sql: str | None


@dataclass(frozen=True)
class Score:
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
        """Whatever awaits review counts as not good."""
        return self.good / self.total if self.total else 0

    @property
    def accuracy(self) -> float | None:
        return None if self.review or self.waiting or not self.total else self.at_least

    def __str__(self) -> str:
        counts = [f"{self.good} good", f"{self.bad} bad", *[f"{self.review} to review"] * bool(self.review)]
        if self.waiting:
            counts.append(f"{self.waiting} not asked")
        return ", ".join(counts) if self.accuracy is None else f"{percent(self.accuracy)} ({self.good} of {self.total})"


@dataclass(frozen=True)
class Run:
    id: int
    button_id: int
    space: str
    revision: int
    author: str
    model: str | None
    status: RunStatus
    reason: str
    created_at: float
    score: Score
    is_subset: bool = False
    is_experiment: bool = False
    visibility: Visibility = field(default_factory=Visibility)

    @property
    def is_whole(self) -> bool:
        return self.status in (RunStatus.COMPLETED, RunStatus.NEEDS_REVIEW)


@dataclass(frozen=True)
class Comparison:
    earlier: Run
    fixed: tuple[str, ...]
    broke: tuple[str, ...]
    shared: int
    changes: tuple[str, ...]


@dataclass(frozen=True)
class Evaluation:
    run: Run
    trials: tuple[Trial, ...]
    comparison: Comparison | None

    @property
    def without_examples(self) -> Score | None:
        """None when no question is also a saved example."""
        others = [trial.grade for trial in self.trials if not trial.is_example]
        return Score.of(others) if len(others) < len(self.trials) else None

    @property
    def failed(self) -> list[str]:
        return [question for question, good in always_good(self.trials).items() if not good]

    @property
    def flipping(self) -> list[str]:
        return [question for question, goods in _goods(self.trials).items() if len(goods) > 1]

    @property
    def disagreeing(self) -> list[dict[str, bool]]:
        """For each benchmark whose wordings fare differently, whether each was always good."""
        good, wordings = always_good(self.trials), defaultdict[str, dict[str, bool]](dict)
        for trial in self.trials:
            if trial.grade:
                wordings[trial.benchmark][trial.question] = good[trial.question]
        return [each for each in wordings.values() if len(set(each.values())) > 1]

    @property
    def cost(self) -> str:
        timed = [trial for trial in self.trials if trial.seconds is not None]
        if not timed:
            return ""
        seconds, tokens = sum(t.seconds or 0 for t in timed), sum(t.tokens or 0 for t in timed)
        return f"{seconds / len(timed):.1f} s and {tokens // len(timed):,} tokens a question"

    def findings(self) -> list[tuple[str, Sequence[str]]]:
        """What is worth knowing beyond the score: each a sentence, and the list that it introduces."""
        found: list[tuple[str, Sequence[str]]] = [(f"On average, {self.cost}.", ())] if self.cost else []
        if (others := self.without_examples) and others.total:
            found.append((f"Without the questions that are also saved examples: {others}.", ()))
        lists: dict[str, Sequence[str]] = {}
        if since := self.comparison:
            model = f", on {since.earlier.model}" * (since.earlier.model != self.run.model)
            counts = f"{len(since.fixed)} fixed, {len(since.broke)} broke, of {since.shared} in both"
            found.append(
                (
                    f"Since run {since.earlier.id}{model}: {counts}.{' The space is unchanged.' * (not since.changes)}",
                    (),
                )
            )
            lists = {"Broke": since.broke, "Fixed": since.fixed, "Changed in the space": since.changes}
        lists["Good in only some repeats"] = self.flipping
        lists["Phrasings that disagree"] = [
            "  /  ".join(f"{'✓' if good else '✗'} {wording}" for wording, good in each.items())
            for each in self.disagreeing
        ]
        return found + [(f"{title}:", lines) for title, lines in lists.items() if lines]


def always_good(trials: Sequence[Trial]) -> dict[str, bool]:
    return {question: goods == {True} for question, goods in _goods(trials).items()}


def steady(trials: Sequence[Trial]) -> dict[str, bool]:
    """Whether each question is good, leaving out those that flip between repeats."""
    return {question: True in goods for question, goods in _goods(trials).items() if len(goods) == 1}


def percent(share: float) -> str:
    """Never rounded up to a perfect score."""
    return f"{min(share, 0.999) if share < 1 else share:.1%}".replace(".0%", "%")


def _goods(trials: Sequence[Trial]) -> dict[str, set[bool]]:
    goods = defaultdict(set)
    for trial in trials:
        if trial.grade:
            goods[trial.question].add(trial.grade is Grade.GOOD)
    return goods
