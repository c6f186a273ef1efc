"""`askwell activity` and `askwell audit`."""

import json
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import datetime
from enum import Enum, auto
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from bot.cli.running import escape_controls, with_engine
from bot.phrases import utc_time

if TYPE_CHECKING:
    from core.engine import Engine
    from core.monitoring.activity import ActivityItem

TABLE_ROWS = 30
LONGEST_CELL = 300

Days = Annotated[int | None, typer.Option(min=1, help="Only the last so many days.")]
User = Annotated[str | None, typer.Option(help="A Slack member id.")]
Limit = Annotated[int | None, typer.Option(min=1, help=f"{TABLE_ROWS} in a table, and else all.")]
AsJsonArray = Annotated[bool, typer.Option("--json", help="Print a JSON array.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


class OutputFormat(Enum):
    """How a list is printed."""

    TABLE = auto()
    JSON = auto()
    CSV = auto()


class ActivityRow(NamedTuple):
    """A question and its answer. The fields are the documented columns of `--json` and `--csv`."""

    time: str
    conversation: str
    user: str
    question: str
    status: str
    origin: str
    review: str
    positive: int
    negative: int
    private: bool
    answer: str | None
    sql: str | None
    seconds: float | None
    tokens: int

    def table_cells(self) -> dict[str, str]:
        """The few columns that fit in a terminal, by heading."""
        from core.conversations.records import ReviewState

        marks = [self.status]
        if self.review != ReviewState.NONE:
            marks.append(f"review {self.review}")
        if self.positive:
            marks.append(f"+{self.positive}")
        if self.negative:
            marks.append(f"-{self.negative}")
        return {
            "Time": _to_the_minute(self.time),
            "User": self.user,
            "Question": self.question,
            "Answer": "(withheld)" if self.answer is None else self.answer,
            "Status": " ".join(marks),
        }


class AuditRow(NamedTuple):
    """A query that was run. The fields are the documented columns of `--json` and `--csv`."""

    time: str
    user: str
    purpose: str
    sql: str

    def table_cells(self) -> dict[str, str]:
        """The columns for a terminal, by heading."""
        return {"Time": _to_the_minute(self.time), "User": self.user, "Purpose": self.purpose, "Sql": self.sql}


Rows = AsyncIterator[ActivityRow | AuditRow]


def activity(
    space: str,
    days: Days = None,
    rating: Literal["up", "down", "none"] | None = None,
    user: User = None,
    status: Literal["answered", "clarify", "declined", "failed"] | None = None,
    limit: Limit = None,
    as_json: AsJsonArray = False,
    as_csv: AsCsv = False,
) -> None:
    """List a space's questions and answers, the newest first."""
    from core.access import OPERATOR
    from core.monitoring.activity import ActivityFilter

    async def read_rows(engine: "Engine") -> Rows:
        async for item in engine.monitoring.activity.everything(
            OPERATOR, space, ActivityFilter(days, rating, user, status)
        ):
            yield _activity_row(item)

    _print_rows(space, ActivityRow._fields, read_rows, limit, _output_format(as_json=as_json, as_csv=as_csv))


def audit(
    space: str,
    days: Days = None,
    user: User = None,
    limit: Limit = None,
    as_json: AsJsonArray = False,
    as_csv: AsCsv = False,
) -> None:
    """List who ran which SQL on a space, and when."""

    async def read_rows(engine: "Engine") -> Rows:
        async for entry in engine.monitoring.audit.entries(space, days, user):
            yield AuditRow(utc_time(entry.created_at), entry.person, entry.purpose, entry.sql)

    _print_rows(space, AuditRow._fields, read_rows, limit, _output_format(as_json=as_json, as_csv=as_csv))


def _activity_row(item: "ActivityItem") -> ActivityRow:
    return ActivityRow(
        time=utc_time(item.created_at),
        conversation=item.conversation,
        user=item.asker,
        question=item.question,
        status=item.status,
        origin=item.origin,
        review=item.verdict,
        positive=item.ups,
        negative=item.downs,
        private=item.private,
        answer=item.text,
        sql=item.sql,
        seconds=None if item.seconds is None else round(item.seconds, 3),
        tokens=item.tokens,
    )


def _to_the_minute(time: str) -> str:
    return f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M} UTC"


def _output_format(*, as_json: bool, as_csv: bool) -> OutputFormat:
    if as_json and as_csv:
        raise typer.BadParameter("Choose one of --json and --csv.")
    if as_json:
        return OutputFormat.JSON
    return OutputFormat.CSV if as_csv else OutputFormat.TABLE


def _print_rows(
    space: str, columns: Sequence[str], read_rows: Callable[["Engine"], Rows], limit: int | None, output: OutputFormat
) -> None:
    """Print a list. JSON and CSV are written as the rows come, since there may be very many."""

    async def work(engine: "Engine") -> None:
        await engine.spaces.get(space)  # Raises for an unknown space, before anything is printed.
        rows = read_rows(engine)
        match output:
            case OutputFormat.JSON:
                await _print_json(_first(rows, limit))
            case OutputFormat.CSV:
                await _print_csv(columns, _first(rows, limit))
            case OutputFormat.TABLE:
                _print_table([row.table_cells() async for row in _first(rows, limit or TABLE_ROWS)])

    with_engine(work)


async def _first(rows: Rows, limit: int | None) -> Rows:
    count = 0
    async for row in rows:
        yield row
        count += 1
        if count == limit:
            return


async def _print_json(rows: Rows) -> None:
    separator = ""
    sys.stdout.write("[")
    async for row in rows:
        sys.stdout.write(f"{separator}\n{json.dumps(row._asdict())}")
        separator = ","
    sys.stdout.write("\n]\n")


async def _print_csv(columns: Sequence[str], rows: Rows) -> None:
    from core.sql.csv_text import BOM, csv_line

    is_terminal = sys.stdout.isatty()
    sys.stdout.write(BOM + csv_line(columns))
    async for row in rows:
        line = csv_line(row)
        sys.stdout.write(escape_controls(line) if is_terminal else line)


def _print_table(rows: list[dict[str, str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if not rows:
        Console().print("Nothing matches.")
        return
    headings = rows[0].keys()
    table = Table(*headings, box=box.SIMPLE_HEAD, show_lines=True)
    for row in rows:
        table.add_row(*(Text(escape_controls(cell[:LONGEST_CELL])) for cell in row.values()))
    Console().print(table)
