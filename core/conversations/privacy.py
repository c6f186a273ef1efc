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
    store: Store
    outbox: Outbox
    gate: Gate
    records: Records
    answer_access: AnswerAccess
    events: Events

    async def switch(self, click: Click, *, private: bool) -> None:
        conversation = (await self.answer_access.locate(click, Action.ASK)).conversation
        if click.actor.id != conversation.owner:
            raise NotAllowed("Only the person who started a conversation can change who reads it.")
        async with self.store.write() as transaction:
            await self.set(transaction, conversation, private=private)

    async def set(self, transaction: Transaction, conversation: Conversation, *, private: bool) -> None:
        await self.records.update_conversation(transaction, conversation.id, private=private)
        if private:
            await self.events.made_private.announce(transaction, conversation)
        shown = messages.c.kind.in_(["answer", "card"]), messages.c.version > 0
        await self.outbox.touch_all(transaction, messages.c.conversation == conversation.id, *shown)

    async def deletable(self, click: Click) -> OpenedAnswer:
        seen = await self.answer_access.locate(click, Action.ASK)
        if click.actor.id != seen.conversation.owner:
            await self.gate.require(click.actor, Action.DELETE, seen.space.spec)
        return seen

    async def delete(self, click: Click) -> None:
        """Its answers, results, ratings, reviews and comments go with its row."""
        conversation = (await self.deletable(click)).conversation
        async with self.store.write() as transaction:
            await self.erase(transaction, conversation)
            await self.outbox.remove_conversation(transaction, conversation.id, click.actor.id)
        await self.store.scrub()

    async def erase(self, transaction: Transaction, conversation: Conversation) -> None:
        await self.events.deleted.announce(transaction, conversation)
        await transaction.execute(delete(conversations).where(conversations.c.id == conversation.id))

    async def show_removed(self, subject: RemovedSubject, delivery: Delivery) -> None:
        return None

    async def report_unremoved(self, subject: RemovedSubject, _: Delivery, error: Undeliverable) -> None:
        text = f"Part of the conversation that you deleted is still in Slack. {error} A Slack admin can remove it."
        place = Destination(await self.gate.directory.dm(subject.by))
        async with self.store.write() as transaction:
            await self.outbox.tell(transaction, f"unremoved:{subject.conversation}", place, Notice(text))
