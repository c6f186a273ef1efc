"""What needs no model goes on while the model hangs."""

import asyncio

import pytest
from sqlalchemy import select

from core.store.tables import jobs
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, COUNT, SALES

VERIFIED = "How many customers do we have?"


@pytest.fixture(autouse=True)
def one_call_at_a_time(setenv):
    setenv({"ASKWELL_MODEL_CONCURRENCY": 1})


def hang(model):
    """The model replies to nothing until the returned event is set."""
    release = asyncio.Event()
    model.respond = lambda _: Reply(COUNT, wait=release)
    return release


async def ask_without_waiting(slack, text):
    return await slack.say(ASKER, SALES, f"{slack.mention} {text}")


async def test_a_verified_question_passes_those_that_wait_for_the_model(bot, slack, model):
    release = hang(model)
    waiting = [await ask_without_waiting(slack, f"How many orders, take {n}?") for n in range(6)]
    await slack.until(lambda: all(map(slack.replies, waiting)))
    verified = await ask_without_waiting(slack, VERIFIED)
    assert await slack.until(lambda: slack.replies(verified)[0].table) == [["Customers"], ["3"]]
    assert len(model.requests) == 1

    release.set()
    await bot.settle()
    assert [slack.replies(each)[0].table[1] for each in waiting] == [["5"]] * 6 and model.most_in_flight == 1


async def test_refreshes_pass_those_that_wait_for_their_prose(bot, slack, model, shop):
    answers = [await bot.ask(f"How many orders, take {n}?", COUNT) for n in range(9)]
    shop.load("INSERT INTO orders VALUES (6, 1, 1, 'open', '2026-05-01')")
    hang(model)
    for answer in answers:
        await slack.click(ASKER, answer, "Refresh data")
    await slack.until(lambda: all(answer.table[1] == ["6"] for answer in answers))


async def test_a_backlog_past_the_bound_stays_in_the_queue_and_is_answered(bot, slack, model, monkeypatch):
    monkeypatch.setattr("core.jobs.slots.MOST_WAITING", 1)
    release = hang(model)
    waiting = [await ask_without_waiting(slack, f"How many orders, take {n}?") for n in range(6)]
    await slack.until(lambda: all(map(slack.replies, waiting)) and model.requests)

    async def taken_up():
        return len(
            await bot.engine.parts.store.all(select(jobs).where(jobs.c.kind == "answer", jobs.c.lease.is_not(None)))
        )

    async def slots_are_full():
        return await taken_up() >= 3

    await slack.until(slots_are_full)
    assert await taken_up() == 3  # One has lent its slot, and two keep theirs.
    release.set()
    await bot.settle()
    assert [slack.replies(each)[0].table[1] for each in waiting] == [["5"]] * 6
