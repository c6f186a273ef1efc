"""Dates, months and quarters in a question or in prose, held against those in a query and its result."""

import calendar
import re
from contextlib import suppress
from datetime import date

from core.answers.presenting.shape import shape_of
from core.sql.results import Result
from core.words import words

_ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)(?:-(\d\d))?(?!\d)")
# English, French, Spanish, German, Italian and Portuguese, without accents.
_MONTHS = {
    name: month
    for month, names in enumerate(
        """january jan janvier enero januar gennaio janeiro, february feb fevrier febrero februar febbraio fevereiro,
        march mars marzo marz marco, april apr avril abril aprile, may mai mayo maggio maio,
        june jun juin junio juni giugno junho, july jul juillet julio juli luglio julho, august aug aout agosto,
        september sep sept septembre septiembre settembre setembro,
        october oct octobre octubre oktober ottobre outubro, november nov novembre noviembre novembro,
        december dec decembre diciembre dezember dicembre dezembro""".split(","),  # noqa: SIM905
        1,
    )
    for name in names.split()
}
_MONTH = "|".join(_MONTHS)
_DAY = re.compile(
    rf"(?<![\d.,])(?P<before>\d\d?)(?:st|nd|rd|th|er|\.)? (?:of |de )?(?P<month>{_MONTH})\b"
    rf"|\b(?P<named>{_MONTH})\.? (?P<after>\d\d?)(?:st|nd|rd|th)?\b(?![.,]\d)"
    r"|(?P<numbered>\d\d?)月(?:(?P<ordinal>\d\d?)日)?"
)
_WEEKDAYS = [name.lower() for name in calendar.day_name]
_RELATIVE = re.compile(r"\b(?:(?:last|this|next|previous|past) (?:week|month|quarter|year)|today|yesterday)\b")
_MOVING = re.compile(
    r"\b((?<!from )(?<!than )(last|this|next|past|current)( \w+)? (hour|day|week|month|quarter|year)s?\b(?! of\b)"
    r"|(?<!as of )today|yesterday|[ymq]td|(year|quarter|month).to.date)\b"
)
_YEAR = re.compile(r"(?<!over )(?<!than )(?<!under )\b(19|20)\d\d\b")
_QUARTER = re.compile(r"\bq([1-4])\b|\b(first|second|third|fourth) quarter\b")
_NAMED = re.compile(
    rf"{_ISO_DATE.pattern}|(?:{_DAY.pattern}|\b(?:{_MONTH})\b)(?:,? (?:of |de )?(?:19|20)\d\d\b)?|{_QUARTER.pattern}"
)


def named_periods(lowered: str) -> list[re.Match[str]]:
    return list(_NAMED.finditer(lowered))


def names_date(question: str) -> bool:
    return bool(named_periods(re.sub(r"\bmay (i|we)\b", "", question.lower())) or _YEAR.search(question))


def moving_period(question: str) -> str | None:
    """Words such as "last month", unless the question has a date of its own that they may go by."""
    moving = _MOVING.search(question.lower())
    return moving[0] if moving and not names_date(question) else None


def falls_in(cell: object, period: str) -> bool:
    """Whether a date is in a period as prose names it: 2026-03, March 2026, 1 March."""
    day = next(iter(dates(str(cell))), None)
    if day is None or _ISO_DATE.match(period):
        return day is not None and str(day).startswith(period)
    numbers = [int(digits) for digits in re.findall(r"\d+", period)]
    month = next((_MONTHS[word] for word in words(period) if word in _MONTHS), None)
    if month is None and "月" in period:
        month = numbers.pop(0)
    return month == day.month and all(each in (day.day, day.year) for each in numbers)


def without_dates(text: str) -> str:
    return _ISO_DATE.sub("", text)


def periods_hold(prose: str, stated: str, question: str, result: Result) -> bool:
    lowered = prose.lower()
    if any(match[0] not in stated for match in _ISO_DATE.finditer(prose)):
        return False
    days = dates(stated)
    months = {day.month for day in days} | {_MONTHS[word] for word in words(stated) if word in _MONTHS}
    quarters = {(month + 2) // 3 for month in months} | {int(q) for q in re.findall(r"q([1-4])\b", stated)}
    # A number stands for a month or a quarter only where the query speaks of one.
    numbered = {int(n) for n in re.findall(r"\b\d\d?\b", stated)}
    numbered |= {c for row in result.rows for i in shape_of(result).periods if isinstance(c := row[i], int)}
    months |= numbered if re.search(r"month|%m", stated) else set()
    quarters |= numbered if "quarter" in stated else set()
    named = words(re.sub(r"\bmay\b", "", prose))
    if any(_MONTHS[word] not in months for word in named if word in _MONTHS):
        return False
    for day in _DAY.finditer(lowered):
        month = int(day["numbered"] or _MONTHS[day["month"] or day["named"]])
        of_month = int(day["before"] or day["after"] or day["ordinal"] or 0)
        if not any(known.month == month and of_month in (0, known.day) for known in days):
            return False
    if any(word not in stated for word in named if word in _WEEKDAYS):
        return False
    for digit, ordinal in _QUARTER.findall(lowered):
        if int(digit or ("first", "second", "third", "fourth").index(ordinal) + 1) not in quarters:
            return False
    is_relative = re.search(r"current_|now|today", stated)
    return all(is_relative and period in question for period in _RELATIVE.findall(lowered))


def dates(text: str) -> list[date]:
    found = []
    for year, month, day in _ISO_DATE.findall(text):
        with suppress(ValueError):
            found.append(date(int(year), int(month), int(day or 1)))
    return found
