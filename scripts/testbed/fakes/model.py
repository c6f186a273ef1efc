"""A scripted OpenAI-compatible model behind real HTTP on loopback.

    async with FakeModel() as model:
        model.reply("SELECT 1", Reply(status=500), Reply("SELECT", finish_reason="length"))
        model.respond = lambda body: "One." if "Summarise" in prompt_of(body) else None
        ...  # Point OPENAI_BASE_URL at model.url.
        assert not model.unscripted

`respond` is asked first; when it returns None, the next queued reply is used.
"""

import asyncio
import inspect
import json
import time
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from scripts.testbed.fakes.loopback import serve


@dataclass
class Reply:
    content: str | None = ""
    finish_reason: str = "stop"
    delay: float = 0
    wait: asyncio.Event | None = None  # The reply is held until this is set.
    status: int = 200
    error: str | dict | list = "The scripted model failed."  # A message, or the whole body.
    usage: dict | None = None  # Estimated when None; {} leaves it out.
    headers: dict = field(default_factory=dict)


def prompt_of(body):
    """The text of all the messages in a request."""
    contents = (message.get("content") or "" for message in body["messages"])
    return "\n".join(c if isinstance(c, str) else "".join(part.get("text", "") for part in c) for c in contents)


class FakeModel:
    name = "scripted"
    owner = "tests"

    def __init__(self):
        self.requests = []
        self.unscripted = []
        self.queue = deque()
        self.respond = None
        self.in_flight = 0
        self.most_in_flight = 0

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.add_routes([web.post("/v1/chat/completions", self._complete), web.get("/v1/models", self._models)])
        self._runner, base = await serve(app)
        self.url = f"{base}/v1"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def env(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "sk-fake", "ASKWELL_MODEL": self.name}

    def reply(self, *replies):
        self.queue.extend(replies)

    @property
    def prompts(self):
        return [prompt_of(body) for body in self.requests]

    async def _models(self, _request):
        model = {"id": self.name, "object": "model", "created": 0, "owned_by": self.owner}
        return web.json_response({"object": "list", "data": [model]})

    async def _complete(self, request):
        body = await request.json()
        self.requests.append(body)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = await self._next_reply(body)
            if reply.wait:
                await reply.wait.wait()
            await asyncio.sleep(reply.delay)
        finally:
            self.in_flight -= 1
        answer = _completion(body, reply) if reply.status == 200 else _failure(reply.error)
        if reply.status == 200 and body.get("stream"):
            return web.Response(text=_events(body, answer), content_type="text/event-stream", headers=reply.headers)
        return web.json_response(answer, status=reply.status, headers=reply.headers)

    async def _next_reply(self, body):
        reply = self.respond(body) if self.respond else None
        if inspect.isawaitable(reply):
            reply = await reply
        if reply is None and self.queue:
            reply = self.queue.popleft()
        if reply is None:
            self.unscripted.append(body)
            return Reply(status=400, error="No reply was scripted for this call.")
        return Reply(reply) if isinstance(reply, str) else reply


def _events(body, completion):
    """A completion as a stream: its text in two pieces, then why it ended, then its usage if that was asked for."""
    (choice,) = completion["choices"]
    text = choice["message"]["content"] or ""
    halves = text[: len(text) // 2], text[len(text) // 2 :]
    chunks = [{"choices": [{"index": 0, "delta": {"content": half}}]} for half in halves]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    if "usage" in completion and body.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": completion["usage"]})
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def _failure(error):
    if isinstance(error, str):
        return {"error": {"message": error, "type": "invalid_request_error", "param": None, "code": None}}
    return error


def _completion(body, reply):
    usage = reply.usage
    if usage is None:
        usage = {"prompt_tokens": len(prompt_of(body)) // 4 + 1, "completion_tokens": len(reply.content or "") // 4 + 1}
    message = {"role": "assistant", "content": reply.content}
    return {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        **({"usage": {"total_tokens": sum(usage.values()), **usage}} if usage else {}),
    }
