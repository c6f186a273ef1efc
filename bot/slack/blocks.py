"""Block Kit pieces, each fitted to Slack's limits. Unless a name says mrkdwn, text is shown literally."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from bot.slack.text import clip

Block = dict[str, Any]

MOST_VIEW_BLOCKS = 100
CODE_CHUNK = 3000


@dataclass(frozen=True)
class Rendered:
    blocks: list[Block]
    summary: str  # for notifications
    plain: str = ""  # all that it says, should Slack refuse the blocks


def plain_text(text: str, most: int = 3000) -> Block:
    return {"type": "plain_text", "text": clip(text, most) if text.strip() else "–", "emoji": False}


def mrkdwn(markup: str) -> Block:
    """The caller has escaped whatever it did not write."""
    return {"type": "mrkdwn", "text": markup, "verbatim": True}


def span(text: str, most: int = 3000, **style: bool) -> Block:
    return {"type": "text", "text": clip(text, most) or "–"} | ({"style": style} if style else {})


def person(id: str) -> Block:
    return {"type": "user", "user_id": id}


def link(url: str, text: str) -> Block:
    return {"type": "link", "url": url, "text": clip(" ".join(text.split()), 150) or "–"}


def moment(at: float) -> Block:
    """In each reader's own time zone."""
    fallback = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"
    return {"type": "date", "timestamp": int(at), "format": "{date_short_pretty} {time}", "fallback": fallback}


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


def button(label: str, action: str, value: object, style: str | None = None) -> Block:
    element = {"type": "button", "text": plain_text(label, 75), "action_id": action, "value": str(value)}
    return element | ({"style": style} if style else {})


def buttons(action: str, labelled_values: Iterable[tuple[str, object]]) -> list[Block]:
    """Several buttons for one action. Slack wants their ids to differ, so each gets a number after a colon."""
    return [button(label, f"{action}:{index}", value) for index, (label, value) in enumerate(labelled_values)]


def actions(elements: Sequence[Block]) -> list[Block]:
    return [{"type": "actions", "elements": list(elements[at : at + 25])} for at in range(0, len(elements), 25)]


def collapsed(title: str, children: Sequence[Block]) -> Block:
    folded = {"is_collapsible": True, "default_collapsed": True}
    return {"type": "container", "title": plain_text(title, 150), "child_blocks": list(children[:10]), **folded}


def image(file: str, description: str) -> Block:
    return {"type": "image", "slack_file": {"id": file}, "alt_text": clip(description, 2000)}


def modal(title: str, blocks: Sequence[Block]) -> Block:
    return {"type": "modal", "title": plain_text(title, 24), "close": plain_text("Close"), "blocks": _fitted(blocks)}


def home(blocks: Sequence[Block]) -> Block:
    return {"type": "home", "blocks": _fitted(blocks)}


def _fitted(blocks: Sequence[Block]) -> list[Block]:
    if len(blocks) <= MOST_VIEW_BLOCKS:
        return list(blocks)
    return [*blocks[: MOST_VIEW_BLOCKS - 1], note("There is more than Slack can show here.")]
