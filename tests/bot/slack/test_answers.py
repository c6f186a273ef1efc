"""What an answer shows, and its buttons."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.slack.text import escape, escape_message_text, typed_text, unescape
from bot.slack.views.answer import answer_message
from core.access import Visibility
from core.answers.outcome import Doubt, Outcome, Status
from core.answers.presenting.charts import choose_chart
from core.conversations.answer_message import AnswerMessage
from core.conversations.records import Answer
from core.spaces.provenance import Provenance
from core.spaces.samples import SampleQuestion
from core.sql.results import Heading, Kind, Result
from scripts.testbed.fakes.slack.blockkit import check_message
from scripts.testbed.fakes.slack.pings import find_pings
from scripts.testbed.harness import ASKER, BY_REGION, COUNT, SALES, is_prose, sql_prompts
from tests.support import paths
from tests.support.queries import daily

CASES = [json.loads(line) for line in (paths.CASES / "values.jsonl").read_text().splitlines()]
CELLS = {
    "decimal_exact": [["12,345,678,901,234,567.89", "19.90", "0"]],
    "big_integers": [["9007199254740993", "170,141,183,460,469,231,731,687,303,715,884,105,727"]],
    "float_noise_and_extremes": [["0.3", "1.23e-07", "1.5e+300"]],
    "nan_and_infinity": [["NaN", "Infinity", "-Infinity", "–"]],
    "uuid": [["123e4567-e89b-12d3-a456-426614174000"]],
    "intervals": [["01:30:00", "-02:00:00", "1 year 2 months"]],
    "timestamp_with_zone": [["2024-02-29 15:30:00+00:00"]],
    "date_time_and_naive_timestamp": [["2024-02-29", "23:59:59", "2024-03-01 00:30:00"]],
    "nested_values": [["[1,null,3]", '{"price":"1.50","day":"2024-01-02"}', '{"2024-01-02":1}']],
    "booleans": [["Yes", "No", "–"]],
    "awkward_headers": [["1", "2", "3", "4", "5"]],
    "slack_mentions": [["<!channel>"], ["<@U00000000>"], ["<!subteam^S00000000>"], ["@here"]],
    "spreadsheet_formulas": [["=1+1", "-5"], ["+1+1", "-6"], ["-1+1", "-7"], ["@SUM(1,1)", "-8"]],
    "newlines_tabs_quotes": [["1", "line one\nline two"], ["2", "a\r\nb"], ["3", "tab\there"], ["4", 'say "hi", ok']],
    "cjk_rtl_emoji": [["東京", "1"], ["القاهرة", "2"], ["חיפה", "3"], ["São Paulo", "4"], ["👩‍👩‍👧", "5"]],
    "leading_zero_text": [["00123", "1e5"]],
    "long_only_after_escaping": [[("<&>" * 100)[:299] + "…"]],
    "very_wide": [[str(number) for number in range(1, 21)]],
    "empty_result": [],
    "aggregate_over_nothing": [["–"]],
}
SAYS = {
    "awkward_headers": "<!here>",
    "very_wide": "20 of 60 columns",
    "empty_result": "No rows matched",
    "aggregate_over_nothing": "There is no value",
}


def numbers(count):
    return f"SELECT n AS position, 'row ' || n AS label FROM range({count}) t(n), (FROM orders LIMIT 1) ORDER BY n"


def records(file):
    return list(csv.reader(io.StringIO(file.content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
async def test_values_are_shown_as_they_are(bot, slack, case):
    answer = await bot.ask("Show it", case["sql"])
    assert (answer.table or [[]])[1:] == CELLS[case["name"]]
    assert SAYS.get(case["name"], "") in answer.text and answer.code and slack.pings == []


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
async def test_when_slack_refuses_the_blocks_plain_text_goes_out(bot, slack, model, case):
    model.reply(bot.slowly(case["sql"]))
    slack.fail("chat.update", "invalid_blocks")
    answer = await bot.ask("Show it")
    assert not answer.blocks and "SELECT" in answer.text and slack.pings == []


async def test_a_plain_text_table_is_padded_by_display_width(bot, slack):
    slack.fail("chat.update", "invalid_blocks")
    answer = await bot.ask("Show it", bot.slowly("SELECT * FROM (VALUES ('東京', 1), ('Lyons', 2)) t(city, n)"))
    assert "東京   1\nLyons  2" in answer.text


hostile = st.lists(
    st.sampled_from(
        ["<!here>", "<@U0ASKER>", "@channel", "https://example.com/", "<http://a.io|b>", "&amp;", "```", " "]
    )
    | st.text(max_size=8)
    | st.just("<&>" * 700),
    max_size=6,
).map("".join)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(hostile, min_size=2, max_size=24), hostile, st.integers(0, 120))
def test_any_text_fits_slack_and_pings_nobody(texts, words, height):
    columns = (*(Heading(text, Kind.TEXT) for text in texts[1:]), Heading(texts[0], Kind.INTEGER))
    result = Result(columns, tuple((*(text + "x" * row for text in texts[1:]), row) for row in range(height)))
    samples = (SampleQuestion("sales", words),) * 5
    outcome = Outcome(
        Status.ANSWERED,
        words,
        None,
        words,
        result,
        None,
        (Doubt("any", words),),
        (words,),
        choose_chart(result),
        samples,
    )
    answer = Answer(1, "", "sales", ASKER, words, None, True, 0, 0, 0, outcome, Provenance(1, Visibility()))
    rendered = answer_message(AnswerMessage(answer, repeat_question=True))
    check_message(rendered.blocks)
    sent = {"blocks": rendered.blocks, "text": escape_message_text(rendered.plain, 3900), "parse": "none"}
    assert [ping.target for ping in find_pings("chat.update", sent, {})] == [ASKER]


@settings(derandomize=True, database=None)
@given(hostile, st.integers(2, 5000))
def test_escaping_is_reversible_and_never_cuts_an_entity(text, most):
    assert unescape(escape(text, 10**6)) == text
    cut = escape(text, most)
    assert len(cut) <= most and text.startswith(unescape(cut).removesuffix("…"))
    assert "<" not in cut and "<@" not in typed_text("<@U0BOT> <@U0ASKER>", "U0BOT")


async def test_the_models_words_cannot_ping_or_link(bot, slack):
    words = "<!channel> @here see [this](https://example.com/?q=secret) or https://example.com/a"
    answer = await bot.ask("<!here> hello?", f"CANNOT: {words}")
    assert slack.pings == [] and "example.com" not in answer.text and "<!channel> @here see this" in answer.text


async def test_download_streams_the_whole_result_into_the_thread(bot, slack):
    answer = await bot.ask("List them", numbers(12_000))
    assert "first 100 of more than 5,000 rows" in answer.text and slack.files() == []
    await bot.click(answer, "Download CSV")
    (file,) = slack.files(SALES)
    assert (file.name, file.thread_ts) == ("list-them.csv", answer.thread_ts)
    assert len(records(file)) == 12_001 and records(file)[-1] == ["11999", "row 11999"]
    assert list((bot.engine.parts.datasets.scratch / "exports").iterdir()) == []


async def test_a_modest_result_that_does_not_fit_is_uploaded_unasked(bot, slack, model):
    model.reply(numbers(300))
    await bot.command("ask List them")
    answer = slack.bot_messages()[0]
    assert "first 100 of 300 rows" in answer.text and answer.blocks_of("data_table")
    assert len(records(slack.files()[0])) == 301 and slack.files()[0].thread_ts == answer.ts


async def test_a_limit_that_nobody_asked_for_is_told_and_left_out_of_the_csv(bot, slack):
    answer = await bot.ask("List them", f"{numbers(700)} LIMIT 500")
    assert "stops at 500 rows, so there may be more" in answer.text
    assert len(records(slack.files()[0])) == 701


async def test_a_limit_that_was_asked_for_stays(bot, slack):
    answer = await bot.ask("List the first three", f"{numbers(700)} LIMIT 3")
    await bot.click(answer, "Download CSV")
    assert "may be more" not in answer.text and len(records(slack.files()[0])) == 4


async def test_past_the_size_limit_there_is_a_message_and_no_file(bot, slack, setenv):
    await bot.stop()
    setenv({"ASKWELL_EXPORT_MB": 1})
    await bot.start()
    await bot.click(await bot.ask("List them", numbers(200_000)), "Download CSV")
    assert slack.files() == [] and "There is no CSV" in slack.bot_messages()[-1].text
    assert "1 MB" in slack.bot_messages()[-1].text


async def test_a_small_result_can_be_copied_as_csv(bot, slack):
    await bot.click(await bot.ask("revenue by region", BY_REGION), "Show as CSV")
    assert slack.modal(ASKER).code[0].splitlines() == [
        "region,revenue",
        "São Paulo,1200.00",
        "North,310.50",
        "South,50.25",
    ]


async def test_long_sql_can_be_read_whole(bot, slack):
    answer = await bot.ask("Which?", f"{COUNT} WHERE id IN ({', '.join(map(str, range(1500)))})")
    await bot.click(answer, "Show all the SQL")
    assert "".join(slack.modal(ASKER).code).split()[-2:] == ["1499", ")"]


async def test_refresh_runs_the_same_sql_on_new_data_and_drops_the_old_prose(bot, slack, model, shop):
    model.respond = lambda body: "We have {A1} orders." if is_prose(body) else None
    answer = await bot.ask("How many orders?", COUNT)
    assert "We have 5 orders." in answer.text
    shop.load("INSERT INTO orders VALUES (6, 1, 1, 'paid', '2026-05-01')")
    await bot.click(answer, "Refresh data")
    assert answer.table[1] == ["6"] and "5 orders" not in answer.text
    assert len(sql_prompts(model)) == 1 and slack.bot_messages() == [answer]


async def test_refresh_looks_at_the_data_for_its_doubts_again(bot, shop):
    answer = await bot.ask("How many held orders?", f"{COUNT} WHERE status = 'held'")
    assert "No row of orders has status 'held'" in answer.text
    shop.load("INSERT INTO orders VALUES (6, 1, 1, 'held', '2026-05-01')")
    await bot.click(answer, "Refresh data")
    assert answer.table[1] == ["1"] and "No row of" not in answer.text
    shop.load("DELETE FROM orders WHERE id = 6")
    await bot.click(answer, "Refresh data")
    assert "No row of orders has status 'held'" in answer.text


async def test_a_request_to_write_is_declined_and_not_turned_into_another_question(bot, model):
    answer = await bot.ask("Delete all open orders", "DELETE FROM orders WHERE status = 'open'", COUNT)
    assert "I cannot answer that" in answer.text and len(sql_prompts(model)) == 1


async def test_a_failed_refresh_keeps_the_answer(bot, shop):
    answer = await bot.ask("How many orders came from North?")
    shop.data.unlink()
    await bot.click(answer, "Refresh data")
    assert answer.table[1] == ["3"] and "not refreshed" in bot.aside() and str(shop.folder) not in bot.aside()


async def test_the_badge_goes_when_the_saved_query_does(bot):
    answer = await bot.ask("How many orders came from North?")
    await bot.click(answer, "Refresh data")
    assert "Verified" in answer.text
    await bot.apply(examples=None)
    await bot.click(answer, "Refresh data")
    assert answer.table[1] == ["3"] and "Verified" not in answer.text


async def test_regenerate_answers_again_and_follow_ups_build_on_that(bot, slack, model):
    question = await bot.say("How many orders?", COUNT)
    model.reply(f"{COUNT} WHERE status = 'paid'")
    await bot.click(slack.replies(question)[0], "Regenerate")
    assert [answer.table[1] for answer in slack.replies(question)] == [["5"], ["3"]]
    await bot.say("now by region", BY_REGION, thread=question, mention=False)
    history = sql_prompts(model)[-1].partition("Today is")[2]
    assert history.count("How many orders?") == 1 and "status = 'paid'" in history


async def test_a_short_series_is_slacks_own_line_chart_in_date_order(bot, slack):
    chart = (await bot.ask("Daily", f"{daily(6)} ORDER BY 1 DESC")).blocks_of("data_visualization")[0]["chart"]
    assert chart["type"] == "line" and chart["series"][0]["data"][1] == {"label": "2 Jan 2026", "value": 2}
    assert slack.files() == []


async def test_a_long_series_is_a_png_that_the_table_does_not_wait_for(bot, slack):
    slack.file_ready_after = 1.5
    answer = await bot.ask("Daily", bot.slowly(daily(60)))
    (file,) = slack.files()
    assert file.content.startswith(b"\x89PNG") and answer.blocks_of("image")[0]["slack_file"] == {"id": file.id}
    assert len(answer.versions) == 3 and answer.versions[1].table and not answer.versions[1].blocks_of("image")


async def test_an_image_that_slack_never_takes_is_shared_as_a_file(bot, slack, monkeypatch):
    monkeypatch.setattr("bot.slack.delivery.IMAGE_WAITS", (0, 0))
    slack.file_ready_after = 1000
    answer = await bot.ask("Daily", daily(60))
    assert answer.table and [file.thread_ts for file in slack.files(SALES)] == [answer.thread_ts]


async def test_the_answer_stands_when_uploads_are_off(bot, slack):
    slack.fail("files.getUploadURLExternal", "file_uploads_disabled", times=2)
    answer = await bot.ask("Daily", daily(60))
    await bot.click(answer, "Download CSV")
    assert answer.table and "does not allow file uploads" in slack.bot_messages()[-1].text
