"""Benchmark questions, runs and evaluations, through Slack payloads and the command line."""

import asyncio
import json
import sys
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from core.access import OPERATOR
from core.jobs.queue import LEASE_SECONDS
from core.monitoring.activity import ActivityFilter
from scripts.testbed.fakes.model import Reply, prompt_of
from scripts.testbed.fakes.slack.content import File
from scripts.testbed.harness import ASKER, COUNT, EDITOR, MANAGER, RANDOM, REVIEWS, SALES, SPACE, Bot, is_prose
from tests.support.benchmarks import BENCHMARKS, MIXED, PAID, RIGHT, STATUSES, run, script


def many(count):
    return [{"question": f"Question {number}?", "sql": COUNT} for number in range(count)]


async def benchmarks(bot):
    return (await bot.engine.spaces.get("sales")).spec.benchmarks


@pytest.fixture
async def bot(bot):
    await bot.apply(benchmarks=BENCHMARKS)
    return bot


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_a_run_is_graded_reviewed_and_only_then_has_an_accuracy(bot, slack, model):
    message = await run(bot, MIXED)
    assert slack.bot_messages() == [message] and message.channel == SALES
    assert "Needs review: 3 good, 1 bad, 1 to review" in message.text and "%" not in message.text
    assert len(model.requests) == 4 and not any(map(is_prose, model.requests)) and "777" not in str(model.prompts)
    assert (await bot.engine.monitoring.activity.page(OPERATOR, "sales", ActivityFilter())).items == ()

    opened = await bot.open(message, "Open", EDITOR)
    assert "(also a saved example)" in opened.text and "tokens a question" in opened.text
    bad = await bot.open(opened, "Open", EDITOR, nth=1)
    assert "Paid orders?" in bad.text and "status = 'paid'" in bad.text.partition("The model's answer")[0]
    assert [code.split()[-1] for code in bad.code] == ["orders", "5", "'paid'", "3"]

    waiting = await bot.open(message, "Review 1", EDITOR)
    assert "1 row missing" in waiting.text and "open" in waiting.text
    after = await bot.open(waiting, "Good", EDITOR)
    assert "Completed: 80% (4 of 5)" in after.text and "Completed: 80% (4 of 5)" in message.text
    assert "also saved examples: 75% (3 of 4)" in after.text
    marked = await bot.open(after, "Open", EDITOR, nth=3)
    assert f"marked by <@{EDITOR}>, first graded needs review" in marked.text

    assert "Completed: 80%" in (await run(bot, MIXED)).text
    assert "1 to review" in (await run(bot, MIXED | {"By status?": f"{STATUSES} HAVING count(*) < 3"})).text


async def test_the_models_answer_can_become_the_truth(bot):
    await bot.open(await bot.open(await run(bot, MIXED), "Review 1", EDITOR), "Make this the truth", EDITOR)
    assert "HAVING" in (await benchmarks(bot))[2].sql and "Completed: 80%" in (await run(bot, MIXED)).text


async def test_a_run_says_what_was_fixed_what_broke_and_what_changed(bot, slack):
    first = await run(bot, RIGHT | {"Paid orders?": COUNT})
    await bot.click(first, "Rerun those that failed", EDITOR)
    assert "0% (0 of 1)" in slack.bot_messages()[-1].text

    await bot.apply(benchmarks=BENCHMARKS, instructions="Paid means paid.")
    third = await run(bot, RIGHT | {"Number of orders?": PAID})
    assert "Since run 1: 1 fixed, 1 broke" in third.text
    text = (await bot.open(third, "Open", EDITOR)).text
    for part in (
        "Broke:\n• Number of orders?",
        "Fixed:\n• Paid orders?",
        "added instructions",
        "✓ Order total?  /  ✗ Number",
    ):
        assert part in text

    await bot.command("", EDITOR, command="/benchmark")
    listing = slack.ephemerals(EDITOR)[-1]
    assert listing.text.count(f"by <@{EDITOR}>") == 3 and "Run 2* (some questions or rows)" in listing.text
    chart = listing.blocks_of("data_visualization")[0]["chart"]
    assert chart["series"][0]["data"] == [{"label": "Run 1", "value": 80}, {"label": "Run 3", "value": 80}]
    await bot.click(await bot.home(EDITOR), "Benchmarks", EDITOR)
    assert "Run 3" in slack.home(EDITOR).text


async def test_a_subset_with_repeats_on_another_model_finds_what_flips(bot, slack, model):
    await bot.command("choose", EDITOR, command="/benchmark")
    model.reply(PAID, COUNT, PAID)
    await bot.submit(EDITOR, {"Questions": ["Paid orders?"], "Times to ask each": "3", "Model": "larger"})
    assert [body["model"] for body in model.requests] == ["larger"] * 3
    opened = await bot.open(slack.bot_messages()[-1], "Open", EDITOR)
    assert "Good in only some repeats:\n• Paid orders?" in opened.text and "larger" in opened.text

    await bot.open(opened, "Rerun some", EDITOR)
    model.reply(PAID)
    await bot.submit(EDITOR, {"Questions": ["❌ Paid orders?"]})
    assert "100% (1 of 1)" in slack.bot_messages()[-1].text


async def test_only_editors_run_or_read_and_elsewhere_progress_goes_by_dm(bot, slack):
    await bot.command("run", command="/benchmark")
    assert "Running benchmarks needs CAN EDIT on sales" in bot.aside()
    message = await run(bot, RIGHT, "sales —repeat 2", channel=RANDOM)
    assert message.channel == slack.dm(EDITOR) and "10 of 10" in message.text
    await bot.click(await run(bot, RIGHT), "Open")
    assert slack.modal(ASKER) is None


async def test_pause_resume_and_cancel_on_one_pinned_revision(bot, slack, model):
    await bot.apply(benchmarks=many(80), instructions="The first wording.")
    release = asyncio.Event()
    model.respond = lambda _: Reply(COUNT, wait=release)
    await slack.command(EDITOR, SALES, "/benchmark", "run")
    message = await slack.until(lambda: model.in_flight == 15 and slack.bot_messages()[0])
    await slack.click(EDITOR, message, "Pause")
    await bot.settle()
    release.set()
    assert "Paused" in message.text and "80 not asked" in message.text and "%" not in message.text
    model.requests.clear()

    await bot.apply(benchmarks=many(1), instructions="The second wording.")
    await bot.click(message, "Resume", EDITOR)
    assert "100% (80 of 80)" in message.text and len(model.requests) == 80 and "second" not in str(model.prompts)

    release.clear()
    await slack.command(EDITOR, SALES, "/benchmark", "run --repeat 2")
    second = await slack.until(lambda: slack.bot_messages()[1])
    await slack.click(EDITOR, second, "Cancel")
    await bot.settle()
    assert "Cancelled" in second.text and "Resume" not in second.buttons


async def test_a_live_question_does_not_wait_for_a_run(bot, slack, model):
    await bot.apply(benchmarks=many(60))
    release = asyncio.Event()
    model.respond = lambda body: COUNT if "live" in prompt_of(body) else Reply(COUNT, wait=release)
    await slack.command(EDITOR, SALES, "/benchmark", "run")
    await slack.until(lambda: model.in_flight == 15)
    question = await slack.say(ASKER, SALES, f"{slack.mention} A live question")
    await slack.until(lambda: slack.replies(question)[0].table)
    release.set()
    await bot.settle()


@pytest.mark.parametrize("outage", ["model", "data"])
async def test_an_outage_pauses_a_run_and_never_lowers_its_score(bot, shop, outage):
    away = shop.data.rename(shop.folder / "away") if outage == "data" else None
    message = await run(bot, RIGHT | {"Paid orders?": Reply(status=401)})
    assert "Paused" in message.text and "0 bad" in message.text and "%" not in message.text
    if away:
        away.rename(shop.data)
    script(bot.model, RIGHT)
    await bot.click(message, "Resume", EDITOR)
    assert "100% (5 of 5)" in message.text


async def test_a_run_does_not_go_on_reading_a_column_that_has_since_been_hidden(bot):
    message = await run(bot, dict.fromkeys(RIGHT, Reply(status=401)))
    await bot.apply(
        benchmarks=BENCHMARKS, tables=SPACE["tables"] | {"orders": {"columns": {"status": {"hidden": True}}}}
    )
    await bot.click(message, "Resume", EDITOR)
    assert "Failed" in message.text and "Start a new run" in message.text


async def test_results_expire_and_the_queries_and_grade_stay(bot):
    message = await run(bot, MIXED)
    await bot.pass_time(7 * 86400 + 1)
    trial = await bot.open(message, "Review 1", EDITOR)
    assert "have expired" in trial.text and "1 row missing" in trial.text and "open" not in trial.text
    assert len(trial.code) == 2 and "HAVING" in trial.code[0]


async def test_the_error_of_a_failed_answer_expires_with_the_value_that_it_quotes(bot):
    await run(bot, RIGHT | {"Paid orders?": "SELECT sum(CAST(name AS INTEGER)) FROM customers"})
    (kept,) = (
        each for each in (await bot.engine.benchmarks.evaluations.evaluation(OPERATOR, 1)).trials if each.grade == "bad"
    )
    assert kept.reason.startswith("There is no result. The answer says: I could not") and "Alpha" in kept.reason
    await bot.pass_time(7 * 86400 + 1)
    assert (await bot.engine.benchmarks.evaluations.trial(OPERATOR, kept.id)).trial.reason == "There is no result."


async def test_scheduled_runs_tell_the_review_channel_only_of_a_drop(bot, slack, clock):
    clock.set(datetime(2031, 3, 18, 7, tzinfo=UTC))
    await bot.apply(benchmarks=BENCHMARKS, benchmark_schedule={"day": "daily"})
    for replies, alerts in [(RIGHT, 0), (RIGHT, 0), (RIGHT | {"By status?": MIXED["By status?"]}, 1), (RIGHT, 1)]:
        script(bot.model, replies)
        await bot.pass_time(0)
        await bot.pass_time(3600)
        assert sum("got worse" in message.text for message in slack.bot_messages(REVIEWS)) == alerts
        clock.advance(23 * 3600)
    assert len(await bot.engine.benchmarks.evaluations.runs(OPERATOR, "sales")) == 4


async def test_a_question_is_added_with_generated_sql_previewed_edited_and_removed(bot, slack, model):
    await bot.apply()
    await bot.command("add", EDITOR, command="/benchmark")
    slack.fill(EDITOR, {"Question": "Paid orders?"})
    model.reply(PAID)
    form = await bot.open(slack.modal(EDITOR), "Generate SQL", EDITOR)
    assert "'paid'" in slack.values(EDITOR)["Truth SQL"] and form.code[-1].split() == ["orders", "3"]
    slack.fill(EDITOR, {"Truth SQL": "SELECT nope"})
    assert "nope" in (await bot.open(form, "Run", EDITOR)).text.partition("⚠️")[2]
    slack.fill(EDITOR, {"Truth SQL": "SELECT n * 2 AS twice FROM verified('How many orders came from north?')"})
    assert (await bot.open(form, "Run", EDITOR)).code[-1].split() == ["twice", "6"]
    await bot.open(await bot.submit(EDITOR), "Edit", EDITOR)
    listing = await bot.submit(EDITOR, {"Mode": "agent", "Evaluation note": "Names the north."})
    assert [(each.mode, each.note) for each in await benchmarks(bot)] == [("agent", "Names the north.")]
    await bot.open(listing, "Remove", EDITOR)
    assert await benchmarks(bot) == ()


async def test_five_hundred_is_the_limit_counting_phrasings(bot, cli, shop):
    await bot.apply(benchmarks=many(499))
    await bot.command("add", EDITOR, command="/benchmark")
    form = await bot.submit(EDITOR, {"Question": "One more?", "Other phrasings": "And another?"})
    assert "up to 500" in form.errors["Question"] and "501" in form.errors["Question"]
    assert "up to 500" in (await cli("space", "apply", shop.file(benchmarks=many(501)), exit_code=1)).stderr
    await bot.command("choose", EDITOR, command="/benchmark")
    assert len(bot.slack.modal(EDITOR).controls[0].options) == 499


@pytest.mark.parametrize(
    ("content", "scope", "says"),
    [
        (f"Question;SQL\nPaid orders?;{COUNT}\nNew?;\n", True, "Added 1 and replaced 1."),
        ("question,sql\nNew?,SELECT nope\n", True, "Nothing was imported"),
        ("question\nNew?\n", False, "files:read"),
    ],
)
async def test_questions_are_imported_from_a_csv_file(bot, slack, content, scope, says):
    url = f"{slack.base_url}/files/F1"
    slack.uploads["F1"] = File("F1", "questions.csv", len(content), url, content=content.encode("utf-8-sig"))
    await bot.command("import", EDITOR, command="/benchmark")
    slack.scopes -= set() if scope else {"files:read"}
    view = await bot.submit(EDITOR, {"CSV file": [{"url_private_download": url}]})
    assert says in view.text + str(view.errors) and len(await benchmarks(bot)) == 4 + ("Added" in says)


async def test_the_token_is_sent_only_to_slack(bot, model):
    await bot.command("import", EDITOR, command="/benchmark")
    view = await bot.submit(EDITOR, {"CSV file": [{"url_private_download": f"{model.url}/models"}]})
    assert "not stored in Slack" in view.errors["CSV file"]


async def test_kill_9_in_the_middle_of_a_run_redoes_nothing_that_was_finished(state, slack, model, shop, clock, setenv):
    setenv(slack.env() | {"ASKWELL_SPACES": shop.file(benchmarks=many(50)).parent})
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", "from bot.cli.main import run; run()", "serve")
    try:
        await slack.connected()
        model.respond = lambda _: COUNT if len(model.requests) <= 20 else Reply(COUNT, wait=asyncio.Event())
        await slack.command(MANAGER, SALES, "/benchmark", "run")
        await slack.until(lambda: "20 of 50" in slack.bot_messages()[0].text, timeout=30)
    finally:
        process.kill()
        await process.wait()

    finished = set(model.prompts[:20])
    model.requests.clear()
    model.respond = lambda _: COUNT
    clock.advance(LEASE_SECONDS)
    bot = Bot(slack, model, shop, clock)
    await bot.start()
    await bot.settle()
    await bot.stop()
    (message,) = slack.bot_messages()
    assert "100% (50 of 50)" in message.text and len(model.requests) == 30 and not finished & set(model.prompts)


class TestCommandLine:
    @pytest.fixture(autouse=True)
    async def sales(self, cli, shop, model):
        await cli("space", "apply", shop.file(benchmarks=BENCHMARKS))

    async def test_it_gates_on_accuracy_with_review_counting_as_not_good(self, cli, model, tmp_path):
        script(model, MIXED)
        result = await cli(
            "benchmark", "run", "sales", "--json", "--min-accuracy", 0.7, "--junit", "out.xml", exit_code=1
        )
        printed = json.loads(result.stdout)
        assert (printed["status"], printed["accuracy"]) == ("needs review", None) and "5 of 5" in result.stderr
        assert [each["grade"] for each in printed["results"]] == ["good", "good", "bad", "review", "good"]
        assert {"question", "grade", "reason", "sql"} <= printed["results"][0].keys()
        suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
        assert (suite.get("tests"), suite.get("failures"), len(suite.findall("testcase/failure"))) == ("5", "2", 2)
        await cli("benchmark", "run", "sales", "--min-accuracy", 0.6)

        script(model, RIGHT)
        rerun = await cli.json("benchmark", "run", "sales", "--failed-in", 1, "--min-accuracy", 1)
        assert (rerun["accuracy"], rerun["since"]["fixed"]) == (1, ["Paid orders?", "By status?"])
        assert len((await cli.json("benchmark", "run", "sales", "--only", "total"))["results"]) == 2
        assert (await cli("benchmark", "list", "sales")).stdout.count("needs review") == 2
        assert "1 row missing" in (await cli("benchmark", "show", 1)).stdout

    async def test_an_outage_fails_the_run_with_no_score_and_it_can_be_resumed(self, cli, model):
        script(model, RIGHT | {"Paid orders?": Reply(status=401)})
        printed = await cli.json("benchmark", "run", "sales", exit_code=1)
        assert (printed["status"], printed["accuracy"]) == ("failed", None) and "key" in printed["reason"]
        script(model, RIGHT)
        assert (await cli.json("benchmark", "run", "sales", "--resume", 1))["accuracy"] == 1

    async def test_results_are_graded_whole(self, cli, shop, model):
        truth = "SELECT n FROM range(9000) t(n), orders WHERE id = 1"
        await cli(
            "space", "apply", shop.file(benchmarks=[{"question": q, "sql": truth} for q in ("Same?", "Last differs?")])
        )
        script(
            model,
            {"Same?": f"{truth} ORDER BY n DESC", "Last differs?": truth.replace("n FROM", "least(n, 8998) FROM")},
        )
        assert [each["grade"] for each in (await cli.json("benchmark", "run", "sales"))["results"]] == [
            "good",
            "review",
        ]

    async def test_import(self, cli, tmp_path):
        (tmp_path / "more.csv").write_text("question\nAnything new?\n")
        assert "Added 1" in (await cli("benchmark", "import", "sales", "more.csv")).stdout
