"""What goes into the guard, and what comes out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from sqlglot import exp

Parameter = bool | int | Decimal | date | str | None


@dataclass(frozen=True)
class GrantedTable:
    schema: str
    name: str
    columns: tuple[str, ...]  # the visible ones, in the table's order
    hidden: tuple[str, ...] = ()
    source: str = ""  # checked SQL, in brackets, for its visible rows and columns; when empty, all rows
    primary_key: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict, hash=False)  # by column, as the engine names them


@dataclass(frozen=True)
class Grant:
    """All that someone may read. Tables are keyed as the space lists them: `orders`, or `archive.orders`."""

    dialect: str
    timezone: str
    tables: Mapping[str, GrantedTable]
    # The warehouse's own, by their lower-case paths. One that returns a table has columns.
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
        return self.tree.sql(self.dialect, pretty=True)
