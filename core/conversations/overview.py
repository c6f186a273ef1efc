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
    name: str
    description: str
    channels: tuple[str, ...]
    samples: tuple[SampleQuestion, ...]
    role: Role | None = Role.ASK


@dataclass(frozen=True)
class PastConversation:
    answer: int
    space: str
    title: str
    created_at: float
    destination: Destination


@dataclass(frozen=True)
class Overview:
    spaces: tuple[SpaceCard, ...]
    in_dms: str | None
    conversations: tuple[PastConversation, ...]
    page: int
    has_older: bool


@dataclass
class Overviews:
    store: Store
    gate: Gate
    spaces: Spaces
    samples: Samples
    choices: Choices

    async def of(self, actor: Actor, page: int = 0, sampled: slice = slice(None)) -> Overview:
        """Refuses, naming whom to ask, when the person has no space.

        Only the `sampled` spaces get sample questions, since making them runs queries.
        """
        in_dms = await self.choices.candidates(actor, Channel("", dm_with=actor.id))
        allowed = await self.spaces.allowing(actor, Action.ASK)
        samples = {space.name: await self.samples.of(space) for space in allowed[sampled]}
        cards = [
            SpaceCard(
                space.name,
                space.spec.description,
                space.spec.channels,
                samples.get(space.name, ()),
                await self.gate.role(actor, space.spec),
            )
            for space in allowed
        ]
        first = (
            select(func.min(answers.c.id))
            .filter_by(conversation=conversations.c.id)
            .correlate(conversations)
            .scalar_subquery()
        )
        query = (
            select(conversations, first.label("answer"), messages.c.channel, messages.c.thread)
            .join_from(conversations, messages, messages.c.key == message_key_of(first))
            .where(conversations.c.owner == actor.id, conversations.c.space.in_([card.name for card in cards]))
            .where(messages.c.thread.is_not(None))
            .order_by(conversations.c.created_at.desc())
        )
        rows = await self.store.all(query.offset(page * PAGE).limit(PAGE + 1))
        past = [
            PastConversation(r.answer, r.space, r.title, r.created_at, Destination(r.channel, r.thread))
            for r in rows[:PAGE]
        ]
        return Overview(tuple(cards), in_dms[0].name if len(in_dms) == 1 else None, tuple(past), page, len(rows) > PAGE)
