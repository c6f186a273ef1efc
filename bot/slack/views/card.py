"""A review request as managers see it, and the remarks that follow from it."""

from collections.abc import Sequence

from bot.slack.blocks import (
    Block,
    RenderedMessage,
    action_rows,
    button,
    context,
    mrkdwn,
    note,
    paragraph,
    person_span,
    quote,
    section,
    span,
)
from bot.slack.identity import Installation
from bot.slack.ids import ActionId
from bot.slack.text import DOT, escape, local_time, mention
from bot.slack.views.answer import collapsed_sql
from bot.slack.views.table import fit_table, table_block
from core.conversations.records import Answer, ReviewState
from core.feedback.comments import Comment, FeedbackNotice
from core.feedback.reviews import Card, Review, ReviewRequestState

CARD_ROWS = 5
CARD_COMMENTS = 4
LONGEST_QUESTION = 700
LONGEST_ANSWER = 900
LONGEST_COMMENT = 400


def card_message(card: Card, installation: Installation) -> RenderedMessage:
    """A review request, with as much of its answer as may be shown where the card is."""
    review = card.review
    title = "*Review requested*"
    if card.question:
        title += f" by {mention(review.requester)}"
    details = [request_label(review), escape(review.space), local_time(review.created_at)]
    blocks = [section(mrkdwn(title), _thread_button(card, installation)), context(mrkdwn(DOT.join(details)))]
    if card.question:
        blocks.append(quote(span(card.question, LONGEST_QUESTION, bold=True)))
    if card.answer:
        blocks += _answer_blocks(card.answer, review)
        blocks += comment_blocks(card.comments[-CARD_COMMENTS:], LONGEST_COMMENT)
    elif review.state is not ReviewRequestState.WITHDRAWN:
        blocks.append(note("Not everyone here may see the details, so they are behind the button."))
    blocks += action_rows(_buttons(review))
    summary = f"Review requested in {review.space}"
    return RenderedMessage(blocks, summary, f"{summary} ({review.state}). Open it from my Home tab, under Activity.")


def request_label(review: Review) -> str:
    """Mrkdwn for how far a review request has come."""
    manager = mention(review.manager or "")
    labels = {
        ReviewRequestState.OPEN: f"👀 Claimed by {manager}" if review.manager else "🟡 Waiting for a manager",
        ReviewRequestState.CONFIRMED: f"✅ Confirmed by {manager}",
        ReviewRequestState.CORRECTED: f"✏️ Corrected by {manager}",
        ReviewRequestState.CLOSED: f"Closed by {manager}, with no verdict",
        ReviewRequestState.WITHDRAWN: "🔒 Withdrawn: the conversation was made private",
    }
    return labels[review.state]


def comment_blocks(comments: Sequence[Comment], longest: int) -> list[Block]:
    """A paragraph for each comment. One that came with a rating is a complaint, and is marked so."""
    blocks = []
    for comment in comments:
        mark = "💬 " if comment.up is None else "👎 "
        blocks.append(paragraph(span(mark), person_span(comment.author), span(f" {comment.text}", longest)))
    return blocks


def feedback_message(notice: FeedbackNotice) -> RenderedMessage:
    """Pass on what someone said or decided about an answer, and mention those whom it is for."""
    mentions = []
    for person in notice.to:
        mentions += [person_span(person), span(" ")]
    author = person_span(notice.author or "")
    match notice.event:
        case "confirmed":
            text = " confirmed that this answer is correct."
            line = paragraph(*mentions, span("✅ Reviewed: ", bold=True), author, span(text))
            return RenderedMessage([line], f"A manager{text}")
        case "closed":
            text = " closed the review request, without confirming or correcting the answer."
            return RenderedMessage([paragraph(*mentions, author, span(text))], f"A manager{text}")
        case "commented":
            blocks = [
                paragraph(*mentions, span("💬 "), author, span(" wrote:")),
                quote(span(notice.text)),
                *action_rows([button("Reply", ActionId.COMMENT, notice.answer)]),
            ]
            return RenderedMessage(blocks, notice.text)
        case "replied":
            text = "The asker has replied."
        case "reminder":
            text = "This request has waited a working day."
    open_button = button("Open conversation", ActionId.CONVERSATION, notice.answer)
    return RenderedMessage([paragraph(*mentions, span(text)), *action_rows([open_button])], text)


def _thread_button(card: Card, installation: Installation) -> Block | None:
    """A link to the asker's thread. It is a button, since Slack might unfurl a link in text into a preview."""
    if not card.thread or not card.thread.thread:
        return None
    url = installation.link(card.thread.channel, card.thread.thread)
    return button("Thread", ActionId.LINK, "-") | {"url": url}


def _answer_blocks(answer: Answer, review: Review) -> list[Block]:
    outcome = answer.outcome
    text = span(outcome.text, LONGEST_ANSWER)
    if answer.review_state is ReviewState.CORRECTED:
        blocks = [paragraph(span("The wrong answer was: ", bold=True), text)]
    elif review.state is ReviewRequestState.CORRECTED:
        blocks = [paragraph(span("The correction: ", bold=True), text)]
    else:
        blocks = [paragraph(text)]
    if outcome.result and outcome.result.rows:
        table = fit_table(outcome.result, CARD_ROWS)
        blocks.append(table_block(table))
        if not table.is_whole:
            blocks.append(note(table.omissions))
    if outcome.sql:
        blocks.append(collapsed_sql(outcome.sql))
    return blocks


def _buttons(review: Review) -> list[Block]:
    open_button = button("Open conversation", ActionId.CONVERSATION, review.answer)
    if review.state is not ReviewRequestState.OPEN:
        return [open_button]
    if review.manager:
        claim_or_release = button("Release", ActionId.RELEASE, review.answer)
    else:
        claim_or_release = button("Claim", ActionId.CLAIM, review.answer)
    return [
        claim_or_release,
        button("Confirm", ActionId.CONFIRM, review.answer, "primary"),
        button("Correct it", ActionId.CORRECT, review.answer),
        button("Comment", ActionId.COMMENT, review.answer),
        button("Close", ActionId.CLOSE, review.answer),
        open_button,
    ]
