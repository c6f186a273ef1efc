"""Points a name that means nothing at the one table or column that it can mean."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from core.answers.checks.joins import how_to_join
from core.answers.repairs.joins import add_table
from core.answers.repairs.nodes import identifier, names_measure, spell, table_of
from core.errors import QueryRefused
from core.measures.inline import parse_with_measures
from core.sql.nodes import conjuncts, enclosing_queries, find_cte, list_arg, source_name, sources, unwrap
from core.sql.schema import ColumnRef, Schema
from core.sql.scopes import Scopes
from core.words import did_you_mean, name_words

MOST_COLUMNS = 30
MOST_TOLD = 5


class _Candidate(NamedTuple):
    """A column that a name may mean."""

    source: exp.Expr  # Perhaps not yet in the query.
    name: str


class _Search(NamedTuple):
    """Somewhere to look for a column."""

    sources: Sequence[exp.Expr]
    is_exact: bool  # By its very name, and no other form of it.


def mend_tables(tree: exp.Expr, schema: Schema) -> Iterator[str]:
    """Read `customer` as `customers`."""
    grant = schema.grant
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


def mend_columns(tree: exp.Expr, schema: Schema) -> Iterator[str]:
    """Find each unknown column under another alias, in another form, or in a table that is not joined."""
    tried: set[int] = set()
    while len(tried) < MOST_COLUMNS:
        scopes = Scopes(schema.grant)  # Each change can give other names a meaning.
        column = next((each for each in _unknown_columns(tree, scopes) if id(each) not in tried), None)
        if column is None:
            return
        tried.add(id(column))
        select = next(enclosing_queries(column), None)
        if isinstance(select, exp.Select):
            yield from _mend_column(column, select, scopes, schema)


def _unknown_columns(tree: exp.Expr, scopes: Scopes) -> Iterator[exp.Column]:
    return (column for column in tree.find_all(exp.Column) if not names_measure(column) and scopes.is_unknown(column))


def _mend_column(column: exp.Column, select: exp.Select, scopes: Scopes, schema: Schema) -> Iterator[str]:
    written = column.name
    searches = _searches(column, select, scopes, schema)
    found = next(filter(None, (_candidates(written, search, scopes) for search in searches)), [])
    chosen = _choose(found, select, scopes, schema)
    if chosen is None:
        return
    source, name = chosen
    table = scopes.table_key(source) or source_name(source)
    if isinstance(source, exp.Table) and source.parent is None:
        joins = add_table(select, source, schema)
        if not joins:
            return
        yield f"{name} is in {table}, so I joined on {spell(joins)}."
    if name.lower() != written.lower():
        yield f"There is no column {written}, so I read {table}.{name}."
    column.set("this", identifier(name))
    column.set("table", identifier(source_name(source)) if source_name(source) else None)


def _searches(column: exp.Column, select: exp.Select, scopes: Scopes, schema: Schema) -> list[_Search]:
    """Where to look for a column, the likeliest place first."""
    read = sources(select)
    present = {key: source for source in read if (key := scopes.table_key(source))}
    own = _qualifying_sources(column, present, scopes)
    if column.find_ancestor(exp.Join, exp.Select) is not select:
        # Borrowing the other side's column would make the join always true.
        joined = [source for source in own if source.parent]
        return [_Search(joined, is_exact=True), _Search(joined, is_exact=False)]
    absent = [table_of(key, schema.grant) for key in schema.near(present) if key not in present]
    return [_Search(group, is_exact) for group in (own, read, absent) for is_exact in (True, False)]


def _qualifying_sources(column: exp.Column, present: dict[str, exp.Expr], scopes: Scopes) -> list[exp.Expr]:
    """What the name before a column's stands for: a source, or a table that has an alias or is not joined."""
    if not column.table:
        return []
    if source := scopes.qualifier(column):
        return [source]
    key = scopes.table_key(exp.Table(this=identifier(column.table)))
    return [present.get(key) or table_of(key, scopes.grant)] if key else []


def _candidates(written: str, search: _Search, scopes: Scopes) -> list[_Candidate]:
    return [
        _Candidate(source, name)
        for source in search.sources
        for name in _columns_called(written, source, scopes, is_exact=search.is_exact)
    ]


def _choose(found: list[_Candidate], select: exp.Select, scopes: Scopes, schema: Schema) -> _Candidate | None:
    """The only candidate, or the nearest of several that all hold one key."""
    if len(found) == 1:
        return found[0]
    by_table = {scopes.table_key(each.source) or "": each for each in found}
    keys = {schema.identifies(ColumnRef(table, each.name)) for table, each in by_table.items()}
    if len(by_table) < len(found) or len(keys) != 1 or None in keys:
        return None
    if found[0].source.parent:
        return found[0]
    path = schema.join_path(filter(None, map(scopes.table_key, sources(select))), by_table)
    return by_table[path[-1].far.table] if path else None


def mend_ambiguity(tree: exp.Expr, schema: Schema) -> Iterator[str]:
    """Qualify a bare name that several tables have, where inner joins make it the same in all of them."""
    scopes = Scopes(schema.grant)
    for column in list(tree.find_all(exp.Column)):
        select = next(enclosing_queries(column), None)
        if column.table or names_measure(column) or not isinstance(select, exp.Select):
            continue
        joins = list_arg(select, "joins")
        if scopes.is_alias(column, select) or any(join.text("side") for join in joins):
            continue
        found = _candidates(column.name, _Search(sources(select), is_exact=True), scopes)
        tests = [test for join in joins for test in conjuncts(join.args.get("on")) if isinstance(test, exp.EQ)]
        equal = [test for test in tests if unwrap(test.left).name == unwrap(test.right).name == column.name]
        if 1 < len(found) <= len(equal) + 1 and not column.find_ancestor(exp.Join):
            column.set("table", identifier(source_name(found[0].source)))
    yield from ()


def _columns_called(written: str, source: exp.Expr, scopes: Scopes, *, is_exact: bool) -> list[str]:
    """A source's columns of this name.

    Loosely, `customer_name` and `Name` are the same in a table of customers, and so are `sale_date` and
    `sale_date_time`. `net_amount` is never `amount`.
    """
    key = scopes.table_key(source)
    names = scopes.grant.tables[key].columns if key else list(scopes.outputs(source).columns)
    if is_exact:
        return [name for name in names if name.lower() == written.lower()]
    table_words = set(name_words(scopes.grant.tables[key].name)) if key else set()
    for without in ((), table_words):
        if alike := [name for name in names if _squashed(name, without) == _squashed(written, without)]:
            return alike
    return [name for name in names if name_words(name) == [*name_words(written), "time"] and "date" in name.lower()]


def misplaced(sql: str, schema: Schema) -> list[str]:
    """For the model: the columns that are not where the query looks for them, and where they are."""
    try:
        tree = parse_with_measures(sql, schema.grant.dialect)
    except QueryRefused:
        return []
    scopes = Scopes(schema.grant)
    sentences = filter(None, (_whereabouts(column, scopes, schema) for column in _unknown_columns(tree, scopes)))
    return list(dict.fromkeys(sentences))[:MOST_TOLD]


def _whereabouts(column: exp.Column, scopes: Scopes, schema: Schema) -> str:
    named = scopes.qualifier(column) if column.table else None
    searched = [named] if named else sources(next(enclosing_queries(column), column))
    read = list(filter(None, map(scopes.table_key, searched)))
    if not read:
        return ""
    tables = schema.grant.tables
    holders = [key for key in schema.near(read) if column.name.lower() in map(str.lower, tables[key].columns)]
    if not holders:
        similar = did_you_mean(column.name, (name for key in read for name in tables[key].columns))
        return f"There is no column {column.name} in {' or '.join(read)}.{similar}"
    sentence = f"{column.sql()} does not exist there: {column.name} is in {', '.join(holders[:MOST_TOLD])}."
    if len(holders) == 1 and holders[0] not in read:
        return f"{sentence} {how_to_join(read[0], holders[0], schema)}"
    return sentence


def _squashed(name: str, without: Iterable[str] = ()) -> str:
    parts = name_words(name)
    return "".join([part for part in parts if part not in without] or parts)
