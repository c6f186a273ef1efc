"""Searches for a pairing of columns under which two results have the same rows.

Two columns of flags may hold the same values, so only the rest of each row tells which is which. The search goes
depth first: it chooses a pair, drops the options that no longer fit, and goes back when a column has none left.
"""

from collections.abc import Iterator, Sequence
from operator import mul
from typing import NamedTuple

from core.benchmarks.columns import ComparedColumn, Keys
from core.benchmarks.matching import ColumnPair, keys_of, unmatched_rows

# Pairing look-alike columns is as hard as graph isomorphism, so the search may visit only so many cells.
_BASE_EFFORT = 2_000_000
_EFFORT_PER_CELL = 10
_EFFORT_PER_PAIR = 10

Options = list[ColumnPair]  # The pairs that one column of the truth could still be in.


class ColumnsTooAlike(Exception):
    """There are too many ways to pair the columns to try them all."""


class _PartialPairing(NamedTuple):
    """The pairs chosen so far, and for each row of either result a hash of its cells in those pairs."""

    pairs: list[ColumnPair]
    undecided: list[Options]  # For each of the truth's columns that has no partner yet.
    truth_rows: Keys
    model_rows: Keys


def some_pairing_agrees(guess: Sequence[ColumnPair], round_whole: bool = False) -> bool:
    """Whether any pairing of these columns gives the same rows. They must all have the same number of rows."""
    model_columns = [pair.model for pair in guess]
    undecided = []
    # The columns that disagree come first: most often nothing suits them, and the rest need no look.
    for guessed in sorted(guess, key=lambda pair: pair.may_agree):
        candidates = (ColumnPair.of(guessed.truth, column, round_whole) for column in model_columns)
        options = [pair for pair in candidates if pair.may_agree]
        if not options:
            return False
        undecided.append(options)
    return _search(undecided, height=len(model_columns[0].cells))


def _search(undecided: list[Options], height: int) -> bool:
    width = len(undecided)
    effort_left = _BASE_EFFORT + _EFFORT_PER_CELL * height * width
    start = _PartialPairing([], undecided, [0] * height, [0] * height)
    stack = [iter([start])]
    while stack:
        pairing = next(stack[-1], None)
        if pairing is None:
            stack.pop()
            continue
        if not pairing.undecided and _have_same_rows(pairing.pairs):
            return True
        columns_read = len(pairing.undecided) or width
        options_tried = sum(map(len, pairing.undecided))
        effort_left -= height * columns_read + _EFFORT_PER_PAIR * options_tried
        if effort_left < 0:
            raise ColumnsTooAlike
        if pairing.undecided and all(pairing.undecided):
            stack.append(_extensions(pairing))
    return False


def _have_same_rows(pairs: Sequence[ColumnPair]) -> bool:
    truth, model = keys_of(pairs)
    if _digest_of_rows(*truth) != _digest_of_rows(*model):
        return False
    # Hashes refuse quickly, but only the rows themselves can accept.
    missing, _ = unmatched_rows(pairs)
    return missing.count == 0


def _extensions(pairing: _PartialPairing) -> Iterator[_PartialPairing]:
    """Yield each way to take a pairing one step further."""
    for chosen in _next_choices(pairing.undecided):
        taken = {column for pair in chosen for column in (pair.truth, pair.model)}
        if len(taken) < 2 * len(chosen):  # Two of the truth's columns need the same partner.
            continue
        pairs = pairing.pairs + chosen
        undecided = [options for options in pairing.undecided if options[0].truth not in taken]
        if not undecided:
            yield pairing._replace(pairs=pairs, undecided=[])
            continue
        truth, model = keys_of(chosen)
        truth_rows = _row_hashes(pairing.truth_rows, *truth)
        model_rows = _row_hashes(pairing.model_rows, *model)
        undecided = [[pair for pair in options if pair.model not in taken] for options in undecided]
        yield _PartialPairing(pairs, _still_fitting(undecided, truth_rows, model_rows), truth_rows, model_rows)


def _next_choices(undecided: list[Options]) -> list[list[ColumnPair]]:
    """All the pairs that have no alternative, as one choice. Or else each option of the column that has fewest."""
    forced = [pair for options in undecided if len(options) == 1 for pair in options]
    if forced:
        return [forced]
    return [[pair] for pair in _without_copies(min(undecided, key=len))]


def _without_copies(options: Options) -> Options:
    """Keep one of the model's columns that are copies of each other, since trying one is enough."""
    by_content = {}
    for pair in options:
        exact = pair.model.has_whole_numbers
        by_content[exact, tuple(pair.model.keys(exact))] = pair
    return list(by_content.values())


def _still_fitting(undecided: list[Options], truth_rows: Keys, model_rows: Keys) -> list[Options]:
    """Keep the pairs whose columns have the same values beside the same rows."""
    digests: dict[tuple[ComparedColumn, bool], int] = {}

    def digest(column: ComparedColumn, exact: bool, rows: Keys) -> int:
        if (column, exact) not in digests:
            digests[column, exact] = _digest_of_rows(rows, column.keys(exact))
        return digests[column, exact]

    def fits(pair: ColumnPair) -> bool:
        return digest(pair.truth, pair.exact, truth_rows) == digest(pair.model, pair.exact, model_rows)

    return [list(filter(fits, options)) for options in undecided]


def _digest_of_rows(*columns: Keys) -> int:
    """Hash the rows, in any order.

    It sums squares: a tuple's hash is close to linear, so a plain sum would miss values that change rows.
    """
    hashes = _row_hashes(*columns)
    return sum(map(mul, hashes, hashes))


def _row_hashes(*columns: Keys) -> list[int]:
    return list(map(hash, zip(*columns, strict=True)))
