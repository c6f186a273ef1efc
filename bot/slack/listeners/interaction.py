"""A click, a submitted form or a command, read once."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from bot.slack.forms import entered
from bot.slack.ids import STAMP_PREFIX, ActionId
from core.access import Actor
from core.conversations.answer_access import Click


@dataclass(frozen=True)
class Interaction:
    """What someone did in Slack. `body` is Slack's payload, and `value` that of the button or option."""

    body: dict[str, Any]
    value: str = ""

    @classmethod
    def of_action(cls, body: dict[str, Any]) -> tuple[str, Self]:
        """Read a click. Returns its action id and the interaction."""
        action = body["actions"][0]
        selected = action.get("selected_option") or {}
        value = action.get("value") or selected.get("value") or action.get("selected_user")
        name, _, _ = action["action_id"].partition(":")
        if name == ActionId.MENU:
            name, _, value = str(value).partition(":")
        return name, cls(body, value or "")

    @classmethod
    def of_command(cls, command: dict[str, Any]) -> Self:
        return cls(command | {"user": {"id": command["user_id"]}, "channel": {"id": command["channel_id"]}})

    @property
    def actor(self) -> Actor:
        return Actor(self.body["user"]["id"])

    @property
    def key(self) -> str:
        """What tells this interaction from every other, so that its work is done once."""
        return f"interaction:{self.body['trigger_id']}"

    @property
    def view(self) -> dict[str, Any]:
        """The modal or the Home tab that it happened in. Empty for a message or a command."""
        return self.body.get("view") or {}

    @property
    def in_modal(self) -> bool:
        return self.view.get("type") == "modal"

    @cached_property
    def state(self) -> dict[str, Any]:
        """What the view was made with, as by `modal(title, blocks, answer=7)`."""
        return dict(json.loads(self.view.get("private_metadata") or "{}"))

    @cached_property
    def fields(self) -> dict[str, Any]:
        """What the form holds, by field name."""
        return entered(self.view)

    @property
    def channel(self) -> str | None:
        """Where it happened or, in a modal, where that was opened from."""
        channel = self.body["channel"]["id"] if self.body.get("channel") else self.state.get("channel")
        return str(channel) if channel else None

    @property
    def thread(self) -> str | None:
        thread = self.body.get("container", {}).get("thread_ts") or self.body.get("message", {}).get("thread_ts")
        return str(thread) if thread else None

    @property
    def stamp(self) -> str | None:
        """The stamp of the answer that was clicked or, in a modal, that this was opened from."""
        for block in self.body.get("message", {}).get("blocks", ()):
            if block.get("block_id", "").startswith(STAMP_PREFIX):
                return str(block["block_id"]).removeprefix(STAMP_PREFIX)
        return self.state.get("stamp")

    @property
    def click(self) -> Click:
        """Who acted on which answer. A button's value starts with the answer's id, and a form's state has it."""
        answer_id, _, _ = self.value.partition(":")
        return Click(self.actor, int(answer_id or self.state["answer"]), self.channel, self.stamp)
