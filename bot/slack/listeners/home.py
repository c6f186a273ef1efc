"""The app's Home and Messages tabs."""

from typing import Any

from bot.slack import blocks as b
from bot.slack.ids import Do
from bot.slack.listeners.edge import Edge, Interaction
from bot.slack.views.home import home_view
from bot.slack.views.messages import notice
from core.access import Actor
from core.conversations.intake import Said, first_dm_key
from core.jobs.outbox import Notice


async def publish(edge: Edge, actor: Actor, page: int = 0) -> None:
    try:
        view = home_view(await edge.engine.overviews.of(actor, page), edge.installation)
    except Exception as error:
        view = b.home([b.header("Askwell"), *notice(Notice.of(error)).blocks])
    await edge.api.call("views.publish", user_id=actor.id, view=view)


def register(edge: Edge) -> None:
    @edge.app.event("app_home_opened")
    async def on_opened(event: dict[str, Any]) -> None:
        person = event["user"]
        if event.get("tab") == "messages":
            await edge.engine.intake.receive(Said(first_dm_key(person), person, event["channel"], "", typed=False))
        else:
            await edge.briefly(publish(edge, Actor(person)))

    @edge.on(Do.USE)
    async def on_use(interaction: Interaction) -> None:
        actor = interaction.actor
        await edge.engine.choices.remember(actor, await edge.directory.dm(actor.id), interaction.value)
        await publish(edge, actor)

    @edge.on(Do.HOME_PAGE)
    async def on_page(interaction: Interaction) -> None:
        await publish(edge, interaction.actor, int(interaction.value))
