"""Block Kit pieces, each fitted to Slack's limits. Unless a name says mrkdwn, text is shown literally."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.slack.ids import Do
from bot.slack.text import is_member_id
from core.phrases import shortened

Block = dict[str, Any]

MOST_VIEW_BLOCKS = 100
MOST_OPTIONS = 100  # in a menu, or in each of its groups
CODE_CHUNK = 3000


@dataclass(frozen=True)
class Rendered:
    blocks: list[Block]
    summary: str  # for notifications
    plain: str = ""  # all that it says, should Slack refuse the blocks


def plain_text(text: str, most: int = 3000) -> Block:
    return {"type": "plain_text", "text": shortened(text, most) if text.strip() else "–", "emoji": False}


def mrkdwn(markup: str) -> Block:
    """The caller has escaped whatever it did not write."""
    return {"type": "mrkdwn", "text": markup, "verbatim": True}


def span(text: str, most: int = 3000, **style: bool) -> Block:
    return {"type": "text", "text": shortened(text, most) or "–"} | ({"style": style} if style else {})


def person(id: str) -> Block:
    """Also takes an author who is not in Slack, such as the command line, or an email given to `askwell mcp`."""
    return {"type": "user", "user_id": id} if is_member_id(id) else span(id if "@" in id else f"the {id}")


def paragraph(*spans: Block, quoted: bool = False) -> Block:
    kind = "rich_text_quote" if quoted else "rich_text_section"
    return {"type": "rich_text", "elements": [{"type": kind, "elements": list(spans)}]}


def code(text: str, language: str | None = None) -> Block:
    listing = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": text or " "}]}
    return {"type": "rich_text", "elements": [listing | ({"language": language} if language else {})]}


def long_code(text: str, language: str | None = None) -> list[Block]:
    """Whole, over as many blocks as it takes, broken between lines where possible."""
    blocks = []
    while len(text) > CODE_CHUNK:
        end = text.rfind("\n", CODE_CHUNK // 2, CODE_CHUNK) + 1 or CODE_CHUNK
        blocks.append(code(text[:end], language))
        text = text[end:]
    return [*blocks, code(text, language)]


def section(text: Block, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": text} | ({"accessory": accessory} if accessory else {})


def header(text: str) -> Block:
    return {"type": "header", "text": plain_text(text, 150)}


def context(*texts: Block) -> Block:
    return {"type": "context", "elements": list(texts[:10])}


def note(text: str) -> Block:
    return context(plain_text(text, 600))


def divider() -> Block:
    return {"type": "divider"}


def button(label: str, action: str, value: object, style: str | None = None, confirm: str = "") -> Block:
    element: Block = {"type": "button", "text": plain_text(label, 75), "action_id": action, "value": str(value)}
    if confirm:
        words = {"title": "Are you sure?", "text": confirm, "confirm": label, "deny": "Cancel"}
        element["confirm"] = {part: plain_text(text, 300) for part, text in words.items()}
    return element | ({"style": style} if style else {})


def option(label: str, value: object) -> Block:
    return {"text": plain_text(" ".join(label.split()), 75), "value": str(value)}


def menu(items: Iterable[tuple[str, str, object]]) -> Block:
    """Each item is a label, an action and its value."""
    options = [option(label, f"{action}:{value}") for label, action, value in items]
    return {"type": "overflow", "action_id": Do.MENU, "options": options[:5]}


def select(action: str, choices: Mapping[str, str], chosen: str | None, placeholder: str = "Choose") -> Block:
    """The choices are labels by value."""
    options = [option(label, value) for value, label in choices.items()]
    element = {"type": "static_select", "action_id": action, "placeholder": plain_text(placeholder)}
    element |= fitted_options(options)
    initial = next((each for each in options if each["value"] == chosen), None)
    return element | ({"initial_option": initial} if initial else {})


def fitted_options(options: list[Block]) -> Block:
    """A menu's `options`, or its `option_groups` when there are more than Slack takes in one list."""
    if len(options) <= MOST_OPTIONS:
        return {"options": options}
    groups = []
    for start in range(0, len(options), MOST_OPTIONS):
        group = options[start : start + MOST_OPTIONS]
        groups.append({"label": plain_text(f"{start + 1:,} to {start + len(group):,}"), "options": group})
    return {"option_groups": groups}


def page_labels(names: Sequence[str], size: int) -> dict[int, str]:
    """Labels such as "alpha … delta" for the pages of a list, by the position at which each starts.

    Thousands of options would pass Slack's limit on the size of a view, so a long list is offered a page at a time.
    """
    labels = {}
    for start in range(0, len(names), size):
        page = names[start : start + size]
        labels[start] = f"{shortened(page[0], 35)} … {shortened(page[-1], 35)}" if page[1:] else page[0]
    return labels


def buttons(action: str, labelled_values: Iterable[tuple[str, object]]) -> list[Block]:
    return [button(label, action, value) for label, value in labelled_values]


def actions(elements: Sequence[Block]) -> list[Block]:
    """Slack wants the ids in a block to differ, so one that repeats gets a number after a colon."""
    ids = [element["action_id"] for element in elements]
    distinct = [e | {"action_id": f"{ids[n]}:{n}"} if ids.index(ids[n]) < n else e for n, e in enumerate(elements)]
    return [{"type": "actions", "elements": distinct[at : at + 25]} for at in range(0, len(distinct), 25)]


def pager(
    action: str, prefix: str, page: int, has_more: bool, labels: tuple[str, str] = ("Previous", "Next")
) -> list[Block]:
    pages = [(labels[0], page - 1)] * (page > 0) + [(labels[1], page + 1)] * has_more
    return buttons(action, [(label, f"{prefix}{number}") for label, number in pages])


def collapsed(title: str, children: Sequence[Block]) -> Block:
    folded = {"is_collapsible": True, "default_collapsed": True}
    return {"type": "container", "title": plain_text(title, 150), "child_blocks": list(children[:10]), **folded}


def image(file: str, description: str) -> Block:
    return {"type": "image", "slack_file": {"id": file}, "alt_text": shortened(description, 2000)}


def modal(title: str, blocks: Sequence[Block], **state: object) -> Block:
    """The state comes back with every interaction. It holds ids, never text."""
    frame = {"type": "modal", "title": plain_text(title, 24), "close": plain_text("Close")}
    return frame | {"blocks": _fitted(blocks), "private_metadata": json.dumps(state)}


def home(blocks: Sequence[Block], **state: object) -> Block:
    return {"type": "home", "blocks": _fitted(blocks), "private_metadata": json.dumps({"home": state})}


def _fitted(blocks: Sequence[Block]) -> list[Block]:
    if len(blocks) <= MOST_VIEW_BLOCKS:
        return list(blocks)
    return [*blocks[: MOST_VIEW_BLOCKS - 1], note("There is more than Slack can show here.")]
