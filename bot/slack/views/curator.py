"""The curator's report, its proposals, and the form that sets it going on an answer."""

from collections.abc import Sequence

from bot.slack import blocks as b
from bot.slack import forms
from bot.slack.blocks import Block, Rendered
from bot.slack.ids import Do
from core.conversations.answer_access import OpenedAnswer
from core.curator.analyses import Report
from core.curator.evidence import AnalysisKind, Item
from core.curator.proposals import Proposal, State
from core.phrases import counted, shortened

TITLES = {
    AnalysisKind.DEBUG: "Debugging an answer",
    AnalysisKind.LEARN: "What I learned from a conversation",
    AnalysisKind.USAGE: "Usage in the last seven days",
    AnalysisKind.RUN: "Why a benchmark run missed",
}
LINKS = 5
LONGEST_DIFF = 5000


def debug_form(seen: OpenedAnswer) -> Block:
    blocks = [
        b.paragraph(b.span(seen.answer.question, 500), quoted=True),
        *forms.text("problem", "What is wrong?", hint="Such as: it uses calendar quarters; ours start in February."),
        b.divider(),
        b.section(
            b.plain_text("Or gather the terms and corrections that people gave in this conversation."),
            b.button("Save what you learned", Do.LEARN, seen.answer.id),
        ),
    ]
    return forms.form(Do.DEBUG, "Debug this answer", "Propose a fix", blocks, answer=seen.answer.id)


def report_message(report: Report) -> Rendered:
    title = f"{TITLES[report.way]}, in {report.space}"
    blocks = [b.paragraph(b.span(title, bold=True))]
    if not report.done:
        return Rendered([*blocks, b.note("⏳ Reading the evidence…")], title)
    for claim in report.claims:
        count = sum(item.count for item in claim.items)
        blocks += [b.paragraph(b.span(f"{claim.text} ({counted(count, 'question')})")), *_links(claim.items)]
    following = " Each follows here once it has been tested." * bool(report.proposed)
    return Rendered([*blocks, b.note(report.outcome + following)], title, f"{title}. {report.outcome}")


def proposal_message(proposal: Proposal) -> Rendered:
    body, effect, title = proposal.body, proposal.body.effect, f"Proposal {proposal.id}: {proposal.title.lower()}"
    blocks = [
        b.paragraph(b.span(title, bold=True), b.span(f" in {proposal.space}")),
        b.code(shortened(proposal.diff, LONGEST_DIFF), "diff"),
    ]
    standing = {
        State.TESTING: "⏳ Testing it again, on the space as it is now…",
        State.ACCEPTED: f"✅ Accepted, as revision {proposal.revision}. History can undo it.",
        State.REJECTED: "Rejected. It will not be proposed again.",
    }.get(proposal.state)
    if standing:
        return Rendered([*blocks, b.note(standing)], title, f"{title}. {standing}")
    harmful = effect is not None and effect.is_harmful
    verdict = "⚠️ " * (harmful or not effect) + proposal.verdict
    blocks.append(b.paragraph(b.span(verdict, 700, bold=True)))
    if effect:
        lines = [*(f"✓ {each}" for each in effect.fixes[:LINKS]), *(f"✗ {each}" for each in effect.breaks[:LINKS])]
        blocks += [b.paragraph(b.span("\n".join(shortened(line, 150) for line in lines)))] * bool(lines)
        for question, sql in effect.unjudged[:2]:
            change = "now gets this, which only you can judge:" if sql else "gets the same SQL as before."
            blocks += [
                b.note(f"“{shortened(question, 150)}” {change}"),
                *([b.code(shortened(sql, 1200), "sql")] if sql else []),
            ]
    blocks += [b.note("Evidence:"), *_links(body.items)] * bool(body.items)
    helps = effect is not None and not harmful and bool(effect.fixes)
    offered = [
        b.button("Accept" if effect else "Test again", Do.ACCEPT, proposal.button_id, "primary" if helps else None),
        *[b.button("Edit", Do.EDIT_PROPOSAL, proposal.button_id)] * bool(body.new),
        b.button("Reject", Do.REJECT, proposal.button_id),
    ]
    return Rendered([*blocks, *b.actions(offered)], title, f"{title}\n{proposal.diff}\n{verdict}")


def _links(items: Sequence[Item]) -> list[Block]:
    targets = [(item, Do.CONVERSATION if item.answer else Do.OPEN_TRIAL) for item in items[:LINKS]]
    return b.actions(
        [b.button(shortened(item.question, 40), action, item.answer or item.trial) for item, action in targets]
    )
