"""`askwell ask` and `askwell sql`."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import warn, with_engine

if TYPE_CHECKING:
    from core.answers.outcome import Outcome
    from core.engine import Engine

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
CsvFile = Annotated[Path | None, typer.Option("--csv", metavar="FILE", dir_okay=False, help="Save the full result.")]


def ask(
    space: str,
    question: str,
    as_json: AsJson = False,
    csv: CsvFile = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Follow up on an earlier answer.")] = None,
    no_summary: Annotated[bool, typer.Option("--no-summary", help="Skip the model's prose.")] = False,
) -> None:
    """Ask a space a question."""
    from bot.cli import display
    from core.access import OPERATOR

    async def work(engine: "Engine") -> "Outcome":
        answer, budget = await engine.asking.ask(
            OPERATOR, space, question, conversation_id=conversation, prose=not no_summary
        )
        await _save(engine, space, answer.outcome, csv)
        if as_json:
            typer.echo(display.as_json(answer.outcome, answer.conversation, budget))
        elif _show(answer.outcome):
            warn(f"Follow up with --conversation {answer.conversation}")
        return answer.outcome

    raise typer.Exit(with_engine(work, _fail_as_json if as_json else warn).status == "failed")


def sql(space: str, query: str, as_json: AsJson = False, csv: CsvFile = None) -> None:
    """Run one read-only query on a space."""
    from bot.cli import display
    from core.access import OPERATOR

    async def work(engine: "Engine") -> None:
        outcome = await engine.asking.run_sql(OPERATOR, space, query)
        await _save(engine, space, outcome, csv)
        if as_json:
            typer.echo(display.as_json(outcome))
        else:
            _show(outcome)

    with_engine(work, _fail_as_json if as_json else warn)


def _show(outcome: "Outcome") -> bool:
    from rich.console import Console

    from bot.cli import display

    failed = outcome.status == "failed"
    console = Console(stderr=failed)
    display.show_result(console, outcome)
    display.show_words(console, outcome)
    return not failed


def _fail_as_json(message: str) -> None:
    from bot.cli import display
    from core.answers.outcome import Outcome, Status

    typer.echo(display.as_json(Outcome(Status.FAILED, message)))


async def _save(engine: "Engine", space: str, outcome: "Outcome", target: Path | None) -> None:
    from core.access import OPERATOR
    from core.errors import BadInput

    if target is None:
        return
    if outcome.query is None:
        warn(f"There is no result, so {target} was not written.")
        return
    path, rows = await engine.exports.write(OPERATOR, space, outcome.query)
    try:
        # Renaming would replace a link or a device such as /dev/stdout, instead of writing to it.
        if target.is_symlink() or (target.exists() and not target.is_file()):
            with path.open("rb") as source, target.open("wb") as sink:
                shutil.copyfileobj(source, sink)
        else:
            shutil.move(path, target)
    except OSError as error:
        raise BadInput(f"{target} cannot be written: {error.strerror}.") from None
    finally:
        path.unlink(missing_ok=True)
    warn(f"Saved {rows:,} row{'s' * (rows != 1)} to {target}.")
