"""Forms: their fields, what was entered in them, and a line of status beside them."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.text import straightened_sql

# A box holds 3,000 characters. The rest is room to edit.
BOX = 2400
# A long text's later boxes are named `field.N.joint`, since Slack trims the white space at their ends.
JOINTS = {"line": "\n", "space": " ", "none": ""}
STATUS = "status"


def form(id: Do, title: str, submit: str, blocks: Sequence[Block], **state: object) -> Block:
    """Fresh block ids each time, or Slack would keep what was typed instead of showing the new values."""
    batch = secrets.token_hex(3)
    named = [each | {"block_id": f"{_name(each)}:{batch}"} if each["type"] == "input" else each for each in blocks]
    return b.modal(title, named, **state) | {"callback_id": id, "submit": b.plain_text(submit, 24)}


def field(label: str, element: Block, *, optional: bool = False, hint: str = "") -> Block:
    block = {"type": "input", "label": b.plain_text(label, 2000), "element": element, "optional": optional}
    return block | ({"hint": b.plain_text(hint, 2000)} if hint else {})


def line(name: str, label: str, value: str = "", **options: Any) -> list[Block]:
    if len(value) > BOX or "\n" in value:
        return text(name, label, value, **options)
    return [field(label, _box(name, value, multiline=False), **options)]


def text(name: str, label: str, value: str = "", *, extendable: bool = False, **options: Any) -> list[Block]:
    """Whole, over as many boxes as it takes."""
    blocks: list[Block] = []
    joint = ""
    while not blocks or value:
        cuts = ((value.rfind(gap, BOX // 2, BOX), kind) for kind, gap in JOINTS.items())
        end, next_joint = next(cut for cut in cuts if cut[0] > 0) if len(value) > BOX else (len(value), "none")
        if blocks:
            blocks.append(_continuation(name, label, len(blocks), joint, value[:end]))
        else:
            blocks.append(field(label, _box(name, value[:end]), **options))
        value, joint = value[end + len(JOINTS[next_joint]) :], next_joint
    return blocks + (b.actions([b.button("More room", Do.LONGER, name)]) if extendable else [])


def choices(
    name: str, label: str, kind: str, labels: Mapping[str, str], chosen: Collection[str] = (), **options: Any
) -> Block:
    """Checkboxes or radio buttons. The labels are by value."""
    offered = [b.option(text, value) for value, text in labels.items()]
    element: Block = {"type": kind, "action_id": name, "options": offered}
    if initial := [each for each in offered if each["value"] in chosen]:
        element |= {"initial_options": initial} if kind == "checkboxes" else {"initial_option": initial[0]}
    return field(label, element, **options)


def entered(view: Mapping[str, Any]) -> dict[str, Any]:
    """By field name: text, a value, or a list of them."""
    state, found = view["state"]["values"], dict[str, Any]()
    for block in view["blocks"]:
        if block["type"] == "input":
            name, _, part = _name(block).partition(".")
            value = _value(state[block["block_id"]][_name(block)])
            found[name] = found[name] + (JOINTS[part.partition(".")[2]] + value if value else "") if part else value
    if "sql" in found:
        found["sql"] = straightened_sql(found["sql"])
    return found


def block_of(view: Mapping[str, Any], name: str) -> str | None:
    return next((each["block_id"] for each in view["blocks"] if each["type"] == "input" and _name(each) == name), None)


def with_status(view: Mapping[str, Any], status: str, beside: str | None = None) -> Block:
    """The same view, so that all that was typed stays, with a line under a field or at the top."""
    blocks = [each for each in view["blocks"] if each.get("block_id") != STATUS]
    ids = [each.get("block_id") for each in blocks]
    line = b.paragraph(b.span(status, bold=True)) | {"block_id": STATUS}
    blocks.insert(ids.index(beside) + 1 if beside else 0, line)
    return _again(view, blocks)


def refilled(view: Mapping[str, Any]) -> Block:
    """A submitted form, to show again after something else has taken its place."""
    blocks = []
    for block in view["blocks"]:
        if block["type"] == "input":
            state = view["state"]["values"][block["block_id"]][_name(block)]
            given = {f"initial_{key.removeprefix('selected_')}": value for key, value in state.items() if value}
            element = {key: value for key, value in block["element"].items() if not key.startswith("initial_")}
            kept = {key: value for key, value in given.items() if key not in ("initial_type", "initial_files")}
            block = block | {"element": element | kept}
        blocks.append(block)
    return _again(view, blocks)


def with_more_room(view: Mapping[str, Any], name: str) -> Block:
    blocks = list(view["blocks"])
    boxes = [at for at, each in enumerate(blocks) if each["type"] == "input" and _name(each).partition(".")[0] == name]
    blocks.insert(boxes[-1] + 1, _continuation(name, blocks[boxes[0]]["label"]["text"], len(boxes), "line", ""))
    blocks[boxes[-1] + 1]["block_id"] = f"{name}:{secrets.token_hex(3)}"
    return _again(view, blocks)


def _again(view: Mapping[str, Any], blocks: list[Block]) -> Block:
    frame = ("type", "title", "submit", "close", "callback_id", "private_metadata")
    return {part: view[part] for part in frame if view.get(part)} | {"blocks": blocks[: b.MOST_VIEW_BLOCKS]}


def _continuation(name: str, label: str, number: int, joint: str, value: str) -> Block:
    return field(f"{label}, part {number + 1}", _box(f"{name}.{number}.{joint}", value), optional=True)


def _box(name: str, value: str, *, multiline: bool = True) -> Block:
    return {"type": "plain_text_input", "action_id": name, "multiline": multiline} | (
        {"initial_value": value} if value else {}
    )


def _name(block: Block) -> str:
    return str(block["element"]["action_id"])


def _value(state: Mapping[str, Any]) -> Any:
    (key, value), *_ = ((key, value) for key, value in state.items() if key != "type")
    if key == "selected_option":
        return value["value"] if value else ""
    if key == "selected_options":
        return [option["value"] for option in value]
    return value or ""
