"""One question on its way through the pipeline: who asked it, and who follows its progress."""

import asyncio
from dataclasses import dataclass

from core.access import Action, Actor
from core.answers.agent.findings import Research
from core.answers.outcome import Request
from core.llm import ModelSession
from core.spaces.dataset import Space


@dataclass(frozen=True)
class Asker:
    """Who will see an answer, and where."""

    actor: Actor
    space: str
    action: Action = Action.ASK  # The right that they need.
    channel: str | None = None  # None outside Slack.


class Observer:
    """Follows the work on a question. This one does nothing, so a subclass overrides what it needs."""

    def step(self, doing: str) -> None:
        """A step has begun, such as "Running the query"."""

    async def research_advanced(self, research: Research) -> None:
        """Agent mode has planned, begun or finished a step."""

    async def wait_for_stop(self) -> None:
        """Return when agent mode should stop and report what it has found."""
        await asyncio.Future()


@dataclass
class Work:
    """A question, with all that the pipeline's steps need to answer it."""

    asker: Asker | None  # None for a benchmark, whose results are checked when someone reads them.
    space: Space
    request: Request
    session: ModelSession
    observer: Observer
    research: Research | None  # In agent mode, what has been found so far.
    shares_data: bool  # Whether the model may see results, by the rules as they were last checked.
