"""The one model client, for any OpenAI-compatible endpoint."""

import asyncio
import heapq
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from pydantic import BaseModel, Field, ValidationError

from core import metrics
from core.errors import OverLimit, Unavailable
from core.quotas import Payer, Quotas
from core.settings import Settings

if TYPE_CHECKING:
    from openai import APIStatusError, AsyncOpenAI

log = logging.getLogger(__name__)

NO_MODEL = """\
No model is set up, so only verified questions can be answered. Put one of these in .env and start Askwell again.

OpenAI:
  OPENAI_API_KEY=sk-...
  ASKWELL_MODEL=gpt-5-mini

Ollama, after `ollama pull qwen2.5-coder` and `OLLAMA_CONTEXT_LENGTH=8192 ollama serve`:
  OPENAI_BASE_URL=http://localhost:11434/v1
  ASKWELL_MODEL=qwen2.5-coder"""
CONTEXT_TOO_SMALL = (
    "The question and its context do not fit the model. Whoever runs Askwell can lower ASKWELL_PROMPT_TOKENS "
    "or give the model a longer context (OLLAMA_CONTEXT_LENGTH on Ollama)."
)
THINKING_TOKENS = 8000


class Rejected(Unavailable):
    """The endpoint will not take this prompt, though it may take others."""


class Turn(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool


@dataclass
class Budget:
    """The tokens that one piece of work may spend, and what it has spent."""

    limit: int
    space: Payer | None = None  # whose daily budget it also comes out of
    calls: int = 0
    tokens: int = 0
    model: str | None = None  # instead of ASKWELL_MODEL
    background: bool = False  # nobody is waiting for it
    waited: float = 0  # seconds spent waiting for a turn
    outage: Unavailable | None = None  # why the model or the data could not be used, if so
    met_limit: bool = False  # the work was stopped at a limit of time, memory, size or tokens
    began: float = field(default_factory=time.monotonic)


@dataclass(order=True)
class _Caller:
    """A call that waits for a slot. People go first, and older work before newer, so that what was begun ends."""

    background: bool
    began: float
    admitted: asyncio.Future[None] = field(compare=False)


class _CallSlots:
    """Limits the calls in flight."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._callers: list[_Caller] = []
        # Unless there is only one, a slot is always left for a person's question.
        self._for_background = asyncio.Semaphore(max(1, count - 1))

    @asynccontextmanager
    async def one_for(self, budget: Budget) -> AsyncIterator[None]:
        async with self._for_background if budget.background else nullcontext():
            admitted = asyncio.get_running_loop().create_future()
            heapq.heappush(self._callers, _Caller(budget.background, budget.began, admitted))
            self._admit()
            try:
                await admitted
                yield
            finally:
                if not admitted.cancelled():
                    self._free += 1
                    self._admit()

    def _admit(self) -> None:
        while self._free and self._callers:
            caller = heapq.heappop(self._callers)
            if not caller.admitted.cancelled():
                self._free -= 1
                caller.admitted.set_result(None)


@dataclass
class _Quirks:
    """Endpoints differ, and a deployment's name reveals nothing, so these are learned from the replies."""

    cap_name: str = "max_tokens"
    takes_temperature: bool = True
    thinks: bool = False

    def adapt(self, sent: dict[str, Any], complaint: str) -> bool:
        if "temperature" in sent and "temperature" in complaint:
            self.takes_temperature = False
            return True
        if "max_tokens" in sent and "max_tokens" in complaint and "context" not in complaint:
            self.cap_name, self.thinks = "max_completion_tokens", True
            return True
        return False


class _Message(BaseModel):
    content: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    total_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def estimate_tokens(text: str) -> int:
    """On the high side for English and SQL. Counting bytes keeps it fair to other scripts."""
    return len(text.encode(errors="replace")) // 3 + 1


class Model:
    """Calls the model within its limits. A call is inside `while_waiting` from when it queues until its reply."""

    def __init__(
        self,
        settings: Settings,
        usage: Quotas | None = None,
        while_waiting: Callable[[], AbstractAsyncContextManager[None]] = nullcontext,
    ) -> None:
        self._settings, self._usage, self._while_waiting = settings, usage, while_waiting
        self._slots = _CallSlots(settings.askwell_model_concurrency)
        self._quirks: defaultdict[str | None, _Quirks] = defaultdict(_Quirks)

    @property
    def configured(self) -> bool:
        settings = self._settings
        return bool(settings.askwell_model and (settings.openai_api_key or settings.openai_base_url))

    @cached_property
    def client(self) -> "AsyncOpenAI":
        from openai import AsyncOpenAI  # Slow to import, and verified answers do without it.

        key = self._settings.openai_api_key
        return AsyncOpenAI(
            api_key=key.get_secret_value() if key else "none",
            base_url=self._settings.openai_base_url or "https://api.openai.com/v1",
            timeout=None,  # The SDK would try again after a timeout of its own, so `_request` keeps the time.
            max_retries=2,
        )

    def budget(self, space: Payer | None = None) -> Budget:
        return Budget(self._settings.askwell_question_tokens, space)

    async def close(self) -> None:
        if "client" in vars(self):
            await self.client.close()

    async def complete(self, turns: Sequence[Turn], budget: Budget, max_tokens: int) -> Reply:
        try:
            return await self._complete(turns, budget, max_tokens)
        except Unavailable as error:
            budget.outage = error
            raise

    async def _complete(self, turns: Sequence[Turn], budget: Budget, max_tokens: int) -> Reply:
        if not self.configured:
            raise Unavailable(NO_MODEL)
        estimate = sum(estimate_tokens(turn["content"]) for turn in turns)
        room = budget.limit - budget.tokens - estimate
        if room <= 0:
            raise OverLimit(f"I stopped at the budget of {budget.limit:,} tokens for one question. Try a simpler one.")
        name = budget.model or self._settings.askwell_model
        had_room_to_think = self._quirks[name].thinks
        cap = min(room, max_tokens + THINKING_TOKENS * had_room_to_think)
        queued = time.monotonic()
        async with self._while_waiting(), self._slots.one_for(budget):
            budget.waited += time.monotonic() - queued
            if self._usage and budget.space:
                await self._usage.require_tokens(budget.space)
            with metrics.MODEL_FAILURES.count_exceptions(Unavailable), metrics.MODEL_SECONDS.time():
                completion = await self._request(name, turns, cap)
        choice, usage = completion.choices[0], completion.usage or _Usage()
        content = choice.message.content or ""
        budget.calls += 1
        budget.tokens += (spent := usage.total_tokens or estimate + estimate_tokens(content))
        if self._usage and budget.space:
            await self._usage.count_tokens(budget.space, spent)
        # Ollama cuts a long prompt without a word, and the schema goes first.
        if 2000 <= (usage.prompt_tokens or 0) < sum(len(turn["content"]) for turn in turns) / 5.5:
            raise Unavailable(CONTEXT_TOO_SMALL)
        cut_off = choice.finish_reason in ("length", "content_filter")
        thought = choice.message.reasoning or choice.message.reasoning_content or "think>" in content or not content
        if not cut_off and (not content.strip() or choice.finish_reason == "error"):
            raise Unavailable("The model sent an empty or broken reply. Try again in a moment.")
        if cut_off and thought and not had_room_to_think:
            self._quirks[name].thinks = True
            return await self._complete(turns, budget, max_tokens)
        return Reply(content.rpartition("</think>")[2].partition("<think>")[0].strip(), cut_off)

    async def _request(self, name: str | None, turns: Sequence[Turn], cap: int) -> _Completion:
        import openai

        client, quirks = self.client, self._quirks[name]
        body: dict[str, Any] = {"model": name, "messages": turns, quirks.cap_name: cap}
        body |= {"temperature": 0} if quirks.takes_temperature else {}
        try:
            async with asyncio.timeout(self._settings.askwell_model_timeout):
                reply = await client.post("/chat/completions", body=body, cast_to=str)
            return _Completion.model_validate_json(reply)
        except openai.APIStatusError as error:
            if error.status_code in (400, 422) and quirks.adapt(body, error.response.text):
                return await self._request(name, turns, cap)
            # Its words can quote the prompt, and so rows of a result.
            kind = self._redact(f"type {error.type}, code {error.code}, parameter {error.param}")
            log.warning("The model endpoint answered %d: %s", error.status_code, kind)
            raise (Rejected if error.status_code in (400, 413, 422) else Unavailable)(_describe(error)) from None
        except TimeoutError:
            raise Unavailable("The model took too long to reply. Try again in a moment.") from None
        except openai.APIConnectionError:
            raise Unavailable("I cannot reach the model. Try again in a moment.") from None
        except ValidationError:
            raise Unavailable("The model endpoint sent something other than a chat completion.") from None

    def _redact(self, text: str) -> str:
        key = self._settings.openai_api_key
        return (text.replace(key.get_secret_value(), "[key]") if key else text)[:300]


def _describe(error: "APIStatusError") -> str:
    """The endpoint's own words can hold a key or an address, so they are never shown."""
    status = error.status_code
    if status in (401, 403):
        return "The model endpoint refused Askwell's key. Whoever runs Askwell should check OPENAI_API_KEY."
    if status == 404:
        return "The endpoint has no such model. Whoever runs Askwell should check ASKWELL_MODEL and OPENAI_BASE_URL."
    if status == 429:
        return "The model is over its rate limit or quota. Try again in a minute."
    if status in (400, 413) and "context" in error.message.lower():
        return CONTEXT_TOO_SMALL
    return f"The model endpoint failed with HTTP {status}. Try again in a moment."
