"""What goes into the guard, and what comes out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from sqlglot import exp

Parameter = bool | int | Decimal | date | str | None


@dataclass(frozen=True)
class GrantedTable:
    """The part of one table that may be read."""

    schema: str
    name: str
    columns: tuple[str, ...]  # the visible ones, in the table's order
    hidden: tuple[str, ...] = ()
    # A checked subquery, in brackets, for its visible rows and columns. Empty if all rows are visible.
    source: str = ""
    primary_key: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict, hash=False)  # by column, as the engine names them


@dataclass(frozen=True)
class Grant:
    """All that someone may read.

    A table's key is its name as the space lists it: `orders`, or `archive.orders`.
    """

    dialect: str
    timezone: str
    tables: Mapping[str, GrantedTable]
    # The warehouse's functions that the space lists, by lower-case path such as `finance.margin`.
    # Each has the columns that it returns, or none if it returns a single value.
    functions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Checked:
    """A query that the guard let through. A warehouse runs nothing else."""

    sql: str  # to run: each table replaced by its visible part, parameters left as placeholders
    parameters: Mapping[str, Parameter]
    tree: exp.Expr  # as written, with parameter values in place; for reading, never for running
    dialect: str

    @property
    def display(self) -> str:
        """The query to show to a person."""
        return self.tree.sql(self.dialect, pretty=True)
