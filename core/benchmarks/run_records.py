"""Reads runs and trials from the state database, and changes a run's status. It checks nobody's rights."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, func, literal, select, update

from core.access import Visibility
from core.benchmarks.differences import Difference
from core.benchmarks.grades import Grade
from core.benchmarks.scores import Run, RunStatus, Score, Trial
from core.benchmarks.trials import TrialExcerpt
from core.jobs.outbox import Outbox
from core.store.database import Record, Store, Transaction
from core.store.tables import evidence, runs, trials

KEPT_DAYS = 7  # For excerpts and full reasons, which hold data.
# Version 0.1.0 stored a failed answer's error, which can quote data, after these words in the reason that is kept.
_OLD_QUOTING_REASON = "The model's SQL was refused: "


def run_message_key(run: int) -> str:
    """The key of a run's message in the outbox."""
    return f"run:{run}"


@dataclass
class RunRecords:
    """The stored runs, their trials, and the trials' data, which expires."""

    store: Store
    outbox: Outbox
    _has_cleared_old_reasons: bool = False

    async def runs(self, *conditions: ColumnElement[bool], limit: int, offset: int = 0) -> list[Run]:
        """The runs that meet the conditions, the newest first."""
        query = select(runs).where(*conditions).order_by(runs.c.id.desc())
        rows = await self.store.all(query.limit(limit).offset(offset))
        counts = (
            select(trials.c.run, trials.c.grade, func.count())
            .where(trials.c.run.in_([row.id for row in rows]))
            .group_by(trials.c.run, trials.c.grade)
        )
        grades: defaultdict[int, list[str | None]] = defaultdict(list)
        for run, grade, count in await self.store.all(counts):
            grades[run] += [grade] * count
        return [_run_of(row, Score.of(grades[row.id])) for row in rows]

    async def newest_run(self, *conditions: ColumnElement[bool]) -> Run | None:
        return next(iter(await self.runs(*conditions, limit=1)), None)

    async def trials(self, condition: ColumnElement[bool], *, full_reasons: bool = False) -> list[Trial]:
        """The trials that meet a condition. Their reasons quote data only with `full_reasons`, until that expires."""
        has_full_reason = (evidence.c.trial == trials.c.id) & self._is_unexpired() & literal(full_reasons)
        query = (
            select(trials, evidence.c.reason.label("full_reason"))
            .outerjoin(evidence, has_full_reason)
            .where(condition)
            .order_by(trials.c.id)
        )
        return [_trial_of(row) for row in await self.store.all(query)]

    async def excerpt(self, trial: int) -> TrialExcerpt | None:
        """The first rows of a trial's results. None if it has not been asked, or they have expired."""
        row = await self.store.first(select(evidence).filter_by(trial=trial).where(self._is_unexpired()))
        return TrialExcerpt.load(row.shown) if row else None

    async def change_status(
        self, transaction: Transaction, run: int, status: RunStatus, only_from: Collection[RunStatus], **columns: Any
    ) -> bool:
        """Set a run's status, and any other columns. Returns False if its status was not one of `only_from`."""
        change = (
            update(runs)
            .where(runs.c.id == run, runs.c.status.in_(only_from))
            .values({"status": status, "reason": ""} | columns)
            .returning(runs.c.id)
        )
        if (await transaction.execute(change)).first() is None:
            return False
        await self.outbox.touch(transaction, run_message_key(run))
        return True

    async def halt(self, run: int, status: RunStatus, reason: str) -> None:
        """Pause or fail a run, if it is still running."""
        async with self.store.write() as transaction:
            await self.change_status(transaction, run, status, only_from=[RunStatus.RUNNING], reason=reason)

    async def expire(self) -> None:
        """Delete the data of old trials. Their queries, grades and brief reasons stay."""
        async with self.store.write() as transaction:
            await transaction.execute(delete(evidence).where(~self._is_unexpired()))
            if not self._has_cleared_old_reasons:  # Nothing writes them now, so one scan in a process is enough.
                quoting = update(trials).where(trials.c.reason.startswith(_OLD_QUOTING_REASON))
                await transaction.execute(quoting.values(reason="There is no result."))
        self._has_cleared_old_reasons = True

    def _is_unexpired(self) -> ColumnElement[bool]:
        return evidence.c.created_at > self.store.now() - timedelta(days=KEPT_DAYS).total_seconds()


def _run_of(row: Record, score: Score) -> Run:
    status = RunStatus(row.status)
    if status is RunStatus.COMPLETED and score.review:
        status = RunStatus.NEEDS_REVIEW
    return Run(
        id=row.id,
        button_id=row.button_id,
        space=row.space,
        revision=row.revision,
        author=row.author,
        model=row.model,
        status=status,
        reason=row.reason,
        created_at=row.created_at,
        score=score,
        is_subset=row.is_subset,
        is_experiment=row.is_experiment,
        visibility=Visibility.load(row.visibility),
    )


def _trial_of(row: Record) -> Trial:
    differences = [Difference.load(stored) for stored in row.differences]
    return Trial(
        id=row.id,
        run=row.run,
        benchmark=row.benchmark,
        question=row.question,
        mode=row.mode,
        is_example=row.is_example,
        grade=Grade(row.grade) if row.grade else None,
        first_grade=Grade(row.first_grade) if row.first_grade else None,
        graded_by=row.graded_by,
        seconds=row.seconds,
        tokens=row.tokens,
        reason=row.full_reason or row.reason,
        differences=tuple(difference.text for difference in differences),
        difference_kinds=frozenset(difference.kind for difference in differences),
        truth=row.truth,
        sql=row.sql,
    )
