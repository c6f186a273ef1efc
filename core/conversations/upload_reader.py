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
UNPACKED_FACTOR = 10
LISTED_COLUMNS = 60  # for a file, shared among its sheets
LONGEST_NAME = 50
_TYPES = {Kind.INTEGER: "whole number", Kind.DECIMAL: "decimal", Kind.FLOAT: "decimal", Kind.TEXT: "text"}
_TYPES |= {Kind.BOOLEAN: "true or false", Kind.DATE: "date", Kind.TIMESTAMP: "date and time"}


@dataclass(frozen=True)
class SharedFile:
    name: str
    size: int  # as far as it is known beforehand
    fetch: Callable[[int], Awaitable[bytes]]  # refuses to go past that many bytes


@dataclass
class UploadReader:
    most_mb: int
    datasets: Datasets
    uploads: Uploads

    async def take(self, answer: Answer, space: Space, files: Sequence[SharedFile]) -> Outcome:
        """What was read, a paragraph for each table. It has failed if any file gave none."""
        refusals, said = [], []
        for number, file in enumerate(files):
            try:
                if file.name in [each.name for each in files[:number]]:
                    raise BadInput("another of these files has the same name. Rename it.")
                said += await self._take(answer, space, file)
            except (BadInput, OverLimit) as error:
                refusals.append(f"I cannot read {file.name}: {str(error)[0].lower()}{str(error)[1:]}")
                if await self.uploads.withdraw(answer, file.name):
                    refusals.append(f"I no longer use the earlier {file.name}.")
        if said and not self.datasets.joins_uploads(space):
            said.append(cannot_join(space.name))
        text = "\n\n".join([*refusals, *said])
        return Outcome.failed(FailureCode.BAD_INPUT, text) if refusals else Outcome(Status.ANSWERED, text)

    async def _take(self, answer: Answer, space: Space, file: SharedFile) -> list[str]:
        parsed = await self._read(file)
        here, others = await self.uploads.channel_of(answer), await self.uploads.of(answer.conversation)
        replaced = [row for row in others if (row.file, row.channel) == (file.name, here)]
        taken = {row.name for row in others if row not in replaced}
        if len(taken) + len(parsed.tables) > MOST_TABLES:
            raise OverLimit(f"a conversation holds up to {MOST_TABLES} files and sheets. Start a new one, with fewer.")
        tables: dict[str, Parsed] = {}
        for sheet in parsed.tables:
            wanted = f"{PurePath(file.name).stem[:LONGEST_NAME]} {sheet.sheet}"
            tables[_table_name(wanted, {*taken, *tables, *map(str.lower, space.spec.tables)})] = sheet
        await self.uploads.put(answer, file.name, tables, [row.id for row in replaced])

        room = max(3, LISTED_COLUMNS // len(tables))
        paragraphs = [_description(file.name, name, table, room) for name, table in tables.items()]
        remarks = [f"The hidden sheet {name} was not read." for name in parsed.hidden_sheets]
        # What this answer stored itself is only there because its job is running again.
        if any(row.answer != answer.id for row in replaced):
            remarks.append(f"This replaces the earlier {file.name}.")
        if remarks:
            paragraphs.append(" ".join(remarks))
        return paragraphs

    async def _read(self, file: SharedFile) -> ParsedFile:
        suffix, most_bytes = PurePath(file.name).suffix.lower(), self.most_mb * 10**6
        if suffix not in SUFFIXES:
            raise BadInput("the files that I read are CSV, TSV, Excel and Parquet. Save it as one of those.")
        if file.size > most_bytes:
            raise too_large(most_bytes)
        content = await file.fetch(most_bytes)
        parsed = await parse(suffix, content, self.datasets.limits, self.datasets.scratch, most_bytes * UNPACKED_FACTOR)
        if all(table.problem for table in parsed.tables):
            first = parsed.tables[0]
            raise BadInput(f"in sheet {first.sheet}, {first.problem}" if first.sheet else first.problem)
        return parsed


def _table_name(wanted: str, taken: set[str]) -> str:
    """One that needs no quotes where the letters allow, since models forget them."""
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
    about = "; ".join(filter(None, [_TYPES.get(column.kind, column.type.lower()[:20]), column.comment.rstrip(".")]))
    return f"{shortened(' '.join(column.name.split()), LONGEST_NAME)} ({about})"
