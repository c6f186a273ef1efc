"""What each release stored, as `states/record.py` wrote it, opens whole today."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import psycopg
import pytest

from core.access import Actor
from core.conversations.answer_access import Click
from core.settings import Settings
from core.store.database import state_url
from core.store.tables import answers
from scripts.testbed.fakes.slack.content import Message, Version
from scripts.testbed.harness import ASKER, COLLEAGUE, EDITOR, MANAGER, SALES, SPACE
from tests.support import paths
from tests.support.activity import activity
from tests.support.postgres import POSTGRES


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request):
    return request.param


@pytest.fixture
def state(state, release, shop, clock, slack):
    """The release's state, in PostgreSQL when the tests have a server, and else in SQLite."""
    dump = paths.STATES / (f"{release}.postgres.sql" if POSTGRES else f"{release}.sql")
    script = dump.read_text().replace("{folder}", str(shop.folder))
    Settings().home.mkdir()
    url = state_url(Settings())
    if POSTGRES:
        database = psycopg.connect(url.set(drivername="postgresql").render_as_string(False), autocommit=True)
        database.execute(script)
    else:
        database = sqlite3.connect(url.database)
        database.executescript(script)
    with closing(database):
        (written,) = database.execute("SELECT max(created_at) FROM answers").fetchone()
        posted = database.execute("SELECT channel, ts FROM messages WHERE ts IS NOT NULL ORDER BY ts").fetchall()
    clock.set(datetime.fromtimestamp(written + 60, UTC))
    for user in (ASKER, EDITOR):
        slack.dm(user)
    for channel, ts in posted:
        slack.posted[ts] = Message([Version({"text": "As that release posted it."})], channel, ts, slack.bot_user, None)


async def test_the_command_line_reads_it_all_and_goes_on_from_it(cli, model):
    asked = {each["question"]: each for each in await cli.json("activity", "sales")}
    assert len(asked) >= 6 and "GROUP BY" in asked["Revenue by region"]["sql"]
    assert len(await cli.json("audit", "sales")) > 6
    assert "How many sales have we made?" in (await cli("space", "export", "sales")).stdout
    assert "2025-02-01" in (await cli("benchmark", "show", 1)).stdout
    assert "Fixes 1, breaks 0, 2 unchanged" in (await cli("curate", "list", "sales")).stdout
    assert "revision 4" in (await cli("curate", "accept", 1)).stdout

    taught = await cli.json("ask", "sales", "How many sales have we made?")
    assert (taught["confidence"], taught["rows"]) == ("verified", [[3]])
    model.respond = lambda _: "Nothing."
    conversation = asked["Revenue by region"]["conversation"]
    for way in (["learn", conversation], ["debug", conversation, "Too high."], ["usage", "sales"]):
        await cli("curate", *way)
        assert "São Paulo looks high." in model.prompts[-1]


async def test_slack_shows_its_conversations_and_keeps_the_private_one_private(bot, slack):
    home = await activity(bot)
    opened = [(await bot.open(home, "Open", MANAGER, nth=nth)).text for nth in range(home.buttons.count("Open"))]
    for said in ("São Paulo brings in the most", "Good catch.", "Still waiting.", "São Paulo looks high."):
        assert said in str(opened)
    assert not any("How many orders?" in each and "COUNT" in each for each in opened)
    assert "Waiting for a manager" in (await bot.home(ASKER)).text


async def test_the_ids_in_its_buttons_still_work(bot):
    engine = bot.engine
    assert await engine.benchmarks.evaluations.run_id(1) == await engine.curator.proposals.proposal_id(1) == 1
    assert "São Paulo" in await engine.conversations.buttons.as_csv_text(Click(Actor(ASKER), 1, SALES))


async def test_its_results_are_withheld_by_what_their_sql_read(bot, cli):
    hidden = {"columns": {"region": {"hidden": True}, "card_number": {"hidden": True}}}
    await bot.apply(tables=SPACE["tables"] | {"customers": hidden}, examples=None)
    await bot.settle()
    shown = {each["question"]: bool(each["sql"]) for each in await cli.json("activity", "sales")}
    assert not shown["Revenue by region"] and shown["How many orders are there?"]
    assert any("no longer shown" in message.text for message in bot.slack.bot_messages(SALES))


@pytest.mark.parametrize("release", ["0.2.0"])
async def test_its_file_can_be_queried_and_its_scheduled_question_is_sent(bot, slack):
    (row,) = await bot.engine.parts.store.all(answers.select().filter_by(question="What is the total target?"))
    outcome = await bot.engine.feedback.corrections.preview(
        Click(Actor(MANAGER), row.id, SALES), "SELECT sum(target) FROM targets"
    )
    assert bot.dms(COLLEAGUE) == []
    await bot.pass_time(86400)
    assert float(outcome.result.rows[0][0]) == 1200.75 and bot.dms(COLLEAGUE)[0].table[1] == ["3"]
