"""A space's context: its lists, the form for an entry, and its history."""

from collections.abc import Mapping, Sequence
from typing import Any

from bot.slack import blocks as b
from bot.slack import forms
from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.text import escape, one_line, principal, when
from bot.slack.views.table import preview
from core.phrases import shortened
from core.spaces.changes import Change, Revision
from core.spaces.entries import FIELDS, Entry, Topic, entries, noun
from core.spaces.spec import SpaceSpec
from core.sql.results import Result

LIST_PAGE = 20
HISTORY_PAGE = 10
SHOWN_CHANGES = 5
TOPICS = {
    Topic.INSTRUCTIONS: ("Instructions", "What a new analyst would need to be told."),
    Topic.EXAMPLES: ("Examples", "Verified queries. The same question runs as saved, and similar ones learn from it."),
    Topic.DEFINITIONS: ("Definitions", "Named measures, filters and dimensions."),
    Topic.DESCRIPTIONS: ("Descriptions and synonyms", "What tables and columns hold, and what people call them."),
    Topic.JOINS: ("Joins", "How tables connect, besides the database's own keys."),
    Topic.SAMPLES: ("Sample questions", "Offered to people who do not know what to ask."),
    Topic.BENCHMARKS: ("Benchmarks", "Questions with known answers. The answering model never sees them."),
}
# A label and a hint for each field, by name or by topic and name.
LABELS: dict[object, tuple[str, str]] = {
    (Topic.INSTRUCTIONS, "text"): ("Instruction", "Such as: The fiscal year starts on 1 February."),
    (Topic.SAMPLES, "text"): ("Question", ""),
    (Topic.EXAMPLES, "question"): ("Question", "For a parameter, write {region} here and :region in the SQL."),
    (Topic.DEFINITIONS, "sql"): ("SQL", "An expression, such as sum(orders.amount)."),
    (Topic.BENCHMARKS, "sql"): ("Truth SQL", "For chat mode. To use a saved query: verified('its question')."),
    "sql": ("SQL", "It is run before it is saved."),
    "parameters": ("Parameter types", "Only if the SQL does not tell. Such as: days: integer, since: date"),
    "target": ("Table or column", "Such as orders, or orders.status."),
    "synonyms": ("Synonyms", "One a line, or with commas between."),
    "from": ("From", "The many side, such as orders.customer_id."),
    "to": ("To", "The one side, such as customers.id."),
    "note": ("Evaluation note", "For agent mode: what a good report must say."),
    "phrasings": ("Other phrasings", "One a line. They share the truth."),
}
MODES = {"chat": "Chat: its result is compared with the truth's", "agent": "Agent: a judge reads its report"}


def topic_blocks(spec: SpaceSpec) -> list[Block]:
    blocks = [b.header(f"Teach {spec.name}")]
    for topic, (title, about) in TOPICS.items():
        text = b.mrkdwn(f"*{title}* ({len(entries(spec, topic))})\n{about}")
        blocks.append(b.section(text, b.button("Open", Do.ENTRIES, f"{spec.name}:{topic}:0")))
    text = b.mrkdwn("*History*\nWho changed what, and the way back.")
    return [*blocks, b.divider(), b.section(text, b.button("History", Do.HISTORY, f"{spec.name}:0"))]


def entry_list(space: str, topic: Topic, listed: Sequence[Entry], page: int, said: str) -> Block:
    topics = {f"{space}:{each}:0": title for each, (title, _) in TOPICS.items()}
    controls = [
        b.select(Do.ENTRIES, topics, f"{space}:{topic}:0", "Topic"),
        b.button("Add", Do.EDIT_ENTRY, f"{space}:{topic}:", "primary"),
        *[b.button("Import CSV", Do.IMPORT_BENCHMARKS, space)] * (topic is Topic.BENCHMARKS),
        b.button("History", Do.HISTORY, f"{space}:0"),
    ]
    blocks = [
        *_said(said),
        *b.actions(controls),
        b.note(f"{TOPICS[topic][1]} {space} has {len(listed) or 'none yet'}."),
    ]
    for entry in listed[page * LIST_PAGE :][:LIST_PAGE]:
        details = (" ".join(entry.fields[name].split()) for name in FIELDS[topic][1:] if name not in ("to", "mode"))
        about = one_line(" · ".join(filter(None, details)), 250)
        title = one_line(entry.title, 400)
        value = f"{space}:{topic}:{entry.id}"
        options = b.menu([("Edit", Do.EDIT_ENTRY, value), ("Remove", Do.REMOVE_ENTRY, value)])
        blocks.append(b.section(b.mrkdwn(f"*{title}*\n{about}" if about else title), options))
    pages = b.pager(Do.ENTRIES, f"{space}:{topic}:", page, len(listed) > (page + 1) * LIST_PAGE)
    return b.modal(f"Teach {space}", blocks + b.actions(pages))


def entry_form(
    entry: Entry, state: Mapping[str, Any], result: Result | None = None, id: Do = Do.EDIT_ENTRY, submit: str = "Save"
) -> Block:
    topic, blocks = entry.topic, []
    for at, name in enumerate(FIELDS[topic]):
        label, hint = LABELS.get((topic, name)) or LABELS.get(name) or (name.title(), "")
        required = at == 0 or name == "to" or (name == "sql" and topic is not Topic.BENCHMARKS)
        value, options = entry.fields.get(name, ""), dict[str, Any](hint=hint, optional=not required)
        if name == "mode":
            blocks.append(forms.choices(name, "Mode", "radio_buttons", MODES, [value or "chat"]))
        elif name in ("sql", "note", "phrasings", "description") or topic is Topic.INSTRUCTIONS:
            blocks += forms.text(name, label, value, extendable=name == "sql", **options)
        else:
            blocks += forms.line(name, label, value, **options)
        if name == "sql" and topic is Topic.BENCHMARKS:
            blocks[-1]["elements"][:0] = [
                b.button("Generate SQL", Do.GENERATE_SQL, "-"),
                b.button("Run", Do.PREVIEW_SQL, "-"),
            ]
            blocks += preview(result) if result else []
    title = f"{'Edit' if state['old'] else 'Add'} {noun(topic)}"
    return forms.form(id, title, submit, blocks, **{**state, "topic": topic})


def history(space: str, revisions: Sequence[Revision], latest: int, page: int, said: str) -> Block:
    blocks = _said(said)
    for revision in revisions:
        made = f"{principal(revision.author)}  ·  {when(revision.created_at)}"
        heading = f"*{revision.number}. {escape(revision.note, 200)}*\n{made}"
        warning = f"All teaching since revision {revision.number} will be undone. Access, tables and channels stay."
        back = b.button("Go back to this", Do.REVERT, f"{space}:{revision.number}", confirm=warning)
        blocks.append(b.section(b.mrkdwn(heading), back if revision.number != latest else None))
        lines = list(map(_change, revision.changes[:SHOWN_CHANGES]))
        lines += [f"and {len(revision.changes) - SHOWN_CHANGES} more"] * (len(revision.changes) > SHOWN_CHANGES)
        blocks += [b.code("\n".join(lines))] * bool(lines)
    controls = b.pager(Do.HISTORY, f"{space}:", page, revisions[-1].number > 1, ("Newer", "Older"))
    controls.append(b.button("Back to teaching", Do.ENTRIES, f"{space}:{Topic.INSTRUCTIONS}:0"))
    return b.modal(f"History of {space}", blocks + b.actions(controls))


def _change(change: Change) -> str:
    sides = (("-", change.before), ("+", change.after))
    shown = [f"  {sign} {shortened(' '.join(text.split()), 200)}" for sign, text in sides if text and text != "listed"]
    return "\n".join([shortened(str(change), 300), *shown])


def _said(text: str) -> list[Block]:
    return [b.paragraph(b.span(f"✅ {text}", bold=True))] if text else []
