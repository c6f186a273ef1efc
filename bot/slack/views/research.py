"""An investigation: its progress, and the queries that its report cites."""

from bot.slack.blocks import (
    LONGEST_HEADER,
    Block,
    action_rows,
    button,
    code_block,
    code_blocks,
    collapsed,
    modal,
    note,
    paragraph,
    span,
)
from bot.slack.ids import ActionId
from bot.slack.views.table import preview_blocks
from core.answers.agent.findings import Research
from core.answers.outcome import Outcome
from core.phrases import shortened

LONGEST_STEP = 150
MOST_CITED_CHARACTERS = 7000  # For all the queries of one message together.


def progress_blocks(research: Research, answer_id: int) -> list[Block]:
    """A checklist of the steps that are done, the one in hand, and those still planned."""
    lines = []
    for finding in research.findings:
        mark = "✓" if finding.outcome.result else "✗"
        lines.append(f"{mark} {finding.question}")
    lines.append(f"⏳ {research.doing}…".replace("?…", "?"))
    begun = {research.doing, *(finding.question for finding in research.findings)}
    lines += [f"○ {step}" for step in research.plan if step not in begun]

    checklist = "".join(f"\n{shortened(line, LONGEST_STEP)}" for line in lines)
    return [
        paragraph(span("Looking into it", bold=True), span(checklist)),
        *action_rows([button("Stop", ActionId.STOP, answer_id)]),
    ]


def cited_blocks(research: Research) -> list[Block]:
    """Each step that has a result, folded away under the number by which the report cites it."""
    cited = {number: finding for number, finding in enumerate(research.findings, 1) if finding.outcome.result}
    blocks = []
    for number, finding in cited.items():
        room = MOST_CITED_CHARACTERS // len(cited) - LONGEST_HEADER
        blocks.append(collapsed(f"[{number}] {finding.question}", _result_and_sql(finding.outcome, room)))
    return blocks


def queries_view(research: Research) -> Block:
    """A modal with every step's result and whole SQL."""
    blocks = []
    for number, finding in enumerate(research.findings, 1):
        outcome = finding.outcome
        blocks.append(paragraph(span(f"[{number}] {finding.question}", bold=True)))
        if outcome.result:
            blocks += preview_blocks(outcome.result)
        else:
            blocks.append(note(outcome.text))
        if outcome.sql:
            blocks += code_blocks(outcome.sql, "sql")
    return modal("Queries", blocks or [note("No query ran.")])


def _result_and_sql(outcome: Outcome, room: int) -> list[Block]:
    assert outcome.result and outcome.sql
    half = room // 2
    return [*preview_blocks(outcome.result, half, formatted=True), code_block(shortened(outcome.sql, half), "sql")]
