"""What every listener shares: reading an interaction, acknowledging it in time, and reporting its failure."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.identity import Installation, SlackDirectory
from bot.slack.ids import Do
from bot.slack.views.messages import notice
from core.access import Actor
from core.conversations.buttons import Click
from core.engine import Engine
from core.jobs.outbox import Notice, Place

log = logging.getLogger(__name__)

# Slack allows three, and some of them go on the network.
ACK_SECONDS = 2


@dataclass(frozen=True)
class Interaction:
    body: dict[str, Any]

    @property
    def actor(self) -> Actor:
        return Actor(self.body["user"]["id"])

    @property
    def value(self) -> str:
        return str(self.body["actions"][0].get("value", ""))

    @property
    def key(self) -> str:
        return f"click:{self.actor.id}:{self.body['actions'][0]['action_ts']}"

    @property
    def channel(self) -> str | None:
        return str(self.body["channel"]["id"]) if self.body.get("channel") else None

    @property
    def thread(self) -> str | None:
        thread = self.body.get("container", {}).get("thread_ts") or self.body.get("message", {}).get("thread_ts")
        return str(thread) if thread else None

    @property
    def click(self) -> Click:
        return Click(self.actor, int(self.value), self.channel or "")


Handler = Callable[[Interaction], Awaitable[None]]


@dataclass
class Edge:
    app: AsyncApp
    api: SlackApi
    installation: Installation
    directory: SlackDirectory
    engine: Engine
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    def on(self, action: Do) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            async def listener(ack: AsyncAck, body: dict[str, Any]) -> None:
                await self.briefly(self._handle(handler, Interaction(body)))
                await ack()

            self.app.action(re.compile(rf"^{action}(:\d+)?$"))(listener)
            return handler

        return register

    async def briefly(self, work: Coroutine[Any, Any, None]) -> None:
        """Wait as long as an acknowledgement can; slower work goes on behind it."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        await asyncio.wait([task], timeout=ACK_SECONDS)

    async def show(self, interaction: Interaction, view: b.Block) -> None:
        on_modal = interaction.body.get("view", {}).get("type") == "modal"
        method = "views.push" if on_modal else "views.open"
        await self.api.call(method, trigger_id=interaction.body["trigger_id"], view=view)

    async def tell(self, interaction: Interaction, content: Notice) -> None:
        """To the one who clicked, and nobody else."""
        if interaction.channel is None:
            await self.show(interaction, b.modal("Askwell", notice(content).blocks))
            return
        place = Place(interaction.channel, interaction.thread, interaction.actor.id)
        async with self.engine.store.write() as transaction:
            await self.engine.outbox.tell(transaction, interaction.key, place, content)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _handle(self, handler: Handler, interaction: Interaction) -> None:
        try:
            await handler(interaction)
        except Exception as error:
            await self.tell(interaction, Notice.of(error))

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.warning("A listener failed", exc_info=error)
