"""How views, functions and generated columns are made, from the facts that each engine reads in its catalog."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from core.warehouse.base import Derivation, Table


class FactKind(StrEnum):
    """What a fact describes. The engines' catalog queries spell these values out."""

    VIEW = "view"
    FUNCTION = "function"
    FORMULA = "formula"  # of a generated column
    RELATIVE = "relative"  # a partition, a child or a parent


class CatalogFact(NamedTuple):
    """One row of an engine's catalog query."""

    kind: str
    schema: str
    name: str
    detail: str | None  # a view's catalog, a formula's column, or a relative's schema
    text: str | None  # the SQL if it can be read, or a relative's name


def derivations_from(rows: Iterable[Sequence[Any]], tables: Collection[Table]) -> dict[str, Derivation]:
    """Gather the facts about each table, by its key. A function gets those of its namesakes in every schema."""
    about_functions = defaultdict(list)
    about_tables = defaultdict(list)
    for row in rows:
        fact = CatalogFact(*row)
        if fact.kind == FactKind.FUNCTION:
            about_functions[fact.name.lower()].append(fact)
        else:
            about_tables[fact.schema, fact.name].append(fact)

    derivations = {}
    for table in tables:
        facts = about_functions[table.name] if table.is_function else about_tables[table.schema, table.name]
        if facts:
            derivations[table.key] = _derivation(facts)
    return derivations


def _derivation(facts: list[CatalogFact]) -> Derivation:
    def of_kind(kind: FactKind) -> list[CatalogFact]:
        return [fact for fact in facts if fact.kind == kind]

    views = of_kind(FactKind.VIEW)
    return Derivation(
        queries=tuple(sorted(fact.text or "" for fact in views + of_kind(FactKind.FUNCTION))),
        # A formula that cannot be read may use any column.
        formulas={fact.detail or "": fact.text or "*" for fact in of_kind(FactKind.FORMULA)},
        relatives=frozenset((fact.detail or "", fact.text or "") for fact in of_kind(FactKind.RELATIVE)),
        catalog=next((view.detail or "" for view in views), ""),
    )
