"""When recurring work is due, by a time zone's own clocks."""

import calendar
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAYS_IN_EVERY_MONTH = 28
START_OF_WORK = time(9)
# Each day that a schedule can name, and how it is said.
DAYS = {
    "daily": "every day",
    "weekdays": "every weekday",
    **{key: f"every {name}" for key, name in zip(WEEKDAYS, calendar.day_name, strict=True)},
    **{str(day): f"on day {day} of each month" for day in range(1, DAYS_IN_EVERY_MONTH + 1)},
    "last": "on the last day of each month",
}


def last_due(now: float, timezone: str, day: str, at: str) -> datetime:
    """The latest such moment that has passed. `day` is one of DAYS, and `at` a time such as "09:00"."""
    return next(due for due in _moments(now, timezone, day, at, step=-1) if due.timestamp() <= now)


def next_due(now: float, timezone: str, day: str, at: str) -> datetime:
    """The first such moment that is still to come."""
    return next(due for due in _moments(now, timezone, day, at, step=1) if due.timestamp() > now)


def a_working_day_after(moment: float, timezone: str) -> float:
    """The same time on the next weekday. A weekend's requests start their day on Monday morning."""
    start = datetime.fromtimestamp(moment, ZoneInfo(timezone))
    if start.weekday() >= calendar.SATURDAY:
        monday = start.date() + timedelta(7 - start.weekday())
        start = datetime.combine(monday, START_OF_WORK, start.tzinfo)
    days = 3 if start.weekday() == calendar.FRIDAY else 1
    return (start + timedelta(days)).timestamp()


def _moments(now: float, timezone: str, day: str, at: str, step: int) -> Iterator[datetime]:
    """Every such moment from today on, forwards or backwards."""
    zone = ZoneInfo(timezone)
    hour, minute = map(int, at.split(":"))
    today = datetime.fromtimestamp(now, zone).date()
    for offset in count(0, step):
        candidate = today + timedelta(offset)
        if _is_such_a_day(candidate, day):
            yield datetime.combine(candidate, time(hour, minute), zone)


def _is_such_a_day(candidate: date, day: str) -> bool:
    if day == "weekdays":
        return candidate.weekday() < calendar.SATURDAY
    if day == "last":
        return (candidate + timedelta(1)).day == 1
    return day in ("daily", WEEKDAYS[candidate.weekday()], str(candidate.day))
