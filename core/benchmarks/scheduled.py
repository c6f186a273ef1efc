"""Runs that a space starts by itself. The managers hear of a drop, and of a run that never got a score."""

from dataclasses import dataclass

from sqlalchemy import select

from core.access import OPERATOR
from core.benchmarks.evaluations import DropSubject, Evaluations, RunSubject
from core.benchmarks.runs import ReportDrop, Runs
from core.benchmarks.scores import SCHEDULER, RunStatus
from core.jobs.chores import carrying_on
from core.jobs.once import Once
from core.jobs.queue import Job
from core.jobs.timetable import last_due
from core.spaces.dataset import Space
from core.spaces.managers import Managers, ManagersSubject
from core.spaces.revisions import Spaces
from core.store.database import Store
from core.store.tables import runs

RETRY_SECONDS = 3600
MOST_RETRIES = 6


class StalledRunSubject(ManagersSubject):
    """A run's own message, sent to the managers when it could not be finished."""

    kind = RunSubject.kind
    run: int


@dataclass
class ScheduledRuns:
    store: Store
    once: Once
    spaces: Spaces
    managers: Managers
    runs: Runs
    evaluations: Evaluations

    async def tend(self) -> None:
        for space in await self.spaces.all():
            with carrying_on(f"The scheduled run of {space.name}"):
                await self._start_if_due(space)
        # One that a person paused has no reason.
        stalled = select(runs).filter_by(author=SCHEDULER, status=RunStatus.PAUSED).where(runs.c.reason != "")
        for run in await self.store.all(stalled):
            retry = min(int((self.store.now() - run.created_at) // RETRY_SECONDS), MOST_RETRIES + 1)
            async with self.store.write() as transaction:
                is_due = retry > 0 and await self.once.take(transaction, f"retry:{run.id}:{retry}")
                if is_due and retry > MOST_RETRIES:  # Silence would be read as good news.
                    await self.managers.tell(
                        transaction, StalledRunSubject(space=run.space, key=f"stalled:{run.id}", run=run.id)
                    )
            if is_due and retry <= MOST_RETRIES:
                with carrying_on(f"Resuming run {run.id}"):
                    await self.runs.resume(OPERATOR, run.id)

    async def report_drop(self, job: Job[ReportDrop]) -> None:
        evaluation = await self.evaluations.evaluation(OPERATOR, job.payload.run)
        run, comparison = evaluation.run, evaluation.comparison
        if comparison and len(comparison.broke) > len(comparison.fixed):
            async with self.store.write() as transaction:
                await self.managers.tell(transaction, DropSubject(space=run.space, key=f"drop:{run.id}", run=run.id))

    async def _start_if_due(self, space: Space) -> None:
        when = space.spec.benchmark_schedule
        if when is None or not space.spec.benchmarks:
            return
        due = last_due(self.store.now(), space.spec.timezone, when.day, when.time)
        key = f"benchmarks:{space.name}:{due.date()}"
        if due.timestamp() > await self.spaces.created_at(space.name) and not await self.once.is_taken(key):
            async with self.store.write() as transaction:
                if await self.once.take(transaction, key):
                    await self.runs.start_scheduled(transaction, space)
