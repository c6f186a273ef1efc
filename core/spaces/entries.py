"""A space's context as lists of entries, each a few fields of text, so that one editor serves every kind."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import ValidationError

from core.errors import BadField
from core.phrases import capitalised
from core.spaces.dataset import Dataset
from core.spaces.file import mistakes_in
from core.spaces.spec import ColumnSpec, SpaceSpec, TableSpec
from core.words import did_you_mean

Fields = Mapping[str, str]


class Topic(StrEnum):
    """A kind of context that editors can change."""

    INSTRUCTIONS = "instructions"
    EXAMPLES = "examples"
    DEFINITIONS = "definitions"
    DESCRIPTIONS = "descriptions"
    JOINS = "joins"
    SAMPLES = "sample_questions"
    BENCHMARKS = "benchmarks"


# The fields of each topic's entries. An entry is known by its first field, and a join by both.
FIELDS = {
    Topic.INSTRUCTIONS: ("text",),
    Topic.EXAMPLES: ("question", "sql", "parameters"),
    Topic.DEFINITIONS: ("name", "sql", "description", "synonyms", "format", "time", "over_time", "via"),
    Topic.DESCRIPTIONS: ("target", "description", "synonyms", "format", "time"),
    Topic.JOINS: ("from", "to"),
    Topic.SAMPLES: ("text",),
    Topic.BENCHMARKS: ("question", "mode", "sql", "note", "phrasings"),
}
# Entries had none of these in version 0.2, whose buttons and proposals still hold their ids.
_LATER_FIELDS = ("format", "time", "over_time", "via")
# The fields that hold a list, each with the pattern that parts its items.
_SEPARATORS = {"synonyms": "[,\n]", "phrasings": "\n", "parameters": "[,\n]", "via": "[,\n]"}

# One piece of context as a space file has it: a line of text, or a mapping.
SpecItem = str | dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """One piece of context, as the text that a form shows.

    For example: Entry(Topic.JOINS, {"from": "orders.customer_id", "to": "customers.id"})
    """

    topic: Topic
    fields: Fields

    @property
    def title(self) -> str:
        """What it is known by, such as "revenue" or "orders.customer_id → customers.id"."""
        names = FIELDS[self.topic] if self.topic == Topic.JOINS else [title_field(self.topic)]
        return " → ".join(self.fields.get(name, "").strip() for name in names)

    @property
    def id(self) -> str:
        """A digest of its content, so that nobody overwrites an edit that they have not seen."""
        content = [self.fields.get(name, "") for name in FIELDS[self.topic] if name not in _LATER_FIELDS]
        content += [f"{name}: {self.fields[name]}" for name in _LATER_FIELDS if self.fields.get(name)]
        return hashlib.sha256(repr(content).encode()).hexdigest()[:12]


def title_field(topic: Topic) -> str:
    """The first field of a topic's form. An error about the whole entry is shown there."""
    return FIELDS[topic][0]


def noun(topic: Topic) -> str:
    """What one entry is called, such as "sample question"."""
    return topic.value.removesuffix("s").replace("_", " ")


def entries(spec: SpaceSpec, topic: Topic) -> list[Entry]:
    """A space's entries on one topic, in the order of its file."""
    return [_to_entry(topic, item) for item in _spec_items(spec, topic)]


def with_entry(spec: SpaceSpec, topic: Topic, old: Entry | None, new: Entry | None) -> SpaceSpec:
    """A copy of the spec with `new` in place of `old`. With no `old` it adds, and with no `new` it removes."""
    try:
        if topic is Topic.DESCRIPTIONS:
            return _with_description_entry(spec, old, new)
        return _with_list_entry(spec, topic, old, new)
    except ValidationError as error:
        mistake = mistakes_in(error)[0]
        field = next((str(step) for step in mistake.location if step in FIELDS[topic]), title_field(topic))
        raise BadField(field, capitalised(mistake.cause)) from None


def require_visible(dataset: Dataset, field: str, path: str, *, column_only: bool = False) -> None:
    """Raise BadField unless the path names a visible column, such as `orders.amount`, or a visible table."""
    known = [f"{key}.{column.name}" for key, table in dataset.tables.items() for column in table.columns]
    if not column_only:
        known += dataset.tables
    if path not in known:
        wanted = "column, written as table.column" if column_only else "table, or table.column"
        raise BadField(field, f"That is not a visible {wanted}.{did_you_mean(path, known)}")


def _with_list_entry(spec: SpaceSpec, topic: Topic, old: Entry | None, new: Entry | None) -> SpaceSpec:
    items = _spec_items(spec, topic)
    if topic is Topic.INSTRUCTIONS:
        items = list(spec.instructions.split("\n"))  # With its blank lines, which are no entries but must stay.
    position = [_to_entry(topic, item) for item in items].index(old) if old else len(items)
    items[position : position + 1] = [_to_spec_item(new)] if new else []
    return spec.changed(**{topic.value: items})


def _with_description_entry(spec: SpaceSpec, old: Entry | None, new: Entry | None) -> SpaceSpec:
    if old:
        spec = _with_description(spec, old.title, {})
    if new:
        spec = _with_description(spec, new.title, _parsed_fields(new))
    return spec


def _with_description(spec: SpaceSpec, path: str, about: Mapping[str, Any]) -> SpaceSpec:
    """Set the description, the synonyms, and the `time` of `orders` or the `format` of `orders.amount`."""
    words = {"description": about.get("description", ""), "synonyms": tuple(about.get("synonyms", ()))}
    if path in spec.tables:
        if about.get("format"):
            raise BadField("format", "Only a column has a format.")
        table = spec.tables[path].model_copy(update=words | {"time": about.get("time", "")})
        return spec.changed(tables=spec.tables | {path: table})
    if about.get("time"):
        raise BadField("time", "Only a table has a date that its measures go by.")
    # The longest, since a table's key may itself hold a dot.
    key = max((key for key in spec.tables if path.startswith(f"{key}.")), key=len)
    name = path.removeprefix(f"{key}.")
    table = spec.tables[key]
    earlier = table.columns.get(name, ColumnSpec())
    column = ColumnSpec.model_validate(dict(earlier) | words | {"format": about.get("format", "")})
    table = table.model_copy(update={"columns": table.columns | {name: column}})
    return spec.changed(tables=spec.tables | {key: table})


def _spec_items(spec: SpaceSpec, topic: Topic) -> list[SpecItem]:
    if topic is Topic.INSTRUCTIONS:
        return [line for line in spec.instructions.split("\n") if line.strip()]
    if topic is Topic.DESCRIPTIONS:
        return [
            {"target": path, **described}
            for path, about in _tables_and_shown_columns(spec)
            if (described := about.model_dump(include=set(FIELDS[topic]), exclude_defaults=True))
        ]
    return [item if isinstance(item, str) else item.model_dump() for item in getattr(spec, topic.value)]


def _tables_and_shown_columns(spec: SpaceSpec) -> Iterator[tuple[str, TableSpec | ColumnSpec]]:
    for key, table in spec.tables.items():
        yield key, table
        for name, column in table.columns.items():
            if not column.hidden:
                yield f"{key}.{name}", column


def _to_entry(topic: Topic, item: SpecItem) -> Entry:
    if isinstance(item, str):
        return Entry(topic, {"text": item})
    lists_as_text = {
        "synonyms": "\n".join(item.get("synonyms", ())),
        "phrasings": "\n".join(item.get("phrasings", ())),
        "via": ", ".join(item.get("via", ())),
        "parameters": ", ".join(f"{name}: {kind}" for name, kind in item.get("parameters", {}).items()),
    }
    texts = item | lists_as_text
    return Entry(topic, {name: texts.get(name) or "" for name in FIELDS[topic]})


def _to_spec_item(entry: Entry) -> SpecItem:
    if "text" in FIELDS[entry.topic]:
        return entry.fields.get("text", "").strip()
    return _parsed_fields(entry)


def _parsed_fields(entry: Entry) -> dict[str, Any]:
    """The entry's fields as a space file has them. Empty ones are left out, so that they get their defaults."""
    parsed = {name: _parse_field(name, entry.fields.get(name, "").strip()) for name in FIELDS[entry.topic]}
    return {name: value for name, value in parsed.items() if value}


def _parse_field(field: str, text: str) -> str | list[str] | dict[str, str]:
    """Read one field's text. "a, b" is a list of synonyms, and "year: integer" a mapping of parameters."""
    if field not in _SEPARATORS:
        return text
    parts = [part.strip() for part in re.split(_SEPARATORS[field], text) if part.strip()]
    if field != "parameters":
        return parts
    parameters = {}
    for part in parts:
        name, _, kind = part.lstrip(":").partition(":")
        parameters[name.strip()] = kind.strip()
    return parameters
