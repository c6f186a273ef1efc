"""Stored spaces. Every change is a revision with its author."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlalchemy import bindparam, func, insert, select, update

from core.access import OPERATOR, Action, Actor, Gate, Role
from core.errors import AskwellError, BadInput, Conflict, NotFound
from core.jobs.payloads import JobPayload
from core.jobs.queue import Priority, Queue
from core.spaces.changes import Revision, changes, require_as_seen, spec_digest
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.file import InvalidSpace, Mistake, SpaceFile, dump
from core.spaces.row_access import needed_tables
from core.spaces.spec import SpaceSpec
from core.spaces.undoing import stamp, undone_changes
from core.spaces.validation import mistakes
from core.store.database import Record, Store, Transaction
from core.store.tables import revisions, spaces
from core.warehouse.base import Table
from core.words import did_you_mean

Accepted = Mapping[str, list[str]]

KEPT_REVISIONS = 500  # in memory
HIGHEST_REVISION = 2**31 - 1  # as much as an INTEGER column holds

_ALL = select(spaces).order_by(spaces.c.name)
_ONE = select(spaces).where(spaces.c.name == bindparam("name"))


class ReviewResults(JobPayload):
    """Hold a page of a space's results in Slack against its present rules."""

    kind = "withhold"
    space: str
    before: int | None = None  # The id of the answer at which the last page ended.


class CheckSpace(JobPayload):
    """Find what no longer runs in a space, and tell its managers."""

    kind = "checkup"
    space: str
    retries: int = 0


class Spaces:
    """Loads and changes spaces. `open` checks a person's rights; `get`, `all` and `at` check nothing."""

    def __init__(self, store: Store, queue: Queue, gate: Gate, datasets: Datasets) -> None:
        self._store, self._queue, self._gate, self._datasets = store, queue, gate, datasets
        self._latest: dict[str, Space] = {}
        self._revisions: dict[tuple[str, int], Space] = {}

    async def all(self) -> list[Space]:
        return [await self._with_suspensions(row) for row in await self._store.all(_ALL)]

    async def allowing(self, actor: Actor, action: Action) -> list[Space]:
        """The spaces in which this person may do this."""
        return [space for space in await self.all() if await self._gate.allows(actor, action, space.spec)]

    async def get(self, name: str) -> Space:
        if row := await self._store.first(_ONE, name=name):
            return await self._with_suspensions(row)
        known = [row.name for row in await self._store.all(_ALL)]
        advice = did_you_mean(name, known) or " Add one with `askwell space apply FILE`."
        raise NotFound(f"There is no space called {name}.{advice}")

    async def open(self, actor: Actor, action: Action, name: str) -> Space:
        """The space as this person may see it."""
        space = await self.get(name)
        await self._gate.require(actor, action, space.spec)
        return space.restricted_to(await self._gate.visibility(actor, space.spec))

    async def role(self, actor: Actor, space: Space) -> Role | None:
        """The highest role that this person has in the space."""
        return await self._gate.role(actor, space.spec)

    async def seen_by(self, actor: Actor, name: str) -> Space:
        """The space with this person's rows and columns, whatever their role."""
        space = await self.get(name)
        return space.restricted_to(await self._gate.visibility(actor, space.spec))

    async def at(self, name: str, number: int) -> Space:
        """The space as it was at a revision. Revisions never change, so each is loaded once."""
        if (name, number) in self._revisions:
            return self._revisions[name, number]
        query = select(revisions).where(revisions.c.space == name, revisions.c.number == number)
        row = await self._store.first(query) if 0 < number <= HIGHEST_REVISION else None
        if row is None:
            raise NotFound(f"{name} has no revision {number}. Its history lists them.")
        if len(self._revisions) >= KEPT_REVISIONS:
            del self._revisions[next(iter(self._revisions))]
        space = Space(SpaceSpec.model_validate(row.spec), number, row.accepted_columns)
        return self._revisions.setdefault((name, number), space)

    async def review_results(self, transaction: Transaction, name: str, before: int | None = None) -> None:
        """Queue the job that holds the results in Slack against the space's present rules."""
        await self._queue.add(transaction, ReviewResults(space=name, before=before), priority=Priority.BACKGROUND)

    async def has_shared_data(self, name: str, since: float) -> bool:
        """Whether `share_data_with_model` has been on at any moment since this one."""
        of_space = revisions.c.space == name
        in_force_then = select(func.max(revisions.c.number)).where(of_space, revisions.c.created_at < since)
        is_later = revisions.c.number >= func.coalesce(in_force_then.scalar_subquery(), 0)
        for row in await self._store.all(select(revisions.c.number).where(of_space, is_later)):
            then = await self.at(name, row.number)
            if then.spec.share_data_with_model:
                return True
        return False

    async def history(self, actor: Actor, name: str, since: int = 0, until: int = HIGHEST_REVISION) -> list[Revision]:
        """The revisions after `since`, the newest first."""
        await self.open(actor, Action.READ_SPACE, name)
        query = select(revisions).where(revisions.c.space == name, revisions.c.number.between(since, until))
        found = []
        previous = None
        for row in await self._store.all(query.order_by(revisions.c.number)):
            spec = SpaceSpec.model_validate(row.spec)
            if row.number > since:
                changed = tuple(changes(previous, spec)) if previous else ()
                found.append(Revision(row.number, row.author, row.note, row.created_at, changed, spec_digest(spec)))
            previous = spec
        return found[::-1]

    async def apply_file(self, file: SpaceFile, *, force: bool = False) -> tuple[Space, bool]:
        """Store a file's space, as the operator. Also says whether that changed anything."""
        space = await self.preview(file, force=force)
        changed = space is not self._latest.get(space.name)
        if changed:
            space = await self._insert(OPERATOR, space, f"Applied {file.path.name}")
        await self._set_columns(space.name, synced_revision=space.revision, applied_revision=space.revision)
        return space, changed

    async def preview(self, file: SpaceFile, *, force: bool = False) -> Space:
        """The space that applying the file would give."""
        row = await self._store.first(_ONE, name=file.spec.name)
        current = await self._current(row.name, row.revision) if row else None
        if row and current and not force:
            await self._refuse_to_undo(current, file, row)
        try:
            return await self._draft(current, file.spec)
        except InvalidSpace as invalid:
            raise file.error(invalid.mistakes) from None

    async def export(self, name: str) -> str:
        """The space as a file. Columns that await a manager are written as hidden, so it exposes nothing elsewhere."""
        space = await self.get(name)
        document = space.spec.plain()
        try:
            new_columns = (await self._datasets.of(space)).new_columns
        except AskwellError:
            new_columns = []  # A space must be able to travel while its data is out of reach.
        for table, column in new_columns:
            document["tables"][table].setdefault("columns", {}).setdefault(column, {})["hidden"] = True
        await self._set_columns(name, synced_revision=space.revision)
        (latest,) = await self.history(OPERATOR, name, space.revision - 1, space.revision)
        return stamp(latest) + dump(SpaceSpec.model_validate(document).plain())

    async def change(self, actor: Actor, base: Space, spec: SpaceSpec, note: str) -> Space:
        """Save a spec as the next revision. It is not checked against the data, so broken data blocks no change."""
        await self._require_change(actor, base, spec)
        if spec == base.spec:
            return base
        return await self._insert(actor, Space(spec, base.revision + 1, base.accepted_columns), note)

    async def created_at(self, name: str) -> float:
        query = select(revisions.c.created_at).where(revisions.c.space == name, revisions.c.number == 1)
        (first,) = await self._store.all(query)
        return float(first.created_at)

    async def revert(self, actor: Actor, name: str, number: int | None = None) -> Space:
        """Save an earlier revision, by default the one before this, as the next."""
        current = await self.open(actor, Action.TEACH, name)
        if number is None and current.revision == 1:
            raise BadInput(f"{name} has only one revision, so there is nothing to go back to.")
        earlier = await self.at(name, current.revision - 1 if number is None else number)
        await self._require_change(actor, current, earlier.spec)
        governs = await self._gate.allows(actor, Action.GOVERN, current.spec)
        accepted = {**current.accepted_columns, **earlier.accepted_columns} if governs else None
        space = await self._draft(current, earlier.spec, accepted, going_back=True)
        note = f"Reverted to revision {earlier.revision}"
        return current if space is current else await self._insert(actor, space, note)

    async def restore_context(self, actor: Actor, name: str, number: int, seen_digest: str | None = None) -> Space:
        """Bring back an earlier revision's context, but no access that someone has since taken away."""
        current = await self.open(actor, Action.TEACH, name)
        earlier = (await self.at(name, number)).spec
        require_as_seen(earlier, seen_digest)
        spec = current.spec.with_context_of(earlier)
        now = await self._datasets.of(current)
        restored = replace(current, spec=spec, reader_visibility=None, suspended=frozenset())
        await _require_sound(Dataset(restored, now.warehouse, now.catalog.values(), ""), current.spec)
        return await self.change(actor, current, spec, f"Restored the context of revision {number}")

    async def accept(self, actor: Actor, name: str, columns: list[str]) -> Space:
        """Show columns, given as table.column, that appeared after their table was listed."""
        space = await self.open(actor, Action.GOVERN, name)
        dataset = await self._datasets.of(space)
        waiting = {str(column): column for column in dataset.new_columns}
        accepted = {table: list(names) for table, names in space.accepted_columns.items()}
        for path in dict.fromkeys(columns):
            if path not in waiting:
                raise NotFound(f"{path} is not a new column of {name}.{did_you_mean(path, waiting)}")
            new = waiting[path]
            accepted[new.table].append(new.column)
        return await self._save(actor, space, space.spec, f"Accepted {', '.join(columns)}", accepted)

    async def suspend(self, name: str, examples: frozenset[str]) -> None:
        """Set which examples are left out because they do not run. This makes no revision."""
        async with self._store.write() as transaction:
            await transaction.execute(update(spaces).filter_by(name=name).values(suspended=sorted(examples)))

    async def _with_suspensions(self, row: Record) -> Space:
        space = await self._current(row.name, row.revision)
        return replace(space, suspended=frozenset(row.suspended)) if row.suspended else space

    async def _current(self, name: str, revision: int) -> Space:
        if name not in self._latest or self._latest[name].revision != revision:
            loaded = await self.at(name, revision)
            # Whoever loaded it first wins, as caches go by the object's identity.
            if name not in self._latest or self._latest[name].revision < revision:
                self._latest[name] = loaded
        return self._latest[name]

    async def _require_change(self, actor: Actor, base: Space, spec: SpaceSpec) -> None:
        """Require a manager for a change to who sees what, and an editor for any other."""
        named = ((key, name) for key, table in spec.tables.items() for name in table.columns)
        reveals = any(name not in base.accepted_columns.get(key, ()) for key, name in named)
        action = Action.GOVERN if reveals or spec.governance != base.spec.governance else Action.TEACH
        await self.open(actor, action, base.name)

    async def _refuse_to_undo(self, current: Space, file: SpaceFile, row: Record) -> None:
        since_applied = await self.history(OPERATOR, current.name, row.applied_revision)
        differences = changes(current.spec, file.spec)
        undone = undone_changes(file.path.read_bytes(), differences, since_applied[::-1], row.synced_revision)
        if undone:
            lines = [f"  revision {revision.number}, by {revision.author}: {change}" for revision, change in undone]
            advice = f"Start from `askwell space export {current.name}`, or apply with --force to undo them."
            raise Conflict("\n".join(["This file would undo changes made since it was applied:", *lines, advice]))

    async def _save(
        self, actor: Actor, base: Space, spec: SpaceSpec, note: str, accepted: Accepted | None = None
    ) -> Space:
        space = await self._draft(base, spec, accepted)
        return base if space is base else await self._insert(actor, space, note)

    async def _draft(
        self, base: Space | None, spec: SpaceSpec, accepted: Accepted | None = None, *, going_back: bool = False
    ) -> Space:
        """Check a spec against its data. Returns the next revision, unsaved, or `base` if nothing differs."""
        so_far = accepted or (base.accepted_columns if base else {})
        names = {key: {*table.columns, *so_far.get(key, ())} for key, table in spec.tables.items()}
        try:
            warehouse = self._datasets.warehouse(spec.data, spec.timezone).known_as(names)
            catalog = await warehouse.describe(needed_tables(spec, warehouse.dialect))
        except AskwellError as error:
            raise InvalidSpace([Mistake(("data",), str(error))]) from None
        if base and accepted is None:
            accepted = _accepted_and_not_hidden(base)
        accepted = _accept_columns(spec, catalog, accepted or {})
        if base and spec == base.spec and accepted == base.accepted_columns:
            return base
        space = Space(spec, base.revision + 1 if base else 1, accepted)
        await _require_sound(Dataset(space, warehouse, catalog, ""), base.spec if base and going_back else None)
        return space

    async def _insert(self, actor: Actor, space: Space, note: str) -> Space:
        name, number = space.name, space.revision
        first = self._store.insert(spaces).values(name=name, revision=1, synced_revision=1).on_conflict_do_nothing()
        following = update(spaces).where(spaces.c.name == name, spaces.c.revision == number - 1).values(revision=number)
        rules_changed = number > 1 and (await self.at(name, number - 1)).spec.readable != space.spec.readable
        async with self._store.write() as transaction:
            if rules_changed:
                await self.review_results(transaction, name)
            claim = first if number == 1 else following
            if not (await transaction.execute(claim.returning(spaces.c.name))).first():
                raise Conflict(f"Someone else changed {name} just now. Look at their change, then try again.")
            await transaction.execute(
                insert(revisions),
                space=name,
                number=number,
                spec=space.spec.plain(),
                accepted_columns=space.accepted_columns,
                author=actor.id,
                note=note,
                created_at=self._store.now(),
            )
        return await self._current(name, number)

    async def _set_columns(self, name: str, **columns: int) -> None:
        async with self._store.write() as transaction:
            await transaction.execute(update(spaces).filter_by(name=name).values(columns))


async def _require_sound(dataset: Dataset, current: SpaceSpec | None) -> None:
    """Raise InvalidSpace for the dataset's mistakes, except those in entries that `current` has too."""

    def is_new(mistake: Mistake) -> bool:
        match mistake.location:
            case ("examples" | "definitions" | "joins" as part, int(index), *_) if current:
                return getattr(dataset.spec, part)[index] not in getattr(current, part)
        return True

    if found := list(filter(is_new, await mistakes(dataset))):
        raise InvalidSpace(found)


def _accepted_and_not_hidden(space: Space) -> Accepted:
    """The columns that stay accepted, so that deleting a hidden column's lines from a file does not show it."""
    hidden = space.spec.hidden_columns
    return {key: [name for name in names if (key, name) not in hidden] for key, names in space.accepted_columns.items()}


def _accept_columns(spec: SpaceSpec, catalog: Iterable[Table], earlier: Accepted) -> Accepted:
    """Accept the columns that the spec names, those accepted earlier that still exist, and all of a new table's."""
    accepted = dict(earlier)
    for table in catalog:
        if table.key in spec.tables and not table.problem:
            present = {column.name for column in table.columns}
            known = present.intersection(accepted.get(table.key, present))
            accepted[table.key] = sorted({*known, *spec.tables[table.key].columns})
    return accepted
