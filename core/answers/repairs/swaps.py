"""A query that shows a column which its tables do not have, and lacks one that the question names."""

from collections.abc import Iterator

from sqlglot import exp

from core.answers.repairs.names import mend_columns
from core.answers.repairs.nodes import Guess, identifier
from core.answers.wording import Wording
from core.sql.nodes import own_nodes, unwrap
from core.sql.schema import ColumnRef
from core.sql.scopes import Scopes
from core.words import name_words


def mend_swap(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    if (
        wording.follows_up
        or not isinstance(tree, exp.Select)
        or any(projection.is_star for projection in tree.expressions)
    ):
        return
    scopes = Scopes(wording.schema.grant)
    lacking = _lacking(tree, scopes, wording)
    shown = [node for node in map(unwrap, tree.expressions) if isinstance(node, exp.Column)]
    unasked = [column for column in shown if _is_unasked(column, scopes, wording)]
    if len(lacking) != 1 or len(unasked) != 1:
        return
    (table, name), written = lacking[0], unasked[0].name
    trial = tree.copy()
    for part in [*trial.expressions, *filter(None, [trial.args.get("group")])]:
        for column in list(own_nodes(part)):
            if isinstance(column, exp.Column) and column.name == written:
                column.set("this", identifier(name))
                column.set("table", identifier(table))
    notes = list(mend_columns(trial, wording))
    if not any(map(Scopes(scopes.grant).is_unknown, trial.find_all(exp.Column))):
        for key, value in list(trial.args.items()):
            tree.set(key, value)
        yield from [Guess(f"The model showed {written}, but you named {name}, so I show that."), *notes]


def _lacking(tree: exp.Select, scopes: Scopes, wording: Wording) -> list[ColumnRef]:
    used = [set(name_words(column.name)) for column in tree.find_all(exp.Column)]
    read = set(filter(None, map(scopes.table_key, tree.find_all(exp.Table))))
    found = []
    for mention in wording.mentions:
        said = set(mention.words)
        # Among words that we do not know, a single one may be a column's name by chance.
        is_clear = (len(said) > 1 or not wording.unexplained) and not said <= wording.unspecific
        if is_clear and not mention.tables and not any(said <= name for name in used):
            near = [place for place in mention.columns if place.table in wording.schema.near(read)]
            found += [place for place in near if place.table in read][:1] or near[:2]
    return found


def _is_unasked(column: exp.Column, scopes: Scopes, wording: Wording) -> bool:
    named = {name.lower() for mention in wording.mentions for _, name in mention.columns}
    return scopes.is_unknown(column) and column.name.lower() not in named
