"""What people say in Slack."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.conversations.attachments import Attachment


@dataclass(frozen=True)
class IncomingMessage:
    key: str  # the same for every copy, retry and edit of one message
    person: str
    channel: str
    text: str
    thread: str | None = None  # where a reply would go; commands and Home have none
    in_thread: bool = False
    to_bot: bool = True
    to_others: bool = False
    typed: bool = True  # it stands in the channel, so the answer need not repeat it
    space: str | None = None
    research: bool = False
    at: float | None = None  # by Slack's clock, which gives a thread its true order
    files: Sequence[Attachment] = ()


def first_dm_key(person: str) -> str:
    return f"first-dm:{person}"
