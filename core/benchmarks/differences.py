"""Says in a few sentences how the model's query differs from the truth's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from sqlglot import exp

from core.benchmarks.canonical import CanonicalQuery, canonical_queries, has_aggregate, is_aggregate
from core.measures.plan import Plan
from core.phrases import listed, shortened
from core.spaces.measure_catalog import plan_of
from core.sql.grant import Checked
from core.sql.nodes import conjuncts, unwrap

_MOST_DIFFERENCES = 6
_MOST_QUOTED_PARTS = 3
_LONGEST_PART = 100
_OTHERWISE = "The queries read the same tables with the same filters and measures, but are put together differently."


class DifferenceKind(StrEnum):
    """What a difference between two queries is about. The values are stored."""

    TABLES = "tables"
    JOINS = "joins"
    FILTERS = "filters"
    OTHER = "other"  # Measures, groups, order and the rest.


@dataclass(frozen=True)
class Difference:
    """One way in which two queries differ, such as "Only the truth filters on `status = 'paid'`."."""

    kind: DifferenceKind
    text: str

    def stored(self) -> dict[str, str]:
        return {"kind": self.kind, "text": self.text}

    @classmethod
    def load(cls, stored: dict[str, str] | str) -> Self:
        if isinstance(stored, dict):
            return cls(DifferenceKind(stored["kind"]), stored["text"])
        # Releases up to 0.2 stored the sentence alone, and told its kind by these words.
        kinds = {"reads": DifferenceKind.TABLES, "join": DifferenceKind.JOINS, "filter": DifferenceKind.FILTERS}
        kind = next((kind for word, kind in kinds.items() if word in stored.lower()), DifferenceKind.OTHER)
        return cls(kind, stored)


PartFinder = Callable[[CanonicalQuery], Iterable[str]]  # Lists the parts of one sort, such as a query's filters.


def differences(truth_query: Checked, model_query: Checked) -> tuple[Difference, ...]:
    """Compare two queries part by part. Empty only when nothing but aliases, letter case and layout differs."""
    truth_plan, model_plan = plan_of(truth_query), plan_of(model_query)
    if truth_plan and model_plan:
        return () if truth_query.sql == model_query.sql else _between_requests(truth_plan, model_plan)
    truth, model = canonical_queries(truth_query, model_query)
    found: dict[PartFinder, Difference] = {}
    for parts_of, verb in _VERBS.items():
        if sentence := _contrast(verb, parts_of(truth), parts_of(model)):
            found[parts_of] = Difference(_kind_of(parts_of, truth, model), sentence)
    if _measures in found or _groups in found:
        found.pop(_outputs, None)  # Other measures or groups are selected too, and that needs no second mention.
    if found:
        return tuple(found.values())[:_MOST_DIFFERENCES]
    if truth.without_aliases() == model.without_aliases():
        return ()
    sentence = _contrast("sorts by", _sort_order(truth, truth.tree), _sort_order(model, model.tree))
    return (Difference(DifferenceKind.OTHER, sentence or _OTHERWISE),)


def _between_requests(truth: Plan, model: Plan) -> tuple[Difference, ...]:
    """Compare two requests for measures line by line, which says more than their SQL would."""
    in_truth, in_model = _lines_by_key(truth), _lines_by_key(model)
    if truth.span == model.span:
        in_truth.pop("PERIOD", None)  # "Last month" and "December" may be the same.
        in_model.pop("PERIOD", None)
    found = []
    for key in dict.fromkeys([*in_truth, *in_model]):
        if sentence := _contrast("has", in_truth[key], in_model[key]):
            kind = DifferenceKind.FILTERS if key in ("WHERE", "PERIOD") else DifferenceKind.OTHER
            found.append(Difference(kind, sentence))
    return tuple(found[:_MOST_DIFFERENCES])


def _lines_by_key(plan: Plan) -> defaultdict[str, list[str]]:
    lines = defaultdict(list)
    for line in str(plan.request).splitlines():
        key, _, _ = line.partition(":")
        lines[key].append(line)
    return lines


def _kind_of(parts_of: PartFinder, truth: CanonicalQuery, model: CanonicalQuery) -> DifferenceKind:
    def differ_in(parts_of: PartFinder) -> bool:
        return set(parts_of(truth)) != set(parts_of(model))

    if parts_of is _tables:
        return DifferenceKind.TABLES
    if parts_of is _join_conditions or (parts_of is _keywords and differ_in(_join_types)):
        return DifferenceKind.JOINS
    if parts_of is _filters or (parts_of is _measures and differ_in(_measure_filters)):
        return DifferenceKind.FILTERS
    return DifferenceKind.OTHER


def _contrast(verb: str, truth_parts: Iterable[str], model_parts: Iterable[str]) -> str:
    """Write a sentence on the parts that only one query has. Empty if there are none."""
    in_truth, in_model = dict.fromkeys(truth_parts), dict.fromkeys(model_parts)
    only_truth = [part for part in in_truth if part not in in_model]
    only_model = [part for part in in_model if part not in in_truth]
    if only_truth and only_model:
        return f"The truth {verb} {_quoted(only_truth)}; the model {verb} {_quoted(only_model)}."
    if only_truth:
        return f"Only the truth {verb} {_quoted(only_truth)}."
    if only_model:
        return f"Only the model {verb} {_quoted(only_model)}."
    return ""


def _quoted(parts: list[str]) -> str:
    return listed([f"`{shortened(part, _LONGEST_PART)}`" for part in parts], _MOST_QUOTED_PARTS)


def _tables(query: CanonicalQuery) -> Iterator[str]:
    for table in query.tree.find_all(exp.Table, bfs=False):
        if name := query.table_name(table):
            yield name


def _conditions(query: CanonicalQuery) -> Iterator[exp.Expr]:
    for clause in query.tree.find_all(exp.Where, exp.Having, exp.Qualify, exp.Join, bfs=False):
        if isinstance(clause, exp.Join):
            yield from conjuncts(clause.args.get("on"))
        elif not isinstance(clause.parent, exp.Filter):  # That one is part of its measure.
            yield from conjuncts(clause.this)


def _is_join_condition(condition: exp.Expr, query: CanonicalQuery) -> bool:
    """Whether a condition ties two tables together, be it in ON or in WHERE."""
    if not isinstance(condition, exp.EQ):
        return False
    left, right = unwrap(condition.left), unwrap(condition.right)
    if not isinstance(left, exp.Column) or not isinstance(right, exp.Column):
        return False
    source = query.source_of(left)
    return source is None or source is not query.source_of(right)


def _join_conditions(query: CanonicalQuery) -> Iterator[str]:
    for condition in _conditions(query):
        if _is_join_condition(condition, query):
            yield query.write(condition)
    for join in query.tree.find_all(exp.Join, bfs=False):
        yield from (column.name for column in join.args.get("using") or ())


def _filters(query: CanonicalQuery) -> Iterator[str]:
    for condition in _conditions(query):
        if not _is_join_condition(condition, query):
            yield query.write(condition)


def _keywords(query: CanonicalQuery) -> Iterator[str]:
    """The keywords that decide which rows are kept or repeated: LEFT JOIN, DISTINCT, UNION ALL, LIMIT and such."""
    for node in query.tree.dfs():
        if isinstance(node, exp.Join):
            if join_type := _join_type(node, query):
                yield join_type
        elif isinstance(node, exp.Distinct) and isinstance(node.parent, exp.Select):
            yield query.write(node)
        elif isinstance(node, exp.SetOperation):
            operator = node.key.upper()
            yield operator if node.args.get("distinct") else f"{operator} ALL"
        elif isinstance(node, exp.Limit | exp.Offset | exp.Fetch):
            yield query.write(node).strip()


def _join_types(query: CanonicalQuery) -> Iterator[str]:
    return filter(None, (_join_type(join, query) for join in query.tree.find_all(exp.Join)))


def _join_type(join: exp.Join, query: CanonicalQuery) -> str:
    """Such as "LEFT JOIN customers". Empty for a plain join."""
    kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
    words = [word for word in (join.method, join.side, kind) if word]
    if not words:
        return ""
    return " ".join([*words, "JOIN", query.table_name(join.this)]).strip()


def _measures(query: CanonicalQuery) -> Iterator[str]:
    def is_measure(node: exp.Expr) -> bool:
        return isinstance(node, exp.Window | exp.Filter | exp.WithinGroup) or is_aggregate(node)

    return (query.write(node) for node in query.tree.dfs(prune=is_measure) if is_measure(node))


def _measure_filters(query: CanonicalQuery) -> Iterator[str]:
    """The conditions in the likes of `sum(amount) FILTER (WHERE paid)`."""
    return (query.write(node.expression) for node in query.tree.find_all(exp.Filter))


def _groups(query: CanonicalQuery) -> Iterator[str]:
    for group in query.tree.find_all(exp.Group, bfs=False):
        if group.args.get("all") and group.parent:
            yield from (query.write(output) for output in group.parent.expressions if not has_aggregate(output))
        for key in group.iter_expressions():
            yield query.write(_resolve_number(key, group))


def _sort_order(query: CanonicalQuery, select: exp.Expr) -> Iterator[str]:
    """The whole ORDER BY of one SELECT, as a single part."""
    order = select.args.get("order")
    if not order:
        return
    keys = []
    for ordered in order.expressions:
        key = query.write(_resolve_number(ordered.this, order))
        keys.append(f"{key} DESC" if ordered.args.get("desc") else key)
    yield ", ".join(keys)


def _orders_before_limits(query: CanonicalQuery) -> Iterator[str]:
    """The sort orders that decide which rows a limit keeps. No other order bears on a grade."""
    for limit in query.tree.find_all(exp.Limit, exp.Offset, exp.Fetch, bfs=False):
        yield from _sort_order(query, limit.parent or query.tree)


def _resolve_number(key: exp.Expr, clause: exp.Expr) -> exp.Expr:
    """Replace the 2 in `GROUP BY 2` with the output that it stands for. Any other key stays as it is."""
    outputs: list[exp.Expr] = clause.parent.expressions if clause.parent else []
    if isinstance(key, exp.Literal) and key.is_int and 0 < int(key.name) <= len(outputs):
        return outputs[int(key.name) - 1]
    return key


def _outputs(query: CanonicalQuery) -> Iterator[str]:
    select = query.tree.unnest() if isinstance(query.tree, exp.Query) else query.tree.find(exp.Select)
    if isinstance(select, exp.Query):
        yield from map(query.write, select.selects)


# The sorts of part that are compared, in the order in which they are told.
_VERBS: dict[PartFinder, str] = {
    _tables: "reads",
    _join_conditions: "joins on",
    _filters: "filters on",
    _measures: "computes",
    _groups: "groups by",
    _keywords: "uses",
    _orders_before_limits: "picks its rows by",
    _outputs: "selects",
}
