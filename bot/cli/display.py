"""Answers in a terminal, and as JSON. It is slow to import, so a command imports it only when it runs."""

import json

import typer
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bot.cli.running import escape_controls
from bot.documents import answer_document
from bot.phrases import FROM_DEFINITIONS, row_total
from core.answers.agent.findings import Research
from core.answers.outcome import Confidence, Outcome, Status
from core.answers.presenting.formats import formatted_rows
from core.answers.presenting.titles import title_of
from core.llm import Budget
from core.phrases import shortened
from core.sql.results import Result

MOST_ROWS = 40
LONGEST_CELL = 200
NARROWEST_COLUMN = 10  # Any narrower, and a column is a stack of single letters.


def say(console: Console, text: str, style: str = "") -> None:
    """Print text literally, in one of Rich's styles."""
    console.print(Text(escape_controls(text), style), soft_wrap=True)


def show_answer(outcome: Outcome, research: Research | None = None) -> None:
    """Print an investigation's steps, then the SQL, the table and the words. A failure goes to standard error."""
    console = Console(stderr=outcome.status is Status.FAILED)
    if research:
        for number, finding in enumerate(research.findings, 1):
            say(console, f"[{number}] {finding.question}", "cyan")
            show_result(console, finding.outcome)
    show_result(console, outcome)
    show_words(console, outcome)


def show_result(console: Console, outcome: Outcome) -> None:
    """Print an answer's SQL and its table."""
    from rich.syntax import Syntax  # Slow to import, and JSON does without it.

    if outcome.sql:
        sql = escape_controls(outcome.sql)
        listing = Syntax(sql, "sql", theme="ansi_dark", background_color="default", word_wrap=True)
        console.print(Padding(listing, (0, 0, 1, 2), expand=False))
    if outcome.result and outcome.result.rows:
        _show_table(console, outcome.result)


def show_words(console: Console, outcome: Outcome) -> None:
    """Print an answer's doubts, its sentence and its notes."""
    if outcome.doubts:
        say(console, f"I am not sure of this one. {' '.join(outcome.doubt_texts)}", "bold yellow")
    say(console, outcome.text, _sentence_style(outcome))
    reading = f"{FROM_DEFINITIONS}: {outcome.reading}" if outcome.is_from_measures else outcome.reading
    for note in (reading, *outcome.notes):
        if note:
            say(console, note, "dim")
    if outcome.confidence is Confidence.VERIFIED:
        say(console, f"✓ Verified: {outcome.verified_by}", "green")


def print_json(
    outcome: Outcome, conversation: str | None = None, budget: Budget | None = None, research: Research | None = None
) -> None:
    """Print an answer as one line of JSON."""
    typer.echo(json.dumps(answer_document(outcome, conversation, budget, research), allow_nan=False))


def _sentence_style(outcome: Outcome) -> str:
    if outcome.status is Status.FAILED:
        return "red"
    return "bold" if outcome.result else ""


def _show_table(console: Console, result: Result) -> None:
    most_columns = max(1, console.width // NARROWEST_COLUMN)
    columns = result.columns[:most_columns]
    table = Table(box=box.ROUNDED, border_style="dim")
    for column in columns:
        heading = Text(escape_controls(title_of(column)))
        table.add_column(heading, justify="right" if column.kind.is_number else "left", overflow="fold")
    for texts in formatted_rows(columns, result.rows[:MOST_ROWS]):
        table.add_row(*(Text(escape_controls(shortened(text, LONGEST_CELL))) for text in texts))
    console.print(table)

    if len(result.rows) > MOST_ROWS:
        total = row_total(len(result.rows), truncated=result.truncated)
        say(console, f"The first {MOST_ROWS} of {total} rows.", "dim")
    if len(columns) < len(result.columns):
        say(console, f"The first {len(columns)} of {len(result.columns)} columns.", "dim")
