"""Calls the model within its limits: of tokens for one piece of work and for a day, and of calls in flight."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from core import metrics
from core.errors import OverLimit, Unavailable
from core.llm.endpoint import Completion, Endpoint, NoModel
from core.llm.messages import Reply, Turn, estimate_prompt
from core.llm.slots import CallSlots
from core.quotas import Payer, Quotas
from core.settings import Settings

THINKING_TOKENS = 8000  # Added to the cap for a model that thinks before it replies.


@dataclass
class Budget:
    """The tokens that one piece of work may spend, and what it has spent."""

    limit: int
    tokens: int = 0
    calls: int = 0

    @property
    def left(self) -> int:
        return self.limit - self.tokens


@dataclass
class ModelSession:
    """The calls that one piece of work makes to a model.

    session = model.session(space.spec)
    reply = await session.complete(turns, max_tokens=400)
    """

    model: "Model"
    budget: Budget
    payer: Payer | None  # The space whose daily tokens it also spends.
    model_name: str | None
    background: bool  # Nobody is waiting for it.
    began: float = field(default_factory=time.monotonic)
    seconds_queued: float = 0

    async def complete(self, turns: Sequence[Turn], max_tokens: int, grammar: str | None = None) -> Reply:
        """Get the model's reply to a prompt. `max_tokens` does not count its thinking.

        An endpoint that takes a GBNF `grammar` keeps the reply to it. No caller may count on that.
        """
        return await self.model.complete(self, turns, max_tokens, grammar)


class Model:
    """The model that Askwell is set up with. A call is inside `while_waiting` from when it queues until its reply."""

    def __init__(
        self,
        settings: Settings,
        quotas: Quotas | None = None,
        while_waiting: Callable[[], AbstractAsyncContextManager[None]] = nullcontext,
    ) -> None:
        self.endpoint = Endpoint(settings)
        self._settings = settings
        self._quotas = quotas
        self._while_waiting = while_waiting
        self._slots = CallSlots(settings.askwell_model_concurrency)

    @property
    def configured(self) -> bool:
        settings = self._settings
        return bool(settings.askwell_model and (settings.openai_api_key or settings.openai_base_url))

    def session(
        self,
        payer: Payer | None = None,
        *,
        tokens: int | None = None,
        model_name: str | None = None,
        background: bool = False,
    ) -> ModelSession:
        """Begin a piece of work. It gets ASKWELL_QUESTION_TOKENS and ASKWELL_MODEL unless others are given."""
        budget = Budget(tokens or self._settings.askwell_question_tokens)
        return ModelSession(self, budget, payer, model_name or self._settings.askwell_model, background)

    async def complete(
        self, session: ModelSession, turns: Sequence[Turn], max_tokens: int, grammar: str | None = None
    ) -> Reply:
        """Make one of a session's calls."""
        if not self.configured:
            raise NoModel
        room = session.budget.left - estimate_prompt(turns)
        if room <= 0:
            limit = session.budget.limit
            raise OverLimit(f"I stopped at the budget of {limit:,} tokens for one question. Try a simpler one.")
        quirks = self.endpoint.quirks[session.model_name]
        had_room_to_think = quirks.thinks
        cap = max_tokens + THINKING_TOKENS if had_room_to_think else max_tokens

        completion = await self._request_in_turn(session, turns, min(room, cap), grammar)
        await self._count(session, completion.tokens_spent(turns))
        reply = completion.reply(turns)
        if reply.cut_off and completion.shows_thinking and not had_room_to_think:
            quirks.thinks = True
            return await self.complete(session, turns, max_tokens, grammar)
        return reply

    async def close(self) -> None:
        await self.endpoint.close()

    async def _request_in_turn(
        self, session: ModelSession, turns: Sequence[Turn], cap: int, grammar: str | None
    ) -> Completion:
        queued_at = time.monotonic()
        async with self._while_waiting(), self._slots.take(background=session.background, began=session.began):
            session.seconds_queued += time.monotonic() - queued_at
            if self._quotas and session.payer:
                await self._quotas.require_tokens(session.payer)
            with metrics.MODEL_FAILURES.count_exceptions(Unavailable), metrics.MODEL_SECONDS.time():
                return await self.endpoint.request(session.model_name, turns, cap, grammar)

    async def _count(self, session: ModelSession, tokens: int) -> None:
        session.budget.calls += 1
        session.budget.tokens += tokens
        if self._quotas and session.payer:
            await self._quotas.count_tokens(session.payer, tokens)
