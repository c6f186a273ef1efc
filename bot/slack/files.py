"""The files that people share in Slack, as the engine wants them."""

from contextlib import suppress
from typing import Any

from bot.slack.api import SlackApi, SlackRefused
from core.conversations.attachments import Attachment

MEDIA = ("image/", "audio/", "video/")


class SlackFiles:
    """The engine's `FileHost`: finds and fetches the files that people have shared."""

    def __init__(self, api: SlackApi) -> None:
        self._api = api

    async def details(self, id: str) -> list[Attachment]:
        return attachments({"files": [(await self._api.call("files.info", file=id))["file"]]})

    async def in_thread(self, channel: str, thread: str, until: float | None) -> list[Attachment]:
        found = []
        with suppress(SlackRefused):  # A thread that the bot cannot read has no files for it.
            async for message in self._api.pages("conversations.replies", "messages", channel=channel, ts=thread):
                if not message.get("bot_id") and (until is None or float(message["ts"]) < until):
                    found += attachments(message)
        return found

    async def download(self, url: str, most_bytes: int) -> bytes:
        return await self._api.download(url, most_bytes)


def attachments(message: dict[str, Any]) -> list[Attachment]:
    """The files of a message, without pictures, sound and video.

    A deleted file leaves an entry with no name, and so does one from another company until it is looked up.
    """
    return [
        Attachment(id=file["id"], name=_name(file), size=file.get("size", 0), url=file.get("url_private_download", ""))
        for file in message.get("files") or ()
        if file.get("name") or file.get("file_access") == "check_file_info"
        if not file.get("mimetype", "").startswith(MEDIA)
    ]


def _name(file: dict[str, Any]) -> str:
    """A file's name, with a suffix added for a pasted snippet, which has only a type."""
    name, kind = file.get("name") or "", file.get("filetype")
    return f"{name}.{kind}" if name and "." not in name and kind in ("csv", "tsv") else name
