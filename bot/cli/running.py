"""The edge of every command: settings in, and failures out as a message and an exit code."""

import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import typer

if TYPE_CHECKING:
    from core.engine import Engine
    from core.settings import Settings

T = TypeVar("T")

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Data must not move the cursor, recolour the screen or reorder what is around it."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def warn(message: str) -> None:
    typer.echo(harmless(message), err=True)


def with_settings(
    work: Callable[["Settings"], Awaitable[T]], on_error: Callable[[str], None] = warn, env_file: Path | None = None
) -> T:
    import asyncio

    from dotenv import load_dotenv

    from core.errors import explain
    from core.settings import load_settings

    async def main() -> T:
        # Into the environment itself, where a space's ${NAME} is looked up.
        load_dotenv(env_file or ".env", encoding="utf-8-sig", interpolate=False)
        return await work(load_settings())

    try:
        return asyncio.run(main())
    except BrokenPipeError:
        raise  # Whoever reads the output has had enough, and Typer ends the command quietly.
    except Exception as error:
        if isinstance(error, ExceptionGroup) and error.subgroup(BrokenPipeError):  # The MCP server writes from a task.
            raise typer.Exit(1) from None
        on_error(explain(error))
        raise typer.Exit(1) from None


def with_engine(work: Callable[["Engine"], Awaitable[T]], on_error: Callable[[str], None] = warn) -> T:
    from core.engine import Engine

    async def opened(settings: "Settings") -> T:
        async with Engine(settings) as engine:
            return await work(engine)

    return with_settings(opened, on_error)
