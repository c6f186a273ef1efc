"""One benchmark question, asked through the live pipeline and graded."""

import asyncio
import time
from dataclasses import dataclass, replace

from core.answers.analyst import Analyst
from core.answers.outcome import Outcome, Request, Status
from core.answers.research import Research, Researcher
from core.answers.verified import bind, match_example
from core.benchmarks.differences import differences
from core.benchmarks.grading import Attempt, Grade, Verdict, fingerprint, grade
from core.benchmarks.judge import judge
from core.benchmarks.truth import read_truth
from core.errors import OverLimit, QueryError, Unavailable
from core.llm import NO_MODEL, Budget
from core.settings import Settings
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.sql.grant import Checked
from core.sql.results import Result

GRADED_ROWS = 1_000_000
SHOWN_ROWS = 20


@dataclass(frozen=True)
class Shown:
    """What a person needs to check a grade."""

    truth: Result | None = None
    truth_rows: int = 0
    model: Result | None = None
    model_rows: int = 0
    text: str = ""


@dataclass(frozen=True)
class Graded:
    verdict: Verdict
    shown: Shown
    seconds: float
    tokens: int
    sql: str | None = None
    is_example: bool = False
    fingerprint: str | None = None
    differences: tuple[str, ...] = ()


@dataclass
class Examiner:
    settings: Settings
    datasets: Datasets
    analyst: Analyst
    researcher: Researcher

    async def examine(self, space: Space, model: str | None, mode: str, question: str, truth: str) -> Graded:
        """Raises Unavailable when the model or the data is out, which says nothing about the space."""
        budget = self.researcher.budget() if mode == "agent" else self.analyst.model.budget()
        budget.model, budget.background = model, True
        await self.datasets.of(space)
        examine = self._agent if mode == "agent" else self._chat
        graded = await examine(space, question, truth, budget)
        if budget.outage:
            raise Unavailable(budget.outage)
        return graded

    async def _chat(self, space: Space, question: str, truth_sql: str, budget: Budget) -> Graded:
        began = time.monotonic()
        outcome = await self.analyst.answer(space, Request(question), budget, lambda _: None)
        seconds = time.monotonic() - began - budget.waited
        _require_no_outage(outcome, budget)
        dataset = await self.datasets.of(space)
        model, truth = await _as_attempt(outcome, dataset), Attempt()
        if truth_sql:
            try:
                truth = await _attempt(await read_truth(truth_sql, dataset), dataset)
            except QueryError as error:
                truth = Attempt(error=str(error))
        verdict = await asyncio.to_thread(grade, truth, model)
        missed = verdict.grade is not Grade.GOOD
        pair = await asyncio.to_thread(_fingerprint, truth, model) if missed else None
        shown = Shown(*_excerpt(truth.result), *_excerpt(model.result), "" if model.result else outcome.text)
        return Graded(
            verdict,
            shown,
            seconds,
            budget.tokens,
            outcome.sql,
            await match_example(question, dataset) is not None,
            pair,
            differences(truth.query, model.query) if missed and truth.query and model.query else (),
        )

    async def _agent(self, space: Space, question: str, note: str, budget: Budget) -> Graded:
        began, queries = time.monotonic(), list[str]()

        async def note_step(research: Research) -> None:
            numbered = enumerate(research.findings, 1)
            queries[:] = [f"-- [{n}] {each.question}\n{each.outcome.sql}" for n, each in numbered if each.outcome.sql]

        outcome = await self.researcher.investigate(space, Request(question), budget, note_step)
        seconds, tokens = time.monotonic() - began - budget.waited, budget.tokens
        _require_no_outage(outcome, budget)
        if outcome.status is not Status.ANSWERED:
            verdict = Verdict(Grade.BAD, f"There is no report. {outcome.text}", "There is no report.")
        elif not space.spec.share_data_with_model:
            verdict = Verdict(Grade.REVIEW, "This space shows no data to a model, so no judge can read the report.")
        else:
            judging = replace(self.analyst.model.budget(), model=self.settings.askwell_judge_model, background=True)
            verdict = await judge(self.analyst.model, judging, question, note, outcome.text)
        return Graded(verdict, Shown(text=outcome.text), seconds, tokens, "\n\n".join(queries) or None)


def _require_no_outage(outcome: Outcome, budget: Budget) -> None:
    if budget.outage or outcome.text == NO_MODEL:
        raise Unavailable(budget.outage or NO_MODEL)


async def _as_attempt(outcome: Outcome, dataset: Dataset) -> Attempt:
    if not outcome.query or not outcome.result:
        return Attempt(error=outcome.text if outcome.status is Status.FAILED else "")
    query = dataset.check(outcome.query.sql, bind(outcome.query, dataset))
    return await _attempt(query, dataset) if outcome.result.truncated else Attempt(query, outcome.result)


async def _attempt(query: Checked, dataset: Dataset) -> Attempt:
    try:
        return Attempt(query, await dataset.run(query, GRADED_ROWS))
    except (QueryError, OverLimit) as error:
        return Attempt(query, error=str(error))


def _fingerprint(truth: Attempt, model: Attempt) -> str | None:
    """With no truth, a person's verdict holds for as long as the model's result stays the same."""
    if model.result is None or model.result.truncated or truth.error:
        return None
    return fingerprint(truth.result or Result((), ()), model.result)


def _excerpt(result: Result | None) -> tuple[Result | None, int]:
    return (replace(result, rows=result.rows[:SHOWN_ROWS]), len(result.rows)) if result else (None, 0)
