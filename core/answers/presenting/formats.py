"""Writes a column's cells for people, in the same way in a sentence, a table and a chart.

Babel takes a while to import, so it is imported only once a currency is to be written.
"""

import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation, localcontext
from functools import cached_property

from core.answers.presenting.times import MONTHS, SHORT_NAME, grain_of, period_name, period_of
from core.measures.calendar import Grain, is_midnight
from core.sql.results import Cell, Heading, Kind, Purpose, Row
from core.sql.values import display, exact_text, thousands_separator

# The formats, beside currency codes and units of time.
PERCENT = "percent"  # Of a fraction: 0.25 is 25%.
PERCENT_OF_100 = "percent_of_100"  # 25 is 25%.
PERCENTS = (PERCENT, PERCENT_OF_100)
INTEGER = "integer"
ID = "id"
MONTH_OF_YEAR = "month_of_year"
QUARTER_OF_YEAR = "quarter_of_year"

NO_VALUE = "–"
LOCALE = "en_US"
USUAL_PLACES = 2
STORED_PLACES = 4  # A fraction this short is probably as someone stored it. A longer one comes from arithmetic.
MOST_PLACES = 6  # For a whole column. A cell that needs more gets them alone.
SIGNIFICANT_DIGITS = 3
COMPACT_FROM = 10_000
COMPACT_COUNTS_FROM = 1_000_000
_WHOLE_MONEY_FROM = 1000  # A sentence leaves out the cents of so much.
_ORDINARY_FROM, _ORDINARY_UNTIL = Decimal("1e-12"), Decimal("1e60")
_FLOATS_EXACT_UNTIL = 1e15
_WIDE = Context(prec=100, rounding=ROUND_HALF_UP)  # The default would round a warehouse's 38 digits.


def number(cell: Cell) -> Decimal | None:
    """A cell as a finite number, or None if it is not one. A float loses the noise in its last digits."""
    try:
        value = Decimal(f"{cell:.15g}" if isinstance(cell, float) else str(cell))
    except InvalidOperation:
        return None
    return value if value.is_finite() else None


def is_currency(format: str) -> bool:
    return re.fullmatch("[A-Z]{3}", format) is not None


def currency_symbol(unit: str) -> str:
    """What goes before an amount, such as "$". Nothing for a unit that is no currency."""
    return _money(Decimal(0), unit, 0).removesuffix("0") if is_currency(unit) else ""


def formatted_rows(columns: Sequence[Heading], rows: Sequence[Row]) -> list[list[str]]:
    """The cells of a table as text. A row's cells beyond these columns are left out."""
    formats = [ColumnFormat(column, [row[index] for row in rows]) for index, column in enumerate(columns)]
    return [[format.text(cell) for format, cell in zip(formats, row, strict=False)] for row in rows]


class ColumnFormat:
    """Writes the cells of one column. Given them all, it writes each with as many decimals as the others.

    revenue = ColumnFormat(column, cells)
    revenue.text("676294.54")            # $676,294.54
    revenue.brief(Decimal("676294.54"))  # $676K
    """

    def __init__(self, column: Heading, cells: Sequence[Cell] = ()) -> None:
        self.column = column
        self.format = column.meaning.format
        self._cells = cells

    @property
    def is_percent(self) -> bool:
        return self.format in PERCENTS

    @property
    def is_change(self) -> bool:
        return self.column.meaning.purpose in (Purpose.CHANGE, Purpose.GROWTH)

    @property
    def unit(self) -> str:
        """A percent sign, a currency code, or nothing."""
        if self.is_percent:
            return "%"
        return self.format if is_currency(self.format) else ""

    def text(self, cell: Cell) -> str:
        """A cell in a table. It is never empty, and is not escaped for any front end."""
        if cell is None:
            return NO_VALUE
        if isinstance(cell, bool):
            return "Yes" if cell else "No"
        if period := self._period(cell, short=True):
            return period
        value = number(cell) if self.column.kind.is_number else None
        if value is None or not _is_ordinary(cell, value):
            return display(cell, self.column)
        if self.format == ID:
            return exact_text(cell).removesuffix(".0")
        return self._written(self.scaled(value), self._places)

    def label(self, cell: Cell) -> str:
        """A cell as a name in a sentence, where a month is written in full."""
        return self._period(cell, short=False) or " ".join(self.text(cell).split())

    def brief(self, value: Decimal) -> str:
        """A figure in a sentence: $676K, 8,331 or 3.4%."""
        shown = self.scaled(value)
        least = COMPACT_COUNTS_FROM if self.column.kind is Kind.INTEGER and not self.unit else COMPACT_FROM
        if least <= abs(shown) < _FLOATS_EXACT_UNTIL and not self.is_percent:
            return self._signed(shown, self._compact(abs(shown)))
        if self.is_percent:
            return self._written(shown, min(1, _decimals(shown)))
        if is_currency(self.format) and _WHOLE_MONEY_FROM <= abs(shown) < least:
            return self._written(shown, 0)
        return self.in_full(value)

    def in_full(self, value: Decimal) -> str:
        """A figure in a sentence, with the digits that its table would show."""
        if value and not _ORDINARY_FROM <= abs(value) < _ORDINARY_UNTIL:
            return f"{value:.4g}"
        shown = self.scaled(value)
        if not _decimals(shown):
            return self._written(shown, 0)
        return self._written(shown, max(self._places_for([value]), USUAL_PLACES if self.is_percent else 0))

    def briefly(self, *values: Decimal) -> list[str]:
        """Several figures for one sentence. Those that differ are never written alike."""
        texts = [self.brief(value) for value in values]
        if len(set(texts)) < len(set(values)):
            return [self.in_full(value) for value in values]
        return texts

    def scaled(self, value: Decimal) -> Decimal:
        """The number that is shown: 25 for a fraction of 0.25."""
        return value.scaleb(2, _WIDE) if self.format == PERCENT else value

    # Periods

    def _period(self, cell: Cell, *, short: bool) -> str | None:
        if self.format == QUARTER_OF_YEAR and cell in (1, 2, 3, 4):
            return f"Q{int(cell)}"
        if self.format == MONTH_OF_YEAR and cell in range(1, 13):
            name = MONTHS[int(cell or 0) - 1]
            return name[:SHORT_NAME] if short else name
        grain = grain_of(self.column)
        if grain is None and not self.column.kind.is_time:
            return None
        period = period_of(cell, self.column)
        if period and grain:
            return period_name(period.start, grain, self.column, short=short)
        if period and not short and is_midnight(period.start):
            return period_name(period.start, Grain.DAY, self.column, short=False)
        return None

    # Decimals

    @cached_property
    def _places(self) -> int:
        values = [(cell, number(cell)) for cell in self._cells]
        return self._places_for([value for cell, value in values if value is not None and _is_ordinary(cell, value)])

    def _places_for(self, values: list[Decimal]) -> int:
        shown = [self.scaled(value) for value in values]
        places = self._usual_places(shown) if shown else 0
        for value in shown:
            needed = self._truthful_places(value, places)
            if needed <= MOST_PLACES:
                places = needed
        return places

    def _usual_places(self, shown: list[Decimal]) -> int:
        exact = max(map(_decimals, shown))
        largest = max(map(abs, shown))
        for_small = min(exact, SIGNIFICANT_DIGITS - 1 - largest.adjusted()) if 0 < largest < 1 else 0
        if self.format == INTEGER:
            return 0
        if self.is_percent:
            return exact if exact <= USUAL_PLACES else max(1, for_small - 1)
        if is_currency(self.format):
            from babel.numbers import get_currency_precision

            return max(get_currency_precision(self.format), for_small)
        declared = max(-int(value.as_tuple().exponent) for value in shown)
        if self.column.kind is Kind.DECIMAL and declared <= STORED_PLACES:
            return max(0, declared)
        is_computed = self.column.meaning.purpose is not None
        return max(min(exact, USUAL_PLACES if is_computed else STORED_PLACES), for_small)

    def _truthful_places(self, shown: Decimal, places: int) -> int:
        """At least `places`, and enough that a little does not read as none, nor nearly all as all."""
        misleading = [0]
        if self.is_percent:
            misleading.append(100)
        elif not self.format:
            misleading += [1, 100]
        while (rounded := _rounded(shown, places)) != shown and abs(rounded) in misleading:
            places += 1
        return places

    # Numbers

    def _written(self, shown: Decimal, places: int) -> str:
        places = self._truthful_places(shown, places)
        size = _rounded(shown, places).copy_abs()
        if is_currency(self.format):
            return self._signed(shown, _money(size, self.format, places))
        if self.is_percent:
            is_points = self.column.meaning.purpose is Purpose.CHANGE
            return self._signed(shown, f"{size:,f}{' pts' if is_points else '%'}")
        separator = "," if self.column.meaning.purpose is Purpose.MEASURE else thousands_separator(size, self.column)
        return self._signed(shown, format(size, f"{separator}f"))

    def _compact(self, size: Decimal) -> str:
        from babel.numbers import format_compact_currency, format_compact_decimal

        size = _rounded(size, SIGNIFICANT_DIGITS - 1 - size.adjusted())  # First, so that 999,999 is 1M and not 1000K.
        if is_currency(self.format):
            return _spaced(format_compact_currency(size, self.format, locale=LOCALE, fraction_digits=2))
        return format_compact_decimal(size, locale=LOCALE, fraction_digits=2)

    def _signed(self, value: Decimal, size: str) -> str:
        if value < 0:
            return f"-{size}"
        return f"+{size}" if value > 0 and self.is_change else size


def _money(size: Decimal, currency: str, places: int) -> str:
    from babel.numbers import format_currency

    pattern = f"¤#,##0.{'0' * places}".rstrip(".")
    with localcontext(_WIDE):
        return _spaced(format_currency(size, currency, pattern, LOCALE, currency_digits=False))


def _spaced(money: str) -> str:
    """Part a symbol that is a word from its number, as in "CHF 20"."""
    return re.sub(r"^([A-Za-z]+)(?=\d)", "\\1\u00a0", money)


def _is_ordinary(cell: Cell, value: Decimal) -> bool:
    """Whether a number can be written with no exponent."""
    until = _FLOATS_EXACT_UNTIL if isinstance(cell, float) else _ORDINARY_UNTIL
    least = Decimal(1).scaleb(-MOST_PLACES) if isinstance(cell, float) else _ORDINARY_FROM
    return not value or least <= abs(value) < until


def _rounded(value: Decimal, places: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), context=_WIDE)


def _decimals(value: Decimal) -> int:
    """How many decimals it takes to write a number exactly."""
    return max(0, -int(value.normalize(_WIDE).as_tuple().exponent))
