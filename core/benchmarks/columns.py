"""A result's columns, with each cell turned into a key that is equal whenever grading takes two cells to be."""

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
_WIDE = Context(prec=4, rounding="ROUND_HALF_UP")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.+Z-]*)?", re.ASCII)
_IDLE_ZEROS = re.compile(r" 00:00(?::00)?(?:\.0+)?(?:Z|[+-][\d:]+)?$|\.0+$")


class Column:
    def __init__(self, position: int, heading: Heading, cells: Sequence[Cell]) -> None:
        self.position, self.name, self.kind, self.cells = position, heading.name, heading.kind, cells
        types = set(map(type, cells)) - {type(None)}
        # SQLite may keep numbers among the text of one column.
        self.has_numbers = bool(types if self.kind.is_number else types & {int, float})
        self.is_whole = self.has_numbers and self.kind not in (Kind.DECIMAL, Kind.FLOAT) and float not in types
        if self.kind is Kind.INTEGER and str in types:  # DuckDB gives its widest integers as text.
            self.cells = [to_cell(Decimal(cell)) if isinstance(cell, str) else cell for cell in cells]
        self._digests: dict[bool, int] = {}

    def keys(self, exact: bool) -> Keys:
        return self.cells if exact else self._rounded

    def digest(self, exact: bool) -> int:
        """The same for columns that hold the same keys in any order, and seldom for others."""
        if exact not in self._digests:
            self._digests[exact] = sum(map(hash, self.keys(exact)))
        return self._digests[exact]

    @cached_property
    def _rounded(self) -> Keys:
        cells = self.cells
        if self.kind.is_number:
            return _numbers(cells)
        if self.has_numbers:
            return [_number(cell) if isinstance(cell, int | float) else cell for cell in cells]
        if self.kind is Kind.BOOLEAN:  # To Python, True is 1.
            return [None if cell is None else b"true" if cell else b"false" for cell in cells]
        if self.kind is Kind.TIMESTAMP or (self.kind is Kind.TEXT and _are_moments(cells)):
            return [_moment(cell) if isinstance(cell, str) else cell for cell in cells]
        return cells


def columns_of(result: Result) -> list[Column]:
    cells, width = list(chain.from_iterable(result.rows)), len(result.columns)
    return [Column(at, heading, cells[at::width]) for at, heading in enumerate(result.columns)]


def _numbers(cells: Sequence[Any]) -> Keys:
    """Each to 4 significant digits, as bytes so that no text is equal to it. Adding zero unsigns -0.0."""
    try:
        keys = [None if cell is None else b"%.3e" % (float(cell) * _NUDGE + 0.0) for cell in cells]
        if b"inf" not in keys and b"-inf" not in keys:
            return keys
    except OverflowError:
        pass
    return [None if cell is None else _number(cell) for cell in cells]


def _number(cell: int | float | str) -> bytes:
    number = Decimal(cell)
    if number.is_finite() and number.adjusted() >= 308:  # more than a float is sure to hold
        return f"{_WIDE.plus(number):.3e}".encode()
    return b"%.3e" % (float(cell) * _NUDGE + 0.0)


def _are_moments(cells: Sequence[Cell]) -> bool:
    return all(cell is None or _MOMENT.fullmatch(str(cell)) for cell in cells)


def _moment(text: str) -> str:
    """A midnight becomes its date, which SQL takes it to be equal to."""
    text = text.replace("T", " ")
    return _IDLE_ZEROS.sub("", text) if " 00:00" in text or ".0" in text else text
