"""Finds the keys inside JSON, struct and map columns, and the text under each, from some of their cells."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from core.spaces.profile import KeySample

DEEPEST_KEY = 3
MOST_KEYS = 25  # of one column
LONGEST_KEY = 40
MOST_CATEGORIES = 8
LONGEST_CATEGORY = 30
MIN_CELLS_PER_CATEGORY = 1.5  # on average, for a key's values to count as repeating

KeyPath = tuple[str, ...]


def key_samples(table: str, column: str, cells: Iterable[object]) -> list[KeySample]:
    """The most frequent keys of a column's cells, which are JSON text. `{"size": {"unit": "cm"}}` has size.unit."""
    values_by_path: defaultdict[KeyPath, Counter[str | None]] = defaultdict(Counter)
    for cell in cells:
        try:
            document = json.loads(str(cell))
        except (ValueError, RecursionError):
            continue
        for path, value in _leaves(document, ()):
            values_by_path[path][value if isinstance(value, str) else None] += 1
    by_frequency = sorted(values_by_path, key=lambda path: -values_by_path[path].total())
    return [KeySample(table, column, path, _categories(values_by_path[path])) for path in by_frequency[:MOST_KEYS]]


def _leaves(value: object, path: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    if isinstance(value, dict) and len(path) < DEEPEST_KEY:
        for key, inner in value.items():
            if len(key) <= LONGEST_KEY:
                yield from _leaves(inner, (*path, key))
    elif path:
        yield path, value


def _categories(counts: Counter[str | None]) -> tuple[str, ...]:
    """A key's texts, if they are few and repeat. Names and addresses do not."""
    texts = sorted(text for text in counts if text is not None)
    repeat = sum(counts[text] for text in texts) >= MIN_CELLS_PER_CATEGORY * len(texts)
    are_few = len(texts) <= MOST_CATEGORIES and all(len(text) <= LONGEST_CATEGORY for text in texts)
    return tuple(texts) if repeat and are_few else ()
