"""What people say in Slack: saved first, then sent to the right space, conversation and place."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from pydantic import TypeAdapter
from sqlalchemy import bindparam, delete, select, update

from core.access import Action, Actor, Channel, Gate
from core.answers.outcome import Status
from core.conversations.attachments import Attachments, data_files
from core.conversations.choices import Choices
from core.conversations.inbox import IncomingMessage, first_dm_key
from core.conversations.payloads import Task
from core.conversations.question_queue import QuestionQueue
from core.conversations.records import AnswerOrigin, Conversation, Records
from core.conversations.utterances import SHARED, is_greeting, is_stop, is_thanks, tidy_question
from core.conversations.welcome import Welcome
from core.errors import AskwellError, NotAllowed, NotFound, Unavailable
from core.jobs.outbox import CatchUpOnThread, Delivery, Destination, Notice, Outbox
from core.jobs.payloads import JobPayload, MessageSubject
from core.jobs.queue import Job, Later, Queue
from core.spaces.dataset import Space
from core.spaces.revisions import Spaces
from core.spaces.samples import Samples
from core.store.database import Store, Transaction
from core.store.tables import conversations, inbox

# About a minute of trying to learn from Slack who is asking.
MOST_ATTEMPTS = 8
# Messages sent moments apart can reach two replicas, and be saved in either order.
RACE_SECONDS = 6  # Slack's wait for an ack, and for that of its first retry
PARENT_WAITS = (0.05, 0.15, 0.3, 0.5, 0.5)
SIBLING_WAIT = 0.3
# When a thread's first message for us comes later than a reply waits for it, that reply was passed over.
LATE_SECONDS = sum(PARENT_WAITS)

_THIS = inbox.c.key == bindparam("said_key")
_LOAD = select(inbox).where(_THIS)
_CLOSE = update(inbox).where(_THIS).values(said=None)
_HEARD = select(inbox.c.key).where(inbox.c.channel == bindparam("channel"), inbox.c.thread == bindparam("thread"))


_INCOMING = TypeAdapter(IncomingMessage)


@dataclass(frozen=True)
class SpaceChoice:
    question_key: str
    spaces: tuple[str, ...]
    chosen: str | None
    start: int = 0  # of the spaces on show, when they are too many to show at once


# Gives what people have said in a channel's thread.
ThreadReader = Callable[[str, str], Awaitable[list[IncomingMessage]]]


class RouteMessage(JobPayload):
    """Decide what to do with a saved message."""

    kind = "route"
    key: str


class WelcomeSubject(MessageSubject):
    """The greeting that introduces a space."""

    kind = "welcome"
    space: str


class ChoiceSubject(MessageSubject):
    """The buttons that ask which space a question is for."""

    kind = "choice"
    said: str  # The key of the question.
    spaces: tuple[str, ...] = ()
    start: int = 0
    chosen: str | None = None


@dataclass
class Intake:
    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    samples: Samples
    choices: Choices
    records: Records
    question_queue: QuestionQueue
    attachments: Attachments
    # Takes a message that answers a person's question, rather than asks one, and says whether it did.
    relay: Callable[[IncomingMessage, Conversation], Awaitable[bool]]
    read_thread: ThreadReader | None

    def __post_init__(self) -> None:
        self._add = self.store.insert(inbox).on_conflict_do_nothing().returning(inbox.c.key)

    async def receive(self, said: IncomingMessage) -> None:
        """Touches only our own database, so that Slack's acknowledgement never waits on Slack."""
        follows_ours = await self._follows_ours(said)
        if not follows_ours and not said.to_bot:
            return
        if said.typed and is_greeting(said.text):
            said = replace(said, key=f"{said.key}:hello")  # An edit may yet turn it into a question.
        row = {
            "key": said.key,
            "channel": said.channel,
            "thread": said.thread,
            "said": _INCOMING.dump_python(said, mode="json"),
        }
        async with self.store.write() as transaction:
            if (await transaction.execute(self._add, **row, created_at=self.store.now())).first():
                await self._route_soon(transaction, said)
                if not follows_ours and said.thread and said.at and self.store.now() - said.at > LATE_SECONDS:
                    await self.outbox.catch_up_soon(transaction, said.channel, said.thread, said.at)

    async def catch_up(self, job: Job[CatchUpOnThread]) -> None:
        assert self.read_thread
        for said in await self.read_thread(job.payload.channel, job.payload.thread):
            if said.at and said.at > job.payload.since:
                await self.receive(said)

    async def ask_sample(self, actor: Actor, sample_id: str, key: str, channel: str, thread: str | None) -> None:
        space = await self.spaces.open(actor, Action.ASK, sample_id.rpartition(":")[0])
        sample = next((each for each in await self.samples.of(space) if each.id == sample_id), None)
        if sample is None:
            raise NotFound("That sample question has been changed or removed. Type it to ask it anyway.")
        await self.receive(IncomingMessage(key, actor.id, channel, sample.text, thread, typed=False, space=space.name))

    async def choose(self, actor: Actor, said_key: str, name: str) -> None:
        if channel := await self._awaiting_choice(actor, said_key):
            await self.use(actor, channel, name)

    async def offer_others(self, actor: Actor, said_key: str, start: int) -> None:
        """Turn a long choice of spaces to another page."""
        if channel := await self._awaiting_choice(actor, said_key):
            candidates = await self.choices.candidates(actor, await self.gate.directory.channel(channel))
            names = [space.name for space in candidates]
            subject = ChoiceSubject(said=said_key, spaces=tuple(names), start=start if start < len(names) else 0)
            async with self.store.write() as transaction:
                await self.outbox.touch(transaction, f"choice:{said_key}", subject=subject.stored())

    async def _awaiting_choice(self, actor: Actor, said_key: str) -> str | None:
        """The channel of a question, if it is still waiting for its asker to choose a space."""
        row = await self.store.first(_LOAD, said_key=said_key)
        if row is None or row.chooser is None:
            return None
        if row.chooser != actor.id:
            raise NotAllowed("Only the person who asked can choose. Mention me to ask your own question.")
        return str(row.channel)

    async def use(self, actor: Actor, channel: str, name: str) -> str:
        """Remember a person's space, and take up their questions that were waiting for it."""
        name = await self.choices.remember(actor, channel, name)
        waiting = (
            update(inbox).filter_by(chooser=actor.id, channel=channel).values(chooser=None).returning(inbox.c.said)
        )
        async with self.store.write() as transaction:
            for fields in (await transaction.execute(waiting)).scalars().all():
                said = _INCOMING.validate_python(fields)
                await self.outbox.touch(
                    transaction, f"choice:{said.key}", subject=ChoiceSubject(said=said.key, chosen=name).stored()
                )
                await self._route_soon(transaction, said)
        return name

    async def route(self, job: Job[RouteMessage]) -> None:
        row = await self.store.first(_LOAD, said_key=job.payload.key)
        if row is None or row.said is None or row.chooser:
            return
        said = _INCOMING.validate_python(row.said)
        try:
            await self._route(said, await self.gate.directory.channel(said.channel))
        except Exception as error:
            may_pass = isinstance(error, Unavailable) or not isinstance(error, AskwellError)
            if isinstance(error, Later) or (may_pass and job.attempt < MOST_ATTEMPTS):
                raise
            place = Destination(said.channel, said.thread if said.in_thread else None, said.person)
            if not may_pass:
                place = await self._aside(said, await self.gate.directory.channel(said.channel))
            async with self._closing(said) as transaction:
                await self.outbox.tell(transaction, f"notice:{said.key}", place, Notice.of(error))

    async def show_welcome(self, subject: WelcomeSubject, _: Delivery) -> Welcome:
        space = await self.spaces.get(subject.space)
        return Welcome(space.name, space.spec.description, await self.samples.of(space))

    async def show_choice(self, subject: ChoiceSubject, _: Delivery) -> SpaceChoice:
        return SpaceChoice(subject.said, subject.spaces, subject.chosen, subject.start)

    async def _route(self, said: IncomingMessage, channel: Channel) -> None:
        actor, conversation = Actor(said.person), None
        if said.in_thread and said.thread:
            conversation = await self.records.in_thread(said.channel, said.thread, said.person)
            conversation = conversation or (await self._moved(said) if said.to_bot else None)
        if conversation is None and await self._names_awaited_space(said):
            await self.use(actor, said.channel, said.text)
            return await self._drop(said)
        if (
            conversation
            and is_stop(said.text)
            and await self.question_queue.stop_questions_of(said.person, conversation)
        ):
            return await self._drop(said)
        # Only a data file is reason enough to speak unasked, but a question about any other deserves a refusal.
        files = await self.attachments.named(said.files)
        files = files if said.to_bot else data_files(files)
        if conversation and not said.to_others and not files and await self.relay(said, conversation):
            return await self._drop(said)
        awaited = conversation is not None and await self._awaits_reply(conversation, said.person)
        mine = conversation is not None and conversation.owner == said.person
        if not said.to_bot and (not (mine or awaited) or said.to_others or (is_greeting(said.text) and not files)):
            return await self._overhear(said, conversation)
        if said.typed and is_thanks(said.text) and not awaited and not files:
            return await self._drop(said)

        if name := conversation.space if conversation else said.space:
            candidates = [await self.spaces.open(actor, Action.ASK, name)]
        else:
            candidates = await self.choices.candidates(actor, channel)
        here = all([await self.gate.may_show(actor.id, space.spec, channel.id) for space in candidates])
        place = (
            Destination(said.channel, said.thread) if here else Destination(await self.gate.directory.dm(said.person))
        )
        if not here and channel.joined and said.typed:
            aside, why = await self._aside(said, channel), await self._why_by_dm(candidates[0], channel)
            async with self.store.write() as transaction:
                await self.outbox.tell(transaction, f"moved:{said.key}", aside, why)
        if len(candidates) > 1:
            return await self._offer_choice(said, place, candidates)
        may_have_missed = conversation is None or conversation.crowded or not here
        if may_have_missed and not files and said.to_bot and said.in_thread and said.thread:
            files = await self.attachments.earlier(said.channel, said.thread, said.at)
        said = replace(said, files=files)
        # Taken to a DM, a colleague's question must not become part of the owner's conversation.
        return await self._begin(said, channel, place, candidates[0], conversation if here or mine else None, awaited)

    async def _awaits_reply(self, conversation: Conversation, person: str) -> bool:
        """Whether the last answer was a question back to this person."""
        latest = await self.records.latest_answer(conversation.id)
        return latest is not None and latest.outcome.status is Status.CLARIFY and latest.asker == person

    async def _offer_choice(self, said: IncomingMessage, place: Destination, candidates: list[Space]) -> None:
        subject = ChoiceSubject(said=said.key, spaces=tuple(each.name for each in candidates))
        async with self.store.write() as transaction:
            await transaction.execute(update(inbox).where(_THIS), said_key=said.key, chooser=said.person)
            await self.outbox.add(transaction, f"choice:{said.key}", place, subject)

    async def _begin(
        self,
        said: IncomingMessage,
        channel: Channel,
        place: Destination,
        space: Space,
        conversation: Conversation | None,
        awaited: bool,
    ) -> None:
        asks_nothing = is_greeting(said.text) or (said.files and is_thanks(said.text) and not awaited)
        question, here = "" if asks_nothing else tidy_question(said.text), place.channel == said.channel
        async with self._closing(said) as transaction:
            if conversation is None:
                conversation = await self.records.start_conversation(
                    transaction, space, said.person, question or SHARED * bool(said.files)
                )
            elif question and ((untitled := conversation.title in ("", SHARED)) or conversation.crowded):
                title = question if untitled else conversation.title
                await self.records.update_conversation(transaction, conversation.id, crowded=False, title=title)
            if not here:
                await transaction.execute(update(inbox).where(_THIS), said_key=said.key, moved_to=conversation.id)
            first_dm = bool(channel.dm_with) and await self._is_first_dm(transaction, said)
            reading = await self._read_files(transaction, said, place, conversation)
            if question:
                overheard = not said.to_bot and not awaited
                interrupts, offer_samples = overheard and conversation.crowded, first_dm and said.typed
                task = Task(
                    overheard=overheard,
                    interrupts=interrupts,
                    offer_samples=offer_samples,
                    research=said.research,
                    after=reading,
                )
                repeat = not (here and said.typed)
                await self.question_queue.submit(
                    transaction, conversation, Actor(said.person), question, place, task, repeat_question=repeat
                )
            elif reading is None:
                key, about = f"welcome:{said.key}", WelcomeSubject(space=space.name)
                await self.outbox.add(transaction, key, place, about, conversation=conversation.id)

    async def _read_files(
        self, transaction: Transaction, said: IncomingMessage, place: Destination, conversation: Conversation
    ) -> int | None:
        """The answer that will say what was read. It shares the conversation's lane, so later questions wait for it."""
        if not (files := await self.attachments.take_new(transaction, conversation.id, said.files)):
            return None
        actor, task = Actor(said.person), Task(files=tuple(files))
        return await self.question_queue.submit(
            transaction, conversation, actor, SHARED, place, task, origin=AnswerOrigin.FILE
        )

    async def _moved(self, said: IncomingMessage) -> Conversation | None:
        """The person's conversation that began in this thread and went on by DM."""
        query = select(conversations).join(inbox, inbox.c.moved_to == conversations.c.id)
        query = query.where(inbox.c.channel == said.channel, inbox.c.thread == said.thread)
        row = await self.store.first(query.where(conversations.c.owner == said.person))
        return Conversation(*row) if row else None

    async def _names_awaited_space(self, said: IncomingMessage) -> bool:
        if " " in said.text or not await self.store.first(
            select(inbox.c.key).filter_by(chooser=said.person, channel=said.channel)
        ):
            return False
        return said.text.lower() in [space.name.lower() for space in await self.spaces.all()]

    async def _drop(self, said: IncomingMessage) -> None:
        async with self._closing(said):
            pass

    async def _overhear(self, said: IncomingMessage, conversation: Conversation | None) -> None:
        """People talking to each other. None of it is kept, so an edit that adds a mention is heard afresh."""
        async with self.store.write() as transaction:
            await transaction.execute(delete(inbox).where(_THIS), said_key=said.key)
            if conversation:
                await self.records.update_conversation(transaction, conversation.id, crowded=True)

    async def _follows_ours(self, said: IncomingMessage) -> bool:
        """A reply on the heels of its thread's first message waits a moment for that to be saved."""
        if not said.in_thread or not said.thread:
            return False
        for seconds in PARENT_WAITS if said.at and said.at - float(said.thread) < RACE_SECONDS else ():
            if await self._is_our_thread(said, said.thread):
                return True
            await asyncio.sleep(seconds)
        return await self._is_our_thread(said, said.thread)

    async def _is_our_thread(self, said: IncomingMessage, thread: str) -> bool:
        # The first question may still be on its way to becoming a conversation.
        heard = await self.store.first(_HEARD.limit(1), channel=said.channel, thread=thread)
        return bool(heard or await self.records.in_thread(said.channel, thread, said.person))

    async def _is_first_dm(self, transaction: Transaction, said: IncomingMessage) -> bool:
        key = first_dm_key(said.person)
        added = await transaction.execute(self._add, key=key, channel=said.channel, created_at=self.store.now())
        return added.first() is not None

    async def _aside(self, said: IncomingMessage, channel: Channel) -> Destination:
        """Where only the speaker will read it. Slack hides such a message in a thread that has no replies."""
        if channel.dm_with == said.person:
            return Destination(said.channel, said.thread)
        if channel.joined:
            return Destination(said.channel, said.thread if said.in_thread else None, said.person)
        return Destination(await self.gate.directory.dm(said.person))

    async def _why_by_dm(self, space: Space, channel: Channel) -> Notice:
        if not await self.gate.serves(space.spec, channel):
            reason = "Data is not shown in this channel"
        elif channel.external and not space.spec.allow_shared_channels:
            reason = "This channel is shared with another company"
        else:
            reason = "The answer depends on who is asking"
        return Notice(f"{reason}, so I am replying by direct message.")

    async def _route_soon(self, transaction: Transaction, said: IncomingMessage) -> None:
        lane, position = f"{said.channel}:{said.thread or said.key}", said.at or self.store.now()
        delay = SIBLING_WAIT if said.in_thread and not self.store.is_sqlite else 0
        await self.queue.add(transaction, RouteMessage(key=said.key), lane=lane, position=position, delay=delay)

    @asynccontextmanager
    async def _closing(self, said: IncomingMessage) -> AsyncIterator[Transaction]:
        async with self.store.write() as transaction:
            await transaction.execute(_CLOSE, said_key=said.key)
            yield transaction
