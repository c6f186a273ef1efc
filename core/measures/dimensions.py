"""What a request can break measures down by: a defined dimension, a column, or the rows of a table."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from core.measures.calendar import Grain
from core.measures.definitions import Catalog, Term
from core.measures.errors import CannotCompile
from core.measures.expressions import Expression, column_expression, name_key
from core.measures.tables import TableInfo
from core.sql.results import Kind
from core.sql.schema import ColumnRef
from core.words import spoken

_GRAINS = {grain.spoken: grain for grain in Grain}
_GRAINS |= {"daily": Grain.DAY, "weekly": Grain.WEEK, "monthly": Grain.MONTH, "quarterly": Grain.QUARTER}
_GRAINS |= {"yearly": Grain.YEAR, "annual": Grain.YEAR, "fy": Grain.FISCAL_YEAR, "qtr": Grain.QUARTER}
_VAGUE_NAMES = ("name", "id", "type", "title", "code", "label")


@dataclass(frozen=True)
class Dimension:
    """Something that each row has, and that rows can be grouped by."""

    name: str  # As a stored request names it.
    label: str  # As people say it.
    heading: str  # Of its column in the result.
    expression: Expression
    identity: Expression | None = None  # For a table's rows, their key: two customers may share a name.
    via: frozenset[ColumnRef] = frozenset()
    format: str = ""

    @property
    def tables(self) -> frozenset[str]:
        return self.expression.tables


def grain_named(name: str) -> Grain | None:
    return _GRAINS.get(name_key(name))


def find_dimension(name: str, catalog: Catalog, facts: Collection[str]) -> Dimension:
    """What a name in BY stands for: a definition first, then a column, then a table."""
    bare = name.strip().strip('"`')
    table, _, column = name.strip().replace('"', "").replace("`", "").rpartition(".")
    # `orders.status` is that column, although a dimension may be called "order status".
    if not (table and catalog.columns.called(column, table)):
        if term := catalog.term(bare):
            return _defined(term)
        if not catalog.columns.called(bare):
            if rows := _rows_called(bare, catalog):
                return rows
            if measure := catalog.find(bare):
                raise CannotCompile(f"{measure.name} is a measure, so nothing can be broken down by it.")
    return _of_column(catalog.columns.find(column, table, facts, _suggestions(catalog, facts)), catalog)


def _rows_called(name: str, catalog: Catalog) -> Dimension | None:
    tables = catalog.tables.called(name)
    exact = [table for table in tables if table.key == name]
    tables = exact or tables
    return _rows_of(tables[0], catalog) if len(tables) == 1 else None


def _suggestions(catalog: Catalog, facts: Collection[str]) -> Iterator[str]:
    """What BY takes besides columns. Nothing is worked out unless a name is unknown."""
    for dimension in _named_dimensions(catalog, facts):
        yield dimension.label if dimension.identity else dimension.name
    yield from Grain


def dimensions_for(catalog: Catalog, facts: Collection[str]) -> list[Dimension]:
    """What measures of all these fact tables can usefully be broken down by: no amounts, dates or bare keys."""
    found = _named_dimensions(catalog, facts)
    for key in _reached_by_all(catalog, facts):
        table = catalog.tables.by_key[key]
        for column in table.columns.values():
            ref = ColumnRef(key, column.name)
            is_key = catalog.tables.is_reference(ref) or catalog.tables.key_column(key) == ref
            if column.kind in (Kind.TEXT, Kind.BOOLEAN) and not is_key and column.name != table.label:
                found.append(_of_column(ref, catalog))
    unique = {dimension.expression: dimension for dimension in reversed(found)}
    return [dimension for dimension in found if unique[dimension.expression] is dimension]


def short_name(dimension: Dimension, catalog: Catalog) -> str:
    """The briefest name by which a request can mean this dimension."""
    if dimension.name in catalog.tables.by_key:
        is_free = not catalog.columns.called(dimension.label) and len(catalog.tables.called(dimension.label)) == 1
        return dimension.label if is_free and dimension.label not in catalog.definitions else dimension.name
    _, _, column = dimension.name.rpartition(".")
    return column if len(catalog.columns.called(column)) == 1 and column not in catalog.definitions else dimension.name


def _reached_by_all(catalog: Catalog, facts: Collection[str]) -> list[str]:
    if not facts:
        return list(catalog.tables.by_key)
    candidates = catalog.tables.reached_from(min(facts))
    return [key for key in candidates if all(catalog.tables.reaches(fact, key) for fact in facts)]


def _named_dimensions(catalog: Catalog, facts: Collection[str]) -> list[Dimension]:
    """The defined dimensions, and the tables whose rows the facts refer to."""
    reached = _reached_by_all(catalog, facts)
    found = [_defined(term) for term in catalog.terms if not term.is_filter and term.expression.tables <= set(reached)]
    tables = [catalog.tables.by_key[key] for key in reached if catalog.tables.is_referred_to(key)]
    worth_naming = [table for table in tables if table.label or table.key not in facts]
    return found + [rows for table in worth_naming if (rows := _rows_of(table, catalog))]


def _defined(term: Term) -> Dimension:
    return Dimension(term.name, term.name, term.name, term.expression, via=term.via, format=term.definition.format)


def column_label(ref: ColumnRef, catalog: Catalog) -> str:
    """A column as people say it: "sales region", or "customer name" where "name" would say too little."""
    label = spoken(ref.column)
    if label in _VAGUE_NAMES:
        table_label = " ".join(catalog.tables.by_key[ref.table].own_words)
        return f"{table_label} {label}"
    return label


def _of_column(ref: ColumnRef, catalog: Catalog) -> Dimension:
    column = catalog.tables.column(ref)
    label = column_label(ref, catalog)
    return Dimension(str(ref), label, ref.column, column_expression(catalog.tables, ref), format=column.format)


def _rows_of(table: TableInfo, catalog: Catalog) -> Dimension | None:
    """A table's rows, shown by their names if they have any, and else by their keys."""
    key = catalog.tables.key_column(table.key)
    if key is None:
        return None
    label = table.row_name
    identity = column_expression(catalog.tables, key)
    if table.label is None:
        return Dimension(table.key, label, label, identity, format="id")
    names = column_expression(catalog.tables, ColumnRef(table.key, table.label))
    return Dimension(table.key, label, label, names, identity)
