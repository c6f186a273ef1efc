"""One benchmark question, asked through the live pipeline and graded."""

import asyncio
import time
from dataclasses import dataclass, field, replace

from core.answers.agent.findings import Research
from core.answers.agent.report import write_findings
from core.answers.outcome import Outcome, Request, Status
from core.answers.pipeline import Pipeline
from core.answers.verified import bind, match_example
from core.answers.work import Observer, Work
from core.benchmarks.differences import differences
from core.benchmarks.grading import Grade, GradeResult, QueryRun, fingerprint, grade
from core.benchmarks.judge import judge
from core.benchmarks.spelling import canonical
from core.benchmarks.truth import read_truth
from core.errors import FailureCode, OverLimit, QueryError, Unavailable
from core.llm import PromptRejected
from core.settings import Settings
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.row_access import closed_rows_note, filtered_tables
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


class _KeepsResearch(Observer):
    """Keeps what agent mode has found, to show beside its report."""

    research = Research()

    async def research_advanced(self, research: Research) -> None:
        self.research = research


@dataclass
class Examiner:
    """Asks a benchmark question as a person would, and grades the answer."""

    settings: Settings
    datasets: Datasets
    pipeline: Pipeline
    # Each holds two whole results in memory.
    _grading: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(4))
    # The first question parses every example, and the others wait for what it leaves in the cache.
    _spelling: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def examine(self, space: Space, model: str | None, mode: str, question: str, truth: str) -> Graded:
        """Raises Unavailable when the model or the data is out, which says nothing about the space."""
        if unreadable := (await self.datasets.of(space)).unreadable:
            raise Unavailable(f"These tables cannot be read: {', '.join(unreadable)}. `askwell doctor` says why.")
        if mode == "agent":
            return await self._examine_report(space, model, question, truth)
        for _ in range(TRIES_AT_A_LIMIT):
            graded = await self._examine_result(space, model, question, truth)
            if not graded.met_limit:
                break
        return graded

    async def _ask(self, work: Work) -> tuple[Outcome, float]:
        """The outcome, and the seconds that it took apart from queuing for the model."""
        began = time.monotonic()
        outcome = await self.pipeline.answer(work)
        if outcome.failure and outcome.failure.is_outage:
            error = PromptRejected if outcome.failed_with(FailureCode.PROMPT_REJECTED) else Unavailable
            raise error(outcome.failure.message)
        return outcome, time.monotonic() - began - work.session.seconds_queued

    async def _examine_result(self, space: Space, model_name: str | None, question: str, truth_sql: str) -> Graded:
        work = self.pipeline.begin(None, space, Request(question), model_name=model_name)
        outcome, seconds = await self._ask(work)
        dataset = await self.datasets.of(space)
        async with self._grading:
            model = await _as_attempt(outcome, dataset)
            truth = await _truth(truth_sql, dataset)
            verdict = await asyncio.to_thread(grade, truth, model)
            pair = await asyncio.to_thread(_fingerprint, truth, model)
        filtered = filtered_tables(truth.query, dataset.grant, space.visibility) if truth.query else []
        if closed := closed_rows_note(filtered, space.visibility):
            verdict = GradeResult(Grade.REVIEW, closed)  # Over no rows, any two counts agree.
        differs = verdict.grade is not Grade.GOOD or verdict.order_differs
        stopped_at_limit = not outcome.result and outcome.failed_with(FailureCode.OVER_LIMIT)
        return Graded(
            verdict,
            Shown(*_excerpt(truth.result), *_excerpt(model.result), "" if model.result else outcome.text),
            seconds,
            work.session.budget.tokens,
            outcome.sql,
            await self._is_example(question, dataset),
            pair,
            differences(truth.query, model.query) if differs and truth.query and model.query else (),
            met_limit=stopped_at_limit or truth.met_limit or model.met_limit,
        )

    async def _examine_report(self, space: Space, model_name: str | None, question: str, note: str) -> Graded:
        steps = _KeepsResearch()
        work = self.pipeline.begin(
            None, space, Request(question), observer=steps, research=Research(), model_name=model_name
        )
        outcome, seconds = await self._ask(work)
        if outcome.status is not Status.ANSWERED:
            verdict = GradeResult(Grade.BAD, f"There is no report. {outcome.text}", "There is no report.")
        elif not space.spec.share_data_with_model:
            verdict = GradeResult(Grade.REVIEW, "This space shows no data to a model, so no judge can read the report.")
        else:
            judge_name = self.settings.askwell_judge_model
            session = self.pipeline.model.session(space.spec, model_name=judge_name, background=True)
            verdict = await judge(session, question, note, outcome.text)

        findings = steps.research.findings
        text = "\n\n".join([outcome.text, *outcome.notes, write_findings(findings)]).rstrip()
        queries = [
            f"-- [{number}] {finding.question}\n{finding.outcome.sql}"
            for number, finding in enumerate(findings, 1)
            if finding.outcome.sql
        ]
        return Graded(verdict, Shown(text=text), seconds, work.session.budget.tokens, "\n\n".join(queries) or None)

    async def _is_example(self, question: str, dataset: Dataset) -> bool:
        """Any wording of a saved example, or its very SQL, is in the prompt for all the other wordings too."""
        benchmark = next((each for each in dataset.spec.benchmarks if question in each.wordings), None)
        if benchmark is None:
            return False
        async with self._spelling:
            if await asyncio.to_thread(_is_saved, benchmark.sql, dataset):
                return True
        return any([await match_example(wording, dataset) for wording in benchmark.wordings])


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
