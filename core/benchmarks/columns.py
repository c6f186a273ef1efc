"""A result's columns, ready to compare: each cell has a key, and two cells are the same if their keys are equal.

1234.5 and 1235.0 get one key, since numbers compare to 4 significant digits. So do a date and its midnight.
"""

import re
from collections.abc import Hashable, Sequence
from decimal import Context, Decimal
from functools import cached_property
from itertools import chain
from typing import Any

from core.sql.results import Cell, Heading, Kind, Result
from core.sql.values import to_cell

Keys = Sequence[Hashable]

# Sends halves away from zero as SQL does, also those that binary noise left a hair short: 1234.4999999999998.
_NUDGE = 1 + 1e-12
_FOUR_DIGITS = Context(prec=4, rounding="ROUND_HALF_UP")
_FLOAT_OVERFLOW_EXPONENT = 308  # From 1e308 up, a float is not sure to hold a number.
_BOOLEAN_KEYS: dict[Cell, bytes] = {True: b"true", False: b"false"}  # To Python, True is 1.
_DATE_OR_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.+Z-]*)?", re.ASCII)
_MIDNIGHT_OR_ZERO_FRACTION = re.compile(r" 00:00(?::00)?(?:\.0+)?(?:Z|[+-][\d:]+)?$|\.0+$")


class ComparedColumn:
    """One column of a result, with the keys of its cells."""

    def __init__(self, position: int, heading: Heading, cells: Sequence[Cell]) -> None:
        self.position = position
        self.name = heading.name
        self.kind = heading.kind
        self.cells = cells
        self._digests: dict[bool, int] = {}

        types = set(map(type, cells)) - {type(None)}
        # SQLite may keep numbers among the text of one column.
        self.has_numbers = bool(types if self.kind.is_number else types & {int, float})
        may_have_fractions = self.kind in (Kind.DECIMAL, Kind.FLOAT) or float in types
        self.has_whole_numbers = self.has_numbers and not may_have_fractions
        if self.kind is Kind.INTEGER and str in types:  # DuckDB gives its widest integers as text.
            self.cells = [to_cell(Decimal(cell)) if isinstance(cell, str) else cell for cell in cells]

    def keys(self, exact: bool) -> Keys:
        """The key of each cell. With `exact`, that is the cell itself."""
        return self.cells if exact else self._rounded_keys

    def digest(self, exact: bool) -> int:
        """A hash that is the same for columns that hold the same keys in any order, and seldom for others."""
        if exact not in self._digests:
            self._digests[exact] = sum(map(hash, self.keys(exact)))
        return self._digests[exact]

    @cached_property
    def _rounded_keys(self) -> Keys:
        cells = self.cells
        if self.kind.is_number:
            return _number_keys(cells)
        if self.has_numbers:
            return [_number_key(cell) if isinstance(cell, int | float) else cell for cell in cells]
        if self.kind is Kind.BOOLEAN:
            return [None if cell is None else _BOOLEAN_KEYS[bool(cell)] for cell in cells]
        if self.kind is Kind.TIMESTAMP or (self.kind is Kind.TEXT and _are_dates_or_timestamps(cells)):
            return [_timestamp_key(cell) if isinstance(cell, str) else cell for cell in cells]
        return cells


def columns_of(result: Result) -> list[ComparedColumn]:
    cells = list(chain.from_iterable(result.rows))
    width = len(result.columns)
    return [ComparedColumn(at, heading, cells[at::width]) for at, heading in enumerate(result.columns)]


def _number_keys(cells: Sequence[Any]) -> Keys:
    """`_number_key` for a whole column. Floats are much faster than decimals, and serve unless a number is huge."""
    try:
        keys = [None if cell is None else b"%.3e" % (float(cell) * _NUDGE + 0.0) for cell in cells]
        if b"inf" not in keys and b"-inf" not in keys:
            return keys
    except OverflowError:
        pass
    return [None if cell is None else _number_key(cell) for cell in cells]


def _number_key(cell: int | float | str) -> bytes:
    """Round to 4 significant digits: 1234.5 gives b"1.235e+03". It is bytes so that no text is equal to it."""
    number = Decimal(cell)
    if number.is_finite() and number.adjusted() >= _FLOAT_OVERFLOW_EXPONENT:
        return f"{_FOUR_DIGITS.plus(number):.3e}".encode()
    return b"%.3e" % (float(cell) * _NUDGE + 0.0)  # Adding zero unsigns -0.0.


def _are_dates_or_timestamps(cells: Sequence[Cell]) -> bool:
    return all(cell is None or _DATE_OR_TIMESTAMP.fullmatch(str(cell)) for cell in cells)


def _timestamp_key(text: str) -> str:
    """Drop the zeros that say nothing: "2024-03-01T00:00:00" gives "2024-03-01", which SQL takes it to equal."""
    text = text.replace("T", " ")
    if " 00:00" in text or ".0" in text:  # Spares most cells the pattern, which is slow.
        return _MIDNIGHT_OR_ZERO_FRACTION.sub("", text)
    return text
