"""Runs that a space starts by itself. The managers hear of a drop, and of a run that never got a score."""

from dataclasses import dataclass

from sqlalchemy import select

from core.access import OPERATOR
from core.benchmarks.evaluations import DropSubject, Evaluations, RunSubject
from core.benchmarks.runs import Runs
from core.benchmarks.scores import SCHEDULER, RunStatus
from core.benchmarks.trial_runner import ReportDrop
from core.jobs.chores import carrying_on
from core.jobs.once import Once
from core.jobs.queue import Job
from core.jobs.timetable import last_due
from core.spaces.dataset import Space
from core.spaces.managers import Managers, ManagersSubject
from core.spaces.revisions import Spaces
from core.store.database import Record, Store
from core.store.tables import runs

RETRY_SECONDS = 3600  # How often a run that an outage paused is resumed.
MOST_RETRIES = 6


class StalledRunSubject(ManagersSubject):
    """A run's own message, sent to the managers when it could not be finished."""

    kind = RunSubject.kind
    run: int


@dataclass
class ScheduledRuns:
    """Starts the runs that a `benchmark_schedule` asks for, and sees them through."""

    store: Store
    once: Once
    spaces: Spaces
    managers: Managers
    runs: Runs
    evaluations: Evaluations

    async def tend(self) -> None:
        """Start the runs that are due, and resume those that an outage paused."""
        for space in await self.spaces.all():
            with carrying_on(f"The scheduled run of {space.name}"):
                await self._start_if_due(space)
        paused = select(runs).filter_by(author=SCHEDULER, status=RunStatus.PAUSED)
        stalled = paused.where(runs.c.reason != "")  # One that a person paused has no reason.
        for run in await self.store.all(stalled):
            await self._retry_if_due(run)

    async def report_drop(self, job: Job[ReportDrop]) -> None:
        """Tell the managers if a run broke more questions than it fixed."""
        evaluation = await self.evaluations.evaluation(OPERATOR, job.payload.run)
        run, comparison = evaluation.run, evaluation.comparison
        if comparison and len(comparison.broke) > len(comparison.fixed):
            async with self.store.write() as transaction:
                await self.managers.tell(transaction, DropSubject(space=run.space, key=f"drop:{run.id}", run=run.id))

    async def _start_if_due(self, space: Space) -> None:
        schedule = space.spec.benchmark_schedule
        if schedule is None or not space.spec.benchmarks:
            return
        due = last_due(self.store.now(), space.spec.timezone, schedule.day, schedule.time)
        key = f"benchmarks:{space.name}:{due.date()}"
        if due.timestamp() <= await self.spaces.created_at(space.name) or await self.once.is_taken(key):
            return
        async with self.store.write() as transaction:
            if await self.once.take(transaction, key):
                await self.runs.start_scheduled(transaction, space)

    async def _retry_if_due(self, run: Record) -> None:
        """Resume a stalled run once in each period. After the last retry, tell the managers instead."""
        periods_passed = int((self.store.now() - run.created_at) // RETRY_SECONDS)
        retry = min(periods_passed, MOST_RETRIES + 1)
        if retry < 1:
            return
        async with self.store.write() as transaction:
            if not await self.once.take(transaction, f"retry:{run.id}:{retry}"):
                return
            if retry > MOST_RETRIES:  # Silence would be read as good news.
                stalled = StalledRunSubject(space=run.space, key=f"stalled:{run.id}", run=run.id)
                await self.managers.tell(transaction, stalled)
                return
        with carrying_on(f"Resuming run {run.id}"):
            await self.runs.resume(OPERATOR, run.id)
