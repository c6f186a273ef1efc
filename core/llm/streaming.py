"""Puts a streamed reply together, in the form that a reply has when it is not streamed."""

import json
from collections.abc import AsyncIterator
from typing import Any

_TEXT_FIELDS = ("content", "reasoning", "reasoning_content")


async def joined_chunks(lines: AsyncIterator[str]) -> dict[str, Any]:
    """Read server-sent events to their end. A stream that breaks off gets the finish reason "error".

    Raises ValueError for an event that is not JSON.
    """
    pieces: dict[str, list[str]] = {name: [] for name in _TEXT_FIELDS}
    finish_reason = None
    usage = None
    async for line in lines:
        field, _, data = line.partition(":")
        if field != "data":
            continue
        if data.strip() == "[DONE]":
            finish_reason = finish_reason or "stop"
            continue  # Read on, so that the connection can be used again.
        chunk = json.loads(data)
        if not isinstance(chunk, dict) or chunk.get("error"):
            finish_reason = "error"
            break
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or ():
            finish_reason = choice.get("finish_reason") or finish_reason
            for name, text in (choice.get("delta") or {}).items():
                if name in pieces and isinstance(text, str):
                    pieces[name].append(text)
    message = {name: "".join(texts) for name, texts in pieces.items()}
    return {"choices": [{"message": message, "finish_reason": finish_reason or "error"}], "usage": usage}
