"""Every permission rule: who may do what in a space, and where its data may be shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Protocol

from core.errors import NotAllowed

EVERYONE = "everyone"


class Role(IntEnum):
    ASK = 1
    EDIT = 2
    MANAGE = 3


class Action(Enum):
    ASK = "Asking questions", Role.ASK
    GIVE_FEEDBACK = "Giving feedback", Role.ASK
    RUN_SQL = "Running your own SQL", Role.EDIT
    READ_SPACE = "Reading a space's set-up and history", Role.EDIT
    TEACH = "Changing a space's context", Role.EDIT
    EDIT_ANSWER = "Editing an answer's SQL", Role.EDIT
    READ_FEEDBACK = "Reading other people's feedback", Role.EDIT
    BENCHMARK = "Running benchmarks", Role.EDIT
    REVIEW = "Reviewing answers", Role.MANAGE
    MONITOR = "Reading other people's conversations and the digest", Role.MANAGE
    DELETE = "Deleting someone else's conversation", Role.MANAGE
    GOVERN = "Changing data, tables, hidden columns, access or channels", Role.MANAGE

    def __init__(self, label: str, role: Role) -> None:
        self.label, self.role = label, role


@dataclass(frozen=True)
class Actor:
    id: str


# Whoever runs the command line holds the credentials. No Slack id has a space in it.
OPERATOR = Actor("command line")


class Standing(Enum):
    MEMBER = "member"
    GUEST = "guest"
    OUTSIDER = "outsider"
    NONE = "none"  # deactivated, a bot, or unknown


@dataclass(frozen=True)
class Person:
    standing: Standing
    email: str = ""


@dataclass(frozen=True)
class Channel:
    id: str
    name: str = ""
    dm_with: str | None = None
    external: bool = False
    joined: bool = True
    public: bool = False


class Directory(Protocol):
    """The workspace's people, groups and channels. When it cannot tell, it raises, so that checks fail closed."""

    async def person(self, id: str) -> Person: ...

    async def group(self, name: str) -> frozenset[str]: ...

    async def channel(self, id: str) -> Channel: ...

    async def dm(self, person: str) -> str: ...

    async def members(self, channel: str) -> Sequence[str]: ...

    async def joined_channels(self) -> Sequence[Channel]: ...

    async def with_email(self, email: str) -> str | None: ...


class Roster(Protocol):
    def holders(self, role: Role) -> Sequence[str]:
        """The users, emails and groups that are given this role or a higher one."""


class Governed(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def access(self) -> Roster: ...
    @property
    def channels(self) -> Sequence[str]: ...
    @property
    def allow_shared_channels(self) -> bool: ...


def is_group(principal: str) -> bool:
    return principal.startswith(("@", "S")) and "@" not in principal[1:]


def is_dm(channel: str) -> bool:
    return channel.startswith("D")


def names_channel(reference: str, channel: Channel) -> bool:
    return reference == channel.id or reference.lower() == f"#{channel.name}"


def serves(space: Governed, channel: Channel) -> bool:
    return any(names_channel(reference, channel) for reference in space.channels)


def may_show(space: Governed, channel: Channel, actor: Actor) -> bool:
    """The channel is the audience: data goes only to the space's channels and the asker's own DM."""
    if channel.dm_with:
        return channel.dm_with == actor.id
    return channel.joined and serves(space, channel) and (space.allow_shared_channels or not channel.external)


class Gate:
    def __init__(self, directory: Directory | None) -> None:
        self._directory = directory

    @property
    def directory(self) -> Directory:
        assert self._directory, "Only the operator can act without Slack."
        return self._directory

    async def allows(self, actor: Actor, action: Action, space: Governed) -> bool:
        if actor == OPERATOR:
            return True
        person = await self.directory.person(actor.id)
        holders = space.access.holders(action.role)
        if person.standing is Standing.NONE:
            return False
        if actor.id in holders:
            return True
        # Another company decides its own people's emails.
        if person.standing is Standing.OUTSIDER:
            return False
        if person.email and person.email.lower() in (holder.lower() for holder in holders):
            return True
        if person.standing is Standing.GUEST:
            return False
        if EVERYONE in holders:
            return True
        for group in filter(is_group, holders):
            if actor.id in await self.directory.group(group):
                return True
        return False

    async def role(self, actor: Actor, space: Governed) -> Role | None:
        for action in (Action.GOVERN, Action.TEACH, Action.ASK):
            if await self.allows(actor, action, space):
                return action.role
        return None

    async def only_managers_read(self, space: Governed, channel_id: str) -> bool:
        """Anyone can read a public channel without joining it."""
        channel = await self.directory.channel(channel_id)
        if channel.dm_with:
            return await self.allows(Actor(channel.dm_with), Action.MONITOR, space)
        if channel.public or channel.external or not channel.joined:
            return False
        members = await self.directory.members(channel_id)
        for member in members:
            is_person = (await self.directory.person(member)).standing is not Standing.NONE
            if is_person and not await self.allows(Actor(member), Action.MONITOR, space):
                return False
        return bool(members)

    async def require(self, actor: Actor, action: Action, space: Governed) -> None:
        if not await self.allows(actor, action, space):
            raise await self.refusal(actor, f"{action.label} needs CAN {action.role.name} on {space.name}.", [space])

    async def may_show(self, person: str, space: Governed, channel: str) -> bool:
        return may_show(space, await self.directory.channel(channel), Actor(person))

    async def require_audience(self, actor: Actor, space: Governed, channel: str) -> None:
        if not await self.may_show(actor.id, space, channel):
            raise NotAllowed(f"Data from {space.name} cannot be shown here. Ask me in a direct message.")

    async def refusal(self, actor: Actor, reason: str, spaces: Sequence[Governed]) -> NotAllowed:
        if (await self.directory.person(actor.id)).standing is Standing.OUTSIDER:
            return NotAllowed("I only answer people in this company. Ask whoever invited you.")
        managers = dict.fromkeys(holder for space in spaces for holder in space.access.holders(Role.MANAGE))
        managers.pop(EVERYONE, None)
        if not managers:
            return NotAllowed(f"{reason} Ask whoever runs Askwell for access.")
        return NotAllowed(reason, tuple(managers))
