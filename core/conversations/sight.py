"""Whether someone may see an answer: on its own message, or by looking after the space."""

from dataclasses import dataclass

from core.access import Action, Actor, Gate
from core.conversations.records import Answer, Conversation, Records
from core.errors import NotAllowed
from core.jobs.outbox import Outbox, Place
from core.spaces.dataset import Space
from core.spaces.revisions import Spaces


@dataclass(frozen=True)
class Click:
    actor: Actor
    answer: int
    channel: str | None = None  # none in Home


@dataclass(frozen=True)
class Seen:
    answer: Answer
    conversation: Conversation
    space: Space
    place: Place | None  # none for the command line


@dataclass
class Sight:
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    records: Records

    async def on_message(self, click: Click, action: Action = Action.ASK) -> Seen:
        seen = await self.locate(click, action)
        if seen.place is None or seen.place.channel != click.channel:
            raise NotAllowed("These buttons work only on the original answer.")
        await self.gate.require_audience(click.actor, seen.space.spec, seen.place.channel)
        return seen

    async def anywhere(self, click: Click, action: Action = Action.ASK) -> Seen:
        seen = await self.locate(click, action)
        if seen.place and seen.place.channel == click.channel:
            await self.gate.require_audience(click.actor, seen.space.spec, seen.place.channel)
        elif click.actor.id not in (seen.conversation.owner, seen.answer.asker):
            oversight = Action.READ_FEEDBACK if seen.answer.flagged else Action.MONITOR
            await self.gate.require(click.actor, oversight, seen.space.spec)
            if seen.conversation.private:
                raise NotAllowed("That conversation is private, so only its questions can be read.")
        return seen

    async def locate(self, click: Click, action: Action) -> Seen:
        """Checks the role alone. The caller must decide what of the answer may be shown."""
        answer = await self.records.answer(click.answer)
        space = await self.spaces.open(click.actor, action, answer.space)
        conversation = await self.records.conversation(answer.conversation)
        return Seen(answer, conversation, space, await self.outbox.place_of(answer.message_key))
