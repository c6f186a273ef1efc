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
FEWEST_WORDS_OF_A_QUESTION = 3  # Without `ask` before them. Fewer are more likely a mistyped command.


def register(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine
    intake = engine.conversations.intake

    async def ask(interaction: Interaction, question: str, *, research: bool = False) -> Notice:
        person = interaction.actor.id
        channel = interaction.channel or ""
        message = IncomingMessage(interaction.key, person, channel, question, typed=False, research=research)
        await intake.receive(message)
        return Notice("On it. The answer will come here, or by direct message if data is not shown here.")

    @dispatcher.on_command("/askwell")
    async def on_command(interaction: Interaction, verb: str, rest: str) -> Notice | list[Block] | None:
        actor = interaction.actor
        channel = interaction.channel or ""

        async def space_for(action: Action) -> str:
            """The name of the space that the command names, or else of the one that is clear here."""
            space = await engine.conversations.choices.for_work(actor, action, channel, rest)
            return space.name

        match verb:
            case "ask" | "research" if rest:
                return await ask(interaction, rest, research=verb == "research")
            case "use":
                space = await intake.use(actor, channel, rest)
                return Notice(f"I will use {space} for your questions here.")
            case "digest":
                space = await space_for(Action.MONITOR)
                comes_here = await engine.monitoring.digests.send(actor, space, channel, interaction.key)
                return None if comes_here else Notice("The digest is on its way by direct message.")
            case "teach":
                space = await space_for(Action.TEACH)
                await dispatcher.show_modal(interaction, entries_view(dispatcher, actor, space, Topic.INSTRUCTIONS))
            case "history":
                space = await space_for(Action.READ_SPACE)
                await dispatcher.show_modal(interaction, history_view(dispatcher, actor, space))
            case "access":
                space = await space_for(Action.GOVERN)
                await dispatcher.show_modal(interaction, access_view(dispatcher, actor, space))
            case _ if verb != "help" and len([verb, *rest.split()]) >= FEWEST_WORDS_OF_A_QUESTION:
                return await ask(interaction, typed_text(interaction.body["text"], ""))
            case _:
                return [section(mrkdwn(HELP))]
        return None
