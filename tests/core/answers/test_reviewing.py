"""A model's review of an answer, which is asked for together with the sentence."""

import asyncio

import pytest

from core.answers.reviewing import REVIEWED
from scripts.testbed.fakes.model import Reply, prompt_of
from scripts.testbed.harness import ASKER, COUNT, SALES, ask
from tests.support.measures import DEFINITIONS

WRONG = "WRONG: It counts **all** orders, see https://example.com"


@pytest.fixture(autouse=True)
def reviewer(setenv):
    setenv({"ASKWELL_REVIEW_MODEL": "reviewer"})


def review_with(model, verdict):
    model.respond = lambda body: verdict if body["model"] == "reviewer" else None


async def test_a_doubt_replaces_the_models_sentence(engine, model):
    review_with(model, WRONG)
    model.reply(COUNT, "We have {A1} of them.")
    outcome = await ask(engine, "How many paid orders?")
    assert (outcome.confidence, [doubt.code for doubt in outcome.doubts]) == ("unsure", [REVIEWED])
    assert outcome.doubts[0].text.endswith("It counts all orders, see") and "We have" not in outcome.text
    (prompt,) = [prompt_of(body) for body in model.requests if body["model"] == "reviewer"]
    assert "How many paid orders?" in prompt and "FROM orders" in prompt


@pytest.mark.parametrize("verdict", ["OK", "Nothing is WRONG here.", "", Reply(status=401)])
async def test_any_other_reply_leaves_the_answer_as_it_is(engine, model, verdict):
    review_with(model, verdict if isinstance(verdict, Reply) else Reply(verdict))
    model.reply(COUNT, "We have {A1} of them.")
    outcome = await ask(engine, "How many orders?")
    assert (outcome.confidence, outcome.text) == ("checked", "We have 5 of them.")


async def test_there_is_no_review_without_a_sentence(engine, model, shop):
    model.reply(COUNT, COUNT)
    await ask(engine, "How many orders?", prose=False)
    await shop.apply(engine, share_data_with_model=False)
    await ask(engine, "How many orders?")
    assert [body["model"] for body in model.requests] == [model.name, model.name]


async def test_the_table_does_not_wait_and_the_doubt_outlasts_a_refresh(bot, slack, model):
    held = asyncio.Event()
    review_with(model, Reply(WRONG, wait=held))
    model.reply(COUNT, "We have {A1} of them.")
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many paid orders?")
    await slack.until(lambda: any(reply.table for reply in slack.replies(question)))
    held.set()
    await bot.settle()
    (answer,) = slack.replies(question)
    assert "not sure" in answer.text and "It counts all orders" in answer.text
    await bot.click(answer, "Refresh data")
    assert "It counts all orders" in slack.replies(question)[0].text


async def test_a_pick_from_a_menu_drops_the_doubt(bot, slack, model):
    await bot.apply(definitions=DEFINITIONS)
    review_with(model, "WRONG: It is split by region, unasked.")
    answer = await bot.ask("How did we do?", "MEASURE: revenue\nBY: region", "We did well.")
    assert "unasked" in answer.text
    await slack.select(ASKER, answer, "Breakdown", "No breakdown")
    await bot.settle()
    assert "Revenue, all time" in answer.text and "unasked" not in answer.text
