"""Replicas under a supervisor, and all that goes wrong around them."""

import asyncio
import itertools
import signal
from collections import Counter
from contextlib import suppress

import psutil

from core.jobs.queue import LEASE_SECONDS
from scripts.testbed.serving import start_serve

SLACK_FAULTS = ("ratelimited", "http_500", "http_503", "internal_error", "drop_before", "drop_after")


class Replica:
    """Started again whenever it ends, each time on an empty disk."""

    def __init__(self, name, folder, environment):
        self.process, self.log = None, folder / f"{name}.log"
        self._supervisor = asyncio.create_task(self._supervise(folder / name, environment))

    async def _supervise(self, homes, environment):
        with self.log.open("a") as log:
            for life in itertools.count():
                home = {"ASKWELL_HOME": str(homes / str(life))}
                self.process = await start_serve(homes.parent, environment | home, stderr=log)
                await self.process.wait()

    def ports(self):
        with suppress(psutil.Error):
            return {each.laddr.port for each in psutil.Process(self.process.pid).net_connections()}
        return set()

    def send(self, number):
        with suppress(ProcessLookupError):
            self.process.send_signal(number)

    async def close(self):
        self._supervisor.cancel()
        self.send(signal.SIGKILL)
        await self.process.wait()


class Faults:
    def __init__(self, slack, postgres, replicas, random):
        self.slack, self.postgres, self.replicas, self.random = slack, postgres, replicas, random
        self.done = Counter()

    async def strike(self, kills, seconds, freeze):
        """Half of the kills land while Slack is working on a post from the victim."""
        for number in range(kills):
            await asyncio.sleep(seconds / (kills + 1))
            await self.slack.until(lambda: len(self.slack.transport.sockets) >= 2, timeout=90)
            await self._kill(mid_post=number % 2 == 0)
            if number == kills // 2:
                await self._restart_postgres()
            if number == kills // 4 and freeze:
                await self._freeze()
            if number % 6 == 1:
                await self.slack.until(lambda: len(self.slack.transport.sockets) >= 2, timeout=90)
                await self.slack.disconnect(warn=self.done["Socket Mode disconnects"] % 2 == 1)
                self.done["Socket Mode disconnects"] += 1

    def mishap(self, method):
        """One call in twenty fails, but not those without which a replica would not start."""
        at_risk = method.startswith(("chat.", "conversations.", "users."))
        return self.random.choice(SLACK_FAULTS) if at_risk and self.random.random() < 0.05 else None

    async def _kill(self, mid_post):
        victim = None
        if mid_post:
            self.slack.delays["chat.postMessage"] = 1
            with suppress(AssertionError):
                victim = await self.slack.until(self._posting, timeout=5)
            del self.slack.delays["chat.postMessage"]
        (victim or self.random.choice(self.replicas)).send(signal.SIGKILL)
        self.done.update({"kills": 1, "kills in the middle of a post": victim is not None})

    def _posting(self):
        ports = {call.port for call in self.slack.held if call.method == "chat.postMessage"}
        return ports and next((each for each in self.random.sample(self.replicas, 2) if ports & each.ports()), None)

    async def _restart_postgres(self):
        await self.postgres.crash()
        await asyncio.sleep(3)
        await self.postgres.start()
        self.done["PostgreSQL crashes"] += 1

    async def _freeze(self):
        """It wakes to find that its jobs have been taken over."""
        await self.slack.until(lambda: len(self.slack.transport.sockets) >= 2, timeout=90)
        victim = self.random.choice(self.replicas)
        victim.send(signal.SIGSTOP)
        await asyncio.sleep(LEASE_SECONDS + 3)
        victim.send(signal.SIGCONT)
        self.done["freezes past the lease"] += 1
