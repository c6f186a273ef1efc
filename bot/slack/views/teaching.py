"""A space's context: its lists, the form for an entry, and its history."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bot.phrases import first_few
from bot.slack import forms
from bot.slack.blocks import (
    Block,
    action_rows,
    button,
    code_block,
    divider,
    header,
    menu_item,
    modal,
    mrkdwn,
    note,
    overflow_menu,
    page_buttons,
    paragraph,
    section,
    select,
    span,
)
from bot.slack.ids import ActionId
from bot.slack.text import DOT, escape, escape_line, join_nonempty, local_time, mention
from bot.slack.views.table import preview_blocks
from core.phrases import shortened
from core.spaces.changes import Revision, SpecChange
from core.spaces.entries import FIELDS, Entry, Topic, entries, noun
from core.spaces.spec import SpaceSpec
from core.sql.results import Result

ENTRIES_PAGE = 20
HISTORY_PAGE = 10
MOST_CHANGES = 5  # Of one revision.
LONGEST_ENTRY_TITLE = 400
LONGEST_ENTRY_DETAILS = 250
LONGEST_REVISION_NOTE = 200
LONGEST_CHANGE = 300
LONGEST_CHANGED_VALUE = 200


class Caption(NamedTuple):
    """The name of a topic or a field, and a line that explains it."""

    label: str
    hint: str = ""


TOPICS = {
    Topic.INSTRUCTIONS: Caption("Instructions", "What a new analyst would need to be told."),
    Topic.EXAMPLES: Caption(
        "Examples", "Verified queries. The same question runs as saved, and similar ones learn from it."
    ),
    Topic.DEFINITIONS: Caption("Definitions", "Named measures, filters and dimensions."),
    Topic.DESCRIPTIONS: Caption(
        "Descriptions and synonyms", "What tables and columns hold, and what people call them."
    ),
    Topic.JOINS: Caption("Joins", "How tables connect, besides the database's own keys."),
    Topic.SAMPLES: Caption("Sample questions", "Offered to people who do not know what to ask."),
    Topic.BENCHMARKS: Caption("Benchmarks", "Questions with known answers. The answering model never sees them."),
}
FIELD_CAPTIONS = {
    "sql": Caption("SQL", "It is run before it is saved."),
    "parameters": Caption("Parameter types", "Only if the SQL does not tell. Such as: days: integer, since: date"),
    "target": Caption("Table or column", "Such as orders, or orders.status."),
    "synonyms": Caption("Synonyms", "One a line, or with commas between."),
    "from": Caption("From", "The many side, such as orders.customer_id."),
    "to": Caption("To", "The one side, such as customers.id."),
    "format": Caption("Format", "A currency code such as USD, or percent (of a fraction), integer or id."),
    "via": Caption("Join through", "Only if there are several ways to a table. Such as: flights.origin_id"),
    "note": Caption("Evaluation note", "For agent mode: what a good report must say."),
    "phrasings": Caption("Other phrasings", "One a line. They share the truth."),
}
# These come before FIELD_CAPTIONS.
FIELD_CAPTIONS_IN_TOPIC = {
    (Topic.INSTRUCTIONS, "text"): Caption("Instruction", "Such as: The fiscal year starts on 1 February."),
    (Topic.SAMPLES, "text"): Caption("Question"),
    (Topic.EXAMPLES, "question"): Caption("Question", "For a parameter, write {region} here and :region in the SQL."),
    (Topic.DEFINITIONS, "sql"): Caption(
        "SQL", 'Such as sum(orders.amount), MEASURE(revenue) / MEASURE("order count"), or orders.amount >= 1000.'
    ),
    (Topic.DEFINITIONS, "time"): Caption("Goes by", "A measure's date, if not its table's: orders.paid_at"),
    (Topic.DESCRIPTIONS, "time"): Caption("Goes by", "For a table: the date that its measures go by."),
    (Topic.DESCRIPTIONS, "format"): Caption("Format", "For a column: such as USD, percent, integer or id."),
    (Topic.BENCHMARKS, "sql"): Caption("Truth SQL", "For chat mode. To use a saved query: verified('its question')."),
}
MULTILINE_FIELDS = ("sql", "note", "phrasings", "description")
MODES = {"chat": "Chat: its result is compared with the truth's", "agent": "Agent: a judge reads its report"}
NO_BALANCE = "no"  # Slack takes no option with an empty value.
OVER_TIME = {
    NO_BALANCE: "Not a balance",
    "last": "Balance on the last date",
    "first": "Balance on the first date",
}
LABELLED_FIELDS = ("format", "time", "over_time", "via")  # In a list, their values alone would say too little.
PREVIEW_BLOCK_ID = "preview"


# Lists


def topic_blocks(spec: SpaceSpec) -> list[Block]:
    """Home's Teach tab: a line for each topic, and one for the history."""
    blocks = [header(f"Teach {spec.name}")]
    for topic, caption in TOPICS.items():
        text = mrkdwn(f"*{caption.label}* ({len(entries(spec, topic))})\n{caption.hint}")
        blocks.append(section(text, entries_button("Open", spec.name, topic)))
    history = section(mrkdwn("*History*\nWho changed what, and the way back."), _history_button(spec.name))
    return [*blocks, divider(), history]


def entries_view(space: str, topic: Topic, listed: Sequence[Entry], page: int, confirmation: str) -> Block:
    """A modal with a page of one topic's entries. `confirmation` says what has just been done, if anything."""
    topics = {_first_page(space, each): caption.label for each, caption in TOPICS.items()}
    controls = [
        select(ActionId.ENTRIES, topics, _first_page(space, topic), "Topic"),
        button("Add", ActionId.EDIT_ENTRY, f"{space}:{topic}:", "primary"),
    ]
    if topic is Topic.BENCHMARKS:
        controls.append(button("Import CSV", ActionId.IMPORT_BENCHMARKS, space))
    controls.append(_history_button(space))

    start = page * ENTRIES_PAGE
    end = start + ENTRIES_PAGE
    blocks = [
        *_confirmation_blocks(confirmation),
        *action_rows(controls),
        note(f"{TOPICS[topic].hint} {space} has {len(listed) or 'none yet'}."),
        *(_entry_row(space, entry) for entry in listed[start:end]),
        *action_rows(page_buttons(ActionId.ENTRIES, f"{space}:{topic}", page, has_more=end < len(listed))),
    ]
    return modal(f"Teach {space}", blocks)


def entries_button(label: str, space: str, topic: Topic) -> Block:
    """A button that opens the list of a topic's entries."""
    return button(label, ActionId.ENTRIES, _first_page(space, topic))


def _first_page(space: str, topic: Topic) -> str:
    return f"{space}:{topic}:0"


def _entry_row(space: str, entry: Entry) -> Block:
    _, *later_fields = FIELDS[entry.topic]
    # A join's `to` is already in its title.
    shown = [name for name in later_fields if entry.fields[name] and name not in ("to", "mode")]
    values = [f"{name}: {entry.fields[name]}" if name in LABELLED_FIELDS else entry.fields[name] for name in shown]
    details = escape_line(join_nonempty(" · ", *values), LONGEST_ENTRY_DETAILS)
    title = escape_line(entry.title, LONGEST_ENTRY_TITLE)
    text = f"*{title}*\n{details}" if details else title

    value = f"{space}:{entry.topic}:{entry.id}"
    menu = overflow_menu(
        menu_item("Edit", ActionId.EDIT_ENTRY, value), menu_item("Remove", ActionId.REMOVE_ENTRY, value)
    )
    return section(mrkdwn(text), menu)


def _confirmation_blocks(text: str) -> list[Block]:
    return [paragraph(span(f"✅ {text}", bold=True))] if text else []


# The form


def entry_form(
    entry: Entry,
    state: Mapping[str, Any],
    result: Result | None = None,
    form_id: ActionId = ActionId.EDIT_ENTRY,
    submit: str = "Save",
) -> Block:
    """The form for an entry of any topic. `result` is that of a benchmark's truth, if it has just been run.

    `state` comes back when the form is sent. Its `old` is the id of the entry to replace, or None to add one.
    """
    blocks = []
    for name in FIELDS[entry.topic]:
        blocks += _field_blocks(entry, name)
        if name == "sql":
            blocks += _under_sql(entry.topic, result)
    if entry.topic is Topic.DEFINITIONS:
        (row,) = action_rows([button("Preview", ActionId.PREVIEW_DEFINITION, "-")])
        blocks.append(row | {"block_id": PREVIEW_BLOCK_ID})
    verb = "Edit" if state["old"] else "Add"
    state = {**state, "topic": entry.topic}
    return forms.form(form_id, f"{verb} {noun(entry.topic)}", submit, blocks, **state)


def entry_in_form(topic: Topic, fields: Mapping[str, Any]) -> Entry:
    """The entry that a form holds. One that an earlier version opened lacks some fields."""
    typed = {name: fields[name] for name in FIELDS[topic] if name in fields}
    if typed.get("over_time") == NO_BALANCE:
        typed["over_time"] = ""
    return Entry(topic, typed)


def _field_blocks(entry: Entry, name: str) -> list[Block]:
    value = entry.fields.get(name, "")
    if name == "mode":
        return [forms.radio_buttons(name, "Mode", MODES, value or "chat")]
    if name == "over_time":
        return [forms.field("Over time", select(name, OVER_TIME, value or NO_BALANCE))]
    caption = FIELD_CAPTIONS_IN_TOPIC.get((entry.topic, name)) or FIELD_CAPTIONS.get(name) or Caption(name.title())
    optional = not _is_required(entry.topic, name)
    if name in MULTILINE_FIELDS or entry.topic is Topic.INSTRUCTIONS:
        return forms.text(name, caption.label, value, optional=optional, hint=caption.hint)
    return forms.line(name, caption.label, value, optional=optional, hint=caption.hint)


def _is_required(topic: Topic, name: str) -> bool:
    if name == "sql":
        return topic is not Topic.BENCHMARKS  # In agent mode a benchmark has a note instead.
    first_field, *_ = FIELDS[topic]
    return name in (first_field, "to")


def _under_sql(topic: Topic, result: Result | None) -> list[Block]:
    more_room = forms.more_room_button("sql")
    if topic is not Topic.BENCHMARKS:
        return action_rows([more_room])
    generate = button("Generate SQL", ActionId.GENERATE_SQL, "-")
    blocks = action_rows([generate, button("Run", ActionId.PREVIEW_SQL, "-"), more_room])
    if result:
        blocks += preview_blocks(result)
    return blocks


# History


def history_view(space: str, revisions: Sequence[Revision], latest: int, page: int, confirmation: str) -> Block:
    """A modal with a page of revisions, the newest first. `latest` is the number of the current one."""
    blocks = _confirmation_blocks(confirmation)
    for revision in revisions:
        blocks += _revision_blocks(space, revision, is_latest=revision.number == latest)
    has_older = revisions[-1].number > 1
    buttons = page_buttons(ActionId.HISTORY, space, page, has_more=has_older, back="Newer", forward="Older")
    buttons.append(entries_button("Back to teaching", space, Topic.INSTRUCTIONS))
    return modal(f"History of {space}", blocks + action_rows(buttons))


def _history_button(space: str) -> Block:
    return button("History", ActionId.HISTORY, f"{space}:0")


def _revision_blocks(space: str, revision: Revision, *, is_latest: bool) -> list[Block]:
    byline = mention(revision.author) + DOT + local_time(revision.created_at)
    heading = f"*{revision.number}. {escape(revision.note, LONGEST_REVISION_NOTE)}*\n{byline}"
    revert = None
    if not is_latest:
        warning = f"All teaching since revision {revision.number} will be undone. Access, tables and channels stay."
        value = f"{space}:{revision.number}:{revision.spec_digest}"
        revert = button("Go back to this", ActionId.REVERT, value, confirm=warning)
    blocks = [section(mrkdwn(heading), revert)]

    if diffs := [_as_diff(change) for change in revision.changes]:
        blocks.append(code_block("\n".join(first_few(diffs, MOST_CHANGES))))
    return blocks


def _as_diff(change: SpecChange) -> str:
    lines = [shortened(str(change), LONGEST_CHANGE)]
    before = (change.before or "").splitlines()
    after = (change.after or "").splitlines()
    # Only the lines that differ, or a long query would hide a change of format after it.
    for sign, own, others in (("-", before, after), ("+", after, before)):
        value = " ".join(line for line in own if line not in others)
        if value:
            lines.append(f"  {sign} {shortened(' '.join(value.split()), LONGEST_CHANGED_VALUE)}")
    return "\n".join(lines)
