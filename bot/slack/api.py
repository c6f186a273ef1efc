"""Calls to Slack's Web API, with its failures sorted into wait, try again and give up."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self
from urllib.request import getproxies

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from bot.slack.limits import Limit, RateLimits
from core import metrics
from core.errors import AskwellError, BadInput, Unavailable, too_large
from core.jobs.outbox import Undeliverable
from core.jobs.queue import Later
from core.jobs.slots import in_background, slot_lent
from core.scratch import UPLOAD_SECONDS
from core.settings import Settings

UNREACHABLE = "Slack did not answer. Try again in a moment."
CALL_SECONDS = 30
DOWNLOAD_SECONDS = 600
FILE_HOSTS = (URL("https://files.slack.com"), URL("https://files.slack-gov.com"))
COMPLETE_TRIES = 5
COMPLETE_RETRY_SECONDS = 0.5
# Slack takes up to 1,000 for a page of any list, and sends fewer when it likes.
PAGE_SIZE = 999
# How long the pages of a list that broke off are kept for the next attempt.
RESUME_SECONDS = 300
RECHECK_SECONDS = 1  # How often background work looks whether a rate limit has passed.
PASSING_ERRORS = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org"}
ADVICE = {
    "not_in_channel": "I am not in that channel.",
    "channel_not_found": "I cannot see that channel.",
    "is_archived": "That channel is archived.",
    "message_not_found": "My message there was deleted.",
    "file_uploads_disabled": "This workspace does not allow file uploads.",
    "file_upload_size_restricted": "This workspace does not allow a file of that size.",
    "storage_limit_reached": "This workspace has no room for more files.",
}


class SlackRefused(Undeliverable):
    """Slack said no, and would again. `slack_code` is its reason, such as `not_in_channel`."""

    def __init__(self, code: str, details: str = "") -> None:
        super().__init__(ADVICE.get(code, f"Slack refused it ({code})."))
        self.slack_code = code
        self.details = details


@dataclass
class _Listing:
    """A list that is being read page by page."""

    items: list[Any] = field(default_factory=list)
    cursor: str | None = None  # of the next page
    is_complete: bool = False
    read_at: float = 0


class SlackApi:
    """Calls Slack. A failure is `Later` (wait), `Unavailable` (try again) or `SlackRefused` (give up)."""

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        if not settings.slack_bot_token:
            raise BadInput(
                "SLACK_BOT_TOKEN is not set. Copy it from your Slack app's OAuth & Permissions page to .env."
            )
        # With `trust_env`, aiohttp looks for a proxy and a .netrc file at every call, each time on a thread.
        has_proxy = bool(getproxies())
        self._http = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=CALL_SECONDS), trust_env=has_proxy)
        # The SDK's own retry sends a post again after a dropped connection, which doubles it.
        self.client = AsyncWebClient(
            settings.slack_bot_token.get_secret_value(),
            base_url=settings.slack_api_url.rstrip("/") + "/",
            session=self._http,
            retry_handlers=[],
        )
        self._clock = clock
        self._limits = RateLimits(clock)
        self._waiting_in_background: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._broken_off: dict[str, _Listing] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.close()

    async def call(self, method: str, token: str | None = None, **arguments: Any) -> AsyncSlackResponse:
        """Make one call. At a rate limit it raises `Later`."""
        limit = Limit(method, arguments["channel"] if method == "chat.postMessage" else None)
        if wait := self._limits.admit(limit, background=in_background()):
            raise Later(wait)
        given = {name: value for name, value in arguments.items() if value is not None}
        outcome = "failed"
        try:
            response = await self._call(method, token, given)
            outcome = "ok"
            return response
        except Later as later:
            outcome = "rate_limited"
            self._limits.pause(limit, later.seconds, background=in_background())
            raise
        finally:
            metrics.SLACK_CALLS.labels(method, outcome).inc()

    async def _call(self, method: str, token: str | None, given: dict[str, Any]) -> AsyncSlackResponse:
        try:
            # Only the methods that write take JSON.
            if method.startswith(("chat.", "views.", "files.complete")):
                return await self.client.api_call(method, json=given)
            return await self.client.api_call(method, data=given, params={"token": token} if token else None)
        except SlackApiError as error:
            raise _failure_of(error.response) from None
        except (aiohttp.ClientError, TimeoutError):
            raise Unavailable(UNREACHABLE) from None

    async def read(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        """Call a method that only reads. Background work waits out a rate limit here, and so keeps its place."""
        if not in_background():
            return await self.call(method, **arguments)
        # They wait in turn, or a long sweep could take every call that comes free.
        turn = self._waiting_in_background[method]
        if not turn.locked():
            with suppress(Later):
                return await self.call(method, **arguments)
        async with slot_lent(), turn:
            while True:
                with suppress(Later):
                    return await self.call(method, **arguments)
                await asyncio.sleep(RECHECK_SECONDS)

    async def pages(self, method: str, field: str, **arguments: Any) -> AsyncIterator[Any]:
        """Every item of a paged list. After a rate limit or an outage, the same request goes on from that page."""
        request = repr((method, arguments))
        listing = self._resume(request)
        for item in listing.items:
            yield item
        while not listing.is_complete:
            try:
                response = await self.read(method, limit=PAGE_SIZE, cursor=listing.cursor, **arguments)
            except Unavailable:
                self._broken_off[request] = listing
                raise
            listing.items += response[field]
            listing.cursor = (response["response_metadata"] or {}).get("next_cursor")
            listing.is_complete = not listing.cursor
            listing.read_at = self._clock()
            for item in response[field]:
                yield item

    def _resume(self, request: str) -> _Listing:
        """What was read of a list before it broke off, if that was lately. Otherwise an empty listing."""
        oldest = self._clock() - RESUME_SECONDS
        self._broken_off = {key: each for key, each in self._broken_off.items() if each.read_at > oldest}
        return self._broken_off.pop(request, _Listing())

    async def stage(self, content: Path | bytes, filename: str) -> str:
        """Send a file's bytes and return its id. Nobody can see it until `complete`, and Slack drops it without.

        The SDK's one-call upload reads the whole file into memory, and blocks while it does.
        """
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        ticket = await self.call("files.getUploadURLExternal", filename=filename, length=size)
        if isinstance(content, bytes):
            await self._send(ticket["upload_url"], content)
        else:
            with content.open("rb") as file:
                await self._send(ticket["upload_url"], file)
        return str(ticket["file_id"])

    async def complete(self, file: str, title: str, *, may_be_done: bool = False, **sharing: Any) -> None:
        """Finish an upload, and share it if a channel is given. Slack does so only once, so it is safe to repeat."""
        for tries_left in reversed(range(COMPLETE_TRIES)):
            try:
                await self.call("files.completeUploadExternal", files=[{"id": file, "title": title}], **sharing)
                return
            except SlackRefused as refusal:
                if not may_be_done or refusal.slack_code in ADVICE:
                    raise
                await self.call("files.info", file=file)  # Refused too, if Slack dropped the file instead.
                return
            except Unavailable as error:
                if isinstance(error, Later) or not tries_left:
                    raise
                may_be_done = True
                await asyncio.sleep(COMPLETE_RETRY_SECONDS)

    async def respond(self, response_url: str, reply: dict[str, Any]) -> None:
        """Reply to a slash command after it has been acknowledged."""
        async with self._http.post(response_url, json=reply, raise_for_status=True):
            pass

    async def download(self, url: str, most_bytes: int) -> bytes:
        """Fetch a shared file. The token goes only to Slack's own hosts, so redirects are not followed."""
        target = URL(url)
        slack_hosts = (*FILE_HOSTS, URL(self.client.base_url).origin())
        if not target.absolute or target.origin() not in slack_hosts:
            raise BadInput("That file is not stored in Slack. Upload it from your computer.")
        headers = {"Authorization": f"Bearer {self.client.token}"}
        patience = aiohttp.ClientTimeout(total=DOWNLOAD_SECONDS, sock_connect=CALL_SECONDS, sock_read=CALL_SECONDS)
        try:
            async with self._http.get(url, headers=headers, allow_redirects=False, timeout=patience) as response:
                _require_file(response)
                try:
                    await response.content.readexactly(most_bytes + 1)
                except asyncio.IncompleteReadError as ended:  # It ended within the limit.
                    return ended.partial
        except (aiohttp.ClientError, TimeoutError):
            raise Unavailable(UNREACHABLE) from None
        raise too_large(most_bytes)

    async def _send(self, url: str, data: object) -> None:
        patience = aiohttp.ClientTimeout(total=UPLOAD_SECONDS, sock_connect=CALL_SECONDS)
        try:
            async with self._http.post(url, data=data, timeout=patience, raise_for_status=True):
                pass
        except (aiohttp.ClientError, TimeoutError):
            raise Unavailable("The upload to Slack failed. Try again in a moment.") from None


def _failure_of(response: object) -> AskwellError:
    """Sort the reply to a failed call into wait, try again and give up."""
    if not isinstance(response, AsyncSlackResponse):
        return Unavailable(UNREACHABLE)
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        return Later(float(response.headers.get("Retry-After", 1)))
    body = response.data if isinstance(response.data, dict) else {}
    code = body.get("error", "internal_error")
    if response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR or code in PASSING_ERRORS:
        return Unavailable(UNREACHABLE)
    details = body.get("response_metadata", {}).get("messages") or body.get("errors") or ""
    return SlackRefused(code, str(details))


def _require_file(response: aiohttp.ClientResponse) -> None:
    """Raise unless the reply to a download holds the file."""
    if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR or response.status == HTTPStatus.TOO_MANY_REQUESTS:
        raise Unavailable(UNREACHABLE)
    if response.status == HTTPStatus.NOT_FOUND:
        raise BadInput("That file is no longer in Slack.")
    # Slack answers a missing scope with its login page.
    if response.status != HTTPStatus.OK or response.content_type == "text/html":
        raise BadInput("That file was withheld by Slack. The app needs the files:read scope.")
