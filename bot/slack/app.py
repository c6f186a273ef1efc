"""The Bolt app, joined to an engine."""

import logging
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.slack.api import SlackApi
from bot.slack.delivery import SlackSender
from bot.slack.files import SlackFiles
from bot.slack.identity import Installation, SlackDirectory
from bot.slack.listeners import (
    answers,
    benchmarks,
    channels,
    commands,
    curator,
    feedback,
    home,
    measures,
    questions,
    reviews,
    scheduled,
    teaching,
)
from bot.slack.listeners.dispatcher import Dispatcher
from core.engine import Chat, Engine
from core.settings import Settings

# Only the first listener that matches runs, and `questions` takes every message.
LISTENERS = (
    channels,
    questions,
    commands,
    answers,
    measures,
    scheduled,
    feedback,
    reviews,
    teaching,
    benchmarks,
    curator,
    home,
)

# Bolt warns at every start that it ignores the SLACK_BOT_TOKEN which we hand it ourselves.
bolt_log = logging.getLogger("askwell.bolt")
bolt_log.setLevel(logging.ERROR)


@asynccontextmanager
async def open_app(settings: Settings, clock: Callable[[], float] = time.time) -> AsyncIterator[Dispatcher]:
    """Open an engine and a Bolt app with every listener. Nothing is connected or listening yet."""
    async with SlackApi(settings, clock) as api:
        me = await Installation.of(api)
        directory = SlackDirectory(api, me, clock)

        async def authorize() -> AuthorizeResult:
            """Bolt's default asks Slack on the first event, and drops that event if the call fails."""
            identity = {"bot_token": api.client.token, "bot_user_id": me.bot_user, "bot_id": me.bot_id}
            return AuthorizeResult(enterprise_id=me.enterprise, team_id=me.team, **identity)

        secret = settings.slack_signing_secret
        app = AsyncApp(
            name="askwell",
            logger=bolt_log,
            client=api.client,
            authorize=authorize,
            signing_secret=secret.get_secret_value() if secret else "",
            request_verification_enabled=bool(secret),
            process_before_response=True,  # A question is saved before Slack gets its ack.
            attaching_conversation_kwargs_enabled=False,
        )
        read_thread = partial(questions.read_thread, api, me.bot_user)
        chat = Chat(directory, SlackSender(api, me), SlackFiles(api), read_thread)
        async with Engine(settings, chat, clock) as engine:
            dispatcher = Dispatcher(app, api, me, directory, engine)
            for listeners in LISTENERS:
                listeners.register(dispatcher)
            # Slack resends whatever goes unacknowledged.
            app.event(re.compile(".*"))(_acknowledge)
            app.view(re.compile(".*"))(_acknowledge)
            async with aclosing(dispatcher):
                yield dispatcher


async def _acknowledge(ack: AsyncAck) -> None:
    await ack()
