"""One benchmark question, asked through the live pipeline and graded."""

import asyncio
import time
from dataclasses import dataclass, field, replace

from core.answers.agent.report import write_findings
from core.answers.agent.research import Research, Researcher
from core.answers.analyst import Analyst
from core.answers.outcome import Outcome, Request, Status
from core.answers.verified import bind, match_example
from core.benchmarks.differences import differences
from core.benchmarks.grading import Grade, GradeResult, QueryRun, fingerprint, grade
from core.benchmarks.judge import judge
from core.benchmarks.spelling import canonical
from core.benchmarks.truth import read_truth
from core.errors import OverLimit, QueryError, Unavailable
from core.llm import Budget
from core.settings import Settings
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.row_access import row_notes
from core.sql.grant import Checked
from core.sql.results import Result

GRADED_ROWS = 1_000_000
SHOWN_ROWS = 20
TRIES_AT_A_LIMIT = 2  # A lock that stopped a query has often gone by the second.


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
    verdict: GradeResult
    shown: Shown
    seconds: float
    tokens: int
    sql: str | None = None
    is_example: bool = False
    fingerprint: str | None = None
    differences: tuple[str, ...] = ()
    met_limit: bool = False  # a query was stopped at a limit, so asking again may give another grade


@dataclass
class Examiner:
    settings: Settings
    datasets: Datasets
    analyst: Analyst
    researcher: Researcher
    # Each holds two whole results in memory.
    _grading: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(4))
    # The first question parses every example, and the others wait for what it leaves in the cache.
    _spelling: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def examine(self, space: Space, model: str | None, mode: str, question: str, truth: str) -> Graded:
        """Raises Unavailable when the model or the data is out, which says nothing about the space."""
        if unreadable := (await self.datasets.of(space)).unreadable:
            raise Unavailable(f"These tables cannot be read: {', '.join(unreadable)}. `askwell doctor` says why.")
        if mode == "agent":
            return await self._agent(space, question, truth, _in_background(self.researcher.budget(space), model))
        for _ in range(TRIES_AT_A_LIMIT):
            budget = _in_background(self.analyst.model.budget(space.spec), model)
            graded = await self._chat(space, question, truth, budget)
            if not graded.met_limit:
                break
        return graded

    async def _chat(self, space: Space, question: str, truth_sql: str, budget: Budget) -> Graded:
        began = time.monotonic()
        outcome = await self.analyst.answer(space, Request(question), budget, lambda _: None)
        seconds = time.monotonic() - began - budget.waited
        if budget.outage:
            raise budget.outage
        dataset = await self.datasets.of(space)
        async with self._grading:
            model, truth = await _as_attempt(outcome, dataset), await _truth(truth_sql, dataset)
            verdict = await asyncio.to_thread(grade, truth, model)
            pair = await asyncio.to_thread(_fingerprint, truth, model)
        if truth.query and (closed := row_notes(truth.query, dataset.grant, space.visibility)[0]):
            verdict = GradeResult(Grade.REVIEW, closed[0])  # Over no rows, any two counts agree.
        differs = verdict.grade is not Grade.GOOD or verdict.order_differs
        return Graded(
            verdict,
            Shown(*_excerpt(truth.result), *_excerpt(model.result), "" if model.result else outcome.text),
            seconds,
            budget.tokens,
            outcome.sql,
            await self._is_example(question, dataset),
            pair,
            differences(truth.query, model.query) if differs and truth.query and model.query else (),
            met_limit=budget.met_limit or truth.met_limit or model.met_limit,
        )

    async def _agent(self, space: Space, question: str, note: str, budget: Budget) -> Graded:
        began, queries, found = time.monotonic(), list[str](), list[str]()

        async def note_step(research: Research) -> None:
            found[:] = [write_findings(research.findings)]
            numbered = enumerate(research.findings, 1)
            queries[:] = [f"-- [{n}] {each.question}\n{each.outcome.sql}" for n, each in numbered if each.outcome.sql]

        outcome = await self.researcher.investigate(space, Request(question), budget, note_step)
        seconds, tokens = time.monotonic() - began - budget.waited, budget.tokens
        if budget.outage:
            raise budget.outage
        if outcome.status is not Status.ANSWERED:
            verdict = GradeResult(Grade.BAD, f"There is no report. {outcome.text}", "There is no report.")
        elif not space.spec.share_data_with_model:
            verdict = GradeResult(Grade.REVIEW, "This space shows no data to a model, so no judge can read the report.")
        else:
            judging = _in_background(self.analyst.model.budget(space.spec), self.settings.askwell_judge_model)
            verdict = await judge(self.analyst.model, judging, question, note, outcome.text)
        return Graded(
            verdict,
            Shown(text="\n\n".join([outcome.text, *outcome.notes, *found])),
            seconds,
            tokens,
            "\n\n".join(queries) or None,
        )

    async def _is_example(self, question: str, dataset: Dataset) -> bool:
        """Any wording of a saved example, or its very SQL, is in the prompt for all the other wordings too."""
        benchmark = next((each for each in dataset.spec.benchmarks if question in each.wordings), None)
        if benchmark is None:
            return False
        async with self._spelling:
            if await asyncio.to_thread(_is_saved, benchmark.sql, dataset):
                return True
        return any([await match_example(wording, dataset) for wording in benchmark.wordings])


def _in_background(budget: Budget, model: str | None) -> Budget:
    return replace(budget, model=model, background=True)


def _is_saved(sql: str, dataset: Dataset) -> bool:
    dialect = dataset.grant.dialect
    return canonical(sql, dialect) in (canonical(example.sql, dialect) for example in dataset.spec.examples)


async def _truth(sql: str, dataset: Dataset) -> QueryRun:
    try:
        return await _attempt(await read_truth(sql, dataset), dataset) if sql else QueryRun()
    except QueryError as error:
        return QueryRun(error=str(error))
    except OverLimit as error:  # Looking up the value of a verified query's parameter is a query too.
        return QueryRun(error=str(error), met_limit=True)


async def _as_attempt(outcome: Outcome, dataset: Dataset) -> QueryRun:
    if not outcome.query or not outcome.result:
        return QueryRun(error=outcome.text if outcome.status is Status.FAILED else "")
    query = dataset.check(outcome.query.sql, bind(outcome.query, dataset))
    return await _attempt(query, dataset) if outcome.result.truncated else QueryRun(query, outcome.result)


async def _attempt(query: Checked, dataset: Dataset) -> QueryRun:
    try:
        return QueryRun(query, await dataset.run(query, GRADED_ROWS))
    except (QueryError, OverLimit) as error:
        return QueryRun(query, error=str(error), met_limit=isinstance(error, OverLimit))


def _fingerprint(truth: QueryRun, model: QueryRun) -> str | None:
    """With no truth, a person's verdict holds for as long as the model's result stays the same."""
    if model.result is None or model.result.truncated or truth.error:
        return None
    return fingerprint(truth.result or Result((), ()), model.result)


def _excerpt(result: Result | None) -> tuple[Result | None, int]:
    return (replace(result, rows=result.rows[:SHOWN_ROWS]), len(result.rows)) if result else (None, 0)
