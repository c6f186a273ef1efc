"""Reads the periods in a result's cells, names them, and puts them in calendar order."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from core.measures.calendar import Calendar, Grain
from core.measures.reading import grain_label
from core.sql.results import Cell, Heading, Kind

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
YEARS = range(1900, 2200)
SHORT_NAME = 3  # Letters, as in "Jan".

_GRAINS = {str(grain): grain for grain in Grain}
_WRITTEN_MONTHS = ("%Y-%m", "%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%Y-%b", "%Y %b", "%Y %B", "%m/%Y", "%Y/%m", "%m-%Y")
_WRITTEN_DAYS = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%Y/%m/%d")
_QUARTER = re.compile(r"(?=.*(?P<year>\d{4}))(?=.*Q(?P<quarter>[1-4]))(Q\d[- /]?(FY)?\d{4}|(FY)?\d{4}[- /]?Q\d)")
_SORTS_AS_TEXT = re.compile(r"(FY ?)?\d{4}(-?W\d\d|-\d\d)?|Q[1-4]|H[12]|\d\d:\d\d(:\d\d)?")
_LONGEST_WRITTEN = len("30 September 2026 ")


class CellPeriod(NamedTuple):
    """The period that a cell stands for. A moment has no grain."""

    start: datetime
    grain: Grain | None


def grain_of(column: Heading) -> Grain | None:
    """The unit of time that a column's cells are known to be."""
    return _GRAINS.get(column.meaning.format)


def period_of(cell: Cell, column: Heading) -> CellPeriod | None:
    """Read a date, a year, or a text such as "Jan 2026" or "2026-Q1". A time keeps its own zone's clock."""
    if column.kind.is_time:
        with suppress(ValueError):
            return CellPeriod(datetime.fromisoformat(str(cell)).replace(tzinfo=None), grain_of(column))
        return None
    text = str(cell).strip()
    if not text.isascii() or len(text) > _LONGEST_WRITTEN:
        return None
    if text.isdecimal():
        return CellPeriod(datetime(int(text), 1, 1), Grain.YEAR) if int(text) in YEARS else None
    if quarter := _QUARTER.fullmatch(text):
        first_month = 3 * int(quarter["quarter"]) - 2
        grain = None if "FY" in text else Grain.QUARTER  # A fiscal one's start is good only for sorting.
        return CellPeriod(datetime(max(1, int(quarter["year"])), first_month, 1), grain)
    for grain, patterns in ((Grain.MONTH, _WRITTEN_MONTHS), (Grain.DAY, _WRITTEN_DAYS)):
        for pattern in patterns:
            with suppress(ValueError):
                return CellPeriod(datetime.strptime(text, pattern), grain)
    return None


def period_name(start: datetime, grain: Grain, column: Heading, *, short: bool) -> str:
    """Such as "Q4 FY2027", and "December 2026" or, if `short`, "Dec 2026"."""
    if short and grain is Grain.MONTH:
        return f"{start:%b %Y}"
    if short and grain in (Grain.DAY, Grain.WEEK):
        return f"{start.day} {start:%b %Y}"
    return grain_label(grain, start, Calendar(column.meaning.fiscal_year_starts))


def calendar_order(cells: Sequence[Cell], column: Heading) -> list[Cell] | None:
    """The different periods of a column from first to last, without NULL. None if their order is not known."""
    known: list[Cell] = [cell for cell in dict.fromkeys(cells) if cell is not None]
    if column.kind.is_number:
        return sorted(known, key=lambda cell: float(str(cell)))
    if column.kind is Kind.TEXT:
        for names in (MONTHS, WEEKDAYS):
            if in_order := _in_order_of_names(known, names):
                return in_order
        if all(_SORTS_AS_TEXT.fullmatch(str(cell)) for cell in known):
            return sorted(known, key=str)
    starts = {}
    for cell in known:
        period = period_of(cell, column)
        if period is None:
            return None
        starts[cell] = period.start
    return sorted(known, key=starts.__getitem__)


def place_among(text: str, names: Sequence[str]) -> int | None:
    """Where a month or a weekday comes, whole or as its first three letters. The first is 0."""
    text = text.strip().capitalize()
    return next((place for place, name in enumerate(names) if text in (name, name[:SHORT_NAME])), None)


def _in_order_of_names(cells: list[Cell], names: Sequence[str]) -> list[Cell] | None:
    """Months or weekdays by name. A run such as November, December, January stays a run."""
    places = {}
    for cell in cells:
        place = place_among(str(cell), names)
        if place is None:
            return None
        places[cell] = place
    ordered = sorted(cells, key=places.__getitem__)
    by_gap = [ordered[at:] + ordered[:at] for at in range(len(ordered))]
    for candidate in (cells, cells[::-1], *by_gap):
        if all((places[later] - places[earlier]) % len(names) == 1 for earlier, later in pairwise(candidate)):
            return candidate
    return ordered
