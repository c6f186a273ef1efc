"""`askwell benchmark …`."""

import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import AsJson, print_lines, warn, with_engine

if TYPE_CHECKING:
    from core.benchmarks.scores import Evaluation, Trial
    from core.engine import Engine

app = typer.Typer(help="Measure how often a space is right.", no_args_is_help=True, rich_markup_mode=None)

PROGRESS_LINES = 10  # For a whole run, where there is no terminal to draw a bar in.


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
    from bot.cli.junit import write_junit
    from core.access import OPERATOR
    from core.benchmarks.runs import RunPlan

    if resume and (model or only or failed_in or repeat != 1):
        raise typer.BadParameter("--resume goes on with a run's own questions and model.")
    if junit and not junit.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {junit.parent}.", param_hint="--junit")

    async def work(engine: "Engine") -> "Evaluation":
        plan = RunPlan(repeat=repeat, model=model)
        run_id = resume or await engine.benchmarks.runs.prepare(OPERATOR, space, plan, only or (), failed_in)
        await _run_with_progress(engine, space, run_id)
        evaluation = await engine.benchmarks.evaluations.evaluation(OPERATOR, run_id)
        _print_evaluation(evaluation, as_json=as_json)
        if junit:
            write_junit(evaluation, junit)
        return evaluation

    ended = with_engine(work).run
    if not ended.is_whole:
        warn(f"Run {ended.id} is not finished, so it has no score. Go on with --resume {ended.id}.")
        raise typer.Exit(1)
    if ended.score.at_least < min_accuracy:
        warn(f"{ended.score.good} of {ended.score.total} are good, which is below the bar of {min_accuracy:g}.")
        raise typer.Exit(1)


async def _run_with_progress(engine: "Engine", space: str, run_id: int) -> None:
    """Ask the questions that a run has left, and show on standard error how far it has come."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from core.access import OPERATOR

    score = (await engine.benchmarks.evaluations.run(OPERATOR, run_id, space)).score
    asked = score.total - score.waiting
    questions_per_line = max(1, score.total // PROGRESS_LINES)
    console = Console(stderr=True)
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, transient=True) as bar:
        task = bar.add_task(f"Run {run_id}", total=score.total, completed=asked)

        def on_graded() -> None:
            nonlocal asked
            asked += 1
            bar.advance(task)
            if not console.is_terminal and asked % questions_per_line == 0:
                warn(f"Run {run_id}: {asked} of {score.total}")

        await engine.benchmarks.runs.work_through(OPERATOR, run_id, on_graded)


@app.command("list")
def list_runs(space: str) -> None:
    """List a space's latest runs."""
    from core.access import OPERATOR

    for run in with_engine(lambda engine: engine.benchmarks.evaluations.runs(OPERATOR, space)):
        began = datetime.fromtimestamp(run.created_at).astimezone()
        print_lines(f"{run.id}  {began:%Y-%m-%d %H:%M}  {run.status}  {run.score}  {run.model or '-'}  {run.author}")


@app.command()
def show(run: int, as_json: AsJson = False) -> None:
    """Print a run's results."""
    from core.access import OPERATOR

    evaluation = with_engine(lambda engine: engine.benchmarks.evaluations.evaluation(OPERATOR, run))
    _print_evaluation(evaluation, as_json=as_json)


@app.command("import")
def import_questions(space: str, file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Add benchmark questions from a CSV file."""
    from core.access import OPERATOR

    typer.echo(with_engine(lambda engine: engine.benchmarks.questions.import_csv(OPERATOR, space, file.read_bytes())))


def _print_evaluation(evaluation: "Evaluation", *, as_json: bool) -> None:
    from bot.documents import run_document

    if as_json:
        typer.echo(json.dumps(run_document(evaluation)))
        return
    lines = []
    for trial in evaluation.trials:
        if trial.grade:
            lines += _trial_lines(trial)
    run = evaluation.run
    lines += ["", f"Run {run.id} of {run.space}, {run.status}: {run.score}. {run.reason}".strip()]
    for title, listed in evaluation.findings():
        lines.append(title)
        lines += [f"  {line}" for line in listed]
    print_lines(*lines)


def _trial_lines(trial: "Trial") -> list[str]:
    from core.benchmarks.grades import Grade

    heading = f"{trial.grade:<6} {trial.question}"
    if trial.is_example:
        heading += " (also a saved example)"
    if trial.grade is Grade.GOOD and not trial.differences:
        return [heading]
    return [heading, *(f"         {line}" for line in (trial.reason, *trial.differences))]
