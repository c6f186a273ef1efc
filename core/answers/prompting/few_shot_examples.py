"""Worked examples made from a space's own names.

They show the form of a reply. Without them, small models pad a query with joins and filters that nobody asked for.
"""

from collections.abc import Iterator

from core.answers.prompting.mentions import Names
from core.spaces.dataset import Dataset
from core.sql.identifiers import written_name
from core.sql.results import Kind
from core.sql.schema import ColumnRef, JoinKey
from core.words import name_words


def drills(dataset: Dataset, names: Names) -> Iterator[tuple[str, str]]:
    """Questions and their replies. The plainest comes last, since the last is copied most."""
    yield "Who painted the Mona Lisa?", "CANNOT: The tables hold nothing about that."
    schema = dataset.schema
    central = sorted(dataset.tables, key=lambda table: -len(schema.steps_from[table]))
    for join in sorted(schema.joins, key=lambda join: -len(schema.steps_from[join.many.table])):
        if join.many.table != join.one.table and (labels := _plain_columns(dataset, join.one.table, text=True)):
            yield from _about_two(dataset, names, join, labels[0])
            break
    for table in central:
        labels, figures = _plain_columns(dataset, table, text=True), _plain_columns(dataset, table, text=False)
        if labels and figures:
            yield from _about_one(dataset, names, table, labels[:2][-1], figures[0])
            break


def _about_two(dataset: Dataset, names: Names, join: JoinKey, label: str) -> Iterator[tuple[str, str]]:
    many, one = names.plain[join.many.table], names.plain[join.one.table]
    kind = names.plain[ColumnRef(join.one.table, label)]
    child, parent = dataset.written_table(join.many.table), dataset.written_table(join.one.table)
    reference, key, name = map(written_name, (join.many.column, join.one.column, label))
    yield (
        f"What is the {kind} of each {one} without any {many}?",
        f"SELECT {name} FROM {parent} WHERE {key} NOT IN (SELECT {reference} FROM {child})",
    )
    yield (
        f"Which {one} has the most {many}? Give its {kind}.",
        f"SELECT {parent}.{name} FROM {parent} JOIN {child} ON {child}.{reference} = {parent}.{key} "
        f"GROUP BY {parent}.{key}, {parent}.{name} ORDER BY count(*) DESC LIMIT 1",
    )


def _about_one(dataset: Dataset, names: Names, table: str, label: str, figure: str) -> Iterator[tuple[str, str]]:
    rows = names.plain[table]
    kind, size = names.plain[ColumnRef(table, label)], names.plain[ColumnRef(table, figure)]
    source, text, number = dataset.written_table(table), written_name(label), written_name(figure)
    yield (
        f"What is the ratio of {rows} with {size} above 8 to {rows} with {size} below 3?",
        f"SELECT 1.0 * count(*) FILTER (WHERE {number} > 8) / count(*) FILTER (WHERE {number} < 3) FROM {source}",
    )
    yield f"Which {kind} have at least 2 {rows}?", f"SELECT {text} FROM {source} GROUP BY {text} HAVING count(*) >= 2"
    yield (
        f"What is the {kind} of the {rows} with the lowest {size}?",
        f"SELECT {text} FROM {source} ORDER BY {number} LIMIT 1",
    )
    yield f"Show each {kind} and the number of {rows}.", f"SELECT {text}, count(*) FROM {source} GROUP BY {text}"
    yield f"List the {kind} and {size} of all {rows}.", f"SELECT {text}, {number} FROM {source}"


def _plain_columns(dataset: Dataset, table: str, *, text: bool) -> list[str]:
    return [
        column.name
        for column in dataset.tables[table].columns
        if (column.kind is Kind.TEXT if text else column.kind.is_number)
        if not dataset.schema.identifies(ColumnRef(table, column.name)) and "id" not in name_words(column.name)
    ]
