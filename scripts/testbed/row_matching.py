"""Tells whether an answer's rows are those of a gold query, apart from how they are presented."""

import re
from collections import Counter
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

STRICT_DIGITS = 4  # Of a fraction, in the published sets.
NOISELESS_DIGITS = 10
FEWEST_DIGITS = 3  # That a rounded figure must keep.
MOST_PLACES = 6
MOST_EXTRA_COLUMNS = 4
LARGEST_FRACTION = 10  # That may be shown as a percentage.
MOST_PAIRINGS = 50


def same_rows(rows, gold, is_lenient):
    """Whether two results have the same rows in any order, under some order of the columns.

    A lenient match also allows a few more columns, rounding, percentages for fractions, and "2026-03" for a month.
    """
    if not rows or not gold or len(rows) != len(gold):
        return False
    if not 0 <= len(rows[0]) - len(gold[0]) <= (MOST_EXTRA_COLUMNS if is_lenient else 0):
        return False
    columns = _columns(rows, is_lenient)
    pairings = [{}]  # Each from the places of some columns to the forms of the gold ones that they hold.
    for wanted in _columns(gold, is_lenient):
        forms = _presentations(wanted) if is_lenient else [wanted]
        fits = [(at, form) for at, cells in enumerate(columns) for form in forms if Counter(cells) == Counter(form)]
        longer = (pairing | {at: form} for pairing in pairings for at, form in fits if at not in pairing)
        pairings = [pairing for pairing in longer if _rows_agree(pairing, columns)][:MOST_PAIRINGS]
    return bool(pairings)


def _rows_agree(pairing, columns):
    given = zip(*(columns[at] for at in pairing), strict=True)
    return Counter(given) == Counter(zip(*pairing.values(), strict=True))


def _columns(rows, is_lenient):
    return [tuple(_comparable(cell, is_lenient) for cell in cells) for cells in zip(*rows, strict=True)]


def _comparable(cell, is_lenient):
    if isinstance(cell, float | Decimal):
        digits = NOISELESS_DIGITS if is_lenient else STRICT_DIGITS
        return Decimal(f"{cell:.{digits}g}" if cell % 1 else cell)
    if is_lenient and isinstance(cell, str) and re.fullmatch(r"\d{4}-\d\d", cell):
        return f"{cell}-01"
    return re.sub(r" 00:00:00(\+00:00)?$", "", str(cell)) if isinstance(cell, date | list | dict) else cell


def _presentations(column):
    """The fair ways to show a gold column: 0.12345 may be 12.345, 0.123 or 12.3, but not 0.12."""
    numbers = [cell for cell in column if cell is not None]
    if not all(isinstance(cell, Decimal) and cell.is_finite() for cell in numbers):
        return [column]
    scales = [column]
    if all(abs(cell) < LARGEST_FRACTION for cell in numbers):
        scales.append(tuple(cell and cell * 100 for cell in column))
    forms = list(scales)
    for scaled in scales:
        largest = max((abs(cell) for cell in scaled if cell), default=Decimal(0))
        for places in range(max(0, FEWEST_DIGITS - 1 - largest.adjusted()), MOST_PLACES + 1):
            unit = Decimal(1).scaleb(-places)
            forms.append(tuple(cell and cell.quantize(unit, ROUND_HALF_UP) for cell in scaled))
    return list(dict.fromkeys(forms))
