"""Home's Activity tab: open reviews first, then every question."""

from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.text import one_line, principal, when
from bot.slack.views.answer import tally
from bot.slack.views.card import standing
from bot.slack.views.digest import duration
from bot.slack.views.home import go
from core.answers.outcome import Status
from core.conversations.records import AnswerOrigin, ReviewState
from core.monitoring.activity import Filter, Item, Page
from core.phrases import shortened

ANY = "any"
DAYS = {ANY: "Any time", "1": "Last 24 hours", "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days"}
RATINGS = {ANY: "Any rating", "up": "Rated correct", "down": "Rated wrong", "none": "Not rated"}
STATUSES = {
    ANY: "Any status",
    "answered": "Answered",
    "clarify": "Asked back",
    "declined": "Declined",
    "failed": "Failed",
}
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


def activity_blocks(space: str, page: Page, chosen: Filter, *, is_first_page: bool, now: float) -> list[Block]:
    blocks = []
    if page.open_reviews:
        blocks.append(b.header(f"Open reviews ({page.review_count})"))
        for review, item in page.open_reviews:
            about = (
                f"From {principal(review.requester)}, {duration(now - review.created_at)} ago  ·  {standing(review)}"
            )
            blocks += _row(item, about)
        end = page.reviews_from + len(page.open_reviews)
        more = [go("Oldest requests")] * bool(page.reviews_from) + [go("Newer requests", reviews_from=end)] * (
            end < page.review_count
        )
        blocks += [*b.actions(more), b.divider()]
    blocks += [b.header("Questions" if page.is_manager else "Answers with feedback"), *_filters(chosen)]
    for item in page.items:
        marks = [MARKS[each] for each in (item.status, item.origin, item.verdict) if each in MARKS]
        parts = [principal(item.asker), when(item.created_at), *marks, tally(item.ups, item.downs)]
        blocks += _row(item, "  ·  ".join(filter(None, parts)))
    if not page.items:
        blocks.append(b.note("Nothing matches."))
    pages = [go("Back to the newest")] * (not is_first_page) + ([go("Older", before=page.older)] if page.older else [])
    return blocks + b.actions([*pages, b.button("Analyse usage", Do.ANALYSE_USAGE, space)])


def _row(item: Item, about: str) -> list[Block]:
    answer = (
        ("🔒 Private" if item.private else "🔒 Beyond the rows that you may see")
        if item.text is None
        else one_line(item.text, 200)
    )
    text = f"*{one_line(item.question, 200)}*\n{answer}"
    return [b.section(b.mrkdwn(text.strip()), b.button("Open", Do.CONVERSATION, item.id)), b.context(b.mrkdwn(about))]


def _filters(chosen: Filter) -> list[Block]:
    person = {"type": "users_select", "action_id": f"{Do.HOME_FILTER}:user", "placeholder": b.plain_text("Anyone")}
    controls = [
        b.select(f"{Do.HOME_FILTER}:days", DAYS, str(chosen.days or ANY), "Time"),
        b.select(f"{Do.HOME_FILTER}:rating", RATINGS, chosen.rating or ANY, "Rating"),
        b.select(f"{Do.HOME_FILTER}:status", STATUSES, chosen.status or ANY, "Status"),
        person | ({"initial_user": chosen.user} if chosen.user else {}),
    ]
    if chosen != Filter():
        controls.append(go("Clear", days=None, rating=None, status=None, user=None))
    # A new id for each state, or Slack would keep showing a choice that has been cleared.
    return [block | {"block_id": shortened(repr(chosen), 255)} for block in b.actions(controls)]
