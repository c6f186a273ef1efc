"""Keeps sentences short and grammatical, however much there is to say."""

from collections.abc import Sequence

STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int) -> str:
    *first, last = items if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(first)} and {last}" if first else last
