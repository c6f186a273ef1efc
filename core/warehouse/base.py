"""All that Askwell needs from a source of data."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from core.files.notes import Note
from core.sql.grant import Checked
from core.sql.results import Kind, Result
from core.sql.schema import ColumnRef


@dataclass(frozen=True)
class Column:
    """A column of a table, as the database's catalog has it."""

    name: str
    type: str
    kind: Kind
    comment: str = ""


@dataclass(frozen=True)
class ForeignKey:
    """Columns of one table that refer to columns of another."""

    columns: tuple[str, ...]
    table: str  # the key of the table that it points to
    references: tuple[str, ...]


@dataclass(frozen=True)
class Derivation:
    """What the database's catalog says of how a table's values, or a function's, are made from other tables."""

    queries: tuple[str, ...]  # a view's SQL, or that of each overload; an empty one cannot be read
    formulas: Mapping[str, str]  # by generated column
    relatives: frozenset[tuple[str, str]]  # the schema and name of each partition, child or parent, at any distance
    catalog: str  # what the view's SQL may call its own database


@dataclass(eq=False)
class Lineage:
    """What a derivation reads directly. The tables and functions that it names may have a lineage of their own."""

    derivation: Derivation
    columns: dict[str, set[ColumnRef]]  # what each column is made from
    deciding: set[ColumnRef] = field(default_factory=set)  # what picks, groups or orders its rows
    tables: set[str] = field(default_factory=set)
    functions: dict[str, bool] = field(default_factory=dict)  # for each name, whether a built-in one has it
    unknown_because: str = ""  # why it may read more than this


@dataclass(frozen=True)
class FileFacts:
    """How a table was read from a folder's file."""

    place: str  # the file's name, and the sheet's where that matters
    notes: tuple[Note, ...] = ()
    problem_column: str = ""  # the one that the table's `problem` names, if any


@dataclass(frozen=True)
class Table:
    """A table or a view, as the database's catalog has it."""

    key: str  # as a space lists it: the bare name in the default schema, else `schema.name`
    schema: str
    name: str
    columns: tuple[Column, ...]
    comment: str = ""
    unique: tuple[tuple[str, ...], ...] = ()  # the primary key first, then other unique constraints
    foreign_keys: tuple[ForeignKey, ...] = ()
    problem: str = ""  # why it cannot be read; one broken file or view leaves the others usable
    primary_key: tuple[str, ...] = ()  # on a server; unlike other unique columns, these are never NULL
    lineage: Lineage | None = None  # `core.spaces.tracing` adds it, for a space that withholds something
    is_function: bool = False
    file: FileFacts | None = None


def function_entry(path: str) -> Table:
    """A catalog entry that stands for every function of this name, so that it can have a lineage."""
    _, _, name = path.lower().rpartition(".")
    return Table(f"{name}()", "", name, (), is_function=True)


@dataclass(frozen=True)
class Limits:
    """How much time, memory and disk one query or export may use."""

    query_seconds: float = 60
    export_seconds: float = 600
    memory_mb: int = 1024
    export_bytes: int = 1_000_000_000


class Warehouse(ABC):
    """A source of data that can describe its tables and run checked queries.

    No method blocks the event loop, and cancelling a call stops its query.
    """

    dialect: str
    sampled_rows = 1_000_000  # how much of a table is read to learn its values
    version_is_prompt = True  # whether `version` changes as soon as a view does
    lacks_zone_tables = False  # whether it knows time zones only as offsets; known once it has been described

    @abstractmethod
    async def version(self) -> str:
        """A cheap token that changes whenever the data or its schema may have."""

    @abstractmethod
    async def describe(self, keys: Collection[str] | None = None) -> tuple[Table, ...]:
        """Every table. Given keys, it may leave the other tables without columns, or out."""

    def known_as(self, columns: Mapping[str, Collection[str]]) -> "Warehouse":
        """The same data under a space's names for its tables and their columns. Only files drift from those."""
        return self

    async def derivations(self, tables: Collection[Table]) -> dict[str, Derivation]:
        """By key, for those of the tables and functions that are made from other tables. Files never are."""
        return {}

    @abstractmethod
    async def run(self, query: Checked, max_rows: int) -> Result:
        """Run a query, and return at most `max_rows` of its rows."""

    @abstractmethod
    async def export(self, query: Checked, path: Path) -> int:
        """Write the whole result as CSV and return its row count, or raise and leave no file."""

    @abstractmethod
    async def close(self) -> None:
        """Let go of any open files and connections."""
