"""Text in a filter: it is spelt as the data does, in SQL and in requests, or said to be absent."""

import pytest

from scripts.testbed.harness import COUNT, SPACE, ask
from tests.support.checks import codes, tried

PARCELS = """
CREATE TABLE parcels AS SELECT dest, details::JSON AS details, grade FROM (VALUES
    ({city: 'Lyon'}, '{"carrier": "Swift", "size": {"unit": "cm"}}', 'A+'),
    ({city: 'Porto'}, '{"carrier": "Slow", "fragile": true}', 'B'),
    ({city: 'Lyon'}, '{"carrier": "Swift"}', 'B')
) v(dest, details, grade)
"""
DEFINITIONS = [
    {"name": "total sales", "sql": "sum(orders.amount)"},
    {"name": "order size", "sql": "CASE WHEN orders.amount < 100 THEN 'small' ELSE 'large' END"},
]


@pytest.fixture
async def parcels(engine, shop):
    shop.load(PARCELS)
    await shop.apply(engine, tables=SPACE["tables"] | {"parcels": {}}, definitions=DEFINITIONS)
    return engine


@pytest.mark.parametrize("shares", [True, False])
async def test_the_model_sees_the_keys_inside_a_column_where_it_may_see_data(engine, shop, model, shares):
    shop.load(f"""{PARCELS}; CREATE TABLE events AS SELECT '{{"plan": "pro"}}' AS payload FROM range(2)""")
    await shop.apply(engine, tables={"parcels": {}, "events": {}}, examples=None, share_data_with_model=shares)
    model.reply("SELECT count(*) FROM parcels")
    await ask(engine, "How many went out?", prose=False)
    for told in ("city ('Lyon', 'Porto')", "carrier ('Slow', 'Swift'), size.unit, fragile", "keys: plan ('pro')"):
        assert (told in model.prompts[0]) is shares


async def test_a_value_inside_a_struct_or_json_is_respelled(parcels):
    for test in (
        "dest.city = 'lyon'",
        "p.dest.city IN ('LYON')",
        "dest['city'] = 'lyon'",
        "(details->>'carrier') = 'swift'",
        "json_extract_string(details, '$.carrier') = 'SWIFT'",
        "upper(dest.city) = 'Lyon'",
    ):
        outcome = (await tried(parcels, f"SELECT count(*) FROM parcels p WHERE {test}")).outcome
        assert (outcome.result.rows, outcome.doubts) == (((2,),), ()), test


async def test_a_value_or_a_key_that_no_row_holds_is_doubted(parcels):
    for test in ("dest.city = 'Oslo'", "(details->>'courier') = 'Swift'", "grade = 'A-'"):
        attempt = await tried(parcels, f"SELECT count(*) FROM parcels WHERE {test}")
        assert (attempt.outcome.result.rows, codes(attempt)) == (((0,),), ["absent-value"]), test


@pytest.mark.parametrize("quoted", ["'PAID'", "“PAID”", "« PAID »"])
async def test_text_that_the_asker_quoted_is_not_respelled(engine, quoted):
    outcome = (await tried(engine, f"{COUNT} WHERE status = 'PAID'", f"Status {quoted}, exactly")).outcome
    assert (outcome.result.rows, outcome.doubts) == (((0,),), ())
    assert outcome.notes == ("No row of orders has status 'PAID'. The data has 'paid'.",)


async def test_a_request_is_respelled_in_its_own_text(parcels):
    request = "MEASURE: total sales\nWHERE: region = 'north' AND order size = 'Large'"
    outcome = (await tried(parcels, request)).outcome
    assert outcome.query.sql == "MEASURE: total sales\nWHERE: region = 'North' AND \"order size\" = 'large'"
    assert (outcome.result.rows, outcome.doubts) == ((("300.50",),), ())


async def test_a_request_is_told_which_column_holds_its_value(parcels):
    attempt = await tried(parcels, "MEASURE: total sales\nWHERE: status = 'south'")
    assert codes(attempt) == ["absent-value"] and "customers.region = 'South'" in attempt.feedback[0]


async def test_a_measure_stays_a_name_through_every_repair(parcels):
    outcome = (await tried(parcels, "SELECT MEASURE(total sales) FROM orders WHERE region = 'south'")).outcome
    assert outcome.result.rows == (("50.25",),) and 'MEASURE("total sales")' in outcome.query.sql


async def test_a_query_that_fails_on_a_name_in_place_of_a_key_is_told_where_it_is(engine):
    attempt = await tried(engine, f"{COUNT} WHERE customer_id = 'Alpha Mills'")
    assert attempt.outcome.status == "failed" and "customers.name = 'Alpha Mills'" in attempt.feedback[-1]


async def test_no_stored_value_reaches_a_model_that_may_see_none(engine, shop):
    await shop.apply(engine, share_data_with_model=False)
    respelt = await tried(engine, "SELECT count(*) FROM customers WHERE region IN ('north', 'south')")
    assert respelt.outcome.result.rows == ((2,),) and "North" not in respelt.outcome.query.sql
    for test in ("name = 'north'", "region = 'north '", "name LIKE '%north%'"):
        attempt = await tried(engine, f"SELECT id FROM customers WHERE {test}")
        assert "North" not in f"{attempt.feedback} {attempt.outcome.query.sql}"
