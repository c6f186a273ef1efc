"""Words for a period, and the dates that they give."""

from datetime import UTC, date, datetime, timedelta

import pytest

from core.measures.calendar import Calendar
from core.measures.errors import CannotCompile
from core.measures.periods import resolve_period
from tests.support.measure_cases import as_request, offline

CALENDAR = Calendar(fiscal_year_starts=7, week_starts=6)


def days_of(span):
    """The first and the last day."""
    last = span.end and span.end - timedelta(1)
    return " ".join(f"{day:%Y-%m-%d}" if day else "open" for day in (span.start, last))


@pytest.mark.parametrize(
    ("today", "words", "days"),
    [
        ("2024-03-01", "yesterday", "2024-02-29 2024-02-29"),
        ("2024-03-31", "last month", "2024-02-01 2024-02-29"),
        ("2025-03-31", "the previous month", "2025-02-01 2025-02-28"),
        ("2024-02-29", "last year", "2023-01-01 2023-12-31"),
        ("2026-01-31", "next month", "2026-02-01 2026-02-28"),
        ("2026-01-01", "last 3 months", "2025-10-01 2025-12-31"),
        ("2026-01-01", "last seven days", "2025-12-25 2025-12-31"),
        ("2026-01-01", "ytd", "2026-01-01 2026-01-01"),
        ("2026-01-03", "this week", "2025-12-28 2026-01-03"),
        ("2026-01-04", "last week", "2025-12-28 2026-01-03"),
        ("2026-05-31", "quarter before last", "2025-10-01 2025-12-31"),
        ("2026-06-30", "this fiscal year", "2025-07-01 2026-06-30"),
        ("2026-07-01", "FYTD", "2026-07-01 2026-07-01"),
        ("2026-07-01", "last_fiscal_year", "2025-07-01 2026-06-30"),
        ("2026-07-01", "FY25", "2024-07-01 2025-06-30"),
        ("2026-07-01", "Q3 FY2025", "2025-01-01 2025-03-31"),
        ("2026-07-01", "H2 2025", "2025-07-01 2025-12-31"),
        ("2026-07-01", "March of last fiscal year", "2026-03-01 2026-03-31"),
        ("2026-07-01", "July", "2026-07-01 2026-07-31"),
        ("2026-07-01", "last July", "2025-07-01 2025-07-31"),
        ("2026-07-01", "Sept", "2025-09-01 2025-09-30"),
        ("2026-07-01", "Q4", "2025-10-01 2025-12-31"),
        ("2026-07-01", "March to May 2024", "2024-03-01 2024-05-31"),
        ("2026-07-01", "March to May last year", "2025-03-01 2025-05-31"),
        ("2026-07-01", "Q1 to Q3 FY2027", "2026-07-01 2027-03-31"),
        ("2026-07-01", "29 Feb 2024", "2024-02-29 2024-02-29"),
        ("2026-07-01", "since 2025-11", "2025-11-01 2026-07-01"),
        ("2026-07-01", "from 2026-02-03", "2026-02-03 open"),
        ("2026-07-01", "before 2026", "open 2025-12-31"),
        ("2026-07-01", "all time", "open open"),
    ],
)
def test_the_days_of_a_period(today, words, days):
    assert days_of(resolve_period(words, CALENDAR, date.fromisoformat(today)).span) == days


@pytest.mark.parametrize(
    "words",
    [
        *("2025-02-29", "01/02/2026", "H3 2026", "last 0 days", "9999 years ago", "2026-05 to 2026-03", "lately"),
        *("last year to date", "next month to date", "x" + " to date" * 12, "x" + " to date" * 400),
    ],
    ids=lambda words: words[:30],
)
def test_what_is_no_period(words):
    with pytest.raises(CannotCompile):
        resolve_period(words, CALENDAR, date(2026, 7, 1))


@pytest.mark.parametrize(
    ("today", "asked", "days"),
    [
        ("2026-03-30", "PERIOD: this month | COMPARE: previous", "2026-02-01 2026-02-28"),
        ("2026-03-15", "PERIOD: this month | COMPARE: previous", "2026-02-01 2026-02-15"),
        ("2026-03-15", "PERIOD: last month | COMPARE: previous", "2026-01-01 2026-01-31"),
        ("2025-03-15", "PERIOD: last month | COMPARE: year", "2024-02-01 2024-02-29"),
        ("2025-03-01", "PERIOD: yesterday | COMPARE: year", "2024-02-28 2024-02-28"),
        ("2024-02-29", "PERIOD: ytd | COMPARE: year", "2023-01-01 2023-02-28"),
        ("2026-03-15", "PERIOD: 2026-03-02 to 2026-03-04 | COMPARE: previous", "2026-02-27 2026-03-01"),
        ("2026-03-15", "BY: week | PERIOD: last week | COMPARE: year", "2025-03-09 2025-03-15"),
        ("2026-03-15", "BY: month | PERIOD: 2026-01-15 to 2026-02-28 | COMPARE: previous", "2025-12-15 2026-01-31"),
    ],
)
def test_the_earlier_days_of_a_comparison(today, asked, days):
    query = offline(today=date.fromisoformat(today)).check(as_request(f"revenue | {asked}"))
    assert days_of(query.compiled.plan.earlier) == days


@pytest.mark.parametrize(
    ("zone", "days"), [("Pacific/Auckland", "2026-03-01 2026-03-31"), ("America/Denver", "2026-02-01 2026-02-28")]
)
def test_today_is_by_the_space_s_clocks(zone, days):
    dataset = offline(timezone=zone)
    dataset.clock = datetime(2026, 3, 31, 20, tzinfo=UTC).timestamp
    assert days_of(dataset.check("MEASURE: revenue PERIOD: last month").compiled.plan.span) == days
