"""Stop, and deleting a conversation, end the work in hand, in the warehouse too."""

import asyncio
import threading

import pytest

from core.access import OPERATOR
from core.conversations.stopping import STOPPED
from core.errors import FailureCode
from core.store.tables import answers
from core.warehouse import threads
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT

pytestmark = pytest.mark.all_cores

ENDLESS = "SELECT sum(a.range * b.range) AS n FROM range(1000000) a, range(1000000) b"


@pytest.fixture
def long_queries(monkeypatch):
    """The threads on which the warehouse has been at work for a noticeable time."""
    running, submit = set(), threads._POOL.submit

    def watched(work, stop):
        def run():
            timer = threading.Timer(0.3, running.add, [stop])
            timer.start()
            try:
                return work(stop)
            finally:
                timer.cancel()
                running.discard(stop)

        return submit(run)

    monkeypatch.setattr(threads._POOL, "submit", watched)
    return running


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.02)


async def ask_without_waiting(bot, reply, thread=None):
    bot.model.reply(reply)
    question = await bot.slack.say(ASKER, "C0SALES", f"{bot.slack.mention} A slow one", thread)
    await until(lambda: bot.slack.replies(question))
    return bot.slack.replies(question)[0]


@pytest.mark.parametrize("how", ["button", "word"])
async def test_stop_cancels_the_query(bot, slack, long_queries, how):
    placeholder = await ask_without_waiting(bot, ENDLESS)
    await until(lambda: long_queries)
    if how == "button":
        await bot.click(placeholder, "Stop")
    else:
        await bot.say("Stop!", thread=placeholder, mention=False)
    await until(lambda: not long_queries)
    assert "I stopped" in placeholder.text and "Regenerate" in placeholder.buttons
    assert slack.bot_messages() == [placeholder]


async def test_a_colleague_cannot_stop_it_and_the_thread_goes_on_afterwards(bot, slack):
    placeholder = await ask_without_waiting(bot, Reply(wait=asyncio.Event()))
    await slack.click(COLLEAGUE, placeholder, "Stop")
    await until(lambda: slack.ephemerals(COLLEAGUE))
    assert "CAN MANAGE" in bot.aside(COLLEAGUE) and "Working" in placeholder.text
    await bot.click(placeholder, "Stop")
    await bot.say("How many orders?", COUNT, thread=placeholder)
    assert slack.replies(placeholder)[0].table[1] == ["5"]


@pytest.mark.parametrize("work", ["question", "Refresh data", "Download CSV"])
async def test_deleting_the_conversation_cancels_it(bot, slack, shop, long_queries, work):
    sql = "SELECT sum(a.range * b.range) AS n FROM range(1000000) a, items, range(1000) b WHERE quantity > 5"
    answer = await bot.ask("Large items", sql.replace("1000000", "100000"))
    shop.load("INSERT INTO items SELECT 1, 6 FROM range(100000)")
    if work == "question":
        await ask_without_waiting(bot, ENDLESS, thread=answer)
    else:
        await slack.click(ASKER, answer, work)
    await until(lambda: long_queries)
    await slack.select(ASKER, answer, "menu", "Delete conversation")
    await until(lambda: slack.modal(ASKER))
    await bot.submit(ASKER)
    await until(lambda: not long_queries)
    assert slack.bot_messages() == []


async def test_a_cancelled_question_leaves_no_pending_answer(engine, model):
    model.reply(Reply(COUNT, wait=asyncio.Event()))
    asking = asyncio.create_task(engine.questions.ask(OPERATOR, "sales", "How many orders?"))
    while not model.requests:
        await asyncio.sleep(0.01)
    asking.cancel()
    await asyncio.gather(asking, return_exceptions=True)
    (row,) = await engine.parts.store.all(answers.select())
    answer = await engine.parts.records.answer(row.id)
    assert answer.finished and answer.outcome.failed_with(FailureCode.STOPPED)


async def test_someone_with_a_row_filter_is_told_that_it_stopped(bot, slack, model):
    await bot.apply(row_access=[{"who": [ASKER], "rows": {"orders": "status = 'open'"}}])
    model.reply(Reply(COUNT, wait=asyncio.Event()))
    await slack.say(ASKER, slack.dm(ASKER), "How many orders?")
    await slack.until(lambda: model.requests and bot.dms())
    await bot.click(bot.dms()[0], "Stop")
    assert STOPPED.text in bot.dms()[0].text
