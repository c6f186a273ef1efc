"""A timeout, a lock or an outage is not taken for a fault in saved SQL."""

import math

import pytest

from core.access import OPERATOR
from core.errors import OverLimit, Unavailable
from core.warehouse.duckdb.running import DuckWarehouse
from scripts.testbed.harness import COUNT, REVIEWS, SPACE, ask

DAY = 86400
UNITS = {"question": "Units?", "sql": "SELECT sum(quantity) FROM items"}


class Hold:
    """Stops the next so many queries that hold a word."""

    word, times, error = "", 0, None

    def on(self, word, times=math.inf, error=OverLimit):
        self.word, self.times, self.error = word, times, error

    def off(self):
        self.times = 0


@pytest.fixture
def hold(monkeypatch):
    hold, run = Hold(), DuckWarehouse.run

    async def held(warehouse, query, max_rows):
        if hold.times and hold.word in query.sql:
            hold.times -= 1
            raise hold.error("That took too long.")
        return await run(warehouse, query, max_rows)

    monkeypatch.setattr(DuckWarehouse, "run", held)
    return hold


async def suspended(bot):
    return (await bot.engine.spaces.get("sales")).suspended


def notices(bot):
    return [each.text for each in bot.slack.bot_messages(REVIEWS) if "needs mending" in each.text]


@pytest.mark.parametrize("error", [OverLimit, Unavailable])
async def test_a_stopped_check_changes_nothing_and_is_tried_again_soon(bot, shop, clock, hold, error):
    clock.advance(DAY - clock() % DAY + 60)
    await bot.apply(examples=[UNITS])
    hold.on("quantity", error=error)
    await bot.pass_time(DAY)
    assert not await suspended(bot) and not notices(bot)

    hold.off()
    shop.load("ALTER TABLE items RENAME quantity TO units")
    await bot.pass_time(301)
    assert await suspended(bot) and len(notices(bot)) == 1

    hold.on("quantity", error=error)
    await bot.pass_time(DAY)
    assert await suspended(bot)
    hold.off()
    await bot.pass_time(301)
    assert len(notices(bot)) == 1


async def test_the_command_says_what_it_could_not_try(cli, shop, hold):
    await cli("space", "apply", shop.file(examples=[UNITS]))
    hold.on("quantity")
    assert "? The verified query “Units?” could not be" in (await cli("space", "check", "sales", exit_code=1)).stdout


@pytest.mark.parametrize("declared", [{}, {"region": "text"}])
async def test_the_model_never_answers_in_place_of_a_broken_verified_query(engine, shop, model, declared):
    question = "How many orders came from North?"
    await shop.apply(engine, examples=[SPACE["examples"][1] | {"parameters": declared}])
    shop.load("CREATE TABLE kept AS FROM orders; DROP TABLE items; DROP TABLE payments; DROP TABLE orders")
    shop.load("CREATE TABLE orders AS FROM kept; ALTER TABLE customers RENAME region TO area")
    model.respond = lambda _: COUNT
    assert "verified query no longer runs" in (await ask(engine, question)).text
    await engine.curator.checkup.check(OPERATOR, "sales")
    assert "verified query no longer runs" in (await ask(engine, question)).text

    shop.load("ALTER TABLE customers RENAME area TO region")
    healed = await ask(engine, question)
    assert (healed.result.rows, healed.confidence) == (((3,),), "verified")


@pytest.mark.parametrize(
    ("word", "times", "grade"),
    [("777", 1, "good"), ("888", 1, "good"), ("777", 9, "review"), ("id", 99, "review"), ("888", 9, "bad")],
)
async def test_a_benchmark_blames_no_query_for_a_passing_limit(cli, shop, model, hold, word, times, grade):
    await cli("space", "apply", shop.file(benchmarks=[{"question": "Orders?", "sql": f"{COUNT} WHERE id < 777"}]))
    model.respond = lambda _: f"{COUNT} WHERE id < 888"
    hold.on(word, times)
    (result,) = (await cli.json("benchmark", "run", "sales"))["results"]
    assert result["grade"] == grade and "Fix the truth" not in result["reason"]


async def test_a_sample_question_that_timed_out_is_tried_again(engine, shop, hold, monkeypatch):
    monkeypatch.setattr("core.spaces.samples.RETRY_SECONDS", 0, raising=False)
    space = await shop.apply(engine, examples=[UNITS], sample_questions=None)
    hold.on("quantity")
    assert "Units?" not in [sample.text for sample in await engine.parts.samples.of(space)]
    hold.off()
    assert "Units?" in [sample.text for sample in await engine.parts.samples.of(space)]
