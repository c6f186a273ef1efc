"""The job that decides what a saved message is, and in which space, conversation and channel to answer it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from core.access import Action, Actor, Channel, Gate
from core.answers.outcome import Status
from core.conversations.attachments import Attachment, Attachments, data_files
from core.conversations.choices import Choices
from core.conversations.dispatching import MessageDispatcher, Route
from core.conversations.inbox import Inbox, IncomingMessage, RouteMessage
from core.conversations.intake import ChoiceSubject, Intake, choice_key
from core.conversations.question_queue import QuestionQueue
from core.conversations.records import Conversation, Records
from core.conversations.utterances import is_greeting, is_stop, is_thanks
from core.errors import AskwellError, Unavailable
from core.jobs.outbox import Destination, Notice, Outbox
from core.jobs.queue import Job, Later
from core.spaces.dataset import Space
from core.spaces.revisions import Spaces
from core.store.database import Store

# About a minute of trying to learn from Slack who is asking.
MOST_ATTEMPTS = 8


@dataclass
class Router:
    """Sorts messages into commands, replies to a reviewer, talk among colleagues, thanks and questions."""

    store: Store
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    choices: Choices
    records: Records
    inbox: Inbox
    intake: Intake
    question_queue: QuestionQueue
    attachments: Attachments
    dispatcher: MessageDispatcher
    # Passes a message on if it answers a reviewer's question, and says whether it did.
    relay_to_reviewer: Callable[[IncomingMessage, Conversation], Awaitable[bool]]

    async def run(self, job: Job[RouteMessage]) -> None:
        """Route one message. If that fails, its sender alone is told why."""
        message = await self.inbox.to_route(job.payload.key)
        if message is None:
            return
        try:
            await self._route(message, await self.gate.directory.channel(message.channel))
        except Later:
            raise
        except Exception as error:
            if _may_pass(error) and job.attempt < MOST_ATTEMPTS:
                raise
            await self._report_failure_privately(message, error)

    async def _route(self, message: IncomingMessage, channel: Channel) -> None:
        conversation = await self._conversation_of(message)
        if await self._obey_if_command(message, conversation):
            await self._mark_routed(message)
            return

        message = replace(message, files=await self._files_of(message))
        if await self._relay_if_for_reviewer(message, conversation):
            await self._mark_routed(message)
            return

        is_awaited = await self._awaits_reply(conversation, message.person)
        if _is_for_colleagues(message, conversation, is_awaited):
            await self._ignore(message, conversation)
        elif message.typed and is_thanks(message.text) and not is_awaited and not message.files:
            await self._mark_routed(message)
        else:
            await self._route_question(message, channel, conversation, is_awaited)

    async def _route_question(
        self, message: IncomingMessage, channel: Channel, conversation: Conversation | None, is_awaited: bool
    ) -> None:
        """Settle the space and the destination of a message that is to be answered."""
        spaces = await self._possible_spaces(message, channel, conversation)
        may_show_here = all([await self.gate.may_show(message.person, space.spec, channel.id) for space in spaces])
        if may_show_here:
            destination = Destination(message.channel, message.thread)
        else:
            destination = Destination(await self.gate.directory.dm(message.person))
            await self._say_why_by_dm(message, channel, spaces[0])
        if len(spaces) > 1:
            await self._ask_which_space(message, destination, spaces)
            return

        may_have_missed_files = conversation is None or conversation.crowded or not may_show_here
        if may_have_missed_files and not message.files and message.to_bot and message.parent_thread:
            files = await self.attachments.shared_earlier(message.channel, message.parent_thread, message.at)
            message = replace(message, files=files)
        if not may_show_here and not _is_owner(message.person, conversation):
            # Taken to a DM, a colleague's question must not become part of the owner's conversation.
            conversation = None
        await self.dispatcher.dispatch(message, Route(spaces[0], conversation, channel, destination, is_awaited))

    # What the message is

    async def _conversation_of(self, message: IncomingMessage) -> Conversation | None:
        if not message.parent_thread:
            return None
        conversation = await self.records.in_thread(message.channel, message.parent_thread, message.person)
        if conversation is None and message.to_bot:
            return await self.inbox.moved_conversation(message)
        return conversation

    async def _obey_if_command(self, message: IncomingMessage, conversation: Conversation | None) -> bool:
        """Act on "stop", or on a space's name that was typed rather than clicked. Returns whether it was either."""
        if conversation:
            return is_stop(message.text) and await self.question_queue.stop_questions_of(message.person, conversation)
        if not await self._names_awaited_space(message):
            return False
        await self.intake.use(Actor(message.person), message.channel, message.text)
        return True

    async def _names_awaited_space(self, message: IncomingMessage) -> bool:
        if " " in message.text or not await self.inbox.awaits_choice_from(message.person, message.channel):
            return False
        return any(space.name.lower() == message.text.lower() for space in await self.spaces.all())

    async def _files_of(self, message: IncomingMessage) -> list[Attachment]:
        files = await self.attachments.with_names(message.files)
        # Only a data file is reason enough to speak unasked, but a question about any other deserves a refusal.
        return files if message.to_bot else data_files(files)

    async def _relay_if_for_reviewer(self, message: IncomingMessage, conversation: Conversation | None) -> bool:
        if conversation is None or message.to_others or message.files:
            return False
        return await self.relay_to_reviewer(message, conversation)

    async def _awaits_reply(self, conversation: Conversation | None, person: str) -> bool:
        """Whether the last answer was a question back to this person."""
        if conversation is None:
            return False
        latest = await self.records.latest_answer(conversation.id)
        return latest is not None and latest.outcome.status is Status.CLARIFY and latest.asker == person

    async def _possible_spaces(
        self, message: IncomingMessage, channel: Channel, conversation: Conversation | None
    ) -> list[Space]:
        actor = Actor(message.person)
        name = conversation.space if conversation else message.space
        if name:
            return [await self.spaces.open(actor, Action.ASK, name)]
        return await self.choices.candidates(actor, channel)

    # What is done with it, other than answering

    async def _mark_routed(self, message: IncomingMessage) -> None:
        async with self.store.write() as transaction:
            await self.inbox.mark_routed(transaction, message)

    async def _ignore(self, message: IncomingMessage, conversation: Conversation | None) -> None:
        """Keep nothing of what colleagues say to each other, so that an edit that adds a mention is heard afresh."""
        async with self.store.write() as transaction:
            await self.inbox.forget(transaction, message)
            if conversation:
                await self.records.update_conversation(transaction, conversation.id, crowded=True)

    async def _ask_which_space(self, message: IncomingMessage, destination: Destination, spaces: list[Space]) -> None:
        subject = ChoiceSubject(said=message.key, spaces=tuple(space.name for space in spaces))
        async with self.store.write() as transaction:
            await self.inbox.hold_for_choice(transaction, message)
            await self.outbox.add(transaction, choice_key(message.key), destination, subject)

    async def _say_why_by_dm(self, message: IncomingMessage, channel: Channel, space: Space) -> None:
        """Tell someone who typed a question in a channel why its answer will not come there."""
        if not channel.joined or not message.typed:
            return
        destination = await self._private_destination(message, channel)
        if not await self.gate.serves(space.spec, channel):
            reason = "Data is not shown in this channel"
        elif channel.external and not space.spec.allow_shared_channels:
            reason = "This channel is shared with another company"
        else:
            reason = "The answer depends on who is asking"
        notice = Notice(f"{reason}, so I am replying by direct message.")
        async with self.store.write() as transaction:
            await self.outbox.tell(transaction, f"moved:{message.key}", destination, notice)

    async def _report_failure_privately(self, message: IncomingMessage, error: Exception) -> None:
        if _may_pass(error):
            destination = _for_sender_only(message)  # Slack may be what fails, so it is not asked about the channel.
        else:
            destination = await self._private_destination(message, await self.gate.directory.channel(message.channel))
        async with self.store.write() as transaction:
            await self.inbox.mark_routed(transaction, message)
            await self.outbox.tell(transaction, f"notice:{message.key}", destination, Notice.of(error))

    async def _private_destination(self, message: IncomingMessage, channel: Channel) -> Destination:
        """Where only the sender will read a reply."""
        if channel.dm_with == message.person:
            return Destination(message.channel, message.thread)
        if channel.joined:
            return _for_sender_only(message)
        return Destination(await self.gate.directory.dm(message.person))


def _is_for_colleagues(message: IncomingMessage, conversation: Conversation | None, is_awaited: bool) -> bool:
    """Whether a message is not for the bot.

    Without a mention, the bot listens only to the conversation's owner, and to someone whom it has just asked back.
    """
    if message.to_bot:
        return False
    if not is_awaited and not _is_owner(message.person, conversation):
        return True
    return message.to_others or (is_greeting(message.text) and not message.files)


def _is_owner(person: str, conversation: Conversation | None) -> bool:
    return conversation is not None and conversation.owner == person


def _for_sender_only(message: IncomingMessage) -> Destination:
    # Slack would hide such a message in a thread that has no replies yet.
    return Destination(message.channel, message.parent_thread, only_for=message.person)


def _may_pass(error: Exception) -> bool:
    """Whether trying again might help: it is an outage, or something unexpected."""
    return isinstance(error, Unavailable) or not isinstance(error, AskwellError)
