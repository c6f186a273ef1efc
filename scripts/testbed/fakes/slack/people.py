"""What people do in Slack. Each action returns once the app has acknowledged it, and raises NoAck if it does not."""

import asyncio
import re
import time
from dataclasses import dataclass, field

from scripts.testbed.fakes.slack import api_chat, api_views, forms
from scripts.testbed.fakes.slack.content import File, Message, View
from scripts.testbed.fakes.slack.schema import INPUTS
from scripts.testbed.fakes.slack.workspace import Refusal

BUTTONS = {"button", "icon_button", "feedback_buttons"}
ALREADY_ENCODED = re.compile(r"(<(?:[@#!]|https?:|mailto:)[^<>]+>|&(?:amp|lt|gt);)")


@dataclass
class Origin:
    """The interaction behind a trigger_id or a response_url."""

    user: str
    channel: str | None = None
    message: Message | None = None
    uses: int = 0
    at: float = field(default_factory=time.perf_counter)


def encode(text):
    """Escapes typed text as Slack does, leaving markup such as <@U0BOT> alone."""
    parts = ALREADY_ENCODED.split(text)
    parts[::2] = [part.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") for part in parts[::2]]
    return "".join(parts)


class People:
    echo = False  # Whether the app gets message events for its own posts, as it does from Slack.

    async def connected(self, timeout=20):
        """Waits until the app can be reached."""
        await self.transport.connected(timeout)

    async def disconnect(self, warn=True):
        """Asks Socket Mode clients to reconnect, or with warn=False just closes on them."""
        await self.transport.disconnect(warn)

    def file(self, name, content, size=None):
        """A file for someone to attach to what they say. `size` is what Slack announces."""
        id, content = self.new_id("F"), content.encode() if isinstance(content, str) else content
        self.uploads[id] = File(id, name, size or len(content), f"{self.base_url}/files/{id}", content=content)
        return self.uploads[id]

    async def say(self, user, channel, text, thread=None, *, deliver=True, files=(), **fields):
        """`thread` is a message or a ts. `fields`, such as subtype, are added to the message."""
        sender = self.users[user]
        payload = {"text": encode(text), "team": sender.team, **({"bot_id": f"B{user[1:]}"} if sender.bot else {})}
        if self.channels[channel].shared:
            payload["user_team"] = sender.team
        message = self.add_message(
            channel, user, payload | ({"subtype": "file_share"} if files else {}) | fields, thread, files=list(files)
        )
        self._prepare_events(message, message.as_json())
        if deliver:
            await self.redeliver(message, retry=0)
        return message

    async def edit(self, message, text):
        previous = message.as_json()
        message.revise(message.payload | {"text": encode(text), "edited": {"user": message.user, "ts": self.new_ts()}})
        change = {"subtype": "message_changed", "message": message.as_json(), "previous_message": previous}
        self._prepare_events(message, {"type": "message", "hidden": True, "ts": self.new_ts(), **change})
        await self.redeliver(message, retry=0)

    async def delete(self, message):
        message.deleted = True
        change = {"subtype": "message_deleted", "deleted_ts": message.ts, "previous_message": message.as_json()}
        self._prepare_events(message, {"type": "message", "hidden": True, "ts": self.new_ts(), **change})
        await self.redeliver(message, retry=0)

    async def redeliver(self, message, retry=1):
        """Sends a message's latest events again, all at once."""
        await asyncio.gather(*(self.transport.send("events_api", event, retry) for event in message.events))

    async def send_event(self, event):
        await self.transport.send("events_api", self._envelope(event))

    async def join(self, user, channel, *, announced=True):
        """A workspace can turn off the message that announces it."""
        self.channels[channel].members.append(user)
        if "member_joined_channel" in self.subscriptions:
            await self.send_event({"type": "member_joined_channel", "user": user, "channel": channel})
        if announced:
            await self.say(user, channel, f"<@{user}> has joined the channel", subtype="channel_join")

    async def make_public(self, user, channel):
        self.channels[channel].private = False
        await self.say(user, channel, "made this channel public", subtype="channel_convert_to_public")

    async def share_with_another_company(self, channel):
        self.channels[channel].shared = True
        if "channel_shared" in self.subscriptions:
            await self.send_event({"type": "channel_shared", "connected_team_id": "T0OUTSIDE", "channel": channel})

    async def open_home(self, user, tab="home"):
        event = {"type": "app_home_opened", "user": user, "channel": self.dm(user), "tab": tab}
        if tab == "home" and user in self.homes:
            event["view"] = api_views.view_json(self, self.homes[user])
        await self.send_event(event)

    async def command(self, user, channel, command, text=""):
        """Returns the ack's body, which the person also sees as a message."""
        assert command in self.commands, f"{command} is not in the manifest."
        assert not self.users[user].outsider, "Slash commands are not shared with other companies."
        payload = {
            "command": command,
            "text": encode(text),
            "team_id": self.team,
            "api_app_id": self.app_id,
            "user_id": user,
            "user_name": self.users[user].name,
            "channel_id": channel,
            "channel_name": self.channels[channel].name,
            "is_enterprise_install": "false",
            "trigger_id": self._trigger(user),
            "response_url": self._new_response_url(user, channel),
        }
        ack = await self.transport.send("slash_commands", payload)
        if ack.get("text") or ack.get("blocks"):
            self._apply(lambda: api_chat.respond(self, Origin(user, channel), ack, via="ack"))
        return ack

    async def click(self, user, surface, name, *, nth=None, version=-1):
        """Clicks a button by label or action_id, confirming if asked. An earlier `version` makes a stale click."""
        control = forms.find(surface.versions[version], name, BUTTONS, nth)
        action = {key: control.element[key] for key in ("type", "text", "value", "style") if key in control.element}
        await self._act(user, surface, control, action)

    async def select(self, user, surface, name, value, *, nth=None):
        """Sets a menu or input: an option by its text or value, a person or channel by id, several as a list."""
        control = forms.find(surface, name, INPUTS | {"overflow"}, nth)
        action = forms.enter(surface, user, control, value)
        if control.block["type"] != "input" or control.block.get("dispatch_action"):
            await self._act(user, surface, control, action)

    def fill(self, user, values):
        """Enters values in the top modal, by label, block_id or action_id, without telling the app."""
        view = self._top_modal(user)
        for name, value in values.items():
            forms.enter(view, user, forms.find(view, name, INPUTS), value)
        return view

    def values(self, user):
        """What the top modal's fields hold now, by label."""
        view = self._top_modal(user)
        return {c.label: forms.value_of(view, user, c) for c in view.controls if c.block["type"] == "input"}

    async def submit(self, user, values=None):
        """Fills and submits the top modal. Returns the ack's body; field errors are also in the view's `errors`."""
        view = self.fill(user, values or {})
        assert "submit" in view.payload, f"Nothing to submit in {view!r}"
        inputs = [control for control in view.controls if control.block["type"] == "input"]
        empty = [c.label for c in inputs if not c.block.get("optional") and not forms.value_of(view, user, c)]
        assert not empty, f"Slack would ask for the required fields {empty}."
        view.errors = {}
        payload = self._interaction("view_submission", user, view=api_views.view_json(self, view), response_urls=[])
        ack = await self.transport.send("interactive", payload)
        self._apply(lambda: self._after_submit(view, ack, {control.block_id: control.label for control in inputs}))
        return ack

    async def close_modal(self, user):
        view = self._top_modal(user)
        cleared = view.payload.get("clear_on_close", False)
        del self.stacks[user][0 if cleared else -1 :]
        if view.payload.get("notify_on_close"):
            payload = self._interaction("view_closed", user, view=api_views.view_json(self, view), is_cleared=cleared)
            await self.transport.send("interactive", payload)

    def echo_post(self, message):
        if self.echo:
            self._prepare_events(message, message.as_json())
            self.transport.send_later("events_api", message.events[0])

    def _prepare_events(self, message, event):
        channel = self.channels[message.channel]
        events = [{**event, "channel_type": channel.type}]
        if channel.type != "im" and not message.deleted and re.search(rf"<@{self.bot_user}[|>]", message.fallback):
            events.append({**message.as_json(), "type": "app_mention"})
        heard = events if self.bot_user in channel.members else []
        message.events = [self._envelope({**each, "channel": channel.id}, channel.shared) for each in heard]

    def _envelope(self, event, shared=False):
        bot = {"enterprise_id": None, "team_id": self.team, "user_id": self.bot_user, "is_bot": True}
        return {
            "type": "event_callback",
            "team_id": self.team,
            "api_app_id": self.app_id,
            "event": {"event_ts": event.get("ts") or self.new_ts(), **event},
            "event_id": self.new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [{**bot, "is_enterprise_install": False}],
            "is_ext_shared_channel": shared,
        }

    def _interaction(self, type, user, **fields):
        person = self.users[user]
        return {
            "type": type,
            "team": {"id": self.team, "domain": "example"},
            "user": {"id": user, "username": person.name, "name": person.name, "team_id": person.team},
            "api_app_id": self.app_id,
            "enterprise": None,
            "is_enterprise_install": False,
            "trigger_id": self._trigger(user),
            **fields,
        }

    async def _act(self, user, surface, control, action):
        action = {**action, "block_id": control.block_id, "action_id": control.action_id, "action_ts": self.new_ts()}
        if isinstance(surface, View):
            place = {"container": {"type": "view", "view_id": surface.id}, "view": api_views.view_json(self, surface)}
        else:
            place = self._place_of(surface, user)
        await self.transport.send("interactive", self._interaction("block_actions", user, actions=[action], **place))

    def _place_of(self, message, user):
        container = {"type": "message", "message_ts": message.ts, "channel_id": message.channel}
        container["is_ephemeral"] = bool(message.only_for)
        if message.thread_ts:
            container["thread_ts"] = message.thread_ts
        return {
            "container": container,
            "channel": {"id": message.channel, "name": self.channels[message.channel].name},
            "state": forms.state(message, user),
            "response_url": self._new_response_url(user, message.channel, message),
            # Slack does not keep ephemeral messages, so it cannot send one back.
            **({} if message.only_for else {"message": message.as_json()}),
        }

    def _after_submit(self, view, ack, labels):
        stack = self.stacks[view.user]
        match ack.get("response_action"):
            case "errors":
                errors = ack.get("errors")
                if not errors or not all(
                    id in labels and text and isinstance(text, str) for id, text in errors.items()
                ):
                    raise Refusal("invalid_errors", f"{errors} must give a text for some of {list(labels)}")
                view.errors = {labels[id]: text for id, text in errors.items()}
            case "update":
                view.revise(api_views.accept_view(self, "views.update", ack.get("view"), "modal"))
            case "push":
                api_views.push(self, view.user, api_views.accept_view(self, "views.push", ack.get("view"), "modal"))
            case "clear":
                stack.clear()
            case None if not ack:
                stack[:] = [each for each in stack if each is not view]
            case _:
                raise Refusal("invalid_response_action", str(ack))

    def _apply(self, effect):
        """Carries out what an ack asks for. The app never hears of a refusal here."""
        try:
            effect()
        except Refusal as refusal:
            self.refuse("ack", refusal)
        self.changed()

    def _top_modal(self, user):
        assert self.modal(user), f"{user} has no modal open.\n{self.describe()}"
        return self.modal(user)

    def _trigger(self, user):
        id = self.new_id("trigger-")
        self.triggers[id] = Origin(user)
        return id

    def _new_response_url(self, user, channel, message=None):
        id = self.new_id("R")
        self.response_urls[id] = Origin(user, channel, message)
        return f"{self.base_url}/respond/{id}"
