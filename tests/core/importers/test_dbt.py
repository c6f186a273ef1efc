"""dbt manifests, through the command line."""

import json

import duckdb

from tests.support.paths import CASES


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


async def test_what_dbt_marks_as_sensitive_is_not_shown(applied, tmp_path):
    marked = {
        "email": {"tags": ["PII"]},
        "phone": {"meta": {"contains_pii": True}},
        "born": {"config": {"meta": {"governance": {"classification": "Confidential"}}}},
        "street": {"config": {"tags": ["pii_address"]}},
        "pay": {"meta": {"sensitivity": "high"}},
        "tax": {"policy_tags": ["projects/p/taxonomies/1/policyTags/2"]},
    }
    harmless = {
        "id": {"tags": ["non_pii", "key"]},
        "tier": {"meta": {"contains_pii": False, "owner": "Philip"}},
        "plan": {"meta": {"sensitivity": "public"}},
    }

    def model(name, columns, **rest):
        columns = {column: {"name": column} | labels for column, labels in columns.items()}
        return {"resource_type": "model", "name": name, "columns": columns} | rest

    nodes = {
        "a": model("people", marked | harmless, tags=["pii"]),
        "b": model("notes", {}, config={"meta": {"contains_pii": True}}),
        "c": model("moved", {"id": {}, "mail": {"tags": ["pii"]}}),
    }
    (tmp_path / "manifest.json").write_text(json.dumps({"nodes": nodes, "macros": {}}))
    with duckdb.connect(tmp_path / "marts.duckdb") as database:
        database.execute(
            f"CREATE TABLE people ({', '.join(f'{name} TEXT' for name in marked | harmless)});"
            "CREATE TABLE notes (body TEXT); CREATE TABLE moved (id INT, mail_address TEXT);"
            "CREATE VIEW contacts AS SELECT id, email AS reach FROM people;"
            "CREATE VIEW noted AS SELECT 1 AS n, body FROM notes"
        )
    space = await applied("init", "marts.duckdb", "--dbt", "manifest.json")
    assert list(space.file["tables"]) == ["contacts", "moved", "people"]
    for table, shown in (("people", list(harmless)), ("moved", ["id"]), ("contacts", ["id"])):
        assert (await space.sql(f"FROM {table}"))["columns"] == shown
    assert "table notes: dbt marks it as sensitive" in space.notes
