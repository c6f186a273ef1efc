"""Every message that Askwell sends. A message is posted once, then brought up to its latest state by updates."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from sqlalchemy import ColumnElement, Executable, bindparam, delete, select, update

from core.access import Gate
from core.errors import AskwellError, NotAllowed, NotFound, explain
from core.jobs.payloads import JobPayload, MessageSubject
from core.jobs.queue import Job, Later, Priority, Queue
from core.sql.results import Result
from core.store.database import Record, Store, Transaction
from core.store.tables import messages

log = logging.getLogger(__name__)

_THIS = messages.c.key == bindparam("message")
_LOAD = select(messages).where(_THIS)
_UNCHANGED = select(messages.c.key).where(_THIS, messages.c.version == bindparam("version"))
_CHANGE = update(messages).where(_THIS)
_FORGET = delete(messages).where(_THIS)
_BUMP = _CHANGE.values(version=messages.c.version + 1).returning(messages.c.version)
_UNPOSTED_BEFORE = select(messages.c.key).where(
    *(messages.c[name] == bindparam(name) for name in ("channel", "thread", "kind")),
    messages.c.created_at > bindparam("since"),
    messages.c.created_at < bindparam("created_at"),
    messages.c.version > 0,
    messages.c.sent_version == 0,
)

LONGEST_TURN_SECONDS = 600  # An earlier message that has been stuck for longer holds up no other.
# A message that waits for its turn looks again after a pause that grows with its age.
SHORTEST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 5
PAUSE_PER_SECOND_OF_AGE = 0.1


@dataclass(frozen=True)
class Destination:
    """Where a message goes: a channel, and perhaps a thread in it."""

    channel: str
    thread: str | None = None
    only_for: str | None = None  # shown to this person alone, and never changed afterwards


@dataclass(frozen=True)
class Message:
    """What a `Sender` needs to post or update one message. `ts` is None until it has been posted."""

    key: str
    destination: Destination
    ts: str | None
    created_at: float
    sent_version: int
    files: dict[str, str]  # what the sender has uploaded for it, by name
    lands_in: float | None  # the seconds in which an earlier post, of unknown fate, may still appear
    # Stores that for the next attempt, on whichever replica. None says that no post is in doubt.
    note_post: Callable[[float | None], Awaitable[None]]
    # Stores `files` at once, so that no crash can leave one in Slack that a deletion would miss.
    note_files: Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class StagedFile:
    """A file that the sender has uploaded, and that nobody can see until it is sent as a message's content."""

    id: str
    name: str
    comment: str


@dataclass(frozen=True)
class Delivery:
    """Where a message is being sent, for the loader that decides what it may show."""

    channel: str
    confidential: bool  # It was meant for managers alone.
    sent_version: int  # 0 until it has been posted.


class Notice(MessageSubject):
    """A short text, such as a refusal. It is stored as it is shown."""

    kind = "notice"
    text: str
    whom_to_ask: tuple[str, ...] = ()

    def __init__(self, text: str, whom_to_ask: tuple[str, ...] = (), **ignored: object) -> None:
        super().__init__(text=text, whom_to_ask=whom_to_ask)

    @classmethod
    def of(cls, error: Exception) -> "Notice":
        return cls(explain(error), error.whom_to_ask if isinstance(error, NotAllowed) else ())


class Undeliverable(AskwellError):
    """A message cannot be sent, and trying again would not help."""


class Sender(Protocol):
    """The front end that puts messages in Slack."""

    async def send(self, message: Message, content: object) -> str | None:
        """Post or update, and return the message's timestamp. Content of None removes the message."""

    async def stage(self, path: Path, filename: str) -> str:
        """Upload a file without sharing it, and return the id for a `StagedFile`."""

    def shows_whole(self, result: Result) -> bool: ...


class RemovedSubject(MessageSubject):
    """A message of a deleted conversation, which is to be taken out of Slack."""

    kind = "removed"
    by: str
    conversation: str


class DeliverMessage(JobPayload):
    """Bring a message up to its latest version."""

    kind = "deliver"
    key: str


class CatchUpOnThread(JobPayload):
    """Read the replies in a thread that came before we knew that it was ours."""

    kind = "catch_up"
    channel: str
    thread: str
    since: float


S = TypeVar("S", bound=MessageSubject)
Loader = Callable[[S, Delivery], Awaitable[object]]
Fallback = Callable[[S, Delivery, Undeliverable], Awaitable[None]]


@dataclass(frozen=True)
class _Registration:
    subject_type: type[MessageSubject]
    loader: Loader[Any] | None
    undeliverable: Fallback[Any] | None


class Outbox:
    """Stores each message that is to be sent, and has a job send it."""

    def __init__(self, store: Store, queue: Queue, gate: Gate, sender: Sender | None) -> None:
        self._store = store
        self._queue = queue
        self._gate = gate
        self._sender = sender
        self._add = store.insert(messages).on_conflict_do_nothing().returning(messages.c.key)
        self._kinds: dict[str, _Registration] = {}
        self.register(Notice)

    @property
    def sender(self) -> Sender:
        assert self._sender, "Only an engine that serves Slack sends messages."
        return self._sender

    def register(
        self, subject_type: type[S], loader: Loader[S] | None = None, undeliverable: Fallback[S] | None = None
    ) -> None:
        """Add a kind of message. Its loader turns the subject into what to show now; without one it shows itself."""
        self._kinds[subject_type.kind] = _Registration(subject_type, loader, undeliverable)

    def read_subject(self, kind: str, stored: dict[str, Any]) -> MessageSubject:
        """Turn a stored subject back into its type."""
        return self._kinds[kind].subject_type.model_validate(stored)

    async def add(
        self,
        transaction: Transaction,
        key: str,
        destination: Destination,
        subject: MessageSubject,
        *,
        hold: bool = False,
        priority: Priority = Priority.ANSWER,
        **columns: Any,
    ) -> None:
        """Store a message and queue its delivery. A known key adds nothing. With `hold`, it waits for a `touch`."""
        added = await transaction.execute(
            self._add,
            key=key,
            kind=subject.kind,
            subject=subject.stored(),
            channel=destination.channel,
            is_dm=self._gate.is_dm(destination.channel),
            thread=destination.thread,
            only_for=destination.only_for,
            version=0 if hold else 1,
            created_at=self._store.now(),
            **columns,
        )
        if added.first() and not hold:
            await self._send_soon(transaction, key, priority)

    async def tell(
        self,
        transaction: Transaction,
        key: str,
        destination: Destination,
        notice: Notice,
        conversation: str | None = None,
    ) -> None:
        """Add a plain notice."""
        await self.add(transaction, key, destination, notice, conversation=conversation)

    async def touch(
        self, transaction: Transaction, key: str, priority: Priority = Priority.ANSWER, **columns: Any
    ) -> None:
        """Send a message again, because what it shows has changed."""
        bumped = await transaction.execute(_BUMP, message=key, **columns)
        if bumped.first():
            await self._send_soon(transaction, key, priority)

    async def touch_all(
        self,
        transaction: Transaction,
        *conditions: ColumnElement[bool],
        priority: Priority = Priority.PROGRESS,
        **columns: Any,
    ) -> None:
        """Send these messages again. The newest go first, as those are the ones in view."""
        bump = update(messages).where(*conditions).values(version=messages.c.version + 1, **columns)
        bumped = await transaction.execute(bump.returning(messages.c.key, messages.c.created_at))
        for row in sorted(bumped, key=lambda row: row.created_at, reverse=True):
            await self._send_soon(transaction, row.key, priority)

    async def touch_cards(self, transaction: Transaction, conversation: str) -> None:
        """Send a conversation's review cards again."""
        await self.touch_all(transaction, messages.c.conversation == conversation, messages.c.kind == "card")

    async def remove_conversation(self, transaction: Transaction, conversation: str, by: str) -> None:
        """Take all of a conversation's messages out of Slack."""
        its_own = messages.c.conversation == conversation
        subject = RemovedSubject(by=by, conversation=conversation)
        await self.touch_all(transaction, its_own, kind=subject.kind, subject=subject.stored(), confidential=False)

    async def catch_up_soon(self, transaction: Transaction, channel: str, thread: str, since: float) -> None:
        """Queue a reading of a thread whose replies we ignored, because we learnt late that it is ours."""
        if not self._gate.is_dm(channel):
            job = CatchUpOnThread(channel=channel, thread=thread, since=since)
            await self._queue.add(transaction, job, priority=Priority.BACKGROUND)

    async def was_added(self, key: str) -> bool:
        return await self.destination_of(key) is not None

    async def destination_of(self, key: str) -> Destination | None:
        """Where a message goes, or None if there is no such message."""
        row = await self._store.first(_LOAD, message=key)
        return Destination(row.channel, row.thread) if row else None

    async def deliver(self, job: Job[DeliverMessage]) -> None:
        """Send a message's latest version, unless that has been done."""
        row = await self._store.first(_LOAD, message=job.payload.key)
        if row is None or row.sent_version >= row.version:
            return
        await self._wait_for_turn(row)
        try:
            content = await self._load(row)
        except NotFound:
            content = None
        may_be_stale = row.ts or job.priority is Priority.BACKGROUND  # Its loader may have waited for Slack.
        if may_be_stale and not await self._store.first(_UNCHANGED, message=row.key, version=row.version):
            return  # The job that came with the change will send it, and this update would be the same one twice.
        await self._send(row, content)

    async def apologise(self, job: Job[DeliverMessage], error: Exception) -> None:
        """Replace a message that cannot be put together with the error, so that it stops saying it is under way."""
        if row := await self._store.first(_LOAD, message=job.payload.key):
            await self._send(row, Notice.of(error))

    async def _load(self, row: Record) -> object:
        registered = self._kinds[row.kind]
        subject = self.read_subject(row.kind, row.subject)
        return await registered.loader(subject, _delivery(row)) if registered.loader else subject

    async def _report_undeliverable(self, row: Record, error: Undeliverable) -> None:
        registered = self._kinds[row.kind]
        if registered.undeliverable:
            await registered.undeliverable(self.read_subject(row.kind, row.subject), _delivery(row), error)

    async def _wait_for_turn(self, row: Record) -> None:
        """Raise Later while an earlier message of this kind in the thread is unposted, to keep their order."""
        if row.ts or row.only_for or not row.thread:
            return
        now = self._store.now()
        alike = {"channel": row.channel, "thread": row.thread, "kind": row.kind, "created_at": row.created_at}
        if await self._store.first(_UNPOSTED_BEFORE, **alike, since=now - LONGEST_TURN_SECONDS):
            age = max(0, now - row.created_at)
            raise Later(min(SHORTEST_PAUSE_SECONDS + age * PAUSE_PER_SECOND_OF_AGE, LONGEST_PAUSE_SECONDS))

    async def _note_post(self, key: str, seconds: float | None) -> None:
        async with self._store.write() as transaction:
            lands_by = self._store.now() + seconds if seconds else None
            await transaction.execute(_CHANGE, message=key, lands_by=lands_by)

    async def _note_files(self, key: str, files: dict[str, str]) -> None:
        async with self._store.write() as transaction:
            await transaction.execute(_CHANGE, message=key, files=files)

    async def _send(self, row: Record, content: object) -> None:
        files = dict(row.files)
        message = Message(
            key=row.key,
            destination=Destination(row.channel, row.thread, row.only_for),
            ts=row.ts,
            created_at=row.created_at,
            sent_version=row.sent_version,
            files=files,
            lands_in=row.lands_by - self._store.now() if row.lands_by else None,
            note_post=partial(self._note_post, row.key),
            note_files=partial(self._note_files, row.key, files),
        )
        try:
            ts = await self.sender.send(message, content)
        except Undeliverable as error:
            await self._give_up(row, error, has_files=bool(files))
            return
        is_gone_for_good = content is None and (row.kind == RemovedSubject.kind or bool(files))
        async with self._store.write() as transaction:
            await transaction.execute(_FORGET if is_gone_for_good else _mark_sent(row, ts), message=row.key)
            # A post that was in doubt may have begun a thread, whose replies were ignored meanwhile.
            if ts and row.lands_by and row.conversation and row.thread is None:
                await self.catch_up_soon(transaction, row.channel, thread=ts, since=float(ts))

    async def _give_up(self, row: Record, error: Undeliverable, *, has_files: bool) -> None:
        """Report a message that cannot be delivered, and forget it if it was never posted."""
        log.warning("Message %s cannot be delivered: %s", row.key, error)
        await self._report_undeliverable(row, error)
        has_files_to_delete_later = has_files and row.kind != RemovedSubject.kind
        if row.ts is None and not has_files_to_delete_later:
            # Or a later change would post it after all, beside what was sent in its place.
            async with self._store.write() as transaction:
                await transaction.execute(_FORGET, message=row.key)

    async def _send_soon(self, transaction: Transaction, key: str, priority: Priority) -> None:
        await self._queue.add(transaction, DeliverMessage(key=key), lane=f"message:{key}", priority=priority)


def _delivery(row: Record) -> Delivery:
    return Delivery(row.channel, row.confidential, row.sent_version)


def _mark_sent(row: Record, ts: str | None) -> Executable:
    """The update which records that this version of the message is in Slack."""
    thread = row.thread or ts  # A message posted outside any thread starts its own.
    sent = _CHANGE.values(ts=ts, thread=thread, sent_version=row.version, lands_by=None)
    if row.only_for and row.kind == Notice.kind:  # It never changes, and its text may quote the data.
        return sent.values(subject={**row.subject, "text": ""})
    return sent
