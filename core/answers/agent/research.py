"""Agent mode: plan, ask several questions in turn, each informed by the last, and report on them."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from core.answers.agent.findings import Research, ResearchFinding
from core.answers.agent.planning import Planner
from core.answers.agent.report import listing, write_report
from core.answers.outcome import Confidence, Doubt, Failure, Outcome, Status
from core.answers.work import Work
from core.errors import AskwellError, FailureCode, OverLimit
from core.settings import Settings
from core.spaces.dataset import Dataset
from core.spaces.row_access import partial_rows_note
from core.spaces.uploads import upload_note
from core.words import words

T = TypeVar("T")

# What the report needs is kept back from the steps: this share of the time, and of the tokens up to a cap.
REPORT_SHARE = 0.25
MOST_REPORT_TOKENS = 4000


class _CutShort(Exception):
    """Some work was stopped, or ran out of time."""


class Investigation:
    """One question, looked into with several. `ask` answers each of those as a question of its own."""

    def __init__(
        self, work: Work, dataset: Dataset, planner: Planner, ask: Callable[[str], Awaitable[Outcome]], limits: Settings
    ) -> None:
        self._work = work
        self._dataset = dataset
        self._planner = planner
        self._ask = ask
        self._limits = limits
        self._research = work.research or Research()
        self._report_failure: Failure | None = None

    async def run(self) -> Outcome:
        """However it ends, what was found by then is reported."""
        stop = asyncio.ensure_future(self._work.observer.wait_for_stop())
        try:
            ended_early = await self._take_steps_within_limits(stop)
            if not self._research.has_result:
                return self._nothing_found(ended_early)
            text = await self._write_report(stop)
        finally:
            stop.cancel()
        return self._outcome(text or listing(self._research.findings), ended_early)

    async def _take_steps_within_limits(self, stop: asyncio.Future[None]) -> Failure | None:
        """Returns why the steps ended early, if they did."""
        budget = self._work.session.budget
        seconds = self._limits.askwell_research_timeout
        for_report = min(MOST_REPORT_TOKENS, int(budget.limit * REPORT_SHARE))
        budget.limit -= for_report
        try:
            return await self._within(self._take_steps(), seconds * (1 - REPORT_SHARE), stop)
        except OverLimit:
            return self._out_of_tokens()
        except AskwellError as error:
            return Failure.of(error)
        except _CutShort:
            if stop.done():
                return Failure(FailureCode.STOPPED, "I was stopped.")
            # A model that has not replied once is out, rather than slow.
            code = FailureCode.OVER_LIMIT if budget.calls else FailureCode.UNAVAILABLE
            return Failure(code, f"I stopped at the limit of {seconds:g} seconds.")
        finally:
            budget.limit += for_report

    async def _take_steps(self) -> Failure | None:
        most = self._limits.askwell_research_steps
        if not self._research.plan:
            plan = await self._planner.plan(most) or [self._work.request.question]
            self._research = replace(self._research, plan=tuple(plan[:most]))

        while len(self._research.findings) < most:
            question = await self._next_question()
            if question is None:
                return None
            await self._advance(doing=question)
            outcome = await self._ask(question)
            if outcome.failure and outcome.failure.is_outage:
                return outcome.failure
            if outcome.status is Status.FAILED and self._work.session.budget.left < self._limits.askwell_prompt_tokens:
                return self._out_of_tokens()
            finding = ResearchFinding.of(question, outcome, self._dataset)
            await self._advance(findings=(*self._research.findings, finding), doing="Thinking")

        if self._not_yet_asked(self._research.plan):
            return Failure(FailureCode.OVER_LIMIT, f"I stopped at the limit of {most} queries.")
        return None

    async def _next_question(self) -> str | None:
        """The model's choice, once it may see what has been found, or else the next of the plan."""
        candidates = self._not_yet_asked(self._research.plan)
        if self._research.findings and self._work.shares_data:
            proposed = await self._planner.next_steps(self._research.findings, candidates)
            if proposed is None and self._research.has_result:
                return None
            if proposed:
                candidates = self._not_yet_asked((proposed[0], *candidates))
        return candidates[0] if candidates else None

    def _not_yet_asked(self, questions: tuple[str, ...]) -> list[str]:
        asked = [words(finding.question) for finding in self._research.findings]
        return [question for question in questions if words(question) not in asked]

    async def _write_report(self, stop: asyncio.Future[None]) -> str | None:
        if not self._work.shares_data or stop.done():
            return None
        await self._advance(doing="Writing the report")
        writing = write_report(
            self._work.session, self._work.request.all_asked, self._research.findings, self._dataset.spec.instructions
        )
        try:
            return await self._within(writing, self._limits.askwell_research_timeout * REPORT_SHARE, stop)
        except _CutShort:
            return None
        except AskwellError as error:
            self._report_failure = Failure.of(error)
            return None

    async def _advance(self, **changes: Any) -> None:
        self._research = replace(self._research, **changes)
        await self._work.observer.research_advanced(self._research)

    async def _within(self, work: Coroutine[Any, Any, T], seconds: float, stop: asyncio.Future[None]) -> T:
        """Await the work, unless it is stopped or runs out of time. Queuing for the model does not count."""
        session = self._work.session
        task = asyncio.create_task(work)
        deadline = time.monotonic() + seconds - session.seconds_queued
        try:
            while not task.done():
                left = deadline + session.seconds_queued - time.monotonic()
                if stop.done() or left <= 0:
                    raise _CutShort
                either: list[asyncio.Future[Any]] = [task, stop]
                await asyncio.wait(either, timeout=left, return_when=asyncio.FIRST_COMPLETED)
            return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    def _out_of_tokens(self) -> Failure:
        tokens = self._limits.askwell_research_tokens
        return Failure(FailureCode.OVER_LIMIT, f"I stopped at the budget of {tokens:,} tokens.")

    def _nothing_found(self, ended_early: Failure | None) -> Outcome:
        cause = ended_early
        if cause is None:
            last = self._research.findings[-1].outcome
            cause = last.failure or Failure(FailureCode.NOT_FOUND, last.text)
        return Outcome.failed(cause.code, f"I found nothing to report. {cause.message}".strip())

    def _outcome(self, text: str, ended_early: Failure | None) -> Outcome:
        outcomes = [finding.outcome for finding in self._research.findings]
        doubts = [
            Doubt(doubt.code, f"[{number}] {doubt.text}")
            for number, outcome in enumerate(outcomes, 1)
            for doubt in outcome.doubts
        ]
        uploads = tuple(dict.fromkeys(name for outcome in outcomes for name in outcome.uploads))
        tables = {table for outcome in outcomes for table in outcome.reads.columns}
        notes = [*partial_rows_note(tables, self._work.space.visibility), *upload_note(uploads, self._work.space)]
        if ended_early:
            notes.insert(0, f"{ended_early.message} This is what I had found by then.")
        return Outcome(
            Status.ANSWERED,
            text,
            confidence=Confidence.UNSURE if doubts else Confidence.CHECKED,
            doubts=tuple(doubts),
            notes=tuple(notes),
            uploads=uploads,
            reads=reduce(or_, (outcome.reads for outcome in outcomes)),
            failure=self._report_failure or ended_early,
        )
