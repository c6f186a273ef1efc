"""The form for who may use a space, and where."""

from collections.abc import Mapping

from bot.slack import blocks as b
from bot.slack import forms
from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.text import is_member_id
from core.spaces.dataset import Space

ROLES = {
    "ask": "Can ask",
    "edit": "Can edit: teach and run benchmarks",
    "manage": "Can manage: review, monitor and change access",
}
OPTIONS = {
    "private_conversations": "New conversations start private",
    "allow_shared_channels": "Show data in channels shared with other companies",
}


def access_form(space: Space, resolved: Mapping[str, str]) -> Block:
    spec, blocks = space.spec, []
    for role, label in ROLES.items():
        holders = getattr(spec.access, role)
        people = {
            "type": "multi_users_select",
            "action_id": f"{role}_people",
            "initial_users": list(filter(is_member_id, holders)),
        }
        others = ", ".join(holder for holder in holders if not is_member_id(holder))
        blocks.append(forms.field(label, people, optional=True))
        blocks += forms.line(role, f"Others who can {role}", others, optional=True, hint="everyone, @groups or emails.")

    def picker(kind: str, name: str) -> Block:
        return {"type": kind, "action_id": name, "filter": {"include": ["public", "private"]}}

    ids = [id for each in spec.channels if not (id := resolved.get(each, each)).startswith("#")]
    review = resolved.get(spec.review_channel or "", spec.review_channel or "#")
    channels = picker("multi_conversations_select", "channels") | {"initial_conversations": ids}
    reviews = picker("conversations_select", "review_channel") | (
        {} if review[0] == "#" else {"initial_conversation": review}
    )
    blocks += [
        b.divider(),
        forms.field("Channels", channels, optional=True, hint="Everyone in them sees the answers."),
        forms.field(
            "Review channel", reviews, optional=True, hint="Without one, managers get requests and digests by DM."
        ),
        forms.choices(
            "options",
            "Options",
            "checkboxes",
            OPTIONS,
            [name for name in OPTIONS if getattr(spec, name)],
            optional=True,
        ),
    ]
    return forms.form(Do.ACCESS, f"Access to {space.name}", "Save", blocks, space=space.name, revision=space.revision)
