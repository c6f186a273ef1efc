"""The one message that holds an answer, from its placeholder to its final state."""

from collections.abc import Sequence

from bot.slack import blocks as b
from bot.slack.blocks import Block, Rendered
from bot.slack.ids import Do
from bot.slack.text import escape, principal, when
from bot.slack.views.chart import native_chart, title
from bot.slack.views.research import cited_blocks, progress_blocks
from bot.slack.views.scheduled import stop_button
from bot.slack.views.table import Fitted, fit, table, text_table
from core.answers.outcome import Confidence, Outcome, Status
from core.answers.presenting.charts import Plot, plot
from core.conversations.answer_message import AnswerMessage, WithheldAnswer
from core.conversations.records import Answer, AnswerOrigin, ReviewState
from core.errors import FailureCode
from core.phrases import shortened
from core.spaces.samples import SampleQuestion

LONGEST_TEXT = 1500
LONGEST_SQL = 2500
MOST_SUGGESTIONS = 5
MOST_CSV_TEXT_ROWS = 50
LONGEST_READING = 9000
MOST_PARAGRAPHS = 45
WORKING = "Working on it…"
READING = "Reading the file…"
FEEDBACK = (("Yes", Do.APPROVE), ("Fix it", Do.FIX), ("Request review", Do.REQUEST_REVIEW))
PRIVACY = {
    False: ("Managers can read this conversation, and editors what you rate.", "Make private", Do.MAKE_PRIVATE),
    True: ("🔒 Private: managers see only your questions.", "Make reviewable", Do.MAKE_REVIEWABLE),
}


def answer_message(message: AnswerMessage, png: str | None = None) -> Rendered:
    answer, outcome = message.answer, message.answer.outcome
    if answer.origin is AnswerOrigin.FILE:
        return _files_message(message)
    blocks = []
    if message.repeat_question:
        blocks.append(b.paragraph(b.person(answer.asker), b.span(f" asked: {answer.question}", 500), quoted=True))
    if outcome.status is Status.PENDING:
        working = b.section(b.plain_text(f"⏳ {WORKING}"), b.button("Stop", Do.STOP, answer.id))
        progress = progress_blocks(answer.research, answer.id) if answer.research else [working]
        return Rendered([*blocks, *progress], WORKING)
    blocks += _banner(answer)

    fitted = fit(outcome.result) if outcome.result and outcome.result.rows else None
    warning = f"⚠️ I am not sure of this one. {' '.join(outcome.doubt_texts)}" if outcome.doubts else ""
    notes = " ".join(filter(None, [fitted.left_out if fitted else "", *outcome.notes]))
    if warning:
        blocks.append(b.paragraph(b.span(warning, 600, bold=True)))
    blocks.append(b.paragraph(b.span(outcome.text, LONGEST_TEXT if outcome.result else 2 * LONGEST_TEXT)))
    if fitted:
        blocks.append(table(fitted))
    if outcome.reading:
        blocks.append(b.note(outcome.reading))
    if notes:
        blocks.append(b.note(notes))
    if drawn := plot_of(outcome):
        blocks += filter(None, [b.image(png, title(drawn)) if png else native_chart(drawn)])
    if outcome.sql:
        blocks.append(b.collapsed("SQL", [b.code(shortened(outcome.sql, LONGEST_SQL), "sql")]))
    if answer.research:
        blocks += cited_blocks(answer.research)
    blocks += b.actions(_buttons(answer, fitted))
    if (
        outcome.status is not Status.CLARIFY
        and not outcome.failed_with(FailureCode.FILE_UNREAD)
        and answer.review_state is not ReviewState.CORRECTED
    ):
        blocks += [b.note("Is this correct?"), *b.actions([b.button(label, do, answer.id) for label, do in FEEDBACK])]
    if outcome.status is Status.CLARIFY:
        blocks.append(b.note("Reply in this thread."))
    blocks += _privacy(answer.id, message.private)
    if footer := _footer(answer):
        blocks.append(b.context(b.mrkdwn(footer)))
    if outcome.suggestions and answer.review_state is not ReviewState.CORRECTED:
        blocks += [b.divider(), b.note("You could ask:"), *sample_buttons(outcome.suggestions[:MOST_SUGGESTIONS])]
    opening = f"{answer.question}:" if answer.scheduled else "Corrected:" * bool(answer.author)
    standing = "This answer was wrong." if answer.review_state is ReviewState.CORRECTED else opening
    summary = " ".join(filter(None, [standing, warning, outcome.text]))
    return Rendered(blocks, summary, _plain(outcome, summary, fitted))


def withheld_message(answer: WithheldAnswer) -> Rendered:
    controls = [b.menu([_deleting(answer.id)])]
    if answer.may_ask_here:
        text = "🔒 This answer is no longer shown: it read data that is now hidden from those who can see this message."
        controls.insert(0, b.button("Regenerate", Do.REGENERATE, answer.id))
    else:
        text = f"Data from {answer.space} is no longer shown here. Ask me in a direct message."
    return Rendered([b.paragraph(b.span(text)), *b.actions(controls), *_privacy(answer.id, answer.private)], text)


def plot_of(outcome: Outcome) -> Plot | None:
    return plot(outcome.result, outcome.chart) if outcome.result and outcome.chart else None


def sample_buttons(samples: Sequence[SampleQuestion]) -> list[Block]:
    """A long question gets a line of its own, since Slack cuts a button's label short."""
    if all(len(sample.text) <= 30 for sample in samples):
        return b.actions(b.buttons(Do.SAMPLE, [(sample.text, sample.id) for sample in samples]))
    return [b.section(b.plain_text(sample.text, 250), b.button("Ask", Do.SAMPLE, sample.id)) for sample in samples]


def tally(ups: int, downs: int) -> str:
    return "  ".join(f"{thumb} {count}" for thumb, count in (("👍", ups), ("👎", downs)) if count)


def review_state(answer: Answer) -> str:
    manager = principal(answer.reviewer or "")
    return {
        ReviewState.REQUESTED: "🔎 Review requested",
        ReviewState.CONFIRMED: f"✅ Confirmed by {manager}",
        ReviewState.CORRECTED: f"✏️ Corrected by {manager}",
    }.get(answer.review_state, "")


def teaching_menu(answer: Answer) -> list[tuple[str, Do, int]]:
    items = ("Edit SQL", Do.CORRECT), ("Add as instruction", Do.ADD_EXAMPLE), ("Add as benchmark", Do.ADD_BENCHMARK)
    return [(label, action, answer.id) for label, action in (*items, ("Debug, or learn from it", Do.DEBUG))]


def _files_message(message: AnswerMessage) -> Rendered:
    answer, text = message.answer, message.answer.outcome.text
    if answer.outcome.status is Status.PENDING:
        return Rendered([b.note(f"⏳ {READING}")], READING)
    blocks = [b.paragraph(b.span(part)) for part in shortened(text, LONGEST_READING).split("\n\n")[:MOST_PARAGRAPHS]]
    blocks += [*b.actions([b.menu([_deleting(answer.id)])]), *_privacy(answer.id, message.private)]
    return Rendered(blocks, text.partition("\n")[0], text)


def _privacy(answer_id: int, private: bool | None) -> list[Block]:
    if private is None:
        return []
    text, label, action = PRIVACY[private]
    return [b.section(b.plain_text(text), b.button(label, action, answer_id))]


def _deleting(answer_id: int) -> tuple[str, Do, int]:
    return "Delete conversation", Do.DELETE, answer_id


def _banner(answer: Answer) -> list[Block]:
    if answer.review_state is ReviewState.CORRECTED:
        return [b.paragraph(b.span("❌ This answer was wrong. A manager has corrected it.", bold=True))]
    if answer.origin is AnswerOrigin.ASKED:
        return []
    if answer.origin is AnswerOrigin.SCHEDULED:
        title = b.span(f"⏰ {answer.question}", 500, bold=True)
        return [b.paragraph(title, b.span(f"\nSent {answer.note} for "), b.person(answer.asker))]
    reviewed = answer.origin is AnswerOrigin.CORRECTION
    mark, deed = ("✅ Reviewed: ", " corrected the answer to") if reviewed else ("✏️ ", " edited the SQL for")
    said = (
        b.span(" " + mark, bold=True),
        b.person(answer.author or ""),
        b.span(f"{deed} “{shortened(answer.question, 200)}”"),
    )
    return [
        b.paragraph(b.person(answer.asker), *said),
        *[b.paragraph(b.span(answer.note), quoted=True)] * bool(answer.note),
    ]


def _buttons(answer: Answer, fitted: Fitted | None) -> list[Block]:
    outcome, deleting = answer.outcome, _deleting(answer.id)
    if answer.review_state is ReviewState.CORRECTED:
        return [b.menu([deleting])]
    small = fitted is not None and not fitted.left_out and len(fitted.result.rows) <= MOST_CSV_TEXT_ROWS
    runs_again = outcome.query and outcome.status is Status.ANSWERED
    offered = [
        ("Download CSV", Do.DOWNLOAD, fitted),
        ("Show as CSV", Do.CSV_TEXT, small),
        ("Show all the SQL", Do.FULL_SQL, answer.research or len(outcome.sql or "") > LONGEST_SQL),
        ("Refresh data", Do.REFRESH, runs_again),
        ("Regenerate", Do.REGENERATE, outcome.confidence or outcome.status in (Status.FAILED, Status.DECLINED)),
        ("Dig deeper", Do.DIG_DEEPER, fitted),
        ("Schedule", Do.SCHEDULE, runs_again and not answer.scheduled and not answer.reads_upload),
    ]
    buttons = [b.button(label, action, answer.id) for label, action, applies in offered if applies]
    stopping = [stop_button("Stop sending", answer.scheduled)] if answer.scheduled else []
    return [*buttons, *stopping, b.menu([*teaching_menu(answer), deleting])]


def _footer(answer: Answer) -> str:
    parts = []
    if answer.outcome.confidence:
        query = answer.outcome.query
        source = "Query checked by a person" if query and query.doubts is None else "Query written by AI"
        if query and query.example:
            source = "⚠️ An editor has since changed or removed this saved query, so ask again"
        if answer.outcome.confidence is Confidence.VERIFIED:
            source = f"✅ Verified: {answer.outcome.verified_by}"
        parts = [source, escape(answer.space), f"data as of {when(answer.ran_at or answer.created_at, seconds=True)}"]
    return " · ".join(filter(None, [review_state(answer), tally(answer.ups, answer.downs), *parts]))


def _plain(outcome: Outcome, summary: str, fitted: Fitted | None) -> str:
    parts = [shortened(summary, 700), *outcome.notes]
    if fitted:
        rows, shown = text_table(fitted, 1800)
        cut = f"Showing {shown} of the {len(fitted.result.rows):,} rows." if shown < len(fitted.lines) - 1 else ""
        parts += [f"```\n{rows}\n```", cut or fitted.left_out]
    if outcome.sql:
        parts.append(f"```\n{shortened(outcome.sql, 800).replace('```', '')}\n```")
    return "\n".join(filter(None, parts))
