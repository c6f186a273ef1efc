"""Wording that more than one front end uses. Grammar, such as plurals and lists, is in core/phrases.py."""

from collections.abc import Sequence
from datetime import UTC, datetime

from core.phrases import at_most

FROM_DEFINITIONS = "From the space's definitions"


def row_total(count: int, *, truncated: bool) -> str:
    """How many rows a result has: "1,000", or "more than 1,000" if it was cut off there."""
    return f"more than {count:,}" if truncated else f"{count:,}"


def first_few(lines: Sequence[str], most: int) -> list[str]:
    """The first lines of a list, followed by one such as "and 3 more" if any are left out."""
    return at_most(lines, most, before_count="and ")


def utc_time(timestamp: float) -> str:
    """A moment as JSON and CSV give it, such as "2026-01-31T09:30:00+00:00"."""
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")
