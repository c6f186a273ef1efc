"""What every listener shares: acknowledging in time, showing what comes of an interaction, and reporting failure."""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.slack.api import SlackApi
from bot.slack.blocks import Block, modal, note, paragraph, span
from bot.slack.forms import block_id_of, refilled, with_more_room, with_status
from bot.slack.identity import Installation, SlackDirectory
from bot.slack.ids import ActionId
from bot.slack.listeners.interaction import Interaction
from bot.slack.text import escape_message_text, typed_text
from bot.slack.views.messages import notice_message
from bot.tasks import Tasks
from core.access import Actor
from core.engine import Engine
from core.errors import BadField
from core.jobs.outbox import Destination, Notice
from core.phrases import shortened

log = logging.getLogger(__name__)

# Slack allows three seconds for an ack and for opening a modal, and some of them go on the network.
ACK_SECONDS = 2
OPEN_SECONDS = 1
OVERTAKE_SECONDS = 1  # An update that overtook a form's ack would be overwritten by it.
LONGEST_FIELD_ERROR = 600
LONGEST_SUMMARY = 300
WORKING = "⏳ Working on it…"

T = TypeVar("T")
Handler = Callable[[Interaction], Coroutine[Any, Any, T]]
# A command's handler gets its first word and the rest. It gives a reply for the speaker, or opens a modal.
Command = Callable[[Interaction, str, str], Coroutine[Any, Any, Notice | list[Block] | None]]


@dataclass
class Dispatcher:
    """Hands Slack's clicks, forms and commands to their handlers, and shows what comes of them.

        @dispatcher.on_click(ActionId.REFRESH)
        async def on_refresh(interaction: Interaction) -> None:
            await engine.conversations.buttons.refresh(interaction.click)

    A handler need not acknowledge, hurry or catch errors: that is all done here.
    """

    app: AsyncApp
    api: SlackApi
    installation: Installation
    directory: SlackDirectory
    engine: Engine
    publish_home: Callable[[Actor, dict[str, Any]], Awaitable[None]] | None = None
    _actions: dict[str, Handler[None]] = field(default_factory=dict)
    _tasks: Tasks = field(default_factory=Tasks)

    def __post_init__(self) -> None:
        async def on_action(ack: AsyncAck, body: dict[str, Any]) -> None:
            name, interaction = Interaction.of_action(body)
            if name in self._actions:
                await self.start_and_wait(self._handle_click(self._actions[name], interaction))
            await ack()

        async def on_longer(interaction: Interaction) -> None:
            await self._update(interaction.view["id"], with_more_room(interaction.view, interaction.value))

        self.app.action(re.compile(".*"))(on_action)
        self.on_click(ActionId.LONGER)(on_longer)

    def on_click(self, action: ActionId) -> Callable[[Handler[None]], None]:
        """Register the handler of a button or a menu."""
        return partial(self._actions.__setitem__, action)

    def on_click_show(self, action: ActionId) -> Callable[[Handler[Block | None]], None]:
        """Register the handler of a button that shows a modal. The handler returns that modal."""

        def register(handler: Handler[Block | None]) -> None:
            self._actions[action] = lambda interaction: self.show_modal(interaction, handler(interaction))

        return register

    def on_submit(self, form: ActionId) -> Callable[[Handler[Block | None]], None]:
        """Register the handler of a form. It returns the next view, or None to close the form."""

        def register(handler: Handler[Block | None]) -> None:
            async def listener(ack: AsyncAck, body: dict[str, Any]) -> None:
                await ack(**await self._handle_form(handler, Interaction(body)))

            self.app.view(form)(listener)

        return register

    def on_command(self, name: str) -> Callable[[Command], None]:
        """Register the handler of a slash command."""

        def register(handler: Command) -> None:
            async def listener(ack: AsyncAck, command: dict[str, Any]) -> None:
                verb, rest = _split_command(typed_text(command.get("text", ""), self.installation.bot_user))
                work = handler(Interaction.of_command(command), verb.lower(), rest)
                task = await self.start_and_wait(_command_reply(work))
                if task.done():
                    await ack(**task.result())
                    return
                self._tasks.start(self._respond_later(task, command["response_url"]))
                await ack()

            self.app.command(name)(listener)

        return register

    async def start_and_wait(self, work: Coroutine[Any, Any, T], seconds: float = ACK_SECONDS) -> asyncio.Task[T]:
        """Start some work, and wait for it as long as an acknowledgement can. The task may not be done yet."""
        task = self._tasks.start(work)
        await asyncio.wait([task], timeout=seconds)
        return task

    async def show_modal(self, interaction: Interaction, work: Coroutine[Any, Any, Block | None]) -> None:
        """Show the modal that `work` makes, in place of any that is open. Slow work gets a placeholder first."""
        task = await self.start_and_wait(work, OPEN_SECONDS)
        if interaction.in_modal:
            if not task.done():
                await self._update(interaction.view["id"], with_status(interaction.view, WORKING))
            if view := await task:
                await self._update(interaction.view["id"], _with_origin(view, interaction))
        elif not task.done():
            opened = await self._open(interaction, modal("Askwell", [note(WORKING)]))
            await self._show_when_ready(task, interaction, opened)
        elif view := task.result():
            await self._open(interaction, view)

    async def tell(self, interaction: Interaction, content: Notice) -> None:
        """Show a notice to the person who clicked, and to nobody else."""
        if interaction.in_modal:
            await self._update(interaction.view["id"], with_status(interaction.view, content.text))
        elif interaction.channel is None or not (await self.directory.channel(interaction.channel)).joined:
            await self._open(interaction, _notice_view(content))
        else:
            destination = Destination(interaction.channel, interaction.thread, interaction.actor.id)
            await self.engine.operations.tell(interaction.key, destination, content)

    async def aclose(self) -> None:
        await self._tasks.aclose()

    async def _handle_click(self, handler: Handler[None], interaction: Interaction) -> None:
        try:
            await handler(interaction)
        except Exception as error:
            if interaction.in_modal:
                await self._update(interaction.view["id"], _with_error(interaction.view, error))
            else:
                await self.tell(interaction, Notice.of(error))
        await self._refresh_home(interaction)

    async def _handle_form(self, handler: Handler[Block | None], interaction: Interaction) -> dict[str, Any]:
        """Run a form's handler, and return what to acknowledge the form with."""
        view = interaction.view
        task = await self.start_and_wait(handler(interaction))
        if not task.done():
            self._tasks.start(self._show_when_ready(task, interaction, view, after_ack=True))
            # With no form on show, it cannot be sent twice.
            return {"response_action": "update", "view": modal(view["title"]["text"], [note(WORKING)])}
        error = task.exception()
        if isinstance(error, BadField) and (block := block_id_of(view, error.field)):
            return {"response_action": "errors", "errors": {block: shortened(str(error), LONGEST_FIELD_ERROR)}}
        if isinstance(error, Exception):
            return {"response_action": "update", "view": _with_error(view, error)}
        self._tasks.start(self._refresh_home(interaction))
        following = task.result()
        return {"response_action": "update", "view": _with_origin(following, interaction)} if following else {}

    async def _show_when_ready(
        self, task: asyncio.Task[Block | None], interaction: Interaction, view: Block, *, after_ack: bool = False
    ) -> None:
        """Replace a placeholder with what slow work makes. `after_ack` says that `view` is a submitted form."""
        if after_ack:
            await asyncio.sleep(OVERTAKE_SECONDS)
        try:
            following = _with_origin(await task or done_view("Done."), interaction)
        except Exception as error:
            following = _with_error(refilled(view), error) if after_ack else _notice_view(Notice.of(error))
        await self._update(view["id"], following)
        await self._refresh_home(interaction)

    async def _respond_later(self, task: asyncio.Task[dict[str, Any]], url: str) -> None:
        if reply := await task:
            await self.api.respond(url, reply)

    async def _refresh_home(self, interaction: Interaction) -> None:
        """Publish the Home tab behind a modal again, since what was done may show in it."""
        if interaction.in_modal and self.publish_home and "home" in interaction.state:
            await self.publish_home(interaction.actor, interaction.state["home"])

    async def _open(self, interaction: Interaction, view: Block) -> Block:
        opened = await self.api.call(
            "views.open", trigger_id=interaction.body["trigger_id"], view=_with_origin(view, interaction)
        )
        return dict(opened["view"])

    async def _update(self, view_id: str, view: Block) -> None:
        await self.api.call("views.update", view_id=view_id, view=view)


def done_view(text: str) -> Block:
    """A modal that confirms what has been done."""
    return modal("Askwell", [paragraph(span(f"✅ {text}"))])


def _with_origin(view: Block, interaction: Interaction) -> Block:
    """The same modal, remembering the channel, the answer or the Home tab that it was opened from."""
    state = json.loads(view["private_metadata"])
    state["channel"] = interaction.channel
    if interaction.stamp:
        state["stamp"] = interaction.stamp
    if "home" in interaction.state:
        state["home"] = interaction.state["home"]
    return view | {"private_metadata": json.dumps(state)}


def _notice_view(notice: Notice) -> Block:
    return modal("Askwell", notice_message(notice).blocks)


def _split_command(text: str) -> tuple[str, str]:
    """Split "ask What sold?" into "ask" and "What sold?". Either part may be empty."""
    match text.split(maxsplit=1):
        case [verb, rest]:
            return verb, rest
        case [verb]:
            return verb, ""
    return "", ""


def _with_error(view: Block, error: Exception) -> Block:
    """The same view with an error shown, under the field at fault if there is one."""
    under = block_id_of(view, error.field) if isinstance(error, BadField) else None
    return with_status(view, f"⚠️ {notice_message(Notice.of(error)).plain}", under)


async def _command_reply(work: Awaitable[Notice | list[Block] | None]) -> dict[str, Any]:
    """Wait for a command's handler, and turn its reply or its failure into a message."""
    try:
        reply = await work
    except Exception as error:
        reply = Notice.of(error)
    if isinstance(reply, Notice):
        return {"text": escape_message_text(reply.text, LONGEST_SUMMARY), "blocks": notice_message(reply).blocks}
    return {"text": "Askwell", "blocks": reply} if reply else {}
