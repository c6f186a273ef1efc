"""Values that reach a message, a prompt or the state by some other way than a result's rows."""

import asyncio

import pytest

from core.access import OPERATOR, Actor
from core.conversations.answer_access import Click
from core.conversations.records import ReviewState
from core.feedback.corrections import Correction
from scripts.testbed.fakes.model import Reply, prompt_of
from scripts.testbed.harness import ASKER, COUNT, EDITOR, MANAGER, SALES, SPACE
from tests.support.research import WHY, Analyst
from tests.support.scheduled import DAY, schedule
from tests.support.withholding import NAME_HIDDEN, NAMES, change, in_slack

OF_THE_MILL = "FROM orders WHERE customer_id = 1"
REGION_HIDDEN = {
    "tables": SPACE["tables"] | {"customers": {"columns": {"region": {"hidden": True}}}},
    "examples": None,
}


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT 'Alpha Mills' AS who, count(*) AS n {OF_THE_MILL}",
        f"SELECT 'Orders of Alpha Mills' AS what, count(*) AS n {OF_THE_MILL}",
        f'SELECT count(*) AS "Alpha Mills" {OF_THE_MILL}',
    ],
)
async def test_a_value_copied_from_the_prompt_goes_with_its_column(bot, slack, model, sql):
    model.respond = lambda body: sql
    copied = await bot.ask("Orders of the mills?")
    assert "'Alpha Mills'" in model.prompts[0] and "Alpha" in copied.text
    await change(bot, tables=NAME_HIDDEN)
    assert "Alpha" not in in_slack(slack)


async def test_so_does_one_that_a_correction_keeps(bot, slack):
    await bot.ask("Orders of the mills?", f"SELECT 'Alpha Mills' AS who, count(*) AS n {OF_THE_MILL}")
    (id,) = await bot.answer_ids()
    correction = Correction(f"SELECT 'Alpha Mills' AS who, sum(amount) AS total {OF_THE_MILL}", ReviewState.NONE)
    await bot.engine.feedback.corrections.send(Click(Actor(MANAGER), id, SALES), correction)
    await bot.settle()
    assert "310.5" in in_slack(slack)
    await change(bot, tables=NAME_HIDDEN)
    assert "Alpha" not in in_slack(slack)


async def test_a_value_that_the_asker_typed_or_that_a_visible_column_holds_stays(bot, model, shop):
    shop.load("INSERT INTO customers VALUES (4, 'paid', 'North', '')")
    model.respond = lambda body: f"SELECT 'Alpha Mills' AS who, count(*) AS n {OF_THE_MILL} AND status = 'paid'"
    answer = await bot.ask("Orders of alpha mills?")
    await change(bot, tables=NAME_HIDDEN)
    assert answer.table[1] == ["Alpha Mills", "2"]


async def test_a_follow_up_that_names_a_column_after_an_earlier_value_goes_with_it(bot, slack, model):
    answer = await bot.ask("Who are they?", "SELECT reverse(name) AS backwards FROM customers ORDER BY id")
    model.respond = lambda body: f'SELECT count(*) AS "Orders of slliM ahplA" {OF_THE_MILL}'
    await bot.say("and the orders of the first?", thread=answer)
    await change(bot, tables=NAME_HIDDEN)
    assert "ahpla" not in in_slack(slack).lower()


async def test_a_step_that_the_model_named_after_a_stored_value_goes_with_it(bot, slack, model):
    analyst = Analyst("There are 5 orders [1].")

    def respond(body):
        reply = analyst(body)
        if "Here is my plan" in reply:
            return "1. How many orders has Alpha Mills?"
        return "DONE" if "Found so far" in prompt_of(body) else reply

    model.respond = respond
    await bot.command(f"research {WHY}")
    assert "Alpha" in in_slack(slack)
    await change(bot, tables=NAME_HIDDEN)
    assert "Alpha" not in in_slack(slack)


def stall_after_one_step(model):
    """The model hangs once it has seen revenue by region. Returns an event that is set then."""
    stalled, analyst = asyncio.Event(), Analyst()

    def respond(body):
        if "Found so far" not in prompt_of(body):
            return analyst(body)
        stalled.set()
        return Reply("DONE", wait=asyncio.Event())

    model.respond = respond
    return stalled


async def as_a_manager_reads_it(bot):
    (id,) = await bot.answer_ids()
    return str(await bot.engine.monitoring.activity.transcript(Click(Actor(MANAGER), id)))


async def test_an_investigation_begins_again_under_new_rules_and_is_shown(bot, slack, model):
    stalled = stall_after_one_step(model)
    await slack.command(ASKER, SALES, "/askwell", f"research {WHY}")
    await stalled.wait()
    model.respond = Analyst("There are 5 orders [2].", **{"What is revenue by region?": "CANNOT: No regions."})
    await change(bot, **REGION_HIDDEN)
    assert "are 5" in in_slack(slack) and "Paulo" not in in_slack(slack) + await as_a_manager_reads_it(bot)


@pytest.mark.parametrize("ending", ["the asker loses access", "the model fails"])
async def test_an_investigation_that_cannot_begin_again_keeps_no_earlier_finding(bot, slack, model, ending):
    stalled = stall_after_one_step(model)
    await slack.command(ASKER, SALES, "/askwell", f"research {WHY}")
    await stalled.wait()
    model.respond = lambda body: Reply(status=400)
    access = {"manage": [MANAGER]} if ending == "the asker loses access" else SPACE["access"]
    await change(bot, access=access, **REGION_HIDDEN)
    assert "Paulo" not in in_slack(slack) + await as_a_manager_reads_it(bot)


async def test_nor_does_one_that_was_cancelled(bot, model):
    stalled = stall_after_one_step(model)
    asking = asyncio.create_task(bot.engine.questions.ask(OPERATOR, "sales", WHY, agent=True))
    await stalled.wait()
    asking.cancel()
    await asyncio.wait([asking])
    await change(bot, **REGION_HIDDEN)
    assert "Paulo" not in await as_a_manager_reads_it(bot)


async def test_proposing_sql_recalls_no_report_to_a_model_that_is_shown_no_data(bot, model):
    await bot.apply(share_data_with_model=False)
    model.respond = Analyst()
    await bot.command(f"research {WHY}")
    (id,) = await bot.answer_ids()
    await bot.engine.feedback.corrections.propose(Click(Actor(EDITOR), id, SALES), "", "Count the orders.")
    assert "1,200" in in_slack(bot.slack) and "1,200" not in str(model.prompts)


async def test_a_failed_csv_or_schedule_quotes_no_value_that_could_not_be_taken_back(bot, slack, model, shop):
    shop.load("UPDATE orders SET status = '1'")
    model.respond = lambda body: "SELECT sum(CAST(status AS INTEGER)) AS n FROM orders"
    answer = await bot.ask("What do they come to?")
    await schedule(bot, answer)
    shop.load("UPDATE orders SET status = 'kumquat'")
    await bot.click(answer, "Download CSV")
    await bot.pass_time(DAY)
    told = [slack.replies(answer)[0].text, bot.dms()[0].text]
    assert all("failed on a value in the data" in each and "kumquat" not in each for each in told)

    await bot.click(answer, "Refresh data")
    assert "kumquat" in bot.aside()


async def test_the_check_suggests_no_query_that_is_withheld(bot, cli, monkeypatch):
    monkeypatch.setattr("core.curator.worth_saving.FEWEST_APPROVALS", 1)
    await bot.click(await bot.ask("Who is first?", NAMES.replace("ORDER", "WHERE name = 'Alpha Mills' ORDER")), "Yes")
    await bot.click(await bot.ask("How many orders?", COUNT), "Yes")
    assert "Who is first?" in (await cli("space", "check", "sales")).stdout
    await change(bot, tables=NAME_HIDDEN)
    suggested = (await cli("space", "check", "sales")).stdout
    assert "How many orders?" in suggested and "Who is first?" not in suggested and "Alpha" not in suggested
