"""Writes each name in one spelling, since the guard ignores letter case and a server may not.

If the stored column is `Amount`, then `SELECT AMOUNT ... ORDER BY amount` gets `Amount` twice.
"""

from collections import defaultdict
from collections.abc import Mapping

from sqlglot import Dialect, exp
from sqlglot.dialects.dialect import NormalizationStrategy

from core.errors import QueryRefused
from core.sql.nodes import call_path
from core.sql.scopes import Scopes

Spellings = Mapping[str, set[str]]  # the ways in which a name is spelt, by its lower case

_CLAUSES_WITH_ALIASES = (exp.Order, exp.Group, exp.Distinct)  # where a bare name may be an alias
_FOLDS_UNQUOTED_NAMES = (NormalizationStrategy.LOWERCASE, NormalizationStrategy.UPPERCASE)


def unify_spellings(nodes: list[exp.Expr], scopes: Scopes) -> None:
    """Spell each name as the data does, or else as its first alias, or else as the engine would."""
    dialect = Dialect.get_or_raise(scopes.grant.dialect)
    stored = _stored_spellings(nodes, scopes)
    names = [node for node in nodes if isinstance(node, exp.Identifier) and not _is_collation(node)]
    introduced: dict[str, str] = {}  # aliases, and the names of tables and CTEs
    for name in names:
        if not isinstance(name.parent, exp.Column):
            introduced.setdefault(name.name.lower(), name.name)

    def spelling(name: exp.Identifier) -> str:
        spellings = stored.get(name.name.lower())
        if not spellings:
            return introduced.get(name.name.lower()) or _as_engine_reads(name, dialect)
        if len(spellings) > 1 and name.arg_key == "this" and isinstance(name.parent, exp.Column):
            return _spelling_in_own_table(name.parent, scopes)
        return name.name if name.name in spellings else min(spellings)

    if dialect.normalization_strategy in _FOLDS_UNQUOTED_NAMES:
        for name in names:
            _check_alias(name, names, stored, dialect)
    # Every spelling is chosen before any name changes.
    chosen = [spelling(name) for name in names]
    for name, text in zip(names, chosen, strict=True):
        name.set("this", text)


def _stored_spellings(nodes: list[exp.Expr], scopes: Scopes) -> Spellings:
    """How the tables and the table functions that the query reads spell their columns."""
    grant = scopes.grant
    spellings: defaultdict[str, set[str]] = defaultdict(set)
    for node in nodes:
        key = scopes.table_key(node)
        columns = grant.tables[key].columns if key else grant.functions.get(call_path(node), ())
        for column in columns:
            spellings[column.lower()].add(column)
    return spellings


def _spelling_in_own_table(column: exp.Column, scopes: Scopes) -> str:
    """Choose where one table has `ID` and another `id`. If one table has both, keep what was written."""
    stored = scopes.stored(column)
    if not stored or column.name in scopes.grant.tables[stored.table].columns:
        return column.name
    return stored.column


def _check_alias(name: exp.Identifier, names: list[exp.Identifier], stored: Spellings, dialect: Dialect) -> None:
    """Refuse an alias if one spelling would change what a use of its name means.

    To PostgreSQL, `SELECT ... AS "Month" ... ORDER BY month` sorts by the column `month`.
    With both spelt alike, it would sort by the alias.
    """
    alias = name.parent
    if not isinstance(alias, exp.Alias) or name.arg_key != "alias":
        return
    if not isinstance(alias.parent, exp.Select):
        return
    folded = name.name.lower()
    if isinstance(alias.this, exp.Column) and alias.this.name.lower() == folded:
        return  # Alias and column hold the same values.

    own_spelling = _as_engine_reads(name, dialect)
    spellings = set(stored.get(folded, ()))
    bare_uses = []
    for other in names:
        if other.name.lower() != folded:
            continue
        if not isinstance(other.parent, exp.Column):
            spellings.add(_as_engine_reads(other, dialect))
        elif not other.parent.table:
            bare_uses.append(other)
    if spellings <= {own_spelling}:
        return

    for use in bare_uses:
        clause = use.find_ancestor(*_CLAUSES_WITH_ALIASES, exp.Select, exp.Func)
        if not isinstance(clause, _CLAUSES_WITH_ALIASES) or clause.parent is not alias.parent:
            continue
        # Between namesakes, GROUP BY prefers the column, and the other clauses the alias.
        would_mean_alias = not isinstance(clause, exp.Group)
        means_alias = _as_engine_reads(use, dialect) == own_spelling
        if means_alias != would_mean_alias:
            raise QueryRefused(f'The alias "{name.name}" differs from a column only in letter case. Rename it.')


def _as_engine_reads(name: exp.Identifier, dialect: Dialect) -> str:
    """On PostgreSQL, `Month` is read as month, and `"Month"` as Month."""
    return dialect.normalize_identifier(name.copy()).name


def _is_collation(name: exp.Identifier) -> bool:
    node = name.parent if isinstance(name.parent, exp.Column) else name
    return isinstance(node.parent, exp.Collate) and node.arg_key == "expression"
