"""Repairs in code, for mistakes that have exactly one reading. What they write passes the guard like any SQL."""

from dataclasses import dataclass

from core.answers.repairs import clauses, joins, names, padding, subqueries, swaps
from core.answers.repairs.nodes import Guess
from core.answers.repairs.values import mend_values
from core.answers.wording import Wording
from core.sql.guard import parse

# Each changes the tree, and yields a note for the asker when it changes the meaning.
FOR_FAILURES = (
    names.mend_tables,
    swaps.mend_swap,
    names.mend_columns,
    joins.mend_joins,
    names.mend_ambiguity,
    clauses.mend_partial_grouping,
)
FOR_ALL = (
    joins.mend_joins,
    joins.mend_absence,
    clauses.mend_chains,
    clauses.mend_single_values,
    subqueries.mend_memberships,
    subqueries.mend_correlation,
    clauses.mend_grouping,
    clauses.mend_counted_tests,
    clauses.mend_repeats,
    clauses.mend_division,
    clauses.mend_last_day,
    padding.mend_patterns,
    padding.mend_padding,
)


@dataclass(frozen=True)
class Mended:
    sql: str
    notes: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()


async def mend(sql: str, wording: Wording, *, failed: bool) -> Mended:
    """Names are touched only once the warehouse has refused them, since it knows its dialect better than we do."""
    dialect = wording.schema.grant.dialect
    tree = parse(sql, dialect)
    written = tree.sql(dialect)
    notes = [note for repair in FOR_FAILURES * failed + FOR_ALL for note in repair(tree, wording)]
    notes += await mend_values(tree, wording)
    mended = tree.sql(dialect)
    guesses = tuple(str(note) for note in notes if isinstance(note, Guess))
    sure = tuple(note for note in dict.fromkeys(notes) if note not in guesses)
    return Mended(sql if mended == written else mended, sure, guesses)
