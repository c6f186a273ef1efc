"""Shows runs to the people who may read them, and takes their own grades."""

from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, select, update

from core.access import OPERATOR, Action, Actor, Visibility
from core.benchmarks.grades import Grade
from core.benchmarks.run_comparison import compare_with_earlier
from core.benchmarks.run_records import RunRecords, run_message_key
from core.benchmarks.scores import Evaluation, Run, RunComparison, RunStatus, Trial
from core.benchmarks.trials import TrialExcerpt
from core.errors import BadInput, Conflict, NotAllowed, NotFound
from core.jobs.outbox import Delivery, Outbox
from core.jobs.payloads import MessageSubject
from core.jobs.queue import Priority
from core.spaces.dataset import Space
from core.spaces.entries import Entry, Topic, entries
from core.spaces.managers import ManagersSubject
from core.spaces.provenance import Provenance, ResultAccess
from core.spaces.revisions import Spaces
from core.spaces.teaching import Lesson, Teaching
from core.sql.reads import ANYTHING
from core.store.database import Store
from core.store.ids import could_be_serial
from core.store.tables import runs, trials

RUNS_PAGE = 20


@dataclass(frozen=True)
class TrialDetail:
    """A trial, with all that a person needs to grade it."""

    run: Run
    trial: Trial
    excerpt: TrialExcerpt | None  # None once it has expired, or if the reader may not see it.


@dataclass(frozen=True)
class RunMessage:
    """What a run's message shows. Anyone in the channel may read it, so the rest is behind a checked button."""

    run: Run
    comparison: RunComparison | None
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
    """Reads runs and trials for an actor, and changes grades at their word."""

    store: Store
    outbox: Outbox
    spaces: Spaces
    teaching: Teaching
    results: ResultAccess
    records: RunRecords

    async def runs(self, actor: Actor, space: str, page: int = 0) -> list[Run]:
        """One page of a space's runs, the newest first."""
        await self.spaces.open(actor, Action.BENCHMARK, space)
        return await self.records.runs(runs.c.space == space, limit=RUNS_PAGE, offset=page * RUNS_PAGE)

    async def run(self, actor: Actor, id: int, space: str | None = None) -> Run:
        """A run's status and score. If `space` is given, the run must be of that space."""
        run = await self.records.newest_run(runs.c.id == id) if could_be_serial(id) else None
        if run is None:
            raise NotFound(f"There is no benchmark run {id}.")
        await self.spaces.open(actor, Action.BENCHMARK, run.space)
        if space and run.space != space:
            raise BadInput(f"Run {id} is of {run.space}, not {space}.")
        return run

    async def readable(self, actor: Actor, id: int) -> Run:
        """The run, if the actor may see all that its author could. Even its SQL and reasons can quote those rows."""
        run = await self.run(actor, id)
        if actor == OPERATOR:
            return run
        space = await self.spaces.open(actor, Action.BENCHMARK, run.space)
        if not space.visibility.covers(run.visibility):
            raise NotAllowed(f"Run {id} read rows or columns that you may not see. Start a run of your own.")
        return run

    async def run_id(self, button_id: int) -> int:
        """The id of the run that a button names."""
        if row := await self.store.first(select(runs.c.id).filter_by(button_id=button_id)):
            return int(row.id)
        raise NotFound("That benchmark run no longer exists.")

    async def evaluation(self, actor: Actor, id: int) -> Evaluation:
        """A run with its trials and, once it is whole, its comparison with an earlier one."""
        run = await self.readable(actor, id)
        space = await self._space_as_seen_by(actor, run)
        run_trials = await self._visible_trials(space, run, trials.c.run == id)
        comparison = None
        if run.is_whole:
            comparison = await compare_with_earlier(run, run_trials, self.records, self.spaces)
        return Evaluation(run, tuple(run_trials), comparison)

    async def trial(self, actor: Actor, id: int) -> TrialDetail:
        row = await self.store.first(select(trials.c.run).filter_by(id=id))
        if row is None:
            raise NotFound("That benchmark result does not exist.")
        run = await self.readable(actor, row.run)
        space = await self._space_as_seen_by(actor, run)
        excerpt = await self.records.excerpt(id) if await self._may_see_data(space, run) else None
        (trial,) = await self._visible_trials(space, run, trials.c.id == id)
        return TrialDetail(run, trial, excerpt)

    async def next_to_review(self, actor: Actor, run: int, after: int = 0) -> int | None:
        """The id of the next trial that needs review. After the last, it starts again from the first."""
        await self.run(actor, run)
        waiting = select(trials.c.id).filter_by(run=run, grade=Grade.REVIEW)
        row = await self.store.first(waiting.order_by(trials.c.id <= after, trials.c.id).limit(1))
        return row.id if row else None

    async def mark(self, actor: Actor, id: int, grade: Grade) -> None:
        """Set a trial's grade. The same pair of results, awaiting review elsewhere in the run, gets it too."""
        trial = (await self.trial(actor, id)).trial
        if trial.grade is None:
            raise Conflict("That question has not been asked yet.")
        fingerprint = select(trials.c.fingerprint).filter_by(id=id).scalar_subquery()
        is_alike = (
            (trials.c.run == trial.run)
            & (trials.c.benchmark == trial.benchmark)
            & (trials.c.fingerprint == fingerprint)
            & (trials.c.grade == Grade.REVIEW)
        )
        change = update(trials).where((trials.c.id == id) | is_alike)
        async with self.store.write() as transaction:
            await transaction.execute(change.values(grade=grade, graded_by=actor.id, marked_at=self.store.now()))
            await self.outbox.touch(transaction, run_message_key(trial.run), Priority.PROGRESS)

    async def make_truth(self, actor: Actor, id: int) -> None:
        """Save a trial's SQL as its benchmark's truth, and mark the trial good."""
        detail = await self.trial(actor, id)
        trial = detail.trial
        space = await self.spaces.get(detail.run.space)
        if trial.mode != "chat" or not trial.sql:
            raise BadInput("This result has no query to make the truth.")
        saved = next((each for each in entries(space.spec, Topic.BENCHMARKS) if each.title == trial.benchmark), None)
        if saved is None or saved.fields["sql"] not in (trial.truth, trial.sql):
            raise Conflict("That benchmark has been changed or removed since this run. Edit it from the list.")
        changed = Entry(saved.topic, {**saved.fields, "sql": trial.sql})
        await self.teaching.teach(actor, space.name, Lesson(changed, saved.id))
        await self.mark(actor, id, Grade.GOOD)

    async def latest_full_run(self, space: str, before: float) -> Run | None:
        """The latest completed run of all questions, over all rows, on the usual model."""
        return await self.records.newest_run(
            runs.c.space == space,
            runs.c.status == RunStatus.COMPLETED,
            runs.c.created_at < before,
            ~runs.c.is_subset,
            ~runs.c.is_experiment,
        )

    async def show_run(self, subject: RunSubject | DropSubject, _: Delivery) -> RunMessage:
        """Load a run's message, for the outbox."""
        run = await self.run(OPERATOR, subject.run)
        if not run.is_whole:
            return RunMessage(run, comparison=None)
        run_trials = await self.records.trials(trials.c.run == run.id)
        return RunMessage(run, await compare_with_earlier(run, run_trials, self.records, self.spaces))

    async def show_drop(self, subject: DropSubject, delivery: Delivery) -> RunMessage:
        """Load the alert about a scheduled run that did worse, for the outbox."""
        return replace(await self.show_run(subject, delivery), is_alert=True)

    async def _space_as_seen_by(self, actor: Actor, run: Run) -> Space:
        space = await self.spaces.open(actor, Action.BENCHMARK, run.space)
        if actor == OPERATOR:  # The operator holds the data, so also has what a rule revealed.
            return space.restricted_to(Visibility(revealed=run.visibility.revealed))
        return space

    async def _may_see_data(self, space: Space, run: Run) -> bool:
        """Whether the run's results, reports and full reasons may be shown. Between them they can quote anything."""
        return await self.results.allows(space, Provenance(run.revision, run.visibility, ANYTHING))

    async def _visible_trials(self, space: Space, run: Run, condition: ColumnElement[bool]) -> list[Trial]:
        """The trials, less any SQL of the model's that may repeat a value which the reader may not see."""
        if await self._may_see_data(space, run):
            return await self.records.trials(condition, full_reasons=True)
        visible = []
        for trial in await self.records.trials(condition):
            if await self.results.allows(space, Provenance(run.revision, run.visibility, sql=trial.sql)):
                visible.append(trial)
            else:
                visible.append(replace(trial, sql=None, differences=(), difference_kinds=frozenset()))
        return visible
