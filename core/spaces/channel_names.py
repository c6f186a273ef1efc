"""Which channel each #name in a space stands for."""

from collections.abc import Mapping

from sqlalchemy import delete, select, update

from core.access import Channel, Directory, SpacePolicy
from core.spaces.spec import SpaceSpec
from core.store.database import Record, Store
from core.store.tables import channel_names, revisions, spaces


class ChannelNames:
    """Pins a #name to the first channel that the bot finds under it, for as long as the space keeps that name.

    Anyone can rename or create a channel. If the name were looked up afresh, they could bring a space's answers
    or review cards to themselves.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        # By the space's name: the spec for which they were read, and the channel of each name.
        self._cache: dict[str, tuple[SpacePolicy, Mapping[str, str]]] = {}

    async def stands_for(self, space: SpacePolicy, name: str, channel: Channel) -> bool:
        name = name.lower()
        pins = await self.pins(space)
        if name not in pins and channel.joined and name == f"#{channel.name}":
            await self._pin(space.name, name, channel.id)
            pins = await self._load(space)  # Another replica may have been first.
        return pins.get(name) == channel.id

    async def pins(self, space: SpacePolicy) -> Mapping[str, str]:
        """The id of each name that has been found so far, by the name in lower case."""
        read_for, pins = self._cache.get(space.name, (None, {}))
        return pins if read_for is space else await self._load(space)

    async def pin_all(self, spec: SpaceSpec, directory: Directory) -> None:
        """Pin the names now, since a channel may be renamed before anything is first asked there."""
        names = names_in(spec)
        if not names or names <= (await self.pins(spec)).keys():
            return
        unpinned = names - (await self._load(spec)).keys()
        for channel in await directory.joined_channels():
            if f"#{channel.name}" in unpinned:
                await self.stands_for(spec, f"#{channel.name}", channel)

    async def _pin(self, space: str, name: str, channel: str) -> None:
        latest = select(spaces.c.revision).filter_by(name=space).scalar_subquery()
        row = self._store.insert(channel_names).values(space=space, name=name, channel=channel, revision=latest)
        async with self._store.write() as transaction:
            await transaction.execute(row.on_conflict_do_nothing())

    async def _load(self, space: SpacePolicy) -> Mapping[str, str]:
        rows = await self._store.all(select(channel_names).filter_by(space=space.name))
        pins = {row.name: row.channel for row in rows if await self._confirm(row)}
        self._cache[space.name] = space, pins
        return pins

    async def _confirm(self, pin: Record) -> bool:
        """Whether every later revision has kept the name. If not, the pin is dropped: put back, it is found anew."""
        later = await self._store.all(
            select(revisions.c.number, revisions.c.spec)
            .filter_by(space=pin.space)
            .where(revisions.c.number > pin.revision)
        )
        if not later:
            return True
        is_kept = all(pin.name in names_in(SpaceSpec.model_validate(row.spec)) for row in later)
        newest = max(row.number for row in later)
        change = update(channel_names).values(revision=newest) if is_kept else delete(channel_names)
        async with self._store.write() as transaction:
            await transaction.execute(change.filter_by(space=pin.space, name=pin.name, revision=pin.revision))
        return is_kept


def names_in(spec: SpaceSpec) -> set[str]:
    """The #names among a space's channels and review channel, in lower case."""
    references = (*spec.channels, spec.review_channel)
    return {each.lower() for each in references if each and each.startswith("#")}
