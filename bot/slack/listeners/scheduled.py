"""Scheduling an answer, and stopping it."""

from bot.slack.blocks import Block
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher
from bot.slack.listeners.home import publish
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.scheduled import TO_ME, schedule_form, scheduled_view
from core.jobs.outbox import Notice
from core.watching.questions import ScheduleSettings, SendCondition


def register(dispatcher: Dispatcher) -> None:
    scheduled = dispatcher.engine.schedules

    @dispatcher.on_click_show(ActionId.SCHEDULE)
    async def on_schedule(interaction: Interaction) -> Block:
        return schedule_form(await scheduled.options(interaction.click))

    @dispatcher.on_submit(ActionId.SCHEDULE)
    async def on_schedule_sent(interaction: Interaction) -> Block:
        fields = interaction.fields
        channel = None if fields["channel"] == TO_ME else fields["channel"]
        settings = ScheduleSettings(
            fields["title"], fields["day"], fields["time"], channel, SendCondition(fields["when"])
        )
        return scheduled_view(await scheduled.add(interaction.click, settings))

    @dispatcher.on_click(ActionId.UNSCHEDULE)
    async def on_stop(interaction: Interaction) -> None:
        await scheduled.stop(interaction.actor, int(interaction.value))
        if "home" in interaction.state:
            await publish(dispatcher, interaction.actor, interaction.state["home"])
        else:
            await dispatcher.tell(interaction, Notice("Stopped. It will not be sent again."))
