"""Reading runs, and people's verdicts on their grades."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, func, literal, select, update

from core.access import OPERATOR, Action, Actor, Visibility
from core.benchmarks.grading import Grade
from core.benchmarks.scores import SCHEDULER, Comparison, Evaluation, Run, RunStatus, Score, Trial, steady
from core.benchmarks.trials import Shown
from core.errors import BadInput, Conflict, NotAllowed, NotFound
from core.jobs.outbox import Delivery, Outbox
from core.jobs.payloads import MessageSubject
from core.jobs.queue import Priority
from core.spaces.changes import changes
from core.spaces.dataset import Space
from core.spaces.entries import Entry, Topic, entries
from core.spaces.managers import ManagersSubject
from core.spaces.provenance import Provenance, ResultAccess
from core.spaces.revisions import Spaces
from core.spaces.teaching import Lesson, Teaching
from core.sql.reads import ANYTHING
from core.store.database import Record, Store
from core.store.tables import evidence, runs, trials

RUNS_PAGE = 20
KEPT_DAYS = 7
COMPARED_RUNS = 20
# An earlier run is comparable when it asked this share of a run's questions.
COMPARABLE_SHARE = 0.8
# Version 0.1.0 stored a failed answer's error, which can quote data, after these words in the reason that is kept.
QUOTING_REASON = "The model's SQL was refused: "
SHOWN = TypeAdapter(Shown)


@dataclass(frozen=True)
class TrialDetail:
    run: Run
    trial: Trial
    shown: Shown | None  # None once it has expired


@dataclass(frozen=True)
class RunMessage:
    """Anyone in the channel may read it, so it is shown as counts, with the rest behind a checked button."""

    run: Run
    comparison: Comparison | None
    is_alert: bool = False


class RunSubject(MessageSubject):
    """The message that shows a run's progress, and then its score."""

    kind = "run"
    run: int


class DropSubject(ManagersSubject):
    """The message that tells the managers that a scheduled run did worse than the last."""

    kind = "drop"
    run: int


@dataclass
class Evaluations:
    store: Store
    outbox: Outbox
    spaces: Spaces
    teaching: Teaching
    results: ResultAccess
    _has_cleared_reasons: bool = False

    async def runs(self, actor: Actor, space: str, page: int = 0) -> list[Run]:
        """The newest first."""
        await self.spaces.open(actor, Action.BENCHMARK, space)
        return await self._runs(runs.c.space == space, limit=RUNS_PAGE, offset=page * RUNS_PAGE)

    async def run(self, actor: Actor, id: int, space: str | None = None) -> Run:
        for run in await self._runs(runs.c.id == id) if 0 < id < 2**31 else ():
            await self.spaces.open(actor, Action.BENCHMARK, run.space)
            if space and run.space != space:
                raise BadInput(f"Run {id} is of {run.space}, not {space}.")
            return run
        raise NotFound(f"There is no benchmark run {id}.")

    async def run_id(self, button_id: int) -> int:
        """The id of the run that a button names."""
        if row := await self.store.first(select(runs.c.id).filter_by(button_id=button_id)):
            return int(row.id)
        raise NotFound("That benchmark run no longer exists.")

    async def evaluation(self, actor: Actor, id: int) -> Evaluation:
        run = await self.readable(actor, id)
        reader = await self._reader(actor, run)
        graded = await self._trials_for(reader, run, trials.c.run == id)
        return Evaluation(run, tuple(graded), await self._compare(run, graded) if run.is_whole else None)

    async def trial(self, actor: Actor, id: int) -> TrialDetail:
        for row in await self.store.all(select(trials.c.run).filter_by(id=id)):
            run = await self.readable(actor, row.run)
            reader = await self._reader(actor, run)
            may_quote = await self._may_quote(reader, run)
            kept = await self.store.first(select(evidence).filter_by(trial=id).where(self._unexpired()))
            (trial,) = await self._trials_for(reader, run, trials.c.id == id)
            return TrialDetail(run, trial, SHOWN.validate_json(kept.shown) if kept and may_quote else None)
        raise NotFound("That benchmark result does not exist.")

    async def next_to_review(self, actor: Actor, run: int, after: int = 0) -> int | None:
        await self.run(actor, run)
        waiting = select(trials.c.id).filter_by(run=run, grade=Grade.REVIEW).order_by(trials.c.id <= after, trials.c.id)
        row = await self.store.first(waiting.limit(1))
        return row.id if row else None

    async def mark(self, actor: Actor, id: int, grade: Grade) -> None:
        """The same pair of results, awaiting review elsewhere in the run, gets the same verdict."""
        trial = (await self.trial(actor, id)).trial
        if trial.grade is None:
            raise Conflict("That question has not been asked yet.")
        pair = select(trials.c.fingerprint).filter_by(id=id).scalar_subquery()
        alike = (trials.c.run == trial.run) & (trials.c.benchmark == trial.benchmark) & (trials.c.fingerprint == pair)
        change = update(trials).where((trials.c.id == id) | (alike & (trials.c.grade == Grade.REVIEW)))
        async with self.store.write() as transaction:
            await transaction.execute(change.values(grade=grade, graded_by=actor.id, marked_at=self.store.now()))
            await self.outbox.touch(transaction, f"run:{trial.run}", Priority.PROGRESS)

    async def make_truth(self, actor: Actor, id: int) -> None:
        detail = await self.trial(actor, id)
        trial, space = detail.trial, await self.spaces.get(detail.run.space)
        if trial.mode != "chat" or not trial.sql:
            raise BadInput("This result has no query to make the truth.")
        saved = next((each for each in entries(space.spec, Topic.BENCHMARKS) if each.title == trial.benchmark), None)
        if saved is None or saved.fields["sql"] not in (trial.truth, trial.sql):
            raise Conflict("That benchmark has been changed or removed since this run. Edit it from the list.")
        await self.teaching.teach(
            actor, space.name, Lesson(Entry(saved.topic, {**saved.fields, "sql": trial.sql}), saved.id)
        )
        await self.mark(actor, id, Grade.GOOD)

    async def latest_whole(self, space: str, before: float) -> list[Run]:
        return await self._runs(
            runs.c.space == space,
            runs.c.status == RunStatus.COMPLETED,
            runs.c.created_at < before,
            ~runs.c.is_subset,
            ~runs.c.is_experiment,
            limit=1,
        )

    async def expire(self) -> None:
        async with self.store.write() as transaction:
            await transaction.execute(delete(evidence).where(~self._unexpired()))
            if not self._has_cleared_reasons:  # Nothing writes them now, so one scan in a process is enough.
                quoting = update(trials).where(trials.c.reason.startswith(QUOTING_REASON))
                await transaction.execute(quoting.values(reason="There is no result."))
        self._has_cleared_reasons = True

    async def show_run(self, subject: RunSubject | DropSubject, _: Delivery) -> RunMessage:
        run = await self.run(OPERATOR, subject.run)
        return RunMessage(
            run, await self._compare(run, await self._trials(trials.c.run == run.id)) if run.is_whole else None
        )

    async def show_drop(self, subject: DropSubject, delivery: Delivery) -> RunMessage:
        return replace(await self.show_run(subject, delivery), is_alert=True)

    async def readable(self, actor: Actor, id: int) -> Run:
        """Even its SQL and reasons can hold values from the rows that its author could see."""
        run = await self.run(actor, id)
        if actor != OPERATOR and not (await self.spaces.open(actor, Action.BENCHMARK, run.space)).visibility.covers(
            run.visibility
        ):
            raise NotAllowed(f"Run {id} read rows or columns that you may not see. Start a run of your own.")
        return run

    async def _reader(self, actor: Actor, run: Run) -> Space:
        """The space as the actor may see it. The operator holds the data, so also has what a rule revealed."""
        space = await self.spaces.open(actor, Action.BENCHMARK, run.space)
        return space.restricted_to(Visibility(revealed=run.visibility.revealed)) if actor == OPERATOR else space

    async def _may_quote(self, reader: Space, run: Run) -> bool:
        """Whether the run's results, reports and reasons may be shown. Between them they can quote anything."""
        return await self.results.allows(reader, Provenance(run.revision, run.visibility, ANYTHING))

    async def _trials_for(self, reader: Space, run: Run, condition: ColumnElement[bool]) -> list[Trial]:
        """The trials, less any SQL of the model's that may repeat a value which the reader may not see."""
        if await self._may_quote(reader, run):
            return await self._trials(condition, may_quote=True)
        shown = []
        for trial in await self._trials(condition):
            is_allowed = await self.results.allows(reader, Provenance(run.revision, run.visibility, sql=trial.sql))
            shown.append(trial if is_allowed else replace(trial, sql=None, differences=()))
        return shown

    def _unexpired(self) -> ColumnElement[bool]:
        return evidence.c.created_at > self.store.now() - KEPT_DAYS * 86400

    async def _runs(self, *conditions: ColumnElement[bool], limit: int = 1, offset: int = 0) -> list[Run]:
        rows = await self.store.all(
            select(runs).where(*conditions).order_by(runs.c.id.desc()).limit(limit).offset(offset)
        )
        counting = select(trials.c.run, trials.c.grade, func.count()).where(trials.c.run.in_([row.id for row in rows]))
        grades: defaultdict[int, list[str | None]] = defaultdict(list)
        for run, grade, count in await self.store.all(counting.group_by(trials.c.run, trials.c.grade)):
            grades[run] += [grade] * count
        return [_run(row, Score.of(grades[row.id])) for row in rows]

    async def _trials(self, condition: ColumnElement[bool], may_quote: bool = False) -> list[Trial]:
        kept = (evidence.c.trial == trials.c.id) & self._unexpired() & literal(may_quote)
        query = select(trials, evidence.c.reason.label("full_reason")).outerjoin(evidence, kept).where(condition)
        return [_trial(row) for row in await self.store.all(query.order_by(trials.c.id))]

    async def _compare(self, run: Run, graded: Sequence[Trial]) -> Comparison | None:
        now = steady(graded)
        whole = runs.c.space == run.space, runs.c.id < run.id, runs.c.status == RunStatus.COMPLETED
        # Or an editor's own run could take the blame for a drop, and the next scheduled one raise no alert.
        scheduled = await self._runs(*whole, runs.c.author == SCHEDULER) if run.author == SCHEDULER else []
        # A run on another model serves only when there is none on this one.
        for earlier in scheduled + sorted(
            await self._runs(*whole, limit=COMPARED_RUNS), key=lambda each: each.model != run.model
        ):
            then = steady(await self._trials(trials.c.run == earlier.id))
            shared = [question for question in now if question in then]
            # Questions added to the space since then do not make it any less comparable.
            before = (await self.spaces.at(run.space, earlier.revision)).spec
            askable = {wording for benchmark in before.benchmarks for wording in benchmark.wordings} & now.keys()
            if earlier.visibility == run.visibility and shared and len(shared) >= COMPARABLE_SHARE * len(askable):
                changed = changes(before, (await self.spaces.at(run.space, run.revision)).spec)
                fixed = tuple(question for question in shared if now[question] and not then[question])
                broke = tuple(question for question in shared if then[question] and not now[question])
                return Comparison(earlier, fixed, broke, len(shared), tuple(map(str, changed)))
        return None


def _run(row: Record, score: Score) -> Run:
    status = RunStatus.NEEDS_REVIEW if row.status == RunStatus.COMPLETED and score.review else RunStatus(row.status)
    return Run(
        row.id,
        row.button_id,
        row.space,
        row.revision,
        row.author,
        row.model,
        status,
        row.reason,
        row.created_at,
        score,
        row.is_subset,
        row.is_experiment,
        Visibility.load(row.visibility),
    )


def _trial(row: Record) -> Trial:
    trial = Trial(**{field.name: getattr(row, field.name) for field in fields(Trial)})
    grade, first = (Grade(value) if value else None for value in (row.grade, row.first_grade))
    reason = row.full_reason or row.reason
    return replace(trial, grade=grade, first_grade=first, reason=reason, differences=tuple(row.differences))
