"""The outbox's sender: gets a message's latest state into Slack, exactly once and in some form."""

import asyncio
import hashlib
import logging
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bot.slack.api import CALL_SECONDS, SlackApi, SlackRefused
from bot.slack.blocks import RenderedMessage
from bot.slack.identity import Installation
from bot.slack.text import escape_message_text
from bot.slack.views.answer import answer_message
from bot.slack.views.chart import fits_chart_block, plot_of, png_chart
from bot.slack.views.messages import render
from bot.slack.views.table import fit_table
from core.answers.presenting.plots import Plot
from core.conversations.answer_message import AnswerMessage, WithheldAnswer
from core.errors import AskwellError, Unavailable
from core.jobs.outbox import Message, Notice, StagedFile
from core.jobs.queue import Later
from core.sql.results import Result

log = logging.getLogger(__name__)

BLOCK_ERRORS = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "invalid_arguments"}
GONE_ERRORS = {"message_not_found", "channel_not_found", "not_in_channel", "is_archived"}
ALREADY_DELETED_ERRORS = {"message_not_found", "file_not_found", "file_deleted"}
# Slack refuses an image until it has processed the upload, which takes about a second.
IMAGE_WAITS = (1.2, 1.5, 3)
LONGEST_SUMMARY = 300
LONGEST_PLAIN = 3900
CLOCK_SKEW_SECONDS = 300
# How long a post may take to appear after Slack has failed the call, and how often to look for one.
SETTLE_SECONDS = 2
# Marks, among a message's files, one that Slack may or may not have completed.
IN_DOUBT = "in doubt: "
CHART_FILE = "chart.png"
NO_UNFURLING: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}


class SlackSender:
    """Posts, updates and removes messages and files for the outbox."""

    def __init__(self, api: SlackApi, installation: Installation) -> None:
        self._api = api
        self._installation = installation

    async def send(self, message: Message, content: object) -> str | None:
        """Make Slack show a message's content, or remove it for None. Returns the message's timestamp, if any."""
        ts = message.ts
        if ts is None and message.lands_in is not None:
            ts = await self._find_earlier_post(message)
            if ts is None and message.lands_in > 0:
                raise Later(min(message.lands_in, SETTLE_SECONDS))
        if content is None:
            await self._remove(message, ts)
            return None
        if isinstance(content, StagedFile):
            await self._share(message, content)
            return None
        if isinstance(content, WithheldAnswer) and message.files:
            await self._remove(message, ts=None)  # Its charts.
            message.files.clear()
            await message.note_files()
        plot = _plot_for_png(content)
        if plot is None or not isinstance(content, AnswerMessage):
            return await self.write(message, ts, self._render(content))
        return await self._send_with_png(message, ts, content, plot)

    async def stage(self, path: Path, filename: str) -> str:
        return await self._api.stage(path, filename)

    def shows_whole(self, result: Result) -> bool:
        return not result.rows or fit_table(result).is_whole

    async def write(self, message: Message, ts: str | None, rendered: RenderedMessage) -> str | None:
        """Post a message, or update the one at `ts`. If Slack refuses its blocks, it goes as plain text."""
        try:
            return await self._write_blocks(message, ts, rendered)
        except SlackRefused as refusal:
            if refusal.slack_code in BLOCK_ERRORS:
                return await self._write_plain(message, ts, rendered, refusal)
            if ts and refusal.slack_code not in GONE_ERRORS:
                return await self._post_in_place_of(message, ts, rendered)
            raise

    async def _write_plain(
        self, message: Message, ts: str | None, rendered: RenderedMessage, refusal: SlackRefused
    ) -> str | None:
        """Send as plain text a message whose blocks Slack has refused."""
        where = re.findall(r"json-pointer:([\w/]+)", refusal.details)  # The rest may quote a cell.
        log.warning("Slack refused the blocks of %s: %s %s", message.key, refusal.slack_code, " ".join(where))
        text = escape_message_text(rendered.plain or rendered.summary, LONGEST_PLAIN)
        if message.destination.only_for:
            return await self._post_or_update(message, ts, text=text)
        # With no block to carry the marker, the metadata does.
        metadata = {"event_type": "askwell_message", "event_payload": {"id": _marker(message)}}
        return await self._post_or_update(message, ts, text=text, metadata=metadata)

    async def _post_in_place_of(self, message: Message, ts: str, rendered: RenderedMessage) -> str | None:
        """Replace a message that cannot be changed, rather than leave it saying that work goes on."""
        new_ts = await self.write(message, None, rendered)
        with suppress(AskwellError):
            await self._remove(replace(message, files={}), ts)
        return new_ts

    def _render(self, content: object) -> RenderedMessage:
        """The content as blocks, or else an apology."""
        try:
            return render(content, self._installation)
        except Exception as error:
            return render(Notice.of(error), self._installation)

    async def _send_with_png(self, message: Message, ts: str | None, content: AnswerMessage, plot: Plot) -> str | None:
        """Send an answer whose chart must be uploaded: within the message if possible, and else beside it."""
        name = "chart:" + hashlib.sha256(repr(plot).encode()).hexdigest()[:16]
        was_uploaded = name in message.files
        table_is_up = message.sent_version > 1  # Version 1 is the placeholder.
        if not was_uploaded and not table_is_up:
            ts = await self.write(message, ts, answer_message(content))

        try:
            png = await asyncio.to_thread(png_chart, plot)
            await self._upload_png(message, name, png)
        except Later:
            if table_is_up:  # The words need not wait for the picture.
                await self.write(message, ts, answer_message(content))
            raise
        except (AskwellError, ValueError) as error:
            log.warning("The chart of %s is left out", message.key, exc_info=error)
            if table_is_up:
                return await self.write(message, ts, answer_message(content))
            return ts

        waits = (0, *IMAGE_WAITS) if was_uploaded else IMAGE_WAITS
        for seconds in waits:
            await asyncio.sleep(seconds)
            with suppress(SlackRefused):
                return await self._write_blocks(message, ts, answer_message(content, message.files[name]))

        ts = await self.write(message, ts, answer_message(content))
        await self._share_png_beside(message, ts, f"shared {name}", png)
        return ts

    async def _share_png_beside(self, message: Message, ts: str | None, name: str, png: bytes) -> None:
        """Share a chart as a file in the message's thread, since Slack would not show it within the message."""
        destination = message.destination
        thread = destination.thread or ts
        try:
            await self._upload_png(message, name, png, channel_id=destination.channel, thread_ts=thread)
        except Later:
            raise
        except AskwellError as error:
            log.warning("The chart of %s is left out", message.key, exc_info=error)

    async def _share(self, message: Message, file: StagedFile) -> None:
        """Share a staged file, unless an earlier attempt did."""
        if file.name in message.files:
            return
        destination = message.destination
        comment = escape_message_text(file.comment, LONGEST_SUMMARY)
        sharing = {"channel_id": destination.channel, "thread_ts": destination.thread, "initial_comment": comment}
        await self._complete(message, file.name, file.id, file.name, **sharing)

    async def _upload_png(self, message: Message, name: str, png: bytes, **sharing: Any) -> None:
        """Upload a chart, unless an earlier attempt did. With `sharing` it is also posted as a file."""
        if name in message.files:
            return
        file = message.files.get(IN_DOUBT + name) or await self._api.stage(png, CHART_FILE)
        await self._complete(message, name, file, CHART_FILE, **sharing)

    async def _complete(self, message: Message, name: str, file: str, title: str, **sharing: Any) -> None:
        """Note the file's id and only then complete it, so that the next attempt goes on with the same file."""
        may_be_done = IN_DOUBT + name in message.files
        message.files[IN_DOUBT + name] = file
        await message.note_files()
        await self._api.complete(file, title, may_be_done=may_be_done, **sharing)
        message.files[name] = message.files.pop(IN_DOUBT + name)
        await message.note_files()

    async def _write_blocks(self, message: Message, ts: str | None, rendered: RenderedMessage) -> str | None:
        first, *rest = rendered.blocks
        blocks = [first | {"block_id": _marker(message)}, *rest]
        summary = escape_message_text(rendered.summary, LONGEST_SUMMARY)
        return await self._post_or_update(message, ts, text=summary, blocks=blocks)

    async def _post_or_update(self, message: Message, ts: str | None, **content: Any) -> str | None:
        destination = message.destination
        content |= {"channel": destination.channel, "parse": "none"}
        if ts:
            await self._api.call("chat.update", ts=ts, **content)
            return ts
        if destination.only_for:
            await self._api.call(
                "chat.postEphemeral", user=destination.only_for, thread_ts=destination.thread, **content
            )
            return None
        return await self._post(message, content)

    async def _post(self, message: Message, content: dict[str, Any]) -> str:
        """Post a new message, and leave a note for the next attempt of how long it may still take to appear."""
        await message.note_post(CALL_SECONDS)  # If we die now, Slack may still be working on it.
        thread = message.destination.thread
        try:
            posted = await self._api.call("chat.postMessage", thread_ts=thread, **NO_UNFURLING, **content)
        except (Later, SlackRefused):
            await message.note_post(None)  # It was surely not posted.
            raise
        except Unavailable:
            await message.note_post(SETTLE_SECONDS)
            raise
        return str(posted["ts"])

    async def _find_earlier_post(self, message: Message) -> str | None:
        """Look for a post that landed although its reply never reached us. Returns its timestamp."""
        destination = message.destination
        posts = self._api.pages(
            "conversations.replies" if destination.thread else "conversations.history",
            "messages",
            channel=destination.channel,
            ts=destination.thread,
            oldest=f"{message.created_at - CLOCK_SKEW_SECONDS:.6f}",
            include_all_metadata="true",
        )
        async for posted in posts:
            if self._is_ours(posted) and _carries_marker(posted, message):
                return str(posted["ts"])
        return None

    def _is_ours(self, posted: dict[str, Any]) -> bool:
        return posted.get("bot_id") == self._installation.bot_id or posted.get("user") == self._installation.bot_user

    async def _remove(self, message: Message, ts: str | None) -> None:
        """Delete a message's files, and with `ts` the message itself. A refusal is raised once all are tried."""
        for name, file in message.files.items():
            if name.startswith(IN_DOUBT):
                # Completed with no channel, it can no longer be shared by a call that is still on its way.
                with suppress(SlackRefused):
                    await self._api.complete(file, "Deleted")
        calls = [("files.delete", {"file": file}) for file in message.files.values()]
        if ts:
            calls.insert(0, ("chat.delete", {"channel": message.destination.channel, "ts": ts}))
        refusals = []
        for method, arguments in calls:
            try:
                await self._api.call(method, **arguments)
            except SlackRefused as refusal:
                if refusal.slack_code not in ALREADY_DELETED_ERRORS:
                    refusals.append(refusal)
        if refusals:
            raise refusals[0]


def _plot_for_png(content: object) -> Plot | None:
    """The chart to upload, if any. It comes with the last update, so that the table never waits for it."""
    if not isinstance(content, AnswerMessage) or not content.answer.finished:
        return None
    plot = plot_of(content.answer.outcome)
    return plot if plot and not fits_chart_block(plot) else None


def _marker(message: Message) -> str:
    """An id that goes in a post, by which `_find_earlier_post` knows it."""
    return hashlib.sha256(f"{message.key} {message.created_at}".encode()).hexdigest()[:24]


def _carries_marker(posted: dict[str, Any], message: Message) -> bool:
    """Whether a post has the message's marker, in its first block or in its metadata."""
    first_block = posted.get("blocks", ())[:1]
    return _marker(message) in repr([first_block, posted.get("metadata")])
