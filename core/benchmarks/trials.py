"""Asks one benchmark question through the live pipeline, and grades the answer."""

import asyncio
import time
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from core.answers.agent.findings import Research
from core.answers.agent.report import write_findings
from core.answers.outcome import Outcome, Request, Status
from core.answers.pipeline import Pipeline
from core.answers.verified import bind, match_example
from core.answers.work import Observer, Work
from core.benchmarks.differences import Difference, differences
from core.benchmarks.grades import Caveat, Grade, GradeCode, GradeResult
from core.benchmarks.grading import QueryRun, fingerprint, grade
from core.benchmarks.judge import judge
from core.benchmarks.same_sql import is_same_sql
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
EXCERPT_ROWS = 20
TRIES_AT_A_LIMIT = 2  # A lock that stopped a query has often gone by the second.
MOST_GRADED_AT_ONCE = 4  # Each holds two whole results in memory.


@dataclass(frozen=True)
class TrialExcerpt:
    """What a person needs to check a grade: the first rows of both results. The field names are stored."""

    truth: Result | None = None
    truth_rows: int = 0  # In the whole result.
    model: Result | None = None
    model_rows: int = 0
    text: str = ""  # The answer, if it has no result.

    @classmethod
    def of(cls, truth: Result | None, model: Result | None, answer_text: str) -> "TrialExcerpt":
        return cls(
            truth=_first_rows(truth),
            truth_rows=len(truth.rows) if truth else 0,
            model=_first_rows(model),
            model_rows=len(model.rows) if model else 0,
            text="" if model else answer_text,
        )

    def stored(self) -> str:
        return _EXCERPT_JSON.dump_json(self).decode()

    @staticmethod
    def load(stored: str) -> "TrialExcerpt":
        return _EXCERPT_JSON.validate_json(stored)


_EXCERPT_JSON = TypeAdapter(TrialExcerpt)


@dataclass(frozen=True)
class GradedAnswer:
    """An answer to a benchmark question, with its grade and its cost."""

    verdict: GradeResult
    excerpt: TrialExcerpt = field(default_factory=TrialExcerpt)
    seconds: float = 0
    tokens: int = 0
    sql: str | None = None
    is_example: bool = False  # A saved example gives the answer away.
    fingerprint: str | None = None
    differences: tuple[Difference, ...] = ()
    met_limit: bool = False  # A query was stopped at a limit, so asking again may give another grade.
    request: str | None = None  # The request for measures that `sql` was compiled from.

    @property
    def is_good(self) -> bool:
        return self.verdict.grade is Grade.GOOD


class _ResearchKeeper(Observer):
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
    _grading_slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MOST_GRADED_AT_ONCE))
    # The first question parses every example, and the others wait for what it leaves in the cache.
    _parsing_examples: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def examine(self, space: Space, model_name: str | None, mode: str, question: str, truth: str) -> GradedAnswer:
        """Ask and grade. `truth` is SQL in chat mode, and the evaluation note in agent mode.

        Raises Unavailable when the model or the data is out, since that says nothing about the space.
        """
        if unreadable := (await self.datasets.of(space)).unreadable:
            raise Unavailable(f"These tables cannot be read: {', '.join(unreadable)}. `askwell doctor` says why.")
        if mode == "agent":
            return await self._examine_report(space, model_name, question, truth)
        for _ in range(TRIES_AT_A_LIMIT):
            graded = await self._examine_result(space, model_name, question, truth)
            if not graded.met_limit:
                break
        return graded

    async def _ask(self, work: Work) -> tuple[Outcome, float]:
        """Get the outcome, and the seconds that it took apart from queuing for the model."""
        began = time.monotonic()
        outcome = await self.pipeline.answer(work)
        if outcome.failure and outcome.failure.is_outage:
            error = PromptRejected if outcome.failed_with(FailureCode.PROMPT_REJECTED) else Unavailable
            raise error(outcome.failure.message)
        return outcome, time.monotonic() - began - work.session.seconds_queued

    async def _examine_result(
        self, space: Space, model_name: str | None, question: str, truth_sql: str
    ) -> GradedAnswer:
        work = self.pipeline.begin(None, space, Request(question), model_name=model_name)
        outcome, seconds = await self._ask(work)
        dataset = await self.datasets.of(space)
        async with self._grading_slots:
            model = await _whole_answer(outcome, dataset)
            truth = await _run_truth(truth_sql, dataset)
            verdict = await asyncio.to_thread(grade, truth, model, space.spec.benchmark_accepts)
            results_fingerprint = await asyncio.to_thread(_fingerprint_of, truth, model)
        verdict = _grade_if_rows_closed(truth, space, dataset) or verdict
        answer_met_limit = not outcome.result and outcome.failed_with(FailureCode.OVER_LIMIT)
        return GradedAnswer(
            verdict=verdict,
            excerpt=TrialExcerpt.of(truth.result, model.result, outcome.text),
            seconds=seconds,
            tokens=work.session.budget.tokens,
            sql=outcome.sql,
            request=outcome.sql_to_save if outcome.is_from_measures else None,
            is_example=await self._is_example(question, dataset),
            fingerprint=results_fingerprint,
            differences=_differences_worth_telling(verdict, truth, model),
            met_limit=answer_met_limit or truth.met_limit or model.met_limit,
        )

    async def _examine_report(self, space: Space, model_name: str | None, question: str, note: str) -> GradedAnswer:
        keeper = _ResearchKeeper()
        work = self.pipeline.begin(
            None, space, Request(question), observer=keeper, research=Research(), model_name=model_name
        )
        outcome, seconds = await self._ask(work)
        verdict = await self._grade_report(space, question, note, outcome)

        findings = keeper.research.findings
        text = "\n\n".join([outcome.text, *outcome.notes, write_findings(findings)]).rstrip()
        queries = [
            f"-- [{number}] {finding.question}\n{finding.outcome.sql}"
            for number, finding in enumerate(findings, 1)
            if finding.outcome.sql
        ]
        sql = "\n\n".join(queries) or None
        return GradedAnswer(verdict, TrialExcerpt(text=text), seconds, work.session.budget.tokens, sql)

    async def _grade_report(self, space: Space, question: str, note: str, outcome: Outcome) -> GradeResult:
        if outcome.status is not Status.ANSWERED:
            brief = "There is no report."
            return GradeResult(Grade.BAD, GradeCode.NO_REPORT, f"{brief} {outcome.text}", brief)
        if not space.spec.share_data_with_model:
            reason = "This space shows no data to a model, so no judge can read the report."
            return GradeResult(Grade.REVIEW, GradeCode.DATA_NOT_SHARED, reason)
        judge_name = self.settings.askwell_judge_model
        session = self.pipeline.model.session(space.spec, model_name=judge_name, background=True)
        return await judge(session, question, note, outcome.text)

    async def _is_example(self, question: str, dataset: Dataset) -> bool:
        """Whether a saved example has the benchmark's SQL or any of its wordings, and so gives the answer away."""
        benchmark = next((each for each in dataset.spec.benchmarks if question in each.wordings), None)
        if benchmark is None:
            return False
        async with self._parsing_examples:
            if await asyncio.to_thread(_is_sql_of_an_example, benchmark.sql, dataset):
                return True
        return any([await match_example(wording, dataset) for wording in benchmark.wordings])


def _is_sql_of_an_example(sql: str, dataset: Dataset) -> bool:
    return any(is_same_sql(sql, example.sql, dataset) for example in dataset.spec.examples)


async def _run_truth(sql: str, dataset: Dataset) -> QueryRun:
    if not sql:
        return QueryRun()
    try:
        query = await read_truth(sql, dataset)
    except QueryError as error:
        return QueryRun(error=str(error))
    except OverLimit as error:  # Looking up the value of a verified query's parameter is a query too.
        return QueryRun(error=str(error), met_limit=True)
    return await _run_for_grading(query, dataset)


async def _whole_answer(outcome: Outcome, dataset: Dataset) -> QueryRun:
    """The answer's query and result. The query is run again if the answer holds only its first rows."""
    if not outcome.query or not outcome.result:
        return QueryRun(error=outcome.text if outcome.status is Status.FAILED else "")
    query = dataset.check(outcome.query.sql, bind(outcome.query, dataset))
    if outcome.result.truncated:
        return await _run_for_grading(query, dataset)
    return QueryRun(query, outcome.result)


async def _run_for_grading(query: Checked, dataset: Dataset) -> QueryRun:
    try:
        return QueryRun(query, await dataset.run(query, GRADED_ROWS))
    except (QueryError, OverLimit) as error:
        return QueryRun(query, error=str(error), met_limit=isinstance(error, OverLimit))


def _grade_if_rows_closed(truth: QueryRun, space: Space, dataset: Dataset) -> GradeResult | None:
    """Ask for review if row rules leave the truth no rows to read, since over no rows any two counts agree."""
    filtered = filtered_tables(truth.query, dataset.grant, space.visibility) if truth.query else []
    if note := closed_rows_note(filtered, space.visibility):
        return GradeResult(Grade.REVIEW, GradeCode.ROWS_CLOSED, note)
    return None


def _differences_worth_telling(verdict: GradeResult, truth: QueryRun, model: QueryRun) -> tuple[Difference, ...]:
    if not truth.query or not model.query:
        return ()
    if verdict.grade is Grade.GOOD and verdict.caveat is not Caveat.OTHER_ORDER:
        return ()
    return differences(truth.query, model.query)


def _fingerprint_of(truth: QueryRun, model: QueryRun) -> str | None:
    """Fingerprint the two results. With no truth, a person's grade holds while the model's result stays the same."""
    if model.result is None or model.result.truncated or truth.error:
        return None
    return fingerprint(truth.result or Result((), ()), model.result)


def _first_rows(result: Result | None) -> Result | None:
    return replace(result, rows=result.rows[:EXCERPT_ROWS]) if result else None
