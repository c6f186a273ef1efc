"""dbt manifests, through the command line."""

import duckdb

from tests.test_import import CASES


async def test_init_takes_descriptions_and_relationships_from_dbt(applied, cli, tmp_path):
    with duckdb.connect(tmp_path / "marts.duckdb") as database:
        database.execute(
            "CREATE TABLE clients (id INT, password TEXT); CREATE TABLE shops (id INT, owner INT);"
            "CREATE TABLE sales (id INT, buyer INT, shop_id INT); CREATE TABLE visits (buyer INT, shop_id INT);"
            "COMMENT ON TABLE visits IS 'From the database.'"
        )
    space = await applied("init", "marts.duckdb", "--dbt", CASES / "dbt_manifest.json")
    assert {key: each["description"] for key, each in space.file["tables"].items()} == {
        "clients": "One row per client.",
        "sales": "One row per sale.",
        "shops": "Our shops.",
        "visits": "From the database.",
    }
    assert space.file["tables"]["clients"]["columns"] == {
        "id": {"description": "The client's number"},
        "password": {"description": "Their login", "hidden": True},
    }
    assert {join["from"]: join["to"] for join in space.file["joins"]} == {
        "sales.buyer": "clients.id",
        "sales.shop_id": "shops.id",
        "shops.owner": "clients.id",
        "visits.buyer": "clients.id",
    }
    assert sorted(line.split(": ")[0].removeprefix("Left out ") for line in space.notes.splitlines()) == [
        "column dim_clients.tier",
        "model shop.analytics.forecast",
        "relationship from ref('sales') (id) to ref('forecast')",
        "relationship from shop.analytics.sales (buyer, shop_id) to ref('visits')",
        "source shop.raw.sales",
    ]
    wrong = await cli("space", "init", "marts.duckdb", "--dbt", CASES / "genie_space.json", exit_code=1)
    assert "cannot be read as a dbt manifest" in wrong.stderr
