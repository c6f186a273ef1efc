"""What an answer from measures has that others lack: its source, its menus, and the definitions behind it."""

import secrets
from collections.abc import Sequence

from bot.phrases import FROM_DEFINITIONS
from bot.slack.blocks import (
    Block,
    action_rows,
    button,
    code_blocks,
    divider,
    modal,
    mrkdwn,
    note,
    paragraph,
    section,
    select,
    span,
)
from bot.slack.ids import STAMP_PREFIX, ActionId
from bot.slack.text import DOT, escape, escape_line, join_nonempty
from core.answers.presenting.formats import formatted_rows
from core.conversations.adjusting import DefinitionsUsed
from core.conversations.measure_menus import Menu, MenuKind
from core.conversations.records import Answer
from core.phrases import capitalised, listed
from core.spaces.measure_descriptions import DescribedDefinition
from core.spaces.previews import Preview

LONGEST_READING = 1500
LONGEST_FIRST_QUESTION = 200
LONGEST_DESCRIPTION = 1000
MOST_NAMED = 8
HAVE_CHANGED = "⚠️ An editor has changed these since. This is what the answer used; Refresh data uses the new ones."
PLACEHOLDERS = {
    MenuKind.BREAKDOWN: "Breakdown",
    MenuKind.GRAIN: "Over time",
    MenuKind.PERIOD: "Period",
    MenuKind.COMPARISON: "Comparison",
}


# In the answer's message


def source_block(answer: Answer) -> Block:
    """Exactly what was computed, and the button to its definitions."""
    source = FROM_DEFINITIONS
    if answer.first_question:
        source += f"{DOT}changed from “{escape_line(answer.first_question, LONGEST_FIRST_QUESTION)}”"
    if reading := answer.outcome.reading:  # An expired answer has none.
        source = f"*{escape(reading, LONGEST_READING)}*\n{source}"
    block = section(mrkdwn(source), button("Definition", ActionId.DEFINITIONS, answer.id))
    # Slack sends it back with any click on the message, which tells what the person was looking at.
    return block | {"block_id": f"{STAMP_PREFIX}{answer.stamp}"}


def menu_blocks(answer_id: int, menus: Sequence[Menu]) -> list[Block]:
    """The menus that change an answer. An option's value is `answer:menu:choice`."""
    controls = []
    for menu in menus:
        prefix = f"{answer_id}:{menu.kind}"
        labels = {f"{prefix}:{choice.id}": choice.label for choice in menu.choices}
        controls.append(select(ActionId.ADJUST, labels, f"{prefix}:{menu.chosen.id}", PLACEHOLDERS[menu.kind]))
    # A fresh id each time, or Slack would go on showing a pick that did not change this answer.
    return [row | {"block_id": f"menus:{secrets.token_hex(4)}"} for row in action_rows(controls)]


# The definitions


def definitions_view(used: DefinitionsUsed) -> Block:
    """A modal with each definition behind an answer."""
    blocks = [note(used.reading)] if used.reading else []
    if used.have_changed:
        blocks.append(paragraph(span(HAVE_CHANGED, bold=True)))
    for definition in used.definitions:
        blocks += [divider(), *_definition_blocks(definition)]
    return modal("Definition", blocks)


def _definition_blocks(definition: DescribedDefinition) -> list[Block]:
    heading = [span(capitalised(definition.name), bold=True)]
    if definition.description:
        heading.append(span(f"\n{definition.description}", LONGEST_DESCRIPTION))
    return [paragraph(*heading), *code_blocks(definition.sql, "sql"), note(_details(definition))]


def _details(definition: DescribedDefinition) -> str:
    parts = [capitalised(definition.kind), definition.format]
    if definition.made_of:
        parts.append(f"made of {listed(definition.made_of, MOST_NAMED)}")
    if definition.dates:
        parts.append(f"goes by {listed(definition.dates, MOST_NAMED)}")
    elif definition.kind == "measure":
        parts.append("has no date")
    if definition.over_time:
        parts.append(f"a balance, from a period's {definition.over_time} date that has rows")
    return join_nonempty(DOT, *parts)


# In an editor's form


def preview_text(preview: Preview) -> str:
    """Such as "Revenue, December 2026: $1,200.00", or a line for each group."""
    result = preview.result
    if result is None:
        return preview.text
    lines = [": ".join(row) for row in formatted_rows(result.columns, result.rows)]
    if len(result.columns) == 1:
        return f"{preview.text}: {' '.join(lines)}"
    if result.truncated:
        lines.append("…")
    return "\n".join([preview.text, *(lines or ["No rows."])])
