"""Row filters and revealed columns, on every path that runs SQL and every surface that shows its results."""

import asyncio

import pytest

from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, MANAGER, REVIEWS, SALES, SPACE, sql_prompts
from tests.support.activity import activity
from tests.support.research import Analyst
from tests.support.reviews import card, request
from tests.support.row_access import NAMES, region

LEAD = "U0LEAD"


RULES = [
    region(["@north"], "North"),
    region([COLLEAGUE, MANAGER], "South"),
    {"who": [LEAD], "rows": {"customers": "all", "orders": "all"}, "reveal": ["customers.card_number"]},
]
ACCESS = SPACE["access"] | {"manage": [MANAGER, LEAD]}


@pytest.fixture
async def bot(bot, slack):
    slack.add_group("S0NORTH", "north", [ASKER])
    for channel in (SALES, REVIEWS):
        slack.channels[channel].members.append(slack.add_user(LEAD))
    await bot.apply(row_access=RULES, access=ACCESS)
    return bot


async def ask(bot, user, text, *replies):
    return await bot.ask(text, *replies, user=user, channel=bot.slack.dm(user))


async def test_each_person_gets_their_own_rows_and_gets_them_privately(bot, slack):
    for user, count in ((ASKER, "3"), (COLLEAGUE, "1"), (LEAD, "5")):
        await bot.say("How many orders?", COUNT, user=user)
        assert bot.dms(user)[0].table[1] == [count] and "depends on who is asking" in bot.aside(user)
    assert slack.bot_messages(SALES) == []
    assert "only the rows of orders" in bot.dms(ASKER)[0].text and "only the rows" not in bot.dms(LEAD)[0].text


async def test_rules_add_up(bot, slack):
    slack.groups["S0NORTH"].members.append(COLLEAGUE)
    assert (await ask(bot, COLLEAGUE, "How many orders?", COUNT)).table[1] == ["4"]


async def test_with_no_rule_there_are_no_rows_and_the_answer_says_why(bot):
    for question, *replies in (["How many orders?", COUNT], ["How many customers do we have?"]):
        answer = await ask(bot, EDITOR, question, *replies)
        assert (
            answer.table[1] == ["0"] and "No rule gives you any rows" in answer.text and "Verified" not in answer.text
        )
    assert (await ask(bot, EDITOR, "How many items?", "SELECT count(*) FROM items")).table[1] == ["3"]


async def test_a_column_is_revealed_only_to_those_named(bot, model):
    assert (await ask(bot, LEAD, "Everything", "FROM customers")).table[1][-1] == "4111-0001"
    assert "4111" not in (await ask(bot, ASKER, "Everything", "FROM customers")).text
    assert "card_number" in sql_prompts(model)[0] and "card_number" not in sql_prompts(model)[1]


async def test_with_only_revealed_columns_the_others_are_still_answered_in_the_channel(bot, slack):
    await bot.apply(row_access=[{"who": LEAD, "reveal": "customers.card_number"}])
    answer = await bot.ask("Everything", "FROM customers")
    await bot.say("Everything", "FROM customers", user=LEAD)
    for label in ("Refresh data", "Download CSV", "Regenerate"):
        await bot.click(answer, label, LEAD)
    assert "4111" in bot.dms(LEAD)[0].text and slack.bot_messages(SALES) == [answer] and "4111" not in answer.text


async def test_no_prompt_holds_another_persons_values(bot, model):
    await ask(bot, LEAD, "Gamma Works in Sao Paulo", NAMES)
    model.requests.clear()
    model.respond = lambda _: "SELECT name::INT FROM customers WHERE name LIKE 'G%' OR region = 'south'"
    answer = await ask(bot, ASKER, "alpha mills, gamma, beta, or those in the south?")
    await ask(bot, ASKER, "How many orders came from south?")
    seen = str(model.prompts) + answer.text + bot.dms()[-1].text
    assert "Alpha Mills" in seen and not any(each in seen for each in ("Gamma", "Beta", "South", "Paulo", "Verified:"))


async def test_follow_up_context_csv_and_refresh_narrow_with_the_rules(bot, slack, model, clock):
    slack.groups["S0NORTH"].members.append(COLLEAGUE)
    answer = await ask(bot, COLLEAGUE, "Who?", NAMES)
    slack.groups["S0NORTH"].members.remove(COLLEAGUE)
    clock.advance(61)
    await bot.say("and how many orders?", COUNT, user=COLLEAGUE, channel=answer.channel, thread=answer)
    assert "Alpha" not in sql_prompts(model)[-1] and "Who?" in sql_prompts(model)[-1]
    for label in ("Download CSV", "Refresh data", "Show as CSV"):
        await bot.click(answer, label, COLLEAGUE)
    assert ["Ask the question again" in each.text for each in slack.ephemerals(COLLEAGUE)] == [True] * 3
    assert slack.files() == []


async def test_a_refresh_after_being_given_rows_swaps_that_doubt_for_the_querys_own(bot, slack, clock):
    answer = await ask(bot, EDITOR, "Finished orders", f"{COUNT} WHERE status = 'done'")
    assert "No rule gives you any rows" in answer.text
    slack.groups["S0NORTH"].members.append(EDITOR)
    clock.advance(61)
    await bot.click(answer, "Refresh data", EDITOR)
    assert "No rule" not in answer.text and "has status 'done'" in answer.text
    absent = await ask(bot, ASKER, "Any in the South?", "SELECT count(*) FROM customers WHERE region = 'South'")
    assert "No row of customers that you may see has region 'South'" in absent.text


async def test_an_answer_from_before_the_rules_cannot_be_refreshed_into_its_channel(bot, slack):
    await bot.apply()
    answer = await bot.ask("Who?", NAMES)
    as_first_shown = len(answer.versions) - 1
    await bot.apply(row_access=RULES, access=ACCESS)
    await bot.settle()
    for label in ("Refresh data", "Download CSV", "Regenerate", "Dig deeper"):
        await bot.click(answer, label, COLLEAGUE, version=as_first_shown)
    assert "Alpha" not in answer.text and "Ask me in a direct message" in answer.text
    assert slack.bot_messages() == [answer] and len(slack.ephemerals(COLLEAGUE)) == 4
    assert "Alpha" not in (await activity(bot)).text + (await bot.open(slack.home(MANAGER), "Open", MANAGER)).text


async def test_a_manager_reviews_only_what_they_may_see_and_a_correction_runs_as_its_recipient(bot, slack):
    answer = await request(bot, await ask(bot, ASKER, "Who?", NAMES), "Is Alpha Mills all?")
    other = await ask(bot, COLLEAGUE, "Who?", NAMES)
    home = await activity(bot)
    seen = [str(card(slack).payload), home.text, (await bot.open(card(slack), "Open conversation", MANAGER)).text]
    assert "Alpha" not in str(seen) and "Beta" in home.text
    for label in ("Correct it", "Confirm", "Comment"):
        await bot.click(card(slack), label, MANAGER)
        assert "may not see" in bot.aside(MANAGER)

    await bot.open(card(slack), "Correct it", LEAD)
    assert "Gamma" in (await bot.submit(LEAD, {"SQL": "SELECT * FROM customers"})).text
    await bot.submit(LEAD, {"Also": ["tell_others"]})
    assert slack.replies(answer)[0].table[1:] == [["1", "Alpha Mills", "North"]]
    assert slack.replies(other)[0].table[1:] == [["2", "O'Beta & Sons", "South"]]


async def test_agent_mode_and_benchmarks_run_as_the_person_too(bot, slack, model):
    await bot.apply(row_access=RULES, access=ACCESS, benchmarks=[{"question": "Who?", "sql": NAMES}])
    model.respond = Analyst()
    await bot.command("research Why?")
    assert "North" in bot.dms()[0].text and "Paulo" not in bot.dms()[0].text + str(model.prompts).replace(
        "did São Paulo", ""
    )

    model.respond = lambda _: "SELECT region FROM customers"
    for user in (LEAD, MANAGER):
        await bot.command("run", user, command="/benchmark")
    leads, managers = slack.bot_messages(SALES)
    await bot.click(leads, "Open", MANAGER)
    assert "may not see" in bot.aside(MANAGER) and "Since run" not in managers.text
    trial = (await bot.open(await bot.open(managers, "Open", MANAGER), "Open", MANAGER)).text
    assert "Beta" in trial and "Alpha" not in trial


async def test_a_filter_whose_column_is_gone_closes_its_table(bot, shop):
    shop.load("CREATE TABLE deals AS FROM (VALUES ('North', 1), ('South', 777)) t(area, size)")
    await bot.apply(
        tables=SPACE["tables"] | {"deals": {}}, row_access=[{"who": ASKER, "rows": {"deals": "area = 'North'"}}]
    )
    shop.load("ALTER TABLE deals RENAME area TO zone")
    bot.model.respond = lambda _: "SELECT (SELECT max(size) FROM deals) FROM (SELECT 'North' AS area)"
    assert "777" not in (await ask(bot, ASKER, "Largest?")).text


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"rows": {"custmers": "all"}}, "Did you mean `customers`"),
        ({"rows": {"customers": "area = 1"}}, "no column area"),
        ({"rows": {"customers": "region = "}}, "does not run"),
        ({"rows": {"customers": None}}, "this is empty"),
        ({"rows": {"customers": "name = 12"}}, "convert"),
        ({"reveal": ["customers.name"]}, "not a hidden column"),
        ({}, "needs `rows` or `reveal`"),
    ],
)
async def test_a_mistaken_rule_is_refused(cli, shop, rule, cause):
    message = (await cli("space", "apply", shop.file(row_access=[{"who": [ASKER]} | rule]), exit_code=1)).stderr
    assert "row_access[1]" in message and cause in message


async def test_the_audit_trail_says_who_ran_what_and_outlives_the_conversation(bot, cli):
    answer = await ask(bot, ASKER, "Who?", NAMES)
    await bot.click(answer, "Download CSV")
    await bot.open(answer, "Delete conversation")
    await bot.submit(ASKER)
    await cli("sql", "sales", COUNT)
    trail = await cli.json("audit", "sales")
    assert [(each["user"], each["purpose"], each["sql"]) for each in trail] == [
        ("command line", "query", "SELECT COUNT(*) AS orders FROM orders"),
        (ASKER, "export", NAMES),
        (ASKER, "query", NAMES),
    ]
    assert (await cli("audit", "sales", "--user", ASKER)).stdout.count("customers") == 2


@pytest.mark.parametrize("sql", ["enum_range(client)", "typeof(client)", "client + 1", "store"])
async def test_neither_an_enum_nor_a_failing_filter_shows_other_rows(bot, shop, model, sql):
    shop.load(
        "CREATE TABLE deals (client ENUM('Ours', 'SecretCo'), store TEXT); INSERT INTO deals VALUES ('Ours', '12')"
    )
    await bot.apply(
        tables=SPACE["tables"] | {"deals": {}}, row_access=[{"who": ASKER, "rows": {"deals": "store = 12"}}]
    )
    shop.load(f"INSERT INTO deals VALUES ('SecretCo', '{'SecretCo HQ' if sql == 'store' else 13}')")
    model.respond = lambda _: f"SELECT {sql} FROM deals"
    assert "SecretCo" not in (await ask(bot, ASKER, "Deals?")).text + str(model.prompts)


async def test_a_rule_withdrawn_while_the_model_works_is_honoured(bot, slack, model):
    release = asyncio.Event()
    model.respond = lambda _: Reply(NAMES, wait=release)
    await slack.say(ASKER, slack.dm(ASKER), "Who?")
    await slack.until(lambda: model.requests)
    await bot.apply(row_access=RULES[1:], access=ACCESS)
    release.set()
    await bot.settle()
    assert "No rule gives you" in bot.dms()[0].text and not any("Alpha" in each.text for each in bot.dms()[0].versions)


async def test_a_correction_reaches_no_further_than_its_author_sees_and_must_run_for_its_recipient(bot, slack):
    north = await ask(bot, ASKER, "Who?", NAMES)
    await request(bot, await ask(bot, COLLEAGUE, "Who?", NAMES), user=COLLEAGUE)
    await bot.open(card(slack), "Correct it", LEAD)
    await bot.submit(LEAD, {"SQL": "SELECT card_number FROM customers"})
    assert "asker's rights" in (await bot.submit(LEAD)).errors["SQL"]
    await bot.open(card(slack), "Correct it", MANAGER)
    await bot.submit(MANAGER, {"SQL": "SELECT id FROM customers"})
    await bot.submit(MANAGER, {"Also": ["tell_others"]})
    assert slack.replies(north) == [] and "wrong" not in north.text and bot.dms(COLLEAGUE)[-1].table[1] == ["2"]


async def test_an_editor_with_no_rows_gets_no_perfect_score_and_reads_no_filter(bot, slack, model):
    await bot.apply(row_access=RULES, access=ACCESS, benchmarks=[{"question": "Paid?", "sql": f"{COUNT} WHERE id > 2"}])
    model.respond = lambda _: COUNT
    await bot.command("run", EDITOR, command="/benchmark")
    await bot.command("history", EDITOR)
    assert "1 to review" in slack.bot_messages()[0].text
    assert "added row_access" in slack.modal(EDITOR).text and "South" not in slack.modal(EDITOR).text


async def test_hiding_a_column_withholds_earlier_answers_from_monitoring(bot):
    await bot.apply()
    await ask(bot, ASKER, "Who?", "SELECT name FROM customers WHERE id = 1")
    await ask(bot, ASKER, "How many?", COUNT)
    await bot.apply(tables=SPACE["tables"] | {"customers": {"columns": {"name": {"hidden": True}}}})
    home = await activity(bot)
    assert "5 orders" in home.text and "Alpha" not in home.text + (await bot.open(home, "Open", MANAGER, nth=1)).text
