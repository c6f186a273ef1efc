"""Carries a payload to the app, by signed HTTP or Socket Mode, and brings back its acknowledgement."""

import asyncio
import contextlib
import hmac
import json
import time
from urllib.parse import urlencode

import aiohttp
from aiohttp import web


class NoAck(AssertionError):
    """The app acknowledged late, with an error, or not at all."""


class Transport:
    def __init__(self, slack):
        self.slack = slack
        self.events_url = None
        self.ack_timeout = 3
        self.sockets = []
        self._acks = {}
        self._session = None
        self._background = set()

    async def send(self, kind, payload, retry=0):
        """`kind` is events_api, slash_commands or interactive. Returns the ack's body, {} when it has none."""
        if not self.events_url:
            await self.slack.until(lambda: self.sockets)
        deliver = self._post if self.events_url else self._push
        try:
            async with asyncio.timeout(self.ack_timeout):
                return await deliver(kind, payload, retry)
        except (TimeoutError, ConnectionError, aiohttp.ClientError) as error:
            what = payload.get("event", payload).get("type", kind)
            raise NoAck(f"No ack for {what} within {self.ack_timeout} s: {error!r}") from None

    def send_later(self, kind, payload):
        async def send():
            with contextlib.suppress(AssertionError):  # The app may be stopping.
                await self.send(kind, payload)

        task = asyncio.create_task(send())
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def connected(self, timeout):
        await self.slack.until(self._answers_http if self.events_url else lambda: self.sockets, timeout)

    async def disconnect(self, warn):
        sockets, self.sockets = self.sockets, []
        for socket in sockets:
            if warn:
                await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
            else:
                await socket.close()

    async def close(self):
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        await self.disconnect(warn=False)
        if self._session:
            await self._session.close()

    async def accept_socket(self, request):
        socket = web.WebSocketResponse(compress=False, timeout=0.1)
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append(socket)
        self.slack.changed()
        try:
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    ack = frame.json()
                    waiting = self._acks.get(ack.get("envelope_id"))
                    if waiting and not waiting.done():
                        waiting.set_result(ack.get("payload") or {})
        finally:
            if socket in self.sockets:
                self.sockets.remove(socket)
            self.slack.changed()
        return socket

    async def _push(self, kind, payload, retry):
        id = self.slack.new_id("envelope-")
        envelope = {"envelope_id": id, "type": kind, "payload": payload}
        envelope["accepts_response_payload"] = kind != "events_api"
        if kind == "events_api":
            envelope |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
        # Each payload goes to just one of the open connections.
        self.sockets.append(self.sockets.pop(0))
        ack = self._acks[id] = asyncio.get_running_loop().create_future()
        try:
            await self.sockets[-1].send_json(envelope)
            return await ack
        finally:
            del self._acks[id]

    async def _post(self, kind, payload, retry):
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        now = str(int(time.time()))
        signature = hmac.digest(self.slack.signing_secret.encode(), f"v0:{now}:{body}".encode(), "sha256").hex()
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": f"v0={signature}",
        }
        if retry:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"}
        # No keep-alive, so that a restarted app is never sent a payload over a dead connection.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(force_close=True, limit=0)
        )
        async with self._session.post(self.events_url, data=body, headers=headers) as response:
            text = await response.text()
        if response.status != 200:
            raise NoAck(f"The app answered {response.status}: {text}")
        if not text:
            return {}
        return json.loads(text) if response.content_type == "application/json" else {"text": text}

    async def _answers_http(self):
        with contextlib.suppress(NoAck):
            return "ready" in str(await self.send("events_api", {"type": "url_verification", "challenge": "ready"}))
        return False
