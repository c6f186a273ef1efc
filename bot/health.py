"""`/healthz` and `/metrics`."""

import asyncio
import logging
import os
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient

from bot.slack.api import SlackApi
from core import metrics
from core.engine import Engine
from core.errors import AskwellError
from core.jobs.queue import Later

log = logging.getLogger("askwell")

PATIENCE_SECONDS = 2
# Anyone may call /healthz, and that must not use up Slack's rate limit.
SLACK_CHECK_SECONDS = 10
WRITE_CHECK_SECONDS = 5
# More than the last few blocks that a full disk may have free, and little enough to write often.
PROBE_BYTES = 256 * 1024


@dataclass
class Health:
    """Says whether the bot can reach Slack and its state, and can write."""

    engine: Engine
    api: SlackApi
    socket: AsyncBaseSocketModeClient | None = None
    _token_works: bool = True
    _next_slack_check: float = 0
    _next_write_check: float = 0
    _scratch_fault: str | None = None

    async def healthz(self, _: web.Request) -> web.Response:
        """Reply "ok", or else 503 with a line for each fault."""
        reached = await self._check()
        lines = []
        if down := [part for part, is_up in reached.items() if not is_up]:
            lines.append(f"cannot reach: {', '.join(down)}")
        for part, fault in self._write_faults().items():
            if fault:
                lines.append(f"cannot write: {part} ({fault})")
        if lines:
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE, text="\n".join(lines))
        return web.Response(text="ok")

    async def metrics(self, _: web.Request) -> web.Response:
        """Reply with every metric, in Prometheus's format."""
        reached = await self._check()
        faults = self._write_faults()
        for part in reached.keys() | faults.keys():
            is_up = reached.get(part, True) and not faults.get(part)
            metrics.UP.labels(part).set(is_up)
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def check_scratch(self) -> None:
        """Find out whether working files can be written, and log any change."""
        fault = await asyncio.to_thread(_try_writing_in, self.engine.operations.scratch_folder)
        if fault and fault != self._scratch_fault:
            log.error("ASKWELL_HOME/scratch cannot be written: %s. Files and CSVs need it.", fault)
        elif self._scratch_fault and not fault:
            log.info("ASKWELL_HOME/scratch can be written again")
        self._scratch_fault = fault

    async def _check(self) -> dict[str, bool]:
        """Which parts can be reached. It also brings `_write_faults` up to date."""
        database, slack, _ = await asyncio.gather(
            _works(self.engine.operations.measure_queue), self._reaches_slack(), self._try_writes()
        )
        return {"database": database, "slack": slack}

    def _write_faults(self) -> dict[str, str | None]:
        return {"database": self.engine.operations.write_fault, "scratch": self._scratch_fault}

    async def _try_writes(self) -> None:
        now = self.engine.now()
        if now >= self._next_write_check:
            self._next_write_check = now + WRITE_CHECK_SECONDS
            await asyncio.gather(_works(self.engine.operations.try_writing), _works(self.check_scratch))

    async def _reaches_slack(self) -> bool:
        if time.monotonic() >= self._next_slack_check:
            self._next_slack_check = time.monotonic() + SLACK_CHECK_SECONDS
            self._token_works = await _works(lambda: self.api.call("auth.test"))
        if not self._token_works:
            return False
        return self.socket is None or await self.socket.is_connected()


def _try_writing_in(folder: Path) -> str | None:
    """The system's words for why a file cannot be written there, or None."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(PROBE_BYTES))  # A disk that compresses would store zeros in no room.
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        return error.strerror or "an unknown error"
    return None


async def _works(probe: Callable[[], Awaitable[object]]) -> bool:
    """Whether a call ends in time and without failing."""
    try:
        with suppress(Later):  # A rate limit shows that Slack can be reached.
            await asyncio.wait_for(probe(), PATIENCE_SECONDS)
    except (AskwellError, TimeoutError):
        return False
    return True
