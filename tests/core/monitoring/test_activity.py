"""Activity, privacy and deletion, on every surface."""

import asyncio
import csv
import io

import pytest
from sqlalchemy import select

from core.store.tables import metadata
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, MANAGER, REVIEWS, SALES
from tests.support.activity import activity, rate_down
from tests.support.reviews import card, request

TELLING = "SELECT name AS buyer_named FROM customers WHERE id = 3"
SECRETS = ("Gamma Works", "buyer_named", "typed in confidence")


async def all_that_managers_see(bot, cli):
    seen = []
    for user in (MANAGER, EDITOR):
        home = await activity(bot, user)
        seen.append(home.text)
        if "Open" in home.buttons:
            seen.append((await bot.open(home, "Open", user, nth=0)).text)
    await bot.click(bot.slack.home(MANAGER), "Digest", MANAGER)
    await bot.command("digest", MANAGER, REVIEWS)
    seen += [bot.slack.home(MANAGER).text, *(str(message.payload) for message in bot.slack.bot_messages(REVIEWS))]
    return "\n".join(seen + [(await cli("activity", "sales", *form)).stdout for form in ((), ["--json"], ["--csv"])])


async def test_managers_page_and_filter_with_open_reviews_first(bot, slack, clock):
    await request(bot, await bot.ask("reviewed-one", COUNT))
    await rate_down(bot, await bot.ask("disliked-one", COUNT))
    await bot.say("failed-one", Reply(status=401), user=COLLEAGUE)
    clock.advance(3 * 86400)
    for number in range(10):
        await bot.say(f"filler-{number}", "CANNOT: No.")
    home = await activity(bot)
    assert home.text.index("reviewed-one") < home.text.index("filler-9") and "failed-one" not in home.text
    await bot.click(home, "Older", MANAGER)
    assert "failed-one" in slack.home(MANAGER).text and "filler" not in slack.home(MANAGER).text

    for name, value, expected in [
        ("rating", "Rated wrong", "disliked-one"),
        ("status", "Failed", "failed-one"),
        ("user", COLLEAGUE, "failed-one"),
        ("days", "Last 24 hours", "filler-0"),
    ]:
        await slack.select(MANAGER, slack.home(MANAGER), f"home_filter:{name}", value)
        listed = slack.home(MANAGER).text.partition("Questions")[2]
        assert [each for each in ("disliked-one", "failed-one", "filler-0") if each in listed] == [expected]
        assert "Older" not in slack.home(MANAGER).buttons
        await bot.click(slack.home(MANAGER), "Clear", MANAGER)


async def test_a_manager_reads_a_whole_dm_and_confirms_from_there(bot, slack):
    answer = await bot.ask("How many orders?", COUNT, channel=slack.dm(ASKER))
    await bot.say("and who is the third customer?", TELLING, channel=answer.channel, thread=answer)
    conversation = await bot.open(await activity(bot), "Open", MANAGER, nth=0)
    assert "How many orders?" in conversation.text and "Gamma Works" in conversation.text
    assert "Confirmed by" in (await bot.open(conversation, "Confirm", MANAGER, nth=0)).text
    assert "Confirmed" in slack.home(MANAGER).text and "Reviewed" in slack.replies(answer)[-1].text


async def test_editors_see_only_what_has_feedback_and_can_reply(bot, slack):
    answer = await bot.ask("How many orders?", COUNT, channel=slack.dm(ASKER))
    await bot.say("and who is the third customer?", TELLING, channel=answer.channel, thread=answer)
    await rate_down(bot, answer, "Too many.")
    home = await activity(bot, EDITOR)
    conversation = await bot.open(home, "Open", EDITOR)
    assert "Too many." in conversation.text and "third customer" not in home.text + conversation.text
    assert "Confirm" not in conversation.buttons and "Digest" not in home.buttons
    await bot.open(conversation, "Comment", EDITOR)
    await bot.submit(EDITOR, {"Message": "I will add a filter."})
    await bot.open(slack.replies(answer)[-1], "Reply")
    await bot.submit(ASKER, {"Message": "Thanks."})
    assert "The asker has replied" in bot.dms(EDITOR)[0].text
    assert "Activity" not in (await bot.home(ASKER)).buttons


async def test_the_command_line_gives_the_same(bot, cli):
    await rate_down(bot, await bot.ask("=How many orders?", COUNT))
    await bot.say("Weather?", "CANNOT: No.", user=COLLEAGUE)
    newest, oldest = await cli.json("activity", "sales")
    assert (newest["user"], newest["status"], oldest["negative"], oldest["answer"]) == (
        COLLEAGUE,
        "declined",
        1,
        "There are 5 orders.",
    )
    rows = list(csv.DictReader(io.StringIO((await cli("activity", "sales", "--csv", "--rating", "down")).stdout)))
    assert [row["question"] for row in rows] == ["'=How many orders?"]
    assert "Weather?" in (await cli("activity", "sales", "--user", COLLEAGUE, "--days", 1)).stdout


@pytest.mark.parametrize("how", ["by the space", "by the asker"])
async def test_of_a_private_conversation_managers_see_the_questions_only(bot, slack, cli, how):
    await bot.apply(private_conversations=how == "by the space")
    answer = await bot.ask("Who is third?", TELLING, channel=slack.dm(ASKER))
    await rate_down(bot, answer)
    if how == "by the asker":
        assert "Managers can read this conversation" in answer.text
        shown = await all_that_managers_see(bot, cli)
        assert all(secret in shown for secret in SECRETS)
        await request(bot, answer, "typed in confidence")
        await bot.click(answer, "Make private")
        assert "Withdrawn" in card(slack).text
        await bot.click(card(slack), "Correct it", MANAGER, version=0)
        assert "private" in bot.aside(MANAGER)
    assert "Private: managers see only your questions" in answer.text
    shown = await all_that_managers_see(bot, cli)
    assert "Who is third?" in shown and [secret for secret in SECRETS if secret in shown] == []


async def test_requesting_a_review_shares_the_conversation_and_says_so_first(bot, slack):
    await bot.apply(private_conversations=True)
    answer = await bot.ask("Who is third?", TELLING)
    await bot.click(answer, "Request review", COLLEAGUE)
    assert "only its owner" in bot.aside(COLLEAGUE)
    assert "private, and will stop being so" in (await bot.open(answer, "Request review")).text
    await bot.submit(ASKER)
    assert card(slack).table[1] == ["Gamma Works"]


@pytest.mark.parametrize("user", [ASKER, MANAGER])
async def test_deleting_a_conversation_leaves_nothing_of_it(bot, slack, cli, tmp_path, user):
    kept = await bot.ask("How many orders?", COUNT)
    answer = await bot.ask("Who is third, in confidence?", TELLING)
    daily = "SELECT DATE '2026-01-01' + n::INT AS day, n AS buyer_named FROM range(30) t(n), orders WHERE id = 1"
    await bot.say("and by day", daily, thread=answer, mention=False)
    await bot.click(answer, "Download CSV")
    await rate_down(bot, answer)
    await request(bot, answer, "typed in confidence")
    await bot.open(card(slack), "Comment", MANAGER)
    await bot.submit(MANAGER, {"Message": "Gamma Works it is."})
    await bot.command("digest", MANAGER, REVIEWS)
    assert len(slack.files()) == 2 and "in confidence" in slack.bot_messages(REVIEWS)[-1].text

    await bot.click(answer, "Delete conversation", COLLEAGUE)
    assert "CAN MANAGE" in bot.aside(COLLEAGUE)
    assert "audit trail keeps" in (await bot.open(answer, "Delete conversation", user)).text
    await bot.submit(user)

    assert slack.files() == [] and [each for each in slack.bot_messages(SALES) if not each.files] == [kept]
    everywhere = await all_that_managers_see(bot, cli) + (await bot.home()).text
    for table in metadata.sorted_tables:
        if table.name not in ("profiles", "audit"):
            everywhere += str(await bot.engine.parts.store.all(select(table)))
    assert [secret for secret in (*SECRETS, "third") if secret in everywhere] == []
    assert not any(b"in confidence" in path.read_bytes() for path in (tmp_path / "home").glob("state*"))


async def test_deleting_while_the_model_works_leaves_nothing(bot, slack, model):
    first = await bot.ask("How many orders?", COUNT)
    release = asyncio.Event()
    model.reply(Reply(TELLING, wait=release))
    await slack.say(ASKER, SALES, "who is third?", first)
    await slack.until(lambda: slack.replies(first) and not model.queue)
    await slack.select(ASKER, first, "menu", "Delete conversation")
    await slack.submit(ASKER)
    release.set()
    await bot.settle()
    assert slack.bot_messages() == []


async def test_an_editor_is_not_shown_what_came_before_a_rated_answer(bot, slack):
    answer = await bot.ask("typed in confidence", TELLING, channel=slack.dm(ASKER))
    await bot.say("How many orders?", COUNT, channel=answer.channel, thread=answer)
    await bot.click(slack.replies(answer)[0], "Yes")
    for label in ("Edit SQL", "Add as instruction"):
        form = await bot.open(await bot.open(await activity(bot, EDITOR), "Open", EDITOR), label, EDITOR)
        assert "confidence" not in str(form.payload)


async def test_someone_who_has_left_a_private_channel_reads_no_more_of_it(bot, slack, clock):
    slack.channels[SALES].private = True
    question = await bot.say("How many orders?", COUNT)
    slack.channels[SALES].members.remove(ASKER)
    await bot.say("who is third?", TELLING, user=COLLEAGUE, thread=question)
    read = (await bot.open(await bot.home(), "Read here")).text
    assert "How many orders?" in read and "third" not in read and "Gamma" not in read


async def test_whoever_deletes_is_told_what_slack_would_not_remove(bot, slack):
    answer = await bot.ask("How many orders?", COUNT)
    await bot.click(answer, "Download CSV")
    slack.fail("files.delete", "file_deleting_disabled")
    await bot.open(answer, "Delete conversation")
    await bot.submit(ASKER)
    assert "still in Slack" in bot.dms()[0].text
