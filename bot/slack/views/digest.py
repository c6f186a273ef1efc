"""A space's week at a glance."""

from datetime import timedelta

from bot.slack import blocks as b
from bot.slack.blocks import Rendered
from bot.slack.ids import Do
from bot.slack.text import escape, when
from bot.slack.views.chart import native_chart
from core.answers.presenting.charts import Plot
from core.monitoring.digest import Digest
from core.phrases import counted


def duration(seconds: float) -> str:
    unit, size = ("day", 86400) if seconds >= 86400 else ("hour", 3600) if seconds >= 3600 else ("minute", 60)
    return counted(max(0, int(seconds // size)), unit)


def digest_message(digest: Digest) -> Rendered:
    week, before = digest.week, digest.week_before
    days = [digest.first_day + timedelta(day) for day in range(7)]
    title = f"{digest.space}: {days[0]:%b} {days[0].day} to {days[-1]:%b} {days[-1].day}"
    waiting = f"{digest.open_reviews}, the oldest for {duration(digest.oldest_review_seconds)}"
    run = digest.run
    figures = {
        "Messages": _against(week.messages, before.messages),
        "Active users": _against(week.users, before.users),
        "Positive feedback": _against(week.positive, before.positive),
        "Negative feedback": _against(week.negative, before.negative),
        "Open reviews": waiting if digest.open_reviews else "None",
        "Benchmark accuracy": str(run.score) if run else "No run yet",
        "Median time to answer": f"{week.seconds:.1f} s" if week.seconds is not None else "–",
        "Tokens": _against(week.tokens, before.tokens),
    }
    fields = [b.mrkdwn(f"*{name}*\n{escape(value)}") for name, value in figures.items()]
    about = "Changes are against the seven days before." + (
        f" The benchmark ran {when(run.created_at)}." if run else ""
    )
    blocks = [b.header(title), {"type": "section", "fields": fields}, b.context(b.mrkdwn(about))]
    labels = [f"{day:%a} {day.day}" for day in days]
    if week.messages:
        blocks += filter(
            None, [native_chart(Plot("bar", "day", "messages", False, labels, {"Messages": list(week.by_day)}))]
        )
    if digest.troubles:
        blocks.append(b.section(b.mrkdwn("*Rated wrong, or failed*")))
    for trouble in digest.troubles:
        text = f"{'❌' if trouble.failed else '👎'} {trouble.question or 'A question asked in private'}"
        blocks.append(b.section(b.plain_text(text, 200), b.button("Open", Do.CONVERSATION, trouble.answer)))
    if digest.more_troubles:
        blocks.append(b.note(f"And {digest.more_troubles:,} more, under Activity in my Home tab."))
    blocks += b.actions([b.button("Analyse usage", Do.ANALYSE_USAGE, digest.space)])
    return Rendered(blocks, f"Digest for {title}", "\n".join([title, *(f"{k}: {v}" for k, v in figures.items())]))


def _against(now: int, before: int) -> str:
    change = f"{'▲' if now > before else '▼'} {abs(now - before):,}" if now != before else "no change"
    return f"{now:,} ({change})"
