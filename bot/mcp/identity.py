"""Whom the server acts for."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from bot.slack.text import is_member_id
from core.access import Actor, Channel, Directory, Membership, Person
from core.errors import BadInput
from core.settings import Settings

WITHOUT_SLACK = (
    "SLACK_BOT_TOKEN is not set, so `everyone` and user groups give no rights or rows: "
    "a space must name this person just as --as does."
)


class NoSlack:
    """Nobody can be shown to be a member or in a group, so like a guest a person has only what names them."""

    async def person(self, id: str) -> Person:
        return Person(Membership.GUEST, id if "@" in id else "")

    async def group(self, name: str) -> frozenset[str]:
        return frozenset()

    async def channel(self, id: str) -> Channel:
        return Channel(id, joined=False)

    def is_dm(self, channel: str) -> bool:
        return False

    async def dm(self, person: str) -> str:
        raise BadInput(WITHOUT_SLACK)

    async def members(self, channel: str) -> Sequence[str]:
        return ()

    async def joined_channels(self) -> Sequence[Channel]:
        return ()

    async def with_email(self, email: str) -> str | None:
        return None


@asynccontextmanager
async def identified(settings: Settings, user: str) -> AsyncIterator[tuple[Actor, Directory]]:
    is_email = re.fullmatch(r"[^\s@]+@[^\s@]+", user)
    # Any other name might be the operator's, or a group's as `access` has it.
    if not is_email and not is_member_id(user):
        raise BadInput("--as takes a Slack member id, such as U0123456789, or an email.")
    if not settings.slack_bot_token:
        yield Actor(user.lower() if is_email else user, is_assistant=True), NoSlack()
        return

    from bot.slack.api import SlackApi  # Slow to import.
    from bot.slack.identity import Installation, SlackDirectory

    async with SlackApi(settings) as api:
        directory = SlackDirectory(api, await Installation.of(api))
        id = await directory.with_email(user) if is_email else user
        if not id or (await directory.person(id)).membership is Membership.NONE:
            raise BadInput(f"Slack has no active {user}. Check --as.")
        yield Actor(id, is_assistant=True), directory
