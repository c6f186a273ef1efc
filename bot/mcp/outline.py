"""A space as someone needs to know it to write SQL."""

from bot.documents import Document
from core.spaces.dataset import Dataset
from core.sql.results import Kind
from core.sql.schema import ColumnRef


def tables(dataset: Dataset, containing: str) -> list[Document]:
    references = {many: f"{dataset.written_table(one.table)}.{one.column}" for many, one in dataset.joins}
    filtered = dict(dataset.space.visibility.filters)
    return [
        _given(
            name=dataset.written_table(key),
            description=dataset.description(key),
            only_some_rows=key in filtered,
            columns=[
                _given(
                    name=column.name,
                    type="TEXT" if column.kind is Kind.TEXT else column.type,  # An enum's type spells out its values.
                    description=dataset.description(key, column),
                    references=references.get(ColumnRef(key, column.name)),
                )
                for column in table.columns
            ],
        )
        for key, table in dataset.tables.items()
        if containing.casefold() in key.casefold()
    ]


def set_up(dataset: Dataset) -> Document:
    return dataset.spec.model_dump(
        mode="json", include={"instructions", "definitions", "functions"}, exclude_defaults=True
    )


def _given(**parts: object) -> Document:
    return {name: part for name, part in parts.items() if part}
