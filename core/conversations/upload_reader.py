"""Taking in shared files: each is fetched, read and named, and the person is told what was read."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import PurePath

from core.answers.outcome import Outcome, Status
from core.conversations.records import Answer
from core.conversations.uploads import Uploads
from core.errors import BadInput, FailureCode, OverLimit, too_large
from core.files.notes import sentences
from core.files.reader import SUFFIXES, place_of
from core.phrases import counted, listed, shortened
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.uploads import cannot_join
from core.sql.identifiers import needs_quotes
from core.sql.results import Kind
from core.warehouse.base import Column
from core.warehouse.duckdb.uploads import Parsed, ParsedFile, parse

MOST_TABLES = 30
UNPACKED_FACTOR = 10  # How many times the size limit a compressed file may hold.
LISTED_COLUMNS = 60  # For a file, shared among its sheets.
FEWEST_LISTED_COLUMNS = 3  # For each sheet.
LONGEST_NAME = 50
LONGEST_TYPE = 20
_TYPE_NAMES = {
    Kind.INTEGER: "whole number",
    Kind.DECIMAL: "decimal",
    Kind.FLOAT: "decimal",
    Kind.TEXT: "text",
    Kind.BOOLEAN: "true or false",
    Kind.DATE: "date",
    Kind.TIMESTAMP: "date and time",
}


@dataclass(frozen=True)
class SharedFile:
    """A file that is still to be fetched, from Slack or from this machine."""

    name: str
    size: int  # As far as it is known beforehand.
    fetch: Callable[[int], Awaitable[bytes]]  # Refuses to go past that many bytes.


@dataclass
class UploadReader:
    """Makes shared files into tables of their conversation."""

    most_mb: int
    datasets: Datasets
    uploads: Uploads

    async def take(self, answer: Answer, space: Space, files: Sequence[SharedFile]) -> Outcome:
        """Store the files' tables, and describe each in a paragraph. The outcome is a failure if any file gave none."""
        refusals = []
        paragraphs = []
        for position, file in enumerate(files):
            try:
                if any(earlier.name == file.name for earlier in files[:position]):
                    raise BadInput("another of these files has the same name. Rename it.")
                paragraphs += await self._take_one(answer, space, file)
            except (BadInput, OverLimit) as error:
                reason = str(error)
                refusals.append(f"I cannot read {file.name}: {reason[:1].lower()}{reason[1:]}")
                if await self.uploads.withdraw(answer, file.name):
                    refusals.append(f"I no longer use the earlier {file.name}.")
        if paragraphs and not self.datasets.joins_uploads(space):
            paragraphs.append(cannot_join(space.name))
        text = "\n\n".join([*refusals, *paragraphs])
        return Outcome.failed(FailureCode.BAD_INPUT, text) if refusals else Outcome(Status.ANSWERED, text)

    async def _take_one(self, answer: Answer, space: Space, file: SharedFile) -> list[str]:
        """Store one file's tables, in place of any earlier file of that name, and describe them."""
        parsed = await self._read(file)
        channel = await self.uploads.channel_of(answer)
        stored = await self.uploads.of(answer.conversation)
        replaced = [row for row in stored if row.file == file.name and row.channel == channel]
        kept_names = {row.name for row in stored if row not in replaced}
        if len(kept_names) + len(parsed.tables) > MOST_TABLES:
            raise OverLimit(f"a conversation holds up to {MOST_TABLES} files and sheets. Start a new one, with fewer.")
        tables = _name_tables(file.name, parsed, taken=kept_names | {key.lower() for key in space.spec.tables})
        await self.uploads.put(answer, file.name, tables, [row.id for row in replaced])

        most_columns = max(FEWEST_LISTED_COLUMNS, LISTED_COLUMNS // len(tables))
        paragraphs = [_description(file.name, name, table, most_columns) for name, table in tables.items()]
        notes = [f"The hidden sheet {name} was not read." for name in parsed.hidden_sheets]
        # What this answer stored itself is only there because its job is running again.
        if any(row.answer != answer.id for row in replaced):
            notes.append(f"This replaces the earlier {file.name}.")
        if notes:
            paragraphs.append(" ".join(notes))
        return paragraphs

    async def _read(self, file: SharedFile) -> ParsedFile:
        suffix = PurePath(file.name).suffix.lower()
        if suffix not in SUFFIXES:
            raise BadInput("the files that I read are CSV, TSV, Excel and Parquet. Save it as one of those.")
        most_bytes = self.most_mb * 10**6
        if file.size > most_bytes:
            raise too_large(most_bytes)
        content = await file.fetch(most_bytes)
        parsed = await parse(suffix, content, self.datasets.limits, self.datasets.scratch, most_bytes * UNPACKED_FACTOR)
        if all(table.problem for table in parsed.tables):
            first = parsed.tables[0]
            raise BadInput(f"in sheet {first.sheet}, {first.problem}" if first.sheet else first.problem)
        return parsed


def _name_tables(file_name: str, parsed: ParsedFile, taken: set[str]) -> dict[str, Parsed]:
    """Name each table after its file and sheet: "Sales Plan.xlsx" with the sheet "North" gives sales_plan_north."""
    stem = PurePath(file_name).stem[:LONGEST_NAME]
    tables: dict[str, Parsed] = {}
    for table in parsed.tables:
        name = _table_name(f"{stem} {table.sheet}", taken | set(tables))
        tables[name] = table
    return tables


def _table_name(wanted: str, taken: set[str]) -> str:
    """A free name that needs no quotes where its letters allow that, since models forget them."""
    name = "_".join(re.findall(r"[^\W_]+", wanted.lower()))
    if needs_quotes(name):
        name = f"file_{name}".rstrip("_")
    candidates = chain([name, f"{name}_file"], (f"{name}_file_{number}" for number in count(2)))
    return next(each for each in candidates if each not in taken)


def _description(file: str, name: str, table: Parsed, most_columns: int) -> str:
    if table.problem:
        return f"I cannot read {place_of(file, table.sheet)}, so it is left out: {table.problem}"
    size = f"{counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}"
    if table.header_line > 1:
        size += f", from the header on line {table.header_line} down"
    lines = [f"I read {place_of(file, table.sheet)} as the table {name}: {size}."]
    if table.notes:
        lines.append(sentences(table.notes))
    lines.append(listed([_column(column) for column in table.columns], most_columns))
    return "\n".join(lines)


def _column(column: Column) -> str:
    """A column's name, with its type and any comment, such as "amount (decimal)"."""
    name = shortened(" ".join(column.name.split()), LONGEST_NAME)
    type_name = _TYPE_NAMES.get(column.kind, column.type.lower()[:LONGEST_TYPE])
    details = [detail for detail in (type_name, column.comment.rstrip(".")) if detail]
    return f"{name} ({'; '.join(details)})"
