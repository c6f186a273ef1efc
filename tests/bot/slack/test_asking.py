"""Asking in Slack, over both transports."""

import asyncio

import pytest

from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, BY_REGION, COLLEAGUE, COUNT, RANDOM, SALES, is_prose, sql_prompts


@pytest.fixture(params=["socket", "http"])
def transport(request):
    return request.param


async def test_a_mention_gets_a_placeholder_then_the_table_then_the_prose(bot, slack, model):
    sql, prose = asyncio.Event(), asyncio.Event()
    model.respond = lambda body: (
        Reply("São Paulo leads with {B1}.", wait=prose) if is_prose(body) else Reply(BY_REGION, wait=sql)
    )
    question = await slack.say(ASKER, SALES, f"{slack.mention} revenue by region")
    answer = await slack.until(lambda: slack.replies(question)[0])
    assert "Working on it" in answer.text

    sql.set()
    await slack.until(lambda: answer.table)
    assert answer.table == [["Region", "Revenue"], ["São Paulo", "1,200.00"], ["North", "310.50"], ["South", "50.25"]]
    assert "leads" not in answer.text

    prose.set()
    await bot.settle()
    assert "São Paulo leads with 1,200." in answer.text
    assert slack.replies(question) == [answer] and len(answer.versions) == 3
    assert answer.blocks_of("container")[0]["default_collapsed"] and "GROUP BY" in answer.code[0]
    assert answer.blocks_of("data_visualization") and "Verified" not in answer.text
    assert answer.buttons == [
        "Download CSV",
        "Show as CSV",
        "Refresh data",
        "Regenerate",
        "Dig deeper",
        "Schedule",
        "Yes",
        "Fix it",
        "Request review",
    ]


async def test_a_verified_question_needs_no_model(bot, model):
    answer = await bot.ask("how many orders came from north")
    assert answer.table == [["Count"], ["3"]] and "Verified" in answer.text
    assert model.requests == []


async def test_retries_and_edits_give_one_answer(bot, slack, model):
    question = await bot.say("How many orders?", COUNT)
    await slack.redeliver(question)
    await slack.edit(question, f"{slack.mention} How many orders now?")
    await slack.edit(question, f"{slack.mention} How many orders, please?")
    await bot.settle()
    assert len(slack.bot_messages()) == len(sql_prompts(model)) == 1


async def test_the_askers_reply_is_a_follow_up(bot, slack, model):
    question = await bot.say("How many orders?", COUNT)
    await bot.say("only 2025", f"{COUNT} WHERE year(ordered_at) = 2025", thread=question, mention=False)
    assert slack.replies(question)[1].table == [["Orders"], ["2"]]
    assert "How many orders?" in sql_prompts(model)[1] and "COUNT(*) AS orders" in sql_prompts(model)[1]

    await bot.say("revenue by region", BY_REGION)
    assert "only 2025" not in sql_prompts(model)[2]


async def test_a_quick_follow_up_waits_for_the_first_answer(bot, slack, model):
    model.reply(Reply(COUNT, delay=0.2), f"{COUNT} WHERE status = 'open'")
    question = await slack.say(ASKER, SALES, f"{slack.mention} How many orders?")
    await bot.say("only open ones", thread=question, mention=False)
    assert [answer.table[1] for answer in slack.replies(question)] == [["5"], ["2"]]
    assert "COUNT(*) AS orders" in sql_prompts(model)[1]


async def test_thanks_and_people_talking_start_no_query(bot, slack, model):
    question = await bot.say("How many orders?", COUNT)
    for user, text in [
        (ASKER, "Thanks!"),
        (ASKER, ":+1:"),
        (ASKER, "merci beaucoup 🙏"),
        (ASKER, f"<@{COLLEAGUE}> how many did you expect?"),
        (COLLEAGUE, "how many orders were open?"),
    ]:
        await bot.say(text, user=user, thread=question, mention=False)
    await bot.say("thank you", thread=question)
    await bot.say("How many orders are there?", mention=False)
    assert len(slack.bot_messages()) == len(sql_prompts(model)) == 1


async def test_a_reply_to_a_colleague_is_not_interrupted(bot, slack):
    question = await bot.say("How many orders?", COUNT)
    await bot.say("is that right?", user=COLLEAGUE, thread=question, mention=False)
    await bot.say("yes, finance agrees with it", "CHAT", thread=question, mention=False)
    assert len(slack.calls_to("chat.postMessage")) == 1

    await bot.say("only open ones", f"{COUNT} WHERE status = 'open'", thread=question, mention=False)
    assert slack.replies(question)[1].table[1] == ["2"]


async def test_a_remark_that_the_model_finds_is_no_question_leaves_nothing_behind(bot, slack):
    question = await bot.say("How many orders?", COUNT)
    await bot.say("I will put this in the deck", bot.slowly("CHAT"), thread=question, mention=False)
    assert len(slack.replies(question)) == 1


async def test_a_colleague_follows_up_by_mention(bot, slack, model):
    question = await bot.say("How many orders?", COUNT)
    await bot.say("now by region", BY_REGION, user=COLLEAGUE, thread=question)
    assert len(slack.replies(question)[1].table) == 4 and "How many orders?" in sql_prompts(model)[1]


async def test_a_question_back_is_answered_in_the_thread(bot, slack, model):
    question = await bot.say("How are we doing?", "CLARIFY: Do you mean the number of orders?")
    assert slack.replies(question)[0].text == "Do you mean the number of orders?\nReply in this thread."
    await bot.say("ok", COUNT, thread=question, mention=False)
    assert slack.replies(question)[1].table[1] == ["5"] and "Do you mean" in sql_prompts(model)[1]


async def test_it_declines_and_suggests_what_it_can_answer(bot):
    answer = await bot.ask("Quel temps fait-il ?", "CANNOT: Ces données ne parlent pas de la météo.")
    assert "Ces données ne parlent pas de la météo." in answer.text
    assert not answer.table and "How many customers do we have?" in answer.text


async def test_it_says_what_the_space_holds(bot):
    answer = await bot.ask("What data do you have?")
    assert "orders: One row per order." in answer.text and "region" in answer.text
    assert "salaries" not in answer.text and "card_number" not in answer.text


async def test_a_bare_mention_offers_samples_that_can_be_clicked(bot, slack):
    mention = await bot.say("")
    await bot.click(slack.replies(mention)[0], "How many customers do we have?")
    answer = slack.replies(mention)[1]
    assert answer.table[1] == ["3"] and "asked: How many customers do we have?" in answer.text


async def test_a_question_typed_under_the_samples_needs_no_mention(bot, slack):
    mention = await bot.say("")
    assert "Verified" in (await bot.ask("How many customers do we have?", thread=mention, mention=False)).text


async def test_the_first_dm_offers_samples(bot, slack):
    first = await bot.ask("How many orders?", COUNT, channel=slack.dm(ASKER))
    second = await bot.ask("How many orders?", COUNT, channel=slack.dm(ASKER))
    assert first.table == second.table == [["Orders"], ["5"]]
    assert "How many customers" in first.text and "How many customers" not in second.text


async def test_opening_the_messages_tab_offers_samples_once(bot, slack):
    for _ in range(2):
        await slack.open_home(ASKER, "messages")
        await bot.settle()
    assert [message.buttons for message in bot.dms()] == [["How many customers do we have?"]]


async def test_the_command_starts_a_thread_that_takes_follow_ups(bot, slack, model):
    model.reply(COUNT)
    await bot.command("ask How many orders?")
    (answer,) = slack.bot_messages(SALES)
    assert "asked: How many orders?" in answer.text and answer.table[1] == ["5"]
    follow_up = await bot.ask("only open", f"{COUNT} WHERE status = 'open'", thread=answer, mention=False)
    assert follow_up.table[1] == ["2"] and follow_up.thread_ts == answer.ts


@pytest.mark.parametrize("text", ["help", "", "ask", "frobnicate"])
async def test_the_command_has_help(bot, text):
    await bot.command(text)
    assert "/askwell ask QUESTION" in bot.aside()


async def test_it_offers_a_choice_of_space_and_remembers_it(bot, slack):
    await bot.apply(name="finance", channels=None, examples=None)
    question = await bot.say("How many customers do we have?", channel=slack.dm(ASKER))
    (choice,) = slack.replies(question)
    assert choice.buttons == ["finance", "sales"]

    await bot.click(choice, "sales")
    await bot.click(choice, "finance", version=0)
    assert not choice.buttons and [message.table for message in slack.replies(question)[1:]] == [[["Customers"], ["3"]]]
    assert "· sales ·" in (await bot.ask("How many customers do we have?", channel=slack.dm(ASKER))).text

    await bot.command("use Finance", channel=RANDOM)
    assert "· finance ·" in (await bot.ask("How many orders?", COUNT, channel=slack.dm(ASKER))).text
    assert "· sales ·" in (await bot.ask("How many orders?", COUNT)).text


async def test_only_the_asker_chooses(bot, slack):
    await bot.apply(name="finance")
    choice = await bot.ask("How many customers do we have?")
    await bot.click(choice, "sales", user=COLLEAGUE)
    assert "Only the person who asked" in bot.aside(COLLEAGUE) and slack.bot_messages() == [choice]


async def test_slacks_markup_reaches_the_model_as_typed(bot, model):
    await bot.say("orders > 5 & “open” in <http://orders.id|orders.id> &amp;lt; <#C0SALES|sales>", COUNT)
    assert sql_prompts(model)[0].endswith('Question: orders > 5 & "open" in orders.id &lt; #sales')


async def test_a_question_past_the_limit_is_refused_at_once(bot, model):
    await bot.say("why " * 1500)
    assert "within 4,000" in bot.aside() and model.requests == []


async def test_bots_and_unknown_events_are_acknowledged_and_ignored(bot, slack):
    slack.add_user("U0OTHERBOT", bot=True)
    await bot.say("How many customers do we have?", user="U0OTHERBOT")
    await slack.send_event({"type": "reaction_added", "user": ASKER})
    await slack.delete(await bot.say("hello all", mention=False))
    assert slack.bot_messages() == []


async def test_home_shows_spaces_samples_and_ones_own_conversations(bot, slack):
    await bot.say("How many orders?", COUNT)
    await bot.say("A colleague's question", COUNT, user=COLLEAGUE)
    home = await bot.home()
    assert "Orders and customers." in home.text and "How many orders?" in home.text and "colleague" not in home.text

    await bot.click(home, "How many customers do we have?")
    assert bot.dms()[0].table[1] == ["3"]


async def test_home_pages_through_older_conversations(bot, slack):
    for number in range(11):
        await bot.say(f"question-{number:02}", "CANNOT: no")
    assert "question-00" not in (await bot.home()).text
    await bot.click(slack.home(ASKER), "Older")
    assert "question-00" in slack.home(ASKER).text and "question-01" not in slack.home(ASKER).text


async def test_samples_are_generated_when_none_are_configured(bot):
    await bot.apply(sample_questions=None, definitions=[{"name": "revenue", "sql": "sum(orders.amount)"}])
    home = await bot.home()
    for question in ("How many customers do we have?", "What is the overall revenue?", "orders are there by status?"):
        assert question in home.text
    assert "{region}" not in home.text


async def test_a_colleague_can_reply_to_a_question_back_without_a_mention(bot, slack):
    question = await bot.say("How many orders?", COUNT)
    await bot.say("split it", "CLARIFY: By region or by status?", user=COLLEAGUE, thread=question)
    assert (await bot.ask("region", BY_REGION, user=COLLEAGUE, thread=question, mention=False)).table


@pytest.mark.parametrize("how", ["typed", "command"])
async def test_a_space_can_be_chosen_without_the_buttons(bot, slack, how):
    await bot.apply(name="finance")
    question = await bot.say("How many customers do we have?")
    await (bot.say("Sales", thread=question, mention=False) if how == "typed" else bot.command("use sales"))
    assert [answer.table for answer in slack.replies(question)] == [[], [["Customers"], ["3"]]]


async def test_a_bare_mention_edited_into_a_question_is_answered(bot, slack):
    mention = await bot.say("")
    await slack.edit(mention, f"{slack.mention} How many customers do we have?")
    await bot.settle()
    assert slack.replies(mention)[-1].table[1] == ["3"]


async def test_a_follow_up_to_a_question_that_went_to_dm_keeps_its_context(bot, model):
    question = await bot.say("How many orders?", COUNT, channel=RANDOM)
    await bot.say("only open", f"{COUNT} WHERE status = 'open'", channel=RANDOM, thread=question)
    assert bot.dms()[1].table[1] == ["2"] and "How many orders?" in sql_prompts(model)[1]


async def test_a_question_after_the_command_needs_no_verb(bot, slack):
    await bot.command("How many customers do we have?")
    assert slack.bot_messages()[0].table[1] == ["3"]


async def test_a_failing_model_does_not_break_in_on_colleagues(bot, slack):
    question = await bot.say("How many orders?", COUNT)
    await bot.say("is that right?", user=COLLEAGUE, thread=question, mention=False)
    await bot.say("I think so, shall we have lunch", Reply(status=401), thread=question, mention=False)
    assert len(slack.replies(question)) == 1 and "If that was for me" in bot.aside()
