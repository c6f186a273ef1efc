"""Which space a question is for."""

from dataclasses import dataclass

from sqlalchemy import select

from core.access import Action, Actor, Channel, Gate
from core.errors import BadInput, NotFound
from core.spaces.dataset import Space
from core.spaces.revisions import Spaces
from core.store.database import Store
from core.store.tables import choices

# One choice covers a person's DMs and every channel that has no space of its own.
ELSEWHERE = ""


@dataclass
class Choices:
    store: Store
    gate: Gate
    spaces: Spaces

    async def candidates(self, actor: Actor, channel: Channel) -> list[Space]:
        """One space when the channel or an earlier choice settles it, else all that the person could mean."""
        allowed, scope = await self._allowed(actor, channel)
        if len(allowed) == 1:
            return allowed
        query = select(choices.c.space).where(choices.c.person == actor.id, choices.c.channel == scope)
        chosen = await self.store.first(query)
        return [space for space in allowed if chosen and space.name == chosen.space] or allowed

    async def for_work(self, actor: Actor, action: Action, channel: str, name: str = "") -> Space:
        """The space that a command is about: the one named, the channel's, or else the person's own."""
        if name:
            return await self.spaces.open(actor, action, name)
        here = await self.gate.directory.channel(channel)
        spaces = await self.spaces.all()
        reviewed = [each for each in spaces if await self.gate.refers_to(each.spec, each.spec.review_channel, here)]
        candidates = reviewed or await self.candidates(actor, here)
        allowed = [space for space in candidates if await self.gate.allows(actor, action, space.spec)]
        if len(allowed) > 1:
            raise BadInput(f"Add the name of a space: {', '.join(space.name for space in allowed)}.")
        return await self.spaces.open(actor, action, (allowed or candidates)[0].name)

    async def remember(self, actor: Actor, channel: str, name: str) -> str:
        allowed, scope = await self._allowed(actor, await self.gate.directory.channel(channel))
        names = [space.name for space in allowed]
        chosen = name if name in names else next((each for each in names if each.lower() == name.lower()), None)
        if chosen is None:
            raise NotFound(f"Name one of the spaces that you can use here: {', '.join(names)}.")
        async with self.store.write() as transaction:
            await transaction.execute(self.store.upsert(choices, person=actor.id, channel=scope, space=chosen))
        return chosen

    async def _allowed(self, actor: Actor, channel: Channel) -> tuple[list[Space], str]:
        spaces = await self.spaces.all()
        if not spaces:
            raise NotFound("No space is set up yet. Whoever runs Askwell can add one with `askwell space apply`.")
        local = [space for space in spaces if await self.gate.serves(space.spec, channel)]
        allowed = [space for space in local or spaces if await self.gate.allows(actor, Action.ASK, space.spec)]
        if not allowed:
            wanted = f"CAN ASK on {' or '.join(space.name for space in local) or 'a space'}"
            raise await self.gate.refusal(actor, f"Asking questions needs {wanted}.", [s.spec for s in local or spaces])
        return allowed, channel.id if local else ELSEWHERE
