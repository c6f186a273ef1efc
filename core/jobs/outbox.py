"""Every message that Askwell sends. A message is posted once, then brought up to its latest state by updates."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import ColumnElement, Executable, bindparam, delete, select, update

from core.errors import AskwellError, NotAllowed, NotFound, explain
from core.jobs.queue import Job, Priority, Queue
from core.sql.results import Result
from core.store.database import Store, Transaction
from core.store.tables import messages

log = logging.getLogger(__name__)

_THIS = messages.c.key == bindparam("message")
_LOAD = select(messages).where(_THIS)
_UNCHANGED = select(messages.c.key).where(_THIS, messages.c.version == bindparam("version"))
_CHANGE = update(messages).where(_THIS)
_FORGET = delete(messages).where(_THIS)
_BUMP = _CHANGE.values(version=messages.c.version + 1).returning(messages.c.version)


@dataclass(frozen=True)
class Place:
    channel: str
    thread: str | None = None
    only_for: str | None = None  # shown to this person alone, and never changed afterwards


@dataclass(frozen=True)
class Message:
    key: str
    place: Place
    ts: str | None
    created_at: float
    sent_version: int
    files: dict[str, str] = field(default_factory=dict)  # what the sender has uploaded for it, by name


@dataclass(frozen=True)
class Notice:
    text: str
    whom_to_ask: tuple[str, ...] = ()

    @classmethod
    def of(cls, error: Exception) -> "Notice":
        return cls(explain(error), error.whom_to_ask if isinstance(error, NotAllowed) else ())


class Undeliverable(AskwellError):
    """Trying again would not help."""


class Sender(Protocol):
    async def send(self, message: Message, content: object, *, maybe_posted: bool) -> str | None:
        """Post or update, and return the message's timestamp. Content of None removes the message."""

    async def upload(self, place: Place, path: Path, filename: str, comment: str) -> str: ...

    def shows_whole(self, result: Result) -> bool: ...


Loader = Callable[[dict[str, Any]], Awaitable[object]]
Fallback = Callable[[dict[str, Any], Undeliverable], Awaitable[None]]
REMOVED = "removed"


class Outbox:
    def __init__(self, store: Store, queue: Queue, sender: Sender | None) -> None:
        self._store, self._queue, self._sender = store, queue, sender
        self._add = store.insert(messages).on_conflict_do_nothing().returning(messages.c.key)
        self._loaders: dict[str, Loader] = {"notice": _load_notice}
        self._fallbacks: dict[str, Fallback | None] = {}

    @property
    def sender(self) -> Sender:
        assert self._sender, "Only an engine that serves Slack sends messages."
        return self._sender

    def register(self, kind: str, loader: Loader, undeliverable: Fallback | None = None) -> None:
        """The loader turns a message's subject, with a few of its row's columns, into what to show now."""
        self._loaders[kind], self._fallbacks[kind] = loader, undeliverable

    async def add(
        self,
        transaction: Transaction,
        key: str,
        place: Place,
        kind: str,
        subject: dict[str, Any],
        *,
        hold: bool = False,
        **columns: Any,
    ) -> None:
        """Adding a key again does nothing. A held message waits for its first `touch`."""
        added = await transaction.execute(
            self._add,
            key=key,
            kind=kind,
            subject=subject,
            channel=place.channel,
            thread=place.thread,
            only_for=place.only_for,
            version=0 if hold else 1,
            created_at=self._store.now(),
            **columns,
        )
        if added.first() and not hold:
            await self._send_soon(transaction, key, 1, Priority.ANSWER)

    async def tell(
        self, transaction: Transaction, key: str, place: Place, notice: Notice, conversation: str | None = None
    ) -> None:
        await self.add(transaction, key, place, "notice", vars(notice), conversation=conversation)

    async def touch(
        self, transaction: Transaction, key: str, priority: Priority = Priority.ANSWER, **columns: Any
    ) -> None:
        """What the message shows has changed."""
        if version := (await transaction.execute(_BUMP, message=key, **columns)).scalar():
            await self._send_soon(transaction, key, version, priority)

    async def touch_all(self, transaction: Transaction, *conditions: ColumnElement[bool], **columns: Any) -> None:
        bump = update(messages).where(*conditions).values(version=messages.c.version + 1, **columns)
        for row in await transaction.execute(bump.returning(messages.c.key, messages.c.version)):
            await self._send_soon(transaction, row.key, row.version, Priority.PROGRESS)

    async def touch_cards(self, transaction: Transaction, conversation: str) -> None:
        await self.touch_all(transaction, messages.c.conversation == conversation, messages.c.kind == "card")

    async def remove_conversation(self, transaction: Transaction, conversation: str, by: str) -> None:
        gone = {"kind": REMOVED, "subject": {"by": by, "conversation": conversation}, "confidential": False}
        await self.touch_all(transaction, messages.c.conversation == conversation, **gone)

    async def add_file(self, key: str, place: Place, file: str, conversation: str) -> None:
        """Keep note of a file that the sender has shared."""
        where = {"channel": place.channel, "thread": place.thread, "conversation": conversation}
        row = {"key": key, "kind": "file", "subject": {}, "files": {key: file}, "version": 0}
        async with self._store.write() as transaction:
            await transaction.execute(self._add, **row, **where, created_at=self._store.now())

    async def was_added(self, key: str) -> bool:
        return await self.place_of(key) is not None

    async def place_of(self, key: str) -> Place | None:
        row = await self._store.first(_LOAD, message=key)
        return Place(row.channel, row.thread) if row else None

    async def deliver(self, job: Job) -> None:
        row = await self._store.first(_LOAD, message=job.payload["key"])
        if row is None or row.sent_version >= row.version:
            return
        subject = row.subject | {
            "channel": row.channel,
            "confidential": row.confidential,
            "sent_version": row.sent_version,
        }
        try:
            content = await self._loaders[row.kind](subject)
        except NotFound:
            content = None
        if row.ts and not await self._store.first(_UNCHANGED, message=row.key, version=row.version):
            return  # The job that came with the change will send it, and this update would be the same one twice.
        place = Place(row.channel, row.thread, row.only_for)
        message = Message(row.key, place, row.ts, row.created_at, row.sent_version, dict(row.files))
        outcome: Executable | None = None
        try:
            ts = await self.sender.send(message, content, maybe_posted=job.attempt > 1 or job.payload["version"] > 1)
            # A message posted outside any thread starts its own.
            sent = _CHANGE.values(ts=ts, thread=row.thread or ts, sent_version=row.version, files=message.files)
            outcome = _FORGET if row.kind == REMOVED else sent
        except Undeliverable as error:
            log.warning("Message %s cannot be delivered: %s", row.key, error)
            if fallback := self._fallbacks.get(row.kind):
                await fallback(subject, error)
            # Or a later change would post it after all, beside what was sent in its place.
            outcome = _FORGET if row.ts is None else None
        finally:
            if outcome is None and message.files != row.files:
                outcome = _CHANGE.values(files=message.files)
            if outcome is not None:
                async with self._store.write() as transaction:
                    await transaction.execute(outcome, message=row.key)

    async def _send_soon(self, transaction: Transaction, key: str, version: int, priority: Priority) -> None:
        payload = {"key": key, "version": version}
        await self._queue.add(transaction, "deliver", payload, lane=f"message:{key}", priority=priority)


async def _load_notice(subject: dict[str, Any]) -> Notice:
    return Notice(subject["text"], tuple(subject["whom_to_ask"]))
