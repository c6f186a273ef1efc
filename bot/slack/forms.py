"""Forms: their fields, what was entered in them, and a line of status beside them.

A long text is spread over several boxes, named such as `sql`, `sql.1.line` and `sql.2.space`. Slack trims the white
space at a box's ends, so the last word of each name says what stood between that box and the one before it.
"""

import secrets
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from bot.slack.blocks import MOST_VIEW_BLOCKS, Block, action_rows, button, modal, option, paragraph, plain_text, span
from bot.slack.ids import ActionId
from bot.slack.text import straightened_sql

BOX_CHARACTERS = 2400  # A box holds 3,000. The rest is room to edit.
JOINTS = {"line": "\n", "space": " ", "none": ""}  # From the best place to cut a text to the worst.
LONGEST_FIELD_LABEL = 2000
LONGEST_SUBMIT_LABEL = 24
STATUS_BLOCK_ID = "status"


class _Piece(NamedTuple):
    """As much of a text as goes in one box, and the joint before it."""

    joint: str
    text: str


# Making a form


def form(form_id: ActionId, title: str, submit: str, blocks: Sequence[Block], **state: object) -> Block:
    """A modal with fields and a submit button."""
    # Fresh block ids each time, or Slack would keep what was typed instead of showing the new values.
    suffix = secrets.token_hex(3)
    named = [block | {"block_id": f"{_name(block)}:{suffix}"} if _is_input(block) else block for block in blocks]
    return modal(title, named, **state) | {"callback_id": form_id, "submit": plain_text(submit, LONGEST_SUBMIT_LABEL)}


def field(label: str, element: Block, *, optional: bool = False, hint: str = "") -> Block:
    """Any control as a field. The control's `action_id` is the field's name."""
    label_text = plain_text(label, LONGEST_FIELD_LABEL)
    block = {"type": "input", "label": label_text, "element": element, "optional": optional}
    if hint:
        block["hint"] = plain_text(hint, LONGEST_FIELD_LABEL)
    return block


def line(name: str, label: str, value: str = "", *, optional: bool = False, hint: str = "") -> list[Block]:
    """A field for one line of text. It becomes a `text` field if its value does not fit."""
    if len(value) > BOX_CHARACTERS or "\n" in value:
        return text(name, label, value, optional=optional, hint=hint)
    return [field(label, _box(name, value, multiline=False), optional=optional, hint=hint)]


def text(
    name: str, label: str, value: str = "", *, optional: bool = False, hint: str = "", extendable: bool = False
) -> list[Block]:
    """A field for many lines, in as many boxes as its value takes. If `extendable`, a button adds another."""
    first, *rest = _split_into_boxes(value)
    blocks = [field(label, _box(name, first.text), optional=optional, hint=hint)]
    for number, piece in enumerate(rest, 1):
        blocks.append(_continuation(name, label, number, piece))
    if extendable:
        blocks += action_rows([more_room_button(name)])
    return blocks


def more_room_button(name: str) -> Block:
    """The button that adds a box to a `text` field."""
    return button("More room", ActionId.LONGER, name)


def checkboxes(name: str, label: str, labels: Mapping[str, str], chosen: Collection[str]) -> Block:
    """A field in which any number of options, or none, may be ticked. `labels` are by value."""
    options = [option(wording, value) for value, wording in labels.items()]
    element: Block = {"type": "checkboxes", "action_id": name, "options": options}
    if ticked := [each for each in options if each["value"] in chosen]:
        element["initial_options"] = ticked
    return field(label, element, optional=True)


def radio_buttons(
    name: str, label: str, labels: Mapping[str, str], chosen: str | None = None, *, optional: bool = False
) -> Block:
    """A field in which one option is chosen. `labels` are by value."""
    options = [option(wording, value) for value, wording in labels.items()]
    element: Block = {"type": "radio_buttons", "action_id": name, "options": options}
    if chosen is not None and chosen in labels:
        element["initial_option"] = option(labels[chosen], chosen)
    return field(label, element, optional=optional)


def _split_into_boxes(value: str) -> list[_Piece]:
    pieces = []
    joint = "none"
    while len(value) > BOX_CHARACTERS:
        end, next_joint = _best_cut(value)
        pieces.append(_Piece(joint, value[:end]))
        joint = next_joint
        value = value[end + len(JOINTS[joint]) :]
    return [*pieces, _Piece(joint, value)]


def _best_cut(value: str) -> tuple[int, str]:
    """Where to end a box that is at least half full, and the joint that stands there."""
    for joint in ("line", "space"):
        end = value.rfind(JOINTS[joint], BOX_CHARACTERS // 2, BOX_CHARACTERS)
        if end != -1:
            return end, joint
    return BOX_CHARACTERS, "none"


def _continuation(name: str, label: str, number: int, piece: _Piece) -> Block:
    return field(f"{label}, part {number + 1}", _box(f"{name}.{number}.{piece.joint}", piece.text), optional=True)


def _box(name: str, value: str, *, multiline: bool = True) -> Block:
    element = {"type": "plain_text_input", "action_id": name, "multiline": multiline}
    if value:
        element["initial_value"] = value
    return element


# Reading a form


def entered(view: Mapping[str, Any]) -> dict[str, Any]:
    """What a form holds, by field name: a text, an option's value, or a list."""
    fields: dict[str, Any] = {}
    for block in filter(_is_input, view["blocks"]):
        value = _value(_state_of(block, view))
        name, _, continuation = _name(block).partition(".")
        if not continuation:
            fields[name] = value
        elif value:
            _, _, joint = continuation.partition(".")
            fields[name] += JOINTS[joint] + value
    if "sql" in fields:
        fields["sql"] = straightened_sql(fields["sql"])
    return fields


def block_id_of(view: Mapping[str, Any], name: str) -> str | None:
    """The id of the block that holds a field, if the form has that field."""
    for block in filter(_is_input, view["blocks"]):
        if _name(block) == name:
            return str(block["block_id"])
    return None


def _is_input(block: Block) -> bool:
    return bool(block["type"] == "input")


def _name(block: Block) -> str:
    return str(block["element"]["action_id"])


def _state_of(block: Block, view: Mapping[str, Any]) -> dict[str, Any]:
    """What Slack says that a field holds, such as `{"selected_time": "09:00"}`."""
    state = view["state"]["values"][block["block_id"]][_name(block)]
    return {key: value for key, value in state.items() if key != "type"}


def _value(state: Mapping[str, Any]) -> Any:
    key, value = next(iter(state.items()))
    if key == "selected_option":
        return value["value"] if value else ""
    if key == "selected_options":
        return [chosen["value"] for chosen in value]
    return value or ""


# Changing a view that is on show. Slack keeps what was typed in every block whose id stays the same.


def with_status(view: Mapping[str, Any], status: str, under: str | None = None) -> Block:
    """The same view with a line of status, `under` the block of that id or else at the top."""
    blocks = [block for block in view["blocks"] if block.get("block_id") != STATUS_BLOCK_ID]
    ids = [block.get("block_id") for block in blocks]
    position = ids.index(under) + 1 if under else 0
    blocks.insert(position, paragraph(span(status, bold=True)) | {"block_id": STATUS_BLOCK_ID})
    return _with_blocks(view, blocks)


def with_more_room(view: Mapping[str, Any], name: str) -> Block:
    """The same form with one more box for a `text` field."""
    blocks = list(view["blocks"])
    boxes = [block for block in blocks if _is_input(block) and f"{_name(block)}.".startswith(f"{name}.")]
    label = boxes[0]["label"]["text"]
    added = _continuation(name, label, len(boxes), _Piece("line", ""))
    added["block_id"] = f"{name}:{secrets.token_hex(3)}"
    blocks.insert(blocks.index(boxes[-1]) + 1, added)
    return _with_blocks(view, blocks)


def refilled(view: Mapping[str, Any]) -> Block:
    """A submitted form with its entries filled in, to show again after another view has replaced it."""
    blocks = [_refilled_field(block, view) if _is_input(block) else block for block in view["blocks"]]
    return _with_blocks(view, blocks)


def _refilled_field(block: Block, view: Mapping[str, Any]) -> Block:
    element = {key: value for key, value in block["element"].items() if not key.startswith("initial_")}
    for key, value in _state_of(block, view).items():
        if value and key != "files":  # Slack cannot fill in a file.
            element[f"initial_{key.removeprefix('selected_')}"] = value
    return block | {"element": element}


def _with_blocks(view: Mapping[str, Any], blocks: list[Block]) -> Block:
    kept_parts = ("type", "title", "submit", "close", "callback_id", "private_metadata")
    frame = {part: view[part] for part in kept_parts if view.get(part)}
    return frame | {"blocks": blocks[:MOST_VIEW_BLOCKS]}
