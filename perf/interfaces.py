"""Each command and each MCP tool, on a space of the usual size and on one ten times that, with an instant model.

python -m perf.interfaces [TEXT...]

With TEXT, only the commands and tools whose names contain it. Each figure is the best of a few rounds. Commands are
timed by the processor time of a fresh process, and tools by the clock, from the SDK's client.
"""

import asyncio
import json
import re
import resource
import sqlite3
import sys
import tempfile
import time
from contextlib import asynccontextmanager, closing
from itertools import count
from subprocess import DEVNULL, PIPE

import duckdb
import yaml
from mcp import Client, StdioServerParameters

from core.answers.agent.planning import PLANNER
from core.curator.prompt import RULES as CURATOR_RULES
from perf.latency import SENTENCE, SQL
from perf.monitoring import FILL, OTHERS
from perf.report import report
from perf.scale import add_filler
from scripts.testbed.fakes.model import prompt_of
from scripts.testbed.harness import COLLEAGUE, MANAGER, is_prose
from scripts.testbed.serving import ASKWELL, staging

ROUNDS = 3
# The usual size. Each table has 50 columns, and they come on top of the demo company's.
TABLES, EXAMPLES, BENCHMARKS, MESSAGES, ROWS = 20, 30, 49, 2000, 500
LIBRARIES = "import typer, duckdb, sqlglot, sqlalchemy.ext.asyncio, aiosqlite, pydantic_settings"
QUESTION = "Which regions bring in the most, counting paid orders only?"
VERIFIED = "What is revenue by region?"
COUNT = "SELECT channel, count({}) FROM orders WHERE amount {} GROUP BY 1"
AUDIT = "INSERT INTO audit (space, person, purpose, sql, created_at) SELECT space, asker, 'query', sql, created_at"
PROPOSED = count()


def reply(body):
    """One benchmark in ten is missed, so that the curator has something to read."""
    prompt, last = prompt_of(body), body["messages"][-1]["content"]
    if is_prose(body):
        return SENTENCE
    if CURATOR_RULES[:60] in prompt:
        return f"INSTRUCTION: Rule {next(PROPOSED)} is that amounts are in euros. [1]"
    if PLANNER in prompt:
        return "DONE" if "Found so far" in last else f"1. {QUESTION}"
    over = re.search(r"over (\d+)", last)
    return COUNT.format("*", f"{'>' if int(over[1]) % 10 else '<'} {over[1]}") if over else SQL.format(0)


def write_inputs(home, scale):
    space = yaml.safe_load((home / "demo.yaml").read_bytes())
    with duckdb.connect(home / "demo.duckdb") as database:
        filler = add_filler(database, TABLES * scale, EXAMPLES * scale)
    benchmarks = [(f"Orders over {n} by channel", COUNT.format("id", f"> {n}")) for n in range(BENCHMARKS * scale)]
    space |= {
        "tables": space["tables"] | filler["tables"],
        "examples": space["examples"] + filler["examples"],
        "benchmarks": [{"question": question, "sql": sql} for question, sql in benchmarks],
    }
    (home / "demo.yaml").write_text(yaml.safe_dump(space, sort_keys=False))
    (home / "questions.csv").write_text("\n".join(["question,sql", *(f'{q},"{sql}"' for q, sql in benchmarks)]))
    examples = [{"question": each["question"], "sql": each["sql"].replace('"', "`")} for each in filler["examples"]]
    tables = [{"identifier": f"prod.main.{name}"} for name in filler["tables"]]
    export = {"data_sources": {"tables": tables}, "instructions": {"example_question_sqls": examples}}
    (home / "genie.json").write_text(json.dumps(export))


class Shell:
    def __init__(self, home, environment):
        self.home, self.environment = home, environment

    async def run(self, *command):
        """Its processor time, and what it printed."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        process = await asyncio.create_subprocess_exec(
            *command, env=self.environment, cwd=self.home, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
        )
        printed, complaints = await process.communicate()
        assert process.returncode == 0, (command, printed[-2000:], complaints[-2000:])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, printed.decode()

    async def askwell(self, *arguments):
        return (await self.run(*ASKWELL, *arguments))[1]

    async def proposal(self):
        return re.search(r"Proposal (\d+)", await self.askwell("curate", "run", "1"))[1]

    async def new_column(self):
        with duckdb.connect(self.home / "demo.duckdb") as database:
            database.execute(f"ALTER TABLE orders ADD COLUMN {(name := f'new_{time.time_ns()}')} INTEGER")
        return f"orders.{name}"

    async def new_file(self):
        return f"{time.time_ns()}.sqlite"

    async def conversation(self):
        return json.loads(await self.askwell("ask", "demo", QUESTION, "--json"))["conversation"]


@asynccontextmanager
async def prepared(scale, bytecode):
    async with staging() as (slack, model, home, environment):
        model.respond = reply
        write_inputs(home, scale)
        # As after an install, where each module is compiled once.
        environment |= {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": "", "ASKWELL_SPACES": ""}
        shell = Shell(home, environment)
        await shell.askwell("space", "apply", "demo.yaml")
        with closing(sqlite3.connect(home / "state.sqlite")) as state:
            total = MESSAGES * scale
            state.execute(FILL, {"total": total, "recent": total, "now": time.time(), "rare": COLLEAGUE})
            state.executescript(f"{OTHERS} {AUDIT} FROM answers ORDER BY id;")
        for _ in range(2):  # The second has one to be compared with.
            await shell.askwell("benchmark", "run", "demo")
        yield shell, slack, model


def commands(shell, scale):
    """A function among the arguments makes one afresh for each round, and is not timed."""
    rows = f"FROM orders LIMIT {ROWS * scale}"
    return {
        "sql": ["demo", rows],
        "sql --json": ["demo", rows],
        "sql --csv": ["rows.csv", "demo", rows],
        "ask": ["demo", QUESTION],
        "ask --json": ["demo", QUESTION],
        "ask (verified)": ["demo", VERIFIED],
        "ask --agent": ["demo", "Why did revenue fall?"],
        "activity": ["demo"],
        "activity --csv": ["demo"],
        "audit": ["demo"],
        "audit --json": ["demo"],
        "backup": [shell.new_file],
        "doctor": [],
        "demo": [],
        "benchmark run": ["demo"],
        "benchmark list": ["demo"],
        "benchmark show": ["2"],
        "benchmark import": ["demo", "questions.csv"],
        "space init": ["demo.duckdb"],
        "space import": ["genie.json", "--data", "demo.duckdb"],
        "space apply": ["demo.yaml"],
        "space export": ["demo"],
        "space list": [],
        "space check": ["demo"],
        "curate debug": [shell.conversation, "It should be in euros."],
        "curate learn": [shell.conversation],
        "curate usage": ["demo"],
        "curate run": ["1"],
        "curate list": ["demo"],
        "curate edit": [shell.proposal, "text=Amounts are in cents."],
        "curate reject": [shell.proposal],
        "curate accept": [shell.proposal],
        "space accept": ["demo", shell.new_column],
        "space revert": ["demo"],
        "space history": ["demo"],
    }


def tools(scale):
    return {
        "list_spaces": {},
        "describe_space": {"space": "demo"},
        "run_sql": {"space": "demo", "sql": f"FROM orders LIMIT {ROWS * scale}", "max_rows": ROWS * scale},
        "ask": {"space": "demo", "question": QUESTION},
        "ask (verified)": {"space": "demo", "question": VERIFIED},
        "ask (agent)": {"space": "demo", "question": "Why did revenue fall?", "agent": True},
        "run_benchmark": {"space": "demo", "wait_seconds": 3600},
        "get_benchmark_run": {"run": 2},
        "list_benchmark_runs": {"space": "demo"},
    }


def is_wanted(name):
    return any(text in name for text in sys.argv[1:] or [""])


async def time_commands(shell, scale):
    for name, given in commands(shell, scale).items():
        if is_wanted(f"askwell {name}"):
            words, times = name.partition(" (")[0].split(), []
            for _ in range(ROUNDS):
                arguments = [await each() if callable(each) else each for each in given]
                times.append((await shell.run(*ASKWELL, *words, *arguments))[0])
            yield f"askwell {name}", min(times)


async def time_tools(shell, scale):
    command, *arguments = *ASKWELL, "mcp", "--as", MANAGER
    if is_wanted("MCP start"):
        yield "MCP start", min([(await shell.run(command, *arguments))[0] for _ in range(ROUNDS)])
    server = StdioServerParameters(command=command, args=arguments, env=shell.environment, cwd=shell.home)
    async with Client(server) as client:
        for name, given in tools(scale).items():
            times = []
            for _ in range(ROUNDS * is_wanted(f"MCP {name}")):
                began = time.perf_counter()
                result = await client.call_tool(name.partition(" (")[0], given)
                times.append(time.perf_counter() - began)
                assert not result.is_error, result.content
            if times:
                yield f"MCP {name}", min(times)


async def measure(bytecode):
    times = {}
    for scale in (1, 10):
        async with prepared(scale, bytecode) as (shell, *_):
            times[scale] = {
                name: seconds for timed in (time_tools, time_commands) async for name, seconds in timed(shell, scale)
            }
            if scale == 1:
                starts = [
                    (sys.executable, "-c", "import typer"),
                    (*ASKWELL, "--help"),
                    (sys.executable, "-c", LIBRARIES),
                ]
                rounds = [[(await shell.run(*each))[0] for each in starts] for _ in range(3 * ROUNDS)]
    bare, helped, libraries = map(min, zip(*rounds, strict=True))
    print(f"Importing the libraries that every command needs takes {libraries * 1000:.0f} ms.")
    print("Past --help, each ratio is of ten times the size to the usual.")
    met = [report("askwell --help / import typer", helped / bare, 3, f"{helped * 1000:.0f} ms, {bare * 1000:.0f} ms")]
    for name, usual in times[1].items():
        large = times[10][name]
        met.append(report(name, large / usual, 10, f"{large * 1000:,.0f} ms, {usual * 1000:,.0f} ms"))
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not all(asyncio.run(measure(folder))))
