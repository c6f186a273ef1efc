"""`/healthz` and `/metrics`."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient

from bot.slack.api import SlackApi
from core import metrics
from core.engine import Engine
from core.errors import AskwellError
from core.jobs.queue import Later

PATIENCE_SECONDS = 2
# Anyone may call /healthz, and that must not use up Slack's rate limit.
SLACK_CHECK_SECONDS = 10


@dataclass
class Health:
    engine: Engine
    api: SlackApi
    socket: AsyncBaseSocketModeClient | None
    _token_works: bool = True
    _next_check: float = 0

    async def healthz(self, _: web.Request) -> web.Response:
        down = [part for part, up in (await self._check()).items() if not up]
        return web.Response(status=503, text=f"cannot reach: {', '.join(down)}") if down else web.Response(text="ok")

    async def metrics(self, _: web.Request) -> web.Response:
        for part, up in (await self._check()).items():
            metrics.UP.labels(part).set(up)
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _check(self) -> dict[str, bool]:
        database, slack = await asyncio.gather(_works(self.engine.queue.measure), self._reaches_slack())
        return {"database": database, "slack": slack}

    async def _reaches_slack(self) -> bool:
        if time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + SLACK_CHECK_SECONDS
            self._token_works = await _works(lambda: self.api.call("auth.test"))
        return self._token_works and (self.socket is None or await self.socket.is_connected())


async def _works(probe: Callable[[], Awaitable[object]]) -> bool:
    try:
        with suppress(Later):  # To be told to slow down is to be heard.
            await asyncio.wait_for(probe(), PATIENCE_SECONDS)
    except (AskwellError, TimeoutError):
        return False
    return True
