"""A terminal chat over the sample company."""

import asyncio
import shutil
import signal
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from rich.console import Console
from rich.text import Text

from bot.cli.display import say, show_result, show_words
from bot.demo.company import build_company
from bot.manifests import MANIFESTS
from core.access import OPERATOR
from core.answers.outcome import Outcome, Status
from core.answers.verified import match_example
from core.engine import Engine
from core.errors import AskwellError
from core.settings import Settings
from core.spaces.dataset import Dataset, Space
from core.spaces.file import SpaceFile

with suppress(ImportError):
    import readline  # noqa: F401  Gives input() history and line editing, where the platform has it.

# Questions that are made only of the space's own words, so that code reads them.
PLAIN_QUESTIONS = (
    "revenue by region last month",
    "active customers by quarter last year",
    "refund rate by category",
    "margin by product last year",
)


async def chat(settings: Settings) -> None:
    console = Console()
    # Its own state, so that the demo never touches a real deployment's.
    home = settings.home / "demo"
    async with Engine(settings.model_copy(update={"askwell_home": home, "database_url": None})) as engine:
        with console.status("Building the sample company"):
            path = await asyncio.to_thread(_lay_out, home)
            space, _ = await engine.spaces.apply_file(SpaceFile(path), force=True)
        menu = [example.question for example in space.spec.examples if not example.placeholders]
        dataset = await engine.operations.dataset(space)
        _introduce(console, engine, dataset, menu)
        by_number = {str(number): question for number, question in enumerate(menu, 1)}
        conversation = None
        while (typed := _read()) not in (None, "/quit", "quit", "exit"):
            if typed in ("/help", "help", "?"):
                _introduce(console, engine, dataset, menu)
            elif typed == "/new":
                conversation = None
            elif typed:
                question = by_number.get(typed, typed)
                if question != typed or not sys.stdin.isatty():
                    say(console, question, "cyan")
                # A verified question stands alone, and is recognised only at the start of a conversation.
                if await match_example(question, dataset):
                    conversation = None
                conversation = await _ask(console, engine, space, question, conversation)


def _lay_out(home: Path) -> Path:
    """Build the company, unless that was done today, and return the path of its space file."""
    today = datetime.now(UTC).date()
    data = home / "demo.duckdb"
    if not data.exists() or datetime.fromtimestamp(data.stat().st_mtime, UTC).date() != today:
        build_company(data, today)
    return Path(shutil.copyfile(MANIFESTS / "demo-space.yaml", home / "demo-space.yaml"))


def _introduce(console: Console, engine: Engine, dataset: Dataset, menu: list[str]) -> None:
    space = dataset.space
    say(console, "Askwell demo", "bold")
    say(console, f"{space.spec.description}\n\nThese verified questions need no model. Type one, or its number:")
    for number, question in enumerate(menu, 1):
        say(console, f"  {number}. {question}")
    say(console, "So do these, with a value of your own, such as North, 10, 2026 or 2026-05-14:")
    for example in space.spec.examples:
        if example.placeholders:
            say(console, f"     {example.question}")
    measures = ", ".join(each.name for each in dataset.measures.measures)
    say(console, "\nNor does any measure, with a breakdown and a period of your own:")
    for question in PLAIN_QUESTIONS:
        say(console, f"     {question}")
    say(console, f"The measures are: {measures}.", "dim")
    model = (
        f"go to {engine.settings.askwell_model}" if engine.operations.has_model else "need a model: ask one to see how"
    )
    say(console, f"\nOther questions and follow-ups {model}. /new starts afresh, /quit leaves.", "dim")


def _read() -> str | None:
    """The next line that is typed, or None at Ctrl-C or the end of the input."""
    # Nothing else runs while we wait, and asyncio's own handler would swallow Ctrl-C here.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return input("\n> ").strip()
    except (EOFError, KeyboardInterrupt):
        print()
        return None
    finally:
        signal.signal(signal.SIGINT, handler)


async def _ask(console: Console, engine: Engine, space: Space, question: str, conversation: str | None) -> str | None:
    """Ask a question and show its answer. Returns the conversation that the next one goes on with."""

    def show(outcome: Outcome) -> None:
        show_result(console, outcome)

    try:
        with console.status("Reading the question") as status:
            answer, _ = await engine.questions.ask(
                OPERATOR,
                space.name,
                question,
                conversation_id=conversation,
                progress=lambda step: status.update(Text(step)),
                on_result=show,
            )
    except AskwellError as error:
        say(console, str(error), "red")
        return conversation
    show_words(console, answer.outcome)
    return conversation if answer.outcome.status is Status.FAILED else answer.conversation
