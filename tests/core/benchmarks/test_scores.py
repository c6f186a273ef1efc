"""Ways in which a score could mislead."""

from datetime import UTC, datetime

import pytest

from core.access import OPERATOR
from core.benchmarks.grades import Grade
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import COUNT, EDITOR, REVIEWS, SPACE
from tests.support.benchmarks import BENCHMARKS, MIXED, PAID, RIGHT, run, script

WRONG = dict.fromkeys(RIGHT, f"{COUNT} WHERE id = 1")


@pytest.fixture
async def sales(cli, shop, model):
    await cli("space", "apply", shop.file(benchmarks=BENCHMARKS))


@pytest.mark.parametrize("reply", [Reply(None, "error"), Reply(""), Reply(status=400)])
async def test_a_model_that_answers_nothing_gives_no_score(cli, sales, model, reply):
    model.respond = lambda _: reply
    assert (await cli.json("benchmark", "run", "sales", exit_code=1))["accuracy"] is None


async def test_a_table_that_cannot_be_read_gives_no_score(cli, sales, shop, model):
    shop.load("DROP TABLE payments")
    script(model, RIGHT)
    printed = await cli.json("benchmark", "run", "sales", exit_code=1)
    assert printed["accuracy"] is None and "payments" in printed["reason"]


async def test_one_question_that_the_endpoint_rejects_does_not_block_the_run(cli, sales, model):
    script(model, RIGHT | {"Paid orders?": Reply(status=400, delay=1.5), "By status?": "SELECT '\0' FROM orders"})
    printed = await cli.json("benchmark", "run", "sales")
    assert printed["status"] == "needs review" and "would not take" in printed["results"][2]["reason"]
    assert "cannot be resumed" in (await cli("benchmark", "run", "sales", "--resume", 1, exit_code=1)).stderr


async def test_every_wording_of_a_saved_example_is_marked(cli, shop, model):
    await cli("space", "apply", shop.file(benchmarks=[BENCHMARKS[3] | {"phrasings": ["Customer count"]}]))
    model.reply("SELECT count(id) FROM customers")
    assert [each["is_example"] for each in (await cli.json("benchmark", "run", "sales"))["results"]] == [True, True]


async def test_a_saved_examples_sql_is_marked_under_any_alias(cli, shop, model):
    truths = ["select COUNT(*) as n from Customers c; -- all", "SELECT count(name) FROM customers"]
    await cli("space", "apply", shop.file(benchmarks=[{"question": f"{n}?", "sql": s} for n, s in enumerate(truths)]))
    model.respond = lambda _: truths[1]
    assert [each["is_example"] for each in (await cli.json("benchmark", "run", "sales"))["results"]] == [True, False]


async def test_a_question_that_flips_is_neither_fixed_nor_broken(cli, sales, model):
    script(model, RIGHT)
    await cli("benchmark", "run", "sales")
    flips = iter([PAID, COUNT])
    model.respond = lambda body: next(flips) if "Paid" in body["messages"][-1]["content"] else COUNT
    printed = await cli.json("benchmark", "run", "sales", "--repeat", 2, "--only", "orders?")
    assert printed["flipping"] == ["Paid orders?"] and printed["since"]["broke"] == []


async def test_the_latest_verdict_of_a_person_is_the_one_reused(bot):
    await bot.apply(benchmarks=BENCHMARKS)
    evaluations = bot.engine.benchmarks.evaluations
    await run(bot, MIXED)
    first, _, _, fourth, _ = sorted(trial.id for trial in (await evaluations.evaluation(OPERATOR, 1)).trials)
    await evaluations.mark(OPERATOR, fourth, Grade.GOOD)
    await run(bot, MIXED)
    await evaluations.mark(OPERATOR, fourth, Grade.BAD)
    await evaluations.mark(OPERATOR, first, Grade.BAD)
    assert "20% (1 of 5)" in (await run(bot, MIXED)).text


async def test_a_column_hidden_since_is_gone_from_old_results(bot):
    await bot.apply(benchmarks=[{"question": "Names?", "sql": "SELECT name FROM customers"}])
    message = await run(bot, {"Names?": "SELECT name FROM customers WHERE id > 1"})
    assert "Alpha" in (await bot.open(message, "Review 1", EDITOR)).text
    hidden = {"card_number": {"hidden": True}, "name": {"hidden": True}}
    await bot.apply(tables=SPACE["tables"] | {"customers": {"columns": hidden}})
    for label in ("Review 1", "Open"):
        assert "Alpha" not in (await bot.open(message, label, EDITOR)).text


async def test_another_model_draws_no_drop(bot, slack):
    await bot.apply(benchmarks=BENCHMARKS)
    await run(bot, RIGHT)
    assert (
        "Since run 1, on scripted" in (await run(bot, WRONG | {"By status?": RIGHT["By status?"]}, "--model tiny")).text
    )
    await bot.command("", EDITOR, command="/benchmark")
    assert not slack.ephemerals(EDITOR)[-1].blocks_of("data_visualization")


async def test_an_editors_own_run_does_not_hide_a_drop_and_an_outage_is_retried_then_told(bot, slack, clock):
    def told(words):
        return sum(words in message.text for message in slack.bot_messages(REVIEWS))

    clock.set(datetime(2031, 3, 18, 7, tzinfo=UTC))
    await bot.apply(benchmarks=BENCHMARKS, benchmark_schedule={"day": "daily"})
    script(bot.model, RIGHT)
    await bot.pass_time(0)
    await run(bot, WRONG)
    bot.model.respond = lambda _: Reply(status=401)
    await bot.pass_time(86400)
    script(bot.model, WRONG)
    await bot.pass_time(3601)
    assert (told("got worse"), told("Paused")) == (1, 0)

    bot.model.respond = lambda _: Reply(status=401)
    for hours in (23, 3, 5, 1):
        await bot.pass_time(hours * 3600)
    assert told("Paused") == 1
