"""Takes one trial of a run from waiting to graded, and completes the run after its last."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import bindparam, exists, select, update

from core.access import OPERATOR, Action, Actor, Gate, Visibility, acting
from core.benchmarks.grades import Grade, GradeCode, GradeResult
from core.benchmarks.run_records import RunRecords, run_message_key
from core.benchmarks.scores import SCHEDULER, RunStatus
from core.benchmarks.trials import Examiner, GradedAnswer
from core.errors import NotAllowed, Unavailable, explain
from core.jobs.outbox import Outbox
from core.jobs.payloads import JobPayload
from core.jobs.queue import Job, Later, Priority, Queue
from core.llm import PromptRejected
from core.spaces.dataset import Space
from core.spaces.revisions import Spaces
from core.store.database import Record, Store
from core.store.tables import evidence, runs, trials

PROGRESS_SECONDS = 3  # How often a run's message is updated, and a trial looks whether its run was stopped.

# These are built once, since a run has thousands of trials.
_TRIAL_WITH_RUN = (
    select(trials, runs.c.space, runs.c.revision, runs.c.model, runs.c.status, runs.c.author, runs.c.visibility)
    .join(runs)
    .where(trials.c.id == bindparam("trial"))
)
_GRADE_IF_WAITING = (
    update(trials).where(trials.c.id == bindparam("trial"), trials.c.grade.is_(None)).returning(trials.c.id)
)
_COMPLETE_IF_ALL_GRADED = (
    update(runs)
    .where(runs.c.id == bindparam("run_id"), runs.c.status.in_([RunStatus.RUNNING, RunStatus.PAUSED]))
    .where(~exists().where(trials.c.run == runs.c.id, trials.c.grade.is_(None)))
    .values(status=RunStatus.COMPLETED, reason="")
    .returning(runs.c.id)
)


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
class TrialRunner:
    """Runs trials, for a job or for someone who waits at the command line.

    Below, `trial` is a row of the trials table, with its run's columns beside it.
    """

    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    examiner: Examiner
    records: RunRecords
    _old_revision: dict[tuple[str, int], Space] = field(default_factory=dict)  # The last one that a trial needed.

    async def run_job(self, job: Job[RunTrial]) -> None:
        await self.run(job.payload.trial, waiting_actor=None)

    async def show_progress(self, job: Job[ShowRunProgress]) -> None:
        async with self.store.write() as transaction:
            await self.outbox.touch(transaction, run_message_key(job.payload.run), Priority.PROGRESS)

    async def run(self, trial_id: int, waiting_actor: Actor | None) -> bool:
        """Ask and grade a trial, unless that is done or its run has stopped. Returns whether it was graded just now.

        An error halts the run and leaves the trial waiting, so an outage never lowers a score.
        """
        trial = await self.store.first(_TRIAL_WITH_RUN, trial=trial_id)
        if trial is None or trial.status != RunStatus.RUNNING:
            return False
        graded = None
        try:
            if trial.grade is None:
                space = await self._space_of(trial, waiting_actor)
                graded = await self._examine_unless_stopped(trial, space)
            if graded:
                await self._save(trial, graded)
        except Later:
            raise
        except Exception as error:
            can_wait = isinstance(error, Unavailable) and waiting_actor is None
            await self.records.halt(trial.run, RunStatus.PAUSED if can_wait else RunStatus.FAILED, explain(error))
            return False
        await self._advance_run(trial)
        return graded is not None

    async def _space_of(self, trial: Record, waiting_actor: Actor | None) -> Space:
        """The space at the run's revision, as the run's author could see it. Raises if rights have changed since."""
        current = await self.spaces.get(trial.space)
        pinned = current
        if current.revision != trial.revision:
            pinned = await self._space_at(trial.space, trial.revision)
        if pinned.spec.readable != current.spec.readable:
            raise NotAllowed("The space's data, tables, hidden columns or row rules have changed. Start a new run.")
        if waiting_actor:
            await self.gate.require(waiting_actor, Action.BENCHMARK, current.spec)

        author = Actor(trial.author)
        visibility = Visibility.load(trial.visibility)
        if trial.visibility and waiting_actor != OPERATOR:  # The command line cannot ask Slack about the author.
            visibility_now = await self.gate.visibility(author, current.spec)
            if not visibility_now.covers(visibility):
                raise NotAllowed("Its author may no longer see the rows that it reads. Start a new run.")
        acting.set(author)
        return pinned.restricted_to(visibility)

    async def _space_at(self, name: str, revision: int) -> Space:
        if (name, revision) not in self._old_revision:
            self._old_revision = {(name, revision): await self.spaces.at(name, revision)}
        return self._old_revision[name, revision]

    async def _examine_unless_stopped(self, trial: Record, space: Space) -> GradedAnswer | None:
        """Ask and grade the question. Returns None if the run is paused or cancelled meanwhile."""
        task = asyncio.create_task(self.examiner.examine(space, trial.model, trial.mode, trial.question, trial.truth))
        try:
            while True:
                done, _ = await asyncio.wait([task], timeout=PROGRESS_SECONDS)
                if done:
                    return task.result()
                if not await self._is_running(trial.run):
                    return None
        except PromptRejected as error:
            if not await self._has_model_answered(trial.run):
                raise
            # The model has answered others, so it is this question that it will not take.
            reason = f"The model would not take this question. {error}"
            return GradedAnswer(GradeResult(Grade.REVIEW, GradeCode.PROMPT_REJECTED, reason))
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _is_running(self, run: int) -> bool:
        return await self.store.first(select(runs.c.id).filter_by(id=run, status=RunStatus.RUNNING)) is not None

    async def _has_model_answered(self, run: int) -> bool:
        return await self.store.first(select(trials.c.id).filter_by(run=run).where(trials.c.tokens > 0)) is not None

    async def _save(self, trial: Record, graded: GradedAnswer) -> None:
        verdict = graded.verdict
        now = self.store.now()
        columns: dict[str, Any] = {
            "grade": verdict.grade,
            "first_grade": verdict.grade,
            "reason": verdict.brief,
            "sql": graded.request or graded.sql,  # Unlike its SQL, a request can become a truth that lasts.
            "is_example": graded.is_example,
            "fingerprint": graded.fingerprint,
            "seconds": graded.seconds,
            "tokens": graded.tokens,
            "differences": [difference.stored() for difference in graded.differences],
            "finished_at": now,
        }
        if graded.fingerprint and (marked := await self._latest_marked_alike(trial, graded.fingerprint)):
            columns |= {"grade": marked.grade, "graded_by": marked.graded_by}
        async with self.store.write() as transaction:
            was_waiting = (await transaction.execute(_GRADE_IF_WAITING, trial=trial.id, **columns)).first()
            if was_waiting:
                excerpt = graded.excerpt.stored()
                await transaction.execute(
                    evidence.insert(), trial=trial.id, created_at=now, reason=verdict.reason, shown=excerpt
                )

    async def _latest_marked_alike(self, trial: Record, fingerprint: str) -> Record | None:
        """The grade that a person last gave to the same pair of results for this benchmark."""
        return await self.store.first(
            select(trials.c.grade, trials.c.graded_by)
            .join(runs)
            .where(runs.c.space == trial.space, trials.c.benchmark == trial.benchmark)
            .where(trials.c.fingerprint == fingerprint, trials.c.marked_at.is_not(None))
            .order_by(trials.c.marked_at.desc())
            .limit(1)
        )

    async def _advance_run(self, trial: Record) -> None:
        """Complete the run if no trial is waiting, and else have its message show the progress soon."""
        # Apart from the grade's own commit, or two last trials could each see the other still waiting.
        async with self.store.write() as transaction:
            completed = await transaction.connection.scalar(_COMPLETE_IF_ALL_GRADED, {"run_id": trial.run})
            if completed is None:
                key = f"progress:{trial.run}"
                await self.queue.add(transaction, ShowRunProgress(run=trial.run), key=key, delay=PROGRESS_SECONDS)
                return
            await self.outbox.touch(transaction, run_message_key(trial.run))
            if trial.author == SCHEDULER:
                await self.queue.add(transaction, ReportDrop(run=trial.run))
