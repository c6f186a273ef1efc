"""Teaches a model to write requests for measures: the form, and worked examples in the space's own names."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle

from core.answers.prompting.listing import literal
from core.measures.definitions import Catalog
from core.measures.dimensions import dimensions_for, short_name
from core.measures.formulas import Measure
from core.spaces.profile import ValueIndex
from core.sql.results import Kind

FORM = """\
A request has these lines, each at most once. Write only those that the question needs.
MEASURE: one or more of the measures below, or a ratio of two: a / b
PERIOD: yesterday, last week, this month, last 6 months, 2 quarters ago, last fiscal year, year to date, \
March 2024, Q2 of last year, 2024-01-15 to 2024-02-20 and the like. "Last N" are whole ones.
BY: dimensions, tables or columns, and day, week, month, quarter, year, fiscal_quarter or fiscal_year
WHERE: a SQL condition on columns, dimensions or filters. Code adds the joins, and each measure's own filter.
COMPARE: previous period, or a year earlier. It adds the earlier value, the change and the growth.
SHOW: share of total, share where a condition holds, running total, moving average N or moving total N
HAVING: a measure, change or growth against a number
TOP or BOTTOM: N, N by change, N by growth, or N per dimension. Ties are kept."""

Example = tuple[str, str]  # A question and its reply.


@dataclass(frozen=True)
class _Category:
    """A dimension, with two of its values if they may be shown."""

    name: str
    label: str
    values: tuple[str, ...]
    is_table: bool


def request_examples(catalog: Catalog, values: ValueIndex | None) -> list[Example]:
    """Questions and their requests. They use many of the measures, so that a model copies the form and no name."""
    dated = _dated_measures(catalog)
    if not dated:
        return [(f"What is our {each.name}?", f"MEASURE: {each.name}") for each in catalog.measures[:3]]
    central = _central_measures(catalog)
    examples = list(_over_time(dated, catalog))
    if categories := _categories(central, catalog, values):
        examples += _by_category(central, categories, catalog)
    return examples


def dialogue_example(catalog: Catalog, values: ValueIndex | None) -> list[Example]:
    """A question and its follow-ups, each of which keeps the lines that it does not change."""
    central = _central_measures(catalog)
    categories = _categories(central, catalog, values) if central else []
    if not categories:
        return []
    first, other = central[0].name, central[-1].name
    split, filtered = categories[-1], categories[0]
    period, by = "PERIOD: last 3 months", f"BY: {split.name}"
    dialogue = [
        _example(f"{first} in the last 3 months", f"MEASURE: {first}", period),
        _example(f"break that down by {split.label}", f"MEASURE: {first}", period, by),
    ]
    rest = [by]
    if filtered.values:
        rest.append(f"WHERE: {filtered.name} = {literal(filtered.values[-1])}")
        dialogue.append(_example(f"{filtered.values[-1]} alone", f"MEASURE: {first}", period, *rest))
    rest.append("BOTTOM: 2")
    dialogue.append(_example("the worst 2", f"MEASURE: {first}", period, *rest))
    if other != first:
        dialogue.append(_example(f"with {other} too", f"MEASURE: {first}, {other}", period, *rest))
    dialogue.append(_example(f"just {other}, and for yesterday", f"MEASURE: {other}", "PERIOD: yesterday", *rest))
    return dialogue


def _dated_measures(catalog: Catalog) -> list[Measure]:
    return [each for each in catalog.measures if all(aggregate.time for aggregate in each.aggregates)]


def _central_measures(catalog: Catalog) -> list[Measure]:
    """The dated measures of the fact table that has the most."""
    dated = _dated_measures(catalog)
    if not dated:
        return []
    ((fact, _),) = Counter(min(each.facts) for each in dated).most_common(1)
    return [each for each in dated if each.facts == {fact}] or dated[:1]


def _example(question: str, *lines: str) -> Example:
    return question, "\n".join(lines)


def _totals(measures: list[Measure]) -> list[str]:
    return [each.name for each in measures if each.adds_up_over_time]


def _over_time(measures: list[Measure], catalog: Catalog) -> Iterator[Example]:
    year = "fiscal year" if catalog.calendar.fiscal_year_starts != 1 else "year"
    names = cycle(reversed([each.name for each in measures if not each.is_balance] or [measures[0].name]))

    name = next(names)
    yield _example(f"{name} per day over the past 14 days", f"MEASURE: {name}", "PERIOD: last 14 days", "BY: day")
    name = next(names)
    yield _example(f"{name} in Q3 of the last {year}", f"MEASURE: {name}", f"PERIOD: Q3 of last {year}")
    name = next(names)
    yield _example(
        f"{name} so far this quarter, % up or down on the same days a year ago",
        f"MEASURE: {name}\nPERIOD: quarter to date\nCOMPARE: a year earlier",
    )
    name = next(names)
    yield _example(
        f"Com'è andato {name} per settimana nelle ultime 5 settimane?",
        f"MEASURE: {name}\nPERIOD: last 5 weeks\nBY: week",
    )
    name = next(names)
    yield _example(
        f"{name} by quarter in 2021, year over year",
        f"MEASURE: {name}\nPERIOD: 2021\nBY: quarter\nCOMPARE: a year earlier",
    )
    for name in _totals(measures)[-1:]:
        yield _example(
            f"cumulative {name} week by week this quarter",
            f"MEASURE: {name}\nPERIOD: this quarter\nBY: week\nSHOW: running total",
        )
    for name in [each.name for each in measures if each.is_balance][:1]:
        yield _example(f"Where did {name} stand at the end of last week?", f"MEASURE: {name}", "PERIOD: last week")


def _categories(measures: list[Measure], catalog: Catalog, values: ValueIndex | None) -> list[_Category]:
    """Those with known values first. A column that a measure itself filters on would make a poor example."""
    standing = [test for measure in measures for each in measure.aggregates for test in each.standing]
    filtered = {column for test in standing for column in test.columns}
    found = []
    for dimension in dimensions_for(catalog, measures[0].facts):
        column, *others = dimension.expression.columns
        if column in filtered or (not others and catalog.tables.column(column).kind is Kind.BOOLEAN):
            continue
        sample = values.samples.get(column) if values and str(column) == dimension.name else None
        shown = sorted(sample.values)[-2:] if sample and sample.complete and sample.repeats else []
        is_table = dimension.name in catalog.tables.by_key
        found.append(_Category(short_name(dimension, catalog), dimension.label, tuple(shown), is_table))
    return sorted(found, key=lambda category: len(category.values) < 2)


def _by_category(measures: list[Measure], categories: list[_Category], catalog: Catalog) -> Iterator[Example]:
    names = cycle(each.name for each in measures)
    totals = _totals(measures)
    kinds = cycle([each for each in categories if not each.is_table] or categories)
    tables = cycle([each for each in categories if each.is_table] or categories)

    name, table = next(names), next(tables)
    yield _example(
        f"The 2 {table.label} whose {name} fell most last month against the month before",
        f"MEASURE: {name}\nPERIOD: last month\nBY: {table.name}\nCOMPARE: previous period\nBOTTOM: 2 by change",
    )
    name, table = next(names), next(tables)
    yield _example(f"Our best 10 {table.label} by {name} of all time", f"MEASURE: {name}\nBY: {table.name}\nTOP: 10")
    kind = next(kinds)
    if len(kind.values) == 2:
        name = next(names)
        yield _example(
            f"{name} yesterday, leaving out {kind.values[0]}",
            f"MEASURE: {name}\nPERIOD: yesterday\nWHERE: {kind.name} <> {literal(kind.values[0])}",
        )
    if totals:
        kind, table = next(kinds), next(tables)
        yield _example(
            f"Which {table.label} had over 40 in {totals[0]} last week?",
            f"MEASURE: {totals[0]}\nPERIOD: last week\nBY: {table.name}\nHAVING: {totals[0]} > 40",
        )
        yield _example(
            f"What percentage of {totals[-1]} last week had no {kind.label}?",
            f"MEASURE: {totals[-1]}\nPERIOD: last week\nSHOW: share where {kind.name} IS NULL",
        )
        kind = next(kinds)
        yield _example(
            f"Percentage of {totals[0]} from each {kind.label} last year",
            f"MEASURE: {totals[0]}\nPERIOD: last year\nBY: {kind.name}\nSHOW: share of total",
        )
    name, divisor, kind = next(names), totals[0] if totals else None, next(kinds)
    if divisor and divisor != name:
        yield _example(
            f"{divisor} per {name} for each {kind.label} in 2021",
            f"MEASURE: {divisor} / {name}\nPERIOD: 2021\nBY: {kind.name}",
        )
    name, kind = next(names), next(kinds)
    yield _example(
        f"Sort the {kind.label} by {name} for last quarter", f"MEASURE: {name}\nPERIOD: last quarter\nBY: {kind.name}"
    )
    yield from _filtered(measures, categories, catalog)


def _filtered(measures: list[Measure], categories: list[_Category], catalog: Catalog) -> Iterator[Example]:
    """A question with a stored value, and with a defined filter if there is one."""
    measure = next((each for each in measures if each.is_count), measures[0])
    reached = set(catalog.tables.reached_from(min(measure.facts)))
    filters = [term.name for term in catalog.terms if term.is_filter and term.expression.tables <= reached]
    words, conditions = filters[:1], filters[:1]
    for category in [each for each in categories if each.values][-1:]:
        words.append(category.values[-1])
        conditions.append(f"{category.name} = {literal(category.values[-1])}")
    if conditions:
        yield _example(
            f"How {'many' if measure.is_count else 'much'} {measure.name} last week, only {' and '.join(words)}?",
            f"MEASURE: {measure.name}\nPERIOD: last week\nWHERE: {' AND '.join(conditions)}",
        )
