"""Messages, views and files, read the way a person would read them."""

import html
import mimetypes
import re
from dataclasses import dataclass, field
from time import perf_counter

from scripts.testbed.fakes.slack.schema import INPUTS

CONTROLS = INPUTS | {"button", "overflow", "icon_button", "feedback_buttons"}
# The keys that hold something to read, in the order they appear on screen.
READABLE = (
    *("title", "rich_text_title", "subtitle", "caption", "label", "text", "body", "fields", "elements", "element"),
    *("initial_value", "initial_option", "hint", "accessory", "child_blocks", "tasks", "details", "output"),
    *("actions", "positive_button", "negative_button", "alt_text"),
)
MARKUP = {
    "user": "<@{user_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "channel": "<#{channel_id}>",
    "broadcast": "<!{range}>",
    "emoji": ":{name}:",
}


def walk(node):
    """Every object inside a payload, parents first."""
    if isinstance(node, dict):
        yield node
        node = node.values()
    for child in node:
        if isinstance(child, dict | list):
            yield from walk(child)


def all_blocks(blocks):
    for block in blocks:
        yield block
        yield from block.get("child_blocks", ())


def options_of(element):
    return [option for group in element.get("option_groups", [element]) for option in group.get("options", ())]


def decode(text):
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def text_of(node):
    if isinstance(node, str):
        return node
    if isinstance(node, list):
        return "\n".join(filter(None, map(text_of, node)))
    match kind := node.get("type"):
        case "plain_text" | "raw_text" | "raw_number" | "text":
            return node["text"]
        case "mrkdwn":
            return decode(node["text"])
        case "markdown":
            return html.unescape(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", node["text"]))
        case "link" | "date":
            return node.get("text") or node.get("fallback") or node.get("url", "")
        case "rich_text_section" | "rich_text_preformatted" | "rich_text_quote":
            return "".join(map(text_of, node["elements"]))
        case "table" | "data_table":
            return text_of([node.get("caption", ""), *(" | ".join(map(text_of, row)) for row in node["rows"])])
        case "checkboxes" | "radio_buttons":
            return text_of(node["options"])
        case _ if kind in MARKUP:
            return MARKUP[kind].format_map(node)
    return text_of([node[key] for key in READABLE if key in node])


@dataclass
class Control:
    """Something a person can click, pick from or type in."""

    block: dict
    element: dict
    block_id: str
    action_id: str

    @property
    def type(self):
        return self.element["type"]

    @property
    def label(self):
        return text_of(self.element.get("text") or self.block.get("label") or self.element.get("placeholder", ""))

    @property
    def options(self):
        return [text_of(option["text"]) for option in options_of(self.element)]

    def is_called(self, name):
        return name in (self.label, self.action_id, self.block_id, text_of(self.element.get("placeholder", "")))


class Readable:
    """Ways to read whatever has `blocks`."""

    def blocks_of(self, *types):
        return [block for block in all_blocks(self.blocks) if block["type"] in types]

    @property
    def table(self):
        """The first table as rows of cell texts, header included; empty when there is none."""
        tables = self.blocks_of("table", "data_table")
        return [[text_of(cell) for cell in row] for row in tables[0]["rows"]] if tables else []

    @property
    def code(self):
        return [text_of(node) for node in walk(self.blocks) if node.get("type") == "rich_text_preformatted"]

    @property
    def controls(self):
        found = []
        for number, block in enumerate(all_blocks(self.blocks)):
            if "child_blocks" in block or "rows" in block:
                continue
            for index, element in enumerate(node for node in walk(block) if node.get("type") in CONTROLS):
                # Slack makes up the ids that an app leaves out.
                ids = block.get("block_id", f"auto{number}"), element.get("action_id", f"auto{index}")
                if element["type"] == "feedback_buttons":
                    sides = element["positive_button"], element["negative_button"]
                    found += [Control(block, {"type": "feedback_buttons", **side}, *ids) for side in sides]
                else:
                    found.append(Control(block, element, *ids))
        return found

    @property
    def buttons(self):
        return [control.label for control in self.controls if "button" in control.type and "text" in control.element]


@dataclass
class Version(Readable):
    """What a message or view held at one time."""

    payload: dict
    at: float = field(default_factory=perf_counter)

    @property
    def blocks(self):
        return self.payload.get("blocks") or []

    @property
    def text(self):
        if not self.blocks:
            return decode(self.payload.get("text", ""))
        return text_of([self.payload.get("title", ""), *self.blocks])


@dataclass(eq=False, repr=False)
class Surface(Readable):
    versions: list
    entered: dict = field(default_factory=dict, kw_only=True)  # (user, block_id, action_id) -> what they entered

    @property
    def payload(self):
        return self.versions[-1].payload

    @property
    def blocks(self):
        return self.versions[-1].blocks

    @property
    def text(self):
        return self.versions[-1].text

    def revise(self, payload):
        self.versions.append(Version(payload))
        if self.entered:
            kept = {(control.block_id, control.action_id) for control in self.controls if "block_id" in control.block}
            self.entered = {key: value for key, value in self.entered.items() if key[1:] in kept}


@dataclass(eq=False, repr=False)
class Message(Surface):
    channel: str
    ts: str
    user: str
    thread_ts: str | None = None
    only_for: str | None = None  # The one person who sees an ephemeral message.
    files: list = field(default_factory=list)
    deleted: bool = False
    events: list = field(default_factory=list)  # What the app was last sent about it.

    @property
    def fallback(self):
        """The top-level text, still escaped."""
        return self.payload.get("text", "")

    @property
    def posted_at(self):
        return self.versions[0].at

    @property
    def updated_at(self):
        return self.versions[-1].at

    def as_json(self):
        message = {"type": "message", "ts": self.ts, "user": self.user, "text": "", **self.payload}
        if self.thread_ts:
            message["thread_ts"] = self.thread_ts
        if self.files:
            message["files"] = [file.as_json() for file in self.files]
        return message

    def __repr__(self):
        place = f"{self.channel}/{self.thread_ts}" if self.thread_ts else self.channel
        notes = [f"only for {self.only_for}"] * bool(self.only_for) + ["deleted"] * self.deleted
        return f"<{' '.join([place, self.ts, self.user, *notes, *(f.name for f in self.files)])}: {self.text[:600]!r}>"


@dataclass(eq=False, repr=False)
class View(Surface):
    id: str
    user: str
    root_id: str | None = None
    previous_id: str | None = None
    errors: dict = field(default_factory=dict)  # By field label, from the last submission.

    @property
    def title(self):
        return text_of(self.payload.get("title", ""))

    @property
    def hash(self):
        return f"{self.id}.{len(self.versions)}"

    def __repr__(self):
        return f"<{self.payload['type']} of {self.user}: {self.text[:1200]!r} {self.errors or ''}>"


@dataclass(eq=False)
class File:
    id: str
    name: str
    size: int
    url: str = field(repr=False)
    title: str = ""
    snippet_type: str | None = None
    content: bytes | None = field(default=None, repr=False)  # Only small files are kept.
    tail: bytes = field(default=b"", repr=False)  # The last kilobyte, of any file.
    uploaded_at: float | None = None
    completed_at: float | None = None
    channel: str | None = None
    thread_ts: str | None = None
    deleted: bool = False

    @property
    def text(self):
        return self.content.decode("utf-8-sig")

    def as_json(self):
        kind = {"mimetype": mimetypes.guess_type(self.name)[0] or "application/octet-stream"}
        urls = dict.fromkeys(("url_private", "url_private_download", "permalink"), self.url)
        return {"id": self.id, "name": self.name, "title": self.title, "size": self.size, **kind, **urls}
