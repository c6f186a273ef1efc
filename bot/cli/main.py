"""The `askwell` command. Each command imports the engine when it runs, so that --help stays quick."""

import atexit
import gc
import os
import sys

import typer

from bot.cli import activity, ask, benchmark, curate, measure, operate, space

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    help="A self-hosted data analyst in Slack.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    operate.demo,
    operate.serve,
    operate.mcp,
    operate.doctor,
    operate.backup,
    ask.ask,
    ask.sql,
    measure.measure,
    activity.activity,
    activity.audit,
):
    app.command()(command)
app.add_typer(space.app, name="space")
app.add_typer(benchmark.app, name="benchmark")
app.add_typer(curate.app, name="curate")


def run() -> None:
    """Run the command that the process was started with."""
    # The same bytes on every platform, as space files and JSON are redirected to files.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # A third of a short command would go on searching its imports for garbage, as they load and again at exit.
    atexit.register(gc.freeze)
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)  # `serve` lowers it again once it has started.
    try:
        app()
    finally:
        _flush_output()


def _flush_output() -> None:
    """Flush now, since Python would report a closed pipe if it met one while exiting."""
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
