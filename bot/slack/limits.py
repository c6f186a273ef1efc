"""Slack's rate limits: when a method may be called again, and how much of it background work may use."""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

# Calls a minute that Slack allows an app in one workspace. The methods not named here allow 50 or more.
PER_MINUTE = {"conversations.members": 100, "users.info": 100, "usergroups.list": 20}
USUAL_PER_MINUTE = 50
BACKGROUND_SHARE = 0.5
# Slack counts a call from when it arrives, which is a little after it was sent.
WINDOW_SECONDS = 61


class Limit(NamedTuple):
    """What Slack counts calls by."""

    method: str
    channel: str | None  # Only posts are counted by channel.


class RateLimits:
    """Keeps this process's background work from using the calls that a person's question needs."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._paused_until: dict[Limit, float] = {}
        self._background_paused_until: dict[Limit, float] = {}
        self._background_calls: defaultdict[Limit, deque[float]] = defaultdict(deque)

    def admit(self, limit: Limit, *, background: bool) -> float:
        """Count a call and return 0 if it may be made now. Otherwise return the seconds to wait."""
        now = self._clock()
        wait = max(0, self._paused_until.get(limit, 0) - now)
        if not background:
            return wait
        wait = max(wait, self._background_paused_until.get(limit, 0) - now)
        recent = self._background_calls[limit]
        while recent and recent[0] <= now - WINDOW_SECONDS:
            recent.popleft()
        if len(recent) >= BACKGROUND_SHARE * PER_MINUTE.get(limit.method, USUAL_PER_MINUTE):
            wait = max(wait, recent[0] + WINDOW_SECONDS - now)
        if not wait:
            recent.append(now)
        return wait

    def pause(self, limit: Limit, seconds: float, *, background: bool) -> None:
        """Slack answered 429. One that background work met does not hold up people, whose own call may pass."""
        paused = self._background_paused_until if background else self._paused_until
        paused[limit] = self._clock() + seconds
