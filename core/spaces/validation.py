"""Check a space against its data before it is saved."""

from collections.abc import AsyncIterator, Iterator, Sequence

from sqlglot import exp

from core.access import visibility_of
from core.errors import BadInput, OverLimit, QueryError, QueryRefused
from core.measures.compiler import compile_request
from core.measures.definitions import Term
from core.measures.errors import CannotCompile
from core.measures.formulas import Measure
from core.measures.inline import may_use_measures
from core.measures.request import MeasureRequest
from core.spaces.dataset import Dataset
from core.spaces.file import Mistake
from core.spaces.parameters import stand_ins
from core.spaces.spec import Definition, Example, Function, RowRule
from core.sql.guard import parse
from core.sql.identifiers import written_name
from core.words import did_you_mean

# An argument of each type, with which to try a function out.
STAND_INS = {"text": "NULL", "integer": "1", "number": "1.5", "date": "CAST('2000-01-01' AS DATE)", "boolean": "TRUE"}

SavedSql = Function | Definition | Example


async def mistakes(dataset: Dataset) -> list[Mistake]:
    """Everything in a space that does not fit its data, such as a misspelt column or a query that does not run."""
    dataset = await dataset.traced()
    found = list(_in_tables(dataset))
    if found:
        return found  # A wrong table name would otherwise be reported again for every query that uses it.
    found += _in_joins(dataset)
    found += _in_times(dataset)
    for index, rule in enumerate(dataset.spec.row_access):
        found += [mistake async for mistake in _in_rule(dataset, index, rule)]
    found += [mistake async for mistake in _in_saved_sql(dataset)]
    return found


async def check_example(example: Example, dataset: Dataset) -> None:
    """Raise unless the warehouse accepts the example's query."""
    await dataset.try_out(example.sql, stand_ins(example, dataset))


async def check_definition(definition: Definition, dataset: Dataset) -> None:
    """Raise unless the warehouse accepts the expression of one of this dataset's definitions."""
    catalog = dataset.measures
    problem = catalog.problems.get(definition.name)
    if problem is None:
        try:
            await dataset.try_out(_query_using(catalog.find(definition.name), dataset))
            return
        except CannotCompile as error:
            problem = str(error)
    if definition.time or definition.over_time or definition.via or may_use_measures(definition.sql):
        raise BadInput(problem)
    # It can still be a hint to the model.
    await dataset.try_out(definition_query(definition, dataset))


def _query_using(defined: Measure | Term | None, dataset: Dataset) -> str:
    if isinstance(defined, Term):
        tables = ", ".join(map(dataset.measures.tables.table_sql, sorted(defined.expression.tables)))
        return f"SELECT {defined.expression.sql} FROM {tables}"
    assert defined
    is_dated = all(aggregate.time for aggregate in defined.aggregates)
    request = MeasureRequest((defined.name,), period="last month" if is_dated else "")
    return compile_request(request, dataset.measures, dataset.today).sql


async def check_function(function: Function, dataset: Dataset) -> None:
    """Raise unless the function may be called, with the arguments and the columns that the space gives it."""
    if problem := dataset.withheld_functions.get(function.name):
        raise BadInput(problem)
    arguments = ", ".join(STAND_INS[kind] for kind in function.arguments.values())
    call = f"{function.name}({arguments})"
    columns = ", ".join(map(written_name, function.columns))
    await dataset.try_out(f"SELECT {columns} FROM {call}" if columns else f"SELECT {call}")


def title_of(entry: SavedSql) -> str:
    """An entry's name or question, without case or a question mark. No two entries of a kind may share it."""
    title = entry.question if isinstance(entry, Example) else entry.name
    return title.casefold().rstrip("?")


def definition_query(definition: Definition, dataset: Dataset) -> str:
    """A query that selects a definition: `sum(orders.amount)` gives `SELECT (sum(orders.amount)) FROM "orders"`."""
    tree = parse(f"SELECT ({definition.sql.rstrip(';')}\n)", dataset.grant.dialect)
    if not isinstance(tree, exp.Select) or tree.args.get("from_") or isinstance(tree.selects[0], exp.Tuple):
        raise QueryRefused("A definition is one SQL expression, such as sum(orders.amount).")
    columns = [column for column in tree.find_all(exp.Column) if column.find_ancestor(exp.Select) is tree]
    sources = ", ".join(map(dataset.quoted_table, _tables_for(columns, dataset)))
    return f"{tree.sql(dataset.grant.dialect, comments=False)} FROM {sources}"


def _tables_for(columns: list[exp.Column], dataset: Dataset) -> list[str]:
    """The tables that the columns name, or else the first that has them all, or else the space's first table."""
    qualifiers = {column.table.lower() for column in columns}
    if named := [key for key, table in dataset.tables.items() if table.name.lower() in qualifiers]:
        return named
    unqualified = {column.name.lower() for column in columns if not column.table}
    for key, table in dataset.tables.items():
        if unqualified <= {column.name.lower() for column in table.columns}:
            return [key]
    return list(dataset.tables)[:1]


def _in_tables(dataset: Dataset) -> Iterator[Mistake]:
    for key, listed in dataset.spec.tables.items():
        table = dataset.catalog.get(key)
        if table is None:
            yield Mistake(("tables", key), f"the data has no such table.{did_you_mean(key, dataset.catalog)}")
        elif key in dataset.unreadable:
            yield Mistake(("tables", key), dataset.unreadable[key])
        else:
            names = [column.name for column in table.columns]
            for name in listed.columns.keys() - names:
                cause = f"{key} has no such column.{did_you_mean(name, names)}"
                yield Mistake(("tables", key, "columns", name), cause)


def _in_times(dataset: Dataset) -> Iterator[Mistake]:
    for key, table in dataset.spec.tables.items():
        try:
            if table.time:
                dataset.measures.time_column(table.time, key)
        except QueryRefused as error:
            yield Mistake(("tables", key, "time"), str(error))


def _in_joins(dataset: Dataset) -> Iterator[Mistake]:
    for index, join in enumerate(dataset.spec.joins):
        sides = {"from": join.key.many, "to": join.key.one}
        for side, (table, column) in sides.items():
            if table not in dataset.tables:
                cause = f"`{table}` is not among this space's tables.{did_you_mean(table, dataset.tables)}"
                yield Mistake(("joins", index, side), cause)
            elif not dataset.column(table, column):
                known = dataset.grant.tables[table].columns
                cause = f"{table} has no visible column `{column}`.{did_you_mean(column, known)}"
                yield Mistake(("joins", index, side), cause)


async def _in_rule(dataset: Dataset, index: int, rule: RowRule) -> AsyncIterator[Mistake]:
    location = "row_access", index
    if not rule.rows and not rule.reveal:
        yield Mistake(location, "this needs `rows` or `reveal`.")

    hidden = [str(column) for column in dataset.spec.hidden_columns]
    for path in sorted(set(rule.reveal) - set(hidden)):
        yield Mistake((*location, "reveal"), f"`{path}` is not a hidden column.{did_you_mean(path, hidden)}")

    restricted = dataset.space.restricted_to(visibility_of([rule], [rule]))
    under_rule = Dataset(restricted, dataset.warehouse, dataset.catalog.values(), dataset.version)
    for key in rule.rows:
        filter_location = *location, "rows", key
        if key not in dataset.tables:
            yield Mistake(filter_location, f"this is not among the space's tables.{did_you_mean(key, dataset.tables)}")
        elif key in under_rule.unreadable:
            yield Mistake(filter_location, under_rule.unreadable[key])
        else:
            try:
                await under_rule.try_filter(key)
            except OverLimit:
                continue  # A filter that is slow on a large table is no mistake.
            except QueryError as error:
                yield Mistake(filter_location, str(error))


async def _in_saved_sql(dataset: Dataset) -> AsyncIterator[Mistake]:
    saved: dict[str, Sequence[SavedSql]] = {
        "functions": dataset.space.spec.functions,  # the withheld ones too
        "definitions": dataset.spec.definitions,
        "examples": dataset.spec.examples,
    }
    for part, entries in saved.items():
        titles = set()
        for index, entry in enumerate(entries):
            title = title_of(entry)
            if title in titles:
                yield Mistake((part, index), "this appears twice. Keep one of them.")
            titles.add(title)
            try:
                await _check(entry, dataset)
            except (QueryError, BadInput, OverLimit) as error:
                field = "name" if isinstance(entry, Function) else "sql"
                yield Mistake((part, index, field), str(error))


async def _check(entry: SavedSql, dataset: Dataset) -> None:
    match entry:
        case Function():
            await check_function(entry, dataset)
        case Definition():
            await check_definition(entry, dataset)
        case Example():
            await check_example(entry, dataset)
