"""What a proposed change did to the questions that it was tested on. Pure."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from core.phrases import counted

NO_LONGER_SHOWN = "A question that is no longer shown"


class UnjudgedAnswer(NamedTuple):
    """A question with no truth to judge it by, and the SQL that it gets after the change."""

    question: str
    sql: str | None  # None if it is the same as before.


@dataclass(frozen=True)
class Effect:
    """The questions that a change fixes and breaks, and how far the test can be trusted. The field names are stored."""

    fixes: tuple[str, ...] = ()
    breaks: tuple[str, ...] = ()
    unchanged: int = 0
    copied: int = 0  # Now right, but only because the change holds their answers.
    unsteady: int = 0  # Changed once, and not when asked again.
    ungraded: int = 0
    filtered: bool = False  # The editor sees only some rows.
    sampled: int = 0  # How many benchmark questions were asked.
    benchmarks: int = 0  # How many the space has.
    unjudged: tuple[UnjudgedAnswer, ...] = ()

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
            unjudged=tuple(answer for answer in self.unjudged if answer.question not in questions),
        )

    def __str__(self) -> str:
        if self.was_tested:
            notes = [f"Fixes {len(self.fixes)}, breaks {len(self.breaks)}, {self.unchanged} unchanged."]
        else:
            notes = ["There was nothing to test it on: no benchmark or corrected answer could be graded."]
        if self.sampled < self.benchmarks:
            notes.append(f"Tried on {self.sampled} of the {self.benchmarks} benchmark questions.")
        if self.copied:
            notes.append(f"It holds the answer to {counted(self.copied, 'benchmark question')}, which is no fix.")
        if self.unsteady:
            notes.append(f"Changed once but not twice, so counted as unchanged: {self.unsteady}.")
        if self.ungraded:
            notes.append(f"{counted(self.ungraded, 'question')} could not be graded.")
        if self.filtered and self.was_tested:
            notes.append("It was tested only on the rows that you may see.")
        return " ".join(notes)
