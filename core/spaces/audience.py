"""A manager's changes to who may use a space, and where."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from core.access import EVERYONE, Action, Actor, Gate
from core.errors import BadField, Conflict
from core.spaces.changes import require_as_seen
from core.spaces.channel_names import ChannelNames
from core.spaces.dataset import Space
from core.spaces.file import Mistake, mistakes_in
from core.spaces.managers import Managers
from core.spaces.revisions import Spaces


@dataclass
class Audience:
    """Reads and changes a space's roles and channels, for its managers."""

    gate: Gate
    spaces: Spaces
    managers: Managers
    names: ChannelNames

    async def of(self, actor: Actor, name: str) -> tuple[Space, dict[str, str]]:
        """The space, and the id of each #name in it that the bot can resolve."""
        space = await self.spaces.open(actor, Action.GOVERN, name)
        references = filter(None, (*space.spec.channels, space.spec.review_channel))
        names = [reference for reference in references if reference.startswith("#")]
        if not names:
            return space, {}
        joined = await self.gate.directory.joined_channels()
        ids = {}
        for channel_name in names:
            for channel in joined:
                if await self.gate.refers_to(space.spec, channel_name, channel):
                    ids[channel_name] = channel.id
        return space, ids

    async def pin_channel_names(self) -> None:
        """Tie each #name in every space to the channel that has it now, unless it is tied already."""
        for space in await self.spaces.all():
            await self.names.pin_all(space.spec, self.gate.directory)

    async def change(
        self, actor: Actor, name: str, seen_revision: int, seen_digest: str | None = None, **parts: Any
    ) -> Space:
        """Save `parts`, which are keys of the space, unless its access has changed since the form was opened."""
        space = await self.spaces.open(actor, Action.GOVERN, name)
        seen = (await self.spaces.at(name, seen_revision)).spec
        require_as_seen(seen, seen_digest)
        if seen.governance != space.spec.governance:
            raise Conflict("Someone else has changed access since you opened this. Open it again.")
        try:
            spec = space.spec.changed(**parts)
        except ValidationError as error:
            mistake, *_ = mistakes_in(error)
            raise BadField(_form_field(mistake), mistake.cause) from None
        if EVERYONE not in spec.access.manage and not await self.managers.people(spec):
            raise BadField("manage", "A space needs a manager, and Slack knows none of these as an active person.")
        return await self.spaces.change(actor, space, spec, "Changed access and channels")


def _form_field(mistake: Mistake) -> str:
    """The field of the access form that a mistake belongs under. Each role has its own."""
    key, *below = mistake.location
    return str(below[0] if key == "access" else key)
