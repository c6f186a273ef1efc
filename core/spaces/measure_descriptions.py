"""Describes measures, filters and dimensions to people. It takes a reader's catalog, so names nothing hidden."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp

from core.measures.definitions import Catalog, Defined, Term
from core.measures.expressions import measure_named, outer_columns, parse_expression
from core.measures.formulas import Measure
from core.measures.plan import Plan


@dataclass(frozen=True)
class DescribedDefinition:
    """What a reader is told about one definition."""

    name: str
    kind: str  # "measure", "filter" or "dimension"
    sql: str
    description: str = ""
    synonyms: tuple[str, ...] = ()
    format: str = ""
    dates: tuple[str, ...] = ()  # The columns that a measure goes by.
    over_time: str | None = None  # "last" or "first" for a balance.
    made_of: tuple[str, ...] = ()  # The other definitions that it names.


def describe_definition(definition: Defined, catalog: Catalog) -> DescribedDefinition:
    """Raises `CannotCompile` if this reader cannot use the definition."""
    found = catalog.find(definition.name)
    aggregates = found.aggregates if isinstance(found, Measure) else ()
    kind = "measure"
    if isinstance(found, Term):
        kind = "filter" if found.is_filter else "dimension"
    return DescribedDefinition(
        name=definition.name,
        kind=kind,
        sql=definition.sql,
        description=definition.description,
        synonyms=definition.synonyms,
        format=definition.format,
        dates=tuple(dict.fromkeys(str(each.time) for each in aggregates if each.time)),
        over_time=next((each.over_time for each in aggregates if each.over_time), None),
        made_of=_named_in(definition, catalog),
    )


def definitions_behind(plan: Plan, catalog: Catalog) -> list[DescribedDefinition]:
    """The definitions that a request names, and then those that they are made of."""
    names = [name for measure in plan.measures for name in _defined_measures_in(measure, catalog)]
    names += [each.name for each in plan.dimensions if isinstance(_defined_as(each.name, catalog), Term)]
    for condition in (*plan.conditions, *plan.share_conditions):
        names += _terms_among(outer_columns(condition.written), catalog)

    described: dict[str, DescribedDefinition] = {}
    while names:
        name = names.pop(0)
        if name not in described:
            described[name] = describe_definition(catalog.definitions[name], catalog)
            names += described[name].made_of
    return list(described.values())


def _defined_as(name: str, catalog: Catalog) -> Measure | Term | None:
    return catalog.find(name) if name in catalog.definitions else None


def _defined_measures_in(measure: Measure, catalog: Catalog) -> list[str]:
    """The measure's own name or, for arithmetic such as "spend / orders", the names in it."""
    if measure.definition:
        return [measure.name]
    rest = measure.name
    names = []
    # The longest first, since "net revenue" holds "revenue".
    for name in sorted((each.name for each in catalog.measures), key=len, reverse=True):
        if name in rest:
            names.append(name)
            rest = rest.replace(name, "\n")
    return sorted(names, key=measure.name.index)


def _named_in(definition: Defined, catalog: Catalog) -> tuple[str, ...]:
    tree = parse_expression(definition.sql, catalog.dialect)
    measures = [catalog.measure(name).name for name in map(measure_named, tree.dfs()) if name]
    # Inside a definition, a column comes before a filter or a dimension of the same name.
    others = (column for column in outer_columns(tree) if not catalog.columns.called(column.name))
    return tuple(dict.fromkeys([*measures, *_terms_among(others, catalog)]))


def _terms_among(columns: Iterable[exp.Column], catalog: Catalog) -> list[str]:
    return [term.name for term in map(catalog.term_for, columns) if term]
