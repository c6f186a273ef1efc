"""Finds what is wrong with a space: lost tables and columns, saved SQL that fails, and examples that clash."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from core.benchmarks.same_sql import sql_identity
from core.benchmarks.truth import try_truth
from core.errors import BadInput, OverLimit, QueryError
from core.spaces.dataset import Dataset
from core.spaces.spec import Example
from core.spaces.validation import check_definition, check_example
from core.words import gist


class Level(Enum):
    """How much a finding of the check-up matters."""

    FAULT = auto()
    UNTRIED = auto()  # A limit of time or memory stopped the check, which says nothing about the SQL.
    SUGGESTION = auto()


@dataclass(frozen=True)
class CheckupFinding:
    """One thing that the check-up found. Only `detail` may quote data."""

    text: str
    level: Level = Level.FAULT
    detail: str = ""
    example: str | None = None  # The key of the verified query that it is about.


@dataclass(frozen=True)
class _SavedSql:
    """A piece of the space's SQL, and how to try it."""

    title: str
    if_it_fails: str  # Follows the title.
    try_out: Callable[[], Awaitable[None]]
    example: str | None = None


def missing_data(dataset: Dataset) -> Iterator[CheckupFinding]:
    """Find the tables and columns that the space counts on, and can no longer read."""
    for join in dataset.spec.joins:
        if any(table in dataset.tables and not dataset.column(table, column) for table, column in join.key):
            yield CheckupFinding(f"The join from {join.many} to {join.one} has lost a column.")
    for table, cause in dataset.unreadable.items():
        yield CheckupFinding(f"The table {table} cannot be read.", detail=cause)
    for note in dataset.withheld_notes():
        yield CheckupFinding(note, Level.SUGGESTION)
    for table in dataset.tables:
        accepted = set(dataset.space.accepted_columns.get(table, ()))
        present = {column.name for column in dataset.catalog[table].columns}
        for column in sorted(accepted - present):
            if (table, column) in dataset.spec.hidden_columns:
                yield CheckupFinding(f"A hidden column of {table} has disappeared.")
            else:
                yield CheckupFinding(f"The column {table}.{column} has disappeared.")


async def broken_sql(dataset: Dataset) -> AsyncIterator[CheckupFinding]:
    """Try each verified query, definition and truth, and report those that do not run."""
    for saved in _saved_sql(dataset):
        try:
            await saved.try_out()
        except (QueryError, BadInput) as error:
            yield CheckupFinding(f"{saved.title} {saved.if_it_fails}.", Level.FAULT, str(error), saved.example)
        except OverLimit as error:
            yield CheckupFinding(f"{saved.title} could not be tried.", Level.UNTRIED, str(error), saved.example)


def clashing_examples(dataset: Dataset) -> list[CheckupFinding]:
    """Find examples that ask the same with different SQL, which is a fault, and those that have the same SQL."""
    by_question = defaultdict(list)
    by_sql = defaultdict(list)
    for example in dataset.spec.examples:
        by_question[gist(example.question)].append(example)
        by_sql[sql_identity(example.sql, dataset)].append(example)

    findings = []
    for examples in by_question.values():
        if len(examples) > 1 and examples not in by_sql.values():
            findings.append(CheckupFinding(f"These examples ask the same and differ in their SQL: {_titles(examples)}"))
    for examples in by_sql.values():
        if len(examples) > 1:
            findings.append(CheckupFinding(f"These examples have the same SQL: {_titles(examples)}", Level.SUGGESTION))
    return findings


def _saved_sql(dataset: Dataset) -> Iterator[_SavedSql]:
    for example in dataset.spec.examples:
        title = f"The verified query “{example.question}”"
        try_out = partial(check_example, example, dataset)
        yield _SavedSql(title, "no longer runs, and is suspended", try_out, example.key)
    for definition in dataset.spec.definitions:
        title = f"The definition of {definition.name}"
        yield _SavedSql(title, "no longer runs", partial(check_definition, definition, dataset))
    for benchmark in dataset.spec.benchmarks:
        if benchmark.sql:
            title = f"The truth SQL of “{benchmark.question}”"
            yield _SavedSql(title, "does not run", partial(try_truth, benchmark.sql, dataset))


def _titles(examples: list[Example]) -> str:
    return " and ".join(f"“{example.question}”" for example in examples)
