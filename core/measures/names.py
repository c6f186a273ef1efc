"""The names that a compiled query gives to its columns and its steps."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from core.measures.calendar import Grain
from core.measures.dimensions import Dimension
from core.measures.plan import Figure, Plan, Target, spoken_name
from core.measures.tables import Tables

LONGEST_NAME = 50  # Bytes. PostgreSQL cuts a name at 63.
# The figures that come straight from aggregates, and how their columns' names end.
AGGREGATED = {Figure.VALUE: "", Figure.EARLIER: "before", Figure.PART: "matching"}


@dataclass(frozen=True)
class Output:
    """One column of a compiled query's result."""

    name: str
    shows: Dimension | Grain | Target


def snake_case(*phrases: str) -> str:
    """A name made of these phrases: "Net revenue" and "before" give `net_revenue_before`."""
    name = "_".join(re.findall(r"\w+", " ".join(phrases).lower()))
    return name.encode()[:LONGEST_NAME].decode(errors="ignore") or "value"


class UniqueNames:
    """Gives out names that differ from each other, and from some that are taken."""

    def __init__(self, tables: Tables, taken: Iterable[str] = ()) -> None:
        self._tables = tables
        self.taken = {name.lower() for name in taken}

    def new(self, *phrases: str) -> str:
        """Such as `net_revenue`, or `net_revenue_2` the second time."""
        name = stem = snake_case(*phrases)
        copies = 1
        while name in self.taken:
            copies += 1
            name = f"{stem}_{copies}"
        self.taken.add(name)
        return name

    def new_sql(self, *phrases: str) -> str:
        """A new name, in quotes if it needs them."""
        return self._tables.name_sql(self.new(*phrases))


class ColumnNames:
    """The columns of a plan's result. `names[x]` is the SQL name of a dimension, a grain or a figure."""

    def __init__(self, plan: Plan, tables: Tables) -> None:
        self._tables = tables
        self._unique = UniqueNames(tables)
        outputs = [Output(self._unique.new(_heading(group)), group) for group in plan.by]
        # A table's rows are told apart by their keys, which are not shown.
        keys = {each: self._unique.new(each.heading, "key") for each in plan.dimensions if each.identity}
        self._of_groups = set(self._unique.taken)
        outputs += [Output(self._unique.new(*_phrases(target, plan)), target) for target in plan.targets]

        self.outputs = tuple(outputs)
        self._sql = {output.shows: tables.name_sql(output.name) for output in outputs}
        self.shown = list(self._sql.values())
        self.keys = {dimension: tables.name_sql(name) for dimension, name in keys.items()}
        self.groups = [*(self[group] for group in plan.by), *self.keys.values()]

    def __getitem__(self, shown: Dimension | Grain | Target) -> str:
        return self._sql[shown]

    def groups_besides(self, grain: Grain) -> list[str]:
        return [name for name in self.groups if name != self[grain]]

    def new(self, phrase: str) -> str:
        """A name for one more column beside the result's."""
        return self._unique.new_sql(phrase)

    def for_aggregates(self) -> UniqueNames:
        """Names for the columns that stand beside the groups in the first steps."""
        return UniqueNames(self._tables, self._of_groups)


class Steps:
    """The queries of a WITH clause, in order."""

    def __init__(self, tables: Tables) -> None:
        self._names = UniqueNames(tables, tables.names_in_use)
        self._queries: dict[str, str] = {}
        self._recurses = False

    def add(self, phrase: str, query: str) -> str:
        """Add a query, and return its name."""
        name = self.new_name(phrase)
        self.define(name, query)
        return name

    def new_name(self, phrase: str) -> str:
        """A name for a query that has to know its own. Pass it to `define`."""
        return self._names.new_sql(phrase)

    def define(self, name: str, query: str, *, recurses: bool = False) -> None:
        self._queries[name] = query
        self._recurses |= recurses

    def before(self, query: str) -> str:
        """A last query, with the WITH clause in front if there are any steps."""
        if not self._queries:
            return query
        steps = ", ".join(f"{name} AS ({sql})" for name, sql in self._queries.items())
        keyword = "WITH RECURSIVE" if self._recurses else "WITH"
        return f"{keyword} {steps} {query}"


def aliased(values: Iterable[str], names: Iterable[str]) -> list[str]:
    """Each value under its name, as in a select list."""
    return [f"{sql} AS {name}" for sql, name in zip(values, names, strict=True)]


def _heading(group: Dimension | Grain) -> str:
    return group.heading if isinstance(group, Dimension) else group


def _phrases(target: Target, plan: Plan) -> tuple[str, str]:
    measure = spoken_name(target.measure).replace(" - ", " less ")
    if plan.window and target.figure is Figure.WINDOW:
        return measure, plan.window.kind
    return measure, AGGREGATED.get(target.figure, target.figure)
