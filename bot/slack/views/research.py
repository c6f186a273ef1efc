"""An investigation: its progress, and the queries that its report cites."""

from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.views.table import preview
from core.answers.agent.findings import Finding, Research
from core.phrases import shortened

# For all the queries of one message together.
MOST_CHARACTERS = 7000


def progress_blocks(research: Research, answer: int) -> list[Block]:
    steps = [f"{'✓' if each.outcome.result else '✗'} {each.question}" for each in research.findings]
    later = [
        step for step in research.plan if step not in (research.doing, *(each.question for each in research.findings))
    ]
    lines = [*steps, f"⏳ {research.doing}…".replace("?…", "?"), *(f"○ {step}" for step in later)]
    listing = b.span("".join(f"\n{shortened(line, 150)}" for line in lines))
    return [b.paragraph(b.span("Looking into it", bold=True), listing), *b.actions([b.button("Stop", Do.STOP, answer)])]


def cited_blocks(research: Research) -> list[Block]:
    cited = [(number, each) for number, each in enumerate(research.findings, 1) if each.outcome.result]
    share = MOST_CHARACTERS // max(len(cited), 1) - 150
    return [b.collapsed(f"[{number}] {each.question}", _evidence(each, share)) for number, each in cited]


def queries_view(research: Research) -> Block:
    blocks = []
    for number, each in enumerate(research.findings, 1):
        blocks.append(b.paragraph(b.span(f"[{number}] {each.question}", bold=True)))
        blocks += preview(each.outcome.result) if each.outcome.result else [b.note(each.outcome.text)]
        blocks += b.long_code(each.outcome.sql, "sql") if each.outcome.sql else []
    return b.modal("Queries", blocks or [b.note("No query ran.")])


def _evidence(finding: Finding, most: int) -> list[Block]:
    assert finding.outcome.result and finding.outcome.sql
    return [*preview(finding.outcome.result, most // 2), b.code(shortened(finding.outcome.sql, most // 2), "sql")]
