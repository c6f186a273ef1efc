"""Starts, pauses, resumes and cancels benchmark runs.

Slack calls `start`, which queues a job for each trial. The command line and MCP call `prepare`, then `work_through`.
"""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from sqlalchemy import exists, select

from core.access import Action, Actor, Gate, Visibility
from core.benchmarks.evaluations import Evaluations, RunSubject
from core.benchmarks.run_records import RunRecords, run_message_key
from core.benchmarks.scores import SCHEDULER, RunStatus
from core.benchmarks.trial_runner import RunTrial, TrialRunner
from core.errors import BadInput, Conflict
from core.jobs.outbox import Destination, Outbox
from core.jobs.queue import Priority, Queue
from core.settings import Settings
from core.spaces.dataset import Space
from core.spaces.revisions import Spaces
from core.spaces.spec import Benchmark
from core.store.database import Store, Transaction
from core.store.tables import runs, trials

MOST_REPEATS = 10
ABANDONED_SECONDS = 1800  # With no result for this long, the process that was working through a run has died.
TRIALS_PER_MODEL_SLOT = 2  # So that the model stays busy while other trials run their queries.
INTERRUPTED = "It was interrupted."
HALTED = (RunStatus.PAUSED, RunStatus.FAILED)


@dataclass(frozen=True)
class RunPlan:
    """Which questions a run asks, how often, and of which model."""

    questions: Collection[str] = ()  # Main wordings or phrasings. All, when empty.
    repeat: int = 1
    model: str | None = None
    exactly: bool = False  # Without the other phrasings of a question that is named.

    def includes(self, benchmark: Benchmark, wording: str) -> bool:
        if not self.questions or wording in self.questions:
            return True
        return benchmark.question in self.questions and not self.exactly


@dataclass
class Runs:
    """Controls benchmark runs. `TrialRunner` asks their questions, and `Evaluations` shows what came of them."""

    settings: Settings
    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    records: RunRecords
    runner: TrialRunner
    evaluations: Evaluations

    async def start(self, actor: Actor, name: str, plan: RunPlan, channel: str | None = None) -> int:
        """Start a run in the background, with a message that shows its progress. Returns its id."""
        space = await self.spaces.open(actor, Action.BENCHMARK, name)
        destination = await self._destination(actor, space, channel)
        async with self.store.write() as transaction:
            id = await self._add(transaction, actor.id, space, plan, queued=True)
            await self.outbox.add(transaction, run_message_key(id), destination, RunSubject(run=id))
        return id

    async def start_scheduled(self, transaction: Transaction, space: Space) -> None:
        """Start a run of all questions in the background, with no message."""
        await self._add(transaction, SCHEDULER, space.restricted_to(Visibility()), RunPlan(), queued=True)

    async def prepare(
        self, actor: Actor, name: str, plan: RunPlan, only: Collection[str] = (), failed_in: int | None = None
    ) -> int:
        """Add a run to `work_through`, and return its id.

        It can keep to the questions that contain a text of `only`, and to those that were not good in run `failed_in`.
        """
        space = await self.spaces.open(actor, Action.BENCHMARK, name)
        if only or failed_in:
            questions = await self._choose_questions(actor, space, only, failed_in)
            plan = replace(plan, questions=questions, exactly=bool(failed_in))
        async with self.store.write() as transaction:
            return await self._add(transaction, actor.id, space, plan, queued=False)

    async def work_through(self, actor: Actor, id: int, on_graded: Callable[[], None] = lambda: None) -> None:
        """Run the waiting trials in this process, with no jobs, for as long as the actor may run benchmarks."""
        await self.evaluations.readable(actor, id)
        slots = asyncio.Semaphore(TRIALS_PER_MODEL_SLOT * self.settings.askwell_model_concurrency)

        async def run_in_turn(trial: int) -> None:
            async with slots:
                if await self.runner.run(trial, waiting_actor=actor):
                    on_graded()

        async with self.store.write() as transaction:
            await self._take_over(transaction, id)
            waiting = await self._trials_to_run(transaction, id)
        try:
            async with asyncio.TaskGroup() as group:
                for trial in waiting:
                    group.create_task(run_in_turn(trial))
        finally:
            await self.records.halt(id, RunStatus.PAUSED, INTERRUPTED)  # Does nothing to a run that has ended.

    async def pause(self, actor: Actor, id: int) -> None:
        await self._control(actor, id, RunStatus.PAUSED, only_from=[RunStatus.RUNNING])

    async def resume(self, actor: Actor, id: int) -> None:
        """Go on with a paused or failed run, in the background."""
        await self._control(actor, id, RunStatus.RUNNING, only_from=HALTED)

    async def cancel(self, actor: Actor, id: int) -> None:
        await self._control(actor, id, RunStatus.CANCELLED, only_from=[RunStatus.RUNNING, *HALTED])

    async def pause_abandoned(self) -> None:
        """Pause the runs whose process died while working through them, so that they can be resumed."""
        long_ago = self.store.now() - ABANDONED_SECONDS
        has_recent_result = exists().where(trials.c.run == runs.c.id, trials.c.finished_at > long_ago)
        abandoned = (
            select(runs.c.id)
            .filter_by(status=RunStatus.RUNNING, queued=False)
            .where(runs.c.started_at < long_ago, ~has_recent_result)
        )
        for run in await self.store.all(abandoned):
            await self.records.halt(run.id, RunStatus.PAUSED, INTERRUPTED)

    async def _destination(self, actor: Actor, space: Space, channel_id: str | None) -> Destination:
        """Where a run's message goes: to the channel if it is one of the space's, and else to the actor's DM."""
        channel = await self.gate.directory.channel(channel_id) if channel_id else None
        if channel and channel.joined and not channel.external:
            is_review_channel = await self.gate.refers_to(space.spec, space.spec.review_channel, channel)
            if is_review_channel or await self.gate.serves(space.spec, channel):
                return Destination(channel.id)
        return Destination(await self.gate.directory.dm(actor.id))

    async def _choose_questions(
        self, actor: Actor, space: Space, only: Collection[str], failed_in: int | None
    ) -> list[str]:
        if failed_in:
            await self.evaluations.run(actor, failed_in, space.name)  # Raises if it is another space's.
            wordings = (await self.evaluations.evaluation(actor, failed_in)).failed
        else:
            wordings = _all_wordings(space)
        if only:
            wordings = [each for each in wordings if any(text.casefold() in each.casefold() for text in only)]
        if not wordings:
            raise BadInput("That leaves no question to run.")
        return wordings

    async def _add(self, transaction: Transaction, author: str, space: Space, plan: RunPlan, *, queued: bool) -> int:
        """Store a run and its trials. If `queued`, jobs will run them."""
        if not 1 <= plan.repeat <= MOST_REPEATS:
            raise BadInput(f"A question can be repeated from 1 to {MOST_REPEATS} times.")
        planned = _planned_trials(space, plan)
        model = plan.model or self.settings.askwell_model
        added = await transaction.execute(
            runs.insert().returning(runs.c.id),
            space=space.name,
            revision=space.revision,
            author=author,
            status=RunStatus.RUNNING,
            model=model,
            queued=queued,
            visibility=space.visibility.stored(),
            is_experiment=model != self.settings.askwell_model,
            is_subset=bool(space.visibility.filters) or len(planned) < len(_all_wordings(space)),
            started_at=self.store.now(),
            created_at=self.store.now(),
        )
        id = int(added.scalar_one())
        rows = [trial | {"run": id} for trial in planned for _ in range(plan.repeat)]
        await transaction.connection.execute(trials.insert(), rows)
        if queued:
            await self._queue_trials(transaction, id)
        return id

    async def _take_over(self, transaction: Transaction, id: int) -> None:
        """Mark a run as going on in this process. Raises if it has ended, or jobs are running it."""
        takeable: list[RunStatus] = list(HALTED)
        has_no_jobs = (await transaction.execute(select(runs.c.id).filter_by(id=id, queued=False))).first()
        if has_no_jobs:
            takeable.append(RunStatus.RUNNING)
        was_taken = await self.records.change_status(
            transaction, id, RunStatus.RUNNING, only_from=takeable, queued=False, started_at=self.store.now()
        )
        if not was_taken:
            raise Conflict(f"Run {id} is finished, cancelled or going on in Slack, so it cannot be resumed.")

    async def _control(self, actor: Actor, id: int, status: RunStatus, only_from: Collection[RunStatus]) -> None:
        """Change a run's status at an actor's word."""
        run = await self.evaluations.run(actor, id)
        is_resuming = status is RunStatus.RUNNING
        columns = {"queued": True} if is_resuming else {}
        async with self.store.write() as transaction:
            if not await self.records.change_status(transaction, id, status, only_from, **columns):
                raise Conflict(f"Run {id} is {RunStatus.COMPLETED if run.is_whole else run.status}.")
            if is_resuming:
                await self._queue_trials(transaction, id)

    async def _trials_to_run(self, transaction: Transaction, id: int) -> list[int]:
        """The ids of the trials that have no grade. If all have one, the first, whose turn will complete the run."""
        query = select(trials.c.id, trials.c.grade).filter_by(run=id).order_by(trials.c.id)
        rows = (await transaction.execute(query)).all()
        return [row.id for row in rows if row.grade is None] or [rows[0].id]

    async def _queue_trials(self, transaction: Transaction, id: int) -> None:
        # A lane for each, so that after a quick pause and resume a trial's second job waits and finds it done.
        jobs = [(RunTrial(trial=trial), f"trial:{trial}") for trial in await self._trials_to_run(transaction, id)]
        await self.queue.add_many(transaction, jobs, Priority.BACKGROUND)


def _all_wordings(space: Space) -> list[str]:
    return [wording for benchmark in space.spec.benchmarks for wording in benchmark.wordings]


def _planned_trials(space: Space, plan: RunPlan) -> list[dict[str, str]]:
    """The columns of a trial for each wording in the plan. Raises if there is none."""
    planned = [
        {
            "benchmark": benchmark.question,
            "question": wording,
            "mode": benchmark.mode,
            "truth": benchmark.note if benchmark.mode == "agent" else benchmark.sql,
        }
        for benchmark in space.spec.benchmarks
        for wording in benchmark.wordings
        if plan.includes(benchmark, wording)
    ]
    if not planned:
        none = "no such" if plan.questions else "no"
        raise BadInput(
            f"{space.name} has {none} benchmark questions. "
            "Add some with /benchmark add, or under `benchmarks` in the space file."
        )
    return planned
