"""Finds what each column of a result means: from the request for measures behind it, or else from its SQL."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from core.answers.presenting.formats import (
    ID,
    INTEGER,
    MONTH_OF_YEAR,
    PERCENT,
    PERCENT_OF_100,
    PERCENTS,
    QUARTER_OF_YEAR,
    is_currency,
    number,
)
from core.answers.presenting.shape import is_period
from core.answers.presenting.spans import query_span
from core.answers.presenting.times import period_of
from core.answers.presenting.titles import in_words
from core.answers.presenting.units import Quantity, Units, selects_of
from core.measures.calendar import Calendar, Grain, Span, midnight
from core.measures.compiler import Compiled, Output
from core.measures.dimensions import Dimension
from core.measures.plan import Figure, Plan, Target, spoken_name
from core.measures.reading import earlier_label
from core.spaces.dataset import Dataset
from core.spaces.measure_catalog import MeasureQuery
from core.sql.clauses import row_limit
from core.sql.grant import Checked
from core.sql.nodes import group_keys, projected, unwrap
from core.sql.results import Cell, Heading, Kind, Meaning, Purpose, Result
from core.words import name_words, spoken

_PURPOSES = {
    Figure.VALUE: Purpose.MEASURE,
    Figure.EARLIER: Purpose.EARLIER,
    Figure.CHANGE: Purpose.CHANGE,
    Figure.GROWTH: Purpose.GROWTH,
}
_FIGURE_TITLES = {Figure.CHANGE: "change", Figure.GROWTH: "% change", Figure.SHARE: "share", Figure.PART: "matching"}
_GRAINS = {grain.spoken: grain for grain in Grain} | {"cohort": Grain.MONTH, "period": Grain.MONTH}

# Words in a column's name.
_SAYS_PERCENT = {"pct", "percent", "percentage"}
_SAYS_CHANGE = {"growth", "change", "delta", "yoy", "mom", "qoq", "wow"}
_SAYS_PART = {"rate", "share", "margin", "retention", "conversion", "churn"}


def with_meanings(result: Result, query: Checked, dataset: Dataset, hints: Mapping[str, str]) -> Result:
    """The same result, with all that is known of its columns. `hints` are a model's formats, by column name."""
    if isinstance(query, MeasureQuery) and query.compiled:
        meanings = _of_request(query.compiled, result, dataset, hints)
        span = query.compiled.plan.span
    else:
        meanings = _of_sql(query, result, dataset, hints)
        span = query_span(query, dataset) or Span()
    columns = []
    for index, (column, meaning) in enumerate(zip(result.columns, meanings, strict=True)):
        column = replace(column, meaning=meaning)
        if is_period(column):
            column = _with_partial_periods(column, _cells(result, index), span, dataset)
        columns.append(column)
    return replace(result, columns=tuple(columns))


def sorted_by(query: Checked, result: Result) -> tuple[int, bool] | None:
    """The position of the column that a query first sorts by, and whether it puts the highest first."""
    order = query.tree.args.get("order")
    if not order:
        return None
    first = order.expressions[0]
    is_descending = bool(first.args.get("desc"))
    names = [column.name.lower() for column in result.columns]
    if isinstance(first.this, exp.Column) and first.this.name.lower() in names:
        return names.index(first.this.name.lower()), is_descending
    for select in selects_of(query.tree)[:1]:
        values = [unwrap(each) for each in select.expressions]
        key = projected(first.this, select)
        if key in values and len(values) == len(names):
            return values.index(key), is_descending
    return None


def has_every_group(query: Checked, result: Result) -> bool:
    """Whether a result holds each group once: none was cut off or filtered out, and no row is a subtotal."""
    limit = row_limit(query)
    if result.truncated or (limit is not None and len(result.rows) >= limit):
        return False
    tree = query.tree
    if not isinstance(tree, exp.Select) or tree.args.get("offset"):
        return False
    if tree.args.get("where") and not tree.args.get("group") and tree.find(exp.Group):
        return False
    inner_limits = [each for each in tree.find_all(exp.Limit, exp.Fetch) if each.parent is not tree]
    return not inner_limits and not tree.find(exp.Having, exp.Qualify, exp.Rollup, exp.Cube, exp.GroupingSets)


def _cells(result: Result, index: int) -> list[Cell]:
    return [cell for cell in dict.fromkeys(row[index] for row in result.rows) if cell is not None]


# A request for measures


def _of_request(compiled: Compiled, result: Result, dataset: Dataset, hints: Mapping[str, str]) -> list[Meaning]:
    units = Units(dataset)
    meanings = []
    hint = ""
    for output in compiled.outputs:
        meaning = _of_output(output, compiled.plan, result, units, dataset.measures.calendar)
        if isinstance(output.shows, Target):
            if output.shows.figure is Figure.VALUE:
                hint = hints.get(output.name, "")  # It holds for the measure's other columns too, which follow.
            if not meaning.format and _may_be_money(hint, units.of(output.shows.measure.formula)):
                meaning = replace(meaning, format=hint)
        meanings.append(meaning)
    return meanings


def _of_output(output: Output, plan: Plan, result: Result, units: Units, calendar: Calendar) -> Meaning:
    shows = output.shows
    if isinstance(shows, Grain):
        return Meaning(shows, shows.spoken, Purpose.LABEL, fiscal_year_starts=calendar.fiscal_year_starts)
    if isinstance(shows, Dimension):
        title = in_words(shows.label) if shows.label.islower() else shows.label
        return Meaning(shows.format or _declared(units.of(shows.expression.tree)), title, Purpose.LABEL)

    measure = shows.measure
    is_whole = not (plan.rank or plan.thresholds or result.truncated)
    adds_up = measure.adds_up_over_time if plan.grain else measure.adds_up
    against = earlier_label(plan, calendar) if shows.figure is Figure.EARLIER else ""
    return Meaning(
        format=shows.format or _declared(units.of(measure.formula)),
        title=_target_title(shows, plan, against),
        purpose=_PURPOSES.get(shows.figure, Purpose.DERIVED),
        is_subject=shows == Target(plan.rank.target.measure if plan.rank else plan.measures[0]),
        adds_up=is_whole and adds_up and shows.figure in (Figure.VALUE, Figure.EARLIER, Figure.CHANGE),
        against=against,
    )


def _target_title(target: Target, plan: Plan, against: str) -> str:
    name = spoken_name(target.measure)
    if target.figure is Figure.VALUE:
        return name
    if against:
        return f"{name}, {against}"
    if target.figure is Figure.WINDOW:
        assert plan.window and plan.grain
        length = f"{plan.window.length}-{plan.grain.spoken} " if plan.window.length else ""
        figure = f"{length}{plan.window.kind}"
    else:
        figure = _FIGURE_TITLES[target.figure]
    return figure if len(plan.measures) == 1 and target.figure is not Figure.PART else f"{name} {figure}"


# Free SQL


def _of_sql(query: Checked, result: Result, dataset: Dataset, hints: Mapping[str, str]) -> list[Meaning]:
    units = Units(dataset)
    selects = [each for each in selects_of(query.tree) if len(each.expressions) == len(result.columns)]
    is_whole = has_every_group(query, result)
    keys = group_keys(selects[0]) if selects and selects[0].args.get("group") else []
    meanings = []
    for index, column in enumerate(result.columns):
        nodes = [unwrap(select.expressions[index]) for select in selects] or _star_column(query, column)
        quantity = units.of(nodes[0]) if len(nodes) == 1 else units.of_any(nodes)
        cells = _cells(result, index)
        if column.kind.is_number:
            format = _number_format(column, quantity, cells, dataset, units)
            format = format or _hinted(hints.get(column.name, ""), column, quantity, cells)
            purpose = _purpose(column, quantity, format, is_key=any(node in keys for node in nodes))
            adds_up = is_whole and len(nodes) == 1 and units.adds_up(nodes[0])
            meanings.append(Meaning(format, purpose=purpose, adds_up=adds_up))
        else:
            meanings.append(_of_dates(column, quantity, cells, dataset.measures.calendar))

    subject = _subject(query, result, meanings)
    if subject is not None:
        meanings[subject] = replace(meanings[subject], is_subject=True)
    return meanings


def _star_column(query: Checked, column: Heading) -> list[exp.Expr]:
    """A stand-in for one of the columns of `SELECT *`, which is looked up where the star is."""
    if not isinstance(query.tree, exp.Select):
        return []
    named = [each for each in query.tree.expressions if each.alias_or_name.lower() == column.name.lower()]
    if named:
        return [unwrap(named[0])]
    node = exp.column(column.name)
    node.parent = query.tree
    node.arg_key = "expressions"
    return [node]


def _subject(query: Checked, result: Result, meanings: list[Meaning]) -> int | None:
    """The measure that a query is about: the one that it sorts by, or else a rate that its counts lead up to."""
    not_measures = (Purpose.LABEL, Purpose.POSITION)
    order = sorted_by(query, result)
    if order:
        index, _ = order
        column = replace(result.columns[index], meaning=meanings[index])
        if column.kind.is_number and column.meaning.purpose not in not_measures and not is_period(column):
            return index
    for index, meaning in enumerate(meanings):
        is_share = "share" in name_words(result.columns[index].name)
        if meaning.format in PERCENTS and meaning.purpose is Purpose.MEASURE and not is_share:
            return index
    return None


def _purpose(column: Heading, quantity: Quantity, format: str, *, is_key: bool) -> Purpose | None:
    if quantity.is_rank:
        return Purpose.POSITION
    if is_key or format in (MONTH_OF_YEAR, QUARTER_OF_YEAR):
        return Purpose.LABEL
    words = set(spoken(column.name).split())
    if words & _SAYS_CHANGE and format in PERCENTS:
        return Purpose.GROWTH
    if quantity.is_aggregated or quantity.is_ratio or format in PERCENTS:
        return Purpose.MEASURE
    return None


def _declared(quantity: Quantity) -> str:
    """The format that a value has from the space, if it still holds."""
    if quantity.format == PERCENT and quantity.scale == 100:
        return PERCENT_OF_100
    is_kept = is_currency(quantity.format) or quantity.format in (PERCENT, INTEGER, ID, MONTH_OF_YEAR, QUARTER_OF_YEAR)
    return quantity.format if is_kept and quantity.scale == 1 else ""


def _number_format(column: Heading, quantity: Quantity, cells: list[Cell], dataset: Dataset, units: Units) -> str:
    if declared := _declared(quantity):
        return declared
    for measure in dataset.measures.measures:
        if measure.format and name_words(measure.name) == name_words(column.name):
            defined = units.of(measure.formula)
            if replace(defined, format="") == replace(quantity, format=""):
                return measure.format

    words = set(spoken(column.name).replace("%", " pct ").split())
    largest = max((abs(number(cell) or Decimal(0)) for cell in cells), default=Decimal(0))
    if not words & (_SAYS_PERCENT | _SAYS_CHANGE | _SAYS_PART) or is_currency(quantity.format):
        return ""
    if quantity.is_ratio and quantity.scale == 100:
        return PERCENT_OF_100
    is_fraction = largest <= 1 or "growth" in words
    if quantity.is_ratio and quantity.scale == 1 and is_fraction and "per" not in words:
        return PERCENT
    # A stored 0.5 may be half, or half of one percent. A stored 57.5 is plain.
    is_stored_percent = words & _SAYS_PERCENT and not quantity.is_ratio and not quantity.is_aggregated
    return PERCENT_OF_100 if is_stored_percent and 2 < largest <= 100 else ""


def _hinted(hint: str, column: Heading, quantity: Quantity, cells: list[Cell]) -> str:
    """A model's format, if the SQL and the values allow it. Code decides whether 0.5 is 50% or 0.5%."""
    if hint == ID:
        return ID if column.kind is Kind.INTEGER and not quantity.is_aggregated else ""
    if hint != PERCENT:
        return hint if _may_be_money(hint, quantity) else ""
    if quantity.is_ratio and quantity.scale == 100:
        return PERCENT_OF_100
    may_be_scaled = _SAYS_PERCENT.intersection(spoken(column.name).split())
    are_fractions = column.kind is not Kind.INTEGER and all(abs(number(cell) or Decimal(0)) <= 1 for cell in cells)
    is_fraction = quantity.is_ratio or (are_fractions and not may_be_scaled)
    return PERCENT if is_fraction and quantity.scale == 1 and are_fractions else ""


def _may_be_money(hint: str, quantity: Quantity) -> bool:
    is_in_units = quantity.scale in (1, Decimal("0.01"))  # As stored, or from cents.
    return is_currency(hint) and is_in_units and not quantity.is_count and not quantity.format


def _of_dates(column: Heading, quantity: Quantity, cells: list[Cell], calendar: Calendar) -> Meaning:
    """Find the unit of time that the SQL or the name gives a column, if each cell is the start of one."""
    words = spoken(column.name).split()
    named = [_GRAINS.get(" ".join(words[-2:])), *map(_GRAINS.get, reversed(words))]
    candidates = [grain for grain in (_GRAINS.get(quantity.format), *named) if grain]
    if {"fiscal", "fy"}.intersection(words):
        candidates = [grain for grain in candidates if grain not in (Grain.QUARTER, Grain.YEAR)]
    is_numbered_month = column.kind is Kind.TEXT and all(re.fullmatch(r"\d{4}-\d\d", str(cell)) for cell in cells)
    if is_numbered_month:
        candidates = [grain for grain in candidates if grain is Grain.MONTH]
    elif not column.kind.is_time:
        return Meaning()
    if not candidates:
        return Meaning()

    periods = [period_of(cell, column) for cell in cells]
    for grain in candidates:
        unit = Grain.DAY if grain is Grain.WEEK else grain  # A warehouse's weeks may begin on any day.
        if all(period and calendar.start_of(unit, period.start) == period.start for period in periods):
            return Meaning(grain, fiscal_year_starts=calendar.fiscal_year_starts)
    return Meaning()


def _with_partial_periods(column: Heading, cells: list[Cell], span: Span, dataset: Dataset) -> Heading:
    """Note the periods whose figures are not like the others: the one that goes on, and those that are cut."""
    today = midnight(dataset.today)
    unfinished = None
    cut = []
    for cell in cells:
        period = period_of(cell, column)
        if period is None or period.grain is None or period.start > today:
            continue
        end = period.grain.length.after(period.start)
        if today < end and (span.end is None or span.end > today):
            unfinished = cell
        elif any(edge and period.start < edge < end for edge in (span.start, span.end)):
            cut.append(cell)
    return replace(column, meaning=replace(column.meaning, unfinished=unfinished, cut=tuple(cut)))
