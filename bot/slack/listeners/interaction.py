"""A click, a submitted form or a command, read once."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from bot.slack.forms import entered
from bot.slack.ids import ActionId
from core.access import Actor
from core.conversations.answer_access import Click


@dataclass(frozen=True)
class Interaction:
    body: dict[str, Any]
    value: str = ""

    @classmethod
    def of_action(cls, body: dict[str, Any]) -> tuple[str, Self]:
        """Which action it is, and the interaction."""
        action = body["actions"][0]
        value = action.get("value") or (action.get("selected_option") or {}).get("value") or action.get("selected_user")
        name = action["action_id"].partition(":")[0]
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
        return f"interaction:{self.body['trigger_id']}"

    @property
    def view(self) -> dict[str, Any]:
        return self.body.get("view") or {}

    @property
    def in_modal(self) -> bool:
        return self.view.get("type") == "modal"

    @cached_property
    def state(self) -> dict[str, Any]:
        return dict(json.loads(self.view.get("private_metadata") or "{}"))

    @cached_property
    def fields(self) -> dict[str, Any]:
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
    def click(self) -> Click:
        return Click(self.actor, int(self.value.partition(":")[0] or self.state["answer"]), self.channel)
