"""Outcomes in a terminal, and as JSON."""

import json

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bot.cli.running import harmless
from bot.documents import answer_document
from core.answers.agent.findings import Research
from core.answers.outcome import Confidence, Outcome, Status
from core.llm import Budget
from core.phrases import shortened
from core.sql.results import Result
from core.sql.values import display

MOST_ROWS = 40
LONGEST_CELL = 200


def say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(harmless(text), style), soft_wrap=True)


def show_result(console: Console, outcome: Outcome) -> None:
    from rich.syntax import Syntax  # Slow to import, and JSON does without it.

    if outcome.sql:
        listing = Syntax(harmless(outcome.sql), "sql", theme="ansi_dark", background_color="default", word_wrap=True)
        console.print(Padding(listing, (0, 0, 1, 2), expand=False))
    if outcome.result and outcome.result.rows:
        _show_table(console, outcome.result)


def show_words(console: Console, outcome: Outcome) -> None:
    if outcome.doubts:
        say(console, f"I am not sure of this one. {' '.join(outcome.doubt_texts)}", "bold yellow")
    say(console, outcome.text, "red" if outcome.status is Status.FAILED else "bold" if outcome.result else "")
    for note in filter(None, [outcome.reading, *outcome.notes]):
        say(console, note, "dim")
    if outcome.confidence is Confidence.VERIFIED:
        say(console, f"✓ Verified: {outcome.verified_by}", "green")


def as_json(
    outcome: Outcome, conversation: str | None = None, budget: Budget | None = None, research: Research | None = None
) -> str:
    return json.dumps(answer_document(outcome, conversation, budget, research), allow_nan=False)


def _show_table(console: Console, result: Result) -> None:
    table = Table(box=box.ROUNDED, border_style="dim")
    # Narrower than this, a table is a column of single letters.
    columns = result.columns[: max(1, console.width // 10)]
    for column in columns:
        table.add_column(
            Text(harmless(column.name)), justify="right" if column.kind.is_number else "left", overflow="fold"
        )
    for row in result.rows[:MOST_ROWS]:
        texts = (display(cell, column) for cell, column in zip(row, columns, strict=False))
        table.add_row(*(Text(harmless(shortened(text, LONGEST_CELL))) for text in texts))
    console.print(table)
    if len(result.rows) > MOST_ROWS:
        say(console, f"The first {MOST_ROWS} of {'more than ' * result.truncated}{len(result.rows):,} rows.", "dim")
    if len(columns) < len(result.columns):
        say(console, f"The first {len(columns)} of {len(result.columns)} columns.", "dim")
