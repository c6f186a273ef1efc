"""New parts for a tree, and the words for them."""

from collections.abc import Iterable

from sqlglot import exp

from core.sql.grant import Grant
from core.sql.identifiers import needs_quotes
from core.sql.nodes import call_name
from core.sql.schema import JoinStep


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=needs_quotes(name))


def column_of(source: str, name: str) -> exp.Column:
    return exp.Column(this=identifier(name), table=identifier(source))


def table_of(key: str, grant: Grant) -> exp.Table:
    table = grant.tables[key]
    return exp.Table(this=identifier(table.name), db=None if key == table.name else identifier(table.schema))


def names_measure(column: exp.Column) -> bool:
    """Whether this is the `revenue` of MEASURE(revenue), which only looks like a column."""
    return call_name(column.parent) == "measure"


def spell(links: Iterable[JoinStep]) -> str:
    return " and ".join(f"{link.near} = {link.far}" for link in links)
