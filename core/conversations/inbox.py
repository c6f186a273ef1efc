"""What people say in Slack, kept from the moment when it arrives until it has been routed.

A message's text is then erased. Its key stays, so that Slack's copies and retries of it add nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter
from sqlalchemy import bindparam, delete, select, update

from core.conversations.attachments import Attachment
from core.conversations.records import Conversation
from core.jobs.payloads import JobPayload
from core.jobs.queue import Queue
from core.store.database import Store, Transaction
from core.store.tables import conversations, inbox

# Replies sent moments apart can reach two replicas. Each waits this long, so that they are routed in order.
SIBLING_WAIT_SECONDS = 0.3


@dataclass(frozen=True)
class IncomingMessage:
    """Something that a person typed, or asked with a button or a command. It is stored, so never rename a field."""

    key: str  # The same for every copy, retry and edit of one message.
    person: str
    channel: str
    text: str
    thread: str | None = None  # Where a reply would go. Commands and the Home tab have none.
    in_thread: bool = False  # It is itself a reply.
    to_bot: bool = True
    to_others: bool = False
    typed: bool = True  # It stands in the channel, so the answer need not repeat it.
    space: str | None = None
    research: bool = False  # It asks for agent mode.
    at: float | None = None  # By Slack's clock, which gives a thread its true order.
    files: Sequence[Attachment] = ()

    @property
    def parent_thread(self) -> str | None:
        """The thread that it replies in, if it is a reply."""
        return self.thread if self.in_thread else None


@dataclass(frozen=True)
class AwaitedChoice:
    """Who must choose a space before a question can be routed, and where they asked it."""

    person: str
    channel: str


class RouteMessage(JobPayload):
    """Decide what to do with a saved message."""

    kind = "route"
    key: str


def first_dm_key(person: str) -> str:
    """The inbox's key for the fact that a person has had their first DM with the bot."""
    return f"first-dm:{person}"


_MESSAGE = TypeAdapter(IncomingMessage)
_HAS_KEY = inbox.c.key == bindparam("inbox_key")
_LOAD = select(inbox).where(_HAS_KEY)
_UPDATE = update(inbox).where(_HAS_KEY)
_ERASE_TEXT = _UPDATE.values(said=None)
_ANY_IN_THREAD = (
    select(inbox.c.key).where(inbox.c.channel == bindparam("channel"), inbox.c.thread == bindparam("thread")).limit(1)
)


class Inbox:
    """Stores incoming messages. `Intake` puts them in, and `Router` takes them out."""

    def __init__(self, store: Store, queue: Queue) -> None:
        self._store = store
        self._queue = queue
        self._add_if_new = store.insert(inbox).on_conflict_do_nothing().returning(inbox.c.key)

    async def add(self, transaction: Transaction, message: IncomingMessage) -> bool:
        """Save a message and queue its routing. False, with nothing done, if it has been saved before."""
        added = await transaction.execute(
            self._add_if_new,
            key=message.key,
            channel=message.channel,
            thread=message.thread,
            said=_MESSAGE.dump_python(message, mode="json"),
            created_at=self._store.now(),
        )
        if added.first() is None:
            return False
        await self.route_soon(transaction, message)
        return True

    async def route_soon(self, transaction: Transaction, message: IncomingMessage) -> None:
        """Queue a message's routing, behind the earlier messages of its thread."""
        may_have_replicas = not self._store.is_sqlite
        await self._queue.add(
            transaction,
            RouteMessage(key=message.key),
            lane=f"{message.channel}:{message.thread or message.key}",
            position=message.at or self._store.now(),
            delay=SIBLING_WAIT_SECONDS if message.in_thread and may_have_replicas else 0,
        )

    async def to_route(self, key: str) -> IncomingMessage | None:
        """A saved message, unless it has been routed or waits for a choice of space."""
        row = await self._store.first(_LOAD, inbox_key=key)
        if row is None or row.said is None or row.chooser:
            return None
        return _MESSAGE.validate_python(row.said)

    async def mark_routed(self, transaction: Transaction, message: IncomingMessage) -> None:
        await transaction.execute(_ERASE_TEXT, inbox_key=message.key)

    async def forget(self, transaction: Transaction, message: IncomingMessage) -> None:
        """Remove even its key, so that an edit of the message is taken as new."""
        await transaction.execute(delete(inbox).where(_HAS_KEY), inbox_key=message.key)

    async def has_thread(self, channel: str, thread: str) -> bool:
        """Whether any message of this thread has been saved."""
        return await self._store.first(_ANY_IN_THREAD, channel=channel, thread=thread) is not None

    async def note_first_dm(self, transaction: Transaction, message: IncomingMessage) -> bool:
        """Note that this person has written by DM, and return whether it is their first time."""
        added = await transaction.execute(
            self._add_if_new, key=first_dm_key(message.person), channel=message.channel, created_at=self._store.now()
        )
        return added.first() is not None

    # Questions that wait for a choice of space

    async def hold_for_choice(self, transaction: Transaction, message: IncomingMessage) -> None:
        await transaction.execute(_UPDATE, inbox_key=message.key, chooser=message.person)

    async def awaited_choice(self, key: str) -> AwaitedChoice | None:
        row = await self._store.first(_LOAD, inbox_key=key)
        if row is None or row.chooser is None:
            return None
        return AwaitedChoice(row.chooser, row.channel)

    async def awaits_choice_from(self, person: str, channel: str) -> bool:
        return await self._store.first(select(inbox.c.key).filter_by(chooser=person, channel=channel)) is not None

    async def release_held(self, transaction: Transaction, person: str, channel: str) -> list[IncomingMessage]:
        """End the wait of this person's questions in a channel, and return them."""
        release = update(inbox).filter_by(chooser=person, channel=channel).values(chooser=None)
        released = await transaction.execute(release.returning(inbox.c.said))
        return [_MESSAGE.validate_python(stored) for stored in released.scalars().all()]

    # Questions that were asked in a channel and answered by DM

    async def note_moved(self, transaction: Transaction, message: IncomingMessage, conversation_id: str) -> None:
        await transaction.execute(_UPDATE, inbox_key=message.key, moved_to=conversation_id)

    async def moved_conversation(self, message: IncomingMessage) -> Conversation | None:
        """The sender's conversation that began in this message's thread and went on by DM."""
        query = (
            select(conversations)
            .join(inbox, inbox.c.moved_to == conversations.c.id)
            .where(inbox.c.channel == message.channel, inbox.c.thread == message.thread)
            .where(conversations.c.owner == message.person)
        )
        row = await self._store.first(query)
        return Conversation(*row) if row else None
