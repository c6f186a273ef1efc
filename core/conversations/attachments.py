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
    """Where shared files are kept. It leaves out pictures, sound and video."""

    async def details(self, id: str) -> list[Attachment]: ...

    async def in_thread(self, channel: str, thread: str, until: float | None) -> list[Attachment]:
        """What people have shared there, the oldest first."""

    async def download(self, url: str, most_bytes: int) -> bytes: ...


@dataclass
class Attachments:
    """Finds the files that go with a message."""

    store: Store
    _host: FileHost | None

    @property
    def host(self) -> FileHost:
        assert self._host, "Only an engine that serves Slack hears of its files."
        return self._host

    async def with_names(self, files: Sequence[Attachment]) -> list[Attachment]:
        """The files, with the details looked up of those that came without any."""
        named = []
        for file in files:
            if file.name:
                named.append(file)
            else:
                named += await self.host.details(file.id)
        return named

    async def shared_earlier(self, channel: str, thread: str, until: float | None) -> list[Attachment]:
        """The data files in a thread, for a question about one that was shared without a mention."""
        shared = await self.with_names(await self.host.in_thread(channel, thread, until))
        latest_by_name = {file.name: file for file in data_files(shared)}
        return list(latest_by_name.values())[-MOST_FROM_THREAD:]

    async def take_new(
        self, transaction: Transaction, conversation: str, files: Sequence[Attachment]
    ) -> list[Attachment]:
        """Note that a conversation has been given these files, and return those that it did not have before."""
        add_if_new = self.store.insert(inbox).on_conflict_do_nothing().returning(inbox.c.key)
        new = []
        for file in files:
            key = f"file:{conversation}:{file.id}"
            added = await transaction.execute(add_if_new, key=key, channel="", created_at=self.store.now())
            if added.first():
                new.append(file)
        return new


def data_files(files: Sequence[Attachment]) -> list[Attachment]:
    """Those that can be read as tables, going by their names."""
    return [file for file in files if PurePath(file.name).suffix.lower() in SUFFIXES]
