"""A small shop, its people, and the ways to drive Askwell from outside."""

import asyncio
import json
import socket
import time
from contextlib import AsyncExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import duckdb
import yaml
from sqlalchemy import bindparam, select
from typer.testing import CliRunner

from bot.cli.main import app
from bot.serve import running
from core.access import OPERATOR
from core.answers.presenting import prose
from core.settings import Settings
from core.spaces.file import SpaceFile
from core.store.tables import answers, jobs
from scripts.testbed.fakes.model import Reply, prompt_of

ASKER, COLLEAGUE, EDITOR, MANAGER = "U0ASKER", "U0COLLEAGUE", "U0EDITOR", "U0MANAGER"
GUEST, OUTSIDER = "U0GUEST", "U0OUTSIDER"
SALES, RANDOM, SHARED, REVIEWS = "C0SALES", "C0RANDOM", "C0SHARED", "C0REVIEWS"

COUNT = "SELECT count(*) AS orders FROM orders"
BY_REGION = (
    "SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id "
    "GROUP BY 1 ORDER BY 2 DESC"
)
SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, region TEXT, card_number TEXT);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers (id),
    amount DECIMAL(10, 2), status TEXT, ordered_at DATE
);
CREATE TABLE items (order_id INTEGER REFERENCES orders (id), quantity INTEGER);
CREATE TABLE payments (order_id INTEGER REFERENCES orders (id), paid DECIMAL(10, 2));
CREATE TABLE salaries (employee TEXT, amount INTEGER);
COMMENT ON TABLE orders IS 'One row per order.';
COMMENT ON COLUMN orders.amount IS 'In euros';
INSERT INTO customers VALUES
    (1, 'Alpha Mills', 'North', '4111-0001'), (2, 'O''Beta & Sons', 'South', '4111-0002'),
    (3, 'Gamma Works', 'São Paulo', '4111-0003');
INSERT INTO orders VALUES
    (1, 1, 100.50, 'paid', '2025-01-15'), (2, 1, 200.00, 'paid', '2025-02-15'), (3, 2, 50.25, 'open', '2026-03-01'),
    (4, 3, 1200.00, 'paid', '2026-03-02'), (5, 1, 10.00, 'open', '2026-04-01');
INSERT INTO items VALUES (1, 1), (1, 2), (2, 5);
INSERT INTO payments VALUES (1, 50.25), (1, 50.25), (2, 200);
INSERT INTO salaries VALUES ('clerk', 98765);
"""
SMALLEST_DUCKDB_BLOCK = 16_384
SPACE = {
    "name": "sales",
    "description": "Orders and customers.",
    "data": "shop.duckdb",
    "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": True}}}, "items": {}, "payments": {}},
    "examples": [
        {"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"},
        {
            "question": "How many orders came from {region}?",
            "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region",
        },
    ],
    "sample_questions": ["How many customers do we have?"],
    "channels": [SALES, SHARED],
    "review_channel": REVIEWS,
    "access": {"ask": ["everyone"], "edit": [EDITOR], "manage": [MANAGER]},
}
# `settle` looks at the queue often at first, and less often during a long wait.
FIRST_POLL_SECONDS, POLL_GROWTH, LONGEST_POLL_SECONDS = 0.015, 1.2, 0.1
_JOBS_DUE = select(jobs).where(jobs.c.due_at < bindparam("before"))


def add_people(slack):
    staff = [slack.add_user(id, f"{id[2:].lower()}@example.com") for id in (ASKER, COLLEAGUE, EDITOR, MANAGER)]
    slack.add_user(GUEST, "guest@example.net", guest=True)
    slack.add_user(OUTSIDER, outsider=True)
    slack.add_channel(SALES, "sales", [*staff, GUEST])
    slack.add_channel(RANDOM, "random", staff)
    slack.add_channel(SHARED, "partners", [*staff, OUTSIDER], shared=True)
    slack.add_channel(REVIEWS, "reviews", [MANAGER], private=True)


def is_prose(body):
    return prose.RULES in prompt_of(body)


def no_prose(body):
    return "-" * 2000 if is_prose(body) else None


def sql_prompts(model):
    return [prompt_of(body) for body in model.requests if not is_prose(body)]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Clock:
    def __init__(self):
        self.offset = 0

    def __call__(self):
        return time.time() + self.offset

    def advance(self, seconds):
        self.offset += seconds

    def set(self, moment):
        self.offset = moment.timestamp() - time.time()


@cache
def _shop_database():
    """The bytes of the shop's DuckDB file. Copying them takes a fraction of the time that building it does."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "shop.duckdb")
        with duckdb.connect(path, config={"default_block_size": SMALLEST_DUCKDB_BLOCK}) as database:
            database.execute(SHOP)
        return path.read_bytes()


class Shop:
    """The shop's data and its space file, in a folder of their own."""

    def __init__(self, folder):
        self.folder, self.data = folder, folder / "shop.duckdb"
        self.data.write_bytes(_shop_database())

    def file(self, **changes):
        """Writes the space file. A change to None removes the key."""
        document = {key: value for key, value in (SPACE | changes).items() if value is not None}
        path = self.folder / f"{document['name']}.yaml"
        path.write_text(yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False))
        return path

    async def apply(self, engine, **changes):
        return (await engine.spaces.apply_file(SpaceFile(self.file(**changes)), force=True))[0]

    def load(self, sql):
        """Changes the data as a loader would, by replacing the file."""
        copy = self.folder / "loading.duckdb"
        copy.write_bytes(self.data.read_bytes())
        with duckdb.connect(copy) as database:
            database.execute(sql)
        copy.replace(self.data)


async def ask(engine, question, **options):
    return (await engine.questions.ask(OPERATOR, "sales", question, **options))[0].outcome


class Bot:
    """`askwell serve`, in this process."""

    def __init__(self, slack, model, shop, clock):
        self.slack, self.model, self.shop, self.clock = slack, model, shop, clock
        self.expected_refusals = set()

    def environment(self, transport):
        return self.slack.env(free_port() if transport == "http" else None)

    async def start(self):
        self._stack = AsyncExitStack()
        self.engine = await self._stack.enter_async_context(running(Settings(), self.clock, grace_seconds=0))
        await self.slack.connected()

    async def stop(self):
        await self._stack.aclose()

    async def apply(self, **changes):
        return await self.shop.apply(self.engine, **changes)

    async def settle(self, timeout=15):
        """Waits until nothing is left to do, so that a test can also see what did not happen."""
        deadline = time.monotonic() + timeout
        pause = FIRST_POLL_SECONDS
        while left := await self.engine.parts.store.all(_JOBS_DUE, before=self.clock() + 30):
            assert time.monotonic() < deadline, f"{left}\n{self.slack.describe()}"
            await asyncio.sleep(pause)
            pause = min(pause * POLL_GROWTH, LONGEST_POLL_SECONDS)

    async def say(self, text, *replies, user=ASKER, channel=SALES, thread=None, mention=True, files=()):
        self.model.reply(*replies)
        mention = mention and not channel.startswith("D")
        text = f"{self.slack.mention} {text}" if mention else text
        message = await self.slack.say(user, channel, text, thread, files=files)
        await self.settle()
        return message

    async def ask(self, text, *replies, **options):
        """Returns the bot's first reply in the thread."""
        return self.slack.replies(await self.say(text, *replies, **options))[0]

    def slowly(self, content):
        """A reply that comes only once the placeholder is in Slack."""
        posted = len(self.slack.bot_messages())
        return Reply(
            content, wait=SimpleNamespace(wait=lambda: self.slack.until(lambda: self.slack.bot_messages()[posted:]))
        )

    async def click(self, message, label, user=ASKER, **options):
        """Presses a button, or picks from the menu that has the label."""
        menus = [control for control in message.controls if control.type == "overflow" and label in control.options]
        if menus and label not in message.buttons:
            await self.slack.select(user, message, "menu", label, nth=options.get("nth", 0))
        else:
            await self.slack.click(user, message, label, **options)
        await self.settle()

    async def submit(self, user, values=None):
        """Returns the modal that is open afterwards, once any slow work in it is done."""
        await self.slack.submit(user, values)
        await self.slack.until(lambda: not self.slack.modal(user) or "Working on it" not in self.slack.modal(user).text)
        await self.settle()
        return self.slack.modal(user)

    async def open(self, surface, label, user=ASKER, **options):
        """Clicks, from a message or Home with no modal in the way, and returns the modal."""
        if surface is not self.slack.modal(user):
            self.slack.stacks[user].clear()
        await self.click(surface, label, user, **options)
        await self.slack.until(lambda: "⏳ Working on it" not in self.slack.modal(user).text)
        return self.slack.modal(user)

    async def pass_time(self, seconds):
        self.clock.advance(seconds)
        await self.settle()
        await self.engine.parts.chores.tick()
        await self.settle()

    async def command(self, text, user=ASKER, channel=SALES, command="/askwell"):
        await self.slack.command(user, channel, command, text)
        await self.settle()

    async def home(self, user=ASKER):
        await self.slack.open_home(user)
        return self.slack.home(user)

    async def answer_ids(self):
        """The oldest first."""
        return [row.id for row in await self.engine.parts.store.all(select(answers.c.id).order_by(answers.c.id))]

    def aside(self, user=ASKER):
        return self.slack.ephemerals(user)[-1].text

    def dms(self, user=ASKER):
        return self.slack.bot_messages(self.slack.dm(user))


class Cli:
    """The command line, in a thread so that the fakes can answer it."""

    async def __call__(self, *arguments, exit_code=0):
        result = await asyncio.to_thread(CliRunner().invoke, app, [str(argument) for argument in arguments])
        assert result.exit_code == exit_code, result.output
        assert "Traceback" not in result.output
        return result

    async def json(self, *arguments, exit_code=0):
        return json.loads((await self(*arguments, "--json", exit_code=exit_code)).stdout)
