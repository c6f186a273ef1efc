"""Starting, working through, pausing and finishing benchmark runs."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import bindparam, exists, select, update

from core.access import OPERATOR, Action, Actor, Gate, Visibility, acting
from core.benchmarks.evaluations import SHOWN, Evaluations, RunSubject
from core.benchmarks.grading import Grade, GradeResult
from core.benchmarks.scores import SCHEDULER, RunStatus
from core.benchmarks.trials import Examiner, Graded, Shown
from core.errors import BadInput, Conflict, NotAllowed, Unavailable, explain
from core.jobs.outbox import Destination, Outbox
from core.jobs.payloads import JobPayload
from core.jobs.queue import Job, Later, Priority, Queue
from core.llm import PromptRejected
from core.spaces.dataset import Space
from core.spaces.managers import Managers
from core.spaces.revisions import Spaces
from core.store.database import Record, Store, Transaction
from core.store.tables import evidence, runs, trials

MOST_REPEATS = 10
PROGRESS_SECONDS = 3
# With no result for this long, the process that was working through a run has died.
ABANDONED_SECONDS = 1800

_NEXT = (
    select(trials, runs.c.space, runs.c.revision, runs.c.model, runs.c.status, runs.c.author, runs.c.visibility)
    .join(runs)
    .where(trials.c.id == bindparam("trial"))
)
_GRADE = update(trials).where(trials.c.id == bindparam("trial"), trials.c.grade.is_(None)).returning(trials.c.id)
_COMPLETE = (
    update(runs)
    .where(runs.c.id == bindparam("this"), runs.c.status.in_([RunStatus.RUNNING, RunStatus.PAUSED]))
    .where(~exists().where(trials.c.run == runs.c.id, trials.c.grade.is_(None)))
    .values(status=RunStatus.COMPLETED, reason="")
    .returning(runs.c.author)
)


@dataclass(frozen=True)
class Plan:
    questions: Collection[str] = ()  # main wordings or phrasings; all when empty
    repeat: int = 1
    model: str | None = None
    exactly: bool = False  # without the other phrasings of a question that is named


class RunTrial(JobPayload):
    """Ask and grade one question of a run."""

    kind = "trial"
    trial: int


class ShowRunProgress(JobPayload):
    """Update a run's message."""

    kind = "run_progress"
    run: int


class ReportDrop(JobPayload):
    """Tell the managers if a scheduled run did worse than the last."""

    kind = "run_drop"
    run: int


@dataclass
class Runs:
    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    managers: Managers
    examiner: Examiner
    evaluations: Evaluations
    _pinned: dict[tuple[str, int], Space] = field(default_factory=dict)

    async def start(self, actor: Actor, name: str, plan: Plan, channel: str | None = None) -> int:
        """In the background, with a message in the channel if it is one of the space's, and else by DM."""
        space = await self.spaces.open(actor, Action.BENCHMARK, name)
        place = await self._place(actor, space, channel)
        async with self.store.write() as transaction:
            id = await self._add(transaction, actor.id, space, plan, queued=True)
            await self.outbox.add(transaction, f"run:{id}", place, RunSubject(run=id))
        return id

    async def prepare(
        self, actor: Actor, name: str, plan: Plan, only: Collection[str] = (), failed_in: int | None = None
    ) -> int:
        """A run to `work_through`. It can keep to questions that contain a text, or were not good in another run."""
        space = await self.spaces.open(actor, Action.BENCHMARK, name)
        if only or failed_in:
            wordings = [wording for each in space.spec.benchmarks for wording in each.wordings]
            if failed_in:
                await self.evaluations.run(actor, failed_in, name)
                wordings = (await self.evaluations.evaluation(actor, failed_in)).failed
            chosen = [each for each in wordings if any(text.casefold() in each.casefold() for text in only or [""])]
            if not chosen:
                raise BadInput("That leaves no question to run.")
            plan = replace(plan, questions=chosen, exactly=bool(failed_in))
        async with self.store.write() as transaction:
            return await self._add(transaction, actor.id, space, plan, queued=False)

    async def work_through(self, actor: Actor, id: int, on_graded: Callable[[], None] = lambda: None) -> None:
        """In this process, with no jobs, for as long as the actor may run benchmarks."""
        await self.evaluations.readable(actor, id)
        slots = asyncio.Semaphore(2 * self.examiner.settings.askwell_model_concurrency)

        async def one(trial: int) -> None:
            async with slots:
                if await self._try(trial, actor):
                    on_graded()

        async with self.store.write() as transaction:
            ours = (await transaction.execute(select(runs.c.id).filter_by(id=id, queued=False))).first()
            idle = [RunStatus.PAUSED, RunStatus.FAILED, *[RunStatus.RUNNING] * bool(ours)]
            if not await self._move(
                transaction, id, RunStatus.RUNNING, *idle, queued=False, started_at=self.store.now()
            ):
                raise Conflict(f"Run {id} is finished, cancelled or going on in Slack, so it cannot be resumed.")
            waiting = await self._waiting(transaction, id)
        try:
            async with asyncio.TaskGroup() as group:
                for trial in waiting:
                    group.create_task(one(trial))
        finally:
            await self._halt(id, RunStatus.PAUSED, "It was interrupted.")

    async def pause(self, actor: Actor, id: int) -> None:
        await self._control(actor, id, RunStatus.PAUSED, RunStatus.RUNNING)

    async def resume(self, actor: Actor, id: int) -> None:
        await self._control(actor, id, RunStatus.RUNNING, RunStatus.PAUSED, RunStatus.FAILED)

    async def cancel(self, actor: Actor, id: int) -> None:
        await self._control(actor, id, RunStatus.CANCELLED, RunStatus.RUNNING, RunStatus.PAUSED, RunStatus.FAILED)

    async def run_trial(self, job: Job[RunTrial]) -> None:
        await self._try(job.payload.trial, None)

    async def show_progress(self, job: Job[ShowRunProgress]) -> None:
        async with self.store.write() as transaction:
            await self.outbox.touch(transaction, f"run:{job.payload.run}", Priority.PROGRESS)

    async def start_scheduled(self, transaction: Transaction, space: Space) -> None:
        await self._add(transaction, SCHEDULER, space.restricted_to(Visibility()), Plan(), queued=True)

    async def pause_abandoned(self) -> None:
        long_ago = self.store.now() - ABANDONED_SECONDS
        recent = exists().where(trials.c.run == runs.c.id, trials.c.finished_at > long_ago)
        silent = (
            select(runs.c.id)
            .filter_by(status=RunStatus.RUNNING, queued=False)
            .where(runs.c.started_at < long_ago, ~recent)
        )
        for row in await self.store.all(silent):
            await self._halt(row.id, RunStatus.PAUSED, "It was interrupted.")

    async def _add(self, transaction: Transaction, author: str, space: Space, plan: Plan, *, queued: bool) -> int:
        if not 1 <= plan.repeat <= MOST_REPEATS:
            raise BadInput(f"A question can be repeated from 1 to {MOST_REPEATS} times.")
        chosen = [
            {"benchmark": each.question, "question": wording, "mode": each.mode}
            | {"truth": each.note if each.mode == "agent" else each.sql}
            for each in space.spec.benchmarks
            for wording in each.wordings
            if not plan.questions or wording in plan.questions or (each.question in plan.questions and not plan.exactly)
        ]
        if not chosen:
            raise BadInput(
                f"{space.name} has no {'such ' * bool(plan.questions)}benchmark questions. "
                "Add some with /benchmark add, or under `benchmarks` in the space file."
            )
        run = {"space": space.name, "revision": space.revision, "author": author, "status": RunStatus.RUNNING}
        run |= {"model": plan.model or self.examiner.settings.askwell_model, "queued": queued}
        run |= {"is_experiment": run["model"] != self.examiner.settings.askwell_model, "started_at": self.store.now()}
        run["visibility"] = space.visibility.stored()
        run["is_subset"] = bool(space.visibility.filters) or len(chosen) < sum(
            len(each.wordings) for each in space.spec.benchmarks
        )
        added = await transaction.execute(runs.insert().returning(runs.c.id), **run, created_at=self.store.now())
        id = int(added.scalar_one())
        await transaction.connection.execute(
            trials.insert(), [row | {"run": id} for row in chosen for _ in range(plan.repeat)]
        )
        if queued:
            await self._enqueue(transaction, id)
        return id

    async def _try(self, trial: int, runner: Actor | None) -> bool:
        """Says whether it was graded just now. A job has no runner."""
        row = await self.store.first(_NEXT, trial=trial)
        if row is None or row.status != RunStatus.RUNNING:
            return False
        try:
            graded = await self._while_running(row, await self._space(row, runner)) if row.grade is None else None
            if graded:
                await self._record(row, graded)
        except Later:
            raise
        except Exception as error:
            status = RunStatus.PAUSED if isinstance(error, Unavailable) and not runner else RunStatus.FAILED
            await self._halt(row.run, status, explain(error))
            return False
        # Apart from the grade's own commit, or two last trials could each see the other still waiting.
        async with self.store.write() as transaction:
            if await transaction.connection.scalar(_COMPLETE, {"this": row.run}) is None:
                key = f"progress:{row.run}"
                await self.queue.add(transaction, ShowRunProgress(run=row.run), key=key, delay=PROGRESS_SECONDS)
            else:
                await self.outbox.touch(transaction, f"run:{row.run}")
                if row.author == SCHEDULER:
                    await self.queue.add(transaction, ReportDrop(run=row.run))
        return graded is not None

    async def _while_running(self, row: Record, space: Space) -> Graded | None:
        """Pause and Cancel stop the questions in hand too."""
        task = asyncio.create_task(self.examiner.examine(space, row.model, row.mode, row.question, row.truth))
        try:
            while not (await asyncio.wait([task], timeout=PROGRESS_SECONDS))[0]:
                if not await self.store.first(select(runs.c.id).filter_by(id=row.run, status=RunStatus.RUNNING)):
                    return None
            return task.result()
        except PromptRejected as error:
            # When the model has answered others, it is this question that it will not take.
            if not await self.store.first(select(trials.c.id).filter_by(run=row.run).where(trials.c.tokens > 0)):
                raise
            return Graded(GradeResult(Grade.REVIEW, f"The model would not take this question. {error}"), Shown(), 0, 0)
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _space(self, row: Record, runner: Actor | None) -> Space:
        """The revision at which the run began, as its author could see it."""
        current = pinned = await self.spaces.get(row.space)
        if current.revision != row.revision:
            if (row.space, row.revision) not in self._pinned:
                self._pinned = {(row.space, row.revision): await self.spaces.at(row.space, row.revision)}
            pinned = self._pinned[row.space, row.revision]
        if pinned.spec.readable != current.spec.readable:
            raise NotAllowed("The space's data, tables, hidden columns or row rules have changed. Start a new run.")
        if runner:
            await self.gate.require(runner, Action.BENCHMARK, current.spec)
        author, visibility = Actor(row.author), Visibility.load(row.visibility)
        # The command line cannot ask Slack about the author.
        if (
            row.visibility
            and runner != OPERATOR
            and not (await self.gate.visibility(author, current.spec)).covers(visibility)
        ):
            raise NotAllowed("Its author may no longer see the rows that it reads. Start a new run.")
        acting.set(author)
        return pinned.restricted_to(visibility)

    async def _record(self, row: Record, graded: Graded) -> None:
        verdict, now = graded.verdict, self.store.now()
        values: dict[str, Any] = {"grade": verdict.grade, "first_grade": verdict.grade, "reason": verdict.brief}
        if graded.fingerprint:
            earlier = select(trials.c.grade, trials.c.graded_by).join(runs).where(runs.c.space == row.space)
            same = trials.c.fingerprint == graded.fingerprint, trials.c.benchmark == row.benchmark
            judged = earlier.where(*same, trials.c.marked_at.is_not(None)).order_by(trials.c.marked_at.desc()).limit(1)
            if reused := await self.store.first(judged):
                values |= {"grade": reused.grade, "graded_by": reused.graded_by}
        for name in ("sql", "is_example", "fingerprint", "seconds", "tokens", "differences"):
            values[name] = getattr(graded, name)
        async with self.store.write() as transaction:
            if (await transaction.execute(_GRADE, trial=row.id, finished_at=now, **values)).first():
                shown = SHOWN.dump_json(graded.shown).decode()
                await transaction.execute(
                    evidence.insert(), trial=row.id, created_at=now, reason=verdict.reason, shown=shown
                )

    async def _control(self, actor: Actor, id: int, status: RunStatus, *allowed: RunStatus) -> None:
        run = await self.evaluations.run(actor, id)
        resumes = status is RunStatus.RUNNING
        async with self.store.write() as transaction:
            if not await self._move(transaction, id, status, *allowed, **({"queued": True} if resumes else {})):
                raise Conflict(f"Run {id} is {run.status.replace('needs review', 'completed')}.")
            if resumes:
                await self._enqueue(transaction, id)

    async def _halt(self, id: int, status: RunStatus, reason: str) -> None:
        async with self.store.write() as transaction:
            await self._move(transaction, id, status, RunStatus.RUNNING, reason=reason)

    async def _move(
        self, transaction: Transaction, id: int, status: RunStatus, *allowed: RunStatus, **values: Any
    ) -> bool:
        change = (
            update(runs)
            .where(runs.c.id == id, runs.c.status.in_(allowed))
            .values({"status": status, "reason": ""} | values)
        )
        if moved := (await transaction.execute(change.returning(runs.c.id))).first() is not None:
            await self.outbox.touch(transaction, f"run:{id}")
        return moved

    async def _waiting(self, transaction: Transaction, id: int) -> list[int]:
        """With none waiting, any one of them, whose turn will complete the run."""
        rows = (
            await transaction.execute(select(trials.c.id, trials.c.grade).filter_by(run=id).order_by(trials.c.id))
        ).all()
        return [row.id for row in rows if row.grade is None] or [rows[0].id]

    async def _enqueue(self, transaction: Transaction, id: int) -> None:
        # A lane for each, so that after a quick pause and resume a trial's second job waits and finds it done.
        waiting = [(RunTrial(trial=trial), f"trial:{trial}") for trial in await self._waiting(transaction, id)]
        await self.queue.add_many(transaction, waiting, Priority.BACKGROUND)

    async def _place(self, actor: Actor, space: Space, channel: str | None) -> Destination:
        here = await self.gate.directory.channel(channel) if channel else None
        if here and here.joined and not here.external:
            is_review_channel = await self.gate.refers_to(space.spec, space.spec.review_channel, here)
            if is_review_channel or await self.gate.serves(space.spec, here):
                return Destination(here.id)
        return Destination(await self.gate.directory.dm(actor.id))
