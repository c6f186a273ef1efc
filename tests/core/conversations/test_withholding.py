"""A stored result is shown only to those who could read today all that it read."""

import random
from contextlib import aclosing
from unittest.mock import AsyncMock

import pytest

from bot.mcp.tools import Tools
from bot.tasks import Tasks
from core.access import Actor
from core.answers.agent.planning import PLANNER
from core.answers.agent.report import RULES as REPORT_RULES
from core.errors import AskwellError, BadInput
from scripts.testbed.fakes.model import prompt_of
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, MANAGER, SALES, SPACE, is_prose, sql_prompts
from tests.support.activity import activity
from tests.support.research import Analyst
from tests.support.reviews import card, request
from tests.support.scheduled import DAY, schedule, sent
from tests.support.withholding import NAME_HIDDEN, NAMES, change, in_slack

TABLES = SPACE["tables"]
NO_CUSTOMERS = {key: table for key, table in TABLES.items() if key != "customers"}
ONLY_THE_SOUTH = [{"who": ["everyone"], "rows": {"customers": "region = 'South'"}}]
NARROWINGS = {
    "hidden": {"tables": NAME_HIDDEN},
    "removed": {"tables": NO_CUSTOMERS, "examples": None},
    "filtered": {"row_access": ONLY_THE_SOUTH},
}


@pytest.mark.parametrize("narrowing", NARROWINGS)
async def test_what_is_no_longer_allowed_leaves_every_surface_and_prompt(bot, slack, model, narrowing):
    answer = await request(bot, await bot.ask("Who are they?", NAMES))
    await bot.click(answer, "Download CSV")
    unrelated = await bot.ask("How many orders?", COUNT)
    as_first_shown = len(answer.versions) - 1
    assert "Alpha" in card(slack).text and "Alpha" in slack.files()[0].text

    await change(bot, **NARROWINGS[narrowing])
    assert "Alpha" not in in_slack(slack) and unrelated.table[1] == ["5"]
    assert "Alpha" not in (await activity(bot)).text
    assert "Alpha" not in (await bot.open(card(slack), "Open conversation", MANAGER)).text
    for label in ("Show as CSV", "Download CSV", "Refresh data", "Schedule"):
        await bot.click(answer, label, version=as_first_shown)
    assert slack.modal(ASKER) is None and slack.files() == [] and len(slack.ephemerals(ASKER)) == 4

    model.requests.clear()
    await bot.say("and how many orders?", COUNT, user=COLLEAGUE, thread=answer)
    await bot.say("and how many orders?", COUNT, thread=answer)
    assert "Who are they?" in sql_prompts(model)[-1] and "Alpha" not in str(model.prompts)


async def test_it_comes_back_when_the_column_does_and_can_be_asked_again_meanwhile(bot, slack, model):
    answer = await request(bot, await bot.ask("Who are they?", NAMES))
    await change(bot, tables=NAME_HIDDEN)
    model.requests.clear()
    model.reply("SELECT id FROM customers")
    await bot.click(answer, "Regenerate")
    assert slack.replies(answer)[0].table[0] == ["ID"] and "Alpha" not in str(model.prompts)

    await change(bot, tables=TABLES | {"customers": {"columns": {"name": {}, "card_number": {"hidden": True}}}})
    assert "Alpha" in answer.text and "Alpha" in card(slack).text


@pytest.mark.parametrize(
    "follow_up, stays",
    [("SELECT 'Alpha Mills' AS who, count(*) FROM orders WHERE customer_id = 1", False), (COUNT, True)],
)
async def test_a_follow_up_goes_only_if_it_repeats_a_withheld_value(bot, slack, follow_up, stays):
    answer = await bot.ask("Who are they?", NAMES)
    await bot.say("and the orders of the first?", follow_up, thread=answer, mention=False)
    await change(bot, tables=NAME_HIDDEN)
    assert "Alpha" not in in_slack(slack) and bool(slack.replies(answer)[0].table) is stays


async def test_a_models_own_words_go_since_they_may_quote_any_stored_value(bot, slack):
    asked_back = await bot.ask("Orders of the mill?", "CLARIFY: Do you mean Alpha Mills?")
    assert "Alpha" in asked_back.text
    await change(bot, tables=NAME_HIDDEN)
    assert "Alpha" not in in_slack(slack) + (await activity(bot)).text


async def test_a_schedule_goes_on_unless_it_read_what_was_hidden(bot, slack):
    await schedule(bot, await bot.ask("Who are they?", NAMES))
    await schedule(bot, await bot.ask("How many orders?", COUNT))
    await change(bot, tables=NAME_HIDDEN)
    await bot.pass_time(DAY)
    assert "Alpha" not in in_slack(slack)
    assert sorted(bool(message.table) for message in bot.dms()) == [False, True]


async def test_a_benchmarks_sql_and_the_curators_work_go_too(bot, slack, model, cli):
    benchmarks = [{"question": "Orders of the mill?", "sql": COUNT}, {"question": "All orders?", "sql": COUNT}]
    await bot.apply(benchmarks=benchmarks)

    def respond(body):
        if "FINDING" in str(body):
            return "INSTRUCTION: The mill is Alpha Mills. [1]"
        of_the_mill = "Question: Orders of the mill" in body["messages"][-1]["content"]
        return "SELECT count(*) FROM customers WHERE name = 'Alpha Mills'" if of_the_mill else COUNT

    model.respond = respond
    await bot.command("run", EDITOR, command="/benchmark")
    await bot.open(slack.bot_messages(SALES)[0], "Analyse this run", EDITOR)
    await bot.settle()
    assert "Alpha" in in_slack(slack) and "Alpha" in str(await cli.json("benchmark", "show", 1))

    await change(bot, benchmarks=benchmarks, tables=NAME_HIDDEN)
    results = (await cli.json("benchmark", "show", 1))["results"]
    assert [bool(result["sql"]) for result in results] == [False, True]
    assert "Alpha" not in in_slack(slack) + str(results) + (await cli("curate", "list", "sales")).stdout


async def test_a_report_is_not_recalled_to_a_model_that_is_shown_no_data(bot, slack, model):
    await bot.apply(share_data_with_model=False)
    model.respond = Analyst()
    await bot.command("research Why is revenue so uneven?")
    (report,) = slack.bot_messages(SALES)
    await bot.say("and how many orders?", thread=report)
    assert "1,200" in report.text and "1,200" not in str(model.prompts)


OF_THE_MILL = "SELECT count(*) FROM customers WHERE name = 'Alpha Mills'"


@pytest.mark.parametrize("since", ["asked back", "answered", "refreshed", "regenerated", "scheduled"])
async def test_what_the_model_wrote_while_it_saw_data_is_not_recalled_once_it_sees_none(bot, slack, model, since):
    reply = "CLARIFY: Do you mean Alpha Mills?" if since == "asked back" else OF_THE_MILL
    answer = await bot.ask("Is the mill a customer?", reply)
    if since == "scheduled":
        await schedule(bot, answer)
    await change(bot, share_data_with_model=False)
    model.requests.clear()
    model.respond = lambda body: COUNT
    if since == "refreshed":
        await bot.click(answer, "Refresh data")
    elif since == "regenerated":
        await bot.click(answer, "Regenerate")
    elif since == "scheduled":
        await bot.pass_time(DAY)
        (answer,) = sent(slack)

    await bot.say("and how many orders?", channel=answer.channel, thread=answer)
    assert "Is the mill a customer?" in model.prompts[-1] and "Alpha" not in str(model.prompts)


async def test_what_the_model_wrote_while_it_saw_no_data_is_recalled(bot, model):
    await change(bot, share_data_with_model=False)
    answer = await bot.ask("How many large orders?", f"{COUNT} WHERE amount > 123")
    await bot.say("and in all?", COUNT, thread=answer)
    assert "amount > 123" in model.prompts[-1]


async def test_more_answers_than_one_job_looks_at_are_all_withheld(bot, slack, monkeypatch):
    monkeypatch.setattr("core.conversations.withholding.ANSWERS_PER_JOB", 2)
    for _ in range(5):
        await bot.ask("Who are they?", NAMES)
    await change(bot, tables=NAME_HIDDEN)
    assert "Alpha" not in in_slack(slack)


VAULT = """
CREATE TABLE people (id INTEGER, zone TEXT, secret TEXT, code TEXT);
CREATE TABLE notes (id INTEGER, note TEXT);
INSERT INTO people VALUES (1, 'a', 'kumquat', 'zircon'), (2, 'b', 'lychee', 'basalt');
INSERT INTO notes VALUES (1, 'oboe');
CREATE VIEW everything AS SELECT * FROM people;
CREATE VIEW renamed AS SELECT id, secret AS reference FROM everything;
"""
VIEWS = ("everything", "renamed")
# Each value, with its table, its column and its row's zone.
VALUES = {
    "kumquat": ("people", "secret", "a"),
    "lychee": ("people", "secret", "b"),
    "zircon": ("people", "code", "a"),
    "basalt": ("people", "code", "b"),
    "oboe": ("notes", "note", None),
}
QUERIES = [
    "SELECT secret FROM people",
    "SELECT * FROM people",
    "SELECT upper(p.code) || '!' AS c FROM people p",
    "SELECT p FROM people p",
    "WITH x AS (FROM people) SELECT x.secret, note FROM x LEFT JOIN notes USING (id)",
    "SELECT note FROM notes",
    "SELECT CAST(secret AS INTEGER) FROM people",
    "SELECT * FROM everything",
    "SELECT reference FROM renamed",
]


class Rules:
    """A space's rules, and what they withhold, worked out with no help from Askwell."""

    def __init__(self):
        self.hidden, self.listed, self.zone = set(), {"people", "notes"}, None

    def change(self, chance):
        step = chance.choice(["hide", "remove", "filter", "add a view"])
        if step == "hide":
            self.hidden ^= {chance.choice(["secret", "code"])}
        elif step == "remove":
            self.listed ^= {"notes"}
        elif step == "filter":
            self.zone = chance.choice([None, "a", "b"])
        else:
            self.listed |= {chance.choice(VIEWS)}

    def as_keys(self):
        tables = {"orders": {}} | {key: {} for key in sorted(self.listed)}
        tables["people"] = {"columns": {name: {"hidden": name in self.hidden} for name in ("secret", "code")}}
        rules = [{"who": ["everyone"], "rows": {"people": f"zone = '{self.zone}'"}}] if self.zone else None
        return {"tables": tables, "row_access": rules, "examples": None}

    @property
    def withheld(self):
        return {
            value
            for value, (table, column, zone) in VALUES.items()
            if table not in self.listed or column in self.hidden or (self.zone and zone and zone != self.zone)
        }


async def apply_if_accepted(bot, rules):
    """A space that lists a view which would leak may be refused. Then a manager takes the views out."""
    try:
        await change(bot, **rules.as_keys())
    except BadInput:
        rules.listed -= set(VIEWS)
        await change(bot, **rules.as_keys())


async def on_every_surface(bot, slack, cli, rules):
    seen = [in_slack(slack)]
    if not rules.zone:  # The command line sees every row.
        seen.append((await cli("activity", "sales", "--json")).stdout)
    home = await activity(bot)
    seen.append(home.text)
    for nth in range(home.buttons.count("Open")):
        seen.append((await bot.open(home, "Open", MANAGER, nth=nth)).text)
    return "\n".join(seen)


def answering_with(sql):
    """A model that answers with this query. In agent mode it plans one step, and reports every value that it saw."""

    def respond(body):
        prompt, last = prompt_of(body), body["messages"][-1]["content"]
        if REPORT_RULES in prompt:
            return f"There is {' and '.join(sorted(values_in(last))) or 'nothing'} [1]."
        if PLANNER in prompt:
            return "DONE" if "Found so far" in last else "1. What is there?"
        return "Nothing to add." if is_prose(body) else sql

    return respond


def values_in(text):
    return {value for value in VALUES if value in text.lower()}


class Assistant:
    """MCP's tools, in this process. It keeps to one conversation, so that each question recalls the earlier ones."""

    def __init__(self, engine, tasks):
        self.tools = Tools(engine, Actor(EDITOR, is_assistant=True), tasks, ())
        self.conversation = None

    async def ask(self, question):
        try:
            answer = await self.tools.ask(AsyncMock(), "sales", question, self.conversation)
        except AskwellError as error:
            return str(error)
        self.conversation = answer["conversation"]
        return str(answer)

    async def look_around(self, sql):
        """All that it is told when it follows up, reads the outline and runs an earlier query itself."""
        told = [await self.ask("and how many orders?"), await self.tools.describe_space("sales")]
        try:
            told.append(await self.tools.run_sql("sales", sql))
        except AskwellError as error:
            told.append(error)
        return str(told)


@pytest.fixture
async def assistant(bot):
    async with aclosing(Tasks()) as tasks:
        yield Assistant(bot.engine, tasks)


@pytest.mark.parametrize("seed", range(6))
async def test_whatever_the_changes_no_withheld_value_is_on_any_surface_or_in_any_prompt(
    bot, slack, model, shop, cli, assistant, seed
):
    chance, rules, answers, ever_shown, ever_caught = random.Random(seed), Rules(), [], set(), set()
    shop.load(VAULT)
    await apply_if_accepted(bot, rules)
    for turn in range(5):
        for sql in chance.sample(QUERIES, 2):
            model.respond = answering_with(sql)
            channel = slack.dm(ASKER) if rules.zone else chance.choice([SALES, slack.dm(ASKER)])
            answers.append(answer := await bot.ask("What is there?", channel=channel))
            if "Download CSV" in answer.buttons:
                await bot.click(answer, "Download CSV")
                await request(bot, answer)

        # The last query also goes one of the other ways. They take turns, which keeps the test quick.
        way = ("schedule", "agent mode", "MCP")[(seed + turn) % 3]
        if way == "agent mode":
            await bot.command("research What is there?", channel=channel)
            answers.append(slack.bot_messages(channel)[-1])
        elif way == "MCP":
            ever_shown |= values_in(await assistant.ask("What is there?"))
        elif "Schedule" in answer.buttons:
            await schedule(bot, answer)
            await bot.pass_time(DAY)
        ever_shown |= values_in(in_slack(slack))

        rules.change(chance)
        await apply_if_accepted(bot, rules)
        model.requests.clear()
        model.respond = answering_with(COUNT)
        if way == "schedule":
            await bot.pass_time(DAY)
        earlier = chance.choice(answers)
        user = chance.choice([ASKER, COLLEAGUE]) if earlier.channel == SALES else ASKER
        await bot.say("and how many orders?", user=user, channel=earlier.channel, thread=earlier)
        seen = await assistant.look_around(sql) + await on_every_surface(bot, slack, cli, rules) + str(model.prompts)
        assert values_in(seen) & rules.withheld == set(), vars(rules)
        ever_caught |= ever_shown & rules.withheld
    assert ever_caught, "This seed withholds nothing that was shown, so it tests nothing."
