"""Reads a question that is made only of measures, dimensions, stored values and a period. No model is needed.

    revenue by region last month        top 5 products by units sold in 2026
    how many web orders yesterday       monthly refund rate for the North, this year vs last year

It parses whole or not at all: one word that is unknown, or that could mean two things, leaves it to the model.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TypeVar

from sqlglot import exp

from core.errors import QueryRefused
from core.measures.calendar import Grain
from core.measures.compiler import compile_request
from core.measures.definitions import Catalog, Term
from core.measures.dimensions import Dimension, column_label, find_dimension, grain_named
from core.measures.expressions import name_key
from core.measures.formulas import Measure
from core.measures.periods import Period, find_period
from core.measures.request import Comparison, MeasureRequest, Ranking
from core.spaces.profile import ValueIndex
from core.sql.schema import ColumnRef

T = TypeVar("T")

MOST_WORDS = 30
LONGEST_NAME = 8  # words
_WORD = re.compile(r"\d[\d-]*\d|[^\W_]+(?:['’][^\W_]+)?|&")
_ONLY_WORDS = re.compile(r"(?:[\w\s,.?!'’&]|(?<=\w)-(?=\w))+")
_OPENINGS = ("what's", "what’s", "whats", "what is", "what was", "what are", "what were")
_SHOW = ("show me", "show", "give me")
_VERBS = ("did we have", "do we have", "did we get", "did we make", "have we had", "were there", "are there", "please")
_BY = ("broken down by", "split by", "for each", "in each", "by")
_PREPOSITIONS = ("in", "for", "during", "over")
_AGAINST = ("vs", "versus", "against", "compared to", "compared with")
_EXCLUDING = ("excluding", "excl", "except", "without")
_YEAR_BEFORE = ("a year before", "a year ago", "a year earlier", "the year before", "the same period last year")
# "The last year" may end today, and "in 6 months" or "for 3 days" may lie ahead.
_UNIT = "(day|week|month|quarter|year)"
_VAGUE_PERIOD = re.compile(rf"\bthe last {_UNIT}$|^(in|for) (the )?(?!last )\w+ {_UNIT}s$")
_ADVERBS = ("daily", "weekly", "monthly", "quarterly", "yearly", "annual")


class _NotPlain(Exception):
    """The question holds something that only a model can read."""


def read_plain_question(
    question: str, catalog: Catalog, values: ValueIndex | None, today: date
) -> MeasureRequest | None:
    """The request that a question surely stands for, or None."""
    words = _WORD.findall(question.lower())
    if not catalog.measures or not _ONLY_WORDS.fullmatch(question) or len(words) > MOST_WORDS:
        return None
    try:
        request = _Parser(words, catalog, values, today).parse()
        return compile_request(request, catalog, today).plan.request
    except (_NotPlain, QueryRefused):
        return None


def names_a_measure(question: str, catalog: Catalog) -> bool:
    """A quick test for whether a question could be plain, before anything waits for the stored values."""
    asked = f" {name_key(question)} "
    spellings = (word for measure in catalog.measures if measure.definition for word in _spellings(measure))
    return any(f" {name_key(word)} " in asked for word in spellings)


def _spellings(measure: Measure) -> tuple[str, ...]:
    return (measure.name, *measure.definition.synonyms) if measure.definition else ()


@dataclass
class _Parser:
    """Takes the words from left to right. Each `_take` method consumes what it recognises, or nothing."""

    words: list[str]
    catalog: Catalog
    values: ValueIndex | None
    today: date
    at: int = 0
    measures: list[Measure] = field(default_factory=list)
    request: MeasureRequest = field(default_factory=lambda: MeasureRequest(()))
    # What can be settled only once the measures, or the period, are known.
    by: list[str] = field(default_factory=list)
    not_by_rows: list[str] = field(default_factory=list)
    named_values: list[tuple[str, bool]] = field(default_factory=list)  # Each with whether it is excluded.
    against: str = ""
    named_tables: list[str] = field(default_factory=list)  # Those whose names stood for measures, as "orders" may.

    def parse(self) -> MeasureRequest:
        wants_count = self._take("how many", "number of")
        wants_amount = not wants_count and self._take("how much")
        wants_showing = not wants_count and not wants_amount and self._take(*_SHOW)
        if not wants_count and not wants_amount:
            self._take(*_OPENINGS)
        self._take("our", "the")
        wants_total = self._take("total")
        steps = (self._ranking, self._breakdown, self._comparison, self._exclusion, self._period_or_name, self._verb)
        while self.at < len(self.words):
            if not any(step() for step in steps):
                raise _NotPlain

        if not self.measures:
            raise _NotPlain
        for measure in self.measures:
            is_count = measure.is_count or measure.format == "integer"
            if (wants_count and not is_count) or (wants_amount and is_count):
                raise _NotPlain  # "How many sales" is not the revenue.
            if wants_total and not (measure.adds_up or is_count):
                raise _NotPlain
        if wants_showing and self.named_tables and not (wants_total or self.by or self.against):
            raise _NotPlain  # "Show me orders" asks for the rows.
        if self.request.period or any(map(grain_named, self.by)):
            self._require_one_way_to_date()
        facts = {fact for measure in self.measures for fact in measure.facts}
        return replace(
            self.request,
            by=tuple(self._group(name, facts) for name in self.by),
            where=(*self.request.where, *self._conditions(facts)),
            compare=self._compare() if self.against else self.request.compare,
        )

    # Words

    def _take(self, *phrases: str) -> bool:
        for phrase in phrases:
            wanted = phrase.split()
            if self.words[self.at : self.at + len(wanted)] == wanted:
                self.at += len(wanted)
                return True
        return False

    def _longest(self, read: Callable[[str], T | None]) -> tuple[T, int] | None:
        """What the longest run of words from here is read as, and where that run ends."""
        for end in range(min(len(self.words), self.at + LONGEST_NAME), self.at, -1):
            if found := read(" ".join(self.words[self.at : end])):
                return found, end
        return None

    def _take_longest(self, read: Callable[[str], T | None]) -> T | None:
        """Move past the longest run of words that `read` knows, and return what it is read as."""
        match = self._longest(read)
        if match is None:
            return None
        found, self.at = match
        return found

    def _take_measure(self) -> Measure | None:
        start = self.at
        measure = self._take_longest(self._as_measure)
        if measure:
            self.named_tables += [table.key for table in self.catalog.tables.called(self._taken_since(start))]
        return measure

    def _require_measure(self) -> Measure:
        self._take("the")
        measure = self._take_measure()
        if measure is None:
            raise _NotPlain
        return measure

    def _taken_since(self, start: int) -> str:
        return " ".join(self.words[start : self.at])

    def _require(self, read: Callable[[str], T | None]) -> T:
        self._take("the")
        found = self._take_longest(read)
        if found is None:
            raise _NotPlain
        return found

    # What a run of words can be

    def _as_measure(self, phrase: str) -> Measure | None:
        found = self.catalog.find(phrase)
        return found if isinstance(found, Measure) else None

    def _as_filter(self, phrase: str) -> Term | None:
        found = self.catalog.find(phrase)
        return found if isinstance(found, Term) and found.is_filter else None

    def _as_period(self, phrase: str) -> str | None:
        period = self._period_of(phrase)
        is_period = period is not None and (not period.span.is_all_time or phrase in ("all time", "ever"))
        return phrase if is_period else None

    def _as_group(self, phrase: str) -> str | None:
        is_name = (
            grain_named(phrase) or self.catalog.columns.called(phrase) or isinstance(self.catalog.find(phrase), Term)
        )
        return phrase if is_name or self.catalog.tables.called(phrase) else None

    def _as_value(self, phrase: str) -> str | None:
        return phrase if self.values and self.values.like(phrase) else None

    def _period_of(self, phrase: str) -> Period | None:
        return find_period(phrase, self.catalog.calendar, self.today)

    # The parts of a question

    def _verb(self) -> bool:
        return bool(self.measures) and self._take(*_VERBS)

    def _ranking(self) -> bool:
        """Take "top 5 products by revenue"."""
        lowest = self.words[self.at] == "bottom"
        count = " ".join(self.words[self.at + 1 : self.at + 2])
        if not count.isdecimal() or self.measures or not self._take("top", "bottom"):
            return False
        self.at += 1
        self.by.append(self._require(self._as_group))
        if not self._take("by") or not int(count):
            raise _NotPlain
        self._add_measures(self._require_measure())
        self.request = replace(self.request, ranking=Ranking(int(count), lowest))
        return True

    def _breakdown(self) -> bool:
        """Take "by region and month", "per week" or "monthly"."""
        if self.words[self.at] in _ADVERBS and not self._longest(self._as_measure):
            self.by.append(self.words[self.at])
            self.at += 1
            return True
        is_per = self._take("per")
        if not is_per and not self._take(*_BY):
            return False
        if self.request.ranking:
            raise _NotPlain  # The top five of each month, or the months of the top five?
        names = [self._require(self._as_group)]
        while self._take("and by", "and"):
            names.append(self._require(self._as_group))
        self.by += names
        if is_per:
            self.not_by_rows += names
        return True

    def _comparison(self) -> bool:
        """Take "vs last year", "against the month before" or "yoy"."""
        if self._take("yoy", "year over year", "year on year"):
            self._set_comparison("a year before")
            return True
        if not self._take(*_AGAINST):
            return False
        start = self.at
        units = [f"{the}{grain.spoken} before" for grain in Grain for the in ("the ", "")]
        if not self._take(*_YEAR_BEFORE, *units):
            self._require(self._as_period)
        self._set_comparison(self._taken_since(start))
        return True

    def _set_comparison(self, against: str) -> None:
        if self.against:
            raise _NotPlain
        self.against = against

    def _exclusion(self) -> bool:
        """Take "excluding web and phone"."""
        if not self._take(*_EXCLUDING):
            return False
        self.named_values.append((self._require(self._as_value), True))
        while self._take("and"):
            self.named_values.append((self._require(self._as_value), True))
        if any([self._longest(self._as_measure), self._longest(self._as_value)]):
            raise _NotPlain  # It is not clear how far the exclusion reaches.
        return True

    def _period_or_name(self) -> bool:
        """A period, a measure, a filter or a stored value, whichever takes the most words."""
        start = self.at
        has_preposition = self._take(*_PREPOSITIONS)
        self._take("the")
        name_start = self.at
        period, measure = self._longest(self._as_period), self._longest(self._as_measure)
        named, value = self._longest(self._as_filter), self._longest(self._as_value)
        end = max((match[1] for match in (period, measure, named, value) if match), default=None)
        if end is None:
            self.at = start
            return False
        self.at = end
        if period and period[1] == end:
            could_be_amount = period[0].isdecimal() and (self.words[start] == "over" or not self.measures)
            if self.request.period or could_be_amount or _VAGUE_PERIOD.search(self._taken_since(start)):
                raise _NotPlain
            self.request = replace(self.request, period=period[0])
        elif measure and measure[1] == end:
            if has_preposition or self.measures:
                raise _NotPlain
            self.at = name_start
            self._add_measures(self._require_measure())
        elif named and named[1] == end:
            condition = self.catalog.tables.name_sql(named[0].name)
            self.request = replace(self.request, where=(*self.request.where, condition))
        elif value:
            self.named_values.append((value[0], False))
            self._skip_column_name(value[0])
        return True

    def _add_measures(self, first: Measure) -> None:
        """Take "revenue", "revenue and orders" or "revenue per order"."""
        self.measures.append(first)
        names = [first.name]
        start = self.at
        if self._take("per") and (divisor := self._take_measure()):
            self.measures.append(divisor)
            names = [f'"{first.name}" / "{divisor.name}"']
        else:
            self.at = start
            while self._take("and", "&"):
                self.measures.append(self._require_measure())
                names.append(self.measures[-1].name)
        self.request = replace(self.request, measures=tuple(names))

    def _skip_column_name(self, value: str) -> None:
        """Take the "region" of "the North region"."""
        assert self.values
        self._take(*(column_label(stored.column_ref, self.catalog) for stored in self.values.like(value)))

    # Settling what was read

    def _require_one_way_to_date(self) -> None:
        """Leave "customers last month" to the model: they may be those who signed up then, or those who bought.

        The same goes for "revenue per customer". Orders are different, since a measure sums their amounts.
        """
        aggregates = [each for measure in self.catalog.measures for each in measure.aggregates]
        asked_facts = {fact for measure in self.measures for fact in measure.facts}
        counted_once = {each.fact for each in aggregates if each.is_count and each.is_distinct}
        for table in self.named_tables:
            is_summed = any(each.fact == table and each.function == "sum" for each in aggregates)
            if not is_summed and (asked_facts | counted_once) & set(self.catalog.tables.children(table)):
                raise _NotPlain

    def _group(self, name: str, facts: set[str]) -> str:
        if grain := grain_named(name):
            return grain
        dimension: Dimension = find_dimension(name, self.catalog, facts)
        (column, *others) = dimension.expression.columns
        is_amount = not others and self.catalog.tables.column(column).kind.is_number and not self.catalog.find(name)
        is_rows = dimension.name in self.catalog.tables.by_key
        if (name in self.not_by_rows and is_rows) or (is_amount and not is_rows):
            raise _NotPlain  # "Revenue per customer" may be an average, and "orders by amount" a list.
        return dimension.name

    def _conditions(self, facts: set[str]) -> list[str]:
        conditions = []
        wanted: set[ColumnRef] = set()
        for phrase, is_excluded in self.named_values:
            assert self.values
            tables = self.catalog.tables
            holders = [each for each in self.values.like(phrase) if all(tables.reaches(f, each.table) for f in facts)]
            if len(holders) != 1 or holders[0].column_ref in wanted:
                raise _NotPlain
            (stored,) = holders
            if not is_excluded:
                wanted.add(stored.column_ref)
            text = exp.Literal.string(stored.value).sql(self.catalog.dialect)
            conditions.append(f"{tables.column_path_sql(stored.column_ref)} {'<>' if is_excluded else '='} {text}")
        return conditions

    def _compare(self) -> Comparison:
        """Which comparison gives just the period that the question names."""
        if self.against in _YEAR_BEFORE:
            return Comparison.YEAR
        period = self._period_of(self.request.period)
        if period is None or period.step is None:
            raise _NotPlain
        other = self._period_of(self.against)
        if other and other.span == period.span.earlier_by(Grain.YEAR.length):
            return Comparison.YEAR
        unit = grain_named(self.against.removeprefix("the ").removesuffix(" before"))
        is_previous = (
            other.span == period.span.earlier_by(period.step) if other else unit and unit.length == period.step
        )
        if not is_previous or any(map(grain_named, self.by)):
            raise _NotPlain
        return Comparison.PREVIOUS
