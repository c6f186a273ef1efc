"""Setting the curator going, and deciding on what it proposes."""

from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.listeners.edge import Edge, done
from bot.slack.listeners.interaction import Interaction
from bot.slack.listeners.teaching import typed_entry
from bot.slack.views.curator import debug_form
from bot.slack.views.teaching import entry_form
from core.access import Action
from core.curator.analyses import Inquiry

STARTED = "I am on it. My findings and tested proposals will come by direct message."


def register(edge: Edge) -> None:
    engine, curator = edge.engine, edge.engine.curator

    async def start(interaction: Interaction, inquiry: Inquiry) -> Block:
        await curator.start(interaction.actor, inquiry)
        return done(STARTED)

    @edge.opens(Do.DEBUG)
    async def on_debug(interaction: Interaction) -> Block:
        return debug_form(await engine.sight.anywhere(interaction.click, Action.TEACH))

    @edge.submits(Do.DEBUG)
    async def on_problem(interaction: Interaction) -> Block:
        return await start(interaction, await curator.debug(interaction.click, interaction.fields["problem"]))

    @edge.opens(Do.LEARN)
    async def on_learn(interaction: Interaction) -> Block:
        return await start(interaction, await curator.learn(interaction.click))

    @edge.opens(Do.ANALYSE_USAGE)
    async def on_usage(interaction: Interaction) -> Block:
        return await start(interaction, await curator.usage(interaction.actor, interaction.value))

    @edge.opens(Do.ANALYSE_RUN)
    async def on_run(interaction: Interaction) -> Block:
        return await start(interaction, await curator.run(interaction.actor, int(interaction.value)))

    @edge.on(Do.ACCEPT)
    async def on_accept(interaction: Interaction) -> None:
        await engine.proposals.accept(interaction.actor, int(interaction.value))

    edge.on(Do.REJECT)(lambda interaction: engine.proposals.reject(interaction.actor, int(interaction.value)))

    @edge.opens(Do.EDIT_PROPOSAL)
    async def on_edit(interaction: Interaction) -> Block:
        proposal = await engine.proposals.get(interaction.actor, int(interaction.value))
        return entry_form(proposal.entry, {"old": True, "proposal": proposal.id}, id=Do.EDIT_PROPOSAL, submit="Test it")

    @edge.submits(Do.EDIT_PROPOSAL)
    async def on_edited(interaction: Interaction) -> None:
        await engine.proposals.edit(interaction.actor, interaction.state["proposal"], typed_entry(interaction))
