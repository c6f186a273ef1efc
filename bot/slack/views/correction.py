"""The form that replaces an answer's SQL: first to preview, then to send."""

from collections.abc import Mapping
from typing import Any

from bot.slack import blocks as b
from bot.slack import forms
from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.views.table import preview
from core.answers.outcome import Outcome
from core.conversations.records import ReviewState
from core.feedback.corrections import RECENT_DAYS, CorrectionTarget

EDIT_THE_SOURCE = "Unless you save the fix under that very question, mend it under Teach too."


def correction_form(
    subject: CorrectionTarget,
    typed: Mapping[str, Any],
    seen: ReviewState,
    outcome: Outcome | None = None,
    previewed: str = "",
) -> Block:
    blocks = [
        b.paragraph(b.span(subject.question, 700, bold=True), quoted=True),
        *forms.line(
            "complaint", "Say what is wrong", optional=True, hint="I will propose SQL. Or edit it yourself, below."
        ),
        *forms.text("sql", "SQL", typed["sql"], optional=True, extendable=True),
    ]
    if saved := subject.answer.outcome.query and subject.answer.outcome.query.example:
        blocks.insert(1, b.paragraph(b.span(f"⚠️ This came from the saved query “{saved}”. {EDIT_THE_SOURCE}", 700)))
    if outcome and outcome.result:
        also = {
            "as_example": "Save as an example, so that the next asker gets it",
            "as_benchmark": "Save as a benchmark",
        }
        if subject.as_manager and subject.answer.outcome.sql:
            also["tell_others"] = (
                f"Tell the others who got this answer in the last {RECENT_DAYS} days ({subject.other_conversations})"
            )
        blocks += [
            b.header("Result"),
            *preview(outcome.result),
            *(b.note(f"⚠️ {doubt}") for doubt in outcome.doubt_texts),
            b.divider(),
            *forms.line("note", "Note to the asker", typed.get("note", ""), optional=True),
            forms.choices("also", "Also", "checkboxes", also, typed.get("also", ()), optional=True),
            *forms.line(
                "question", "Question to save it under", typed.get("question", subject.question), optional=True
            ),
            b.note("If you change the SQL, you will see its new result before anything is sent."),
        ]
    title = "Correct the answer" if subject.as_manager else "Edit SQL"
    state = {"answer": subject.answer.id, "seen": seen, "previewed": previewed}
    return forms.form(Do.CORRECT, title, "Send" if outcome else "Preview", blocks, **state)
