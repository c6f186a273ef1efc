"""Feedback and review, through Slack payloads."""

import asyncio
from datetime import UTC, datetime

import pytest

from core.access import Actor
from core.conversations.answer_access import Click
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, MANAGER, RANDOM, REVIEWS, SALES, SPACE, sql_prompts
from tests.support.reviews import QUESTION, RIGHT, card, request

SECOND = "U0SECOND"


@pytest.fixture
async def two_managers(bot, slack):
    slack.channels[REVIEWS].members.append(slack.add_user(SECOND))
    await bot.apply(access=SPACE["access"] | {"manage": [MANAGER, SECOND]})


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_a_wrong_answer_becomes_a_right_one_for_everybody(bot, slack, model):
    earlier = await bot.ask("how many sales have we made", COUNT, user=COLLEAGUE)
    right_for_them = await bot.ask("How many orders?", COUNT, user=EDITOR)
    wrong = await request(bot)
    assert "Review requested" in wrong.text
    for part in (ASKER, QUESTION, "Open orders are not sales.", "COUNT(*)", "Waiting for a manager", "Thread"):
        assert part in card(slack).text
    assert card(slack).table == [["Orders"], ["5"]]

    await bot.click(card(slack), "Claim", MANAGER)
    assert "Claimed by" in card(slack).text and "Claimed by" in (await bot.home()).text
    await bot.open(card(slack), "Correct it", MANAGER)
    model.reply(RIGHT)
    form = await bot.submit(MANAGER, {"Say what is wrong": "Count paid orders only."})
    assert "Count paid orders only." in sql_prompts(model)[-1]
    assert "'paid'" in slack.values(MANAGER)["SQL"] and form.code[-1].split() == ["orders", "3"]
    assert slack.replies(wrong) == []

    also = ["as_example", "as_benchmark", "tell_others"]
    assert "revision 2" in (await bot.submit(MANAGER, {"Also": also, "Note to the asker": "Good catch."})).text
    (correction,) = slack.replies(wrong)
    assert correction.table[1] == ["3"] and all(
        part in correction.text for part in ("Reviewed", MANAGER, "Good catch.")
    )
    assert ASKER in correction.versions[0].text and "This answer was wrong" in wrong.text
    assert "Corrected by" in card(slack).text and card(slack).buttons == ["Thread", "Open conversation"]
    assert slack.replies(earlier)[0].table[1] == ["3"] and slack.replies(right_for_them) == []

    calls = len(model.requests)
    next_answer = await bot.ask(QUESTION, user=COLLEAGUE)
    assert next_answer.table[1] == ["3"] and "Verified" in next_answer.text and len(model.requests) == calls
    assert [each.question for each in (await bot.engine.spaces.get("sales")).spec.benchmarks] == [QUESTION]

    await bot.say("only 2026", f"{RIGHT} AND year(ordered_at) = 2026", thread=wrong, mention=False)
    assert "status = 'paid'" in sql_prompts(model)[-1].partition("Today is")[2]


async def test_people_rate_and_change_their_minds_and_the_space_stays_as_it_is(bot, slack, model):
    answer = await bot.ask(QUESTION, COUNT)
    assert "Is this correct?" in answer.text
    await asyncio.gather(*(slack.click(user, answer, "Yes") for user in (ASKER, ASKER, COLLEAGUE)))
    await bot.settle()
    assert "👍 2" in answer.text

    await bot.open(answer, "Fix it")
    assert "Pick a problem" in str((await bot.submit(ASKER)).errors)
    await bot.submit(ASKER, {"In your own words": "Paid only.", "Then": "Just submit"})
    assert "👍 1  👎 1" in answer.text and slack.replies(answer) == []

    await bot.ask(QUESTION, COUNT)
    assert sql_prompts(model)[0] == sql_prompts(model)[1] and (await bot.engine.spaces.get("sales")).revision == 1


async def test_fix_it_tries_again_with_the_feedback(bot, slack, model):
    answer = await bot.ask(QUESTION, COUNT)
    await bot.open(answer, "Fix it")
    model.reply(RIGHT)
    await bot.submit(ASKER, {"What is wrong?": "A filter is wrong or missing", "In your own words": "Paid only."})
    assert (
        slack.replies(answer)[0].table[1] == ["3"]
        and "A filter is wrong or missing. Paid only." in sql_prompts(model)[1]
    )


async def test_confirming_takes_one_click_and_tells_the_asker(bot, slack):
    answer = await request(bot)
    await bot.click(card(slack), "Confirm", MANAGER)
    (verdict,) = slack.replies(answer)
    assert all(part in verdict.text for part in (ASKER, "Reviewed", MANAGER, "correct"))
    assert "Confirmed by" in answer.text and "Confirmed by" in card(slack).text


async def test_requests_for_one_answer_share_one_card(bot, slack):
    answer = await request(bot)
    await request(bot, answer, "Me too.", COLLEAGUE)
    assert "Me too." in card(slack).text


async def test_two_managers_at_once_cannot_both_resolve_it(bot, slack, two_managers):
    answer = await request(bot)
    await bot.open(card(slack), "Correct it", MANAGER)
    await bot.submit(MANAGER, {"SQL": RIGHT})
    await asyncio.gather(
        *(slack.click(user, card(slack), "Confirm") for user in (SECOND, SECOND)), slack.submit(MANAGER)
    )
    await bot.settle()
    assert len(slack.replies(answer)) == 1

    await bot.click(card(slack), "Claim", SECOND, version=0)
    assert "Another manager" in bot.aside(SECOND)


async def test_a_correction_that_was_overtaken_saves_nothing(bot, slack, two_managers):
    answer = await request(bot)
    await bot.open(card(slack), "Correct it", MANAGER)
    await bot.submit(MANAGER, {"SQL": RIGHT})
    await bot.click(card(slack), "Confirm", SECOND)
    assert "Another manager" in (await bot.submit(MANAGER, {"Also": ["as_example"]})).text
    assert len(slack.replies(answer)) == 1 and len((await bot.engine.spaces.get("sales")).spec.examples) == 2


async def test_sql_is_run_and_seen_before_it_is_sent(bot, slack):
    answer = await request(bot)
    await bot.open(card(slack), "Correct it", MANAGER)
    form = await bot.submit(MANAGER, {"SQL": "SELECT * FROM salaries"})
    assert "salaries" in form.errors["SQL"] and slack.values(MANAGER)["SQL"] == "SELECT * FROM salaries"
    await bot.submit(MANAGER, {"SQL": RIGHT})
    form = await bot.submit(MANAGER, {"SQL": f"{COUNT} WHERE status = 'open'", "Note to the asker": "Kept."})
    assert form.code[-1].split() == ["orders", "2"] and slack.values(MANAGER)["Note to the asker"] == "Kept."
    assert slack.replies(answer) == []


async def test_a_slow_proposal_is_acknowledged_in_time_and_a_failed_one_keeps_what_was_typed(bot, slack, model):
    await request(bot)
    await bot.open(card(slack), "Correct it", MANAGER)
    model.reply(Reply("CANNOT: No such thing.", delay=2.2))
    form = await bot.submit(MANAGER, {"Say what is wrong": "Use margins."})
    assert "No such thing." in form.text and slack.values(MANAGER)["Say what is wrong"] == "Use margins."


async def test_a_manager_and_an_asker_talk_through_the_card_and_the_thread(bot, slack):
    answer = await request(bot, await bot.ask(QUESTION, COUNT, channel=slack.dm(ASKER)))
    await bot.click(card(slack), "Claim", MANAGER)
    await bot.open(card(slack), "Comment", MANAGER)
    await bot.submit(MANAGER, {"Message": "Which year? <!channel>"})
    (comment,) = slack.replies(answer)
    assert "Which year? <!channel>" in comment.text

    await bot.open(comment, "Reply")
    await bot.submit(ASKER, {"Message": "Last year."})
    assert "Last year." in card(slack).text and MANAGER in slack.replies(card(slack))[0].text


@pytest.mark.parametrize("trouble", ["none", "absent", "refused", "shared"])
async def test_without_a_review_channel_to_post_in_the_card_goes_by_dm(bot, slack, trouble):
    bot.expected_refusals = {"channel_not_found"}
    slack.add_group("S0LEADS", "leads", [EDITOR])
    await bot.apply(
        review_channel=None if trouble == "none" else REVIEWS,
        access={"ask": ["everyone"], "manage": ["manager@example.com", "@leads"]},
    )
    answer = await bot.ask(QUESTION, COUNT)
    if trouble == "absent":
        slack.channels[REVIEWS].members.remove(slack.bot_user)
    slack.channels[REVIEWS].shared = trouble == "shared"
    if trouble == "refused":
        slack.fail("chat.postMessage", "restricted_action")
    await request(bot, answer)
    await bot.click(card(slack, slack.dm(MANAGER)), "Confirm", MANAGER)
    assert slack.bot_messages(REVIEWS) == [] and "Confirmed by" in card(slack, slack.dm(EDITOR)).text


@pytest.mark.parametrize("most, is_anyone_left_out", [(1, True), (2, False)])
async def test_those_who_get_cards_by_dm_are_told_once_if_others_do_not(
    bot, slack, monkeypatch, most, is_anyone_left_out
):
    monkeypatch.setattr("core.spaces.managers.MOST_DMS", most)
    gone = slack.add_user("U0GONE", deleted=True)
    await bot.apply(review_channel=None, access={"ask": ["everyone"], "manage": [gone, MANAGER, EDITOR]})
    await request(bot)
    await request(bot, await bot.ask("How many are there?", COUNT))
    notices = [message for message in bot.dms(MANAGER) if "only the first" in message.text]
    assert len(bot.dms(MANAGER)) - len(notices) == 2
    assert (len(notices), len(bot.dms(EDITOR))) == ((1, 0) if is_anyone_left_out else (0, 2))


@pytest.mark.parametrize("reference", [REVIEWS, "#reviews"])
async def test_no_card_goes_to_a_channel_that_outsiders_are_invited_to(bot, slack, reference):
    slack.channels[REVIEWS].invited_outsiders = True
    await bot.apply(review_channel=reference)
    await request(bot)
    assert slack.bot_messages(REVIEWS) == [] and QUESTION in card(slack, slack.dm(MANAGER)).text


@pytest.mark.parametrize("channel", [RANDOM, REVIEWS])
async def test_where_others_can_read_a_card_holds_no_results_and_nothing_from_dms(bot, slack, channel):
    slack.channels[REVIEWS].members.append(COLLEAGUE)
    await bot.apply(review_channel=f"#{slack.channels[channel].name}")
    await request(bot)
    await request(bot, await bot.ask("A secret question", COUNT, channel=slack.dm(ASKER)))
    public, from_dm = slack.bot_messages(channel)
    assert QUESTION in public.text and not public.table and "5 orders" not in public.text and not public.code
    assert "secret" not in str(from_dm.payload) and ASKER not in str(from_dm.payload)

    for label in ("Open conversation", "Correct it", "Comment", "Confirm", "Claim"):
        await bot.click(from_dm, label, COLLEAGUE)
    assert slack.modal(COLLEAGUE) is None and len(slack.ephemerals(COLLEAGUE)) == 5
    assert "A secret question" in (await bot.open(from_dm, "Open conversation", MANAGER)).text


async def test_cards_lose_their_results_when_someone_else_joins_the_channel(bot, slack):
    await request(bot)
    slack.channels[REVIEWS].members.append(COLLEAGUE)
    await bot.pass_time(61)
    assert not card(slack).table and "not sales" not in card(slack).text


async def test_a_request_left_for_a_working_day_gets_one_reminder(bot, slack, clock):
    clock.set(datetime(2031, 1, 3, 15, tzinfo=UTC))  # A Friday.
    await request(bot)
    await bot.pass_time(2.9 * 86400)
    assert slack.replies(card(slack)) == []
    for _ in range(3):
        await bot.pass_time(0.6 * 86400)
    (reminder,) = slack.replies(card(slack))
    assert MANAGER in reminder.text and "working day" in reminder.text


@pytest.mark.parametrize("change", ["deactivated", "left the group"])
async def test_a_claim_goes_with_the_right_to_review(bot, slack, change):
    slack.add_group("S0LEADS", "leads", [EDITOR])
    await bot.apply(access={"ask": ["everyone"], "manage": [MANAGER, "@leads"]})
    await request(bot)
    await bot.click(card(slack), "Claim", EDITOR)
    if change == "deactivated":
        slack.users[EDITOR].deleted = True
    else:
        slack.groups["S0LEADS"].members.clear()
    await bot.pass_time(61)
    assert "Waiting for a manager" in card(slack).text


async def test_a_correction_reaches_nobody_who_has_lost_access(bot, slack):
    earlier = await bot.ask(QUESTION, COUNT, user=COLLEAGUE, channel=slack.dm(COLLEAGUE))
    await request(bot)
    await bot.apply(access={"ask": [ASKER], "manage": [MANAGER]})
    await bot.open(card(slack), "Correct it", MANAGER)
    await bot.submit(MANAGER, {"SQL": RIGHT})
    await bot.submit(MANAGER, {"Also": ["tell_others"]})
    assert slack.replies(earlier) == [] and slack.bot_messages(SALES)[-1].table[1] == ["3"]


async def test_a_card_follows_the_answer_and_ends_on_the_correction(bot, slack, shop):
    answer = await request(bot)
    shop.load("INSERT INTO orders VALUES (6, 1, 1, 'open', '2026-05-01')")
    await bot.click(answer, "Refresh data")
    assert card(slack).table[1] == ["6"]
    await bot.open(card(slack), "Correct it", MANAGER)
    await bot.submit(MANAGER)
    assert "already has" in (await bot.submit(MANAGER)).errors["SQL"]
    await bot.submit(MANAGER, {"SQL": f"{COUNT} WHERE status = ‘paid’"})
    await bot.submit(MANAGER)
    assert card(slack).table[1] == ["3"] and "The correction:" in card(slack).text


async def test_a_typed_answer_to_a_managers_question_reaches_the_manager(bot, slack, model):
    answer = await request(bot)
    await bot.open(card(slack), "Comment", MANAGER)
    await bot.submit(MANAGER, {"Message": "Which year?"})
    await bot.say("Last year.", thread=answer, mention=False)
    assert "Last year." in card(slack).text and len(sql_prompts(model)) == 1


@pytest.mark.parametrize("mark", "?？")
async def test_a_new_question_is_not_taken_for_the_answer_to_a_managers(bot, slack, mark):
    answer = await request(bot)
    await bot.open(card(slack), "Comment", MANAGER)
    await bot.submit(MANAGER, {"Message": "Which year?"})
    await bot.say(f"And paid orders{mark}", RIGHT, thread=answer, mention=False)
    assert slack.replies(answer)[-1].table[1] == ["3"] and "And paid orders" not in card(slack).text


@pytest.mark.parametrize(
    ("wrong_for", "right_for"),
    [
        ("Orders with id < 3", "Orders with id > 3"),
        ("Orders with id over -3", "Orders with id over 3"),
        ("Orders with id over 3%", "Orders with id over 3"),
        ("US orders with id over 3", "Orders with id over 3"),
        ("Orders of type A with id over 3", "Orders of type S with id over 3"),
    ],
)
async def test_a_correction_spares_a_question_that_differs_by_a_sign(bot, slack, wrong_for, right_for):
    sql = f"{COUNT} WHERE id > 3"
    right = await bot.ask(right_for, sql, user=COLLEAGUE)
    wrong, copy = await bot.ask(wrong_for, sql), await bot.ask(f"Please show the {wrong_for}?", sql)
    await bot.open(wrong, "Edit SQL", MANAGER)
    await bot.submit(MANAGER, {"SQL": RIGHT})
    await bot.submit(MANAGER, {"Also": ["tell_others"]})
    assert ["This answer was wrong" in each.text for each in (copy, right)] == [True, False]


async def test_a_failure_is_closed_and_not_confirmed(bot, slack):
    answer = await request(bot, await bot.ask(QUESTION, Reply(status=401)))
    await bot.click(card(slack), "Confirm", MANAGER)
    assert "no answer here to confirm" in bot.aside(MANAGER)
    await bot.click(card(slack), "Close", MANAGER)
    assert "Closed by" in card(slack).text and "closed the review request" in slack.replies(answer)[0].text


@pytest.mark.parametrize("gone", ["asker", "channel"])
async def test_a_manager_is_told_the_truth_about_where_a_correction_went(bot, slack, gone):
    answer = await request(bot)
    await bot.apply(**{"access": {"manage": [MANAGER]}} if gone == "asker" else {"channels": None})
    await bot.open(card(slack), "Correct it", MANAGER)
    await bot.submit(MANAGER, {"SQL": RIGHT})
    said = (await bot.submit(MANAGER)).text
    assert slack.replies(answer) == []
    assert ("not posted" in said, [each.table[1] for each in bot.dms()]) == (
        (True, []) if gone == "asker" else (False, [["3"]])
    )


async def test_every_copy_of_a_wrong_answer_is_marked_and_follow_ups_start_from_the_correction(bot, slack, model):
    answer = await bot.ask(QUESTION, COUNT)
    model.reply(COUNT)
    await bot.click(answer, "Regenerate")
    await bot.say("only 2026", f"{COUNT} WHERE year(ordered_at) = 2026", thread=answer, mention=False)
    twin, follow_up = slack.replies(answer)
    await bot.open(answer, "Edit SQL", EDITOR)
    await bot.submit(EDITOR, {"SQL": f"{COUNT} WHERE id = 1"})
    await bot.open(answer, "Edit SQL", MANAGER)
    await bot.submit(MANAGER, {"SQL": RIGHT})
    await bot.submit(MANAGER)
    assert "Another manager" in (await bot.submit(EDITOR)).text
    assert "This answer was wrong" in twin.text and len(slack.replies(answer)) == 3
    model.reply(f"{RIGHT} AND year(ordered_at) = 2026")
    await bot.click(follow_up, "Regenerate")
    assert "status = 'paid'" in sql_prompts(model)[-1].partition("Today is")[2]


async def test_a_card_that_cannot_go_anywhere_is_not_tried_for_ever(bot, slack):
    answer = await bot.ask(QUESTION, COUNT)
    slack.fail("chat.postMessage", "restricted_action", times=100)
    await request(bot, answer)
    assert [call.error for call in slack.calls_to("chat.postMessage")].count("restricted_action") == 2


async def test_leaving_the_review_channel_does_not_send_its_history_by_dm(bot, slack):
    bot.expected_refusals = {"channel_not_found"}
    await request(bot)
    slack.channels[REVIEWS].members.remove(slack.bot_user)
    await bot.pass_time(61)
    assert bot.dms(MANAGER) == []


async def test_a_new_manager_gets_the_card_that_an_old_one_left(bot, slack):
    await bot.apply(review_channel=None)
    await request(bot)
    await bot.apply(review_channel=None, access={"ask": ["everyone"], "manage": [EDITOR]})
    await bot.pass_time(5 * 86400)
    assert card(slack, slack.dm(EDITOR)).table and not card(slack, slack.dm(MANAGER)).table


async def test_the_others_are_all_counted_however_many_they_are(bot, model):
    model.respond = lambda body: COUNT
    for _ in range(102):
        answer, _ = await bot.engine.questions.ask(Actor(ASKER), "sales", QUESTION, prose=False)
    target = await bot.engine.feedback.corrections.target(Click(Actor(MANAGER), answer.id))
    assert target.other_conversations == 101
