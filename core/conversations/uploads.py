"""A conversation's own tables. They live in the state database, and each process copies those that it queries."""

import asyncio
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, exists, insert, select, update

from core.access import Gate
from core.conversations.records import Answer, AnswerOrigin, Conversation
from core.errors import NotFound
from core.files.reader import place_of
from core.jobs.outbox import Outbox
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.store.database import Record, Store, Transaction
from core.store.tables import answers, uploads
from core.warehouse.base import Column, Table
from core.warehouse.duckdb.uploads import Parsed, Upload

EXPIRED = "it is no longer stored. Share it again."
REPLACED = "its newer version could not be read. Share it again."

_COLUMNS = TypeAdapter(tuple[Column, ...])
_ABOUT = select(*(column for column in uploads.c if column is not uploads.c.parquet)).order_by(uploads.c.name)


@dataclass
class Uploads:
    """Stores the tables that were read from shared files, and adds them to a space for one answer."""

    store: Store
    outbox: Outbox
    gate: Gate
    datasets: Datasets

    async def attach(self, space: Space, answer: Answer, only: Collection[str] | None = None) -> Space:
        """The space with the files that an answer may read, or with `only` those of them that are named.

        It may read none if it was asked before the first was shared.
        """
        shared_before = exists().where(
            answers.c.conversation == answer.conversation,
            answers.c.id < answer.first_version,
            answers.c.origin == AnswerOrigin.FILE,
        )
        rows = await self.store.all(_ABOUT.where(uploads.c.conversation == answer.conversation, shared_before))
        if not rows:
            return space
        channel = await self.channel_of(answer)
        attached = []
        for row in rows:
            if self._may_use(shared_in=row.channel, used_in=channel) and (only is None or row.name in only):
                attached.append(await self._open(row))
        return replace(space, uploads=tuple(attached))

    def _may_use(self, shared_in: str, used_in: str) -> bool:
        """Whether a file may be read here. It can follow its conversation to a DM, but never leave one."""
        return shared_in == used_in or (self.gate.is_dm(used_in) and not self.gate.is_dm(shared_in))

    async def channel_of(self, answer: Answer) -> str:
        """The channel of an answer's message. It is empty outside Slack."""
        destination = await self.outbox.destination_of(answer.message_key)
        return destination.channel if destination else ""

    async def of(self, conversation: str) -> Sequence[Record]:
        """The rows of a conversation's tables, without their data."""
        return await self.store.all(_ABOUT.where(uploads.c.conversation == conversation))

    async def put(self, answer: Answer, file: str, tables: dict[str, Parsed], replaced: Sequence[str]) -> None:
        """Store a file's tables under these names, and delete those whose ids are in `replaced`."""
        channel = await self.channel_of(answer)
        now = self.store.now()
        async with self.store.write() as transaction:
            locked = await transaction.execute(select(answers.c.id).filter_by(id=answer.id).with_for_update())
            if locked.first() is None:
                raise NotFound("That conversation has been deleted.")
            await transaction.execute(delete(uploads).where(uploads.c.id.in_(replaced)))
            for name, table in tables.items():
                await transaction.execute(
                    insert(uploads),
                    id=secrets.token_hex(16),
                    name=name,
                    conversation=answer.conversation,
                    answer=answer.id,
                    file=file,
                    channel=channel,
                    created_at=now,
                    sheet=table.sheet,
                    problem=table.problem,
                    parquet=table.parquet,
                    columns=_COLUMNS.dump_json(table.columns).decode(),
                )
        await self.sweep()

    async def forget(self, transaction: Transaction, conversation: Conversation) -> None:
        """Drop this machine's copies of a deleted conversation's tables. Others drop theirs at their next sweep."""
        found = await transaction.execute(select(uploads.c.id).filter_by(conversation=conversation.id))
        transaction.after_commit.append(partial(self._drop_copies, set(found.scalars())))

    async def expire(self, before: float) -> int:
        """Empty the tables that were shared before then, and return their number."""
        return await self._empty(EXPIRED, uploads.c.created_at < before)

    async def withdraw(self, answer: Answer, file: str) -> int:
        """Empty the tables of a file whose newer version could not be read, and return their number.

        Whoever shares a newer version does not want answers from the older.
        """
        return await self._empty(
            REPLACED,
            uploads.c.conversation == answer.conversation,
            uploads.c.channel == await self.channel_of(answer),
            uploads.c.file == file,
            uploads.c.answer != answer.id,
        )

    async def _empty(self, problem: str, *conditions: ColumnElement[bool]) -> int:
        """Erase tables' data. Their names stay, so that a later question is told what is missing."""
        erase = update(uploads).where(*conditions, uploads.c.problem == "").values(parquet=None, problem=problem)
        async with self.store.write() as transaction:
            erased = await transaction.execute(erase.returning(uploads.c.id))
            ids = set(erased.scalars())
        self._drop_copies(ids)
        return len(ids)

    async def sweep(self) -> None:
        """Drop this machine's copies of what is no longer stored."""
        held = {_id_of_copy(path) for path in self._folder.glob("*")} | self.datasets.uploads_held()
        if held:
            stored = await self.store.all(select(uploads.c.id).where(uploads.c.problem == ""))
            self._drop_copies(held - {row.id for row in stored})

    @property
    def _folder(self) -> Path:
        return self.datasets.scratch / "uploads"

    def _drop_copies(self, ids: set[str]) -> None:
        self.datasets.forget_uploads(ids)
        for id in ids:
            for path in self._folder.glob(f"{id}.*"):
                path.unlink(missing_ok=True)

    async def _open(self, row: Record) -> Upload:
        """A stored table, with a copy on this machine for queries to read."""
        copy = self._folder / f"{row.id}.parquet"
        problem = row.problem
        if not problem and not copy.exists():
            stored = await self.store.first(select(uploads.c.parquet).filter_by(id=row.id))
            if stored and stored.parquet:
                await asyncio.to_thread(_write_whole, copy, stored.parquet)
            else:
                problem = EXPIRED
        table = Table(row.name, "main", row.name, _COLUMNS.validate_json(row.columns), problem=problem)
        return Upload(row.id, place_of(row.file, row.sheet), table, copy)


def _id_of_copy(path: Path) -> str:
    id, _, _ = path.name.partition(".")
    return id


def _write_whole(path: Path, content: bytes) -> None:
    """Write a file so that nobody sees part of it, since others may be making the same copy, or reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_suffix(f".{secrets.token_hex(4)}")
    part.write_bytes(content)
    part.replace(path)
