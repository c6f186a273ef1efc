"""Says in a few words exactly what was computed: "Revenue, by region, December 2026, against November"."""

from datetime import datetime, timedelta

from sqlglot import exp

from core.measures.calendar import ONE_DAY, Calendar, Grain, Span, is_midnight, is_start_of_month
from core.measures.conditions import Condition
from core.measures.definitions import Catalog
from core.measures.dimensions import Dimension, column_label
from core.measures.expressions import stored_column
from core.measures.many_side import ChildTest, child_tests
from core.measures.plan import WEEKS_IN_YEAR, Figure, Plan, Rank, Target, spoken_name
from core.measures.request import Comparison
from core.phrases import capitalised
from core.sql.nodes import unwrap
from core.sql.results import Result

_OPERATORS = {"=": "is", "<>": "is not", "<": "under", "<=": "at most", ">": "over", ">=": "at least"}
_COMPARISONS = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}


def reading_of(plan: Plan, catalog: Catalog) -> str:
    """One line that names everything in the request."""
    pieces = [_and([spoken_name(measure) for measure in plan.measures])]
    if plan.by:
        pieces.append(f"by {_and([group_label(group) for group in plan.by])}")
    pieces += condition_labels(plan.conditions, plan, catalog)
    if plan.request.via:
        pieces.append(f"via {_and([str(catalog.column_path(path)) for path in plan.request.via])}")
    pieces.append(period_label(plan, catalog.calendar))
    if plan.shift:
        pieces.append(f"against {earlier_label(plan, catalog.calendar)}")
    if plan.share_conditions:
        pieces.append(f"share {_and(condition_labels(plan.share_conditions, plan, catalog))}")
    elif plan.request.share:
        pieces.append(f"share of each {plan.grain.spoken}" if plan.grain and plan.dimensions else "share of total")
    if plan.window and plan.grain:
        length = f"{plan.window.length}-{plan.grain.spoken} " if plan.window.length else ""
        pieces.append(f"{length}{plan.window.kind}")
    for threshold in plan.thresholds:
        number = threshold.written_number(",")
        pieces.append(f"only where {_target_label(threshold.target)} {_is(threshold.operator)} {number}")
    if plan.rank:
        pieces.append(_rank_label(plan.rank, plan))
    return capitalised(", ".join(pieces))


def _rank_label(rank: Rank, plan: Plan) -> str:
    label = f"{'bottom' if rank.lowest else 'top'} {rank.count}"
    if len(plan.measures) > 1 or rank.target.figure is not Figure.VALUE:
        label += f" by {_target_label(rank.target)}"
    if rank.per:
        label += f" in each {group_label(rank.per)}"
    return label


def notes_on(plan: Plan, calendar: Calendar, result: Result) -> list[str]:
    """What a reader should know of a request's dates, beyond its reading."""
    notes = _on_partial_periods(plan, calendar, result)
    for measure in plan.measures:
        balance = next((each for each in measure.aggregates if each.over_time), None)
        if balance:
            within = f"of each {plan.grain.spoken}" if plan.grain else "of the period"
            within = "" if plan.span.is_all_time and not plan.grain else f" {within}"
            notes.append(
                f"The balance in {spoken_name(measure)} is from the {balance.over_time} date{within} that has rows."
            )
    if plan.is_dated:
        notes += _on_dates(plan)
    return list(dict.fromkeys(notes))


def _on_dates(plan: Plan) -> list[str]:
    """Name the dates that a reader may not expect: a parent's, or two different ones in a ratio."""
    borrowed = [each for each in plan.aggregates if each.time and each.time.table != each.fact]
    notes = [f"The rows of {each.fact} are dated by {each.time}." for each in borrowed]
    for measure in plan.measures:
        times = list(dict.fromkeys(str(each.time) for each in measure.aggregates))
        if len(times) > 1 and not measure.adds_up:
            notes.append(f"The parts of {spoken_name(measure)} go by their own dates: {_and(times)}.")
    return notes


def _on_partial_periods(plan: Plan, calendar: Calendar, result: Result) -> list[str]:
    """Name each row's period that is unfinished or cut, since its figure is not like the others."""
    grain, span = plan.grain, plan.span
    if grain is None:
        return []
    position = plan.by.index(grain)
    shown = {str(row[position])[: len("YYYY-MM-DD")] for row in result.rows}
    notes = {}
    for edge in filter(None, [span.start, span.end]):
        start = calendar.start_of(grain, edge)
        if start != edge:
            notes[start] = "is only partly in the period"
    if span.end is None or span.end > plan.today:
        notes[calendar.start_of(grain, plan.today)] = "is not over yet"
    return [
        capitalised(f"{grain_label(grain, start, calendar)} {remark}.")
        for start, remark in sorted(notes.items())
        if start.date().isoformat() in shown
    ]


def group_label(group: Dimension | Grain) -> str:
    return group.label if isinstance(group, Dimension) else group.spoken


def period_label(plan: Plan, calendar: Calendar) -> str:
    """The dates that a request covers, such as "December 2026" or "January 2027 so far"."""
    span = plan.span
    if span.is_all_time or (span.start is None and not plan.request.period):
        is_latest = all(each.over_time == "last" for each in plan.aggregates) and not plan.grain
        return "latest" if is_latest else "all time"
    label = span_label(span, calendar, is_fiscal=plan.period.is_fiscal)
    goes_on = span.start is not None and span.end is not None and span.start <= plan.today < span.end - ONE_DAY
    ends_tonight = any(calendar.span_of(grain, plan.today) == span for grain in Grain)
    return f"{label} so far" if goes_on or ends_tonight else label


def earlier_label(plan: Plan, calendar: Calendar) -> str:
    """What a comparison is against, such as "November" or "the month before"."""
    assert plan.shift
    if plan.grain:
        if plan.request.compare is Comparison.PREVIOUS:
            return f"the {plan.grain.spoken} before"
        return f"{WEEKS_IN_YEAR} weeks before" if plan.grain is Grain.WEEK else "a year before"
    earlier = plan.earlier
    label = span_label(earlier, calendar, is_fiscal=plan.period.is_fiscal)
    assert plan.span.start and plan.span.end and earlier.start
    same_year = earlier.start.year == (plan.span.end - ONE_DAY).year
    return label.removesuffix(f" {earlier.start.year}") if same_year else label


def grain_label(grain: Grain, start: datetime, calendar: Calendar) -> str:
    """The name of the period that begins then: "Q4 2026", "FY2027" or "the week of 4 January 2027"."""
    match grain:
        case Grain.DAY:
            return _day(start)
        case Grain.WEEK:
            return f"the week of {_day(start)}"
        case Grain.MONTH:
            return f"{start:%B %Y}"
        case Grain.QUARTER:
            return f"Q{calendar.quarter_of(grain, start)} {start.year}"
        case Grain.YEAR:
            return str(start.year)
        case Grain.FISCAL_QUARTER:
            return f"Q{calendar.quarter_of(grain, start)} FY{calendar.fiscal_year_of(start)}"
        case Grain.FISCAL_YEAR:
            return f"FY{calendar.fiscal_year_of(start)}"


def span_label(span: Span, calendar: Calendar, *, is_fiscal: bool = False) -> str:
    """A span in the fewest words that are exact."""
    if span.start is None:
        return f"until {_moment(_last_of(span.end))}" if span.end else "all time"
    if span.end is None:
        return f"from {_moment(span.start)}"
    grains = (Grain.FISCAL_YEAR, Grain.FISCAL_QUARTER) if is_fiscal else (Grain.YEAR, Grain.QUARTER)
    for grain in (*grains, Grain.MONTH, Grain.DAY):
        if calendar.span_of(grain, span.start) == span:
            return grain_label(grain, span.start, calendar)

    first, last = span.start, _last_of(span.end)
    if not is_midnight(first) or not is_midnight(span.end):
        return f"{_day(first)} {first:%H:%M} to {_day(last)} {last:%H:%M}"
    if is_start_of_month(first) and is_start_of_month(span.end):
        return f"{first:%B} to {last:%B %Y}" if first.year == last.year else f"{first:%B %Y} to {last:%B %Y}"
    if first.year != last.year:
        return f"{_day(first)} to {_day(last)}"
    return f"{first.day} to {_day(last)}" if first.month == last.month else f"{first.day} {first:%B} to {_day(last)}"


def _last_of(end: datetime) -> datetime:
    return end - ONE_DAY if is_midnight(end) else end - timedelta(seconds=1)


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def _moment(moment: datetime) -> str:
    return _day(moment) if is_midnight(moment) else f"{_day(moment)} {moment:%H:%M}"


def _target_label(target: Target) -> str:
    name = spoken_name(target.measure)
    return name if target.figure is Figure.VALUE else f"{name} {target.figure}"


def _is(operator: str) -> str:
    return _OPERATORS[operator] if operator in ("=", "<>") else f"is {_OPERATORS[operator]}"


def _and(words: list[str], joiner: str = "and") -> str:
    *first, last = words
    return f"{', '.join(first)} {joiner} {last}" if first else last


def condition_labels(conditions: tuple[Condition, ...], plan: Plan, catalog: Catalog) -> list[str]:
    """Each condition in words. Those that are about the same child row are said together."""
    tables = catalog.tables
    facts = sorted({aggregate.fact for aggregate in plan.aggregates})
    phrases = []
    for condition in conditions:
        if all(tables.reaches(fact, table) for fact in facts for table in condition.test.tables):
            phrases.append(_condition(condition, catalog))
    for fact in facts:
        via = plan.via.union(*(each.via for each in plan.aggregates if each.fact == fact))
        phrases += [_child_test(fact, test, catalog) for test in child_tests(tables, fact, via, conditions)]
    return phrases


def _child_test(fact: str, test: ChildTest, catalog: Catalog) -> str:
    """Such as "for orders with any items where category is Tea"."""
    phrase = f"for {fact} with {'no' if test.excludes else 'any'} {test.child}"
    if not test.conditions:
        return phrase
    return f"{phrase} where {_and([_test(each.positive, catalog) for each in test.conditions])}"


def _condition(condition: Condition, catalog: Catalog) -> str:
    """Such as "where region is North", or "except where coupon is SPRING"."""
    test = _test(condition.positive, catalog)
    is_named = isinstance(condition.positive, exp.Column)
    if condition.excludes:
        return f"excluding {test}" if is_named else f"except where {test}"
    return f"only {test}" if is_named else f"where {test}"


def _test(tree: exp.Expr, catalog: Catalog) -> str:
    """A condition in words where it is simple, and else as SQL."""
    tree = unwrap(tree)
    if isinstance(tree, exp.Column):
        return _value(tree, catalog)
    if isinstance(tree, exp.In) and tree.expressions and _is_simple(tree.this, *tree.expressions):
        return f"{_value(tree.this, catalog)} is {_and([_value(each, catalog) for each in tree.expressions], 'or')}"
    if isinstance(tree, exp.Binary) and type(tree) in _COMPARISONS and _is_simple(tree.left, tree.right):
        return f"{_value(tree.left, catalog)} {_is(_COMPARISONS[type(tree)])} {_value(tree.right, catalog)}"
    is_negated = isinstance(tree, exp.Not)
    null_test = unwrap(tree.this) if is_negated else tree
    if isinstance(null_test, exp.Is) and isinstance(null_test.right, exp.Null) and _is_simple(null_test.left):
        has_value = is_negated != bool(null_test.args.get("negate"))
        return f"{_value(null_test.left, catalog)} is {'given' if has_value else 'missing'}"
    return tree.sql(catalog.dialect)


def _is_simple(*nodes: exp.Expr) -> bool:
    return all(isinstance(node, exp.Column | exp.Literal | exp.Boolean) for node in nodes)


def _value(node: exp.Expr, catalog: Catalog) -> str:
    if isinstance(node, exp.Boolean):
        return str(node.this).lower()
    if not isinstance(node, exp.Column) or not node.table:
        return node.name or "blank"
    column = stored_column(catalog.resolve(node.copy())[0])
    return column_label(column, catalog) if column else node.name
