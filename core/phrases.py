"""Keeps sentences short and grammatical, however much there is to say."""

from collections.abc import Sequence

STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def shortened(text: str, length: int) -> str:
    """Cut a text to at most `length` characters: "Revenue" to 4 is "Rev…"."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def capitalised(text: str) -> str:
    """Make the first letter a capital. Unlike `str.capitalize`, it leaves "the SQL" with its other capitals."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    """A number with its noun: "1 row", "1,200 rows"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def at_most(items: Sequence[str], most: int, *, before_count: str = "") -> list[str]:
    """The first items, followed by one such as "3 more" if any are left out."""
    if len(items) <= most:
        return list(items)
    return [*items[:most], f"{before_count}{len(items) - most:,} more"]


def listed(items: Sequence[str], most: int) -> str:
    """Name up to `most` items in a sentence: "a, b and c", or "a, b and 3 more". There must be at least one."""
    *first, last = at_most(items, most)
    return f"{', '.join(first)} and {last}" if first else last
