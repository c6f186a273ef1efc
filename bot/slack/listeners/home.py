"""The app's Home and Messages tabs. Home's state (tab, space, filters, page) travels in the view itself."""

import json
from functools import partial
from typing import Any

from bot.slack.blocks import Block, header, home_view
from bot.slack.ids import ActionId
from bot.slack.listeners.edge import Edge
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
from core.errors import NotAllowed
from core.jobs.outbox import Notice
from core.monitoring.activity import Filter


async def publish(edge: Edge, actor: Actor, state: dict[str, Any]) -> None:
    try:
        on_show = slice(_spaces_from(state), _spaces_from(state) + home.SPACES_PAGE)
        overview = await edge.engine.conversations.overviews.of(actor, state.get("page", 0), sampled=on_show)
        tab, space = home.choose_tab(overview, state)
        blocks = [*home.tabs(overview, tab, space), *await _tab(edge, actor, overview, tab, space, state)]
        view = home_view(blocks, **state | {"tab": tab, "space": space})
    except Exception as error:
        # Whoever has lost their last space can still stop what they scheduled.
        entries = await edge.engine.schedules.mine(actor) if isinstance(error, NotAllowed) else []
        listed = scheduled_blocks(entries) if entries else []
        view = home_view([header("Askwell"), *notice_message(Notice.of(error)).blocks, *listed])
    await edge.api.call("views.publish", user_id=actor.id, view=view)


async def _tab(
    edge: Edge, actor: Actor, overview: Overview, tab: str, space: str, state: dict[str, Any]
) -> list[Block]:
    engine = edge.engine
    match tab:
        case "activity":
            chosen = Filter(
                int(state.get("days") or 0) or None, *(state.get(name) for name in ("rating", "user", "status"))
            )
            before = state.get("before")
            page = await engine.monitoring.activity.page(
                actor, space, chosen, (before[0], before[1]) if before else None, state.get("reviews_from", 0)
            )
            return activity_blocks(space, page, chosen, is_first_page=not before, now=engine.now())
        case "scheduled":
            return scheduled_blocks(await engine.schedules.mine(actor))
        case "digest":
            return digest_message(await engine.monitoring.digests.now(actor, space)).blocks
        case "teach":
            return topic_blocks((await engine.spaces.open(actor, Action.READ_SPACE, space)).spec)
        case "benchmarks":
            return run_list(space, await engine.benchmarks.evaluations.runs(actor, space))
    return home.ask_blocks(
        overview, _spaces_from(state), await engine.monitoring.activity.my_requests(actor), edge.installation
    )


def register(edge: Edge) -> None:
    edge.publish_home = partial(publish, edge)

    @edge.app.event("app_home_opened")
    async def on_opened(event: dict[str, Any]) -> None:
        person = event["user"]
        if event.get("tab") == "messages":
            await edge.engine.conversations.intake.receive(
                IncomingMessage(first_dm_key(person), person, event["channel"], "", typed=False)
            )
        else:
            last = Interaction(event).state.get("home", {})
            await edge.briefly(publish(edge, Actor(person), _from_the_top(last)))

    @edge.on(ActionId.HOME)
    async def on_navigate(interaction: Interaction) -> None:
        await publish(edge, interaction.actor, _from_the_top(interaction.state["home"]) | json.loads(interaction.value))

    @edge.on(ActionId.HOME_FILTER)
    async def on_filter(interaction: Interaction) -> None:
        name = interaction.body["actions"][0]["action_id"].split(":")[1]
        chosen = {name: None if interaction.value == ANY else interaction.value}
        await publish(edge, interaction.actor, _from_the_top(interaction.state["home"]) | chosen)

    @edge.on(ActionId.USE)
    async def on_use(interaction: Interaction) -> None:
        actor = interaction.actor
        await edge.engine.conversations.intake.use(actor, await edge.directory.dm(actor.id), interaction.value)
        await publish(edge, actor, interaction.state["home"])


def _spaces_from(state: dict[str, Any]) -> int:
    return int(state.get("spaces_from", 0))


def _from_the_top(state: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in state.items() if key not in ("page", "before", "reviews_from")}
