import asyncio
import os
import subprocess
import sys

import pytest
import yaml

from bot.demo.chat import PLAIN_QUESTIONS
from bot.manifests import MANIFESTS
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import ASKER, BY_REGION, COUNT, SALES, SPACE, is_prose, sql_prompts
from scripts.testbed.serving import ASKWELL
from tests.support.postgres import POSTGRES


@pytest.fixture
async def sales(cli, shop):
    await cli("space", "apply", shop.file())


async def test_ask_prints_the_documented_json(cli, sales, model):
    model.respond = lambda body: "There are {A1} orders." if is_prose(body) else COUNT
    printed = await cli.json("ask", "sales", "How many orders?")
    assert printed.pop("usage")["calls"] == 2 and len(printed.pop("conversation")) == 16
    assert printed == {
        "status": "answered",
        "text": "There are 5 orders.",
        "sql": "SELECT\n  COUNT(*) AS orders\nFROM orders",
        "columns": ["orders"],
        "rows": [[5]],
        "truncated": False,
        "confidence": "checked",
        "source": "sql",
        "notes": [],
    }


async def test_a_conversation_can_be_continued_and_the_prose_skipped(cli, sales, model):
    model.reply(COUNT, BY_REGION)
    first = await cli.json("ask", "sales", "How many orders?", "--no-summary")
    second = await cli.json("ask", "sales", "by region", "--no-summary", "--conversation", first["conversation"])
    assert second["rows"][0] == ["São Paulo", "1200.00"] and "How many orders?" in model.prompts[1]
    assert len(model.requests) == 2
    assert "no conversation x" in (await cli("ask", "sales", "Hm?", "--conversation", "x", exit_code=1)).stderr


@pytest.mark.parametrize(
    ("reply", "status", "code"),
    [("CLARIFY: Which?", "clarify", 0), ("CANNOT: No.", "declined", 0), (Reply(status=401), "failed", 1)],
)
async def test_only_a_failure_is_exit_code_1(cli, sales, model, reply, status, code):
    model.reply(reply)
    assert (await cli.json("ask", "sales", "Hm?", exit_code=code))["status"] == status


@pytest.mark.parametrize(
    "arguments", [("sql", "sales", "FROM salaries"), ("ask", "nope", "Hm?"), ("ask", "sales", " ")]
)
async def test_every_failure_is_json_too(cli, sales, arguments):
    assert (await cli.json(*arguments, exit_code=1))["status"] == "failed"


async def test_with_no_model_it_says_how_to_set_one(cli, sales):
    message = (await cli("ask", "sales", "Why?", exit_code=1)).stderr
    assert all(word in message for word in ("OPENAI_API_KEY", "ASKWELL_MODEL", "Ollama", "OPENAI_BASE_URL"))


async def test_csv_holds_all_rows_when_the_screen_does_not(cli, sales, tmp_path):
    printed = await cli.json("sql", "sales", "FROM range(6000)", "--csv", "out.csv")
    assert printed["truncated"] and len((tmp_path / "out.csv").read_text().splitlines()) == 6001
    assert "cannot be written" in (await cli("sql", "sales", COUNT, "--csv", "no/such.csv", exit_code=1)).stderr


async def test_data_stays_text_in_the_terminal(cli, sales):
    printed = (await cli("sql", "sales", "SELECT '[/b]' AS \"[red]\", chr(27) || '[2J' AS b")).stdout
    assert "[/b]" in printed and "\\x1b[2J" in printed and "\x1b" not in printed


async def test_slack_and_the_command_line_send_the_same_prompt(bot, cli, model):
    await bot.say("Orders in the north?", COUNT)
    model.reply(COUNT)
    await cli("ask", "sales", "Orders in the north?")
    in_slack, in_terminal = sql_prompts(model)
    assert in_slack == in_terminal


def test_the_demo_answers_the_plain_questions_that_it_shows_with_no_model():
    typed = "\n".join(PLAIN_QUESTIONS)
    printed = subprocess.run([*ASKWELL, "demo"], input=typed, capture_output=True, text=True, check=True)
    assert printed.stdout.count("From the space's definitions") == len(PLAIN_QUESTIONS), printed.stdout


def test_the_demo_answers_all_its_verified_questions_with_no_model():
    examples = yaml.safe_load((MANIFESTS / "demo-space.yaml").read_bytes())["examples"]
    values = {"region": "north", "count": 3, "year": 2026, "day": "2026-05-14"}
    typed = [example["question"].format(**values) for example in examples] + ["1", "Why did revenue fall?"]
    printed = subprocess.run([*ASKWELL, "demo"], input="\n".join(typed), capture_output=True, text=True, check=True)
    assert printed.stdout.count("✓ Verified") == len(examples) + 1 == 13 and "OPENAI_API_KEY" in printed.stdout


@pytest.mark.parametrize(
    ("arguments", "also_unused"),
    [
        (["--help"], {"sqlalchemy", "sqlglot", "duckdb", "pydantic", "rich", "asyncio", "mcp"}),
        (["sql", "sales", COUNT, "--json"], {"rich.syntax", "mcp"}),
        (["ask", "sales", "How many customers do we have?"], {"mcp"}),
        (["mcp", "--as", ASKER], set()),
    ],
)
def test_a_command_imports_nothing_slow_that_it_does_not_use(sales, arguments, also_unused):
    command = [sys.executable, "-X", "importtime", *ASKWELL[1:], *arguments]
    timings = subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    unused = {"openai", "alembic", "vl_convert", "apscheduler", "aiohttp", "slack_sdk", "python_calamine"}
    unused |= set() if POSTGRES else {"psycopg"}
    assert "typer" in loaded and loaded & (unused | also_unused) == set()


@pytest.mark.parametrize(
    ("variables", "says"),
    [
        ({"DYNO": "web.1"}, "Heroku wipes its disk"),
        ({"SLACK_BOT_TOKEN": ""}, "SLACK_BOT_TOKEN is not set"),
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, "Slack refused SLACK_BOT_TOKEN"),
        ({"SLACK_APP_TOKEN": "xapp-wrong"}, "connections:write"),
        ({"SLACK_APP_TOKEN": ""}, "SLACK_SIGNING_SECRET"),
        ({"DATABASE_URL": "mysql://user:hunter2@127.0.0.1/x"}, "must look like postgres://"),
        ({"DATABASE_URL": "postgres://user:hunter2@127.0.0.1:9/x"}, "Check DATABASE_URL"),
        ({"PORT": "eighty"}, "PORT: "),
    ],
)
async def test_serve_refuses_a_set_up_that_cannot_work(slack, setenv, variables, says):
    setenv(slack.env() | variables)
    process = await asyncio.create_subprocess_exec(*ASKWELL, "serve", stderr=subprocess.PIPE)
    message = (await asyncio.wait_for(process.communicate(), 30))[1].decode()
    assert process.returncode == 1 and says in message
    assert "Traceback" not in message and "hunter2" not in message and "wrong" not in message


async def test_doctor_finds_a_sound_set_up_well(cli, shop, slack, model, setenv):
    setenv(slack.env())
    model.reply("ready")
    await cli("space", "apply", shop.file(channels=["#sales"]))
    assert "All is well" in (await cli("doctor")).stdout
    assert len(slack.calls_to("blocks.validate")) >= 3 and slack.refused == [] and slack.messages() == []


async def test_doctor_says_how_to_mend_each_fault(cli, shop, slack, model, setenv):
    setenv(slack.env() | {"SLACK_APP_TOKEN": "xapp-wrong"})
    await cli("space", "apply", shop.file(access={"ask": [ASKER, "U0GONE", "gone@example.com", "@nobody"]}))
    await cli("space", "apply", shop.file(name="finance", tables=SPACE["tables"] | {"salaries": {}}))
    shop.load("DROP TABLE salaries")
    model.reply(Reply(status=401))
    slack.scopes.remove("files:write")
    slack.channels[SALES].members.remove(slack.bot_user)
    slack.fail("blocks.validate", "invalid_blocks")
    printed = (await cli("doctor", exit_code=1)).stdout
    for advice in (
        "tables.salaries: the data has no such table",
        "check OPENAI_API_KEY",
        "connections:write",
        "files:write. Add them under OAuth & Permissions",
        "Slack does not accept an answer",
        "not in C0SALES. Check its name, then type /invite",
        "#partners is shared",
        "no active U0GONE",
        "no active gone@example.com",
        "no active @nobody",
    ):
        assert advice in printed


@pytest.mark.parametrize(
    "arguments",
    [
        ("activity", "sales", "--json"),
        ("audit", "sales", "--csv"),  # So short that it is written only at the end.
        ("activity", "sales"),
        ("sql", "sales", COUNT, "--json"),
        ("sql", "sales", COUNT, "--csv", "/dev/stdout"),
        ("space", "export", "sales"),
        ("doctor",),
        ("mcp", "--as", ASKER),
    ],
    ids=" ".join,
)
async def test_a_closed_pipe_ends_a_command_quietly(cli, sales, arguments, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    for _ in range(3):
        await cli("ask", "sales", "Why? " * 700, exit_code=1)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        streams = {"stdin": subprocess.PIPE, "stdout": closed, "stderr": subprocess.PIPE}
        process = await asyncio.create_subprocess_exec(*ASKWELL, *arguments, **streams)
    process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}\n')
    _, complaint = await process.communicate(b"\n")
    assert (complaint.decode(), process.returncode) == ("", 1)
