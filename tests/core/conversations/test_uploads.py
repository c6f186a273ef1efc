"""A file dropped in a thread, or given on the command line, and who can read it afterwards."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import duckdb
import pytest
from sqlalchemy import select

from core.access import Actor
from core.conversations.answer_access import Click
from core.conversations.records import ReviewState
from core.errors import BadField, BadInput
from core.feedback.corrections import Correction
from core.settings import Settings
from core.store.database import Interrupted
from core.store.tables import answers, metadata, uploads
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, GUEST, MANAGER, RANDOM, SALES, sql_prompts
from tests.support.activity import activity
from tests.support.files import CASES, hidden, workbook
from tests.support.uploads import TARGETS, TOTAL, drop

JOINED = "SELECT c.name, t.target FROM targets t JOIN customers c ON c.region = t.region ORDER BY 1"


async def follow_up(bot, after, sql, **options):
    bot.model.respond = lambda _: sql
    return await bot.ask("And now?", thread=after, channel=after.channel, **options)


def copies():
    return [path for path in (Settings().home / "scratch").rglob("*") if path.is_file()]


async def is_kept(bot, text):
    rows = [
        await bot.engine.parts.store.all(select(table)) for table in metadata.sorted_tables if table.name != "audit"
    ]
    return text in str([tuple(row) for table in rows for row in table])


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_the_bot_says_what_it_read_and_then_answers(bot, model):
    read, answer = await drop(bot, "What is the total target?", TOTAL)
    assert "I read Targets.csv as the table targets: 2 rows and 3 columns, from the header on line 3" in read.text
    assert "region (text), target (decimal) and owner (text)" in read.text
    assert answer.table[1] == ["1,200.75"] and "This uses Targets.csv." in answer.text
    assert "'Quillon'" in sql_prompts(model)[0]
    joined = await follow_up(bot, answer, JOINED)
    assert joined.table[1:] == [["Alpha Mills", "1,000.50"], ["O'Beta & Sons", "200.25"]]
    assert "uses no file" in (await follow_up(bot, answer, COUNT)).text


async def test_a_file_alone_gets_its_description_alone_with_names_as_text(bot, slack, model):
    (read,) = await drop(bot, "", name="<!channel> *1*.tsv", content="<!here>\t<@U0EDITOR>\n1\t2\n")
    assert "<!channel> *1*.tsv as the table channel_1" in read.text and "<!here> (whole number)" in read.text
    assert slack.pings == [] and model.requests == []


async def test_a_file_dropped_before_the_mention_is_found_once(bot, slack):
    dropped = await bot.say(
        "The new targets", user=COLLEAGUE, mention=False, files=[slack.file("targets.csv", TARGETS)]
    )
    assert slack.bot_messages() == []
    await bot.say("What is the total target?", TOTAL, thread=dropped)
    await bot.say("Hm.", user=COLLEAGUE, mention=False, thread=dropped)
    await follow_up(bot, dropped, TOTAL)
    read, *others = slack.replies(dropped)
    assert "2 rows" in read.text and [each.table[1] for each in others] == [["1,200.75"]] * 2


async def test_sharing_it_again_replaces_it_and_every_button_works(bot, slack, model):
    _, answer = await drop(bot, "What is the total target?", TOTAL)
    (read,) = await drop(bot, "", content="region,target\nNorth,7\n", thread=answer, mention=False)
    assert "replaces the earlier Targets.csv" in read.text and copies() == []
    await bot.click(answer, "Refresh data")
    assert answer.table[1] == ["7"]
    await bot.click(answer, "Download CSV")
    assert slack.files(SALES)[0].text.split() == ["total", "7"]
    model.reply("SELECT max(target) + 1 AS total FROM targets")
    await bot.click(answer, "Regenerate")
    assert slack.replies(answer)[-1].table[1] == ["8"]
    await bot.open(answer, "Edit SQL", EDITOR)
    await bot.submit(EDITOR, {"SQL": "SELECT 2 * target FROM targets"})
    await bot.submit(EDITOR)
    assert slack.replies(answer)[-1].table[1] == ["14"]
    model.reply("1. What is the total target?", TOTAL, "DONE", "The total is 7 [1].")
    await bot.click(answer, "Dig deeper")
    report = slack.replies(answer)[-1]
    assert "The total is 7" in report.text
    slack.stacks[EDITOR].clear()
    for message, label in ((answer, "Add as instruction"), (answer, "Add as benchmark"), (report, "Add as benchmark")):
        await bot.click(message, label, EDITOR)
        assert "belongs to its conversation alone" in bot.aside(EDITOR) and slack.modal(EDITOR) is None
        slack.ephemerals(EDITOR)[-1].deleted = True


async def test_another_conversation_sees_nothing_of_it(bot, model):
    await drop(bot, "What is the total target?", TOTAL)
    model.requests.clear()
    model.respond = lambda _: TOTAL
    assert 'The table "targets" is not available' in (await bot.ask("What is the target of Quil?")).text
    assert "Quillon" not in str(model.requests) and "Targets.csv" not in str(model.requests)
    (copy,) = copies()
    model.respond = lambda _: f"SELECT * FROM read_parquet('{copy}')"
    assert "read_parquet() is not allowed" in (await bot.ask("And by its path?")).text


async def test_it_takes_the_place_of_no_table_and_the_rules_still_hold(bot, slack, shop):
    shop.load("CREATE TABLE allowed AS SELECT 'South' AS region")
    await bot.apply(row_access=[{"who": [ASKER], "rows": {"customers": "region IN (SELECT region FROM allowed)"}}])
    files = [slack.file(f"{name}.csv", "region\nNorth\nSouth\n") for name in ("allowed", "customers")]
    await bot.say("", files=files)
    (read,) = bot.dms()
    assert slack.bot_messages(SALES) == [] and "table customers_file:" in read.text
    sql = "SELECT c.* FROM customers c JOIN allowed USING (region) JOIN customers_file USING (region)"
    assert (await follow_up(bot, read, sql)).table == [["ID", "Name", "Region"], ["2", "O'Beta & Sons", "South"]]


async def test_what_is_shared_by_dm_does_not_reach_the_channel_that_the_conversation_came_from(bot, model):
    first = await bot.ask("How many orders?", COUNT)
    await bot.apply(channels=[])
    await bot.say("And again?", COUNT, thread=first)
    (moved,) = bot.dms()
    _, answer = await drop(bot, "Who owns them?", "SELECT owner FROM targets", channel=moved.channel, thread=moved)
    assert answer.table[1] == ["Quillon"]
    await bot.apply()
    model.requests.clear()
    assert "not available" in (await follow_up(bot, first, TOTAL, user=COLLEAGUE)).text
    assert "Quillon" not in str(model.requests)


async def test_the_description_goes_only_where_an_answer_would(bot, slack):
    assert await drop(bot, "What is the total target?", TOTAL, channel=RANDOM) == []
    read, answer = bot.dms()
    assert "2 rows" in read.text and answer.table[1] == ["1,200.75"]
    assert await drop(bot, "", user=GUEST) == [] and len(await bot.engine.parts.store.all(select(uploads))) == 1


async def test_an_editor_who_may_read_one_answer_cannot_query_the_other_files(bot, slack):
    _, answer = await drop(bot, "How many orders?", COUNT, channel=slack.dm(ASKER))
    await bot.click(answer, "Yes")
    await bot.open(await bot.open(await activity(bot, EDITOR), "Open", EDITOR), "Edit SQL", EDITOR)
    form = await bot.submit(EDITOR, {"SQL": TOTAL})
    assert "not available" in form.text + str(form.errors)


async def test_a_correction_stays_with_its_file(bot):
    (_, one), (_, other) = [await drop(bot, "What is the total target?", TOTAL) for _ in range(2)]
    corrections, click = bot.engine.feedback.corrections, Click(Actor(MANAGER), (await bot.answer_ids())[1], SALES)
    correction = Correction(f"{TOTAL} WHERE region = 'North'", ReviewState.NONE, question="Target?", tell_others=True)
    assert (await corrections.target(click)).other_conversations == 0
    with pytest.raises(BadField, match="its conversation alone"):
        await corrections.send(click, replace(correction, as_benchmark=True))
    await corrections.send(click, correction)
    await bot.settle()
    assert "was wrong" in one.text and "was wrong" not in other.text


async def test_reading_that_is_done_twice_leaves_one_table(bot, monkeypatch):
    put = bot.engine.parts.uploads.put

    async def put_and_lose_the_job(*arguments):
        await put(*arguments)
        monkeypatch.setattr(bot.engine.parts.uploads, "put", put)
        raise Interrupted

    monkeypatch.setattr(bot.engine.parts.uploads, "put", put_and_lose_the_job)
    read, answer = await drop(bot, "What is the total target?", TOTAL)
    assert "table targets:" in read.text and "replaces" not in read.text and answer.table[1] == ["1,200.75"]
    assert len(await bot.engine.parts.store.all(select(uploads))) == 1


async def test_beside_another_engine_it_is_asked_about_alone(bot, slack, shop):
    with closing(sqlite3.connect(shop.folder / "shop.sqlite")) as database:
        database.executescript("CREATE TABLE customers (name, region); INSERT INTO customers VALUES ('Alpha', 'North')")
    await bot.apply(data="shop.sqlite", tables={"customers": {}}, examples=None, sample_questions=None)
    before = await bot.ask("List the customers' names", "SELECT name FROM customers")
    read, answer = await drop(bot, "What is the total target?", TOTAL, thread=before)
    assert "cannot be joined" in read.text and answer.table[1] == ["1,200.75"]
    for reply in (JOINED, "CANNOT: There are no customers."):
        assert "not in DuckDB, so they cannot be joined" in (await follow_up(bot, answer, reply)).text
    await bot.click(before, "Download CSV")
    assert slack.files(SALES)[0].text.split() == ["name", "Alpha"]


async def test_sheets_become_tables_and_what_is_left_out_is_said_each_time(bot):
    book = workbook(hidden("Pay"), Jan=[["n"], [1]], Feb=[["n"], [2]], Mar=[["n", "n"], ["a", "b"]], Pay=[["n"], [5]])
    sql = "SELECT sum(n) FROM (FROM file_2026_jan UNION ALL FROM file_2026_feb)"
    read, answer = await drop(bot, "What is the sum of n?", sql, name="2026.xlsx", content=book)
    assert "cannot read sheet Mar" in read.text and "hidden sheet Pay was not read" in read.text
    assert answer.table[1] == ["3"] and "cannot read it right now: sheet Mar of 2026.xlsx" in answer.text


async def test_the_description_says_what_was_assumed_and_left_out(bot):
    lines = [["region", "target"], ["North", "9k"], ["South", "1.2k"], ["Total", "10.2k"]]
    book = workbook(lambda book: setattr(book["a"].row_dimensions[2], "hidden", True), a=lines)
    read, answer = await drop(bot, "What is the total target?", TOTAL, name="targets.xlsx", content=book)
    assert "summary rows are left out, so that nothing counts twice (data row 3)." in read.text
    assert "In target, k, M and B are read as thousands" in read.text and "hides or filters out" in read.text
    assert answer.table[1] == ["10,200"]


async def test_times_with_offsets_fall_in_the_months_of_the_space(bot):
    await bot.apply(timezone="America/New_York")
    sql = 'SELECT sum(total) AS total FROM offset_orders WHERE month("Created at") = 3'
    content = (CASES / "offset.csv").read_bytes()
    _, answer = await drop(bot, "What is the total for March?", sql, name="offset orders.csv", content=content)
    assert answer.table[1] == ["17.00"]


async def test_a_file_from_another_company_is_looked_up(bot, slack):
    stub = {"id": slack.file("targets.csv", TARGETS).id, "file_access": "check_file_info"}
    assert "2 rows" in (await bot.ask("", files=[SimpleNamespace(name="", as_json=lambda: stub)])).text


async def test_it_is_in_the_prompt_of_a_space_that_does_not_fit(bot, shop, model):
    names = [f"biggest_{n}" for n in range(200)]
    columns = ", ".join(f"measure_{n} INT" for n in range(20))
    shop.load(";".join(f"CREATE TABLE {name} ({columns})" for name in names))
    await bot.apply(tables={name: {} for name in names}, examples=None)
    await drop(bot, "Which is biggest?", "SELECT max(target) FROM targets")
    assert "CREATE TABLE targets" in sql_prompts(model)[0] and sql_prompts(model)[0].count("CREATE TABLE") < 50


def parquet(path, select):
    with duckdb.connect() as connection:
        connection.execute(f"COPY ({select}) TO '{path}'")
    return path.read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "size", "cause"),
    [
        ("a.csv", lambda _: "day\n01/02/2024\n", None, "the day or the month may come first"),
        ("a.json", lambda _: "[1]", None, "CSV, TSV, Excel and Parquet"),
        ("a.csv", lambda _: "n\n1\n", 1_000_001, "over the limit of 1 MB"),
        ("a.csv", lambda _: "n\n" + "1\n" * 500_000, 10, "over the limit of 1 MB"),
        ("a.xlsx", lambda _: workbook(a=[["x" * 30_000]] * 400), None, "too large once unpacked"),
        (
            "a.parquet",
            lambda path: parquet(path, "SELECT 1 AS n FROM range(11000000)"),
            None,
            "too large once unpacked",
        ),
        (
            "a.parquet",
            lambda path: parquet(path, "SELECT repeat('x', 10000) AS text FROM range(2000)"),
            None,
            "too large once unpacked",
        ),
        ("a.parquet", lambda path: b"PAR1" + bytes(20) + parquet(path, "SELECT 1")[24:], None, "not a whole Parquet"),
    ],
)
async def test_a_file_that_is_refused_stops_its_question(
    bot, slack, model, setenv, tmp_path, name, content, size, cause
):
    await bot.stop()
    setenv({"ASKWELL_UPLOAD_MB": 1})
    await bot.start()
    asked = await bot.say("How many customers do we have?", files=[slack.file(name, content(tmp_path / name), size)])
    read, answer = slack.replies(asked)
    assert f"I cannot read {name}" in read.text and cause in read.text
    assert "I have not answered" in answer.text and model.requests == [] and copies() == []


async def test_a_picture_is_no_file_and_the_token_stays_with_slack(bot, slack, model):
    (answer,) = await drop(bot, "How many customers do we have?", name="screen.png")
    assert answer.table[1] == ["3"]
    elsewhere = slack.file("a.csv", TARGETS)
    elsewhere.url = f"{model.url}/models"
    assert "not stored in Slack" in (await bot.ask("", files=[elsewhere])).text


async def test_any_replica_goes_on_from_the_state_database(bot, slack, model):
    model.reply(Reply(wait=asyncio.Event()))
    asked = await slack.say(ASKER, SALES, f"{slack.mention} The total?", files=[slack.file("targets.csv", TARGETS)])
    await slack.until(lambda: model.requests)
    await bot.stop()
    shutil.rmtree(Settings().home / "scratch")
    slack.uploads.clear()
    model.respond = lambda _: TOTAL
    await bot.start()
    await slack.redeliver(asked)
    await bot.settle()
    _, answer = slack.replies(asked)
    assert answer.table[1] == ["1,200.75"]


@pytest.mark.parametrize("user", [ASKER, MANAGER])
async def test_deleting_the_conversation_removes_every_copy(bot, slack, user):
    read, _ = await drop(bot, "Who owns them?", "SELECT owner FROM targets")
    (copy,) = copies()
    content = copy.read_bytes()
    await bot.open(read, "Delete conversation", user)
    await bot.submit(user)
    assert copies() == [] and slack.bot_messages() == [] and bot.engine.parts.datasets.uploads_held() == set()
    assert not await is_kept(bot, "Quillon") and not await is_kept(bot, "Targets.csv")
    assert not any(b"Quillon" in path.read_bytes() for path in Settings().home.glob("state*"))
    copy.write_bytes(content)  # As another replica would still have it.
    await bot.pass_time(30)
    assert copies() == []


@pytest.mark.parametrize("term", ["ASKWELL_RESULT_DAYS", "ASKWELL_CONVERSATION_DAYS"])
async def test_retention_removes_it(bot, setenv, term):
    await bot.stop()
    setenv({term: 2})
    await bot.start()
    _, answer = await drop(bot, "Who owns them?", "SELECT owner FROM targets")
    await bot.pass_time(86400)
    assert await is_kept(bot, "Quillon") and copies()
    await bot.pass_time(86401)
    assert not await is_kept(bot, "Quillon") and copies() == []
    if await bot.engine.parts.store.all(select(answers)):
        assert "no longer have the files" in (await follow_up(bot, answer, COUNT)).text
        await bot.click(answer, "Refresh data")
        assert "Targets.csv: it is no longer stored" in bot.aside()


async def test_the_command_line_takes_files(cli, shop, model, tmp_path, setenv):
    setenv({"ASKWELL_HOME": tmp_path / "home [1]"})
    await cli("space", "apply", shop.file())
    (tmp_path / "targets.csv").write_text(TARGETS)
    parquet(tmp_path / "rates.parquet", "SELECT 2 AS rate")
    read = await cli.json("ask", "sales", "--file", "targets.csv")
    assert "2 rows and 3 columns" in read["text"] and model.requests == []
    model.reply("SELECT sum(target * rate) AS total FROM targets, rates")
    more = "--conversation", read["conversation"], "--file", "rates.parquet", "--csv", "out.csv"
    asked = await cli("ask", "sales", "The total target times the rate?", *more)
    assert "rate (whole number)" in asked.stderr and "2,401.50" in asked.stdout
    assert (tmp_path / "out.csv").read_text().split()[1] == "2401.50"
    missing = await cli.json("ask", "sales", "How many customers do we have?", "--file", "no.csv", exit_code=1)
    assert "I cannot read no.csv: no such file" in missing["text"]


async def test_the_curator_takes_nothing_from_a_conversation_about_a_file(bot):
    await drop(bot, "What is the total target?", TOTAL)
    with pytest.raises(BadInput, match="nothing from the last"):
        await bot.engine.curator.analyses.usage(Actor(MANAGER), "sales")


async def test_an_answer_from_a_file_cannot_be_scheduled(bot):
    _, answer = await drop(bot, "What is the total target?", TOTAL)
    assert "Refresh data" in answer.buttons and "Schedule" not in answer.buttons
    with pytest.raises(BadInput, match="shared file"):
        await bot.engine.schedules.options(Click(Actor(ASKER), (await bot.answer_ids())[1], SALES))


@pytest.mark.parametrize(
    ("content", "total", "join", "inflated"),
    [
        ("status,goal\npaid,100\nopen,5\n", "goal", "ON g.status = o.status", True),
        ("status,goal\npaid,100\nopen,5\n", "amount", "USING (status)", False),
        ("status,goal\npaid,100\npaid,5\n", "amount", "USING (status)", True),
    ],
)
async def test_a_total_that_a_join_with_a_file_inflates_is_doubted(bot, content, total, join, inflated):
    bot.model.respond = lambda _: f"SELECT sum({total}) AS total FROM orders o JOIN goals g {join}"
    _, answer = await drop(bot, "What does it come to?", name="goals.csv", content=content)
    assert ("I am not sure" in answer.text) == inflated


async def test_a_file_whose_replacement_is_refused_no_longer_answers(bot):
    first, _ = await drop(bot, "What is the total target?", TOTAL)
    await drop(bot, "", content="region,target\nNorth,1,2,3\nSouth\n", thread=first.thread_ts)
    assert "no longer use the earlier Targets.csv" in bot.slack.bot_messages()[-1].text
    await bot.say("What is the total target?", thread=first.thread_ts)
    assert "no longer have the files" in bot.slack.bot_messages()[-1].text
