"""The form for who may use a space, and where."""

from collections.abc import Mapping, Sequence

from bot.slack import forms
from bot.slack.blocks import Block, divider
from bot.slack.ids import ActionId
from bot.slack.text import is_member_id
from core.spaces.changes import spec_digest
from core.spaces.dataset import Space

ROLES = {
    "ask": "Can ask",
    "edit": "Can edit: teach and run benchmarks",
    "manage": "Can manage: review, monitor and change access",
}
# By their keys in a space file.
SWITCHES = {
    "private_conversations": "New conversations start private",
    "allow_shared_channels": "Show data in channels shared with other companies",
}


def access_form(space: Space, channel_ids: Mapping[str, str]) -> Block:
    """`channel_ids` has the id of each #name that is known. Slack's pickers take only ids, so others are left out."""
    spec = space.spec
    blocks = []
    for role, label in ROLES.items():
        blocks += _role_fields(role, label, getattr(spec.access, role))

    channels = _channel_picker("multi_conversations_select", "channels")
    channels["initial_conversations"] = _known_ids(spec.channels, channel_ids)
    review_channel = _channel_picker("conversations_select", "review_channel")
    if spec.review_channel and (known := _known_ids([spec.review_channel], channel_ids)):
        review_channel["initial_conversation"] = known[0]
    review_hint = "Without one, managers get requests and digests by DM."
    switched_on = [name for name in SWITCHES if getattr(spec, name)]
    blocks += [
        divider(),
        forms.field("Channels", channels, optional=True, hint="Everyone in them sees the answers."),
        forms.field("Review channel", review_channel, optional=True, hint=review_hint),
        forms.checkboxes("options", "Options", SWITCHES, switched_on),
    ]
    title = f"Access to {space.name}"
    state = {"space": space.name, "revision": space.revision, "digest": spec_digest(spec)}
    return forms.form(ActionId.ACCESS, title, "Save", blocks, **state)


def _role_fields(role: str, label: str, holders: Sequence[str]) -> list[Block]:
    """A picker for the members who have a role, and a line of text for all who cannot be picked."""
    members = [holder for holder in holders if is_member_id(holder)]
    others = ", ".join(holder for holder in holders if not is_member_id(holder))
    picker = {"type": "multi_users_select", "action_id": f"{role}_people", "initial_users": members}
    return [
        forms.field(label, picker, optional=True),
        *forms.line(role, f"Others who can {role}", others, optional=True, hint="everyone, @groups or emails."),
    ]


def _channel_picker(kind: str, name: str) -> Block:
    return {"type": kind, "action_id": name, "filter": {"include": ["public", "private"]}}


def _known_ids(references: Sequence[str], channel_ids: Mapping[str, str]) -> list[str]:
    resolved = [channel_ids.get(reference, reference) for reference in references]
    return [channel for channel in resolved if not channel.startswith("#")]
