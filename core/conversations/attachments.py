"""Which of the files that people have put in Slack go with a message."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Protocol

from core.files.reader import SUFFIXES
from core.store.database import Store, Transaction
from core.store.tables import inbox

MOST_FROM_THREAD = 10


@dataclass(frozen=True)
class Attachment:
    """A file in Slack."""

    id: str
    name: str  # empty until `FileHost.details` is asked, for a file from another company
    size: int
    url: str


class FileHost(Protocol):
    """Pictures, sound and video are not attachments."""

    async def details(self, id: str) -> list[Attachment]: ...

    async def in_thread(self, channel: str, thread: str, until: float | None) -> list[Attachment]:
        """What people have shared there, the oldest first."""

    async def download(self, url: str, most_bytes: int) -> bytes: ...


@dataclass
class Attachments:
    store: Store
    _host: FileHost | None

    @property
    def host(self) -> FileHost:
        assert self._host, "Only an engine that serves Slack hears of its files."
        return self._host

    async def named(self, files: Sequence[Attachment]) -> list[Attachment]:
        return [each for file in files for each in ([file] if file.name else await self.host.details(file.id))]

    async def earlier(self, channel: str, thread: str, until: float | None) -> list[Attachment]:
        """For a question about a file that was dropped without a mention. Of two with one name, the later counts."""
        files = data_files(await self.named(await self.host.in_thread(channel, thread, until)))
        return list({file.name: file for file in files}.values())[-MOST_FROM_THREAD:]

    async def take_new(
        self, transaction: Transaction, conversation: str, files: Sequence[Attachment]
    ) -> list[Attachment]:
        """Those that the conversation has not been given before."""
        add, new = self.store.insert(inbox).on_conflict_do_nothing().returning(inbox.c.key), []
        for file in files:
            row = {"key": f"file:{conversation}:{file.id}", "channel": "", "created_at": self.store.now()}
            if (await transaction.execute(add, **row)).first():
                new.append(file)
        return new


def data_files(files: Sequence[Attachment]) -> list[Attachment]:
    return [file for file in files if PurePath(file.name).suffix.lower() in SUFFIXES]
