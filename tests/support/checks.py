"""Tries a query as if a model had written it, with no model."""

from core.answers.outcome import Request
from core.answers.trying import try_query


async def tried(engine, text, question="Something", space="sales"):
    parts = engine.parts
    context = await parts.contexts.of(await parts.datasets.of(await engine.spaces.get(space)))
    return await try_query(text, Request(question), context, parts.pipeline.runner)


def codes(attempt):
    return [doubt.code for doubt in attempt.outcome.doubts]


async def spy_on_warehouse(engine, monkeypatch):
    """A list that gains each query which the shop's warehouse runs from now on."""
    dataset = await engine.parts.datasets.of(await engine.spaces.get("sales"))
    await engine.parts.contexts.of(dataset)
    kind, sent = type(dataset.warehouse), []
    run = kind.run
    monkeypatch.setattr(kind, "run", lambda self, query, rows: sent.append(query.display) or run(self, query, rows))
    return sent
