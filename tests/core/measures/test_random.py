"""Compiled requests against a naive computation, on random schemas, data and row filters."""

import os
from random import Random

import pytest

from tests.support.measure_cases import check_random_requests, make_file, open_dataset
from tests.support.random_measures import Company

COMPANIES = int(os.environ.get("ASKWELL_TEST_COMPANIES", 4))  # For each engine. Raise it for a longer hunt.
REQUESTS = 30


@pytest.mark.parametrize("number", range(COMPANIES))
@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
async def test_a_request_gives_what_plain_python_does(engine, number, tmp_path):
    seed = f"{engine} {number}"
    company = Company(Random(seed))
    data = make_file(tmp_path, engine, company.script(engine))
    dataset = await open_dataset(data, tmp_path, company.today, **company.space())
    try:
        await check_random_requests(company, dataset, seed, REQUESTS)
    finally:
        await dataset.warehouse.close()
