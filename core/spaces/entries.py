"""A space's context as lists of entries, each a few fields of text, so that one editor serves every kind."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import ValidationError

from core.errors import BadField
from core.spaces.dataset import Dataset
from core.spaces.file import mistakes_in
from core.spaces.spec import ColumnSpec, SpaceSpec
from core.spaces.words import did_you_mean

Fields = Mapping[str, str]


class Topic(StrEnum):
    INSTRUCTIONS = "instructions"
    EXAMPLES = "examples"
    DEFINITIONS = "definitions"
    DESCRIPTIONS = "descriptions"
    JOINS = "joins"
    SAMPLES = "sample_questions"
    BENCHMARKS = "benchmarks"


# The first fields, as many as TITLE_FIELDS says, are those by which an entry is known.
FIELDS = {
    Topic.INSTRUCTIONS: ("text",),
    Topic.EXAMPLES: ("question", "sql", "parameters"),
    Topic.DEFINITIONS: ("name", "sql", "description", "synonyms"),
    Topic.DESCRIPTIONS: ("target", "description", "synonyms"),
    Topic.JOINS: ("from", "to"),
    Topic.SAMPLES: ("text",),
    Topic.BENCHMARKS: ("question", "mode", "sql", "note", "phrasings"),
}
TITLE_FIELDS = {Topic.JOINS: 2}


@dataclass(frozen=True)
class Entry:
    topic: Topic
    fields: Fields

    @property
    def title(self) -> str:
        naming = FIELDS[self.topic][: TITLE_FIELDS.get(self.topic, 1)]
        return " → ".join(self.fields.get(name, "").strip() for name in naming)

    @property
    def id(self) -> str:
        """It changes with the content, so that nobody overwrites an edit that they have not seen."""
        content = [self.fields.get(name, "") for name in FIELDS[self.topic]]
        return hashlib.sha256(repr(content).encode()).hexdigest()[:12]


def noun(topic: Topic) -> str:
    return topic.value.removesuffix("s").replace("_", " ")


def entries(spec: SpaceSpec, topic: Topic) -> list[Entry]:
    return [_entry(topic, item) for item in _items(spec, topic)]


def with_entry(spec: SpaceSpec, topic: Topic, old: Entry | None, new: Entry | None) -> SpaceSpec:
    """Adds, replaces or removes one entry, and leaves the rest exactly as they are."""
    try:
        if topic is Topic.DESCRIPTIONS:
            spec = _described(spec, old.title, {}) if old else spec
            return _described(spec, new.title, _item(new)) if new else spec
        items = spec.instructions.split("\n") if topic is Topic.INSTRUCTIONS else _items(spec, topic)
        at = [_entry(topic, item) for item in items].index(old) if old else len(items)
        items[at : at + 1] = [_item(new)] if new else []
        return spec.changed(**{topic.value: items})
    except ValidationError as error:
        mistake = mistakes_in(error)[0]
        field = next((str(step) for step in mistake.location if step in FIELDS[topic]), FIELDS[topic][0])
        raise BadField(field, mistake.cause[0].upper() + mistake.cause[1:]) from None


def require_visible(dataset: Dataset, field: str, path: str, *, column_only: bool = False) -> None:
    known = [f"{key}.{column.name}" for key, table in dataset.tables.items() for column in table.columns]
    known += () if column_only else dataset.tables
    if path not in known:
        wanted = "column, written as table.column" if column_only else "table, or table.column"
        raise BadField(field, f"That is not a visible {wanted}.{did_you_mean(path, known)}")


def _items(spec: SpaceSpec, topic: Topic) -> list[Any]:
    if topic is Topic.INSTRUCTIONS:
        return [line for line in spec.instructions.split("\n") if line.strip()]
    if topic is Topic.DESCRIPTIONS:
        described: list[tuple[str, Any]] = [
            (path, about)
            for key, table in spec.tables.items()
            for path, about in [(key, table), *((f"{key}.{n}", c) for n, c in table.columns.items() if not c.hidden)]
        ]
        return [
            {"target": p, "description": a.description, "synonyms": a.synonyms}
            for p, a in described
            if a.description or a.synonyms
        ]
    return [item if isinstance(item, str) else item.model_dump() for item in getattr(spec, topic.value)]


def _entry(topic: Topic, item: Any) -> Entry:
    if isinstance(item, str):
        return Entry(topic, {"text": item})
    spelled = {
        "synonyms": "\n".join(item.get("synonyms", ())),
        "phrasings": "\n".join(item.get("phrasings", ())),
        "parameters": ", ".join(f"{name}: {kind}" for name, kind in item.get("parameters", {}).items()),
    }
    return Entry(topic, {name: spelled.get(name, item[name]) for name in FIELDS[topic]})


def _item(entry: Entry) -> Any:
    given: dict[str, Any] = {name: entry.fields.get(name, "").strip() for name in FIELDS[entry.topic]}
    if "text" in given:
        return given["text"]
    for name, separators in (("synonyms", "[,\n]"), ("phrasings", "\n"), ("parameters", "[,\n]")):
        if name in given:
            given[name] = [part.strip() for part in re.split(separators, given[name]) if part.strip()]
    if "parameters" in given:
        pairs = (part.lstrip(":").partition(":") for part in given["parameters"])
        given["parameters"] = {name.strip(): kind.strip() for name, _, kind in pairs}
    return {name: value for name, value in given.items() if value}


def _described(spec: SpaceSpec, path: str, about: Mapping[str, Any]) -> SpaceSpec:
    words = {"description": about.get("description", ""), "synonyms": tuple(about.get("synonyms", ()))}
    if path in spec.tables:
        return spec.changed(tables=spec.tables | {path: spec.tables[path].model_copy(update=words)})
    key = max((key for key in spec.tables if path.startswith(f"{key}.")), key=len)
    table, name = spec.tables[key], path.removeprefix(f"{key}.")
    columns = table.columns | {name: table.columns.get(name, ColumnSpec()).model_copy(update=words)}
    return spec.changed(tables=spec.tables | {key: table.model_copy(update={"columns": columns})})
