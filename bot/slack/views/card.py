"""A review request as managers see it, and the remarks that follow from it."""

from collections.abc import Sequence

from bot.slack import blocks as b
from bot.slack.blocks import Block, Rendered
from bot.slack.identity import Installation
from bot.slack.ids import Do
from bot.slack.text import escape, principal, when
from bot.slack.views.answer import LONGEST_SQL
from bot.slack.views.table import fit, table
from core.conversations.records import ReviewState
from core.feedback.comments import Comment, FeedbackNotice
from core.feedback.reviews import Card, Review, ReviewRequestState
from core.phrases import shortened

CARD_ROWS = 5
CARD_COMMENTS = 4


def standing(review: Review) -> str:
    manager = principal(review.manager or "")
    return {
        ReviewRequestState.OPEN: f"👀 Claimed by {manager}" if review.manager else "🟡 Waiting for a manager",
        ReviewRequestState.CONFIRMED: f"✅ Confirmed by {manager}",
        ReviewRequestState.CORRECTED: f"✏️ Corrected by {manager}",
        ReviewRequestState.CLOSED: f"Closed by {manager}, with no verdict",
        ReviewRequestState.WITHDRAWN: "🔒 Withdrawn: the conversation was made private",
    }[review.state]


def card_message(card: Card, installation: Installation) -> Rendered:
    review = card.review
    by = f" by {principal(review.requester)}" if card.question else ""
    about = [standing(review), escape(review.space), when(review.created_at)]
    # A button, because Slack might unfurl a link in the text into a preview of the thread.
    url = installation.link(card.thread.channel, card.thread.thread) if card.thread and card.thread.thread else None
    link = b.button("Thread", Do.LINK, "-") | {"url": url} if url else None
    blocks = [b.section(b.mrkdwn(f"*Review requested*{by}"), link), b.context(b.mrkdwn("  ·  ".join(about)))]
    if card.question:
        blocks.append(b.paragraph(b.span(card.question, 700, bold=True), quoted=True))
    if card.answer:
        outcome = card.answer.outcome
        was_wrong = card.answer.review_state is ReviewState.CORRECTED
        label = (
            "The wrong answer was: "
            if was_wrong
            else "The correction: " * (review.state is ReviewRequestState.CORRECTED)
        )
        blocks.append(b.paragraph(*[b.span(label, bold=True)] * bool(label), b.span(outcome.text, 900)))
        if outcome.result and outcome.result.rows:
            fitted = fit(outcome.result, CARD_ROWS)
            blocks += [table(fitted), *[b.note(fitted.left_out)] * bool(fitted.left_out)]
        if outcome.sql:
            blocks.append(b.collapsed("SQL", [b.code(shortened(outcome.sql, LONGEST_SQL), "sql")]))
        blocks += comment_blocks(card.comments[-CARD_COMMENTS:], longest=400)
    elif review.state is not ReviewRequestState.WITHDRAWN:
        blocks.append(b.note("Not everyone here may see the details, so they are behind the button."))
    offered = [
        ("Claim", Do.CLAIM, None) if not review.manager else ("Release", Do.RELEASE, None),
        ("Confirm", Do.CONFIRM, "primary"),
        ("Correct it", Do.CORRECT, None),
        ("Comment", Do.COMMENT, None),
        ("Close", Do.CLOSE, None),
    ] * (review.state is ReviewRequestState.OPEN) + [("Open conversation", Do.CONVERSATION, None)]
    blocks += b.actions([b.button(label, action, review.answer, style) for label, action, style in offered])
    summary = f"Review requested in {review.space}"
    return Rendered(blocks, summary, f"{summary} ({review.state}). Open it from my Home tab, under Activity.")


def comment_blocks(comments: Sequence[Comment], longest: int) -> list[Block]:
    return [
        b.paragraph(
            b.span("💬 " if each.up is None else "👎 "), b.person(each.author), b.span(f" {each.text}", longest)
        )
        for each in comments
    ]


def remark_message(remark: FeedbackNotice) -> Rendered:
    to = [part for person in remark.to for part in (b.person(person), b.span(" "))]
    author = b.person(remark.author or "")
    match remark.event:
        case "confirmed":
            blocks = [
                b.paragraph(
                    *to, b.span("✅ Reviewed: ", bold=True), author, b.span(" confirmed that this answer is correct.")
                )
            ]
            return Rendered(blocks, "A manager confirmed that this answer is correct.")
        case "closed":
            text = " closed the review request, without confirming or correcting the answer."
            return Rendered([b.paragraph(*to, author, b.span(text))], f"A manager{text}")
        case "commented":
            blocks = [
                b.paragraph(*to, b.span("💬 "), author, b.span(" wrote:")),
                b.paragraph(b.span(remark.text), quoted=True),
            ]
            return Rendered([*blocks, *b.actions([b.button("Reply", Do.COMMENT, remark.answer)])], remark.text)
    text = "The asker has replied." if remark.event == "replied" else "This request has waited a working day."
    opener = b.button("Open conversation", Do.CONVERSATION, remark.answer)
    return Rendered([b.paragraph(*to, b.span(text)), *b.actions([opener])], text)
