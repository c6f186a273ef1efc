"""`askwell space …`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import print_lines, warn, with_engine
from bot.phrases import first_few

if TYPE_CHECKING:
    from core.engine import Engine

app = typer.Typer(help="Create, change and inspect spaces.", no_args_is_help=True, rich_markup_mode=None)

MOST_CHANGES = 12  # Listed for one revision.
DATA_HELP = "A DuckDB or SQLite file, a folder of CSV, Excel and Parquet files, or a warehouse URL as ${NAME}."


@app.command()
def init(
    data: Annotated[str, typer.Argument(help=DATA_HELP)],
    name: Annotated[str | None, typer.Option(help="The space's name. The data's own by default.")] = None,
    dbt: Annotated[Path | None, typer.Option(help="A dbt manifest.json, for descriptions and joins.")] = None,
) -> None:
    """Print a space file for some data."""
    text, notes = with_engine(lambda engine: engine.editing.files.from_data(data, name, dbt))
    _print_file(text, notes)


@app.command("import")
def import_export(
    file: Annotated[Path, typer.Argument(metavar="EXPORT.json")],
    data: Annotated[str, typer.Option(help=DATA_HELP)],
    name: Annotated[str | None, typer.Option(help="The space's name. The export's title by default.")] = None,
) -> None:
    """Print a space file for a Databricks Genie export, and list what could not be carried over."""
    text, notes = with_engine(lambda engine: engine.editing.files.from_genie(file, data, name))
    _print_file(text, notes)


def _print_file(text: str, notes: list[str]) -> None:
    """Print a space file, and its notes to standard error, so that the file can be redirected."""
    typer.echo(text, nl=False)
    for note in notes:
        warn(note)


@app.command()
def apply(
    file: Path, force: Annotated[bool, typer.Option("--force", help="Even if it undoes changes made in Slack.")] = False
) -> None:
    """Check a space file against its data, and store it."""
    from core.spaces.file import SpaceFile

    async def work(engine: "Engine") -> None:
        space, changed = await engine.spaces.apply_file(SpaceFile(file), force=force)
        if changed:
            typer.echo(f"{space.name} is now at revision {space.revision}.")
        else:
            typer.echo(f"{space.name} is unchanged, at revision {space.revision}.")
        dataset = await engine.operations.dataset(space)
        for caution in dataset.cautions():
            warn(caution)
        await engine.operations.sample_values(dataset)

    with_engine(work)


@app.command()
def export(name: str) -> None:
    """Print a stored space as a file."""
    typer.echo(with_engine(lambda engine: engine.spaces.export(name)), nl=False)


@app.command("list")
def list_spaces() -> None:
    """List the stored spaces."""
    for space in with_engine(lambda engine: engine.spaces.all()):
        print_lines(f"{space.name}  revision {space.revision}  {space.spec.description}".strip())


@app.command()
def history(name: str) -> None:
    """List a space's revisions, and what each one changed."""
    from core.access import OPERATOR

    for revision in with_engine(lambda engine: engine.spaces.history(OPERATOR, name)):
        made_at = datetime.fromtimestamp(revision.created_at).astimezone()
        heading = f"{revision.number}  {made_at:%Y-%m-%d %H:%M %Z}  {revision.author}  {revision.note}"
        changes = first_few([str(change) for change in revision.changes], MOST_CHANGES)
        print_lines(heading, *(f"     {change}" for change in changes))


@app.command()
def revert(
    name: str, revision: Annotated[int | None, typer.Argument(help="The one before the latest by default.")] = None
) -> None:
    """Make an earlier revision current again, as a new revision."""
    from core.access import OPERATOR

    space = with_engine(lambda engine: engine.spaces.revert(OPERATOR, name, revision))
    typer.echo(f"{name} is now at revision {space.revision}.")


@app.command()
def accept(name: str, columns: Annotated[list[str], typer.Argument(metavar="TABLE.COLUMN...")]) -> None:
    """Show columns that appeared after their table was listed."""
    from core.access import OPERATOR

    space = with_engine(lambda engine: engine.spaces.accept(OPERATOR, name, columns))
    typer.echo(f"{name} is now at revision {space.revision}.")


@app.command()
def check(name: str) -> None:
    """List what no longer runs, what conflicts and what is worth saving. Exits with 1 unless all is well."""
    from core.access import OPERATOR
    from core.curator.faults import Level

    marks = {Level.FAULT: "✗", Level.UNTRIED: "?", Level.SUGGESTION: "+"}
    findings = with_engine(lambda engine: engine.curator.checkup.check(OPERATOR, name))
    for finding in findings:
        details = [f"    {line}" for line in finding.detail.splitlines()]
        print_lines(f"{marks[finding.level]} {finding.text}", *details)
    if not findings:
        typer.echo(f"Nothing to mend in {name}.")
    if any(finding.level is not Level.SUGGESTION for finding in findings):
        raise typer.Exit(1)
