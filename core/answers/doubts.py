"""Reasons, found by code, to distrust a query that runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from core.answers.checks import counting, follow_ups, omissions, operations, structure
from core.answers.checks.additions import borrowed_measures, unasked_filters
from core.answers.checks.inflation import inflated_total
from core.answers.checks.usage import QueryFacts
from core.answers.outcome import Doubt, Request
from core.answers.presenting.shape import as_text
from core.answers.prompting.context import Context
from core.answers.prompting.prompt import RECALLED_ROWS
from core.answers.repairs.values import strays
from core.answers.wording import Wording, numbers_in
from core.errors import QueryError
from core.sql.calls import calls_listed
from core.sql.clauses import conditions, row_limit
from core.sql.grant import Checked
from core.sql.nodes import passes_rows, sources
from core.sql.results import Result

_SAME_AGAIN = re.compile(r"\b(again|refresh|rerun|repeat|sure|chart|graph|plot|csv|export)\b", re.IGNORECASE)
_OF_STRUCTURE = (
    structure.keyless_joins,
    structure.unjoined_tables,
    structure.contradictions,
    structure.groups_of_one,
    structure.idle_conditions,
    structure.one_figure_for_all,
    structure.first_of_many,
    structure.loose_groups,
    structure.groups_of_equals,
    structure.loose_alternatives,
)
_OF_ARGUMENTS = (omissions.omitted_numbers, omissions.omitted_values)
_OF_QUESTION = (
    omissions.omitted_numbers,
    omissions.omitted_values,
    omissions.omitted_names,
    omissions.omitted_conditions,
    omissions.omitted_period,
    operations.missing_negation,
    operations.missing_totals,
    operations.missing_ranking,
    operations.missing_order,
    operations.missing_intersection,
    borrowed_measures,
    counting.uncounted,
    counting.miscounted,
    counting.counted_by_trait,
    counting.absence_by_row,
)


@dataclass(frozen=True)
class Suspicion:
    code: str
    reason: str
    remedy: str = ""  # what to tell the model, when another try could remove the doubt


async def find_doubts(query: Checked, request: Request, context: Context) -> list[Suspicion]:
    dataset = context.dataset
    usage = QueryFacts(query, dataset)
    if not query.tree.find(exp.Table) and not calls_listed(query, dataset.grant):
        return [Suspicion("no-table", "This query reads no table, so its result does not come from your data.")]
    found = [Suspicion(check.__name__, reason) for check in _OF_STRUCTURE for reason in check(usage)]
    if reason := await inflated_total(usage):
        # An average may be meant to weigh by the other table's rows, and a correction would take that away.
        is_sure = not reason.startswith("avg")
        found.append(
            Suspicion(
                "join-fanout", reason, f"{reason} Aggregate each table in its own subquery before joining." * is_sure
            )
        )
    earlier = request.history[-1].outcome if request.history else None
    if earlier and earlier.sql == query.display and not _SAME_AGAIN.search(request.question):
        remedy = f"That is the previous query, unchanged. Change it as asked: {request.question}"
        return [
            *found,
            Suspicion(
                "same-query", "This is the same query as before, so it may not follow your last message.", remedy
            ),
        ]
    found += _against_question(usage, request.question, context)
    found += _against_earlier(usage, request, context)
    # "The first of those" takes its filter from the previous result.
    shown = earlier and earlier.result
    said = f"{request.all_said} {as_text(shown.columns, shown.rows[:RECALLED_ROWS]) if shown else ''}"
    for test in map(usage.show, unasked_filters(usage, Wording(said, context))):
        found.append(Suspicion("unasked-filter", f"The query keeps only {test}, which you did not ask for."))
    return list(dict.fromkeys(found))


def _against_question(usage: QueryFacts, question: str, context: Context) -> Iterator[Suspicion]:
    # What follows the first line is background, such as a definition, and need not all be used.
    asked = Wording(question.strip().partition("\n")[0], context)
    for year in omissions.omitted_years(usage, asked):
        reason = f"You asked about {year}, but the query does not name it."
        yield Suspicion("omitted-year", reason, f"The question says {year}, but the query does not filter on it.")
    # What a space's own function does cannot be seen from here, but its arguments can.
    for check in _OF_ARGUMENTS if calls_listed(usage.query, context.dataset.grant) else _OF_QUESTION:
        for gap in check(usage, asked):
            yield Suspicion(check.__name__, f"You asked about {gap}.")


def _against_earlier(usage: QueryFacts, request: Request, context: Context) -> Iterator[Suspicion]:
    earlier = request.history[-1].outcome if request.history else None
    if not earlier or not earlier.sql or not earlier.result:
        return
    try:
        before = QueryFacts(context.dataset.check(earlier.sql), context.dataset)
    except QueryError:  # The space has changed since.
        return
    asked = Wording(request.question, context)
    # These go by wording alone, so the model is not told: it would obey a false alarm too.
    for test in map(before.show, follow_ups.dropped_filters(usage, before, earlier.result, asked)):
        yield Suspicion("dropped-filter", f"The earlier query kept only {test}, and this one does not.")
    for name in follow_ups.dropped_columns(usage, before, asked):
        yield Suspicion("dropped-column", f"The earlier query showed {name}, and this one does not.")
    # A fault that the earlier query had is not cured by building on it.
    for exchange in request.history if earlier.doubts and before.tables <= usage.tables else ():
        standing = _against_question(usage, exchange.question, context)
        yield from (Suspicion(each.code, each.reason) for each in standing if each.reason in earlier.doubt_texts)


async def doubts_of_data(query: Checked, result: Result, context: Context) -> tuple[Doubt, ...]:
    """These can come and go as the data changes, so every run looks for them anew."""
    absent = dict.fromkeys([f"{stray}." async for stray in strays(query.tree, context)])
    usage = QueryFacts(query, context.dataset)
    return (
        tuple(Doubt("absent-value", text) for text in absent)
        or tuple(Doubt("found-nothing", text) for text in _doubt_of_nothing(usage, result, context))
        or tuple(Doubt("repeated-rows", text) for text in _doubt_of_repeats(usage, result))
    )


def _doubt_of_nothing(usage: QueryFacts, result: Result, context: Context) -> tuple[str, ...]:
    """A quiet day or a high threshold explains an empty result. Otherwise a mistake is the likelier cause."""
    is_dated = any(usage.schema.kinds[place].is_time for place in usage.scopes.stored_in(*conditions(usage.tree)))
    if is_dated or len(result.rows) > 1 or any(cell is not None for row in result.rows for cell in row):
        return ()
    if len(list(usage.tree.find_all(exp.Table))) > 1:
        return ("The query found nothing, which may come from the way it combines its tables.",)
    for search in usage.tree.find_all(exp.Like, exp.ILike):
        for held in (context.values.like(search.expression.name) if context.values else [])[:1]:
            return (f"The query found nothing, but {held.table}.{held.column} holds what it searched for.",)
    return ()


def _doubt_of_repeats(usage: QueryFacts, result: Result) -> tuple[str, ...]:
    """A list of customers that names each once for every order. Two customers of one name are no such case."""
    tree, scopes = usage.tree, usage.scopes
    if isinstance(tree, exp.Select) and passes_rows(tree) and len(set(result.rows)) < len(result.rows):
        shown = {table for table, _ in scopes.stored_in(*tree.expressions)}
        unshown = set(map(scopes.table_key, sources(tree))) - shown
        for (many, _), (one, _) in usage.schema.joins:
            if one in shown and many in unshown:
                return (f"Some rows are repeated, since the query lists {one} once for every matching row of {many}.",)
    return ()


def unasked_limit(query: Checked, asked: str) -> int | None:
    """A limit of one answers "which is the largest". Any other must come from the asker."""
    limit = row_limit(query)
    if limit is None or limit in numbers_in(asked) or (limit == 1 and query.tree.find(exp.Order, exp.AggFunc)):
        return None
    return limit
