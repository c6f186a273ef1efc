"""Points a name that means nothing at the one table or column that it can mean."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from sqlglot import exp

from core.answers.repairs.joins import equalities, relink
from core.answers.repairs.nodes import identifier, spell, table_of
from core.errors import QueryRefused
from core.spaces.words import name_words
from core.sql.guard import parse
from core.sql.schema import Schema
from core.sql.scopes import Scopes, enclosing, find_cte, source_name, sources

Item = TypeVar("Item")
MOST_COLUMNS = 30


def mend_tables(tree: exp.Expr, schema: Schema) -> Iterator[str]:
    scopes = Scopes(schema.grant)
    for table in list(tree.find_all(exp.Table)):
        if not isinstance(table.this, exp.Identifier) or scopes.table_key(table) or table.db:
            continue
        written = table.name
        spelt = (key for key, known in schema.grant.tables.items() if _squashed(known.name) == _squashed(written))
        if not find_cte(table, schema.grant.dialect) and (key := _only(spelt)):
            meant = table_of(key, schema.grant)
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
            table.set("this", meant.this)
            table.set("db", meant.args["db"])
            yield f"There is no table {written}, so I read {key}."


def mend_columns(tree: exp.Expr, schema: Schema) -> Iterator[str]:
    """Each change can give other names a meaning, so they are looked at afresh."""
    tried: list[exp.Column] = []
    while len(tried) < MOST_COLUMNS:
        scopes = Scopes(schema.grant)
        unknown = (c for c in tree.find_all(exp.Column) if not any(c is t for t in tried) and scopes.is_unknown(c))
        if (column := next(unknown, None)) is None or (select := next(enclosing(column), None)) is None:
            return
        tried.append(column)
        if isinstance(select, exp.Select):
            yield from mend_column(column, select, scopes, schema)


def mend_column(column: exp.Column, select: exp.Select, scopes: Scopes, schema: Schema) -> Iterator[str]:
    written, read = column.name, sources(select)
    named = scopes.qualifier(column) if column.table else None
    stated = scopes.table_key(exp.Table(this=identifier(column.table))) if column.table and not named else None
    present = {scopes.table_key(source) for source in read}
    if stated in present - {None}:  # It goes by its name, although it has an alias.
        named = _only(source for source in read if scopes.table_key(source) == stated)
    in_join = any(column.parent is node for node in equalities(select))
    if in_join and (named or stated):
        # Borrowing the other side's column would make the join always true. The keys decide instead.
        read = [named] if named else []
    absent = [] if in_join else [key for key in schema.near(filter(None, present)) if key not in present]

    groups = [[named]] if named else [[table_of(stated, schema.grant)]] if stated and not in_join else []
    searches = [(group, exact) for group in groups for exact in (True, False)]
    searches += [(read, True), (read, False)]
    searches += [([table_of(key, schema.grant) for key in absent], exact) for exact in (True, False)]
    for group, exact in searches:
        found = [(source, name) for source in group for name in _called(written, source, scopes, exact)]
        if not found:
            continue
        if len(found) > 1 and not _agree(found, scopes, schema):
            return
        source, name = found[0]
        if isinstance(source, exp.Table) and source.parent is None:
            if not (links := relink(select, schema, wanted=source)):
                return
            yield f"{name} is in {scopes.table_key(source)}, so I joined on {spell(links)}."
        if not exact:
            yield f"There is no column {written}, so I read {scopes.table_key(source) or source_name(source)}.{name}."
        column.set("this", identifier(name))
        column.set("table", identifier(source_name(source)) if source_name(source) else None)
        return


def _called(written: str, source: exp.Expr, scopes: Scopes, exact: bool) -> list[str]:
    """Loosely, `customer_name` and `Name` are the same in a table of customers. `net_amount` is never `amount`."""
    key = scopes.table_key(source)
    names = scopes.grant.tables[key].columns if key else list(scopes.outputs(source).columns)
    if exact:
        return [name for name in names if name.lower() == written.lower()]
    own = set(name_words(scopes.grant.tables[key].name)) if key else set()
    return [name for name in names if _squashed(name) == _squashed(written)] or [
        name for name in names if _squashed(name, own) == _squashed(written, own)
    ]


def _agree(found: list[tuple[exp.Expr, str]], scopes: Scopes, schema: Schema) -> bool:
    """Whether they are the two ends of one key, so that either would do."""
    keys = {schema.identifies((scopes.table_key(source) or "", name)) for source, name in found}
    return len(keys) == 1 and None not in keys and len({scopes.table_key(source) for source, _ in found}) == len(found)


def mend_ambiguity(tree: exp.Expr, schema: Schema) -> Iterator[str]:
    """A bare name that two tables share is no real choice when an inner join makes them equal."""
    scopes = Scopes(schema.grant)
    for column in list(tree.find_all(exp.Column)):
        select = next(enclosing(column), None)
        if column.table or not isinstance(select, exp.Select) or scopes.is_alias(column, select):
            continue
        name = column.name.lower()
        holders = [source_name(source) for source in sources(select) if name in scopes.outputs(source).columns]
        equal = {
            side.text("table").lower()
            for node in equalities(select)
            if node.left.name.lower() == node.right.name.lower() == name
            and not any(join.side for join in select.args["joins"])
            for side in (node.left, node.right)
        }
        if len(holders) > 1 and equal >= set(map(str.lower, holders)):
            column.set("table", identifier(holders[0]))
    yield from ()


def misplaced(sql: str, schema: Schema) -> str:
    """For the model: the columns that are not where the query looks for them, and where they are."""
    try:
        tree = parse(sql, schema.grant.dialect)
    except QueryRefused:
        return ""
    scopes, found = Scopes(schema.grant), []
    for column in filter(scopes.is_unknown, tree.find_all(exp.Column)):
        named = scopes.qualifier(column) if column.table else None
        read = list(filter(None, map(scopes.table_key, [named] if named else sources(next(enclosing(column), tree)))))
        holders = [key for key in schema.near(read) if _called(column.name, table_of(key, schema.grant), scopes, True)]
        if holders:
            found.append(f"{column.sql()} does not exist there: {column.name} is in {', '.join(holders[:5])}.")
        elif read:
            found.append(f"There is no column {column.name} in {' or '.join(read)}.")
    return " ".join(list(dict.fromkeys(found))[:5])


def _squashed(name: str, without: Iterable[str] = ()) -> str:
    parts = name_words(name)
    return "".join([part for part in parts if part not in without] or parts)


def _only(items: Iterable[Item]) -> Item | None:
    found = list(items)
    return found[0] if len(found) == 1 else None
