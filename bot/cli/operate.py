"""`askwell demo`, `serve`, `mcp`, `doctor` and `backup`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import warn, with_engine, with_settings

if TYPE_CHECKING:
    from core.engine import Engine


def demo() -> None:
    """Chat with a sample company's data in the terminal."""
    from bot.demo.chat import chat

    with_settings(chat)


def serve() -> None:
    """Run the Slack bot."""
    from bot import serve

    with_settings(serve.serve, on_error=_log_or_warn)


def _log_or_warn(message: str) -> None:
    """Say why the bot stops: in its log, once that is set up."""
    log = logging.getLogger("askwell")
    if log.level == logging.NOTSET:
        warn(message)
    else:
        log.error("%s", message)


def mcp(
    user: Annotated[str, typer.Option("--as", metavar="USER", help="A Slack member id or an email.")],
    env_file: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Read this instead of .env.")
    ] = None,
) -> None:
    """Serve a coding assistant over stdio, with one person's rights."""
    try:
        from bot.mcp import server
    except ModuleNotFoundError as error:
        package, _, _ = (error.name or "").partition(".")
        if package != "mcp":
            raise
        warn("This needs version 2 of the MCP SDK. Run: pip install 'askwell[mcp]'")
        raise typer.Exit(1) from None

    with_settings(lambda settings: server.serve(settings, user), env_file=env_file)


def backup(file: Path) -> None:
    """Copy the SQLite state to a new file. The bot may be running."""
    from core.errors import BadInput

    async def work(engine: "Engine") -> None:
        if engine.operations.state_is_sqlite and not await engine.spaces.all():
            raise BadInput(f"There is no space in {engine.settings.home}. Set ASKWELL_HOME as the bot has it.")
        await engine.operations.back_up(file)

    with_engine(work)
    typer.echo(f"The state is saved in {file}.")


def doctor() -> None:
    """Check the whole set-up, and say how to mend each fault."""
    from bot.doctor import report

    all_is_well = with_settings(report)
    if not all_is_well:
        raise typer.Exit(1)
