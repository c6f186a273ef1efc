"""The guard ignores letter case in names, and an engine may not. So each name is written in one spelling."""

from collections import defaultdict

from sqlglot import Dialect, exp

from core.sql.scopes import Scopes
from core.sql.syntax import called


def unify_spellings(nodes: list[exp.Expr], scopes: Scopes) -> None:
    """The spelling is the data's, or else that of the first alias, or else what the engine would make of it."""
    grant, dialect = scopes.grant, Dialect.get_or_raise(scopes.grant.dialect)
    stored: defaultdict[str, set[str]] = defaultdict(set)
    for node in nodes:
        key = scopes.table_key(node)
        for name in grant.tables[key].columns if key else grant.functions.get(called(node), ()):
            stored[name.lower()].add(name)
    names = [node for node in nodes if isinstance(node, exp.Identifier) and not _is_collation(node)]
    made = {node.name.lower(): node.name for node in reversed(names) if not isinstance(node.parent, exp.Column)}

    def spelling(node: exp.Identifier) -> str:
        spellings = stored[node.name.lower()]
        if len(spellings) > 1 and node.arg_key == "this" and isinstance(node.parent, exp.Column):
            return _own_spelling(node.parent, scopes)
        if spellings:
            return node.name if node.name in spellings else min(spellings)
        return made.get(node.name.lower()) or dialect.normalize_identifier(node.copy()).name

    for node, name in [(node, spelling(node)) for node in names]:
        node.set("this", name)


def _own_spelling(column: exp.Column, scopes: Scopes) -> str:
    """One table may have `ID` and another `id`. Within one table, the name as written decides."""
    if place := scopes.stored(column):
        return column.name if column.name in scopes.grant.tables[place[0]].columns else place[1]
    return column.name


def _is_collation(name: exp.Identifier) -> bool:
    node = name.parent if isinstance(name.parent, exp.Column) else name
    return isinstance(node.parent, exp.Collate) and node.arg_key == "expression"
