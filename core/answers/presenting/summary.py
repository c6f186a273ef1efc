"""The sentence that code writes about a result. It is about the measure that was asked for, and is sure to be true.

Revenue was $676K in December 2026, up 8.3% on November.
North had the highest revenue in 2026, at $2.28M (37.4% of the total), followed by South ($1.62M).
"""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from core.answers.presenting.changes import SHARE, change_of, difference_of
from core.answers.presenting.formats import ColumnFormat, number
from core.answers.presenting.meanings import has_every_group, sorted_by
from core.answers.presenting.reading import narrowing
from core.answers.presenting.shape import (
    are_ages,
    cell_name,
    funnel_measure,
    is_age,
    period_columns,
    row_name,
    shape_of,
    tells_rows_apart,
    timeline,
)
from core.answers.presenting.spans import query_span
from core.answers.presenting.times import calendar_order, grain_of, period_of
from core.answers.presenting.titles import is_plural, noun_of, title_of
from core.measures.calendar import Span, midnight
from core.measures.plan import Figure, Plan
from core.measures.reading import condition_labels, period_label, span_label
from core.phrases import capitalised, listed, shortened
from core.spaces.dataset import Dataset
from core.spaces.measure_catalog import plan_of
from core.sql.clauses import filters
from core.sql.grant import Checked
from core.sql.results import Cell, Heading, Kind, Purpose, Result, Row

LONGEST_FILTERS = 600
LONGEST_QUALIFIER = 60
LONGEST_CELL = 80
LONGEST_NOUN = 60
MOST_COLUMNS_SPELLED_OUT = 4
MOST_NAMES = 5
MOST_TIED = 3
FEWEST_ROWS_WITH_AN_END = 3  # Of fewer, the lowest has been named already.
_DERIVED = (Purpose.EARLIER, Purpose.CHANGE, Purpose.GROWTH, Purpose.DERIVED)


@dataclass(frozen=True)
class Setting:
    """What a sentence must say beside the figures, which only the query knows."""

    when: str = ""  # Such as " in December 2026".
    is_past: bool = False
    qualifier: str = ""  # Such as " (where region is North)".
    is_whole: bool = True  # No group was left out.
    is_ranked: bool = False  # Those that were left out are further from the top, or from the bottom.
    lowest_first: bool = False
    ranked_by: Figure = Figure.VALUE
    share_of: str = ""  # The condition of a share.


def summarise(result: Result, query: Checked, dataset: Dataset) -> str:
    """One or two sentences about any result."""
    plan = plan_of(query)
    setting = _setting_of_plan(plan, dataset) if plan else _setting_of_sql(query, result, dataset)
    if not any(cell is not None for row in result.rows for cell in row):
        if plan:
            return f"There is no data for {plan.measures[0].name}{setting.qualifier}{setting.when}."
        if not result.rows:
            return f"No rows matched{_with_filters(query)}."
        if len(result.rows) == 1:
            return f"There is no value: the query found nothing to work it out from{_with_filters(query)}."
    if result.truncated:
        return f"There are more than {len(result.rows):,} rows."
    return " ".join(_Summary(result, setting).sentences())


def _setting_of_plan(plan: Plan, dataset: Dataset) -> Setting:
    catalog = dataset.measures
    label = period_label(plan, catalog.calendar)
    is_past = plan.span.end is not None and plan.span.end <= plan.today
    return Setting(
        when="" if label in ("all time", "latest") else _during(label),
        is_past=is_past,
        qualifier=_qualifier(", ".join(condition_labels(plan.conditions, plan, catalog))),
        is_whole=not (plan.rank or plan.thresholds),
        is_ranked=plan.rank is not None and not plan.thresholds and plan.rank.per is None,
        lowest_first=plan.rank is not None and plan.rank.lowest,
        ranked_by=plan.rank.target.figure if plan.rank else Figure.VALUE,
        share_of=", ".join(condition_labels(plan.share_conditions, plan, catalog)),
    )


def _setting_of_sql(query: Checked, result: Result, dataset: Dataset) -> Setting:
    span = query_span(query, dataset) or Span()
    order = sorted_by(query, result)
    conditions = " and ".join(narrowing(query, dataset))
    is_sorted = order is not None and result.columns[order[0]].meaning.is_subject
    return Setting(
        when="" if span.is_all_time else _during(span_label(span, dataset.measures.calendar)),
        is_past=span.end is not None and span.end <= midnight(dataset.today),
        qualifier=_qualifier(f"where {conditions}") if conditions else "",
        is_whole=has_every_group(query, result),
        lowest_first=is_sorted and order is not None and not order[1],
    )


def _qualifier(conditions: str) -> str:
    if len(conditions) > LONGEST_QUALIFIER:
        return " (as filtered)"
    return f" ({conditions})" if conditions else ""


def _during(label: str) -> str:
    """A period's name with the word that leads to it: " in May 2026", " on 4 May 2026", " from 1 to 4 May 2026"."""
    if label.startswith(("from ", "until ")):
        return f" {label}"
    if " to " in label:
        return f" from {label}"
    return f" on {label}" if re.match(r"\d\d? ", label) else f" in {label}"


def _with_filters(query: Checked) -> str:
    conditions = filters(query)
    if not conditions:
        return ""
    return f" with these filters: {'; '.join(conditions)[:LONGEST_FILTERS]}"


class _Summary:
    """Picks the sentences that suit the shape of a result."""

    def __init__(self, result: Result, setting: Setting) -> None:
        self.result = result
        self.columns = result.columns
        self.setting = setting
        self.shape = shape_of(result)

    def sentences(self) -> list[str]:
        result, shape, subject = self.result, self.shape, self.shape.subject
        if subject is None or not self._ranked(subject):
            return [self._listing()]
        if len(result.rows) == 1:
            return self._one_row(subject)
        if not shape.naming or not tells_rows_apart(result, shape.naming):
            return [self._listing()]
        if (count := funnel_measure(result, shape)) is not None:
            return [self._funnel(count)]
        if across := period_columns(result, shape):
            return [self._across(across)]
        if ages := [index for index in shape.naming if is_age(self.columns[index])]:
            return self._cohorts(ages[0], subject)

        is_ranking = not self.setting.is_whole and self.columns[subject].meaning.is_subject
        if not is_ranking and (rows := timeline(result, shape)):
            return self._over_time(rows, subject)
        if len(shape.naming) > 1 and (latest := self._latest_period()):
            return latest.sentences()
        if self._beside(subject, Purpose.EARLIER) is not None and self._ranks_changes():
            return self._movers(subject)
        return self._ranking(subject)

    # One sentence for each shape

    def _listing(self) -> str:
        rows = self.result.rows
        if len(rows) == 1 and len(self.columns) <= MOST_COLUMNS_SPELLED_OUT:
            texts = [
                ColumnFormat(column, [cell]).label(cell) for cell, column in zip(rows[0], self.columns, strict=True)
            ]
            pairs = zip(map(title_of, self.columns), texts, strict=True)
            return "; ".join(f"{title}: {shortened(text, LONGEST_CELL)}" for title, text in pairs) + "."
        if len(rows) == 1:
            return "There is one row."
        if len(self.columns) == 1 and self.shape.naming and len(rows) <= MOST_NAMES:
            return f"There are {len(rows)} rows: {listed([self._name(row) for row in rows], MOST_NAMES)}."
        return f"There are {len(rows):,} rows."

    def _one_row(self, subject: int) -> list[str]:
        (row,) = self.result.rows
        setting = self.setting
        measures = [index for index in self.shape.measures if not self._is_derived(index)]
        if len(measures) > MOST_COLUMNS_SPELLED_OUT and not self.columns[subject].meaning.is_subject:
            return [self._listing()]
        if setting.is_ranked and self.shape.naming:
            return (
                self._movers(subject) if setting.ranked_by in (Figure.CHANGE, Figure.GROWTH) else self._ranking(subject)
            )
        where = setting.when
        if self.shape.naming and grain_of(self.columns[self.shape.naming[0]]):
            where = self._in_period(row)
        elif self.shape.naming:
            where = f" for {self._name(row)}{setting.when}"

        sentences = [self._statement(row, subject, where, setting.qualifier)]
        others = [index for index in measures if index != subject and number(row[index]) is not None]
        sentences += [self._statement(row, index) for index in others[: MOST_COLUMNS_SPELLED_OUT - 1]]
        return sentences

    def _statement(self, row: Row, measure: int, where: str = "", qualifier: str = "") -> str:
        """Such as "Revenue was $676K in December 2026, up 8.3% on November."."""
        figure = self._figure(row, measure)
        noun = self._noun(measure) + qualifier
        share = self._beside(measure, Purpose.DERIVED, percent=True)
        if self.setting.share_of and share is not None and row[share] is not None:
            verb = "was" if self.setting.is_past else "is"
            return f"The share of {noun} {self.setting.share_of} {verb} {self._figure(row, share)}{where}."
        comparison = self._comparison(row, measure)
        if self.columns[measure].kind is Kind.INTEGER and self._counts_things(measure) and row[measure] != 1:
            return f"There {'were' if self.setting.is_past else 'are'} {figure} {noun}{where}{comparison}."
        if self._noun(measure) in ("count", "total", "result"):
            noun = f"the {noun}"
        return f"{capitalised(noun)} {self._verb(measure)} {figure}{where}{comparison}."

    def _over_time(self, rows: list[Row], subject: int) -> list[str]:
        (period,) = self.shape.naming
        meaning = self.columns[period].meaning
        known = [row for row in rows if number(row[subject]) is not None]
        whole = [row for row in known if not self._is_partial(row[period], period) and not self._is_to_come(row)]
        if not whole or not self._has_a_latest(period):
            return self._ranking(subject)
        last = whole[-1]
        past = _Summary(self.result, replace(self.setting, is_past=True))
        first = past._statement(last, subject, self._in_period(last), self.setting.qualifier)
        if self._beside(subject, Purpose.EARLIER) is None and len(whole) > 1 and not self.setting.share_of:
            change = change_of(_value(last, subject), _value(whole[-2], subject), self.columns[subject])
            if not ColumnFormat(self.columns[subject]).is_change:
                first = f"{first[:-1]}, {change.on(self._short_name(whole[-2], last))}."
        sentences = [first]

        window = self._beside(subject, Purpose.DERIVED, percent=False)
        if window is not None and not self.setting.share_of and last[window] is not None:
            sentences.append(f"The {self._noun(window)} stood at {self._figure(last, window)}.")
        elif len(whole) >= FEWEST_ROWS_WITH_AN_END and not self.setting.share_of:
            sentences += self._peak(whole, subject)
        if meaning.unfinished is not None and not self.setting.share_of:
            going_on = [row for row in known if row[period] == meaning.unfinished]
            sentences += [
                f"{capitalised(self._name(row))} is at {self._figure(row, subject)} so far." for row in going_on
            ]
        return sentences

    def _peak(self, rows: list[Row], subject: int) -> list[str]:
        values = [_value(row, subject) for row in rows]
        if values.count(max(values)) > 1:
            return []
        peak = rows[values.index(max(values))]
        if peak is rows[-1]:
            grain = grain_of(self.columns[self.shape.naming[0]])
            return [f"That is the highest of these {len(rows):,} {grain.spoken if grain else 'period'}s."]
        figure, _ = self._format(subject).briefly(max(values), values[-1])
        return [f"The peak was {figure}{self._in_period(peak)}."]

    def _ranking(self, subject: int) -> list[str]:
        setting = self.setting
        share = self._beside(subject, Purpose.DERIVED, percent=True)
        noun = self._noun(subject) + setting.qualifier
        if share is not None and setting.share_of and self._ranked(share):
            subject, noun = share, f"share of {noun} {setting.share_of}"
        rows = self._ranked(subject)
        if setting.lowest_first:
            rows.reverse()
        best = _value(rows[0], subject)
        tied = [row for row in rows if _value(row, subject) == best]
        rest = rows[len(tied) :]
        if not rest and len(rows) > 1:
            figure = self._figure(rows[0], subject)
            return [f"{capitalised(noun)} {self._verb(subject)} {figure}{setting.when} in each of {len(rows):,} rows."]

        named = [rows[0], *rest[:1], *rest[-1:]]
        figure, *others = self._format(subject).briefly(*(_value(row, subject) for row in named))
        names = listed([self._name(row) for row in tied], MOST_TIED)
        verb = "had" if setting.is_past else "has" if len(tied) == 1 else "have"
        text = f"{names} {verb} the {self._superlative(subject)} {noun}{setting.when}, at {figure}"
        if len(tied) > 1:
            text += " each"
        elif part := self._share_of_total(rows[0], subject):
            text += f" ({part} of the total)"
        elif self._beside(subject, Purpose.EARLIER) is not None:
            text += self._comparison(rows[0], subject)
        if rest and not self._is_tied(rest, 0, subject):
            text += f", followed by {self._name(rest[0])} ({others[0]})"
        if not (setting.is_whole or setting.is_ranked):
            text = f"Of these {len(self.result.rows):,}, {text}"
        sentences = [f"{self._opening(text, rows[0])}."]

        if setting.is_whole and len(rest) >= FEWEST_ROWS_WITH_AN_END - 1 and not self._is_tied(rest, -1, subject):
            end = "highest" if setting.lowest_first else "lowest"
            sentences.append(f"The {end} {'was' if setting.is_past else 'is'} {self._name(rest[-1])} ({others[-1]}).")
        return sentences

    def _movers(self, subject: int) -> list[str]:
        """The whole against its earlier value, and the rows that moved most."""
        earlier = self._beside(subject, Purpose.EARLIER)
        by_growth = self.setting.ranked_by is Figure.GROWTH
        moved = self._beside(subject, Purpose.GROWTH if by_growth else Purpose.CHANGE)
        assert earlier is not None and moved is not None
        rows = self._ranked(moved)
        if not rows:
            return self._ranking(subject)
        setting = self.setting
        column = self.columns[subject]
        noun = self._noun(subject) + setting.qualifier
        against = self.columns[earlier].meaning.against
        sentences = []
        context = f" in {noun}{setting.when}, against {against},"
        if column.meaning.adds_up:
            now, before = self._total(subject), self._total(earlier)
            figure = self._format(subject).brief(now)
            change = change_of(now, before, column).on(against)
            sentences.append(f"{capitalised(noun)} {self._verb(subject)} {figure}{setting.when}, {change}.")
            context = ""

        ends = {"rise": rows[0], "fall": rows[-1]}
        for word in ("fall", "rise") if setting.lowest_first else ("rise", "fall"):
            value = _value(ends[word], moved)
            is_tied = self._is_tied(rows, 0 if word == "rise" else -1, moved)
            is_known = setting.is_whole or (word == "fall") == setting.lowest_first
            if is_known and not is_tied and (value > 0 if word == "rise" else value < 0):
                size = SHARE.brief(abs(value)) if by_growth else difference_of(value, Decimal(0), column).size
                among = "" if setting.is_whole or setting.is_ranked else " among these"
                sentences.append(f"The biggest {word}{among}{context} was for {self._name(ends[word])}, by {size}.")
                context = ""
        return sentences or [f"There are {len(self.result.rows):,} rows of {noun}{setting.when}, against {against}."]

    def _funnel(self, count: int) -> str:
        first, *_, last = self.result.rows
        part = SHARE.brief(_value(last, count) / _value(first, count))
        things = f" {self._noun(count)}" if self._counts_things(count) else ""
        began = f"Of {self._figure(first, count)}{things} at {self._name(first)}"
        return f"{began}, {self._figure(last, count)} ({part}) reached {self._name(last)}."

    def _across(self, periods: tuple[int, ...]) -> str:
        """For a column for each period: a cohort's first step, or else the last period."""
        varying = [index for index in periods if len({row[index] for row in self._ranked(index)}) > 1]
        if not varying:
            return self._listing()
        if are_ages(self.result, periods):
            later = [index for index in varying if index != periods[0]]
            return self._range(self._ranked((later or varying)[0]), (later or varying)[0])
        return self._range(self._ranked(varying[-1]), varying[-1])

    def _cohorts(self, age: int, subject: int) -> list[str]:
        rows = [row for row in self._ranked(subject) if row[age] == 1]
        if len(rows) <= 1:
            return self._ranking(subject)
        at_first_step = _Summary(replace(self.result, rows=tuple(rows)), self.setting)
        return [at_first_step._range(rows, subject, f" ({self._noun(age)} = 1)")]

    def _range(self, ranked: list[Row], measure: int, where: str = "") -> str:
        low, high = self._format(measure).briefly(_value(ranked[-1], measure), _value(ranked[0], measure))
        ends = f"from {low} ({self._name(ranked[-1])}) to {high} ({self._name(ranked[0])})"
        noun = self._noun(measure)
        return f"{capitalised(noun)}{where} {'range' if is_plural(noun) else 'ranges'} {ends}."

    def _latest_period(self) -> "_Summary | None":
        """The rows of the last whole period, for a result that has several rows in each."""
        periods = [index for index in self.shape.naming if grain_of(self.columns[index])]
        if len(periods) != 1:
            return None
        (period,) = periods
        order = calendar_order([row[period] for row in self.result.rows], self.columns[period]) or []
        unfinished = self.columns[period].meaning.unfinished
        if unfinished is not None and unfinished in order:
            order = order[: order.index(unfinished)]
        whole = [cell for cell in order if not self._is_partial(cell, period)]
        if not whole or not self.setting.is_whole:
            return None
        kept = [row[:period] + row[period + 1 :] for row in self.result.rows if row[period] == whole[-1]]
        columns = self.columns[:period] + self.columns[period + 1 :]
        when = _during(cell_name(whole[-1], self.columns[period]))
        return _Summary(Result(columns, tuple(kept)), replace(self.setting, when=when, is_past=True))

    # Columns

    def _beside(self, measure: int, purpose: Purpose, *, percent: bool | None = None) -> int | None:
        """The column that a request worked out from a measure. Those follow it."""
        for index in range(measure + 1, len(self.columns)):
            column = self.columns[index]
            if not self._is_derived(index):
                break
            if column.meaning.purpose is purpose and percent in (None, self._format(index).is_percent):
                return index
        return None

    def _is_derived(self, index: int) -> bool:
        meaning = self.columns[index].meaning
        return bool(meaning.title) and meaning.purpose in _DERIVED

    def _ranks_changes(self) -> bool:
        return not self.setting.is_ranked or self.setting.ranked_by in (Figure.CHANGE, Figure.GROWTH)

    def _has_a_latest(self, period: int) -> bool:
        """Whether the last row is the latest. Of January to December in no known year, any may be."""
        return all(period_of(row[period], self.columns[period]) for row in self.result.rows if row[period] is not None)

    def _format(self, index: int) -> ColumnFormat:
        return ColumnFormat(self.columns[index])

    def _noun(self, index: int) -> str:
        noun = noun_of(self.columns[index])
        return "result" if "(" in noun or len(noun) > LONGEST_NOUN or not noun.strip() else noun

    def _counts_things(self, index: int) -> bool:
        """Whether its figure reads well before its name, as in "5 orders"."""
        noun = self._noun(index)
        is_amount = noun.split()[0] in ("total", "average", "lowest", "highest", "median", "max", "min")
        return is_plural(noun) and not is_amount and not self._format(index).unit and _is_count(self.columns[index])

    def _verb(self, index: int) -> str:
        if is_plural(self._noun(index)):
            return "were" if self.setting.is_past else "are"
        return "was" if self.setting.is_past else "is"

    def _superlative(self, index: int) -> str:
        if self._counts_things(index):
            return "fewest" if self.setting.lowest_first else "most"
        return "lowest" if self.setting.lowest_first else "highest"

    def _total(self, index: int) -> Decimal:
        return sum((_value(row, index) for row in self._ranked(index)), Decimal(0))

    # Rows

    def _ranked(self, measure: int) -> list[Row]:
        """The rows that have a value, highest first. None if one is infinite, and so cannot be said."""
        rows = [row for row in self.result.rows if row[measure] is not None]
        if any(number(row[measure]) is None for row in rows):
            return []
        return sorted(rows, key=lambda row: _value(row, measure), reverse=True)

    def _is_tied(self, rows: list[Row], place: int, measure: int) -> bool:
        return [_value(row, measure) for row in rows].count(_value(rows[place], measure)) > 1

    def _is_partial(self, cell: Cell, period: int) -> bool:
        return self.columns[period].meaning.is_partial(cell)

    def _is_to_come(self, row: Row) -> bool:
        """Whether a row's period lies after the one that is going on."""
        (period,) = self.shape.naming
        column = self.columns[period]
        if column.meaning.unfinished is None:
            return False
        now, then = period_of(column.meaning.unfinished, column), period_of(row[period], column)
        return bool(now and then and then.start > now.start)

    def _name(self, row: Row) -> str:
        return row_name(self.result, self.shape, row)

    def _opening(self, text: str, row: Row) -> str:
        """A sentence with its capital, unless it begins with a name such as "eBay"."""
        name = self._name(row)
        is_ordinary_word = name.islower() and name.replace(" ", "").isalpha()
        return text if text.startswith(name) and not is_ordinary_word else capitalised(text)

    def _short_name(self, row: Row, beside: Row) -> str:
        """A period's name, without the year if the one beside it has said that."""
        *_, year = self._name(beside).split()
        return self._name(row).removesuffix(f" {year}")

    def _in_period(self, row: Row) -> str:
        index = self.shape.naming[0]
        going_on = " so far" if row[index] is not None and row[index] == self.columns[index].meaning.unfinished else ""
        others = [cell_name(row[other], self.columns[other]) for other in self.shape.labels if other != index]
        for_whom = f" for {' / '.join(others)}" if others and len(self.result.rows) == 1 else ""
        return for_whom + _during(cell_name(row[index], self.columns[index])) + going_on

    def _figure(self, row: Row, measure: int) -> str:
        return self._format(measure).brief(_value(row, measure))

    def _comparison(self, row: Row, measure: int) -> str:
        earlier = self._beside(measure, Purpose.EARLIER)
        if earlier is None or number(row[earlier]) is None:
            return ""
        change = change_of(_value(row, measure), _value(row, earlier), self.columns[measure])
        return f", {change.on(self.columns[earlier].meaning.against)}"

    def _share_of_total(self, row: Row, measure: int) -> str:
        values = [_value(each, measure) for each in self._ranked(measure)]
        if not self.columns[measure].meaning.adds_up or min(values) < 0 or not any(values):
            return ""
        return SHARE.brief(_value(row, measure) / sum(values))


def _value(row: Row, index: int) -> Decimal:
    value = number(row[index])
    assert value is not None
    return value


def _is_count(column: Heading) -> bool:
    return column.kind is Kind.INTEGER and noun_of(column) not in ("sales", "earnings", "takings", "costs")
