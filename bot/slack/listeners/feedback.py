"""What an asker can say about an answer, and do with their conversation."""

from bot.slack.blocks import Block
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher, done_view
from bot.slack.listeners.interaction import Interaction
from bot.slack.views import feedback
from core.access import Action
from core.feedback.ratings import PROBLEMS


def register(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine

    dispatcher.on_click(ActionId.APPROVE)(lambda interaction: engine.feedback.ratings.approve(interaction.click))

    @dispatcher.on_click(ActionId.MAKE_PRIVATE)
    async def on_make_private(interaction: Interaction) -> None:
        await engine.conversations.privacy.switch(interaction.click, private=True)

    @dispatcher.on_click(ActionId.MAKE_REVIEWABLE)
    async def on_make_reviewable(interaction: Interaction) -> None:
        await engine.conversations.privacy.switch(interaction.click, private=False)

    @dispatcher.on_click_show(ActionId.FIX)
    async def on_fix(interaction: Interaction) -> Block:
        opened = await engine.conversations.access.require_on_message(interaction.click, Action.GIVE_FEEDBACK)
        return feedback.fix_form(opened)

    @dispatcher.on_submit(ActionId.FIX)
    async def on_fix_sent(interaction: Interaction) -> None:
        fields = interaction.fields
        problem = PROBLEMS[int(fields["problem"])] if fields["problem"] else ""
        await engine.feedback.ratings.complain(interaction.click, problem, fields["explanation"])
        if fields["then"] == feedback.RETRY:
            await engine.conversations.buttons.regenerate(interaction.click, with_feedback=True)

    @dispatcher.on_click_show(ActionId.REQUEST_REVIEW)
    async def on_request(interaction: Interaction) -> Block:
        return feedback.request_form(await engine.feedback.reviews.requestable(interaction.click))

    @dispatcher.on_submit(ActionId.REQUEST_REVIEW)
    async def on_request_sent(interaction: Interaction) -> None:
        await engine.feedback.reviews.request(interaction.click, interaction.fields["comment"])

    @dispatcher.on_click_show(ActionId.DELETE)
    async def on_delete(interaction: Interaction) -> Block:
        return feedback.delete_form(await engine.conversations.privacy.deletable(interaction.click))

    @dispatcher.on_submit(ActionId.DELETE)
    async def on_delete_confirmed(interaction: Interaction) -> Block:
        await engine.conversations.privacy.delete(interaction.click)
        return done_view("The conversation is deleted. My messages and files in Slack are being removed.")
