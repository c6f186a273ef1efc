"""The one message that holds an answer, from its placeholder to its final state."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.slack import blocks as b
from bot.slack.blocks import Block, Rendered
from bot.slack.ids import Do
from bot.slack.text import clip
from bot.slack.views.chart import native_chart, title
from bot.slack.views.table import Fitted, fit, table, text_table
from core.answers.charts import Plot, plot
from core.answers.outcome import Confidence, Outcome, Status
from core.conversations.asking import AnswerMessage
from core.conversations.records import Answer
from core.spaces.samples import SampleQuestion

LONGEST_TEXT = 1500
LONGEST_SQL = 2500
MOST_SUGGESTIONS = 5
MOST_CSV_TEXT_ROWS = 50
WORKING = "Working on it…"


def answer_message(message: AnswerMessage, png: str | None = None) -> Rendered:
    answer, outcome = message.answer, message.answer.outcome
    blocks = []
    if message.repeat_question:
        blocks.append(b.paragraph(b.person(answer.asker), b.span(f" asked: {answer.question}", 500), quoted=True))
    if outcome.status is Status.PENDING:
        return Rendered([*blocks, b.note(f"⏳ {WORKING}")], WORKING)

    fitted = fit(outcome.result) if outcome.result and outcome.result.rows else None
    warning = f"⚠️ I am not sure of this one. {' '.join(outcome.doubts)}" if outcome.doubts else ""
    notes = " ".join(filter(None, [fitted.left_out if fitted else "", *outcome.notes]))
    if warning:
        blocks.append(b.paragraph(b.span(warning, 600, bold=True)))
    blocks.append(b.paragraph(b.span(outcome.text, LONGEST_TEXT if outcome.result else 4 * LONGEST_TEXT)))
    if fitted:
        blocks.append(table(fitted))
    if notes:
        blocks.append(b.note(notes))
    if drawn := plot_of(outcome):
        blocks += filter(None, [b.image(png, title(drawn)) if png else native_chart(drawn)])
    if outcome.sql:
        blocks.append(b.collapsed("SQL", [b.code(clip(outcome.sql, LONGEST_SQL), "sql")]))
    blocks += b.actions(_buttons(answer, fitted))
    if outcome.suggestions:
        blocks += [b.note("You could ask:"), *sample_buttons(outcome.suggestions[:MOST_SUGGESTIONS])]
    if outcome.result:
        blocks.append(b.note(_footer(message)))
    summary = " ".join(filter(None, [warning, outcome.text]))
    return Rendered(blocks, summary, _plain(outcome, summary, fitted))


def plot_of(outcome: Outcome) -> Plot | None:
    return plot(outcome.result, outcome.chart) if outcome.result and outcome.chart else None


def sample_buttons(samples: Sequence[SampleQuestion]) -> list[Block]:
    """A long question gets a line of its own, since Slack cuts a button's label short."""
    if all(len(sample.text) <= 30 for sample in samples):
        return b.actions(b.buttons(Do.SAMPLE, [(sample.text, sample.id) for sample in samples]))
    return [b.section(b.plain_text(sample.text, 250), b.button("Ask", Do.SAMPLE, sample.id)) for sample in samples]


def _buttons(answer: Answer, fitted: Fitted | None) -> list[Block]:
    outcome = answer.outcome
    small = fitted is not None and not fitted.left_out and len(fitted.result.rows) <= MOST_CSV_TEXT_ROWS
    offered = [
        ("Download CSV", Do.DOWNLOAD, fitted),
        ("Show as CSV", Do.CSV_TEXT, small),
        ("Show all the SQL", Do.FULL_SQL, len(outcome.sql or "") > LONGEST_SQL),
        ("Refresh data", Do.REFRESH, outcome.result),
        ("Regenerate", Do.REGENERATE, outcome.result or outcome.status in (Status.FAILED, Status.DECLINED)),
    ]
    return [b.button(label, action, answer.id) for label, action, applies in offered if applies]


def _footer(message: AnswerMessage) -> str:
    answer = message.answer
    ran_at = datetime.fromtimestamp(answer.ran_at or answer.created_at, ZoneInfo(message.timezone))
    verified = answer.outcome.confidence is Confidence.VERIFIED
    source = "✅ Verified: an editor's saved query" if verified else "Query written by AI"
    return f"{source} · {answer.space} · data as of {ran_at:%Y-%m-%d %H:%M:%S %Z}"


def _plain(outcome: Outcome, summary: str, fitted: Fitted | None) -> str:
    parts = [clip(summary, 700), *outcome.notes]
    if fitted:
        rows, shown = text_table(fitted, 1800)
        cut = f"Showing {shown} of the {len(fitted.result.rows):,} rows." if shown < len(fitted.lines) - 1 else ""
        parts += [f"```\n{rows}\n```", cut or fitted.left_out]
    if outcome.sql:
        parts.append(f"```\n{clip(outcome.sql, 800).replace('```', '')}\n```")
    return "\n".join(filter(None, parts))
