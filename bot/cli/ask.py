"""`askwell ask` and `askwell sql`."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import AsJson, escape_controls, warn, with_engine, writing_to
from core.phrases import counted

if TYPE_CHECKING:
    from core.answers.outcome import Outcome
    from core.conversations.records import Answer
    from core.engine import Engine
    from core.llm import Budget

CsvFile = Annotated[Path | None, typer.Option("--csv", metavar="FILE", dir_okay=False, help="Save the full result.")]
DataFiles = Annotated[
    list[Path] | None,
    typer.Option("--file", metavar="FILE", help="A CSV, TSV, Excel or Parquet file to ask about. May be repeated."),
]


def ask(
    space: str,
    question: Annotated[str, typer.Argument()] = "",
    as_json: AsJson = False,
    csv: CsvFile = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Follow up on an earlier answer.")] = None,
    no_summary: Annotated[bool, typer.Option("--no-summary", help="Skip the model's prose.")] = False,
    agent: Annotated[bool, typer.Option("--agent", help="Look into it with several queries, and report.")] = False,
    files: DataFiles = None,
) -> None:
    """Ask a space a question."""
    from rich.console import Console
    from rich.text import Text

    from core.access import OPERATOR
    from core.answers.outcome import Status

    async def work(engine: "Engine") -> "Answer":
        conversation_id = conversation
        if files:
            with Console(stderr=True).status("Reading the file"):
                file_report = await engine.questions.share(OPERATOR, space, files, conversation)
            if not question or file_report.outcome.status is Status.FAILED:
                _print_answer(file_report, None, as_json=as_json)
                return file_report
            warn(file_report.outcome.text)
            conversation_id = file_report.conversation

        with Console(stderr=True).status("Reading the question") as spinner:
            answer, budget = await engine.questions.ask(
                OPERATOR,
                space,
                question,
                conversation_id=conversation_id,
                prose=not no_summary,
                agent=agent,
                progress=lambda step: spinner.update(Text(escape_controls(step))),
            )
        if csv:
            await _save_csv(engine, space, answer.outcome, csv, answer)
        _print_answer(answer, budget, as_json=as_json)
        return answer

    answer = with_engine(work, on_error=print_failure_as_json if as_json else warn)
    if answer.outcome.status is Status.FAILED:
        raise typer.Exit(1)


def sql(space: str, query: str, as_json: AsJson = False, csv: CsvFile = None) -> None:
    """Run one read-only query on a space."""
    from core.access import OPERATOR

    async def work(engine: "Engine") -> None:
        outcome = await engine.questions.run_sql(OPERATOR, space, query)
        await print_result(engine, space, outcome, as_json=as_json, csv=csv)

    with_engine(work, on_error=print_failure_as_json if as_json else warn)


async def print_result(engine: "Engine", space: str, outcome: "Outcome", *, as_json: bool, csv: Path | None) -> None:
    """Print the result of a query that belongs to no conversation, and save it if that was asked for."""
    from bot.cli import display

    if csv:
        await _save_csv(engine, space, outcome, csv)
    if as_json:
        display.print_json(outcome)
    else:
        display.show_answer(outcome)


def _print_answer(answer: "Answer", budget: "Budget | None", *, as_json: bool) -> None:
    from bot.cli import display
    from core.answers.outcome import Status

    if as_json:
        display.print_json(answer.outcome, answer.conversation, budget, answer.research)
        return
    display.show_answer(answer.outcome, answer.research)
    if answer.outcome.status is not Status.FAILED:
        warn(f"Follow up with --conversation {answer.conversation}")


def print_failure_as_json(message: str) -> None:
    from bot.cli import display
    from core.answers.outcome import Outcome, Status

    display.print_json(Outcome(Status.FAILED, message))


async def _save_csv(
    engine: "Engine", space: str, outcome: "Outcome", target: Path, answer: "Answer | None" = None
) -> None:
    """Write the whole result to a file, however many of its rows the answer shows."""
    from core.access import OPERATOR

    if outcome.query is None:
        warn(f"There is no result, so {target} was not written.")
        return
    written = await engine.questions.write_csv(OPERATOR, space, outcome.query, answer)
    try:
        with writing_to(target):
            _move_or_copy(written.path, target)
    finally:
        written.path.unlink(missing_ok=True)
    warn(f"Saved {counted(written.rows, 'row')} to {target}.")


def _move_or_copy(source: Path, target: Path) -> None:
    # Moving would replace a link, or a device such as /dev/stdout, instead of writing to it.
    if target.is_symlink() or (target.exists() and not target.is_file()):
        with source.open("rb") as reader, target.open("wb") as writer:
            shutil.copyfileobj(reader, writer)
    else:
        shutil.move(source, target)
