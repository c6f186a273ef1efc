"""How one figure differs from another, in words."""

from dataclasses import dataclass, replace
from decimal import Decimal

from core.answers.presenting.formats import PERCENT, PERCENT_OF_100, ColumnFormat
from core.sql.results import Heading, Kind, Meaning, Purpose

SHARE = ColumnFormat(Heading("share", Kind.FLOAT, Meaning(PERCENT)))


@dataclass(frozen=True)
class Change:
    """A direction and a size, such as up and "8.3%"."""

    sign: int
    size: str

    def __str__(self) -> str:
        if not self.sign:
            return "unchanged"
        return f"{'up' if self.sign > 0 else 'down'} {self.size}"

    @property
    def signed(self) -> str:
        """The same in any language: "+8.3%"."""
        return f"{'+' if self.sign > 0 else '-'}{self.size}" if self.sign else self.size

    def on(self, earlier: str) -> str:
        """Such as "up 8.3% on November"."""
        return f"{self} {'on' if self.sign else 'from'} {earlier}"


def change_of(value: Decimal, base: Decimal, column: Heading) -> Change:
    """A relative change. It is in points for a rate, and an amount where a percentage would mislead."""
    if ColumnFormat(column).is_percent or base <= 0 or value < 0:
        return difference_of(value, base, column)
    return Change(sign_of(value - base), SHARE.brief(abs(value - base) / base))


def difference_of(value: Decimal, base: Decimal, column: Heading) -> Change:
    """One figure less another: "$51.6K", or "1.2 points" for rates."""
    format = ColumnFormat(replace(column, meaning=replace(column.meaning, purpose=Purpose.MEASURE)))
    size = format.brief(abs(value - base))
    if column.meaning.format in (PERCENT, PERCENT_OF_100):
        size = "1 point" if size == "1%" else size.replace("%", " points")
    return Change(sign_of(value - base), size)


def sign_of(value: Decimal) -> int:
    return int(value.compare(0))
