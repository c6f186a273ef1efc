"""Block Kit pieces, each cut to Slack's limits. Text is shown literally, except by `mrkdwn`.

    [paragraph(span("Revenue", bold=True), span(" rose.")), *action_rows([button("Yes", ActionId.APPROVE, 7)])]

A function whose name is plural returns a list.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.slack.ids import ActionId
from bot.slack.text import is_member_id
from core.phrases import shortened

Block = dict[str, Any]

# Slack's limits on counts.
MOST_VIEW_BLOCKS = 100
MOST_OPTIONS = 100  # In a select, or in each of its groups.
MOST_MENU_ITEMS = 5
MOST_CONTROLS_IN_ROW = 25
MOST_CONTEXT_TEXTS = 10
MOST_CHILD_BLOCKS = 10

# Slack's limits on characters.
LONGEST_TEXT = 3000
LONGEST_HEADER = 150
LONGEST_LABEL = 75  # Of a button or an option.
LONGEST_CONFIRMATION = 300
LONGEST_ALT_TEXT = 2000
LONGEST_MODAL_TITLE = 24
LONGEST_BLOCK_ID = 255

LONGEST_NOTE = 600
LONGEST_NAME_IN_RANGE = 35  # Two of them fit in one label.
BLANK = "–"  # Slack refuses a whole message for one empty text.


@dataclass(frozen=True)
class RenderedMessage:
    """A message that is ready to be sent."""

    blocks: list[Block]
    summary: str  # For notifications.
    plain: str = ""  # All that it says, for when Slack refuses the blocks.


# Text


def plain_text(text: str, longest: int = LONGEST_TEXT) -> Block:
    """Literal text, for a section, a context or a label."""
    shown = shortened(text, longest) if text.strip() else BLANK
    return {"type": "plain_text", "text": shown, "emoji": False}


def mrkdwn(markup: str) -> Block:
    """Text in Slack's markup. The caller must `escape` whatever it did not write itself."""
    return {"type": "mrkdwn", "text": markup, "verbatim": True}


def span(text: str, longest: int = LONGEST_TEXT, **style: bool) -> Block:
    """Literal text within a `paragraph` or a `quote`, such as `span("Wrong", bold=True)`."""
    element: Block = {"type": "text", "text": shortened(text, longest) or BLANK}
    if style:
        element["style"] = style
    return element


def person_span(person: str) -> Block:
    """A span that mentions a member. Anyone else, such as an email or "the command line", is only named."""
    if is_member_id(person):
        return {"type": "user", "user_id": person}
    if "@" in person:
        return span(person)
    return span(f"the {person}")


# Blocks


def paragraph(*spans: Block) -> Block:
    return _rich_text({"type": "rich_text_section", "elements": list(spans)})


def quote(*spans: Block) -> Block:
    return _rich_text({"type": "rich_text_quote", "elements": list(spans)})


def code_block(text: str, language: str | None = None) -> Block:
    """Text in a fixed-width box. The caller keeps it short, or uses `code_blocks`."""
    listing: Block = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": text or " "}]}
    if language:
        listing["language"] = language
    return _rich_text(listing)


def code_blocks(text: str, language: str | None = None) -> list[Block]:
    """The whole of a text in as many boxes as it takes, broken between lines where possible."""
    blocks = []
    while len(text) > LONGEST_TEXT:
        newline = text.rfind("\n", LONGEST_TEXT // 2, LONGEST_TEXT)
        end = LONGEST_TEXT if newline == -1 else newline + 1
        blocks.append(code_block(text[:end], language))
        text = text[end:]
    return [*blocks, code_block(text, language)]


def section(text: Block, accessory: Block | None = None) -> Block:
    """A `plain_text` or `mrkdwn`, with perhaps a button or a menu beside it."""
    block: Block = {"type": "section", "text": text}
    if accessory:
        block["accessory"] = accessory
    return block


def header(text: str) -> Block:
    return {"type": "header", "text": plain_text(text, LONGEST_HEADER)}


def context(*texts: Block) -> Block:
    """Small print, made of `plain_text` or `mrkdwn`."""
    return {"type": "context", "elements": list(texts[:MOST_CONTEXT_TEXTS])}


def note(text: str) -> Block:
    """Literal text in small print."""
    return context(plain_text(text, LONGEST_NOTE))


def divider() -> Block:
    return {"type": "divider"}


def collapsed(title: str, children: Sequence[Block]) -> Block:
    """Blocks that stay folded away until their title is clicked."""
    return {
        "type": "container",
        "title": plain_text(title, LONGEST_HEADER),
        "child_blocks": list(children[:MOST_CHILD_BLOCKS]),
        "is_collapsible": True,
        "default_collapsed": True,
    }


def image(file_id: str, description: str) -> Block:
    """A picture that has been uploaded to Slack."""
    return {"type": "image", "slack_file": {"id": file_id}, "alt_text": shortened(description, LONGEST_ALT_TEXT)}


def action_rows(controls: Sequence[Block]) -> list[Block]:
    """Lay out buttons and menus in as many blocks as they take. No controls give no block.

    Slack wants the ids in a block to differ, so one that repeats gets its position: `sample`, `sample:1`.
    """
    used_ids = set()
    distinct = []
    for position, control in enumerate(controls):
        action = control["action_id"]
        if action in used_ids:
            control = control | {"action_id": f"{action}:{position}"}
        used_ids.add(action)
        distinct.append(control)
    starts = range(0, len(distinct), MOST_CONTROLS_IN_ROW)
    return [{"type": "actions", "elements": distinct[start : start + MOST_CONTROLS_IN_ROW]} for start in starts]


def _rich_text(element: Block) -> Block:
    return {"type": "rich_text", "elements": [element]}


# Controls


def button(label: str, action: ActionId, value: object, style: str | None = None, confirm: str = "") -> Block:
    """A button whose listener gets `value` as text. With `confirm`, Slack first shows that warning."""
    element: Block = {
        "type": "button",
        "text": plain_text(label, LONGEST_LABEL),
        "action_id": action,
        "value": str(value),
    }
    if confirm:
        dialog = {"title": "Are you sure?", "text": confirm, "confirm": label, "deny": "Cancel"}
        element["confirm"] = {part: plain_text(text, LONGEST_CONFIRMATION) for part, text in dialog.items()}
    if style:
        element["style"] = style
    return element


def page_buttons(
    action: ActionId, prefix: object, page: int, *, has_more: bool, back: str = "Previous", forward: str = "Next"
) -> list[Block]:
    """Buttons to the pages before and after this one, where there are such. Their values are `prefix:page`."""
    buttons = []
    if page > 0:
        buttons.append(button(back, action, f"{prefix}:{page - 1}"))
    if has_more:
        buttons.append(button(forward, action, f"{prefix}:{page + 1}"))
    return buttons


def option(label: str, value: object) -> Block:
    """One choice of a select, or of a set of checkboxes or radio buttons."""
    return {"text": plain_text(" ".join(label.split()), LONGEST_LABEL), "value": str(value)}


def menu_item(label: str, action: ActionId, value: object) -> Block:
    """An item of an `overflow_menu`. Its listener gets it as if it were a button."""
    return option(label, f"{action}:{value}")


def overflow_menu(*items: Block) -> Block:
    """The "…" menu."""
    return {"type": "overflow", "action_id": ActionId.MENU, "options": list(items[:MOST_MENU_ITEMS])}


def select(action: str, labels: Mapping[str, str], chosen: str | None, placeholder: str = "Choose") -> Block:
    """A drop-down list. `labels` are by value, and `chosen` is the value that it starts on."""
    options = [option(label, value) for value, label in labels.items()]
    element = {
        "type": "static_select",
        "action_id": action,
        "placeholder": plain_text(placeholder),
        **options_or_groups(options),
    }
    if chosen is not None and chosen in labels:
        element["initial_option"] = option(labels[chosen], chosen)
    return element


def options_or_groups(options: list[Block]) -> Block:
    """A select's `options`, or its `option_groups` when there are more than Slack takes in one list."""
    if len(options) <= MOST_OPTIONS:
        return {"options": options}
    groups = []
    for start in range(0, len(options), MOST_OPTIONS):
        group = options[start : start + MOST_OPTIONS]
        groups.append({"label": plain_text(f"{start + 1:,} to {start + len(group):,}"), "options": group})
    return {"option_groups": groups}


def page_labels(names: Sequence[str], page_size: int) -> dict[int, str]:
    """Labels such as "alpha … delta" for the pages of a list, by the position at which each starts.

    Thousands of options would pass Slack's limit on the size of a view, so a long list is offered a page at a time.
    """
    labels = {}
    for start in range(0, len(names), page_size):
        first, *rest = names[start : start + page_size]
        if rest:
            labels[start] = f"{shortened(first, LONGEST_NAME_IN_RANGE)} … {shortened(rest[-1], LONGEST_NAME_IN_RANGE)}"
        else:
            labels[start] = first
    return labels


# Views


def modal(title: str, blocks: Sequence[Block], **state: object) -> Block:
    """A pop-up window. Its `state` comes back as `Interaction.state`, and holds ids, never text."""
    return {
        "type": "modal",
        "title": plain_text(title, LONGEST_MODAL_TITLE),
        "close": plain_text("Close"),
        "blocks": _cut_to_fit_view(blocks),
        "private_metadata": json.dumps(state),
    }


def home_view(blocks: Sequence[Block], **state: object) -> Block:
    """The Home tab. Its `state` comes back as `Interaction.state["home"]`."""
    return {"type": "home", "blocks": _cut_to_fit_view(blocks), "private_metadata": json.dumps({"home": state})}


def _cut_to_fit_view(blocks: Sequence[Block]) -> list[Block]:
    if len(blocks) <= MOST_VIEW_BLOCKS:
        return list(blocks)
    return [*blocks[: MOST_VIEW_BLOCKS - 1], note("There is more than Slack can show here.")]
