"""`askwell benchmark …`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import harmless, warn, with_engine

if TYPE_CHECKING:
    from core.benchmarks.scores import Evaluation
    from core.engine import Engine

app = typer.Typer(help="Measure how often a space is right.", no_args_is_help=True, rich_markup_mode=None)

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


@app.command()
def run(
    space: str,
    as_json: AsJson = False,
    min_accuracy: Annotated[
        float, typer.Option(min=0, max=1, help="Exit with 1 below this share of good answers.")
    ] = 0,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a JUnit report.")
    ] = None,
    repeat: Annotated[int, typer.Option(help="Ask each question this many times.")] = 1,
    model: Annotated[str | None, typer.Option(help="Instead of ASKWELL_MODEL.")] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Only questions that contain this.")] = None,
    failed_in: Annotated[int | None, typer.Option(metavar="RUN", help="Only those not good in that run.")] = None,
    resume: Annotated[int | None, typer.Option(metavar="RUN", help="Finish a run that was interrupted.")] = None,
) -> None:
    """Ask a space's benchmark questions, and grade the answers."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from bot.cli.junit import write_junit
    from core.access import OPERATOR
    from core.benchmarks.runs import Plan

    if resume and (model or only or failed_in or repeat != 1):
        raise typer.BadParameter("--resume goes on with a run's own questions and model.")
    if junit and not junit.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {junit.parent}.", param_hint="--junit")

    async def work(engine: "Engine") -> "Evaluation":
        id = resume or await engine.benchmarks.runs.prepare(
            OPERATOR, space, Plan((), repeat, model), only or (), failed_in
        )
        score, console = (await engine.benchmarks.evaluations.run(OPERATOR, id, space)).score, Console(stderr=True)
        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, transient=True) as bar:
            task = bar.add_task(f"Run {id}", total=score.total, completed=score.total - score.waiting)

            def on_graded() -> None:
                bar.advance(task)
                # A log has no room for a bar that redraws itself.
                if not console.is_terminal and (asked := int(bar.tasks[0].completed)) % max(1, score.total // 10) == 0:
                    warn(f"Run {id}: {asked} of {score.total}")

            await engine.benchmarks.runs.work_through(OPERATOR, id, on_graded)
        evaluation = await engine.benchmarks.evaluations.evaluation(OPERATOR, id)
        _print(evaluation, as_json)
        if junit:
            write_junit(evaluation, junit)
        return evaluation

    ran = with_engine(work).run
    if not ran.is_whole:
        warn(f"Run {ran.id} is not finished, so it has no score. Go on with --resume {ran.id}.")
    elif ran.score.at_least < min_accuracy:
        warn(f"{ran.score.good} of {ran.score.total} are good, which is below the bar of {min_accuracy:g}.")
    raise typer.Exit(not ran.is_whole or ran.score.at_least < min_accuracy)


@app.command("list")
def list_runs(space: str) -> None:
    """List a space's latest runs."""
    from datetime import datetime

    from core.access import OPERATOR

    for each in with_engine(lambda engine: engine.benchmarks.evaluations.runs(OPERATOR, space)):
        at = datetime.fromtimestamp(each.created_at).astimezone()
        typer.echo(
            harmless(f"{each.id}  {at:%Y-%m-%d %H:%M}  {each.status}  {each.score}  {each.model or '-'}  {each.author}")
        )


@app.command()
def show(run: int, as_json: AsJson = False) -> None:
    """Print a run's results."""
    from core.access import OPERATOR

    _print(with_engine(lambda engine: engine.benchmarks.evaluations.evaluation(OPERATOR, run)), as_json)


@app.command("import")
def import_questions(space: str, file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Add benchmark questions from a CSV file."""
    from core.access import OPERATOR

    typer.echo(with_engine(lambda engine: engine.benchmarks.questions.import_csv(OPERATOR, space, file.read_bytes())))


def _print(evaluation: "Evaluation", as_json: bool) -> None:
    from bot.documents import run_document

    if as_json:
        typer.echo(json.dumps(run_document(evaluation)))
        return
    run, lines = evaluation.run, []
    for trial in (each for each in evaluation.trials if each.grade):
        lines.append(f"{trial.grade:<6} {trial.question}{' (also a saved example)' * trial.is_example}")
        if trial.grade != "good" or trial.differences:
            lines += [f"         {line}" for line in (trial.reason, *trial.differences)]
    lines += ["", f"Run {run.id} of {run.space}, {run.status}: {run.score}. {run.reason}".strip()]
    for title, listed in evaluation.findings():
        lines += [title, *(f"  {line}" for line in listed)]
    typer.echo(harmless("\n".join(lines)))
