"""Makes one chat completion request, and learns what each model's endpoint accepts."""

import asyncio
import logging
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, ValidationError

from core.errors import FailureCode, Unavailable
from core.llm.messages import Reply, Turn, estimate_prompt, estimate_tokens
from core.llm.streaming import joined_chunks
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
SMALLEST_CONTEXT_TOKENS = 2000  # No server truncates below this.
MAX_CHARS_PER_TOKEN = 5.5  # English and SQL average about 4.
LONGEST_LOGGED_COMPLAINT = 300
LISTING_SECONDS = 2
SMALL_CAP = 1000


class NoModel(Unavailable):
    """No model is set up."""

    code = FailureCode.NO_MODEL

    def __init__(self) -> None:
        super().__init__(NO_MODEL)


class PromptRejected(Unavailable):
    """The endpoint will not take this prompt, though it may take others."""

    code = FailureCode.PROMPT_REJECTED


@dataclass
class Quirks:
    """How one model differs. A deployment's name reveals nothing, so these are learned from the replies."""

    cap_name: str = "max_tokens"
    takes_temperature: bool = True
    takes_grammar: bool = True
    streams: bool = True
    counts_streams: bool = True
    thinks: bool = False

    def adapt(self, sent: dict[str, Any], complaint: str) -> bool:
        """Learn from the endpoint's complaint about a request. Returns whether another try could succeed."""
        if "grammar" in sent and "grammar" in complaint:
            self.takes_grammar = False
            return True
        if "stream_options" in sent and "stream_options" in complaint:
            self.counts_streams = False
            return True
        if "stream" in sent and re.search(r"\bstream", complaint):
            self.streams = False
            return True
        if "temperature" in sent and "temperature" in complaint:
            self.takes_temperature = False
            return True
        if "max_tokens" in sent and "max_tokens" in complaint and "context" not in complaint:
            self.cap_name = "max_completion_tokens"
            self.thinks = True
            return True
        return False


class _Message(BaseModel):
    content: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _TokenCounts(BaseModel):
    prompt_tokens: int | None = None
    total_tokens: int | None = None


class _ListedModel(BaseModel):
    owned_by: str | None = None


class _ModelList(BaseModel):
    data: list[_ListedModel]


class Completion(BaseModel):
    """The parts of an endpoint's response that Askwell reads."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _TokenCounts | None = None

    @property
    def content(self) -> str:
        return self.choices[0].message.content or ""

    @property
    def cut_off(self) -> bool:
        return self.choices[0].finish_reason in ("length", "content_filter")

    @property
    def shows_thinking(self) -> bool:
        """Whether the model spent tokens on thinking, openly or not."""
        message = self.choices[0].message
        return bool(message.reasoning or message.reasoning_content or "think>" in self.content or not self.content)

    def tokens_spent(self, prompt: Sequence[Turn]) -> int:
        """The endpoint's own count, or an estimate where it gives none."""
        if self.usage and self.usage.total_tokens:
            return self.usage.total_tokens
        return estimate_prompt(prompt) + estimate_tokens(self.content)

    def reply(self, prompt: Sequence[Turn]) -> Reply:
        """The reply without its thinking. Raises if it cannot be trusted."""
        if self._prompt_was_truncated(prompt):
            raise Unavailable(CONTEXT_TOO_SMALL)
        is_broken = not self.content.strip() or self.choices[0].finish_reason == "error"
        if is_broken and not self.cut_off:
            raise Unavailable("The model sent an empty or broken reply. Try again in a moment.")
        _, _, after_thinking = self.content.rpartition("</think>")
        text, _, _ = after_thinking.partition("<think>")
        return Reply(text.strip(), self.cut_off)

    def _prompt_was_truncated(self, prompt: Sequence[Turn]) -> bool:
        """Detect a server, such as Ollama, that silently dropped part of the prompt."""
        tokens_read = self.usage.prompt_tokens if self.usage else None
        if not tokens_read or tokens_read < SMALLEST_CONTEXT_TOKENS:
            return False
        characters = sum(len(turn["content"]) for turn in prompt)
        return characters / tokens_read > MAX_CHARS_PER_TOKEN


class Endpoint:
    """The server at OPENAI_BASE_URL."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.quirks: defaultdict[str | None, Quirks] = defaultdict(Quirks)  # by model
        self._server_is_llama_cpp: bool | None = None

    @cached_property
    def client(self) -> "AsyncOpenAI":
        from openai import AsyncOpenAI  # Slow to import, and verified answers do without it.

        key = self._settings.openai_api_key
        return AsyncOpenAI(
            api_key=key.get_secret_value() if key else "none",
            base_url=self._settings.openai_base_url or "https://api.openai.com/v1",
            timeout=None,  # The SDK would try again after a timeout of its own, so `request` keeps the time.
            max_retries=2,
        )

    async def close(self) -> None:
        if "client" in vars(self):
            await self.client.close()

    async def request(
        self, model: str | None, turns: Sequence[Turn], max_tokens: int, grammar: str | None = None
    ) -> Completion:
        """Ask for a completion. An option that the endpoint refuses is dropped, now and from then on."""
        import openai

        quirks = self.quirks[model]
        body: dict[str, Any] = {"model": model, "messages": turns, quirks.cap_name: max_tokens}
        if quirks.takes_temperature:
            body["temperature"] = 0
        if quirks.streams:
            body["stream"] = True
        if quirks.streams and quirks.counts_streams:
            body["stream_options"] = {"include_usage": True}
        if grammar and quirks.takes_grammar and not quirks.thinks and await self._is_llama_cpp():
            body["grammar"] = grammar
        try:
            completion = await self._post(body)
        except openai.APIStatusError as error:
            if error.status_code in (400, 422) and quirks.adapt(body, error.response.text):
                return await self.request(model, turns, max_tokens, grammar)
            if error.status_code == 400 and "context" in error.response.text and max_tokens > SMALL_CAP:
                # vLLM refuses a cap that would not fit the context together with the prompt.
                return await self.request(model, turns, SMALL_CAP, grammar)
            self._log(error)
            if error.status_code in (400, 413, 422):
                raise PromptRejected(_describe(error)) from None
            raise Unavailable(_describe(error)) from None
        except TimeoutError:
            raise Unavailable("The model took too long to reply. Try again in a moment.") from None
        except openai.APIConnectionError:
            raise Unavailable("I cannot reach the model. Try again in a moment.") from None
        except ValueError:
            raise Unavailable("The model endpoint sent something other than a chat completion.") from None
        if "grammar" in body and completion.shows_thinking:
            quirks.takes_grammar = False  # It was held to the grammar while it thought.
            return await self.request(model, turns, max_tokens)
        return completion

    async def _post(self, body: dict[str, Any]) -> Completion:
        """Send a request and read its reply. The time limit is on silence, so a long query is never cut short."""
        import httpx2
        from openai import APIConnectionError

        client = self.client
        seconds = self._settings.askwell_model_timeout
        async with asyncio.timeout(seconds) as deadline:
            response = await client.post("/chat/completions", body=body, cast_to=httpx2.Response, stream=True)

            async def lines() -> AsyncIterator[str]:
                async for line in response.aiter_lines():
                    if line.startswith("data"):  # A comment only keeps the connection open.
                        deadline.reschedule(asyncio.get_running_loop().time() + seconds)
                    yield line

            try:
                if "text/event-stream" in response.headers.get("content-type", ""):
                    return Completion.model_validate(await joined_chunks(lines()))
                return Completion.model_validate_json(await response.aread())
            except httpx2.TransportError as error:
                raise APIConnectionError(request=response.request) from error
            finally:
                await response.aclose()

    async def _is_llama_cpp(self) -> bool:
        """Whether the server says that it is llama.cpp's, which takes a grammar. It is asked once."""
        import openai

        if self._server_is_llama_cpp is None:
            self._server_is_llama_cpp = False
            if self._settings.openai_base_url:
                with suppress(openai.OpenAIError, ValidationError, TimeoutError):
                    async with asyncio.timeout(LISTING_SECONDS):
                        listing = await self.client.get("/models", cast_to=str, options={"max_retries": 0})
                    owners = [each.owned_by for each in _ModelList.model_validate_json(listing).data]
                    self._server_is_llama_cpp = "llamacpp" in owners
        return self._server_is_llama_cpp

    def _log(self, error: "APIStatusError") -> None:
        """Log the kind of error. Its words are left out, since they can quote the prompt, and so rows of a result."""
        kind = f"type {error.type}, code {error.code}, parameter {error.param}"
        if key := self._settings.openai_api_key:
            kind = kind.replace(key.get_secret_value(), "[key]")
        log.warning("The model endpoint answered %d: %s", error.status_code, kind[:LONGEST_LOGGED_COMPLAINT])


def _describe(error: "APIStatusError") -> str:
    """Say what went wrong. The endpoint's own words can hold a key or an address, so they are never shown."""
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
