"""The curator's report, its proposals, and the form that sets it going on an answer."""

from collections.abc import Sequence

from bot.slack import forms
from bot.slack.blocks import (
    Block,
    RenderedMessage,
    action_rows,
    button,
    code_block,
    divider,
    note,
    paragraph,
    plain_text,
    section,
    span,
)
from bot.slack.ids import ActionId
from bot.slack.views.feedback import quoted_question
from core.conversations.answer_access import OpenedAnswer
from core.curator.effect import Effect
from core.curator.evidence import AnalysisKind, EvidenceItem
from core.curator.proposal import Proposal, ProposalState
from core.curator.report import AnalysisReport
from core.phrases import counted, shortened

TITLES = {
    AnalysisKind.DEBUG: "Debugging an answer",
    AnalysisKind.LEARN: "What I learned from a conversation",
    AnalysisKind.USAGE: "Usage in the last seven days",
    AnalysisKind.RUN: "Why a benchmark run missed",
}
MOST_EVIDENCE_BUTTONS = 5
MOST_CHANGED_QUESTIONS = 5  # Of those that a proposal fixes, and again of those that it breaks.
MOST_UNJUDGED_QUESTIONS = 2
LONGEST_DIFF = 5000
LONGEST_VERDICT = 700
LONGEST_QUESTION = 150
LONGEST_QUESTION_ON_BUTTON = 40
LONGEST_SQL = 1200


def debug_form(opened: OpenedAnswer) -> Block:
    """Ask what is wrong with an answer, or offer to learn from its conversation."""
    answer = opened.answer
    blocks = [
        quoted_question(answer.question),
        *forms.text("problem", "What is wrong?", hint="Such as: it uses calendar quarters; ours start in February."),
        divider(),
        section(
            plain_text("Or gather the terms and corrections that people gave in this conversation."),
            button("Save what you learned", ActionId.LEARN, answer.id),
        ),
    ]
    return forms.form(ActionId.DEBUG, "Debug this answer", "Propose a fix", blocks, answer=answer.id)


def report_message(report: AnalysisReport) -> RenderedMessage:
    """What an analysis found, each claim with buttons to its evidence."""
    title = f"{TITLES[report.kind]}, in {report.space}"
    blocks = [paragraph(span(title, bold=True))]
    if not report.done:
        return RenderedMessage([*blocks, note("⏳ Reading the evidence…")], title)
    for claim in report.claims:
        times_asked = sum(item.count for item in claim.items)
        blocks.append(paragraph(span(f"{claim.text} ({counted(times_asked, 'question')})")))
        blocks += _evidence_rows(claim.items)
    ending = report.outcome
    if report.proposed:
        ending += " Each follows here once it has been tested."
    return RenderedMessage([*blocks, note(ending)], title, f"{title}. {report.outcome}")


def proposal_message(proposal: Proposal) -> RenderedMessage:
    """A proposed change. While it awaits a decision, it comes with its test, its evidence and buttons."""
    title = f"Proposal {proposal.id}: {proposal.title.lower()}"
    blocks = [
        paragraph(span(title, bold=True), span(f" in {proposal.space}")),
        code_block(shortened(proposal.diff, LONGEST_DIFF), "diff"),
    ]
    without_buttons = {
        ProposalState.TESTING: "⏳ Testing it again, on the space as it is now…",
        ProposalState.ACCEPTED: f"✅ Accepted, as revision {proposal.revision}. History can undo it.",
        ProposalState.REJECTED: "Rejected. It will not be proposed again.",
    }
    if proposal.state in without_buttons:
        status = without_buttons[proposal.state]
        return RenderedMessage([*blocks, note(status)], title, f"{title}. {status}")

    effect = proposal.change.effect
    verdict = proposal.verdict
    if effect is None or effect.is_harmful:
        verdict = f"⚠️ {verdict}"
    blocks.append(paragraph(span(verdict, LONGEST_VERDICT, bold=True)))
    if effect:
        blocks += _effect_blocks(effect)
    if proposal.change.items:
        blocks += [note("Evidence:"), *_evidence_rows(proposal.change.items)]
    blocks += action_rows(_decision_buttons(proposal))
    return RenderedMessage(blocks, title, f"{title}\n{proposal.diff}\n{verdict}")


def _effect_blocks(effect: Effect) -> list[Block]:
    blocks = []
    lines = [f"✓ {question}" for question in effect.fixes[:MOST_CHANGED_QUESTIONS]]
    lines += [f"✗ {question}" for question in effect.breaks[:MOST_CHANGED_QUESTIONS]]
    if lines:
        blocks.append(paragraph(span("\n".join(shortened(line, LONGEST_QUESTION) for line in lines))))
    for question, new_sql in effect.unjudged[:MOST_UNJUDGED_QUESTIONS]:
        quoted = f"“{shortened(question, LONGEST_QUESTION)}”"
        if new_sql:
            blocks.append(note(f"{quoted} now gets this, which only you can judge:"))
            blocks.append(code_block(shortened(new_sql, LONGEST_SQL), "sql"))
        else:
            blocks.append(note(f"{quoted} gets the same SQL as before."))
    return blocks


def _decision_buttons(proposal: Proposal) -> list[Block]:
    """Accept, Edit and Reject. Accepting a proposal that is untested only tests it, so the label says that."""
    effect = proposal.change.effect
    label = "Accept" if effect else "Test again"
    is_improvement = effect and effect.fixes and not effect.is_harmful
    style = "primary" if is_improvement else None
    buttons = [button(label, ActionId.ACCEPT, proposal.button_id, style)]
    if proposal.change.new:
        buttons.append(button("Edit", ActionId.EDIT_PROPOSAL, proposal.button_id))
    buttons.append(button("Reject", ActionId.REJECT, proposal.button_id))
    return buttons


def _evidence_rows(items: Sequence[EvidenceItem]) -> list[Block]:
    """Buttons that open the conversations or the benchmark results behind a claim."""
    buttons = []
    for item in items[:MOST_EVIDENCE_BUTTONS]:
        label = shortened(item.question, LONGEST_QUESTION_ON_BUTTON)
        if item.answer:
            buttons.append(button(label, ActionId.CONVERSATION, item.answer))
        else:
            buttons.append(button(label, ActionId.OPEN_TRIAL, item.trial))
    return action_rows(buttons)
