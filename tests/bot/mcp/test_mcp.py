"""`askwell mcp` driven by the SDK's client, and as its own process where that matters."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest
from mcp import Client, StdioServerParameters
from sqlalchemy import select

from bot.mcp.server import open_server
from core.settings import Settings
from core.store.tables import jobs
from scripts.testbed.fakes.model import Reply, prompt_of
from scripts.testbed.harness import ASKER, BY_REGION, COLLEAGUE, COUNT, EDITOR, GUEST, MANAGER, SPACE
from scripts.testbed.serving import ASKWELL
from tests.support import paths
from tests.support.measures import DEFINITIONS
from tests.support.research import Analyst
from tests.support.row_access import NAMES, region

ROOT = str(paths.ROOT)
NAMED = {"ask": [ASKER], "edit": [EDITOR], "manage": [MANAGER]}
BENCHMARKS = [{"question": "Orders?", "sql": COUNT}, {"question": "Items?", "sql": "SELECT count(*) FROM items"}]


class Assistant:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error and result.structured_content is None
        return result.content[0].text

    async def rows(self, sql):
        return (await self("run_sql", space="sales", sql=sql))["rows"]


@asynccontextmanager
async def assisting(user):
    """An assistant whose server has an engine of its own, in this process."""
    # In legacy mode the messages are JSON-RPC, as they are between processes.
    async with open_server(Settings(), user) as server, Client(server, mode="legacy") as client:
        yield Assistant(client)


@asynccontextmanager
async def assisting_over_stdio(user, *options, mode="auto"):
    """An assistant that starts `askwell mcp`, which takes over a second."""
    arguments = [*ASKWELL[1:], "mcp", "--as", user, *options]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | {"PYTHONPATH": ROOT})
    async with Client(server, mode=mode, read_timeout_seconds=60) as client:
        yield Assistant(client)


@pytest.fixture
async def sales(engine, shop):
    await shop.apply(engine, access=NAMED, benchmarks=BENCHMARKS, instructions="Amounts are in euros.")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_assistant_gets_the_command_lines_json(sales, cli, model, mode):
    wide = f"SELECT 2::HUGEINT << 100 AS huge, 'nan'::DOUBLE AS odd, * FROM ({BY_REGION})"
    model.reply(COUNT, BY_REGION)
    async with assisting_over_stdio(EDITOR, mode=mode) as assistant:
        tools = {tool.name: tool for tool in (await assistant.client.list_tools()).tools}
        assert tools["run_sql"].annotations.read_only_hint and not tools["run_benchmark"].annotations.read_only_hint
        assert tools["ask"].input_schema["required"] == ["space", "question"]
        assert [name for name in tools if f"`{name}`" not in Path(ROOT, "docs/mcp.md").read_text()] == []
        assert await assistant("run_sql", space="sales", sql=wide) == await cli.json("sql", "sales", wide)
        first = await assistant("ask", space="sales", question="How many orders?")
        second = await assistant("ask", space="sales", question="by region", conversation=first["conversation"])
    assert (first["rows"], second["rows"][0]) == ([[5]], ["São Paulo", "1200.00"])
    assert "How many orders?" in model.prompts[1]


async def test_an_editor_learns_and_reads_only_what_they_may(sales, engine, shop, cli):
    await shop.apply(engine, access=NAMED, row_access=[region([EDITOR], "North")], instructions="Use euros.")
    async with assisting(EDITOR) as assistant:
        outline = await assistant("describe_space", space="sales")
        assert await assistant.rows("FROM customers") == [[1, "Alpha Mills", "North"]]
        counted = await assistant("run_sql", space="sales", sql=COUNT)
        assert counted["rows"] == [[3]] and "only the rows of orders" in counted["notes"][0]
        for sql in ("SELECT card_number FROM customers", "FROM salaries", "DELETE FROM orders", "SELECT ("):
            assert "Sorry" not in await assistant.refused("run_sql", space="sales", sql=sql)
        assert "Did you mean `sales`?" in await assistant.refused("describe_space", space="sale")
    tables = {table["name"]: table for table in outline["tables"]}
    assert (outline["dialect"], outline["instructions"], set(tables)) == ("duckdb", "Use euros.", set(SPACE["tables"]))
    assert [column["name"] for column in tables["customers"]["columns"]] == ["id", "name", "region"]
    assert {"name": "customer_id", "type": "INTEGER", "references": "customers.id"} in tables["orders"]["columns"]
    assert tables["orders"]["only_some_rows"] and "only_some_rows" not in tables["items"]
    assert [entry["user"] for entry in await cli.json("audit", "sales")][-2:] == [EDITOR, EDITOR]


async def test_an_asker_lists_and_runs_measures_on_their_own_rows(engine, shop, model):
    await shop.apply(engine, access=NAMED, definitions=DEFINITIONS, row_access=[region([ASKER], "North")])
    async with assisting(ASKER) as assistant:
        listed = await assistant("list_measures", space="sales", containing="REVENUE")
        ran = await assistant("run_measures", space="sales", measures=["revenue"], by=["region"], period="2025")
        hidden = await assistant.refused("run_measures", space="sales", measures=["revenue"], by=["card_number"])
        unknown = await assistant.refused("run_measures", space="sales", measures=["revenu"])
    revenue, per_order = listed["measures"]
    assert {"customers.region", "orders.status"} <= set(revenue["by"]) and "month" in revenue["grains"]
    assert per_order["made_of"] == ["revenue", "order count"] and listed["filters"][0]["name"] == "large order"
    assert "card_number" not in str(listed) and "There is no column" in hidden and "nearest are: revenue" in unknown
    assert (ran["rows"], ran["reading"]) == ([["North", "300.50"]], "Revenue, by region, 2025") and not model.requests


async def test_an_asker_can_only_ask(sales, engine, shop, cli, model):
    await shop.apply(engine, name="finance", access={"manage": [MANAGER]})
    model.respond = lambda _: COUNT
    run = (await cli.json("benchmark", "run", "sales"))["id"]
    theirs = (await cli.json("ask", "sales", "Secret?"))["conversation"]
    async with assisting(ASKER) as assistant:
        assert [(each["name"], each["role"]) for each in (await assistant("list_spaces"))["spaces"]] == [
            ("sales", "ask")
        ]
        assert (await assistant("ask", space="sales", question="Orders?"))["rows"] == [[5]]
        assert "instructions" not in await assistant("describe_space", space="sales")
        for tool, arguments in {
            "run_sql": {"space": "sales", "sql": COUNT},
            **{name: {"space": "sales"} for name in ("run_benchmark", "list_benchmark_runs")},
            **{f"{verb}_benchmark_run": {"run": run} for verb in ("get", "resume", "cancel")},
        }.items():
            assert f"needs CAN EDIT on sales. Ask {MANAGER}." in await assistant.refused(tool, **arguments)
        assert "needs CAN ASK" in await assistant.refused("describe_space", space="finance")
        assert "no conversation" in await assistant.refused("ask", space="sales", question="And?", conversation=theirs)


async def test_rights_are_checked_on_every_call(sales, engine, shop):
    async with assisting(MANAGER) as assistant:
        assert await assistant.rows(COUNT) == [[5]]
        await shop.apply(engine, access=NAMED, row_access=[region([EDITOR], "North")])
        assert await assistant.rows(NAMES) == []
        await shop.apply(engine, access=NAMED, share_data_with_model=False)
        assert "shows its data to no model" in await assistant.refused("run_sql", space="sales", sql=COUNT)
        assert (await assistant("list_spaces"))["spaces"] == []
        await shop.apply(engine, access={"manage": [EDITOR]})
        assert "needs CAN EDIT" in await assistant.refused("run_sql", space="sales", sql=COUNT)


async def test_an_answer_is_withheld_if_the_rules_change_while_it_is_worked_out(sales, engine, shop, model):
    async def narrow(_body):
        await shop.apply(engine, access=NAMED, row_access=[region([ASKER], "North")])
        return NAMES

    model.respond = narrow
    async with assisting(ASKER) as assistant:
        assert "Ask the question again" in await assistant.refused("ask", space="sales", question="Names?")
        assert (await assistant("ask", space="sales", question="Names?"))["rows"] == [["Alpha Mills"]]


async def test_without_slack_only_a_persons_own_name_counts(engine, shop):
    rules = [region(["Editor@Example.com"], "South"), region(["@north", "everyone", EDITOR], "North")]
    async with assisting("EDITOR@example.com") as assistant:
        await shop.apply(engine, access={"ask": ["everyone"], "edit": ["@north", EDITOR]})
        assert "SLACK_BOT_TOKEN is not set" in await assistant.refused("ask", space="sales", question="Orders?")
        await shop.apply(engine, access={"edit": ["editor@example.com"]}, row_access=rules)
        assert await assistant.rows(NAMES) == [["O'Beta & Sons"]]


async def test_with_slack_emails_groups_and_everyone_resolve_and_an_outage_shows_nothing(engine, shop, slack, setenv):
    setenv(slack.env())
    slack.add_group("S0NORTH", "north", [COLLEAGUE])
    await shop.apply(engine, name="open")
    await shop.apply(engine, access={"edit": ["@north"]}, row_access=[region(["@north"], "North")])
    async with assisting("colleague@example.com") as assistant:
        slack.fail("usergroups.list", "internal_error")
        assert "Slack did not answer" in await assistant.refused("run_sql", space="sales", sql=NAMES)
        listed = await assistant("list_spaces")
        assert await assistant.rows(NAMES) == [["Alpha Mills"]]
    assert listed["user"] == COLLEAGUE and [each["role"] for each in listed["spaces"]] == ["ask", "edit"]
    async with assisting(GUEST) as assistant:
        assert (await assistant("list_spaces"))["spaces"] == []


@pytest.mark.parametrize(
    ("user", "says"),
    [(name, "member id") for name in ("command line", "schedule", "everyone", "@north", "S0NORTH", "")]
    + [(name, "Slack has no active") for name in ("U0GONE", "gone@example.com")],
)
async def test_it_starts_only_for_a_real_person(cli, slack, setenv, monkeypatch, user, says):
    monkeypatch.setattr("bot.mcp.server.start_logging", lambda _: None)  # It would take over this process's log.
    setenv(slack.env())
    printed = await cli("mcp", "--as", user, exit_code=1)
    assert says in printed.stderr and printed.stdout == ""


async def test_limits_apply_and_come_from_the_env_file(sales, model, tmp_path):
    (tmp_path / ".env").write_text("DATABASE_URL=postgres://127.0.0.1:9/another_project")
    (tmp_path / "askwell.env").write_text("ASKWELL_QUESTIONS_PER_HOUR=2")
    model.reply(Reply(status=401))
    async with assisting_over_stdio(EDITOR, "--env-file", "askwell.env") as assistant:
        assert "check OPENAI_API_KEY" in await assistant.refused("ask", space="sales", question="Orders?")
        assert await assistant.rows(COUNT) == [[5]]
        assert "limit of 2 questions" in await assistant.refused("run_sql", space="sales", sql=COUNT)
        assert "limit of 2 questions" in await assistant.refused("ask", space="sales", question="Orders?")


async def test_a_large_result_is_cut_and_says_so(sales):
    async with assisting(EDITOR) as assistant:
        for sql, most, kept, note in (
            ("FROM range(100)", 100, 100, None),
            ("FROM range(101)", 100, 100, "Only the first 100 of 101 rows"),
            ("FROM range(6000)", 5000, 5000, "Only the first 5,000 of more than 5,000 rows"),
            ("SELECT repeat('x', 15000) FROM range(9)", 100, 2, "Only the first 2 of 9 rows"),
        ):
            answer = await assistant("run_sql", space="sales", sql=sql, max_rows=most)
            assert (len(answer["rows"]), answer["truncated"]) == (kept, bool(note))
            assert [each.partition(" are here")[0] for each in answer["notes"]] == [note] * bool(note)


async def test_a_large_space_is_described_in_pages(engine, shop):
    names, columns = [f"t{n}" for n in range(60)], ", ".join(f"column_{n} INTEGER" for n in range(40))
    shop.load(";".join(f"CREATE TABLE {name} ({columns})" for name in names))
    definitions = [{"name": name, "sql": f"sum({name}.column_1)", "description": "x" * 4000} for name in names[:5]]
    tables = {name: {} for name in names}
    await shop.apply(engine, access=NAMED, tables=tables, definitions=definitions, examples=None, sample_questions=None)
    async with assisting(EDITOR) as assistant:
        pages = [await assistant("describe_space", space="sales")]
        while pages[-1]["truncated"]:
            pages.append(await assistant("describe_space", space="sales", offset=pages[-1]["next_offset"]))
        (found,) = (await assistant("describe_space", space="sales", containing="T42"))["tables"]
    assert len(pages) == 3 and [table["name"] for each in pages for table in each["tables"]] == names
    assert found["name"] == "t42" and (pages[0]["definitions"], pages[0]["definitions_left_out"]) == (
        definitions[:2],
        3,
    )


async def test_agent_mode_reports_its_progress_and_bounds_its_steps(sales, model):
    model.respond = Analyst()
    steps = []

    async def note(_done, _total, message):
        steps.append(message)

    async with assisting_over_stdio(ASKER) as assistant:
        arguments = {"space": "sales", "question": "Why did revenue fall?", "agent": True, "max_rows": 1}
        answer = (await assistant.client.call_tool("ask", arguments, progress_callback=note)).structured_content
    assert {len(step["rows"]) for step in answer["steps"]} == {1} and any(step["truncated"] for step in answer["steps"])
    assert len(steps) >= len(answer["steps"])


async def test_a_call_that_is_given_up_stops_its_query(sales):
    endless = "SELECT count(*) FROM range(10000000000000) WHERE range % 7 = 9 - length(range::TEXT)"
    async with assisting_over_stdio(EDITOR) as assistant:
        await assistant.rows(COUNT)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(assistant.rows(endless), 1)
        assert await assistant.rows(COUNT) == [[5]]
        (server,) = (child for child in psutil.Process().children() if "mcp" in child.cmdline())
        await asyncio.sleep(0.5)
        assert server.cpu_percent(0.5) < 10


async def test_benchmarks_run_over_the_persons_rows_and_can_be_read_again(sales, engine, shop, cli, model):
    await shop.apply(engine, access=NAMED, benchmarks=BENCHMARKS, row_access=[region([EDITOR], "North")])
    model.respond = lambda _: "SELECT count(*) FROM orders WHERE customer_id = 1"
    whole = await cli.json("benchmark", "run", "sales", "--only", "orders")
    async with assisting(EDITOR) as assistant:
        run = await assistant("run_benchmark", space="sales", only=["orders"])
        assert "you may not see" in await assistant.refused("get_benchmark_run", run=whole["id"])
        assert "you may not see" in await assistant.refused("run_benchmark", space="sales", failed_in=whole["id"])
        assert "no question" in await assistant.refused("run_benchmark", space="sales", failed_in=run["id"])
        assert "cannot be resumed" in await assistant.refused("resume_benchmark_run", run=run["id"])
        assert (await assistant("get_benchmark_run", run=run["id"], misses_only=True))["results"] == []
        listed = (await assistant("list_benchmark_runs", space="sales"))["runs"]
    assert [(each["author"], each["accuracy"]) for each in listed] == [(EDITOR, 1), ("command line", 0)]
    assert run == await cli.json("benchmark", "show", run["id"]) | {"truncated": False, "next_offset": None}


async def test_a_long_run_goes_on_between_calls_and_pauses_when_the_assistant_leaves(sales, cli, model):
    go_on = asyncio.Event()
    model.respond = lambda body: Reply(BENCHMARKS[1]["sql"], wait=go_on) if "Items?" in prompt_of(body) else COUNT
    async with assisting_over_stdio(EDITOR) as assistant:
        run = await assistant("run_benchmark", space="sales", wait_seconds=1)
        while not run["results"]:
            run = await assistant("get_benchmark_run", run=run["id"], wait_seconds=1)
        assert (run["status"], run["accuracy"], run["counts"]["waiting"]) == ("running", None, 1)
        unwanted = (await assistant("run_benchmark", space="sales", wait_seconds=1))["id"]
        await assistant("cancel_benchmark_run", run=unwanted)
    statuses = [(await cli.json("benchmark", "show", id))["status"] for id in (run["id"], unwanted)]
    assert statuses == ["paused", "cancelled"]
    async with assisting(EDITOR) as assistant:
        assert (await assistant("resume_benchmark_run", run=run["id"], wait_seconds=1))["status"] == "running"
        go_on.set()
        assert (await assistant("get_benchmark_run", run=run["id"]))["accuracy"] == 1


async def test_a_run_stops_when_its_runner_loses_the_right(sales, engine, shop, cli, model, setenv):
    setenv({"ASKWELL_MODEL_CONCURRENCY": 1})

    async def revoke(_body):
        await shop.apply(engine, access={"ask": [EDITOR]})
        return COUNT

    model.respond = revoke
    async with assisting(EDITOR) as assistant:
        assert "needs CAN EDIT" in await assistant.refused("run_benchmark", space="sales", repeat=10)
    assert (await cli.json("benchmark", "show", 1))["status"] == "failed" and len(model.requests) <= 2


async def test_a_manager_sees_the_question_in_slack(bot, slack, monkeypatch):
    await bot.apply(access=NAMED | {"ask": ["asker@example.com"]})
    monkeypatch.delenv("SLACK_BOT_TOKEN")
    async with assisting("asker@example.com") as assistant:
        await assistant("ask", space="sales", question="How many customers do we have?")
    await bot.click(await bot.home(MANAGER), "Activity", MANAGER)
    opened = await bot.open(slack.home(MANAGER), "Open", MANAGER)
    assert "asker@example.com" in opened.text and "the asker@" not in opened.text and "3 customers" in opened.text


async def test_it_leaves_slacks_jobs_to_the_bot(bot, slack, model):
    await bot.engine.parts.worker.stop()
    question = await slack.say(ASKER, "C0SALES", f"{slack.mention} How many customers do we have?")
    async with assisting_over_stdio(EDITOR) as assistant:
        assert (await assistant("ask", space="sales", question="How many orders came from North?"))["rows"] == [[3]]
        assert [job.attempts for job in await bot.engine.parts.store.all(select(jobs).filter_by(kind="route"))] == [0]
        await bot.stop()
        await bot.start()
        await bot.settle()
        assert await assistant.rows(COUNT) == [[5]]
    assert slack.bot_messages() == slack.replies(question) and slack.replies(question)[0].table[1] == ["3"]


def test_standard_output_holds_only_the_protocol(sales):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [("initialize", hello), ("tools/call", {"name": "run_sql", "arguments": {"space": "x", "sql": COUNT}})]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*ASKWELL, "mcp", "--as", EDITOR], text=True, bufsize=1, **pipes) as server:
        for id, (method, params) in enumerate(requests):
            print(json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}), file=server.stdin)
            assert json.loads(server.stdout.readline())["id"] == id
        assert server.communicate(timeout=30)[0] == "" and server.returncode == 0


def test_without_the_extra_it_says_how_to_get_it():
    script = f"import sys; sys.modules['mcp'] = None; {ASKWELL[-1]}"
    printed = subprocess.run([sys.executable, "-c", script, "mcp", "--as", ASKER], capture_output=True, text=True)
    assert (printed.returncode, printed.stdout) == (1, "") and "pip install 'askwell[mcp]'" in printed.stderr
