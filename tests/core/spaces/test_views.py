"""A view, a function or a generated column shows nothing that its tables withhold."""

import sqlite3
from contextlib import closing

import pytest

from core.access import OPERATOR, Action, Actor
from core.errors import NotAllowed, QueryRefused
from core.spaces.dataset import Space
from core.spaces.file import SpaceFile
from core.warehouse.duckdb.file import DuckFile
from scripts.testbed.harness import ASKER, COLLEAGUE, EDITOR, MANAGER, SHOP, SPACE
from tests.support import view_cases

TABLES = SPACE["tables"]
CONTACTS = "CREATE VIEW contacts AS SELECT id, name, card_number AS payment_ref FROM customers"
NORTH = {"who": [ASKER], "rows": {"customers": "region = 'North'"}}
ALL_CONTACTS = "SELECT * FROM contacts WHERE id = 1"


async def unchecked(engine, shop, **changes):
    """The dataset of a space that was stored without being checked against its views."""
    spec = SpaceFile(shop.file(**changes)).spec
    catalog = await engine.parts.datasets.warehouse(spec.data, spec.timezone).describe()
    accepted = {table.key: [column.name for column in table.columns] for table in catalog}
    return await engine.parts.datasets.of(Space(spec, 99, accepted))


async def rows_for(engine, user, sql):
    dataset = await engine.parts.datasets.of(await engine.spaces.open(Actor(user), Action.ASK, "sales"))
    return (await dataset.run(dataset.check(sql))).rows


async def test_duckdb_views_show_nothing_hidden(engine, shop):
    cases = view_cases.EVERYWHERE | view_cases.DUCKDB
    shop.load(view_cases.MACROS + view_cases.script(cases))
    expected = view_cases.expected(cases)
    dataset = await unchecked(engine, shop, tables=TABLES | dict.fromkeys(expected))
    assert await view_cases.shown_by(dataset, expected) == expected


async def test_sqlite_views_and_generated_columns_show_nothing_hidden(engine, shop, tmp_path):
    cases = view_cases.EVERYWHERE | view_cases.SQLITE
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as database:
        database.executescript("\n".join(line for line in SHOP.splitlines() if not line.startswith("COMMENT")))
        database.executescript(view_cases.script(cases))
        database.executescript(
            "CREATE TABLE cards (id INT, number TEXT, tail AS (substr(number, 6)), next INT AS (id + 1) STORED);"
            "INSERT INTO cards VALUES (1, '4111-0001');"
            "CREATE VIRTUAL TABLE search USING fts5(card_number, content='customers', content_rowid='id')"
        )
    expected = view_cases.expected(cases) | {"cards": {"id", "next"}, "search": None}
    tables = TABLES | dict.fromkeys(expected) | {"cards": {"columns": {"number": {"hidden": True}}}}
    dataset = await unchecked(engine, shop, data="shop.sqlite", tables=tables)
    assert await view_cases.shown_by(dataset, expected) == expected


async def test_a_name_without_a_schema_is_first_looked_for_beside_the_view(engine, shop):
    shop.load(
        "CREATE SCHEMA a; CREATE VIEW a.cards AS FROM customers; CREATE SCHEMA b;"
        "CREATE VIEW b.orders AS SELECT id, card_number AS status FROM main.customers; CREATE VIEW b.v AS FROM orders"
    )
    expected = {"a.cards": {"id", "name", "region"}, "b.v": {"id"}}
    dataset = await unchecked(engine, shop, tables=TABLES | dict.fromkeys(expected))
    assert await view_cases.shown_by(dataset, expected) == expected


async def test_apply_names_a_withheld_column_and_trust_shows_it(cli, shop):
    shop.load(CONTACTS)
    said = (await cli("space", "apply", shop.file(tables=TABLES | {"contacts": {}}))).stderr
    assert "payment_ref (from customers.card_number)" in said and "trusted: true" in said
    assert (await cli.json("sql", "sales", ALL_CONTACTS))["rows"] == [[1, "Alpha Mills"]]
    await cli("sql", "sales", "SELECT id FROM contacts WHERE payment_ref > ''", exit_code=1)
    await cli("space", "apply", shop.file(tables=TABLES | {"contacts": {"trusted": True}}))
    assert (await cli.json("sql", "sales", ALL_CONTACTS))["rows"] == [[1, "Alpha Mills", "4111-0001"]]


async def test_a_generated_column_is_withheld_with_its_source(cli, shop):
    shop.load(
        "CREATE TABLE cards (id INT, number TEXT, tail AS (right(number, 4)), starred AS (tail), next AS (id + 1));"
        "INSERT INTO cards VALUES (1, '4111-0001')"
    )
    await cli("space", "apply", shop.file(tables=TABLES | {"cards": {"columns": {"number": {"hidden": True}}}}))
    assert (await cli.json("sql", "sales", "FROM cards"))["rows"] == [[1, 2]]


async def test_a_view_over_filtered_rows_needs_a_filter_of_its_own_or_trust(bot, cli, shop):
    shop.load(CONTACTS)
    tables, count = TABLES | {"contacts": {}}, "SELECT count(*) FROM contacts"
    unrelated = {"who": ["everyone"], "rows": {"contacts": "id > 0"}}
    for rules in ([NORTH], [NORTH, unrelated]):
        refusal = (await cli("space", "apply", shop.file(tables=tables, row_access=rules), exit_code=1)).output
        assert "tables.contacts" in refusal and "rows of customers" in refusal and "trusted: true" in refusal
    await bot.apply(tables=tables, row_access=[{"who": [ASKER], "rows": NORTH["rows"] | {"contacts": "id = 1"}}])
    assert [await rows_for(bot.engine, user, count) for user in (ASKER, COLLEAGUE)] == [((1,),), ((0,),)]
    await bot.apply(tables=TABLES | {"contacts": {"trusted": True}}, row_access=[NORTH])
    assert await rows_for(bot.engine, COLLEAGUE, count) == ((3,),)


async def test_a_stored_space_loses_a_view_that_would_show_filtered_rows(engine, shop):
    shop.load(f"{CONTACTS}; CREATE VIEW tally AS SELECT count(*) AS n FROM contacts; CREATE VIEW sold AS FROM items")
    views = {"contacts", "tally", "sold"}
    dataset = await unchecked(engine, shop, tables=TABLES | dict.fromkeys(views), row_access=[NORTH])
    assert views & dataset.tables.keys() == views & dataset.grant.tables.keys() == {"sold"}


async def test_a_reveal_carries_through_to_the_view(bot, shop):
    shop.load(CONTACTS)
    await bot.apply(tables=TABLES | {"contacts": {}}, row_access=[{"who": ASKER, "reveal": "customers.card_number"}])
    assert await rows_for(bot.engine, ASKER, ALL_CONTACTS) == ((1, "Alpha Mills", "4111-0001"),)
    assert await rows_for(bot.engine, COLLEAGUE, ALL_CONTACTS) == ((1, "Alpha Mills"),)


async def test_what_a_view_hides_is_hidden_above_it_and_not_below(cli, shop):
    shop.load(f"{CONTACTS}; CREATE VIEW above AS FROM contacts")
    contacts = {"trusted": True, "columns": {"name": {"hidden": True}}}
    await cli("space", "apply", shop.file(tables=TABLES | {"contacts": contacts, "above": {}}))
    assert (await cli.json("sql", "sales", "FROM above WHERE id = 1"))["rows"] == [[1, "4111-0001"]]
    assert (await cli.json("sql", "sales", "SELECT min(name) FROM customers"))["rows"] == [["Alpha Mills"]]


async def test_a_view_that_is_redefined_after_apply_is_read_again(engine, cli, shop):
    shop.load("CREATE VIEW contacts AS SELECT id, name FROM customers")
    await shop.apply(engine, tables=TABLES | {"contacts": {}})
    assert await rows_for(engine, OPERATOR.id, ALL_CONTACTS) == ((1, "Alpha Mills"),)
    shop.load("CREATE OR REPLACE VIEW contacts AS SELECT id, card_number AS name FROM customers")
    assert await rows_for(engine, OPERATOR.id, ALL_CONTACTS) == ((1,),)
    shop.load("CREATE OR REPLACE VIEW contacts AS SELECT id, name FROM customers WHERE card_number LIKE '%1'")
    with pytest.raises(QueryRefused):
        await rows_for(engine, OPERATOR.id, ALL_CONTACTS)
    checked = await cli("space", "check", "sales", exit_code=1)
    applied_again = await cli("space", "apply", shop.file(tables=TABLES | {"contacts": {}}))
    for said in (checked.stdout, applied_again.stderr):
        assert "contacts" in said and "customers.card_number" in said and "trusted: true" in said


async def test_a_column_that_awaits_a_manager_is_not_shown_through_a_view(cli, shop):
    shop.load("CREATE VIEW contacts AS SELECT id, name FROM customers")
    await cli("space", "apply", shop.file(tables={"customers": {}, "contacts": {}}, examples=None))
    shop.load(
        "ALTER TABLE customers ADD COLUMN pin TEXT DEFAULT '1234';"
        "CREATE OR REPLACE VIEW contacts AS SELECT id, pin AS name FROM customers"
    )
    assert (await cli.json("sql", "sales", ALL_CONTACTS))["rows"] == [[1]]
    await cli("space", "accept", "sales", "customers.pin")
    assert (await cli.json("sql", "sales", ALL_CONTACTS))["rows"] == [[1, "1234"]]


async def test_only_a_manager_trusts_a_view_and_going_back_does_not(bot, shop):
    shop.load(CONTACTS)
    trusting = await bot.apply(tables=TABLES | {"contacts": {"trusted": True, "description": "Earlier words."}})
    wary = await bot.apply(tables=TABLES | {"contacts": {}})
    with pytest.raises(NotAllowed):
        await bot.engine.spaces.change(Actor(EDITOR), wary, trusting.spec, "")
    restored = await bot.engine.spaces.restore_context(Actor(MANAGER), "sales", trusting.revision)
    assert restored.spec.tables["contacts"].description == "Earlier words."
    assert await rows_for(bot.engine, ASKER, ALL_CONTACTS) == ((1, "Alpha Mills"),)


async def test_a_space_that_withholds_nothing_reads_no_view(cli, shop, monkeypatch):
    shop.load("CREATE VIEW contacts AS FROM query_table('customers')")
    monkeypatch.setattr(DuckFile, "derivations", None)
    await cli("space", "apply", shop.file(tables={"customers": {}, "contacts": {}}, examples=None))
    assert (await cli.json("sql", "sales", "SELECT count(card_number) FROM contacts"))["rows"] == [[3]]


@pytest.mark.parametrize(
    ("body", "rules", "cause"),
    [
        ("(SELECT max(card_number) FROM customers)", [], "customers.card_number"),
        ("(SELECT max(payment_ref) FROM contacts)", [], "customers.card_number"),
        ("(SELECT count(*) FROM query_table('customers'))", [], "query_table()"),
        ("(SELECT count(*) FROM contacts)", [NORTH], "row filter on customers"),
    ],
)
async def test_a_function_that_could_show_what_is_withheld_needs_trust(engine, cli, shop, body, rules, cause):
    shop.load(f"{CONTACTS}; CREATE MACRO peek() AS {body}")
    wary = {"functions": [{"name": "peek"}], "row_access": rules}
    refusal = (await cli("space", "apply", shop.file(**wary), exit_code=1)).output
    assert "functions[1].name" in refusal and cause in refusal and "trusted: true" in refusal
    stored = await unchecked(engine, shop, **wary)
    assert stored.spec.functions == ()
    with pytest.raises(QueryRefused):
        stored.check("SELECT peek()")
    await cli("space", "apply", shop.file(functions=[{"name": "peek", "trusted": True}], row_access=rules))
    assert len((await cli.json("sql", "sales", "SELECT peek()"))["rows"]) == 1


async def test_a_starter_file_leaves_out_a_view_that_could_not_be_listed(applied, shop):
    shop.load(f"{CONTACTS}; CREATE VIEW visa AS SELECT id FROM customers WHERE card_number LIKE '4%'")
    space = await applied("init", shop.data)
    assert "visa" not in space.file["tables"] and "Left out table visa: " in space.notes
    assert (await space.sql(ALL_CONTACTS))["rows"] == [[1, "Alpha Mills"]]
