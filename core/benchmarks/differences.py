"""Says in a few sentences how the model's query differs from the truth's."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from core.benchmarks.spelling import Speller, has_aggregate, is_aggregate, spellers
from core.phrases import listed, shortened
from core.sql.grant import Checked
from core.sql.nodes import conjuncts, unwrap

Aspect = Callable[[Speller], Iterator[str]]

_MOST_SENTENCES = 6
_MOST_ITEMS = 3
_ITEM_LENGTH = 100
_OTHERWISE = "The queries read the same tables with the same filters and measures, but are put together differently."


def differences(truth: Checked, model: Checked) -> tuple[str, ...]:
    """Empty only when nothing but aliases, letter case and layout tells the queries apart."""
    ours, theirs = spellers(truth, model)
    found = {aspect: text for aspect, verb in _ASPECTS.items() if (text := _contrast(aspect, verb, ours, theirs))}
    # Other measures or groups are selected too, and that needs no second mention.
    if _measures in found or _groups in found:
        found.pop(_outputs, None)
    if found:
        return tuple(found.values())[:_MOST_SENTENCES]
    if ours.anonymous() == theirs.anonymous():
        return ()
    return (_contrast(_order, "sorts by", ours, theirs) or _OTHERWISE,)


def _contrast(aspect: Aspect, verb: str, truth: Speller, model: Speller) -> str:
    ours, theirs = dict.fromkeys(aspect(truth)), dict.fromkeys(aspect(model))
    only_ours, only_theirs = [item for item in ours if item not in theirs], [i for i in theirs if i not in ours]
    if only_ours and only_theirs:
        return f"The truth {verb} {_quoted(only_ours)}; the model {verb} {_quoted(only_theirs)}."
    if only_ours or only_theirs:
        return f"Only the {'truth' if only_ours else 'model'} {verb} {_quoted(only_ours or only_theirs)}."
    return ""


def _quoted(items: list[str]) -> str:
    return listed([f"`{shortened(item, _ITEM_LENGTH)}`" for item in items], _MOST_ITEMS)


def _tables(query: Speller) -> Iterator[str]:
    return filter(None, map(query.table, query.tree.find_all(exp.Table, bfs=False)))


def _conditions(query: Speller) -> Iterator[exp.Expr]:
    for clause in query.tree.find_all(exp.Where, exp.Having, exp.Qualify, exp.Join, bfs=False):
        if not isinstance(clause.parent, exp.Filter):  # That one is part of its measure.
            yield from conjuncts(clause.args.get("on" if isinstance(clause, exp.Join) else "this"))


def _is_link(condition: exp.Expr, query: Speller) -> bool:
    """Whether it ties two tables together, be it in ON or in WHERE."""
    sides = [unwrap(side) for side in condition.iter_expressions()] if isinstance(condition, exp.EQ) else []
    read = [query.source(side) for side in sides if isinstance(side, exp.Column)]
    return len(read) == 2 and (read[0] is None or read[0] is not read[1])


def _links(query: Speller) -> Iterator[str]:
    yield from (query.spell(condition) for condition in _conditions(query) if _is_link(condition, query))
    for join in query.tree.find_all(exp.Join, bfs=False):
        yield from (name.name for name in join.args.get("using") or ())


def _filters(query: Speller) -> Iterator[str]:
    return (query.spell(condition) for condition in _conditions(query) if not _is_link(condition, query))


def _keywords(query: Speller) -> Iterator[str]:
    """Those that decide which rows are kept or repeated."""
    for node in query.tree.dfs():
        if isinstance(node, exp.Join):
            kind = "" if node.kind in ("INNER", "OUTER", "CROSS") else node.kind
            if words := [word for word in (node.method, node.side, kind) if word]:
                yield " ".join([*words, "JOIN", query.table(node.this)]).strip()
        elif isinstance(node, exp.Distinct) and isinstance(node.parent, exp.Select):
            yield query.spell(node)
        elif isinstance(node, exp.SetOperation):
            yield node.key.upper() + ("" if node.args.get("distinct") else " ALL")
        elif isinstance(node, exp.Limit | exp.Offset | exp.Fetch):
            yield query.spell(node).strip()


def _measures(query: Speller) -> Iterator[str]:
    def is_measure(node: exp.Expr) -> bool:
        return isinstance(node, exp.Window | exp.Filter | exp.WithinGroup) or is_aggregate(node)

    return map(query.spell, filter(is_measure, query.tree.dfs(prune=is_measure)))


def _groups(query: Speller) -> Iterator[str]:
    for group in query.tree.find_all(exp.Group, bfs=False):
        if group.args.get("all") and group.parent:
            yield from (query.spell(output) for output in group.parent.expressions if not has_aggregate(output))
        yield from (query.spell(_numbered(key, group)) for key in group.iter_expressions())


def _order(query: Speller, clause: exp.Expr | None = None) -> Iterator[str]:
    order = (clause or query.tree).args.get("order")
    if order:
        keys = (
            query.spell(_numbered(k.this, order)) + (" DESC" if k.args.get("desc") else "") for k in order.expressions
        )
        yield ", ".join(keys)


def _order_before_limit(query: Speller) -> Iterator[str]:
    """Elsewhere, the order of rows has no bearing on a grade."""
    for cut in query.tree.find_all(exp.Limit, exp.Offset, exp.Fetch, bfs=False):
        yield from _order(query, cut.parent)


def _numbered(key: exp.Expr, clause: exp.Expr) -> exp.Expr:
    """What the 2 in `GROUP BY 2` stands for."""
    outputs: list[exp.Expr] = clause.parent.expressions if clause.parent else []
    if isinstance(key, exp.Literal) and key.is_int and 0 < int(key.name) <= len(outputs):
        return outputs[int(key.name) - 1]
    return key


def _outputs(query: Speller) -> Iterator[str]:
    select = query.tree.find(exp.Select) if not isinstance(query.tree, exp.Query) else query.tree.unnest()
    return map(query.spell, select.selects if isinstance(select, exp.Query) else ())


_ASPECTS: dict[Aspect, str] = {
    _tables: "reads",
    _links: "joins on",
    _filters: "filters on",
    _measures: "computes",
    _groups: "groups by",
    _keywords: "uses",
    _order_before_limit: "picks its rows by",
    _outputs: "selects",
}
