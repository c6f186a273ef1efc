"""`askwell measure`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bot.cli.ask import CsvFile, print_failure_as_json, print_result
from bot.cli.running import AsJson, warn, with_engine

if TYPE_CHECKING:
    from core.engine import Engine

Names = Annotated[
    list[str], typer.Argument(metavar="NAME...", help='Measures, or arithmetic such as "spend / orders".')
]
By = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="A table.column, a dimension, or day, week, month, quarter, year, fiscal_quarter or fiscal_year. "
        "May be repeated.",
    ),
]
Where = Annotated[
    list[str] | None, typer.Option(metavar="SQL", help="A condition, or a filter's name. May be repeated.")
]
From = Annotated[str | None, typer.Option("--from", metavar="DATE", help="The first day.")]
To = Annotated[str | None, typer.Option("--to", metavar="DATE", help="The last day, which is included.")]
Period = Annotated[str | None, typer.Option(metavar="WORDS", help='Such as "last month", in place of the dates.')]
Compare = Annotated[Literal["previous", "year"] | None, typer.Option(help="Set it against an earlier period.")]
Top = Annotated[int | None, typer.Option(metavar="N", min=1, max=99_999, help="The highest N rows, with ties.")]
Bottom = Annotated[int | None, typer.Option(metavar="N", min=1, max=99_999, help="The lowest N rows, with ties.")]
Show = Annotated[
    list[str] | None,
    typer.Option(metavar="FIGURE", help='Add "share", "running total", "moving average N" or "moving total N".'),
]
Having = Annotated[list[str] | None, typer.Option(metavar="TEST", help='Such as "revenue > 1000". May be repeated.')]
Via = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="The column to join through, where there are several ways.")
]


def measure(
    space: str,
    names: Names,
    by: By = None,
    where: Where = None,
    first_day: From = None,
    last_day: To = None,
    period: Period = None,
    compare: Compare = None,
    top: Top = None,
    bottom: Bottom = None,
    show: Show = None,
    having: Having = None,
    via: Via = None,
    as_json: AsJson = False,
    csv: CsvFile = None,
) -> None:
    """Work out a space's measures, with no model."""
    from core.access import OPERATOR
    from core.measures.request import request_from

    async def work(engine: "Engine") -> None:
        request = request_from(
            names,
            by=by or (),
            where=where or (),
            first_day=first_day,
            last_day=last_day,
            period=period,
            compare=compare,
            top=top,
            bottom=bottom,
            show=show or (),
            having=having or (),
            via=via or (),
        )
        outcome = await engine.questions.run_measures(OPERATOR, space, request)
        await print_result(engine, space, outcome, as_json=as_json, csv=csv)

    with_engine(work, on_error=print_failure_as_json if as_json else warn)
