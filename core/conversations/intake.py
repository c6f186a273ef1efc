"""Takes in what people say in Slack, and their choice of a space. A job routes it afterwards: see routing.py."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from core.access import Action, Actor, Gate
from core.conversations.choices import Choices
from core.conversations.inbox import Inbox, IncomingMessage
from core.conversations.records import Records
from core.conversations.utterances import is_greeting
from core.errors import NotAllowed, NotFound
from core.jobs.outbox import CatchUpOnThread, Delivery, Outbox
from core.jobs.payloads import MessageSubject
from core.jobs.queue import Job
from core.spaces.revisions import Spaces
from core.spaces.samples import Samples
from core.store.database import Store

# A thread's first message and a reply that is sent moments later can reach two replicas, and be saved in either order.
RACE_SECONDS = 6  # Slack's wait for an acknowledgement, and for that of its first retry.
WAITS_FOR_PARENT = (0.05, 0.15, 0.3, 0.5, 0.5)
# When a thread's first message for us comes later than a reply waits for it, that reply was passed over.
LATE_SECONDS = sum(WAITS_FOR_PARENT)

# Given a channel and a thread, returns what people have said there.
ThreadReader = Callable[[str, str], Awaitable[list[IncomingMessage]]]


class ChoiceSubject(MessageSubject):
    """The buttons that ask which space a question is for."""

    kind = "choice"
    said: str  # The key of the question.
    spaces: tuple[str, ...] = ()
    start: int = 0
    chosen: str | None = None


@dataclass(frozen=True)
class SpaceChoice:
    """What the message that asks for a space shows."""

    question_key: str
    spaces: tuple[str, ...]
    chosen: str | None
    start: int = 0  # The first of the spaces on show, when they are too many to show at once.


def choice_key(question_key: str) -> str:
    """The outbox's key for the message that asks which space a question is for."""
    return f"choice:{question_key}"


@dataclass
class Intake:
    """Where every question from Slack comes in."""

    store: Store
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    samples: Samples
    choices: Choices
    records: Records
    inbox: Inbox
    read_thread: ThreadReader | None

    async def receive(self, message: IncomingMessage) -> None:
        """Save a message that is for the bot, or is in one of its threads.

        This touches only our own database, so that Slack's acknowledgement never waits on Slack.
        """
        in_our_thread = await self._replies_in_our_thread(message)
        if not in_our_thread and not message.to_bot:
            return
        if message.typed and is_greeting(message.text):
            message = replace(message, key=f"{message.key}:hello")  # An edit may yet turn it into a question.
        async with self.store.write() as transaction:
            is_new = await self.inbox.add(transaction, message)
            if not is_new or in_our_thread:
                return
            if message.thread and message.at and self.store.now() - message.at > LATE_SECONDS:
                await self.outbox.catch_up_soon(transaction, message.channel, message.thread, message.at)

    async def catch_up(self, job: Job[CatchUpOnThread]) -> None:
        """Take in the replies that came before we knew that their thread was ours."""
        assert self.read_thread
        for message in await self.read_thread(job.payload.channel, job.payload.thread):
            if message.at and message.at > job.payload.since:
                await self.receive(message)

    async def ask_sample(self, actor: Actor, sample_id: str, key: str, channel: str, thread: str | None) -> None:
        """Ask the sample question whose button was pressed. Its id begins with its space's name and a colon."""
        space_name, _, _ = sample_id.rpartition(":")
        space = await self.spaces.open(actor, Action.ASK, space_name)
        sample = next((each for each in await self.samples.of(space) if each.id == sample_id), None)
        if sample is None:
            raise NotFound("That sample question has been changed or removed. Type it to ask it anyway.")
        await self.receive(IncomingMessage(key, actor.id, channel, sample.text, thread, typed=False, space=space.name))

    async def _replies_in_our_thread(self, message: IncomingMessage) -> bool:
        """Whether it is a reply in one of our threads. A very quick reply waits a moment for its parent to be saved."""
        thread = message.parent_thread
        if not thread:
            return False
        if message.at and message.at - float(thread) < RACE_SECONDS:
            for seconds in WAITS_FOR_PARENT:
                if await self._is_our_thread(message, thread):
                    return True
                await asyncio.sleep(seconds)
        return await self._is_our_thread(message, thread)

    async def _is_our_thread(self, message: IncomingMessage, thread: str) -> bool:
        # The first question may still be on its way to becoming a conversation.
        if await self.inbox.has_thread(message.channel, thread):
            return True
        return await self.records.in_thread(message.channel, thread, message.person) is not None

    # Choosing a space

    async def use(self, actor: Actor, channel: str, name: str) -> str:
        """Remember a person's space, and take up their questions that were waiting for it. Returns its exact name."""
        name = await self.choices.remember(actor, channel, name)
        async with self.store.write() as transaction:
            for message in await self.inbox.release_held(transaction, actor.id, channel):
                settled = ChoiceSubject(said=message.key, chosen=name)
                await self.outbox.touch(transaction, choice_key(message.key), subject=settled.stored())
                await self.inbox.route_soon(transaction, message)
        return name

    async def choose(self, actor: Actor, question_key: str, name: str) -> None:
        """Take the space whose button was pressed under a waiting question."""
        if channel := await self._channel_of_waiting(actor, question_key):
            await self.use(actor, channel, name)

    async def offer_others(self, actor: Actor, question_key: str, start: int) -> None:
        """Turn a long choice of spaces to another page."""
        channel = await self._channel_of_waiting(actor, question_key)
        if not channel:
            return
        candidates = await self.choices.candidates(actor, await self.gate.directory.channel(channel))
        names = tuple(space.name for space in candidates)
        subject = ChoiceSubject(said=question_key, spaces=names, start=start if start < len(names) else 0)
        async with self.store.write() as transaction:
            await self.outbox.touch(transaction, choice_key(question_key), subject=subject.stored())

    async def show_choice(self, subject: ChoiceSubject, _: Delivery) -> SpaceChoice:
        return SpaceChoice(subject.said, subject.spaces, subject.chosen, subject.start)

    async def _channel_of_waiting(self, actor: Actor, question_key: str) -> str | None:
        """The channel of a question, if it is still waiting for its asker to choose a space."""
        awaited = await self.inbox.awaited_choice(question_key)
        if awaited is None:
            return None
        if awaited.person != actor.id:
            raise NotAllowed("Only the person who asked can choose. Mention me to ask your own question.")
        return awaited.channel
