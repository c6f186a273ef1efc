"""The buttons under an answer."""

from bot.slack import blocks as b
from bot.slack.ids import Do
from bot.slack.listeners.edge import Edge, Interaction
from core.jobs.outbox import Notice


def register(edge: Edge) -> None:
    buttons = edge.engine.buttons

    @edge.on(Do.DOWNLOAD)
    async def on_download(interaction: Interaction) -> None:
        if await buttons.download(interaction.click):
            await edge.tell(interaction, Notice("This is a large result. The CSV will be in this thread when ready."))

    @edge.on(Do.CSV_TEXT)
    async def on_csv_text(interaction: Interaction) -> None:
        await edge.show(
            interaction, b.modal("Result as CSV", b.long_code(await buttons.as_csv_text(interaction.click)))
        )

    @edge.on(Do.FULL_SQL)
    async def on_full_sql(interaction: Interaction) -> None:
        answer, _, _ = await buttons.check(interaction.click)
        await edge.show(interaction, b.modal("SQL", b.long_code(answer.outcome.sql or "", "sql")))

    @edge.on(Do.REFRESH)
    async def on_refresh(interaction: Interaction) -> None:
        await buttons.refresh(interaction.click)

    @edge.on(Do.REGENERATE)
    async def on_regenerate(interaction: Interaction) -> None:
        await buttons.regenerate(interaction.click)
