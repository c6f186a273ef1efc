"""One line that says how a question was read, from the SQL that ran: measures, grouping, filters and period."""

import re
from collections.abc import Iterable

from sqlglot import exp

from core.answers.presenting.spans import query_span, span_of
from core.answers.presenting.titles import in_words
from core.measures.expressions import stored_column
from core.measures.reading import span_label
from core.phrases import shortened
from core.spaces.dataset import Dataset
from core.sql.clauses import conditions, row_limit
from core.sql.grant import Checked
from core.sql.nodes import call_name, group_keys, is_aggregate, own_nodes, sources, unwrap
from core.sql.scopes import Scopes
from core.words import spoken

LONGEST_LINE = 500
LONGEST_PART = 140
LONGEST_FORMULA = 50  # A longer one goes by the name that the query gives it.
MOST_PARTS = 5
MOST_DEPTH = 12
_BETWEEN_TWO: dict[type[exp.Expr], str] = {
    exp.EQ: "is",
    exp.NEQ: "is not",
    exp.GT: "is over",
    exp.GTE: "is at least",
    exp.LT: "is under",
    exp.LTE: "is at most",
    exp.Is: "is",
    exp.Like: "is like",
    exp.ILike: "is like",
    exp.And: "and",
    exp.Add: "+",
    exp.Sub: "−",
    exp.Mul: "×",
    exp.Div: "÷",
}
_IN_TIME = {"is over": "is after", "is at least": "is from", "is under": "is before", "is at most": "is up to"}
_COMBINED = {"union": "together with", "intersect": "that are also", "except": "except"}
_MEASURES = {"sum": "total", "avg": "average", "min": "lowest", "max": "highest", "median": "median"}
_PARTS_OF_DATES = ("year", "quarter", "month", "week", "day", "hour")
_SOURCES = (exp.From, exp.Join)
_RESHAPING = (exp.Group, exp.Limit, exp.Distinct, exp.AggFunc, exp.Window, exp.SetOperation)
_SEEN_THROUGH = ("round", "lower", "upper", "nullif", "coalesce", "cast")


def how_read(query: Checked, dataset: Dataset) -> str:
    """Such as "Read as: total amount by region; from orders; where status is 'paid'; period: December 2026"."""
    teller = _Teller(query, dataset)
    tell = _steps if _has_steps(query.tree) else _query
    if not teller.tables(query.tree) or not (text := tell(query.tree, teller)):
        return ""
    if limit := row_limit(query):
        order, offset = query.tree.args.get("order"), query.tree.args.get("offset")
        text += f"; {limit:,} after the first {teller.say(offset.expression)}" if offset else f"; first {limit:,}"
        text += f" by {teller.say(order.expressions[0])}" if order else ""
    return f"Read as: {shortened(text, LONGEST_LINE)}."


def narrowing(query: Checked, dataset: Dataset) -> list[str]:
    """The conditions without which a figure would be misread, such as "region is 'North'".

    It leaves out a period that `query_span` knows, and what the space's own measures filter by anyway.
    """
    teller = _Teller(query, dataset)
    has_span = query_span(query, dataset) is not None
    standing = [
        test.tree for measure in dataset.measures.measures for each in measure.aggregates for test in each.standing
    ]
    usual = [(stored_column(test.left), test.right) for test in standing if isinstance(test, exp.EQ)]
    texts = []
    for test in conditions(query.tree):
        is_usual = isinstance(test, exp.EQ) and (teller.scopes.stored(test.left), test.right) in usual
        if not (is_usual or _is_optional(test) or (has_span and teller.is_about_time(test))):
            texts.append(teller.say(test))
    return list(dict.fromkeys(texts))


def _has_steps(tree: exp.Expr) -> bool:
    """Then no one measure or filter is true of the whole query."""
    derived = [*tree.find_all(exp.CTE), *(n for n in tree.find_all(exp.Subquery) if isinstance(n.parent, _SOURCES))]
    picks_rows = any(node.args.get("on") for node in tree.find_all(exp.Distinct)) or tree.find(exp.Qualify)
    return bool(picks_rows) or len(derived) > 1 or any(node.find(*_RESHAPING) for node in derived)


def _steps(tree: exp.Expr, teller: "_Teller") -> str:
    text = f"several steps, which the SQL shows; from {teller.tables(tree)}"
    tests = conditions(tree)
    periods = [test for test in tests if teller.is_about_time(test)]
    filters = [teller.say(test) for test in tests if test not in periods]
    for select in tree.find_all(exp.Select, bfs=False):
        filters.append(teller.period([test for test in periods if test.parent_select is select]))
    if listed := _joined(filter(None, filters), ", "):
        text += f"; filters on the way: {listed}"
    return text


def _is_optional(test: exp.Expr) -> bool:
    """An outer join's condition picks what to match, and drops no row."""
    join = test.find_ancestor(exp.Join, exp.Select)
    return isinstance(join, exp.Join) and bool(join.side)


def _query(tree: exp.Expr, teller: "_Teller") -> str:
    later = []
    while isinstance(tree, exp.SetOperation | exp.Subquery):
        if isinstance(tree, exp.SetOperation):
            later.append(f"; {_COMBINED[tree.key]} {_query(tree.expression, teller)}")
        tree = tree.this
    if not isinstance(tree, exp.Select):
        return ""
    groups = group_keys(tree) if tree.args.get("group") else []
    shown = [teller.output(node) for node in tree.expressions if unwrap(node) not in groups]
    grouped = _joined((teller.group(key, tree) for key in groups), ", ")
    tests = [test for test in conditions(tree) if not _is_optional(test)]
    periods = [test for test in tests if teller.is_about_time(test)]
    parts = {
        "": " by ".join(filter(None, [_joined(shown, ", "), grouped])),
        "from ": teller.tables(tree),
        "matched where ": teller.listed(filter(_is_optional, conditions(tree)), " and "),
        "where ": teller.listed((test for test in tests if test not in periods), " and "),
        "period: ": teller.period(periods),
    }
    return "; ".join(label + text for label, text in parts.items() if text) + "".join(reversed(later))


class _Teller:
    def __init__(self, query: Checked, dataset: Dataset) -> None:
        self.dialect, self.kinds, self.scopes = query.dialect, dataset.schema.kinds, Scopes(dataset.grant)
        self.dataset = dataset

    def output(self, projection: exp.Expr) -> str:
        """A column of the result: its formula if that is short, and else its name."""
        formula = self.say(projection)
        is_hard = len(formula) > LONGEST_FORMULA or projection.find(exp.Window)
        return in_words(projection.alias) if projection.alias and is_hard else formula

    def group(self, key: exp.Expr, select: exp.Select) -> str:
        return self.output(next((each for each in select.expressions if unwrap(each) == key), key))

    def period(self, tests: list[exp.Expr]) -> str:
        """Conditions on time, such as "December 2026 (by ordered at)" if their dates can be worked out."""
        span = span_of(tests, self.scopes, self.dataset)
        if span is None:
            return self.listed(tests, " and ")
        (column,) = self.scopes.stored_in(*tests)
        return f"{span_label(span, self.dataset.measures.calendar)} (by {spoken(column.column)})"

    def tables(self, node: exp.Expr) -> str:
        keys = filter(None, map(self.scopes.table_key, node.find_all(exp.Table, bfs=False)))
        return _joined(map(spoken, keys), ", ")

    def listed(self, nodes: Iterable[exp.Expr], between: str = ", ") -> str:
        return _joined(map(self.say, nodes), between)

    def is_about_time(self, test: exp.Expr) -> bool:
        return any(self.kinds[place].is_time for node in own_nodes(test) if (place := self.scopes.stored(node)))

    def say(self, node: exp.Expr, depth: int = 0) -> str:
        def say(inner: exp.Expr) -> str:
            return self.say(inner, depth + 1)

        def operand(inner: exp.Expr) -> str:
            return f"({text})" if re.search(" [+−×÷] ", text := say(inner)) else text

        if depth > MOST_DEPTH:
            return "…"
        match node:
            case exp.Star() | exp.Column(is_star=True):
                return "all columns"
            case exp.Column():
                origin = self.scopes.origin(node)
                if origin and origin.stored and node.table and node.name.lower() == "id":
                    return f"id of {spoken(origin.stored.table)}"
                return say(origin.computed) if origin and origin.computed else spoken(node.name)
            case exp.Or():
                return f"({' or '.join(map(say, node.flatten()))})"
            case exp.Paren() if isinstance(node.this, exp.Binary) and not isinstance(node.this, exp.Or):
                return f"({say(node.this)})"
            case exp.Paren() | exp.Alias() | exp.Subquery() | exp.Where():
                return say(node.this)
            case exp.Ordered():
                shown = getattr(node.parent_select, "selects", ())
                by = next(iter(shown[int(node.name) - 1 :]), node.this) if node.this.is_int else node.this
                return f"{say(by)}, {'highest' if node.args.get('desc') else 'lowest'} first"
            case exp.Select():
                tests = " and ".join(map(say, conditions(node)))
                return f"{say(node.expressions[0])} in {self.tables(node)}{f' where {tests}' if tests else ''}"
            case exp.Filter():
                return f"{say(node.this)} (where {say(node.expression)})"
            case exp.Distinct():
                return f"different {', '.join(map(say, node.expressions))}"
            case exp.Null():
                return "empty"
            case exp.CurrentDate() | exp.CurrentTimestamp():
                return "today" if isinstance(node, exp.CurrentDate) else "now"
            case exp.Interval() if node.unit:
                return f"{node.this.name or say(node.this)} {node.unit.name.lower()}"
            case exp.Not() if isinstance(unwrap(node.this), exp.Predicate) and " is " in (text := say(node.this)):
                return text.replace(" is ", " is not ", 1)
            case exp.Between():
                return f"{say(node.this)} is from {say(node.args['low'])} to {say(node.args['high'])}"
            case exp.In():
                return f"{say(node.this)} is among {', '.join(map(say, list(node.iter_expressions())[1:]))}"
            case exp.Binary() if word := _BETWEEN_TWO.get(type(node)):
                word = _IN_TIME.get(word, word) if self.is_about_time(node) else word
                word = word.replace("is", "is not") if node.args.get("negate") else word
                return f"{say(node.left)} {word} {say(node.right)}"
        name, arguments = call_name(node), list(node.iter_expressions())
        if name == "count" and is_aggregate(node) and node.parent_select:
            read = sources(node.parent_select)
            rows = self.tables(read[0]) if len(read) == 1 else ""
            is_rows = not arguments or isinstance(arguments[0], exp.Star | exp.Literal)
            return f"count of {rows or 'rows' if is_rows else say(arguments[0])}"
        if name in _MEASURES and is_aggregate(node) and len(arguments) == 1:
            return f"{_MEASURES[name]} {operand(arguments[0])}"
        if name in _PARTS_OF_DATES and len(arguments) == 1:
            return f"{name} of {operand(arguments[0])}"
        if name in ("date_trunc", "extract") and len(arguments) == 2:
            return f"{arguments[0].name.lower()} of {operand(arguments[1])}"
        if name == "coalesce" and len(arguments) == 2 and node.find_ancestor(exp.Predicate):
            return f"{say(arguments[0])} (or else {say(arguments[1])})"
        if name in _SEEN_THROUGH and arguments:
            return say(arguments[0])
        return node.sql(self.dialect, normalize_functions="lower")


def _joined(texts: Iterable[str], between: str) -> str:
    parts = [shortened(text, LONGEST_PART) for text in dict.fromkeys(texts)]
    return between.join(parts[:MOST_PARTS]) + (f" and {len(parts) - MOST_PARTS} more" if parts[MOST_PARTS:] else "")
