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
    store: Store
    outbox: Outbox
    gate: Gate
    datasets: Datasets

    async def attach(self, space: Space, answer: Answer, only: Collection[str] | None = None) -> Space:
        """The space with the files that an answer may read: none if it was asked before the first was shared."""
        earlier = answers.c.conversation == answer.conversation, answers.c.id < answer.first_version
        was_shared = exists().where(*earlier, answers.c.origin == AnswerOrigin.FILE)
        rows = await self.store.all(_ABOUT.where(uploads.c.conversation == answer.conversation, was_shared))
        if not rows:
            return space
        here = await self.channel_of(answer)
        # A conversation can move from a channel to a DM. What is shared there must not find its way back.
        rows = [
            row for row in rows if row.channel == here or (self.gate.is_dm(here) and not self.gate.is_dm(row.channel))
        ]
        return replace(
            space, uploads=tuple([await self._open(row) for row in rows if only is None or row.name in only])
        )

    async def channel_of(self, answer: Answer) -> str:
        place = await self.outbox.place_of(answer.message_key)
        return place.channel if place else ""

    async def of(self, conversation: str) -> Sequence[Record]:
        return await self.store.all(_ABOUT.where(uploads.c.conversation == conversation))

    async def put(self, answer: Answer, file: str, tables: dict[str, Parsed], replaced: Sequence[str]) -> None:
        shared = {"conversation": answer.conversation, "answer": answer.id, "file": file}
        shared |= {"channel": await self.channel_of(answer), "created_at": self.store.now()}
        async with self.store.write() as transaction:
            if not (await transaction.execute(select(answers.c.id).filter_by(id=answer.id).with_for_update())).first():
                raise NotFound("That conversation has been deleted.")
            await transaction.execute(delete(uploads).where(uploads.c.id.in_(replaced)))
            for name, table in tables.items():
                read = {"sheet": table.sheet, "problem": table.problem, "parquet": table.parquet}
                read["columns"] = _COLUMNS.dump_json(table.columns).decode()
                await transaction.execute(insert(uploads), id=secrets.token_hex(16), name=name, **shared, **read)
        await self.sweep()

    async def forget(self, transaction: Transaction, conversation: Conversation) -> None:
        """The rows go with the conversation's. Other processes drop their copies at their next sweep."""
        found = await transaction.execute(select(uploads.c.id).filter_by(conversation=conversation.id))
        transaction.after_commit.append(partial(self._drop_copies, set(found.scalars())))

    async def expire(self, before: float) -> int:
        return await self._empty(EXPIRED, uploads.c.created_at < before)

    async def withdraw(self, answer: Answer, file: str) -> int:
        """Whoever shares a newer version does not want answers from the older."""
        same = uploads.c.conversation == answer.conversation, uploads.c.channel == await self.channel_of(answer)
        return await self._empty(REPLACED, *same, uploads.c.file == file, uploads.c.answer != answer.id)

    async def _empty(self, problem: str, *conditions: ColumnElement[bool]) -> int:
        """The name stays, so that a later question is told what is missing."""
        old = update(uploads).where(*conditions, uploads.c.problem == "")
        async with self.store.write() as transaction:
            gone = await transaction.execute(old.values(parquet=None, problem=problem).returning(uploads.c.id))
            ids = set(gone.scalars())
        self._drop_copies(ids)
        return len(ids)

    async def sweep(self) -> None:
        """Drop this machine's copies of what is no longer stored."""
        if held := {path.name.partition(".")[0] for path in self._folder.glob("*")} | self.datasets.uploads_held():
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
        copy, problem = self._folder / f"{row.id}.parquet", row.problem
        if not problem and not copy.exists():
            stored = await self.store.first(select(uploads.c.parquet).filter_by(id=row.id))
            if stored and stored.parquet:
                await asyncio.to_thread(_write_whole, copy, stored.parquet)
            else:
                problem = EXPIRED
        table = Table(row.name, "main", row.name, _COLUMNS.validate_json(row.columns), problem=problem)
        return Upload(row.id, place_of(row.file, row.sheet), table, copy)


def _write_whole(path: Path, content: bytes) -> None:
    """Others may be making the same copy, or reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_suffix(f".{secrets.token_hex(4)}")
    part.write_bytes(content)
    part.replace(path)
