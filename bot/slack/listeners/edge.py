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
from core.access import Actor
from core.engine import Engine
from core.errors import BadField
from core.jobs.outbox import Destination, Notice
from core.phrases import shortened

log = logging.getLogger(__name__)

# Slack allows three seconds for an ack and for opening a modal, and some of them go on the network.
ACK_SECONDS = 2
OPEN_SECONDS = 1
WORKING = "⏳ Working on it…"

T = TypeVar("T")
Handler = Callable[[Interaction], Coroutine[Any, Any, T]]
# A command's handler gets its first word and the rest. It gives a reply for the speaker, or opens a modal.
Command = Callable[[Interaction, str, str], Coroutine[Any, Any, Notice | list[Block] | None]]


@dataclass
class Edge:
    app: AsyncApp
    api: SlackApi
    installation: Installation
    directory: SlackDirectory
    engine: Engine
    publish_home: Callable[[Actor, dict[str, Any]], Awaitable[None]] | None = None
    _actions: dict[str, Handler[None]] = field(default_factory=dict)
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    def __post_init__(self) -> None:
        async def on_action(ack: AsyncAck, body: dict[str, Any]) -> None:
            name, interaction = Interaction.of_action(body)
            if name in self._actions:
                await self.briefly(self._act(self._actions[name], interaction))
            await ack()

        async def on_longer(interaction: Interaction) -> None:
            await self._update(interaction.view["id"], with_more_room(interaction.view, interaction.value))

        self.app.action(re.compile(".*"))(on_action)
        self.on(ActionId.LONGER)(on_longer)

    def on(self, action: ActionId) -> Callable[[Handler[None]], None]:
        return partial(self._actions.__setitem__, action)

    def opens(self, action: ActionId) -> Callable[[Handler[Block | None]], None]:
        """For a handler whose view opens as a modal, or replaces the one that it was clicked in."""
        return lambda handler: self.on(action)(lambda interaction: self.open(interaction, handler(interaction)))

    def submits(self, form: ActionId) -> Callable[[Handler[Block | None]], None]:
        """For a form's handler, which gives the next view, or None to close."""

        def register(handler: Handler[Block | None]) -> None:
            async def on_submit(ack: AsyncAck, body: dict[str, Any]) -> None:
                await ack(**await self._submit(handler, Interaction(body)))

            self.app.view(form)(on_submit)

        return register

    def command(self, name: str) -> Callable[[Command], None]:
        def register(handler: Command) -> None:
            async def on_command(ack: AsyncAck, command: dict[str, Any]) -> None:
                verb, rest = [
                    *typed_text(command.get("text", ""), self.installation.bot_user).split(maxsplit=1),
                    "",
                    "",
                ][:2]
                task = await self.briefly(_as_blocks(handler(Interaction.of_command(command), verb.lower(), rest)))
                if not task.done():
                    self._start(self._respond_later(task, command["response_url"]))
                await ack(**task.result() if task.done() else {})

            self.app.command(name)(on_command)

        return register

    async def briefly(self, work: Coroutine[Any, Any, T], seconds: float = ACK_SECONDS) -> asyncio.Task[T]:
        """Wait as long as an acknowledgement can; slower work goes on behind it."""
        task = self._start(work)
        await asyncio.wait([task], timeout=seconds)
        return task

    async def open(self, interaction: Interaction, work: Coroutine[Any, Any, Block | None]) -> None:
        task = await self.briefly(work, OPEN_SECONDS)
        if interaction.in_modal:
            if not task.done():
                await self._update(interaction.view["id"], with_status(interaction.view, WORKING))
            if view := await task:
                await self._update(interaction.view["id"], _carrying(view, interaction))
        elif not task.done():
            opened = await self._open(interaction, modal("Askwell", [note(WORKING)]))
            await self._finish(task, interaction, opened)
        elif view := task.result():
            await self._open(interaction, view)

    async def tell(self, interaction: Interaction, content: Notice) -> None:
        """To the one who clicked, and nobody else."""
        if interaction.in_modal:
            await self._update(interaction.view["id"], with_status(interaction.view, content.text))
        elif interaction.channel is None or not (await self.directory.channel(interaction.channel)).joined:
            await self._open(interaction, modal("Askwell", notice_message(content).blocks))
        else:
            place = Destination(interaction.channel, interaction.thread, interaction.actor.id)
            await self.engine.operations.tell(interaction.key, place, content)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _act(self, handler: Handler[None], interaction: Interaction) -> None:
        try:
            await handler(interaction)
        except Exception as error:
            if interaction.in_modal:
                await self._update(interaction.view["id"], _failed(interaction.view, error))
            else:
                await self.tell(interaction, Notice.of(error))
        await self._refresh_home(interaction)

    async def _submit(self, handler: Handler[Block | None], interaction: Interaction) -> dict[str, Any]:
        task, view = await self.briefly(handler(interaction)), interaction.view
        if not task.done():
            self._start(self._finish(task, interaction, view, after_ack=True))
            # With no form on show, it cannot be sent twice.
            return {"response_action": "update", "view": modal(view["title"]["text"], [note(WORKING)])}
        error = task.exception()
        if isinstance(error, BadField) and (block := block_id_of(view, error.field)):
            return {"response_action": "errors", "errors": {block: shortened(str(error), 600)}}
        if isinstance(error, Exception):
            return {"response_action": "update", "view": _failed(view, error)}
        self._start(self._refresh_home(interaction))
        following = task.result()
        return {"response_action": "update", "view": _carrying(following, interaction)} if following else {}

    async def _finish(
        self, task: asyncio.Task[Block | None], interaction: Interaction, view: Block, *, after_ack: bool = False
    ) -> None:
        # An update that overtook the ack would be overwritten by it.
        await asyncio.sleep(OPEN_SECONDS * after_ack)
        try:
            following = _carrying(await task or done("Done."), interaction)
        except Exception as error:
            following = (
                _failed(refilled(view), error)
                if after_ack
                else modal("Askwell", notice_message(Notice.of(error)).blocks)
            )
        await self._update(view["id"], following)
        await self._refresh_home(interaction)

    async def _respond_later(self, task: asyncio.Task[dict[str, Any]], url: str) -> None:
        if reply := await task:
            await self.api.respond(url, reply)

    async def _refresh_home(self, interaction: Interaction) -> None:
        """What was done in a modal may show in the Home tab behind it."""
        if interaction.in_modal and self.publish_home and "home" in interaction.state:
            await self.publish_home(interaction.actor, interaction.state["home"])

    async def _open(self, interaction: Interaction, view: Block) -> Block:
        opened = await self.api.call(
            "views.open", trigger_id=interaction.body["trigger_id"], view=_carrying(view, interaction)
        )
        return dict(opened["view"])

    async def _update(self, id: str, view: Block) -> None:
        await self.api.call("views.update", view_id=id, view=view)

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def done(text: str) -> Block:
    return modal("Askwell", [paragraph(span(f"✅ {text}"))])


def _carrying(view: Block, interaction: Interaction) -> Block:
    """A modal remembers where it was opened from."""
    origin = {"channel": interaction.channel} | {
        key: value for key, value in interaction.state.items() if key == "home"
    }
    return view | {"private_metadata": json.dumps(json.loads(view["private_metadata"]) | origin)}


def _failed(view: Block, error: Exception) -> Block:
    beside = block_id_of(view, error.field) if isinstance(error, BadField) else None
    return with_status(view, f"⚠️ {notice_message(Notice.of(error)).plain}", beside)


async def _as_blocks(work: Awaitable[Notice | list[Block] | None]) -> dict[str, Any]:
    try:
        reply = await work
    except Exception as error:
        reply = Notice.of(error)
    if isinstance(reply, Notice):
        return {"text": escape_message_text(reply.text, 300), "blocks": notice_message(reply).blocks}
    return {"text": "Askwell", "blocks": reply} if reply else {}
