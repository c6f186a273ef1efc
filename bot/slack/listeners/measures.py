"""The menus and the Definition button under an answer from measures."""

from bot.slack.blocks import Block
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.measures import definitions_view
from core.conversations.measure_menus import MenuKind


def register(dispatcher: Dispatcher) -> None:
    adjusting = dispatcher.engine.conversations.adjusting

    @dispatcher.on_click(ActionId.ADJUST)
    async def on_pick(interaction: Interaction) -> None:
        _, menu, choice = interaction.value.split(":")
        await adjusting.pick(interaction.click, MenuKind(menu), choice)

    @dispatcher.on_click_show(ActionId.DEFINITIONS)
    async def on_definitions(interaction: Interaction) -> Block:
        return definitions_view(await adjusting.definitions(interaction.click))
