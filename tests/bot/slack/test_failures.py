"""Slack, the model, the data and the process itself, failing."""

import asyncio
import sys

import aiohttp
import pytest

from bot.slack.api import CALL_SECONDS
from core.jobs.queue import LEASE_SECONDS
from scripts.testbed.fakes.model import Reply
from scripts.testbed.fakes.slack import NoAck
from scripts.testbed.harness import ASKER, BY_REGION, COUNT, SALES, Bot, free_port, is_prose, sql_prompts
from tests.support.queries import daily

COMPLETE = "files.completeUploadExternal"


@pytest.mark.parametrize("method", ["chat.postMessage", "chat.update"])
@pytest.mark.parametrize("fault", ["ratelimited", "http_500", "internal_error", "drop_before", "drop_after"])
async def test_delivery_is_retried_and_nothing_is_done_twice(bot, slack, model, method, fault):
    slack.fail(method, fault)
    answer = await bot.ask("How many orders?", bot.slowly(COUNT))
    assert slack.bot_messages() == [answer] and answer.table[1] == ["5"] and len(sql_prompts(model)) == 1


async def test_a_lost_post_outside_a_thread_is_found_too(bot, slack):
    slack.fail("chat.postMessage", "drop_after")
    await bot.command("ask How many customers do we have?")
    assert [message.table for message in slack.bot_messages()] == [[["Customers"], ["3"]]]


async def test_while_rate_limited_it_waits_and_then_sends_only_the_latest_state(bot, slack):
    slack.fail("chat.update", "ratelimited")
    answer = await bot.ask("How many orders?", bot.slowly(COUNT))
    refused, accepted = slack.calls_to("chat.update")
    assert accepted.at - refused.at >= 1 and len(answer.versions) == 2


async def test_an_answer_that_cannot_be_posted_is_reported_by_dm(bot, slack):
    slack.fail("chat.postMessage", "restricted_action_read_only_channel")
    slack.fail("chat.postMessage", None)
    await bot.say("How many orders?", Reply(COUNT, delay=0.3))
    assert "could not post" in bot.dms()[0].text


@pytest.mark.parametrize(
    ("status", "says"), [(401, "refused Askwell's key"), (404, "no such model"), (429, "rate limit"), (500, "HTTP 500")]
)
async def test_a_failing_model_gives_a_short_true_message(bot, model, status, says):
    failure = Reply(status=status, error="Bad key sk-fake at http://10.0.0.1", headers={"retry-after-ms": "1"})
    model.respond = lambda _: failure
    answer = await bot.ask("How many orders?")
    assert says in answer.text and "sk-fake" not in answer.text and "10.0" not in answer.text

    model.respond = lambda _: COUNT
    await bot.click(answer, "Regenerate")
    assert bot.slack.bot_messages()[-1].table[1] == ["5"]


async def test_the_table_stands_when_the_prose_fails(bot, model):
    model.respond = lambda body: Reply(status=401) if is_prose(body) else COUNT
    answer = await bot.ask("How many orders?")
    assert answer.table[1] == ["5"] and "There are 5 orders." in answer.text


async def test_missing_data_is_reported_without_its_path(bot, shop):
    shop.data.unlink()
    answer = await bot.ask("How many orders?")
    assert "data" in answer.text and "shop" not in answer.text and "Working" not in answer.text


async def test_a_bug_is_an_apology_with_a_reference_to_the_log(bot, monkeypatch, caplog):
    monkeypatch.setattr("core.answers.running.chart_for", lambda *_: 1 / 0)
    answer = await bot.ask("How many orders?", COUNT)
    reference = answer.text.partition("reference ")[2][:8]
    assert len(reference) == 8 and reference in caplog.text and "ZeroDivision" not in answer.text


@pytest.mark.parametrize("transport", ["http"])
async def test_a_question_that_cannot_be_saved_is_not_acknowledged(bot, slack, monkeypatch):
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many customers do we have?", deliver=False)
    with monkeypatch.context() as broken, pytest.raises(NoAck):
        broken.setattr(bot.engine.parts.queue, "add", None)
        await slack.redeliver(question, retry=0)
    await slack.redeliver(question)
    await bot.settle()
    assert [answer.table[1] for answer in slack.replies(question)] == [["3"]]


@pytest.mark.parametrize("transport", ["http"])
async def test_http_has_a_health_check_and_refuses_what_is_unsigned(bot):
    async with aiohttp.ClientSession(f"http://127.0.0.1:{bot.engine.settings.port}") as http:
        assert (await http.get("/healthz")).status == 200
        assert (await http.post("/slack/events", json={"type": "url_verification", "challenge": "x"})).status == 401


async def test_socket_mode_comes_back_after_a_disconnect(bot, slack):
    await slack.disconnect()
    await slack.connected()
    assert (await bot.ask("How many orders?", COUNT)).table


async def test_a_stop_hands_the_question_to_the_next_start(bot, slack, model):
    model.reply(Reply(COUNT, wait=asyncio.Event()), COUNT)
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
    await slack.until(lambda: model.requests and slack.replies(question))
    await bot.stop()
    await bot.start()
    await bot.settle()
    assert [answer.table[1] for answer in slack.replies(question)] == [["5"]]


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_kill_9_loses_no_acknowledged_question(state, slack, model, shop, clock, setenv, transport):
    setenv(slack.env(free_port() if transport == "http" else None) | {"ASKWELL_SPACES": shop.file().parent})
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", "from bot.cli.main import run; run()", "serve")
    try:
        await slack.connected()
        model.respond = lambda _: Reply(COUNT, wait=asyncio.Event())
        begun = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
        await slack.until(lambda: model.requests and slack.replies(begun))
        just_acknowledged = await slack.say(ASKER, SALES, f"{slack.mention} And how many now?")
    finally:
        process.kill()
        await process.wait()

    model.respond = lambda _: COUNT
    clock.advance(max(LEASE_SECONDS, CALL_SECONDS))
    bot = Bot(slack, model, shop, clock)
    await bot.start()
    await bot.settle()
    await bot.stop()
    for question in (begun, just_acknowledged):
        assert [answer.table[1] for answer in slack.replies(question)] == [["5"]]


async def test_a_placeholder_that_cannot_be_updated_is_replaced(bot, slack):
    slack.fail("chat.update", "update_failed")
    await bot.say("How many orders?", bot.slowly(COUNT))
    assert [message.table for message in slack.bot_messages()] == [[["Orders"], ["5"]]]


async def test_a_lost_post_in_plain_text_is_found_too(bot, slack):
    slack.fail("chat.postMessage", "invalid_blocks")
    slack.fail("chat.postMessage", "drop_after")
    await bot.say("How many orders?", COUNT)
    assert [message.table for message in slack.bot_messages()] == [[["Orders"], ["5"]]]


@pytest.mark.parametrize("fault", ["drop_after", "drop_before", "ratelimited"])
async def test_a_file_is_uploaded_and_shared_once(bot, slack, fault):
    bot.expected_refusals = {"file_not_found"}
    slack.fail("files.completeUploadExternal", fault)
    await bot.click(await bot.ask("How many orders?", COUNT), "Download CSV")
    assert len(slack.files(SALES)) == len(slack.calls_to("files.getUploadURLExternal")) == 1


async def stop_while_slack_completes(bot, slack, nth=1):
    """Returns once the bot has stopped, with its nth completion of an upload still on its way."""
    bot.expected_refusals = {"file_not_found"}
    await slack.until(lambda: len(slack.calls_to(COMPLETE)) == nth and slack.held)
    await bot.stop()
    slack.heal()


async def delete_conversation(bot, answer):
    await bot.open(answer, "Delete conversation")
    await bot.submit(ASKER)


@pytest.mark.parametrize("fault", [None, "drop_before"])
async def test_a_csv_is_shared_once_across_a_stop_and_goes_with_its_conversation(bot, slack, fault):
    answer = await bot.ask("How many orders?", COUNT)
    slack.delays[COMPLETE] = 0.3
    slack.fail(COMPLETE, fault)
    await slack.click(ASKER, answer, "Download CSV")
    await stop_while_slack_completes(bot, slack)
    await slack.until(lambda: not slack.held)
    await bot.start()
    await bot.settle()
    assert len(slack.files(SALES)) == len(slack.uploads) == 1 and "no CSV" not in slack.bot_messages()[-1].text
    await delete_conversation(bot, answer)
    assert slack.files() == []


@pytest.mark.parametrize(("image_ready_after", "uploads"), [(0, 1), (1000, 2)], ids=["in the answer", "shared"])
async def test_a_chart_is_uploaded_once_across_a_stop(bot, slack, model, monkeypatch, image_ready_after, uploads):
    monkeypatch.setattr("bot.slack.delivery.IMAGE_WAITS", (0,))
    slack.file_ready_after, slack.delays[COMPLETE] = image_ready_after, 0.3
    model.reply(daily(60))
    question = await slack.say(ASKER, SALES, f"{slack.mention} Daily")
    await stop_while_slack_completes(bot, slack, nth=uploads)
    await slack.until(lambda: not slack.held)
    await bot.start()
    await bot.settle()
    assert len(slack.files()) == uploads
    await delete_conversation(bot, slack.replies(question)[0])
    assert slack.files() == []


async def test_a_csv_that_waited_for_slack_is_not_shared_under_new_rules(bot, slack, clock):
    answer = await bot.ask("How many orders?", COUNT)
    slack.fail(COMPLETE, "ratelimited")
    await slack.click(ASKER, answer, "Download CSV")
    await slack.until(lambda: slack.calls_to(COMPLETE))
    await bot.apply(channels=[])
    await bot.settle()
    assert slack.files() == [] and "There is no CSV" in slack.bot_messages()[-1].text


async def test_a_csv_that_slack_will_not_share_is_reported(bot, slack):
    slack.fail(COMPLETE, "storage_limit_reached")
    await bot.click(await bot.ask("How many orders?", COUNT), "Download CSV")
    assert "no room for more files" in slack.bot_messages()[-1].text


@pytest.mark.parametrize("in_older_thread", [False, True])
async def test_a_reply_that_overtakes_the_question_is_answered_once_that_arrives(
    bot, slack, model, clock, in_older_thread
):
    model.reply(COUNT, BY_REGION)
    thread = await slack.say(ASKER, SALES, "Is lunch at one?") if in_older_thread else None
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?", thread, deliver=False)
    await bot.say("And revenue by region?", thread=question, mention=False)
    clock.advance(60)
    await slack.redeliver(question)
    await bot.settle()
    assert [answer.table[0] for answer in slack.replies(question)] == [["Orders"], ["Region", "Revenue"]]


async def test_a_reply_to_a_post_that_was_lost_is_answered_once_that_is_found(bot, slack, model):
    slack.fail("chat.postMessage", "drop_after")
    slack.fail("conversations.history", "ratelimited", retry_after=2)
    await slack.command(ASKER, SALES, "/askwell", "ask How many customers do we have?")
    answer = await slack.until(lambda: slack.bot_messages()[0])
    await bot.say("And how many orders?", COUNT, thread=answer, mention=False)
    assert [each.table[1] for each in slack.replies(answer)] == [["5"]]
