"""Things that a question names and its query takes no notice of. Each finding follows "You asked about"."""

import re
from collections.abc import Iterator

from sqlglot import exp

from core.answers.checks.usage import QueryFacts
from core.answers.periods import moving_period
from core.answers.presenting.shape import PERIOD_WORDS
from core.answers.prompting.listing import literal
from core.answers.prompting.mentions import OPERATIONS, Mention
from core.answers.wording import Wording, numbers_in
from core.sql.clauses import conditions
from core.sql.clock import is_clock
from core.words import spoken, terms

_YEAR = re.compile(r"(?<![\d.,$€£])(?:19|20)\d\d(?![\d%]|[.,]\d)")
_THRESHOLD = re.compile(
    r"\b(?:than|at least|at most|over|under|above|below|top|exceed\w*) \$?(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?|[a-z]+)\b"
    r"(?![.,:/-]\d| ?(%|percent|k\b|thousand|hundred|\w+illion|second|minute|hour|day|week|month|quarter|year))"
)
_WITHDRAWAL = re.compile(
    r"^\W*(now |and |please )?(drop|remove|ignore|forget)\b|^\W*(now|and) (for )?all\b", re.IGNORECASE
)
_CLOSING_CLAUSE = re.compile(r"\b(?:that|who|with|have|has|having)((?: [\w-]+){2,5})[?. ]*$")
_NARROWING = (exp.Case, exp.Filter, exp.Limit, exp.SetOperation, exp.Subquery)
_OF_PERIODS = terms("hourly daily weekly monthly quarterly yearly annual")


def omitted_years(usage: QueryFacts, wording: Wording) -> Iterator[int]:
    for year in dict.fromkeys(map(int, _YEAR.findall(wording.text))):
        # "After 2025" can start in 2026, and a fiscal year in the one before.
        if not any(str(near) in usage.query.display for near in (year - 1, year, year + 1)):
            yield year


def omitted_period(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    """Except "today", which often means no more than "so far"."""
    period, tree = moving_period(wording.text), usage.tree
    is_dated = any(column.kind.is_time for table in usage.tables for column in usage.dataset.tables[table].columns)
    reads_time = usage.reads_time or usage.words & PERIOD_WORDS
    if period and period != "today" and is_dated and not reads_time and not any(map(is_clock, tree.walk())):
        yield f"“{period}”, but the query looks at no date"


def omitted_numbers(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    written = numbers_in(" ".join(usage.literals))
    for match in _THRESHOLD.finditer(wording.text.lower()):
        number = max(numbers_in(match[1]), default=0)
        needs_none = _YEAR.fullmatch(match[1]) or (number == 1 and match[0].startswith(("at l", "top")))
        if number and not needs_none and not any(is_about(each, number) for each in written):
            yield f"“{match[0]}”, but the query has no such number"


def is_about(written: float, asked: float) -> bool:
    """ "At least 3" may be `> 2`, and a sum of money may be kept in cents."""
    return abs(written - asked) <= 1 or written in (asked * 100, asked / 100)


def omitted_values(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    for holders in wording.values:
        near = [each for each in holders if each.table in usage.near]
        said = terms(holders[0].value)
        if not near or any(each.column_ref in usage.places for each in near):
            continue
        value = near[0]
        is_named = value.value[1:] in wording.text and len(value.value) > 2 and not value.value.isdigit()
        is_named = is_named and not (said <= _OF_PERIODS and usage.reads_time)
        if is_named and not said & usage.words and not said <= wording.context.terms | OPERATIONS:
            yield f"{literal(value.value)}, but the query does not look at {value.table}.{value.column}"


def omitted_conditions(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    """A closing clause of words that the space does not know, beside a query that filters nothing."""
    clause = _CLOSING_CLAUSE.search(wording.text)
    if not clause or conditions(usage.tree) or usage.tree.find(*_NARROWING):
        return
    said = terms(clause[1])
    described = terms(*(usage.dataset.description(t, usage.dataset.column(t, name)) for t, name in usage.places))
    if said and said <= wording.unexplained and not said & (described | wording.context.guidance | usage.words):
        yield f"“{clause[0].strip('?. ')}”, but the query does not filter on anything"


def omitted_names(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    shows_all = any(not isinstance(star.parent, exp.Count) for star in usage.tree.find_all(exp.Star))
    for mention in () if _WITHDRAWAL.search(wording.text) else wording.mentions:
        if set(mention.words) <= wording.unspecific or _is_read(mention, usage):
            continue
        columns = sorted((p for p in mention.columns if p[0] in usage.near), key=lambda p: p[0] not in usage.tables)
        if tables := [table for table in mention.tables if table in usage.near]:
            yield f"{spoken(tables[0])}, but the query does not read that table"
        elif columns and not (shows_all and columns[0][0] in usage.tables):
            yield f"{spoken(columns[0][1])}, but the query does not use {'.'.join(columns[0])}"


def _is_read(mention: Mention, usage: QueryFacts) -> bool:
    if usage.tables.intersection(mention.tables) or usage.places.intersection(mention.columns):
        return True
    # A foreign key stands for the table and the key that it refers to.
    keys = set(filter(None, map(usage.schema.identifies, usage.places)))
    if any(key.table in mention.tables for key in keys) or keys & set(map(usage.schema.identifies, mention.columns)):
        return True
    dataset = usage.dataset
    texts = [*usage.literals, *(usage.tables if len(mention.words) == 1 else ())]
    texts += [f"{name} {dataset.description(table, dataset.column(table, name))}" for table, name in usage.places]
    return any(set(mention.words) <= terms(text) for text in texts)
