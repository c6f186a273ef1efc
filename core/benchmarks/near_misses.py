"""Tells whether a result that is not graded good differs from the truth only in rounding, or in extra columns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from itertools import islice, product

from core.benchmarks.columns import ComparedColumn, Keys, columns_of
from core.benchmarks.grades import NearMiss
from core.benchmarks.matching import ColumnPair
from core.sql.results import Result

MOST_CELLS = 100_000
MOST_PAIRINGS = 200
LEAST_DIGITS = 2  # 3.8 is 3.8387 rounded, but 4 could be anything.
_NOISELESS_DIGITS = 12  # of a float
_HALF_UP = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)

Numbers = list[Decimal | None]


@dataclass(frozen=True)
class _Agreement:
    """A column of the model's that holds the same values as one of the truth's, in some order."""

    position: int  # in the model's result
    truth_keys: Keys
    model_keys: Keys
    is_rounded: bool


def near_misses(truth: Result, model: Result) -> frozenset[NearMiss]:
    """The ways in which two results differ, if they hold the same rows apart from those. Otherwise it is empty."""
    if truth.truncated or model.truncated or not truth.rows or len(truth.rows) != len(model.rows):
        return frozenset()
    if len(model.rows) * len(model.columns) * len(truth.columns) > MOST_CELLS:
        return frozenset()
    model_columns = columns_of(model)
    choices = [
        sorted(_agreements(column, model_columns), key=lambda each: each.is_rounded) for column in columns_of(truth)
    ]
    for pairing in islice(product(*choices), MOST_PAIRINGS):
        if len({each.position for each in pairing}) == len(pairing) and _rows_agree(pairing):
            found = set()
            if any(each.is_rounded for each in pairing):
                found.add(NearMiss.ROUNDING)
            if len(model.columns) > len(truth.columns):
                found.add(NearMiss.EXTRA_COLUMNS)
            return frozenset(found)
    return frozenset()


def _rows_agree(pairing: tuple[_Agreement, ...]) -> bool:
    truth_rows = zip(*(each.truth_keys for each in pairing), strict=True)
    model_rows = zip(*(each.model_keys for each in pairing), strict=True)
    return Counter(truth_rows) == Counter(model_rows)


def _agreements(truth: ComparedColumn, model_columns: list[ComparedColumn]) -> Iterator[_Agreement]:
    for model in model_columns:
        pair = ColumnPair.of(truth, model)
        if pair.may_agree:
            yield _Agreement(model.position, truth.keys(pair.exact), model.keys(pair.exact), is_rounded=False)
        elif truth.kind.is_number and model.kind.is_number and not pair.exact:
            truth_numbers, model_numbers = _numbers(truth), _numbers(model)
            places = min(_places(truth_numbers), _places(model_numbers))
            truth_keys, model_keys = _rounded(truth_numbers, places), _rounded(model_numbers, places)
            if Counter(truth_keys) == Counter(model_keys) and _digits(model_keys, places) >= LEAST_DIGITS:
                yield _Agreement(model.position, truth_keys, model_keys, is_rounded=True)


def _numbers(column: ComparedColumn) -> Numbers:
    """A column's cells as decimals. A float's last digits are noise, so 0.1 + 0.2 is 0.3."""
    numbers: Numbers = []
    for cell in column.cells:
        if isinstance(cell, float):
            numbers.append(Decimal(f"{cell:.{_NOISELESS_DIGITS}g}"))
        else:
            numbers.append(None if cell is None else Decimal(cell))
    return numbers


def _places(numbers: Numbers) -> int:
    """How many places after the point a column's numbers have, at most."""
    exponents = [int(number.as_tuple().exponent) for number in numbers if number is not None and number.is_finite()]
    return -min([0, *exponents])


def _rounded(numbers: Numbers, places: int) -> Numbers:
    unit = Decimal(1).scaleb(-places)
    return [_HALF_UP.quantize(each, unit) if each is not None and each.is_finite() else each for each in numbers]


def _digits(numbers: Numbers, places: int) -> int:
    """How many significant digits the largest of some rounded numbers has."""
    return max((number.adjusted() + 1 + places for number in numbers if number and number.is_finite()), default=0)
