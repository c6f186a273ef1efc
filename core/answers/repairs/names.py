"""Points a name that means nothing at the one table or column that it can mean."""

from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp

from core.answers.repairs.joins import equalities, relink
from core.answers.repairs.nodes import identifier, spell, table_of
from core.answers.wording import Wording
from core.errors import QueryRefused
from core.sql.guard import parse
from core.sql.nodes import enclosing_queries, find_cte, source_name, sources
from core.sql.schema import ColumnRef, Schema
from core.sql.scopes import Scopes
from core.words import did_you_mean, name_words

Found = tuple[exp.Expr, str]  # a source, perhaps not yet in the query, and one of its columns
MOST_COLUMNS = 30


def mend_tables(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    grant = wording.schema.grant
    for table in list(tree.find_all(exp.Table)):
        written = table.name
        if not isinstance(table.this, exp.Identifier) or table.db or Scopes(grant).table_key(table):
            continue
        spelt = [key for key, known in grant.tables.items() if _squashed(known.name) == _squashed(written)]
        if len(spelt) == 1 and not find_cte(table, grant.dialect):
            meant = table_of(spelt[0], grant)
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
            table.set("this", meant.this)
            table.set("db", meant.args["db"])
            yield f"There is no table {written}, so I read {spelt[0]}."


def mend_columns(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """Each change can give other names a meaning, so they are looked at afresh."""
    tried: list[exp.Column] = []
    while len(tried) < MOST_COLUMNS:
        scopes = Scopes(wording.schema.grant)
        unknown = (c for c in tree.find_all(exp.Column) if not any(c is t for t in tried) and scopes.is_unknown(c))
        if (column := next(unknown, None)) is None:
            return
        tried.append(column)
        if isinstance(select := next(enclosing_queries(column), None), exp.Select):
            yield from mend_column(column, select, scopes, wording)


def mend_column(column: exp.Column, select: exp.Select, scopes: Scopes, wording: Wording) -> Iterator[str]:
    written = column.name
    for group, exact in _searches(column, select, scopes, wording):
        if found := [(source, name) for source in group for name in _called(written, source, scopes, exact)]:
            break
    else:
        return
    if not (chosen := _choose(found, select, scopes, wording)):
        return
    source, name = chosen
    table = scopes.table_key(source) or source_name(source)
    if isinstance(source, exp.Table) and source.parent is None:
        if not (links := relink(select, wording.schema, wanted=source)):
            return
        yield f"{name} is in {table}, so I joined on {spell(links)}."
    if name.lower() != written.lower():
        yield f"There is no column {written}, so I read {table}.{name}."
    column.set("this", identifier(name))
    column.set("table", identifier(source_name(source)) if source_name(source) else None)


def _searches(
    column: exp.Column, select: exp.Select, scopes: Scopes, wording: Wording
) -> Iterator[tuple[Sequence[exp.Expr], bool]]:
    """Where to look for a column, likeliest first, and whether by its exact name."""
    grant, read = scopes.grant, sources(select)
    present = {key: source for source in read if (key := scopes.table_key(source))}
    named = scopes.qualifier(column) if column.table else None
    stated = scopes.table_key(exp.Table(this=identifier(column.table))) if column.table and not named else None
    own = [named] if named else [present.get(stated) or table_of(stated, grant)] if stated else []
    if own and any(column.parent is node for node in equalities(select)):
        # Borrowing the other side's column would make the join always true. The keys decide instead.
        yield from ((own, exact) for exact in (True, False) if own[0].parent)
        return
    absent = [table_of(key, grant) for key in wording.schema.near(present) if key not in present]
    asked = [table for table in absent if scopes.table_key(table) in wording.tables]
    likeliest: list[tuple[Sequence[exp.Expr], bool]] = [(own, True), (own, False), (read, True), (asked, True)]
    yield from [*likeliest, (read, False), (absent, True), (absent, False)]


def _choose(found: list[Found], select: exp.Select, scopes: Scopes, wording: Wording) -> Found | None:
    """The only one, or the one in the table that the question names, or the nearest of those that hold one key."""
    by_table = {scopes.table_key(source) or "": (source, name) for source, name in found}
    if len(found) == 1 or len(by_table) < len(found):
        return found[0] if len(found) == 1 else None
    if len(asked := wording.tables & by_table.keys()) == 1:
        return by_table[min(asked)]
    keys = {wording.schema.identifies(ColumnRef(table, name)) for table, (_, name) in by_table.items()}
    if len(keys) > 1 or None in keys:
        return None
    if found[0][0].parent:
        return found[0]
    way = wording.schema.join_path(filter(None, map(scopes.table_key, sources(select))), by_table)
    return by_table[way[-1].far.table] if way else None


def mend_ambiguity(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """A bare name that several of the query's tables have."""
    scopes = Scopes(wording.schema.grant)
    for column in list(tree.find_all(exp.Column)):
        select = next(enclosing_queries(column), None)
        if column.table or not isinstance(select, exp.Select) or scopes.is_alias(column, select):
            continue
        found = [(source, name) for source in sources(select) for name in _called(column.name, source, scopes, True)]
        joined = [node for node in equalities(select) if node.left.name == node.right.name == column.name]
        are_equal = len(joined) + 1 >= len(found) and not any(join.side for join in select.args.get("joins") or ())
        if len(found) > 1 and (chosen := found[0] if are_equal else _choose(found, select, scopes, wording)):
            column.set("table", identifier(source_name(chosen[0])))
            if not are_equal:
                yield f"Several tables have {column.name}, and I read that of {chosen[0].name}."


def _called(written: str, source: exp.Expr, scopes: Scopes, exact: bool) -> list[str]:
    """Loosely, `customer_name` and `Name` are the same in a table of customers, and so are `sale_date` and
    `sale_date_time`. `net_amount` is never `amount`.
    """
    key = scopes.table_key(source)
    names = scopes.grant.tables[key].columns if key else list(scopes.outputs(source).columns)
    if exact:
        return [name for name in names if name.lower() == written.lower()]
    own = set(name_words(scopes.grant.tables[key].name)) if key else set()
    for without in ((), own):
        if alike := [name for name in names if _squashed(name, without) == _squashed(written, without)]:
            return alike
    return [name for name in names if name_words(name) == [*name_words(written), "time"] and "date" in name.lower()]


def misplaced(sql: str, schema: Schema) -> str:
    """For the model: the columns that are not where the query looks for them, and where they are."""
    try:
        tree = parse(sql, schema.grant.dialect)
    except QueryRefused:
        return ""
    scopes, found = Scopes(schema.grant), []
    for column in filter(scopes.is_unknown, tree.find_all(exp.Column)):
        named = scopes.qualifier(column) if column.table else None
        read = list(
            filter(None, map(scopes.table_key, [named] if named else sources(next(enclosing_queries(column), tree))))
        )
        holders = [key for key in schema.near(read) if _called(column.name, table_of(key, schema.grant), scopes, True)]
        if holders:
            found.append(f"{column.sql()} does not exist there: {column.name} is in {', '.join(holders[:5])}.")
        elif read:
            similar = did_you_mean(column.name, (name for key in read for name in schema.grant.tables[key].columns))
            found.append(f"There is no column {column.name} in {' or '.join(read)}.{similar}")
    return " ".join(list(dict.fromkeys(found))[:5])


def _squashed(name: str, without: Iterable[str] = ()) -> str:
    parts = name_words(name)
    return "".join([part for part in parts if part not in without] or parts)
