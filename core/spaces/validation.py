"""Check a space against its data before it is saved."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress

from sqlglot import exp

from core.access import visibility_of
from core.errors import BadInput, OverLimit, QueryError, QueryRefused
from core.spaces.dataset import Dataset
from core.spaces.file import Mistake
from core.spaces.parameters import stand_ins
from core.spaces.spec import Definition, Example, Function
from core.spaces.words import did_you_mean
from core.sql.guard import parse
from core.sql.identifiers import written_name

STAND_INS = {"text": "NULL", "integer": "1", "number": "1.5", "date": "CAST('2000-01-01' AS DATE)", "boolean": "TRUE"}


async def mistakes(dataset: Dataset) -> list[Mistake]:
    dataset = await dataset.traced()
    # A wrong table name would otherwise be reported again for every query that uses it.
    if found := list(_in_tables(dataset)):
        return found
    return [
        *_in_joins(dataset),
        *[each async for each in _in_rules(dataset)],
        *[each async for each in _in_sql(dataset)],
    ]


async def check_example(example: Example, dataset: Dataset) -> None:
    await dataset.try_out(example.sql, stand_ins(example, dataset))


async def check_definition(definition: Definition, dataset: Dataset) -> None:
    await dataset.try_out(definition_query(definition, dataset))


async def check_function(function: Function, dataset: Dataset) -> None:
    if problem := dataset.withheld_functions.get(function.name):
        raise BadInput(problem)
    call = f"{function.name}({', '.join(STAND_INS[kind] for kind in function.arguments.values())})"
    columns = ", ".join(map(written_name, function.columns))
    await dataset.try_out(f"SELECT {columns} FROM {call}" if columns else f"SELECT {call}")


def title_of(entry: Function | Definition | Example) -> str:
    """No two entries may share this."""
    return (entry.question if isinstance(entry, Example) else entry.name).casefold().rstrip("?")


def definition_query(definition: Definition, dataset: Dataset) -> str:
    """A query that selects the definition from the tables that it names."""
    tree = parse(f"SELECT ({definition.sql.rstrip(';')}\n)", dataset.grant.dialect)
    if not isinstance(tree, exp.Select) or tree.args.get("from_") or isinstance(tree.selects[0], exp.Tuple):
        raise QueryRefused("A definition is one SQL expression, such as sum(orders.amount).")
    columns = [column for column in tree.find_all(exp.Column) if column.find_ancestor(exp.Select) is tree]
    named = {column.table.lower() for column in columns}
    bare = {column.name.lower() for column in columns if not column.table}
    tables = [key for key, table in dataset.tables.items() if table.name.lower() in named]
    if not tables and bare:
        tables = [key for key, table in dataset.tables.items() if bare <= {c.name.lower() for c in table.columns}][:1]
    sources = ", ".join(map(dataset.quoted_table, tables or list(dataset.tables)[:1]))
    return f"{tree.sql(dataset.grant.dialect, comments=False)} FROM {sources}"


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


def _in_joins(dataset: Dataset) -> Iterator[Mistake]:
    for index, join in enumerate(dataset.spec.joins):
        for side, (table, column) in (("from", join.key.many), ("to", join.key.one)):
            if table not in dataset.tables:
                cause = f"`{table}` is not among this space's tables.{did_you_mean(table, dataset.tables)}"
                yield Mistake(("joins", index, side), cause)
            elif not dataset.column(table, column):
                known = dataset.grant.tables[table].columns
                cause = f"{table} has no visible column `{column}`.{did_you_mean(column, known)}"
                yield Mistake(("joins", index, side), cause)


async def _in_rules(dataset: Dataset) -> AsyncIterator[Mistake]:
    hidden = [f"{table}.{column}" for table, column in dataset.spec.hidden_columns]
    for index, rule in enumerate(dataset.spec.row_access):
        if not rule.rows and not rule.reveal:
            yield Mistake(("row_access", index), "this needs `rows` or `reveal`.")
        for path in sorted(set(rule.reveal) - set(hidden)):
            yield Mistake(
                ("row_access", index, "reveal"), f"`{path}` is not a hidden column.{did_you_mean(path, hidden)}"
            )
        through = dataset.space.restricted_to(visibility_of([rule], [rule]))
        seen = Dataset(through, dataset.warehouse, dataset.catalog.values(), dataset.version)
        for key in rule.rows:
            at = "row_access", index, "rows", key
            if key not in dataset.tables:
                yield Mistake(at, f"this is not among the space's tables.{did_you_mean(key, dataset.tables)}")
            elif key in seen.unreadable:
                yield Mistake(at, seen.unreadable[key])
            else:
                try:
                    with suppress(OverLimit):
                        await seen.try_filter(key)
                except QueryError as error:
                    yield Mistake(at, str(error))


async def _in_sql(dataset: Dataset) -> AsyncIterator[Mistake]:
    saved: dict[str, Sequence[Function | Definition | Example]] = {
        "functions": dataset.space.spec.functions,  # the withheld ones too
        "definitions": dataset.spec.definitions,
        "examples": dataset.spec.examples,
    }
    for part, entries in saved.items():
        seen = set()
        for index, entry in enumerate(entries):
            title = title_of(entry)
            if title in seen:
                yield Mistake((part, index), "this appears twice. Keep one of them.")
            seen.add(title)
            try:
                if isinstance(entry, Function):
                    await check_function(entry, dataset)
                elif isinstance(entry, Definition):
                    await check_definition(entry, dataset)
                else:
                    await check_example(entry, dataset)
            except (QueryError, BadInput, OverLimit) as error:
                yield Mistake((part, index, "name" if isinstance(entry, Function) else "sql"), str(error))
