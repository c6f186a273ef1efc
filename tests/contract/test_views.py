"""Views, partitions and generated columns show nothing that their tables withhold, on every server."""

from dataclasses import replace

import pytest

from core.errors import Unavailable
from core.spaces.dataset import Space
from core.spaces.spec import SpaceSpec
from core.warehouse.alchemy.catalog_facts import reflected_facts
from core.warehouse.servers.postgres import Postgres
from tests.support import view_cases
from tests.support.contract import TABLES, only
from tests.support.servers import VARIABLES, shop_on

HIDDEN_PIN = {"columns": {"pin": {"hidden": True}}}


@pytest.fixture(scope="module", params=VARIABLES)
def server(request):
    """A shop of its own, as these views would show in other tests' catalogs."""
    with shop_on(request.param) as server:
        yield server


@pytest.fixture
def stored(server, engine, setenv):
    """Makes a space as if it had been stored without being checked against its views."""
    setenv({"WAREHOUSE_URL": server.url})

    async def listing(tables, **parts):
        spec = SpaceSpec(name="views", data="${WAREHOUSE_URL}", tables=TABLES | tables, **parts)
        catalog = await engine.parts.datasets.warehouse(spec.data, spec.timezone).describe(spec.tables)
        return Space(spec, 1, {table.key: [column.name for column in table.columns] for table in catalog})

    return listing


async def test_views_show_nothing_hidden(server, engine, stored):
    cases = view_cases.EVERYWHERE | server.pick(postgres=view_cases.POSTGRES, mariadb={}, trino={})
    if server.kind == "trino":  # It has neither form.
        cases = {name: case for name, case in cases.items() if name not in ("listed_names(a, b)", "matched_naturally")}
    server.execute(view_cases.script(cases))
    expected = view_cases.expected(cases)
    dataset = await engine.parts.datasets.of(await stored(dict.fromkeys(expected)))
    assert await view_cases.shown_by(dataset, expected) == expected


async def test_a_redefined_view_is_noticed_by_the_next_query(server, engine, stored):
    define = "CREATE OR REPLACE VIEW unlisted AS SELECT id, CAST({} AS VARCHAR(40)) AS name FROM customers"
    server.execute(define.format("name") + "; CREATE VIEW contacts AS SELECT * FROM unlisted")
    space = await stored({"contacts": {}})
    assert await view_cases.shown_by(await engine.parts.datasets.of(space), ["contacts"]) == {
        "contacts": {"id", "name"}
    }
    server.execute(define.format("card_number"))
    with pytest.raises(Unavailable, match="Ask again"):
        await view_cases.shown_by(await engine.parts.datasets.of(space), ["contacts"])
    assert await view_cases.shown_by(await engine.parts.datasets.of(space), ["contacts"]) == {"contacts": {"id"}}


async def test_a_view_in_another_schema_is_followed(server, engine, stored):
    own = server.pick(postgres="public", mariadb=server.database, trino=server.database.replace("/", "."))
    other = f"{own}_other"
    server.execute(
        f"CREATE SCHEMA {other}; CREATE VIEW {other}.far AS SELECT id, card_number AS ref FROM {own}.customers;"
        f"CREATE VIEW near AS SELECT * FROM {other}.far"
    )
    try:
        dataset = await engine.parts.datasets.of(await stored({"near": {}}))
        assert await view_cases.shown_by(dataset, ["near"]) == {"near": {"id"}}
    finally:
        server.execute(f"DROP VIEW near; DROP VIEW {other}.far; DROP SCHEMA {other}")


async def test_a_view_over_filtered_rows_is_not_there(engine, stored):
    space = await stored({}, row_access=[{"who": "everyone", "rows": {"orders": "id = 1"}}])
    dataset = await engine.parts.datasets.of(space)
    assert "paid" not in dataset.grant.tables and "rows of orders" in dataset.unreadable["paid"]


@only("postgres", "mariadb")
async def test_a_generated_column_is_withheld_with_its_source(server, engine, stored):
    server.execute(
        "CREATE TABLE cards (id INTEGER, pin TEXT, tail TEXT GENERATED ALWAYS AS (right(pin, 4)) STORED, "
        "twice INTEGER GENERATED ALWAYS AS (id * 2) STORED); INSERT INTO cards (id, pin) VALUES (1, '4111-0001')"
    )
    dataset = await engine.parts.datasets.of(await stored({"cards": HIDDEN_PIN}))
    assert await view_cases.shown_by(dataset, ["cards"]) == {"cards": {"id", "twice"}}


@only("postgres")
async def test_partitions_parents_and_materialized_views_follow_their_relatives(server, engine, stored):
    server.execute(
        "CREATE TABLE log (id int, pin text) PARTITION BY RANGE (id);"
        "CREATE TABLE log_low PARTITION OF log FOR VALUES FROM (0) TO (9) PARTITION BY RANGE (id);"
        "CREATE TABLE log_first PARTITION OF log_low DEFAULT; INSERT INTO log VALUES (1, '4111-0001');"
        "CREATE TABLE people (id int, pin text); CREATE TABLE staff (desk int) INHERITS (people);"
        "INSERT INTO staff VALUES (1, '4111-0001', 7); CREATE VIEW everybody AS SELECT * FROM people;"
        "CREATE MATERIALIZED VIEW copied AS SELECT id, pin AS ref FROM log_low"
    )
    reached = ["log_first", "people", "everybody", "copied"]
    space = await stored({"log": HIDDEN_PIN, "staff": HIDDEN_PIN} | dict.fromkeys(reached))
    assert await view_cases.shown_by(await engine.parts.datasets.of(space), reached) == {key: {"id"} for key in reached}
    rules = [{"who": "everyone", "rows": {"log": "id = 0", "staff": "id = 0"}}]
    filtered = await engine.parts.datasets.of(replace(space, spec=space.spec.changed(row_access=rules), revision=2))
    assert set(filtered.unreadable) == set(reached)


@only("postgres", "mariadb")
async def test_a_function_is_read_or_else_withheld(server, engine, stored):
    reading = "(SELECT max(card_number) FROM customers)"
    server.execute(
        server.pick(
            postgres=f"CREATE FUNCTION peek() RETURNS text LANGUAGE sql AS $$ SELECT {reading} $$;"
            "CREATE FUNCTION sealed() RETURNS timestamptz LANGUAGE internal AS 'now'",
            mariadb=f"CREATE FUNCTION peek() RETURNS TEXT RETURN {reading};"
            "CREATE FUNCTION sealed() RETURNS TEXT RETURN current_role()",
        )
    )
    server.execute("CREATE VIEW peeking AS SELECT peek() AS v; CREATE VIEW unknown AS SELECT sealed() AS v")
    functions = [{"name": name} for name in ("peek", "sealed", "payroll")]
    dataset = await engine.parts.datasets.of(await stored({"peeking": {}, "unknown": {}}, functions=functions))
    assert set(dataset.grant.functions) == {"payroll"}
    assert "customers.card_number" in dataset.unreadable["peeking"]
    assert "cannot be read" in dataset.unreadable["unknown"]


@only("postgres")
async def test_other_engines_are_asked_through_sqlalchemy(server, engine, stored, monkeypatch):
    monkeypatch.setattr(Postgres, "_derivation_facts", staticmethod(reflected_facts))
    server.execute("CREATE VIEW plain AS SELECT id, card_number AS ref FROM customers")
    dataset = await engine.parts.datasets.of(await stored({"plain": {}}))
    assert await view_cases.shown_by(dataset, ["plain", "paid"]) == {"plain": {"id"}, "paid": {"id", "amount"}}
