"""Reads a period such as "last month", and works out its dates. The words are stored, so the period moves.

    today, yesterday             this month, last fiscal year, next week       2 quarters ago
    last 6 months                month to date, ytd                            March, Q1 of last fiscal year
    2026, 2026-03, 2026-03-15    March 2026, Q1 2026, FY2026, Q1 FY2026        2026-03 to 2026-05, since 2026

"Last 6 months" are whole ones, so this month is not among them. "To date" includes today.
"""

import re
from calendar import month_abbr, month_name
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from core.measures.calendar import (
    ONE_DAY,
    Calendar,
    Grain,
    Shift,
    Span,
    is_start_of_month,
    midnight,
    months_between,
)
from core.measures.errors import CannotCompile

LONGEST_PERIOD = 100  # Characters.
FORMS = "last month, this fiscal year, last 6 weeks, quarter to date, March 2026, Q1 of last year, or DATE to DATE"
NO_FISCAL_YEAR = (
    "This space's calendar does not say when the fiscal year starts. Give the dates themselves, or write SQL. "
    "An editor can set the month, as in `calendar: {fiscal_year_starts: 7}`."
)
_ALL_TIME = ("", "all", "all time", "ever", "now", "latest", "current", "none")
_MONTHS = {name.lower(): number for names in (month_name, month_abbr) for number, name in enumerate(names) if name}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
# Other spellings, and what each is read as. They are applied in this order.
_SPELLINGS = {
    r"\bfy ?(\d\d)\b": r"fy 20\1",
    r"\b(?:fy|fiscal year|fiscal) ?(\d{4})\b": r"fy\1",
    r"\bfytd\b": "fiscal year to date",
    r"\bfqtd\b": "fiscal quarter to date",
    r"\bytd\b": "year to date",
    r"\bqtd\b": "quarter to date",
    r"\bmtd\b": "month to date",
    r"\bwtd\b": "week to date",
    r"\b(?:fy|financial year)\b": "fiscal year",
    r"\bqtr": "quarter",
    r"\bsept\b": "september",
    r"\b(?:previous|prior)\b": "last",
    r"\bcurrent(?= )": "this",
    r"\b(?:the|complete|full|whole|calendar) ": "",
    r"^(?=\d+ (fiscal )?[a-z]+s$)": "last ",
    r" so far$": " to date",
    r"^(.+) before last$": r"2 \1s ago",
    r"^day before yesterday$": "2 days ago",
    **{rf"\b{word}\b": str(number) for number, word in enumerate(_NUMBERS, 1)},
    r"\b(?:past|trailing)(?= \d)": "last",  # With no number, "the past year" may be the twelve months up to today.
}
_UNIT = r"(?P<unit>day|week|month|quarter|year|fiscal quarter|fiscal year)"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})"
_PIECE = r"(?P<size>[qh])(?P<number>[1-4])"
_COUNT = r"(?P<count>[1-9]\d{0,3})"


@dataclass(frozen=True)
class Period:
    """A span of time, and how far back the period before it lies."""

    span: Span
    step: Shift | None = None  # None if it has no start.
    is_fiscal: bool = False


def resolve_period(text: str, calendar: Calendar, today: date) -> Period:
    """The dates of a period, or raise `CannotCompile`."""
    period = find_period(text, calendar, today)
    if period is None and _lacks_fiscal_year(_respelled(text), calendar):
        raise CannotCompile(NO_FISCAL_YEAR)
    if period is None:
        raise CannotCompile(f"“{text}” is not a period that I know. Write one such as {FORMS}.")
    start, end = period.span.start, period.span.end
    if start and end and start >= end:
        raise CannotCompile(f"The period “{text}” ends before it begins.")
    return period


def find_period(text: str, calendar: Calendar, today: date) -> Period | None:
    """The dates of a period, or None if the whole text is not one."""
    if len(text) > LONGEST_PERIOD:
        return None
    phrase = _respelled(text)
    if phrase in _ALL_TIME:
        return Period(Span())
    if _lacks_fiscal_year(phrase, calendar):
        return None
    try:
        return _PeriodReader(calendar, midnight(today)).read(phrase)
    except (ValueError, OverflowError):  # Such as 30 February, or a year before the first.
        return None


def _lacks_fiscal_year(phrase: str, calendar: Calendar) -> bool:
    return not calendar.has_fiscal_year and re.search(r"\b(fiscal|fy\d)", phrase) is not None


def _respelled(text: str) -> str:
    phrase = " ".join(re.sub(r"_|(?<=[a-z])-(?=[a-z])", " ", text.lower()).split()).strip("'\". ")
    for spelling, meaning in _SPELLINGS.items():
        phrase = re.sub(spelling, meaning, phrase)
    return phrase


def _between(start: datetime | None, end: datetime | None) -> Period:
    """A period with any ends. The one before it is as many whole months long, or else as many days."""
    if start is None or end is None:
        return Period(Span(start, end))
    if is_start_of_month(start) and is_start_of_month(end):
        return Period(Span(start, end), Shift(months=months_between(start, end)))
    return Period(Span(start, end), Shift(duration=end - start))


@dataclass
class _PeriodReader:
    calendar: Calendar
    today: datetime

    def read(self, phrase: str) -> Period | None:
        for pattern, method in _FORMS:
            match = pattern.fullmatch(phrase)
            if match and (period := method(self, match)):
                return period
        return None

    def _whole(self, grain: Grain, moment: datetime) -> Period:
        return Period(self.calendar.span_of(grain, moment), grain.length, grain.is_fiscal)

    def _from_now(self, grain: Grain, offset: int) -> Period:
        return self._whole(grain, (grain.length * offset).after(self.calendar.start_of(grain, self.today)))

    def nearby_day(self, match: re.Match[str]) -> Period:
        return self._from_now(Grain.DAY, {"yesterday": -1, "today": 0, "tomorrow": 1}[match[0]])

    def nearby(self, match: re.Match[str]) -> Period:
        return self._from_now(_grain(match), {"last": -1, "this": 0, "next": 1}[match["which"]])

    def ago(self, match: re.Match[str]) -> Period:
        return self._from_now(_grain(match), -int(match["count"]))

    def several(self, match: re.Match[str]) -> Period:
        grain = _grain(match)
        length = grain.length * int(match["count"])
        current = self.calendar.start_of(grain, self.today)
        start = length.before(current) if match["which"] == "last" else grain.length.after(current)
        return Period(Span(start, length.after(start)), length, grain.is_fiscal)

    def to_date(self, match: re.Match[str]) -> Period | None:
        if " to " in match["whole"]:
            return None
        period = self.read(f"this {match['whole']}") or self.read(match["whole"])
        tomorrow = self.today + ONE_DAY
        if period is None or period.span.end is None or (period.span.start or self.today) > self.today:
            return None
        if period.span.end < tomorrow:
            return None  # "Last year to date" could end today, or a year ago today.
        return Period(period.span.until(tomorrow), period.step, period.is_fiscal)

    def year(self, match: re.Match[str]) -> Period:
        year = int(match["year"])
        if match["fiscal"]:
            return self._whole(Grain.FISCAL_YEAR, self.calendar.start_of_fiscal_year(year))
        return self._whole(Grain.YEAR, datetime(year, 1, 1))

    def iso_month(self, match: re.Match[str]) -> Period:
        return self._whole(Grain.MONTH, datetime.fromisoformat(f"{match[0]}-01"))

    def iso_day(self, match: re.Match[str]) -> Period:
        return self._whole(Grain.DAY, datetime.fromisoformat(match[0]))

    def day_of_month(self, match: re.Match[str]) -> Period:
        return self._whole(Grain.DAY, datetime(int(match["year"]), _MONTHS[match["month"]], int(match["day"])))

    def month_of_year(self, match: re.Match[str]) -> Period | None:
        """Read "March 2026", or "March of last fiscal year"."""
        start = self._start_of_year(match["year"])
        if start is None:
            return None
        return self._whole(Grain.MONTH, Shift((_MONTHS[match["month"]] - start.month) % 12).after(start))

    def latest_month(self, match: re.Match[str]) -> Period:
        """Read "March" as the latest that has begun, and "last March" as the latest that has ended."""
        months_ago = (self.today.month - _MONTHS[match["month"]]) % 12
        return self._from_now(Grain.MONTH, -12 if match["last"] and not months_ago else -months_ago)

    def piece_of_year(self, match: re.Match[str]) -> Period | None:
        """Read "Q1 2026", or "H2 of last fiscal year"."""
        year = self.read(match["year"])
        year_start = self._start_of_year(match["year"])
        length = Shift(months=3 if match["size"] == "q" else 6)
        offset = length * (int(match["number"]) - 1)
        if year is None or year_start is None or offset.months >= 12:
            return None
        start = offset.after(year_start)
        return Period(Span(start, length.after(start)), length, year.is_fiscal)

    def latest_piece(self, match: re.Match[str]) -> Period | None:
        """Read "Q1" as the latest that has begun."""
        year = "fiscal year" if match["fiscal"] else "year"
        for which in ("this", "last"):
            period = self.read(f"{match['size']}{match['number']} of {which} {year}")
            if period and period.span.start and period.span.start <= self.today:
                return period
        return None

    def open_ended(self, match: re.Match[str]) -> Period | None:
        ends = self._ends(match["rest"])
        if ends is None:
            return None
        if match["word"] == "since":
            return _between(ends.start, self.today + ONE_DAY)
        if match["word"] == "from":
            return _between(ends.start, None)
        return _between(None, ends.start if match["word"] == "before" else ends.end)

    def range(self, match: re.Match[str]) -> Period | None:
        """Both ends are included. In "March to May 2026", the year is March's too."""
        last = self._ends("today" if match["last"] == "now" else match["last"])
        shared_year = re.search(r" (of )?((fy)?\d{4}|(last|this|next) (fiscal )?year)$", match["last"])
        first = self._ends(match["first"] + shared_year[0]) if shared_year else None
        first = first or self._ends(match["first"])
        if first is None or last is None:
            return None
        return _between(first.start, last.end)

    def _ends(self, phrase: str) -> Span | None:
        """A period's span, or a timestamp's own second."""
        if re.fullmatch(r"\d{4}-\d\d-\d\d[ t]\d\d:\d\d(:\d\d)?", phrase):
            moment = datetime.fromisoformat(phrase.upper())
            return Span(moment, moment + timedelta(seconds=1))
        period = self.read(phrase)
        return period.span if period else None

    def _start_of_year(self, phrase: str) -> datetime | None:
        period = self.read(phrase)
        return period.span.start if period and period.step == Grain.YEAR.length else None


def _grain(match: re.Match[str]) -> Grain:
    return Grain(match["unit"].replace(" ", "_"))


_Method = Callable[[_PeriodReader, re.Match[str]], Period | None]
_METHODS: dict[str, _Method] = {
    "yesterday|today|tomorrow": _PeriodReader.nearby_day,
    rf"(?P<which>last|this|next) {_UNIT}": _PeriodReader.nearby,
    rf"{_COUNT} {_UNIT}s? ago": _PeriodReader.ago,
    rf"(?P<which>last|next) {_COUNT} {_UNIT}s?": _PeriodReader.several,
    r"(?P<whole>.+) to date": _PeriodReader.to_date,
    r"(?P<fiscal>fy)?(?P<year>[12]\d{3})": _PeriodReader.year,
    r"\d{4}-\d\d": _PeriodReader.iso_month,
    r"\d{4}-\d\d-\d\d": _PeriodReader.iso_day,
    rf"(?P<day>\d\d?) {_MONTH} (?P<year>\d{{4}})": _PeriodReader.day_of_month,
    rf"{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})": _PeriodReader.day_of_month,
    rf"(?P<last>last )?{_MONTH}": _PeriodReader.latest_month,
    rf"(?P<fiscal>fiscal )?{_PIECE}": _PeriodReader.latest_piece,
    r"(?:from |between )?(?P<first>.+?) (?:to|through|until) (?P<last>.+)": _PeriodReader.range,
    r"between (?P<first>.+?) and (?P<last>.+)": _PeriodReader.range,
    rf"{_MONTH} (?:of )?(?P<year>.+)": _PeriodReader.month_of_year,
    rf"{_PIECE} (?:of )?(?P<year>.+)": _PeriodReader.piece_of_year,
    rf"(?P<year>.+)[ -]{_PIECE}": _PeriodReader.piece_of_year,
    r"(?P<word>since|from|until|through|before) (?P<rest>.+)": _PeriodReader.open_ended,
}
_FORMS = [(re.compile(pattern), method) for pattern, method in _METHODS.items()]
