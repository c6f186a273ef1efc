"""Editors' changes to a space's context. Each is checked against the data, and becomes a revision."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from core.access import Action, Actor
from core.errors import BadField, BadInput, Conflict, OverLimit, QueryError
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.entries import FIELDS, Entry, Topic, entries, noun, require_visible, with_entry
from core.spaces.parameters import stand_ins
from core.spaces.revisions import Spaces
from core.spaces.spec import SpaceSpec
from core.spaces.validation import check_definition
from core.sql.grant import Checked

CHANGED = "Someone has changed or removed that since you opened it. Look at the list again."

TruthReader = Callable[[str, Dataset], Awaitable[Checked]]


@dataclass(frozen=True)
class Lesson:
    new: Entry
    old_id: str | None = None
    overwrite: bool = False  # an entry with the same title


@dataclass
class Teaching:
    spaces: Spaces
    datasets: Datasets
    read_truth: TruthReader

    async def entries(self, actor: Actor, name: str, topic: Topic) -> list[Entry]:
        return entries((await self.spaces.open(actor, Action.READ_SPACE, name)).spec, topic)

    async def entry(self, actor: Actor, name: str, topic: Topic, id: str) -> Entry:
        return _find(await self.entries(actor, name, topic), id)

    async def remove(self, actor: Actor, name: str, topic: Topic, id: str) -> Space:
        space = await self.spaces.open(actor, Action.TEACH, name)
        old = _find(entries(space.spec, topic), id)
        spec = with_entry(space.spec, topic, old, None)
        return await self.spaces.change(actor, space, spec, f"Removed {noun(topic)}")

    async def teach(self, actor: Actor, name: str, *lessons: Lesson) -> Space:
        space, spec = await self.draft(actor, name, lessons)
        taught = " and ".join(dict.fromkeys(noun(lesson.new.topic) for lesson in lessons))
        return await self.spaces.change(actor, space, spec, f"Saved {taught}")

    async def draft(self, actor: Actor, name: str, lessons: Sequence[Lesson]) -> tuple[Space, SpaceSpec]:
        """The space as it is, and as the lessons would leave it."""
        space = await self.spaces.open(actor, Action.TEACH, name)
        # Context is for everyone, so it cannot use a column that is revealed to this editor.
        spec, as_others = space.spec, space.restricted_to(replace(space.visibility, revealed=()))
        for lesson in lessons:
            spec = await self._with(as_others, spec, lesson)
        return space, spec

    async def _with(self, space: Space, spec: SpaceSpec, lesson: Lesson) -> SpaceSpec:
        new = lesson.new
        existing, first = entries(spec, new.topic), FIELDS[new.topic][0]
        old = _find(existing, lesson.old_id) if lesson.old_id else None
        if not new.title:
            raise BadField(first, "This cannot be empty.")
        twin = next((each for each in existing if each != old and _key(each) == _key(new)), None)
        if twin and not lesson.overwrite:
            raise BadField(first, f"That {noun(new.topic)} already exists. Edit it from the list instead.")
        if twin:
            old, new = twin, Entry(new.topic, {**twin.fields, "parameters": "", **new.fields})
        if new.topic is Topic.DESCRIPTIONS:
            require_visible(await self.datasets.of(space), "target", new.title)
        for side in FIELDS[Topic.JOINS] if new.topic is Topic.JOINS else ():
            require_visible(await self.datasets.of(space), side, new.fields[side].strip(), column_only=True)
        spec = with_entry(spec, new.topic, old, new)
        if new.fields.get("sql", "").strip():
            await self._run(await self.datasets.of(space), spec, new)
        return spec

    async def _run(self, dataset: Dataset, spec: SpaceSpec, entry: Entry) -> None:
        try:
            if entry.topic is Topic.EXAMPLES:
                example = next(each for each in spec.examples if each.question == entry.title)
                await dataset.run(dataset.check(example.sql, stand_ins(example, dataset)), 1)
            elif entry.topic is Topic.DEFINITIONS:
                # Tried, not run: over several tables it would be their cross product.
                await check_definition(next(each for each in spec.definitions if each.name == entry.title), dataset)
            else:
                await dataset.run(await self.read_truth(entry.fields["sql"], dataset), 1)
        except (QueryError, BadInput, OverLimit) as error:
            raise BadField("sql", str(error)[0].upper() + str(error)[1:]) from None


def _find(candidates: list[Entry], id: str) -> Entry:
    if found := next((entry for entry in candidates if entry.id == id), None):
        return found
    raise Conflict(CHANGED)


def _key(entry: Entry) -> str:
    return entry.title.casefold().rstrip("?")
