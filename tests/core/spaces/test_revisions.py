"""Space files and revisions, through the command line."""

import sqlite3

import pytest
import yaml
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from core.access import OPERATOR, Actor
from core.engine import Engine
from core.errors import Conflict, NotAllowed
from core.settings import Settings
from core.spaces.spec import Access
from core.store.tables import metadata
from scripts.testbed.harness import COUNT, EDITOR, MANAGER, SPACE

HEAD = "name: sales\ndata: shop.duckdb\n"
TABLES = HEAD + "tables:\n  orders: {}\n"


async def test_init_writes_a_file_that_applies_and_answers(cli, shop, tmp_path):
    written = (await cli("space", "init", "shop.duckdb")).stdout
    document = yaml.safe_load(written)
    assert document["tables"]["orders"]["description"] == "One row per order."
    assert document["tables"]["orders"]["columns"]["amount"] == {"description": "In euros"}
    assert document["tables"]["customers"]["columns"]["card_number"]["hidden"]
    assert {"from": "orders.customer_id", "to": "customers.id"} in document["joins"]

    (tmp_path / "spaces").mkdir()
    (tmp_path / "spaces/shop.yaml").write_text(written)
    assert "Nobody in Slack can use shop" in (await cli("space", "apply", "spaces/shop.yaml")).stderr
    assert (await cli.json("sql", "shop", COUNT))["rows"] == [[5]]


@pytest.mark.parametrize("data", ["files", "old data.sqlite"])
async def test_init_reads_folders_and_sqlite(cli, tmp_path, data):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/towns.csv").write_text("no,2024,zip\n1,5,00123\n")
    with sqlite3.connect(tmp_path / "old data.sqlite") as database:
        database.execute("""CREATE TABLE towns AS SELECT 1 AS "no", 5 AS "2024", '00123' AS zip""")
    (tmp_path / "space.yaml").write_text((await cli("space", "init", data, "--name", "towns")).stdout)
    await cli("space", "apply", "space.yaml")
    assert (await cli.json("sql", "towns", "SELECT * FROM towns"))["rows"] == [[1, 5, "00123"]]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (HEAD, 1, "tables: this is required"),
        (HEAD + "tables:\n  order: {}\n", 4, "no such table. Did you mean `orders`?"),
        (HEAD + "tables:\n  orders:\n    columns:\n      amout: {hidden: true}\n", 6, "Did you mean `amount`?"),
        (HEAD + "tables:\n  orders:\n    columns:\n      amount: {hiden: true}\n", 6, "Did you mean `hidden`?"),
        (HEAD + "tables:\n  orders:\n    columns:\n      amount:\n        hidden:\n", 7, "true or false"),
        (HEAD + "tables:\n  orders:\n    hidden: true\n", 5, "Check its indentation"),
        (HEAD + "tables:\n  orders: {description: Big, small}\n", 4, "needs quotes"),
        (HEAD + "tables:\n\torders: {}\n", 4, "not tabs"),
        (TABLES + "  orders: {}\n", 5, "appears twice"),
        (TABLES + "timezone: Paris\n", 5, "not a time zone"),
        (TABLES + "channels:\n  - #sales\n", 6, "needs quotes"),
        (TABLES + "access: {ask: [all]}\n", 5, "Use everyone"),
        (TABLES + "joins:\n  - {from: orders.customer_id, to: customers.id}\n", 6, "not among this space's tables"),
        (TABLES + "definitions:\n  - name: a\n    sql: sum(orders.total)\n", 7, "total"),
        (TABLES + "examples:\n  - question: Pay?\n    sql: SELECT * FROM salaries\n", 7, "salaries"),
        (TABLES + "examples:\n  - question: In {year}?\n    sql: SELECT 1 FROM orders\n", 7, "no :year"),
        (TABLES + "examples:\n  - question: Add {n}\n    sql: SELECT :n FROM orders\n", 7, "cannot tell what :n takes"),
        (TABLES.replace("shop", "gone"), 2, "data: "),
        (TABLES.replace("shop.duckdb", "${NOT_SET}"), 2, "${NOT_SET}, which is not set"),
        ("- a list\n", 1, "key: value"),
    ],
)
async def test_a_mistake_gets_its_place_and_cause_and_changes_nothing(cli, shop, tmp_path, content, line, cause):
    await cli("space", "apply", shop.file())
    (tmp_path / "bad.yaml").write_text(content)
    message = (await cli("space", "apply", "bad.yaml", exit_code=1)).stderr
    assert f"bad.yaml, line {line}" in message and cause in message
    assert (await cli("space", "list")).stdout == "sales  revision 1  Orders and customers.\n"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\n")])
async def test_a_file_as_editors_save_it(cli, shop, tmp_path, encoding, newline):
    (tmp_path / "space.yaml").write_text(TABLES + "description: Café no\n", encoding, newline=newline)
    await cli("space", "apply", "space.yaml")
    assert "description: Café no\n" in (await cli("space", "export", "sales")).stdout


async def test_export_history_and_revert(cli, shop, tmp_path):
    await cli("space", "apply", shop.file())
    await cli("space", "apply", shop.file(instructions="One.\nTwo: no.", sample_questions=["null", "yes"]))
    (tmp_path / "copy.yaml").write_text((await cli("space", "export", "sales")).stdout)
    assert "unchanged, at revision 2" in (await cli("space", "apply", "copy.yaml")).stdout

    assert "revision 3" in (await cli("space", "revert", "sales")).stdout
    assert "instructions" not in (await cli("space", "export", "sales")).stdout
    history = (await cli("space", "history", "sales")).stdout
    assert "Reverted to revision 1\n     removed instructions" in history and "added instructions" in history
    await cli("space", "revert", "sales", 2)
    assert "Two: no." in (await cli("space", "export", "sales")).stdout
    assert "no revision 9" in (await cli("space", "revert", "sales", 9, exit_code=1)).stderr
    assert "Did you mean `sales`?" in (await cli("space", "export", "sale", exit_code=1)).stderr


async def test_a_secret_in_data_is_never_stored_or_shown(cli, shop, tmp_path):
    secret = shop.data.rename(tmp_path / "hunter2.duckdb")
    (tmp_path / ".env").write_text(f"SALES_DATA={secret}\n")
    await cli("space", "apply", shop.file(data="${SALES_DATA}"))
    assert (await cli.json("sql", "sales", COUNT))["rows"] == [[5]]
    assert "data: ${SALES_DATA}" in (await cli("space", "export", "sales")).stdout
    secret.unlink()
    assert "hunter2" not in (await cli("sql", "sales", COUNT, exit_code=1)).output
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "home").glob("state*"))


async def test_renaming_a_hidden_column_exposes_nothing(cli, shop):
    shop.load("CREATE TABLE cards AS SELECT 1 AS id, '4111' AS card_number")
    tables = {"cards": {"columns": {"card_number": {"hidden": True}}}}
    await cli("space", "apply", shop.file(tables=tables, examples=None))
    shop.load("ALTER TABLE cards RENAME card_number TO card_no; ALTER TABLE cards ADD kind TEXT")

    async def visible():
        return (await cli.json("sql", "sales", "SELECT * FROM cards"))["columns"]

    assert await visible() == ["id"]
    assert yaml.safe_load((await cli("space", "export", "sales")).stdout)["tables"]["cards"]["columns"]["card_no"][
        "hidden"
    ]
    applied = await cli("space", "apply", shop.file(tables={"cards": {}}, examples=None))
    assert await visible() == ["id"] and "askwell space accept sales cards.card_no cards.kind" in applied.stderr
    await cli("space", "accept", "sales", "cards.kind")
    assert await visible() == ["id", "kind"]
    await cli("space", "apply", shop.file(tables={"cards": {"columns": {"card_no": {}}}}, examples=None))
    assert await visible() == ["id", "card_no", "kind"]


async def test_a_file_does_not_undo_changes_made_in_slack(bot, cli, shop):
    space = await bot.engine.spaces.get("sales")
    await bot.engine.spaces.change(Actor(EDITOR), space, space.spec.changed(instructions="Use euros."), "Taught")
    refusal = (await cli("space", "apply", shop.file(description="New."), exit_code=1)).stderr
    assert f"by {EDITOR}: added instructions" in refusal and "--force" in refusal
    await cli("space", "apply", shop.file(description="New.", instructions="Use euros."))
    await cli("space", "apply", shop.file())


async def test_serve_applies_a_folder_and_keeps_the_stored_space_on_a_conflict(bot, shop, setenv, caplog):
    space = await bot.engine.spaces.get("sales")
    await bot.engine.spaces.change(Actor(EDITOR), space, space.spec.changed(instructions="Use euros."), "Taught")
    await bot.stop()
    setenv({"ASKWELL_SPACES": shop.file(name="finance").parent})
    await bot.start()
    stored = {space.name: space.spec.instructions for space in await bot.engine.spaces.all()}
    assert stored == {"finance": "", "sales": "Use euros."} and "sales.yaml was not applied" in caplog.text


@pytest.mark.parametrize(
    "change",
    [
        {"tables": SPACE["tables"] | {"salaries": {}}},
        {"tables": SPACE["tables"] | {"customers": {}}},
        {"access": Access(manage=[EDITOR, MANAGER])},
        {"channels": ["C0RANDOM"]},
        {"allow_shared_channels": True},
        {"share_data_with_model": False},
    ],
)
async def test_only_managers_change_or_revert_who_sees_what(bot, change):
    spaces = bot.engine.spaces
    space = await spaces.get("sales")
    with pytest.raises(NotAllowed, match="CAN MANAGE"):
        await spaces.change(Actor(EDITOR), space, space.spec.changed(**change), "")
    await spaces.change(Actor(MANAGER), space, space.spec.changed(**change), "")
    await spaces.revert(Actor(MANAGER), "sales")
    with pytest.raises(NotAllowed, match="CAN MANAGE"):
        await spaces.revert(Actor(EDITOR), "sales", 2)


async def test_of_two_changes_at_once_the_second_is_refused(engine):
    space = await engine.spaces.get("sales")
    await engine.spaces.change(OPERATOR, space, space.spec.changed(instructions="One."), "")
    with pytest.raises(Conflict):
        await engine.spaces.change(OPERATOR, space, space.spec.changed(instructions="Two."), "")


async def test_the_migrations_give_the_tables_that_the_code_uses(engine):
    async with engine.parts.store.write() as transaction:
        differences = await transaction.connection.run_sync(
            lambda connection: compare_metadata(MigrationContext.configure(connection), metadata)
        )
    assert differences == []


async def test_state_from_a_newer_release_is_left_alone(engine):
    async with engine.parts.store.write() as transaction:
        await transaction.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer Askwell"):
        await Engine(Settings()).__aenter__()


async def test_deleting_a_hidden_columns_lines_does_not_show_it(cli, shop):
    await cli("space", "apply", shop.file())
    applied = await cli("space", "apply", shop.file(tables=SPACE["tables"] | {"customers": {}}))
    assert "customers.card_number" in applied.stderr
    assert (await cli.json("sql", "sales", "FROM customers"))["columns"] == ["id", "name", "region"]


async def test_init_offers_the_joins_that_names_suggest(cli, shop):
    shop.load("CREATE TABLE refunds (refund_no INTEGER, OrderID INTEGER, billing_customer_id INTEGER)")
    guesses = (await cli("space", "init", "shop.duckdb")).stdout.partition("# Guessed")[2].partition("\n\n")[0]
    assert guesses.splitlines()[1:] == [
        "#  - {from: refunds.OrderID, to: orders.id}",
        "#  - {from: refunds.billing_customer_id, to: customers.id}",
    ]


async def test_init_hides_secrets_however_they_are_spelled(cli, shop):
    shop.load("CREATE TABLE logins (passwordHash TEXT, CreditCardNumber TEXT, passenger TEXT)")
    columns = yaml.safe_load((await cli("space", "init", "shop.duckdb")).stdout)["tables"]["logins"]["columns"]
    assert [name for name, column in columns.items() if column.get("hidden")] == ["passwordHash", "CreditCardNumber"]
