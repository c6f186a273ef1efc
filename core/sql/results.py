"""What a query returns, in a form that is exact, the same for every warehouse, and ready for JSON."""

from dataclasses import dataclass
from enum import StrEnum

# Integers and finite floats are numbers. Decimals with a fraction, NaN, dates and the rest are exact strings.
Cell = None | bool | int | float | str
Row = tuple[Cell, ...]


class Kind(StrEnum):
    """What a column holds, whatever its warehouse calls the type."""

    INTEGER = "integer"  # also decimals of scale 0
    DECIMAL = "decimal"
    FLOAT = "float"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"
    TEXT = "text"
    OTHER = "other"  # times, intervals, UUIDs, bytes, lists, structs

    @property
    def is_number(self) -> bool:
        return self in (Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT)

    @property
    def is_time(self) -> bool:
        return self in (Kind.DATE, Kind.TIMESTAMP)


@dataclass(frozen=True)
class Heading:
    """One column of a result."""

    name: str
    kind: Kind


@dataclass(frozen=True)
class Result:
    """The table that a query returned."""

    columns: tuple[Heading, ...]
    rows: tuple[Row, ...]
    truncated: bool = False  # The query had more rows than these.
