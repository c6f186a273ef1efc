"""What agent mode has planned and found."""

from dataclasses import dataclass, replace
from typing import Self

from core.answers.outcome import Outcome
from core.spaces.dataset import Dataset
from core.sql.clauses import filters
from core.sql.results import Result

KEPT_ROWS = 100


@dataclass(frozen=True)
class ResearchFinding:
    """One step of an investigation: a question, and what came of it."""

    question: str
    outcome: Outcome
    conditions: str = ""  # The filters of its query.

    @classmethod
    def of(cls, question: str, outcome: Outcome, dataset: Dataset) -> Self:
        """Keep as much of an outcome as a report can use."""
        if not outcome.result or not outcome.sql:
            return cls(question, replace(outcome, suggestions=()))
        whole = outcome.result
        kept = Result(whole.columns, whole.rows[:KEPT_ROWS], whole.truncated or len(whole.rows) > KEPT_ROWS)
        conditions = " ".join(filters(dataset.check(outcome.sql)))
        return cls(question, replace(outcome, result=kept, chart=None), conditions)


@dataclass(frozen=True)
class Research:
    """The state of an investigation. It is stored after each step, so that it can go on after a restart."""

    plan: tuple[str, ...] = ()
    findings: tuple[ResearchFinding, ...] = ()
    doing: str = "Planning"

    @property
    def has_result(self) -> bool:
        return any(finding.outcome.result for finding in self.findings)
