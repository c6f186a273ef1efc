"""A space's week at a glance."""

from datetime import timedelta

from bot.slack.blocks import (
    Block,
    RenderedMessage,
    action_rows,
    button,
    context,
    header,
    mrkdwn,
    note,
    plain_text,
    section,
)
from bot.slack.ids import ActionId
from bot.slack.text import escape, local_time
from bot.slack.views.chart import chart_blocks
from core.answers.presenting.plots import Plot
from core.monitoring.digest import Digest
from core.phrases import counted

DAYS_IN_WEEK = 7
MINUTE_SECONDS = 60
HOUR_SECONDS = 3600
DAY_SECONDS = 86400
LONGEST_QUESTION = 200


def digest_message(digest: Digest) -> RenderedMessage:
    """The week's figures, a chart of its messages, and the answers that went wrong."""
    days = [digest.first_day + timedelta(days=offset) for offset in range(DAYS_IN_WEEK)]
    first, *_, last = days
    title = f"{digest.space}: {first:%b} {first.day} to {last:%b} {last.day}"
    figures = _figures(digest)
    fields = [mrkdwn(f"*{name}*\n{escape(value)}") for name, value in figures.items()]
    small_print = "Changes are against the seven days before."
    if digest.run:
        small_print += f" The benchmark ran {local_time(digest.run.created_at)}."

    blocks = [header(title), {"type": "section", "fields": fields}, context(mrkdwn(small_print))]
    if digest.week.messages:
        labels = [f"{day:%a} {day.day}" for day in days]
        series: dict[str, list[float | None]] = {"Messages": list(digest.week.by_day)}
        blocks += chart_blocks(Plot("bar", "Messages by day", labels, series))
    blocks += _trouble_blocks(digest)
    blocks += action_rows([button("Analyse usage", ActionId.ANALYSE_USAGE, digest.space)])
    lines = [f"{name}: {value}" for name, value in figures.items()]
    return RenderedMessage(blocks, f"Digest for {title}", "\n".join([title, *lines]))


def duration(seconds: float) -> str:
    """A length of time in its largest whole unit, such as "3 hours"."""
    if seconds >= DAY_SECONDS:
        return counted(int(seconds // DAY_SECONDS), "day")
    if seconds >= HOUR_SECONDS:
        return counted(int(seconds // HOUR_SECONDS), "hour")
    return counted(max(0, int(seconds // MINUTE_SECONDS)), "minute")


def _figures(digest: Digest) -> dict[str, str]:
    week, before = digest.week, digest.week_before
    open_reviews = "None"
    if digest.open_reviews:
        open_reviews = f"{digest.open_reviews}, the oldest for {duration(digest.oldest_review_seconds)}"
    return {
        "Messages": _with_change(week.messages, before.messages),
        "Active users": _with_change(week.users, before.users),
        "Positive feedback": _with_change(week.positive, before.positive),
        "Negative feedback": _with_change(week.negative, before.negative),
        "Open reviews": open_reviews,
        "Benchmark accuracy": str(digest.run.score) if digest.run else "No run yet",
        "Median time to answer": f"{week.seconds:.1f} s" if week.seconds is not None else "–",
        "Tokens": _with_change(week.tokens, before.tokens),
    }


def _with_change(now: int, before: int) -> str:
    if now == before:
        return f"{now:,} (no change)"
    arrow = "▲" if now > before else "▼"
    return f"{now:,} ({arrow} {abs(now - before):,})"


def _trouble_blocks(digest: Digest) -> list[Block]:
    blocks = []
    if digest.troubles:
        blocks.append(section(mrkdwn("*Rated wrong, or failed*")))
    for trouble in digest.troubles:
        mark = "❌" if trouble.failed else "👎"
        text = plain_text(f"{mark} {trouble.question or 'A question asked in private'}", LONGEST_QUESTION)
        blocks.append(section(text, button("Open", ActionId.CONVERSATION, trouble.answer)))
    if digest.more_troubles:
        blocks.append(note(f"And {digest.more_troubles:,} more, under Activity in my Home tab."))
    return blocks
