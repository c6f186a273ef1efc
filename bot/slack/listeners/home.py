"""The app's Home and Messages tabs. Home's state (tab, space, filters, page) travels in the view itself."""

import json
from functools import partial
from typing import Any

from bot.slack.blocks import Block, header, home_view
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher
from bot.slack.listeners.interaction import Interaction
from bot.slack.views import home
from bot.slack.views.activity import ANY, activity_blocks
from bot.slack.views.digest import digest_message
from bot.slack.views.messages import notice_message
from bot.slack.views.runs import run_list
from bot.slack.views.scheduled import scheduled_blocks
from bot.slack.views.teaching import topic_blocks
from core.access import Action, Actor
from core.conversations.inbox import IncomingMessage, first_dm_key
from core.conversations.overview import Overview
from core.engine import Engine
from core.errors import NotAllowed
from core.jobs.outbox import Notice
from core.monitoring.activity import ActivityFilter


async def publish(dispatcher: Dispatcher, actor: Actor, state: dict[str, Any]) -> None:
    """Show a person's Home tab in the given state, or else why it cannot be shown."""
    try:
        first = _spaces_from(state)
        on_show = slice(first, first + home.SPACES_PAGE)
        overview = await dispatcher.engine.conversations.overviews.of(actor, state.get("page", 0), sampled=on_show)
        tab, space = home.choose_tab(overview, state)
        contents = await _tab(dispatcher, actor, overview, tab, space, state)
        blocks = [*home.tabs(overview, tab, space), *contents]
        view = home_view(blocks, **state | {"tab": tab, "space": space})
    except Exception as error:
        view = await _failure_view(dispatcher.engine, actor, error)
    await dispatcher.api.call("views.publish", user_id=actor.id, view=view)


async def _failure_view(engine: Engine, actor: Actor, error: Exception) -> Block:
    """A Home tab that says why it has nothing else. Whoever has lost their last space can still stop a schedule."""
    blocks = [header("Askwell"), *notice_message(Notice.of(error)).blocks]
    if isinstance(error, NotAllowed) and (entries := await engine.schedules.mine(actor)):
        blocks += scheduled_blocks(entries)
    return home_view(blocks)


async def _tab(
    dispatcher: Dispatcher, actor: Actor, overview: Overview, tab: home.Tab, space: str, state: dict[str, Any]
) -> list[Block]:
    """The contents of one tab."""
    engine = dispatcher.engine
    match tab:
        case home.Tab.ACTIVITY:
            return await _activity_tab(engine, actor, space, state)
        case home.Tab.SCHEDULED:
            return scheduled_blocks(await engine.schedules.mine(actor))
        case home.Tab.DIGEST:
            return digest_message(await engine.monitoring.digests.now(actor, space)).blocks
        case home.Tab.TEACH:
            return topic_blocks((await engine.spaces.open(actor, Action.READ_SPACE, space)).spec)
        case home.Tab.BENCHMARKS:
            return run_list(space, await engine.benchmarks.evaluations.runs(actor, space))
    requests = await engine.monitoring.activity.my_requests(actor)
    return home.ask_blocks(overview, _spaces_from(state), requests, dispatcher.installation)


def register(dispatcher: Dispatcher) -> None:
    dispatcher.publish_home = partial(publish, dispatcher)

    @dispatcher.app.event("app_home_opened")
    async def on_opened(event: dict[str, Any]) -> None:
        person = event["user"]
        if event.get("tab") == "messages":
            # An empty message gets the welcome, and its key lets that happen once.
            empty = IncomingMessage(first_dm_key(person), person, event["channel"], "", typed=False)
            await dispatcher.engine.conversations.intake.receive(empty)
        else:
            last = Interaction(event).state.get("home", {})
            await dispatcher.start_and_wait(publish(dispatcher, Actor(person), _from_the_top(last)))

    @dispatcher.on_click(ActionId.HOME)
    async def on_navigate(interaction: Interaction) -> None:
        state = _from_the_top(interaction.state["home"]) | json.loads(interaction.value)
        await publish(dispatcher, interaction.actor, state)

    @dispatcher.on_click(ActionId.HOME_FILTER)
    async def on_filter(interaction: Interaction) -> None:
        (action,) = interaction.body["actions"]
        _, name, *_ = action["action_id"].split(":")
        chosen = {name: None if interaction.value == ANY else interaction.value}
        await publish(dispatcher, interaction.actor, _from_the_top(interaction.state["home"]) | chosen)

    @dispatcher.on_click(ActionId.USE)
    async def on_use(interaction: Interaction) -> None:
        actor = interaction.actor
        dm = await dispatcher.directory.dm(actor.id)
        await dispatcher.engine.conversations.intake.use(actor, dm, interaction.value)
        await publish(dispatcher, actor, interaction.state["home"])


def _spaces_from(state: dict[str, Any]) -> int:
    return int(state.get("spaces_from", 0))


def _from_the_top(state: dict[str, Any]) -> dict[str, Any]:
    """The same state, back on the first page of its lists."""
    return {key: value for key, value in state.items() if key not in ("page", "before", "reviews_from")}


async def _activity_tab(engine: Engine, actor: Actor, space: str, state: dict[str, Any]) -> list[Block]:
    days = int(state["days"]) if state.get("days") else None
    chosen = ActivityFilter(days, rating=state.get("rating"), user=state.get("user"), status=state.get("status"))
    before = tuple(state["before"]) if state.get("before") else None  # JSON made a list of it.
    page = await engine.monitoring.activity.page(actor, space, chosen, before, state.get("reviews_from", 0))
    return activity_blocks(space, page, chosen, is_first_page=not before, now=engine.now())
