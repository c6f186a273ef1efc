"""A whole conversation, for those who could not open a link into it."""

from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.text import escape, principal, when
from bot.slack.views.answer import review_state, tally, teaching_menu
from bot.slack.views.card import comment_blocks
from bot.slack.views.table import preview
from core.answers.outcome import Status
from core.conversations.answer_access import BEYOND_VISIBILITY
from core.conversations.records import Answer, AnswerOrigin, ReviewState
from core.feedback.reviews import UNDECIDED
from core.monitoring.activity import Transcript, Turn
from core.phrases import shortened

LONGEST_SQL = 1500
MOST_COMMENTS = 8


def conversation_view(transcript: Transcript) -> Block:
    conversation = transcript.conversation
    about = [f"Started by {principal(conversation.owner)}", escape(conversation.space), when(conversation.created_at)]
    about += ["🔒 Private: managers see only its questions"] * conversation.private
    blocks = [b.context(b.mrkdwn("  ·  ".join(about)))]
    for turn in transcript.turns:
        blocks += [b.divider(), *_turn(turn, transcript)]
    controls = b.pager(
        Do.CONVERSATION, f"{transcript.opened_at}:", transcript.page, transcript.has_later, ("Earlier", "Later")
    )
    if transcript.is_manager:
        controls.append(b.button("Delete conversation", Do.DELETE, transcript.opened_at, "danger"))
    return b.modal("Conversation", [*blocks, b.divider(), *b.actions(controls)])


def _turn(turn: Turn, transcript: Transcript) -> list[Block]:
    answer = turn.answer
    if answer and answer.origin in (AnswerOrigin.CORRECTION, AnswerOrigin.EDIT):
        blocks = [b.paragraph(b.person(answer.author or ""), b.span(" replaced the SQL", bold=True))]
    else:
        blocks = [b.paragraph(b.person(turn.asker), b.span(f" {turn.question}", 1500, bold=True))]
    if answer is None:
        return blocks + [b.note(BEYOND_VISIBILITY)] * (not transcript.conversation.private)
    outcome = answer.outcome
    blocks.append(
        b.paragraph(
            b.span(" ".join([*(f"⚠️ {each}" for each in outcome.doubt_texts), outcome.text or "Working on it…"]))
        )
    )
    if outcome.result and outcome.result.rows:
        blocks += preview(outcome.result, 1000)
    if outcome.sql:
        blocks.append(b.code(shortened(outcome.sql, LONGEST_SQL), "sql"))
    if state := "  ".join(filter(None, [review_state(answer), tally(answer.ups, answer.downs)])):
        blocks.append(b.context(b.mrkdwn(state)))
    comments = comment_blocks(turn.comments[-MOST_COMMENTS:], longest=3100)
    return [*blocks, *comments, *b.actions(_controls(answer, transcript))]


def _controls(answer: Answer, transcript: Transcript) -> list[Block]:
    settled = answer.outcome.status is not Status.PENDING and answer.origin is not AnswerOrigin.FILE
    reviews = settled and transcript.is_manager
    offered = [
        ("Claim", Do.CLAIM, reviews and answer.review_state is ReviewState.REQUESTED),
        (
            "Confirm",
            Do.CONFIRM,
            reviews and answer.review_state in UNDECIDED and answer.outcome.status is not Status.FAILED,
        ),
        ("Correct it", Do.CORRECT, reviews and answer.review_state is not ReviewState.CORRECTED),
        ("Comment", Do.COMMENT, settled),
        ("Close", Do.CLOSE, reviews and answer.review_state is ReviewState.REQUESTED),
        ("Show all the SQL", Do.FULL_SQL, answer.research or len(answer.outcome.sql or "") > LONGEST_SQL),
    ]
    controls = [b.button(label, action, answer.id) for label, action, applies in offered if applies]
    return controls + [b.menu(teaching_menu(answer))] * (
        settled and transcript.is_editor and answer.review_state is not ReviewState.CORRECTED
    )
