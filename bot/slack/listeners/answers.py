"""The buttons under an answer."""

from bot.slack.blocks import Block, code_blocks, modal
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.research import queries_view
from core.jobs.outbox import Notice

CSV_IS_SLOW = "This is a large result. The CSV will be in this thread when ready."


def register(dispatcher: Dispatcher) -> None:
    buttons = dispatcher.engine.conversations.buttons

    dispatcher.on_click(ActionId.REFRESH)(lambda interaction: buttons.refresh(interaction.click))
    dispatcher.on_click(ActionId.REGENERATE)(lambda interaction: buttons.regenerate(interaction.click))
    dispatcher.on_click(ActionId.DIG_DEEPER)(lambda interaction: buttons.dig_deeper(interaction.click))
    dispatcher.on_click(ActionId.STOP)(lambda interaction: buttons.stop(interaction.click))

    @dispatcher.on_click(ActionId.DOWNLOAD)
    async def on_download(interaction: Interaction) -> None:
        if await buttons.download(interaction.click):
            await dispatcher.tell(interaction, Notice(CSV_IS_SLOW))

    @dispatcher.on_click_show(ActionId.CSV_TEXT)
    async def on_csv_text(interaction: Interaction) -> Block:
        return modal("Result as CSV", code_blocks(await buttons.as_csv_text(interaction.click)))

    @dispatcher.on_click_show(ActionId.FULL_SQL)
    async def on_full_sql(interaction: Interaction) -> Block:
        opened = await dispatcher.engine.conversations.access.require_read(interaction.click)
        answer = opened.answer
        if answer.research:
            return queries_view(answer.research)
        return modal("SQL", code_blocks(answer.outcome.sql or "", "sql"))
