"""Two replicas on one state database, and that database failing under them."""

import asyncio
import signal

import pytest
from sqlalchemy import exc, select

from bot.serve import apply_folder
from core.conversations.payloads import AnswerSubject
from core.engine import Engine
from core.jobs.payloads import JobPayload
from core.jobs.queue import LEASE_SECONDS
from core.jobs.worker import MAX_ATTEMPTS
from core.settings import Settings
from core.store.database import Interrupted, Transaction, fenced
from core.store.tables import jobs
from scripts.testbed.chaos import chaos
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, BY_REGION, COUNT, REVIEWS, SALES, Bot, sql_prompts
from scripts.testbed.postgres import Postgres
from scripts.testbed.serving import start_serve
from tests.support.operating import fetch
from tests.support.postgres import needs_postgres

ROOM = {"step": 5}


@pytest.fixture
async def other(bot, slack, model, shop, clock):
    other = Bot(slack, model, shop, clock)
    await other.start()
    await slack.until(lambda: len(slack.transport.sockets) == 2)
    yield other
    await other.stop()


class Step(JobPayload):
    kind = "step"
    name: str


async def add_step(engine, name, position):
    async with engine.parts.store.write() as transaction:
        await engine.parts.queue.add(transaction, Step(name=name), lane="thread", position=position)


async def keep_retrying(bot, slack, done):
    """Skips the waits between attempts, but never the lease of a job that is running."""

    async def hurry():
        if not await bot.engine.parts.store.all(select(jobs).where(jobs.c.lease.is_not(None))):
            bot.clock.advance(LEASE_SECONDS / 2)
            bot.engine.parts.queue.changed.set()
        return done()

    await slack.until(hurry, timeout=60)


async def test_replicas_that_start_together_migrate_and_apply_a_space_once(state, shop, setenv, caplog):
    setenv({"ASKWELL_SPACES": shop.file().parent})
    starting = [await start_serve(shop.folder, command=("space", "list")) for _ in range(3)]
    assert [await process.wait() for process in starting] == [0, 0, 0]
    async with Engine(Settings()) as one, Engine(Settings()) as two:
        await asyncio.gather(apply_folder(one), apply_folder(two))
        assert (await one.spaces.get("sales")).revision == 1 and "not applied" not in caplog.text


async def test_a_lane_runs_by_position_and_a_late_arrival_waits_for_what_has_begun(engine):
    await add_step(engine, "third", 3)
    await add_step(engine, "second", 2)
    (second,) = await engine.parts.queue.exchange((), ROOM, ())
    await add_step(engine, "first", 1)
    assert second.payload["name"] == "second" and await engine.parts.queue.exchange((), ROOM, ()) == []
    assert [job.payload["name"] for job in await engine.parts.queue.exchange([second], ROOM, ())] == ["first"]


async def test_whoever_has_lost_a_lease_can_neither_write_nor_touch_the_job(engine, clock):
    await add_step(engine, "only", 0)
    (lost,) = await engine.parts.queue.exchange((), ROOM, ())
    clock.advance(LEASE_SECONDS)
    (taken,) = await engine.parts.queue.exchange((), ROOM, ())
    with pytest.raises(Interrupted), fenced(lost.fence):
        await add_step(engine, "twice", 0)
    await engine.parts.queue.release([lost], 0, refund=False)
    assert await engine.parts.queue.exchange([lost], ROOM, ()) == []
    assert (await engine.parts.queue.renew([lost]), await engine.parts.queue.renew([taken])) == (set(), {taken.id})


async def test_an_answer_taken_over_from_a_stalled_replica_is_not_overwritten_by_it(bot, other, slack, model, clock):
    stalled = asyncio.Event()
    model.reply(Reply(BY_REGION, wait=stalled), COUNT)
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
    await slack.until(lambda: model.requests and slack.replies(question))

    def taken_over():
        clock.advance(LEASE_SECONDS * (len(sql_prompts(model)) == 1))
        return slack.replies(question)[0].table

    await slack.until(taken_over)
    stalled.set()
    await slack.until(lambda: not model.in_flight)
    await bot.click(slack.replies(question)[0], "Yes")
    assert [answer.table for answer in slack.replies(question)] == [[["Orders"], ["5"]]]


async def test_a_post_still_on_its_way_when_the_job_changes_hands_is_not_repeated(bot, slack, model):
    slack.delays["chat.postMessage"] = 3
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many customers do we have?")
    await slack.until(lambda: slack.held)
    slack.heal()
    await bot.stop()
    await bot.start()
    await slack.until(lambda: not slack.held)
    await bot.settle()
    assert [answer.table[1] for answer in slack.replies(question)] == [["3"]]


@pytest.mark.parametrize("mention", [True, False])
async def test_a_follow_up_that_overtakes_its_question_is_answered_after_it(bot, other, slack, model, mention):
    model.reply(COUNT, BY_REGION)
    first = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?", deliver=False)
    second = await slack.say(ASKER, SALES, f"{slack.mention * mention} And revenue by region?", first, deliver=False)
    overtaking = asyncio.create_task(slack.redeliver(second, retry=0))
    await asyncio.sleep(0.1)
    await slack.redeliver(first, retry=0)
    await overtaking
    await bot.settle()
    assert [answer.table[0] for answer in slack.replies(first)] == [["Orders"], ["Region", "Revenue"]]
    assert "How many orders?" in sql_prompts(model)[1]


async def test_answers_keep_their_order_when_the_first_post_fails(bot, slack, model):
    slack.fail("chat.postMessage", "http_500")
    model.reply(COUNT, BY_REGION)
    first = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
    await bot.say("And revenue by region?", thread=first)
    assert [answer.table[0] for answer in slack.replies(first)] == [["Orders"], ["Region", "Revenue"]]


async def test_two_replicas_send_one_digest(bot, other, slack, clock):
    await bot.ask("How many orders?", COUNT)
    clock.advance(7 * 86400)
    await asyncio.gather(bot.engine.monitoring.digests.send_due(), other.engine.monitoring.digests.send_due())
    await bot.settle()
    assert [message.fallback[:6] for message in slack.bot_messages(REVIEWS)] == ["Digest"]


async def test_a_database_outage_is_not_taken_for_a_failed_answer(bot, slack, model, monkeypatch):
    execute, failed = Transaction.execute, []

    async def failing_once(self, statement, **values):
        if model.requests and not failed and "usage" in str(statement):
            failed.append(statement)
            raise exc.OperationalError("", None, ConnectionResetError())
        return await execute(self, statement, **values)

    monkeypatch.setattr(Transaction, "execute", failing_once)
    answer = await bot.ask("How many orders?", COUNT, COUNT)
    assert failed and answer.table[1] == ["5"]


async def test_an_answer_outlasts_a_long_outage_of_slack(bot, slack, model):
    slack.fail("chat.update", "http_503", times=MAX_ATTEMPTS + 2)
    model.reply(bot.slowly(COUNT))
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
    await keep_retrying(bot, slack, lambda: slack.replies(question)[0].table)


@pytest.mark.parametrize("broken", ["answering", "showing"])
async def test_a_job_that_is_given_up_leaves_an_apology_not_a_placeholder(bot, slack, model, monkeypatch, broken):
    async def show_only_the_placeholder(subject, delivery):
        assert not delivery.sent_version
        return await bot.engine.parts.answer_messages.load(subject, delivery)

    if broken == "showing":
        bot.engine.parts.outbox.register(AnswerSubject, show_only_the_placeholder)
    else:
        monkeypatch.setattr(bot.engine.parts.records, "answers_before", None)
    model.reply(bot.slowly(COUNT))
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
    await keep_retrying(bot, slack, lambda: "under reference" in slack.replies(question)[0].text)
    assert "Working on it" in slack.replies(question)[0].versions[0].text


@needs_postgres
async def test_with_the_database_down_health_says_so_and_sigterm_still_ends_it(slack, model, shop, setenv, monitored):
    async with Postgres() as postgres:
        setenv(slack.env() | {"ASKWELL_SPACES": shop.file().parent, "DATABASE_URL": postgres.url})
        process = await start_serve(shop.folder)
        try:
            await slack.connected(60)
            model.reply(Reply(COUNT, wait=asyncio.Event()))
            await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
            await slack.until(lambda: model.requests)
            await postgres.crash()
            assert await fetch(monitored, "/healthz") == (503, "cannot reach: database")
            await postgres.start()
            assert await fetch(monitored, "/healthz") == (200, "ok")
            await postgres.crash()
        finally:
            process.send_signal(signal.SIGTERM)
            assert await process.wait() == 0


@needs_postgres
async def test_a_short_chaos_run():
    wrong, done = await chaos(questions=100, kills=3, seconds=30)
    assert not any(wrong.values()), wrong
    assert done["kills"] == 3 and done["questions acknowledged"] > 50 and done["reviews requested"]
