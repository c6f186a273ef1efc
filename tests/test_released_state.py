"""What each release stored, as `states/record.py` wrote it, opens whole today."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from core.access import Actor
from core.conversations.sight import Click
from core.settings import Settings
from core.store.database import state_url
from core.store.tables import answers
from tests.harness import ASKER, COLLEAGUE, MANAGER, SALES
from tests.test_monitoring import activity

RELEASES = sorted(Path(__file__).with_name("states").glob("*.sql"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def state(request, shop, clock):
    Settings().home.mkdir()
    with closing(sqlite3.connect(state_url(Settings()).database)) as database:
        database.executescript(request.param.read_text().replace("{folder}", str(shop.folder)))
        (written,) = database.execute("SELECT max(created_at) FROM answers").fetchone()
    clock.set(datetime.fromtimestamp(written + 60, UTC))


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


@pytest.mark.parametrize("state", RELEASES[1:], indirect=True, ids=lambda path: path.stem)
async def test_its_file_can_be_queried_and_its_scheduled_question_is_sent(bot, slack):
    (row,) = await bot.engine.store.all(answers.select().filter_by(question="What is the total target?"))
    outcome = await bot.engine.corrections.preview(
        Click(Actor(MANAGER), row.id, SALES), "SELECT sum(target) FROM targets"
    )
    assert bot.dms(COLLEAGUE) == []
    await bot.pass_time(86400)
    assert float(outcome.result.rows[0][0]) == 1200.75 and bot.dms(COLLEAGUE)[0].table[1] == ["3"]
