"""Genie joins on any condition. Ours are many to one, on one column."""

from sqlglot import exp

from core.importers.genie import export as genie
from core.importers.matching import table_path
from core.importers.translation import SOURCE
from core.spaces.dataset import Dataset
from core.spaces.spec import Join
from core.sql.guard import parse
from core.sql.schema import ColumnRef
from core.sql.scopes import Scopes


def join_queries(join: genie.Join) -> list[str]:
    """Each reading of the join as a query, so that it is translated and tried like any other."""
    return [f"SELECT 1 FROM {_side(join.left)} JOIN {_side(join.right)} ON ({each}\n)" for each in join.conditions]


def in_words(sql: str, dataset: Dataset) -> str:
    """The translated query's `a JOIN b ON …`."""
    dialect = dataset.grant.dialect
    return parse(sql, dialect).sql(dialect).partition(" FROM ")[2]


async def as_join(sql: str, relationship: str, dataset: Dataset) -> Join | None:
    ends = _ends(sql, dataset)
    if ends is None or relationship == "many to many":
        return None
    left, right = ends
    directions = [(left, right), (right, left)]
    if relationship:
        found = [directions[relationship == "one to many"]]
    else:
        keyed = [(many, one) for many, one in directions if (one.column,) in dataset.unique[one.table]]
        found = keyed or [(many, one) for many, one in directions if await _is_unique(one, dataset)]
    joins = [Join(many=str(many), one=str(one)) for many, one in found if "." not in many.column + one.column]
    return joins[0] if joins else None


def _side(side: genie.Side) -> str:
    path = table_path(side.identifier)
    *parts, alias = (exp.to_identifier(name, quoted=True).sql(SOURCE) for name in (*path, side.alias or path[-1]))
    return f"{'.'.join(parts)} AS {alias}"


def _ends(sql: str, dataset: Dataset) -> tuple[ColumnRef, ColumnRef] | None:
    """The left table's column and the right table's, if the condition only compares the two."""
    join = parse(sql, dataset.grant.dialect).args["joins"][0]
    condition = join.args["on"].unnest()
    if not isinstance(condition, exp.EQ):
        return None
    scopes = Scopes(dataset.grant)
    found = {}
    for column in (condition.left, condition.right):
        if isinstance(column, exp.Column) and (stored := scopes.stored(column)):
            named_right = column.table.casefold() == join.this.alias.casefold()
            found[named_right if column.table else stored.table == scopes.table_key(join.this)] = stored
    return (found[False], found[True]) if len(found) == 2 else None


async def _is_unique(end: ColumnRef, dataset: Dataset) -> bool:
    table, column = dataset.quoted_table(end.table), dataset.quoted(end.column)
    repeats = f"SELECT 1 FROM {table} GROUP BY {column} HAVING count({column}) > 1 LIMIT 1"
    return not (await dataset.run(dataset.check(repeats))).rows
