"""The guard ignores letter case in names, and an engine may not. So each name is written in one spelling."""

from collections import defaultdict

from sqlglot import Dialect, exp
from sqlglot.dialects.dialect import NormalizationStrategy

from core.errors import QueryRefused
from core.sql.scopes import Scopes
from core.sql.syntax import called

_NAMING = (exp.Order, exp.Group, exp.Distinct)  # where a bare name may be an alias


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

    if dialect.normalization_strategy in (NormalizationStrategy.LOWERCASE, NormalizationStrategy.UPPERCASE):
        _refuse_clashes(names, stored, dialect)
    for node, name in [(node, spelling(node)) for node in names]:
        node.set("this", name)


def _refuse_clashes(names: list[exp.Identifier], stored: defaultdict[str, set[str]], dialect: Dialect) -> None:
    """To this engine, the alias "Month" and the column month are two things. One spelling would make them one."""

    def meant(name: exp.Identifier) -> str:
        return dialect.normalize_identifier(name.copy()).name

    for name in names:
        alias = name.parent
        if not isinstance(alias, exp.Alias) or name.arg_key != "alias" or not isinstance(alias.parent, exp.Select):
            continue
        if isinstance(alias.this, exp.Column) and alias.this.name.lower() == name.name.lower():
            continue
        alike = [each for each in names if each.name.lower() == name.name.lower()]
        others = stored[name.name.lower()] | {meant(each) for each in alike if not isinstance(each.parent, exp.Column)}
        for use in (each for each in alike if isinstance(each.parent, exp.Column) and not each.parent.table):
            clause = use.find_ancestor(*_NAMING, exp.Select, exp.Func)
            # GROUP BY prefers the column, and the others the alias.
            is_captured = (meant(use) == meant(name)) == isinstance(clause, exp.Group)
            if isinstance(clause, _NAMING) and clause.parent is alias.parent and is_captured and others - {meant(name)}:
                raise QueryRefused(f'The alias "{name.name}" differs from a column only in letter case. Rename it.')


def _own_spelling(column: exp.Column, scopes: Scopes) -> str:
    """One table may have `ID` and another `id`. Within one table, the name as written decides."""
    if place := scopes.stored(column):
        return column.name if column.name in scopes.grant.tables[place.table].columns else place.column
    return column.name


def _is_collation(name: exp.Identifier) -> bool:
    node = name.parent if isinstance(name.parent, exp.Column) else name
    return isinstance(node.parent, exp.Collate) and node.arg_key == "expression"
