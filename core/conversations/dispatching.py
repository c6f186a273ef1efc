"""Turns a routed message into work: reading its files, answering its question, or a greeting."""

from dataclasses import dataclass

from core.access import Actor, Channel
from core.conversations.attachments import Attachments
from core.conversations.inbox import Inbox, IncomingMessage
from core.conversations.payloads import Task
from core.conversations.question_queue import QuestionQueue
from core.conversations.records import AnswerOrigin, Conversation, Records
from core.conversations.utterances import SHARED, is_greeting, is_thanks, tidy_question
from core.conversations.welcome import WelcomeSubject
from core.jobs.outbox import Destination, Outbox
from core.spaces.dataset import Space
from core.store.database import Store, Transaction


@dataclass(frozen=True)
class Route:
    """What the router has decided about a message."""

    space: Space
    conversation: Conversation | None  # None to start a new one.
    source: Channel  # Where it was said.
    destination: Destination  # Where it is answered.
    is_awaited: bool  # It replies to a question that the bot asked back.


@dataclass
class MessageDispatcher:
    """Queues the work for a message, in the transaction that marks it as routed, so that it is queued once."""

    store: Store
    outbox: Outbox
    records: Records
    inbox: Inbox
    question_queue: QuestionQueue
    attachments: Attachments

    async def dispatch(self, message: IncomingMessage, route: Route) -> None:
        question = _question_in(message, route)
        is_moved = route.destination.channel != message.channel
        async with self.store.write() as transaction:
            await self.inbox.mark_routed(transaction, message)
            conversation = await self._start_or_continue(transaction, message, route, question)
            if is_moved:
                await self.inbox.note_moved(transaction, message, conversation.id)
            is_first_dm = bool(route.source.dm_with) and await self.inbox.note_first_dm(transaction, message)
            file_answer = await self._queue_files(transaction, message, conversation, route.destination)

            if question:
                overheard = not message.to_bot and not route.is_awaited
                task = Task(
                    overheard=overheard,
                    interrupts=overheard and conversation.crowded,
                    offer_samples=is_first_dm and message.typed,
                    research=message.research,
                    after=file_answer,
                )
                await self.question_queue.submit(
                    transaction,
                    conversation,
                    Actor(message.person),
                    question,
                    route.destination,
                    task,
                    repeat_question=is_moved or not message.typed,
                )
            elif file_answer is None:
                welcome = WelcomeSubject(space=route.space.name)
                key = f"welcome:{message.key}"
                await self.outbox.add(transaction, key, route.destination, welcome, conversation=conversation.id)

    async def _start_or_continue(
        self, transaction: Transaction, message: IncomingMessage, route: Route, question: str
    ) -> Conversation:
        """The message's conversation, as it was before the message. Its first question becomes its title."""
        conversation = route.conversation
        if conversation is None:
            title = SHARED if message.files and not question else question
            return await self.records.start_conversation(transaction, route.space, message.person, title)
        is_untitled = conversation.title in ("", SHARED)
        if question and (is_untitled or conversation.crowded):
            title = question if is_untitled else conversation.title
            await self.records.update_conversation(transaction, conversation.id, crowded=False, title=title)
        return conversation

    async def _queue_files(
        self, transaction: Transaction, message: IncomingMessage, conversation: Conversation, destination: Destination
    ) -> int | None:
        """Have the message's new files read, and return the id of the answer that will say what they hold.

        That job is in the conversation's lane, so later questions wait for it.
        """
        files = await self.attachments.take_new(transaction, conversation.id, message.files)
        if not files:
            return None
        task = Task(files=tuple(files))
        return await self.question_queue.submit(
            transaction, conversation, Actor(message.person), SHARED, destination, task, origin=AnswerOrigin.FILE
        )


def _question_in(message: IncomingMessage, route: Route) -> str:
    """The message's question. It is empty for "hello", and for the "thanks" that comes with a file."""
    if is_greeting(message.text):
        return ""
    if message.files and is_thanks(message.text) and not route.is_awaited:
        return ""
    return tidy_question(message.text)
