"""`askwell ask` and `askwell sql`."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import harmless, warn, with_engine
from core.phrases import counted

if TYPE_CHECKING:
    from core.answers.agent.findings import Research
    from core.answers.outcome import Outcome
    from core.conversations.records import Answer
    from core.engine import Engine
    from core.llm import Budget

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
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

    async def work(engine: "Engine") -> "Outcome":
        within = conversation
        if files:
            with Console(stderr=True).status("Reading the file"):
                read = await engine.questions.share(OPERATOR, space, files, conversation)
            if not question or read.outcome.status == "failed":
                return _present(read, None, as_json)
            warn(read.outcome.text)
            within = read.conversation
        with Console(stderr=True).status("Reading the question") as status:
            answer, budget = await engine.questions.ask(
                OPERATOR,
                space,
                question,
                conversation_id=within,
                prose=not no_summary,
                agent=agent,
                progress=lambda step: status.update(Text(harmless(step))),
            )
        await _save(engine, space, answer.outcome, csv, answer)
        return _present(answer, budget, as_json)

    raise typer.Exit(with_engine(work, _fail_as_json if as_json else warn).status == "failed")


def sql(space: str, query: str, as_json: AsJson = False, csv: CsvFile = None) -> None:
    """Run one read-only query on a space."""
    from bot.cli import display
    from core.access import OPERATOR

    async def work(engine: "Engine") -> None:
        outcome = await engine.questions.run_sql(OPERATOR, space, query)
        await _save(engine, space, outcome, csv)
        if as_json:
            typer.echo(display.as_json(outcome))
        else:
            _show(outcome)

    with_engine(work, _fail_as_json if as_json else warn)


def _present(answer: "Answer", budget: "Budget | None", as_json: bool) -> "Outcome":
    from bot.cli import display

    if as_json:
        typer.echo(display.as_json(answer.outcome, answer.conversation, budget, answer.research))
    elif _show(answer.outcome, answer.research):
        warn(f"Follow up with --conversation {answer.conversation}")
    return answer.outcome


def _show(outcome: "Outcome", research: "Research | None" = None) -> bool:
    from rich.console import Console

    from bot.cli import display

    failed = outcome.status == "failed"
    console = Console(stderr=failed)
    for number, finding in enumerate(research.findings if research else (), 1):
        display.say(console, f"[{number}] {finding.question}", "cyan")
        display.show_result(console, finding.outcome)
    display.show_result(console, outcome)
    display.show_words(console, outcome)
    return not failed


def _fail_as_json(message: str) -> None:
    from bot.cli import display
    from core.answers.outcome import Outcome, Status

    typer.echo(display.as_json(Outcome(Status.FAILED, message)))


async def _save(
    engine: "Engine", space: str, outcome: "Outcome", target: Path | None, answer: "Answer | None" = None
) -> None:
    from core.access import OPERATOR
    from core.errors import BadInput

    if target is None:
        return
    if outcome.query is None:
        warn(f"There is no result, so {target} was not written.")
        return
    written = await engine.questions.write_csv(OPERATOR, space, outcome.query, answer)
    path = written.path
    try:
        # Renaming would replace a link or a device such as /dev/stdout, instead of writing to it.
        if target.is_symlink() or (target.exists() and not target.is_file()):
            with path.open("rb") as source, target.open("wb") as sink:
                shutil.copyfileobj(source, sink)
        else:
            shutil.move(path, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BadInput(f"{target} cannot be written: {error.strerror}.") from None
    finally:
        path.unlink(missing_ok=True)
    warn(f"Saved {counted(written.rows, 'row')} to {target}.")
