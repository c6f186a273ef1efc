"""The curator, with a scripted model that follows whatever context it is given."""

import re

import pytest
from sqlalchemy import select

from core.access import Actor
from core.llm import estimate_tokens
from core.store.tables import answers, conversations, metadata
from scripts.testbed.fakes.model import Reply, prompt_of
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, MANAGER, REVIEWS, SPACE, no_prose
from tests.support.activity import activity, rate_down
from tests.support.curator import BENCHMARKS, CALENDAR, FISCAL, Q1, RULE, cards, debug, script


def curator_prompt(model):
    return [prompt for prompt in model.prompts if "FINDING" in prompt][-1]


async def space(bot):
    return await bot.engine.spaces.get("sales")


@pytest.fixture
async def bot(bot):
    await bot.apply(benchmarks=BENCHMARKS)
    return bot


async def test_a_wrong_quarter_is_debugged_tested_accepted_and_reverted(bot, slack, model):
    wrong = await debug(bot, f"FINDING: Quarters are taken from the calendar [1]\nINSTRUCTION: {RULE} [1]")
    assert wrong.table[1] == ["2"] and "ours start in February" in curator_prompt(model)
    (card,) = cards(bot)
    assert (
        card.code[0] == f"+ {RULE}" and "Fixes 1, breaks 0, 2 unchanged." in card.text and "2025-02-01" in card.code[1]
    )
    assert len(card.versions) == 1 and (await space(bot)).spec.instructions == ""
    assert Q1 in (await bot.open(card, Q1, EDITOR)).text

    await bot.click(card, "Accept", EDITOR)
    assert "Accepted, as revision 3" in card.text and (await bot.ask(Q1)).table[1] == ["1"]
    await bot.command("history", EDITOR)
    await bot.open(slack.modal(EDITOR), "Go back to this", EDITOR, nth=0)
    assert (await bot.ask(Q1)).table[1] == ["2"]


async def test_a_harmful_proposal_is_caught_and_once_rejected_does_not_come_back(bot):
    await debug(bot, f"INSTRUCTION: {RULE} Count only paid orders. [1]")
    (card,) = cards(bot)
    assert "Not recommended. Fixes 1, breaks 2, 0 unchanged." in card.text and "✗ All orders?" in card.text
    await bot.click(card, "Reject", EDITOR)
    await debug(bot, f"INSTRUCTION: {RULE} Count only the paid orders! [1]")
    assert cards(bot) == [card] and "already proposed or rejected: 1" in bot.dms(EDITOR)[-1].text


async def test_an_edited_or_stale_proposal_is_tested_again(bot):
    await debug(bot, "INSTRUCTION: Count only paid orders. [1]")
    (card,) = cards(bot)
    await bot.open(card, "Edit", EDITOR)
    await bot.submit(EDITOR, {"Instruction": RULE})
    assert "Fixes 1, breaks 0" in card.text

    await bot.apply(benchmarks=BENCHMARKS[1:])
    await bot.click(card, "Accept", EDITOR)
    assert "Fixes 0, breaks 0, 2 unchanged" in card.text and (await space(bot)).spec.instructions == ""
    await bot.click(card, "Accept", EDITOR)
    assert (await space(bot)).spec.instructions == RULE


@pytest.mark.parametrize(
    "line",
    [
        f"EXAMPLE: {BENCHMARKS[0]['question']} => {FISCAL}",
        f"EXAMPLE: Orders in 2025's Q1, given a start in February => {FISCAL.replace('AS orders', 'AS n')}",
        f"INSTRUCTION: They start in February: {FISCAL.replace('AS orders', 'AS n')}",
    ],
)
async def test_copying_a_benchmarks_answer_is_no_fix(bot, line):
    await debug(bot, f"{line} [1]")
    assert "Fixes 0, breaks 0, 3 unchanged. It holds the answer to 1" in cards(bot)[0].text


async def test_noise_is_not_sold_as_a_gain(bot, model):
    await debug(bot, "INSTRUCTION: Be careful. [1]")
    steady, lucky = model.respond, iter([FISCAL])
    model.respond = lambda body: next(lucky, CALENDAR) if "first quarter" in prompt_of(body) else steady(body)
    await bot.open(cards(bot)[0], "Edit", EDITOR)
    await bot.submit(EDITOR, {"Instruction": "Be very careful."})
    assert "Fixes 0, breaks 0, 3 unchanged. Changed once" in cards(bot)[0].text


async def test_it_says_when_there_is_nothing_to_test_on_and_when_it_sampled(bot):
    await bot.apply()
    await debug(bot, f"INSTRUCTION: {RULE}")
    await bot.apply(benchmarks=[{"question": f"Orders, take {number}?", "sql": COUNT} for number in range(30)])
    await debug(bot, "SYNONYM: orders.status => state")
    untested, sampled = cards(bot)
    assert "nothing to test it on" in untested.text and "Tried on 20 of the 30" in sampled.text


async def test_each_kind_of_change_and_nothing_that_is_malformed(bot, cli):
    await bot.apply(instructions="Old rule.\nBad rule.", examples=None)
    good = ["C1 INSTRUCTION: New rule.", "REMOVE: C2", "- **DEFINITION:** takings => `sum(orders.amount)`"]
    good += ["JOIN: payments.order_id => items.order_id", f"EXAMPLE: Orders? => {COUNT}"]
    await debug(bot, "Sure!\n" + "\n".join(f"{line} [1]" for line in good))
    assert [card.code[0].splitlines()[:2] for card in cards(bot)] == [
        ["- Old rule.", "+ New rule."],
        ["- Bad rule."],
        ["+ name: takings", "+ sql: sum(orders.amount)"],
        ["+ from: payments.order_id", "+ to: items.order_id"],
        ["+ question: Orders?", f"+ sql: {COUNT}"],
    ]
    bad = ["DEFINITION: nothing", "REMOVE: C99", "C9 INSTRUCTION: x", "EXAMPLE: Pay? => FROM salaries"]
    bad += ["DESCRIPTION: customers.card_number => Cards", "DEFINITION: a => sum(nope)", "FINDING: Invented [7]"]
    await debug(bot, "\n".join(bad))
    assert (
        len(cards(bot)) == 5
        and "not running: 6" in bot.dms(EDITOR)[-1].text
        and "Invented" not in bot.dms(EDITOR)[-1].text
    )


async def test_a_failing_model_is_reported(bot):
    await debug(bot, Reply(status=401))
    assert "refused Askwell's key" in bot.dms(EDITOR)[0].text


async def test_save_what_you_learned_reads_the_conversation_and_goes_when_that_does(bot, slack, model):
    script(model, "DEFINITION: whales => orders.amount > 1000 [2]")
    answer = await bot.ask("How many whales?")
    await bot.say("by whales I mean orders above 1000", thread=answer, mention=False)
    await bot.open(await bot.open(answer, "Debug, or learn from it", EDITOR), "Save what you learned", EDITOR)
    assert "by whales I mean" in curator_prompt(model) and "name: whales" in cards(bot)[0].code[0]

    await bot.open(answer, "Delete conversation")
    await bot.submit(ASKER)
    stored = [await bot.engine.parts.store.all(select(table)) for table in metadata.sorted_tables]
    assert bot.dms(EDITOR) == [] and "whales" not in str(stored)


async def test_usage_has_checked_links_and_takes_only_questions_from_private_conversations(bot, slack, model):
    script(
        model, "FINDING: Quarter questions on orders go wrong [1] [2] [9]\nFINDING: 80% of orders questions fail [1]"
    )
    await rate_down(bot, await bot.ask(Q1), "Our quarters differ.")
    private = await bot.ask("Privately, what about customers?", channel=slack.dm(ASKER))
    await rate_down(bot, private, "typed in confidence")
    await bot.click(private, "Make private")
    await bot.open(await activity(bot), "Analyse usage", MANAGER)
    prompt = curator_prompt(model)
    assert "Our quarters differ." in prompt and "Privately" in prompt and "confidence" not in prompt
    report = bot.dms(MANAGER)[0]
    assert "go wrong (1 question)" in report.text and "80%" not in report.text and set(report.buttons) == {Q1}

    await bot.command("digest", MANAGER, REVIEWS)
    slack.channels[REVIEWS].members.append(COLLEAGUE)
    await bot.click(slack.bot_messages(REVIEWS)[0], "Analyse usage", COLLEAGUE)
    assert "CAN EDIT" in bot.aside(COLLEAGUE)


async def test_a_week_of_ten_thousand_messages_fits_the_budget(bot, cli, model, clock):
    common = {"space": "sales", "created_at": clock()}
    asked = [f"What of topic {number}, {'in detail ' * 9}?" if number % 4 else "Revenue?" for number in range(10_000)]
    rows = [common | {"conversation": "c", "asker": ASKER, "question": each, "status": "answered"} for each in asked]
    async with bot.engine.parts.store.write() as transaction:
        await transaction.execute(conversations.insert(), **common, id="c", owner=ASKER, title="", private=False)
        await transaction.connection.execute(answers.insert(), rows)
    script(model, "Nothing.")
    assert "Asked most often\n    c  Revenue?" in (await cli("curate", "usage", "sales")).stdout
    assert "(asked 2500 times)" in curator_prompt(model) and estimate_tokens(curator_prompt(model)) <= 6000


async def test_sql_over_several_lines_is_read_whole_and_junk_does_not_crowd_it_out(bot):
    junk = ["DEFINITION: a => ;", "DEFINITION: b => -- x", "JOIN: orders.id => orders.id", "INSTRUCTION: [1]"]
    junk += ["DEFINITION: c => 1) FROM orders UNION SELECT (2", "SYNONYM: orders => ,", "INSTRUCTION:"]
    junk += [f"INSTRUCTION: {Q1}", "INSTRUCTION: A flight is late only when flights.delay > 15."]
    await debug(
        bot, "\n".join([*junk, f"Example: Sales? => ```sql\n{COUNT}\nWHERE status = 'paid'\n```[1]\nThat is all."])
    )
    (card,) = cards(bot)
    await bot.click(card, "Accept", EDITOR)
    assert (await bot.ask("Sales?")).table[1] == ["3"] and "not running: 9" in bot.dms(EDITOR)[0].text


async def test_rejecting_a_change_does_not_block_its_opposite(bot):
    await debug(bot, "DEFINITION: big => orders.amount < 1000\nINSTRUCTION: Include open orders when counting orders.")
    for card in cards(bot):
        await bot.click(card, "Reject", EDITOR)
    await debug(bot, "DEFINITION: big => orders.amount > 1000\nINSTRUCTION: Exclude open orders when counting orders.")
    assert len(cards(bot)) == 4


@pytest.mark.parametrize(
    ("rows", "said"),
    [({"who": [ASKER]}, "3 questions could not be graded"), ({"who": ["everyone"]}, "only on the rows")],
)
async def test_a_test_on_some_rows_or_none_says_so(bot, rows, said):
    await bot.apply(benchmarks=BENCHMARKS, row_access=[rows | {"rows": {"orders": "customer_id < 3"}}])
    script(bot.model, "INSTRUCTION: Count only paid orders. [1]")
    await bot.command("run", EDITOR, command="/benchmark")
    await bot.engine.curator.analyses.start(Actor(EDITOR), await bot.engine.curator.analyses.run(Actor(EDITOR), 1))
    await bot.settle()
    assert said in cards(bot)[0].text


async def test_usage_counts_what_went_wrong_and_withholds_what_has_since_been_hidden(bot, model):
    for _ in range(3):
        answer = await bot.ask("Whose?", "SELECT id FROM customers WHERE name = 'Alpha Mills'")
    await rate_down(bot, answer, "It is Beta.")
    script(model, "Nothing.")
    await bot.open(await activity(bot), "Analyse usage", MANAGER)
    assert "Went wrong (1 question)" in bot.dms(MANAGER)[-1].text and "Alpha Mills" in curator_prompt(model)
    await bot.apply(tables=SPACE["tables"] | {"customers": {"columns": {"name": {"hidden": True}}}})
    await bot.open(await activity(bot), "Analyse usage", MANAGER)
    assert "Whose?" in curator_prompt(model) and not re.search("Alpha|Beta", curator_prompt(model))


async def test_a_suspended_query_does_not_stop_a_revert_and_is_told_again_if_it_breaks_again(bot, slack, shop):
    sql = "SELECT sum(quantity) FROM items"
    for instructions in ("", RULE):
        await bot.apply(examples=[{"question": "Units?", "sql": sql}], instructions=instructions)
    for old, new in (("quantity", "units"), ("units", "quantity"), ("quantity", "units")):
        shop.load(f"ALTER TABLE items RENAME {old} TO {new}")
        await bot.pass_time(86400)
    assert sum("is suspended" in each.text for each in slack.bot_messages(REVIEWS)) == 2
    await bot.engine.spaces.restore_context(Actor(EDITOR), "sales", 3)
    assert (await space(bot)).spec.instructions == ""


async def test_a_runs_misses_are_grouped_by_cause(bot, model):
    script(model, f"INSTRUCTION: {RULE} [1]")
    await bot.command("run", EDITOR, command="/benchmark")
    await bot.open(bot.slack.bot_messages()[0], "Analyse this run", EDITOR)
    assert f"Expected SQL: {FISCAL}" in curator_prompt(model) and "All orders?" not in curator_prompt(model)
    report, card = bot.dms(EDITOR)
    assert "A different filter (1 question)" in report.text and "Fixes 1" in card.text
    assert "The truth" in (await bot.open(report, report.buttons[0], EDITOR)).text


async def test_the_command_line(bot, cli, model):
    script(model, "INSTRUCTION: Count only paid orders. [1]")
    conversation = (await cli.json("ask", "sales", Q1))["conversation"]
    assert "Not recommended" in (await cli("curate", "debug", conversation, "Wrong quarter.")).stdout
    assert "Fixes 1, breaks 0" in (await cli("curate", "edit", 1, f"text={RULE}")).stdout
    assert RULE in (await cli("curate", "list", "sales")).stdout
    assert "Proposal 2" in (await cli("curate", "learn", conversation)).stdout
    assert "revision 3" in (await cli("curate", "accept", 1)).stdout
    assert "accept it again" in (await cli("curate", "accept", 2, exit_code=1)).stderr
    await cli("curate", "reject", 2)
    assert (await cli("curate", "list", "sales")).stdout == ""


class TestCheck:
    @pytest.fixture(autouse=True)
    async def deals(self, bot, shop):
        shop.load("CREATE TABLE deals AS SELECT 1 AS id, 5 AS size, 1 AS buyer")
        await bot.apply(
            tables=SPACE["tables"] | {"deals": {}},
            examples=[{"question": "Largest deal?", "sql": "SELECT max(size) FROM deals"}],
            benchmarks=[{"question": "Smallest deal?", "sql": "SELECT min(size) FROM deals"}],
        )

    async def test_a_broken_verified_query_is_suspended_and_told_once(self, bot, slack, shop, model, cli):
        assert "Nothing to mend" in (await cli("space", "check", "sales")).stdout
        shop.load("ALTER TABLE deals DROP size")
        assert "no longer runs" in (await bot.ask("Largest deal?")).text
        assert "no longer runs" in (await bot.ask("Largest deal?")).text and not model.requests
        answer = await bot.ask("Which deal is the largest?", "CANNOT: Deals have no size.")
        assert "no size" in answer.text and "max(size)" not in model.prompts[-1]
        await bot.pass_time(86400)
        (told,) = (each for each in slack.bot_messages(REVIEWS) if "needs mending" in each.text)
        printed = (await cli("space", "check", "sales", exit_code=1)).stdout
        for fault in ("deals.size has disappeared", "“Largest deal?” no longer runs", "truth SQL of “Smallest deal?”"):
            assert fault in told.text and fault in printed

        shop.load("ALTER TABLE deals ADD size INT")
        await bot.pass_time(86400)
        assert "Verified" in (await bot.ask("Largest deal?")).text

    async def test_the_case_of_a_value_makes_other_sql(self, cli, shop):
        wordings = {"Our open orders?": "open", "The open orders?": "Open"}
        examples = [{"question": q, "sql": f"{COUNT} WHERE status = '{value}'"} for q, value in wordings.items()]
        await cli("space", "apply", shop.file(examples=examples))
        assert "ask the same and differ in their SQL" in (await cli("space", "check", "sales", exit_code=1)).stdout

    async def test_conflicts_duplicates_and_what_is_worth_saving(self, bot, cli):
        joined = "SELECT c.name FROM deals d JOIN customers c ON c.id = d.buyer"
        wordings = {"Our order count?": COUNT, "The order count?": f"{COUNT} WHERE id > 1", "Orders in all?": COUNT}
        await bot.apply(
            tables=SPACE["tables"] | {"deals": {}}, examples=[{"question": q, "sql": s} for q, s in wordings.items()]
        )
        answer = await bot.ask("Who has deals?", joined)
        for user in (ASKER, COLLEAGUE, EDITOR):
            await bot.click(answer, "Yes", user)
        printed = (await cli("space", "check", "sales", exit_code=1)).stdout
        for finding in (
            "✗ These examples ask the same and differ in their SQL: “Our order count?” and “The order count?”",
            "+ These examples have the same SQL: “Our order count?” and “Orders in all?”",
            "+ A join worth saving, from approved answers: customers.id = deals.buyer",
            "+ A query worth saving, approved 3 times: Who has deals?",
        ):
            assert finding in printed


@pytest.mark.parametrize("how", ["Make private", "Delete conversation"])
async def test_a_usage_report_loses_only_what_came_from_the_conversation(bot, slack, model, how):
    def respond(body):
        if "FINDING" not in prompt_of(body):
            return no_prose(body) or COUNT
        mine, theirs = ("[1]", "[2]") if "[1] Question: Which layoffs" in prompt_of(body) else ("[2]", "[1]")
        return (
            f"FINDING: Quarters differ {theirs}\nFINDING: Layoffs are miscounted {mine}\n"
            f"INSTRUCTION: {RULE} {theirs}\nINSTRUCTION: Count each of the orders once. {mine} {theirs}\n"
            f"INSTRUCTION: Leave out Project Heron. {mine} {theirs}"
        )

    model.respond = respond
    await rate_down(bot, await bot.ask(Q1), "Our quarters differ.")
    mine = await bot.ask("Which layoffs are planned?", channel=slack.dm(ASKER))
    await rate_down(bot, mine, "Leave out Project Heron.")
    await bot.open(await activity(bot), "Analyse usage", MANAGER)
    assert len(cards(bot, MANAGER)) == 3 and "Layoffs" in bot.dms(MANAGER)[0].text

    await bot.click(mine, how)
    if how == "Delete conversation":
        await bot.submit(ASKER)
    left = "\n".join(str(message.payload) for message in bot.dms(MANAGER)).lower()
    assert "quarters differ" in left and "went wrong" in left and "layoffs" not in left and "heron" not in left
    assert len(cards(bot, MANAGER)) == 2
    await bot.click(cards(bot, MANAGER)[0], "Accept", MANAGER)
    assert (await space(bot)).spec.instructions == RULE
