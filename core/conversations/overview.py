"""A person's own corner of Askwell: their spaces, and what they have asked."""

from dataclasses import dataclass

from sqlalchemy import func, select

from core.access import Action, Actor, Channel, Gate, Role
from core.conversations.choices import Choices
from core.conversations.records import message_key_of
from core.jobs.outbox import Destination
from core.spaces.revisions import Spaces
from core.spaces.samples import SampleQuestion, Samples
from core.store.database import Store
from core.store.tables import answers, conversations, messages

PAGE = 10


@dataclass(frozen=True)
class SpaceCard:
    """A space, as the Home tab lists it."""

    name: str
    description: str
    channels: tuple[str, ...]
    samples: tuple[SampleQuestion, ...]
    role: Role | None = Role.ASK


@dataclass(frozen=True)
class PastConversation:
    """A link to a conversation that the person started."""

    answer: int  # Its first.
    space: str
    title: str
    created_at: float
    destination: Destination


@dataclass(frozen=True)
class Overview:
    """A person's spaces, and one page of their conversations."""

    spaces: tuple[SpaceCard, ...]
    in_dms: str | None  # The space that answers their DMs, if that is settled.
    conversations: tuple[PastConversation, ...]
    page: int
    has_older: bool


@dataclass
class Overviews:
    """Gathers what a person's Home tab shows."""

    store: Store
    gate: Gate
    spaces: Spaces
    samples: Samples
    choices: Choices

    async def of(self, actor: Actor, page: int = 0, sampled: slice = slice(None)) -> Overview:
        """A person's overview. If they have no space, it raises a refusal that names whom to ask.

        Only the `sampled` spaces get sample questions, since making them runs queries.
        """
        dm_spaces = await self.choices.candidates(actor, Channel("", dm_with=actor.id))
        cards = await self._cards(actor, sampled)
        past = await self._conversations(actor, [card.name for card in cards], page)
        return Overview(
            spaces=cards,
            in_dms=dm_spaces[0].name if len(dm_spaces) == 1 else None,
            conversations=past[:PAGE],
            page=page,
            has_older=len(past) > PAGE,
        )

    async def _cards(self, actor: Actor, sampled: slice) -> tuple[SpaceCard, ...]:
        allowed = await self.spaces.allowing(actor, Action.ASK)
        samples = {space.name: await self.samples.of(space) for space in allowed[sampled]}
        cards = []
        for space in allowed:
            spec = space.spec
            role = await self.gate.role(actor, spec)
            cards.append(SpaceCard(space.name, spec.description, spec.channels, samples.get(space.name, ()), role))
        return tuple(cards)

    async def _conversations(self, actor: Actor, spaces: list[str], page: int) -> tuple[PastConversation, ...]:
        """A page of the person's conversations in Slack, the newest first, and one more if there is one."""
        first_answer = (
            select(func.min(answers.c.id))
            .filter_by(conversation=conversations.c.id)
            .correlate(conversations)
            .scalar_subquery()
        )
        query = (
            select(conversations, first_answer.label("answer"), messages.c.channel, messages.c.thread)
            .join_from(conversations, messages, messages.c.key == message_key_of(first_answer))
            .where(conversations.c.owner == actor.id, conversations.c.space.in_(spaces))
            .where(messages.c.thread.is_not(None))
            .order_by(conversations.c.created_at.desc())
        )
        rows = await self.store.all(query.offset(page * PAGE).limit(PAGE + 1))
        return tuple(
            PastConversation(row.answer, row.space, row.title, row.created_at, Destination(row.channel, row.thread))
            for row in rows
        )
