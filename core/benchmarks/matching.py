"""Lines up the columns of two results, whose names and order mean nothing, and finds the rows that differ."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

from core.benchmarks.columns import ComparedColumn, Keys

_SAMPLED_CELLS = 20

# What shows that two columns belong together, the surest sign first.
_SIGNS: tuple[Callable[[ComparedColumn], Hashable], ...] = (
    lambda column: (column.digest(column.has_whole_numbers), column.name.lower()),
    lambda column: column.digest(column.has_whole_numbers),
    lambda column: column.name.lower(),
)


class ColumnPair(NamedTuple):
    """A column of the truth, and the model's column that is taken to hold the same thing."""

    truth: ComparedColumn
    model: ComparedColumn
    exact: bool  # Their cells are compared without rounding.

    @classmethod
    def of(cls, truth: ComparedColumn, model: ComparedColumn, round_whole: bool = False) -> "ColumnPair":
        """Pair two columns. Whole numbers, such as ids and counts, compare exactly unless `round_whole`."""
        return cls(truth, model, truth.has_whole_numbers and model.has_whole_numbers and not round_whole)

    @property
    def may_agree(self) -> bool:
        """Whether they seem to hold the same values, in any order. Only a no is certain."""
        truth, model, exact = self
        return truth.has_numbers == model.has_numbers and truth.digest(exact) == model.digest(exact)


@dataclass(frozen=True)
class UnmatchedRows:
    """The rows that one result has more often than the other."""

    count: int
    first: int  # The position of one of them, if there are any.


def keys_of(pairs: Sequence[ColumnPair]) -> tuple[list[Keys], list[Keys]]:
    """The keys of the truth's columns, and those of the model's."""
    return [pair.truth.keys(pair.exact) for pair in pairs], [pair.model.keys(pair.exact) for pair in pairs]


def unmatched_rows(pairs: Sequence[ColumnPair]) -> tuple[UnmatchedRows, UnmatchedRows]:
    """Find the truth's rows that the model lacks, and the model's rows that the truth lacks."""
    truth, model = keys_of(pairs)
    missing = Counter(zip(*truth, strict=True))
    extra_positions = []
    for position, row in enumerate(zip(*model, strict=True)):
        count = missing.pop(row, 0)
        if count > 1:
            missing[row] = count - 1
        elif count == 0:
            extra_positions.append(position)

    first_missing = 0
    if missing:
        first_missing = next((at for at, row in enumerate(zip(*truth, strict=True)) if row in missing), 0)
    first_extra = min(extra_positions, default=0)
    return UnmatchedRows(missing.total(), first_missing), UnmatchedRows(len(extra_positions), first_extra)


def likeliest_pairs(truth: Sequence[ComparedColumn], model: Sequence[ComparedColumn]) -> list[ColumnPair]:
    """Pair the columns as a person would try first: by their values, then their names, then any shared values.

    Only the columns that the wider result has in excess are left without a partner.
    """
    partners: dict[ComparedColumn, ComparedColumn] = {}  # The model's column for each of the truth's.
    for sign_of in _SIGNS:
        free_by_sign = defaultdict(list)
        for column in reversed(_without(model, set(partners.values()))):
            free_by_sign[sign_of(column)].append(column)
        for column in _without(truth, set(partners)):
            if alike := free_by_sign[sign_of(column)]:
                partners[column] = alike.pop()
    partners |= _pair_by_shared_values(_without(truth, set(partners)), _without(model, set(partners.values())))
    return [ColumnPair.of(column, partners[column]) for column in truth if column in partners]


def _without(columns: Sequence[ComparedColumn], taken: set[ComparedColumn]) -> list[ComparedColumn]:
    return [column for column in columns if column not in taken]


def _pair_by_shared_values(
    truth: list[ComparedColumn], model: list[ComparedColumn]
) -> dict[ComparedColumn, ComparedColumn]:
    """Pair the columns that share most values first, and else numbers with numbers."""
    if not truth or not model or len(truth) == len(model) == 1:
        return dict(zip(truth, model, strict=False))
    samples = {column: set(islice(column.keys(exact=False), _SAMPLED_CELLS)) for column in truth}
    all_sampled = set().union(*samples.values())
    held = {column: all_sampled.intersection(column.keys(exact=False)) for column in model}

    def best_first(candidate: tuple[ComparedColumn, ComparedColumn]) -> tuple[int, bool]:
        truth_column, model_column = candidate
        shared = samples[truth_column] & held[model_column]
        return -len(shared), truth_column.has_numbers != model_column.has_numbers

    partners: dict[ComparedColumn, ComparedColumn] = {}
    free = set(model)
    for truth_column, model_column in sorted(product(truth, model), key=best_first):
        if truth_column not in partners and model_column in free:
            partners[truth_column] = model_column
            free.remove(model_column)
    return partners
