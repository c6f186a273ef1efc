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


@dataclass(frozen=True)
class _UsableSpaces:
    """The spaces that a person may ask in a channel."""

    spaces: list[Space]
    scope: str  # What their choice is remembered under: the channel's id, or ELSEWHERE.


@dataclass
class Choices:
    """Works out which space a person means, and remembers it when they have had to choose."""

    store: Store
    gate: Gate
    spaces: Spaces

    async def candidates(self, actor: Actor, channel: Channel) -> list[Space]:
        """One space when the channel or an earlier choice settles it, else all that the person could mean."""
        usable = await self._usable(actor, channel)
        if len(usable.spaces) == 1:
            return usable.spaces
        query = select(choices.c.space).where(choices.c.person == actor.id, choices.c.channel == usable.scope)
        choice = await self.store.first(query)
        for space in usable.spaces:
            if choice and space.name == choice.space:
                return [space]
        return usable.spaces

    async def for_work(self, actor: Actor, action: Action, channel: str, name: str = "") -> Space:
        """The space that a command is about: the one named, the channel's, or else the person's own."""
        if name:
            return await self.spaces.open(actor, action, name)
        here = await self.gate.directory.channel(channel)
        candidates = await self._reviewed_in(here) or await self.candidates(actor, here)
        allowed = await self._allowing(actor, action, candidates)
        if len(allowed) > 1:
            raise BadInput(f"Add the name of a space: {', '.join(space.name for space in allowed)}.")
        # If none is allowed, opening one raises the refusal.
        space = allowed[0] if allowed else candidates[0]
        return await self.spaces.open(actor, action, space.name)

    async def remember(self, actor: Actor, channel: str, name: str) -> str:
        """Store a person's choice of a space. Returns its name as the space spells it."""
        usable = await self._usable(actor, await self.gate.directory.channel(channel))
        names = [space.name for space in usable.spaces]
        chosen = _find_name(name, names)
        if chosen is None:
            raise NotFound(f"Name one of the spaces that you can use here: {', '.join(names)}.")
        async with self.store.write() as transaction:
            await transaction.execute(self.store.upsert(choices, person=actor.id, channel=usable.scope, space=chosen))
        return chosen

    async def _usable(self, actor: Actor, channel: Channel) -> _UsableSpaces:
        """Of the channel's own spaces, or of all if it has none, those that the person may ask. Raises if none."""
        everywhere = await self.spaces.all()
        if not everywhere:
            raise NotFound("No space is set up yet. Whoever runs Askwell can add one with `askwell space apply`.")
        local = [space for space in everywhere if await self.gate.serves(space.spec, channel)]
        considered = local or everywhere
        allowed = await self._allowing(actor, Action.ASK, considered)
        if not allowed:
            names = " or ".join(space.name for space in local) or "a space"
            reason = f"Asking questions needs CAN ASK on {names}."
            raise await self.gate.refusal(actor, reason, [space.spec for space in considered])
        return _UsableSpaces(allowed, channel.id if local else ELSEWHERE)

    async def _allowing(self, actor: Actor, action: Action, spaces: list[Space]) -> list[Space]:
        return [space for space in spaces if await self.gate.allows(actor, action, space.spec)]

    async def _reviewed_in(self, channel: Channel) -> list[Space]:
        """The spaces that have this as their review channel."""
        spaces = await self.spaces.all()
        return [space for space in spaces if await self.gate.refers_to(space.spec, space.spec.review_channel, channel)]


def _find_name(typed: str, names: list[str]) -> str | None:
    if typed in names:
        return typed
    return next((name for name in names if name.lower() == typed.lower()), None)
