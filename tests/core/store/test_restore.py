"""A restore takes the state back in time, while the buttons stay in Slack."""

import sqlite3
from contextlib import closing, contextmanager

import psycopg
import pytest
from sqlalchemy import make_url

from core.settings import Settings
from core.store.database import state_url
from core.store.tables import metadata
from scripts.testbed.harness import ASKER, BY_REGION, COLLEAGUE, COUNT, EDITOR, MANAGER, REVIEWS, SALES, SPACE
from tests.support.curator import BENCHMARKS, RULE, cards, debug
from tests.support.reviews import card, request
from tests.support.scheduled import DAY, schedule, sent


@contextmanager
def backed_up_in_sqlite(url):
    with closing(sqlite3.connect(":memory:")) as backup:
        with closing(sqlite3.connect(url.database)) as state:
            state.backup(backup)
        yield
        with closing(sqlite3.connect(url.database)) as state:
            backup.backup(state)


@contextmanager
def backed_up_in_postgres(url):
    tables = [table.name for table in metadata.sorted_tables]
    address = make_url(url).set(drivername="postgresql").render_as_string(hide_password=False)
    with psycopg.connect(address, autocommit=True) as state:
        for table in tables:
            state.execute(f"CREATE TEMPORARY TABLE backup_{table} AS TABLE {table}")
        yield
        state.execute(f"TRUNCATE {', '.join(tables)} RESTART IDENTITY")
        for table in tables:
            state.execute(f"INSERT INTO {table} TABLE backup_{table}")


@pytest.fixture
def lost(bot):
    """Does something that a restore then takes back."""

    async def do_and_restore(work):
        await bot.settle()
        url = state_url(Settings())
        with (backed_up_in_sqlite if bot.engine.parts.store.is_sqlite else backed_up_in_postgres)(url):
            result = await work
            await bot.stop()
        await bot.start()
        return result

    return do_and_restore


async def test_an_old_card_or_answer_never_acts_on_a_newer_one(bot, slack, lost):
    old_answer = await lost(request(bot))
    old_card = card(slack)
    new_answer = await request(bot, await bot.ask("Revenue by region", BY_REGION, user=COLLEAGUE), user=COLLEAGUE)
    await bot.click(old_card, "Confirm", MANAGER)
    await bot.click(old_answer, "Show as CSV")
    assert bot.aside(MANAGER) == bot.aside(ASKER) == "That answer no longer exists."
    assert "Confirmed" not in new_answer.text and len(slack.bot_messages(REVIEWS)) == 2


async def test_an_old_message_never_stops_a_newer_schedule(bot, slack, lost):
    async def schedule_and_send():
        await schedule(bot, await bot.ask("How many orders?", COUNT))
        await bot.pass_time(DAY)

    await lost(schedule_and_send())
    await schedule(bot, await bot.ask("Revenue by region", BY_REGION))
    await bot.click(sent(slack)[0], "Stop sending")
    await bot.pass_time(DAY)
    assert "stopped already" in bot.aside() and "Revenue by region" in sent(slack)[-1].text


async def test_old_buttons_never_accept_a_newer_proposal_or_open_a_newer_run(bot, slack, lost):
    async def propose_and_run(rule):
        await debug(bot, f"INSTRUCTION: {rule} [1]")
        await bot.command("run", EDITOR, command="/benchmark")
        return cards(bot)[-1], slack.bot_messages(SALES)[-1]

    await bot.apply(benchmarks=BENCHMARKS)
    old_proposal, old_run = await lost(propose_and_run(RULE))
    new_proposal, new_run = await propose_and_run("Count only paid orders.")
    assert "Proposal 1" in new_proposal.text and "run 1" in new_run.text

    await bot.click(old_proposal, "Accept", EDITOR)
    await bot.click(old_run, "Open", EDITOR)
    assert ["no longer exists" in each.text for each in slack.ephemerals(EDITOR)[-2:]] == [True, True]
    assert (await bot.engine.spaces.get("sales")).spec.instructions == ""


async def test_an_open_history_never_goes_back_to_a_newer_revision_of_that_number(bot, slack, lost):
    async def teach_twice(first):
        await bot.apply(instructions=first)
        await bot.apply(instructions="Be brief.")

    async def teach_and_open_history():
        await teach_twice("Use euros.")
        await bot.command("history", EDITOR)

    await lost(teach_and_open_history())
    await teach_twice("Use dollars.")
    refusal = await bot.open(slack.modal(EDITOR), "Go back to this", EDITOR, nth=0)
    assert (await bot.engine.spaces.get("sales")).spec.instructions == "Be brief."
    assert "no longer exists" in refusal.text


async def test_an_open_access_form_never_undoes_a_newer_revision_of_that_number(bot, lost):
    async def change_and_open_access():
        await bot.apply(instructions="Use euros.")
        await bot.command("access", MANAGER)

    await lost(change_and_open_access())
    await bot.apply(access=SPACE["access"] | {"ask": [ASKER]})
    refusal = await bot.submit(MANAGER)
    assert (await bot.engine.spaces.get("sales")).spec.access.ask == (ASKER,)
    assert "no longer exists" in refusal.text
