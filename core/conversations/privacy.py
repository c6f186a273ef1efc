"""Making a conversation private or reviewable, and deleting it."""

from dataclasses import dataclass

from sqlalchemy import delete

from core.access import Action, Gate
from core.conversations.answer_access import AnswerAccess, Click, OpenedAnswer
from core.conversations.events import Events
from core.conversations.records import Conversation, Records
from core.errors import NotAllowed
from core.jobs.outbox import Delivery, Destination, Notice, Outbox, RemovedSubject, Undeliverable
from core.store.database import Store, Transaction
from core.store.tables import conversations, messages


@dataclass
class Privacy:
    """Changes who may read a conversation, and deletes conversations."""

    store: Store
    outbox: Outbox
    gate: Gate
    records: Records
    answer_access: AnswerAccess
    events: Events

    async def switch(self, click: Click, *, private: bool) -> None:
        """Make a conversation private or reviewable, as its owner asks."""
        opened = await self.answer_access.locate(click, Action.ASK)
        if click.actor.id != opened.conversation.owner:
            raise NotAllowed("Only the person who started a conversation can change who reads it.")
        async with self.store.write() as transaction:
            await self.set(transaction, opened.conversation, private=private)

    async def set(self, transaction: Transaction, conversation: Conversation, *, private: bool) -> None:
        """Store whether a conversation is private, and update its messages. The caller has checked the rights."""
        await self.records.update_conversation(transaction, conversation.id, private=private)
        if private:
            await self.events.made_private.announce(transaction, conversation)
        await self.outbox.touch_all(
            transaction,
            messages.c.conversation == conversation.id,
            messages.c.kind.in_(["answer", "card"]),
            messages.c.version > 0,
        )

    async def deletable(self, click: Click) -> OpenedAnswer:
        """Open an answer whose conversation this person may delete, as its owner or as a manager."""
        opened = await self.answer_access.locate(click, Action.ASK)
        if click.actor.id != opened.conversation.owner:
            await self.gate.require(click.actor, Action.DELETE, opened.space.spec)
        return opened

    async def delete(self, click: Click) -> None:
        """Delete a conversation, here and in Slack."""
        opened = await self.deletable(click)
        async with self.store.write() as transaction:
            await self.erase(transaction, opened.conversation)
            await self.outbox.remove_conversation(transaction, opened.conversation.id, click.actor.id)
        await self.store.scrub()

    async def erase(self, transaction: Transaction, conversation: Conversation) -> None:
        """Delete a conversation's row. Its answers, results, ratings, reviews and comments go with that."""
        await self.events.deleted.announce(transaction, conversation)
        await transaction.execute(delete(conversations).where(conversations.c.id == conversation.id))

    async def show_removed(self, subject: RemovedSubject, delivery: Delivery) -> None:
        """Show nothing, which makes the outbox take the message out of Slack."""
        return

    async def report_unremoved(self, subject: RemovedSubject, _: Delivery, error: Undeliverable) -> None:
        """Tell whoever deleted a conversation that Slack has kept a message of it."""
        text = f"Part of the conversation that you deleted is still in Slack. {error} A Slack admin can remove it."
        dm = Destination(await self.gate.directory.dm(subject.by))
        async with self.store.write() as transaction:
            await self.outbox.tell(transaction, f"unremoved:{subject.conversation}", dm, Notice(text))
