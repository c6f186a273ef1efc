"""What every command shares: settings in, safe text out, and a failure as a message and an exit code.

Every command's module imports this one, so it imports nothing slow until a command runs.
"""

import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from core.engine import Engine
    from core.settings import Settings

T = TypeVar("T")

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

# All but tab and newline, and those that change the direction of text.
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_controls(text: str) -> str:
    """Spell out control characters, so that data cannot move the cursor, recolour the screen or reorder text."""
    return _CONTROL_CHARACTER.sub(lambda match: match.group().encode("unicode_escape").decode(), text)


def print_lines(*lines: str) -> None:
    """Print to standard output, with control characters spelled out."""
    typer.echo(escape_controls("\n".join(lines)))


def warn(message: str) -> None:
    """Print to standard error, with control characters spelled out."""
    typer.echo(escape_controls(message), err=True)


def with_settings(
    work: Callable[["Settings"], Awaitable[T]], on_error: Callable[[str], None] = warn, env_file: Path | None = None
) -> T:
    """Load the settings and run a command's work. A failure goes to `on_error`, and the command exits with 1."""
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
        # The MCP server writes from a task, so its broken pipe comes in a group.
        is_broken_pipe = isinstance(error, ExceptionGroup) and error.subgroup(BrokenPipeError)
        if not is_broken_pipe:
            on_error(explain(error))
        raise typer.Exit(1) from None


def with_engine(work: Callable[["Engine"], Awaitable[T]], on_error: Callable[[str], None] = warn) -> T:
    """Like `with_settings`, for work that needs an open engine.

    spaces = with_engine(lambda engine: engine.spaces.all())
    """
    from core.engine import Engine

    async def open_and_work(settings: "Settings") -> T:
        async with Engine(settings) as engine:
            return await work(engine)

    return with_settings(open_and_work, on_error)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a failure to write a file into a message that names it."""
    from core.errors import BadInput

    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
