"""Finds the definitions and saved queries that a change to a space would break."""

from collections.abc import Iterator
from dataclasses import dataclass

from core.errors import QueryError
from core.measures.definitions import Term
from core.measures.inline import may_use_measures
from core.measures.request import MeasureRequest, is_request
from core.spaces.dataset import Dataset
from core.spaces.spec import SpaceSpec


@dataclass(frozen=True)
class Dependent:
    """A definition or a saved query that may rest on definitions."""

    title: str  # Such as "the definition of net revenue".
    sql: str
    defines: str = ""  # Its name, if it is a definition.

    @property
    def names_measures(self) -> bool:
        return is_request(self.sql) or may_use_measures(self.sql)

    def written_out(self, dataset: Dataset) -> str:
        """Its plain SQL in this dataset. Raises QueryError if it has none."""
        if not self.defines:
            return dataset.written_out(self.sql)
        found = dataset.measures.find(self.defines)
        if isinstance(found, Term):
            return found.expression.sql
        return dataset.written_out(str(MeasureRequest((self.defines,))))


@dataclass(frozen=True)
class Breakage:
    """What would no longer work, and why."""

    title: str
    cause: str


def dependents(before: SpaceSpec, after: SpaceSpec) -> list[Dependent]:
    """What a change leaves as it is, but could break."""
    untouched = set(_all_in(after))
    found = [each for each in _all_in(before) if each in untouched]
    if before.definitions != after.definitions:
        # Any definition may name a filter or a dimension.
        return [each for each in found if each.defines or each.names_measures]
    if (before.joins, before.tables) != (after.joins, after.tables):
        return [each for each in found if each.names_measures]
    return []


def breakages(candidates: list[Dependent], before: Dataset, after: Dataset) -> list[Breakage]:
    """Those that compile before a change and not after it, or that a removal would give another meaning."""
    is_removal = len(after.spec.definitions) < len(before.spec.definitions)
    found = []
    for each in candidates:
        try:
            was = each.written_out(before)
        except QueryError:
            continue  # It is broken already, which must not stand in the way of mending the space.
        try:
            if each.written_out(after) != was and is_removal:
                found.append(Breakage(each.title, "The name would stand for something else."))
        except QueryError as error:
            found.append(Breakage(each.title, str(error)))
    return found


def _all_in(spec: SpaceSpec) -> Iterator[Dependent]:
    for definition in spec.definitions:
        yield Dependent(f"the definition of {definition.name}", definition.sql, definition.name)
    for example in spec.examples:
        yield Dependent(f"the example “{example.question}”", example.sql)
    for benchmark in spec.benchmarks:
        yield Dependent(f"the benchmark “{benchmark.question}”", benchmark.sql)
