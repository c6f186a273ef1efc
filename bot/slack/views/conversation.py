"""A whole conversation, for those who could not open a link into it."""

from bot.slack.blocks import (
    Block,
    action_rows,
    button,
    code_block,
    context,
    divider,
    modal,
    mrkdwn,
    note,
    overflow_menu,
    page_buttons,
    paragraph,
    person_span,
    span,
)
from bot.slack.ids import ActionId
from bot.slack.text import DOT, escape, join_nonempty, local_time, mention
from bot.slack.views.answer import review_label, teaching_items, thumbs
from bot.slack.views.card import comment_blocks
from bot.slack.views.table import preview_blocks
from core.answers.outcome import Status
from core.conversations.answer_access import BEYOND_VISIBILITY
from core.conversations.records import Answer, AnswerOrigin, ReviewState
from core.feedback.reviews import UNDECIDED
from core.monitoring.activity import Transcript, TranscriptTurn
from core.phrases import shortened

LONGEST_QUESTION = 1500
LONGEST_SQL = 1500
LONGEST_TABLE = 1000
LONGEST_COMMENT = 3100  # The whole of what a form's box holds, and the problem that was picked.
MOST_COMMENTS = 8


def conversation_view(transcript: Transcript) -> Block:
    """A modal with a page of a conversation's questions and answers."""
    conversation = transcript.conversation
    details = [
        f"Started by {mention(conversation.owner)}",
        escape(conversation.space),
        local_time(conversation.created_at),
    ]
    if conversation.private:
        details.append("🔒 Private: managers see only its questions")
    blocks = [context(mrkdwn(DOT.join(details)))]
    for turn in transcript.turns:
        blocks += [divider(), *_turn_blocks(turn, transcript)]

    buttons = page_buttons(
        ActionId.CONVERSATION,
        transcript.opened_at,
        transcript.page,
        has_more=transcript.has_later,
        back="Earlier",
        forward="Later",
    )
    if transcript.is_manager:
        buttons.append(button("Delete conversation", ActionId.DELETE, transcript.opened_at, "danger"))
    return modal("Conversation", [*blocks, divider(), *action_rows(buttons)])


def _turn_blocks(turn: TranscriptTurn, transcript: Transcript) -> list[Block]:
    answer = turn.answer
    if answer and answer.origin in (AnswerOrigin.CORRECTION, AnswerOrigin.EDIT):
        opening = paragraph(person_span(answer.author or ""), span(" replaced the SQL", bold=True))
    else:
        opening = paragraph(person_span(turn.asker), span(f" {turn.question}", LONGEST_QUESTION, bold=True))
    if answer is None and transcript.conversation.private:
        return [opening]
    if answer is None:
        return [opening, note(BEYOND_VISIBILITY)]
    return [
        opening,
        *_answer_blocks(answer),
        *comment_blocks(turn.comments[-MOST_COMMENTS:], LONGEST_COMMENT),
        *action_rows(_controls(answer, transcript)),
    ]


def _answer_blocks(answer: Answer) -> list[Block]:
    outcome = answer.outcome
    warnings = [f"⚠️ {doubt}" for doubt in outcome.doubt_texts]
    blocks = [paragraph(span(" ".join([*warnings, outcome.text or "Working on it…"])))]
    if outcome.result and outcome.result.rows:
        blocks += preview_blocks(outcome.result, LONGEST_TABLE)
    if outcome.sql:
        blocks.append(code_block(shortened(outcome.sql, LONGEST_SQL), "sql"))
    if feedback := join_nonempty("  ", review_label(answer), thumbs(answer.ups, answer.downs)):
        blocks.append(context(mrkdwn(feedback)))
    return blocks


def _controls(answer: Answer, transcript: Transcript) -> list[Block]:
    is_reviewable = answer.outcome.status is not Status.PENDING and answer.origin is not AnswerOrigin.FILE
    may_review = is_reviewable and transcript.is_manager
    is_requested = answer.review_state is ReviewState.REQUESTED
    is_corrected = answer.review_state is ReviewState.CORRECTED

    controls = []
    if may_review and is_requested:
        controls.append(button("Claim", ActionId.CLAIM, answer.id))
    if may_review and answer.review_state in UNDECIDED and answer.outcome.status is not Status.FAILED:
        controls.append(button("Confirm", ActionId.CONFIRM, answer.id))
    if may_review and not is_corrected:
        controls.append(button("Correct it", ActionId.CORRECT, answer.id))
    if is_reviewable:
        controls.append(button("Comment", ActionId.COMMENT, answer.id))
    if may_review and is_requested:
        controls.append(button("Close", ActionId.CLOSE, answer.id))
    if answer.research or len(answer.outcome.sql or "") > LONGEST_SQL:
        controls.append(button("Show all the SQL", ActionId.FULL_SQL, answer.id))
    if is_reviewable and transcript.is_editor and not is_corrected:
        controls.append(overflow_menu(*teaching_items(answer)))
    return controls
