import gc
import os
import secrets
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
import yaml
from sqlalchemy import make_url

from core.engine import Engine
from core.settings import Settings
from core.spaces.dataset import Dataset, Space
from core.spaces.spec import SpaceSpec
from core.warehouse.base import Limits
from core.warehouse.sources import open_warehouse
from scripts.testbed.fakes.model import FakeModel
from scripts.testbed.fakes.slack import FakeSlack
from scripts.testbed.harness import SPACE, Bot, Cli, Clock, Shop, add_people, free_port, no_prose
from scripts.testbed.postgres import program
from tests.support.postgres import POSTGRES, needs_postgres
from tests.support.savings import built_command, duckdb_on_one_thread, engine_with_shared_statements, no_chores
from tests.support.servers import VARIABLES
from tests.support.state import copy_migrated_state

# Python's default of 700 spends a tenth of the run searching live objects for garbage.
ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def pytest_configure():
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)


def pytest_collection_finish():
    gc.freeze()  # The modules and the tests live to the end, so the collector need not visit them.


def pytest_terminal_summary(terminalreporter):
    hint = "SQLite. Set ASKWELL_TEST_POSTGRES to a server's URL to run the same tests on it"
    terminalreporter.write_line(f"Askwell's state was kept in {'PostgreSQL' if POSTGRES else hint}.")
    if absent := [variable for variable in VARIABLES.values() if not os.environ.get(variable)]:
        terminalreporter.write_line(f"Warehouse servers not tested: {', '.join(absent)}. See scripts/with-warehouses.")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's settings, or reaches beyond this machine."""
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("ASKWELL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SLACK_API_URL", "http://127.0.0.1:9/")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    # Nothing here speaks TLS, and every new model client would spend 20 ms on loading the system's certificates.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def savings(monkeypatch, request):
    """Lowers the fixed cost of a test. A process that a test starts runs as it does for users."""
    monkeypatch.setattr("core.store.database.create_async_engine", engine_with_shared_statements)
    monkeypatch.setattr("core.store.database.SQLITE_SYNCHRONOUS", "OFF")  # It matters only in a power cut.
    monkeypatch.setattr("typer.testing._get_command", built_command)
    if not request.node.get_closest_marker("all_cores"):
        monkeypatch.setattr("duckdb.connect", duckdb_on_one_thread)
    # Or every process that a test starts would compile Askwell's source again.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def setenv(monkeypatch):
    def set_all(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    return set_all


@pytest.fixture
def state(setenv):
    """A place for Askwell's state with nothing in it, so that the first start really migrates."""
    if not POSTGRES:
        yield
        return
    schema = f"test_{secrets.token_hex(6)}"
    url = make_url(POSTGRES).set(drivername="postgres").update_query_dict({"options": f"-csearch_path={schema}"})
    setenv({"DATABASE_URL": url.render_as_string(hide_password=False)})
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE SCHEMA {schema}")
        yield
        server.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def migrated_state(state, tmp_path):
    """The same, for tests that are not about migrating. On SQLite it comes with the schema in place."""
    if not POSTGRES:
        copy_migrated_state(tmp_path / "home")


@pytest.fixture(params=["SQLite", pytest.param("PostgreSQL", marks=needs_postgres)])
def kind_of_state(request, setenv):
    """For backups and restores, which on PostgreSQL need a whole database and not just a schema."""
    if request.param == "SQLite":
        yield request.param
        return
    name = f"backup_{secrets.token_hex(6)}"
    setenv({"DATABASE_URL": make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)})
    setenv({"PATH": f"{Path(program('pg_dump')).parent}:{os.environ['PATH']}"})
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield request.param
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture
async def shop_dataset(shop, tmp_path):
    """The shop's tables as its space shows them, for logic that needs no engine."""
    spec = SpaceSpec(name="sales", data="shop.duckdb", tables=SPACE["tables"])
    warehouse = open_warehouse(str(shop.data), spec.timezone, Limits(), tmp_path / "scratch")
    catalog = await warehouse.describe()
    accepted = {table.key: [column.name for column in table.columns] for table in catalog}
    yield Dataset(Space(spec, 1, accepted), warehouse, catalog, await warehouse.version())
    await warehouse.close()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "s3cret [1]").mkdir()
    return tmp_path / "s3cret [1]"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def model(setenv):
    async with FakeModel() as model:
        model.respond = no_prose
        setenv(model.env())
        yield model


@pytest.fixture
async def slack(setenv):
    async with FakeSlack() as slack:
        add_people(slack)
        yield slack


@pytest.fixture
async def engine(migrated_state, model, shop, clock):
    async with Engine(Settings(), clock=clock) as engine:
        await shop.apply(engine)
        yield engine


@pytest.fixture
def monitored(setenv):
    setenv({"ASKWELL_METRICS_PORT": (port := free_port())})
    return port


@pytest.fixture
def transport():
    return "socket"


@pytest.fixture
async def bot(migrated_state, slack, model, shop, clock, transport, setenv, monkeypatch):
    # Or each benchmark run would end with seconds of waiting for its last progress message.
    monkeypatch.setattr("core.benchmarks.trial_runner.PROGRESS_SECONDS", 0.05)
    bot = Bot(slack, model, shop, clock)
    setenv(bot.environment(transport))
    # On an empty state the chores have nothing to do. `pass_time` runs them, and so does a later `start`.
    with monkeypatch.context() as first_start:
        first_start.setattr("core.jobs.chores.Chores.tick", no_chores)
        await bot.start()
    await bot.apply()
    yield bot
    await bot.stop()
    assert [refusal for refusal in slack.refused if refusal.error not in bot.expected_refusals] == []
    assert [ping for ping in slack.pings if ping.kind in ("broadcast", "unfurl")] == []


@pytest.fixture
def cli(migrated_state):
    return Cli()


@pytest.fixture
def applied(cli, tmp_path):
    """Whatever is printed must apply."""

    async def run(*arguments):
        result = await cli("space", *arguments)
        (tmp_path / "printed.yaml").write_text(result.stdout)
        await cli("space", "apply", "printed.yaml")
        file = yaml.safe_load(result.stdout)

        async def sql(query):
            return await cli.json("sql", file["name"], query)

        async def rows(question):
            return (await cli.json("ask", file["name"], question))["rows"]

        return SimpleNamespace(file=file, notes=result.stderr, sql=sql, rows=rows)

    return run
