"""The form that replaces an answer's SQL: first to preview, then to send."""

from collections.abc import Mapping
from typing import Any

from bot.slack import forms
from bot.slack.blocks import Block, divider, header, note, paragraph, quote, span
from bot.slack.ids import ActionId
from bot.slack.views.table import preview_blocks
from core.answers.outcome import Outcome
from core.conversations.records import ReviewState
from core.feedback.corrections import RECENT_DAYS, CorrectionTarget

LONGEST_TEXT = 700
COMPLAINT_HINT = "I will propose SQL. Or edit it yourself, below."
EDIT_THE_SOURCE = "Unless you save the fix under that very question, mend it under Teach too."


def correction_form(
    target: CorrectionTarget,
    typed: Mapping[str, Any],
    first_review_state: ReviewState,
    preview: Outcome | None = None,
    previewed_hash: str = "",
) -> Block:
    """The form, filled with what was `typed`. With a `preview` of that SQL, it offers to send it.

    `first_review_state` is the answer's when the form first opened, so that another manager's decision is noticed.
    `previewed_hash` stands for the SQL of the preview, so that SQL edited since is previewed again and not sent.
    """
    blocks = [quote(span(target.question, LONGEST_TEXT, bold=True))]
    query = target.answer.outcome.query
    if query and query.example:
        warning = f"⚠️ This came from the saved query “{query.example}”. {EDIT_THE_SOURCE}"
        blocks.append(paragraph(span(warning, LONGEST_TEXT)))
    blocks += forms.line("complaint", "Say what is wrong", optional=True, hint=COMPLAINT_HINT)
    blocks += forms.text("sql", "SQL", typed["sql"], optional=True, extendable=True)
    if preview and preview.result:
        blocks += [header("Result"), *preview_blocks(preview.result)]
        blocks += [note(f"⚠️ {doubt}") for doubt in preview.doubt_texts]
        blocks += [divider(), *_sending_fields(target, typed)]

    title = "Correct the answer" if target.as_manager else "Edit SQL"
    submit = "Send" if preview else "Preview"
    state = {"answer": target.answer.id, "seen": first_review_state, "previewed": previewed_hash}
    return forms.form(ActionId.CORRECT, title, submit, blocks, **state)


def _sending_fields(target: CorrectionTarget, typed: Mapping[str, Any]) -> list[Block]:
    extras = {
        "as_example": "Save as an example, so that the next asker gets it",
        "as_benchmark": "Save as a benchmark",
    }
    if target.as_manager and target.answer.outcome.sql:
        others = target.other_conversations
        extras["tell_others"] = f"Tell the others who got this answer in the last {RECENT_DAYS} days ({others})"
    return [
        *forms.line("note", "Note to the asker", typed.get("note", ""), optional=True),
        forms.checkboxes("also", "Also", extras, typed.get("also", ())),
        *forms.line("question", "Question to save it under", typed.get("question", target.question), optional=True),
        note("If you change the SQL, you will see its new result before anything is sent."),
    ]
