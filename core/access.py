"""Every permission rule: who may do what in a space, and where its data may be shown."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any, Protocol

from core.errors import NotAllowed, Unavailable

EVERYONE = "everyone"
ALL_ROWS = "all"


class Role(IntEnum):
    """What a person is in a space. Each role may do all that the lower ones may."""

    ASK = 1
    EDIT = 2
    MANAGE = 3


class Action(Enum):
    """Something that a person may do, with its name in a refusal and the role that it needs."""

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
    STOP_SCHEDULED = "Stopping someone else's scheduled question", Role.MANAGE
    GOVERN = "Changing data, tables, hidden columns, access or channels", Role.MANAGE

    def __init__(self, label: str, role: Role) -> None:
        self.label = label
        self.role = role


@dataclass(frozen=True)
class Actor:
    """Who is asking for something: a Slack user, or the operator."""

    id: str
    is_assistant: bool = False  # a model acts for the person, and reads whatever they are shown


# Whoever runs the command line holds the credentials. No Slack id has a space in it.
OPERATOR = Actor("command line")


# The last person whose rights this task checked. It is only for the audit trail: it never grants anything.
acting: ContextVar[Actor | None] = ContextVar("acting", default=None)


@dataclass(frozen=True)
class Visibility:
    """How one person's view of a space differs from all of its rows and its visible columns."""

    filters: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a row must meet one of its table's conditions
    revealed: tuple[str, ...] = ()

    def covers(self, other: "Visibility") -> bool:
        """Whether it shows all that the other does. Conditions are compared as text, so it errs towards no."""
        theirs = dict(other.filters)
        within = (table in theirs and set(theirs[table]) <= set(mine) for table, mine in self.filters)
        return all(within) and set(other.revealed) <= set(self.revealed)

    def stored(self) -> dict[str, Any] | None:
        return {"filters": dict(self.filters), "revealed": self.revealed} if self != Visibility() else None

    @classmethod
    def load(cls, stored: Mapping[str, Any] | None) -> "Visibility":
        if stored is None:
            return cls()
        return cls(tuple((table, tuple(each)) for table, each in stored["filters"].items()), tuple(stored["revealed"]))


class RowPolicy(Protocol):
    """One `row_access` rule, as the checks need it."""

    @property
    def who(self) -> Sequence[str]: ...
    @property
    def rows(self) -> Mapping[str, str]: ...
    @property
    def reveal(self) -> Sequence[str]: ...


def visibility_of(rules: Sequence[RowPolicy], matching: Sequence[RowPolicy]) -> Visibility:
    """What someone sees whom the `matching` rules name. A filtered table is closed unless one of those opens it."""
    filters = []
    for table in sorted({table for rule in rules for table in rule.rows}):
        conditions = {rule.rows[table] for rule in matching if table in rule.rows}
        if ALL_ROWS not in conditions:
            filters.append((table, tuple(sorted(conditions))))
    revealed = {column for rule in matching for column in rule.reveal}
    return Visibility(tuple(filters), tuple(sorted(revealed)))


class Membership(Enum):
    """How a person belongs to the workspace. An outsider is from another company."""

    MEMBER = "member"
    GUEST = "guest"
    OUTSIDER = "outsider"
    NONE = "none"  # deactivated, a bot, or unknown


@dataclass(frozen=True)
class Person:
    """What the directory knows of a person."""

    membership: Membership
    email: str = ""


@dataclass(frozen=True)
class Channel:
    """What the directory knows of a channel or a DM. An external one is shared with another company."""

    id: str
    name: str = ""
    dm_with: str | None = None
    external: bool = False
    joined: bool = True
    public: bool = False


class NoDirectMessages(Unavailable):
    """Slack will not open a DM with this person, though it may with others."""


class Directory(Protocol):
    """The workspace's people, groups and channels. When it cannot tell, it raises, so that checks fail closed."""

    async def person(self, id: str) -> Person: ...

    async def group(self, name: str) -> frozenset[str]: ...

    async def channel(self, id: str) -> Channel: ...

    async def dm(self, person: str) -> str: ...

    def is_dm(self, channel: str) -> bool: ...

    async def members(self, channel: str) -> Sequence[str]: ...

    async def joined_channels(self) -> Sequence[Channel]: ...

    async def with_email(self, email: str) -> str | None: ...


class RoleHolders(Protocol):
    """A space's `access`: who has which role."""

    def holders(self, role: Role) -> Sequence[str]:
        """The users, emails and groups that are given this role or a higher one."""


class SpacePolicy(Protocol):
    """The parts of a `SpaceSpec` that the checks read."""

    @property
    def name(self) -> str: ...
    @property
    def access(self) -> RoleHolders: ...
    @property
    def channels(self) -> Sequence[str]: ...
    @property
    def allow_shared_channels(self) -> bool: ...
    @property
    def row_access(self) -> Sequence[RowPolicy]: ...
    @property
    def share_data_with_model(self) -> bool: ...


class NamedChannels(Protocol):
    """Knows which channel each #name in a space was pinned to."""

    async def stands_for(self, space: SpacePolicy, name: str, channel: Channel) -> bool:
        """Whether this is the channel that the space means by its #name."""


def is_group(principal: str) -> bool:
    """Whether it names a user group, such as "@analysts" or S0123456789, and not a person or an email."""
    return principal.startswith(("@", "S")) and "@" not in principal[1:]


def _is_closed_to(actor: Actor, space: SpacePolicy) -> bool:
    return actor.is_assistant and not space.share_data_with_model


class Gate:
    """Decides who may do what in a space, and where its data may be shown.

    For example, `await gate.require(actor, Action.TEACH, spec)` raises NotAllowed for anyone below an editor.
    """

    def __init__(self, directory: Directory | None, names: NamedChannels) -> None:
        self._directory = directory
        self._names = names

    @property
    def directory(self) -> Directory:
        assert self._directory, "Only the operator can act without Slack."
        return self._directory

    def is_dm(self, channel: str) -> bool:
        """Whether a channel is one person's direct messages with the bot. Outside Slack, none is."""
        return self._directory is not None and self._directory.is_dm(channel)

    async def allows(self, actor: Actor, action: Action, space: SpacePolicy) -> bool:
        if _is_closed_to(actor, space):
            return False
        return actor == OPERATOR or await self._is_among(actor, space.access.holders(action.role))

    async def visibility(self, actor: Actor, space: SpacePolicy) -> Visibility:
        """The rows and columns that a person may see. Rules bind managers too; the operator gets all rows."""
        if actor == OPERATOR:
            return Visibility()
        matching = [rule for rule in space.row_access if await self._is_among(actor, rule.who)]
        return visibility_of(space.row_access, matching)

    async def _is_among(self, actor: Actor, holders: Sequence[str]) -> bool:
        """Whether a list names the person. An outsider counts only by id, and a guest by id or email."""
        person = await self.directory.person(actor.id)
        if person.membership is Membership.NONE:
            return False
        if actor.id in holders:
            return True
        # Another company decides its own people's emails.
        if person.membership is Membership.OUTSIDER:
            return False
        if person.email and person.email.lower() in (holder.lower() for holder in holders):
            return True
        if person.membership is Membership.GUEST:
            return False
        if EVERYONE in holders:
            return True
        for group in filter(is_group, holders):
            if actor.id in await self.directory.group(group):
                return True
        return False

    async def role(self, actor: Actor, space: SpacePolicy) -> Role | None:
        """The highest role that the person has in the space."""
        for action in (Action.GOVERN, Action.TEACH, Action.ASK):
            if await self.allows(actor, action, space):
                return action.role
        return None

    async def only_managers_read(self, space: SpacePolicy, channel_id: str) -> bool:
        """Whether nobody but managers can read a channel. Anyone can read a public one without joining it."""
        if space.row_access:  # Then even managers differ in what they may see.
            return False
        channel = await self.directory.channel(channel_id)
        if channel.dm_with:
            return await self.allows(Actor(channel.dm_with), Action.MONITOR, space)
        if channel.public or channel.external or not channel.joined:
            return False
        members = await self.directory.members(channel_id)
        for member in members:
            if await self.is_other_than_manager(member, space):
                return False
        return bool(members)

    async def is_other_than_manager(self, member: str, space: SpacePolicy) -> bool:
        """Whether a channel's member is an active person who may not read what is meant for managers."""
        is_person = (await self.directory.person(member)).membership is not Membership.NONE
        return is_person and not await self.allows(Actor(member), Action.MONITOR, space)

    async def require(self, actor: Actor, action: Action, space: SpacePolicy) -> None:
        """Raise NotAllowed unless the person may do this. It also notes them for the audit trail."""
        acting.set(actor)
        if _is_closed_to(actor, space):
            raise NotAllowed(f"{space.name} shows its data to no model, so an assistant cannot use it. Ask in Slack.")
        if not await self.allows(actor, action, space):
            raise await self.refusal(actor, f"{action.label} needs CAN {action.role.name} on {space.name}.", [space])

    async def may_show(self, person: str, space: SpacePolicy, channel_id: str) -> bool:
        """Whether a person's answer may be shown in a channel: only in the space's channels and their own DM."""
        channel = await self.directory.channel(channel_id)
        if channel.dm_with:
            return channel.dm_with == person
        if not channel.joined or (channel.external and not space.allow_shared_channels):
            return False
        return await self.serves(space, channel) and not await self.is_personal(Actor(person), space)

    async def serves(self, space: SpacePolicy, channel: Channel) -> bool:
        """Whether it is one of the space's channels."""
        for reference in space.channels:
            if await self.refers_to(space, reference, channel):
                return True
        return False

    async def refers_to(self, space: SpacePolicy, reference: str | None, channel: Channel) -> bool:
        """Whether a channel id or #name in the space means this channel."""
        if reference and reference.startswith("#"):
            return await self._names.stands_for(space, reference, channel)
        return reference == channel.id

    async def is_personal(self, actor: Actor, space: SpacePolicy) -> bool:
        """Whether answers may depend on who asked. Even their SQL is written from the values that the asker sees."""
        return any(rule.rows for rule in space.row_access) or bool((await self.visibility(actor, space)).revealed)

    async def require_audience(self, actor: Actor, space: SpacePolicy, channel: str) -> None:
        if not await self.may_show(actor.id, space, channel):
            raise NotAllowed(f"Data from {space.name} cannot be shown here. Ask me in a direct message.")

    async def refusal(self, actor: Actor, reason: str, spaces: Sequence[SpacePolicy]) -> NotAllowed:
        """The error to raise for a refusal, saying whom to ask for access."""
        if (await self.directory.person(actor.id)).membership is Membership.OUTSIDER:
            return NotAllowed("I only answer people in this company. Ask whoever invited you.")
        managers = dict.fromkeys(holder for space in spaces for holder in space.access.holders(Role.MANAGE))
        managers.pop(EVERYONE, None)
        if not managers:
            return NotAllowed(f"{reason} Ask whoever runs Askwell for access.")
        return NotAllowed(reason, tuple(managers))
