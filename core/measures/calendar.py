"""Days, weeks, months, quarters and years, by a space's own calendar. All times are naive, in the space's zone."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import StrEnum

from dateutil.relativedelta import relativedelta

ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Shift:
    """A distance in time: whole months, or else an exact duration."""

    months: int = 0
    duration: timedelta = timedelta()

    def __mul__(self, times: int) -> "Shift":
        return Shift(self.months * times, self.duration * times)

    def after(self, moment: datetime) -> datetime:
        return moment + relativedelta(months=self.months) + self.duration

    def before(self, moment: datetime) -> datetime:
        return (self * -1).after(moment)


class Grain(StrEnum):
    """A unit of time that measures can be grouped by."""

    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"
    FISCAL_QUARTER = "fiscal_quarter"
    FISCAL_YEAR = "fiscal_year"

    @property
    def length(self) -> Shift:
        return _LENGTHS[self]

    @property
    def is_fiscal(self) -> bool:
        return self in (Grain.FISCAL_QUARTER, Grain.FISCAL_YEAR)

    @property
    def spoken(self) -> str:
        return self.replace("_", " ")


_LENGTHS = {
    Grain.DAY: Shift(duration=ONE_DAY),
    Grain.WEEK: Shift(duration=7 * ONE_DAY),
    Grain.MONTH: Shift(months=1),
    Grain.QUARTER: Shift(months=3),
    Grain.YEAR: Shift(months=12),
    Grain.FISCAL_QUARTER: Shift(months=3),
    Grain.FISCAL_YEAR: Shift(months=12),
}


@dataclass(frozen=True)
class Span:
    """The time from `start` up to, but not including, `end`. None leaves that side open."""

    start: datetime | None = None
    end: datetime | None = None

    @property
    def is_all_time(self) -> bool:
        return self.start is None and self.end is None

    def until(self, latest: datetime) -> "Span":
        """The same span, ending at `latest` if it went on longer."""
        return Span(self.start, min(self.end, latest) if self.end else latest)

    def earlier_by(self, shift: Shift) -> "Span":
        """The matching span before this one: 1 to 30 March, a month earlier, is all of February.

        Whole months match whole months. But 28 February 2025, a year earlier, does not take in the 29th.
        """
        start = shift.before(self.start) if self.start else None
        if self.end is None:
            return Span(start, None)
        is_whole_months = self.end.day == 1 and (self.start is None or is_start_of_month(self.start))
        if shift.months and is_midnight(self.end) and not is_whole_months:
            # It is the last day that has a match, since a shorter month may lack the day after it.
            return Span(start, shift.before(self.end - ONE_DAY) + ONE_DAY)
        return Span(start, shift.before(self.end))


@dataclass(frozen=True)
class Calendar:
    """When a space's weeks and fiscal years begin. A fiscal year is named for the year in which it ends."""

    fiscal_year_starts: int = 1  # a month
    week_starts: int = 0  # 0 is Monday
    has_fiscal_year: bool = True  # False if the space has not said when it starts.

    def months_late(self, grain: Grain) -> int:
        """How many months after the calendar's own such a period begins."""
        if not grain.is_fiscal:
            return 0
        return (self.fiscal_year_starts - 1) % grain.length.months

    def start_of(self, grain: Grain, moment: datetime) -> datetime:
        """When the day, week, month and so on that holds this moment began."""
        day = midnight(moment)
        if grain is Grain.DAY:
            return day
        if grain is Grain.WEEK:
            return day - timedelta((day.weekday() - self.week_starts) % 7)
        months_in = (day.month - 1 - self.months_late(grain)) % grain.length.months
        return day.replace(day=1) - relativedelta(months=months_in)

    def span_of(self, grain: Grain, moment: datetime) -> Span:
        start = self.start_of(grain, moment)
        return Span(start, grain.length.after(start))

    def fiscal_year_of(self, moment: datetime) -> int:
        start = self.start_of(Grain.FISCAL_YEAR, moment)
        return start.year if self.fiscal_year_starts == 1 else start.year + 1

    def start_of_fiscal_year(self, year: int) -> datetime:
        return datetime(year if self.fiscal_year_starts == 1 else year - 1, self.fiscal_year_starts, 1)

    def quarter_of(self, grain: Grain, moment: datetime) -> int:
        """1 to 4, in the fiscal year for a fiscal grain and else in the calendar's."""
        first_month = self.fiscal_year_starts if grain.is_fiscal else 1
        return (moment.month - first_month) % 12 // 3 + 1

    def count(self, grain: Grain, first: datetime, last: datetime) -> int:
        """How many such periods there are from the one that holds `first` to the one that holds `last`."""
        first, last = self.start_of(grain, first), self.start_of(grain, last)
        if grain.length.months:
            return months_between(first, last) // grain.length.months + 1
        return (last - first) // grain.length.duration + 1


def midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day)


def is_midnight(moment: datetime) -> bool:
    return moment.time() == time()


def is_start_of_month(moment: datetime) -> bool:
    return moment.day == 1 and is_midnight(moment)


def months_between(first: datetime, last: datetime) -> int:
    return (last.year - first.year) * 12 + last.month - first.month
