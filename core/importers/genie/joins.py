"""Genie joins on any condition. Ours are many to one, on one column."""

from sqlglot import exp

from core.importers.genie.export import GenieJoin, GenieJoinSide
from core.importers.genie.translation import DATABRICKS
from core.importers.matching import table_path
from core.spaces.dataset import Dataset
from core.spaces.spec import Join
from core.sql.guard import parse
from core.sql.schema import ColumnRef, JoinKey
from core.sql.scopes import Scopes


def join_queries(join: GenieJoin) -> list[str]:
    """Each reading of the join as a query, so that it is translated and tried like any other."""
    return [f"SELECT 1 FROM {_side(join.left)} JOIN {_side(join.right)} ON ({each}\n)" for each in join.conditions]


def in_words(sql: str, dataset: Dataset) -> str:
    """The translated query's `a JOIN b ON …`."""
    dialect = dataset.grant.dialect
    _, _, joined = parse(sql, dialect).sql(dialect).partition(" FROM ")
    return joined


async def as_join(sql: str, relationship: str, dataset: Dataset) -> Join | None:
    """The translated query's join as a space states it, or None if it is not many to one on one column."""
    ends = _ends(sql, dataset)
    if ends is None or relationship == "many to many":
        return None
    left, right = ends
    for many, one in await _directions(left, right, relationship, dataset):
        if "." not in many.column + one.column:  # A space file could not tell that dot from the table's.
            return Join(many=str(many), one=str(one))
    return None


async def _directions(left: ColumnRef, right: ColumnRef, relationship: str, dataset: Dataset) -> list[JoinKey]:
    """Which way the join may run: as the export says, or else as keys show, or else as the data does."""
    forwards = JoinKey(many=left, one=right)
    backwards = JoinKey(many=right, one=left)
    if relationship:
        return [backwards if relationship == "one to many" else forwards]
    both = (forwards, backwards)
    if keyed := [join for join in both if (join.one.column,) in dataset.unique[join.one.table]]:
        return keyed
    return [join for join in both if await _is_unique(join.one, dataset)]


def _side(side: GenieJoinSide) -> str:
    """One side's table and alias, in Databricks SQL."""
    path = table_path(side.identifier)
    *parts, alias = (exp.to_identifier(name, quoted=True).sql(DATABRICKS) for name in (*path, side.alias or path[-1]))
    return f"{'.'.join(parts)} AS {alias}"


def _ends(sql: str, dataset: Dataset) -> tuple[ColumnRef, ColumnRef] | None:
    """The left table's column and the right table's, if the condition only compares the two."""
    join = parse(sql, dataset.grant.dialect).args["joins"][0]
    condition = join.args["on"].unnest()
    if not isinstance(condition, exp.EQ):
        return None
    scopes = Scopes(dataset.grant)
    left = right = None
    for column in (condition.left, condition.right):
        stored = scopes.stored(column) if isinstance(column, exp.Column) else None
        if stored is None:
            return None
        if qualifier := column.text("table"):
            is_on_right = qualifier.casefold() == join.this.alias.casefold()
        else:
            is_on_right = stored.table == scopes.table_key(join.this)
        if is_on_right:
            right = stored
        else:
            left = stored
    return (left, right) if left and right else None


async def _is_unique(end: ColumnRef, dataset: Dataset) -> bool:
    table, column = dataset.quoted_table(end.table), dataset.quoted(end.column)
    repeats = f"SELECT 1 FROM {table} GROUP BY {column} HAVING count({column}) > 1 LIMIT 1"
    return not (await dataset.run(dataset.check(repeats))).rows
