"""Lines up the columns of two results, whose names and order mean nothing, and compares their rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import mul
from typing import NamedTuple

from core.benchmarks.columns import Column, Keys

_SAMPLE = 20
# Pairing look-alike columns is as hard as graph isomorphism, so the search may visit only so many cells.
_BASE_EFFORT = 2_000_000
_EFFORT_PER_CELL = 10
_EFFORT_PER_PAIR = 10


class TooAlike(Exception):
    """There are too many ways to pair the columns to try them all."""


class Pair(NamedTuple):
    truth: Column
    model: Column
    exact: bool

    @classmethod
    def of(cls, truth: Column, model: Column, round_whole: bool = False) -> "Pair":
        return cls(truth, model, truth.is_whole and model.is_whole and not round_whole)

    @property
    def may_agree(self) -> bool:
        truth, model, exact = self
        return truth.has_numbers == model.has_numbers and truth.digest(exact) == model.digest(exact)


@dataclass(frozen=True)
class Surplus:
    """The rows that one result has more often than the other."""

    count: int
    first: int  # the position of one of them, if there are any


def surpluses(pairs: Sequence[Pair]) -> tuple[Surplus, Surplus]:
    """The truth's and the model's."""
    truth, model = _keys(pairs)
    left = Counter(zip(*truth, strict=True))
    extra = []
    for at, row in enumerate(zip(*model, strict=True)):
        count = left.pop(row, 0)
        if count > 1:
            left[row] = count - 1
        elif not count:
            extra.append(at)
    first_missing = next((at for at, row in enumerate(zip(*truth, strict=True)) if row in left), 0) if left else 0
    return Surplus(left.total(), first_missing), Surplus(len(extra), min(extra, default=0))


def _keys(pairs: Sequence[Pair]) -> tuple[list[Keys], list[Keys]]:
    return [pair.truth.keys(pair.exact) for pair in pairs], [pair.model.keys(pair.exact) for pair in pairs]


def likeliest_pairs(truth: Sequence[Column], model: Sequence[Column]) -> list[Pair]:
    """The pairing that a person would try first. It leaves over only what the wider result has in excess."""
    found: dict[Column, Column] = {}
    traits: tuple[Callable[[Column], Hashable], ...] = (
        lambda column: (column.digest(column.is_whole), column.name.lower()),
        lambda column: column.digest(column.is_whole),
        lambda column: column.name.lower(),
    )
    for trait in traits:
        waiting = defaultdict(list)
        for column in reversed(_without(model, set(found.values()))):
            waiting[trait(column)].append(column)
        for column in _without(truth, set(found)):
            if alike := waiting[trait(column)]:
                found[column] = alike.pop()
    found |= _by_shared_values(_without(truth, set(found)), _without(model, set(found.values())))
    return [Pair.of(column, found[column]) for column in truth if column in found]


def _without(columns: Sequence[Column], taken: set[Column]) -> list[Column]:
    return [column for column in columns if column not in taken]


def _by_shared_values(truth: list[Column], model: list[Column]) -> dict[Column, Column]:
    if min(len(truth), len(model)) == 0 or len(truth) == len(model) == 1:
        return dict(zip(truth, model, strict=False))
    samples = {column: set(islice(column.keys(exact=False), _SAMPLE)) for column in truth}
    sampled = set().union(*samples.values())
    held = {column: sampled.intersection(column.keys(exact=False)) for column in model}
    ranked = sorted(
        ((ours, theirs) for ours in truth for theirs in model),
        key=lambda two: (-len(samples[two[0]] & held[two[1]]), two[0].has_numbers != two[1].has_numbers),
    )
    found: dict[Column, Column] = {}
    for ours, theirs in ranked:
        if ours not in found and held.pop(theirs, None) is not None:
            found[ours] = theirs
    return found


class _Step(NamedTuple):
    """Pairs made so far, and for each row of either result a hash of its cells in those pairs."""

    pairs: list[Pair]
    options: list[list[Pair]]  # for each of the truth's columns that has no partner yet
    truth_rows: Keys
    model_rows: Keys


def can_agree(guess: Sequence[Pair], round_whole: bool = False) -> bool:
    """Whether any pairing of these columns gives the same rows. They must all be of one height."""
    model = [pair.model for pair in guess]
    options = []
    # The columns that disagree come first: most often nothing suits them, and the rest need no look.
    for truth, _, _ in sorted(guess, key=lambda pair: pair.may_agree):
        options.append([pair for column in model if (pair := Pair.of(truth, column, round_whole)).may_agree])
        if not options[-1]:
            return False
    height = len(model[0].cells)
    effort = _BASE_EFFORT + _EFFORT_PER_CELL * height * len(model)
    pending = [iter([_Step([], options, [0] * height, [0] * height)])]
    while pending:
        if (step := next(pending[-1], None)) is None:
            pending.pop()
            continue
        if not step.options and _same_rows(step.pairs):
            return True
        effort -= height * len(step.options or model) + _EFFORT_PER_PAIR * sum(map(len, step.options))
        if effort < 0:
            raise TooAlike
        if step.options and all(step.options):
            pending.append(_next_steps(step))
    return False


def _same_rows(pairs: Sequence[Pair]) -> bool:
    truth, model = _keys(pairs)
    # Hashes refuse quickly, but only the rows themselves can accept.
    return _digest(*truth) == _digest(*model) and not surpluses(pairs)[0].count


def _next_steps(step: _Step) -> Iterator[_Step]:
    """Make all the pairs that have no alternative, or else each choice for the column that has fewest."""
    forced = [options[0] for options in step.options if len(options) == 1]
    for chosen in [forced] if forced else ([pair] for pair in _distinct(min(step.options, key=len))):
        paired = {column for pair in chosen for column in (pair.truth, pair.model)}
        if len(paired) < 2 * len(chosen):
            continue
        rest = [options for options in step.options if options[0].truth not in paired]
        if not rest:
            yield step._replace(pairs=step.pairs + chosen, options=[])
            continue
        truth, model = _keys(chosen)
        truth_rows, model_rows = _row_hashes(step.truth_rows, *truth), _row_hashes(step.model_rows, *model)
        rest = [[pair for pair in options if pair.model not in paired] for options in rest]
        yield _Step(step.pairs + chosen, _still_fitting(rest, truth_rows, model_rows), truth_rows, model_rows)


def _distinct(pairs: list[Pair]) -> list[Pair]:
    """Of columns that are copies of each other, trying one is enough."""
    return list({(pair.model.is_whole, tuple(pair.model.keys(pair.model.is_whole))): pair for pair in pairs}.values())


def _still_fitting(options: list[list[Pair]], truth_rows: Keys, model_rows: Keys) -> list[list[Pair]]:
    """The pairs whose columns have the same values beside the same rows."""
    digests: dict[tuple[Column, bool], int] = {}

    def digest(column: Column, exact: bool, rows: Keys) -> int:
        if (column, exact) not in digests:
            digests[column, exact] = _digest(rows, column.keys(exact))
        return digests[column, exact]

    return [
        [p for p in pairs if digest(p.truth, p.exact, truth_rows) == digest(p.model, p.exact, model_rows)]
        for pairs in options
    ]


def _digest(*columns: Keys) -> int:
    """Of the rows, in any order. A tuple's hash is close to linear, so a plain sum would miss values changing rows."""
    hashes = _row_hashes(*columns)
    return sum(map(mul, hashes, hashes))


def _row_hashes(*columns: Keys) -> list[int]:
    return list(map(hash, zip(*columns, strict=True)))
