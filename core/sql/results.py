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


class Purpose(StrEnum):
    """What a column is in its result for."""

    LABEL = "label"  # It says what a row is.
    POSITION = "position"  # It numbers the rows.
    MEASURE = "measure"
    EARLIER = "earlier"  # A measure in the period that it is set against.
    CHANGE = "change"
    GROWTH = "growth"  # A change as a percentage.
    DERIVED = "derived"  # A measure's share, or its running or moving figure.


@dataclass(frozen=True)
class Meaning:
    """What is known of a column beyond its type. It decides how cells are shown, and never changes one."""

    format: str = ""  # A currency code, a unit of time such as "month", or one that formats.py names.
    title: str = ""  # Empty if its name will do.
    purpose: Purpose | None = None
    is_subject: bool = False  # It is the measure that was asked for.
    adds_up: bool = False  # Its rows add up to a whole.
    against: str = ""  # The period of an earlier value, such as "November".
    fiscal_year_starts: int = 1
    unfinished: Cell = None  # The period that is not over yet.
    cut: tuple[Cell, ...] = ()  # The periods that the query covers only in part.

    def is_partial(self, cell: Cell) -> bool:
        """Whether a period's figures are of only a part of it."""
        return cell is not None and (cell == self.unfinished or cell in self.cut)


@dataclass(frozen=True)
class Heading:
    """One column of a result."""

    name: str
    kind: Kind
    meaning: Meaning = Meaning()


@dataclass(frozen=True)
class Result:
    """The table that a query returned."""

    columns: tuple[Heading, ...]
    rows: tuple[Row, ...]
    truncated: bool = False  # The query had more rows than these.
