"""Home's Activity tab: open reviews first, then every question."""

from bot.slack.blocks import (
    LONGEST_BLOCK_ID,
    Block,
    action_rows,
    button,
    context,
    divider,
    header,
    mrkdwn,
    note,
    plain_text,
    section,
    select,
)
from bot.slack.ids import ActionId
from bot.slack.text import DOT, escape_line, join_nonempty, local_time, mention
from bot.slack.views.answer import thumbs
from bot.slack.views.card import request_label
from bot.slack.views.digest import duration
from bot.slack.views.home import filter_id, home_button
from core.answers.outcome import Status
from core.conversations.records import AnswerOrigin, ReviewState
from core.monitoring.activity import ActivityFilter, ActivityItem, ActivityPage
from core.phrases import shortened

LONGEST_LINE = 200
ANY = "any"  # The option that turns a filter off.
DAYS = {ANY: "Any time", "1": "Last 24 hours", "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days"}
RATINGS = {ANY: "Any rating", "up": "Rated correct", "down": "Rated wrong", "none": "Not rated"}
STATUSES = {
    ANY: "Any status",
    "answered": "Answered",
    "clarify": "Asked back",
    "declined": "Declined",
    "failed": "Failed",
}
# What is worth saying about an answer. The usual cases have no mark.
MARKS = {
    Status.PENDING: "⏳ In progress",
    Status.CLARIFY: "❓ Asked back",
    Status.DECLINED: "🚫 Declined",
    Status.FAILED: "❌ Failed",
    ReviewState.REQUESTED: "🔎 Review requested",
    ReviewState.CONFIRMED: "✅ Confirmed",
    ReviewState.CORRECTED: "✏️ Corrected",
    AnswerOrigin.CORRECTION: "Correction",
    AnswerOrigin.EDIT: "Edited SQL",
    AnswerOrigin.FILE: "File",
    AnswerOrigin.SCHEDULED: "⏰ Scheduled",
}


def activity_blocks(
    space: str, page: ActivityPage, chosen: ActivityFilter, *, is_first_page: bool, now: float
) -> list[Block]:
    """The tab's contents, for a page that was read with the `chosen` filter."""
    blocks = _open_reviews(page, now)
    blocks.append(header("Questions" if page.is_manager else "Answers with feedback"))
    blocks += _filter_controls(chosen)
    for item in page.items:
        marks = [MARKS[fact] for fact in (item.status, item.origin, item.verdict) if fact in MARKS]
        details = [mention(item.asker), local_time(item.created_at), *marks, thumbs(item.ups, item.downs)]
        blocks += _question_blocks(item, join_nonempty(DOT, *details))
    if not page.items:
        blocks.append(note("Nothing matches."))

    buttons = []
    if not is_first_page:
        buttons.append(home_button("Back to the newest"))
    if page.older:
        buttons.append(home_button("Older", before=page.older))
    buttons.append(button("Analyse usage", ActionId.ANALYSE_USAGE, space))
    return blocks + action_rows(buttons)


def _open_reviews(page: ActivityPage, now: float) -> list[Block]:
    if not page.open_reviews:
        return []
    blocks = [header(f"Open reviews ({page.review_count})")]
    for review, item in page.open_reviews:
        request = f"From {mention(review.requester)}, {duration(now - review.created_at)} ago"
        blocks += _question_blocks(item, request + DOT + request_label(review))

    buttons = []
    if page.reviews_from:
        buttons.append(home_button("Oldest requests"))
    end = page.reviews_from + len(page.open_reviews)
    if end < page.review_count:
        buttons.append(home_button("Newer requests", reviews_from=end))
    return [*blocks, *action_rows(buttons), divider()]


def _question_blocks(item: ActivityItem, details: str) -> list[Block]:
    if item.text is not None:
        answer = escape_line(item.text, LONGEST_LINE)
    elif item.private:
        answer = "🔒 Private"
    else:
        answer = "🔒 Beyond the rows that you may see"
    text = f"*{escape_line(item.question, LONGEST_LINE)}*\n{answer}".strip()
    return [section(mrkdwn(text), button("Open", ActionId.CONVERSATION, item.id)), context(mrkdwn(details))]


def _filter_controls(chosen: ActivityFilter) -> list[Block]:
    person = {"type": "users_select", "action_id": filter_id("user"), "placeholder": plain_text("Anyone")}
    if chosen.user:
        person["initial_user"] = chosen.user
    controls = [
        select(filter_id("days"), DAYS, str(chosen.days or ANY), "Time"),
        select(filter_id("rating"), RATINGS, chosen.rating or ANY, "Rating"),
        select(filter_id("status"), STATUSES, chosen.status or ANY, "Status"),
        person,
    ]
    if chosen != ActivityFilter():
        controls.append(home_button("Clear", days=None, rating=None, status=None, user=None))
    # A new id for each state, or Slack would keep showing a choice that has been cleared.
    block_id = shortened(repr(chosen), LONGEST_BLOCK_ID)
    return [row | {"block_id": block_id} for row in action_rows(controls)]
