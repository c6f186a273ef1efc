"""Editors' changes to a space's context. Each is checked against the data, and becomes a revision."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from core.access import Action, Actor
from core.errors import BadField, BadInput, Conflict, OverLimit, QueryError
from core.phrases import capitalised, listed
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.dependents import breakages, dependents
from core.spaces.entries import FIELDS, Entry, Topic, entries, noun, require_visible, title_field, with_entry
from core.spaces.parameters import stand_ins
from core.spaces.previews import Preview, preview_definition
from core.spaces.revisions import Spaces
from core.spaces.spec import Definition, SpaceSpec
from core.spaces.validation import check_definition
from core.sql.grant import Checked
from core.sql.results import Result

CHANGED = "Someone has changed or removed that since you opened it. Look at the list again."
MOST_NAMED = 5  # Of what a change would break.

# Checks a benchmark's SQL. It is passed in, because benchmarks are a layer above spaces.
TruthReader = Callable[[str, Dataset], Awaitable[Checked]]
# Gives a result's columns their formats. It is passed in too, from the answers' layer.
FormatFinder = Callable[[Result, Checked, Dataset], Result]


@dataclass(frozen=True)
class Lesson:
    """An entry to save in a space's context."""

    new: Entry
    old_id: str | None = None  # The entry that it replaces.
    overwrite: bool = False  # Whether it may replace an entry with the same title.
    must_compile: bool = False  # Whether to refuse a definition that could only be a hint to the model.


@dataclass
class Teaching:
    """Lists, saves and removes the entries of a space's context. `name` is always the space's."""

    spaces: Spaces
    datasets: Datasets
    read_truth: TruthReader
    with_meanings: FormatFinder

    async def entries(self, actor: Actor, name: str, topic: Topic) -> list[Entry]:
        space = await self.spaces.open(actor, Action.READ_SPACE, name)
        return entries(space.spec, topic)

    async def entry(self, actor: Actor, name: str, topic: Topic, id: str) -> Entry:
        """The entry with this id. Raises Conflict if it has been edited or removed."""
        return _find(await self.entries(actor, name, topic), id)

    async def remove(self, actor: Actor, name: str, topic: Topic, id: str) -> Space:
        space, spec = await self.draft_removal(actor, name, topic, id)
        return await self.spaces.change(actor, space, spec, f"Removed {noun(topic)}")

    async def draft_removal(self, actor: Actor, name: str, topic: Topic, id: str) -> tuple[Space, SpaceSpec]:
        """Check that nothing needs an entry. Returns the space as it is, and its spec without the entry."""
        space = await self.spaces.open(actor, Action.TEACH, name)
        old = _find(entries(space.spec, topic), id)
        spec = with_entry(space.spec, topic, old, None)
        if broken := await self._what_breaks(_as_for_everyone(space), space.spec, spec):
            raise BadInput(f"{old.title} cannot be removed. {broken}")
        return space, spec

    async def preview(self, actor: Actor, name: str, lesson: Lesson) -> Preview:
        """Check a definition and work out what it gives, without saving it."""
        space, spec = await self.draft(actor, name, [lesson])
        draft = (await self.datasets.of(_as_for_everyone(space))).with_spec(spec)
        try:
            preview = await preview_definition(lesson.new.title, draft)
        except (QueryError, OverLimit) as error:
            raise BadField("sql", capitalised(str(error))) from None
        if preview.result is None or preview.query is None:
            return preview
        return replace(preview, result=self.with_meanings(preview.result, preview.query, draft))

    async def teach(self, actor: Actor, name: str, *lessons: Lesson) -> Space:
        """Check the lessons and save them all as one revision."""
        space, spec = await self.draft(actor, name, lessons)
        taught = " and ".join(dict.fromkeys(noun(lesson.new.topic) for lesson in lessons))
        return await self.spaces.change(actor, space, spec, f"Saved {taught}")

    async def draft(self, actor: Actor, name: str, lessons: Sequence[Lesson]) -> tuple[Space, SpaceSpec]:
        """Check the lessons without saving them. Returns the space as it is, and the spec that they would give it."""
        space = await self.spaces.open(actor, Action.TEACH, name)
        spec = space.spec
        for lesson in lessons:
            spec = await self._with_lesson(_as_for_everyone(space), spec, lesson)
        return space, spec

    async def _with_lesson(self, space: Space, before: SpaceSpec, lesson: Lesson) -> SpaceSpec:
        old, new = _old_and_new(before, lesson)
        await self._require_visible_targets(space, new)
        spec = with_entry(before, new.topic, old, new)
        if new.topic is Topic.DEFINITIONS:
            definition = next(each for each in spec.definitions if each.name == new.title)
            await _require_sound(definition, (await self.datasets.of(space)).with_spec(spec), lesson.must_compile)
        elif new.fields.get("sql", "").strip():
            await self._require_working_sql(await self.datasets.of(space), spec, new)
        elif time := new.fields.get("time", "").strip():
            _require_time(await self.datasets.of(space), new.title, time)
        if broken := await self._what_breaks(space, before, spec):
            is_renamed = old and new.topic is Topic.DEFINITIONS and old.title != new.title
            advice = " To rename it, keep the old name as a synonym." if is_renamed else ""
            raise BadField(title_field(new.topic), broken + advice)
        return spec

    async def _what_breaks(self, space: Space, before: SpaceSpec, after: SpaceSpec) -> str:
        """Name the definitions and saved queries that a change would break, with the cause. Empty if there are none."""
        candidates = dependents(before, after)
        if not candidates:
            return ""
        dataset = await self.datasets.of(space)
        broken = await asyncio.to_thread(breakages, candidates, dataset.with_spec(before), dataset.with_spec(after))
        if not broken:
            return ""
        return f"That would break {listed([each.title for each in broken], MOST_NAMED)}. {broken[0].cause}"

    async def _require_visible_targets(self, space: Space, entry: Entry) -> None:
        if entry.topic is Topic.DESCRIPTIONS:
            require_visible(await self.datasets.of(space), "target", entry.title)
        elif entry.topic is Topic.JOINS:
            for side in FIELDS[Topic.JOINS]:
                require_visible(await self.datasets.of(space), side, entry.fields[side].strip(), column_only=True)

    async def _require_working_sql(self, dataset: Dataset, spec: SpaceSpec, entry: Entry) -> None:
        try:
            if entry.topic is Topic.EXAMPLES:
                example = next(each for each in spec.examples if each.question == entry.title)
                await dataset.run(dataset.check(example.sql, stand_ins(example, dataset)), max_rows=1)
            else:
                await dataset.run(await self.read_truth(entry.fields["sql"], dataset), max_rows=1)
        except (QueryError, BadInput, OverLimit) as error:
            raise BadField("sql", capitalised(str(error))) from None


def _as_for_everyone(space: Space) -> Space:
    """Context is for everyone, so it cannot use a column that is revealed to this editor."""
    return space.restricted_to(replace(space.visibility, revealed=()))


async def _require_sound(definition: Definition, draft: Dataset, must_compile: bool) -> None:
    """Raise BadField unless a definition works in the draft that holds it."""
    paths = [("via", path) for path in definition.via]
    if "." in definition.time:
        paths.append(("time", definition.time))
    for field, path in paths:
        require_visible(draft, field, path, column_only=True)
    try:
        await check_definition(definition, draft)
    except (QueryError, BadInput, OverLimit) as error:
        raise BadField("sql", capitalised(str(error))) from None
    if must_compile and (problem := draft.measures.problems.get(definition.name)):
        raise BadField("sql", problem)


def _require_time(dataset: Dataset, table: str, time: str) -> None:
    try:
        dataset.measures.time_column(time, table)
    except QueryError as error:
        raise BadField("time", str(error)) from None


def _old_and_new(spec: SpaceSpec, lesson: Lesson) -> tuple[Entry | None, Entry]:
    """The entry that a lesson replaces, if any, and the one that it saves."""
    new = lesson.new
    existing = entries(spec, new.topic)
    old = _find(existing, lesson.old_id) if lesson.old_id else None
    if old:
        # A form or a proposal may be older than some of the fields.
        new = Entry(new.topic, {**old.fields, **new.fields})
    if not new.title:
        raise BadField(title_field(new.topic), "This cannot be empty.")

    namesake = next((each for each in existing if each != old and _have_same_title(each, new)), None)
    if namesake is None:
        return old, new
    if not lesson.overwrite:
        raise BadField(title_field(new.topic), f"That {noun(new.topic)} already exists. Edit it from the list instead.")
    # It keeps the fields that the lesson leaves out, except the parameters, which went with its old SQL.
    return namesake, Entry(new.topic, {**namesake.fields, "parameters": "", **new.fields})


def _find(candidates: list[Entry], id: str) -> Entry:
    for entry in candidates:
        if entry.id == id:
            return entry
    raise Conflict(CHANGED)


def _have_same_title(one: Entry, other: Entry) -> bool:
    return one.title.casefold().rstrip("?") == other.title.casefold().rstrip("?")
