"""Whether someone may see an answer: on its own message, or by looking after the space."""

from dataclasses import dataclass

from core.access import OPERATOR, Action, Actor, Gate
from core.answers.outcome import Exchange, Outcome, Status
from core.conversations.records import Answer, Conversation, Records
from core.errors import NotAllowed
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
    actor: Actor
    answer: int
    channel: str | None = None  # none in Home


@dataclass(frozen=True)
class OpenedAnswer:
    answer: Answer
    conversation: Conversation
    space: Space
    destination: Destination | None  # none for the command line


@dataclass
class AnswerAccess:
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    records: Records
    results: ResultAccess

    async def require_on_message(self, click: Click, action: Action = Action.ASK) -> OpenedAnswer:
        seen = await self.locate(click, action)
        if seen.destination is None or seen.destination.channel != click.channel:
            raise NotAllowed("These buttons work only on the original answer.")
        await self.gate.require_audience(click.actor, seen.space.spec, seen.destination.channel)
        return seen

    async def require_result_on_message(self, click: Click) -> OpenedAnswer:
        """For a button that shows the answer's result or runs its query again."""
        seen = await self.require_on_message(click)
        await self.results.require(seen.space, seen.answer.provenance)
        return seen

    async def require_read(self, click: Click, action: Action = Action.ASK) -> OpenedAnswer:
        seen = await self.locate(click, action)
        if seen.destination and seen.destination.channel == click.channel:
            await self.gate.require_audience(click.actor, seen.space.spec, seen.destination.channel)
        elif not await self.is_own(click.actor, seen.conversation, seen.answer):
            await self.gate.require(
                click.actor, await self.action_needed_to_read(click.actor, seen.answer), seen.space.spec
            )
            if seen.conversation.private:
                raise NotAllowed("That conversation is private, so only its questions can be read.")
        if not await self.may_see_result(seen.space, seen.answer):
            raise NotAllowed(BEYOND_VISIBILITY)
        if action is Action.TEACH and seen.answer.reads_upload:
            raise NotAllowed(NOT_TEACHABLE)
        return seen

    async def action_needed_to_read(self, actor: Actor, answer: Answer) -> Action:
        """Editors read answers that have feedback, and those in their own channels. The rest is for managers."""
        if answer.flagged or actor == OPERATOR:
            return Action.READ_FEEDBACK
        place = await self.outbox.place_of(answer.message_key)
        is_there = (
            place
            and not self.gate.is_dm(place.channel)
            and actor.id in await self.gate.directory.members(place.channel)
        )
        return Action.READ_FEEDBACK if is_there else Action.MONITOR

    async def may_see_result(self, space: Space, answer: Answer) -> bool:
        return await self.results.allows(space, answer.provenance)

    async def is_own(self, actor: Actor, conversation: Conversation, answer: Answer) -> bool:
        """A colleague's answer in one's thread counts for as long as one can read that thread."""
        if actor.id == answer.asker:
            return True
        if actor.id != conversation.owner or not (place := await self.outbox.place_of(answer.message_key)):
            return False
        directory = self.gate.directory
        return (await directory.channel(place.channel)).public or actor.id in await directory.members(place.channel)

    async def history(self, click: Click, seen: OpenedAnswer) -> tuple[Exchange, ...]:
        """What came before an answer, unless the person may read that answer alone."""
        return await self.earlier(seen.answer, seen.space) if await self.reads_all(click, seen) else ()

    async def earlier(self, answer: Answer, space: Space) -> tuple[Exchange, ...]:
        """What came before an answer, for a prompt. Of an answer that may not be shown, only the question is given."""
        exchanges = []
        for each in await self.records.before(answer):
            outcome = await self.for_prompt(each, space)
            exchanges.append(Exchange(each.question, outcome or Outcome(Status.FAILED)))
        return tuple(exchanges)

    async def for_prompt(self, answer: Answer, space: Space) -> Outcome | None:
        """The answer's outcome, if the model may be reminded of it."""
        if answer.research and not space.spec.share_data_with_model:
            return None  # A report is made of figures.
        return answer.outcome if await self.may_see_result(space, answer) else None

    async def reads_all(self, click: Click, seen: OpenedAnswer) -> bool:
        """Whether someone who may see an answer may also see the rest of its conversation."""
        return (
            (seen.destination is not None and seen.destination.channel == click.channel)
            or click.actor.id == seen.conversation.owner
            or await self.gate.allows(click.actor, Action.MONITOR, seen.space.spec)
        )

    async def reply_destination(self, seen: OpenedAnswer) -> Destination | None:
        """Where the asker can be answered now: their thread, or else their DM, or nowhere."""
        asker, spec = seen.answer.asker, seen.space.spec
        if seen.destination is None or not await self.gate.allows(Actor(asker), Action.ASK, spec):
            return None
        in_thread = await self.gate.may_show(asker, spec, seen.destination.channel)
        return seen.destination if in_thread else Destination(await self.gate.directory.dm(asker))

    async def locate(self, click: Click, action: Action) -> OpenedAnswer:
        """Checks the role alone. The caller must decide what of the answer may be shown."""
        answer = await self.records.answer(click.answer)
        space = await self.spaces.open(click.actor, action, answer.space)
        conversation = await self.records.conversation(answer.conversation)
        return OpenedAnswer(answer, conversation, space, await self.outbox.place_of(answer.message_key))
