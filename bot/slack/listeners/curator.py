"""Setting the curator going, and deciding on what it proposes."""

from bot.slack.blocks import Block
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher, done_view
from bot.slack.listeners.interaction import Interaction
from bot.slack.listeners.teaching import typed_entry
from bot.slack.views.curator import debug_form
from bot.slack.views.teaching import entry_form
from core.access import Action
from core.curator.analyses import Inquiry

STARTED = "I am on it. My findings and tested proposals will come by direct message."


def register(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine
    curator = engine.curator.analyses

    async def start(interaction: Interaction, inquiry: Inquiry) -> Block:
        await curator.start(interaction.actor, inquiry)
        return done_view(STARTED)

    @dispatcher.on_click_show(ActionId.DEBUG)
    async def on_debug(interaction: Interaction) -> Block:
        return debug_form(await engine.conversations.access.require_read(interaction.click, Action.TEACH))

    @dispatcher.on_submit(ActionId.DEBUG)
    async def on_problem(interaction: Interaction) -> Block:
        return await start(interaction, await curator.debug(interaction.click, interaction.fields["problem"]))

    @dispatcher.on_click_show(ActionId.LEARN)
    async def on_learn(interaction: Interaction) -> Block:
        return await start(interaction, await curator.learn(interaction.click))

    @dispatcher.on_click_show(ActionId.ANALYSE_USAGE)
    async def on_usage(interaction: Interaction) -> Block:
        return await start(interaction, await curator.usage(interaction.actor, interaction.value))

    @dispatcher.on_click_show(ActionId.ANALYSE_RUN)
    async def on_run(interaction: Interaction) -> Block:
        run = await engine.benchmarks.evaluations.run_id(int(interaction.value))
        return await start(interaction, await curator.run(interaction.actor, run))

    async def proposal_id(interaction: Interaction) -> int:
        return await engine.curator.proposals.proposal_id(int(interaction.value or interaction.state["proposal"]))

    @dispatcher.on_click(ActionId.ACCEPT)
    async def on_accept(interaction: Interaction) -> None:
        await engine.curator.proposals.accept(interaction.actor, await proposal_id(interaction))

    @dispatcher.on_click(ActionId.REJECT)
    async def on_reject(interaction: Interaction) -> None:
        await engine.curator.proposals.reject(interaction.actor, await proposal_id(interaction))

    @dispatcher.on_click_show(ActionId.EDIT_PROPOSAL)
    async def on_edit(interaction: Interaction) -> Block:
        proposal = await engine.curator.proposals.get(interaction.actor, await proposal_id(interaction))
        old = proposal.change.old
        state = {"space": proposal.space, "old": old.id if old else None, "proposal": proposal.button_id}
        return entry_form(proposal.entry, state, form_id=ActionId.EDIT_PROPOSAL, submit="Test it")

    @dispatcher.on_submit(ActionId.EDIT_PROPOSAL)
    async def on_edited(interaction: Interaction) -> None:
        await engine.curator.proposals.edit(interaction.actor, await proposal_id(interaction), typed_entry(interaction))
