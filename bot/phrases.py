"""Wording that more than one front end uses."""

from collections.abc import Sequence
from datetime import UTC, datetime

FROM_DEFINITIONS = "From the space's definitions"


def row_total(count: int, *, truncated: bool) -> str:
    """How many rows a result has: "1,000", or "more than 1,000" if it was cut off there."""
    return f"more than {count:,}" if truncated else f"{count:,}"


def first_few(lines: Sequence[str], most: int) -> list[str]:
    """The first lines of a list, followed by one such as "and 3 more" if any are left out."""
    if len(lines) <= most:
        return list(lines)
    return [*lines[:most], f"and {len(lines) - most} more"]


def utc_time(timestamp: float) -> str:
    """A moment as JSON and CSV give it, such as "2026-01-31T09:30:00+00:00"."""
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")
