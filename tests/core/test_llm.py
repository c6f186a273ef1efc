"""The model client against endpoints as they really behave."""

import asyncio

import pytest
from aiohttp import web

from core.errors import OverLimit, Unavailable
from core.llm import Model
from core.settings import Settings
from scripts.testbed.fakes.loopback import serve
from scripts.testbed.fakes.model import Reply

HELLO = [{"role": "user", "content": "Hello"}]
SOON = {"retry-after-ms": "1"}


@pytest.fixture
async def client(model):
    made = []

    def make(**settings):
        made.append(Model(Settings(**settings)))
        return made[-1]

    yield make
    for each in made:
        await each.close()


async def test_options_that_an_endpoint_rejects_are_dropped_and_stay_dropped(client, model):
    def reasoning_model(body):
        if "max_tokens" in body:
            return Reply(status=400, error="Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return Reply(status=400, error=[{"error": {"message": "Bad temperature"}}]) if "temperature" in body else "Hi"

    model.respond, llm = reasoning_model, client()
    assert [(await llm.session().complete(HELLO, 50)).text for _ in range(2)] == ["Hi", "Hi"]
    assert len(model.requests) == 4 and not {"max_tokens", "temperature"} & set(model.requests[-1])


async def test_a_model_that_spends_the_cap_on_thinking_gets_more(client, model):
    model.respond = lambda body: "<think>…</think>Hi" if body["max_tokens"] > 5000 else Reply("<think>So", "length")
    reply = await client().session(tokens=50_000).complete(HELLO, 50)
    assert (reply.text, reply.cut_off) == ("Hi", False)


async def test_passing_failures_are_retried(client, model):
    model.reply(Reply(status=503, headers=SOON), Reply(status=429, headers=SOON), "Hi")
    assert (await client().session(tokens=1000).complete(HELLO, 50)).text == "Hi"


async def test_a_silent_model_times_out_and_is_not_tried_again(client, model):
    model.respond = lambda _: Reply(wait=asyncio.Event())
    with pytest.raises(Unavailable, match="too long"):
        await client(askwell_model_timeout=0.5).session(tokens=1000).complete(HELLO, 50)
    assert len(model.requests) == 1


async def test_the_budget_counts_and_stops(client, model):
    model.reply(Reply("Hi", usage={"prompt_tokens": 900, "completion_tokens": 100}))
    session = client().session(tokens=1000)
    await session.complete(HELLO, 50)
    with pytest.raises(OverLimit, match="1,000 tokens"):
        await session.complete(HELLO, 50)
    assert (session.budget.calls, session.budget.tokens, len(model.requests)) == (1, 1000, 1)


async def test_a_prompt_that_the_endpoint_cut_short_is_not_trusted(client, model):
    model.reply(Reply("SELECT 1", usage={"prompt_tokens": 2050, "completion_tokens": 3}))
    with pytest.raises(Unavailable, match="OLLAMA_CONTEXT_LENGTH"):
        await client().session(tokens=50_000).complete([{"role": "user", "content": "column, " * 2200}], 50)


async def test_calls_in_flight_are_limited(client, model):
    model.respond, llm = lambda _: Reply("Hi", delay=0.05), client(askwell_model_concurrency=2)
    await asyncio.gather(*(llm.session().complete(HELLO, 50) for _ in range(6)))
    assert model.most_in_flight == 2


async def test_a_waiting_person_goes_before_background_work(client, model):
    release, llm = asyncio.Event(), client(askwell_model_concurrency=1)
    model.respond = lambda _: Reply("Hi", wait=release)

    async def call(text, background=False):
        await llm.session(background=background).complete([{"role": "user", "content": text}], 50)

    calls = [call("first"), call("benchmark", background=True), call("gives up"), call("second"), call("third")]
    tasks = [asyncio.create_task(each) for each in calls]
    await asyncio.sleep(0)
    tasks.pop(2).cancel()
    release.set()
    await asyncio.gather(*tasks)
    assert model.prompts == ["first", "second", "third", "benchmark"]


@pytest.mark.parametrize("refused", ["stream_options", "stream"])
async def test_an_endpoint_that_will_not_stream_is_asked_plainly(client, model, refused):
    model.respond = lambda body: Reply(status=400, error=f"Unknown field: {refused}") if refused in body else "Hi"
    assert (await client().session().complete(HELLO, 50)).text == "Hi"
    assert len(model.requests) == 2


@pytest.mark.parametrize(("owner", "is_sent"), [("llamacpp", True), ("openai", False)])
async def test_a_grammar_goes_only_to_a_server_that_takes_one(client, model, owner, is_sent):
    model.owner, model.respond = owner, lambda _: "Hi"
    await client().session().complete(HELLO, 50, grammar='root ::= "Hi"')
    assert ("grammar" in model.requests[0]) is is_sent


@pytest.fixture
async def trickling(client):
    """Makes a model whose endpoint sends these lines a tenth of a second apart."""
    runners = []

    async def make(*lines):
        async def complete(request):
            response = web.StreamResponse(headers={"content-type": "text/event-stream"})
            await response.prepare(request)
            for line in lines:
                await response.write(f"{line}\n\n".encode())
                await asyncio.sleep(0.1)
            return response

        app = web.Application()
        app.router.add_post("/chat/completions", complete)
        runner, url = await serve(app)
        runners.append(runner)
        return client(openai_base_url=url, askwell_model_timeout=1).session()

    yield make
    for runner in runners:
        await runner.cleanup()


PIECE = 'data: {"choices": [{"delta": {"content": "a"}}]}'


async def test_a_reply_that_keeps_coming_outlasts_the_time_limit(trickling):
    session = await trickling(*[PIECE] * 13, "data: [DONE]")
    assert (await session.complete(HELLO, 50)).text == "a" * 13


@pytest.mark.parametrize("ending", [[], ['data: {"error": {"message": "Overloaded"}}'], ["data: <html>"]])
async def test_half_a_reply_is_never_used(trickling, ending):
    with pytest.raises(Unavailable):
        await (await trickling(PIECE, *ending)).complete(HELLO, 50)


async def test_a_cap_that_does_not_fit_the_context_is_lowered(client, model):
    complaint = "'max_tokens' is too large: 4096. This model's maximum context length is 4096 tokens."
    model.respond = lambda body: Reply(status=400, error=complaint) if body["max_tokens"] > 2000 else "Hi"
    assert (await client().session().complete(HELLO, 4096)).text == "Hi"
