"""`askwell activity` and `askwell audit`."""

import json
import sys
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from bot.cli.running import harmless, with_engine

if TYPE_CHECKING:
    from core.engine import Engine

Row = tuple[Any, ...]
Record = dict[str, Any]
COLUMNS = "time conversation user question status origin review positive negative private answer sql seconds tokens"
ON_SCREEN = 30


Days = Annotated[int | None, typer.Option(min=1, help="Only the last so many days.")]
User = Annotated[str | None, typer.Option(help="A Slack member id.")]
Limit = Annotated[int | None, typer.Option(min=1, help=f"{ON_SCREEN} in a table, and else all.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON array.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


def activity(
    space: str,
    days: Days = None,
    rating: Literal["up", "down", "none"] | None = None,
    user: User = None,
    status: Literal["answered", "clarify", "declined", "failed"] | None = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List a space's questions and answers, the newest first."""
    from core.access import OPERATOR
    from core.monitoring.activity import Filter

    async def rows(engine: "Engine") -> AsyncIterator[Row]:
        async for item in engine.monitoring.activity.everything(OPERATOR, space, Filter(days, rating, user, status)):
            asked = _time(item.created_at), item.conversation, item.asker, item.question, item.status, item.origin
            answered = item.private, item.text, item.sql, item.seconds and round(item.seconds, 3), item.tokens
            yield *asked, item.verdict, item.ups, item.downs, *answered

    def on_screen(each: Record) -> dict[str, str]:
        marks = [each["status"], f"review {each['review']}" * (each["review"] != "none")]
        marks += [f"{sign}{each[name]}" for sign, name in (("+", "positive"), ("-", "negative")) if each[name]]
        answer = "(withheld)" if each["answer"] is None else each["answer"]
        shown = {name: each[name] for name in ("time", "user", "question")}
        return shown | {"answer": answer, "status": " ".join(filter(None, marks))}

    _list(space, COLUMNS.split(), rows, limit, as_json, as_csv, on_screen)


def audit(
    space: str,
    days: Days = None,
    user: User = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List who ran which SQL on a space, and when."""

    async def rows(engine: "Engine") -> AsyncIterator[Row]:
        async for entry in engine.monitoring.audit.entries(space, days, user):
            yield _time(entry.created_at), entry.person, entry.purpose, entry.sql

    _list(space, ["time", "user", "purpose", "sql"], rows, limit, as_json, as_csv, dict)


def _list(
    space: str,
    columns: list[str],
    rows: Callable[["Engine"], AsyncIterator[Row]],
    limit: int | None,
    as_json: bool,
    as_csv: bool,
    on_screen: Callable[[Record], dict[str, str]],
) -> None:
    if as_json and as_csv:
        raise typer.BadParameter("Choose one of --json and --csv.")

    async def records(engine: "Engine") -> AsyncIterator[Record]:
        left = limit or (-1 if as_json or as_csv else ON_SCREEN)
        async for row in rows(engine):
            yield dict(zip(columns, row, strict=True))
            if not (left := left - 1):
                return

    async def work(engine: "Engine") -> None:
        await engine.spaces.get(space)
        if as_json or as_csv:
            await (_json(records(engine)) if as_json else _csv(columns, records(engine)))
        else:
            _table([on_screen(record) async for record in records(engine)])

    with_engine(work)


def _time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


async def _json(records: AsyncIterator[Record]) -> None:
    separator = ""
    sys.stdout.write("[")
    async for record in records:
        sys.stdout.write(f"{separator}\n{json.dumps(record)}")
        separator = ","
    sys.stdout.write("\n]\n")


async def _csv(columns: list[str], records: AsyncIterator[Record]) -> None:
    from core.sql.csv_text import BOM, csv_line

    clean = harmless if sys.stdout.isatty() else str
    sys.stdout.write(BOM + csv_line(columns))
    async for record in records:
        sys.stdout.write(clean(csv_line(record.values())))


def _table(records: list[dict[str, str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*(name.title() for name in (records[0] if records else ())), box=box.SIMPLE_HEAD, show_lines=True)
    for record in records:
        shown = record | {"time": f"{record['time'][:16].replace('T', ' ')} UTC"}
        table.add_row(*(Text(harmless(cell[:300])) for cell in shown.values()))
    Console().print(table if records else "Nothing matches.")
