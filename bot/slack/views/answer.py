"""The one message that holds an answer, from its placeholder to its final state."""

from bot.phrases import FROM_DEFINITIONS
from bot.slack.blocks import (
    Block,
    RenderedMessage,
    action_rows,
    button,
    code_block,
    collapsed,
    context,
    divider,
    image,
    menu_item,
    mrkdwn,
    note,
    overflow_menu,
    paragraph,
    person_span,
    plain_text,
    quote,
    section,
    span,
)
from bot.slack.ids import ActionId
from bot.slack.text import escape, join_nonempty, local_time, mention
from bot.slack.views.chart import chart_blocks, plot_of
from bot.slack.views.measures import menu_blocks, source_block
from bot.slack.views.research import cited_blocks, progress_blocks
from bot.slack.views.samples import MOST_SUGGESTIONS, sample_blocks
from bot.slack.views.scheduled import unschedule_button
from bot.slack.views.table import ShownTable, fit_table, table_as_text, table_block
from core.answers.outcome import Confidence, Outcome, Source, Status
from core.conversations.answer_message import AnswerMessage, WithheldAnswer
from core.conversations.records import Answer, AnswerOrigin, ReviewState
from core.errors import FailureCode
from core.phrases import shortened

LONGEST_QUESTION = 500
LONGEST_QUESTION_IN_BANNER = 200
LONGEST_WARNING = 600
LONGEST_TEXT_WITH_TABLE = 1500
LONGEST_TEXT_ALONE = 3000
LONGEST_SQL = 2500
MOST_CSV_TEXT_ROWS = 50

# The message that says what was read from shared files.
LONGEST_FILE_REPORT = 9000
MOST_FILE_PARAGRAPHS = 45

# The parts of the message as plain text.
LONGEST_PLAIN_SUMMARY = 700
LONGEST_PLAIN_TABLE = 1800
LONGEST_PLAIN_SQL = 800

WORKING = "Working on it…"
READING_FILE = "Reading the file…"


def answer_message(message: AnswerMessage, chart_file: str | None = None) -> RenderedMessage:
    """Lay out an answer from top to bottom. `chart_file` is the id of its chart, if that was uploaded as a PNG."""
    answer = message.answer
    outcome = answer.outcome
    if answer.origin is AnswerOrigin.FILE:
        return _file_report(message)
    if outcome.status is Status.PENDING:
        return RenderedMessage([*_question(message), *_progress(answer)], WORKING)

    table = fit_table(outcome.result) if outcome.result and outcome.result.rows else None
    blocks = [
        *_question(message),
        *_banner(answer),
        *_big_figure(answer),
        *_words_and_table(answer, table),
        *_chart(outcome, chart_file),
        *menu_blocks(answer.id, message.menus),
        *_queries(answer),
        *action_rows(_controls(answer, table)),
        *_invitation_to_respond(answer),
        *_privacy_switch(answer.id, message.private),
        *_footer(answer),
        *_suggestions(answer),
    ]
    summary = _summary(answer)
    return RenderedMessage(blocks, summary, _as_plain_text(outcome, summary, table))


def withheld_message(answer: WithheldAnswer) -> RenderedMessage:
    """What replaces an answer whose data may no longer be shown where it stands."""
    controls = []
    if answer.may_ask_here:
        text = "🔒 This answer is no longer shown: it read data that is now hidden from those who can see this message."
        controls.append(button("Regenerate", ActionId.REGENERATE, answer.id))
    else:
        text = f"Data from {answer.space} is no longer shown here. Ask me in a direct message."
    controls.append(overflow_menu(_delete_item(answer.id)))
    blocks = [paragraph(span(text)), *action_rows(controls), *_privacy_switch(answer.id, answer.private)]
    return RenderedMessage(blocks, text)


def _file_report(message: AnswerMessage) -> RenderedMessage:
    """The message that says what was read from shared files."""
    answer = message.answer
    if answer.outcome.status is Status.PENDING:
        return RenderedMessage([note(f"⏳ {READING_FILE}")], READING_FILE)
    text = answer.outcome.text
    paragraphs = shortened(text, LONGEST_FILE_REPORT).split("\n\n")
    blocks = [paragraph(span(part)) for part in paragraphs[:MOST_FILE_PARAGRAPHS]]
    blocks += action_rows([overflow_menu(_delete_item(answer.id))])
    blocks += _privacy_switch(answer.id, message.private)
    first_line, _, _ = text.partition("\n")
    return RenderedMessage(blocks, first_line, text)


# The parts of the message, in order. Each gives no blocks where it does not apply.


def _question(message: AnswerMessage) -> list[Block]:
    if not message.repeat_question:
        return []
    answer = message.answer
    return [quote(person_span(answer.asker), span(f" asked: {answer.question}", LONGEST_QUESTION))]


def _progress(answer: Answer) -> list[Block]:
    if answer.research:
        return progress_blocks(answer.research, answer.id)
    return [section(plain_text(f"⏳ {WORKING}"), button("Stop", ActionId.STOP, answer.id))]


def _banner(answer: Answer) -> list[Block]:
    """Say that an answer was wrong, or where it came from if nobody has just asked for it."""
    if _was_wrong(answer):
        return [paragraph(span("❌ This answer was wrong. A manager has corrected it.", bold=True))]
    if answer.origin is AnswerOrigin.ASKED:
        return []
    if answer.origin is AnswerOrigin.SCHEDULED:
        title = span(f"⏰ {answer.question}", LONGEST_QUESTION, bold=True)
        return [paragraph(title, span(f"\nSent {answer.note} for "), person_span(answer.asker))]

    question = shortened(answer.question, LONGEST_QUESTION_IN_BANNER)
    if answer.origin is AnswerOrigin.CORRECTION:
        mark = span(" ✅ Reviewed: ", bold=True)
        change = span(f" corrected the answer to “{question}”")
    else:
        mark = span(" ✏️ ", bold=True)
        change = span(f" edited the SQL for “{question}”")
    blocks = [paragraph(person_span(answer.asker), mark, person_span(answer.author or ""), change)]
    if answer.note:
        blocks.append(quote(span(answer.note)))
    return blocks


def _big_figure(answer: Answer) -> list[Block]:
    """A single number in large type, unless it is in doubt."""
    outcome = answer.outcome
    if not outcome.chart or outcome.chart.kind != "figure" or outcome.doubts or _was_wrong(answer):
        return []
    plot = plot_of(outcome)
    return chart_blocks(plot) if plot else []


def _words_and_table(answer: Answer, table: ShownTable | None) -> list[Block]:
    outcome = answer.outcome
    blocks = []
    if outcome.doubts:
        blocks.append(paragraph(span(_warning(outcome), LONGEST_WARNING, bold=True)))
    longest = LONGEST_TEXT_WITH_TABLE if outcome.result else LONGEST_TEXT_ALONE
    blocks.append(paragraph(span(outcome.text, longest)))
    if table:
        blocks.append(table_block(table))
    if answer.is_from_measures:
        blocks.append(source_block(answer))
    elif outcome.reading:
        blocks.append(note(outcome.reading))
    if notes := join_nonempty(" ", table.omissions if table else "", *outcome.notes):
        blocks.append(note(notes))
    return blocks


def _chart(outcome: Outcome, chart_file: str | None) -> list[Block]:
    plot = plot_of(outcome)
    if plot is None or plot.kind == "figure":
        return []
    if chart_file:
        return [image(chart_file, plot.title)]
    return chart_blocks(plot)


def _queries(answer: Answer) -> list[Block]:
    blocks = []
    if answer.outcome.sql:
        blocks.append(collapsed_sql(answer.outcome.sql))
    if answer.research:
        blocks += cited_blocks(answer.research)
    return blocks


def _controls(answer: Answer, table: ShownTable | None) -> list[Block]:
    """The buttons that apply to this answer, then its menu."""
    if _was_wrong(answer):
        return [overflow_menu(_delete_item(answer.id))]
    outcome = answer.outcome
    can_run_again = outcome.query is not None and outcome.status is Status.ANSWERED

    controls = []
    if table:
        controls.append(button("Download CSV", ActionId.DOWNLOAD, answer.id))
    if table and table.is_whole and len(table.rows) <= MOST_CSV_TEXT_ROWS:
        controls.append(button("Show as CSV", ActionId.CSV_TEXT, answer.id))
    if answer.research or len(outcome.sql or "") > LONGEST_SQL:
        controls.append(button("Show all the SQL", ActionId.FULL_SQL, answer.id))
    if can_run_again:
        controls.append(button("Refresh data", ActionId.REFRESH, answer.id))
    if outcome.confidence or outcome.status in (Status.FAILED, Status.DECLINED):
        controls.append(button("Regenerate", ActionId.REGENERATE, answer.id))
    if table:
        controls.append(button("Dig deeper", ActionId.DIG_DEEPER, answer.id))
    if answer.scheduled:
        controls.append(unschedule_button("Stop sending", answer.scheduled))
    elif can_run_again and not answer.reads_upload:
        controls.append(button("Schedule", ActionId.SCHEDULE, answer.id))
    controls.append(overflow_menu(*teaching_items(answer), _delete_item(answer.id)))
    return controls


def _invitation_to_respond(answer: Answer) -> list[Block]:
    """Ask for a reply to a question back, or else for feedback."""
    if answer.outcome.status is Status.CLARIFY:
        return [note("Reply in this thread.")]
    if _was_wrong(answer) or answer.outcome.failed_with(FailureCode.FILE_UNREAD):
        return []
    buttons = [
        button("Yes", ActionId.APPROVE, answer.id),
        button("Fix it", ActionId.FIX, answer.id),
        button("Request review", ActionId.REQUEST_REVIEW, answer.id),
    ]
    return [note("Is this correct?"), *action_rows(buttons)]


def _privacy_switch(answer_id: int, private: bool | None) -> list[Block]:
    """Say who can read the conversation, and offer to change that. With None, the message has no such switch."""
    if private is None:
        return []
    if private:
        text = "🔒 Private: managers see only your questions."
        switch = button("Make reviewable", ActionId.MAKE_REVIEWABLE, answer_id)
    else:
        text = "Managers can read this conversation, and editors what you rate."
        switch = button("Make private", ActionId.MAKE_PRIVATE, answer_id)
    return [section(plain_text(text), switch)]


def _footer(answer: Answer) -> list[Block]:
    parts = [review_label(answer), thumbs(answer.ups, answer.downs)]
    if answer.outcome.confidence:
        ran_at = local_time(answer.ran_at or answer.created_at, seconds=True)
        parts += [_source_of_query(answer.outcome), escape(answer.space), f"data as of {ran_at}"]
    footer = join_nonempty(" · ", *parts)
    return [context(mrkdwn(footer))] if footer else []


def _source_of_query(outcome: Outcome) -> str:
    query = outcome.query
    if outcome.confidence is Confidence.VERIFIED:
        return f"✅ Verified: {outcome.verified_by}"
    if query and query.example:
        return "⚠️ An editor has since changed or removed this saved query, so ask again"
    if outcome.source is Source.MEASURES:
        return ""  # That is said beside its reading.
    if query and query.doubts is None:  # No model wrote it.
        return "Query checked by a person"
    return "Query written by AI"


def _suggestions(answer: Answer) -> list[Block]:
    if not answer.outcome.suggestions or _was_wrong(answer):
        return []
    return [divider(), note("You could ask:"), *sample_blocks(answer.outcome.suggestions[:MOST_SUGGESTIONS])]


def _was_wrong(answer: Answer) -> bool:
    return answer.review_state is ReviewState.CORRECTED


def _delete_item(answer_id: int) -> Block:
    return menu_item("Delete conversation", ActionId.DELETE, answer_id)


# The message without blocks


def _summary(answer: Answer) -> str:
    """The text of the notification."""
    opening = ""
    if _was_wrong(answer):
        opening = "This answer was wrong."
    elif answer.scheduled:
        opening = f"{answer.question}:"
    elif answer.author:
        opening = "Corrected:"
    return join_nonempty(" ", opening, _warning(answer.outcome), answer.outcome.text)


def _warning(outcome: Outcome) -> str:
    if not outcome.doubts:
        return ""
    return f"⚠️ I am not sure of this one. {' '.join(outcome.doubt_texts)}"


def _as_plain_text(outcome: Outcome, summary: str, table: ShownTable | None) -> str:
    parts = [shortened(summary, LONGEST_PLAIN_SUMMARY), *outcome.notes]
    if outcome.is_from_measures:
        parts.insert(1, f"{FROM_DEFINITIONS}: {outcome.reading}")
    if table:
        text, row_count = table_as_text(table, LONGEST_PLAIN_TABLE)
        parts.append(f"```\n{text}\n```")
        if row_count < len(table.rows):
            parts.append(f"Showing {row_count} of the {len(table.result.rows):,} rows.")
        else:
            parts.append(table.omissions)
    if outcome.sql:
        sql = shortened(outcome.sql, LONGEST_PLAIN_SQL).replace("```", "")
        parts.append(f"```\n{sql}\n```")
    return join_nonempty("\n", *parts)


# What other views of an answer use too


def collapsed_sql(sql: str) -> Block:
    return collapsed("SQL", [code_block(shortened(sql, LONGEST_SQL), "sql")])


def thumbs(ups: int, downs: int) -> str:
    """An answer's ratings, such as "👍 2  👎 1". Empty if it has none."""
    counts = {"👍": ups, "👎": downs}
    return "  ".join(f"{thumb} {count}" for thumb, count in counts.items() if count)


def review_label(answer: Answer) -> str:
    """Mrkdwn for how far an answer's review has come. Empty if there is nothing to say."""
    manager = mention(answer.reviewer or "")
    labels = {
        ReviewState.REQUESTED: "🔎 Review requested",
        ReviewState.CONFIRMED: f"✅ Confirmed by {manager}",
        ReviewState.CORRECTED: f"✏️ Corrected by {manager}",
    }
    return labels.get(answer.review_state, "")


def teaching_items(answer: Answer) -> list[Block]:
    """The items of the menu with which an editor improves a space from an answer."""
    return [
        menu_item("Edit SQL", ActionId.CORRECT, answer.id),
        menu_item("Add as instruction", ActionId.ADD_EXAMPLE, answer.id),
        menu_item("Add as benchmark", ActionId.ADD_BENCHMARK, answer.id),
        menu_item("Debug, or learn from it", ActionId.DEBUG, answer.id),
    ]
