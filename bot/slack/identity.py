"""Who people are and what channels are, as Slack says, remembered for a minute."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from bot.slack.api import SlackApi, SlackRefused
from core.access import Channel, Membership, NoDirectMessages, Person
from core.errors import BadInput, Unavailable
from core.jobs.slots import in_background

CACHE_SECONDS = 60
DM_CACHE_SECONDS = 86400  # Whose a DM is never changes.
PAGED = ("conversations.members", "users.conversations")
CHANNEL_TYPES = "public_channel,private_channel"
OUT_OF_REACH = {"missing_scope", "plan_upgrade_required", "paid_teams_only", "user_not_visible", "user_disabled"}
OUT_OF_REACH |= {"cannot_dm_bot", "not_in_channel", "method_not_supported_for_channel_type"}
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


@dataclass(frozen=True)
class _Known:
    """A cached reply, and when it expires."""

    value: Any
    until: float


class SlackDirectory:
    """The engine's `Directory`: people, groups and channels, looked up in Slack."""

    def __init__(self, api: SlackApi, home: Installation, clock: Callable[[], float] = time.time) -> None:
        self._api, self._home, self._clock = api, home, clock
        # Both go by the method and its first argument.
        self._cache: dict[tuple[str, str], _Known] = {}
        self._fetching: dict[tuple[str, str], asyncio.Task[Any]] = {}
        self._seen_shared: dict[str, float] = {}

    async def person(self, id: str) -> Person:
        user = await self._look_up("users.info", "user", user=id)
        if not user or user.get("deleted") or user.get("is_bot"):
            return Person(Membership.NONE)
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        colleague = user.get("team_id") == self._home.team or (enterprise and enterprise == self._home.enterprise)
        if user.get("is_stranger") or not colleague:
            return Person(Membership.OUTSIDER)
        guest = user.get("is_restricted") or user.get("is_ultra_restricted")
        return Person(Membership.GUEST if guest else Membership.MEMBER, user.get("profile", {}).get("email") or "")

    async def group(self, name: str) -> frozenset[str]:
        groups = await self._look_up("usergroups.list", "usergroups", include_users="true") or ()
        named = (group for group in groups if name == group["id"] or name.lower() == f"@{group['handle']}")
        return frozenset(user for group in named if not group.get("date_delete") for user in group.get("users", ()))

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
        return [channel for each in listed if (channel := self._described(each, joined=True)).joined]

    async def with_email(self, email: str) -> str | None:
        user = await self._look_up("users.lookupByEmail", "user", email=email)
        return str(user["id"]) if user else None

    def heard_in(self, channel: str, *, shared: bool) -> None:
        """An event is newer than the cache: it proves that the bot is in the channel, and says if it is shared."""
        if shared:
            self._seen_shared[channel] = self._clock() + CACHE_SECONDS
        if known := self._cache.get(("conversations.info", channel)):
            info = known.value or {}
            if not info.get("is_member") and not info.get("is_im"):
                del self._cache["conversations.info", channel]

    def forget(self, channel: str) -> None:
        """An event says that the channel or its members have changed."""
        self._cache.pop(("conversations.info", channel), None)
        self._cache.pop(("conversations.members", channel), None)
        self._cache.pop(("users.conversations", CHANNEL_TYPES), None)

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
        key = method, next(iter(argument.values()))
        if self._knows(key):
            return self._cache[key].value
        if in_background():  # It may wait for minutes, so no question must share its call.
            return await self._fetch(key, field, argument)
        if key not in self._fetching:
            self._fetching[key] = asyncio.create_task(self._fetch(key, field, argument))
            self._fetching[key].add_done_callback(lambda _: self._fetching.pop(key))
        return await asyncio.shield(self._fetching[key])

    async def _fetch(self, key: tuple[str, str], field: str, argument: dict[str, str]) -> Any:
        method, _ = key
        value = await self._ask_slack(method, field, argument)
        is_dm = method == "conversations.info" and value and value.get("is_im")
        self._remember(key, value, DM_CACHE_SECONDS if is_dm else CACHE_SECONDS)
        if method == "users.conversations":  # It says of each channel what conversations.info would.
            for info in value or ():
                if not self._knows(("conversations.info", info["id"])):
                    self._remember(("conversations.info", info["id"]), info | {"is_member": True}, CACHE_SECONDS)
        return value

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

    def _knows(self, key: tuple[str, str]) -> bool:
        return key in self._cache and self._cache[key].until > self._clock()

    def _remember(self, key: tuple[str, str], value: Any, seconds: float) -> None:
        if len(self._cache) >= MOST_CACHED:
            self._cache.clear()
        self._cache[key] = _Known(value, self._clock() + seconds)
