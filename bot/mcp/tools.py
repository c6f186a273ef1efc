"""The tools. An assistant reads their docstrings and their parameters' descriptions."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from bot.documents import Document, answer_document, run_document
from bot.mcp import outline
from bot.mcp.bounds import bounded_answer, page, with_short_lists
from bot.phrases import utc_time
from bot.tasks import Tasks
from core.access import Action, Actor
from core.answers.outcome import Status
from core.benchmarks.runs import RunPlan
from core.engine import Engine
from core.errors import AskwellError
from core.measures.request import request_from
from core.spaces.dataset import MAX_ROWS

ROWS = 100
WAIT_SECONDS = 40  # Many clients give up on a call after a minute.

Tool = Callable[..., Coroutine[None, None, Document]]
MaxRows = Annotated[int, Field(ge=1, le=MAX_ROWS, description="The most rows to return. Fewer come if they are long.")]
Offset = Annotated[int, Field(ge=0, description="The next_offset of a reply that was truncated.")]
Names = Annotated[tuple[str, ...], Field(min_length=1, description="Measures, or arithmetic such as spend / orders.")]
By = Annotated[tuple[str, ...], Field(description="Dimensions, and at most one grain, as list_measures gives them.")]
Where = Annotated[tuple[str, ...], Field(description="SQL conditions, or names of filters. All must hold.")]
Period = Annotated[str | None, Field(description="Such as last month, year to date, Q1 2026 or last 6 weeks.")]
Day = Annotated[str | None, Field(description="As 2026-03-31, in place of the period. The day is included.")]
Compare = Annotated[Literal["previous", "year"] | None, Field(description="Against the period, or a year, before.")]
Rank = Annotated[int | None, Field(ge=1, le=99_999, description="Keep this many rows, and all that tie with the last.")]
Show = Annotated[tuple[str, ...], Field(description="share, running total, moving average N or moving total N.")]
ShareWhere = Annotated[str | None, Field(description="Adds the share of each measure that meets this condition.")]
Having = Annotated[tuple[str, ...], Field(description="Conditions on measures, such as revenue > 1000.")]
Via = Annotated[tuple[str, ...], Field(description="The columns to join through, where there are several ways.")]
Wait = Annotated[float, Field(ge=1, le=3600, description="How long to wait for the run to end before replying.")]


@dataclass
class Tools:
    """The tools, acting with one person's rights. `caveats` say why they may have fewer than in Slack."""

    engine: Engine
    actor: Actor
    tasks: Tasks
    caveats: tuple[str, ...]
    _runs: dict[int, asyncio.Task[None]] = field(default_factory=dict)

    @property
    def reading(self) -> list[Tool]:
        data: list[Tool] = [self.list_spaces, self.describe_space, self.ask, self.run_sql]
        data += [self.list_measures, self.run_measures]
        return [*data, self.list_benchmark_runs, self.get_benchmark_run]

    @property
    def changing(self) -> list[Tool]:
        return [self.run_benchmark, self.resume_benchmark_run, self.cancel_benchmark_run]

    async def list_spaces(self) -> Document:
        """List the spaces that you can use, with your role in each. SQL and benchmarks need edit or manage."""
        spaces = [
            {"name": space.name, "description": space.spec.description, "role": role.name.lower()}
            for space in await self.engine.spaces.all()
            if (role := await self.engine.spaces.role(self.actor, space))
        ]
        return {"user": self.actor.id, "spaces": spaces, "notes": self.caveats}

    async def describe_space(
        self,
        space: str,
        containing: Annotated[str, Field(description="Only tables whose name contains this.")] = "",
        offset: Offset = 0,
    ) -> Document:
        """Get a space's SQL dialect, and the tables, columns and joins that you can read.

        Editors also get its instructions and definitions: follow them when you write SQL.
        """
        dataset = await self.engine.questions.dataset(self.actor, space)
        role = await self.engine.spaces.role(self.actor, dataset.space)
        with_set_up = not offset and role is not None and role >= Action.READ_SPACE.role
        return {
            "dialect": dataset.grant.dialect,
            "timezone": dataset.spec.timezone,
            **(with_short_lists(outline.set_up(dataset)) if with_set_up else {}),
            **page("tables", outline.tables(dataset, containing), offset),
        }

    async def ask(
        self,
        context: Context,
        space: str,
        question: str,
        conversation: Annotated[str | None, Field(description="From an earlier answer, to follow up on it.")] = None,
        agent: Annotated[bool, Field(description="Look into it with several queries. It can take minutes.")] = False,
        summary: Annotated[bool, Field(description="Have the result put into prose. It is slower.")] = False,
        max_rows: MaxRows = ROWS,
    ) -> Document:
        """Ask a space a question in plain words, and get the SQL and its rows.

        With the status clarify, the text is a question back: answer it in the same conversation.
        """
        steps = count(1)

        def progress(step: str) -> None:
            self.tasks.start(context.report_progress(next(steps), message=step))

        answer, budget = await self.engine.questions.ask(
            self.actor, space, question, conversation_id=conversation, prose=summary, agent=agent, progress=progress
        )
        if answer.outcome.status is Status.FAILED:
            raise AskwellError(answer.outcome.text)
        return bounded_answer(answer_document(answer.outcome, answer.conversation, budget, answer.research), max_rows)

    async def run_sql(self, space: str, sql: str, max_rows: MaxRows = ROWS) -> Document:
        """Run one read-only query on the tables that describe_space lists, in the dialect that it gives."""
        return bounded_answer(answer_document(await self.engine.questions.run_sql(self.actor, space, sql)), max_rows)

    async def list_measures(
        self,
        space: str,
        containing: Annotated[str, Field(description="Only measures with this in a name or a synonym.")] = "",
        offset: Offset = 0,
    ) -> Document:
        """List a space's defined measures, each with what it can be broken down by, and its named filters."""
        catalog = (await self.engine.questions.dataset(self.actor, space)).measures
        once = {} if offset else with_short_lists(outline.terms(catalog))
        return once | page("measures", outline.measures(catalog, containing), offset)

    async def run_measures(
        self,
        space: str,
        measures: Names,
        by: By = (),
        where: Where = (),
        period: Period = None,
        first_day: Day = None,
        last_day: Day = None,
        compare: Compare = None,
        top: Rank = None,
        bottom: Rank = None,
        show: Show = (),
        share_where: ShareWhere = None,
        having: Having = (),
        via: Via = (),
        max_rows: MaxRows = ROWS,
    ) -> Document:
        """Work out measures exactly as the space defines them, with no model. `reading` says what was computed."""
        request = request_from(
            measures,
            by=by,
            where=where,
            period=period,
            first_day=first_day,
            last_day=last_day,
            compare=compare,
            top=top,
            bottom=bottom,
            show=show,
            share_where=share_where,
            having=having,
            via=via,
        )
        outcome = await self.engine.questions.run_measures(self.actor, space, request)
        return bounded_answer(answer_document(outcome), max_rows) | {"reading": outcome.reading}

    async def list_benchmark_runs(self, space: str) -> Document:
        """List a space's latest benchmark runs, the newest first."""
        runs = [
            {
                "id": run.id,
                "time": utc_time(run.created_at),
                "status": run.status,
                "accuracy": run.score.accuracy,
                "counts": asdict(run.score),
                "is_subset": run.is_subset,
                "revision": run.revision,
                "model": run.model,
                "author": run.author,
            }
            for run in await self.engine.benchmarks.evaluations.runs(self.actor, space)
        ]
        return {"runs": runs}

    async def get_benchmark_run(
        self,
        run: int,
        misses_only: Annotated[bool, Field(description="Leave out the results that are good.")] = False,
        offset: Offset = 0,
        wait_seconds: Wait = WAIT_SECONDS,
    ) -> Document:
        """Read a benchmark run: each question's grade, reason and SQL, and what was fixed or broke since the last.

        The accuracy is null until every question is asked and none awaits a person's review.
        """
        if task := self._runs.get(run):
            await asyncio.wait([task], timeout=wait_seconds)
            if task.done() and self._runs.get(run) is task:
                self._runs.pop(run).result()  # It may have been refused.
        document = run_document(await self.engine.benchmarks.evaluations.evaluation(self.actor, run))
        results = [each for each in document.pop("results") if not misses_only or each["grade"] != "good"]
        return with_short_lists(document) | page("results", results, offset)

    async def run_benchmark(
        self,
        space: str,
        only: Annotated[tuple[str, ...], Field(description="Only questions that contain one of these.")] = (),
        failed_in: Annotated[int | None, Field(description="Only questions that were not good in this run.")] = None,
        repeat: Annotated[int, Field(description="Ask each question this many times.")] = 1,
        model: Annotated[str | None, Field(description="Instead of the usual model.")] = None,
        wait_seconds: Wait = WAIT_SECONDS,
    ) -> Document:
        """Ask a space's benchmark questions, and grade the answers. Each question costs model tokens.

        If the status is still running, the run goes on: call get_benchmark_run, and do not start another.
        """
        run = await self.engine.benchmarks.runs.prepare(self.actor, space, RunPlan((), repeat, model), only, failed_in)
        return await self.resume_benchmark_run(run, wait_seconds)

    async def resume_benchmark_run(self, run: int, wait_seconds: Wait = WAIT_SECONDS) -> Document:
        """Go on with a benchmark run that is paused or has failed."""
        if run not in self._runs or self._runs[run].done():
            self._runs[run] = self.tasks.start(self.engine.benchmarks.runs.work_through(self.actor, run))
        return await self.get_benchmark_run(run, wait_seconds=wait_seconds)

    async def cancel_benchmark_run(self, run: int) -> Document:
        """Stop a benchmark run for good."""
        await self.engine.benchmarks.runs.cancel(self.actor, run)
        return {"id": run, "status": "cancelled"}
