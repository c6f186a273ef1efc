"""Agent mode: plan, ask several questions in turn, each informed by the last, and report on them."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any
from zoneinfo import ZoneInfo

from core.answers.agent.report import Finding, listing, report, write_findings
from core.answers.analyst import Analyst
from core.answers.outcome import Confidence, Outcome, Request, Status
from core.errors import AskwellError, OverLimit, Unavailable
from core.llm import Budget, Turn
from core.settings import Settings
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.row_access import PARTIAL
from core.spaces.uploads import upload_note
from core.spaces.words import words

PLANNER = "You are a data analyst. You look into things by asking simple questions of these tables, in words, not SQL."
PLAN = """\
To look into: {question}
List up to {steps} such questions, one a line, in its language. Each must stand alone and name its period. \
First measure the thing itself, then break it down to find where it comes from."""
NEXT = """\
To look into: {question}
Found so far:
{findings}
Still planned: {planned}
Reply with the one question to ask next, which may go deeper than the plan, or with DONE if that is enough."""
# About other data, so that it shows the form and suggests no answer.
EXAMPLE: list[Turn] = [
    {"role": "user", "content": PLAN.format(question="Why did late flights rise in October?", steps=3)},
    {
        "role": "assistant",
        "content": "1. How many late flights were there in each of the last 12 months?\n"
        "2. How many late flights were there in October, by cause?\n"
        "3. How many late flights were there in October, by airport?",
    },
]
STOPPED = "I was stopped."
KEPT_ROWS = 100
# What the report needs, kept back from the steps.
REPORT_TOKENS = 4000
REPORT_SHARE = 0.25


@dataclass(frozen=True)
class Research:
    plan: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    doing: str = "Planning"


class Researcher:
    def __init__(self, settings: Settings, datasets: Datasets, analyst: Analyst, clock: Callable[[], float]) -> None:
        self._settings, self._datasets, self._analyst, self._clock = settings, datasets, analyst, clock

    def budget(self, space: Space) -> Budget:
        return Budget(self._settings.askwell_research_tokens, space.spec)

    async def investigate(
        self,
        space: Space,
        request: Request,
        budget: Budget,
        on_step: Callable[[Research], Awaitable[None]],
        so_far: Research | None = None,
        told_to_stop: Callable[[], Awaitable[None]] | None = None,
    ) -> Outcome:
        """However it ends, what was found by then is reported."""
        research, seconds = so_far or Research(), self._settings.askwell_research_timeout

        async def advance(state: Research) -> None:
            nonlocal research
            research = state
            await on_step(state)

        limit, budget.limit = budget.limit, budget.limit - min(REPORT_TOKENS, budget.limit // 4)
        stop = asyncio.ensure_future(told_to_stop() if told_to_stop else asyncio.Future())
        try:
            try:
                steps = self._steps(space, request, budget, research, advance)
                ended = await _within(steps, seconds * (1 - REPORT_SHARE), budget, stop)
            except AskwellError as error:
                ended = str(error)
            if ended is None:
                ended = STOPPED if stop.done() else f"I stopped at the limit of {seconds:g} seconds."
                if not budget.calls and not stop.done():
                    budget.outage = Unavailable("The model did not reply in time.")
            if not any(finding.outcome.result for finding in research.findings):
                cause = ended or " ".join(finding.outcome.text for finding in research.findings[-1:])
                return Outcome(Status.FAILED, f"I found nothing to report. {cause}".strip())
            budget.limit, text = limit, None
            if space.spec.share_data_with_model and not stop.done():
                await advance(replace(research, doing="Writing the report"))
                writing = report(self._analyst.model, budget, request.all_asked, research.findings)
                text = await _within(writing, seconds * REPORT_SHARE, budget, stop)
        finally:
            stop.cancel()
        partial = (note for each in research.findings for note in each.outcome.notes if note.startswith(PARTIAL))
        read = tuple(dict.fromkeys(name for each in research.findings for name in each.outcome.uploads))
        doubts = [f"[{n}] {doubt}" for n, each in enumerate(research.findings, 1) for doubt in each.outcome.doubts]
        return Outcome(
            Status.ANSWERED,
            text or listing(research.findings),
            confidence=Confidence.UNSURE if doubts else Confidence.CHECKED,
            doubts=tuple(doubts),
            notes=(
                *[f"{ended} This is what I had found by then."] * bool(ended),
                *dict.fromkeys(partial),
                *upload_note(read, space),
            ),
            uploads=read,
            reads=reduce(or_, (each.outcome.reads for each in research.findings)),
        )

    async def _steps(
        self,
        space: Space,
        request: Request,
        budget: Budget,
        research: Research,
        advance: Callable[[Research], Awaitable[None]],
    ) -> str:
        """Returns why it ended early, if it did."""
        most, question = self._settings.askwell_research_steps, request.all_asked
        opening = await self._opening(space, request)
        if not research.plan:
            plan = await self._questions(opening, PLAN.format(question=question, steps=most), budget)
            research = replace(research, plan=tuple(plan or [request.question])[:most])
        while True:
            asked = {tuple(words(finding.question)) for finding in research.findings}
            planned = [step for step in research.plan if tuple(words(step)) not in asked]
            if len(research.findings) >= most:
                return f"I stopped at the limit of {most} queries." if planned else ""
            if research.findings and space.spec.share_data_with_model:
                findings, later = write_findings(research.findings), "; ".join(planned) or "nothing"
                proposed = await self._questions(
                    opening, NEXT.format(question=question, findings=findings, planned=later), budget
                )
                if proposed is None and any(finding.outcome.result for finding in research.findings):
                    return ""
                planned[:0] = [step for step in (proposed or [])[:1] if tuple(words(step)) not in asked]
            if not planned:
                return ""
            await advance(research := replace(research, doing=planned[0]))
            outcome = await self._analyst.answer(space, Request(planned[0]), budget, lambda _: None)
            if budget.outage:
                raise budget.outage
            if outcome.status is Status.FAILED and budget.limit - budget.tokens < self._settings.askwell_prompt_tokens:
                raise OverLimit(f"I stopped at the budget of {self._settings.askwell_research_tokens:,} tokens.")
            finding = Finding.of(planned[0], outcome, await self._datasets.of(space), KEPT_ROWS)
            await advance(research := replace(research, findings=(*research.findings, finding), doing="Thinking"))

    async def _opening(self, space: Space, request: Request) -> list[Turn]:
        context = await self._analyst.context(await self._datasets.of(space))
        # Without the examples, whose SQL a planner would be tempted to copy.
        about = context.write(request.all_asked, "", (), self._settings.askwell_prompt_tokens // 2)[0]
        today = datetime.fromtimestamp(self._clock(), ZoneInfo(space.spec.timezone)).date()
        schema = about.partition("## Verified examples")[0].strip()
        return [{"role": "system", "content": f"{PLANNER}\n\n{schema}\n\nToday is {today}."}, *EXAMPLE]

    async def _questions(self, opening: list[Turn], task: str, budget: Budget) -> list[str] | None:
        """None when the model says that it is done."""
        turns: list[Turn] = [*opening, {"role": "user", "content": task}]
        try:
            reply = await self._analyst.model.complete(turns, budget, 250)
        except OverLimit:
            raise OverLimit(f"I stopped at the budget of {self._settings.askwell_research_tokens:,} tokens.") from None
        if re.match(r"\W*DONE\b", reply.text):
            return None
        lines = re.sub(r"```.*?(```|\Z)", "", reply.text, flags=re.DOTALL).splitlines()[: -1 if reply.cut_off else None]
        listed = (re.match(r"\s*(\d+[.)]|[-*•])?[\s*]*(?:\w+:\s+)?(.{8,300}?)[\s*]*$", line) for line in lines)
        found = [line[2] for line in listed if line and (line[1] or line[2].endswith(("?", "？")))]
        return [step for step in dict.fromkeys(found) if not re.search(r"\b(SELECT|FROM)\b|:$", step)]


async def _within(
    work: Coroutine[Any, Any, str | None], seconds: float, budget: Budget, stop: asyncio.Future[None]
) -> str | None:
    """None when stopped or out of time. Waiting for a turn at the model does not count."""
    task, deadline = asyncio.create_task(work), time.monotonic() + seconds - budget.waited
    try:
        while not task.done() and not stop.done() and (left := deadline + budget.waited - time.monotonic()) > 0:
            either: list[asyncio.Future[Any]] = [task, stop]
            await asyncio.wait(either, timeout=left, return_when=asyncio.FIRST_COMPLETED)
        return task.result() if task.done() else None
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
