"""`askwell activity`."""

import json
import sys
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from bot.cli.running import harmless, with_engine

if TYPE_CHECKING:
    from core.engine import Engine

Record = dict[str, Any]
COLUMNS = "time conversation user question status origin review positive negative private answer sql seconds tokens"
ON_SCREEN = 30


def activity(
    space: str,
    days: Annotated[int | None, typer.Option(min=1, help="Only the last so many days.")] = None,
    rating: Literal["up", "down", "none"] | None = None,
    user: Annotated[str | None, typer.Option(help="A Slack member id.")] = None,
    status: Literal["answered", "clarify", "declined", "failed"] | None = None,
    limit: Annotated[int | None, typer.Option(min=1, help=f"{ON_SCREEN} in a table, and else all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """List a space's questions and answers, the newest first."""
    from core.access import OPERATOR
    from core.monitoring.activity import Filter

    if as_json and as_csv:
        raise typer.BadParameter("Choose one of --json and --csv.")

    async def records(engine: "Engine") -> AsyncIterator[Record]:
        left = limit or (-1 if as_json or as_csv else ON_SCREEN)
        async for item in engine.activity.everything(OPERATOR, space, Filter(days, rating, user, status)):
            at = datetime.fromtimestamp(item.created_at, UTC).isoformat(timespec="seconds")
            asked = at, item.conversation, item.asker, item.question, item.status, item.origin, item.verdict
            answered = item.private, item.text, item.sql, item.seconds and round(item.seconds, 3), item.tokens
            yield dict(zip(COLUMNS.split(), (*asked, item.ups, item.downs, *answered), strict=True))
            if not (left := left - 1):
                return

    async def work(engine: "Engine") -> None:
        await engine.spaces.get(space)
        await (_json if as_json else _csv if as_csv else _table)(records(engine))

    with_engine(work)


async def _json(records: AsyncIterator[Record]) -> None:
    separator = ""
    sys.stdout.write("[")
    async for record in records:
        sys.stdout.write(f"{separator}\n{json.dumps(record)}")
        separator = ","
    sys.stdout.write("\n]\n")


async def _csv(records: AsyncIterator[Record]) -> None:
    from core.sql.csv_text import BOM, csv_line

    clean = harmless if sys.stdout.isatty() else str
    sys.stdout.write(BOM + csv_line(COLUMNS.split()))
    async for record in records:
        sys.stdout.write(clean(csv_line(record.values())))


async def _table(records: AsyncIterator[Record]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table("Time (UTC)", "User", "Question", "Answer", "Status", box=box.SIMPLE_HEAD, show_lines=True)
    async for each in records:
        marks = [each["status"], f"review {each['review']}" * (each["review"] != "none")]
        marks += [f"{sign}{each[name]}" for sign, name in (("+", "positive"), ("-", "negative")) if each[name]]
        answer = "(private)" if each["private"] else each["answer"]
        cells = (
            each["time"][:16].replace("T", " "),
            each["user"],
            each["question"],
            answer,
            " ".join(filter(None, marks)),
        )
        table.add_row(*(Text(harmless(cell[:200])) for cell in cells))
    Console().print(table if table.rows else "Nothing matches.")
