"""Who people are and what channels are, as Slack says, remembered for a minute."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from bot.slack.api import SlackApi, SlackRefused
from core.access import Channel, Membership, NoDirectMessages, Person
from core.errors import BadInput, Unavailable
from core.jobs.slots import in_background

CACHE_SECONDS = 60
DM_CACHE_SECONDS = 86400  # Whose a DM is never changes.
PAGED = ("conversations.members", "users.conversations")
CHANNEL_TYPES = "public_channel,private_channel"
# Refusals that say "not for you to see" rather than "something is wrong".
OUT_OF_REACH = {
    "cannot_dm_bot",
    "method_not_supported_for_channel_type",
    "missing_scope",
    "not_in_channel",
    "paid_teams_only",
    "plan_upgrade_required",
    "user_disabled",
    "user_not_visible",
}
MOST_CACHED = 20_000


@dataclass(frozen=True)
class Installation:
    """The workspace that the app is installed in, and who the bot is there."""

    team: str
    enterprise: str | None
    url: str
    bot_user: str
    bot_id: str
    scopes: frozenset[str]

    @classmethod
    async def of(cls, api: SlackApi) -> Self:
        """Ask Slack whose token this is."""
        try:
            me = await api.call("auth.test")
        except SlackRefused as refusal:
            raise BadInput(
                f"Slack refused SLACK_BOT_TOKEN ({refusal.slack_code}). "
                "Copy the token that starts with xoxb- from your app's OAuth & Permissions page."
            ) from None
        scopes = frozenset(scope.strip() for scope in me.headers.get("x-oauth-scopes", "").split(","))
        return cls(me["team_id"], me["enterprise_id"], me["url"], me["user_id"], me["bot_id"], scopes)

    def link(self, channel: str, ts: str) -> str:
        """The URL of a thread."""
        return f"{self.url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}?thread_ts={ts}&cid={channel}"


class _LookUp(NamedTuple):
    """What a reply is cached by, such as ("users.info", "U0123456789")."""

    method: str
    argument: str


@dataclass(frozen=True)
class _Known:
    """A cached reply, and when it expires."""

    value: Any
    until: float


class SlackDirectory:
    """The engine's `Directory`: people, groups and channels, looked up in Slack."""

    def __init__(self, api: SlackApi, home: Installation, clock: Callable[[], float] = time.time) -> None:
        self._api = api
        self._home = home
        self._clock = clock
        self._cache: dict[_LookUp, _Known] = {}
        self._fetching: dict[_LookUp, asyncio.Task[Any]] = {}
        self._seen_shared: dict[str, float] = {}  # Until when an event's word that a channel is shared holds.

    async def person(self, id: str) -> Person:
        user = await self._look_up("users.info", "user", user=id)
        if not user or user.get("deleted") or user.get("is_bot"):
            return Person(Membership.NONE)
        if user.get("is_stranger") or not self._is_colleague(user):
            return Person(Membership.OUTSIDER)
        email = user.get("profile", {}).get("email") or ""
        if user.get("is_restricted") or user.get("is_ultra_restricted"):
            return Person(Membership.GUEST, email)
        return Person(Membership.MEMBER, email)

    async def group(self, name: str) -> frozenset[str]:
        groups = await self._look_up("usergroups.list", "usergroups", include_users="true") or ()
        members: set[str] = set()
        for group in groups:
            is_named = name == group["id"] or name.lower() == f"@{group['handle']}"
            if is_named and not group.get("date_delete"):
                members.update(group.get("users", ()))
        return frozenset(members)

    async def channel(self, id: str) -> Channel:
        info = await self._look_up("conversations.info", "channel", channel=id)
        if not info:
            return Channel(id, joined=False)
        if info.get("is_im"):
            return Channel(id, dm_with=info["user"])
        return self._described(info, joined=bool(info.get("is_member")))

    def is_dm(self, channel: str) -> bool:
        return channel.startswith("D")

    async def dm(self, person: str) -> str:
        if channel := await self._look_up("conversations.open", "channel", users=person):
            return str(channel["id"])
        raise NoDirectMessages("I cannot open a direct message with you.")

    async def members(self, channel: str) -> Sequence[str]:
        return list(await self._look_up("conversations.members", "members", channel=channel) or ())

    async def joined_channels(self) -> Sequence[Channel]:
        listed = await self._look_up("users.conversations", "channels", types=CHANNEL_TYPES) or ()
        channels = [self._described(info, joined=True) for info in listed]
        return [channel for channel in channels if channel.joined]  # An archived one is not.

    async def with_email(self, email: str) -> str | None:
        user = await self._look_up("users.lookupByEmail", "user", email=email)
        return str(user["id"]) if user else None

    def heard_in(self, channel: str, *, shared: bool) -> None:
        """An event is newer than the cache: it proves that the bot is in the channel, and says if it is shared."""
        if shared:
            self._seen_shared[channel] = self._clock() + CACHE_SECONDS
        key = _LookUp("conversations.info", channel)
        if known := self._cache.get(key):
            info = known.value or {}
            if not info.get("is_member") and not info.get("is_im"):
                del self._cache[key]

    def forget(self, channel: str) -> None:
        """An event says that the channel or its members have changed."""
        self._cache.pop(_LookUp("conversations.info", channel), None)
        self._cache.pop(_LookUp("conversations.members", channel), None)
        self._cache.pop(_LookUp("users.conversations", CHANNEL_TYPES), None)

    def _is_colleague(self, user: dict[str, Any]) -> bool:
        """Whether a user is of this workspace, or of another in the same Enterprise Grid."""
        if user.get("team_id") == self._home.team:
            return True
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        return bool(enterprise) and enterprise == self._home.enterprise

    def _described(self, info: dict[str, Any], *, joined: bool) -> Channel:
        shared = info.get("is_ext_shared") or info.get("is_pending_ext_shared")
        return Channel(
            info["id"],
            info.get("name", ""),
            external=bool(shared) or self._seen_shared.get(info["id"], 0) > self._clock(),
            joined=joined and not info.get("is_archived"),
            public=not info.get("is_private", True),
        )

    async def _look_up(self, method: str, field: str, **argument: str) -> Any:
        """Get one field of a reply, or None if Slack has no such thing. Look-ups at one time share a call."""
        (value,) = argument.values()
        key = _LookUp(method, value)
        if self._knows(key):
            return self._cache[key].value
        if in_background():  # It may wait for minutes, so no question must share its call.
            return await self._fetch(key, field, argument)
        if key not in self._fetching:
            self._fetching[key] = asyncio.create_task(self._fetch(key, field, argument))
            self._fetching[key].add_done_callback(lambda _: self._fetching.pop(key))
        return await asyncio.shield(self._fetching[key])

    async def _fetch(self, key: _LookUp, field: str, argument: dict[str, str]) -> Any:
        """Ask Slack, and cache the reply."""
        value = await self._ask_slack(key.method, field, argument)
        is_dm = key.method == "conversations.info" and value and value.get("is_im")
        self._remember(key, value, DM_CACHE_SECONDS if is_dm else CACHE_SECONDS)
        if key.method == "users.conversations" and value:
            self._remember_joined(value)
        return value

    def _remember_joined(self, channels: Sequence[dict[str, Any]]) -> None:
        """Cache each of the bot's channels, since their list says of each what conversations.info would."""
        for info in channels:
            key = _LookUp("conversations.info", info["id"])
            if not self._knows(key):
                self._remember(key, info | {"is_member": True}, CACHE_SECONDS)

    async def _ask_slack(self, method: str, field: str, argument: dict[str, str]) -> Any:
        try:
            if method in PAGED:
                return [item async for item in self._api.pages(method, field, **argument)]
            return (await self._api.read(method, **argument))[field]
        except SlackRefused as refusal:
            if refusal.slack_code.endswith("not_found") or refusal.slack_code in OUT_OF_REACH:
                return None  # It grants nothing.
            raise Unavailable(
                f"Slack would not tell me who is here ({refusal.slack_code}). Try again in a moment."
            ) from None

    def _knows(self, key: _LookUp) -> bool:
        return key in self._cache and self._cache[key].until > self._clock()

    def _remember(self, key: _LookUp, value: Any, seconds: float) -> None:
        if len(self._cache) >= MOST_CACHED:
            self._cache.clear()
        self._cache[key] = _Known(value, self._clock() + seconds)
