"""Runs the checks on a query that a model wrote."""

import logging
from collections.abc import AsyncIterator, Callable

from core.answers.checks import definitions, inflation, joins, nulls, periods, ranking, structure, values, zeros
from core.answers.checks.findings import Finding
from core.answers.checks.inspection import Inspection
from core.spaces.measure_catalog import plan_of

log = logging.getLogger(__name__)

Checker = Callable[[Inspection], AsyncIterator[Finding]]

OF_VALUES: tuple[Checker, ...] = (values.absent_values, values.unmatched_patterns)
# The gravest come first, since probes may run out.
OF_SQL: tuple[Checker, ...] = (
    structure.no_table,
    inflation.join_fanouts,
    definitions.standing_filters,
    definitions.summed_balances,
    *OF_VALUES,
    periods.before_the_data,
    joins.keyless_joins,
    joins.unjoined_tables,
    joins.empty_joins,
    structure.contradictions,
    structure.idle_conditions,
    structure.counted_tests,
    structure.first_of_many,
    structure.loose_groups,
    structure.groups_of_one,
    structure.division_by_zero,
    definitions.other_dates,
    inflation.miscounts,
    inflation.totals_of_totals,
    nulls.dropped_nulls,
    nulls.null_in_list,
    zeros.hidden_zeros,
    ranking.rankings,
    periods.unfinished_rows,
    periods.unfinished_totals,
    periods.several_years,
    zeros.dropped_groups,
    joins.repeated_rows,
)


async def examine(inspection: Inspection, checkers: tuple[Checker, ...] | None = None) -> tuple[Finding, ...]:
    """All that the checks find. Code compiled a request for measures, so only its values can be wrong."""
    if checkers is None:
        checkers = OF_VALUES if plan_of(inspection.query) else OF_SQL
    findings = []
    for checker in checkers:
        try:
            findings += [finding async for finding in checker(inspection)]
        except Exception:
            # SQL has more shapes than a check foresees, and the result is at hand.
            log.exception("The check %s could not run.", checker.__name__)
    return tuple(dict.fromkeys(findings))
