"""All that Askwell needs from a source of data."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from core.sql.grant import Checked
from core.sql.results import Kind, Result


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    kind: Kind
    comment: str = ""


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    table: str  # the key of the table that it points to
    references: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    key: str  # as a space lists it: the bare name in the default schema, else `schema.name`
    schema: str
    name: str
    columns: tuple[Column, ...]
    comment: str = ""
    unique: tuple[tuple[str, ...], ...] = ()  # the primary key first, then other unique constraints
    foreign_keys: tuple[ForeignKey, ...] = ()
    problem: str = ""  # why it cannot be read; one broken file or view leaves the others usable
    primary_key: tuple[str, ...] = ()  # on a server; unlike other unique columns, these are never NULL


@dataclass(frozen=True)
class Limits:
    query_seconds: float = 60
    export_seconds: float = 600
    memory_mb: int = 1024
    export_bytes: int = 1_000_000_000


class Warehouse(ABC):
    """No method blocks the event loop, and cancelling a call stops its query."""

    dialect: str
    sampled_rows = 1_000_000  # how much of a table is read to learn its values

    @abstractmethod
    async def version(self) -> str:
        """A cheap token that changes whenever the data or its schema may have."""

    @abstractmethod
    async def describe(self, keys: Collection[str] | None = None) -> tuple[Table, ...]:
        """Every table. Given keys, it may leave the other tables without columns, or out."""

    @abstractmethod
    async def run(self, query: Checked, max_rows: int) -> Result: ...

    @abstractmethod
    async def export(self, query: Checked, path: Path) -> int:
        """Write the whole result as CSV and return its row count, or raise and leave no file."""

    @abstractmethod
    async def close(self) -> None: ...
