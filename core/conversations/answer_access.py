"""Whether someone may see an answer: on its own message, or by looking after the space."""

from dataclasses import dataclass

from core.access import OPERATOR, Action, Actor, Gate
from core.answers.outcome import Exchange, Outcome, Status
from core.conversations.records import Answer, Conversation, Records
from core.errors import Conflict, NotAllowed
from core.jobs.outbox import Destination, Outbox
from core.spaces.dataset import Space
from core.spaces.provenance import ResultAccess
from core.spaces.revisions import Spaces

BEYOND_VISIBILITY = "That answer may hold rows or columns that you may not see, so only its question can be read."
NOT_TEACHABLE = (
    "This uses a file that belongs to its conversation alone, so it cannot become an instruction or a benchmark. "
    "A manager can add the file to the space's data."
)


@dataclass(frozen=True)
class Click:
    """Someone has pressed a button that belongs to an answer."""

    actor: Actor
    answer: int
    channel: str | None = None  # None in the Home tab.
    saw: str | None = None  # The stamp of the answer that they were looking at, if menus can change that one.


@dataclass(frozen=True)
class OpenedAnswer:
    """An answer with its conversation, and its space as the person who clicked may see it."""

    answer: Answer
    conversation: Conversation
    space: Space
    destination: Destination | None  # Where its message is. None if it was asked outside Slack.

    def is_posted_in(self, channel: str | None) -> bool:
        return self.destination is not None and self.destination.channel == channel


@dataclass
class AnswerAccess:
    """Opens answers for people. Each `require_` method raises NotAllowed if the person may not go on."""

    outbox: Outbox
    gate: Gate
    spaces: Spaces
    records: Records
    results: ResultAccess

    # Opening an answer

    async def locate(self, click: Click, action: Action) -> OpenedAnswer:
        """Load an answer, checking the person's role alone. The caller must decide what of it may be shown."""
        answer = await self.records.answer(click.answer)
        space = await self.spaces.open(click.actor, action, answer.space)
        if click.saw and click.saw.startswith(f"{answer.id}:") and click.saw != answer.stamp:
            raise Conflict("That answer has just been changed with its menus. Look at it again first.")
        conversation = await self.records.conversation(answer.conversation)
        destination = await self.outbox.destination_of(answer.message_key)
        return OpenedAnswer(answer, conversation, space, destination)

    async def require_on_message(self, click: Click, action: Action = Action.ASK) -> OpenedAnswer:
        """Open an answer for a button on its own message, in a channel that may still show the space's data."""
        opened = await self.locate(click, action)
        if click.channel is None or not opened.is_posted_in(click.channel):
            raise NotAllowed("These buttons work only on the original answer.")
        await self.gate.require_audience(click.actor, opened.space.spec, click.channel)
        return opened

    async def require_result_on_message(self, click: Click) -> OpenedAnswer:
        """Open an answer for a button that shows its result or runs its query again, such as Download CSV."""
        opened = await self.require_on_message(click)
        await self.results.require(opened.space, opened.answer.provenance)
        return opened

    async def require_read(self, click: Click, action: Action = Action.ASK) -> OpenedAnswer:
        """Open an answer from anywhere: its own message, a review card or the Home tab."""
        opened = await self.locate(click, action)
        if click.channel is not None and opened.is_posted_in(click.channel):
            await self.gate.require_audience(click.actor, opened.space.spec, click.channel)
        elif not await self.is_own(click.actor, opened.conversation, opened.answer):
            await self._require_reading_others(click.actor, opened)
        if not await self.may_see_result(opened.space, opened.answer):
            raise NotAllowed(BEYOND_VISIBILITY)
        if action is Action.TEACH and opened.answer.reads_upload:
            raise NotAllowed(NOT_TEACHABLE)
        return opened

    async def _require_reading_others(self, actor: Actor, opened: OpenedAnswer) -> None:
        needed = await self.action_needed_to_read(actor, opened.answer)
        await self.gate.require(actor, needed, opened.space.spec)
        if opened.conversation.private:
            raise NotAllowed("That conversation is private, so only its questions can be read.")

    # The rules behind that

    async def action_needed_to_read(self, actor: Actor, answer: Answer) -> Action:
        """The right that it takes to read someone else's answer.

        Editors read answers that have feedback, and those in their own channels. The rest is for managers.
        """
        if answer.flagged or actor == OPERATOR:
            return Action.READ_FEEDBACK
        destination = await self.outbox.destination_of(answer.message_key)
        if destination is None or self.gate.is_dm(destination.channel):
            return Action.MONITOR
        if actor.id in await self.gate.directory.members(destination.channel):
            return Action.READ_FEEDBACK
        return Action.MONITOR

    async def may_see_result(self, space: Space, answer: Answer) -> bool:
        """Whether the person for whom `space` was opened could read today all that the answer read."""
        return await self.results.allows(space, answer.provenance)

    async def is_own(self, actor: Actor, conversation: Conversation, answer: Answer) -> bool:
        """Whether the person asked it, or started its conversation and can still read the thread that it is in."""
        if actor.id == answer.asker:
            return True
        if actor.id != conversation.owner:
            return False
        destination = await self.outbox.destination_of(answer.message_key)
        if destination is None:
            return False
        channel = await self.gate.directory.channel(destination.channel)
        return channel.public or actor.id in await self.gate.directory.members(destination.channel)

    async def may_read_conversation(self, click: Click, opened: OpenedAnswer) -> bool:
        """Whether someone who may see an answer may also see the rest of its conversation."""
        if opened.is_posted_in(click.channel) or click.actor.id == opened.conversation.owner:
            return True
        return await self.gate.allows(click.actor, Action.MONITOR, opened.space.spec)

    async def reply_destination(self, opened: OpenedAnswer) -> Destination | None:
        """Where the asker can be answered now: their thread, or else their DM, or nowhere."""
        asker = opened.answer.asker
        spec = opened.space.spec
        if opened.destination is None or not await self.gate.allows(Actor(asker), Action.ASK, spec):
            return None
        if await self.gate.may_show(asker, spec, opened.destination.channel):
            return opened.destination
        return Destination(await self.gate.directory.dm(asker))

    # What a model may be reminded of

    async def history(self, click: Click, opened: OpenedAnswer) -> tuple[Exchange, ...]:
        """What came before an answer, or nothing if the person may read that answer alone."""
        if not await self.may_read_conversation(click, opened):
            return ()
        return await self.exchanges_before(opened.answer, opened.space)

    async def exchanges_before(self, answer: Answer, space: Space) -> tuple[Exchange, ...]:
        """What came before an answer, for a prompt. Of an answer that may not be shown, only the question is given."""
        exchanges = []
        for earlier in await self.records.answers_before(answer):
            outcome = await self.outcome_for_prompt(earlier, space)
            exchanges.append(Exchange(earlier.question, outcome or Outcome(Status.FAILED)))
        return tuple(exchanges)

    async def outcome_for_prompt(self, answer: Answer, space: Space) -> Outcome | None:
        """The answer's outcome, if the model may be reminded of it."""
        if await self.holds_data_kept_from_model(answer, space):
            return None
        if not await self.may_see_result(space, answer):
            return None
        return answer.outcome

    async def holds_data_kept_from_model(self, answer: Answer, space: Space) -> bool:
        """Whether the space shows the model no data, and this answer's SQL or words may quote some.

        A model that was shown stored values may have written `WHERE name = 'Alpha Mills'`, or asked back about it.
        """
        if space.spec.share_data_with_model:
            return False
        if answer.research:
            return True  # A report is made of figures.
        return await self.spaces.has_shared_data(space.name, since=await self.records.first_asked_at(answer))
