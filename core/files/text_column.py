"""One column of a file's text, and what the reader makes of it."""

import re
from dataclasses import dataclass
from typing import Any

from core.files.csv_cells import NO_VALUES
from core.files.notes import Misread, Note
from core.files.readings import ColumnContent
from core.files.text_table import TextTable
from core.sql.duckdb_text import literal

SAMPLE = 100
AS_TEXT = "If the column is meant as text, end its name with 'code'."

_NO_VALUES = ", ".join(literal(text) for text in NO_VALUES)


@dataclass(frozen=True)
class TypedColumn:
    """A column once its type is decided, with the SQL that gives its values."""

    sql: str  # over the columns of a `TextTable`
    meaning: ColumnContent | None = None  # None for text
    comment: str = ""
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class TextColumn:
    """Questions about a column are SQL over `v`, its text less any suffix, and `cell`, all of its text."""

    table: TextTable
    key: str  # c0, c1…
    suffix: str = ""  # a pattern for what follows the value proper, such as a time zone

    @property
    def name(self) -> str:
        return self.table.names[self.key]

    def ask(self, *aggregates: str, of: str = "v", limit: int | None = None) -> tuple[Any, ...]:
        """Work out aggregates over the cells that hold a value. They may also use `x`, which is `of`, and `n`."""
        cells = f"SELECT {self.key} AS cell, n FROM kept WHERE lower(cell) NOT IN ({_NO_VALUES}) LIMIT {limit or 'ALL'}"
        values = f"SELECT *, {self._value('cell')} AS v FROM ({cells})"
        [row] = self.table.fetch(f"SELECT {', '.join(aggregates)} FROM (SELECT *, {of} AS x FROM ({values}))")
        return row

    def ask_one(self, aggregate: str, of: str = "v", limit: int | None = None) -> Any:
        [answer] = self.ask(aggregate, of=of, limit=limit)
        return answer

    def over_table(self, sql: str) -> str:
        """The same SQL, over the table's own column."""
        meanings = {"v": self._value(self.key), "cell": self.key}
        return re.sub(r"\b(v|cell)\b", lambda found: meanings[found[0]], sql)

    def note(self, clause: str) -> Note:
        return Note(clause, self.name)

    def misread(self, cause: str) -> Misread:
        return Misread(f"column {self.name!r} {cause}", self.name)

    def _value(self, cell: str) -> str:
        if not self.suffix:
            return cell
        return rf"regexp_replace({cell}, {literal(self.suffix)}, '\1')"
