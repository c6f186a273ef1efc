"""A space as someone needs to know it to write SQL, or to ask for its measures."""

from dataclasses import asdict

from bot.documents import Document
from core.measures.calendar import Grain
from core.measures.definitions import Catalog
from core.measures.dimensions import dimensions_for
from core.spaces.dataset import Dataset
from core.spaces.measure_descriptions import describe_definition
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


def measures(catalog: Catalog, containing: str) -> list[Document]:
    """Each measure, with the dimensions and the grains that it can be broken down by."""
    listed = []
    for measure in catalog.measures:
        described = describe_definition(catalog.definitions[measure.name], catalog)
        if not any(containing.casefold() in name.casefold() for name in (described.name, *described.synonyms)):
            continue
        dimensions = [each.name for each in dimensions_for(catalog, measure.facts)]
        is_dated = all(aggregate.time for aggregate in measure.aggregates)
        listed.append(_given(**asdict(described), by=dimensions, grains=list(Grain) if is_dated else []))
    return listed


def terms(catalog: Catalog) -> Document:
    """The named filters and dimensions."""
    described = [describe_definition(term.definition, catalog) for term in catalog.terms]
    return {
        "filters": [_given(**asdict(each)) for each in described if each.kind == "filter"],
        "dimensions": [_given(**asdict(each)) for each in described if each.kind == "dimension"],
    }


def _given(**parts: object) -> Document:
    return {name: part for name, part in parts.items() if part}
