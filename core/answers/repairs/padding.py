"""Takes out tables that nobody asked about, and that only drop or repeat the rows of the others."""

import re
from collections.abc import Iterator

from sqlglot import exp

from core.answers.repairs.nodes import Guess
from core.answers.wording import Wording
from core.sql.nodes import conjuncts, sources
from core.sql.scopes import Scopes


def mend_padding(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    grant = wording.context.dataset.grant
    while part := next(_idle_parts(tree, Scopes(grant), wording), None):
        names = ", ".join(dict.fromkeys(table.name for table in part.find_all(exp.Table)))
        holder = part.parent
        if isinstance(holder, exp.And):
            holder.replace(holder.right if part is holder.left else holder.left)
        else:
            (holder if isinstance(holder, exp.Where) else part).pop()
        yield Guess(f"I left out {names}, which your question does not seem to involve.")


def _idle_parts(tree: exp.Expr, scopes: Scopes, wording: Wording) -> Iterator[exp.Expr]:
    for select in tree.find_all(exp.Select):
        where = select.args.get("where")
        tests = [
            test
            for test in conjuncts(where.this if where else None)
            if isinstance(test.parent, exp.And | exp.Where) and test.find(exp.Query)
            if isinstance(test, exp.In | exp.Exists) and not test.args.get("negate")
        ]
        joins = [join for join in select.args.get("joins") or () if join.args.get("on") and _is_unused(join, scopes)]
        read = {key for source in sources(select) if (key := scopes.table_key(source))}
        for part in [*tests, *joins]:
            inside = {scopes.table_key(table) or "" for table in part.find_all(exp.Table)}
            beside = read - inside if isinstance(part, exp.Join) else read
            added = inside - beside
            only_matches = not part.find(exp.Literal, exp.AggFunc, exp.Boolean, exp.Null)
            if added and all(added) and only_matches and not any(wording.may_need(key, beside) for key in added):
                yield part


def _is_unused(join: exp.Join, scopes: Scopes) -> bool:
    select = join.parent
    assert select
    if any(not isinstance(star.parent, exp.Count) for star in select.find_all(exp.Star)):
        return False
    outside = (node for node in select.dfs(prune=lambda node: node is join) if isinstance(node, exp.Column))
    return not any((origin := scopes.origin(node)) and origin.path[0].source is join.this for node in outside)


def mend_patterns(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """To contain a text is to have it anywhere."""
    if re.search(r"\b(start|begin|end|prefix|suffix|first|last)", wording.text, re.IGNORECASE):
        return
    tests = list(tree.find_all(exp.Like, exp.ILike))
    for test in tests if len({each.expression.name.strip("%") for each in tests}) == len(tests) else ():
        pattern, text = test.expression, test.expression.name.strip("%")
        contained = re.search(rf"\b(contain\w*|substring)( \w+){{0,2}} \W?{re.escape(text)}(?!\w)", wording.text, re.I)
        if pattern.is_string and text and contained and pattern.name != f"%{text}%":
            pattern.set("this", f"%{text}%")
            yield f"I looked for “{text}” anywhere in the text."
