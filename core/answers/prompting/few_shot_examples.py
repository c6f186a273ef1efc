"""Worked examples of SQL, made from a space's own names.

They show the form of a reply. Without them, small models pad a query with joins and filters that nobody asked for.
Each is safe to copy: it names its columns, and is right where there are NULLs.
"""

from collections.abc import Iterator

from core.answers.prompting.mentions import Names
from core.spaces.dataset import Dataset
from core.sql.identifiers import written_name
from core.sql.results import Kind
from core.sql.schema import ColumnRef, JoinKey
from core.words import name_words

Example = tuple[str, str]  # A question and its reply.


def sql_examples(dataset: Dataset, names: Names) -> Iterator[Example]:
    """For a space with no measures. The plainest comes last, since the last is copied most."""
    yield "Who painted the Mona Lisa?", "CANNOT: The tables hold nothing about that."
    schema = dataset.schema
    for join in sorted(schema.joins, key=lambda join: -len(schema.steps_from[join.many.table])):
        labels = _plain_columns(dataset, join.one.table, text=True)
        if join.many.table != join.one.table and labels:
            yield from _about_two(dataset, names, join, labels[0])
            break
    for table in sorted(dataset.tables, key=lambda table: -len(schema.steps_from[table])):
        labels = _plain_columns(dataset, table, text=True)
        figures = _plain_columns(dataset, table, text=False)
        if labels and figures:
            yield from _about_one(dataset, names, table, labels[:2][-1], figures[0])
            break


def examples_beyond_measures(dataset: Dataset) -> Iterator[Example]:
    """For a space with measures: questions about single rows and their order, which no request can answer."""
    dated = [each for measure in dataset.measures.measures for each in measure.aggregates if each.time]
    for aggregate in dated:
        joins = [join for join in dataset.joins if join.many.table == aggregate.fact]
        if joins and aggregate.time and aggregate.time.table == aggregate.fact and aggregate.tables == {aggregate.fact}:
            break
    else:
        return
    join = joins[-1]
    many, one = (dataset.measures.tables.by_key[side.table].row_name for side in join)
    child, parent = dataset.written_table(join.many.table), dataset.written_table(join.one.table)
    reference, key, time = map(written_name, (join.many.column, join.one.column, aggregate.time.column))
    standing = [
        test.operand.replace(f"{dataset.measures.tables.aliases[aggregate.fact]}.", "") for test in aggregate.standing
    ]
    counted = f" WHERE {' AND '.join(standing)}" if standing else ""
    belongs = " AND ".join([f"{child}.{reference} = {parent}.{key}", *standing])
    yield (
        f"Count every {one} with no {many} at all",
        f"SELECT count(*) AS total FROM {parent} WHERE NOT EXISTS (SELECT 1 FROM {child} WHERE {belongs})",
    )
    yield (
        f"When was the earliest {many} of each {one}?",
        f"SELECT {reference}, min({time}) AS earliest FROM {child}{counted} GROUP BY {reference}",
    )
    yield (
        f"How many {one}s have at least 10 {many}s each?",
        f"SELECT count(*) AS total FROM (SELECT {reference} FROM {child}{counted} "
        f"GROUP BY {reference} HAVING count(*) >= 10) AS those",
    )
    yield (
        f"List the most recent {many}s one by one",
        f"SELECT * FROM {child}{counted} ORDER BY {time} DESC NULLS LAST",
    )


def _about_two(dataset: Dataset, names: Names, join: JoinKey, label: str) -> Iterator[Example]:
    many, one = names.plain[join.many.table], names.plain[join.one.table]
    kind = names.plain[ColumnRef(join.one.table, label)]
    child, parent = dataset.written_table(join.many.table), dataset.written_table(join.one.table)
    reference, key, name = map(written_name, (join.many.column, join.one.column, label))
    belongs = f"{child}.{reference} = {parent}.{key}"
    yield (
        f"What is the {kind} of each {one} without any {many}?",
        f"SELECT {name} FROM {parent} WHERE NOT EXISTS (SELECT 1 FROM {child} WHERE {belongs})",
    )
    yield (
        f"Which {one} has the most {many}? Give its {kind}.",
        f"SELECT {parent}.{name}, count(*) AS total FROM {parent} JOIN {child} ON {belongs} "
        f"GROUP BY {parent}.{key}, {parent}.{name} ORDER BY total DESC LIMIT 1",
    )


def _about_one(dataset: Dataset, names: Names, table: str, label: str, figure: str) -> Iterator[Example]:
    rows = names.plain[table]
    kind, size = names.plain[ColumnRef(table, label)], names.plain[ColumnRef(table, figure)]
    source, text, number = dataset.written_table(table), written_name(label), written_name(figure)
    yield (
        f"What is the ratio of {rows} with {size} above 8 to {rows} with {size} below 3?",
        f"SELECT 1.0 * count(*) FILTER (WHERE {number} > 8) / nullif(count(*) FILTER (WHERE {number} < 3), 0) "
        f"AS ratio FROM {source}",
    )
    yield (
        f"Which {kind} have at least 2 {rows}?",
        f"SELECT {text}, count(*) AS total FROM {source} GROUP BY {text} HAVING count(*) >= 2",
    )
    yield (
        f"What is the {kind} of the {rows} with the lowest {size}?",
        f"SELECT {text}, {number} FROM {source} WHERE {number} = (SELECT min({number}) FROM {source})",
    )
    yield (
        f"Show each {kind} and the number of {rows}.",
        f"SELECT {text}, count(*) AS total FROM {source} GROUP BY {text}",
    )
    yield f"List the {kind} and {size} of all {rows}.", f"SELECT {text}, {number} FROM {source}"


def _plain_columns(dataset: Dataset, table: str, *, text: bool) -> list[str]:
    """The table's columns of text, or else of numbers, that are no keys."""
    found = []
    for column in dataset.tables[table].columns:
        fits = column.kind is Kind.TEXT if text else column.kind.is_number
        is_key = dataset.schema.identifies(ColumnRef(table, column.name)) or "id" in name_words(column.name)
        if fits and not is_key:
            found.append(column.name)
    return found
