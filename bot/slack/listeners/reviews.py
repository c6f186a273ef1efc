"""What managers and editors do with an answer, from a card, a conversation or the answer itself."""

import hashlib
from collections.abc import Awaitable, Callable

from bot.slack.blocks import Block
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher, done_view
from bot.slack.listeners.interaction import Interaction
from bot.slack.views import feedback
from bot.slack.views.conversation import conversation_view
from bot.slack.views.correction import correction_form
from core.conversations.answer_access import Click
from core.conversations.records import ReviewState
from core.errors import BadField
from core.feedback.corrections import Correction


def register(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine

    async def conversation(interaction: Interaction) -> Block:
        _, _, page = interaction.value.partition(":")
        transcript = await engine.monitoring.activity.transcript(interaction.click, int(page) if page else None)
        return conversation_view(transcript)

    def one_click(action: ActionId, act: Callable[[Click], Awaitable[None]]) -> None:
        """Register a button that needs no form. In a modal, the conversation is then shown afresh."""

        @dispatcher.on_click(action)
        async def on_click(interaction: Interaction) -> None:
            await act(interaction.click)
            if interaction.in_modal:
                await dispatcher.show_modal(interaction, conversation(interaction))

    dispatcher.on_click_show(ActionId.CONVERSATION)(conversation)
    one_click(ActionId.CLAIM, engine.feedback.reviews.claim)
    one_click(ActionId.RELEASE, engine.feedback.reviews.release)
    one_click(ActionId.CONFIRM, engine.feedback.reviews.confirm)
    one_click(ActionId.CLOSE, engine.feedback.reviews.close)

    @dispatcher.on_click_show(ActionId.COMMENT)
    async def on_comment(interaction: Interaction) -> Block:
        opened = await engine.conversations.access.require_read(interaction.click)
        return feedback.comment_form(opened, interaction.actor, from_conversation=interaction.in_modal)

    @dispatcher.on_submit(ActionId.COMMENT)
    async def on_comment_sent(interaction: Interaction) -> Block | None:
        await engine.feedback.comments.comment(interaction.click, interaction.fields["text"])
        return await conversation(interaction) if interaction.state["from_conversation"] else None

    @dispatcher.on_click_show(ActionId.CORRECT)
    async def on_correct(interaction: Interaction) -> Block:
        target = await engine.feedback.corrections.target(interaction.click)
        return correction_form(target, {"sql": target.answer.outcome.sql_to_save or ""}, target.answer.review_state)

    @dispatcher.on_submit(ActionId.CORRECT)
    async def on_correction(interaction: Interaction) -> Block:
        """Propose SQL, preview it or send it. Nothing is sent until its result has been seen."""
        click = interaction.click
        fields = interaction.fields
        first_review_state = ReviewState(interaction.state["seen"])
        sql = fields["sql"].strip()
        complaint = fields["complaint"].strip()
        if complaint:
            outcome = await engine.feedback.corrections.propose(click, sql, complaint)
            sql = outcome.sql_to_save or ""
        elif not sql:
            raise BadField("sql", "Write the SQL, or say above what is wrong.")
        elif _hash_of(sql) != interaction.state.get("previewed"):
            outcome = await engine.feedback.corrections.preview(click, sql)
        else:
            also = fields["also"]
            correction = Correction(
                sql,
                first_review_state,
                fields["note"],
                fields["question"],
                as_example="as_example" in also,
                as_benchmark="as_benchmark" in also,
                tell_others="tell_others" in also,
            )
            return done_view(await engine.feedback.corrections.send(click, correction))
        target = await engine.feedback.corrections.target(click)
        return correction_form(target, fields | {"sql": sql}, first_review_state, outcome, _hash_of(sql))


def _hash_of(sql: str) -> str:
    """A hash of SQL that ignores white space, which Slack trims where a long text is split."""
    return hashlib.sha256(" ".join(sql.split()).encode()).hexdigest()[:16]
