"""/askwell."""

from bot.slack.blocks import Block, mrkdwn, section
from bot.slack.listeners.dispatcher import Dispatcher
from bot.slack.listeners.interaction import Interaction
from bot.slack.listeners.teaching import access_view, entries_view, history_view
from bot.slack.text import typed_text
from core.access import Action
from core.conversations.inbox import IncomingMessage
from core.jobs.outbox import Notice
from core.spaces.entries import Topic

HELP = """\
*Ask about your data in plain words.*
• Mention me in a space's channel, or send me a direct message.
• Reply in the thread to follow up: "only 2025", "now by region".
• Drop a CSV, TSV, Excel or Parquet file in the thread, and ask about it.
• `/askwell ask QUESTION` asks from anywhere.
• `/askwell research QUESTION` looks into a "why" with several queries.
• `/askwell use SPACE` changes the space that I use for you here.
*Editors:* `/askwell teach`, `/askwell history`, `/benchmark help`
*Managers:* `/askwell digest`, `/askwell access`
These take the name of a space when it is not clear. My Home tab has all this too."""


def register(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine

    async def on_command(interaction: Interaction, verb: str, rest: str) -> Notice | list[Block] | None:
        actor, channel = interaction.actor, interaction.channel or ""

        async def space(action: Action) -> str:
            return (await engine.conversations.choices.for_work(actor, action, channel, rest)).name

        match verb:
            case "ask" | "research" if rest:
                message = IncomingMessage(
                    interaction.key, actor.id, channel, rest, typed=False, research=verb == "research"
                )
                await engine.conversations.intake.receive(message)
                return Notice("On it. The answer will come here, or by direct message if data is not shown here.")
            case "use":
                return Notice(
                    f"I will use {await engine.conversations.intake.use(actor, channel, rest)} for your questions here."
                )
            case "digest":
                here = await engine.monitoring.digests.send(
                    actor, await space(Action.MONITOR), channel, interaction.key
                )
                return None if here else Notice("The digest is on its way by direct message.")
            case "teach":
                await dispatcher.show_modal(
                    interaction, entries_view(dispatcher, actor, await space(Action.TEACH), Topic.INSTRUCTIONS)
                )
            case "history":
                await dispatcher.show_modal(
                    interaction, history_view(dispatcher, actor, await space(Action.READ_SPACE))
                )
            case "access":
                await dispatcher.show_modal(interaction, access_view(dispatcher, actor, await space(Action.GOVERN)))
            case _ if len(rest.split()) >= 2 and verb != "help":  # A question, with no `ask` before it.
                return await on_command(interaction, "ask", typed_text(interaction.body["text"], ""))
            case _:
                return [section(mrkdwn(HELP))]
        return None

    dispatcher.on_command("/askwell")(on_command)
