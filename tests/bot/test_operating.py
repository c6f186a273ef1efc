"""Health, metrics, logs, limits, retention and backups."""

import asyncio
import json
import logging
import os
import re
import sys
from dataclasses import replace

import psutil
import pytest
from sqlalchemy import select

from bot.logs import Formatter
from core.answers.outcome import Confidence, Doubt
from core.settings import Settings
from core.store.tables import metadata
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import (
    ASKER,
    BY_REGION,
    COLLEAGUE,
    COUNT,
    EDITOR,
    MANAGER,
    REVIEWS,
    SALES,
    Bot,
    Cli,
    sql_prompts,
)
from scripts.testbed.serving import start_serve
from tests.support.curator import RULE, cards, debug
from tests.support.operating import DEPLOYMENT, VERIFIED, fetch
from tests.support.research import WHY, Analyst
from tests.support.reviews import request

DAY = 86400


async def restart(bot, setenv, **settings):
    await bot.stop()
    setenv({f"ASKWELL_{name.upper()}": value for name, value in settings.items()})
    await bot.start()


async def everything_stored(bot):
    return repr(
        [[tuple(row) for row in await bot.engine.parts.store.all(select(table))] for table in metadata.sorted_tables]
    )


@pytest.mark.parametrize("transport", ["http"])
async def test_metrics_are_on_their_own_loopback_port_and_name_nobody(monitored, bot):
    async def answered():
        found = re.search(
            r'answers_total\{space="sales",status="answered"\} (\S+)', (await fetch(monitored, "/metrics"))[1]
        )
        return float(found[1]) if found else 0

    before = await answered()
    await bot.ask("How many orders?", COUNT)
    assert await answered() == before + 1
    _, page = await fetch(monitored, "/metrics")
    assert 'askwell_up{part="database"} 1.0' in page and ASKER not in page
    assert [name for name in re.findall(r"`(askwell_\w+)`", DEPLOYMENT) if f"# TYPE {name} " not in page] == []
    assert (await fetch(bot.engine.settings.port, "/metrics"))[0] == 404
    assert {each.laddr.ip for each in psutil.Process().net_connections() if each.laddr.port == monitored} == {
        "127.0.0.1"
    }


async def test_health_fails_while_the_socket_is_down(monitored, bot, slack):
    assert await fetch(monitored, "/healthz") == (200, "ok")
    slack.fail("apps.connections.open", "http_500", times=100)
    await slack.disconnect(warn=False)
    assert await fetch(monitored, "/healthz") == (503, "cannot reach: slack")


@pytest.mark.parametrize("transport", ["http"])
async def test_health_fails_when_the_token_is_revoked(bot, slack):
    slack.fail("auth.test", "token_revoked")
    assert await fetch(bot.engine.settings.port, "/healthz") == (503, "cannot reach: slack")


async def test_the_log_is_json_and_quotes_no_secret_question_or_row(state, slack, model, shop, setenv):
    setenv(slack.env() | {"ASKWELL_SPACES": shop.file().parent, "ASKWELL_LOG_FORMAT": "json"})
    model.respond = lambda body: (
        Reply(status=400, error=f"sk-fake cannot read {body}") if model.requests[1:] else BY_REGION
    )
    process = await start_serve(shop.folder, stderr=asyncio.subprocess.PIPE)
    try:
        await slack.connected(60)
        question = await slack.say(ASKER, SALES, f"{slack.mention} Revenue by region?")
        await slack.until(lambda: model.requests[1:] and slack.replies(question)[0].table)
    finally:
        process.terminate()
        log = (await process.communicate())[1].decode()
    messages = " ".join(json.loads(line)["message"] for line in log.splitlines())
    assert "answered 400" in messages and not re.search("-fake|Paulo|Revenue by", log)


def test_tracebacks_and_libraries_are_logged_without_what_they_quote(setenv, caplog):
    setenv({"OPENAI_API_KEY": "a-long-key"})
    caplog.handler.setFormatter(Formatter(Settings()))
    row = "4111-0001"
    try:
        try:
            int(row)
        except ValueError as error:
            raise KeyError(row) from error
    except KeyError as error:
        logging.getLogger("core.jobs").exception("With a-long-key at postgres://me:hunter2@db/state")
        logging.getLogger("askwell.bolt").error(f"Failed to run listener function (error: {error})")
        logging.getLogger("sqlglot").warning("'%s' contains unsupported syntax", row)
    assert not re.search("4111|a-long-key|hunter2", caplog.text)
    assert all(kept in caplog.text for kept in ("int(row)", "ValueError", "KeyError", "Failed to run", "sqlglot"))


async def test_a_person_over_the_hourly_limit_is_told_and_others_go_on(bot, slack, clock, setenv):
    clock.advance(3600 - clock() % 3600 + 60)
    await restart(bot, setenv, questions_per_hour=2)
    await bot.ask(VERIFIED)
    answer = await bot.ask(VERIFIED)
    assert slack.replies(await bot.say(VERIFIED)) == []
    assert "limit of 2 questions an hour. Ask again in 59 minutes" in bot.aside()
    await bot.click(answer, "Regenerate")
    assert len(slack.ephemerals(ASKER)) == len(slack.bot_messages()) == 2
    assert (await bot.ask(VERIFIED, user=COLLEAGUE)).table
    await bot.pass_time(3600)
    assert (await bot.ask(VERIFIED)).table


async def test_a_spent_budget_stops_the_model_until_midnight_but_not_verified_questions(bot, slack, model, clock):
    clock.advance(DAY - clock() % DAY + 3600)
    await bot.apply(daily_tokens=10, timezone="Asia/Tokyo")
    assert (await bot.ask("How many orders?", COUNT)).table
    refused = await bot.ask("How many orders?")
    assert "budget of 10 tokens" in refused.text and "Asia/Tokyo" in refused.text
    await bot.command(f"research {WHY}")
    assert "budget of 10 tokens" in slack.bot_messages()[-1].text
    assert (await bot.ask(VERIFIED)).table and len(model.requests) == 1
    await bot.pass_time(14 * 3600)
    assert (await bot.ask("How many orders?", COUNT)).table


async def test_benchmarks_spend_the_budget_and_pause_when_it_is_gone(bot, slack, model):
    await bot.apply(daily_tokens=10, benchmarks=[{"question": "Orders?", "sql": COUNT}])
    model.reply(COUNT)
    for _ in range(2):
        await bot.command("run", EDITOR, command="/benchmark")
    first, second = slack.bot_messages(SALES)
    assert "100%" in first.text and "Paused" in second.text and "budget" in second.text and "0 bad" in second.text


async def test_by_default_nothing_expires(bot):
    await bot.ask("Revenue by region?", BY_REGION)
    await bot.pass_time(4000 * DAY)
    assert "1200.00" in await everything_stored(bot)


async def test_an_expired_result_is_gone_and_its_answer_still_works(bot, slack, model, setenv):
    await restart(bot, setenv, result_days=2)
    answer = await bot.ask("Revenue by region?", BY_REGION)
    model.respond, plain = Analyst(), model.respond
    await bot.command(f"research {WHY}")
    model.respond, report = plain, slack.bot_messages()[-1]
    await bot.pass_time(DAY)
    assert "1200.00" in await everything_stored(bot)
    await bot.pass_time(DAY + 1)
    assert not re.search("1,?200.00", await everything_stored(bot))

    await bot.click(answer, "Show as CSV")
    assert "No result is stored" in bot.aside()
    await bot.click(answer, "Download CSV")
    assert len(slack.files(SALES)) == 1
    for message in (answer, report):
        await bot.click(message, "Yes")
        assert "no longer stored" in message.text and not message.table
    assert "sum(" in (await bot.open(report, "Show all the SQL")).text.lower()
    await bot.click(answer, "Refresh data")
    await bot.pass_time(DAY)
    assert answer.table[1][0] == "São Paulo" and "1200.00" in await everything_stored(bot)
    await bot.pass_time(DAY + 1)
    assert "1200.00" not in await everything_stored(bot)


async def test_idle_conversations_expire_but_not_those_in_use_or_under_review(bot, slack, model, setenv):
    await restart(bot, setenv, conversation_days=2)
    idle, waiting = await bot.ask("An idle question", COUNT), await bot.ask("A doubted question", COUNT)
    await request(bot, waiting)
    going_on = await bot.say("A lasting question", COUNT)
    await bot.pass_time(DAY)
    await bot.say("And again", COUNT, thread=going_on)
    await bot.pass_time(DAY + 1)
    stored = await everything_stored(bot)
    assert "An idle" not in stored and "A doubted" in stored and "A lasting" in stored
    await bot.click(idle, "Refresh data")
    assert "no longer exists" in bot.aside() and idle.table

    card = next(message for message in slack.bot_messages(REVIEWS) if "A doubted" in message.text)
    await bot.click(card, "Confirm", MANAGER)
    await bot.pass_time(0)
    assert not card.deleted
    await bot.pass_time(2 * DAY + 1)
    assert card.deleted and "A doubted" not in await everything_stored(bot)


async def test_errors_that_quote_the_data_expire_too(bot, shop, setenv):
    await restart(bot, setenv, result_days=1)
    await bot.ask("Numbers?", *["SELECT CAST(status AS INTEGER) FROM orders WHERE id = 1"] * 3)
    answer = await bot.ask("Above 5000?", "SELECT sum(CAST(status AS INTEGER)) FROM orders WHERE amount > 5000")
    shop.load("INSERT INTO orders VALUES (6, 1, 6000, 'peculiar', '2026-05-01')")
    await bot.click(answer, "Refresh data")
    assert "peculiar" in bot.aside() and "Could not convert" in await everything_stored(bot)
    await bot.pass_time(DAY + 1)
    assert "Could not convert" not in await everything_stored(bot)


async def test_a_question_back_and_a_steps_question_expire_too(bot, model, setenv):
    await restart(bot, setenv, result_days=1)
    await bot.ask("Orders of the mill?", "CLARIFY: Do you mean Alpha Mills?")
    model.respond = Analyst()
    await bot.command(f"research {WHY}")
    quoting = ("mean Alpha Mills", "Paulo place")
    stored = await everything_stored(bot)
    assert all(words in stored for words in quoting)
    await bot.pass_time(DAY + 1)
    stored = await everything_stored(bot)
    assert [words for words in quoting if words in stored] == []


async def test_the_words_of_doubts_and_repairs_expire_but_a_refresh_is_still_unsure(bot, setenv):
    await restart(bot, setenv, result_days=1)
    message = await bot.ask("How many orders?", COUNT)
    (answer_id,) = await bot.answer_ids()
    records = bot.engine.parts.records
    outcome = (await records.answer(answer_id)).outcome
    doubts = (Doubt("guessed-repair", "I looked for kumquat."),)
    query = replace(outcome.query, repairs=("I read it as kumquat.",), doubts=doubts)
    async with bot.engine.parts.store.write() as transaction:
        await records.save_outcome(transaction, answer_id, replace(outcome, query=query, doubts=doubts))
    await bot.pass_time(DAY + 1)
    assert "kumquat" not in await everything_stored(bot)
    await bot.click(message, "Refresh data")
    refreshed = (await records.answer(answer_id)).outcome
    assert refreshed.result.rows == ((5,),) and refreshed.confidence is Confidence.UNSURE


async def test_an_undecided_proposal_keeps_its_conversation(bot, setenv):
    await restart(bot, setenv, conversation_days=1)
    await debug(bot, f"INSTRUCTION: {RULE} [1]")
    await bot.pass_time(2 * DAY)
    await bot.click(cards(bot)[0], "Accept", EDITOR)
    await bot.pass_time(0)
    assert (await bot.engine.spaces.get("sales")).spec.instructions == RULE and not cards(bot)


async def test_refreshing_and_downloading_count_towards_the_hourly_limit(bot, setenv):
    await restart(bot, setenv, questions_per_hour=1)
    answer = await bot.ask("How many orders?", COUNT)
    for label in ("Refresh data", "Download CSV"):
        await bot.click(answer, label)
    assert ["reached the limit" in each.text for each in bot.slack.ephemerals(ASKER)] == [True, True]


async def test_files_left_by_a_killed_process_are_cleared_away(bot):
    exports = bot.engine.parts.datasets.scratch / "exports"
    for name in ("left.csv", "in-hand.csv"):
        (exports / name).touch()
    os.utime(exports / "left.csv", (0, 0))
    await bot.pass_time(0)
    assert [path.name for path in exports.iterdir()] == ["in-hand.csv"]


async def test_the_documented_backup_restores(kind_of_state, slack, model, shop, clock, setenv):
    async def run(commands):
        askwell = f"askwell() {{ '{sys.executable}' -c 'from bot.cli.main import run; run()' \"$@\"; }}"
        assert await (await asyncio.create_subprocess_exec("sh", "-ec", f"{askwell}\n{commands}")).wait() == 0

    back_up, restore = re.findall(r"```sh\n(.*?)```", DEPLOYMENT.partition(f"### {kind_of_state}\n")[2], re.DOTALL)[:2]
    setenv(slack.env())
    bot = Bot(slack, model, shop, clock)
    await bot.start()
    await bot.apply()
    question = await bot.say("How many orders?", COUNT)
    await run(back_up)
    await bot.apply(instructions="Written after the backup.")
    await bot.stop()
    await run(restore)
    await bot.start()
    await bot.say("And revenue by region?", BY_REGION, thread=question)
    await bot.stop()
    assert len(slack.replies(question)) == 2 and slack.replies(question)[1].table
    assert "How many orders?" in sql_prompts(model)[1] and "after the backup" not in sql_prompts(model)[1]


async def test_a_backup_is_never_of_nothing_and_never_overwrites_a_file(shop):
    assert "There is no space" in (await Cli()("backup", "empty.sqlite", exit_code=1)).output
    await Cli()("space", "apply", shop.file())
    assert "File exists" in (await Cli()("backup", shop.data, exit_code=1)).output
